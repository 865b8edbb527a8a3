// audit and message.

import type { Command } from "commander";
import { readBytes } from "../input.js";
import { EXIT, type Shell } from "../shell.js";

function addAudit(audit: Command, shell: Shell): void {
  audit
    .command("list")
    .description(shell.help("auditList"))
    .option("--task <id>", shell.help("ofTask"))
    .option("--action <action>", shell.help("auditAction"))
    .option("--limit <count>", shell.help("limit"))
    .action(async ({ limit, ...filter }: { task?: string; action?: string; limit?: string }) => {
      const entries = await (await shell.node()).audit.list({ ...filter, limit: shell.limit(limit) });
      await shell.print(entries, (screens) => screens.auditList(shell, entries));
    });
  audit
    .command("verify")
    .description(shell.help("auditVerify"))
    .action(async () => {
      const report = await (await shell.node()).audit.verify();
      const { ok, fault, ...figures } = report;
      if (!ok) shell.exitCode = EXIT.failed;
      await shell.print(report, (screens) => (fault ? screens.explained(fault) : shell.say("auditSound", figures)));
    });
}

function addMessage(message: Command, shell: Shell): void {
  message
    .command("import <file>")
    .description(shell.help("messageImport"))
    .action(async (file: string) => {
      const node = await shell.node();
      const report = await node.messages.import(await readBytes(file, await node.config.all()));
      const { outcome, taskId, reason } = report;
      await shell.flush();
      if (outcome === "needs_attention") shell.exitCode = EXIT.unfinished;
      await shell.print(report, (screens) =>
        screens.paragraphs(
          screens.fields([
            [shell.say("result"), shell.word(outcome)],
            [shell.say("task"), taskId],
          ]),
          reason && screens.explained(reason),
        ),
      );
    });
  message
    .command("list")
    .description(shell.help("messageList"))
    .option("--task <id>", shell.help("ofTask"))
    .option("--limit <count>", shell.help("limit"))
    .action(async ({ task, limit }: { task?: string; limit?: string }) => {
      const messages = await (await shell.node()).messages.list({ task, limit: shell.limit(limit) });
      await shell.print(messages, (screens) => screens.messageList(shell, messages));
    });
  message
    .command("show <id>")
    .description(shell.help("messageShow"))
    .action(async (id: string) => {
      const shown = await (await shell.node()).messages.show(id);
      await shell.print(shown, (screens) => screens.fullMessage(shell, shown));
    });
}

export function addRecordCommands(program: Command, shell: Shell): void {
  addAudit(program.command("audit").description(shell.help("audit")), shell);
  addMessage(program.command("message").description(shell.help("message")), shell);
}
