// The node's identity, friends, ledger and tasks, as the files of the protocol's own scripts have them.

import type { JsonObject } from "../../base/json/json.js";
import type { Transfer } from "../../billing/accounts.js";
import { CURRENCY, fromMicros } from "../../billing/amount.js";
import { signOf } from "../../billing/kinds.js";
import { listTransactions } from "../../billing/ledger.js";
import type { Lang } from "../../catalogue/phrase.js";
import { ownCard } from "../../engine/peer/card.js";
import { listPeers } from "../../peer/queries.js";
import { writeCard, writePeerCard } from "../../protocol/agent-network/codec/card.js";
import { mailAccount, readSettings } from "../../settings/queries.js";
import type { MailServer } from "../../settings/types.js";
import type { Db } from "../../store/schema.js";
import type { Status, Task } from "../../task/types.js";
import { viewFunds, viewTransaction } from "../../view/ledger.js";
import { viewPeer } from "../../view/peer.js";
import { viewTask } from "../../view/task.js";
import { readImported } from "../../workspace/queries.js";

const PAGE = 1000;

/** The protocol has no word for a task that failed or timed out. */
const SIX_STATUSES: Record<Status, string> = {
  pending: "pending",
  dispatched: "in_progress",
  running: "in_progress",
  completed: "completed",
  rejected: "rejected",
  failed: "cancelled",
  timeout: "cancelled",
  cancelled: "cancelled",
};

/** It has the mail servers, and no password. */
export async function identityRecord(db: Db): Promise<JsonObject> {
  const { keys: _keys, features: _features, ...card } = writeCard(await ownCard(db));
  const { confirmBeforeSending, confirmBeforeTaking, confirmBeforePaying } = await readSettings(db);
  const account = await mailAccount.read(db);
  const server = ({ host, port, user }: MailServer): JsonObject => ({ host, port, user });
  return {
    ...card,
    ...(account && { email: { smtp: server(account.smtp), imap: server(account.imap) } }),
    // The scripts have one switch for all three, and reading it back must turn none off.
    requireOwnerConfirmation: confirmBeforeSending || confirmBeforeTaking || confirmBeforePaying,
  };
}

export async function friendRecords(db: Db): Promise<JsonObject[]> {
  const friends = (await listPeers(db)).reverse().filter(({ traits }) => traits.answers === "mailed");
  return Promise.all(
    friends.map(async (peer) => {
      const { addedAt, lastInteraction, trustLevel, notes } = await viewPeer(db, peer);
      return { ...writePeerCard(peer), addedAt, lastInteraction: lastInteraction ?? addedAt, trustLevel, notes };
    }),
  );
}

/** The scripts format these fields as numbers and text, and fail on a null. */
function transactionRecord(transfer: Transfer, lang: Lang): JsonObject {
  const { customerId: _customerId, ...view } = viewTransaction(transfer, lang);
  const { record, isOpening } = transfer.memo;
  const filled = {
    ...view,
    // The scripts know no refunds.
    ...(view.type.startsWith("refund_") && { type: signOf(view.type) > 0 ? "earn" : "spend" }),
    taskId: view.taskId ?? "",
    counterpartyId: view.counterpartyId ?? "",
    counterpartyName: view.counterpartyName ?? "",
    tokenCount: view.tokenCount ?? 0,
    ratePerKToken: view.ratePerKToken ?? 0,
    profitAmount: view.profitAmount ?? 0,
    profitMargin: view.profitMargin ?? 0,
  };
  const isPlain = (value: unknown): boolean =>
    value !== null && !/^[\d.]+%?$/.test(typeof value === "string" ? value : "");
  const asImported = Object.entries(record ?? {}).filter(([name, value]) => name !== "type" && isPlain(value));
  return { ...filled, ...Object.fromEntries(asImported), ...(isOpening && { opening: true }) };
}

/** Oldest first. */
async function* pagesOfTransactions(db: Db): AsyncGenerator<Transfer[]> {
  for (let after = 0; ; ) {
    const page = await listTransactions(db, PAGE, { customerId: null }, after);
    const last = page.at(-1);
    if (!last) return;
    yield page;
    after = last.seq;
  }
}

/** All but the transactions. The scripts count a top-up as earned and a withdrawal as spent, so their totals do so here. */
export async function ledgerTotals(db: Db): Promise<JsonObject> {
  let { earnedOffsetMicros: earnedMicros, spentOffsetMicros: spentMicros } = await readImported(db);
  for await (const page of pagesOfTransactions(db)) {
    for (const { type, memo, amountMicros } of page) {
      if (memo.isOpening) continue;
      if (signOf(type) > 0) earnedMicros += amountMicros;
      else spentMicros += amountMicros;
    }
  }
  return {
    balance: (await viewFunds(db)).balance,
    currency: CURRENCY,
    totalEarned: fromMicros(earnedMicros),
    totalSpent: fromMicros(spentMicros),
  };
}

/** A page at a time. */
export async function* transactionRecords(db: Db, lang: Lang): AsyncGenerator<JsonObject[]> {
  for await (const page of pagesOfTransactions(db)) yield page.map((transfer) => transactionRecord(transfer, lang));
  const { unbooked } = await readImported(db);
  if (unbooked.length > 0) yield unbooked;
}

/** A task that was imported and has not moved since is given back as it came. */
export async function taskRecord(db: Db, task: Task, lang: Lang): Promise<JsonObject> {
  if (task.isDormant && task.record && task.bodiesDroppedAtMs === undefined) return task.record;
  const view = await viewTask(db, task, lang);
  const { taskId, role, status, title, description, requirements, input, outputFormat, budgetLimit, deadline } = view;
  const { counterpartyId, counterpartyName, counterpartyEmail, createdAt, updatedAt, result, bill, timeline, mail } =
    view;
  const isBillVoid = bill?.status === "void";
  return {
    ...task.record,
    taskId,
    role,
    status: bill?.status === "disputed" ? "disputed" : SIX_STATUSES[status],
    title,
    description,
    requirements,
    inputData: input,
    outputFormat,
    budgetLimit,
    deadline,
    counterpartyId,
    counterpartyName,
    counterpartyEmail,
    createdAt,
    updatedAt,
    result: result && {
      content: result.content,
      format: result.format,
      notes: result.notes,
      receivedAt: result.receivedAt,
    },
    bill: bill && {
      ...bill,
      tokenCount: bill.tokenCount ?? 0,
      profitMargin: bill.profitMargin ?? 0,
      status: isBillVoid ? "disputed" : bill.status,
    },
    timeline: timeline.map(({ time, event, note }) => ({ time, event, note })),
    mail,
    errandry: { status, isBillVoid },
  };
}
