// The owner's tokens for the node's own HTTP routes. Only their hashes are kept.

import { sha256 } from "../base/text.js";
import type { Db } from "../store/schema.js";
import { countRows, prefixRange } from "../store/store.js";

export interface Token {
  id: string;
  name: string;
  createdAtMs: number;
}

export async function addToken(tx: Db, token: Token, secret: string): Promise<void> {
  await tx
    .insertInto("tokens")
    .values({ ...token, hash: sha256(secret) })
    .execute();
}

export async function isToken(db: Db, secret: string): Promise<boolean> {
  return (await countRows(db.selectFrom("tokens").where("hash", "=", sha256(secret)))) > 0;
}

/** Newest first. */
export function listTokens(db: Db, idPrefix: string, limit: number): Promise<Token[]> {
  return db
    .selectFrom("tokens")
    .select(["id", "name", "createdAtMs"])
    .where((row) => row.between("id", ...prefixRange(idPrefix)))
    .orderBy("seq", "desc")
    .limit(limit)
    .execute();
}

export async function deleteToken(tx: Db, id: string): Promise<void> {
  await tx.deleteFrom("tokens").where("id", "=", id).execute();
}
