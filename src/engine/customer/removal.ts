// A customer leaves. Its access ends in one commit, and its texts and records then go a page at a time. The books stay.

import { fail } from "../../base/error.js";
import { HOUR_MS } from "../../base/time.js";
import { customerFunds } from "../../billing/ledger.js";
import { Partition } from "../../customer/data.js";
import { checkCustomer, markRemoved } from "../../customer/queries.js";
import { listWebhooks } from "../../feed/webhook/queries.js";
import { listSchedules } from "../../schedule/queries.js";
import { deleteTokensOf } from "../../settings/tokens.js";
import { findTask, listStale } from "../../task/queries.js";
import { OPEN_STATUSES } from "../../task/task.js";
import { listRuns } from "../../workflow/queries.js";
import { unpair } from "../desk/bots.js";
import { dropRunBodies, eraseTask } from "../retention/erase.js";
import { isNeeded, isUnwiped } from "../retention/retention.js";
import { removeSchedule } from "../schedule/schedules.js";
import type { UnitOfWork } from "../unit.js";
import { removeWebhook } from "../webhook/webhooks.js";
import { bookClearing, LEAVING } from "./data.js";

const FOR_EVER = Number.MAX_SAFE_INTEGER;

export async function removeCustomer(unit: UnitOfWork, given: string): Promise<string> {
  const { db, nowMs } = unit;
  const customerId = await checkCustomer(db, given);
  const isBusy =
    (await findTask(db, { customerId, statuses: OPEN_STATUSES })) ||
    (await listRuns(db, { customerId, status: "running" }, 1)).length > 0 ||
    (await customerFunds(db, customerId, "")).heldMicros > 0;
  if (isBusy) fail("customer_busy", { id: customerId });
  for (const { name } of await listSchedules(db, { customerId })) await removeSchedule(unit, name);
  for (const webhook of await listWebhooks(db, { customerId })) await removeWebhook(unit, webhook);
  await deleteTokensOf(db, { customerId });
  await unpair(unit, (user) => user.customerId === customerId);
  await (await Partition.forOwner(db, customerId)).removeAll();
  await markRemoved(db, customerId, nowMs);
  await bookClearing(unit, customerId, 0);
  await unit.putJob("prune", LEAVING + customerId, nowMs);
  await unit.audit("customer_removed", { customerId });
  return customerId;
}

/** One page. Gives where the next starts, or null after the last. A text that a message still needs goes in a later round. */
async function erasePage(unit: UnitOfWork, customerId: string, after: number): Promise<number | null> {
  await isUnwiped.write(unit.db, true);
  if (await dropRunBodies(unit, FOR_EVER, customerId)) return after;
  const page = await listStale(unit.db, FOR_EVER, after, customerId);
  for (const { task } of page) if (!(await isNeeded(unit, task))) await eraseTask(unit, task);
  const last = page.at(-1);
  if (last) return last.seq;
  const isUnfinished = (await listStale(unit.db, FOR_EVER, 0, customerId)).length > 0;
  if (isUnfinished) await unit.putJob("prune", LEAVING + customerId, unit.nowMs + HOUR_MS);
  return null;
}

export function erasing(customerId: string): (unit: UnitOfWork, after: number) => Promise<number | null> {
  return (unit, after) => erasePage(unit, customerId, after);
}
