import type { Funds, LedgerView, TaskView } from "../view/shapes/index.js";
import { fields, localTime, paragraphs, section, shortId, table } from "./layout.js";
import type { Wording } from "./wording.js";

export function funds(words: Wording, { balance, currency, held, available, totalEarned, totalSpent }: Funds): string {
  return fields([
    [words.say("balance"), `${balance} ${currency}`],
    [words.say("held"), held],
    [words.say("available"), available],
    [words.say("earned"), totalEarned],
    [words.say("spent"), totalSpent],
  ]);
}

export function ledger(words: Wording, view: LedgerView): string {
  const rows = view.transactions.map(({ createdAt, type, amount, counterpartyName, taskId, description }) => [
    localTime(createdAt),
    words.word(type),
    `${type === "topup" || type === "earn" ? "+" : "-"}${amount}`,
    counterpartyName,
    shortId(taskId),
    description,
  ]);
  const heading = (["time", "type", "amount", "peer", "task", "title"] as const).map((key) => words.say(key));
  const peers = view.peers.map(({ counterpartyName, counterpartyId, earned, spent, net }) => [
    counterpartyName || counterpartyId || "-",
    earned,
    spent,
    net > 0 ? `+${net}` : net,
  ]);
  const counts = Object.entries(view.taskCounts).map(([status, count]): [string, number] => [
    words.word(status as TaskView["status"]),
    count,
  ]);
  return paragraphs(
    funds(words, view),
    rows.length > 0 ? table([heading, ...rows]) : words.say("noTransactions"),
    section(
      words.say("netBalances"),
      peers.length === 0
        ? null
        : table([(["peer", "earned", "spent", "net"] as const).map((key) => words.say(key)), ...peers]),
    ),
    section(words.say("tasks"), fields(counts)),
  );
}
