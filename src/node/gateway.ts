// The node's HTTP routes, apart from any server: who is calling, whether they may, and what they are told.

import { RateLimiterMemory } from "rate-limiter-flexible";
import { excerpt, fail, NodeError, type Problem, type ProblemCode, problem, problemOf } from "../base/error.js";
import { checkSize, type JsonObject } from "../base/json.js";
import { REDACTED } from "../base/names.js";
import { decodeText, sha256 } from "../base/text.js";
import { SECOND_MS } from "../base/time.js";
import { bossagents } from "../dialect/bossagents/index.js";
import { collectionPath, DATA_ROUTE, PLATFORM_KEY } from "../dialect/bossagents/names.js";
import type { Dialect, Route } from "../dialect/dialect.js";
import { type Cursor, readData } from "../engine/customers.js";
import { taskOfKey } from "../engine/pass.js";
import { refuseCaller } from "../engine/receive.js";
import type { Parcel } from "../message/types.js";
import { findPeer } from "../peer/queries.js";
import { readSettings } from "../settings/queries.js";
import { closesAtMs } from "../task/task.js";
import { wholeNumber } from "./arguments.js";
import type { Context } from "./context.js";
import { bareParcel, takeIn } from "./intake.js";
import { loadDialects } from "./wiring.js";

const DEFAULT_PAGE = 100;
const MAX_PAGE = 1000;
const MAX_SEGMENT_LENGTH = 128;

/** What a caller may be told of. Any other failure is ours, and may name our paths. */
const STATUS_BY_PROBLEM: Partial<Record<ProblemCode, number>> = {
  not_utf8: 400,
  number_invalid: 400,
  cursor_invalid: 400,
  unauthorized: 401,
  key_refused: 401,
  data_access_denied: 403,
  collection_unknown: 404,
  body_too_slow: 408,
  collection_changed: 409,
  too_large: 413,
  rate_limited: 429,
};

export interface Call {
  ipAddress: string | null;
  header(name: string): string | undefined;
  param(name: string): string | undefined;
  query(name: string): string | undefined;
  /** Fails as soon as the body passes either limit. */
  readBody(maxBytes: number, withinMs?: number): Promise<Uint8Array>;
}

export interface Answer {
  status: number;
  body: JsonObject;
  headers?: Record<string, string>;
}

export interface Endpoint {
  method: "GET" | "POST";
  path: string;
  handle(call: Call): Promise<Answer>;
}

type Credential = Pick<Route, "path" | "credential" | "keyHeader">;

function refusal(dialect: Dialect, status: number, why: Problem, taskId: string | null = null): Answer {
  return { status, body: dialect.writeRefusal(status, why, taskId) };
}

function readCursor(given: string | undefined): Cursor | null {
  if (!given) return null;
  const [, revision, position] = /^([\w-]{1,64})\.(\d{1,9})$/.exec(given) ?? [];
  return revision ? { revision, position: Number(position) } : fail("cursor_invalid");
}

class Gateway {
  readonly #context: Context;
  /** It only counts. The limit is a setting, and may change while we run. */
  readonly #counts = new RateLimiterMemory({ points: 1, duration: 60 });

  constructor(context: Context) {
    this.#context = context;
  }

  async takeMessage(dialect: Dialect, route: Route, call: Call): Promise<Answer> {
    const context = this.#context;
    const limits = await context.store.read(readSettings);
    checkSize(Number(call.header("content-length") ?? 0), limits);
    const caller = await this.#identify(route, call);
    const text = decodeText(await call.readBody(limits.maxMessageBytes, route.withinMs));
    // A provider may quote our request, with its key, in its answer.
    const key = caller.taskKey !== undefined && route.keyHeader && call.header(route.keyHeader);
    const attempt = Number(route.attemptHeader && call.header(route.attemptHeader));
    const parcel: Parcel = {
      ...bareParcel("http", key ? text.replaceAll(key, REDACTED) : text, context.world.nowMs()),
      caller: { ...caller, ...(attempt > 0 && { attempt }) },
    };
    // Where the proof is in the message, nobody knows whose request to count until it has been read.
    const count = (peerId: string | null): Promise<void> => this.#count(peerId, call, limits.maxRequestsPerMinute);
    const gate = route.credential === "signature" ? count : undefined;
    const receipt = await takeIn(context, parcel, { dialect, gate });
    const { problem: why, turnedAway, taskId } = receipt;
    if (!turnedAway || !why) return dialect.writeReceipt(route, receipt);
    if (why.code === "internal") throw new NodeError(why);
    // One answer for every caller that is not believed, so that it does not show who is a peer or which tasks exist.
    if (turnedAway === "unproven") fail(route.credential === "signature" ? "unauthorized" : "key_refused");
    if (turnedAway === "unreadable") await gate?.(null);
    return refusal(dialect, turnedAway === "unreadable" ? 400 : 422, why, taskId);
  }

  async readData(call: Call): Promise<Answer> {
    const { engine, store } = this.#context;
    const { taskKey = "" } = await this.#identify(
      { path: DATA_ROUTE, credential: "taskKey", keyHeader: PLATFORM_KEY },
      call,
    );
    const segment = (text: string): string =>
      excerpt(text.normalize().replace(/\p{Cc}/gu, " "), MAX_SEGMENT_LENGTH + 1);
    const customer = call.param("customer");
    const place = {
      customerId: customer === undefined ? null : segment(customer),
      collection: segment(call.param("collection") ?? ""),
    };
    const limit = Math.min(wholeNumber("limit", call.query("limit") ?? DEFAULT_PAGE, 1, 1e9), MAX_PAGE);
    const cursor = readCursor(call.query("cursor"));
    const page = await engine.run(readData, { ...place, taskKey, ipAddress: call.ipAddress, cursor, limit });
    if ("refused" in page) throw new NodeError(page.refused);
    const base = `${(await store.read(readSettings)).url ?? ""}${DATA_ROUTE}/${collectionPath(place.customerId, place.collection)}`;
    const next = page.next && `${base}?limit=${limit}&cursor=${page.next.revision}.${page.next.position}`;
    return { status: 200, body: { records: page.records, next }, headers: { "Cache-Control": "no-store" } };
  }

  /** Checks a key before any of the body is read, and counts the request. */
  async #identify({ path, credential, keyHeader }: Credential, call: Call): Promise<NonNullable<Parcel["caller"]>> {
    const { store, vault, engine, world } = this.#context;
    const { ipAddress } = call;
    const key = keyHeader ? call.header(keyHeader) : /^Bearer +(\S+)$/i.exec(call.header("authorization") ?? "")?.[1];
    const keyHash = key ? sha256(key) : undefined;
    if (credential === "signature") return { ipAddress, keyHash };
    const { peer, task, limit } = await store.read(async (db) => {
      const task = credential === "taskKey" && key ? await taskOfKey(db, vault, key) : null;
      const peer = await (credential === "taskKey"
        ? findPeer(db, "id", task?.peerId ?? null)
        : findPeer(db, "keyHash", keyHash ?? null));
      return { peer, task, limit: (await readSettings(db)).maxRequestsPerMinute };
    });
    await this.#count(peer?.id ?? null, call, limit);
    if (peer && peer.trustLevel !== "blocked" && !(task && world.nowMs() >= closesAtMs(task))) {
      return { ipAddress, keyHolderId: peer.id, ...(task ? { taskKey: task.key } : { keyHash }) };
    }
    const reason = !key
      ? "key_missing"
      : !peer
        ? "key_wrong"
        : peer.trustLevel === "blocked"
          ? "sender_blocked"
          : "task_closed";
    await engine.run(refuseCaller, { agentId: peer?.id ?? null, ipAddress, path, reason });
    return fail("key_refused");
  }

  /** Callers who prove nothing are counted by address, so they can use up nobody's share but their own. */
  async #count(peerId: string | null, { ipAddress }: Call, limit: number): Promise<void> {
    const { consumedPoints, msBeforeNext } = await this.#counts.penalty(
      peerId ? `peer ${peerId}` : `from ${ipAddress}`,
    );
    if (consumedPoints > limit)
      fail("rate_limited", { limit, seconds: Math.max(Math.ceil(msBeforeNext / SECOND_MS), 1) });
  }
}

function answerFailure(dialect: Dialect, error: unknown): Answer {
  const why = problemOf(error);
  const status = STATUS_BY_PROBLEM[why.code];
  if (status === undefined) {
    process.emitWarning(new NodeError(why).message);
    return refusal(dialect, 503, problem("unavailable"));
  }
  const answer = refusal(dialect, status, why);
  if (why.code === "rate_limited") return { ...answer, headers: { "Retry-After": String(why.blanks.seconds) } };
  return why.code === "unauthorized" ? { ...answer, headers: { "WWW-Authenticate": "Bearer" } } : answer;
}

/** A request is acknowledged only after its outcome is committed. */
export async function endpointsOf(context: Context): Promise<Endpoint[]> {
  const gateway = new Gateway(context);
  const messages = (await loadDialects()).flatMap((dialect) =>
    dialect.routes.map(
      (route): Endpoint => ({
        method: "POST",
        path: route.path,
        handle: (call) => gateway.takeMessage(dialect, route, call).catch((error) => answerFailure(dialect, error)),
      }),
    ),
  );
  const data = ["public/:collection", "customers/:customer/:collection"].map(
    (path): Endpoint => ({
      method: "GET",
      path: `${DATA_ROUTE}/${path}`,
      handle: (call) => gateway.readData(call).catch((error) => answerFailure(bossagents, error)),
    }),
  );
  return [...messages, ...data];
}
