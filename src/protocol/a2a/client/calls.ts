// Calls an A2A agent, in the binding and the version that its card names. Calls come here, and responses leave, as
// JSON-RPC of version 1.0. The SDK writes each request. It would refuse many answers that real agents give, so those
// are read here.

import { AgentCard, CancelTaskRequest, ListTasksRequest, SendMessageRequest } from "@a2a-js/sdk";
import { JsonRpcTransportFactory, RestTransportFactory, type Transport } from "@a2a-js/sdk/client";
import { A2A_ERROR_CODE } from "@a2a-js/sdk/errors";
import { createParser } from "eventsource-parser";
import { EventSourceParserStream } from "eventsource-parser/stream";
import { excerpt, fail, messageOf, NodeError, type Problem, problem } from "../../../base/error.js";
import { type Json, type JsonObject, tryParseJson } from "../../../base/json/json.js";
import { looseJson } from "../../../base/json/lookup.js";
import { Verbatim } from "../../../base/json/verbatim.js";
import { errorMessageIn } from "../../../base/net/error-body.js";
import { SECOND_MS } from "../../../base/time.js";
import type { Access } from "../../../channel/http/oauth.js";
import type { Handoff } from "../../../message/transport.js";
import type { Binding } from "../../../peer/types.js";
import type { KeepWaiting } from "../../../runtime/channel.js";
import type { Lookup } from "../../../runtime/protocol.js";
import { type Answer, answerOf, resultParts, type TheirTask, taskOf, UNDER_WAY } from "../codec/answer.js";
import { fieldOf, listOf, textOf } from "../codec/loose.js";
import { DECIDE_BILL } from "../codec/names.js";
import { type Agent, Connection, type Request } from "./connection.js";
import { fetchFiles } from "./files.js";

const LOOKUP_MS = 60 * SECOND_MS;
/** A stream that says more is broken off, and a look tells the rest. */
const MAX_STREAM_BYTES = 4_000_000;
const HAS_SPOKEN = /_(COMPLETED|FAILED|INPUT_REQUIRED|AUTH_REQUIRED)$/;
const WRONG_VERSION: unknown[] = [A2A_ERROR_CODE.METHOD_NOT_FOUND, A2A_ERROR_CODE.VERSION_NOT_SUPPORTED];

type Call = (transport: Transport) => Promise<unknown>;
type Extensible = Transport & { callExtensionMethod(method: string, params: JsonObject): Promise<unknown> };
/** Makes one call, and gives its result. */
type Ask = (call: Call) => Promise<Json>;

export interface Limits {
  maxReplyBytes: number;
  maxFileBytes: number;
}

/** Only the exchange says whether the call can have arrived. */
class Failure extends NodeError {
  readonly outcome: Exclude<Handoff["outcome"], "sent">;

  constructor(outcome: Failure["outcome"], why: Problem) {
    super(why);
    this.outcome = outcome;
  }
}

/** Some servers write an empty `error` beside a result. HTTP+JSON of 0.3 has the error's fields at the top. */
function errorIn(body: Json | undefined, status: number): { code: unknown; message: string; isGone: boolean } | null {
  const error = fieldOf(body, "error") ?? (status >= 400 ? body : undefined);
  const [code, message] = [fieldOf(error, "code"), typeof error === "string" ? error : textOf(error, "message")];
  if (!code && !message) return null;
  const isGone =
    code === A2A_ERROR_CODE.TASK_NOT_FOUND ||
    listOf(error, "details").some((detail) => textOf(detail, "reason") === "TASK_NOT_FOUND");
  return { code, message: message || String(code), isGone: isGone && (status === 200 || /task/i.test(message)) };
}

/** Some servers answer every call with a stream. Its events are read as one list. */
function unstreamed(text: string): string {
  const events: string[] = [];
  const onEvent = ({ data }: { data: string }): unknown => data.startsWith("{") && events.push(data);
  createParser({ onEvent }).feed(`${text}\n\n`);
  return events.length > 1 ? `[${events.join()}]` : (events[0] ?? text);
}

function bounded(): TransformStream<Uint8Array, Uint8Array<ArrayBuffer>> {
  let sizeBytes = 0;
  return new TransformStream({
    transform(chunk, controller) {
      sizeBytes += chunk.length;
      if (sizeBytes > MAX_STREAM_BYTES) fail("too_large", { limit: MAX_STREAM_BYTES });
      controller.enqueue(new Uint8Array(chunk));
    },
  });
}

export class A2aClient {
  readonly #agent: Agent;
  readonly #server: string;
  readonly #connection: Connection;
  readonly #limits: Limits;
  readonly #verbatim: Verbatim;
  readonly #wrapsData: boolean;

  constructor(agent: Agent, access: Access, limits: Limits) {
    [this.#agent, this.#server, this.#limits] = [agent, new URL(agent.url).origin, limits];
    [this.#connection, this.#verbatim] = [new Connection(agent, access), new Verbatim(limits.maxReplyBytes)];
    this.#wrapsData = agent.binding.protocol === "HTTP+JSON" && agent.binding.version === "0.3";
  }

  send(text: string, signal: AbortSignal, keepWaiting: KeepWaiting): Promise<Handoff> {
    const { method, params: given } = JSON.parse(text) as { method: string; params: JsonObject };
    const { tenant } = this.#agent.binding;
    const params = { ...given, ...(tenant && { tenant }) };
    return this.#call(signal, keepWaiting, async (ask) => {
      if (method === "SendMessage")
        return this.#answer(await ask((transport) => transport.sendMessage(SendMessageRequest.fromJSON(params))));
      const result = await ask((transport) =>
        method === DECIDE_BILL
          ? (transport as Extensible).callExtensionMethod(method, params)
          : transport.cancelTask(CancelTaskRequest.fromJSON(params)),
      );
      return { task: this.#task(result, textOf(params, "id")) };
    });
  }

  lookUp(lookup: Lookup, signal: AbortSignal): Promise<Handoff> {
    const { tenant } = this.#agent.binding;
    const byRequest = async (ask: Ask, wanted: string): Promise<string | undefined> => {
      const request = ListTasksRequest.fromJSON({ tenant, pageSize: 100, historyLength: 100 });
      const tasks = listOf(await ask((transport) => transport.listTasks(request)), "tasks");
      return tasks
        .map((task) => taskOf(task, false))
        .find(({ history }) => history.some(({ messageId }) => messageId === wanted))?.id;
    };
    return this.#call(
      signal,
      async (waitedMs) => waitedMs < LOOKUP_MS,
      async (ask) => {
        const id = "remoteId" in lookup ? lookup.remoteId : await byRequest(ask, lookup.messageId);
        if (!id) return null;
        const get = async (historyLength?: number): Promise<TheirTask> =>
          this.#task(await ask((transport) => transport.getTask({ tenant, id, historyLength })), id);
        // The history has our own files in it. Only an agent that has made no artifact may have its words there.
        const task = await get(0);
        const hasMade = task.artifacts.some(({ parts }) =>
          parts.some(({ text }) => typeof text !== "string" || text.trim()),
        );
        const isBare = HAS_SPOKEN.test(task.status?.state ?? "") && !hasMade && !task.status?.message;
        return { task: isBare ? await get() : task };
      },
    );
  }

  /** Beyond progress, the stream only says when to look: after a break in it, nothing but the whole task has every chunk. */
  async watch(id: string, signal: AbortSignal, onProgress: (text: string) => Promise<void>): Promise<boolean> {
    const { streams, tenant, version } = this.#agent.binding;
    if (!streams) return false;
    try {
      const request = await this.#written((transport) => transport.resubscribeTask({ tenant, id }).next(), version);
      const body = (await this.#connection.stream(request, signal))?.body;
      const events = body
        ?.pipeThrough(bounded())
        .pipeThrough(new TextDecoderStream())
        .pipeThrough(new EventSourceParserStream());
      let isFirst = true;
      for await (const { data } of events ?? []) {
        const event = tryParseJson(data, { maxMessageBytes: MAX_STREAM_BYTES, maxJsonDepth: 64, isUnused: () => true });
        if (errorIn(event, 200)) break;
        const answer = answerOf(event, this.#wrapsData);
        const { state, message } = (answer && "task" in answer && answer.task.status) || {};
        // The first event shows the task as it stood, which is no change.
        if (state && !UNDER_WAY.test(state)) return !isFirst;
        isFirst = false;
        const words =
          message?.role === "ROLE_USER"
            ? []
            : (message?.parts ?? []).flatMap(({ text }) => (typeof text === "string" ? text : []));
        if (words.length > 0) await onProgress(words.join("\n"));
      }
    } catch {
      // The task has ended already, or the stream broke. Either way, looking tells the rest.
    }
    return false;
  }

  /** The request that the SDK would send. It is left waiting for an answer, and is collected as garbage. */
  #written(call: Call, protocolVersion: Binding["version"]): Promise<Request> {
    const [{ url }, protocolBinding] = [this.#agent, this.#agent.binding.protocol];
    const Factory = protocolBinding === "JSONRPC" ? JsonRpcTransportFactory : RestTransportFactory;
    const card = AgentCard.fromJSON({ supportedInterfaces: [{ url, protocolBinding, protocolVersion }] });
    return new Promise((resolve, reject) => {
      const fetchImpl: typeof fetch = (to, init) => {
        const headers = { ...Object.fromEntries(new Headers(init?.headers)), "a2a-version": protocolVersion };
        resolve({ url: String(to), headers, text: init?.method === "GET" ? null : String(init?.body ?? "") });
        return new Promise(() => {});
      };
      new Factory({ fetchImpl, legacyCompat: { enabled: true } }).create(url, card).then(call).catch(reject);
    });
  }

  /** A card may name the wrong version. A server that has no such method has done nothing, so it is asked in the other. */
  async #ask(call: Call, signal: AbortSignal, keepWaiting: KeepWaiting): Promise<Json> {
    const [{ maxReplyBytes }, { protocol, version }, server] = [this.#limits, this.#agent.binding, this.#server];
    const make = async (request: Request) => {
      const exchange = await this.#connection.exchange({ ...request, signal, keepWaiting, maxReplyBytes });
      const { text, status = 0, contentType = "" } = exchange.response ?? {};
      const json = text && /^text\/event-stream/i.test(contentType) ? unstreamed(text) : text;
      const body = json ? looseJson(this.#verbatim.shield(json)) : undefined;
      return { exchange, body, error: errorIn(body, status) };
    };
    let made = await make(await this.#written(call, version));
    if (protocol === "JSONRPC" && made.exchange.outcome !== "unknown" && WRONG_VERSION.includes(made.error?.code)) {
      const request = await this.#written(call, version === "1.0" ? "0.3" : "1.0").catch(() => null);
      const again = request && (await make(request));
      if (again && !WRONG_VERSION.includes(again.error?.code)) made = again;
    }
    const { exchange, body, error } = made;
    const { status, text, isOversized } = exchange.response ?? {};
    if (error?.isGone) fail("a2a_task_gone", { server });
    if (status === 401 || status === 403) {
      const { id, oauthClient } = this.#agent;
      fail(oauthClient ? "oauth_token_rejected" : "a2a_key_wanted", { server, id, detail: errorMessageIn(text ?? "") });
    }
    if (exchange.outcome !== "sent") throw new Failure(exchange.outcome, exchange.problem);
    if (isOversized) fail("too_large", { limit: maxReplyBytes });
    if (text === null) throw new Failure("unknown", problem("response_endless", { server }));
    if (error) {
      // A2A has no code for this, so only OpenClaw's own words count. Any other error may have come after the work began.
      const isTurnedAway = error.code === -32_000 && error.message === "Peer is rate limited";
      throw new Failure(isTurnedAway ? "later" : "refused", problem("a2a_refused", { server, detail: error.message }));
    }
    const result = fieldOf(body, "result");
    if (typeof result === "object") return result;
    return body ?? fail("a2a_response_invalid", { server, detail: excerpt(text || '""', 100) });
  }

  #answer(result: Json): Answer {
    return answerOf(result, this.#wrapsData) ?? this.#unreadable(result);
  }

  #task(result: Json, id: string): TheirTask {
    const answer = this.#answer(result);
    return "task" in answer ? { ...answer.task, id: answer.task.id || id } : this.#unreadable(result);
  }

  #unreadable(result: Json): never {
    return fail("a2a_response_invalid", {
      server: this.#server,
      detail: excerpt(this.#verbatim.write(Object(result)), 100),
    });
  }

  async #call(
    signal: AbortSignal,
    keepWaiting: KeepWaiting,
    work: (ask: Ask) => Promise<Answer | null>,
  ): Promise<Handoff> {
    const server = this.#server;
    try {
      const result = await work((call) => this.#ask(call, signal, keepWaiting));
      if (!result) return { outcome: "sent", transportId: null };
      const write = (): string => this.#verbatim.write({ jsonrpc: "2.0", result });
      const parts = resultParts(result);
      if (parts.some(({ url }) => url)) {
        const { maxFileBytes, maxReplyBytes } = this.#limits;
        const room = { maxFileBytes, spareBytes: maxReplyBytes - Buffer.byteLength(write()) };
        await fetchFiles(parts, this.#agent, this.#connection, room, signal);
      }
      return { outcome: "sent", transportId: null, response: { server, status: 200, text: write() } };
    } catch (error) {
      const why =
        error instanceof NodeError
          ? error.problem
          : problem("a2a_response_invalid", { server, detail: messageOf(error) });
      return { outcome: error instanceof Failure ? error.outcome : "refused", problem: why };
    }
  }
}
