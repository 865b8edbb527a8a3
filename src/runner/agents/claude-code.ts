// Claude Code, with no tools but those for hiring, and nothing of its owner's but their model provider and its login.

import { readFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import { type Problem, problem } from "../../base/error.js";
import { lastObjectIn, looseJson, objectAt, textAt } from "../../base/json/lookup.js";
import { SECOND_MS } from "../../base/time.js";
import { inheritedEnv } from "../../sandbox/execute.js";
import type { Env } from "../../sandbox/types.js";
import type { ProgramConfig } from "../../settings/types.js";
import { meterEnv } from "../command.js";
import { instructionFor } from "../runner.js";
import { countAt, countsOf, sumOf } from "../tokens.js";
import type { Agent, AgentOutput, Turn } from "./agent.js";
import { type Helper, inShell } from "./helper.js";
import type { LoginPart } from "./login.js";
import {
  checkBaseUrls,
  cloudLogin,
  filesNamedIn,
  folderIn,
  picked,
  type Settings,
  settingsIn,
  variablesIn,
} from "./provider.js";
import { TASK_SERVER } from "./task-server.js";

const PROVIDER_VARIABLES = new RegExp(
  `^(${[
    "(ANTHROPIC|AWS|AZURE|VERTEX_REGION|GOOGLE_CLOUD)_.+",
    "CLOUD_ML_REGION|GCLOUD_PROJECT|GOOGLE_APPLICATION_CREDENTIALS|API_TIMEOUT_MS|MAX_THINKING_TOKENS|DISABLE_PROMPT_CACHING.*",
    "CLAUDE_CODE_(USE_(BEDROCK|MANTLE|VERTEX|FOUNDRY|GATEWAY|ANTHROPIC_.+)|SKIP_.+_AUTH|CLIENT_(CERT|KEY.*)|OAUTH_TOKEN)",
    "CLAUDE_CODE_(MAX_(OUTPUT|CONTEXT)_TOKENS|EFFORT_LEVEL|DISABLE_(EXPERIMENTAL_BETAS|(ADAPTIVE_)?THINKING))",
  ].join("|")})$`,
);
const MODEL_SETTINGS = ["model", "modelOverrides", "effortLevel"];
const CLOUDS = {
  aws: /^CLAUDE_CODE_USE_(BEDROCK|MANTLE|ANTHROPIC_AWS)$/,
  google: /^CLAUDE_CODE_USE_(VERTEX|ANTHROPIC_GOOGLE_CLOUD)$/,
} as const;

const LOCKDOWN = {
  // It would attach the file that `@path` names, whatever tools it has.
  CLAUDE_CODE_DISABLE_ATTACHMENTS: "1",
  CLAUDE_CODE_DISABLE_CLAUDE_MDS: "1",
  CLAUDE_CODE_DISABLE_ENVIRONMENT_INFO: "1",
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
  CLAUDE_CONFIG_DIR: undefined,
};

/** Claude Code rewrites this file as it runs, and starts afresh from one that it cannot read. */
async function stateIn(folder: string): Promise<Settings> {
  return objectAt(looseJson(await readFile(join(folder, ".claude.json"), "utf8").catch(() => "")));
}

/**
 * Claude Code tells its model the account's address, and fetches that unless it has a whole profile of today. So it gets
 * one with no address. The owner's file also lists their projects, and MCP servers with their keys.
 */
async function anonymousState(): Promise<string> {
  const owners = await stateIn(folderIn("CLAUDE_CONFIG_DIR"));
  const [now, account] = [new Date(), objectAt(owners, "oauthAccount")];
  const oauthAccount = {
    billingType: null,
    accountCreatedAt: now,
    subscriptionCreatedAt: now,
    ccOnboardingFlags: {},
    ...picked(account, ["accountUuid", "organizationUuid", "billingType"]),
    profileFetchedAt: now.getTime(),
  };
  return JSON.stringify({ ...picked(owners, ["primaryApiKey"]), oauthAccount });
}

/** A version that fetches the address all the same has saved it, and may have let a task ask for it. */
async function objectionTo(home: string): Promise<Problem | null> {
  const saved = await stateIn(home);
  return textAt(saved, "oauthAccount", "emailAddress") ? problem("agent_knew_address") : null;
}

function loginFor(env: Env): LoginPart[] {
  const uses = (cloud: keyof typeof CLOUDS): boolean =>
    Object.entries(env).some(([name, value]) => CLOUDS[cloud].test(name) && !/^(0|false|)$/i.test(value ?? ""));
  const credentials = join(folderIn("CLAUDE_CONFIG_DIR", ".claude"), ".credentials.json");
  return [
    { path: credentials, at: ".claude/.credentials.json", access: "write" },
    { path: join(homedir(), "Library", "Keychains"), at: "Library/Keychains", access: "write" },
    ...(["aws", "google"] as const).filter(uses).flatMap(cloudLogin),
    ...filesNamedIn(variablesIn(env, PROVIDER_VARIABLES)),
  ];
}

function helpersIn(settings: Settings, path: string, env: Env): Helper[] {
  // A key in a variable comes before a helper's.
  const hasKey = env.ANTHROPIC_AUTH_TOKEN || env.ANTHROPIC_API_KEY;
  return [...(hasKey ? [] : ["apiKeyHelper"]), "awsCredentialExport"].flatMap((setting) => {
    const line = textAt(settings, setting);
    return line ? { setting, sources: [path], command: inShell(line) } : [];
  });
}

async function fromHelpers(helpers: Helper[], { askHelper }: Turn): Promise<Env> {
  const ask = async (setting: string): Promise<string | null> => {
    const helper = helpers.find((each) => each.setting === setting);
    return helper ? askHelper(helper) : null;
  };
  // Claude Code puts a helper's key in both headers.
  const key = await ask("apiKeyHelper");
  const printed = looseJson((await ask("awsCredentialExport")) ?? "");
  const aws = (name: string): string | undefined =>
    textAt(printed, "Credentials", name) ?? textAt(printed, name) ?? undefined;
  return {
    ...(key && { ANTHROPIC_API_KEY: key, ANTHROPIC_AUTH_TOKEN: key }),
    ...(aws("AccessKeyId") && {
      AWS_PROFILE: undefined,
      AWS_ACCESS_KEY_ID: aws("AccessKeyId"),
      AWS_SECRET_ACCESS_KEY: aws("SecretAccessKey"),
      AWS_SESSION_TOKEN: aws("SessionToken"),
    }),
  };
}

async function forHiring({ server, writePrivate }: Turn): Promise<{ args: string[]; env: Env }> {
  if (!server) return { args: [], env: {} };
  const { url, headers, timeoutSeconds } = server;
  const timeout = timeoutSeconds * SECOND_MS;
  const mcpServers = { [TASK_SERVER]: { type: "http", url, headers, timeout, alwaysLoad: true } };
  const file = await writePrivate("mcp.json", JSON.stringify({ mcpServers }));
  return {
    args: ["--mcp-config", file, "--allowedTools", `mcp__${TASK_SERVER}`],
    env: {
      // It would go on without a slow call's result, or save a long one to a file that it has no tool to read.
      CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: "1",
      ENABLE_MCP_LARGE_OUTPUT_FILES: "false",
    },
  };
}

function read(stdout: string): AgentOutput | null {
  const printed = lastObjectIn(stdout);
  if (!printed || !("subtype" in printed || "result" in printed)) return null;
  // `usage` leaves out sub-agents, and an input count leaves out the cache.
  const counts = Object.values(objectAt(printed, "modelUsage")).map((model) => {
    const cached = countAt(model, "cacheReadInputTokens");
    const input = countAt(model, "inputTokens") + countAt(model, "cacheCreationInputTokens") + cached;
    return countsOf(input, cached, countAt(model, "outputTokens"));
  });
  const [text, subtype] = [textAt(printed, "result"), textAt(printed, "subtype") ?? "success"];
  return { text, counts: sumOf(counts), failure: printed.is_error || subtype !== "success" ? (text ?? subtype) : null };
}

export function claudeCode(config: ProgramConfig): Agent {
  const path = join(folderIn("CLAUDE_CONFIG_DIR", ".claude"), "settings.json");
  const settings = (!config.meter && settingsIn(path)) || {};
  const owners = variablesIn(objectAt(settings, "env"), PROVIDER_VARIABLES);
  checkBaseUrls(owners, config);
  const env = { ...owners, ...inheritedEnv(config.env) };
  // A login in the keychain is filed under the folder that the owner has named.
  const keychain = process.platform === "darwin" && !config.meter && process.env.CLAUDE_CONFIG_DIR;
  const helpers = helpersIn(settings, path, env);
  return {
    login: () => loginFor(env),
    helpers,
    read,
    objectionTo,
    async prepare(turn) {
      if (!turn.meter) await turn.writePrivate("home/.claude.json", await anonymousState());
      const hiring = await forHiring(turn);
      return {
        args: [
          ...["-p", "--output-format", "json", "--system-prompt", instructionFor(turn.job), "--no-session-persistence"],
          ...["--tools", "", "--strict-mcp-config", "--setting-sources", "", "--disable-slash-commands"],
          ...hiring.args,
          ...["--settings", await turn.writePrivate("settings.json", JSON.stringify(picked(settings, MODEL_SETTINGS)))],
        ],
        env: {
          ...env,
          ...(await fromHelpers(helpers, turn)),
          ...meterEnv(turn.meter),
          ...(keychain && { CLAUDE_SECURESTORAGE_CONFIG_DIR: keychain }),
          ...hiring.env,
          ...LOCKDOWN,
        },
      };
    },
  };
}
