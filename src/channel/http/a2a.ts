// Calls an A2A agent through the SDK's transports, in the binding and the version that its card names.
// Calls come here, and responses leave, as JSON-RPC of version 1.0.

import assert from "node:assert";
import {
  AgentCard,
  CancelTaskRequest,
  ListTasksRequest,
  SendMessageRequest,
  SendMessageResponse,
  type Task,
  TaskState,
} from "@a2a-js/sdk";
import { JsonRpcTransportFactory, RestTransportFactory, type Transport } from "@a2a-js/sdk/client";
import { A2AError, TaskNotFoundError } from "@a2a-js/sdk/errors";
import { fail, messageOf, NodeError, problem } from "../../base/error.js";
import { isObject, type JsonObject, tryParseJson } from "../../base/json.js";
import { isConfidential } from "../../base/names.js";
import { SECOND_MS } from "../../base/time.js";
import { Verbatim } from "../../base/verbatim.js";
import { BILLING, DECIDE_BILL } from "../../dialect/a2a/names.js";
import type { Handoff } from "../../message/types.js";
import type { Binding } from "../../peer/types.js";
import type { Addressee, Lookup, Patience } from "../channel.js";
import { openStream } from "./connect.js";
import { post } from "./post.js";

const LOOKUP_MS = 60 * SECOND_MS;
/** A stream that says more is broken off, and a look tells the rest. */
const MAX_STREAM_BYTES = 4_000_000;
const UNDER_WAY: ReadonlySet<TaskState | undefined> = new Set([
  TaskState.TASK_STATE_SUBMITTED,
  TaskState.TASK_STATE_WORKING,
]);
const HAS_SPOKEN: ReadonlySet<TaskState | undefined> = new Set([
  TaskState.TASK_STATE_COMPLETED,
  TaskState.TASK_STATE_INPUT_REQUIRED,
  TaskState.TASK_STATE_AUTH_REQUIRED,
]);

type Extensible = Transport & { callExtensionMethod(method: string, params: JsonObject): Promise<{ result: unknown }> };

function asResponse(value: Task | Awaited<ReturnType<Transport["sendMessage"]>>): unknown {
  return SendMessageResponse.toJSON({
    payload: "messageId" in value ? { $case: "message", value } : { $case: "task", value },
  });
}

/** A2A has no code for this, so only OpenClaw's own words count. Any other error may have come after the work began. */
function isTurnedAway(response: string): boolean {
  const { error } = Object(tryParseJson(response)) as JsonObject;
  return isObject(error) && error.code === -32_000 && error.message === "Peer is rate limited";
}

/** Some servers write both fields of a response, and the SDK takes `"error": null` for an error. */
function withoutNullError(response: string | null | undefined): string | null | undefined {
  if (!response || !/"error"\s*:\s*null/.test(response)) return response;
  try {
    const { error, ...rest } = JSON.parse(response);
    return error === null ? JSON.stringify(rest) : response;
  } catch {
    return response;
  }
}

/** The SDK would read a body that is no stream of events to its end, however far off that is. */
function bounded(response: Response): Response {
  let sizeBytes = 0;
  const counter = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      sizeBytes += chunk.length;
      if (sizeBytes > MAX_STREAM_BYTES) fail("too_large", { limit: MAX_STREAM_BYTES });
      controller.enqueue(chunk);
    },
  });
  return new Response(response.body?.pipeThrough(counter), response);
}

/** A key in the query comes back encoded, where an error repeats the URL. */
function formsOf(key: string): string[] {
  return [key, encodeURIComponent(key), new URLSearchParams({ "": key }).toString().slice(1)];
}

export class A2aClient {
  readonly #url: string;
  readonly #binding: Binding;
  readonly #peer: Addressee;
  readonly #key: string | null;
  readonly #maxReplyBytes: number;

  constructor(peer: Addressee, key: string | null, maxReplyBytes: number) {
    assert(peer.url && peer.binding, "an A2A agent is called at its URL");
    [this.#url, this.#binding, this.#peer] = [peer.url, peer.binding, peer];
    [this.#key, this.#maxReplyBytes] = [key, maxReplyBytes];
  }

  send(text: string, signal: AbortSignal, patience: Patience): Promise<Handoff> {
    const { method, params: given } = JSON.parse(text) as { method: string; params: JsonObject };
    const params = { ...given, ...(this.#binding.tenant && { tenant: this.#binding.tenant }) };
    return this.#call(signal, patience, async (transport) => {
      if (method === DECIDE_BILL) return (await (transport as Extensible).callExtensionMethod(method, params)).result;
      return asResponse(
        await (method === "CancelTask"
          ? transport.cancelTask(CancelTaskRequest.fromJSON(params))
          : transport.sendMessage(SendMessageRequest.fromJSON(params))),
      );
    });
  }

  lookUp(lookup: Lookup, signal: AbortSignal): Promise<Handoff> {
    const { tenant } = this.#binding;
    const byRequest = async (transport: Transport, wanted: string): Promise<string | undefined> => {
      const { tasks } = await transport.listTasks(
        ListTasksRequest.fromJSON({ tenant, pageSize: 100, historyLength: 100 }),
      );
      return tasks.find(({ history }) => history.some(({ messageId }) => messageId === wanted))?.id;
    };
    return this.#call(
      signal,
      async (waitedMs) => waitedMs < LOOKUP_MS,
      async (transport) => {
        const id = "remoteId" in lookup ? lookup.remoteId : await byRequest(transport, lookup.messageId);
        if (id === undefined) return null;
        // The history has our own files in it. Only an agent that has made no artifact may have its words there.
        const task = await transport.getTask({ tenant, id, historyLength: 0 });
        const isBare = HAS_SPOKEN.has(task.status?.state) && task.artifacts.length === 0 && !task.status?.message;
        return asResponse(isBare ? await transport.getTask({ tenant, id }) : task);
      },
    );
  }

  /** The stream only says when to look: after a break in it, nothing but the whole task has every chunk. */
  async watch(id: string, signal: AbortSignal): Promise<boolean> {
    if (!this.#binding.streams || (this.#key !== null && !isConfidential(this.#url))) return false;
    try {
      const transport = await this.#transport((url, init) => {
        const request = this.#request(url, init);
        return openStream(this.#peer, request.url, { ...init, headers: request.headers, signal }).then(bounded);
      });
      for await (const { payload } of transport.resubscribeTask({ tenant: this.#binding.tenant, id })) {
        if (payload?.$case === "statusUpdate" && !UNDER_WAY.has(payload.value.status?.state)) return true;
        if (payload?.$case === "task" && !UNDER_WAY.has(payload.value.status?.state)) break;
      }
    } catch {
      // The task has ended already, or the stream broke. Either way, looking tells the rest.
    }
    return false;
  }

  #transport(fetchImpl: typeof fetch): Promise<Transport> {
    const { protocol: protocolBinding, version: protocolVersion } = this.#binding;
    const Factory = protocolBinding === "JSONRPC" ? JsonRpcTransportFactory : RestTransportFactory;
    const card = AgentCard.fromJSON({ supportedInterfaces: [{ url: this.#url, protocolBinding, protocolVersion }] });
    return new Factory({ fetchImpl, legacyCompat: { enabled: true } }).create(this.#url, card);
  }

  #request(given: Parameters<typeof fetch>[0], init?: RequestInit): { url: string; headers: Record<string, string> } {
    const [url, headers] = [new URL(String(given)), new Headers(init?.headers)];
    const { key: elsewhere, version } = this.#binding;
    const [key, { keyHeader, traits }] = [this.#key, this.#peer];
    headers.set("A2A-Version", version);
    if (traits?.bills) headers.set("A2A-Extensions", BILLING);
    if (key !== null && elsewhere?.place === "query") url.searchParams.set(elsewhere.name, key);
    else if (key !== null && elsewhere) headers.set("cookie", `${elsewhere.name}=${key}`);
    else if (key !== null) headers.set(keyHeader ?? "authorization", keyHeader ? key : `Bearer ${key}`);
    return { url: url.href, headers: Object.fromEntries(headers) };
  }

  /** The SDK says what the answer was. Only the exchange beneath it says whether the call can have arrived. */
  async #call(
    signal: AbortSignal,
    patience: Patience,
    ask: (transport: Transport) => Promise<unknown>,
  ): Promise<Handoff> {
    const { origin: server } = new URL(this.#url);
    const exchanges: Handoff[] = [];
    const verbatim = new Verbatim(this.#maxReplyBytes);
    const transport = await this.#transport(async (url, init) => {
      const request = this.#request(url, init);
      const exchange = await post({
        ...{ ...request, contentType: request.headers["content-type"], signal, patience },
        callee: this.#peer,
        text: init?.method === "GET" ? null : String(init?.body ?? ""),
        ...{ secrets: this.#key === null ? [] : formsOf(this.#key), maxReplyBytes: this.#maxReplyBytes },
      });
      exchanges.push(exchange);
      const { text, status = 503 } = exchange.response ?? {};
      return new Response(withoutNullError(text && verbatim.shield(text)), { status });
    });
    try {
      const result = await ask(transport);
      const response = { server, status: 200, text: verbatim.write({ jsonrpc: "2.0", result }) };
      return { outcome: "sent", transportId: null, ...(result !== null && { response }) };
    } catch (error) {
      const [last, detail] = [exchanges.at(-1), messageOf(error)];
      if (error instanceof TaskNotFoundError && (last?.response?.status === 200 || /task/i.test(detail)))
        return { outcome: "refused", problem: problem("a2a_task_gone", { server }) };
      if (last?.response?.status === 401 || last?.response?.status === 403)
        return { outcome: "refused", problem: problem("a2a_key_wanted", { server, id: this.#peer.id }) };
      if (last && last.outcome !== "sent") return { outcome: last.outcome, problem: last.problem };
      if (last?.response?.isOversized)
        return { outcome: "refused", problem: problem("too_large", { limit: this.#maxReplyBytes }) };
      if (last?.response?.text === null)
        return { outcome: "unknown", problem: problem("response_endless", { server }) };
      if (error instanceof NodeError) return { outcome: "refused", problem: error.problem };
      if (!(error instanceof A2AError))
        return { outcome: "refused", problem: problem("a2a_response_invalid", { server, detail }) };
      const outcome = isTurnedAway(last?.response?.text ?? "") ? "later" : "refused";
      return { outcome, problem: problem("a2a_refused", { server, detail }) };
    }
  }
}
