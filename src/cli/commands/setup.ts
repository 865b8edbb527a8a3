import { flag, texts, yesOrNo } from "../../api/fields.js";
import { OPERATIONS } from "../../api/operations.js";
import type { ConfigKey } from "../../api/setup/config.js";
import type { RunnerOptions } from "../../api/setup/runners.js";
import { RUNNER } from "../../api/setup/runners.js";
import { fail } from "../../base/error.js";
import { relayNamed } from "../../channel/index.js";
import type { MailOptions } from "../../channel/mail/account.js";
import { command, type Declared, withSecrets } from "../command.js";
import { readText } from "../files.js";
import { askHidden, mayPrompt, orAsk, readSecret } from "../input.js";
import type { Shell } from "../shell.js";

const SUGGESTED_TOPUP = "10";

const INIT = {
  name: flag("--name <name>", "initName"),
  ownerName: flag("--owner <name>", "initOwner"),
  description: flag("--description <text>", "initDescription"),
  skills: flag("--skill <name[=detail]>", "initSkill", texts),
  ratePerKToken: flag("--rate <rate>", "initRate"),
  profitMargin: flag("--margin <margin>", "initMargin"),
  topup: flag("--topup <amount>", "initTopup"),
  url: flag("--url <url>", "initUrl"),
};

const shown = (value: unknown): string => (Array.isArray(value) ? JSON.stringify(value) : String(value ?? ""));

async function setMail(
  shell: Shell,
  { passwordStdin, ca, ...flags }: Partial<MailOptions> & { passwordStdin?: boolean },
): Promise<void> {
  const node = await shell.node();
  const options: MailOptions = {
    ...flags,
    address: (await orAsk(shell, flags.address, "--address", "askAddress")).trim(),
  };
  if (ca !== undefined) options.ca = await readText(ca);
  const { address, smtp, imap } = options;
  const provider = await node.mailProvider({ address, smtp, imap, provider: flags.provider });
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

async function setRunner(shell: Shell, options: object): Promise<void> {
  const node = await shell.node();
  const runner = await node.setRunner((await withSecrets(shell, { ...options })) as RunnerOptions);
  // Friends are told if the card has changed with it.
  await shell.flush();
  const { maxTokensWithoutBudget, maxTokensPerPeerPerDay, maxTokensPerDay, maxPeerBalance } = await node.config.all();
  const allowances = { maxTokensWithoutBudget, maxTokensPerPeerPerDay, maxTokensPerDay, maxPeerBalance };
  await shell.print({ ...runner, ...allowances }, (screens) => [
    shell.say("runnerSet", { runner: screens.runnerName(runner) }),
    runner.kind === "forward" && shell.say("forwardSet"),
    runner.metered && shell.say("meterOn"),
    "program" in runner && screens.reach(shell, runner.reach),
    screens.section(
      shell.say("allowances"),
      screens.fields(Object.entries(allowances).map(([name, value]) => [name, value.toLocaleString("en")])),
    ),
  ]);
  shell.warn(...runner.warnings);
}

const { capability, sandbox, baseUrl, model, apiKey, allowHttp, env, read, write, network, meter } = RUNNER;
const { preset, configFile, maxOutputTokens, instructions, pictures } = RUNNER;
const OF_PROGRAM = { capability, sandbox, env, read, write, network, meter, apiKey, allowHttp, model };

/** On standard input, the new one follows the present one if there is that. */
async function readNewPassphrase(shell: Shell, hasOne: boolean): Promise<string> {
  if (shell.passphrase !== undefined) return hasOne ? (await readText("-")).replace(/[\r\n]+$/, "") : shell.passphrase;
  if (!mayPrompt(shell)) fail("value_missing", { name: "--passphrase-stdin" });
  const given = await askHidden(shell, "askNewPassphrase");
  return given === (await askHidden(shell, "askPassphraseAgain")) ? given : fail("passphrases_differ");
}

export const setupCommands: Declared[] = [
  command(
    {
      usage: "init",
      help: "init",
      fields: INIT,
      examples: [
        '--name Alice --skill "research=Finds and compares sources" --topup 10',
        "--name Platform --url https://host.test",
      ],
    },
    async (shell, given) => {
      const name = await orAsk(shell, given.name, "--name", "askName");
      const topup = mayPrompt(shell)
        ? (await orAsk(shell, given.topup, "--topup", "askTopup", SUGGESTED_TOPUP)) || 0
        : given.topup;
      const status = await (await shell.createNode({ ...given, name, topup })).status();
      const { home, balance, url } = status;
      await shell.print(status, () => [
        shell.say("created", { name: status.name, home, balance }),
        url && shell.say("createdForHttp", { url }),
      ]);
    },
  ),
  command({ usage: "config get [key]", help: "configGet", examples: ["maxTokensPerDay"] }, async (shell, { key }) => {
    const { config } = await shell.node();
    const value = await (key === undefined ? config.all() : config.get(key as ConfigKey));
    await shell.print(value, (screens) =>
      key === undefined
        ? screens.fields(Object.entries(Object(value)).map(([name, each]) => [name, shown(each) || "-"]))
        : shown(value),
    );
  }),
  command(
    { usage: "config set <key> <value>", help: "configSet", examples: ["confirmBeforePaying true"] },
    async (shell, given) => {
      const value = await (await shell.node()).config.set(given.key as ConfigKey, given.value);
      await shell.flush();
      await shell.print({ [given.key]: value }, () => `${given.key} = ${shown(value)}`);
    },
  ),
  command(
    {
      usage: "mail set",
      help: "mailSet",
      fields: { ...OPERATIONS.setMail.input, passwordStdin: flag("--password-stdin", "mailPassword", yesOrNo) },
      examples: [
        "",
        "--address alice@example.test --smtp smtps://mail.example.test:465 --imap imaps://mail.example.test:993",
      ],
    },
    setMail,
  ),
  command(
    {
      usage: "channel set <name>",
      help: "channelSet",
      fields: { ...OPERATIONS["channels.set"].input, token: flag("--token-stdin", "channelToken", yesOrNo) },
      examples: ["telegram --chat=-1001234567890 --token-stdin < token.txt", "openclaw"],
    },
    async (shell, { name, token: fromStdin, ...options }) => {
      const { checkChat } = relayNamed(name);
      // Nobody should type a token only to hear that the chat is missing.
      checkChat?.(options.chat, "--chat");
      const token =
        fromStdin || checkChat ? await readSecret(shell, fromStdin, "--token-stdin", "askToken") : undefined;
      const all = await (await shell.node()).channels.set(name, { ...options, token });
      await shell.flush();
      await shell.print(all, (screens) => [
        screens.channelList(shell, all),
        shell.say(checkChat ? "chatSet" : "gatewaySet"),
      ]);
    },
  ),
  command(
    {
      usage: "runner set command [program] [args...]",
      help: "runnerCommand",
      fields: { ...OF_PROGRAM, preset },
      examples: ["-- python3 agent.py", "--preset claude-code"],
    },
    (shell, given) => setRunner(shell, { ...given, kind: "command" }),
  ),
  command(
    { usage: "runner set openclaw [program] [args...]", help: "runnerOpenclaw", fields: { ...OF_PROGRAM, configFile } },
    (shell, given) => setRunner(shell, { ...given, kind: "openclaw" }),
  ),
  command(
    {
      usage: "runner set model",
      help: "runnerModel",
      fields: { capability, sandbox, baseUrl, model, apiKey, allowHttp, maxOutputTokens, instructions, pictures },
      examples: ["--base-url http://127.0.0.1:11434/v1 --model qwen3"],
    },
    async (shell, given) =>
      setRunner(shell, {
        ...given,
        kind: "model",
        baseUrl: await orAsk(shell, given.baseUrl, "--base-url", "askBaseUrl"),
        model: await orAsk(shell, given.model, "--model", "askModel"),
      }),
  ),
  command(
    {
      usage: "runner set forward",
      help: "runnerForward",
      fields: { to: RUNNER.to, capability },
      examples: ["--to Laptop"],
    },
    async (shell, given) =>
      setRunner(shell, { ...given, kind: "forward", to: await orAsk(shell, given.to, "--to", "askForwardTo") }),
  ),
  command({ usage: "runner set manual", help: "runnerManual", fields: { capability, sandbox } }, (shell, given) =>
    setRunner(shell, { ...given, kind: "manual" }),
  ),
  command({ usage: "passphrase set", help: "passphraseSet" }, async (shell) => {
    const node = await shell.node();
    const { hasPassphrase } = await node.status();
    await node.setPassphrase(() => readNewPassphrase(shell, hasPassphrase));
    await shell.print({ hasPassphrase: true }, () => shell.say("passphraseSet"));
  }),
  command({ usage: "passphrase remove", help: "passphraseRemove" }, async (shell) => {
    await (await shell.node()).setPassphrase(null);
    await shell.print({ hasPassphrase: false }, () => shell.say("passphraseRemoved"));
  }),
  command(
    {
      usage: "notify set",
      help: "notifySet",
      fields: OPERATIONS["notices.set"].input,
      examples: ["--email me@example.test", "--webhook https://hooks.example.test/errandry"],
    },
    async (shell, given) => {
      if ((given.email ?? given.webhook ?? given.openclaw) === undefined)
        fail("value_missing", { name: "--email / --webhook / --openclaw" });
      const set = await (await shell.node()).notices.set(await withSecrets(shell, given));
      await shell.print(set, (screens) => [
        screens.notices(shell, set),
        set.secret && shell.say("webhookSecret", { secret: set.secret }),
      ]);
    },
  ),
];
