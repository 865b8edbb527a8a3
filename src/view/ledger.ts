import { iso } from "../base/time.js";
import type { Transfer } from "../billing/accounts.js";
import { CURRENCY, fromMicros } from "../billing/amount.js";
import { balances, listTransactions, netOf, peerBalances, type TransactionFilter } from "../billing/ledger.js";
import { ledgerWords } from "../catalogue/notes.js";
import { fill, type Lang } from "../catalogue/phrase.js";
import { findPeer } from "../peer/queries.js";
import type { Db } from "../store/schema.js";
import { tallyTasks } from "../task/queries.js";
import type { Funds, LedgerView, TransactionView } from "./shapes/index.js";

export async function viewFunds(db: Db): Promise<Funds> {
  const { availableMicros, heldMicros, earnedMicros, spentMicros, costMicros, markupMicros } = await balances(db);
  return {
    balance: fromMicros(availableMicros + heldMicros),
    held: fromMicros(heldMicros),
    available: fromMicros(availableMicros),
    currency: CURRENCY,
    totalEarned: fromMicros(earnedMicros),
    totalSpent: fromMicros(spentMicros),
    spentForCustomers: fromMicros(costMicros),
    markupEarned: fromMicros(markupMicros),
  };
}

export function viewTransaction({ id, type, amountMicros, atMs, memo }: Transfer, lang: Lang): TransactionView {
  const own = memo.isOpening ? ledgerWords.opening : memo.isCorrection && ledgerWords.correction;
  return {
    txId: id,
    type,
    amount: fromMicros(amountMicros),
    taskId: memo.taskId ?? null,
    counterpartyId: memo.peerId ?? null,
    counterpartyName: memo.peerName ?? null,
    customerId: memo.customerId ?? null,
    description: own ? fill(own, lang) : (memo.description ?? ""),
    tokenCount: memo.lines?.tokenCount ?? null,
    ratePerKToken: memo.lines?.ratePerKToken ?? null,
    profitAmount: memo.lines?.profitAmount ?? null,
    profitMargin: memo.lines?.profitMargin ?? null,
    status: "completed",
    createdAt: iso(atMs),
    settledAt: iso(atMs),
  };
}

export async function viewPeerBalances(db: Db, only: string | undefined): Promise<LedgerView["peers"]> {
  const rows = [...(await peerBalances(db))].filter(([peerId]) => peerId === (only ?? peerId));
  return Promise.all(
    rows.map(async ([peerId, balance]) => ({
      counterpartyId: peerId,
      counterpartyName:
        (await findPeer(db, "id", peerId))?.name ?? (await listTransactions(db, 1, { peerId }))[0]?.memo.peerName ?? "",
      earned: fromMicros(balance.earnedMicros),
      spent: fromMicros(balance.spentMicros),
      settled: fromMicros(balance.settledMicros),
      net: fromMicros(netOf(balance)),
    })),
  );
}

export async function viewLedger(db: Db, limit: number, filter: TransactionFilter, lang: Lang): Promise<LedgerView> {
  const taskCounts: Record<string, number> = {};
  for (const { status, count } of await tallyTasks(db, {
    peerId: filter.peerId,
    customerId: filter.customerId ?? undefined,
  })) {
    taskCounts[status] = (taskCounts[status] ?? 0) + count;
  }
  return {
    ...(await viewFunds(db)),
    peers: await viewPeerBalances(db, filter.peerId),
    taskCounts,
    transactions: (await listTransactions(db, limit, filter)).map((transfer) => viewTransaction(transfer, lang)),
  };
}
