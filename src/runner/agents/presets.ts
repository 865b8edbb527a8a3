// Claude Code, Codex and Gemini CLI, each with its tools off.

import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { parse } from "jsonc-parser";
import { isObject } from "../../base/json.js";
import type { Preset, ProgramConfig } from "../../settings/types.js";
import { meterEnv, upstreamOf } from "../command.js";
import { countAt, countsOf, dig, lastObjectIn, looseJson, sumOf, textAt } from "../counts.js";
import { instructionFor, type RunLimits, type Runner } from "../runner.js";
import { type Agent, agentRunner } from "./agent.js";
import type { LoginPart } from "./login.js";

function valuesAt(value: unknown, ...path: string[]): unknown[] {
  const found = dig(value, ...path);
  return isObject(found) ? Object.values(found) : [];
}

/** The folder that a variable names, or else this one of the owner's home. */
function folderIn(variable: string, usual: string = ""): string {
  return resolve(process.env[variable] || join(homedir(), usual));
}

/** Keeps one value of a file of settings, which may have comments. */
function only(...path: string[]): (whole: string) => string {
  return (whole) =>
    JSON.stringify(path.reduceRight<unknown>((value, key) => ({ [key]: value }), dig(parse(whole), ...path)));
}

const claudeCode: Agent = {
  homeVariables: ["CLAUDE_CONFIG_DIR"],
  login: () => [
    {
      path: join(folderIn("CLAUDE_CONFIG_DIR", ".claude"), ".credentials.json"),
      at: ".claude/.credentials.json",
      access: "write",
    },
    // This one also lists the owner's projects, and MCP servers with their keys.
    {
      path: join(folderIn("CLAUDE_CONFIG_DIR"), ".claude.json"),
      at: ".claude.json",
      access: only("primaryApiKey"),
    },
    { path: join(homedir(), "Library", "Keychains"), at: "Library/Keychains", access: "write" },
  ],
  // It attaches the file that `@path` names, whatever tools it has. An address has a letter before its @.
  quote: (prompt) => prompt.replace(/(?<![\w\\])@/g, "\\@"),
  prepare: async ({ job, meter }) => ({
    args: [
      ...["-p", "--output-format", "json", "--system-prompt", instructionFor(job), "--no-session-persistence"],
      ...["--tools", "", "--strict-mcp-config", "--setting-sources", "", "--disable-slash-commands"],
    ],
    env: { ...meterEnv(meter), CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" },
  }),
  read(stdout) {
    const said = lastObjectIn(stdout);
    if (!said || !("subtype" in said || "result" in said)) return null;
    // `usage` leaves out sub-agents, and an input count leaves out the cache.
    const counts = valuesAt(said, "modelUsage").map((model) => {
      const cached = countAt(model, "cacheReadInputTokens");
      const input = countAt(model, "inputTokens") + countAt(model, "cacheCreationInputTokens") + cached;
      return countsOf(input, cached, countAt(model, "outputTokens"));
    });
    const [text, subtype] = [textAt(said, "result"), textAt(said, "subtype") ?? "success"];
    return { text, counts: sumOf(counts), failure: said.is_error || subtype !== "success" ? (text ?? subtype) : null };
  },
};

/** Given as settings, since `--disable` refuses a name that an older version lacks. */
const CODEX_TOOLS = [
  ...["unified_exec", "view_image", "apps", "plugins", "hooks", "memories", "multi_agent", "js_repl"],
  ...["browser_use", "computer_use", "image_generation"],
];

const codex: Agent = {
  homeVariables: ["CODEX_HOME"],
  login: () => [{ path: join(folderIn("CODEX_HOME", ".codex"), "auth.json"), at: ".codex/auth.json", access: "write" }],
  async prepare({ meter }) {
    const viaMeter = meter && [
      'model_provider="meter"',
      `model_providers.meter={name="meter",base_url="${meter.origin}/v1",env_key="OPENAI_API_KEY",wire_api="responses"}`,
    ];
    const settings = [
      'web_search="disabled"',
      ...CODEX_TOOLS.map((tool) => `features.${tool}=false`),
      ...(viaMeter ?? []),
    ];
    return {
      args: [
        // The owner's config would bring its MCP servers.
        ...["exec", "--json", "--skip-git-repo-check", "--ephemeral", "--ignore-user-config"],
        ...["--sandbox", "read-only", "--disable", "shell_tool", ...settings.flatMap((each) => ["-c", each]), "-"],
      ],
      env: meterEnv(meter),
    };
  },
  read(stdout) {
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
    return {
      text: textAt(message, "item", "text"),
      counts: sumOf(counts),
      failure: failed || fault ? (textAt(fault, "message") ?? "") : null,
    };
  },
};

const DENY_ALL = '[[rule]]\ntoolName = "*"\ndecision = "deny"\npriority = 999\n';

const gemini: Agent = {
  homeVariables: ["GEMINI_CLI_HOME"],
  login() {
    const part = (name: string, access: LoginPart["access"]): LoginPart => ({
      path: join(folderIn("GEMINI_CLI_HOME"), ".gemini", name),
      at: join(".gemini", name),
      access,
    });
    return [
      part("oauth_creds.json", "write"),
      part("gemini-credentials.json", "write"),
      part(".env", "read"),
      part("settings.json", only("security", "auth")),
    ];
  },
  // It reads the file that any unescaped `@path` names.
  quote: (prompt) => prompt.replace(/(?<!\\)@/g, "\\@"),
  prepare: async ({ job, keep }) => ({
    args: [
      ...["--output-format", "json", "--admin-policy", await keep("policy.toml", DENY_ALL), "--extensions", "none"],
      ...["--allowed-mcp-server-names", "none", "-p", instructionFor(job)],
    ],
    env: {
      // A machine's own policies make it ignore ours, so its list of tools is emptied too.
      GEMINI_CLI_SYSTEM_SETTINGS_PATH: await keep("settings.json", JSON.stringify({ tools: { core: [] } })),
      // It will not start in a folder that it does not trust. This one is empty.
      GEMINI_CLI_TRUST_WORKSPACE: "true",
    },
  }),
  read(stdout) {
    const said = lastObjectIn(stdout);
    if (!said || !("response" in said || "error" in said)) return null;
    const counts = valuesAt(said, "stats", "models").map((model) => {
      const of = (name: string): number => countAt(model, "tokens", name);
      const input = (of("prompt") || of("input") + of("cached")) + of("tool");
      return countsOf(input, of("cached"), of("candidates") + of("thoughts"), of("total"));
    });
    const failure = said.error ? (textAt(said, "error", "message") ?? "") : null;
    return { text: textAt(said, "response"), counts: sumOf(counts), failure };
  },
};

const AGENTS: Record<Preset, Agent> = { "claude-code": claudeCode, codex, gemini };

export function presetRunner(preset: Preset, config: ProgramConfig, key: string | null, limits: RunLimits): Runner {
  return agentRunner(AGENTS[preset], config, upstreamOf(config, key), limits);
}
