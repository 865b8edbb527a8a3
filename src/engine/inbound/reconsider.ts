// Judges kept messages again, because the owner has vouched for one or has changed what we know of its sender.

import { listApprovals } from "../../approval/queries.js";
import type { Wire } from "../../message/envelope.js";
import { deleteMessage, listMessages, readBody } from "../../message/queries.js";
import type { RawMessage } from "../../message/transport.js";
import type { MessageRecord } from "../../message/types.js";
import type { Peer } from "../../peer/types.js";
import type { UnitOfWork } from "../unit.js";
import { ALREADY_CHECKED, type Arrival } from "./arrival.js";
import { examine } from "./authenticate.js";
import { withdrawApproval } from "./quarantine.js";
import { act } from "./verdict.js";

export { ALREADY_CHECKED };

export async function reopen(
  unit: UnitOfWork,
  { id, channel, atMs, address, subject, transportId, sealed, proof }: MessageRecord,
): Promise<Arrival> {
  const { text, raw } = await readBody(unit.db, id);
  const wire: Wire = { subject, text: text ?? "" };
  const rawMessage: RawMessage = {
    ...wire,
    channel: channel ?? "hand",
    atMs,
    address,
    transportId,
    raw,
    isSealed: sealed,
    isAuthentic: proof === "dkim",
  };
  return { rawMessage, inbound: await unit.translator.read(wire, ALREADY_CHECKED) };
}

export async function reconsider(unit: UnitOfWork, kept: MessageRecord, vouched: boolean): Promise<void> {
  const arrival = await reopen(unit, kept);
  const finding = await examine(unit, arrival, vouched);
  const [question] = await listApprovals(unit.db, { about: kept.id }, 1);
  if ("hold" in finding && finding.hold === question?.kind) return;
  await withdrawApproval(unit, kept.id);
  await deleteMessage(unit.db, kept.id);
  await unit.cancelJob("expire", kept.id);
  await act(unit, arrival, finding, vouched);
}

/** A message that gives no sender's id is known by its address alone. */
export async function reconsiderPeer(unit: UnitOfWork, { id, address }: Pick<Peer, "id" | "address">): Promise<void> {
  for (const kept of (await listMessages(unit.db, { states: ["waiting"] })).reverse()) {
    if (kept.peerId === id || (address !== null && kept.address === address)) await reconsider(unit, kept, false);
  }
}
