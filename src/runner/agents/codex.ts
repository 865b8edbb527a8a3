// Codex, with no tools but those for hiring, and nothing of its owner's but their model provider and its login.

import { isObject } from "../../base/json/json.js";
import { dig, looseJson, objectAt, textAt } from "../../base/json/lookup.js";
import type { ProgramConfig } from "../../settings/types.js";
import { meterEnv } from "../command.js";
import { instructionFor, type RunnerJob } from "../runner.js";
import { countAt, countsOf, sumOf } from "../tokens.js";
import type { Agent, AgentOutput } from "./agent.js";
import { ownersProvider, type ProviderSetup, profileIn } from "./codex-provider.js";
import type { Settings } from "./provider.js";
import { TASK_SERVER, type TaskServer } from "./task-server.js";

/** Turned off by settings, since `--disable` refuses a name that another version lacks. */
const FEATURES = `unified_exec shell_snapshot view_image apps plugins tool_suggest hooks memories goals multi_agent
  multi_agent_v2 code_mode js_repl sleep_tool browser_use computer_use image_generation`.split(/\s+/);

const LOCKDOWN: Settings = {
  ...Object.fromEntries(FEATURES.map((name) => [`features.${name}`, false])),
  // With it, a provider that is down would hold the task until its time is up.
  "features.unbounded_connection_retries": false,
  web_search: "disabled",
  approval_policy: "never",
  "agents.enabled": false,
  "skills.include_instructions": false,
  "skills.bundled.enabled": false,
  "tools.update_plan.enabled": false,
  "tools.experimental_request_user_input.enabled": false,
  project_doc_max_bytes: 0,
  include_environment_context: false,
  include_permissions_instructions: false,
  "analytics.enabled": false,
};

/** No setting takes away the tools that a model's entry in the catalog gives it, such as `apply_patch` and `exec`. */
const NO_TOOLS = {
  shell_type: "disabled",
  apply_patch_tool_type: null,
  tool_mode: null,
  multi_agent_version: null,
  experimental_supported_tools: [],
  supports_search_tool: false,
};
const EXEC = ["exec", "--json", "--skip-git-repo-check", "--ephemeral", "--ignore-user-config"];
const NO_SHELL = ["--sandbox", "read-only", "--disable", "shell_tool"];
const TOOL_ITEM = /command|file_change|tool_call|web_search/;
const KEY_VARIABLE = "ERRANDRY_TASK_KEY";
/** It adds these beside any MCP server, with no setting against that. They ask only ours, which has no resources. */
const RESOURCE_TOOL = /^(list_mcp_resources|list_mcp_resource_templates|read_mcp_resource)$/;
/** By default it takes the middle out of a result of over 10,000 tokens. */
const MAX_RESULT_TOKENS = 32_768;

const THROUGH_METER: ProviderSetup = {
  login: [],
  async open({ meter }) {
    const entry = { name: "meter", base_url: `${meter?.origin}/v1`, env_key: "OPENAI_API_KEY", wire_api: "responses" };
    return { settings: { model_provider: "meter", "model_providers.meter": entry }, env: meterEnv(meter) };
  },
};

/** Codex refuses to start with a catalog that it cannot read, so one that we cannot needs no check here. */
function withoutTools(catalog: string): string {
  const models = dig(looseJson(catalog), "models");
  if (!Array.isArray(models)) return catalog;
  return JSON.stringify({ models: models.map((model) => ({ ...objectAt(model), ...NO_TOOLS })) });
}

/** A TOML value on one line. Its strings, numbers and booleans are written as JSON's are. */
function inline(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(inline)}]`;
  if (!isObject(value)) return JSON.stringify(value);
  return `{${Object.entries(value).map(([name, each]) => `${inline(name)}=${inline(each)}`)}}`;
}

function flagsFor(settings: Settings): string[] {
  return Object.entries(settings).flatMap(([name, value]) => ["-c", `${name}=${inline(value)}`]);
}

function forHiring({ url, timeoutSeconds }: TaskServer): Settings {
  const entry = {
    url,
    bearer_token_env_var: KEY_VARIABLE,
    tool_timeout_sec: timeoutSeconds,
    // It would start the turn before the server has listed its tools, and refuse each call for want of an approval.
    required: true,
    default_tools_approval_mode: "approve",
    supports_parallel_tool_calls: true,
  };
  return { [`mcp_servers.${TASK_SERVER}`]: entry, tool_output_token_limit: MAX_RESULT_TOKENS };
}

/** A list of resources that names no server is reported as Codex's own. */
function isForHiring(event: unknown): boolean {
  const [type, server, tool] = ["type", "server", "tool"].map((name) => textAt(event, "item", name));
  return type === "mcp_tool_call" && (server === TASK_SERVER || (server === "codex" && RESOURCE_TOOL.test(tool ?? "")));
}

function read(stdout: string, _stderr: string, { mayHire }: RunnerJob): AgentOutput | null {
  const events = stdout.split("\n").map(looseJson);
  const ofType = (type: string): unknown[] => events.filter((event) => textAt(event, "type") === type);
  const [turns, failed] = [ofType("turn.completed"), ofType("turn.failed").at(-1)];
  // It also reports an `error` for each reconnection that it gets over.
  const fault = failed ? dig(failed, "error") : turns.length === 0 ? ofType("error").at(-1) : undefined;
  if (turns.length === 0 && !failed && !fault) return null;
  const message = ofType("item.completed").findLast((event) => textAt(event, "item", "type") === "agent_message");
  const counts = turns.map((turn) => {
    const of = (name: string): number => countAt(turn, "usage", name);
    return countsOf(of("input_tokens"), of("cached_input_tokens"), of("output_tokens"));
  });
  const others = mayHire ? events.filter((event) => !isForHiring(event)) : events;
  return {
    text: textAt(message, "item", "text"),
    counts: sumOf(counts),
    failure: failed || fault ? (textAt(fault, "message") ?? "") : null,
    forbiddenTool: others.map((event) => textAt(event, "item", "type") ?? "").find((type) => TOOL_ITEM.test(type)),
  };
}

export function codex(config: ProgramConfig): Agent {
  const { profile, rest } = profileIn(config.args);
  const provider = config.meter ? THROUGH_METER : ownersProvider(config, profile);
  return {
    ownersArgs: rest,
    login: () => provider.login,
    helpers: provider.helpers,
    read,
    async prepare(turn) {
      const { settings, env: own } = await provider.open(turn);
      const env = { ...own, CODEX_HOME: undefined };
      const list = ["debug", "models", ...(turn.meter ? ["--bundled"] : [])];
      const catalog = await turn.askAgent({ args: [...list, ...flagsFor({ ...settings, ...LOCKDOWN })], env });
      const files = {
        model_catalog_json: await turn.writePrivate("models.json", withoutTools(catalog)),
        // Its own are thousands of tokens on tools that it does not have.
        model_instructions_file: await turn.writePrivate("instructions.md", instructionFor(turn.job)),
      };
      const { server } = turn;
      return {
        args: [
          ...EXEC,
          ...NO_SHELL,
          ...flagsFor({ ...settings, ...LOCKDOWN, ...files, ...(server && forHiring(server)) }),
          "-",
        ],
        env: { ...env, ...(server && { [KEY_VARIABLE]: server.key }) },
      };
    },
  };
}
