// skill, mcp and service: what puts the node within an agent's reach.

import type { Command } from "commander";
import { notBlank, oneOf } from "../../base/arguments.js";
import { explain, fail, problem } from "../../base/error.js";
import { chooseSeveral, collect, mayPrompt } from "../input.js";
import { EXIT, type Shell } from "../shell.js";

async function install(shell: Shell, { dir }: { dir?: string }): Promise<void> {
  const { installSkill } = await import("../skill/install.js");
  const { warnings, ...done } = await installSkill(dir === undefined ? dir : notBlank("--dir", dir), shell.home);
  await shell.print(done, (screens) =>
    screens.paragraphs(shell.say("skillInstalled", done), done.kept && shell.say("skillKept", { file: done.kept })),
  );
  for (const warning of warnings) shell.warn(explain(warning, shell.lang));
}

/** A skill's name and description go to every friend, so nothing is added that the owner has not picked. */
async function offer(shell: Shell, names: string[], { dir, all }: { dir?: string[]; all?: boolean }): Promise<void> {
  const node = await shell.node();
  const { skills, unreadable, folders } = await (await import("../skill/installed.js")).installedSkills(dir);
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
  await shell.print({ found: skills, added: added.map(({ name }) => name) }, (screens) =>
    screens.paragraphs(
      screens.table((added.length > 0 ? added : skills).map(({ name, detail }) => [name, detail])),
      shell.say(added.length > 0 ? "skillsAdded" : "skillsProposed"),
    ),
  );
}

function addService(service: Command, shell: Shell): void {
  service
    .command("install")
    .description(shell.help("serviceInstall"))
    .option("--host <host>", shell.help("serveHost"))
    .option("--port <port>", shell.help("servePort"))
    .option("--env <name>", shell.help("serviceEnv"), collect)
    .option("--print", shell.help("servicePrint"))
    .action(async ({ print, ...flags }: { host?: string; port?: string; env?: string[]; print?: boolean }) => {
      const { planService, installService } = await import("../service/service.js");
      const plan = await planService(await shell.node(), { ...flags, hidesValues: print });
      const { manager, name, file, text } = plan;
      if (print) return shell.print({ manager, name, file, text }, () => text.trimEnd());
      await (await shell.node()).confirmOwner("service install");
      await installService(plan);
      await shell.print({ manager, name, file }, () => shell.say(`service_${manager}`, { name, file }));
    });
  service
    .command("uninstall")
    .description(shell.help("serviceUninstall"))
    .action(async () => {
      const removed = await (await import("../service/service.js")).uninstallService(shell.home);
      await shell.print(removed, () => shell.say("removed", { name: removed.file }));
    });
}

export function addAgentCommands(program: Command, shell: Shell): void {
  const skill = program.command("skill").description(shell.help("skill"));
  skill
    .command("install")
    .description(shell.help("skillInstall"))
    .option("--dir <dir>", shell.help("skillInstallDir"))
    .action((flags: { dir?: string }) => install(shell, flags));
  skill
    .command("import [names...]")
    .description(shell.help("skillImport"))
    .option("--all", shell.help("skillImportAll"))
    .option("--dir <dir>", shell.help("skillImportDir"), collect)
    .action((names: string[], flags: { dir?: string[]; all?: boolean }) => offer(shell, names, flags));
  program
    .command("mcp")
    .description(shell.help("mcp"))
    .action(async () => {
      const signal = shell.interruption();
      await (await import("../../mcp/server.js")).serveMcp(() => shell.node(), shell.lang, signal);
    });
  addService(program.command("service").description(shell.help("service")), shell);
}
