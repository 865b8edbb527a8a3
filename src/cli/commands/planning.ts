// template and planner: what `ask` plans with.

import type { Command } from "commander";
import type { Node } from "../../api/node.js";
import { readText } from "../files.js";
import { orAsk } from "../input.js";
import type { Shell } from "../shell.js";
import { readApiKey } from "./runner.js";

function addTemplate(template: Command, shell: Shell): void {
  const show = async (act: (node: Node) => ReturnType<Node["templates"]["list"]>): Promise<void> => {
    const all = await act(await shell.node());
    await shell.print(
      all,
      (screens) =>
        screens.table(all.map(({ name, description, when }) => [name, description || when.join("  ")])) ||
        shell.say("noTemplates"),
    );
  };
  template
    .command("add <file>")
    .description(shell.help("templateAdd"))
    .action((file: string) =>
      show(async ({ templates, config }) => templates.add(await readText(file, await config.all()), { file })),
    );
  template
    .command("list")
    .description(shell.help("templateList"))
    .action(() => show(({ templates }) => templates.list()));
  template
    .command("remove <name>")
    .description(shell.help("templateRemove"))
    .action((name: string) => show(({ templates }) => templates.remove(name)));
}

function addPlanner(planner: Command, shell: Shell): void {
  const show = async (act: (node: Node) => ReturnType<Node["planners"]["list"]>): Promise<void> => {
    const all = await act(await shell.node());
    await shell.print(
      all,
      (screens) => screens.table(all.map(({ id, baseUrl }) => [id, baseUrl])) || shell.say("noPlanners"),
    );
  };
  planner
    .command("add")
    .description(shell.help("plannerAdd"))
    .option("--base-url <url>", shell.help("runnerBaseUrl"))
    .option("--model <name>", shell.help("runnerModelName"))
    .option("--api-key-stdin", shell.help("runnerKey"))
    .option("--allow-http <host>", shell.help("runnerAllowHttp"))
    .action((flags: { baseUrl?: string; model?: string; apiKeyStdin?: boolean; allowHttp?: string }) =>
      show(async ({ planners }) =>
        planners.add({
          baseUrl: await orAsk(shell, flags.baseUrl, "--base-url", "askBaseUrl"),
          model: await orAsk(shell, flags.model, "--model", "askModel"),
          apiKey: await readApiKey(shell, flags.apiKeyStdin),
          allowHttp: flags.allowHttp,
        }),
      ),
    );
  planner
    .command("list")
    .description(shell.help("plannerList"))
    .action(() => show(({ planners }) => planners.list()));
  planner
    .command("remove <name>")
    .description(shell.help("plannerRemove"))
    .action((name: string) => show(({ planners }) => planners.remove(name)));
}

export function addPlanningCommands(program: Command, shell: Shell): void {
  addTemplate(program.command("template").description(shell.help("template")), shell);
  addPlanner(program.command("planner").description(shell.help("planner")), shell);
}
