// Keeps the full-text index and the spans of dates up with the node, in batches, behind the transactions of its tasks.

import { letOthersIn, pauseFor, Queue, Wakeup } from "../base/async.js";
import { codeOf } from "../base/error.js";
import { HOUR_MS, SECOND_MS } from "../base/time.js";
import { lastEventSeq } from "../feed/queries.js";
import { lockAlone } from "../store/concurrent.js";
import type { Db } from "../store/schema.js";
import { DATED, dueBlocks, recordSpans } from "../store/spans.js";
import type { Store } from "../store/store.js";
import { readBySeq } from "../task/browse.js";
import { type Batch, finishBatch, nextBatch } from "../task/search/batches.js";
import { listOutdated, putEntries, putPart, type Versioned } from "../task/search/entries.js";
import { partsOf } from "../task/search/text.js";
import type { Task } from "../task/types.js";
import { type Context, report } from "./context.js";

/** How long changes gather before a serving node indexes them. */
const GATHER_MS = SECOND_MS;
/** Tasks are read and indexed together until they pass this size. */
const GROUP_BYTES = 400_000;
/** The event loop waits no longer than this for the tokeniser. */
const TURN_MS = 5;
/** Between two transactions, so that other processes can have the write lock. */
const PAUSE_MS = 5;

const queues = new WeakMap<Store, Queue>();

/** Indexers take turns, and hold up no task. */
function write<T>(store: Store, work: (tx: Db) => Promise<T>): Promise<T> {
  return store.transaction(async (tx) => {
    await lockAlone(tx, "index");
    return work(tx);
  }, "concurrent");
}

function* groupsOf<Sized extends { bytes: number }>(tasks: Sized[]): Generator<Sized[]> {
  let [group, bytes] = [[] as Sized[], 0];
  for (const task of tasks) {
    if (bytes > GROUP_BYTES) {
      yield group;
      [group, bytes] = [[], 0];
    }
    group.push(task);
    bytes += task.bytes;
  }
  if (group.length > 0) yield group;
}

/** One round of indexing. Other processes may be at the same work, since each write checks that it is still due. */
class Indexer {
  readonly #store: Store;
  readonly #signal: AbortSignal;
  #turnEndsAt = performance.now() + TURN_MS;

  constructor(store: Store, signal: AbortSignal) {
    this.#store = store;
    this.#signal = signal;
  }

  async catchUp(): Promise<void> {
    for (;;) {
      const batch = await this.#store.read(nextBatch);
      if (!batch) return;
      while (!(await this.#index(batch))) await this.#pause();
      if (batch.isLast) return;
      await this.#pause();
    }
  }

  /** Gives false if a task changed meanwhile, so that the batch must be looked at again. */
  async #index(batch: Batch): Promise<boolean> {
    const store = this.#store;
    const groups = [...groupsOf(await store.read((db) => listOutdated(db, batch.keys)))];
    const last = groups.pop() ?? [];
    for (const group of groups) {
      const entries = await this.#prepare(group);
      if (!entries || !(await write(store, (tx) => putEntries(tx, entries)))) return false;
      await this.#pause();
    }
    const entries = await this.#prepare(last);
    if (!entries) return false;
    return write(store, async (tx) => {
      const isWhole = await putEntries(tx, entries);
      if (isWhole) await finishBatch(tx, batch);
      return isWhole;
    });
  }

  /** Gives the entries of the short tasks, and writes those of the long ones. Null if one of those has changed. */
  async #prepare(group: Versioned[]): Promise<(Versioned & { tokens: string })[] | null> {
    const seqs = group.map(({ seq }) => seq);
    const tasks = await this.#store.read((db) => readBySeq(db, seqs, "whole"));
    const entries = [];
    for (const read of group) {
      const task = tasks.get(read.seq);
      const tokens = task && (await this.#tokenise(task, read));
      if (tokens === false) return null;
      if (typeof tokens === "string") entries.push({ ...read, tokens });
    }
    return entries;
  }

  /** Gives a short task's tokens. Those of a long one are written here, and it gives whether all were. */
  async #tokenise(task: Task, read: Versioned): Promise<string | boolean> {
    const parts = partsOf(task);
    for (let written = 0; ; ) {
      const { value: tokens, done: isLast = false } = parts.next();
      if (tokens === null) await this.#shareTime();
      else if (isLast && written === 0) return tokens;
      else {
        const isDue = await write(this.#store, (tx) => putPart(tx, read, written, tokens, isLast));
        if (isLast || !isDue) return isDue;
        written += 1;
        await this.#pause();
      }
    }
  }

  async #shareTime(): Promise<void> {
    if (performance.now() < this.#turnEndsAt) return;
    await letOthersIn();
    this.#signal.throwIfAborted();
    this.#turnEndsAt = performance.now() + TURN_MS;
  }

  async #pause(): Promise<void> {
    await pauseFor(PAUSE_MS, this.#signal);
    this.#signal.throwIfAborted();
  }
}

/** Returns once the index has every change that was committed before the call. It throws if `signal` cuts it short. */
export function updateIndex(store: Store, signal: AbortSignal): Promise<void> {
  const queue = queues.get(store) ?? new Queue({ yields: false });
  queues.set(store, queue);
  return queue.run(() => new Indexer(store, signal).catchUp());
}

async function updateSpans(store: Store, stop: AbortSignal): Promise<void> {
  for (const table of DATED) {
    while (!stop.aborted && (await store.read((db) => dueBlocks(db, table)))) {
      // Only tasks are not numbered in commit order.
      if (table === "tasks") await store.transaction((tx) => recordSpans(tx, table));
      else await write(store, (tx) => recordSpans(tx, table));
      await pauseFor(PAUSE_MS, stop);
    }
  }
}

/** A database that is down is reported by the node's workers, and a fault of ours only once, since a report is a change. */
export async function keepIndexing(context: Context, stop: AbortSignal): Promise<void> {
  const [{ store }, changed] = [context, new Wakeup()];
  const unsubscribe = store.onChange(changed.wake);
  let [seenEvent, isReported] = [-1, false];
  for (await pauseFor(GATHER_MS, stop); !stop.aborted; await pauseFor(GATHER_MS, stop)) {
    try {
      // Most changes of an idle node are the renewals of its leases.
      const lastEvent = await store.read(lastEventSeq);
      if (lastEvent !== seenEvent) await updateSpans(store, stop).then(() => updateIndex(store, stop));
      [seenEvent, isReported] = [lastEvent, false];
    } catch (error) {
      if (!stop.aborted && !isReported && codeOf(error) !== "store_failed") await report(context, error);
      isReported = true;
    }
    await changed.wait(HOUR_MS, stop);
  }
  unsubscribe();
}
