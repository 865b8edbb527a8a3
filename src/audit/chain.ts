// The hash chain over the audit log. One commit at a time adds to it, so each entry is linked as it is written.

import { type Selectable, sql } from "kysely";
import { type Problem, problem } from "../base/error.js";
import { sha256 } from "../base/text.js";
import { auditSeal, extendSeal, lacksWords, NO_SEAL, type Seal } from "../store/audit-seal.js";
import { atCommit } from "../store/concurrent.js";
import { asStored } from "../store/connection.js";
import { lockedFact } from "../store/facts.js";
import { batchInserter } from "../store/prepared.js";
import type { Db, Tables } from "../store/schema.js";
import { isAmong } from "../store/text-index.js";
import { type AuditEntry, ERASURE, splitWords } from "./log.js";

const PAGE = 1000;

interface Head {
  position: number;
  hash: string;
}

const START: Head = { position: 0, hash: "" };

/** Kept apart from the entries, so that cutting off the newest ones shows. */
const storedHead = lockedFact<Head>("auditHead");

type Stored = Selectable<Tables["audit"]>;
type Row = Omit<Stored, "seq" | keyof Head>;

/** Every entry since format 2 has the seal in its hash, so a head that was kept since then vouches for the seal too. */
function link(previous: Head, row: Row, seal: Seal): Head {
  const position = previous.position + 1;
  const fields = [row.logId, row.atMs, row.action, row.agentId, row.taskId, row.customerId];
  const more = [
    row.details,
    row.ipAddress,
    row.channel,
    ...(row.wordsHash === null ? [] : [row.wordsHash, seal.digest]),
  ];
  return { position, hash: sha256(JSON.stringify([previous.hash, position, ...fields, ...more])) };
}

const insert = batchInserter("audit");

const tail = atCommit<Row>(
  async (tx, rows) => {
    const [stored, seal] = await Promise.all([storedHead.read(tx), auditSeal.read(tx)]);
    let head = stored ?? START;
    const linked = rows.map((row) => {
      head = link(head, row, seal ?? NO_SEAL);
      return { position: head.position, hash: head.hash, ...row };
    });
    await insert(tx, linked);
    await storedHead.write(tx, head);
  },
  { hides: "audit" },
);

export async function appendAudit(tx: Db, entry: AuditEntry): Promise<void> {
  const { agentId, taskId, customerId } = entry;
  await tail.add(tx, {
    ...entry,
    // What is hashed must be what comes back.
    agentId: agentId && asStored(agentId),
    taskId: taskId && asStored(taskId),
    customerId: customerId && asStored(customerId),
    ...splitWords(entry.details),
  });
}

export interface ChainReport {
  /** The entries found sound, and the hash of the last of them. */
  head: Head;
  fault: Problem | null;
  /** That the kept head vouches for only a part of the log. */
  warning: Problem | null;
}

async function* eachEntry(db: Db): AsyncGenerator<Stored> {
  for (let after = 0; ; ) {
    const rows = await db.selectFrom("audit").selectAll().where("seq", ">", after).orderBy("seq").limit(PAGE).execute();
    yield* rows;
    if (rows.length < PAGE) return;
    after = rows.at(-1)?.seq ?? after;
  }
}

/** `sealed` is an entry of format 1 that has lost its words: only the seal can check it. */
function judge(row: Stored, previous: Head, seal: Seal): "whole" | "erased" | "sealed" | "altered" {
  if (row.words !== null && sha256(row.words) !== row.wordsHash) return "altered";
  if (row.hash === link(previous, row, seal).hash) return row.wordsHash && row.words === null ? "erased" : "whole";
  return row.position <= seal.position && lacksWords(row.details) ? "sealed" : "altered";
}

/** The id of the first of these entries whose hash does not follow from its fields and the entry before it. */
export async function firstUnsound(db: Db, seqs: number[]): Promise<string | null> {
  const seal = (await auditSeal.read(db)) ?? NO_SEAL;
  const rows = await db
    .selectFrom("audit")
    .selectAll()
    .select(
      sql<
        string | null
      >`(select hash from audit as earlier where earlier.seq < audit.seq order by seq desc limit 1)`.as("previous"),
    )
    .where(isAmong(db, "seq", seqs))
    .orderBy("seq")
    .execute();
  const isUnsound = (row: (typeof rows)[number]): boolean =>
    judge(row, { position: row.position - 1, hash: row.previous ?? START.hash }, seal) === "altered";
  return rows.find(isUnsound)?.logId ?? null;
}

function altered({ position, logId: id }: Pick<Stored, "position" | "logId">): Problem {
  return problem("audit_entry_altered", { position, id });
}

/** `keptHead` is a head from an earlier check. A chain that was rebuilt since then no longer passes through it. */
export async function verifyChain(db: Db, keptHead?: string): Promise<ChainReport> {
  const [stored, seal] = [(await storedHead.read(db)) ?? START, (await auditSeal.read(db)) ?? NO_SEAL];
  let [head, resealed, lastSealed] = [START, NO_SEAL, 0];
  /** What the kept head shows. */
  let outcome: Partial<ChainReport> = keptHead === undefined ? {} : { fault: problem("audit_head_unknown") };
  /** By task: the first entry that has lost its words, until a later one says that retention took them. */
  const unaccounted = new Map<string | null, Pick<Stored, "position" | "logId">>();
  const report = (fault: Problem): ChainReport => ({ head, fault, warning: null });
  const missing = (): ChainReport => report(problem("audit_entry_missing", { position: head.position + 1 }));
  for await (const row of eachEntry(db)) {
    const { position, logId, hash, taskId } = row;
    if (position !== head.position + 1) return missing();
    const state = judge(row, head, seal);
    if (state === "altered") return report(altered(row));
    if (state === "sealed") lastSealed = position;
    if (state !== "whole" && !unaccounted.has(taskId)) unaccounted.set(taskId, { position, logId });
    if (row.action === ERASURE) unaccounted.delete(taskId);
    if (position <= seal.position) resealed = extendSeal(resealed, row);
    if (position === seal.position && resealed.digest !== seal.digest)
      return report(problem("audit_seal_broken", { position }));
    head = { position, hash };
    if (hash !== keptHead) continue;
    // Anyone could put a hash on an entry that cannot be hashed again.
    if (state === "sealed") outcome = { fault: problem("audit_head_erased") };
    else if (row.wordsHash !== null || lastSealed === 0) outcome = {};
    else outcome = { warning: problem("audit_head_weakened", { position: lastSealed }) };
  }
  if (head.hash !== stored.hash || head.position < seal.position) return missing();
  const [first] = unaccounted.values();
  return first ? report(altered(first)) : { head, fault: null, warning: null, ...outcome };
}
