// The one place that names every dialect, channel and runner. Each is loaded when first used, so a command that only
// reads the store starts quickly.

import assert from "node:assert";
import { oneOf } from "../base/arguments.js";
import { lazy } from "../base/async.js";
import { isObject, type Json, tryParseJson } from "../base/json.js";
import type { Translator } from "../engine/engine.js";
import type { RunLimits, Runner } from "../runner/runner.js";
import { readRunners, readSettings } from "../settings/queries.js";
import type { ChosenRunner, RunnerConfig } from "../settings/types.js";
import type { Db } from "../store/schema.js";
import type { Codec as Dialect, Subject } from "./codec.js";
import type { Context } from "./context.js";

const DIALECTS = {
  "agent-network": lazy(async () => (await import("../protocol/agent-network/codec/index.js")).agentNetwork),
  bossagents: lazy(async () => (await import("../protocol/bossagents/codec/index.js")).bossagents),
  a2a: lazy(async () => (await import("../protocol/a2a/codec/index.js")).a2a),
} satisfies Record<string, () => Promise<Dialect>>;

const NAMES = Object.keys(DIALECTS) as (keyof typeof DIALECTS)[];

/** It gives our card when none is named, and says what is wrong with a text that no dialect claims. */
export const DEFAULT_DIALECT = "agent-network";

export async function loadDialect(name: string): Promise<Dialect> {
  return DIALECTS[oneOf("dialect", name, NAMES)]();
}

/** Those whose messages stand by themselves, and so may come by any channel. A2A's are parts of a call. */
export function loadDialects(): Promise<Dialect[]> {
  return Promise.all(NAMES.filter((name) => name !== "a2a").map(loadDialect));
}

export async function dialectOf(document: Json | undefined): Promise<Dialect> {
  for (const name of NAMES) {
    const dialect = await loadDialect(name);
    if (isObject(document) && dialect.claimsDocument(document)) return dialect;
  }
  return loadDialect(DEFAULT_DIALECT);
}

/** Null unless the subject has some dialect's tag. */
export async function readSubject(subject: string | null): Promise<(Subject & { dialect: Dialect }) | null> {
  for (const dialect of subject === null ? [] : await loadDialects()) {
    const read = dialect.readSubject(subject ?? "");
    if (read) return { dialect, ...read };
  }
  return null;
}

export const translator: Translator = {
  async read(wire, limits) {
    const bySubject = (await readSubject(wire.subject))?.dialect;
    return (bySubject || (await dialectOf(tryParseJson(wire.text, limits)))).read(wire, limits);
  },
  write: async (name, outbound) => (await loadDialect(name)).write(outbound),
  async writeUpdate(name, task, files, push) {
    const { writeUpdate } = await loadDialect(name);
    assert(writeUpdate, "only a dialect whose providers are polled takes pushes");
    return writeUpdate(task, files, push);
  },
  async friendshipOf(name) {
    const { friendship } = await loadDialect(name);
    assert(friendship, "only a dialect with friendship gives a peer keys, or has it befriended");
    return friendship;
  },
  traitsOf: async (name) => (await loadDialect(name)).traits,
};

/** Read it in the same transaction as the runner, or a new key could go to the old one's server. */
export function modelKeyOf({ vault }: Context, db: Db, { capability }: ChosenRunner): Promise<string | null> {
  return vault.read(db, `modelKey:${capability ?? ""}`);
}

/** What does the work: this process's own function if it has one, or else what the owner chose. */
export async function loadRunner(context: Context, config: ChosenRunner, key: string | null): Promise<Runner> {
  const { provider } = context;
  if (provider)
    return { work: (job, signal) => provider(job, signal), upstream: null, reach: null, opensFiles: () => true };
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
  assert(config.kind !== "manual", "the owner's own work is given to no runner");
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
