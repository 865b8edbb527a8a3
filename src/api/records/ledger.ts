import { type Dated, type Limited, limitOf, oneOf, spanOf } from "../../base/arguments.js";
import { type Explanation, explain } from "../../base/error.js";
import { parseAmount } from "../../billing/amount.js";
import { listTransactions, seqBehind, type TransactionFilter } from "../../billing/ledger.js";
import { moveOwnFunds, verifyFunds } from "../../engine/money/funds.js";
import { peerIdOf } from "../../peer/queries.js";
import type { Context } from "../../runtime/context.js";
import type { Db } from "../../store/schema.js";
import {
  type Funds,
  type LedgerView,
  type PeerBalanceView,
  type TransactionView,
  viewFunds,
  viewLedger,
  viewPeerBalances,
  viewTransaction,
} from "../../view/ledger.js";
import { confirmOwner } from "../owner.js";
import { type Page, type Paged, pageOf } from "../paging.js";
import { type CheckView, keepCheck, latestCheck, secretsProblem } from "./checks.js";

const EXPORT_PAGE = 1000;

const CSV_COLUMNS: (keyof TransactionView)[] = [
  "createdAt",
  "type",
  "amount",
  "counterpartyName",
  "counterpartyId",
  "taskId",
  "description",
  "tokenCount",
  "ratePerKToken",
  "profitMargin",
  "profitAmount",
  "status",
  "settledAt",
  "txId",
];

export interface LedgerScope extends Limited, Dated {
  /** `earn`, `spend`, `topup`, `withdraw` or `all`. */
  filter?: string;
  peer?: string;
}

async function filterOf(db: Db, { filter = "all", peer, ...dates }: LedgerScope): Promise<TransactionFilter> {
  const type = oneOf("filter", filter, ["all", "earn", "spend", "topup", "withdraw"]);
  return {
    ...spanOf(dates),
    type: type === "all" ? undefined : type,
    peerId: await peerIdOf(db, peer),
  };
}

export class Ledger {
  readonly #context: Context;

  /** @internal */
  constructor(context: Context) {
    this.#context = context;
  }

  show(options: LedgerScope = {}): Promise<LedgerView> {
    const { store, lang } = this.#context;
    return store.read(async (db) => viewLedger(db, limitOf(options), await filterOf(db, options), lang));
  }

  /** @internal */
  summary(): Promise<Funds & { peers: PeerBalanceView[] }> {
    return this.#context.store.read(async (db) => ({
      ...(await viewFunds(db)),
      peers: await viewPeerBalances(db, undefined),
    }));
  }

  /** @internal */
  page(options: LedgerScope & Paged): Promise<Page<TransactionView>> {
    const { store, lang } = this.#context;
    return store.scan(async (db) => {
      const filter = await filterOf(db, options);
      return pageOf(
        options,
        (limit, before) => listTransactions(db, limit, { ...filter, before }),
        ({ seq }) => seq,
        (transfer) => viewTransaction(transfer, lang),
      );
    });
  }

  /** @internal */
  latestCheck(): Promise<CheckView | null> {
    return latestCheck(this.#context, "ledger");
  }

  /** The transactions as CSV, oldest first. Without a `limit` it has them all. */
  async csv(options: LedgerScope = {}): Promise<string> {
    let text = "";
    for await (const piece of await this.csvPieces(options)) text += piece;
    return text;
  }

  /** @internal A wrong filter fails here, before any piece is asked for. What is booked meanwhile is left out. */
  async csvPieces(options: LedgerScope): Promise<AsyncIterable<string>> {
    const { store, lang } = this.#context;
    const { csvText } = await import("../../base/csv.js");
    const { filter, start } = await store.scan(async (db) => {
      const filter = await filterOf(db, options);
      return {
        filter: { ...filter, before: (await seqBehind(db, 0, filter)) + 1 },
        start: options.limit === undefined ? 0 : await seqBehind(db, limitOf(options), filter),
      };
    });
    // The journal only grows, so each page has a snapshot of its own, and a slow reader holds nothing.
    async function* pieces(): AsyncGenerator<string> {
      for (let after = start; ; ) {
        const transfers = await store.scan((db) => listTransactions(db, EXPORT_PAGE, filter, after));
        const rows = transfers.map((transfer) => viewTransaction(transfer, lang));
        yield csvText(rows, CSV_COLUMNS, after === start);
        if (transfers.length < EXPORT_PAGE) return;
        after = transfers.at(-1)?.seq ?? after;
      }
    }
    return pieces();
  }

  /** Gives the agent an allowance. Returns the new balances, with this transaction. */
  topup(amount: number | string, description?: string): Promise<LedgerView> {
    return this.#move("topup", amount, description);
  }

  /** Takes allowance back. What is held for open tasks cannot be withdrawn. */
  withdraw(amount: number | string, description?: string): Promise<LedgerView> {
    return this.#move("withdraw", amount, description);
  }

  /** Recomputes every balance from the journal, and checks each task's hold and payment against it. The master key must be right too. */
  async verify(): Promise<{ ok: boolean; entries: number; faults: Explanation[] }> {
    const { transfers, faults } = await this.#context.store.scan(verifyFunds);
    const locked = await secretsProblem(this.#context);
    if (locked) faults.push(locked);
    await keepCheck(this.#context, "ledger", transfers, faults);
    return {
      ok: faults.length === 0,
      entries: transfers,
      faults: faults.map((fault) => explain(fault, this.#context.lang)),
    };
  }

  async #move(type: "topup" | "withdraw", amount: number | string, description?: string): Promise<LedgerView> {
    const amountMicros = parseAmount(amount);
    if (type === "topup") await confirmOwner(this.#context, "ledger topup");
    return this.#context.engine.run(async (unit) => {
      await moveOwnFunds(unit, type, amountMicros, description);
      return viewLedger(unit.db, 1, {}, this.#context.lang);
    });
  }
}
