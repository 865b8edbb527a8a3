// mail and doctor.

import type { Command } from "commander";
import type { MailOptions } from "../../channel/mail/account.js";
import { readText } from "../files.js";
import { mayPrompt, orAsk, readSecret } from "../input.js";
import { EXIT, type Shell } from "../shell.js";

type SetFlags = Partial<Omit<MailOptions, "password">> & { passwordStdin?: boolean };

async function setMail(shell: Shell, { passwordStdin, ca, ...flags }: SetFlags): Promise<void> {
  const node = await shell.node();
  const options: MailOptions = {
    ...flags,
    address: (await orAsk(shell, flags.address, "--address", "askAddress")).trim(),
  };
  if (ca !== undefined) options.ca = await readText(ca);
  const provider = await node.mailProvider(options);
  if (mayPrompt(shell)) {
    if (provider) shell.aside(`${provider.credential.message}\n${provider.credential.remedy}`);
    else {
      options.smtp = await orAsk(shell, flags.smtp, "--smtp", "askSmtp");
      options.imap = await orAsk(shell, flags.imap, "--imap", "askImap");
    }
    if (provider?.needsToken)
      options.tokenCommand = await orAsk(shell, flags.tokenCommand, "--token-command", "askTokenCommand");
  }
  // Without a password, the node's own error says which kind this provider wants.
  if (passwordStdin || (mayPrompt(shell) && options.tokenCommand === undefined))
    options.password = await readSecret(shell, passwordStdin, "--password-stdin", "askPassword");
  const saved = await node.setMail(options);
  await shell.flush();
  await shell.print(saved, () => shell.say("mailSet", saved));
}

export function addMailCommands(program: Command, shell: Shell): void {
  program
    .command("mail")
    .description(shell.help("mail"))
    .command("set")
    .description(shell.help("mailSet"))
    .option("--address <address>", shell.help("mailAddress"))
    .option("--password-stdin", shell.help("mailPassword"))
    .option("--token-command <command>", shell.help("mailTokenCommand"))
    .option("--provider <name>", shell.help("mailProvider"))
    .option("--smtp <url>", shell.help("mailSmtp"))
    .option("--imap <url>", shell.help("mailImap"))
    .option("--ca <file>", shell.help("mailCa"))
    .option("--proxy <url>", shell.help("mailProxy"))
    .action((flags: SetFlags) => setMail(shell, flags));
  program
    .command("doctor")
    .description(shell.help("doctor"))
    .option("--timeout <seconds>", shell.help("doctorTimeout"))
    .option("--try-runner", shell.help("doctorTryRunner"))
    .action(async ({ timeout, tryRunner }: { timeout?: string; tryRunner?: boolean }) => {
      const signal = shell.interruption();
      const report = await (await shell.node()).doctor({ timeoutSeconds: timeout, tryRunner, signal });
      if (!report.ok) shell.exitCode = EXIT.failed;
      await shell.print(report, (screens) => screens.doctor(shell, report));
    });
}
