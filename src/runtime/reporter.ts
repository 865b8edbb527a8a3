// Paces reports of progress, each of which costs a commit. Work that reports in a loop is not slowed, and floods nothing.

import { Queue } from "../base/async.js";
import { SECOND_MS } from "../base/time.js";

/** After this many, only the latest report of each pause is kept. */
const UNPACED_REPORTS = 20;
const PAUSE_MS = 5 * SECOND_MS;

export class Reporter {
  readonly #commit: (text: string) => Promise<unknown>;
  readonly #turns = new Queue({ yields: false });
  #count = 0;
  #latest = "";
  #timer: NodeJS.Timeout | undefined;

  constructor(commit: (text: string) => Promise<unknown>) {
    this.#commit = commit;
  }

  /** It never fails: the work matters more than a word about it. */
  readonly report = async (text: string): Promise<void> => {
    this.#latest = text;
    if (this.#count++ < UNPACED_REPORTS) return this.#record(text);
    this.#timer ??= setTimeout(() => {
      this.#timer = undefined;
      void this.#record(this.#latest);
    }, PAUSE_MS).unref();
  };

  /** Drops a report that is held back, and waits for those under way. */
  close(): Promise<void> {
    clearTimeout(this.#timer);
    return this.#turns.run(async () => {});
  }

  async #record(text: string): Promise<void> {
    await this.#turns.run(() => this.#commit(text)).catch(() => {});
  }
}
