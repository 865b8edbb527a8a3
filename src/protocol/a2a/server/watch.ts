// Tells each open call when its own task has moved on. If every call looked after every commit, the node's work would
// grow with the square of their number. So one loop reads the feed for them all.

import { Wakeup } from "../../../base/async.js";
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
  readonly #wakeups = new Map<string, Set<Wakeup>>();
  #reading: AbortController | null = null;

  constructor(context: Context) {
    this.#context = context;
  }

  /**
   * Gives what `look` sees now, and whenever the task's timeline has grown, until `signal` aborts.
   * It waits out a database that is down.
   */
  async *looks<T>(key: string, look: (db: Db) => Promise<T>, signal: AbortSignal): AsyncGenerator<T> {
    const wakeup = new Wakeup();
    const wakeups = this.#wakeups.get(key) ?? new Set();
    this.#wakeups.set(key, wakeups.add(wakeup));
    this.#reading ??= this.#readFeed();
    try {
      do {
        const seen = await this.#context.store.read(look).then(
          (value) => [value],
          (error: unknown) => (codeOf(error) === "store_failed" ? [] : Promise.reject(error)),
        );
        yield* seen;
        await wakeup.wait(seen.length > 0 ? RECHECK_MS : SECOND_MS, signal);
      } while (!signal.aborted);
    } finally {
      wakeups.delete(wakeup);
      if (wakeups.size === 0) this.#wakeups.delete(key);
      if (this.#wakeups.size === 0) {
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
        return this.#wakeups.keys();
      }
      const events = await tasksInFeed(db, { after: seen });
      seen = events.at(-1)?.seq ?? seen;
      return events.flatMap(({ taskKey }) => taskKey ?? []);
    };
    const wake = async (): Promise<boolean> => {
      for (const key of await store.read(changed)) for (const wakeup of this.#wakeups.get(key) ?? []) wakeup.wake();
      return false;
    };
    until(this.#context, wake, Number.POSITIVE_INFINITY, reading.signal).catch((error: unknown) =>
      report(this.#context, error),
    );
    return reading;
  }
}
