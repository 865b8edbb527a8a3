import type { Command } from "commander";
import type { NoticesView } from "../../api/setup/notices.js";
import { fail } from "../../base/error.js";
import { readSecret } from "../input.js";
import type { Shell } from "../shell.js";

export function addNotifyCommands(program: Command, shell: Shell): void {
  const notify = program.command("notify").description(shell.help("notify"));
  const show = (view: NoticesView, more: string | undefined = undefined): Promise<void> =>
    shell.print(view, (screens) => screens.paragraphs(screens.notices(shell, view), more));
  notify
    .command("set")
    .description(shell.help("notifySet"))
    .option("--email <address>", shell.help("notifyEmail"))
    .option("--webhook <url>", shell.help("notifyWebhook"))
    .option("--openclaw <to>", shell.help("notifyOpenclaw"))
    .option("--secret-stdin", shell.help("notifySecret"))
    .action(
      async ({
        secretStdin,
        ...targets
      }: {
        email?: string;
        webhook?: string;
        openclaw?: string;
        secretStdin?: boolean;
      }) => {
        if (Object.keys(targets).length === 0) fail("value_missing", { name: "--email / --webhook / --openclaw" });
        const secret = secretStdin ? await readSecret(shell, true, "--secret-stdin", "askKey") : undefined;
        const set = await (await shell.node()).notices.set({ ...targets, secret });
        await show(set, set.secret && shell.say("webhookSecret", { secret: set.secret }));
      },
    );
  notify
    .command("show")
    .description(shell.help("notifyShow"))
    .action(async () => show(await (await shell.node()).notices.show()));
  notify
    .command("test")
    .description(shell.help("notifyTest"))
    .action(async () => show(await (await shell.node()).notices.test(), shell.say("noticeSent")));
}
