// workflow and ask.

import { existsSync } from "node:fs";
import { flag, texts, WAITING, yesOrNo } from "../../api/fields.js";
import type { Given } from "../../api/input.js";
import type { Node } from "../../api/node.js";
import { OPERATIONS } from "../../api/operations.js";
import { LIMITS, ORDER } from "../../api/workflows/fields.js";
import type { Planned } from "../../api/workflows/workflows.js";
import { fail } from "../../base/error.js";
import { isObject, type JsonObject } from "../../base/json/json.js";
import { questionsIn } from "../../view/run.js";
import type { RunView } from "../../view/shapes/index.js";
import { command, type Declared } from "../command.js";
import { readAttachments, readJson, readText } from "../files.js";
import { textOrAsk } from "../input.js";
import { EXIT, type Shell } from "../shell.js";
import { checkTimeout, withProgress } from "./wait.js";

const WAIT = { wait: flag("--wait", "runWait", yesOrNo), timeout: WAITING.timeout };
export const PARAMETERS = {
  param: flag("--param <name=value>", "runParam", texts),
  input: flag("--input <json|@file>", "runInput"),
};
const START = {
  ...ORDER,
  ...WAIT,
  ...PARAMETERS,
  files: flag("--file <file>", "runFile", texts),
  dryRun: flag("--dry-run", "runDry", yesOrNo),
};

type WaitFlags = Given<typeof WAIT>;
type RunFlags = Given<typeof START>;

export async function parametersOf(shell: Shell, { param = [], input }: Given<typeof PARAMETERS>): Promise<JsonObject> {
  const whole = input === undefined ? {} : await readJson(input, await (await shell.node()).config.all());
  if (!isObject(whole)) fail("schema_type_wrong", { field: "--input", type: "object" });
  const single = param.map(
    (given) => /^([^=]+)=(.*)$/s.exec(given)?.slice(1) ?? fail("param_invalid", { value: given }),
  );
  return { ...whole, ...Object.fromEntries(single) };
}

async function optionsOf(
  shell: Shell,
  { param, input, files, wait: _wait, dryRun: _dry, timeout, ...same }: RunFlags,
): Promise<Given<typeof ORDER>> {
  checkTimeout(timeout);
  return {
    ...same,
    parameters: await parametersOf(shell, { param, input }),
    files: await readAttachments(shell, files),
  };
}

function exitCodeOf({ status, waitingFor }: RunView, hasWaited: boolean): number {
  if (status === "running") return hasWaited || waitingFor ? EXIT.unfinished : EXIT.done;
  return status === "completed" ? EXIT.done : EXIT.failed;
}

async function waitForRun(shell: Shell, id: string, timeout: WaitFlags["timeout"], after: string = ""): Promise<void> {
  const { workflows } = await shell.node();
  const run = await withProgress(shell, (signal, progress) =>
    workflows.wait(id, {
      timeout,
      signal,
      onEvent: (event) => event.time >= after && progress(event, event.stepId ?? ""),
    }),
  );
  shell.exitCode = exitCodeOf(run, true);
  const hasReport = !shell.json && run.status !== "running" && run.steps.some(({ status }) => status === "completed");
  const report = hasReport && (await workflows.render(run.runId));
  await shell.print(run, (screens) => (report ? report.trimEnd() : screens.runScreen(shell, run)));
  if (report) shell.aside(`\n${(await import("../../screen/index.js")).runAdvice(shell, run)}`);
}

/** Waits for a run that has just moved, showing its events from `since` on, or sends what it has queued. */
export async function followRun(
  shell: Shell,
  runId: string,
  { wait, timeout }: WaitFlags,
  since: string = "",
): Promise<void> {
  const node = await shell.node();
  await shell.warnIfUnreachable(true);
  if (wait || timeout !== undefined) return waitForRun(shell, runId, timeout, since);
  await shell.flush();
  const run = await node.workflows.show(runId);
  shell.exitCode = exitCodeOf(run, false);
  await shell.print(run, (screens) => screens.runScreen(shell, run));
  const isLeft = run.status === "running" && !run.waitingFor && !(await node.status()).serving;
  if (isLeft) shell.aside(shell.say("runNeedsServe", { id: runId }));
}

/** Does something that moves a run, and then follows it. */
async function move(
  shell: Shell,
  flags: WaitFlags,
  act: (workflows: Node["workflows"]) => Promise<RunView & Partial<Pick<Planned, "warnings">>>,
): Promise<void> {
  const { workflows } = await shell.node();
  const since = new Date().toISOString();
  checkTimeout(flags.timeout);
  const { runId, warnings = [] } = await act(workflows);
  shell.warn(...warnings);
  await followRun(shell, runId, flags, since);
}

async function begin(shell: Shell, { start, ...plan }: Planned, flags: RunFlags, showsPlan: boolean): Promise<void> {
  const screens = await import("../../screen/index.js");
  if (flags.dryRun) await shell.print(plan, () => screens.planScreen(shell, plan));
  else if (showsPlan) shell.aside(`${screens.planScreen(shell, plan)}\n`);
  shell.warn(...plan.warnings);
  if (!flags.dryRun) await move(shell, flags, start);
}

/** The text of the file, or if there is none, of the template that has this name. */
export async function workflowText(shell: Shell, file: string): Promise<string> {
  const node = await shell.node();
  const template = existsSync(file) ? undefined : (await node.templates.list()).find(({ name }) => name === file);
  return template?.text ?? readText(file, await node.config.all());
}

async function runFile(shell: Shell, { file, ...flags }: RunFlags & { file: string }): Promise<void> {
  const [node, text] = [await shell.node(), await workflowText(shell, file)];
  await begin(shell, await node.workflows.plan(text, { ...(await optionsOf(shell, flags)), file }), flags, false);
}

export const workflowCommands: Declared[] = [
  command(
    {
      usage: "ask [instruction]",
      help: "ask",
      fields: START,
      examples: [
        '--wait "Analyse the cold-chain logistics market"',
        '--dry-run "Analyse the cold-chain logistics market"',
      ],
    },
    async (shell, { instruction: given, ...flags }) => {
      const instruction = await textOrAsk(shell, given, "INSTRUCTION", "askInstruction");
      await begin(
        shell,
        await (await shell.node()).workflows.ask(instruction, await optionsOf(shell, flags)),
        flags,
        true,
      );
    },
  ),
  command(
    {
      usage: "workflow run <file>",
      help: "workflowRun",
      fields: START,
      examples: ['market.yaml --param topic="cold chains" --wait'],
    },
    runFile,
  ),
  command(
    { usage: "workflow wait <run>", help: "workflowWait", fields: WAITING, examples: ["run-20270104-001"] },
    (shell, { run, timeout }) => waitForRun(shell, run, timeout),
  ),
  command(
    {
      usage: "workflow start <run> [step]",
      help: "workflowStart",
      fields: WAIT,
      examples: ["run-20270104-001 search"],
    },
    (shell, { run, step, ...flags }) => move(shell, flags, (workflows) => workflows.start(run, step)),
  ),
  command(
    {
      usage: "workflow complete <run> <step> [result]",
      help: "workflowComplete",
      fields: WAIT,
      examples: ["run-20270104-001 search - < findings.json"],
    },
    async (shell, { run, step, result: given, ...flags }) => {
      const result = await textOrAsk(shell, given, "RESULT", "askResult");
      await move(shell, flags, (workflows) => workflows.complete(run, step, result));
    },
  ),
  command(
    {
      usage: "workflow retry <run> [step]",
      help: "workflowRetry",
      fields: { ...OPERATIONS["workflows.retry"].input, ...PARAMETERS, ...WAIT },
      examples: ["run-20270104-001 search --to Scout", 'run-20270104-001 --param topic="cold chains"'],
    },
    async (shell, { run, wait, timeout, param, input, ...options }) => {
      const parameters = await parametersOf(shell, { param, input });
      await move(shell, { wait, timeout }, (workflows) => workflows.retry(run, { ...options, parameters }));
    },
  ),
  command(
    {
      usage: "workflow answer <run> [step] [answer]",
      help: "workflowAnswer",
      fields: WAIT,
      examples: ["run-20270104-001 yes", "run-20270104-001 approve yes"],
    },
    async (shell, { run, step: first, answer: second, ...flags }) => {
      // One word is the answer, unless it names a step that is asking.
      const { steps } = await (await shell.node()).workflows.show(run);
      const isStep = second !== undefined || questionsIn(steps).some(({ stepId }) => stepId === first);
      const answer = await textOrAsk(shell, isStep ? second : first, "ANSWER", "askAnswer");
      await move(shell, flags, (workflows) => workflows.answer(run, answer, { step: isStep ? first : undefined }));
    },
  ),
  command(
    {
      usage: "workflow set <run>",
      help: "workflowSet",
      fields: { ...LIMITS, ...WAIT },
      examples: ["run-20270104-001 --budget 5"],
    },
    (shell, { run, wait, timeout, ...limits }) =>
      move(shell, { wait, timeout }, (workflows) => workflows.set(run, limits)),
  ),
];
