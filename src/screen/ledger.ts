import type { Funds, LedgerView, TaskView } from "../view/shapes/index.js";
import { facts, list, localTime, paragraphs, section, shortId, table } from "./layout.js";
import type { Wording } from "./wording.js";

export function funds(words: Wording, { balance, currency, held, available, totalEarned, totalSpent }: Funds): string {
  return facts(words, { balance: `${balance} ${currency}`, held, available, earned: totalEarned, spent: totalSpent });
}

export function ledger(words: Wording, view: LedgerView): string {
  const transactions = view.transactions.map(({ createdAt, type, amount, counterpartyName, taskId, description }) => ({
    time: localTime(createdAt),
    type: words.word(type),
    amount: `${type === "topup" || type === "earn" ? "+" : "-"}${amount}`,
    peer: counterpartyName,
    task: shortId(taskId),
    title: description,
  }));
  const peers = view.peers.map(({ counterpartyName, counterpartyId, earned, spent, net }) => ({
    peer: counterpartyName || counterpartyId || "-",
    earned,
    spent,
    net: net > 0 ? `+${net}` : net,
  }));
  const counts = Object.entries(view.taskCounts).map(([status, count]) => [
    words.word(status as TaskView["status"]),
    count,
  ]);
  return paragraphs(
    funds(words, view),
    list(words, transactions) || words.say("noTransactions"),
    section(words.say("netBalances"), list(words, peers)),
    section(words.say("tasks"), table(counts)),
  );
}
