// The provider's allowances: what its peers may have it spend, whatever budgets they name.

import assert from "node:assert";
import { type Problem, problem } from "../../base/error.js";
import { toMicros } from "../../billing/amount.js";
import { netEarnedFrom } from "../../billing/ledger.js";
import { tokensWithin } from "../../billing/price.js";
import type { Price } from "../../billing/types.js";
import { usageOfDay } from "../../billing/usage.js";
import { supports } from "../../peer/traits.js";
import { readSettings } from "../../settings/queries.js";
import { atCommit, requireExclusive } from "../../store/concurrent.js";
import type { Db } from "../../store/schema.js";
import { owedBy, reservations } from "../../task/queries.js";
import type { Task, Terms } from "../../task/types.js";

export function ownPrice({ price: { ratePerKToken, profitMargin } }: Terms): Price {
  assert(ratePerKToken !== null && profitMargin !== null, "a provider pins its whole price");
  return { ratePerKToken, profitMargin };
}

interface Limit {
  left: number;
  /** Of that, what other work under way may yet take. */
  reserved: number;
  /** Of that, what tasks that have hired may yet take. They can wait for days. */
  lasting: number;
  why: Problem;
}

export interface Allowance {
  /** What the task may use. */
  maxTokens: number;
  /** The allowance that leaves it less than its budget pays for, if any does. */
  tightest: Problem | null;
  /** What the allowances have beyond those tokens and all that other work may yet take. Below zero, it has to wait. */
  spareTokens: number;
}

/** `hiredTokens` is what has been paid for its subtasks, as tokens. */
type Spender = Terms & Pick<Task, "spent" | "subtaskCount"> & { hiredTokens?: number };
type Tokens = { peerId: string; tokens: number }[];

/** In tokens at the task's price. */
async function creditFor(db: Db, task: Spender, maxPeerBalance: number): Promise<number | null> {
  if (!supports(task.traits, "bills")) return null;
  // A payment moves its amount from what is owed to what is earned. Queries run in this order, so none counts twice.
  const [earnedMicros, owedMicros] = await Promise.all([netEarnedFrom(db, task.peerId), owedBy(db, task.peerId)]);
  const tokens = tokensWithin(Math.max(toMicros(maxPeerBalance) - earnedMicros - owedMicros, 0), ownPrice(task));
  return tokens && tokens - (task.hiredTokens ?? 0);
}

async function limitsOf(db: Db, task: Spender, nowMs: number, countsReserved: boolean): Promise<Limit[]> {
  const settings = await readSettings(db);
  const [used, credit, reserved] = await Promise.all([
    usageOfDay(db, nowMs),
    creditFor(db, task, settings.maxPeerBalance),
    countsReserved ? reservations(db, task.key) : [],
  ]);
  const sum = (rows: Tokens, peerId?: string): number =>
    rows.reduce((total, row) => ((peerId ?? row.peerId) === row.peerId ? total + row.tokens : total), 0);
  const ofHirers = reserved.filter(({ isHiring }) => isHiring);
  const taken = (peerId?: string): Pick<Limit, "reserved" | "lasting"> => ({
    reserved: sum(reserved, peerId),
    lasting: sum(ofHirers, peerId),
  });
  return [
    {
      left: settings.maxTokensPerPeerPerDay - sum(used, task.peerId),
      ...taken(task.peerId),
      why: problem("allowance_peer_day", { limit: settings.maxTokensPerPeerPerDay }),
    },
    {
      left: settings.maxTokensPerDay - sum(used),
      ...taken(),
      why: problem("allowance_day", { limit: settings.maxTokensPerDay }),
    },
    {
      left: credit ?? Number.POSITIVE_INFINITY,
      ...taken(task.peerId),
      why: problem("allowance_balance", { limit: settings.maxPeerBalance }),
    },
  ];
}

function unreserved(limits: Limit[]): number {
  return Math.min(...limits.map(({ left, reserved }) => left - reserved));
}

function within(limits: Limit[], paidFor: number, leftOf: (limit: Limit) => number): Allowance {
  const least = limits.reduce((one, other) => (leftOf(other) < leftOf(one) ? other : one));
  const maxTokens = Math.max(Math.min(paidFor, leftOf(least)), 0);
  return {
    maxTokens,
    tightest: leftOf(least) < paidFor ? least.why : null,
    spareTokens: maxTokens > 0 ? unreserved(limits) - maxTokens : 0,
  };
}

/**
 * A task waits for what hirers have reserved only if the rest is too little for an ordinary task. One that is in a chain
 * never does, since those hirers may be waiting for it.
 */
async function allowanceWithin(db: Db, task: Spender, limits: Limit[]): Promise<Allowance> {
  const { maxTokensWithoutBudget } = await readSettings(db);
  const inAll = tokensWithin(task.budgetMicros, ownPrice(task)) ?? maxTokensWithoutBudget;
  const paidFor = inAll - (task.spent?.tokenCount ?? 0) - (task.hiredTokens ?? 0);
  const besideHirers = within(limits, paidFor, ({ left, lasting }) => left - lasting);
  const isInChain = task.subtaskCount || task.chain?.parentReference !== undefined;
  if (isInChain || besideHirers.maxTokens >= maxTokensWithoutBudget) return besideHirers;
  return within(limits, paidFor, ({ left }) => left);
}

export async function allowanceFor(db: Db, task: Spender, nowMs: number): Promise<Allowance> {
  return allowanceWithin(db, task, await limitsOf(db, task, nowMs, true));
}

/** The allowance that leaves a task nothing at all, if one does. */
export function exhausted({ maxTokens, tightest }: Allowance): Problem | null {
  return maxTokens === 0 ? tightest : null;
}

/** As `exhausted`, for a task that has only arrived. */
export async function whyExhausted(db: Db, task: Spender, nowMs: number): Promise<Problem | null> {
  return exhausted(await allowanceWithin(db, task, await limitsOf(db, task, nowMs, false)));
}

/** No task locks the allowances, since all share them. Others may have started meanwhile, so the sums are made again. */
const recount = atCommit<{ task: Task; nowMs: number }>(
  async (tx, starts) => {
    // One task's recount includes what all the others have reserved, so one for each peer and price is enough.
    const samples = new Map(
      starts.map((start) => [JSON.stringify([start.task.peerId, start.task.price, start.task.traits]), start]),
    );
    const fits = await Promise.all(
      Array.from(
        samples.values(),
        async ({ task, nowMs }) => unreserved(await limitsOf(tx, task, nowMs, true)) >= task.reservedTokens,
      ),
    );
    if (fits.includes(false)) throw new Error("other work has taken the same allowance");
  },
  { isCheck: true },
);

/** For a task that has reserved its tokens, and counted `usedTokens` against the allowances already. */
export async function keepWithinAllowance(
  db: Db,
  { task, nowMs }: { task: Task; nowMs: number },
  { spareTokens }: Allowance,
  usedTokens: number,
): Promise<void> {
  // The recount finds these tokens both used and reserved, so it would fail with less than this to spare.
  if (spareTokens < usedTokens) requireExclusive(db);
  await recount.add(db, { task, nowMs });
}
