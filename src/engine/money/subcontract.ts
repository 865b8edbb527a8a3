// The money of a task that hires: what its subtasks take from its budget, and how its bill passes their cost on.

import assert from "node:assert";
import { toMicros } from "../../billing/amount.js";
import { newBill } from "../../billing/bill.js";
import { reworked } from "../../billing/earning.js";
import { calculateBill, costOf, passingOn, tokensFor } from "../../billing/price.js";
import { hiredIn, keepProvable, signBill, subcontractedMicros } from "../../billing/tree.js";
import type { Bill, Hired, Micros, Price, Usage } from "../../billing/types.js";
import { readIdentity } from "../../settings/queries.js";
import { DEFAULTS } from "../../settings/table.js";
import { subtasksOf } from "../../task/queries.js";
import { needsHold } from "../../task/task.js";
import type { Task } from "../../task/types.js";
import type { UnitOfWork } from "../unit.js";
import { ownPrice } from "./allowance.js";
import { holdOf } from "./hold.js";

/** The price at which subtasks count as tokens against the allowances. A provider that works for free has them too. */
export function exchangePrice(task: Task): Price {
  const price = ownPrice(task);
  return price.ratePerKToken > 0 ? price : { ratePerKToken: DEFAULTS.ratePerKToken, profitMargin: price.profitMargin };
}

export function paidFor(subtasks: readonly Task[]): Micros {
  return subtasks.reduce((sum, { bill }) => sum + (bill?.paidMicros ?? 0), 0);
}

/** What has been paid for them, and the most that may yet be. */
export function committedTo(subtasks: readonly Task[], nowMs: number): Micros {
  const holds = subtasks.map((each) => (needsHold(each, nowMs) ? holdOf(each) : 0));
  return holds.reduce((sum, hold) => sum + hold, paidFor(subtasks));
}

/** An attempt at a task, as far as money goes. */
export interface Spending {
  /** All that the attempt and the task's subtasks may take together, in tokens. */
  ceilingTokens: number;
  /** What the attempt has used by itself so far. */
  usedTokens: number;
}

/** What is left for further holds, by the requester's budget and by the allowances. */
export function roomForSubtasks(task: Task, { ceilingTokens, usedTokens }: Spending, committedMicros: Micros): Micros {
  const allowed = costOf(Math.max(ceilingTokens - usedTokens, 0), exchangePrice(task));
  const ownMicros = costOf(usedTokens + (task.spent?.tokenCount ?? 0), ownPrice(task));
  const budgeted = task.budgetMicros === null ? allowed : task.budgetMicros - ownMicros;
  return Math.max(Math.min(allowed, budgeted) - committedMicros, 0);
}

/** What the subtasks leave of an attempt's ceiling for its own tokens. */
export function tokensBeside(task: Task, ceilingTokens: number, committedMicros: Micros): number {
  return Math.max(ceilingTokens - tokensFor(committedMicros, exchangePrice(task)), 0);
}

/** Only a requester that has sent a chain reads a signed bill, and only a tree has use for one. */
async function withSignature(unit: UnitOfWork, { chain }: Task, bill: Bill, hired: Hired[]): Promise<Bill> {
  if (!chain || (hired.length === 0 && chain.parentReference === undefined)) return bill;
  const [{ agentId, signingKey: publicKey }, { name: agentName }] = [
    await readIdentity(unit.db),
    await unit.settings(),
  ];
  const privateKey = await unit.vault.read(unit.db, "signingKey");
  assert(privateKey, "a node has a key");
  return { ...bill, signed: signBill(bill.lines, chain, hired, { agentId, agentName, publicKey, privateKey }) };
}

const withoutProof = (hired: Hired[]): Hired[] => hired.map(({ signed: _, ...rest }) => rest);

/** A revision lists the same subtasks. One that passes nothing on lists them without their bills. */
export function signRevision(unit: UnitOfWork, task: Task, bill: Bill, earlier: Bill): Promise<Bill> {
  const hired = hiredIn(earlier.signed);
  return withSignature(unit, task, bill, bill.lines.subcontracted ? hired : withoutProof(hired));
}

/**
 * The bill of a task's work. What was paid for subtasks is passed on at cost where their signed bills prove it to a
 * requester that can check them. The rest is billed as the tokens that it would buy, which is no more than a claim.
 */
export async function billFor(unit: UnitOfWork, task: Task, usage: Usage): Promise<Bill> {
  const [price, subtasks] = [ownPrice(task), await subtasksOf(unit.db, task)];
  const all = subtasks
    .filter(({ status, bill }) => status === "completed" || bill?.paidMicros)
    .map(({ peerName: agentName, bill }): Hired => {
      const paidMicros = bill?.paidMicros ?? 0;
      return { agentName, paidMicros, signed: bill?.status === "approved" ? bill.signed : undefined };
    });
  const hired = task.chain ? keepProvable(all, task.chain) : [];
  const provenMicros = subcontractedMicros(hired);
  const lines = passingOn(calculateBill(usage, price), provenMicros, paidFor(subtasks) - provenMicros);
  // Work that counts its own tokens may have gone on as if it had hired nobody.
  const isOver = paidFor(subtasks) > 0 && toMicros(lines.totalAmount ?? 0) > (task.budgetMicros ?? Infinity);
  const within = (isOver && reworked({ lines }, { mostMicros: task.budgetMicros ?? 0 })) || lines;
  const listed = within.subcontracted === lines.subcontracted ? hired : withoutProof(hired);
  return withSignature(unit, task, newBill(within, unit.nowMs), listed);
}
