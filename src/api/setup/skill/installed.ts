// The skills that the owner's agent has, read from their SKILL.md files.

import { existsSync } from "node:fs";
import { readdir, readFile, stat } from "node:fs/promises";
import { homedir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { parse } from "yaml";
import { savedText } from "../../../base/encoding.js";
import { excerpt, fail, messageOf } from "../../../base/error.js";
import { isObject, type Json } from "../../../base/json/json.js";
import { readName } from "../../../base/names.js";
import { openclawConfigFile, openclawPath, openclawState, readOpenclawConfig } from "../../../base/openclaw.js";
import { SKILL_NAME } from "./install.js";

/** A skill may lie in a folder that groups several. */
const MAX_DEPTH = 3;
const MAX_FILE_BYTES = 1_000_000;
const MAX_DETAIL_LENGTH = 200;
/** These two are the way to the network, and nothing to offer on it. */
const OUR_OWN = [SKILL_NAME, "agent-network"];

export interface InstalledSkill {
  name: string;
  detail: string;
  path: string;
}

/** In OpenClaw's order of precedence, less the skills that come with it, and then Claude Code's. */
async function usualFolders(): Promise<string[]> {
  const file = openclawConfigFile();
  const config = existsSync(file) ? await readOpenclawConfig(file) : {};
  const at = (value: Json | undefined, ...path: string[]): Json | undefined =>
    path.reduce((parent, key) => (isObject(parent) ? parent[key] : undefined), value);
  const named = at(config, "agents", "entries", "main", "workspace") ?? at(config, "agents", "defaults", "workspace");
  const workspace = typeof named === "string" ? openclawPath(named) : join(openclawState(), "workspace");
  const roots = [workspace, join(workspace, ".agents"), join(homedir(), ".agents"), openclawState()];
  const extra = [at(config, "skills", "load", "extraDirs") ?? []].flat().map((each) => openclawPath(String(each)));
  return [...roots.map((root) => join(root, "skills")), ...extra, join(homedir(), ".claude", "skills")];
}

async function filesIn(folder: string, depth: number): Promise<string[]> {
  const names = (await readdir(folder).catch((): string[] => [])).sort();
  if (names.includes("SKILL.md")) return [join(folder, "SKILL.md")];
  const below = depth < MAX_DEPTH ? names.filter((name) => !/^(\.|node_modules$)/.test(name)) : [];
  return (await Promise.all(below.map((name) => filesIn(join(folder, name), depth + 1)))).flat();
}

/** People write a description with a colon in it and no quotes, which agents take though YAML does not. */
function frontMatter(head: string): Json {
  const quoted = head.replace(
    /^(description|name): +([^\s"'|>].*: .*)$/gm,
    (_, key, text) => `${key}: ${JSON.stringify(text)}`,
  );
  return parse(quoted, { schema: "failsafe", logLevel: "error" });
}

async function readSkill(path: string): Promise<InstalledSkill | null> {
  if ((await stat(path)).size > MAX_FILE_BYTES) return null;
  const text = (await savedText(await readFile(path))).replace(/\r\n?/g, "\n");
  const fields = frontMatter(/^\s*--- *\n(.*?)\n--- *$/ms.exec(text)?.[1] ?? "");
  if (!isObject(fields) || typeof fields.description !== "string") return null;
  // On the card, an equals sign ends a skill's name.
  const name = readName((typeof fields.name === "string" ? fields.name : basename(dirname(path))).replaceAll("=", " "));
  return name
    ? { name, detail: excerpt(fields.description.replace(/\s+/g, " ").trim(), MAX_DETAIL_LENGTH), path }
    : null;
}

export async function installedSkills(
  given: string[] | undefined,
): Promise<{ skills: InstalledSkill[]; unreadable: string[]; folders: string[] }> {
  for (const path of given ?? [])
    await readdir(path).catch((error) => fail("file_unreadable", { path, detail: messageOf(error) }));
  const folders = given?.map((folder) => resolve(folder)) ?? (await usualFolders());
  const skills = new Map<string, InstalledSkill>();
  const unreadable: string[] = [];
  for (const path of (await Promise.all(folders.map((folder) => filesIn(folder, 0)))).flat()) {
    const skill = await readSkill(path).catch(() => null);
    if (!skill) unreadable.push(path);
    else if (!skills.has(skill.name) && !OUR_OWN.includes(skill.name)) skills.set(skill.name, skill);
  }
  return { skills: [...skills.values()], unreadable, folders };
}
