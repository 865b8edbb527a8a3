// The schedule commands that read files or wait. The others are plain.

import { flag, texts, WAITING, yesOrNo } from "../../api/fields.js";
import type { Given } from "../../api/input.js";
import { NEW_SCHEDULE } from "../../api/schedules/fields.js";
import { fail } from "../../base/error.js";
import { command, type Declared } from "../command.js";
import { readAttachments, readJson, readText } from "../files.js";
import type { Shell } from "../shell.js";
import { followTask } from "./task.js";
import { checkTimeout } from "./wait.js";
import { followRun, PARAMETERS, parametersOf, workflowText } from "./workflow.js";

const { cron, tz, every } = NEW_SCHEDULE;
/** In the order of --help: when, and then what. */
const FIRST = { cron, tz, every, workflow: flag("--workflow <file>", "scheduleWorkflow"), param: PARAMETERS.param };
const ADD = {
  ...FIRST,
  ...NEW_SCHEDULE,
  workflow: FIRST.workflow,
  input: flag("--input <json|@file>", "scheduleInput"),
  files: flag("--file <file>", "scheduleFile", texts),
};

type Flags = Partial<Given<typeof ADD>> & { name: string; text?: string };

/** `--input` is a workflow's parameters, or a task's input. */
async function workOf(
  shell: Shell,
  { workflow: file, text, param, input, capability, title }: Flags,
): Promise<Partial<Given<typeof NEW_SCHEDULE>>> {
  if (file !== undefined) {
    if (text !== undefined) fail("schedule_work_unclear");
    return { file, workflow: await workflowText(shell, file), parameters: await parametersOf(shell, { param, input }) };
  }
  if (param) fail("only_for_workflow", { name: "param" });
  const limits = await (await shell.node()).config.all();
  return {
    description: text === "-" ? await readText("-", limits) : (text ?? (capability === undefined ? title : undefined)),
    input: input === undefined ? undefined : await readJson(input, limits),
  };
}

async function add(shell: Shell, flags: Flags): Promise<void> {
  const { name, text: _text, workflow: _workflow, param: _param, input: _input, files, ...same } = flags;
  shell.spellings.set("description", "TEXT");
  const options = { ...same, ...(await workOf(shell, flags)), files: await readAttachments(shell, files) };
  const schedule = await (await shell.node()).schedules.add(name, options);
  const hasCopies = schedule.workflow !== null || schedule.files.length > 0;
  await shell.print(schedule, (screens) => [
    screens.scheduleScreen(shell, schedule),
    flags.dryRun ? shell.say("scheduleNotKept") : hasCopies && shell.say("scheduleKeptCopy"),
  ]);
  shell.warn(...schedule.warnings);
}

export const scheduleCommands: Declared[] = [
  command(
    {
      usage: "schedule add <name> [text]",
      help: "scheduleAdd",
      fields: ADD,
      examples: [
        'weekly --cron "0 9 * * mon" --tz Asia/Shanghai --workflow market.yaml --param topic="cold chains"',
        'news --every 6h --to Bob --budget 0.5 "Summarise the news about our rivals"',
      ],
    },
    add,
  ),
  command(
    {
      usage: "schedule run <name>",
      help: "scheduleRun",
      fields: { wait: flag("--wait", "scheduleWait", yesOrNo), timeout: WAITING.timeout },
      examples: ["weekly --wait"],
    },
    async (shell, { name, ...flags }) => {
      checkTimeout(flags.timeout);
      const { schedules, tasks } = await shell.node();
      const { runId, taskId, warnings } = await schedules.run(name);
      shell.warn(...warnings);
      if (runId !== null) await followRun(shell, runId, flags);
      if (taskId !== null) await followTask(shell, await tasks.show(taskId, { role: "requester" }), flags);
    },
  ),
];
