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
  why: Problem;
}

export interface Allowance {
  /** What the task may use. */
  maxTokens: number;
  /** The allowance that leaves it less than its budget pays for, if any does. */
  tightest: Problem | null;
  /** Other work may yet take some of those tokens, so a runner should not start on them now. */
  mustWait: boolean;
}

/** In tokens at the task's price. */
async function creditFor(db: Db, task: Terms, maxPeerBalance: number): Promise<number | null> {
  const balanceMicros = (await netEarnedFrom(db, task.peerId)) + (await owedBy(db, task.peerId));
  return tokensWithin(Math.max(toMicros(maxPeerBalance) - balanceMicros, 0), ownPrice(task));
}

export async function allowanceFor(db: Db, task: Terms & Pick<Task, "spent">, nowMs: number): Promise<Allowance> {
  const settings = await readSettings(db);
  const [used, reserved] = [await usageOfDay(db, nowMs), await reservations(db, task.key)];
  const sum = (rows: typeof used, peerId?: string): number =>
    rows.reduce((total, row) => ((peerId ?? row.peerId) === row.peerId ? total + row.tokens : total), 0);
  const credit = supports(task.traits, "bills") ? await creditFor(db, task, settings.maxPeerBalance) : null;
  const limits: Limit[] = [
    {
      left: settings.maxTokensPerPeerPerDay - sum(used, task.peerId),
      reserved: sum(reserved, task.peerId),
      why: problem("allowance_peer_day", { limit: settings.maxTokensPerPeerPerDay }),
    },
    {
      left: settings.maxTokensPerDay - sum(used),
      reserved: sum(reserved),
      why: problem("allowance_day", { limit: settings.maxTokensPerDay }),
    },
    {
      left: credit ?? Number.POSITIVE_INFINITY,
      reserved: sum(reserved, task.peerId),
      why: problem("allowance_balance", { limit: settings.maxPeerBalance }),
    },
  ];
  const inAll = tokensWithin(task.budgetMicros, ownPrice(task)) ?? settings.maxTokensWithoutBudget;
  const paidFor = inAll - (task.spent?.tokenCount ?? 0);
  const least = limits.reduce((one, other) => (other.left < one.left ? other : one));
  const maxTokens = Math.max(Math.min(paidFor, least.left), 0);
  return {
    maxTokens,
    tightest: least.left < paidFor ? least.why : null,
    mustWait: maxTokens > 0 && limits.some(({ left, reserved }) => left - reserved < maxTokens),
  };
}

/** The allowance that leaves a task nothing at all, if one does. */
export function exhausted({ maxTokens, tightest }: Allowance): Problem | null {
  return maxTokens === 0 ? tightest : null;
}
