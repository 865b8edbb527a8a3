// Which text is old enough to go. A task's record stays, and so do the figures of the ledger and the audit log.

import { countApprovals } from "../../approval/queries.js";
import type { JsonObject } from "../../base/json/json.js";
import { DAY_MS, HOUR_MS } from "../../base/time.js";
import { isOpen } from "../../billing/bill.js";
import { eraseStrayMemos } from "../../billing/ledger.js";
import { deleteLooseEvents } from "../../feed/queries.js";
import { eraseQuotes } from "../../feed/webhook/queries.js";
import { countMessages, eraseStrays } from "../../message/queries.js";
import { fact } from "../../store/facts.js";
import { forgetReplies } from "../../store/replies.js";
import { getTask, listStale } from "../../task/queries.js";
import { expiresAtMs, hasEnded, needsHold } from "../../task/task.js";
import type { Task } from "../../task/types.js";
import { getRun } from "../../workflow/queries.js";
import { imported } from "../../workspace/queries.js";
import type { UnitOfWork } from "../unit.js";
import { dropRunBodies, eraseTask } from "./erase.js";

/** Text has been dropped, and may still be in the database's files. */
export const isUnwiped = fact<boolean>("unwiped");

/** Whether a body may still have to be shown to the owner, or sent. */
export async function isNeeded(unit: UnitOfWork, task: Task): Promise<boolean> {
  const taskKey = task.key;
  // A step's result goes when its run's bodies do.
  if (task.step && (await getRun(unit.db, task.step.runId)).bodiesDroppedAtMs === null) return true;
  // A parent that is unpaid may be redone, and then finds its subtasks again.
  const parent = task.subtaskOf && (await getTask(unit.db, task.subtaskOf.key));
  if (parent && (!hasEnded(parent) || isOpen(parent.bill))) return true;
  // A requester that has not paid may not have our outcome, and can ask for it until its messages expire.
  const mayBeAsked = task.role === "provider" && task.bill?.status !== "approved" && unit.nowMs < expiresAtMs(task);
  if (mayBeAsked || (task.isCancelling && unit.nowMs < expiresAtMs(task))) return true;
  if ((!task.isDormant && isOpen(task.bill)) || needsHold(task, unit.nowMs)) return true;
  const unsent = await countMessages(unit.db, { taskKey, states: ["queued", "sending"] });
  return unsent + (await countApprovals(unit.db, { taskKey, status: "open" })) > 0;
}

/** An import keeps the transactions that moved nothing, each with its task's title, for an export to give back. */
async function eraseUnbooked({ db }: UnitOfWork, beforeMs: number): Promise<boolean> {
  const earlier = await imported.read(db);
  const isOld = ({ description, createdAt }: JsonObject): boolean =>
    Boolean(description) && !(Date.parse(String(createdAt)) >= beforeMs);
  if (!earlier?.unbooked.some(isOld)) return false;
  const unbooked = earlier.unbooked.map((record) => (isOld(record) ? { ...record, description: "" } : record));
  await imported.write(db, { ...earlier, unbooked });
  return true;
}

/** A page of the text that no stored task has. Gives false if none is old enough. */
async function dropLooseText(unit: UnitOfWork, beforeMs: number): Promise<boolean> {
  return (
    (await dropRunBodies(unit, beforeMs)) ||
    (await eraseQuotes(unit.db, beforeMs)) ||
    (await eraseStrays(unit.db, beforeMs)) ||
    (await eraseStrayMemos(unit.db, beforeMs)) ||
    (await eraseUnbooked(unit, beforeMs)) ||
    deleteLooseEvents(unit.db, beforeMs)
  );
}

/** One page of a sweep, so that no transaction is long. Gives where the next page starts, or null after the last. */
export async function prune(unit: UnitOfWork, after: number): Promise<number | null> {
  const { retentionDays } = await unit.settings();
  if (retentionDays === 0) return null;
  const beforeMs = unit.nowMs - retentionDays * DAY_MS;
  if (after === 0 && (await dropLooseText(unit, beforeMs))) return isUnwiped.write(unit.db, true).then(() => 0);
  const page = await listStale(unit.db, beforeMs, after);
  for (const { task } of page) {
    if (await isNeeded(unit, task)) continue;
    await eraseTask(unit, task);
    await isUnwiped.write(unit.db, true);
  }
  const last = page.at(-1);
  if (last) return last.seq;
  // An answer may show a task that had long stopped changing, so it goes as soon as it may no longer be asked for.
  await forgetReplies(unit.db, unit.nowMs - DAY_MS);
  await unit.putJob("prune", "bodies", unit.nowMs + HOUR_MS);
  return null;
}
