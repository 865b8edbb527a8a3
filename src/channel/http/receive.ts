// A message that is posted to a dialect's route. It is acknowledged only after its outcome is committed.

import { fail, NodeError, problemOf } from "../../base/error.js";
import { checkSize, type JsonLimits } from "../../base/json.js";
import { decodeText, withoutSecrets } from "../../base/text.js";
import type { Gate } from "../../engine/inbound/receive.js";
import type { RawMessage } from "../../message/types.js";
import { giveHeld } from "../../protocol/agent-network/collect-route.js";
import type { Codec, MessageRoute } from "../../runtime/codec.js";
import type { Context } from "../../runtime/context.js";
import type { Answer, Call } from "../../runtime/endpoint.js";
import { bareRawMessage, takeIn, unsealed } from "../../runtime/intake.js";
import { readSettings } from "../../settings/queries.js";
import { type Authenticator, presentedKey, SMALL_BODY_BYTES } from "./authenticate.js";
import { credentialFor } from "./channel.js";

/** No longer text is looked at as a request to collect, sealed or not. */
const MAX_COLLECT_LENGTH = 32_000;

interface Posted {
  bytes: Uint8Array;
  caller: NonNullable<RawMessage["caller"]>;
  limits: JsonLimits;
  gate?: Gate;
}

export async function takeMessage(
  context: Context,
  authenticator: Authenticator,
  dialect: Codec,
  route: MessageRoute,
  call: Call,
): Promise<Answer> {
  const limits = await context.store.read(readSettings);
  const { maxMessageBytes, maxRequestsPerMinute: limit } = limits;
  const declaredBytes = Number(call.header("content-length") ?? 0);
  checkSize(declaredBytes, limits);
  const caller = await authenticator.identify(route, call);
  const isSigned = route.credential === "signature";
  if (isSigned && declaredBytes > SMALL_BODY_BYTES) await authenticator.checkRoom(call, limit);
  const bytes = await call.readBody(maxMessageBytes, route.withinMs);
  const read = (gate?: Gate): Promise<Answer> =>
    readMessage(context, authenticator, dialect, route, call, { bytes, caller, limits, gate });
  if (!isSigned) return read();

  // Where the proof is in the message, nobody knows whose request to count until it has been read.
  let isProven = false;
  const gate: Gate = async (peerId) => {
    await authenticator.count(route, call, peerId, limit);
    isProven = peerId !== null;
  };
  if (bytes.length <= SMALL_BODY_BYTES) return read(gate);
  return authenticator.readLarge(
    call,
    bytes.length,
    limit,
    () => read(gate),
    () => isProven,
  );
}

async function readMessage(
  context: Context,
  authenticator: Authenticator,
  dialect: Codec,
  route: MessageRoute,
  call: Call,
  { bytes, caller, limits, gate }: Posted,
): Promise<Answer> {
  const { world } = context;
  const body = decodeText(bytes);
  // A provider may quote our request, with both its keys. One that this process cannot read, it has not sent.
  const ourKey = caller.taskKey && (await credentialFor(context, caller.keyHolderId ?? "").catch(() => null));
  const text = caller.taskKey ? withoutSecrets(body, [presentedKey(route, call) ?? "", ourKey ?? ""]) : body;
  const asCame = { ...bareRawMessage("http", text, world.nowMs()), caller };
  const opener = text.length <= MAX_COLLECT_LENGTH ? dialect.friendship : undefined;
  // What is wrong with a seal is for `takeIn` to say.
  const rawMessage = opener ? await unsealed(context, asCame).catch(() => asCame) : asCame;
  try {
    const request = opener?.readCollect(rawMessage.text, limits);
    if (opener && request) return giveHeld(context, authenticator, { route, opener }, call, request);
  } catch (error) {
    await gate?.(null);
    return { status: 400, body: dialect.writeRefusal(400, problemOf(error), null) };
  }
  const intake = await takeIn(context, rawMessage, { codec: dialect, gate });
  const { problem: why, turnedAway, taskId } = intake;
  if (!turnedAway || !why) return route.writeAcknowledgement(intake);
  if (why.code === "internal") throw new NodeError(why);
  // One answer for every caller that is not believed, so that it does not show who is a peer or which tasks exist.
  if (turnedAway === "unproven") fail(route.credential === "signature" ? "unauthorized" : "key_refused");
  if (taskId === null && (turnedAway === "unreadable" || why.code === "not_for_us")) await gate?.(null);
  const status = turnedAway === "unreadable" ? 400 : 422;
  return { status, body: dialect.writeRefusal(status, why, taskId) };
}
