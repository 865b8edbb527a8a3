import type { Command } from "commander";
import { EXIT, type Shell } from "../shell.js";

export function addLedgerCommands(program: Command, shell: Shell): void {
  const ledger = program.command("ledger").description(shell.help("ledger"));
  ledger
    .command("show")
    .description(shell.help("ledgerShow"))
    .option("--limit <count>", shell.help("limit"))
    .action(async ({ limit }: { limit?: string }) => {
      const view = await (await shell.node()).ledger.show({ limit: shell.limit(limit) });
      await shell.print(view, (screens) => screens.ledger(shell, view));
    });
  for (const [verb, description] of [
    ["topup", "ledgerTopup"],
    ["withdraw", "ledgerWithdraw"],
  ] as const) {
    ledger
      .command(`${verb} <amount>`)
      .description(shell.help(description))
      .action(async (amount: string) => {
        const view = await (await shell.node()).ledger[verb](amount);
        await shell.print(view, (screens) => screens.funds(shell, view));
      });
  }
  ledger
    .command("verify")
    .description(shell.help("ledgerVerify"))
    .action(async () => {
      const report = await (await shell.node()).ledger.verify();
      if (!report.ok) shell.exitCode = EXIT.failed;
      await shell.print(report, (screens) =>
        report.ok
          ? shell.say("ledgerSound", { entries: report.entries })
          : screens.paragraphs(...report.faults.map(screens.explained)),
      );
    });
}
