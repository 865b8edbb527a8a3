// Choosing what does the work.

import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { headerSecret, notBlank, oneOf, variableName, wholeNumber } from "../../base/arguments.js";
import { type Explanation, explain, fail, type Problem, problem } from "../../base/error.js";
import { ROOMY_OUTPUT_TOKENS } from "../../base/model/limits.js";
import { CAPABILITY_ID, checkBaseUrl } from "../../base/names.js";
import { openclawConfigFile, openclawState } from "../../base/openclaw.js";
import { withHome } from "../../base/paths.js";
import { setRunner } from "../../engine/setup/setup.js";
import type { Reach } from "../../runner/reach.js";
import type { Context } from "../../runtime/context.js";
import { limitsFor, runnerOf } from "../../runtime/wiring.js";
import { readCapabilities, readRunners } from "../../settings/queries.js";
import type { ChosenRunner, Preset, ProgramConfig, RunnerConfig, Safeguards } from "../../settings/types.js";
import { confirmOwner } from "../owner.js";
import { remarkOf } from "../tasks/resolve.js";

const MAX_INSTRUCTIONS_LENGTH = 20_000;
const PRESET_PROGRAMS: Record<Preset, string> = { "claude-code": "claude", codex: "codex", gemini: "gemini" };

interface ProgramOptions {
  program?: string;
  args?: string[];
  env?: string[];
  /** A model provider's base URL. The program then reaches it through the meter, which alone has the `apiKey`. */
  meter?: string;
  apiKey?: string;
  model?: string;
  /** Further files and folders that its sandbox shows. */
  read?: string[];
  write?: string[];
  /** Keeps the network beside the meter. */
  network?: boolean;
}

export type RunnerOptions = {
  capability?: string;
  /** False runs its program, and reads its tasks' documents, even where that has to be with no sandbox. */
  sandbox?: boolean;
  /** The one host that the model's key may go to over plain HTTP. */
  allowHttp?: string;
} & (
  | { kind: "manual" }
  | ({ kind: "command"; preset?: Preset } & ProgramOptions)
  | ({ kind: "openclaw"; configFile?: string } & ProgramOptions)
  | {
      kind: "model";
      baseUrl: string;
      model: string;
      apiKey?: string;
      maxOutputTokens?: number;
      /** Your own words to the model, for every task. */
      instructions?: string;
      /** False sends it no pictures. Otherwise it gets them if it reads them. */
      pictures?: boolean;
    }
);

export type RunnerView = ChosenRunner & {
  /** Its calls pass the meter. */
  metered: boolean;
  /** What it can reach besides the system and its task's folder. Null unless it is a program in a sandbox. */
  reach: Reach | null;
  warnings: Explanation[];
};

function granted(given: string): string {
  const path = resolve(withHome(notBlank("path", given)));
  return existsSync(path) ? path : fail("grant_missing", { path });
}

function grantsOf({ read = [], write = [], network, sandbox }: ProgramOptions & RunnerOptions): Partial<ProgramConfig> {
  const grants = {
    ...(read.length > 0 && { read: read.map(granted) }),
    ...(write.length > 0 && { write: write.map(granted) }),
    ...(network && { network }),
  };
  return sandbox === false && Object.keys(grants).length > 0 ? fail("sandbox_option_unused") : grants;
}

function safeguardsOf({ sandbox, allowHttp }: RunnerOptions): Safeguards {
  return {
    ...(sandbox === false && { sandbox }),
    ...(allowHttp !== undefined && { allowHttp: notBlank("allowHttp", allowHttp) }),
  };
}

async function programOf(options: ProgramOptions & RunnerOptions, usual: string | undefined): Promise<ProgramConfig> {
  const { program = usual, args = [], env = [], meter, apiKey } = options;
  if (apiKey && meter === undefined) fail("value_missing", { name: "meter" });
  const rest = { env: env.map(variableName), ...(meter !== undefined && { meter: checkBaseUrl(meter) }) };
  const { locateCommand } = await import("../../runner/locate.js");
  const config = { ...locateCommand(notBlank("program", program), args), ...rest, ...grantsOf(options) };
  return config.write ? { ...config, pinned: (await import("../../runner/reach.js")).pin(config) } : config;
}

async function configOf(options: RunnerOptions): Promise<RunnerConfig> {
  oneOf("runner", options.kind, ["manual", "command", "model", "openclaw"]);
  switch (options.kind) {
    case "manual":
      return { kind: "manual" };
    case "model":
      return {
        kind: "model",
        baseUrl: checkBaseUrl(options.baseUrl),
        model: notBlank("model", options.model),
        maxOutputTokens: wholeNumber("maxOutputTokens", options.maxOutputTokens ?? ROOMY_OUTPUT_TOKENS, 1, 1e7),
        ...(options.instructions !== undefined && {
          instructions: remarkOf("instructions", options.instructions, MAX_INSTRUCTIONS_LENGTH).trim(),
        }),
        ...(options.pictures === false && { pictures: false }),
      };
    case "openclaw":
      return {
        kind: "openclaw",
        ...(await programOf(options, "openclaw")),
        stateDir: openclawState(),
        configFile: options.configFile === undefined ? openclawConfigFile() : resolve(options.configFile),
        ...((options.model ?? options.meter) !== undefined && { model: notBlank("model", options.model) }),
      };
    case "command": {
      if (options.preset === undefined && options.model !== undefined) fail("value_missing", { name: "preset" });
      if (options.preset === undefined) return { kind: "command", ...(await programOf(options, undefined)) };
      const preset = oneOf("preset", options.preset, Object.keys(PRESET_PROGRAMS) as Preset[]);
      if (preset === "gemini" && options.meter !== undefined) fail("preset_not_meterable");
      const { args, ...program } = await programOf(options, PRESET_PROGRAMS[preset]);
      const model = options.model === undefined ? [] : ["--model", notBlank("model", options.model)];
      return { kind: "command", preset, ...program, args: [...args, ...model] };
    }
  }
}

/** Fails for a runner that could never start safely, such as an OpenClaw whose config leads to no model. */
async function inspect(
  context: Context,
  capability: string | null,
  config: RunnerConfig,
  key: string | null,
): Promise<{ metered: boolean; reach: Reach | null; obstacle: Problem | null }> {
  if (config.kind === "manual") return { metered: false, reach: null, obstacle: null };
  const runner = await runnerOf(config, key, await limitsFor(context, capability));
  const [{ obstacleTo }, { inBrief }] = await Promise.all([
    import("../../runtime/jobs/readiness.js"),
    import("../../runner/reach.js"),
  ]);
  return {
    metered: runner.upstream !== null,
    reach: runner.reach && inBrief(runner.reach),
    obstacle: await obstacleTo(config, Promise.resolve(runner), true),
  };
}

function capabilityOf(given: string): string {
  return CAPABILITY_ID.test(given)
    ? given
    : fail("field_invalid", { field: "capability", value: JSON.stringify(given) });
}

export async function chooseRunner(context: Context, options: RunnerOptions): Promise<RunnerView> {
  const { engine, store, lang } = context;
  const capability = options.capability === undefined ? null : capabilityOf(options.capability);
  const config = { ...(await configOf(options)), ...safeguardsOf(options) };
  const key = "apiKey" in options && options.apiKey ? headerSecret(options.apiKey) : null;
  const { metered, reach, obstacle } = await inspect(context, capability, config, key);
  await confirmOwner(context, "runner set");
  await engine.run(setRunner, capability, config.kind === "openclaw" ? { ...config, metered } : config, key);
  const isOffered = (await store.read(readCapabilities)).some(({ id }) => id === capability);
  const warnings: (Problem | false)[] = [
    obstacle ?? false,
    capability !== null && !isOffered && problem("capability_not_on_card", { id: capability }),
    config.kind === "openclaw" && !metered && problem("openclaw_unmetered"),
  ];
  return {
    ...config,
    capability,
    metered,
    reach,
    warnings: warnings.flatMap((each) => (each ? explain(each, lang) : [])),
  };
}

export async function removeRunner(context: Context, capability: string): Promise<ChosenRunner[]> {
  const { engine, store } = context;
  const [, ...others] = await store.read(readRunners);
  if (!others.some((runner) => runner.capability === capability)) fail("runner_unknown", { id: capability });
  await confirmOwner(context, "runner remove");
  await engine.run(setRunner, capability, null, null);
  return store.read(readRunners);
}
