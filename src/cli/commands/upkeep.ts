// backup, restore, database and token.

import type { Command } from "commander";
import type { TokenOptions } from "../../api/setup/tokens.js";
import type { Shell } from "../shell.js";

function addToken(token: Command, shell: Shell): void {
  token
    .command("issue")
    .description(shell.help("tokenIssue"))
    .option("--name <name>", shell.help("tokenName"))
    .option("--read-only", shell.help("tokenReadOnly"))
    .option("--customer <customer>", shell.help("tokenCustomer"))
    .action(async (flags: TokenOptions) => {
      const issued = await (await shell.node()).tokens.issue(flags);
      await shell.print(issued, () => shell.say("tokenIssued", issued));
    });
  token
    .command("list")
    .description(shell.help("tokenList"))
    .option("--limit <count>", shell.help("limit"))
    .action(async ({ limit }: { limit?: string }) => {
      const tokens = await (await shell.node()).tokens.list({ limit: shell.limit(limit) });
      await shell.print(tokens, (screens) => screens.tokenList(shell, tokens));
    });
  token
    .command("revoke <id>")
    .description(shell.help("tokenRevoke"))
    .action(async (id: string) => {
      const revoked = await (await shell.node()).tokens.revoke(id);
      await shell.print(revoked, () => shell.say("removed", { name: revoked.id }));
    });
}

export function addUpkeepCommands(program: Command, shell: Shell): void {
  program
    .command("backup <file>")
    .description(shell.help("backup"))
    .action(async (file: string) => {
      const backup = await (await shell.node()).backup(file, { signal: shell.interruption() });
      await shell.print(backup, () => shell.say("backedUp", { file: backup.file, bytes: backup.bytes }));
      shell.warn(backup.warning);
    });
  program
    .command("restore <file>")
    .description(shell.help("restore"))
    .option("--key <file>", shell.help("restoreKey"))
    .option("--head <hash>", shell.help("auditHead"))
    .action(async (file: string, { key: keyFile, head }: { key?: string; head?: string }) => {
      const options = { home: shell.home, lang: shell.lang, keyFile, head, signal: shell.interruption() };
      const report = await (await import("../../api/upkeep/restore.js")).restoreNode(file, options);
      const { warnings, upTo, ...figures } = report;
      await shell.print(report, (screens) => shell.say("restored", { ...figures, time: screens.localTime(upTo) }));
      for (const warning of warnings) shell.warn(warning);
    });
  program
    .command("database")
    .description(shell.help("database"))
    .command("move")
    .description(shell.help("databaseMove"))
    .action(async () => {
      const report = await (await import("../../api/upkeep/move.js")).moveToPostgres({ home: shell.home });
      const rows = Object.values(report.rows).reduce((sum, count) => sum + count, 0);
      await shell.print(report, () => shell.say("moved", { rows, head: report.head }));
    });
  addToken(program.command("token").description(shell.help("token")), shell);
}
