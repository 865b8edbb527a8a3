// The way in for every message.

import type { Inbound } from "../../message/envelope.js";
import { findMessage } from "../../message/queries.js";
import type { IntakeResult } from "../../message/transport.js";
import type { Db } from "../../store/schema.js";
import { findTask } from "../../task/queries.js";
import { isPolledThere } from "../../task/task.js";
import type { UnitOfWork } from "../unit.js";
import type { Arrival } from "./arrival.js";
import { examine } from "./authenticate.js";
import { reconsiderPeer } from "./reconsider.js";
import { act } from "./verdict.js";

/** Learns who the sender has proved to be, before anything is written. It stops the message by throwing. */
export type Gate = (provenId: string | null) => Promise<void>;

export async function receive(unit: UnitOfWork, arrival: Arrival, gate?: Gate): Promise<IntakeResult> {
  const { inbound } = arrival;
  const finding = await examine(unit, arrival);
  await gate?.("admit" in finding ? finding.admit.id : "refuse" in finding ? (finding.provenId ?? null) : null);
  const intake = await act(unit, arrival, finding);
  // A new friend's first task may have overtaken its request.
  if (inbound.taskId === null && "admit" in finding) await reconsiderPeer(unit, finding.admit);
  return intake;
}

/** Whether a provider that is polled has only shown us the same thing again. That is no message, and leaves no record. */
export async function isOldNews(db: Db, { senderId, messageId, taskId, message }: Inbound): Promise<boolean> {
  const task = taskId === null ? null : await findTask(db, { taskId, role: "requester" });
  if (!task || !isPolledThere(task)) return false;
  const open = task.waitingFor === "input" ? task.exchanges.at(-1)?.question : undefined;
  if (message.type === "question" && message.text === open) return true;
  return (await findMessage(db, { peerId: senderId ?? "", seenId: messageId ?? "" })) !== null;
}

/** For a message that came as the response to a call of ours. */
export async function receiveReply(unit: UnitOfWork, arrival: Arrival): Promise<void> {
  if (!(await isOldNews(unit.db, arrival.inbound))) await receive(unit, arrival);
}
