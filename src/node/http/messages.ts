// A message that is posted to a dialect's route. It is acknowledged only after its outcome is committed.

import { fail, NodeError, problemOf } from "../../base/error.js";
import { checkSize } from "../../base/json.js";
import { decodeText, withoutSecrets } from "../../base/text.js";
import type { Dialect, MessageRoute } from "../../dialect/dialect.js";
import { readSettings } from "../../settings/queries.js";
import type { Context } from "../context.js";
import { bareParcel, takeIn, unsealed } from "../intake.js";
import { credentialFor } from "../wiring.js";
import type { Answer, Call } from "./call.js";
import { giveHeld } from "./collect.js";
import { type Door, presentedKey } from "./door.js";

/** No longer text is looked at as a request to collect, sealed or not. */
const MAX_COLLECT_LENGTH = 32_000;

export async function takeMessage(
  context: Context,
  door: Door,
  dialect: Dialect,
  route: MessageRoute,
  call: Call,
): Promise<Answer> {
  const { store, vault, world } = context;
  const limits = await store.read(readSettings);
  checkSize(Number(call.header("content-length") ?? 0), limits);
  const caller = await door.identify(route, call);
  const body = decodeText(await call.readBody(limits.maxMessageBytes, route.withinMs));
  // A provider may quote our request, with both its keys. One that this process cannot read, it has not sent.
  const ourKey = caller.taskKey && (await credentialFor(store, vault, caller.keyHolderId ?? "").catch(() => null));
  const text = caller.taskKey ? withoutSecrets(body, [presentedKey(route, call) ?? "", ourKey ?? ""]) : body;

  // Where the proof is in the message, nobody knows whose request to count until it has been read.
  const count = (peerId: string | null): Promise<void> => door.count(route, call, peerId, limits.maxRequestsPerMinute);
  const gate = route.credential === "signature" ? count : undefined;
  const asCame = { ...bareParcel("http", text, world.nowMs()), caller };
  const opener = text.length <= MAX_COLLECT_LENGTH ? dialect.friendship : undefined;
  // What is wrong with a seal is for `takeIn` to say.
  const parcel = opener ? await unsealed(context, asCame).catch(() => asCame) : asCame;
  try {
    const request = opener?.readCollect(parcel.text, limits);
    if (opener && request) return giveHeld(context, door, { route, opener }, call, request);
  } catch (error) {
    await gate?.(null);
    return { status: 400, body: dialect.writeRefusal(400, problemOf(error), null) };
  }
  const receipt = await takeIn(context, parcel, { dialect, gate });
  const { problem: why, turnedAway, taskId } = receipt;
  if (!turnedAway || !why) return route.writeReceipt(receipt);
  if (why.code === "internal") throw new NodeError(why);
  // One answer for every caller that is not believed, so that it does not show who is a peer or which tasks exist.
  if (turnedAway === "unproven") fail(route.credential === "signature" ? "unauthorized" : "key_refused");
  if (taskId === null && (turnedAway === "unreadable" || why.code === "not_for_us")) await gate?.(null);
  const status = turnedAway === "unreadable" ? 400 : 422;
  return { status, body: dialect.writeRefusal(status, why, taskId) };
}
