// What the `agent-network` program does where that is no command of ours.

import { join } from "node:path";
import { runAsOwner } from "../api/owner.js";
import { deadlineOf } from "../api/tasks/delegate.js";
import { resolveTask } from "../api/tasks/resolve.js";
import { oneOf } from "../base/arguments.js";
import { fail, NodeError } from "../base/error.js";
import { isObject, type JsonObject } from "../base/json/json.js";
import { checkId } from "../base/names.js";
import { iso } from "../base/time.js";
import { parseAmount } from "../billing/amount.js";
import { totalMicros } from "../billing/bill.js";
import { listTransactions } from "../billing/ledger.js";
import { notes } from "../catalogue/notes.js";
import { fill } from "../catalogue/phrase.js";
import { settleByHand } from "../engine/money/bills.js";
import { hurryOutbox } from "../engine/outbound/outbox.js";
import { adoptTask } from "../engine/setup/import-workspace.js";
import { findMessage } from "../message/queries.js";
import { TRAITS } from "../protocol/agent-network/codec/names.js";
import { readPart } from "../protocol/agent-network/workspace/read.js";
import { readStoredTask } from "../protocol/agent-network/workspace/task.js";
import { sendWhatIsDue } from "../runtime/background.js";
import type { Context } from "../runtime/context.js";
import { findTask } from "../task/queries.js";
import { DEFAULT_DURATION_MS } from "../task/task.js";
import type { Role } from "../task/types.js";
import { checkAmount, checkPaid, say } from "./send.js";

interface TaskDraft {
  title: string;
  description: string;
  budget: number;
  deadline: string | undefined;
  counterpartyId: string;
  counterpartyName: string;
  role: string;
}

/** Stores a task, and neither sends it nor holds anything for it. */
export function createTask(
  context: Context,
  { budget, deadline, role, counterpartyId, ...words }: TaskDraft,
): Promise<string> {
  return context.engine.run(async (unit) => {
    const [taskId, now] = [unit.newId(), iso(unit.nowMs)];
    const record = {
      taskId,
      role: oneOf("--role", role, ["requester", "provider"]),
      status: "pending",
      ...words,
      requirements: [],
      budgetLimit: budget,
      deadline: iso(deadline === undefined ? unit.nowMs + DEFAULT_DURATION_MS : deadlineOf(deadline, unit.nowMs)),
      counterpartyId: counterpartyId && checkId(counterpartyId),
      createdAt: now,
      updatedAt: now,
      result: null,
      bill: null,
      timeline: [{ time: now, event: "created", note: fill(notes.created, context.lang) }],
    };
    await adoptTask(unit, readStoredTask(record, unit.nowMs), TRAITS);
    await unit.audit("task_drafted", { taskId, details: { role } });
    return taskId;
  });
}

/** Gives the mail's Message-ID, or null if it went by HTTP. Fails unless the message has gone out. */
export async function sendMail(
  context: Context,
  given: { to: string; subject: string; body: string },
): Promise<string | null> {
  const { store, engine, lifetime } = context;
  const { peerId, task, type } = await say(context, given);
  await engine.run(hurryOutbox, peerId);
  await lifetime.run((stop) => sendWhatIsDue(context, stop, { peerId }));
  const sent = await store.read(async (db) => {
    const filter = { peerId, taskKey: task?.key, direction: "out" } as const;
    // A bill may have gone inside the result.
    return (
      (await findMessage(db, { ...filter, type: type ?? undefined })) ??
      (type === "bill" ? findMessage(db, filter) : null)
    );
  });
  if (!sent) fail(task?.waitingFor === "owner" ? "task_not_ready" : "task_ended");
  if (sent.copies === 0 && sent.problem) throw new NodeError(sent.problem);
  return sent.transportId;
}

/** Settles a task's bill, once, and gives the transaction's id. A requester has paid as the bill arrived. */
export function settle(
  context: Context,
  type: "earn" | "spend",
  id: string,
  amount: string | undefined,
): Promise<string> {
  const amountMicros = amount === undefined ? null : parseAmount(amount);
  const role: Role = type === "earn" ? "provider" : "requester";
  return runAsOwner(context, "bill settle", async (unit, needsOwner) => {
    const { db } = unit;
    const task = await resolveTask(context, db, id, { role });
    const { bill, key: taskKey } = task;
    if (type === "earn" && bill?.status === "pending" && bill.offeredMicros === null) {
      checkAmount(amountMicros, totalMicros(bill) ?? 0);
      await needsOwner();
      await settleByHand(unit, taskKey, null);
    } else checkPaid(task, amountMicros);
    const [payment] = await listTransactions(db, 1, { taskKey });
    return payment?.id ?? fail("bill_decided");
  });
}

/** From the counts that an agent wrote into the task's file, or else from its bill. */
export async function tokenUsage(
  context: Context,
  id: string,
  folder: string,
): Promise<{ tokenCount: number; estimated: boolean }> {
  const file = await readPart(join(folder, "tasks", `${checkId(id)}.json`), (document) => document);
  const task = await context.store.read((db) => (file ? findTask(db, { taskId: id }) : resolveTask(context, db, id)));
  for (const record of [file, task?.record]) {
    const { taskStartTokens: start, taskEndTokens: end } = isObject(record) ? record : ({} as JsonObject);
    if (typeof start !== "number" || typeof end !== "number") continue;
    return Number.isSafeInteger(end - start) && end > start
      ? { tokenCount: end - start, estimated: false }
      : fail("field_invalid", { field: "taskEndTokens", value: end });
  }
  const { tokenCount, estimated = false } = task?.bill?.lines ?? {};
  return tokenCount ? { tokenCount, estimated } : fail("usage_unrecorded", { id });
}
