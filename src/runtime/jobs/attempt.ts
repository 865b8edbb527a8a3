// One attempt at an incoming task, as its runner's tools see it: it reports progress, hires, and waits for its subtasks.

import { problemOf } from "../../base/error.js";
import { MINUTE_MS } from "../../base/time.js";
import type { World } from "../../base/world.js";
import { budgetHeldBy } from "../../billing/price.js";
import type { Micros } from "../../billing/types.js";
import type { Engine } from "../../engine/engine.js";
import { committedTo, roomForSubtasks, tokensBeside } from "../../engine/money/subcontract.js";
import { reportProgress } from "../../engine/task/progress.js";
import { record } from "../../engine/task/record.js";
import { type AttemptId, type Hiring, hire, hireableFor, taskAtWork } from "../../engine/task/subtasks.js";
import { type Assignment, promptTokens } from "../../engine/task/work.js";
import type { UnitOfWork } from "../../engine/unit.js";
import { readEvents } from "../../feed/queries.js";
import type { Peer } from "../../peer/types.js";
import type { RunControl } from "../../runner/tools.js";
import type { Store } from "../../store/store.js";
import { getTask, subtasksOf } from "../../task/queries.js";
import { hasEnded, isInReview, needsHold } from "../../task/task.js";
import type { Task } from "../../task/types.js";
import { withFileTexts } from "../file-texts.js";
import { Reporter } from "../reporter.js";
import type { Slot } from "./slot.js";

/** How long a result waits for a bill that comes by itself. The parent's bill can pass on only what is paid by then. */
const LATE_BILL_MS = 10 * MINUTE_MS;

/** Returns once `isOver`, or on abort. A process that does not serve must meanwhile send to that peer, and read from it. */
export type Waiter = (isOver: () => Promise<boolean>, peerId: string, signal: AbortSignal) => Promise<void>;

type Parts = { store: Store; engine: Engine; world: World; home: string };

export interface Surroundings {
  signal: AbortSignal;
  wait: Waiter;
  slot?: Slot;
}

/** It needs its hirer, or has nothing more to come. */
function isAtRest(subtask: Task, nowMs: number): boolean {
  const { bill, result, deadlineMs } = subtask;
  // A result that waits for the owner's review outlasts its deadline.
  if (!hasEnded(subtask)) return subtask.waitingFor === "input" || (isInReview(subtask) && nowMs >= deadlineMs);
  if (!result || nowMs >= deadlineMs) return true;
  return bill ? bill.status !== "pending" : !needsHold(subtask, nowMs) || nowMs >= result.atMs + LATE_BILL_MS;
}

export class Attempt {
  /** As it stood at the start. */
  readonly task: Task;
  readonly report: (text: string) => Promise<void>;
  /** Null for work that spends no tokens of its own. */
  control: RunControl | null = null;
  readonly #context: Parts;
  readonly #id: AttemptId;
  readonly #ceilingTokens: number;
  readonly #surroundings: Surroundings;
  readonly #reporter: Reporter;
  readonly #notedCodes = new Set<string>();
  #end: AbortController | null = null;

  constructor(context: Parts, { task, ceilingTokens }: Assignment, surroundings: Surroundings) {
    const { key, attempt } = task;
    [this.task, this.#context, this.#id] = [task, context, { key, attempt }];
    [this.#ceilingTokens, this.#surroundings] = [ceilingTokens, surroundings];
    this.#reporter = new Reporter((text) => context.engine.runConcurrently(reportProgress, key, text, attempt));
    this.report = this.#reporter.report;
  }

  subtasks(): Promise<Task[]> {
    return this.#context.store.read(async (db) => subtasksOf(db, await getTask(db, this.#id.key)));
  }

  /** Whom it may hire, and the largest budget that a new subtask may have. */
  async offers(): Promise<{ peers: Peer[]; mostMicros: Micros }> {
    const peers = await this.#context.store.read((db) => hireableFor(db, this.task));
    const committedMicros = committedTo(await this.subtasks(), this.#context.world.nowMs());
    const room = await this.#whileStill(async (spending) => roomForSubtasks(this.task, spending, committedMicros));
    return { peers, mostMicros: budgetHeldBy(room) };
  }

  /** Places the subtask, or finds it. */
  hire(hiring: Hiring): Promise<Task> {
    const context = this.#context;
    return withFileTexts(context, hiring, true, (placed) =>
      this.#whileStill((spending) => context.engine.runConcurrently(hire, this.#id, spending, placed)),
    );
  }

  /** Acts on a subtask, unless this attempt is over. */
  async steer(act: (unit: UnitOfWork) => Promise<unknown>): Promise<void> {
    await this.#context.engine.run((unit) => taskAtWork(unit.db, this.#id).then(() => act(unit)));
  }

  /** Gives the subtask once it has ended and is paid for, or has a question. Meanwhile the attempt holds no slot. */
  async waitFor({ key, peerId }: Task, hangUp?: AbortSignal, onProgress?: (text: string) => unknown): Promise<Task> {
    const [{ store, world }, { signal, wait, slot }] = [this.#context, this.#surroundings];
    let subtask = await store.read((db) => getTask(db, key));
    let after = 0;
    const look = async (): Promise<boolean> => {
      const events = await store.read((db) => readEvents(db, { taskKey: key, after }));
      if (events.length > 0) subtask = await store.read((db) => getTask(db, key));
      const reports = events.flatMap(({ note }) => (note.name === "progress" ? String(note.reason) : []));
      // What it had reported before this wait is old news, but for the last of it.
      for (const text of after === 0 ? reports.slice(-1) : reports) await onProgress?.(text);
      after = events.at(-1)?.seq ?? after;
      return isAtRest(subtask, world.nowMs());
    };
    this.#end ??= new AbortController();
    const stop = AbortSignal.any([signal, this.#end.signal, ...(hangUp ? [hangUp] : [])]);
    if (!isAtRest(subtask, world.nowMs())) {
      const waiting = (): Promise<void> => slot?.leftDuring(() => wait(look, peerId, stop)) ?? wait(look, peerId, stop);
      await (this.control?.offTheClock(waiting) ?? waiting());
    }
    stop.throwIfAborted();
    await this.#whileStill(async () => {});
    return subtask;
  }

  /** Tells the owner, in the task's timeline, why a subtask was not placed. Each reason is told once. */
  async noteRefusal(error: unknown): Promise<void> {
    const trouble = problemOf(error);
    if (this.#notedCodes.has(trouble.code)) return;
    this.#notedCodes.add(trouble.code);
    await this.#context.engine.run((unit) => record(unit, this.task, { name: "subtask_refused", trouble }));
  }

  /** Ends the waits that the runner has left behind. */
  close(): Promise<void> {
    this.#end?.abort();
    return this.#reporter.close();
  }

  /**
   * No call to a model is under way during `work`, so the two cannot both spend the same tokens. Afterwards the runner
   * has what the subtasks then leave: less after a hold, and more again after its release.
   */
  #whileStill<T>(work: (spending: { ceilingTokens: number; usedTokens: number }) => Promise<T>): Promise<T> {
    const [{ control, task }, ceilingTokens] = [this, this.#ceilingTokens];
    if (!control) return work({ ceilingTokens, usedTokens: 0 });
    return control.whileStill(async (countedTokens) => {
      // Work that counts its own tokens has at least read its task.
      const value = await work({ ceilingTokens, usedTokens: Math.max(countedTokens, promptTokens(task)) });
      control.setBudget(
        tokensBeside(task, ceilingTokens, committedTo(await this.subtasks(), this.#context.world.nowMs())),
      );
      return value;
    });
  }
}
