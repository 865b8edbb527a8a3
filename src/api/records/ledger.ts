// The node's funds, and their journal.

import { Readable } from "node:stream";
import { z } from "zod";
import { spanOf } from "../../base/arguments.js";
import { explain } from "../../base/error.js";
import { parseAmount } from "../../billing/amount.js";
import { CUSTOMERS_TYPES, SHOWN_TYPES, signOf } from "../../billing/kinds.js";
import { listTransactions, seqBehind, type TransactionFilter } from "../../billing/ledger.js";
import { checkAccount } from "../../customer/queries.js";
import { moveOwnFunds, verifyFunds } from "../../engine/money/funds.js";
import { peerIdOf } from "../../peer/queries.js";
import type { Context } from "../../runtime/context.js";
import type { Db } from "../../store/schema.js";
import { showCustomer } from "../../view/customer.js";
import { viewFunds, viewLedger, viewPeerBalances, viewTransaction } from "../../view/ledger.js";
import type { Funds, LedgerView, TransactionView } from "../../view/shapes/index.js";
import { amount, choice, DATES, flag, limit, local, optionalText, PAGING, text, whole } from "../fields.js";
import type { Checked } from "../input.js";
import { Download, operation } from "../operation.js";
import { pageOf } from "../paging.js";
import { keepCheck, latestCheck, secretsProblem } from "./checks.js";

const EXPORT_PAGE = 1000;

const CSV_COLUMNS: (keyof TransactionView | "signedAmount")[] = [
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
  "customerId",
  "signedAmount",
];

const FILTER = z.enum(["all", ...SHOWN_TYPES]).optional();
const SCOPE = {
  /** A type of transaction, such as `earn`, `spend`, `topup` or a customer's `charge`, or `all`. */
  filter: flag("--filter <type>", "ledgerFilter", { schema: choice(FILTER.unwrap().options).optional(), http: FILTER }),
  peer: flag("--peer <peer>", "ledgerPeer"),
  customer: flag("--customer <customer>", "ledgerCustomer"),
  ...DATES,
};
/** Without a `limit`, an export has all the transactions. */
const EXPORT = { ...SCOPE, limit: local(whole(1, 1e9).optional()) };

async function filterOf(
  db: Db,
  { filter, peer, customer, ...dates }: Checked<typeof SCOPE>,
): Promise<TransactionFilter> {
  // The node's own transactions add up to its balance.
  const isOwn = peer === undefined && !CUSTOMERS_TYPES.some((type) => type === filter);
  return {
    ...spanOf(dates),
    type: filter === "all" ? undefined : filter,
    peerId: await peerIdOf(db, peer),
    customerId: customer === undefined ? (isOwn ? null : undefined) : await checkAccount(db, customer),
  };
}

function summary({ store }: Context): Promise<Funds & Pick<LedgerView, "peers">> {
  return store.read(async (db) => ({ ...(await viewFunds(db)), peers: await viewPeerBalances(db, undefined) }));
}

/** A wrong filter fails here, before any piece is asked for. What is booked meanwhile is left out. */
async function csvPieces({ store, lang }: Context, options: Checked<typeof EXPORT>): Promise<AsyncIterable<string>> {
  const { csvText } = await import("../../base/csv.js");
  const { filter, start } = await store.scan(async (db) => {
    const filter = await filterOf(db, options);
    return {
      filter: { ...filter, before: (await seqBehind(db, 0, filter)) + 1 },
      start: options.limit === undefined ? 0 : await seqBehind(db, options.limit, filter),
    };
  });
  // The journal only grows, so each page has a snapshot of its own, and a slow reader holds nothing.
  async function* pieces(): AsyncGenerator<string> {
    for (let after = start; ; ) {
      const transfers = await store.scan((db) => listTransactions(db, EXPORT_PAGE, filter, after));
      const rows = transfers
        .map((transfer) => viewTransaction(transfer, lang))
        .map((row) => ({ ...row, signedAmount: signOf(row.type) * row.amount }));
      yield csvText(rows, CSV_COLUMNS, after === start);
      if (transfers.length < EXPORT_PAGE) return;
      after = transfers.at(-1)?.seq ?? after;
    }
  }
  return pieces();
}

const movement = (type: "topup" | "withdraw") =>
  operation({
    help: type === "topup" ? "ledgerTopup" : "ledgerWithdraw",
    input: { amount, description: optionalText },
    args: ["amount", "description"],
    passphrase: type === "topup" ? "ledger topup" : undefined,
    run: ({ engine, lang }, { amount, description }) =>
      engine.run(async (unit) => {
        await moveOwnFunds(unit, type, parseAmount(amount), description);
        return viewLedger(unit.db, 1, {}, lang);
      }),
    output: ({ ledger }) => ledger,
    http: { route: `POST /ledger/${type}`, id: type, answer: (_ledger, _input, context) => summary(context) },
    cli: { usage: `ledger ${type} <amount>`, examples: ["10"], show: "funds" },
  });

export const ledgerOperations = {
  "ledger.show": operation({
    input: { ...SCOPE, limit },
    effect: "reads",
    run: ({ store, lang, world }, { limit, ...scope }) =>
      store.read(async (db): Promise<LedgerView> => {
        const filter = await filterOf(db, scope);
        const ledger = await viewLedger(db, limit, filter, lang);
        return filter.customerId
          ? { ...ledger, customer: await showCustomer(db, filter.customerId, world.nowMs()) }
          : ledger;
      }),
    mcp: {
      tool: "ledger",
      description:
        "The AgentToken balance and the bills paid and earned (Token 账单, 余额), with the net balance with each peer. Valid bills are settled by themselves, and only the owner can top up.",
      takes: ["filter", "peer", "limit"],
      show: (ledger, views, offset) => views.ledgerOf(ledger, offset),
    },
  }),

  "ledger.summary": operation({
    internal: true,
    run: summary,
    output: ({ ledger }) => ledger,
    http: { route: "GET /ledger", id: "showLedger", summary: "The funds, and the net balance with each peer." },
  }),

  "ledger.page": operation({
    internal: true,
    input: { ...SCOPE, ...PAGING },
    run: ({ store, lang }, options) =>
      store.scan(async (db) => {
        const filter = await filterOf(db, options);
        return pageOf(
          options,
          (limit, before) => listTransactions(db, limit, { ...filter, before }),
          ({ seq }) => seq,
          (transfer) => viewTransaction(transfer, lang),
        );
      }),
    output: ({ page, transaction }) => page(transaction),
    http: { route: "GET /ledger/transactions", id: "listTransactions", summary: "List transactions, newest first." },
  }),

  /** The transactions as CSV, oldest first. Without a `limit` it has them all. */
  "ledger.csv": operation({
    input: EXPORT,
    effect: "reads",
    run: async (context, options) => (await Readable.from(await csvPieces(context, options)).toArray()).join(""),
  }),

  "ledger.pieces": operation({
    internal: true,
    input: EXPORT,
    run: csvPieces,
    http: {
      route: "GET /ledger/export",
      id: "exportLedger",
      summary: "The transactions as CSV, oldest first.",
      downloads: ["text/csv"],
      answer: (content) => new Download("ledger.csv", "text/csv", content),
    },
  }),

  /** Gives the agent an allowance. Returns the new balances, with this transaction. */
  "ledger.topup": movement("topup"),
  /** Takes allowance back. What is held for open tasks cannot be withdrawn. */
  "ledger.withdraw": movement("withdraw"),

  /** Recomputes every balance from the journal, and checks each task's hold and payment against it. The master key must be right too. */
  "ledger.verify": operation({
    help: "ledgerVerify",
    effect: "reads",
    async run(context) {
      const { transfers: entries, faults } = await context.store.scan(verifyFunds);
      const locked = await secretsProblem(context);
      if (locked) faults.push(locked);
      await keepCheck(context, "ledger", entries, faults);
      return { ok: faults.length === 0, entries, faults: faults.map((fault) => explain(fault, context.lang)) };
    },
    output: ({ ledgerReport }) => ledgerReport,
    http: { route: "POST /ledger/verification", id: "verifyLedger" },
    cli: {
      usage: "ledger verify",
      show: ({ ok, entries, faults }, screens, wording) =>
        ok ? wording.say("ledgerSound", { entries }) : faults.map(screens.explained),
    },
  }),

  "ledger.latestCheck": latestCheck("ledger", "showLedgerCheck"),

  activity: operation({
    internal: true,
    input: { since: text.describe("An ISO 8601 time."), step: z.enum(["hour", "day"]).default("day") },
    run: async (context, { since, step }) => (await import("./activity.js")).viewActivity(context, since, step),
    output: ({ period }) => period.array(),
    http: {
      route: "GET /activity",
      id: "showActivity",
      summary: "Tasks and payments in each hour or day, oldest first.",
    },
  }),
};
