// delegate and task.

import type { Command } from "commander";
import type { DelegateOptions } from "../../api/tasks/delegate.js";
import type { TaskScope } from "../../api/tasks/resolve.js";
import { wholeNumber } from "../../base/arguments.js";
import { codeOf, explain, problem } from "../../base/error.js";
import { parseJson } from "../../base/json.js";
import { hasEnded, type TaskView } from "../../view/task.js";
import { readAttachments, readText } from "../files.js";
import { chooseOne, collect, mayPrompt, orAsk, textOrAsk } from "../input.js";
import { EXIT, type Shell } from "../shell.js";
import { addSteeringVerbs, sendAndShow } from "./steer.js";
import { timeoutMsOf, waitForTask } from "./wait.js";

interface DelegateFlags extends Omit<DelegateOptions, "description" | "requirements" | "input"> {
  requirement?: string[];
  input?: string;
  file?: string[];
  wait?: boolean;
  timeout?: string;
}

/** Where nobody's skills fit, someone at a terminal is asked. Anyone else gets the error. */
async function askForPeer(shell: Shell, error: unknown): Promise<string> {
  const peers = codeOf(error) === "no_match" && mayPrompt(shell) ? await (await shell.node()).peers.list() : [];
  const choices = peers
    .filter(({ trustLevel }) => trustLevel !== "blocked")
    .map(({ agentId, name, skills }) => ({ value: agentId, label: [name, skills.join(", ")].join("  ") }));
  return choices.length > 0 ? chooseOne(shell, "askPeer", choices) : Promise.reject(error);
}

async function delegate(shell: Shell, text: string | undefined, flags: DelegateFlags): Promise<void> {
  const { requirement: requirements, input, file, wait, timeout, ...same } = flags;
  const timeoutMs = timeoutMsOf(timeout);
  const node = await shell.node();
  const limits = await node.config.all();
  // A capability and its input say what is wanted without any text.
  const needsText = flags.capability === undefined && input === undefined;
  const given = text ?? (flags.capability === undefined ? flags.title : undefined);
  const options: DelegateOptions = {
    ...same,
    files: await readAttachments(file, limits.maxFileBytes),
    requirements,
    description:
      text === "-" ? await readText("-", limits) : needsText ? await orAsk(shell, given, "TEXT", "askTask") : given,
    input:
      input === undefined
        ? null
        : parseJson(input.startsWith("@") ? await readText(input.slice(1), limits) : input, limits),
  };
  const { taskId, counterpartyId } = await node
    .delegate(options)
    .catch(async (error: unknown) => node.delegate({ ...options, to: await askForPeer(shell, error) }));
  if ((await node.peers.show(counterpartyId)).dialect !== "a2a") await shell.warnIfUnreachable();
  if (wait || timeoutMs !== undefined) return waitForTask(shell, taskId, { role: "requester", timeoutMs });
  await shell.flush(counterpartyId);
  const { messages, ...task } = await node.tasks.show(taskId, { role: "requester" });
  if (!hasEnded(task) && messages.at(0)?.channel === "http" && !(await node.status()).serving) {
    shell.warn(explain(problem("not_listening", { id: taskId }), shell.lang));
  }
  shell.exitCode = task.waitingFor ? EXIT.unfinished : task.error ? EXIT.failed : EXIT.done;
  await shell.print(task, (screens) =>
    screens.paragraphs(
      screens.taskHeading(shell, task),
      screens.taskOutcome(shell, task),
      screens.whatWaits(shell, task) ??
        (!task.error && !task.result && shell.say("follow", { id: screens.shortId(taskId) })),
    ),
  );
}

function addProviderVerbs(task: Command, shell: Shell): void {
  const answer = (verb: string, description: Parameters<Shell["help"]>[0]): Command =>
    task.command(verb).description(shell.help(description)).option("--peer <peer>", shell.help("taskPeer"));
  task
    .command("next")
    .description(shell.help("taskNext"))
    .action(async () => {
      const next = await (await shell.node()).tasks.next();
      await shell.print(next, (screens) => {
        if (!next) return shell.say("noIncoming");
        const advice = shell.say("finish", { id: screens.shortId(next.taskId) });
        return screens.paragraphs(screens.taskHeading(shell, next), screens.taskBrief(shell, next, true), advice);
      });
    });
  answer("complete <task> [result]", "taskComplete")
    .option("--tokens <count>", shell.help("taskTokens"))
    .option("--file <file>", shell.help("attachFile"), collect)
    .action(
      async (id: string, given: string | undefined, flags: { peer?: string; tokens?: string; file?: string[] }) => {
        const node = await shell.node();
        const tokens = flags.tokens === undefined ? undefined : wholeNumber("--tokens", flags.tokens, 1, 1e12);
        const files = await readAttachments(flags.file, await node.config.get("maxFileBytes"));
        const result =
          given === undefined && files.length > 0 ? "" : await textOrAsk(shell, given, "RESULT", "askResult");
        await sendAndShow(shell, await node.tasks.complete(id, result, { peer: flags.peer, tokens, files }));
      },
    );
  answer("ask <task> [question]", "taskAsk").action(
    async (id: string, given: string | undefined, scope: { peer?: string }) =>
      sendAndShow(
        shell,
        await (await shell.node()).tasks.ask(id, await textOrAsk(shell, given, "QUESTION", "askQuestion"), scope),
      ),
  );
  for (const [verb, description] of [
    ["fail", "taskFail"],
    ["reject", "taskReject"],
  ] as const) {
    const command = answer(`${verb} <task> [reason]`, description);
    if (verb === "fail") command.option("--retryable", shell.help("taskRetryable"));
    command.action(async (id: string, reason: string | undefined, scope: { peer?: string; retryable?: boolean }) =>
      sendAndShow(shell, await (await shell.node()).tasks[verb](id, reason ?? shell.say("noReason"), scope)),
    );
  }
}

export function addTaskCommands(program: Command, shell: Shell): void {
  program
    .command("delegate [text]")
    .description(shell.help("delegate"))
    .option("--to <peer>", shell.help("delegateTo"))
    .option("--title <title>", shell.help("delegateTitle"))
    .option("--requirement <text>", shell.help("delegateRequirement"), collect)
    .option("--output-format <format>", shell.help("delegateFormat"))
    .option("--input <json|@file>", shell.help("delegateInput"))
    .option("--file <file>", shell.help("attachFile"), collect)
    .option("--capability <id>", shell.help("delegateCapability"))
    .option("--customer <customer>", shell.help("delegateCustomer"))
    .option("--priority <priority>", shell.help("delegatePriority"))
    .option("--parent <task>", shell.help("delegateParent"))
    .option("--related <task>", shell.help("delegateRelated"), collect)
    .option("--max-retries <count>", shell.help("delegateMaxRetries"))
    .option("--retry-delay <seconds>", shell.help("delegateRetryDelay"))
    .option("--review", shell.help("delegateReview"))
    .option("--budget <amount>", shell.help("delegateBudget"))
    .option("--deadline <time>", shell.help("delegateDeadline"))
    .option("--id <id>", shell.help("delegateId"))
    .option("--wait", shell.help("delegateWait"))
    .option("--timeout <seconds>", shell.help("timeout"))
    .action((text: string | undefined, flags: DelegateFlags) => delegate(shell, text, flags));

  const task = program.command("task").description(shell.help("task"));
  const scoped = (verb: string, description: Parameters<Shell["help"]>[0]): Command =>
    task
      .command(verb)
      .description(shell.help(description))
      .option("--peer <peer>", shell.help("taskPeer"))
      .option("--role <role>", shell.help("taskRole"));
  scoped("list", "taskList")
    .option("--status <status>", shell.help("taskStatus"))
    .option("--customer <customer>", shell.help("ofCustomer"))
    .option("--limit <count>", shell.help("limit"))
    .action(
      async ({ limit, ...filter }: TaskScope & { status?: TaskView["status"]; customer?: string; limit?: string }) => {
        const tasks = await (await shell.node()).tasks.list({ ...filter, limit: shell.limit(limit) });
        await shell.print(tasks, (screens) => screens.taskList(shell, tasks));
      },
    );
  scoped("show <task>", "taskShow").action(async (id: string, scope: TaskScope) => {
    const conversation = await (await shell.node()).tasks.show(id, scope);
    await shell.print(conversation, (screens) => screens.taskConversation(shell, conversation));
  });
  scoped("wait <task>", "taskWait")
    .option("--timeout <seconds>", shell.help("timeout"))
    .action((id: string, { timeout, ...scope }: TaskScope & { timeout?: string }) =>
      waitForTask(shell, id, { ...scope, timeoutMs: timeoutMsOf(timeout) }),
    );
  addSteeringVerbs(task, shell);
  addProviderVerbs(task, shell);
}
