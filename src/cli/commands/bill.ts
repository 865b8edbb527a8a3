import type { Command } from "commander";
import type { RevisionOptions } from "../../api/tasks/bills.js";
import type { TaskScope } from "../../api/tasks/resolve.js";
import { orAsk } from "../input.js";
import type { Shell } from "../shell.js";
import { sendAndShow } from "./steer.js";

export function addBillCommands(program: Command, shell: Shell): void {
  const bill = program.command("bill").description(shell.help("bill"));
  const verb = (usage: string, description: Parameters<Shell["help"]>[0]): Command =>
    bill.command(usage).description(shell.help(description)).option("--peer <peer>", shell.help("taskPeer"));
  verb("dispute <task> [reason]", "billDispute")
    .option("--field <field>", shell.help("billField"))
    .option("--expected <value>", shell.help("billExpected"))
    .action(async (id: string, reason: string | undefined, flags: { field?: string; expected?: string }) =>
      sendAndShow(
        shell,
        await (await shell.node()).bills.dispute(id, await orAsk(shell, reason, "REASON", "askReason"), flags),
      ),
    );
  verb("revise <task>", "billRevise")
    .option("--amount <amount>", shell.help("billMost"))
    .option("--tokens <count>", shell.help("billTokens"))
    .option("--rate <rate>", shell.help("billRate"))
    .option("--margin <margin>", shell.help("billMargin"))
    .action(async (id: string, flags: RevisionOptions) =>
      sendAndShow(shell, await (await shell.node()).bills.revise(id, flags)),
    );
  verb("withdraw <task> [reason]", "billWithdraw").action(
    async (id: string, reason: string | undefined, flags: TaskScope) =>
      sendAndShow(shell, await (await shell.node()).bills.withdraw(id, { ...flags, reason })),
  );
  verb("settle <task>", "billSettle")
    .option("--role <role>", shell.help("taskRole"))
    .option("--amount <amount>", shell.help("billAmount"))
    .action(async (id: string, flags: TaskScope & { amount?: string }) =>
      sendAndShow(shell, await (await shell.node()).bills.settle(id, flags)),
    );
}
