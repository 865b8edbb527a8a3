import type { Command } from "commander";
import { writeExport } from "../files.js";
import { EXIT, type Shell } from "../shell.js";

interface ShowFlags {
  limit?: string;
  filter?: string;
  peer?: string;
  csv?: boolean;
  out?: string;
}

async function show(shell: Shell, { limit, csv, out, ...scope }: ShowFlags): Promise<void> {
  const { ledger } = await shell.node();
  if (!csv && out === undefined) {
    const view = await ledger.show({ ...scope, limit: shell.limit(limit) });
    return shell.print(view, (screens) => screens.ledger(shell, view));
  }
  const pieces = await ledger.csvPieces({ ...scope, limit: limit === undefined ? undefined : shell.limit(limit) });
  await writeExport(shell, pieces, out);
}

export function addLedgerCommands(program: Command, shell: Shell): void {
  const ledger = program.command("ledger").description(shell.help("ledger"));
  ledger
    .command("show")
    .description(shell.help("ledgerShow"))
    .option("--limit <count>", shell.help("limit"))
    .option("--filter <type>", shell.help("ledgerFilter"))
    .option("--peer <peer>", shell.help("ledgerPeer"))
    .option("--csv", shell.help("ledgerCsv"))
    .option("--out <file>", shell.help("ledgerOut"))
    .action((flags: ShowFlags) => show(shell, flags));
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
