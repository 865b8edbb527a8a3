// Who may use the admin API, and the node as each of them has it.

import { fail } from "../../base/error.js";
import { sha256 } from "../../base/text.js";
import { DAY_MS } from "../../base/time.js";
import type { Lang } from "../../catalogue/phrase.js";
import { admitToken, rateLimit } from "../../channel/http/authenticate.js";
import type { Context, Owner } from "../../runtime/context.js";
import { deleteToken, findToken, readerOf, type Token } from "../../settings/tokens.js";
import { confinedTo, type Store } from "../../store/store.js";
import { mintToken, SESSION_PREFIX } from "../setup/tokens.js";
import { type News, watchFeed } from "./events.js";
import { type Keyed, Replies, type Reply } from "./idempotency.js";

const SESSION_MS = 30 * DAY_MS;
const GUESSES_A_MINUTE = 10;
/** Room for the largest row number. */
const CURSOR_LENGTH = 24;
const MAX_OWNERS = 1000;

export type { Token };

export interface AdminCaller {
  token: Token;
  ipAddress: string | null;
  lang: Lang;
  passphrase: string | undefined;
}

export class Admission {
  readonly #context: Context;
  readonly #replies: Replies;
  /** By token and passphrase, so that the slow hash is worked out once. */
  readonly #owners = new Map<string, Owner>();

  constructor(context: Context) {
    this.#context = context;
    this.#replies = new Replies(context);
  }

  /** Fails with `token_refused`. A link or an invite is good only where `also` names it. */
  admit(path: string, secret: string | undefined, also: Token["kind"][], ipAddress: string | null): Promise<Token> {
    // A session without its prefix was kept in a cookie, which any port of the host may have been sent.
    const kinds: Token["kind"][] = secret?.startsWith(SESSION_PREFIX) ? ["session"] : ["token"];
    return admitToken(this.#context, path, secret, [...kinds, ...also], ipAddress);
  }

  /** The node in the caller's language, within the token's customer, and with the caller named in the audit log. */
  contextFor({ token, ipAddress, lang, passphrase }: AdminCaller, store: Store = this.#context.store): Context {
    const engine = this.#context.engine.withStore(store).via({ channel: "admin", ipAddress }, token);
    const owner = this.#ownerOf(token, passphrase);
    const caller = { customerId: token.customerId, token, isRemote: true };
    return { ...this.#context, store: confinedTo(store, readerOf(token)), engine, lang, owner, ...caller };
  }

  /** Gives the session's secret. A link is used up by this. */
  signIn(secret: string, ipAddress: string | null): Promise<{ token: Token; secret: string }> {
    return this.#context.engine.via({ channel: "admin", ipAddress }, null).run(async (unit) => {
      const { id, kind, name, readOnly, customerId, vendorId } =
        (await findToken(unit.db, secret, unit.nowMs)) ?? fail("token_refused");
      if (kind === "session" || kind === "invite") fail("token_refused");
      if (kind === "link") await deleteToken(unit.db, id);
      const parentId = kind === "link" ? null : id;
      return mintToken(unit, {
        kind: "session",
        name,
        readOnly,
        customerId,
        vendorId,
        parentId,
        expiresAtMs: unit.nowMs + SESSION_MS,
      });
    });
  }

  /** Does `work` unless the caller's token has sent this key before. A repeat gets the first answer. */
  once(
    caller: AdminCaller,
    keyed: Omit<Keyed, "tokenId">,
    work: (context: Context) => Promise<string>,
  ): Promise<Reply> {
    return this.#replies.once({ ...keyed, tokenId: caller.token.id }, (store) => work(this.contextFor(caller, store)));
  }

  /** A cursor is a row's number in the whole node, so a customer gets it sealed, and of one length. */
  sealCursor(token: Token, cursor: string): string {
    if (token.customerId === null) return cursor;
    const sealed = this.#context.vault.seal(`cursor ${readerOf(token)}`, cursor.padEnd(CURSOR_LENGTH));
    return Buffer.from(sealed, "base64").toString("base64url");
  }

  openCursor(token: Token, given: string): string {
    try {
      return token.customerId === null ? given : this.#context.vault.open(`cursor ${readerOf(token)}`, given).trimEnd();
    } catch {
      return fail("cursor_invalid");
    }
  }

  /** Passes on the feed until `signal` aborts or the token ends. */
  watch(
    secret: string,
    lang: Lang,
    after: number | undefined,
    tell: (news: News) => Promise<void>,
    signal: AbortSignal,
  ): Promise<void> {
    return this.#context.lifetime.run(
      (stop) => watchFeed({ ...this.#context, lang }, secret, after, tell, stop),
      signal,
    );
  }

  /** Never the process's own: nobody sits at the terminal of `serve` to answer for a caller. */
  #ownerOf({ id }: Token, passphrase: string | undefined): Owner {
    if (!passphrase) return { ask: async () => undefined, proven: null };
    const ask = async (): Promise<string> => {
      await rateLimit(this.#context, "passphrase", GUESSES_A_MINUTE);
      return passphrase;
    };
    const key = sha256(`${id} ${passphrase}`);
    if (this.#owners.size >= MAX_OWNERS) this.#owners.clear();
    const owner = this.#owners.get(key) ?? { ask, proven: null };
    this.#owners.set(key, owner);
    return owner;
  }
}
