// audit.

import type { Command } from "commander";
import type { Audit, AuditScope } from "../../api/records/audit.js";
import { writeExport } from "../files.js";
import { EXIT, type Shell } from "../shell.js";

type ExportFlags = NonNullable<Parameters<Audit["export"]>[0]> & { out?: string };

async function exportAudit(shell: Shell, { out, format, ...scope }: ExportFlags): Promise<void> {
  const pieces = (await shell.node()).audit.export({
    ...scope,
    format: format ?? (/\.csv$/i.test(out ?? "") ? "csv" : "jsonl"),
  });
  await writeExport(shell, pieces, out);
}

export function addAuditCommands(program: Command, shell: Shell): void {
  const audit = program.command("audit").description(shell.help("audit"));
  const scoped = (verb: string, description: Parameters<Shell["help"]>[0]): Command =>
    audit
      .command(verb)
      .description(shell.help(description))
      .option("--task <id>", shell.help("ofTask"))
      .option("--run <id>", shell.help("ofRun"))
      .option("--action <action>", shell.help("auditAction"))
      .option("--customer <customer>", shell.help("ofCustomer"));
  scoped("list", "auditList")
    .option("--limit <count>", shell.help("limit"))
    .action(async ({ limit, ...filter }: AuditScope & { limit?: string }) => {
      const entries = await (await shell.node()).audit.list({ ...filter, limit: shell.limit(limit) });
      await shell.print(entries, (screens) => screens.auditList(shell, entries));
    });
  scoped("export", "auditExport")
    .option("--format <format>", shell.help("auditFormat"))
    .option("--out <file>", shell.help("auditOut"))
    .action((flags: ExportFlags) => exportAudit(shell, flags));
  audit
    .command("verify")
    .description(shell.help("auditVerify"))
    .option("--head <hash>", shell.help("auditHead"))
    .action(async (flags: { head?: string }) => {
      const report = await (await shell.node()).audit.verify(flags);
      const { ok, fault, warning, ...figures } = report;
      if (!ok) shell.exitCode = EXIT.failed;
      await shell.print(report, (screens) => (fault ? screens.explained(fault) : shell.say("auditSound", figures)));
      if (warning) shell.warn(warning);
    });
}
