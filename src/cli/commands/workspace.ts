// import and export.

import type { Command } from "commander";
import { notBlank } from "../../base/arguments.js";
import type { Shell } from "../shell.js";

export function addWorkspaceCommands(program: Command, shell: Shell): void {
  program
    .command("import <dir>")
    .description(shell.help("import"))
    .option("--allow-unsigned", shell.help("importAllowUnsigned"))
    .action(async (folder: string, flags: { allowUnsigned?: boolean }) => {
      const report = await (await shell.nodeFor(notBlank("DIR", folder))).importWorkspace(folder, flags);
      const { warnings, ...figures } = report;
      await shell.print(report, () => shell.say("imported", figures));
      for (const warning of warnings) shell.warn(warning);
    });
  program
    .command("export <dir>")
    .description(shell.help("export"))
    .action(async (folder: string) => {
      const report = await (await shell.node()).exportWorkspace(notBlank("DIR", folder), {
        signal: shell.interruption(),
      });
      await shell.print(report, () => shell.say("exported", { ...report }));
    });
}
