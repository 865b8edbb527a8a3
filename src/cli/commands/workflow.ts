// workflow and ask.

import { existsSync } from "node:fs";
import type { Command } from "commander";
import type { Planned, RetryOptions, RunLimits, RunOptions, Workflows } from "../../api/workflows/workflows.js";
import { oneOf } from "../../base/arguments.js";
import { fail } from "../../base/error.js";
import { isObject, type JsonObject, parseJson } from "../../base/json.js";
import { jsonText, printable } from "../../screen/escape.js";
import type { RunView } from "../../view/run.js";
import { readText, writeOut } from "../files.js";
import { collect, textOrAsk } from "../input.js";
import { EXIT, type Shell } from "../shell.js";
import { timeoutMsOf, withProgress } from "./wait.js";

interface WaitFlags {
  wait?: boolean;
  timeout?: string;
}

type RunFlags = Omit<RunOptions, "parameters" | "file"> &
  WaitFlags & { param?: string[]; input?: string; dryRun?: boolean };

const FORMATS = ["markdown", "json", "html"] as const;

async function optionsOf(
  shell: Shell,
  { param = [], input, customer, budget, deadline, manual, id, timeout }: RunFlags,
): Promise<RunOptions> {
  timeoutMsOf(timeout);
  const limits = await (await shell.node()).config.all();
  const whole =
    input === undefined
      ? {}
      : parseJson(input.startsWith("@") ? await readText(input.slice(1), limits) : input, limits);
  if (!isObject(whole)) fail("schema_type_wrong", { field: "--input", type: "object" });
  const single = param.map(
    (given) => /^([^=]+)=(.*)$/s.exec(given)?.slice(1) ?? fail("param_invalid", { value: given }),
  );
  const parameters: JsonObject = { ...whole, ...Object.fromEntries(single) };
  return { parameters, customer, budget, deadline, manual, id };
}

function exitCodeOf({ status, waitingFor }: RunView, hasWaited: boolean): number {
  if (status === "running") return hasWaited || waitingFor ? EXIT.unfinished : EXIT.done;
  return status === "completed" ? EXIT.done : EXIT.failed;
}

async function waitForRun(shell: Shell, id: string, timeout: string | undefined, after: string = ""): Promise<void> {
  const { workflows } = await shell.node();
  const timeoutMs = timeoutMsOf(timeout);
  const run = await withProgress(shell, (signal, progress) =>
    workflows.wait(id, {
      timeoutMs,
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

/** Does something that moves a run, and then waits for it, or sends what that has queued. */
async function move(
  shell: Shell,
  { wait, timeout }: WaitFlags,
  act: (workflows: Workflows) => Promise<RunView & Partial<Pick<Planned, "warnings">>>,
): Promise<void> {
  const { workflows } = await shell.node();
  const since = new Date().toISOString();
  timeoutMsOf(timeout);
  const { runId, warnings = [] } = await act(workflows);
  for (const warning of warnings) shell.warn(warning);
  await shell.warnIfUnreachable(true);
  if (wait || timeout !== undefined) return waitForRun(shell, runId, timeout, since);
  await shell.flush();
  const run = await workflows.show(runId);
  shell.exitCode = exitCodeOf(run, false);
  await shell.print(run, (screens) => screens.runScreen(shell, run));
  const isLeft = run.status === "running" && !run.waitingFor && !(await (await shell.node()).status()).serving;
  if (isLeft) shell.aside(shell.say("runNeedsServe", { id: runId }));
}

async function begin(shell: Shell, { start, ...plan }: Planned, flags: RunFlags, showsPlan: boolean): Promise<void> {
  const screens = await import("../../screen/index.js");
  if (flags.dryRun) await shell.print(plan, () => screens.planScreen(shell, plan));
  else if (showsPlan) shell.aside(`${screens.planScreen(shell, plan)}\n`);
  for (const warning of plan.warnings) shell.warn(warning);
  if (!flags.dryRun) await move(shell, flags, start);
}

async function runFile(shell: Shell, file: string, flags: RunFlags): Promise<void> {
  const node = await shell.node();
  const template = existsSync(file) ? undefined : (await node.templates.list()).find(({ name }) => name === file);
  const text = template?.text ?? (await readText(file, await node.config.all()));
  await begin(shell, await node.workflows.plan(text, { ...(await optionsOf(shell, flags)), file }), flags, false);
}

async function report(
  shell: Shell,
  id: string,
  { format: given, out }: { format?: string; out?: string },
): Promise<void> {
  const { workflows } = await shell.node();
  const usual = /\.html?$/i.test(out ?? "")
    ? "html"
    : (out === undefined ? shell.json : /\.json$/i.test(out))
      ? "json"
      : "markdown";
  const format = oneOf("--format", given === "md" ? "markdown" : (given ?? usual), FORMATS);
  const text =
    format === "json" ? `${jsonText(await workflows.report(id))}\n` : printable(await workflows.render(id, { format }));
  if (out !== undefined)
    return writeOut(out, text).then(() => shell.print({ file: out }, () => shell.say("wrote", { file: out })));
  if (shell.json && format !== "json") return shell.print({ format, text }, () => text);
  process.stdout.write(text);
}

export function addWorkflowCommands(program: Command, shell: Shell): void {
  const waits = (command: Command): Command =>
    command.option("--wait", shell.help("runWait")).option("--timeout <seconds>", shell.help("timeout"));
  const limits = (command: Command): Command =>
    waits(
      command
        .option("--budget <amount>", shell.help("runBudget"))
        .option("--deadline <time>", shell.help("runDeadline")),
    );
  const starts = (command: Command): Command =>
    limits(command)
      .option("--param <name=value>", shell.help("runParam"), collect)
      .option("--input <json|@file>", shell.help("runInput"))
      .option("--customer <customer>", shell.help("runCustomer"))
      .option("--manual", shell.help("runManual"))
      .option("--id <id>", shell.help("runId"))
      .option("--dry-run", shell.help("runDry"));

  starts(program.command("ask [instruction]").description(shell.help("ask"))).action(
    async (given: string | undefined, flags: RunFlags) => {
      const instruction = await textOrAsk(shell, given, "INSTRUCTION", "askInstruction");
      await begin(
        shell,
        await (await shell.node()).workflows.ask(instruction, await optionsOf(shell, flags)),
        flags,
        true,
      );
    },
  );

  const workflow = program.command("workflow").description(shell.help("workflow"));
  const verb = (usage: string, description: Parameters<Shell["help"]>[0]): Command =>
    workflow.command(usage).description(shell.help(description));
  starts(verb("run <file>", "workflowRun")).action((file: string, flags: RunFlags) => runFile(shell, file, flags));
  verb("list", "workflowList")
    .option("--status <status>", shell.help("runStatus"))
    .option("--customer <customer>", shell.help("ofCustomer"))
    .option("--limit <count>", shell.help("limit"))
    .action(async ({ limit, ...filter }: { limit?: string }) => {
      const runs = await (await shell.node()).workflows.list({ ...filter, limit: shell.limit(limit) });
      await shell.print(runs, (screens) => screens.runList(shell, runs));
    });
  verb("show <run>", "workflowShow").action(async (id: string) => {
    const run = await (await shell.node()).workflows.show(id);
    await shell.print(run, (screens) => screens.runScreen(shell, run));
  });
  verb("wait <run>", "workflowWait")
    .option("--timeout <seconds>", shell.help("timeout"))
    .action((id: string, { timeout }: WaitFlags) => waitForRun(shell, id, timeout));
  verb("report <run>", "workflowReport")
    .option("--format <format>", shell.help("reportFormat"))
    .option("--out <file>", shell.help("reportOut"))
    .action((id: string, flags: { format?: string; out?: string }) => report(shell, id, flags));
  waits(verb("start <run> [step]", "workflowStart")).action((id: string, step: string | undefined, flags: WaitFlags) =>
    move(shell, flags, (workflows) => workflows.start(id, step)),
  );
  waits(verb("complete <run> <step> [result]", "workflowComplete")).action(
    async (id: string, step: string, given: string | undefined, flags: WaitFlags) => {
      const result = await textOrAsk(shell, given, "RESULT", "askResult");
      await move(shell, flags, (workflows) => workflows.complete(id, step, result));
    },
  );
  limits(verb("retry <run> [step]", "workflowRetry").option("--to <peer>", shell.help("retryTo"))).action(
    (id: string, step: string | undefined, flags: RetryOptions & WaitFlags) =>
      move(shell, flags, (workflows) => workflows.retry(id, { ...flags, step })),
  );
  limits(verb("set <run>", "workflowSet")).action((id: string, flags: RunLimits & WaitFlags) =>
    move(shell, flags, (workflows) => workflows.set(id, flags)),
  );
  verb("cancel <run>", "workflowCancel").action(async (id: string) => {
    const run = await (await shell.node()).workflows.cancel(id);
    await shell.flush();
    await shell.print(run, (screens) => screens.runScreen(shell, run));
    for (const warning of run.warnings) shell.warn(warning);
  });
}
