// The tokens for the node's own HTTP routes. Only their hashes are kept.

import type { Selectable } from "kysely";
import { sha256 } from "../base/text.js";
import type { Db, Tables } from "../store/schema.js";
import { startsWith } from "../store/store.js";

/** No customer has this id. So wherever a customer's token is confined to its own, a vendor's reaches nothing. */
export const NO_CUSTOMER = "";

export interface Token {
  id: string;
  name: string;
  /** A `link` is good for one sign-in, and an `invite` for one vendor's sign-up. A `session` is a browser that is signed in. */
  kind: "token" | "link" | "session" | "invite";
  readOnly: boolean;
  /** `NO_CUSTOMER` for a vendor's token and for an invite. */
  customerId: string | null;
  /** The peer whose vendor holds it. */
  vendorId: string | null;
  /** The token that a session was opened with, and ends with. */
  parentId: string | null;
  createdAtMs: number;
  expiresAtMs: number | null;
}

/** Whose rows it may read, for row-level security. Null for all. */
export function readerOf({ customerId, vendorId }: Pick<Token, "customerId" | "vendorId">): string | null {
  return vendorId !== null ? `vendor:${vendorId}` : customerId === null ? null : `customer:${customerId}`;
}

function fromRow({ seq: _seq, hash: _hash, readOnly, ...rest }: Selectable<Tables["tokens"]>): Token {
  return { ...rest, readOnly: readOnly === 1 } as Token;
}

function unexpired(db: Db, nowMs: number) {
  return db
    .selectFrom("tokens")
    .selectAll()
    .where((row) => row("expiresAtMs", "is", null).or("expiresAtMs", ">", nowMs));
}

export async function addToken(tx: Db, token: Token, secret: string): Promise<void> {
  await tx.deleteFrom("tokens").where("expiresAtMs", "<=", token.createdAtMs).execute();
  await tx
    .insertInto("tokens")
    .values({ ...token, readOnly: Number(token.readOnly), hash: sha256(secret) })
    .execute();
}

export async function findToken(db: Db, secret: string, nowMs: number): Promise<Token | null> {
  const row = await unexpired(db, nowMs).where("hash", "=", sha256(secret)).executeTakeFirst();
  return row ? fromRow(row) : null;
}

/** Newest first, and without links. */
export async function listTokens(db: Db, idPrefix: string, limit: number, nowMs: number): Promise<Token[]> {
  const rows = await unexpired(db, nowMs)
    .where("kind", "!=", "link")
    .where(startsWith("id", idPrefix))
    .orderBy("seq", "desc")
    .limit(limit)
    .execute();
  return rows.map(fromRow);
}

export async function deleteToken(tx: Db, id: string): Promise<void> {
  await tx
    .deleteFrom("tokens")
    .where((row) => row("id", "=", id).or("parentId", "=", id))
    .execute();
}

export async function deleteTokensOf(tx: Db, holder: { customerId: string } | { vendorId: string }): Promise<void> {
  await tx
    .deleteFrom("tokens")
    .where((row) => row.and(holder))
    .execute();
}
