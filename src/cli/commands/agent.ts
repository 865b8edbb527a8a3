// skill, mcp and service: what puts the node within an agent's reach.

import { flag, texts, yesOrNo } from "../../api/fields.js";
import { homeOf } from "../../api/open.js";
import { confirmOwner } from "../../api/owner.js";
import { notBlank, oneOf } from "../../base/arguments.js";
import { explain, fail, problem } from "../../base/error.js";
import { command, type Declared } from "../command.js";
import { chooseSeveral, mayPrompt } from "../input.js";
import { EXIT, type Shell } from "../shell.js";
import { LISTENING } from "./running.js";

async function install(shell: Shell, { dir }: { dir?: string }): Promise<void> {
  const { installSkill } = await import("../../api/setup/skill/install.js");
  const home = (shell.home ?? process.env.ERRANDRY_HOME) ? homeOf({ home: shell.home }) : null;
  const { warnings, ...done } = await installSkill(dir === undefined ? dir : notBlank("--dir", dir), home);
  await shell.print(done, () => [
    shell.say("skillInstalled", done),
    done.kept && shell.say("skillKept", { file: done.kept }),
  ]);
  for (const warning of warnings) shell.warn(explain(warning, shell.lang));
}

/** A skill's name and description go to every friend, so nothing is added that the owner has not picked. */
async function offer(
  shell: Shell,
  { names, dir, all }: { names: string[]; dir?: string[]; all?: boolean },
): Promise<void> {
  const node = await shell.node();
  const { installedSkills } = await import("../../api/setup/skill/installed.js");
  const { skills, unreadable, folders } = await installedSkills(dir);
  for (const path of unreadable) shell.warn(explain(problem("skill_unreadable", { path }), shell.lang));
  if (skills.length === 0) fail("skills_not_found", { folders: folders.join(", ") });
  const found = skills.map(({ name }) => name);
  const choices = skills.map(({ name, detail }) => ({ value: name, label: `${name}  ${detail}` }));
  const given = all ? found : names.map((name) => oneOf("skill", name, found));
  const picked = given.length === 0 && mayPrompt(shell) ? await chooseSeveral(shell, "askSkills", choices) : given;
  const added = skills.filter(({ name }) => picked.includes(name));
  if (added.length > 0) {
    const others = (await node.config.get("skills")).filter((entry) => !picked.includes(entry.split("=")[0] ?? ""));
    await node.config.set("skills", [...others, ...added.map(({ name, detail }) => `${name}=${detail}`)]);
    await shell.flush();
  } else shell.exitCode = EXIT.unfinished;
  await shell.print({ found: skills, added: added.map(({ name }) => name) }, (screens) => [
    screens.table((added.length > 0 ? added : skills).map(({ name, detail }) => [name, detail])),
    shell.say(added.length > 0 ? "skillsAdded" : "skillsProposed"),
  ]);
}

export const agentCommands: Declared[] = [
  command(
    { usage: "skill install", help: "skillInstall", fields: { dir: flag("--dir <dir>", "skillInstallDir") } },
    install,
  ),
  command(
    {
      usage: "skill import [names...]",
      help: "skillImport",
      fields: { all: flag("--all", "skillImportAll", yesOrNo), dir: flag("--dir <dir>", "skillImportDir", texts) },
      examples: ["--all"],
    },
    offer,
  ),
  command({ usage: "mcp", help: "mcp" }, async (shell) => {
    const signal = shell.interruption();
    await (await import("../../mcp/server.js")).serveMcp(() => shell.node(), shell.lang, signal);
  }),
  command(
    {
      usage: "service install",
      help: "serviceInstall",
      fields: {
        ...LISTENING,
        env: flag("--env <name>", "serviceEnv", texts),
        print: flag("--print", "servicePrint", yesOrNo),
      },
    },
    async (shell, { print, ...flags }) => {
      const { planService, installService } = await import("../../api/setup/service/service.js");
      const node = await shell.node();
      const plan = await planService(node.context, { ...flags, hidesValues: print });
      const { manager, name, file, text } = plan;
      if (print) return shell.print({ manager, name, file, text }, () => text.trimEnd());
      await confirmOwner(node.context, "service install");
      await installService(plan);
      await shell.print({ manager, name, file }, () => shell.say(`service_${manager}`, { name, file }));
    },
  ),
  command({ usage: "service uninstall", help: "serviceUninstall" }, async (shell) => {
    const { uninstallService } = await import("../../api/setup/service/service.js");
    const removed = await uninstallService(homeOf({ home: shell.home }));
    await shell.print(removed, () => shell.say("removed", { name: removed.file }));
  }),
];
