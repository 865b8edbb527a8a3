// What a query must say to be safe in a concurrent transaction, which runs beside others on PostgreSQL. In an exclusive
// one, as every transaction is on SQLite, nothing needs a lock and nothing is put off.

import { type Batch, connectionOf } from "./connection.js";
import type { Db, Tables } from "./schema.js";

export function isConcurrent(db: Db): boolean {
  return connectionOf(db).concurrent !== undefined;
}

/** For work that no lock covers. A concurrent transaction ends here, and is run again as an exclusive one. */
export function requireExclusive(db: Db): void {
  connectionOf(db).concurrent?.runAgain("exclusive");
}

/**
 * Takes a lock until the commit. If another transaction has it, this one ends here, and is run again once it is free.
 * A query that is made straight after the call, without waiting for it, already runs under the lock.
 */
export function lock(db: Db, name: string): Promise<void> | undefined {
  return connectionOf(db).concurrent?.lock(name);
}

/** As `lock`, for a long transaction, which then shares its commit with no other. */
export function lockAlone(db: Db, name: string): Promise<void> | undefined {
  return connectionOf(db).concurrent?.lock(name, "alone");
}

/** For something that this transaction makes. Only those that share its commit could see it before then. */
export function lockNew(db: Db, name: string): Promise<void> | undefined {
  return connectionOf(db).concurrent?.lock(name, "new");
}

export function lockRun(db: Db, runId: string): Promise<void> | undefined {
  return lockAlone(db, `run ${runId}`);
}

export function countLocks(db: Db): number {
  return connectionOf(db).concurrent?.locks.size ?? 0;
}

/** A write to something that all transactions write to, such as the end of a log. */
export interface Deferred<Item> {
  add(tx: Db, item: Item): Promise<void> | undefined;
  /** What this transaction has added, and is yet to be written. */
  pending(db: Db): readonly Item[];
}

/**
 * A concurrent transaction puts these writes off. Just before its commit, `write` gets the items of all that share that
 * commit, under a lock that only one commit has at a time. If it throws there, they are all run again.
 *
 * `hides` names a table that the transaction cannot read while it has items pending. With `isCheck`, `write` only
 * verifies what was decided without a lock. It runs after the other batches have sent their first statements, and not
 * at all in an exclusive transaction.
 */
export function atCommit<Item>(
  write: (tx: Db, items: readonly Item[]) => Promise<void>,
  options: { hides?: keyof Tables; isCheck?: boolean } = {},
): Deferred<Item> {
  const batch = { write, ...options } as Batch;
  return {
    add(tx, item) {
      const { concurrent } = connectionOf(tx);
      if (!concurrent) return options.isCheck ? undefined : write(tx, [item]);
      concurrent.defer(batch, item);
    },
    pending: (db) => (connectionOf(db).concurrent?.deferred.get(batch) ?? []) as Item[],
  };
}
