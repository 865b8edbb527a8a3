// Keeps `serve` running as a service of the user's own, which needs no root.

import { execFile } from "node:child_process";
import { existsSync, realpathSync } from "node:fs";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, isAbsolute, join } from "node:path";
import { promisify } from "node:util";
import which from "which";
import { variableName, wholeNumber } from "../../../base/arguments.js";
import { fail, messageOf } from "../../../base/error.js";
import { REDACTED } from "../../../base/names.js";
import { PROXY_VARIABLES } from "../../../base/net/proxy.js";
import { OPENCLAW_PLACES } from "../../../base/openclaw.js";
import { inPackage } from "../../../base/paths.js";
import { sha256 } from "../../../base/text.js";
import { variableOf } from "../../../peer/credential.js";
import { listPeers } from "../../../peer/queries.js";
import type { Context } from "../../../runtime/context.js";
import { readRunners, readSettings } from "../../../settings/queries.js";
import { launchd, type Manager, systemd } from "./managers.js";

const MAIN = inPackage("dist/cli/main.js");
/** Beyond `drainSeconds`, and beyond the time after which `serve` ends itself. */
const STOP_MARGIN_SECONDS = 15;
/** Where the presets find the owner's login and provider. */
const AGENT_PLACES = ["CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"];
/** A service gets little of the login's environment. These are no secrets, and are copied unasked. */
const COPIED = ["PATH", "LANG", "LC_ALL", "TZ", "NODE_EXTRA_CA_CERTS", ...OPENCLAW_PLACES, ...AGENT_PLACES];
const NODE_SECRETS = ["ERRANDRY_DATABASE_URL", "ERRANDRY_MASTER_KEY"];

export interface ServiceOptions {
  host?: string;
  port?: string;
  env?: string[];
  hidesValues?: boolean;
}

export interface Plan {
  manager: Manager["name"];
  name: string;
  file: string;
  text: string;
}

const MANAGERS: Partial<Record<NodeJS.Platform, Manager>> = { linux: systemd, darwin: launchd };

function managerHere(): Manager {
  const { platform } = process;
  return MANAGERS[platform] ?? fail("service_unsupported", { platform });
}

/** Each node of a user has a service of its own. */
function nameFor(home: string): string {
  return home === join(homedir(), ".errandry") ? "errandry" : `errandry-${sha256(home).slice(0, 8)}`;
}

/** Null on a system that has neither manager. */
export function serviceOf(home: string): { file: string; installed: boolean } | null {
  const file = MANAGERS[process.platform]?.fileOf(nameFor(home));
  return file ? { file, installed: existsSync(file) } : null;
}

/** `execPath` has its links resolved, and Homebrew removes that folder with each upgrade. fnm's links last only for one shell. */
function lastingNode(): string {
  const found = which.sync("node", { all: true, nothrow: true }) ?? [];
  const isOurs = (path: string): boolean =>
    isAbsolute(path) && !/multishell|node_modules/.test(path) && realpathSync(path) === process.execPath;
  return found.find(isOurs) ?? process.execPath;
}

function oneLine(name: string, value: string | undefined): string {
  return value === undefined || /\p{Cc}/u.test(value) ? fail("service_value_invalid", { name }) : value;
}

/** Copied unasked, with any password: without them the service might reach nothing. A list may span several lines. */
function proxyVariables(hidesLogin: boolean = false): [string, string][] {
  return PROXY_VARIABLES.flatMap((name) => {
    const value = process.env[name]?.replace(/\p{Cc}+/gu, " ").trim();
    return value ? [[name, hidesLogin ? value.replace(/^(\W?\w+:\/\/)?.*@/, `$1${REDACTED}@`) : value]] : [];
  });
}

/** The variables that peers' credentials name. */
function credentialVariables({ store, vault }: Context): Promise<string[]> {
  return store.read(async (db) => {
    const names = (await listPeers(db)).flatMap(({ id }) => [`credential:${id}`, `clientSecret:${id}`] as const);
    const credentials = await Promise.all(names.map((name) => vault.read(db, name)));
    return credentials.flatMap((credential) => variableOf(credential ?? "") ?? []);
  });
}

export async function planService(
  context: Context,
  { host, port, env = [], hidesValues }: ServiceOptions,
): Promise<Plan> {
  const [manager, { home, store }] = [managerHere(), context];
  const given = env.map(variableName);
  const used = [
    ...NODE_SECRETS.filter((name) => process.env[name]),
    ...(await store.read(readRunners)).flatMap((each) => ("env" in each ? each.env : [])),
    ...(await credentialVariables(context)),
  ];
  // Any other secret is written out in the clear only if the owner names it.
  const lacking = used.find((name) => ![...given, ...COPIED, ...PROXY_VARIABLES, "HOME"].includes(name));
  if (lacking) fail("service_needs_variable", { name: lacking });
  const variables = [...COPIED.filter((name) => process.env[name]), ...given].map((name) => {
    const value = oneLine(name, process.env[name]);
    return [name, hidesValues && given.includes(name) ? REDACTED : value];
  });
  const flags = [
    ...(host === undefined ? [] : ["--host", host]),
    ...(port === undefined ? [] : ["--port", String(wholeNumber("--port", port, 0, 65_535))]),
  ];
  const name = nameFor(home);
  const text = manager.write({
    name,
    home,
    env: Object.fromEntries([...proxyVariables(hidesValues), ...variables]),
    command: [lastingNode(), MAIN, "--home", home, "serve", "--no-link", ...flags].map((word) =>
      oneLine("--home / --host", word),
    ),
    stopSeconds: (await store.read(readSettings)).drainSeconds + STOP_MARGIN_SECONDS,
  });
  return { manager: manager.name, name, file: manager.fileOf(name), text };
}

async function runAll(commands: string[][], file: string): Promise<void> {
  for (const [program = "", ...args] of commands) {
    await promisify(execFile)(program, args).catch((error: Error & { stderr?: string }) =>
      fail("service_not_started", {
        file,
        command: [program, ...args].join(" "),
        detail: error.stderr?.trim() || messageOf(error),
      }),
    );
  }
}

/** One that is not running cannot be stopped, which is as good. */
function stop(manager: Manager, name: string): Promise<void> {
  return runAll(manager.stop(name), "").catch(() => {});
}

export async function installService({ name, file, text }: Plan): Promise<void> {
  const manager = managerHere();
  if (existsSync(file)) await stop(manager, name);
  try {
    await mkdir(dirname(file), { recursive: true });
    await rm(file, { force: true });
    await writeFile(file, text, { mode: 0o600 });
  } catch (error) {
    fail("file_unwritable", { path: file, detail: messageOf(error) });
  }
  await runAll(manager.start(name, file), file);
}

/** With `leavesRunning` it is only never started again, so that the service itself can ask for this. */
export async function uninstallService(home: string, leavesRunning = false): Promise<{ name: string; file: string }> {
  const [manager, name] = [managerHere(), nameFor(home)];
  const file = manager.fileOf(name);
  if (!existsSync(file)) fail("service_missing", { file });
  await (leavesRunning ? runAll(manager.disable(name), file).catch(() => {}) : stop(manager, name));
  await rm(file);
  return { name, file };
}
