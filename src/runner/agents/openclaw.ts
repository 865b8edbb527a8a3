// One turn of OpenClaw, with no gateway, under a config that is written for that turn.
//
// By default `agent exec` offers a shell. So nothing of the owner's config is taken over but its model provider: no
// agents, skills, memory, channels or MCP servers, and no tools but those granted to the task's peer, and those for hiring.

import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { parseEnv } from "node:util";
import { fail } from "../../base/error.js";
import type { JsonObject } from "../../base/json/json.js";
import { dig, lastObjectIn, objectAt, textAt } from "../../base/json/lookup.js";
import { checkKeyRoute, isHttpUrl } from "../../base/names.js";
import { readOpenclawConfig } from "../../base/openclaw.js";
import { SECOND_MS } from "../../base/time.js";
import type { OpenclawConfig } from "../../settings/types.js";
import type { MeterAccess, Upstream } from "../meter/meter.js";
import type { RunLimits, Runner } from "../runner.js";
import { countAt, countsOf } from "../tokens.js";
import { type Agent, type AgentOutput, agentRunner, type Turn } from "./agent.js";
import { type OwnLogin, ownLoginOf } from "./openclaw-login.js";
import { TASK_SERVER, type TaskServer } from "./task-server.js";

const METERED_APIS = ["openai-completions", "openai-responses", "anthropic-messages"];
/** OpenClaw's own limit comes just after ours, which gives the clearer failure. */
const TIMEOUT_MARGIN_SECONDS = 30;

const OPENS_FILES = /^(read|exec|bash|code_execution|pdf|view_image|group:(fs|runtime|media))$|\*/i;

const QUIET = {
  update: { checkOnStart: false, auto: { enabled: false } },
  telemetry: { enabled: false },
  discovery: { mdns: { mode: "off" } },
};

/** The model, and the provider's entry in a config. */
interface ModelChoice {
  provider: string;
  model: string;
  entry: JsonObject;
  /** Set if the meter can stand in for that provider. */
  upstream: Upstream | null;
  owners: JsonObject;
}

/** A config's text with its `${NAME}`s filled in, as OpenClaw would. Undefined if a value is out of our reach. */
async function filledIn(value: unknown, owners: JsonObject, stateDir: string): Promise<string | undefined> {
  const text = textAt(value, "source") === "env" ? `\${${textAt(value, "id")}}` : value;
  if (typeof text !== "string") return undefined;
  const inFile = parseEnv(await readFile(join(stateDir, ".env"), "utf8").catch(() => ""));
  const known: Record<string, unknown> = {
    ...objectAt(owners, "env"),
    ...objectAt(owners, "env", "vars"),
    ...inFile,
    ...process.env,
  };
  // A key that is all one variable's name stands for that variable.
  if (/^[A-Z][A-Z0-9_]*_KEY$/.test(text)) return textAt(known, text) ?? undefined;
  const filled = text.replace(/\$\{([A-Z_][A-Z0-9_]*)\}/g, (whole, name: string) => textAt(known, name) ?? whole);
  return filled.includes("${") ? undefined : filled;
}

async function upstreamOf(entry: JsonObject, owners: JsonObject, stateDir: string): Promise<Upstream | null> {
  const baseUrl = await filledIn(entry.baseUrl, owners, stateDir);
  const key = await filledIn(entry.apiKey, owners, stateDir);
  const isPlain = !entry.headers && !entry.request && (entry.auth ?? "api-key") === "api-key";
  const fits = isPlain && METERED_APIS.includes(String(entry.api ?? METERED_APIS[0])) && isHttpUrl(baseUrl ?? "");
  return fits && baseUrl && key ? { baseUrl: baseUrl.replace(/\/+$/, ""), key } : null;
}

async function modelChoiceOf(config: OpenclawConfig, key: string | null): Promise<ModelChoice> {
  if (config.meter) {
    const api = /anthropic/i.test(config.meter) ? "anthropic-messages" : "openai-completions";
    const upstream = { baseUrl: config.meter, key };
    return { provider: "meter", model: config.model ?? "", entry: { api }, upstream, owners: {} };
  }
  const owners = await readOpenclawConfig(config.configFile);
  const chosen = dig(owners, "agents", "defaults", "model");
  const name = config.model ?? textAt(chosen) ?? textAt(chosen, "primary") ?? "";
  const aliased = Object.entries(objectAt(owners, "agents", "defaults", "models")).find(
    ([, each]) => textAt(each, "alias") === name,
  );
  const [, provider, model] = /^([^/]+)\/(.+)$/.exec(aliased?.[0] ?? name) ?? [];
  if (!provider || !model) fail("openclaw_model_missing", { path: config.configFile });
  const entry = objectAt(owners, "models", "providers", provider);
  return { provider, model, entry, upstream: await upstreamOf(entry, owners, config.stateDir), owners };
}

function throughMeter({ provider, model, entry }: ModelChoice, { origin, key }: MeterAccess): JsonObject {
  const listed = [entry.models].flat().find((each) => textAt(each, "id") === model);
  // A model's own URL or headers would lead past the meter, or hold a key.
  const { baseUrl: _url, headers: _headers, agentRuntime: _runtime, ...described } = objectAt(listed);
  const api = described.api ?? entry.api ?? "openai-completions";
  const compat = { ...objectAt(described, "compat"), supportsUsageInStreaming: true };
  const viaMeter = {
    api,
    apiKey: key,
    baseUrl: api === "anthropic-messages" ? origin : `${origin}/v1`,
    models: [{ id: model, name: model, ...described, compat }],
  };
  return { models: { mode: "replace", catalogRefresh: { enabled: false }, providers: { [provider]: viaMeter } } };
}

function direct({ provider, entry }: ModelChoice, login: OwnLogin): JsonObject {
  const providers = Object.keys(entry).length > 0 ? { [provider]: entry } : {};
  return { ...login.config, models: { catalogRefresh: { enabled: false }, providers } };
}

function forHiring({ url, headers, timeoutSeconds }: TaskServer): JsonObject {
  const entry = { url, transport: "streamable-http", headers, requestTimeoutMs: timeoutSeconds * SECOND_MS };
  return { mcp: { servers: { [TASK_SERVER]: { ...entry, supportsParallelToolCalls: true } } } };
}

function configFor(choice: ModelChoice, login: OwnLogin, { job: { tools }, meter, server }: Turn): JsonObject {
  const primary = `${choice.provider}/${choice.model}`;
  const allow = server ? [...(tools ?? []), `${TASK_SERVER}__*`] : tools;
  return {
    ...QUIET,
    ...(meter ? throughMeter(choice, meter) : direct(choice, login)),
    ...(server && forHiring(server)),
    // Built-in providers, and tools such as web search, are plugins.
    plugins: meter && !tools ? { enabled: false } : { slots: { memory: "none" } },
    // Another runtime, such as Claude's CLI, brings tools of its own.
    agents: {
      defaults: { model: { primary }, models: { [primary]: { agentRuntime: { id: "openclaw" } } }, skills: [] },
    },
    tools: {
      ...(allow ? { profile: "full", allow, ...(login.holdsMore && { deny: ["group:runtime"] }) } : { deny: ["*"] }),
      fs: { workspaceOnly: true },
      toolSearch: false,
    },
  };
}

/** `input` leaves out the cache. Reasoning is inside `output`. */
function read(stdout: string): AgentOutput | null {
  const printed = lastObjectIn(stdout);
  if (!printed || !("ok" in printed)) return null;
  const of = (name: string): number => countAt(printed, "usage", name);
  return {
    text: textAt(printed, "final"),
    counts: countsOf(of("input") + of("cacheRead") + of("cacheWrite"), of("cacheRead"), of("output"), of("total")),
    failure: printed.ok === true ? null : (textAt(printed, "error", "message") ?? ""),
  };
}

/** Without the meter, OpenClaw sends a key by itself: the config's, or a stored one. */
async function checkKeyRoutes({ upstream, entry, owners }: ModelChoice, config: OpenclawConfig): Promise<void> {
  const { stateDir, allowHttp } = config;
  if (upstream) return checkKeyRoute(upstream.baseUrl, upstream.key, allowHttp);
  for (const place of [entry, ...[entry.models ?? []].flat()]) {
    const url = (await filledIn(dig(place, "baseUrl"), owners, stateDir)) ?? "";
    if (isHttpUrl(url)) checkKeyRoute(url, "its own", allowHttp);
  }
}

/** The owner's config is read for each task, so a change of model there counts here too. */
export async function openclawRunner(config: OpenclawConfig, key: string | null, limits: RunLimits): Promise<Runner> {
  const choice = await modelChoiceOf(config, key);
  if (config.metered && !choice.upstream) fail("openclaw_meter_lost", { path: config.configFile });
  await checkKeyRoutes(choice, config);
  const hasKey =
    choice.upstream !== null || Boolean(await filledIn(choice.entry.apiKey, choice.owners, config.stateDir));
  const login = ownLoginOf(choice, config, hasKey);
  const agent: Agent = {
    mayUseOwnersHome: true,
    login: () => login.parts,
    opensFilesWith: (tool) => OPENS_FILES.test(tool),
    read,
    async prepare(turn) {
      const { meter, server, writePrivate, cwd } = turn;
      const file = await writePrivate("openclaw.json", JSON.stringify(configFor(choice, login, turn)));
      // Our limit stands still while it waits for a subtask, and its own does not.
      const timeout = String(server?.timeoutSeconds ?? limits.maxRunSeconds + TIMEOUT_MARGIN_SECONDS);
      return {
        args: ["agent", "exec", "--config", file, "--cwd", cwd, "--message-file", "-", "--json", "--timeout", timeout],
        env: {
          OPENCLAW_CONFIG_PATH: file,
          ...(meter ? { OPENCLAW_OFFLINE: "1" } : config.sandbox === false && { OPENCLAW_STATE_DIR: config.stateDir }),
        },
      };
    },
  };
  return agentRunner(agent, config, choice.upstream, limits);
}
