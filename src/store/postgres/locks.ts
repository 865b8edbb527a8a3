// The advisory locks that writers take, each until its commit, and always in this order:
//
//   1. the node's: shared, or exclusively by a transaction that then needs no other;
//   2. those of runs, tasks and the like, by name. Only a transaction that has none yet waits for any;
//   3. the tail, for the ends of the audit log, the feed and the ledger, and for the jobs;
//   4. that of claiming jobs of one kind.
//
// So no two transactions can wait for each other's locks.

import { SCHEMA } from "./server.js";
import type { Session } from "./session.js";

/** A server may be set to acknowledge a commit before it is on the disk. A stricter setting is left as it is. */
const DURABLE = `case current_setting('synchronous_commit') when 'off' then set_config('synchronous_commit', 'on', true) end`;

/**
 * Tasks and jobs leave dead rows at a great rate. An index scan marks those that it meets, and never reads them again.
 * The other kinds of scan read them all each time, until the next vacuum.
 */
const BY_INDEX = `set_config('enable_bitmapscan', 'off', true), set_config('enable_seqscan', 'off', true)`;

const LOCK_NODE = {
  exclusive: `select pg_advisory_xact_lock(hashtext($1)), ${DURABLE}`,
  shared: `select pg_advisory_xact_lock_shared(hashtext($1)), ${DURABLE}, ${BY_INDEX}`,
};

/** Each later statement sees all that was committed before it, and so all that a lock's last holder wrote. */
export function beginWriting({ send, query }: Session, mode: keyof typeof LOCK_NODE): Promise<unknown> {
  send("begin isolation level read committed");
  return query(LOCK_NODE[mode], [SCHEMA]);
}

export const WAIT_FOR_LOCK = "select pg_advisory_xact_lock(hashtextextended($1, 0))";

export function waitForLocks({ send }: Session, names: Iterable<string>): void {
  for (const name of [...names].sort()) send(WAIT_FOR_LOCK, [name]);
}

export async function tryLock({ query }: Session, name: string): Promise<boolean> {
  return (
    (await query(`select pg_try_advisory_xact_lock(hashtextextended($1, 0)) as "isOurs"`, [name])).rows[0]?.isOurs ===
    true
  );
}

export function lockTail(session: Session): void {
  waitForLocks(session, ["tail"]);
}
