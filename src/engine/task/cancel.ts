import type { Wording } from "../../base/error.js";
import { findMessage } from "../../message/queries.js";
import { supports } from "../../peer/traits.js";
import type { Db } from "../../store/schema.js";
import { pollsPeer } from "../../task/task.js";
import type { Task } from "../../task/types.js";

/** The event that cancels a task of ours, and whether its provider may be at work without being told. */
export async function cancellationOf(
  db: Db,
  task: Task,
  reason: Wording,
): Promise<{ type: "cancel"; reason: Wording; tell: boolean; isUntold: boolean }> {
  const request = await findMessage(db, { taskKey: task.key, type: "request" });
  const mayHaveIt = request !== null && (request.copies > 0 || request.state === "sending" || task.attempt > 0);
  const isNameless = pollsPeer(task) && task.remoteId === null && request?.state !== "sending";
  const tell = mayHaveIt && supports(task.traits, "cancels") && !isNameless;
  return { type: "cancel", reason, tell, isUntold: mayHaveIt && !tell && task.result === null };
}
