import { problem } from "../../base/error.js";
import { isOpen, voidBill } from "../../billing/bill.js";
import { getTask } from "../../task/queries.js";
import { closesAtMs } from "../../task/task.js";
import type { TaskDecision } from "../../task/types.js";
import type { Step } from "../engine.js";
import { advance, catchUp, unchanged, withBill } from "./advance.js";

/** A task's one timer: first its deadline, then its closing. */
export async function fireTimer(step: Step, key: string): Promise<void> {
  const task = await catchUp(step, await getTask(step.db, key), step.nowMs);
  if (step.nowMs < closesAtMs(task)) {
    await advance(step, task, unchanged(task));
    return;
  }
  const closed: TaskDecision = { task, notes: [{ name: "closed" }] };
  await advance(step, task, isOpen(task.bill) ? withBill(closed, voidBill(task.bill, problem("task_closed"))) : closed);
}
