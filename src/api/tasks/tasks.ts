import { countApprovals } from "../../approval/queries.js";
import { type Limited, limitOf, oneOf, wholeNumber } from "../../base/arguments.js";
import { type Explanation, fail, problem } from "../../base/error.js";
import type { Json, JsonObject } from "../../base/json.js";
import type { UnitOfWork } from "../../engine/engine.js";
import { boundTo } from "../../engine/task/choose.js";
import { answerQuestion, cancelTask, checkSeen, redoTask, type Seen } from "../../engine/task/steer.js";
import { finishByHand, takeNext } from "../../engine/task/work.js";
import { readEvents } from "../../feed/queries.js";
import { readFiles } from "../../file/queries.js";
import type { FileText, GivenFile } from "../../file/types.js";
import { listMessages } from "../../message/queries.js";
import { peerIdOf } from "../../peer/queries.js";
import { runUntil } from "../../runtime/background.js";
import { type Context, confined } from "../../runtime/context.js";
import { fitToPeer } from "../../runtime/jobs/runner-job.js";
import type { Db } from "../../store/schema.js";
import { browseTasks } from "../../task/browse.js";
import { getTask, listTasks } from "../../task/queries.js";
import { RESULT_DENIED } from "../../task/requester.js";
import { hasEnded, isInReview, MAX_EXCHANGE_LENGTH, OPEN_STATUSES, STATUSES } from "../../task/task.js";
import type { Status, Task } from "../../task/types.js";
import { type EventView, viewEvent } from "../../view/event.js";
import { type FullMessageView, viewFullMessage } from "../../view/message.js";
import { explainTo } from "../../view/reader.js";
import { type TaskLine, type TaskView, viewTask, viewTaskLine } from "../../view/task.js";
import { runAsOwner } from "../owner.js";
import { type Page, type Paged, pageOf } from "../paging.js";
import { deadlineOf } from "./delegate.js";
import { type SavedFile, saveFiles } from "./files.js";
import { receiptOf } from "./receipt.js";
import { filterOf, remarkOf, resolveTask, type TaskScope } from "./resolve.js";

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

type InRound = Pick<Seen, "round">;
type Incoming = InRound & { peer?: string };

interface Browse {
  status?: Status | "open";
  waitingFor?: "input";
  search?: string;
}

export class Tasks {
  readonly #context: Context;

  /** @internal */
  constructor(context: Context) {
    this.#context = context;
  }

  list(options: TaskScope & Limited & { status?: Status } = {}): Promise<TaskView[]> {
    const { store } = this.#context;
    return store.read(async (db) => {
      const statuses = options.status === undefined ? undefined : [oneOf("status", options.status, STATUSES)];
      const tasks = await listTasks(
        db,
        { ...(await filterOf(db, await this.#scope(db, options))), statuses },
        limitOf(options),
      );
      return Promise.all(tasks.map((task) => viewTask(db, task, this.#context)));
    });
  }

  /** @internal */
  page({ status, waitingFor, search, ...options }: TaskScope & Paged & Browse): Promise<Page<TaskLine>> {
    const isOpen = status === "open" || (status === undefined && waitingFor !== undefined);
    const statuses = isOpen ? OPEN_STATUSES : status && [status];
    return this.#context.store.scan(async (db) => {
      const filter = { ...(await filterOf(db, await this.#scope(db, options))), statuses, waitingFor, search };
      return pageOf(
        options,
        (limit, before) => browseTasks(db, { ...filter, before }, limit),
        ({ seq }) => seq,
        (task) => viewTaskLine(db, task),
      );
    });
  }

  /** A task and its whole conversation, by its id or a unique prefix. */
  show(id: string, scope: TaskScope = {}): Promise<Conversation> {
    const { store } = this.#context;
    return store.read(async (db) => {
      const task = await this.#resolve(db, id, scope);
      const records = (await listMessages(db, { taskKey: task.key })).reverse();
      const view = await viewTask(db, task, this.#context);
      // A customer is downstream of the owner's review, and so sees no result but the one that was accepted.
      const accepted =
        task.status === "completed" && records.findLast(({ type, state }) => type === "result" && state === "applied");
      const shown = records.filter(
        (each) =>
          this.#context.customerId === null ||
          each.direction === "out" ||
          (each.type === "result" ? each === accepted : each.state === "applied"),
      );
      return {
        ...view,
        messages: await Promise.all(shown.map((record) => viewFullMessage(db, record, this.#context))),
      };
    });
  }

  /**
   * Returns when the task has ended and any bill that came with it is decided, when it waits for the owner or
   * an answer, or on timeout. Meanwhile it sends and reads mail itself, so nothing else needs to be running.
   */
  wait(
    id: string,
    { timeoutMs = Number.POSITIVE_INFINITY, signal, onEvent, ...scope }: WaitOptions = {},
  ): Promise<TaskView> {
    const context = this.#context;
    const { store } = context;
    return context.lifetime.run(async (stop) => {
      const { key: taskKey, peerId } = await store.read((db) => this.#resolve(db, id, scope));
      let after = 0;
      let isOver = false;
      const look = async (): Promise<boolean> => {
        const events = await store.read(async (db) => {
          const fresh = await readEvents(db, { taskKey, after });
          if (fresh.length === 0) return fresh;
          const task = await getTask(db, taskKey);
          isOver =
            (hasEnded(task) && task.bill?.status !== "pending") ||
            (task.role === "requester" && task.waitingFor === "input") ||
            (await countApprovals(db, { taskKey, status: "open" })) > 0;
          return fresh;
        });
        after = events.at(-1)?.seq ?? after;
        for (const event of events) onEvent?.(viewEvent(event, this.#context));
        return isOver;
      };
      await runUntil(context, stop, { peerId }, look, timeoutMs);
      return this.#view(taskKey);
    }, signal);
  }

  /** Ends a task that we delegated, and frees its hold. A warning says if its provider cannot be told. */
  async cancel(
    id: string,
    { reason, round }: InRound & { reason?: string } = {},
  ): Promise<TaskView & { warnings: Explanation[] }> {
    const { key, peerName } = await this.#delegated(id);
    const remark = reason === undefined ? null : remarkOf("reason", reason);
    const isUntold = await this.#act(key, { round }, (unit) => cancelTask(unit, key, remark));
    const warnings = isUntold ? [explainTo(this.#context, problem("cancel_untold", { peer: peerName }))] : [];
    return { ...(await this.#view(key)), warnings };
  }

  /** Sends back a result that waits for review, twice at most. The new round has a fresh deadline. */
  async redo(
    id: string,
    reason: string,
    { deadline, round }: InRound & { deadline?: string | Date } = {},
  ): Promise<TaskView> {
    const { key } = await this.#delegated(id);
    const remark = remarkOf("reason", reason);
    const deadlineMs = deadline === undefined ? null : deadlineOf(deadline, this.#context.world.nowMs());
    await this.#act(key, { round }, (unit) => redoTask(unit, key, remark, deadlineMs));
    return this.#view(key);
  }

  /** Answers the provider's question. */
  async answer(id: string, text: string, seen: Seen = {}): Promise<TaskView> {
    const { key } = await this.#delegated(id);
    const remark = remarkOf("answer", text, MAX_EXCHANGE_LENGTH);
    await this.#act(key, seen, (unit) => answerQuestion(unit, key, remark));
    return this.#view(key);
  }

  /** The files that the other side sent: the result's for a requester, and the request's for a provider. */
  files(id: string, scope: TaskScope = {}): Promise<GivenFile[]> {
    return this.#context.store.read(async (db) => {
      const { key, role, brief, result, error } = await this.#resolve(db, id, scope);
      return readFiles(
        db,
        key,
        role === "provider" ? brief.files : (error?.code !== RESULT_DENIED && result?.files) || [],
      );
    });
  }

  /** @internal One file of the request or of the result, by its hash. */
  file(id: string, sha256: string, scope: TaskScope = {}): Promise<GivenFile> {
    return this.#context.store.read(async (db) => {
      const task = await this.#resolve(db, id, scope);
      const isWithheld = task.error?.code === RESULT_DENIED || (this.#context.customerId !== null && isInReview(task));
      const listed = [...task.brief.files, ...((!isWithheld && task.result?.files) || [])];
      const [file] = await readFiles(
        db,
        task.key,
        listed.filter((each) => each.sha256 === sha256),
      );
      return file ?? fail("task_file_unknown");
    });
  }

  /** @internal */
  async fileTexts(id: string, scope: TaskScope): Promise<FileText[]> {
    return (await import("../../file/text.js")).textsOf(await this.files(id, scope));
  }

  /** Saves those files in a folder, under safe names, and over nothing. */
  async saveFiles(id: string, folder: string, scope: TaskScope = {}): Promise<SavedFile[]> {
    return saveFiles(folder, await this.files(id, scope));
  }

  /** The task's messages as they were signed. `verifyReceipt` checks it. */
  receipt(id: string, scope: TaskScope = {}): Promise<JsonObject> {
    return this.#context.store.read(async (db) => receiptOf(db, await this.#resolve(db, id, scope)));
  }

  /** Starts the incoming task that has waited longest, for the owner to do. Null if none waits. */
  async next({ onlyManual = false } = {}): Promise<(TaskView & { maxTokens: number }) | null> {
    const assignment = await runAsOwner(this.#context, "task next", (unit, needsOwner) =>
      takeNext(unit, onlyManual ? null : needsOwner),
    );
    return assignment && { ...(await this.#view(assignment.task.key)), maxTokens: assignment.maxTokens };
  }

  /** Finishes an incoming task and bills it. Without `tokens`, the count is estimated and the bill says so. */
  async complete(
    id: string,
    result: Json,
    { tokens, files = [], ...which }: Incoming & { tokens?: number; files?: GivenFile[] } = {},
  ): Promise<TaskView> {
    const usage = tokens === undefined ? null : { totalTokens: wholeNumber("tokens", tokens, 1, 1e12) };
    return this.#answer(id, which, {
      result,
      usage,
      files: files.map(({ name, bytes }) => ({ name, content: bytes })),
    });
  }

  /** Gives up on an incoming task. Failed work is free. With `retryable`, a host may dispatch it again. */
  fail(
    id: string,
    reason: string,
    { retryable = false, ...which }: Incoming & { retryable?: boolean } = {},
  ): Promise<TaskView> {
    return this.#answer(id, which, { error: { message: reason, retryable } });
  }

  reject(id: string, reason: string, which: Incoming = {}): Promise<TaskView> {
    return this.#answer(id, which, { reject: reason });
  }

  /** Asks an incoming task's requester something. The task waits for the answer, and then for `next` again. */
  async ask(id: string, question: string, which: Incoming = {}): Promise<TaskView> {
    const { traits, peerName } = await this.#context.store.read((db) =>
      this.#resolve(db, id, { peer: which.peer, role: "provider" }),
    );
    if (!traits.questions) fail("peer_takes_no_questions", { peer: peerName });
    return this.#answer(id, which, { question: remarkOf("question", question, MAX_EXCHANGE_LENGTH) });
  }

  /** A customer's token names only the peers that are bound to it. */
  async #scope(db: Db, scope: TaskScope): Promise<TaskScope> {
    const { customerId } = this.#context;
    if (customerId === null) return scope;
    const customer = confined(this.#context, scope.customer);
    const peerId = scope.peer === undefined ? undefined : await peerIdOf(db, scope.peer, await boundTo(db, customerId));
    return { ...scope, customer, peer: peerId === undefined ? undefined : `@${peerId}` };
  }

  async #resolve(db: Db, id: string, scope: TaskScope): Promise<Task> {
    return resolveTask(db, id, await this.#scope(db, scope));
  }

  #delegated(id: string): Promise<Task> {
    return this.#context.store.read((db) => this.#resolve(db, id, { role: "requester" }));
  }

  #act<T>(key: string, seen: Seen, handler: (unit: UnitOfWork) => Promise<T>): Promise<T> {
    return this.#context.engine.run((unit) => checkSeen(unit, key, seen).then(() => handler(unit)));
  }

  async #answer(id: string, { peer, round }: Incoming, answer: object): Promise<TaskView> {
    const task = await this.#context.store.read((db) => this.#resolve(db, id, { peer, role: "provider" }));
    const { outcomeOf } = await import("../../runner/runner.js");
    const outcome = await fitToPeer(task, await outcomeOf(task.brief, answer));
    await this.#act(task.key, { round }, (unit) => finishByHand(unit, task.key, outcome));
    return this.#view(task.key);
  }

  #view(key: string): Promise<TaskView> {
    return this.#context.store.read(async (db) => viewTask(db, await getTask(db, key), this.#context));
  }
}
