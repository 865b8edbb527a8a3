import type { Command } from "commander";
import type { RunnerOptions } from "../../api/setup/runners.js";
import type { StatusView } from "../../api/setup/status.js";
import { notBlank, wholeNumber } from "../../base/arguments.js";
import { collect, orAsk, readSecret } from "../input.js";
import type { Shell } from "../shell.js";

type Flags<Kind> = Omit<Extract<RunnerOptions, { kind: Kind }>, "kind"> & { apiKeyStdin?: boolean };

export async function readApiKey(shell: Shell, fromStdin: boolean | undefined): Promise<string | undefined> {
  const flag = "--api-key-stdin";
  return fromStdin ? notBlank(flag, await readSecret(shell, true, flag, "askKey")) : undefined;
}

async function choose(shell: Shell, options: RunnerOptions): Promise<void> {
  const node = await shell.node();
  const runner = await node.setRunner(options);
  const { maxTokensWithoutBudget, maxTokensPerPeerPerDay, maxTokensPerDay, maxPeerBalance } = await node.config.all();
  const allowances = { maxTokensWithoutBudget, maxTokensPerPeerPerDay, maxTokensPerDay, maxPeerBalance };
  await shell.print({ ...runner, ...allowances }, (screens) =>
    screens.paragraphs(
      shell.say("runnerSet", { runner: screens.runnerName(runner) }),
      runner.metered && shell.say("meterOn"),
      "program" in runner && screens.reach(shell, runner.reach),
      screens.section(
        shell.say("allowances"),
        screens.fields(Object.entries(allowances).map(([name, value]) => [name, value.toLocaleString("en")])),
      ),
    ),
  );
  for (const warning of runner.warnings) shell.warn(warning);
}

function addSet(set: Command, shell: Shell): void {
  const kind = (usage: string, description: Parameters<Shell["help"]>[0]): Command =>
    set
      .command(usage)
      .description(shell.help(description))
      .option("--capability <id>", shell.help("runnerCapability"))
      .option("--no-sandbox", shell.help("runnerNoSandbox"));
  const program = (name: string, description: Parameters<Shell["help"]>[0]): Command =>
    kind(`${name} [program] [args...]`, description)
      .option("--env <name>", shell.help("runnerEnv"), collect)
      .option("--read <path>", shell.help("runnerRead"), collect)
      .option("--write <path>", shell.help("runnerWrite"), collect)
      .option("--network", shell.help("runnerNetwork"))
      .option("--meter <url>", shell.help("runnerMeter"))
      .option("--api-key-stdin", shell.help("runnerKey"))
      .option("--allow-http <host>", shell.help("runnerAllowHttp"))
      .option("--model <name>", shell.help("runnerModelName"));
  program("command", "runnerCommand")
    .option("--preset <agent>", shell.help("runnerPreset"))
    .action(async (name: string | undefined, args: string[], { apiKeyStdin, ...flags }: Flags<"command">) =>
      choose(shell, { ...flags, kind: "command", program: name, args, apiKey: await readApiKey(shell, apiKeyStdin) }),
    );
  program("openclaw", "runnerOpenclaw")
    .option("--config <file>", shell.help("runnerOpenclawConfig"))
    .action(async (name: string | undefined, args: string[], flags: Flags<"openclaw"> & { config?: string }) => {
      const { apiKeyStdin, config: configFile, ...same } = flags;
      const apiKey = await readApiKey(shell, apiKeyStdin);
      await choose(shell, { ...same, kind: "openclaw", program: name, args, configFile, apiKey });
    });
  kind("model", "runnerModel")
    .option("--base-url <url>", shell.help("runnerBaseUrl"))
    .option("--model <name>", shell.help("runnerModelName"))
    .option("--api-key-stdin", shell.help("runnerKey"))
    .option("--allow-http <host>", shell.help("runnerAllowHttp"))
    .option("--max-output-tokens <count>", shell.help("runnerMaxOutput"))
    .option("--instructions <text>", shell.help("runnerInstructions"))
    .option("--no-pictures", shell.help("runnerNoPictures"))
    .action(async ({ apiKeyStdin, maxOutputTokens: most, ...flags }: Partial<Flags<"model">>) =>
      choose(shell, {
        ...flags,
        kind: "model",
        baseUrl: await orAsk(shell, flags.baseUrl, "--base-url", "askBaseUrl"),
        model: await orAsk(shell, flags.model, "--model", "askModel"),
        apiKey: await readApiKey(shell, apiKeyStdin),
        maxOutputTokens: most === undefined ? undefined : wholeNumber("--max-output-tokens", most, 1, 1e7),
      }),
    );
  kind("manual", "runnerManual").action((flags: Flags<"manual">) => choose(shell, { ...flags, kind: "manual" }));
}

export function addRunnerCommands(program: Command, shell: Shell): void {
  const runner = program.command("runner").description(shell.help("runner"));
  const show = (runners: StatusView["runner"][]): Promise<void> =>
    shell.print(runners, (screens) => runners.map(screens.runnerName).join("\n"));
  addSet(runner.command("set").description(shell.help("runnerSet")), shell);
  runner
    .command("list")
    .description(shell.help("runnerList"))
    .action(async () => {
      const status = await (await shell.node()).status();
      await show([status.runner, ...status.capabilityRunners]);
    });
  runner
    .command("remove <capability>")
    .description(shell.help("runnerRemove"))
    .action(async (capability: string) => show(await (await shell.node()).removeRunner(capability)));
}
