// Forgets what was kept only for idempotency, once no repeat could do anything. It runs whatever the retention is.

import { countApprovals } from "../../approval/queries.js";
import { deleteRefusals } from "../../feed/queries.js";
import { deleteOldDeliveries } from "../../feed/webhook/queries.js";
import { forgetReadMail } from "../../message/mailbox.js";
import { findMessage, listAfter, updateMessage } from "../../message/queries.js";
import type { MessageRecord } from "../../message/types.js";
import { fact } from "../../store/facts.js";
import { findTask } from "../../task/queries.js";
import { closesAtMs } from "../../task/task.js";
import { isDecline } from "../inbound/decline.js";
import { dropBody, forgetMessage } from "../inbound/quarantine.js";
import { forgetInvites } from "../peer/invites.js";
import type { UnitOfWork } from "../unit.js";
import { bookNextSweep, REMEMBERED_FOR_MS, SWEEP } from "./sweep-job.js";

const PAGE = 200;

/** The last message that a sweep has looked at. One that could not go yet has a job of its own. */
const sweptUpTo = fact<number>("sweptUpTo");

/** A task's messages stay as its record. The owner's no stays too, since nothing else would keep its repeat out. */
async function forget(unit: UnitOfWork, message: MessageRecord): Promise<void> {
  const { id, direction, type, state, taskKey } = message;
  if (isDecline(message)) return unit.cancelJob("send", id).then(() => forgetMessage(unit, id));
  if (direction === "out" || state === "waiting" || state === "unreadable") return;
  if (state === "denied" && (await countApprovals(unit.db, { about: id, status: "denied" })) > 0) return;
  // A refused request may have been stored under the key of a task that was never made.
  const task = taskKey === null ? null : await findTask(unit.db, { key: taskKey });
  if (!task || (state === "ignored" && type === null)) return forgetMessage(unit, id);
  // Once its task has closed, no message about it counts.
  const untilMs = closesAtMs(task);
  if (unit.nowMs < untilMs) await unit.putJob("expire", id, untilMs);
  else await updateMessage(unit.db, id, { seenId: null });
}

/** One page, so that no transaction is long. */
async function sweep(unit: UnitOfWork): Promise<void> {
  const beforeMs = unit.nowMs - REMEMBERED_FOR_MS;
  const page = await listAfter(unit.db, (await sweptUpTo.read(unit.db)) ?? 0, PAGE);
  const firstYoung = page.findIndex(({ message }) => message.atMs >= beforeMs);
  const old = firstYoung === -1 ? page : page.slice(0, firstYoung);
  for (const { message } of old)
    if (message.taskKey !== null || !(await unit.hasJob("expire", message.id))) await forget(unit, message);
  const last = old.at(-1);
  if (last) await sweptUpTo.write(unit.db, last.seq);
  if (old.length === PAGE || (await deleteOldDeliveries(unit.db, beforeMs)))
    return unit.putJob("expire", SWEEP, unit.nowMs);
  await forgetInvites(unit, beforeMs);
  await forgetReadMail(unit.db, unit.nowMs, REMEMBERED_FOR_MS);
  await deleteRefusals(unit.db, beforeMs);
  await bookNextSweep(unit);
}

/** An `expire` job: the weekly sweep, or one message whose time has come. */
export async function expire(unit: UnitOfWork, subject: string): Promise<void> {
  if (subject === SWEEP) return sweep(unit);
  await dropBody(unit, subject, "ignored");
  const message = await findMessage(unit.db, { id: subject });
  if (message && message.atMs < unit.nowMs - REMEMBERED_FOR_MS) await forget(unit, message);
}
