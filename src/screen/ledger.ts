import type { Shell } from "../cli/shell.js";
import type { Funds, LedgerView } from "../view/ledger.js";
import type { TaskView } from "../view/task.js";
import { fields, localTime, paragraphs, section, shortId, table } from "./layout.js";

export function funds(shell: Shell, { balance, currency, held, available, totalEarned, totalSpent }: Funds): string {
  return fields([
    [shell.say("balance"), `${balance} ${currency}`],
    [shell.say("held"), held],
    [shell.say("available"), available],
    [shell.say("earned"), totalEarned],
    [shell.say("spent"), totalSpent],
  ]);
}

export function ledger(shell: Shell, view: LedgerView): string {
  const rows = view.transactions.map(({ createdAt, type, amount, counterpartyName, taskId, description }) => [
    localTime(createdAt),
    shell.word(type),
    `${type === "topup" || type === "earn" ? "+" : "-"}${amount}`,
    counterpartyName,
    shortId(taskId),
    description,
  ]);
  const heading = (["time", "type", "amount", "peer", "task", "title"] as const).map((key) => shell.say(key));
  const peers = view.peers.map(({ counterpartyName, counterpartyId, earned, spent, net }) => [
    counterpartyName || counterpartyId || "-",
    earned,
    spent,
    net > 0 ? `+${net}` : net,
  ]);
  const counts = Object.entries(view.taskCounts).map(([status, count]): [string, number] => [
    shell.word(status as TaskView["status"]),
    count,
  ]);
  return paragraphs(
    funds(shell, view),
    rows.length > 0 ? table([heading, ...rows]) : shell.say("noTransactions"),
    section(
      shell.say("netBalances"),
      peers.length === 0
        ? null
        : table([(["peer", "earned", "spent", "net"] as const).map((key) => shell.say(key)), ...peers]),
    ),
    section(shell.say("tasks"), fields(counts)),
  );
}
