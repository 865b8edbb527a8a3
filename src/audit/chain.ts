// The hash chain over the audit log. Writers take turns on both databases, so each entry is linked as it is written.

import type { Selectable } from "kysely";
import { type Problem, problem } from "../base/error.js";
import { sha256 } from "../base/text.js";
import { fact } from "../store/facts.js";
import { inserter } from "../store/prepared.js";
import type { Db, Tables } from "../store/schema.js";
import type { AuditEntry } from "./log.js";

const PAGE = 1000;

interface Head {
  position: number;
  hash: string;
}

const START: Head = { position: 0, hash: "" };

/** Kept apart from the entries, so that cutting off the newest ones shows. */
const storedHead = fact<Head>("auditHead");

type Row = Omit<Selectable<Tables["audit"]>, "seq" | keyof Head>;

function link(previous: Head, row: Row): Head {
  const position = previous.position + 1;
  const fields = [row.logId, row.atMs, row.action, row.agentId, row.taskId, row.customerId];
  const more = [row.details, row.ipAddress, row.channel];
  return { position, hash: sha256(JSON.stringify([previous.hash, position, ...fields, ...more])) };
}

/** What is hashed must be what comes back: no database keeps half a surrogate pair, and PostgreSQL keeps no NUL. */
function asStored(text: string | null): string | null {
  return text?.replace(/[\0\p{Cs}]/gu, "\ufffd") ?? null;
}

const insert = inserter("audit");

export async function appendAudit(tx: Db, entry: AuditEntry): Promise<void> {
  const row = {
    ...entry,
    agentId: asStored(entry.agentId),
    taskId: asStored(entry.taskId),
    customerId: asStored(entry.customerId),
    details: JSON.stringify(entry.details),
  };
  const head = link((await storedHead.read(tx)) ?? START, row);
  await insert(tx, { position: head.position, hash: head.hash, ...row });
  await storedHead.write(tx, head);
}

export interface ChainReport {
  /** The entries found sound, and the hash of the last of them. */
  head: Head;
  fault: Problem | null;
  warning: Problem | null;
}

/** `keptHead` is a head from an earlier check. A chain that was rebuilt since then no longer passes through it. */
export async function verifyChain(db: Db, keptHead?: string): Promise<ChainReport> {
  let passedKeptHead = keptHead === undefined;
  let head = START;
  const stored = (await storedHead.read(db)) ?? START;
  for (let after = 0; ; ) {
    const rows = await db.selectFrom("audit").selectAll().where("seq", ">", after).orderBy("seq").limit(PAGE).execute();
    const report = (fault: Problem | null): ChainReport => ({ head, fault, warning: null });
    const missing = (): ChainReport => report(problem("audit_entry_missing", { position: head.position + 1 }));
    for (const row of rows) {
      const expected = link(head, row);
      if (row.position !== expected.position) return missing();
      if (row.hash !== expected.hash)
        return report(problem("audit_entry_altered", { position: row.position, id: row.logId }));
      [head, after] = [expected, row.seq];
      passedKeptHead ||= head.hash === keptHead;
    }
    if (rows.length === PAGE) continue;
    if (head.hash !== stored.hash) return missing();
    return report(passedKeptHead ? null : problem("audit_head_unknown"));
  }
}
