import { type Explanation, explain } from "../../base/error.js";
import { iso } from "../../base/time.js";
import { CURRENCY, fromMicros, parseAmount } from "../../billing/amount.js";
import { balances, listTransactions, type Transfer } from "../../billing/ledger.js";
import { moveOwnFunds, verifyFunds } from "../../engine/funds.js";
import type { Db } from "../../store/schema.js";
import { type Limited, limitOf } from "../arguments.js";
import type { Context } from "../context.js";

export interface Funds {
  /** Includes what is held. */
  balance: number;
  held: number;
  available: number;
  currency: string;
  totalEarned: number;
  totalSpent: number;
}

export interface TransactionView {
  txId: string;
  type: Transfer["type"];
  amount: number;
  taskId: string | null;
  counterpartyId: string | null;
  counterpartyName: string | null;
  description: string;
  tokenCount: number | null;
  ratePerKToken: number | null;
  profitAmount: number | null;
  profitMargin: number | null;
  status: "completed";
  createdAt: string;
  settledAt: string;
}

export interface LedgerView extends Funds {
  transactions: TransactionView[];
}

export async function viewFunds(db: Db): Promise<Funds> {
  const { availableMicros, heldMicros, earnedMicros, spentMicros } = await balances(db);
  return {
    balance: fromMicros(availableMicros + heldMicros),
    held: fromMicros(heldMicros),
    available: fromMicros(availableMicros),
    currency: CURRENCY,
    totalEarned: fromMicros(earnedMicros),
    totalSpent: fromMicros(spentMicros),
  };
}

function viewTransaction({ id, type, amountMicros, atMs, memo }: Transfer): TransactionView {
  return {
    txId: id,
    type,
    amount: fromMicros(amountMicros),
    taskId: memo.taskId ?? null,
    counterpartyId: memo.peerId ?? null,
    counterpartyName: memo.peerName ?? null,
    description: memo.description ?? "",
    tokenCount: memo.lines?.tokenCount ?? null,
    ratePerKToken: memo.lines?.ratePerKToken ?? null,
    profitAmount: memo.lines?.profitAmount ?? null,
    profitMargin: memo.lines?.profitMargin ?? null,
    status: "completed",
    createdAt: iso(atMs),
    settledAt: iso(atMs),
  };
}

async function viewLedger(db: Db, limit: number): Promise<LedgerView> {
  return { ...(await viewFunds(db)), transactions: (await listTransactions(db, limit)).map(viewTransaction) };
}

export class Ledger {
  readonly #context: Context;

  /** @internal */
  constructor(context: Context) {
    this.#context = context;
  }

  show(options: Limited = {}): Promise<LedgerView> {
    return this.#context.store.read((db) => viewLedger(db, limitOf(options)));
  }

  /** Gives the agent an allowance. Returns the new balances, with this transaction. */
  topup(amount: number | string): Promise<LedgerView> {
    return this.#move("topup", amount);
  }

  /** Takes allowance back. What is held for open tasks cannot be withdrawn. */
  withdraw(amount: number | string): Promise<LedgerView> {
    return this.#move("withdraw", amount);
  }

  /** Recomputes every balance from the journal, and checks each task's hold and payment against it. */
  async verify(): Promise<{ ok: boolean; entries: number; faults: Explanation[] }> {
    const { transfers, faults } = await this.#context.store.read(verifyFunds);
    return {
      ok: faults.length === 0,
      entries: transfers,
      faults: faults.map((fault) => explain(fault, this.#context.lang)),
    };
  }

  async #move(type: "topup" | "withdraw", amount: number | string): Promise<LedgerView> {
    const amountMicros = parseAmount(amount);
    return this.#context.engine.run(async (step) => {
      await moveOwnFunds(step, type, amountMicros);
      return viewLedger(step.db, 1);
    });
  }
}
