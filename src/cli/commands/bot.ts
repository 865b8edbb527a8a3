import { flag, yesOrNo } from "../../api/fields.js";
import { OPERATIONS } from "../../api/operations.js";
import { command, type Declared } from "../command.js";
import { readSecret } from "../input.js";

const { id, url } = OPERATIONS["bots.set"].input;

export const botCommands: Declared[] = [
  command(
    {
      usage: "bot set <platform>",
      help: "botSet",
      fields: { id, url, secretStdin: flag("--secret-stdin", "botSecret", yesOrNo) },
      examples: ["telegram --secret-stdin < token.txt", "feishu --id cli_0123456789abcdef"],
    },
    async (shell, { platform, secretStdin, ...options }) => {
      const secret = await readSecret(shell, secretStdin, "--secret-stdin", "askBotSecret");
      const all = await (await shell.node()).call("bots.set", { ...options, platform: platform as "telegram", secret });
      await shell.print(all, (screens) => screens.botList(shell, all));
    },
  ),
];
