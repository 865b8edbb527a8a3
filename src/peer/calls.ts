// How our latest calls to each peer went, and whether it is being rested. Nothing is stored for one that has never failed.

import type { Problem } from "../base/error.js";
import { type Backoff, backoffMs, HOUR_MS, MINUTE_MS } from "../base/time.js";
import { atCommit } from "../store/concurrent.js";
import { factsUnder, lockedFact } from "../store/facts.js";
import type { Db } from "../store/schema.js";

const PREFIX = "calls:";

export interface Calls {
  /** Null once a call has worked again. `taskKey` is of the task whose text the problem may quote. */
  failing: { count: number; problem: Problem; taskKey: string | null } | null;
  /** When it last passed a test. Tasks that failed before then no longer count against it. */
  passedAtMs?: number;
  /** The tasks that it has failed in a row, and until when any other agent is chosen before it. */
  rest?: { failures: number; untilMs: number };
}

const FAILURES_BEFORE_REST = 3;
const REST: Backoff = { firstMs: MINUTE_MS, factor: 2, mostMs: HOUR_MS };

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

export async function restsUntilMs(db: Db, peerId: string): Promise<number> {
  return (await callsOf(peerId).peek(db))?.rest?.untilMs ?? 0;
}

const endings = atCommit<{ peerId: string; hasWorked: boolean; atMs: number }>(async (tx, all) => {
  for (const { peerId, hasWorked, atMs } of all) {
    const { rest, ...calls } = (await callsOf(peerId).read(tx)) ?? { failing: null };
    // Tasks that were under way when its rest began do not lengthen that.
    if (!hasWorked && atMs < (rest?.untilMs ?? 0)) continue;
    const failures = (rest?.failures ?? 0) + 1;
    const untilMs = failures < FAILURES_BEFORE_REST ? 0 : atMs + backoffMs(REST, failures - FAILURES_BEFORE_REST + 1);
    await callsOf(peerId).write(tx, hasWorked ? calls : { ...calls, rest: { failures, untilMs } });
  }
});

/** How one attempt at a task has ended. */
export async function noteOutcome(tx: Db, peerId: string, hasWorked: boolean, atMs: number): Promise<void> {
  if (!hasWorked || (await callsOf(peerId).peek(tx))?.rest) await endings.add(tx, { peerId, hasWorked, atMs });
}

export function notePassedTest(tx: Db, peerId: string, nowMs: number): Promise<void> {
  return callsOf(peerId).write(tx, { failing: null, passedAtMs: nowMs });
}

/** With `taskKey`, only if the last failure was over that task. */
export async function forgetCalls(tx: Db, peerId: string, taskKey?: string): Promise<void> {
  const calls = await callsOf(peerId).read(tx);
  if (calls && (taskKey === undefined || calls.failing?.taskKey === taskKey)) await callsOf(peerId).write(tx, null);
}
