import { countApprovals } from "../../approval/queries.js";
import { fail } from "../../base/error.js";
import type { Json } from "../../base/json.js";
import { checkId } from "../../base/names.js";
import { checkCustomer } from "../../customer/queries.js";
import { finishByHand, takeNext } from "../../engine/work.js";
import { readEvents } from "../../feed/queries.js";
import { listMessages } from "../../message/queries.js";
import { resolvePeer } from "../../peer/queries.js";
import type { Db } from "../../store/schema.js";
import { getTask, listTasks } from "../../task/queries.js";
import { hasEnded, STATUSES } from "../../task/task.js";
import type { Role, Status, Task } from "../../task/types.js";
import { type Limited, limitOf, oneOf, only, wholeNumber } from "../arguments.js";
import { runWhile, sendWhatIsDue } from "../background.js";
import type { Context } from "../context.js";
import { until } from "../until.js";
import { type EventView, viewEvent } from "../views/event.js";
import { type FullMessageView, viewFullMessage } from "../views/message.js";
import { type TaskView, viewTask } from "../views/task.js";

/** Tells apart tasks that share an id, as two requesters' may. */
export interface TaskScope {
  peer?: string;
  role?: Role;
}

export interface WaitOptions extends TaskScope {
  timeoutMs?: number;
  signal?: AbortSignal;
  /** Gets each event of the task, from its first. */
  onEvent?: (event: EventView) => void;
}

export interface Conversation extends TaskView {
  /** Every message in and out, oldest first. */
  messages: FullMessageView[];
}

async function filterOf(db: Db, { peer, role }: TaskScope): Promise<{ peerId?: string; role?: Role }> {
  return {
    peerId: peer === undefined ? undefined : (await resolvePeer(db, peer)).id,
    role: role === undefined ? undefined : oneOf("role", role, ["requester", "provider"]),
  };
}

export async function resolveTask(db: Db, id: string, scope: TaskScope = {}): Promise<Task> {
  const filter = await filterOf(db, scope);
  const exact = await listTasks(db, { ...filter, taskId: checkId(id) }, 2);
  if (exact.length > 1) fail("task_ambiguous", { id });
  return exact[0] ?? only(await listTasks(db, { ...filter, idPrefix: id }, 2), id, () => fail("task_unknown", { id }));
}

export class Tasks {
  readonly #context: Context;

  /** @internal */
  constructor(context: Context) {
    this.#context = context;
  }

  list(options: TaskScope & Limited & { status?: Status; customer?: string } = {}): Promise<TaskView[]> {
    const { store, lang } = this.#context;
    return store.read(async (db) => {
      const statuses = options.status === undefined ? undefined : [oneOf("status", options.status, STATUSES)];
      const customerId = options.customer === undefined ? undefined : await checkCustomer(db, options.customer);
      const tasks = await listTasks(db, { ...(await filterOf(db, options)), statuses, customerId }, limitOf(options));
      return Promise.all(tasks.map((task) => viewTask(db, task, lang)));
    });
  }

  /** A task and its whole conversation, by its id or a unique prefix. */
  show(id: string, scope: TaskScope = {}): Promise<Conversation> {
    const { store, lang } = this.#context;
    return store.read(async (db) => {
      const task = await resolveTask(db, id, scope);
      const records = (await listMessages(db, { taskKey: task.key })).reverse();
      const messages = await Promise.all(records.map((record) => viewFullMessage(db, record, lang)));
      return { ...(await viewTask(db, task, lang)), messages };
    });
  }

  /**
   * Returns when the task has ended and any bill that came with it is decided, when it waits for the owner, or on
   * timeout. Meanwhile it sends and reads mail itself, so nothing else needs to be running.
   */
  wait(
    id: string,
    { timeoutMs = Number.POSITIVE_INFINITY, signal, onEvent, ...scope }: WaitOptions = {},
  ): Promise<TaskView> {
    const context = this.#context;
    const { store, lang } = context;
    return context.lifetime.run(async (stop) => {
      const { key: taskKey, peerId } = await store.read((db) => resolveTask(db, id, scope));
      let after = 0;
      let isOver = false;
      const look = async (): Promise<boolean> => {
        const events = await store.read(async (db) => {
          const fresh = await readEvents(db, { taskKey, after });
          if (fresh.length === 0) return fresh;
          const task = await getTask(db, taskKey);
          isOver =
            (hasEnded(task) && task.bill?.status !== "pending") ||
            (await countApprovals(db, { taskKey, status: "open" })) > 0;
          return fresh;
        });
        after = events.at(-1)?.seq ?? after;
        for (const event of events) onEvent?.(viewEvent(event, lang));
        return isOver;
      };
      if (!(await look()))
        await runWhile(context, stop, { peerId }, () => until(context, look, timeoutMs, stop).then(() => isOver));
      // Paying queues an approval, and the provider books its income only when that arrives.
      if (isOver) await sendWhatIsDue(context, stop, { peerId });
      return this.#view(taskKey);
    }, signal);
  }

  /** Starts the incoming task that has waited longest, for the owner to do. Null if none waits. */
  async next(): Promise<(TaskView & { maxTokens: number }) | null> {
    const assignment = await this.#context.engine.run(takeNext);
    return assignment && { ...(await this.#view(assignment.task.key)), maxTokens: assignment.maxTokens };
  }

  /** Finishes an incoming task and bills it. Without `tokens`, the count is estimated and the bill says so. */
  async complete(
    id: string,
    result: Json,
    { tokens, peer }: { tokens?: number; peer?: string } = {},
  ): Promise<TaskView> {
    const usage = tokens === undefined ? null : { outputTokens: wholeNumber("tokens", tokens, 1, 1e12) };
    return this.#answer(id, peer, { result, usage });
  }

  /** Gives up on an incoming task. Failed work is free. With `retryable`, a host may dispatch it again. */
  fail(
    id: string,
    reason: string,
    { peer, retryable = false }: { peer?: string; retryable?: boolean } = {},
  ): Promise<TaskView> {
    return this.#answer(id, peer, { error: { message: reason, retryable } });
  }

  reject(id: string, reason: string, { peer }: { peer?: string } = {}): Promise<TaskView> {
    return this.#answer(id, peer, { reject: reason });
  }

  async #answer(id: string, peer: string | undefined, answer: Json): Promise<TaskView> {
    const { store, engine } = this.#context;
    const task = await store.read((db) => resolveTask(db, id, { peer, role: "provider" }));
    const { outcomeOf } = await import("../../runner/runner.js");
    await engine.run(finishByHand, task.key, await outcomeOf(task.brief, answer));
    return this.#view(task.key);
  }

  #view(key: string): Promise<TaskView> {
    return this.#context.store.read(async (db) => viewTask(db, await getTask(db, key), this.#context.lang));
  }
}
