// Choosing what does the work.

import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { z } from "zod";
import { headerSecret, matching, notBlank, variableName } from "../../base/arguments.js";
import { explain, fail, type Problem, problem } from "../../base/error.js";
import { ROOMY_OUTPUT_TOKENS } from "../../base/model/limits.js";
import { CAPABILITY_ID, checkBaseUrl } from "../../base/names.js";
import { openclawConfigFile, openclawState } from "../../base/openclaw.js";
import { withHome } from "../../base/paths.js";
import { availableFunds } from "../../billing/ledger.js";
import { setRunner } from "../../engine/setup/setup.js";
import { isCallerOnly } from "../../peer/peer.js";
import { resolvePeer } from "../../peer/queries.js";
import { charges } from "../../peer/tariff.js";
import type { Reach } from "../../runner/reach.js";
import type { Context } from "../../runtime/context.js";
import { limitsFor, runnerOf } from "../../runtime/runners.js";
import { readCapabilities, readRunners } from "../../settings/queries.js";
import type { ChosenRunner, ForwardConfig, Preset, ProgramConfig, RunnerConfig } from "../../settings/types.js";
import type { Db } from "../../store/schema.js";
import type { RunnerView } from "../../view/shapes/index.js";
import { flag, local, optionalText, someText, text, texts, whole, words, yesOrNo } from "../fields.js";
import { operation, type Screens } from "../operation.js";
import { confirmOwner } from "../owner.js";

const MAX_INSTRUCTIONS_LENGTH = 20_000;
export const PRESET_PROGRAMS: Record<Preset, string> = { "claude-code": "claude", codex: "codex", gemini: "gemini" };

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
  /** Passes tasks on to the peer `to`, and says so on the card. */
  | { kind: "forward"; to: string }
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

async function programOf(options: ProgramOptions & RunnerOptions, usual: string | undefined): Promise<ProgramConfig> {
  const { program = usual, args = [], env = [], meter, apiKey } = options;
  if (apiKey && meter === undefined) fail("value_missing", { name: "meter" });
  const rest = { env: env.map(variableName), ...(meter !== undefined && { meter: checkBaseUrl(meter) }) };
  const { locateCommand } = await import("../../runner/locate.js");
  const config = { ...locateCommand(notBlank("program", program), args), ...rest, ...grantsOf(options) };
  return config.write ? { ...config, pinned: (await import("../../runner/reach.js")).pin(config) } : config;
}

async function forwardingTo({ store, world }: Context, to: string, capability: string | null): Promise<ForwardConfig> {
  const [peer, runners] = await store.read(async (db) => [await resolvePeer(db, to), await readRunners(db)] as const);
  if (isCallerOnly(peer)) fail("a2a_caller_only", { peer: peer.name });
  const before = runners.find((runner) => runner.capability === capability);
  const sinceMs = before?.kind === "forward" && before.peerId === peer.id ? before.sinceMs : world.nowMs();
  return { kind: "forward", peerId: peer.id, peerName: peer.name, sinceMs };
}

/** Why a node could not pay the peer that it passes its tasks on to, if so. */
export async function whyUnfunded(db: Db, { peerId, peerName: peer }: ForwardConfig): Promise<Problem | null> {
  const isPaid = charges(await resolvePeer(db, `@${peerId}`), null);
  return isPaid && (await availableFunds(db)) === 0 ? problem("forward_unfunded", { peer }) : null;
}

async function configOf(context: Context, options: RunnerOptions, capability: string | null): Promise<RunnerConfig> {
  switch (options.kind) {
    case "forward":
      return forwardingTo(context, notBlank("to", options.to), capability);
    case "manual":
      return { kind: "manual" };
    case "model":
      return {
        kind: "model",
        baseUrl: checkBaseUrl(notBlank("baseUrl", options.baseUrl)),
        model: notBlank("model", options.model),
        maxOutputTokens: options.maxOutputTokens ?? ROOMY_OUTPUT_TOKENS,
        ...(options.instructions !== undefined && { instructions: options.instructions.trim() }),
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
      const { preset } = options;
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
  if (config.kind === "forward")
    return { metered: false, reach: null, obstacle: await context.store.read((db) => whyUnfunded(db, config)) };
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

async function chooseRunner(context: Context, options: RunnerOptions): Promise<RunnerView> {
  const { engine, store, lang } = context;
  const { sandbox, allowHttp } = options;
  const capability =
    options.capability === undefined ? null : matching(CAPABILITY_ID, "capability", options.capability);
  const config = {
    ...(await configOf(context, options, capability)),
    ...(sandbox === false && { sandbox }),
    ...(allowHttp && { allowHttp }),
  };
  const key =
    options.kind !== "manual" && options.kind !== "forward" && options.apiKey ? headerSecret(options.apiKey) : null;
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

export const MODEL = {
  baseUrl: flag("--base-url <url>", "runnerBaseUrl"),
  model: flag("--model <name>", "runnerModelName"),
  apiKey: flag("--api-key-stdin", "runnerKey", optionalText.describe("The model's API key.")),
  /** The one host that the key may go to over plain HTTP. */
  allowHttp: flag("--allow-http <host>", "runnerAllowHttp", someText.optional()),
};

const RUNNERS = { show: (runners: ChosenRunner[], screens: Screens) => runners.map(screens.runnerName).join("\n") };

export const RUNNER = {
  kind: {
    schema: z.enum(["manual", "command", "model", "openclaw", "forward"]),
    http: z.enum(["manual", "model", "forward"]),
  },
  to: flag("--to <peer>", "runnerTo"),
  capability: flag("--capability <id>", "runnerCapability"),
  sandbox: flag("--no-sandbox", "runnerNoSandbox", yesOrNo.describe("False reads peers' files with no sandbox.")),
  ...MODEL,
  maxOutputTokens: flag("--max-output-tokens <count>", "runnerMaxOutput", whole(1, 1e7).optional()),
  instructions: flag("--instructions <text>", "runnerInstructions", words(MAX_INSTRUCTIONS_LENGTH).optional()),
  pictures: flag("--no-pictures", "runnerNoPictures", yesOrNo.describe("False sends the model none.")),
  program: local(optionalText),
  args: local(texts),
  env: flag("--env <name>", "runnerEnv", local(texts)),
  read: flag("--read <path>", "runnerRead", local(texts)),
  write: flag("--write <path>", "runnerWrite", local(texts)),
  network: flag("--network", "runnerNetwork", local(yesOrNo)),
  meter: flag("--meter <url>", "runnerMeter", local(optionalText)),
  preset: flag("--preset <agent>", "runnerPreset", local(z.enum(Object.keys(PRESET_PROGRAMS) as Preset[]).optional())),
  configFile: flag("--config <file>", "runnerOpenclawConfig", local(optionalText)),
};

export const runnerOperations = {
  setRunner: operation({
    input: RUNNER,
    // `configOf` refuses a kind that lacks what it needs.
    run: (context, options) => chooseRunner(context, options as RunnerOptions),
    output: ({ runner }) => runner,
    http: { route: "PUT /runner", id: "setRunner", summary: "Have a model, a peer or the owner do incoming tasks." },
  }),

  runners: operation({
    internal: true,
    help: "runnerList",
    effect: "reads",
    run: ({ store }): Promise<ChosenRunner[]> => store.read(readRunners),
    cli: { usage: "runner list", ...RUNNERS },
  }),

  /** Leaves a capability's tasks to the runner of all the others. Gives the runners that remain. */
  removeRunner: operation({
    help: "runnerRemove",
    input: { capability: text },
    args: ["capability"],
    async run(context, { capability }): Promise<ChosenRunner[]> {
      const [, ...others] = await context.store.read(readRunners);
      if (!others.some((runner) => runner.capability === capability)) fail("runner_unknown", { id: capability });
      await confirmOwner(context, "runner remove");
      await context.engine.run(setRunner, capability, null, null);
      return context.store.read(readRunners);
    },
    output: ({ runner }) => runner.array(),
    http: { route: "DELETE /runner/{capability}", id: "removeRunner" },
    cli: { usage: "runner remove <capability>", examples: ["web-search"], ...RUNNERS },
  }),
};
