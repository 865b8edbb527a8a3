import type { Funds, LedgerView } from "../../node/api/ledger.js";
import type { Shell } from "../shell.js";
import { fields, localTime, paragraphs, shortId, table } from "./layout.js";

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
  return paragraphs(funds(shell, view), rows.length > 0 ? table([heading, ...rows]) : shell.say("noTransactions"));
}
