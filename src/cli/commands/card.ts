// card, invite, key and capability.

import type { Command } from "commander";
import { jsonText } from "../../screen/escape.js";
import type { CapabilityView } from "../../view/capability.js";
import { readText } from "../files.js";
import type { Shell } from "../shell.js";

export function addCardCommands(program: Command, shell: Shell): void {
  program
    .command("card")
    .description(shell.help("card"))
    .option("--dialect <dialect>", shell.help("cardDialect"))
    .action(async (flags: { dialect?: string }) => {
      const card = await (await shell.node()).card(flags);
      await shell.print(card, () => jsonText(card));
      await shell.warnIfUnreachable();
    });

  program
    .command("invite")
    .description(shell.help("invite"))
    .option("--expires <duration>", shell.help("inviteExpires"))
    .action(async (flags: { expires?: string }) => {
      const made = await (await shell.node()).invite(flags);
      await shell.print(made, () => made.invite);
      const { localTime } = await import("../../screen/layout.js");
      if (!shell.json) shell.aside(shell.say("inviteAdvice", { time: localTime(made.expiresAt) }));
      await shell.warnIfUnreachable();
    });
  program
    .command("key")
    .description(shell.help("key"))
    .command("rotate")
    .description(shell.help("keyRotate"))
    .action(async () => {
      const rotated = await (await shell.node()).rotateKeys();
      await shell.flush();
      await shell.print(rotated, () => shell.say("keysRotated", rotated));
    });

  const capability = program.command("capability").description(shell.help("capability"));
  const show = (all: CapabilityView[], changed: boolean): Promise<void> =>
    shell.print(all, (screens) =>
      screens.paragraphs(screens.capabilityList(shell, all), changed && shell.say("capabilitiesChanged")),
    );
  capability
    .command("add <file>")
    .description(shell.help("capabilityAdd"))
    .action(async (file: string) => {
      const node = await shell.node();
      await show(await node.capabilities.add(await readText(file, await node.config.all())), true);
    });
  capability
    .command("list")
    .description(shell.help("capabilityList"))
    .action(async () => show(await (await shell.node()).capabilities.list(), false));
  capability
    .command("remove <id>")
    .description(shell.help("capabilityRemove"))
    .action(async (id: string) => show(await (await shell.node()).capabilities.remove(id), true));
}
