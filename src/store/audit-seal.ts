// Format 1 hashed an audit entry with its free text (its words), so once that is erased the hash cannot be checked. The
// seal is a second hash over all those entries, without their words. It is part of format 2: nothing here may change.

import type { Selectable } from "kysely";
import { sha256 } from "../base/text.js";
import { fact } from "./facts.js";
import type { Db, Tables } from "./schema.js";

const PAGE = 1000;

export interface Seal {
  /** Of the last entry that it covers. */
  position: number;
  digest: string;
}

export const NO_SEAL: Seal = { position: 0, digest: "" };

export const auditSeal = fact<Seal>("auditSeal");

/** For the details of an entry of format 1. */
export function withoutWords(details: string): string {
  return details.replace(/"(input_summary|workflow)":"(?:[^"\\]|\\.)*"/g, '"$1":""');
}

export function lacksWords(details: string): boolean {
  return /"(input_summary|workflow)":""/.test(details);
}

export function extendSeal({ digest }: Seal, row: Selectable<Tables["audit"]>): Seal {
  const { position, hash, logId, atMs, action, agentId, taskId, customerId, details, ipAddress, channel } = row;
  const fields = [logId, atMs, action, agentId, taskId, customerId, withoutWords(details), ipAddress, channel];
  return { position, digest: sha256(JSON.stringify([digest, position, hash, ...fields])) };
}

export async function sealAudit(tx: Db): Promise<void> {
  let seal = NO_SEAL;
  for (let after = 0; ; ) {
    const rows = await tx.selectFrom("audit").selectAll().where("seq", ">", after).orderBy("seq").limit(PAGE).execute();
    for (const row of rows) [seal, after] = [extendSeal(seal, row), row.seq];
    if (rows.length < PAGE) break;
  }
  if (seal !== NO_SEAL) await auditSeal.write(tx, seal);
}
