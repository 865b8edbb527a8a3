// Where an OpenClaw installation keeps its things, and what its config says.

import { readFile } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { fail, messageOf } from "./error.js";
import { isObject, type Json, type JsonObject } from "./json/json.js";
import { withHome } from "./paths.js";

const MAX_INCLUDE_DEPTH = 10;

/** The variables that say where it is. None is a secret. */
export const OPENCLAW_PLACES = ["OPENCLAW_HOME", "OPENCLAW_PROFILE", "OPENCLAW_STATE_DIR", "OPENCLAW_CONFIG_PATH"];

/** A path as OpenClaw reads it, where `~` is its home. */
export function openclawPath(path: string): string {
  return resolve(withHome(path, withHome(process.env.OPENCLAW_HOME || "~")));
}

export function openclawState(): string {
  const { OPENCLAW_STATE_DIR: state, OPENCLAW_PROFILE: profile } = process.env;
  return openclawPath(state || (profile && profile !== "default" ? `~/.openclaw-${profile}` : "~/.openclaw"));
}

export function openclawConfigFile(): string {
  return openclawPath(process.env.OPENCLAW_CONFIG_PATH || join(openclawState(), "openclaw.json"));
}

function merged(earlier: Json, later: Json): Json {
  if (Array.isArray(earlier) && Array.isArray(later)) return [...earlier, ...later];
  if (!isObject(earlier) || !isObject(later)) return later;
  const changes = Object.entries(later).map(([key, value]) => [key, merged(earlier[key] ?? null, value)]);
  return { ...earlier, ...Object.fromEntries(changes) };
}

async function withIncludes(value: Json, file: string, depth: number): Promise<Json> {
  if (Array.isArray(value)) return Promise.all(value.map((each) => withIncludes(each, file, depth)));
  if (!isObject(value)) return value;
  const { $include: named = [], ...rest } = value;
  const parts = await Promise.all([named].flat().map((path) => load(resolve(dirname(file), String(path)), depth + 1)));
  const own = await Promise.all(
    Object.entries(rest).map(async ([key, each]) => [key, await withIncludes(each, file, depth)]),
  );
  return (own.length > 0 || parts.length === 0 ? [...parts, Object.fromEntries(own)] : parts).reduce(merged);
}

async function load(path: string, depth: number): Promise<Json> {
  const { default: json5 } = await import("json5");
  const parsed = await readFile(path, "utf8")
    .then((text) => (depth > MAX_INCLUDE_DEPTH ? Promise.reject(new Error("$include loops")) : json5.parse<Json>(text)))
    .catch((error: unknown) => fail("openclaw_config_unreadable", { path, detail: messageOf(error) }));
  return withIncludes(parsed, path, depth);
}

/** JSON5, with each `$include` in its place. */
export async function readOpenclawConfig(path: string): Promise<JsonObject> {
  const config = await load(path, 0);
  return isObject(config) ? config : fail("openclaw_config_unreadable", { path, detail: "{…}" });
}
