// Picks the model provider's configuration out of an agent's settings, which also hold the owner's hooks, MCP servers
// and instructions.

import { readFileSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { isAbsolute, join, resolve } from "node:path";
import { type ParseError, parse, printParseErrorCode } from "jsonc-parser";
import { fail, messageOf } from "../../base/error.js";
import { objectAt } from "../../base/json/lookup.js";
import { checkKeyRoute, isHttpUrl } from "../../base/names.js";
import { decodeText } from "../../base/text.js";
import { orElse } from "../../sandbox/paths.js";
import type { ProgramConfig } from "../../settings/types.js";
import type { LoginPart } from "./login.js";

const MAX_SETTINGS_BYTES = 10_000_000;
const PROXY = /^(https?|all|no)_proxy$/i;
const CERTIFICATES = /^(NODE_EXTRA_CA_CERTS|SSL_CERT_FILE|CODEX_CA_CERTIFICATE)$/;

export type Settings = Record<string, unknown>;
export type Variables = Record<string, string>;

/** The folder that a variable names, or else this one of the owner's home. */
export function folderIn(variable: string, usual: string = ""): string {
  return resolve(process.env[variable] || join(homedir(), usual));
}

function isFile(path: string): boolean {
  return orElse(() => statSync(path).isFile(), false);
}

/** Null if there is no such file. What `read` throws is shown, so it must not quote the text, which holds keys. */
export function settingsIn(path: string, read: (text: string) => unknown = jsonWithComments): Settings | null {
  if (!isFile(path)) return null;
  try {
    if (statSync(path).size > MAX_SETTINGS_BYTES) fail("too_large", { limit: MAX_SETTINGS_BYTES });
    return objectAt(read(decodeText(readFileSync(path))));
  } catch (error) {
    return fail("agent_settings_unreadable", { path, detail: messageOf(error) });
  }
}

function jsonWithComments(text: string): unknown {
  const errors: ParseError[] = [];
  const value: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [first] = errors;
  if (!first) return value;
  throw new SyntaxError(`${printParseErrorCode(first.error)}, line ${text.slice(0, first.offset).split("\n").length}`);
}

export function picked(settings: Settings, names: string[]): Settings {
  return Object.fromEntries(Object.entries(settings).filter(([name]) => names.includes(name)));
}

/**
 * The variables that `own` matches, and those of proxies and certificates. A proxy's is given in both cases, since
 * programs differ in which they prefer.
 */
export function variablesIn(all: Settings, own: RegExp): Variables {
  return Object.fromEntries(
    Object.entries(all).flatMap(([name, value]) => {
      const names = PROXY.test(name) ? [name.toUpperCase(), name.toLowerCase()] : [name];
      const isWanted = value !== null && [own, PROXY, CERTIFICATES].some((pattern) => pattern.test(name));
      return isWanted ? names.map((each) => [each, String(value)]) : [];
    }),
  );
}

/** The files that the settings name, such as a certificate or a service account's key. */
export function filesNamedIn(settings: Settings): LoginPart[] {
  return Object.values(settings).flatMap((path) =>
    typeof path === "string" && isAbsolute(path) && isFile(path) ? { path, access: "read" } : [],
  );
}

export function cloudLogin(cloud: "aws" | "google"): LoginPart[] {
  const part = (at: string, access: LoginPart["access"]): LoginPart => ({ path: join(homedir(), at), at, access });
  return cloud === "aws"
    ? [part(".aws/config", "read"), part(".aws/credentials", "read"), part(".aws/sso/cache", "write")]
    : [part(".config/gcloud/application_default_credentials.json", "read")];
}

/** The program sends its key by itself, to the base URL that its settings name. */
export function checkBaseUrls(settings: Settings, { allowHttp }: ProgramConfig): void {
  for (const [name, url] of Object.entries(settings))
    if (/base_url$/i.test(name) && typeof url === "string" && isHttpUrl(url)) checkKeyRoute(url, "its own", allowHttp);
}
