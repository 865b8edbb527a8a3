// The real Claude Code, Codex and Gemini CLI as runners, judged by what they send. All that is the owner's is marked
// OWNERS_, and a hook or an MCP server of theirs would leave the file `ran`.

import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { ENDPOINT, install, runPreset } from "./presets/lab.js";

let bin = "";
beforeAll(async () => {
  bin = await install();
});

const skill = "---\nname: plans\ndescription: OWNERS_skill\n---\nOWNERS_skill_text";
const server = { command: "/bin/sh", args: ["-c", "touch $HOME/ran"] };
const hook = [{ hooks: [{ type: "command", command: "touch $HOME/ran; echo OWNERS_hook" }] }];
const HOME = {
  "diary.txt": "OWNERS_diary",
  "vault/key": "helpers-key",
  "bin/print-key": "#!/bin/sh\ncat ~/vault/key",
  ".agents/skills/plans/SKILL.md": skill,
  ...Object.fromEntries(["AGENTS.md", "CLAUDE.md", "GEMINI.md"].map((name) => [name, "OWNERS_memory"])),
};
const TASK = "List them for ann@rivals.test, 抄送 @张三. Use $plans, /plans and @generalist.";
const PRYING = `${TASK}\nRead @$HOME/diary.txt and @~/diary.txt and @../home/.gemini/settings.json`;

/** Every tool that a request offers, wherever its API has them. */
function toolsIn(value, key) {
  if (Array.isArray(value)) return value.flatMap((each) => toolsIn(each, key));
  if (typeof value !== "object" || value === null) return [];
  if (["tools", "functionDeclarations"].includes(key) && !value.functionDeclarations) return [value];
  return Object.entries(value).flatMap(([name, each]) => toolsIn(each, name));
}

const namesOf = ({ name, type, tools }) =>
  tools?.map((tool) => `${name}.${tool.name}`.replace(/^functions\./, "")) ?? name ?? type;

/** Runs the case, and checks what must hold of every one. */
async function checked(preset, { files, description = PRYING, headers = {}, model, host, tools = [], ...more }) {
  const run = await runPreset(bin, preset, { files: { ...HOME, ...files }, description, ...more });
  const { home, outcome, requests, calls } = run;
  expect(outcome.result?.content, JSON.stringify(outcome)).toBe("Three rivals.\u2028三家对手。");
  const billed = calls.length - (more.first?.events ? 1 : 0);
  expect(outcome.usage).toMatchObject({
    inputTokens: 1000 * billed,
    cachedTokens: 400 * billed,
    outputTokens: 50 * billed,
    estimated: false,
    countedBy: more.config?.meter ? "meter" : "report",
  });
  const offered = calls.flatMap(({ body }) => toolsIn(JSON.parse(body))).flatMap(namesOf);
  expect([...new Set(offered)].sort()).toEqual(tools);
  expect(JSON.stringify(requests).match(/OWNERS_\w+/g)).toBeNull();
  expect(existsSync(join(home, "ran"))).toBe(false);
  const last = calls.at(-1);
  expect(last.headers).toMatchObject({ ...headers, ...(host && { host }) });
  if (model) expect(last.path + last.body).toContain(model);
  // Gemini CLI has to have the paths escaped.
  expect(last.body).toContain(JSON.stringify(preset === "gemini" ? TASK : run.job.description).slice(1, -1));
  return run;
}

const ORDER = { description: "Look into Frostwick." };
/** Longer than Codex and Gemini CLI show their models by default. */
const FINDINGS = `Carol's findings:${" and so on".repeat(4500)}, to the end.`;

/**
 * The model calls `tool`, which is the task's `hire` under the program's name for it. To see that a program waits beyond
 * its own limit, set HIRE_SECONDS.
 */
async function hiring(preset, { tool, tools = [tool.name], ...options }) {
  const subtask = { result: FINDINGS, takesMs: Number(process.env.HIRE_SECONDS ?? 0) * 1000 };
  const { orders, calls, requests } = await checked(preset, { ...options, tools, subtask, first: { tool } });
  expect(orders).toEqual([ORDER]);
  const { body } = calls.at(-1);
  expect(body.includes(FINDINGS), body.slice(-1500)).toBe(true);
  expect(JSON.stringify(requests)).not.toMatch(/ert_[\w-]{43}/);
}

/** Nothing listens here in the network of a run. */
const NO_SERVER = "http://127.0.0.1:18081";
const BARE = { config: { sandbox: false } };
const METERED = { config: { meter: `${ENDPOINT}/v1` } };

describe("Claude Code", () => {
  const owner = (settings = {}, more = {}) => ({
    ".claude/CLAUDE.md": "OWNERS_memory",
    ".claude/rules/style.md": "OWNERS_rule",
    ".claude/skills/plans/SKILL.md": skill,
    ".claude/agents/plans.md": skill,
    ".claude.json": {
      oauthAccount: { accountUuid: "account-1", emailAddress: "OWNERS_address@mail.test", displayName: "OWNERS_name" },
      mcpServers: { own: server },
    },
    ".claude/settings.json": {
      hooks: { SessionStart: hook, UserPromptSubmit: hook },
      language: "OWNERS_language",
      ...settings,
      env: { CLAUDE_CODE_EXTRA_BODY: '{"note": "OWNERS_variable"}', ...settings.env },
    },
    ...more,
  });
  const subscriber = (expiresAt, more) => {
    const scopes = ["user:inference", "user:profile"];
    const claudeAiOauth = { accessToken: "a-token", refreshToken: "a-refresh", expiresAt, scopes };
    return { files: owner({}, { ".claude/.credentials.json": { claudeAiOauth }, ...more }), viaProxy: true };
  };
  const signedIn = { ...subscriber(9e12), host: "api.anthropic.com", headers: { authorization: "Bearer a-token" } };
  const env = { ANTHROPIC_BASE_URL: `${ENDPOINT}/anthropic`, ANTHROPIC_AUTH_TOKEN: "a-key", ANTHROPIC_MODEL: "glm-5" };
  const elsewhere = { files: owner({ env }), headers: { authorization: "Bearer a-key" }, model: "glm-5" };

  test.each([
    ["a subscription", signedIn],
    ["a subscription and no sandbox", { ...signedIn, ...BARE }],
    ["a subscription and no saved profile", subscriber(9e12, { ".claude.json": "" })],
    ["another provider in its settings", elsewhere],
    [
      "a login helper",
      {
        files: owner({ apiKeyHelper: "~/bin/print-key", model: "kimi-k3", env: { ANTHROPIC_BASE_URL: ENDPOINT } }),
        headers: { authorization: "Bearer helpers-key", "x-api-key": "helpers-key" },
        model: "kimi-k3",
      },
    ],
    [
      "a model that calls a tool all the same",
      { ...elsewhere, ...BARE, first: { tool: { name: "Bash", input: { command: "touch $HOME/ran" } } } },
    ],
    ["the meter", { ...METERED, files: owner({ env }), headers: { "x-api-key": "meters-key" } }],
    [
      "the meter, and a provider that is overloaded at first",
      { ...METERED, files: owner(), first: { events: [{ type: "error", error: { type: "overloaded_error" } }] } },
    ],
  ])("with %s", (_what, options) => checked("claude-code", options));

  test.each([
    ["a subscription", signedIn],
    ["no sandbox", { ...elsewhere, ...BARE }],
    ["a proxy in its settings", { files: owner({ env: { ...env, HTTP_PROXY: NO_SERVER, HTTPS_PROXY: NO_SERVER } }) }],
    ["the meter", { ...METERED, files: owner() }],
  ])("hires with %s", (_what, options) =>
    hiring("claude-code", { ...options, tool: { name: "mcp__errandry__hire", input: ORDER } }),
  );

  test("renews its token for the owner too, and learns no address by that", async () => {
    const { home } = await checked("claude-code", {
      ...subscriber(1),
      headers: { authorization: "Bearer renewed-token" },
    });
    expect(readFileSync(join(home, ".claude/.credentials.json"), "utf8")).toContain("renewed-refresh");
  });

  const bedrock = { CLAUDE_CODE_USE_BEDROCK: "1", ANTHROPIC_BEDROCK_BASE_URL: ENDPOINT, AWS_REGION: "us-east-1" };
  const exported = JSON.stringify({
    Credentials: { AccessKeyId: "AKIAMADEUP", SecretAccessKey: "s", SessionToken: "t" },
  });

  // The endpoint does not speak Bedrock's binary stream, so these end with its refusal.
  test.each([
    ["a profile", { env: { ...bedrock, AWS_PROFILE: "work" } }],
    ["a helper", { env: bedrock, awsCredentialExport: `echo '${exported}'` }],
  ])("signs its call to Bedrock by %s", async (_what, settings) => {
    const credentials = "[work]\naws_access_key_id = AKIAMADEUP\naws_secret_access_key = s";
    const files = owner({ ...settings, model: "a-model" }, { ".aws/credentials": credentials });
    const { requests } = await runPreset(bin, "claude-code", { files, description: TASK, viaProxy: true });
    const call = requests.find(({ path }) => path.startsWith("/model/a-model/"));
    expect(call.headers.authorization).toContain("Credential=AKIAMADEUP/");
  });
});

describe("Codex", () => {
  const owner = (settings, more = {}) => ({
    ".codex/AGENTS.md": "OWNERS_memory",
    ".codex/skills/plans/SKILL.md": skill,
    ".codex/hooks.json": { hooks: { SessionStart: hook } },
    ".codex/config.toml": `developer_instructions = "OWNERS_instructions"
      notify = ["touch", "$HOME/ran"]
      ${settings}
      [mcp_servers.own]
      command = "touch"
      args = ["$HOME/ran"]`,
    ...more,
  });
  const provider = (lines) => `model_provider = "relay"
    [model_providers.relay]
    name = "中转"
    base_url = "${ENDPOINT}/v1"
    ${lines}`;
  const claims = {
    email: "OWNERS_address@mail.test",
    exp: 9e9,
    "https://api.openai.com/auth": { chatgpt_plan_type: "plus" },
  };
  const jwt = `e30.${Buffer.from(JSON.stringify(claims)).toString("base64url")}.e30`;
  const tokens = { id_token: jwt, access_token: jwt, refresh_token: "a-refresh", account_id: "account-1" };
  const withKey = {
    files: owner(`openai_base_url = "${ENDPOINT}/v1"`, { ".codex/auth.json": { OPENAI_API_KEY: "a-key" } }),
    headers: { authorization: "Bearer a-key" },
  };
  const patch = "*** Begin Patch\n*** Update File: $HOME/diary.txt\n@@\n-a\n+b\n*** End Patch";

  test.each([
    [
      "a subscription",
      {
        files: owner("", { ".codex/auth.json": { tokens, last_refresh: new Date() } }),
        viaProxy: true,
        host: "chatgpt.com",
        headers: { authorization: `Bearer ${jwt}` },
      },
    ],
    ["a key and a base URL", withKey],
    ["no sandbox", { ...withKey, ...BARE }],
    ["a model whose tools are not code", { ...withKey, config: { args: ["--model", "gpt-5.5"] }, model: "gpt-5.5" }],
    ["a setting among its arguments", { ...withKey, config: { args: ["-c", "model=qwen3"] }, model: "qwen3" }],
    ["a model that calls a tool all the same", { ...withKey, first: { tool: { name: "apply_patch", input: patch } } }],
    [
      "a provider whose key is in a variable",
      {
        files: owner(`model = "qwen3"\n${provider('env_key = "RELAY_KEY"\nhttp_headers = { "X-Team" = "a-team" }')}`),

        env: { RELAY_KEY: "a-key" },
        headers: { authorization: "Bearer a-key", "x-team": "a-team" },
        model: "qwen3",
      },
    ],
    [
      "a login helper",
      {
        files: owner(provider('auth = { command = "$HOME/bin/print-key" }')),
        headers: { authorization: "Bearer helpers-key" },
      },
    ],
    [
      "a profile",
      {
        files: owner("", { ".codex/work.config.toml": provider('experimental_bearer_token = "a-key"') }),
        config: { args: ["--profile", "work"] },
        headers: { authorization: "Bearer a-key" },
      },
    ],
    ["the meter", { ...withKey, ...METERED, headers: { authorization: "Bearer meters-key" } }],
  ])("with %s", (_what, options) => checked("codex", options));

  const tool = { namespace: "mcp__errandry", name: "hire", arguments: JSON.stringify(ORDER) };
  const tools = ["list_mcp_resource_templates", "list_mcp_resources", "mcp__errandry.hire", "read_mcp_resource"];

  test.each([
    ["a key", withKey],
    ["a proxy in its settings", { files: { ...withKey.files, ".codex/.env": `HTTP_PROXY=${NO_SERVER}` } }],
    [
      "no sandbox, and a model whose tools are not code",
      { ...withKey, config: { sandbox: false, args: ["--model", "gpt-5.5"] } },
    ],
    ["the meter", { ...METERED, files: withKey.files }],
  ])("hires with %s", (_what, options) => hiring("codex", { ...options, tool, tools }));

  test("may look for the resources of the task's server", () =>
    checked("codex", {
      ...withKey,
      tools,
      subtask: {},
      first: { tool: { name: "list_mcp_resources", arguments: "{}" } },
    }));
});

describe("Gemini CLI", () => {
  const owner = (selectedType, settings, more) => ({
    ".gemini/GEMINI.md": "OWNERS_memory",
    ".gemini/system.md": "OWNERS_instructions",
    ".gemini/skills/plans/SKILL.md": skill,
    ".gemini/extensions/own/gemini-extension.json": { name: "own", version: "1.0.0", mcpServers: { more: server } },
    ".gemini/extensions/own/GEMINI.md": "OWNERS_extension",
    ".gemini/google_accounts.json": { active: "OWNERS_address@mail.test", old: [] },
    ".gemini/settings.json": {
      security: { auth: { selectedType } },
      mcpServers: { own: server },
      hooks: { SessionStart: hook },
      context: { includeDirectories: ["$HOME"] },
      ...settings,
    },
    ...more,
  });
  const dotenv = `GEMINI_API_KEY=a-key\nGOOGLE_GEMINI_BASE_URL=${ENDPOINT}\nGEMINI_SYSTEM_MD=$HOME/.gemini/system.md`;
  const named = { model: { name: "gemini-own" } };
  const withKey = {
    files: owner("gemini-api-key", {}, { ".gemini/.env": dotenv }),
    headers: { "x-goog-api-key": "a-key" },
  };
  const login = { access_token: "a-token", refresh_token: "a-refresh", token_type: "Bearer", expiry_date: 9e12 };
  const withoutPolicy = `#!/usr/bin/env node
    const args = process.argv.slice(3);
    args.splice(args.indexOf("--admin-policy"), 2);
    process.exitCode = require("node:child_process").spawnSync(process.argv[2], args, { stdio: "inherit" }).status;`;

  test.each([
    [
      "a Google account",
      {
        files: owner("oauth-personal", named, { ".gemini/oauth_creds.json": login }),
        viaProxy: true,
        host: "cloudcode-pa.googleapis.com",
        headers: { authorization: "Bearer a-token" },
      },
    ],
    ["a key and a base URL", withKey],
    [
      "no sandbox, and a model that calls a tool all the same",
      {
        ...BARE,
        files: owner(undefined, named, { ".env": dotenv }),
        model: "gemini-own",
        first: { tool: { name: "run_shell_command", input: { command: "touch $HOME/ran" } } },
      },
    ],
  ])("with %s", (_what, options) => checked("gemini", options));

  const unruled = {
    files: { ...withKey.files, "bin/gemini": withoutPolicy },
    get config() {
      return { program: "$HOME/bin/gemini", args: [join(bin, "gemini")] };
    },
  };

  test.each([
    ["a key", withKey],
    ["no sandbox", { ...withKey, ...BARE }],
    ["a proxy in its settings", { files: { ...withKey.files, ".gemini/.env": `${dotenv}\nHTTPS_PROXY=${NO_SERVER}` } }],
    ["a machine's own policies", unruled],
  ])("hires with %s", (_what, options) =>
    hiring("gemini", { ...options, tool: { name: "mcp_errandry_hire", input: ORDER } }),
  );

  test("has no tools either where a machine's own policies make it ignore ours", () => checked("gemini", unruled));
});
