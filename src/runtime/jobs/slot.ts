// A running job's place in its worker's capacity, which it can give up while it only waits.

import { pauseFor, Queue } from "../../base/async.js";
import type { Job, JobQueue } from "../../store/jobs.js";

const RETAKE_PAUSE_MS = 250;
/** A job that waits is in a group of its own, which names the one that it came from. It stays so if its worker dies. */
const WAITING_GROUP = /^waiting \S+ /;

export class Slot {
  /** Another job may have it. This turns false as soon as the job wants it back, which puts it ahead of new ones. */
  isFree = false;
  readonly #queue: JobQueue;
  readonly #job: Job;
  readonly #mostOfGroup: () => Promise<number>;
  readonly #signal: AbortSignal;
  readonly #onFree: () => void;
  readonly #turns = new Queue({ yields: false });
  #waits = 0;

  constructor(queue: JobQueue, job: Job, mostOfGroup: () => Promise<number>, signal: AbortSignal, onFree: () => void) {
    [this.#queue, this.#job, this.#mostOfGroup, this.#signal, this.#onFree] = [queue, job, mostOfGroup, signal, onFree];
  }

  /** Whether the job was waiting when its last worker died, and so was claimed without a slot. */
  get isLacking(): boolean {
    return WAITING_GROUP.test(this.#job.group);
  }

  /** Returns once the job has a slot, or has begun to wait again, or is aborted. */
  async take(): Promise<void> {
    const job = this.#job;
    job.group = job.group.replace(WAITING_GROUP, "");
    const regroup = async (): Promise<boolean> => this.#queue.regroup(job, job.group, await this.#mostOfGroup());
    while (this.#waits === 0 && !this.#signal.aborted && !(await regroup().catch(() => false)))
      await pauseFor(RETAKE_PAUSE_MS, this.#signal);
  }

  /** Leaves the slot to others during `waiting`. Of several waits at once, the last to end takes it back. */
  async leftDuring<T>(waiting: () => Promise<T>): Promise<T> {
    if (this.#waits++ === 0) void this.#turns.run(() => this.#leave());
    try {
      return await waiting();
    } finally {
      if (--this.#waits === 0) {
        await this.#turns.run(() => {
          this.isFree = false;
          return this.take();
        });
      }
    }
  }

  /** If the store fails, the job only keeps its slot. */
  async #leave(): Promise<void> {
    const job = this.#job;
    this.isFree = await this.#queue.regroup(job, `waiting ${job.subject} ${job.group}`, 1).catch(() => false);
    this.#onFree();
  }
}
