// Judges kept messages again, because the owner has vouched for one or has changed what we know of its sender.

import { listApprovals } from "../../approval/queries.js";
import { deleteMessage, listMessages, readBody } from "../../message/queries.js";
import type { MessageRecord, Parcel, Wire } from "../../message/types.js";
import type { Peer } from "../../peer/types.js";
import type { Step } from "../engine.js";
import { ALREADY_CHECKED, type Arrival } from "./arrival.js";
import { examine } from "./authenticate.js";
import { withdrawApproval } from "./quarantine.js";
import { act } from "./verdict.js";

export { ALREADY_CHECKED };

export async function reopen(
  step: Step,
  { id, channel, atMs, address, subject, transportId, sealed, proof }: MessageRecord,
): Promise<Arrival> {
  const { text, raw } = await readBody(step.db, id);
  const wire: Wire = { subject, text: text ?? "" };
  const parcel: Parcel = {
    ...wire,
    channel: channel ?? "hand",
    atMs,
    address,
    transportId,
    raw,
    isSealed: sealed,
    isAuthentic: proof === "dkim",
  };
  return { parcel, inbound: await step.translator.read(wire, ALREADY_CHECKED) };
}

export async function reconsider(step: Step, kept: MessageRecord, vouched: boolean): Promise<void> {
  const arrival = await reopen(step, kept);
  const finding = await examine(step, arrival, vouched);
  const [question] = await listApprovals(step.db, { about: kept.id }, 1);
  if ("hold" in finding && finding.hold === question?.kind) return;
  await withdrawApproval(step, kept.id);
  await deleteMessage(step.db, kept.id);
  await step.cancelJob("expire", kept.id);
  await act(step, arrival, finding, vouched);
}

/** A message that gives no sender's id is known by its address alone. */
export async function reconsiderPeer(step: Step, { id, address }: Pick<Peer, "id" | "address">): Promise<void> {
  for (const kept of (await listMessages(step.db, { states: ["waiting"] })).reverse()) {
    if (kept.peerId === id || (address !== null && kept.address === address)) await reconsider(step, kept, false);
  }
}
