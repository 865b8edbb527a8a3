// How our latest calls to each peer went. Nothing is stored for a peer whose calls have always worked.

import type { Problem } from "../base/error.js";
import { atCommit } from "../store/concurrent.js";
import { factsUnder, lockedFact } from "../store/facts.js";
import type { Db } from "../store/schema.js";

const PREFIX = "calls:";

export interface Calls {
  /** Null once a call has worked again. `taskKey` is of the task whose text the problem may quote. */
  failing: { count: number; problem: Problem; taskKey: string | null } | null;
  /** When it last passed a test. Tasks that failed before then no longer count against it. */
  passedAtMs?: number;
}

const callsOf = (peerId: string) => lockedFact<Calls | null>(PREFIX + peerId);

/** By peer id. */
export function allCalls(db: Db): Promise<Map<string, Calls | null>> {
  return factsUnder(db, PREFIX);
}

export async function lastCallFailed(db: Db, peerId: string): Promise<boolean> {
  return Boolean((await callsOf(peerId).peek(db))?.failing);
}

/** All of a peer's tasks add to its count, so none locks it. */
const outcomes = atCommit<{ peerId: string; trouble: Problem | null; taskKey: string | null }>(async (tx, calls) => {
  for (const { peerId, trouble, taskKey } of calls) {
    const before = await callsOf(peerId).read(tx);
    const failing = trouble && { count: (before?.failing?.count ?? 0) + 1, problem: trouble, taskKey };
    await callsOf(peerId).write(tx, { ...before, failing });
  }
});

/** A null `trouble` is a call that worked. */
export async function noteCall(tx: Db, peerId: string, trouble: Problem | null, taskKey: string | null): Promise<void> {
  if (trouble || (await lastCallFailed(tx, peerId))) await outcomes.add(tx, { peerId, trouble, taskKey });
}

export function notePassedTest(tx: Db, peerId: string, nowMs: number): Promise<void> {
  return callsOf(peerId).write(tx, { failing: null, passedAtMs: nowMs });
}

/** With `taskKey`, only if the last failure was over that task. */
export async function forgetCalls(tx: Db, peerId: string, taskKey?: string): Promise<void> {
  const calls = await callsOf(peerId).read(tx);
  if (calls && (taskKey === undefined || calls.failing?.taskKey === taskKey)) await callsOf(peerId).write(tx, null);
}
