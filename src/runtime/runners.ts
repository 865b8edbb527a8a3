// Makes the runner that the owner chose. Each kind is loaded when first used, so that a command starts quickly.

import assert from "node:assert";
import type { RunLimits, Runner } from "../runner/runner.js";
import { handleOf } from "../runner/tools.js";
import { readRunners, readSettings } from "../settings/queries.js";
import type { ChosenRunner, RunnerConfig } from "../settings/types.js";
import type { Db } from "../store/schema.js";
import type { Context } from "./context.js";

/** Read it in the same transaction as the runner, or a new key could go to the old one's server. */
export function modelKeyOf({ vault }: Context, db: Db, { capability }: ChosenRunner): Promise<string | null> {
  return vault.read(db, `modelKey:${capability ?? ""}`);
}

/** What does the work: this process's own function if it has one, or else what the owner chose. */
export async function loadRunner(context: Context, config: ChosenRunner, key: string | null): Promise<Runner> {
  const { provider } = context;
  if (provider)
    return {
      work: (job, signal, { tools }) => provider(job, signal, handleOf(tools)),
      upstream: null,
      reach: null,
      opensFiles: () => true,
    };
  return runnerOf(config, key, await limitsFor(context, config.capability));
}

export function limitsFor({ store, home }: Context, capability: string | null): Promise<RunLimits> {
  return store.read(async (db) => {
    const others = (await readRunners(db)).filter((each) => each.capability !== capability);
    const othersWrite = others.flatMap((each) => ("program" in each && each.write) || []);
    return { ...(await readSettings(db)), nodeFolder: home, othersWrite };
  });
}

export async function runnerOf(config: RunnerConfig, key: string | null, limits: RunLimits): Promise<Runner> {
  assert(
    config.kind !== "manual" && config.kind !== "forward",
    "the owner's work, and a peer's, is given to no runner",
  );
  switch (config.kind) {
    case "model":
      return (await import("../runner/model.js")).modelRunner(config, key);
    case "openclaw":
      return (await import("../runner/agents/openclaw.js")).openclawRunner(config, key, limits);
    case "command":
      return config.preset
        ? (await import("../runner/agents/presets.js")).presetRunner(config.preset, config, key, limits)
        : (await import("../runner/command.js")).commandRunner(config, key, limits);
  }
}
