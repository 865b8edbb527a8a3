// Tells each open call when its own task has moved on. If every call looked after every commit, the node's work would
// grow with the square of their number. So one loop reads the feed for them all.

import { Bell } from "../../../base/async.js";
import { codeOf } from "../../../base/error.js";
import { SECOND_MS } from "../../../base/time.js";
import { lastEventSeq, tasksInFeed } from "../../../feed/queries.js";
import { type Context, report } from "../../../runtime/context.js";
import { until } from "../../../runtime/until.js";
import type { Db } from "../../../store/schema.js";

const RECHECK_MS = 5 * SECOND_MS;

export class TaskWatch {
  readonly #context: Context;
  /** By task key. */
  readonly #bells = new Map<string, Set<Bell>>();
  #reading: AbortController | null = null;

  constructor(context: Context) {
    this.#context = context;
  }

  /**
   * Gives what `look` sees now, and whenever the task's timeline has grown, until `signal` aborts.
   * It waits out a database that is down.
   */
  async *looks<T>(key: string, look: (db: Db) => Promise<T>, signal: AbortSignal): AsyncGenerator<T> {
    const bell = new Bell();
    const bells = this.#bells.get(key) ?? new Set();
    this.#bells.set(key, bells.add(bell));
    this.#reading ??= this.#readFeed();
    try {
      do {
        const seen = await this.#context.store.read(look).then(
          (value) => [value],
          (error: unknown) => (codeOf(error) === "store_failed" ? [] : Promise.reject(error)),
        );
        yield* seen;
        await bell.wait(seen.length > 0 ? RECHECK_MS : SECOND_MS, signal);
      } while (!signal.aborted);
    } finally {
      bells.delete(bell);
      if (bells.size === 0) this.#bells.delete(key);
      if (this.#bells.size === 0) {
        this.#reading?.abort();
        this.#reading = null;
      }
    }
  }

  #readFeed(): AbortController {
    const { store } = this.#context;
    const reading = new AbortController();
    let seen: number | null = null;
    const changed = async (db: Db): Promise<Iterable<string>> => {
      if (seen === null) {
        seen = await lastEventSeq(db);
        // A call may have looked before this, and missed what came in between.
        return this.#bells.keys();
      }
      const events = await tasksInFeed(db, { after: seen });
      seen = events.at(-1)?.seq ?? seen;
      return events.flatMap(({ taskKey }) => taskKey ?? []);
    };
    const ring = async (): Promise<boolean> => {
      for (const key of await store.read(changed)) for (const bell of this.#bells.get(key) ?? []) bell.ring();
      return false;
    };
    until(this.#context, ring, Number.POSITIVE_INFINITY, reading.signal).catch((error: unknown) =>
      report(this.#context, error),
    );
    return reading;
  }
}
