// The node as an A2A server: its card, and calls in either binding.

import { formatSSEEvent, SSE_HEADERS } from "@a2a-js/sdk";
import { LegacyJsonRpcTransportHandler } from "@a2a-js/sdk/compat/v0_3/server";
import { JsonRpcTransportHandler, ServerCallContext } from "@a2a-js/sdk/server";
import { withTimeout } from "../../../base/async.js";
import { codeOf, fail, NodeError, problem, problemOf } from "../../../base/error.js";
import { isObject, type JsonObject, wellFormed } from "../../../base/json/json.js";
import { sha256 } from "../../../base/text.js";
import { SECOND_MS } from "../../../base/time.js";
import { identify, type Route } from "../../../channel/http/authenticate.js";
import { answerFailure } from "../../../channel/http/receive.js";
import { ownCard } from "../../../engine/peer/card.js";
import type { Context } from "../../../runtime/context.js";
import type { Answer, Call } from "../../../runtime/endpoint.js";
import { servedAt } from "../../../settings/queries.js";
import { BILLING, DECIDE_BILL, NAME, ROUTE, versionOf } from "../codec/names.js";
import { signCard, writeKeys } from "../codec/own-card.js";
import { idOf } from "../codec/rpc.js";
import { type Binding, httpJson, jsonRpc, namedVersion } from "./bindings.js";
import { type A2aCaller, RequestHandler } from "./handler.js";
import { TaskWatch } from "./watch.js";

/** Both bindings count as this one route, so a caller has one rate limit for them. */
const CALLS: Route = { path: ROUTE, credential: "peerKey" };
const CARD_SECONDS = 300;
/** Proxies close a stream that says nothing, and Python's httpx does so after five seconds. */
const QUIET_MS = 2 * SECOND_MS;
/** For a caller that has too many calls open. */
const RETRY_SECONDS = 15;
/** These are no fault of the call. They get a status of their own, so that a caller knows to try again. */
const NOT_THE_CALLS = /^(internal|store_failed|master_key_\w+|rate_limited|a2a_key_refused|too_large|body_too_slow)$/;

type Events = AsyncGenerator<JsonObject, void, undefined>;

function cacheable(call: Call, document: JsonObject, changedAtMs: number): Answer {
  const body = JSON.stringify(document);
  const headers = {
    ETag: `"${sha256(body).slice(0, 32)}"`,
    "Cache-Control": `public, max-age=${CARD_SECONDS}`,
    "Last-Modified": new Date(changedAtMs).toUTCString(),
    Vary: "A2A-Version",
  };
  return call.header("if-none-match")?.includes(headers.ETag)
    ? { status: 304, body: null, headers }
    : { status: 200, body, headers };
}

/** In 0.3 a call waits unless it says otherwise. The SDK reads a configuration that is silent on this as saying so. */
function blockingByDefault(request: JsonObject): JsonObject {
  const { params } = request;
  if (!isObject(params) || !isObject(params.configuration)) return request;
  const configuration = { ...params.configuration, blocking: params.configuration.blocking ?? true };
  return { ...request, params: { ...params, configuration } };
}

/** In 0.3 a stream's last event says that it is the last, which the SDK says only of a task's end. */
function finalIfQuestion(event: JsonObject): JsonObject {
  const result = isObject(event.result) ? event.result : {};
  const isQuestion =
    result.kind === "status-update" && isObject(result.status) && result.status.state === "input-required";
  return isQuestion ? { ...event, result: { ...result, final: true } } : event;
}

async function* sse(
  first: IteratorResult<JsonObject>,
  events: Events,
  write: (event: JsonObject) => JsonObject,
  binding: Binding,
): AsyncGenerator<string> {
  try {
    for (let next: IteratorResult<JsonObject> | "quiet" | "broken" = first; next !== "broken"; ) {
      if (next.done) return;
      yield formatSSEEvent(wellFormed(write(next.value)));
      const coming = events.next().catch(() => "broken" as const);
      for (next = "quiet"; next === "quiet"; ) {
        next = await withTimeout(QUIET_MS, coming, "quiet" as const);
        if (next === "quiet") yield ": waiting\n\n";
      }
    }
    yield binding.writeBreak();
  } finally {
    await events.return();
  }
}

export class A2aServer {
  readonly #context: Context;
  readonly #watch: TaskWatch;
  /** By peer: its calls that wait for a task. */
  readonly #waiting = new Map<string, number>();

  constructor(context: Context) {
    this.#context = context;
    this.#watch = new TaskWatch(context);
  }

  async handle(part: "card" | "keys" | "call", verb: string, call: Call): Promise<Answer> {
    const binding = call.param("resource") === undefined ? jsonRpc(call) : httpJson(verb, call);
    try {
      return await this[part](call, binding);
    } catch (error) {
      const { headers, ...failure } = answerFailure(error, binding.writeRefusal, { a2a_key_refused: 401 });
      return { ...failure, headers: { ...binding.headers, ...headers } };
    }
  }

  /** A node that has given out no URL is reached where it listens. The request's Host is the caller's word, and is not signed. */
  async card(call: Call): Promise<Answer> {
    const { store, vault } = this.#context;
    const { own, key } = await store.read(async (db) => {
      const card = await ownCard(db);
      return { own: { ...card, url: card.url ?? (await servedAt.read(db)) }, key: await vault.read(db, "signingKey") };
    });
    const isForBoth = versionOf(namedVersion(call)) !== "1.0";
    return cacheable(call, await signCard(own, key ?? "", isForBoth), own.updatedAtMs ?? own.createdAtMs);
  }

  async keys(call: Call): Promise<Answer> {
    const own = await this.#context.store.read(ownCard);
    return cacheable(call, writeKeys(own), own.updatedAtMs ?? own.createdAtMs);
  }

  async call(call: Call, binding: Binding): Promise<Answer> {
    const {
      caller: proof,
      peer,
      settings: limits,
    } = await identify(this.#context, CALLS, call).catch((error: unknown) =>
      codeOf(error) === "key_refused" ? fail("a2a_key_refused") : Promise.reject(error),
    );
    if (peer?.dialect !== NAME || !peer.maySendWork) fail("a2a_key_refused");
    const bytes = await call.readBody(limits.maxMessageBytes);
    try {
      const { call: request, version } = binding.read(bytes, limits);
      const extensions = [call.header("a2a-extensions"), call.header("x-a2a-extensions")].join(",").split(",");
      const bills = extensions.some((uri) => uri.trim() === BILLING);
      const wait = (): Promise<void> => this.#wait(peer.id, call, limits.maxRequestsPerMinute);
      return await this.#answer(request, binding, { peer, proof, version, bills, wait });
    } catch (error) {
      const why = problemOf(error);
      if (NOT_THE_CALLS.test(why.code)) throw error;
      return { ...binding.writeFault(why), headers: binding.headers };
    }
  }

  /** A peer may keep as many calls open as it may make in a minute. */
  #wait(peerId: string, call: Call, limit: number): Promise<void> {
    const count = (change: number): void => void this.#waiting.set(peerId, (this.#waiting.get(peerId) ?? 0) + change);
    if ((this.#waiting.get(peerId) ?? 0) >= limit) fail("rate_limited", { limit, seconds: RETRY_SECONDS });
    count(1);
    return call.over().then(() => count(-1));
  }

  async #answer(request: JsonObject, binding: Binding, caller: A2aCaller): Promise<Answer> {
    const { version, bills } = caller;
    const operations = new RequestHandler(this.#context, this.#watch, caller);
    const headers = bills ? { [version === "1.0" ? "A2A-Extensions" : "X-A2A-Extensions"]: BILLING } : {};
    const respond = (response: JsonObject): Answer => ({
      status: 200,
      headers: { ...binding.headers, ...headers },
      body: binding.writeResponse(response),
    });
    if (request.method === DECIDE_BILL)
      return respond({ jsonrpc: "2.0", id: idOf(request), result: await operations.decideBill(request.params) });
    const context = new ServerCallContext({ requestedVersion: version });
    const answer = await (version === "1.0"
      ? new JsonRpcTransportHandler(operations).handle(request, context)
      : new LegacyJsonRpcTransportHandler(operations).handle(blockingByDefault(request), context));
    if (Symbol.asyncIterator in answer) {
      const events = answer as unknown as Events;
      const write = request.method === "message/stream" ? finalIfQuestion : binding.writeResponse;
      // What is wrong with the call shows before the first event, and is answered as for any other call.
      const body = sse(await events.next(), events, write, binding);
      return { status: 200, headers: { ...SSE_HEADERS, ...headers }, body };
    }
    if (operations.failure) throw operations.failure;
    // Any other error is the SDK's, which could not read the parameters.
    if ("error" in answer)
      throw new NodeError(problem("a2a_params_invalid", { detail: (answer.error as Error).message }));
    return respond(answer as unknown as JsonObject);
  }
}
