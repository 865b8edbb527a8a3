// Works the job queue. Any number of workers, in any number of processes, may do so at once.

import { pauseFor, Wakeup } from "../../base/async.js";
import { type Backoff, backoffMs, MINUTE_MS, SECOND_MS } from "../../base/time.js";
import type { Starter } from "../../engine/engine.js";
import type { UnitOfWork } from "../../engine/unit.js";
import type { Capacity, Job, JobKind } from "../../store/jobs.js";
import { RENEW_EVERY_MS } from "../../store/leases.js";
import type { Task } from "../../task/types.js";
import { type Context, report } from "../context.js";
import { Slot } from "./slot.js";

/** Commits wake a worker at once. This only notices that a job's time has come, also after the machine has slept. */
const TICK_MS = SECOND_MS;
/** A job that waits may still have a process, and its memory. Any more than this keep their slots. */
const MAX_WAITING_JOBS = 64;
const AFTER_ERROR: Backoff = { firstMs: 5 * SECOND_MS, factor: 2, mostMs: 15 * MINUTE_MS };

export interface Done {
  /** Keeps the job, for another try at this time. */
  againAtMs?: number;
  /** It could not be done now, so a single round does not come back to it. */
  stalled?: boolean;
  /** Puts off a worker that stays, which would otherwise come straight back. A single round ends, and the next may try at once. */
  restMs?: number;
  /** Its handler's own transaction has removed it. */
  isGone?: boolean;
}

type Work = (signal: AbortSignal, slot: Slot) => Promise<Done>;

/** One kind of job. Each kind has its own slots, so slow work never delays a send. */
export interface JobHandler {
  kind: JobKind;
  capacity(): Promise<Pick<Capacity, "most" | "mostOfGroup" | "groups">>;
  /** `signal` aborts when the job is cancelled or the worker stops. */
  handle(job: Job, signal: AbortSignal, slot?: Slot): Promise<Done>;
  /**
   * Starts a task's job in the transaction that has put it, which saves two commits. If it can, and `claim` gives true
   * for its capacity, it gives what is left to do after that commit.
   */
  startWithin?(unit: UnitOfWork, task: Task, claim: (most: number) => Promise<boolean>): Promise<Work | null>;
}

interface Running {
  job: Job;
  abort: AbortController;
  slot: Slot;
  ended: Promise<void>;
  /** One that is claimed with a transaction has its lease only if that commits. */
  isLeased: true | Promise<boolean>;
}

/** With `isOnce`, it ends when nothing is due, and a failure of the store ends it too. */
async function work(
  context: Context,
  handlers: JobHandler[],
  isOnce: boolean,
  signal: AbortSignal,
  cutOff: AbortSignal = signal,
): Promise<void> {
  const { store, world } = context;
  const [queue, wakeup] = [store.jobs.queue(world), new Wakeup()];
  const running = new Set<Running>();
  /** The transactions that may yet add to those, each until it has ended. */
  const starting = new Set<Promise<boolean>>();
  const stalled: Job[] = [];
  const tell = (error: unknown): Promise<void> => report(context, error);

  async function doJob(job: Job, doing: Promise<Done>): Promise<void> {
    const done = await doing.catch(async (error: unknown): Promise<Done> => {
      await tell(error);
      return { againAtMs: world.nowMs() + backoffMs(AFTER_ERROR, job.attempts), stalled: true };
    });
    if (done.stalled && isOnce) stalled.push(job);
    if (done.isGone) return;
    const { againAtMs, restMs = 0 } = done;
    await queue.finish(job, againAtMs === undefined || isOnce ? againAtMs : againAtMs + restMs).catch(tell);
  }

  function start(handler: JobHandler, job: Job, doIt: Work, isLeased: Running["isLeased"] = true): void {
    const abort = new AbortController();
    const mostOfGroup = async (): Promise<number> => (await handler.capacity()).mostOfGroup ?? Number.POSITIVE_INFINITY;
    const slot = new Slot(queue, job, mostOfGroup, abort.signal, wakeup.wake);
    const doing = slot.isLacking ? slot.take().then(() => doIt(abort.signal, slot)) : doIt(abort.signal, slot);
    const ended = doJob(job, doing).then(() => {
      running.delete(entry);
      wakeup.wake();
    });
    const entry: Running = { job, abort, slot, ended, isLeased };
    running.add(entry);
  }

  const startWithin: Starter = async (unit, task, isCommitted) => {
    const handler = handlers.find((each) => each.startWithin);
    if (!handler || signal.aborted) return;
    // An earlier run of the same task must end first, or it would take the new job for its own.
    for (const { job } of running) if (job.subject === task.key && job.kind === handler.kind) return;
    starting.add(isCommitted);
    void isCommitted.then(() => {
      starting.delete(isCommitted);
      if (signal.aborted) wakeup.wake();
    });
    const rest: Work | null | undefined = await handler.startWithin?.(unit, task, async (most) => {
      const job = await queue.claimWithin(unit.db, { kind: handler.kind, subject: task.key }, most, isCommitted);
      if (job)
        start(
          handler,
          job,
          async (...given) => ((await isCommitted) && rest ? rest(...given) : { isGone: true }),
          isCommitted,
        );
      return job !== null;
    });
  };

  /** Gives how many it has started. */
  async function startDue(): Promise<number> {
    let started = 0;
    const due = await queue.kindsDue();
    for (const handler of handlers.filter(({ kind }) => due.includes(kind))) {
      const byHandler = ({ kind }: Job): boolean => kind === handler.kind;
      const own = [...running].filter(({ job }) => byHandler(job));
      const capacity = await handler.capacity();
      const most =
        capacity.most && capacity.most + Math.min(own.filter(({ slot }) => slot.isFree).length, MAX_WAITING_JOBS);
      const skipping = stalled.filter(byHandler).map(({ subject }) => subject);
      for (const job of await queue.claim(handler.kind, {
        ...capacity,
        most,
        running: own.map(({ job }) => job),
        skipping,
      })) {
        start(handler, job, (abort, slot) => handler.handle(job, abort, slot));
        started += 1;
      }
    }
    return started;
  }

  async function survive(error: unknown): Promise<number> {
    if (isOnce) throw error;
    await tell(error);
    await pauseFor(AFTER_ERROR.firstMs, signal);
    return 0;
  }

  const unsubscribe = store.onChange(wakeup.wake);
  const withdraw =
    !isOnce && handlers.some((each) => each.startWithin) ? context.engine.offerTasksTo(startWithin) : null;
  const renewal = setInterval(() => {
    const renew = async ({ job, abort, isLeased }: Running): Promise<void> => {
      if ((await isLeased) && !(await queue.renew(job))) abort.abort();
    };
    for (const entry of running) renew(entry).catch(tell);
  }, RENEW_EVERY_MS);
  try {
    while (!signal.aborted) {
      // A job that ends during the search may leave another of a kind that was searched already.
      const wasIdle = running.size === 0;
      const started = await startDue().catch(survive);
      if (isOnce && wasIdle && started === 0) return;
      // A claim takes only so many of one group, and may have left other groups' jobs behind them.
      await wakeup.wait(started > 0 ? 0 : TICK_MS, signal);
    }
    while (running.size + starting.size > 0 && !cutOff.aborted) await wakeup.wait(TICK_MS, cutOff);
  } finally {
    withdraw?.();
    while (running.size + starting.size > 0) {
      for (const { abort } of running) abort.abort();
      await Promise.all([...starting, ...Array.from(running, ({ ended }) => ended)]);
    }
    clearInterval(renewal);
    unsubscribe();
  }
}

/** Works until `signal` aborts. The jobs that are running then have until `cutOff` before they are aborted. */
export function keepWorking(
  context: Context,
  handlers: JobHandler[],
  signal: AbortSignal,
  cutOff?: AbortSignal,
): Promise<void> {
  return work(context, handlers, false, signal, cutOff);
}

/** Works until nothing is due. */
export function workWhatIsDue(context: Context, handlers: JobHandler[], signal: AbortSignal): Promise<void> {
  return work(context, handlers, true, signal);
}
