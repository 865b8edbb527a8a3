// Puts the package's skill where an agent finds it.

import { mkdir, readFile, rename, writeFile } from "node:fs/promises";
import { basename, join, resolve } from "node:path";
import which from "which";
import { fail, messageOf, type Problem, problem } from "../../../base/error.js";
import { openclawState } from "../../../base/openclaw.js";
import { inPackage, withHome } from "../../../base/paths.js";

export const SKILL_NAME = "errandry";

const SOURCE = inPackage("skill/SKILL.md");

export interface Installed {
  file: string;
  /** Where the file that was there has gone, if it differed. */
  kept: string | null;
  warnings: Problem[];
}

/** `folder` holds an agent's skills. `home` is the node's folder if that was chosen, which the agent's shell cannot know. */
export async function installSkill(folder: string | undefined, home: string | null): Promise<Installed> {
  const skills = resolve(withHome(folder ?? join(openclawState(), "skills")));
  const own = basename(skills) === SKILL_NAME ? skills : join(skills, SKILL_NAME);
  const file = join(own, "SKILL.md");
  const where = `\n## This node\n\nIts folder is ${JSON.stringify(home)}. Give that to every command with \`--home\`.\n`;
  const text = (await readFile(SOURCE, "utf8")) + (home ? where : "");
  const earlier = await readFile(file, "utf8").catch(() => text);
  const kept = earlier === text ? null : `${file}.${Date.now()}.old`;
  try {
    await mkdir(own, { recursive: true });
    if (kept) await rename(file, kept);
    await writeFile(file, text);
  } catch (error) {
    fail("file_unwritable", { path: file, detail: messageOf(error) });
  }
  return { file, kept, warnings: which.sync("errandry", { nothrow: true }) ? [] : [problem("program_not_on_path")] };
}
