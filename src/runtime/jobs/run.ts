// The jobs that do a provider's work, each with the runner of its task's capability.

import assert from "node:assert";
import { lazy, pauseFor } from "../../base/async.js";
import { HOUR_MS, MINUTE_MS, SECOND_MS } from "../../base/time.js";
import {
  type Assignment,
  countMetered,
  countUsage,
  finishWork,
  noteBlocked,
  presumedTokens,
  startTask,
  startWork,
  taskToWork,
} from "../../engine/task/work.js";
import type { UnitOfWork } from "../../engine/unit.js";
import { readFiles } from "../../file/queries.js";
import { documentKind } from "../../file/text.js";
import { readRunners, readSettings, runnerFor } from "../../settings/queries.js";
import type { ChosenRunner, RunnerConfig, Settings } from "../../settings/types.js";
import type { Task, WorkOutcome } from "../../task/types.js";
import type { Context } from "../context.js";
import { loadRunner, modelKeyOf } from "../runners.js";
import { persist, until } from "../until.js";
import type { Surroundings, Waiter } from "./attempt.js";
import type { Done, JobHandler } from "./worker.js";

const ALLOWANCE_PAUSE_MS = 250;
/** A manual task is offered again after this, in case a process with a `provider` function has started meanwhile. */
const MANUAL_RETRY_MS = 5 * MINUTE_MS;
const BLOCKED_REST_MS = 10 * SECOND_MS;

const performing = lazy(() =>
  Promise.all([
    import("../../runner/perform.js"),
    import("./readiness.js"),
    import("./attempt.js"),
    import("./runner-job.js"),
  ]),
);

function isManual({ provider }: Context, { kind }: RunnerConfig): boolean {
  return kind === "manual" && !provider;
}

/** Keeps the allowances up with the meter. `booked` is what they have counted of the attempt so far. */
function meterBook(context: Context, task: Task): { booked: number; onCount(tokens: number): Promise<void> } {
  const book = {
    booked: presumedTokens(task),
    async onCount(tokens: number): Promise<void> {
      const more = tokens - book.booked;
      if (more <= 0) return;
      book.booked += more;
      // The work goes on without a database, and the next call or its outcome makes up for this one.
      await context.engine.runConcurrently(countMetered, task, more).catch(() => {
        book.booked -= more;
      });
    },
  };
  return book;
}

/** The capabilities whose runners could start when they were last checked. */
type Ready = Set<string | null>;

/** What a task's work needs, all read in one transaction. */
interface Setup {
  task: Task;
  config: ChosenRunner;
  modelKey: string | null;
  settings: Settings;
  /** Undefined unless that transaction has also tried to start it. */
  assignment?: Assignment | "wait" | null;
}

/**
 * Whether to start a task before its runner is checked, which saves a transaction. Should the check then fail, the task
 * waits as usual, and has lost one attempt's estimate from the allowances.
 */
async function isSure(context: Context, ready: Ready, { db }: UnitOfWork, { brief }: Task): Promise<boolean> {
  const config = await runnerFor(db, brief.capability);
  return ready.has(config.capability) && !isManual(context, config) && brief.files.length === 0;
}

async function setUp(context: Context, unit: UnitOfWork, task: Task, starts: boolean): Promise<Setup> {
  const config = await runnerFor(unit.db, task.brief.capability);
  const modelKey = context.provider ? null : await modelKeyOf(context, unit.db, config);
  const assignment = starts ? await startTask(unit, task) : undefined;
  return { task, config, modelKey, settings: await unit.settings(), assignment };
}

async function run(context: Context, ready: Ready, setup: Setup, surroundings: Surroundings): Promise<Done> {
  const { signal } = surroundings;
  const { store, engine, world } = context;
  const { config, modelKey, settings } = setup;
  const { key, brief } = setup.task;
  if (setup.assignment === null) return {};
  if (isManual(context, config)) return { againAtMs: world.nowMs() + MANUAL_RETRY_MS };
  const [{ perform }, { obstacleTo }, { Attempt }, { fitToPeer, jobOf }] = await performing();
  const forwarding = config.kind === "forward" && !context.provider ? config : null;
  const files = brief.files.length === 0 || forwarding ? [] : await store.read((db) => readFiles(db, key, brief.files));
  const loading = forwarding ? null : loadRunner(context, config, modelKey);
  const obstacle =
    loading &&
    (await obstacleTo(
      config,
      loading,
      files.some(({ bytes }) => documentKind(bytes)),
    ));
  if (obstacle) {
    ready.delete(config.capability);
    await engine.run(noteBlocked, key, obstacle);
    return { againAtMs: world.nowMs(), stalled: true, restMs: BLOCKED_REST_MS };
  }
  ready.add(config.capability);
  if (signal.aborted) return { againAtMs: world.nowMs() };
  const assignment = setup.assignment ?? (await engine.runConcurrently(startWork, key));
  if (!assignment) return {};
  if (assignment === "wait") {
    // It goes to the back of the queue, and stays due so that a single round does not end without it.
    await pauseFor(ALLOWANCE_PAUSE_MS, signal);
    return { againAtMs: world.nowMs() };
  }
  const { task } = assignment;
  const hidden = [context.home];
  const [attempt, book] = [new Attempt(context, assignment, surroundings), meterBook(context, task)];
  const work = async (): Promise<WorkOutcome> => {
    if (forwarding) return (await import("./forward.js")).forward(context, attempt, forwarding);
    const job = await jobOf(context, assignment, files, { hidden, needsSandbox: config.sandbox !== false, signal });
    return perform(loading ?? assert.fail("all other work has a runner"), job, signal, settings.maxRunSeconds, {
      onCount: book.onCount,
      toolsFor(control) {
        attempt.control = control;
        return context.toolsFor(attempt);
      },
    });
  };
  const outcome = await fitToPeer(task, await work().finally(() => attempt.close()), { hidden });
  if (signal.aborted && !("result" in outcome)) {
    if ("tokenCount" in outcome) await engine.runConcurrently(countUsage, task, outcome, book.booked);
    return { againAtMs: world.nowMs() };
  }
  const finish = (): Promise<boolean> => engine.runConcurrently(finishWork, key, task.attempt, outcome, book.booked);
  return { isGone: await persist(context, HOUR_MS, signal, finish) };
}

/** With only the manual runner it has no slots, so its jobs wait for the owner, or for a runner to be set. */
export function runHandler(
  context: Context,
  wait: Waiter = (isOver, _peerId, signal) => until(context, isOver, Number.POSITIVE_INFINITY, signal),
): JobHandler {
  const ready: Ready = new Set();
  return {
    kind: "run",
    capacity: () =>
      context.store.read(async (db) => {
        const areAllManual = (await readRunners(db)).every((config) => isManual(context, config));
        const most = areAllManual ? 0 : (await readSettings(db)).maxConcurrentTasks;
        return { most, mostOfGroup: most };
      }),
    async handle({ subject }, signal, slot) {
      const setup = await context.engine.runConcurrently(async (unit) => {
        const task = await taskToWork(unit, subject);
        return task && setUp(context, unit, task, !signal.aborted && (await isSure(context, ready, unit, task)));
      });
      return setup ? run(context, ready, setup, { signal, wait, slot }) : {};
    },
    async startWithin(unit, task, claim) {
      if (task.status !== "pending" || !(await isSure(context, ready, unit, task))) return null;
      if (!(await claim((await unit.settings()).maxConcurrentTasks))) return null;
      const setup = await setUp(context, unit, task, true);
      return (signal, slot) => run(context, ready, setup, { signal, wait, slot });
    },
  };
}
