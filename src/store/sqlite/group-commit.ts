// Group commit. All of a process's work shares one connection, and waiting transactions share one commit, and so one
// fsync. Each has a savepoint and succeeds or fails alone. None is answered, or visible, before it is durable.

import { setTimeout as sleep } from "node:timers/promises";
import { codeOf } from "../../base/error.js";

export const BUSY_TIMEOUT_MS = 30_000;
const BUSY_PAUSE_MS = 4;
/** No more transactions join a commit after this long, so that readers and other processes get their turn. */
const BATCH_MS = 25;

export interface SqliteFile {
  run(statement: string): void;
  /** For a writer, it fails at once if another process is writing. */
  begin(writes: boolean): void;
  /** Runs a rollback, unless SQLite has made one already. */
  undo(statement: string): void;
  isInTransaction(): boolean;
}

interface Waiter {
  work(): Promise<unknown>;
  resolve(value: unknown): void;
  reject(error: unknown): void;
  askedAt: number;
}

export class GroupCommit {
  readonly #file: SqliteFile;
  readonly #onCommit: () => void;
  readonly #readers: Waiter[] = [];
  readonly #writers: Waiter[] = [];
  #isBusy = false;
  /** Writers gather until the event loop has gone round, or while another process has the lock. */
  #writing: "none" | "gathering" | "due" = "none";

  constructor(file: SqliteFile, onCommit: () => void) {
    this.#file = file;
    this.#onCommit = onCommit;
  }

  /** Runs `work` outside any transaction. */
  outsideTransaction<T>(work: () => Promise<T>): Promise<T> {
    return this.#join(this.#readers, work);
  }

  read<T>(work: () => Promise<T>): Promise<T> {
    return this.outsideTransaction(async () => {
      try {
        this.#file.begin(false);
        return await work();
      } finally {
        if (this.#file.isInTransaction()) this.#file.run("commit");
      }
    });
  }

  write<T>(work: () => Promise<T>): Promise<T> {
    return this.#join(this.#writers, work);
  }

  /** Runs `work` once all that has been asked for is done. */
  async last(work: () => Promise<void>): Promise<void> {
    while (this.#writers.length > 0) await sleep(1);
    return this.outsideTransaction(work);
  }

  #join<T>(queue: Waiter[], work: () => Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      queue.push({ work, resolve, reject, askedAt: performance.now() });
      this.#next();
    });
  }

  #gather(until: (over: () => void) => unknown): void {
    this.#writing = "gathering";
    until(() => {
      this.#writing = "due";
      this.#next();
    });
  }

  #next(): void {
    if (this.#isBusy) return;
    if (this.#writing === "none" && this.#writers.length > 0) this.#gather(setImmediate);
    const reader = this.#writing === "due" ? undefined : this.#readers.shift();
    if (!reader && this.#writing !== "due") return;
    this.#isBusy = true;
    void (reader ? reader.work().then(reader.resolve, reader.reject) : this.#writeBatch()).then(() => {
      this.#isBusy = false;
      this.#next();
    });
  }

  async #writeBatch(): Promise<void> {
    this.#writing = "none";
    if (!this.#begin()) return;
    const done = new Map<Waiter, () => void>();
    const endAt = performance.now() + BATCH_MS;
    let waiter: Waiter | undefined;
    try {
      for (
        waiter = this.#writers.shift();
        waiter;
        waiter = performance.now() < endAt ? this.#writers.shift() : undefined
      ) {
        await this.#attempt(waiter, done);
      }
      this.#file.run("commit");
    } catch (error) {
      for (const { reject } of [...done.keys(), ...(waiter ? [waiter] : [])]) reject(error);
      this.#abandon();
      return;
    }
    for (const tell of done.values()) tell();
    this.#onCommit();
  }

  /** SQLite's own waiting would block the event loop, so the wait for the lock happens here. */
  #begin(): boolean {
    try {
      this.#file.begin(true);
      return true;
    } catch (error) {
      this.#abandon();
      const [oldest] = this.#writers;
      const isLate = performance.now() - (oldest?.askedAt ?? 0) > BUSY_TIMEOUT_MS;
      if (isLate || !codeOf(error).startsWith("SQLITE_BUSY")) this.#writers.shift()?.reject(error);
      else this.#gather((over) => void sleep(BUSY_PAUSE_MS).then(over));
      return false;
    }
  }

  /** Throws only if the whole batch is lost: on a full disk, SQLite rolls back by itself. */
  async #attempt(waiter: Waiter, done: Map<Waiter, () => void>): Promise<void> {
    this.#file.run("savepoint turn");
    try {
      const value = await waiter.work();
      this.#file.run("release turn");
      done.set(waiter, () => waiter.resolve(value));
    } catch (error) {
      if (!this.#file.isInTransaction()) throw error;
      this.#file.undo("rollback to turn");
      this.#file.run("release turn");
      // Its error may rest on an earlier one's write, which the commit may yet lose. So it too is reported after the
      // commit.
      done.set(waiter, () => waiter.reject(error));
    }
  }

  #abandon(): void {
    try {
      this.#file.undo("rollback");
    } catch {
      // The next transaction meets the same failure, and has a caller to tell.
    }
  }
}
