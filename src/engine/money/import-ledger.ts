// Takes in a workspace's ledger: each transaction once, and an opening entry for what its balance has beyond them.

import { type Problem, problem } from "../../base/error.js";
import type { Transfer } from "../../billing/accounts.js";
import { formatMicros } from "../../billing/amount.js";
import { newBill, settled } from "../../billing/bill.js";
import { balances, book, listTransactions } from "../../billing/ledger.js";
import { findTask, saveTask } from "../../task/queries.js";
import { noteEarned } from "../../workspace/queries.js";
import type { Books, Entry, Imported } from "../../workspace/types.js";
import type { UnitOfWork } from "../unit.js";

type Movement = Pick<Transfer, "type" | "amountMicros">;

function isIncoming({ type }: Movement): boolean {
  return type === "topup" || type === "earn";
}

function net(movements: Movement[]): number {
  return movements.reduce((sum, each) => sum + (isIncoming(each) ? each.amountMicros : -each.amountMicros), 0);
}

/** We choose the ids of the tasks that we pay for, so only income needs its peer to be told apart. */
function paymentOf({ type, taskId, peerId }: { type: string; taskId?: string | null; peerId?: string }): string | null {
  return taskId && (type === "spend" || type === "earn") ? `${type} ${taskId} ${type === "earn" ? peerId : ""}` : null;
}

/** Marks a payment's task as paid, so that a bill which comes again is not. Gives the task's key if it did. */
async function markPaid(
  unit: UnitOfWork,
  { type, taskId, peerId, amountMicros, lines }: Entry,
  atMs: number,
): Promise<string | null> {
  if (taskId === null || (type !== "spend" && type !== "earn")) return null;
  const role = type === "spend" ? "requester" : "provider";
  const task = await findTask(unit.db, { taskId, role, peerId: (role === "provider" && peerId) || undefined });
  if (!task && role === "provider") await noteEarned(unit.db, peerId, taskId);
  if (!task?.isDormant || task.bill?.paidMicros != null) return null;
  const bill = settled(task.bill ?? newBill(lines, atMs), amountMicros, atMs);
  await saveTask(unit.db, { ...task, status: "completed", slot: null, bill }, task);
  return task.key;
}

async function bookOpening(unit: UnitOfWork, changeMicros: number, atMs: number): Promise<void> {
  if (changeMicros === 0) return;
  const type = changeMicros > 0 ? "topup" : "withdraw";
  const memo = { isOpening: true };
  await book(unit.db, { id: unit.newId(), atMs, type, amountMicros: Math.abs(changeMicros), taskKey: null, memo });
}

export async function adoptBooks(
  unit: UnitOfWork,
  books: Books,
): Promise<{ count: number; warnings: Problem[]; leftOver: Omit<Imported, "digests"> }> {
  const journal = await listTransactions(unit.db, Number.MAX_SAFE_INTEGER);
  const known = new Set(journal.map(({ id }) => id));
  const entries = books.entries.filter(({ isCompleted, isOpening }) => isCompleted && !isOpening);
  // An agent that still runs the scripts may have booked there what the node has paid or earned here.
  const ours = new Set(
    journal.filter(({ memo }) => !memo.record).map(({ type, memo }) => paymentOf({ type, ...memo })),
  );
  const isOurs = (entry: Entry): boolean => paymentOf(entry) !== null && ours.has(paymentOf(entry));
  const unknown = entries.filter(({ id }) => !known.has(id));
  const fresh = unknown.filter((entry) => !isOurs(entry));
  const balanceMicros = Math.max(books.balanceMicros, 0);
  const differenceMicros = balanceMicros - net(entries) - net(journal.filter(({ memo }) => memo.isOpening));

  // Funds never go below zero here, so the opening entry also covers the lowest point, and a last one takes that back.
  let [runningMicros, lowestMicros] = [(await balances(unit.db)).availableMicros, 0];
  for (const entry of fresh) {
    runningMicros += net([entry]);
    lowestMicros = Math.min(lowestMicros, runningMicros);
  }
  const openingMicros = Math.max(differenceMicros, -lowestMicros);
  await bookOpening(unit, openingMicros, fresh[0]?.atMs ?? unit.nowMs);
  for (const entry of fresh) {
    const { id, type, amountMicros, taskId, peerId, peerName, description, lines, record } = entry;
    const atMs = entry.atMs ?? unit.nowMs;
    const isPayment = type === "spend" || type === "earn";
    const memo = { description, record, ...(isPayment && { taskId: taskId ?? undefined, peerId, peerName, lines }) };
    await book(unit.db, { id, atMs, type, amountMicros, taskKey: await markPaid(unit, entry, atMs), memo });
  }
  await bookOpening(unit, differenceMicros - openingMicros, unit.nowMs);

  const unbooked = books.entries.filter(({ isCompleted }) => !isCompleted).map(({ record }) => record);
  const earnedMicros = net(entries.filter(isIncoming));
  const spentMicros = -net(entries.filter((each) => !isIncoming(each)));
  const warnings = [
    differenceMicros !== 0 && problem("opening_booked", { amount: formatMicros(differenceMicros) }),
    books.balanceMicros < 0 && problem("balance_below_zero", { amount: formatMicros(books.balanceMicros) }),
    unknown.length > fresh.length && problem("payments_booked_here", { count: unknown.length - fresh.length }),
    unbooked.length > 0 && problem("transactions_unbooked", { count: unbooked.length }),
  ];
  return {
    count: fresh.length,
    warnings: warnings.filter((warning) => warning !== false),
    leftOver: {
      earnedOffsetMicros: (books.earnedMicros ?? earnedMicros) - earnedMicros,
      spentOffsetMicros: (books.spentMicros ?? spentMicros) - spentMicros,
      unbooked,
    },
  };
}
