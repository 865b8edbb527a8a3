import { problem } from "../../base/error.js";
import { isOpen, voidBill } from "../../billing/bill.js";
import { getTask } from "../../task/queries.js";
import { closesAtMs, type TaskDecision } from "../../task/task.js";
import type { UnitOfWork } from "../unit.js";
import { advance, catchUp, unchanged, withBill } from "./advance.js";

/** A task's one timer: first its deadline, then its closing. */
export async function fireTimer(unit: UnitOfWork, key: string): Promise<void> {
  const task = await catchUp(unit, await getTask(unit.db, key), unit.nowMs);
  if (unit.nowMs < closesAtMs(task)) {
    await advance(unit, task, unchanged(task));
    return;
  }
  const closed: TaskDecision = { task, notes: [{ name: "closed" }] };
  await advance(unit, task, isOpen(task.bill) ? withBill(closed, voidBill(task.bill, problem("task_closed"))) : closed);
}
