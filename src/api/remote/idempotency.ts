// Requests with an Idempotency-Key. A key is taken by the commit that does its request, so a crash leaves none in doubt.

import { codeOf, fail } from "../../base/error.js";
import { sha256 } from "../../base/text.js";
import { DAY_MS } from "../../base/time.js";
import type { Context } from "../../runtime/context.js";
import { addReply, findReply } from "../../store/replies.js";
import type { Store } from "../../store/store.js";
import { inOneCommit } from "./one-commit.js";

const REPLY_MS = DAY_MS;

export interface Keyed {
  tokenId: string;
  key: string;
  /** All that makes it this request and no other. */
  request: string;
  /** Doing it again does no harm, so it need not be one commit. */
  isRepeatable: boolean;
}

export interface Reply {
  text: string;
  isRepeat: boolean;
}

/** These refusals come before the act, and leave an audit entry. */
const isAudited = (error: unknown): boolean => ["passphrase_needed", "passphrase_wrong"].includes(codeOf(error));

export class Replies {
  readonly #context: Context;
  /** Spares this process the work of a repeat. Between instances, the first commit wins. */
  readonly #underWay = new Set<string>();

  constructor(context: Context) {
    this.#context = context;
  }

  /** Does `work` on the store that it is given, unless this token has sent this key before. */
  async once(keyed: Keyed, work: (store: Store) => Promise<string>): Promise<Reply> {
    const key = `${keyed.tokenId} ${sha256(keyed.key)}`;
    if (this.#underWay.has(key)) fail("request_under_way");
    this.#underWay.add(key);
    return this.#answer(key, keyed, work).finally(() => this.#underWay.delete(key));
  }

  async #answer(
    key: string,
    { request, isRepeatable }: Keyed,
    work: (store: Store) => Promise<string>,
  ): Promise<Reply> {
    const { store, vault, world } = this.#context;
    const atMs = world.nowMs();
    // Keyed, since the request has the passphrase in it.
    const digest = await store.read((db) => vault.derive(db, `request ${request}`));
    const replay = async (): Promise<Reply | null> => {
      const earlier = await store.read((db) => findReply(db, key, atMs - REPLY_MS));
      if (!earlier) return null;
      if (earlier.digest !== digest) fail("idempotency_key_reused");
      return { text: vault.open(key, earlier.sealed ?? fail("request_in_doubt")), isRepeat: true };
    };
    const perform = async (on: Store): Promise<Reply> => {
      const text = await work(on);
      const reply = { key, digest, atMs, sealed: vault.seal(key, text) };
      const isFirst = await on.transaction((tx) => addReply(tx, reply, atMs - REPLY_MS));
      return isFirst ? { text, isRepeat: false } : fail("request_under_way");
    };
    return (
      (await replay()) ??
      // It may have failed because another instance has just done it.
      (isRepeatable ? perform(store) : inOneCommit(store, perform, isAudited)).catch(
        async (error: unknown) => (await replay()) ?? Promise.reject(error),
      )
    );
  }
}
