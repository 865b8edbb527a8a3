// init and config.

import type { Command } from "commander";
import type { ConfigKey } from "../../api/setup/config.js";
import { collect, mayPrompt, orAsk } from "../input.js";
import type { Shell } from "../shell.js";

const SUGGESTED_TOPUP = "10";

interface InitFlags {
  name?: string;
  owner?: string;
  description?: string;
  skill?: string[];
  rate?: string;
  margin?: string;
  topup?: string;
  url?: string;
}

function addInit(program: Command, shell: Shell): void {
  program
    .command("init")
    .description(shell.help("init"))
    .option("--name <name>", shell.help("initName"))
    .option("--owner <name>", shell.help("initOwner"))
    .option("--description <text>", shell.help("initDescription"))
    .option("--skill <name[=detail]>", shell.help("initSkill"), collect)
    .option("--rate <rate>", shell.help("initRate"))
    .option("--margin <margin>", shell.help("initMargin"))
    .option("--topup <amount>", shell.help("initTopup"))
    .option("--url <url>", shell.help("initUrl"))
    .action(async (flags: InitFlags) => {
      const node = await shell.createNode({
        name: await orAsk(shell, flags.name, "--name", "askName"),
        topup: mayPrompt(shell)
          ? (await orAsk(shell, flags.topup, "--topup", "askTopup", SUGGESTED_TOPUP)) || 0
          : flags.topup,
        ownerName: flags.owner,
        description: flags.description,
        skills: flags.skill,
        ratePerKToken: flags.rate,
        profitMargin: flags.margin,
        url: flags.url,
      });
      const status = await node.status();
      const { name, home, balance, url } = status;
      await shell.print(status, (screens) =>
        screens.paragraphs(shell.say("created", { name, home, balance }), url && shell.say("createdForHttp", { url })),
      );
    });
}

function addConfig(program: Command, shell: Shell): void {
  const shown = (value: unknown): string => (Array.isArray(value) ? JSON.stringify(value) : String(value ?? ""));
  const config = program.command("config").description(shell.help("config"));
  config
    .command("get [key]")
    .description(shell.help("configGet"))
    .action(async (key?: ConfigKey) => {
      const node = await shell.node();
      if (key !== undefined) {
        const value = await node.config.get(key);
        return shell.print(value, () => shown(value));
      }
      const all = await node.config.all();
      await shell.print(all, (screens) =>
        screens.fields(Object.entries(all).map(([name, value]) => [name, shown(value) || "-"])),
      );
    });
  config
    .command("set <key> <value>")
    .description(shell.help("configSet"))
    .action(async (key: ConfigKey, given: string) => {
      const value = await (await shell.node()).config.set(key, given);
      await shell.flush();
      await shell.print({ [key]: value }, () => `${key} = ${shown(value)}`);
    });
}

export function addSetupCommands(program: Command, shell: Shell): void {
  for (const add of [addInit, addConfig]) add(program, shell);
}
