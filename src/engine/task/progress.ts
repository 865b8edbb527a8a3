// Progress, on its way from a runner to the requester. It never enters the outbox: only the latest report matters,
// nothing answers it, and it must not take the place of a message that is being repeated.

import type { CollectedMessage, Written } from "../../message/envelope.js";
import { findPeer } from "../../peer/queries.js";
import type { Peer } from "../../peer/types.js";
import { runnerFor } from "../../settings/queries.js";
import { hasUntoldProgress, progressOf } from "../../task/progress.js";
import { getTask, saveTask, tasksWithUntoldProgress } from "../../task/queries.js";
import { customerOf, expiresAtMs } from "../../task/task.js";
import type { Refusal, Task } from "../../task/types.js";
import { asSealed, senderOf } from "../outbound/compose.js";
import type { UnitOfWork } from "../unit.js";
import { applyAsProvider, applyAsRequester } from "./advance.js";
import { wantsReview } from "./review.js";
import { startByHand } from "./work.js";

/** `attempt` is that of the runner which reports. The owner's own work has none. */
export async function reportProgress(
  unit: UnitOfWork,
  key: string,
  text: string,
  attempt?: number,
): Promise<Task | Refusal> {
  const stored = await getTask(unit.db, key);
  if ((attempt ?? stored.attempt) !== stored.attempt) return { refused: "task_ended" };
  const task = await applyAsProvider(unit, stored, { type: "progress", text });
  const peer = !("refused" in task) && hasUntoldProgress(task) && (await findPeer(unit.db, "id", task.peerId));
  if (peer && peer.url !== null) await unit.putJob("progress", key, unit.nowMs, peer.id);
  return task;
}

/** To say how the owner's own work is going is to start it. */
export async function reportByHand(unit: UnitOfWork, key: string, text: string): Promise<Task | Refusal> {
  const task = await getTask(unit.db, key);
  const isNext = task.status === "pending" && task.waitingFor === null && !task.isDormant;
  if (isNext && (await runnerFor(unit.db, task.brief.capability)).kind === "manual") await startByHand(unit, task);
  return reportProgress(unit, key, text);
}

/** A customer sees nothing of a result before the owner's review, and a report could be a part of one. */
export async function receiveProgress(
  unit: UnitOfWork,
  task: Task,
  { text, number }: { text: string; number: number | null },
): Promise<Task | Refusal> {
  const peer = customerOf(task) === null ? null : await findPeer(unit.db, "id", task.peerId);
  if (peer && (task.review || (await wantsReview(unit, peer, task)))) return { refused: "task_not_ready" };
  return applyAsRequester(unit, task, { type: "progress", text, number });
}

async function write(unit: UnitOfWork, task: Task, peer: Peer, messageId: string): Promise<Written> {
  const { id, dialect, sealingKey } = peer;
  const { number = 1, text = "" } = task.report ?? {};
  const written = await unit.translator.write(dialect, {
    messageId,
    sender: await senderOf(unit),
    recipientId: id,
    createdAtMs: unit.nowMs,
    expiresAtMs: expiresAtMs(task),
    task,
    binding: null,
    message: { type: "progress", number, text, ...(task.round > 1 && { round: task.round }) },
    files: [],
    pass: null,
  });
  if (sealingKey === null) return written;
  return asSealed(written, await (await unit.translator.friendshipOf(dialect)).seal(written.text, { id, sealingKey }));
}

/** The latest report, for its requester's URL. Null if there is none to post. */
export async function prepareProgress(unit: UnitOfWork, key: string): Promise<{ peer: Peer; wire: Written } | null> {
  const task = await getTask(unit.db, key);
  const peer = progressOf(task) === null ? null : await findPeer(unit.db, "id", task.peerId);
  return peer && { peer, wire: await write(unit, task, peer, unit.newId()) };
}

/** For a requester that collects its messages. Each report is handed over once. */
export async function collectProgress(unit: UnitOfWork, peer: Peer, limit: number): Promise<CollectedMessage[]> {
  const collected: CollectedMessage[] = [];
  for (const task of await tasksWithUntoldProgress(unit.db, peer.id, limit)) {
    const id = unit.newId();
    collected.push({ id, text: (await write(unit, task, peer, id)).text });
    await saveTask(unit.db, { ...task, report: task.report && { ...task.report, isTold: true } }, task);
  }
  return collected;
}
