// The owner's own deposits and withdrawals, and the check of the whole ledger.

import { type Problem, problem } from "../../base/error.js";
import { fromMicros } from "../../billing/amount.js";
import { book } from "../../billing/ledger.js";
import { holdFor } from "../../billing/price.js";
import type { Micros } from "../../billing/types.js";
import { replayJournal } from "../../billing/verify.js";
import type { Db } from "../../store/schema.js";
import { eachTask } from "../../task/queries.js";
import { hasEnded, needsHold } from "../../task/task.js";
import type { UnitOfWork } from "../unit.js";

export async function moveOwnFunds(
  unit: UnitOfWork,
  type: "topup" | "withdraw",
  amountMicros: Micros,
  description?: string,
): Promise<void> {
  await book(unit.db, { id: unit.newId(), atMs: unit.nowMs, type, amountMicros, taskKey: null, memo: { description } });
  await unit.audit(`ledger_${type}`, { details: { amount: fromMicros(amountMicros) } });
}

/** Checks the journal against the stored balances, and against what each task says was held and paid. */
export async function verifyFunds(db: Db): Promise<{ transfers: number; faults: Problem[] }> {
  const { transfers, faults, holds, payments } = await replayJournal(db);
  for await (const task of eachTask(db)) {
    const heldMicros = holds.get(task.key) ?? null;
    const dueMicros =
      task.budgetMicros !== null && needsHold(task, task.createdAtMs) ? holdFor(task.budgetMicros) : null;
    // An accepted result that nobody billed keeps its hold until the task closes, and loses it then.
    const holdRight = heldMicros === dueMicros || (heldMicros === null && hasEnded(task) && !task.bill);
    const paymentRight = (payments.get(task.key) ?? null) === (task.bill?.paidMicros ?? null);
    if (!holdRight || !paymentRight) faults.push(problem("ledger_task_wrong", { id: task.taskId }));
    holds.delete(task.key);
    payments.delete(task.key);
  }
  for (const id of [...holds.keys(), ...payments.keys()]) faults.push(problem("ledger_task_wrong", { id }));
  return { transfers, faults };
}
