// Answers calls by HTTP. A message that is posted is acknowledged only after its outcome is committed.

import { Queue } from "../../base/async.js";
import { explain, fail, NodeError, type Problem, type ProblemCode, problem, problemOf } from "../../base/error.js";
import type { JsonObject } from "../../base/json/json.js";
import { decodeText, withoutSecrets } from "../../base/text.js";
import type { Gate } from "../../engine/inbound/receive.js";
import type { IntakeResult, RawMessage } from "../../message/transport.js";
import type { Codec } from "../../runtime/codec.js";
import type { Context } from "../../runtime/context.js";
import type { Answer, Call, Endpoint } from "../../runtime/endpoint.js";
import { byHttp, takeIn } from "../../runtime/intake.js";
import type { Settings } from "../../settings/types.js";
import {
  bucketOf,
  checkRoom,
  countUnproven,
  declaredBytes,
  identify,
  presentedKey,
  type Route,
  rateLimit,
} from "./authenticate.js";
import { credentialFor } from "./channel.js";

/** A body up to this size is read for its proof whoever else has used its address, so that no friend is shut out. */
const SMALL_BODY_BYTES = 64_000;

/** What a caller may be told of. Any other failure is ours, and may name our paths. */
const STATUS_BY_PROBLEM: Partial<Record<ProblemCode, number>> = {
  not_utf8: 400,
  number_invalid: 400,
  cursor_invalid: 400,
  unauthorized: 401,
  key_refused: 401,
  token_refused: 401,
  token_out_of_scope: 403,
  data_access_denied: 403,
  collection_unknown: 404,
  body_too_slow: 408,
  collection_changed: 409,
  too_large: 413,
  rate_limited: 429,
  bytes_limited: 429,
};

/** The body that turns a call away. */
type WriteRefusal = (status: number, why: Problem, taskId: string | null) => JsonObject;

export const ownRefusal: WriteRefusal = (_status, why) => ({ error: { ...explain(why, "en") } });

/** `statuses` are for a protocol's own problems. */
export function answerFailure(
  error: unknown,
  writeRefusal: WriteRefusal,
  statuses: typeof STATUS_BY_PROBLEM = {},
): Answer {
  const why = problemOf(error);
  const status = statuses[why.code] ?? STATUS_BY_PROBLEM[why.code];
  if (status === undefined) {
    process.emitWarning(new NodeError(why));
    return { status: 503, body: writeRefusal(503, problem("unavailable"), null) };
  }
  const headers = {
    ...(status === 429 && { "Retry-After": String(why.blanks.seconds) }),
    ...(status === 401 && why.code !== "key_refused" && { "WWW-Authenticate": "Bearer" }),
  };
  return { status, headers, body: writeRefusal(status, why, null) };
}

/** One that answers whatever `handle` throws. */
export function endpoint(
  method: Endpoint["method"],
  path: string,
  handle: Endpoint["handle"],
  writeRefusal: WriteRefusal = ownRefusal,
): Endpoint {
  return { method, path, handle: (call) => handle(call).catch((error: unknown) => answerFailure(error, writeRefusal)) };
}

export interface Posted {
  rawMessage: RawMessage;
  limits: Settings;
  /** Counts the request, on a route where only the message shows whose it is. */
  gate?: Gate;
}

export interface MessageRoute extends Route {
  codec: Codec;
  /** How long the caller has to send its body. */
  withinMs?: number;
  /** The answer to a call whose message was taken. */
  acknowledge(intake: IntakeResult): Answer;
  writeRefusal?: WriteRefusal;
  /** For a route that takes more than messages. It answers the rest, and hands a message on to `next`. */
  intercept?(posted: Posted, next: (posted: Posted) => Promise<Answer>): Promise<Answer>;
}

async function takeMessage(context: Context, route: MessageRoute, { rawMessage, gate }: Posted): Promise<Answer> {
  const { codec, credential, acknowledge, writeRefusal = ownRefusal } = route;
  const intake = await takeIn(context, rawMessage, { codec, gate });
  const { problem: why, turnedAway, taskId } = intake;
  if (!turnedAway || !why) return acknowledge(intake);
  if (why.code === "internal") throw new NodeError(why);
  // One answer for every caller that is not believed, so that it does not show who is a peer or which tasks exist.
  if (turnedAway === "unproven") fail(credential === "signature" ? "unauthorized" : "key_refused");
  if (taskId === null && (turnedAway === "unreadable" || why.code === "not_for_us")) await gate?.(null);
  const status = turnedAway === "unreadable" ? 400 : 422;
  return { status, body: writeRefusal(status, why, taskId) };
}

/** Takes a protocol's messages, each as the body of a POST. */
export function messageEndpoint(context: Context, route: MessageRoute): Endpoint {
  /** They take turns, or all that came together would find room. */
  const largeBodies = new Queue();
  const take = (posted: Posted): Promise<Answer> => takeMessage(context, route, posted);

  async function handle(call: Call): Promise<Answer> {
    const { caller, settings: limits } = await identify(context, route, call);
    const { maxMessageBytes, maxRequestsPerMinute: limit } = limits;
    const isSigned = route.credential === "signature";
    if (isSigned && declaredBytes(call) > SMALL_BODY_BYTES) await checkRoom(context, caller, limit);
    const bytes = await call.readBody(maxMessageBytes, route.withinMs);
    const read = async (gate?: Gate): Promise<Answer> => {
      let text = decodeText(bytes);
      if (caller.taskKey) {
        // A provider may quote our request, with both its keys. One that this process cannot read, it has not sent.
        const ourKey = await credentialFor(context, caller.keyHolderId ?? "").catch(() => null);
        text = withoutSecrets(text, [presentedKey(call, route.keyHeader) ?? "", ourKey ?? ""]);
      }
      const posted = { rawMessage: byHttp(context, text, caller), limits, gate };
      return route.intercept?.(posted, take) ?? take(posted);
    };
    if (!isSigned) return read();

    // Where the proof is in the message, nobody knows whose request to count until it has been read.
    let isProven = false;
    // The store may run a transaction again, and its request is still one.
    const counted = new Map<string | null, Promise<void>>();
    const gate: Gate = async (peerId) => {
      if (!counted.has(peerId))
        counted.set(peerId, rateLimit(context, bucketOf(route.path, peerId, caller.ipAddress), limit));
      await counted.get(peerId);
      isProven = peerId !== null;
    };
    if (bytes.length <= SMALL_BODY_BYTES) return read(gate);
    return largeBodies.run(async () => {
      await checkRoom(context, caller, limit);
      return read(gate).finally(() => isProven || countUnproven(context, caller, bytes.length));
    });
  }

  return endpoint("POST", route.path, handle, route.writeRefusal);
}
