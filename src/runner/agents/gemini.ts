// Gemini CLI, with no tools but those for hiring, and nothing of its owner's but their model provider and its login.

import { join } from "node:path";
import { parseEnv } from "node:util";
import { lastObjectIn, objectAt, textAt } from "../../base/json/lookup.js";
import { SECOND_MS } from "../../base/time.js";
import { inheritedEnv } from "../../sandbox/execute.js";
import type { ProgramConfig } from "../../settings/types.js";
import { instructionFor } from "../runner.js";
import { countAt, countsOf, sumOf } from "../tokens.js";
import type { Agent, AgentOutput } from "./agent.js";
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
import { TASK_SERVER, type TaskServer } from "./task-server.js";

const PROVIDER_VARIABLES =
  /^(GOOGLE_(API_KEY|APPLICATION_CREDENTIALS|(CLOUD|GENAI)_.+|.+_BASE_URL)|GEMINI_(API_KEY.*|MODEL|DEFAULT_AUTH_TYPE|CLI_CUSTOM_HEADERS)|CODE_ASSIST_.+)$/;

const DENY_ALL = '[[rule]]\ntoolName = "*"\ndecision = "deny"\npriority = 998\n';
const ALLOW_HIRING = `[[rule]]\nmcpName = "${TASK_SERVER}"\ntoolName = "*"\ndecision = "allow"\npriority = 999\n`;

/** These are the user's settings, since a system's are skipped unless root owns their folder. */
const LOCKDOWN = {
  // A machine's own policies make it ignore ours, so its list of tools is emptied too.
  tools: { core: [] },
  skills: { enabled: false },
  hooksConfig: { enabled: false },
  experimental: { enableAgents: false },
  context: { includeDirectoryTree: false },
  privacy: { usageStatisticsEnabled: false },
};

function forHiring({ url, headers, timeoutSeconds }: TaskServer): Settings {
  return {
    mcpServers: { [TASK_SERVER]: { httpUrl: url, headers, timeout: timeoutSeconds * SECOND_MS } },
    // It would save a long result to a file that it has no tool to read.
    tools: { core: [`mcp_${TASK_SERVER}_*`], truncateToolOutputThreshold: 0 },
  };
}

/** It starts with no name, or may lead out of the folder. */
const PATH_LIKE = /@(?![\p{L}\p{N}_]|$)|\.\.|[\\%~]|(?<![\p{L}\p{N}])\//u;

/**
 * It attaches the file that an unescaped `@path` names, has no switch for that, and shows its model the backslash. A
 * plain name, as in an address, finds nothing in the empty folder, and so can stay as it is.
 */
function quote(prompt: string): string {
  return prompt.replace(/@[^ \t\n\r]*/g, (word, at: number) => {
    if (!PATH_LIKE.test(word)) return word;
    const escaped = word.replace(/(?<!\\)@/g, "\\@");
    return prompt[at - 1] === "\\" ? escaped.slice(1) : escaped;
  });
}

/** It reports most failures on standard error, after a stack trace. */
function read(stdout: string, stderr: string): AgentOutput | null {
  const printed = lastObjectIn(stdout) ?? lastObjectIn(stderr);
  if (!printed || !("response" in printed || "error" in printed)) return null;
  const counts = Object.values(objectAt(printed, "stats", "models")).map((model) => {
    const of = (name: string): number => countAt(model, "tokens", name);
    const input = (of("prompt") || of("input") + of("cached")) + of("tool");
    return countsOf(input, of("cached"), of("candidates") + of("thoughts"), of("total"));
  });
  const failure = printed.error ? (textAt(printed, "error", "message") ?? "") : null;
  return { text: textAt(printed, "response"), counts: sumOf(counts), failure };
}

export function gemini(config: ProgramConfig): Agent {
  const home = folderIn("GEMINI_CLI_HOME");
  const folder = join(home, ".gemini");
  const owners = settingsIn(join(folder, "settings.json")) ?? {};
  const dotenv = settingsIn(join(folder, ".env"), parseEnv) ?? settingsIn(join(home, ".env"), parseEnv) ?? {};
  const variables = variablesIn(dotenv, PROVIDER_VARIABLES);
  checkBaseUrls(variables, config);
  const env = { ...variables, ...inheritedEnv(config.env) };
  const auth = objectAt(owners, "security", "auth");
  // Given a base URL and no way of signing in, it picks one that it then refuses.
  const isRelayed = env.GEMINI_API_KEY && env.GOOGLE_GEMINI_BASE_URL && !env.GOOGLE_GENAI_USE_VERTEXAI;
  const security = { auth: { ...(isRelayed && { selectedType: "gemini-api-key" }), ...auth } };
  const settings = { security, model: picked(objectAt(owners, "model"), ["name"]), ...LOCKDOWN };
  const isVertex = auth.selectedType === "vertex-ai" || env.GOOGLE_GENAI_USE_VERTEXAI === "true";
  const renewed = (name: string): LoginPart => ({
    path: join(folder, name),
    at: join(".gemini", name),
    access: "write",
  });
  return {
    login: () => [
      ...["oauth_creds.json", "gemini-credentials.json"].map(renewed),
      ...(isVertex ? cloudLogin("google") : []),
      ...filesNamedIn(variablesIn(env, PROVIDER_VARIABLES)),
    ],
    quote,
    read,
    async prepare({ job, server, writePrivate }) {
      await writePrivate(
        "home/.gemini/settings.json",
        JSON.stringify({ ...settings, ...(server && forHiring(server)) }),
      );
      // It takes the nearest such file above its folder, which could be anyone's in /tmp.
      await writePrivate(".env", "");
      const policy = await writePrivate("policy.toml", server ? DENY_ALL + ALLOW_HIRING : DENY_ALL);
      return {
        args: [
          ...["--output-format", "json", "--admin-policy", policy, "--extensions", "none"],
          ...["--allowed-mcp-server-names", server ? TASK_SERVER : "none", "-p", instructionFor(job)],
        ],
        env: {
          ...env,
          GEMINI_CLI_HOME: undefined,
          // Its own are thousands of tokens on tools that it does not have.
          GEMINI_SYSTEM_MD: await writePrivate("instructions.md", instructionFor(job)),
          // It will not start in a folder that it does not trust. This one is empty.
          GEMINI_CLI_TRUST_WORKSPACE: "true",
        },
      };
    },
  };
}
