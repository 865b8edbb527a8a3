// message.

import type { Command } from "commander";
import { writeJson } from "../../base/json.js";
import { fileText } from "../../screen/escape.js";
import { readBytes, writeOut } from "../files.js";
import { EXIT, type Shell } from "../shell.js";

export function addMessageCommands(program: Command, shell: Shell): void {
  const message = program.command("message").description(shell.help("message"));
  message
    .command("import <file>")
    .description(shell.help("messageImport"))
    .action(async (file: string) => {
      const node = await shell.node();
      const report = await node.messages.import(await readBytes(file, await node.config.all()));
      await shell.flush();
      if (report.outcome === "needs_attention") shell.exitCode = EXIT.unfinished;
      await shell.print(report, (screens) =>
        screens.paragraphs(...report.messages.map((each) => screens.imported(shell, each))),
      );
    });
  message
    .command("export [id]")
    .description(shell.help("messageExport"))
    .option("--peer <peer>", shell.help("exportPeer"))
    .action(async (id: string | undefined, { peer }: { peer?: string }) => {
      const messages = await (await shell.node()).messages.export({ id, peer });
      // In a code fence, a chat program leaves the text's quotes and underscores alone.
      const pieces = messages.map(({ peerName, type, text }) =>
        [shell.say("pasteFor", { peer: peerName, type: shell.word(type) }), "```json", fileText(text), "```"].join(
          "\n",
        ),
      );
      await shell.print(messages, () => pieces.join("\n\n") || shell.say("nothingToExport"));
    });
  message
    .command("list")
    .description(shell.help("messageList"))
    .option("--task <id>", shell.help("ofTask"))
    .option("--unreadable", shell.help("messageUnreadable"))
    .option("--limit <count>", shell.help("limit"))
    .action(async ({ limit, ...filter }: { task?: string; unreadable?: boolean; limit?: string }) => {
      const messages = await (await shell.node()).messages.list({ ...filter, limit: shell.limit(limit) });
      await shell.print(messages, (screens) => screens.messageList(shell, messages));
    });
  message
    .command("show <id>")
    .description(shell.help("messageShow"))
    .option("--out <file>", shell.help("messageOut"))
    .action(async (id: string, { out }: { out?: string }) => {
      const shown = await (await shell.node()).messages.show(id);
      const { body } = shown;
      if (out === undefined) return shell.print(shown, (screens) => screens.fullMessage(shell, shown));
      await writeOut(out, `${typeof body === "string" ? body : writeJson(body, 2)}\n`);
      await shell.print({ file: out }, () => shell.say("wrote", { file: out }));
    });
  message
    .command("apply <id> <file>")
    .description(shell.help("messageApply"))
    .action(async (id: string, file: string) => {
      const node = await shell.node();
      const report = await node.messages.apply(id, await readBytes(file, await node.config.all()));
      await shell.flush();
      await shell.print(report, (screens) => screens.imported(shell, report));
    });
  message
    .command("dismiss <id>")
    .description(shell.help("messageDismiss"))
    .action(async (id: string) => {
      const dismissed = await (await shell.node()).messages.dismiss(id);
      await shell.print(dismissed, (screens) => screens.messageList(shell, [dismissed]));
    });
}
