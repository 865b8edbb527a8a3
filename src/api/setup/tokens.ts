import { randomBytes } from "node:crypto";
import { type Limited, limitOf, only } from "../../base/arguments.js";
import { fail } from "../../base/error.js";
import { checkId, readName } from "../../base/names.js";
import { HOUR_MS, iso, isoOrNull } from "../../base/time.js";
import { checkCustomer } from "../../customer/queries.js";
import type { UnitOfWork } from "../../engine/engine.js";
import type { Context } from "../../runtime/context.js";
import { isServed } from "../../runtime/jobs/handlers.js";
import { servedAt } from "../../settings/queries.js";
import { addToken, deleteToken, listTokens, type Token } from "../../settings/tokens.js";
import { confirmOwner } from "../owner.js";

const PREFIX = "ert_";
export const SESSION_PREFIX = "ers_";
const LINK_MS = HOUR_MS;

export interface TokenView extends Pick<Token, "id" | "name" | "readOnly" | "customerId"> {
  /** A `session` is a browser that is signed in. */
  kind: Token["kind"];
  createdAt: string;
  expiresAt: string | null;
}

export interface TokenOptions {
  name?: string;
  readOnly?: boolean;
  /** It reaches this customer's tasks, runs, records and audit entries, and no more. */
  customer?: string;
}

export function viewToken({ parentId: _parent, createdAtMs, expiresAtMs, ...shown }: Token): TokenView {
  return { ...shown, createdAt: iso(createdAtMs), expiresAt: isoOrNull(expiresAtMs) };
}

/** @internal */
export async function mintToken(unit: UnitOfWork, fields: Partial<Token>): Promise<{ token: Token; secret: string }> {
  const secret = (fields.kind === "session" ? SESSION_PREFIX : PREFIX) + randomBytes(32).toString("base64url");
  const usual = {
    name: "",
    kind: "token",
    readOnly: false,
    customerId: null,
    parentId: null,
    expiresAtMs: null,
  } as const;
  const token = { ...usual, ...fields, id: unit.newId(), createdAtMs: unit.nowMs };
  await addToken(unit.db, token, secret);
  const { id, kind, readOnly, customerId } = token;
  await unit.audit(kind === "session" ? "signed_in" : "token_issued", {
    customerId,
    details: { id, kind, read_only: readOnly },
  });
  return { token, secret };
}

export class Tokens {
  readonly #context: Context;

  /** @internal */
  constructor(context: Context) {
    this.#context = context;
  }

  /** The token itself cannot be shown again. */
  async issue({ name = "", readOnly = false, customer }: TokenOptions = {}): Promise<TokenView & { token: string }> {
    await confirmOwner(this.#context, "token issue");
    return this.#context.engine.run(async (unit) => {
      const customerId = customer === undefined ? null : await checkCustomer(unit.db, customer);
      const { token, secret } = await mintToken(unit, { name: readName(name) ?? "", readOnly, customerId });
      return { ...viewToken(token), token: secret };
    });
  }

  /** A link that signs one browser in to the console, within the hour. `url` is where the node is served. */
  link(url?: string): Promise<{ link: string; expiresAt: string }> {
    return this.#context.engine.run(async (unit) => {
      const base = url ?? ((await isServed(unit.db, unit.nowMs)) && (await servedAt.read(unit.db)));
      if (!base) fail("not_served");
      const expiresAtMs = unit.nowMs + LINK_MS;
      const { secret } = await mintToken(unit, { kind: "link", expiresAtMs });
      return { link: `${base}/?token=${secret}`, expiresAt: iso(expiresAtMs) };
    });
  }

  async list(options: Limited = {}): Promise<TokenView[]> {
    const { store, world } = this.#context;
    return (await store.read((db) => listTokens(db, "", limitOf(options), world.nowMs()))).map(viewToken);
  }

  /** By its id or a unique prefix. It stops working at once, and so does each browser that signed in with it. */
  revoke(id: string): Promise<TokenView> {
    return this.#context.engine.run(async (unit) => {
      // Someone who gives the token in place of its id must not have it printed back.
      const prefix = [PREFIX, SESSION_PREFIX].find((each) => id.startsWith(each));
      const unknown = (): never => fail("token_unknown", { id: prefix ? `${prefix}…` : id });
      const token = only(await listTokens(unit.db, checkId(id), 2, unit.nowMs), id, unknown);
      await deleteToken(unit.db, token.id);
      await unit.audit("token_revoked", { customerId: token.customerId, details: { id: token.id } });
      return viewToken(token);
    });
  }
}
