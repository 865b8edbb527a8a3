// Turns the model provider in Codex's config.toml into settings for its command line. Any user can read a command line,
// so keys go into environment variables.

import { join, resolve } from "node:path";
import { parseArgs, parseEnv } from "node:util";
import { parse, TomlError } from "smol-toml";
import { fail } from "../../base/error.js";
import { objectAt, textAt } from "../../base/json/lookup.js";
import { withHome } from "../../base/paths.js";
import { inheritedEnv } from "../../sandbox/execute.js";
import type { Env } from "../../sandbox/types.js";
import type { ProgramConfig } from "../../settings/types.js";
import type { Turn } from "./agent.js";
import type { Helper } from "./helper.js";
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

const MODEL_SETTINGS = `model model_provider model_context_window model_reasoning_effort model_reasoning_summary
  model_verbosity openai_base_url chatgpt_base_url forced_login_method forced_chatgpt_workspace_id`.split(/\s+/);
const PROVIDER_VARIABLES = /^(OPENAI|AWS)_/;
const KEY_VARIABLE = "PROVIDER_KEY";

export interface ProviderSetup {
  login: LoginPart[];
  helpers?: Helper[];
  open(turn: Turn): Promise<{ settings: Settings; env: Env }>;
}

function toml(text: string): unknown {
  try {
    return parse(text);
  } catch (error) {
    // After its first line, the message quotes the file.
    throw error instanceof TomlError ? new SyntaxError(`${error.message.split("\n")[0]}, line ${error.line}`) : error;
  }
}

/** Codex would look for the profile in the task's home folder. */
export function profileIn(args: string[]): { profile: string | undefined; rest: string[] } {
  const options = { profile: { type: "string", short: "p" } } as const;
  const { tokens } = parseArgs({ args, options, strict: false, tokens: true });
  const found = tokens.find((token) => token.kind === "option" && token.name === "profile");
  if (found?.kind !== "option") return { profile: undefined, rest: args };
  return { profile: found.value, rest: args.toSpliced(found.index, found.inlineValue ? 1 : 2) };
}

/** A profile is a table of the file, or in later versions a file beside it. */
function ownersSettings(folder: string, chosen: string | undefined): { saved: Settings; sources: string[] } {
  const path = join(folder, "config.toml");
  const base = settingsIn(path, toml) ?? {};
  const name = chosen ?? textAt(base, "profile");
  if (!name) return { saved: base, sources: [path] };
  const beside = join(folder, `${name}.config.toml`);
  const profile =
    settingsIn(beside, toml) ??
    objectAt(base, "profiles")[name] ??
    fail("agent_settings_unreadable", { path: beside, detail: "ENOENT" });
  const providers = { ...objectAt(base, "model_providers"), ...objectAt(profile, "model_providers") };
  return { saved: { ...base, ...objectAt(profile), model_providers: providers }, sources: [path, beside] };
}

function helperIn(auth: unknown, id: string, folder: string, sources: string[]): Helper | null {
  const program = textAt(auth, "command");
  if (!program) return null;
  const cwd = resolve(folder, withHome(textAt(auth, "cwd") ?? ""));
  const args = [objectAt(auth).args ?? []].flat().map(String);
  const command = [/[\\/]/.test(program) ? resolve(cwd, withHome(program)) : program, ...args];
  return { setting: `model_providers.${id}.auth`, sources, command, cwd };
}

export function ownersProvider(config: ProgramConfig, profile: string | undefined): ProviderSetup {
  const folder = folderIn("CODEX_HOME", ".codex");
  const { saved, sources } = ownersSettings(folder, profile);
  // Ours come later on the command line, and would undo what the owner has set there with `-c`.
  const isGiven = (name: string): boolean =>
    config.args.some((arg) => arg.replace(/^--config=/, "").startsWith(`${name}=`));
  const owners = Object.fromEntries(Object.entries(saved).filter(([name]) => !isGiven(name)));
  const id = textAt(owners, "model_provider") ?? "openai";
  const { auth, experimental_bearer_token: token, http_headers, ...provider } = objectAt(owners, "model_providers", id);
  const helper = helperIn(auth, id, folder, sources);
  const keyVariable = textAt(provider, "env_key");
  checkBaseUrls(owners, config);
  if (token || helper || keyVariable || provider.requires_openai_auth) checkBaseUrls(provider, config);

  const headers = Object.entries(objectAt(http_headers)).map(([name, value], index) => ({
    name,
    value: String(value),
    variable: `PROVIDER_HEADER_${index}`,
  }));
  const named = [keyVariable ?? [], Object.values(objectAt(provider, "env_http_headers")).map(String)].flat();
  const dotenv = settingsIn(join(folder, ".env"), parseEnv) ?? {};
  const env: Env = {
    ...inheritedEnv(named),
    ...variablesIn(dotenv, PROVIDER_VARIABLES),
    ...(picked(dotenv, named) as Env),
    ...Object.fromEntries(headers.map(({ variable, value }) => [variable, value])),
    ...inheritedEnv(config.env),
  };
  const catalog = textAt(owners, "model_catalog_json");
  const settings = {
    ...picked(owners, MODEL_SETTINGS),
    ...(catalog && { model_catalog_json: resolve(folder, withHome(catalog)) }),
  };
  return {
    login: [
      { path: join(folder, "auth.json"), at: ".codex/auth.json", access: "write" },
      ...(id.startsWith("amazon-bedrock") ? cloudLogin("aws") : []),
      ...[settings, provider, variablesIn(env, PROVIDER_VARIABLES)].flatMap(filesNamedIn),
    ],
    helpers: helper ? [helper] : [],
    async open({ askHelper }) {
      if (keyVariable && !env[keyVariable]) fail("agent_variable_missing", { name: keyVariable, folder });
      if (!(id in objectAt(owners, "model_providers"))) return { settings, env };
      const key = keyVariable ? undefined : helper ? await askHelper(helper) : (token as string | undefined);
      const inVariables = Object.fromEntries(headers.map(({ name, variable }) => [name, variable]));
      const entry = {
        ...provider,
        ...(key && { env_key: KEY_VARIABLE }),
        ...(headers.length > 0 && { env_http_headers: { ...inVariables, ...objectAt(provider, "env_http_headers") } }),
      };
      return { settings: { ...settings, model_providers: { [id]: entry } }, env: { ...env, [KEY_VARIABLE]: key } };
    },
  };
}
