// The owner's own deposits and withdrawals, and the check of the whole ledger.

import { type Problem, problem } from "../../base/error.js";
import { fromMicros } from "../../billing/amount.js";
import { book } from "../../billing/ledger.js";
import { keptMicros } from "../../billing/refund.js";
import type { Micros } from "../../billing/types.js";
import { replayJournal } from "../../billing/verify.js";
import type { Db } from "../../store/schema.js";
import { eachTask } from "../../task/queries.js";
import { hasEnded, needsHold } from "../../task/task.js";
import type { UnitOfWork } from "../unit.js";
import { costTo, holdOf, payerOf } from "./hold.js";
import { verifyInvoices } from "./invoices.js";

export async function moveOwnFunds(
  unit: UnitOfWork,
  type: "topup" | "withdraw",
  amountMicros: Micros,
  description?: string,
): Promise<void> {
  await book(unit.db, { id: unit.newId(), atMs: unit.nowMs, type, amountMicros, taskKey: null, memo: { description } });
  await unit.audit(`ledger_${type}`, { details: { amount: fromMicros(amountMicros) } });
}

/** Checks the journal against the stored balances, against what each task says was held, paid and charged, and against the invoices. */
export async function verifyFunds(db: Db): Promise<{ transfers: number; faults: Problem[] }> {
  const { transfers, faults, holds, payments, charges, credits } = await replayJournal(db);
  for await (const task of eachTask(db)) {
    const heldMicros = holds.get(task.key) ?? null;
    const dueMicros =
      task.budgetMicros !== null && needsHold(task, task.createdAtMs) ? costTo(task, holdOf(task)) : null;
    // An accepted result that nobody billed keeps its hold until the task closes, and loses it then.
    const holdRight = heldMicros === dueMicros || (heldMicros === null && hasEnded(task) && !task.bill);
    const paidMicros = keptMicros(task.bill) ?? undefined;
    const charge =
      paidMicros === undefined || payerOf(task) === null ? undefined : [payerOf(task), costTo(task, paidMicros)];
    if (!holdRight || payments.get(task.key) !== paidMicros || charges.get(task.key)?.join() !== charge?.join())
      faults.push(problem("ledger_task_wrong", { id: task.taskId }));
    for (const each of [holds, payments, charges]) each.delete(task.key);
  }
  for (const id of [...holds.keys(), ...payments.keys(), ...charges.keys()])
    faults.push(problem("ledger_task_wrong", { id }));
  return { transfers, faults: [...faults, ...(await verifyInvoices(db, credits))] };
}
