// A2A's operations for one call, over the node's own tasks. The SDK reads the call and writes the answer.

import {
  AgentCard,
  type CancelTaskRequest,
  type DeleteTaskPushNotificationConfigRequest,
  type GetTaskPushNotificationConfigRequest,
  type GetTaskRequest,
  type ListTaskPushNotificationConfigsRequest,
  type ListTaskPushNotificationConfigsResponse,
  type ListTasksRequest,
  type ListTasksResponse,
  SendMessageRequest,
  StreamResponse,
  type SubscribeToTaskRequest,
  TaskPushNotificationConfig,
  TaskState,
  Task as TheirTask,
} from "@a2a-js/sdk";
import type { A2ARequestHandler } from "@a2a-js/sdk/server";
import { wholeNumber } from "../../../base/arguments.js";
import { fail } from "../../../base/error.js";
import { isObject, type Json, type JsonObject } from "../../../base/json/json.js";
import { parseTime } from "../../../base/time.js";
import type { Caller } from "../../../channel/http/authenticate.js";
import { type Taken, taskOfCaller } from "../../../engine/inbound/polled.js";
import { addPush, readPushes, removePush } from "../../../engine/outbound/callbacks.js";
import { ownCard } from "../../../engine/peer/card.js";
import type { UnitOfWork } from "../../../engine/unit.js";
import type { Peer } from "../../../peer/types.js";
import type { Context } from "../../../runtime/context.js";
import { takeInCall } from "../../../runtime/intake.js";
import type { Db } from "../../../store/schema.js";
import { browseAsked, type Mark } from "../../../task/browse.js";
import { getTask } from "../../../task/queries.js";
import { hasEnded } from "../../../task/task.js";
import type { Task } from "../../../task/types.js";
import { readDecision } from "../codec/billing.js";
import { CANCEL, callText, checkMessage, enveloped, readAnswer, readRequest } from "../codec/calls.js";
import { BILLING, DECIDE_BILL, idFrom } from "../codec/names.js";
import { plainSkillsOf } from "../codec/own-card.js";
import { readPush } from "../codec/push.js";
import { tasksIn } from "../codec/state.js";
import { changesOf, type Detail, snapshotOf, snapshotOfNew } from "./snapshot.js";
import type { TaskWatch } from "./watch.js";

const DEFAULT_PAGE = 50;
const MAX_PAGE = 100;

export interface A2aCaller {
  peer: Peer;
  proof: Caller;
  version: string;
  /** It has switched the billing extension on. */
  bills: boolean;
  /** For a call that stays open. It resolves when the caller has gone. */
  wait(): Promise<void>;
}

/** A message that has been read, and is yet to be handed to the engine. */
interface Sent {
  taskId: string;
  /** As it is stored. */
  message: JsonObject;
  take(): Promise<Taken>;
}

function markOf(token: string): Mark | null {
  if (!token) return null;
  const [, changedAtMs, seq] = /^(\d{1,15})\.(\d{1,9})$/.exec(Buffer.from(token, "base64url").toString()) ?? [];
  return seq
    ? [Number(changedAtMs), Number(seq)]
    : fail("field_invalid", { field: "pageToken", value: JSON.stringify(token) });
}

export class RequestHandler implements A2ARequestHandler {
  /** What an operation threw. The SDK would answer it as an internal error. */
  failure: unknown = null;
  readonly #context: Context;
  readonly #caller: A2aCaller;
  readonly #watch: TaskWatch;

  constructor(context: Context, watch: TaskWatch, caller: A2aCaller) {
    this.#context = context;
    this.#watch = watch;
    this.#caller = caller;
  }

  /** The SDK asks only whether we stream. */
  async getAgentCard(): Promise<AgentCard> {
    return AgentCard.fromJSON({ capabilities: { streaming: true } });
  }

  getAuthenticatedExtendedAgentCard(): Promise<AgentCard> {
    return this.#do(async () => fail("a2a_no_extended_card"));
  }

  sendMessage(request: SendMessageRequest): Promise<TheirTask> {
    return this.#do(async () => {
      const { store } = this.#context;
      const { returnImmediately, historyLength } = request.configuration ?? {};
      const over = returnImmediately ? null : this.#caller.wait();
      const sent = await this.#readSent(request);
      let isNew = false;
      const take = async (): Promise<Task> => {
        const { task, isRepeat } = await sent.take();
        isNew = !isRepeat && !request.message?.taskId;
        return task;
      };
      const task = await (over ? this.#watch.rested(sent.taskId, take, over) : take());
      const detail = { historyLength };
      const read = async (db: Db): Promise<JsonObject> =>
        snapshotOf(db, over ? await getTask(db, task.key) : task, detail);
      return TheirTask.fromJSON((isNew && snapshotOfNew(task, sent.message, detail)) || (await store.read(read)));
    });
  }

  async *sendMessageStream(request: SendMessageRequest): AsyncGenerator<StreamResponse, void, undefined> {
    const over = this.#caller.wait();
    const { historyLength } = request.configuration ?? {};
    const { task } = await (await this.#readSent(request)).take();
    yield* this.#stream(task, { historyLength, endsAtQuestion: true }, over);
  }

  async *resubscribe({ id }: SubscribeToTaskRequest): AsyncGenerator<StreamResponse, void, undefined> {
    const task = await this.#read(id, async (_db, found) => found);
    if (hasEnded(task)) fail("a2a_task_ended", { id });
    yield* this.#stream(task, { historyLength: 0, endsAtQuestion: false }, this.#caller.wait());
  }

  async getTask({ id, historyLength }: GetTaskRequest): Promise<TheirTask> {
    return TheirTask.fromJSON(await this.#read(id, (db, task) => snapshotOf(db, task, { historyLength })));
  }

  listTasks(request: ListTasksRequest): Promise<ListTasksResponse> {
    const {
      contextId,
      status,
      pageToken,
      statusTimestampAfter: after,
      historyLength,
      includeArtifacts = false,
    } = request;
    const invalid = (field: string, value: string): never => fail("field_invalid", { field, value });
    return this.#do(async () => {
      const pageSize = wholeNumber("pageSize", request.pageSize ?? DEFAULT_PAGE, 1, MAX_PAGE);
      if (status === TaskState.UNRECOGNIZED) invalid("status", "?");
      const asked = {
        peerId: this.#caller.peer.id,
        threadId: contextId || undefined,
        ...(status !== TaskState.TASK_STATE_UNSPECIFIED && tasksIn(TaskState[status])),
        sinceMs: after
          ? (parseTime(after, "utc") ?? invalid("statusTimestampAfter", JSON.stringify(after)))
          : undefined,
      };
      return this.#context.store.read(async (db) => {
        const { page, total } = await browseAsked(db, asked, pageSize + 1, markOf(pageToken));
        const tasks: TheirTask[] = [];
        for (const { task } of page.slice(0, pageSize))
          tasks.push(
            TheirTask.fromJSON(await snapshotOf(db, task, { historyLength, withArtifacts: includeArtifacts })),
          );
        const next = page.length > pageSize ? (page[pageSize - 1]?.mark.join(".") ?? "") : "";
        return { tasks, pageSize, totalSize: total, nextPageToken: Buffer.from(next).toString("base64url") };
      });
    });
  }

  cancelTask({ id }: CancelTaskRequest): Promise<TheirTask> {
    return this.#do(async () => {
      const inbound = enveloped(id ?? "", "cancel", { message: CANCEL });
      const { task } = await takeInCall(this.#context, this.#caller.proof, callText("CancelTask", { id }), inbound);
      return TheirTask.fromJSON(await this.#context.store.read((db) => snapshotOf(db, task)));
    });
  }

  async decideBill(params: Json | undefined): Promise<JsonObject> {
    const given = isObject(params) ? params : {};
    const message = readDecision(given);
    const inbound = enveloped(String(given.id ?? ""), JSON.stringify(message), { message });
    const { task } = await takeInCall(this.#context, this.#caller.proof, callText(DECIDE_BILL, given), inbound);
    return { task: await this.#context.store.read((db) => snapshotOf(db, task, { historyLength: 0 })) };
  }

  createTaskPushNotificationConfig(config: TaskPushNotificationConfig): Promise<TaskPushNotificationConfig> {
    return this.#change(config.taskId, async (unit, task) => {
      const push = readPush(config, task.taskId, this.#caller.version);
      await addPush(unit, task, this.#caller.peer, push);
      return TaskPushNotificationConfig.fromJSON(push.given);
    });
  }

  /** In 0.3 the id may be left out. */
  getTaskPushNotificationConfig({
    taskId,
    id,
  }: GetTaskPushNotificationConfigRequest): Promise<TaskPushNotificationConfig> {
    return this.#read(taskId, async (db, task) => {
      const configs = await this.#configsOf(db, task);
      return configs.find((config) => config.id === (id || config.id)) ?? fail("push_unknown", { id });
    });
  }

  listTaskPushNotificationConfigs({
    taskId,
  }: ListTaskPushNotificationConfigsRequest): Promise<ListTaskPushNotificationConfigsResponse> {
    return this.#read(taskId, async (db, task) => ({ configs: await this.#configsOf(db, task), nextPageToken: "" }));
  }

  deleteTaskPushNotificationConfig({ taskId, id }: DeleteTaskPushNotificationConfigRequest): Promise<void> {
    return this.#change(taskId, (unit, task) => removePush(unit, task, id || fail("field_missing", { field: "id" })));
  }

  #do<T>(work: () => Promise<T>): Promise<T> {
    return work().catch((error: unknown) => {
      this.failure = error;
      throw error;
    });
  }

  #read<T>(id: string = "", work: (db: Db, task: Task) => Promise<T>): Promise<T> {
    return this.#do(() =>
      this.#context.store.read(async (db) => work(db, await taskOfCaller(db, this.#caller.peer.id, id))),
    );
  }

  #change<T>(id: string = "", work: (unit: UnitOfWork, task: Task) => Promise<T>): Promise<T> {
    const { peer, proof } = this.#caller;
    const engine = this.#context.engine.via({ channel: "http", ipAddress: proof.ipAddress }, null);
    return this.#do(() => engine.run(async (unit) => work(unit, await taskOfCaller(unit.db, peer.id, id))));
  }

  async #configsOf(db: Db, { key }: Task): Promise<TaskPushNotificationConfig[]> {
    const pushes = await readPushes({ db, vault: this.#context.vault }, key);
    return pushes.map(({ given }) => TaskPushNotificationConfig.fromJSON(given));
  }

  async *#stream(
    task: Task,
    how: Detail & { endsAtQuestion: boolean },
    over: Promise<void>,
  ): AsyncGenerator<StreamResponse> {
    for await (const event of changesOf(this.#watch, task, how, over)) yield StreamResponse.fromJSON(event);
  }

  /** A new task's id follows from its caller and its message's id, so the same message always gives the same task. */
  async #readSent({ configuration, metadata, ...given }: SendMessageRequest): Promise<Sent> {
    const { peer, proof, version, bills } = this.#caller;
    const message = checkMessage(given.message);
    const taskId = message.taskId || idFrom(peer.id, message.messageId);
    const config = configuration?.taskPushNotificationConfig;
    const push = config ? readPush(config, taskId, version) : null;
    // What is stored has no secret in it, and shows whether the extension was on.
    const request = {
      ...given,
      metadata: bills ? { [BILLING]: {}, ...metadata } : metadata,
      configuration: configuration && { ...configuration, taskPushNotificationConfig: undefined },
    };
    const params = SendMessageRequest.toJSON(request) as { message: JsonObject };
    const text = callText("SendMessage", params);
    const ids = { remoteId: null, threadId: message.contextId || (message.taskId ? null : idFrom(taskId)) };
    const namesSkill = !message.taskId && { ...metadata, ...message.metadata }.skillId !== undefined;
    const plainSkills = namesSkill ? plainSkillsOf(await this.#context.store.read(ownCard)) : [];
    const inbound = message.taskId
      ? enveloped(taskId, `answer ${message.messageId}`, { message: readAnswer(message, 0), ids })
      : enveloped(taskId, "request", {
          ...readRequest(request, plainSkills),
          ids,
          isFirstInThread: !message.contextId,
        });
    return { taskId, message: params.message, take: () => takeInCall(this.#context, proof, text, inbound, push) };
  }
}
