import type { Command } from "commander";
import type { ChannelOptions, ChannelView } from "../../api/setup/channels.js";
import { fail, NodeError } from "../../base/error.js";
import { readSecret } from "../input.js";
import type { Shell } from "../shell.js";

/** Only the library knows whether OpenClaw's config has a token, and it has its own name for a missing one. */
function namingTheFlag(error: unknown): never {
  if (error instanceof NodeError && error.code === "value_missing" && error.problem.blanks.name === "token")
    fail("value_missing", { name: "--token-stdin" });
  throw error;
}

export function addChannelCommands(program: Command, shell: Shell): void {
  const channel = program.command("channel").description(shell.help("channel"));
  const show = (views: ChannelView[], advice?: string): Promise<void> =>
    shell.print(views, (screens) => screens.paragraphs(screens.channelList(shell, views), advice));
  channel
    .command("set <name>")
    .description(shell.help("channelSet"))
    .option("--token-stdin", shell.help("channelToken"))
    .option("--chat <id>", shell.help("channelChat"))
    .option("--agent <id>", shell.help("channelAgent"))
    .option("--url <url>", shell.help("channelUrl"))
    .action(
      async (name: string, { tokenStdin, ...flags }: Omit<ChannelOptions, "token"> & { tokenStdin?: boolean }) => {
        const { checkChat } = (await import("../../channel/index.js")).relayNamed(name);
        // Nobody should type a token only to hear that the chat is missing.
        checkChat?.(flags.chat, "--chat");
        const token =
          tokenStdin || checkChat ? await readSecret(shell, tokenStdin, "--token-stdin", "askToken") : undefined;
        const views = await (await shell.node()).channels.set(name, { ...flags, token }).catch(namingTheFlag);
        await shell.flush();
        await show(views, shell.say(checkChat ? "chatSet" : "gatewaySet"));
      },
    );
  channel
    .command("list")
    .description(shell.help("channelList"))
    .action(async () => show(await (await shell.node()).channels.list()));
  channel
    .command("remove <name>")
    .description(shell.help("channelRemove"))
    .action(async (name: string) => {
      const views = await (await shell.node()).channels.remove(name);
      await shell.flush();
      await show(views);
    });
}
