// What an OpenClaw with no meter needs of its owner's installation in order to reach its model. Its variables and its
// databases also hold the gateway's token, the channels' and the owner's sessions.

import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { parseEnv } from "node:util";
import { isObject, type JsonObject } from "../../base/json/json.js";
import { objectAt, textAt } from "../../base/json/lookup.js";
import { openclawPath } from "../../base/openclaw.js";
import type { OpenclawConfig } from "../../settings/types.js";
import type { LoginPart } from "./login.js";

export interface OwnLogin {
  /** The sections of the task's config that lead to it. */
  config: JsonObject;
  parts: LoginPart[];
  /** Its sandbox shows files that hold more than this login, so it must have no tool that runs a command. */
  holdsMore: boolean;
}

/** The providers whose variables do not start with their name. */
const OTHER_PREFIXES: Record<string, string> = {
  GOOGLE: "GEMINI",
  AMAZON: "AWS",
  HUGGINGFACE: "HF",
  GITHUB: "COPILOT",
};

/** `hasKey` says that the config itself gives the provider's key. */
export function ownLoginOf(
  { provider, entry, owners }: { provider: string; entry: JsonObject; owners: JsonObject },
  { stateDir, sandbox }: OpenclawConfig,
  hasKey: boolean,
): OwnLogin {
  const stem = provider.toUpperCase().replace(/\W.*/, "");
  const named = new Set(JSON.stringify(entry).match(/\w+/g));
  const isNeeded = ([name]: [string, unknown]): boolean =>
    named.has(name) || [stem, OTHER_PREFIXES[stem]].includes(name.split("_")[0]);
  const vars = [objectAt(owners, "env"), objectAt(owners, "env", "vars")].flatMap(Object.entries).filter(isNeeded);
  const env = { vars: Object.fromEntries(vars), ...(sandbox === false && objectAt(owners, "env")) };
  const ofDotenv = (whole: string): string =>
    Object.entries(parseEnv(whole))
      .filter(isNeeded)
      .map(([name, value]) => `${name}='${value}'\n`)
      .join("");

  const files: LoginPart[] = [];
  // `~` would be the task's own home folder.
  const sources = Object.entries(objectAt(owners, "secrets", "providers")).map(([name, source]) => {
    if (!isObject(source) || source.source !== "file") return [name, source];
    const path = openclawPath(textAt(source, "path") ?? "");
    files.push({ path, access: "read" });
    return [name, { ...source, path }];
  });
  const secrets = isObject(owners.secrets) && {
    secrets: { ...owners.secrets, providers: Object.fromEntries(sources) },
  };

  const part = (name: string, access: LoginPart["access"]): LoginPart => ({
    path: join(stateDir, name),
    at: join(".openclaw", name),
    access,
  });
  const agents = existsSync(join(stateDir, "agents")) ? readdirSync(join(stateDir, "agents")) : [];
  const databases = ["state", ...agents.map((id) => join("agents", id, "agent"))].map((name) => part(name, "write"));
  return {
    config: { ...(owners.auth !== undefined && { auth: owners.auth }), ...secrets, env },
    parts: [
      part(".env", ofDotenv),
      part("extensions", "read"),
      part("npm", "read"),
      ...(hasKey ? [] : [...databases, ...files]),
    ],
    holdsMore: !hasKey && sandbox !== false,
  };
}
