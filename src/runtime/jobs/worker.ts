// Works the job queue. Any number of workers, in any number of processes, may do so at once.

import { pauseFor, Wakeup } from "../../base/async.js";
import { type Backoff, backoffMs, MINUTE_MS, SECOND_MS } from "../../base/time.js";
import type { Job, JobKind, JobQueue, Room } from "../../store/jobs.js";
import { RENEW_EVERY_MS } from "../../store/leases.js";
import { type Context, report } from "../context.js";

/** Commits wake a worker at once. This only notices that a job's time has come, also after the machine has slept. */
const TICK_MS = SECOND_MS;
const AFTER_ERROR: Backoff = { firstMs: 5 * SECOND_MS, factor: 2, mostMs: 15 * MINUTE_MS };

export interface Done {
  /** Keeps the job, for another try at this time. */
  againAtMs?: number;
  /** It could not be done now, so a single round does not come back to it. */
  stalled?: boolean;
  /** Puts off a worker that stays, which would otherwise come straight back. A single round ends, and the next may try at once. */
  restMs?: number;
}

/** One kind of job. Each kind has its own slots, so slow work never delays a send. */
export interface JobHandler {
  kind: JobKind;
  room(): Promise<Pick<Room, "most" | "mostOfGroup" | "groups">>;
  /** `signal` aborts when the job is cancelled or the worker stops. */
  handle(job: Job, signal: AbortSignal): Promise<Done>;
}

interface Running {
  job: Job;
  abort: AbortController;
  ended: Promise<void>;
}

class Worker {
  readonly #context: Context;
  readonly #handlers: JobHandler[];
  readonly #once: boolean;
  readonly #queue: JobQueue;
  readonly #wakeup = new Wakeup();
  readonly #running = new Set<Running>();
  readonly #stalled: Job[] = [];

  constructor(context: Context, handlers: JobHandler[], once: boolean) {
    this.#context = context;
    this.#handlers = handlers;
    this.#once = once;
    this.#queue = context.store.jobs.queue(context.world);
  }

  async run(signal: AbortSignal, cutOff: AbortSignal = signal): Promise<void> {
    const unsubscribe = this.#context.store.onChange(this.#wakeup.wake);
    const renewal = setInterval(() => this.#renew(), RENEW_EVERY_MS);
    try {
      while (!signal.aborted) {
        // A job that ends during the search may leave another of a kind that was searched already.
        const wasIdle = this.#running.size === 0;
        const started = await this.#fill().catch((error: unknown) => this.#survive(error, signal));
        if (this.#once && wasIdle && started === 0) return;
        // A claim takes only so many of one group, and may have left other groups' jobs behind them.
        await this.#wakeup.wait(started > 0 ? 0 : TICK_MS, signal);
      }
      while (this.#running.size > 0 && !cutOff.aborted) await this.#wakeup.wait(TICK_MS, cutOff);
    } finally {
      for (const { abort } of this.#running) abort.abort();
      await Promise.all([...this.#running].map(({ ended }) => ended));
      clearInterval(renewal);
      unsubscribe();
    }
  }

  async #survive(error: unknown, signal: AbortSignal): Promise<number> {
    if (this.#once) throw error;
    await report(this.#context, error);
    await pauseFor(AFTER_ERROR.firstMs, signal);
    return 0;
  }

  async #fill(): Promise<number> {
    let started = 0;
    const due = await this.#queue.kindsDue();
    for (const handler of this.#handlers.filter(({ kind }) => due.includes(kind))) {
      const byHandler = ({ kind }: Job): boolean => kind === handler.kind;
      const running = [...this.#running].map(({ job }) => job).filter(byHandler);
      const skipping = this.#stalled.filter(byHandler).map(({ subject }) => subject);
      for (const job of await this.#queue.claim(handler.kind, { ...(await handler.room()), running, skipping })) {
        const abort = new AbortController();
        const ended = this.#work(handler, job, abort.signal).then(() => {
          this.#running.delete(entry);
          this.#wakeup.wake();
        });
        const entry: Running = { job, abort, ended };
        this.#running.add(entry);
        started += 1;
      }
    }
    return started;
  }

  async #work(handler: JobHandler, job: Job, signal: AbortSignal): Promise<void> {
    const {
      againAtMs,
      stalled,
      restMs = 0,
    } = await handler.handle(job, signal).catch(async (error: unknown): Promise<Done> => {
      await report(this.#context, error);
      return { againAtMs: this.#context.world.nowMs() + backoffMs(AFTER_ERROR, job.attempts), stalled: true };
    });
    if (stalled && this.#once) this.#stalled.push(job);
    const dueAtMs = againAtMs === undefined || this.#once ? againAtMs : againAtMs + restMs;
    await this.#queue.finish(job, dueAtMs).catch((error: unknown) => report(this.#context, error));
  }

  #renew(): void {
    for (const { job, abort } of this.#running) {
      this.#queue.renew(job).then(
        (isOurs) => isOurs || abort.abort(),
        (error: unknown) => report(this.#context, error),
      );
    }
  }
}

/** Works until `signal` aborts. The jobs that are running then have until `cutOff` before they are aborted. */
export function keepWorking(
  context: Context,
  handlers: JobHandler[],
  signal: AbortSignal,
  cutOff?: AbortSignal,
): Promise<void> {
  return new Worker(context, handlers, false).run(signal, cutOff);
}

/** Works until nothing is due. */
export function workWhatIsDue(context: Context, handlers: JobHandler[], signal: AbortSignal): Promise<void> {
  return new Worker(context, handlers, true).run(signal);
}
