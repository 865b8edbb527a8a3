// Opens and withdraws approvals, so that the open ones are always exactly what the owner has to decide.

import { addApproval, closeApproval, listApprovals } from "../../approval/queries.js";
import type { Question } from "../../approval/types.js";
import { billQuestion } from "../../billing/bill.js";
import { isWanted } from "../../message/delivery.js";
import { findMessage } from "../../message/queries.js";
import { findPeer } from "../../peer/queries.js";
import { supports } from "../../peer/traits.js";
import { closesAtMs, isInReview, isPolledHere, isPolledThere } from "../../task/task.js";
import type { Task } from "../../task/types.js";
import type { UnitOfWork } from "../unit.js";
import { record } from "./record.js";

async function openApproval(unit: UnitOfWork, question: Question, task: Task): Promise<void> {
  const id = unit.newId();
  const taskKey = task.key;
  await addApproval(unit.db, { ...question, id, taskKey, status: "open", createdAtMs: unit.nowMs, decidedAtMs: null });
  await record(unit, task, { name: "approval_needed", kind: question.kind, id });
}

/** A peer that deduplicates gets a doubtful message again anyway. For any other, only the owner can choose. */
async function resendQuestion(unit: UnitOfWork, task: Task): Promise<Question | null> {
  if (isPolledHere(task) || (isPolledThere(task) && task.isCancelling)) return null;
  const latest = await findMessage(unit.db, { taskKey: task.key, direction: "out" });
  if (latest?.state !== "unknown" && latest?.state !== "failed") return null;
  if (latest.type === "accept" || !isWanted(latest, task) || unit.nowMs >= closesAtMs(task)) return null;
  // Where dispatches are retried, only one that no alarm watches over is left in doubt.
  if (task.traits.answers === "callback" && (task.status !== "dispatched" || task.alarms.acknowledgeByMs !== undefined))
    return null;
  const peer = await findPeer(unit.db, "id", task.peerId);
  return peer && !supports(peer.traits, "deduplicates") ? { kind: "resend", about: latest.id } : null;
}

/** Gives true if any approval about the task is open. */
export async function syncApprovals(unit: UnitOfWork, task: Task): Promise<boolean> {
  const gate: Question = {
    kind: task.role === "provider" ? "take" : isInReview(task) ? "review" : "send",
    about: "task",
  };
  const wanted = [
    task.waitingFor === "owner" ? gate : null,
    billQuestion(task.bill, task.role),
    await resendQuestion(unit, task),
  ].filter((question) => question !== null);
  const open = await listApprovals(unit.db, { taskKey: task.key });
  const isAmong = (list: Question[], { kind, about }: Question): boolean =>
    list.some((other) => other.kind === kind && other.about === about);
  const asked = open.filter((approval) => approval.status === "open");
  for (const approval of asked) {
    if (!isAmong(wanted, approval)) await closeApproval(unit.db, approval.id, "withdrawn", unit.nowMs);
  }
  for (const question of wanted) if (!isAmong(asked, question)) await openApproval(unit, question, task);
  return wanted.length > 0;
}
