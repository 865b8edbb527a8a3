// Delegating, waiting, and what goes into and comes out of a task as files.

import { flag, texts, WAITING, yesOrNo } from "../../api/fields.js";
import type { TypesOf } from "../../api/operations.js";
import { OPERATIONS } from "../../api/operations.js";
import { RECEIPT_LIMITS, verifyReceipt } from "../../api/tasks/receipt.js";
import { SCOPE, SENT_AND_SHOWN, type TaskScope } from "../../api/tasks/resolve.js";
import { notBlank } from "../../base/arguments.js";
import { codeOf, explain, fail, problem } from "../../base/error.js";
import { jsonText } from "../../base/escape.js";
import { hasEnded } from "../../task/task.js";
import type { TaskView } from "../../view/shapes/index.js";
import { command, type Declared } from "../command.js";
import { readAttachments, readJson, readText, writeOut } from "../files.js";
import { chooseOne, mayPrompt, orAsk, textOrAsk } from "../input.js";
import { EXIT, type Shell } from "../shell.js";
import { checkTimeout, waitForTask } from "./wait.js";

const files = flag("--file <file>", "attachFile", texts);

type Order = Omit<TypesOf<"delegate">["given"], "input" | "files"> & {
  text?: string;
  input?: string;
  files?: string[];
  wait?: boolean;
  timeout?: string | number;
};

/** Where nobody's skills fit, someone at a terminal is asked. Anyone else gets the error. */
async function askForPeer(shell: Shell, error: unknown): Promise<string> {
  const peers = codeOf(error) === "no_match" && mayPrompt(shell) ? await (await shell.node()).peers.list() : [];
  const choices = peers
    .filter(({ trustLevel }) => trustLevel !== "blocked")
    .map(({ agentId, name, skills }) => ({ value: agentId, label: [name, skills.join(", ")].join("  ") }));
  return choices.length > 0 ? chooseOne(shell, "askPeer", choices) : Promise.reject(error);
}

/** Waits for a task that has just been made, or sends it. */
export async function followTask(
  shell: Shell,
  { taskId, counterpartyId }: Pick<TaskView, "taskId" | "counterpartyId">,
  { wait, timeout }: Pick<Order, "wait" | "timeout">,
): Promise<void> {
  const node = await shell.node();
  if (!(await shell.isPolled(await node.peers.show(counterpartyId)))) await shell.warnIfUnreachable();
  if (wait || timeout !== undefined) return waitForTask(shell, taskId, { role: "requester", timeout });
  await shell.flush(counterpartyId);
  const { messages, ...task } = await node.tasks.show(taskId, { role: "requester" });
  if (!hasEnded(task) && messages.at(0)?.channel === "http" && !(await node.status()).serving) {
    shell.warn(explain(problem("not_listening", { id: taskId }), shell.lang));
  }
  shell.exitCode = task.waitingFor ? EXIT.unfinished : task.error ? EXIT.failed : EXIT.done;
  await shell.print(task, (screens) => [
    screens.taskHeading(shell, task),
    screens.taskOutcome(shell, task),
    screens.whatWaits(shell, task) ??
      (!task.error && !task.result && shell.say("follow", { id: screens.shortId(taskId) })),
  ]);
}

async function delegate(shell: Shell, { text, input, files, wait, timeout, ...same }: Order): Promise<void> {
  checkTimeout(timeout);
  const node = await shell.node();
  const limits = await node.config.all();
  // A capability and its input say what is wanted without any text.
  const needsText = same.capability === undefined && input === undefined;
  const given = text ?? (same.capability === undefined ? same.title : undefined);
  const order = {
    ...same,
    files: await readAttachments(shell, files),
    description:
      text === "-" ? await readText("-", limits) : needsText ? await orAsk(shell, given, "TEXT", "askTask") : given,
    input: input === undefined ? null : await readJson(input, limits),
  };
  const task = await node
    .delegate(order)
    .catch(async (error: unknown) => node.delegate({ ...order, to: await askForPeer(shell, error) }));
  await followTask(shell, task, { wait, timeout });
}

async function receipt(
  shell: Shell,
  { task, out, verify, ...scope }: TaskScope & { task?: string; out?: string; verify?: string },
): Promise<void> {
  if (verify !== undefined) {
    if ((task ?? out) !== undefined)
      fail("usage", { detail: shell.say("verifyAlone"), command: "errandry task receipt" });
    const report = await verifyReceipt(await readText(verify, RECEIPT_LIMITS), shell);
    if (!report.ok) shell.exitCode = EXIT.failed;
    return shell.print(report, (screens) => screens.receiptReport(shell, report));
  }
  const written = await (await shell.node()).tasks.receipt(notBlank("TASK", task), scope);
  if (out === undefined) await shell.print(written, () => jsonText(written));
  else await writeOut(shell, out, `${jsonText(written)}\n`, "receiptWritten");
  shell.warn(...(await verifyReceipt(written, shell)).faults);
}

export const taskCommands: Declared[] = [
  command(
    {
      usage: "delegate [text]",
      help: "delegate",
      fields: {
        ...OPERATIONS.delegate.input,
        input: flag("--input <json|@file>", "delegateInput"),
        files,
        wait: flag("--wait", "delegateWait", yesOrNo),
        timeout: WAITING.timeout,
      },
      examples: [
        '--to Bob --budget 0.5 --wait "List our three main rivals"',
        '--follow 3f2a --wait "Now make it shorter"',
        '--file report.pdf --deadline 2h "Summarise the report"',
        "--capability web-search --input @input.json --customer acme --wait",
      ],
    },
    delegate,
  ),
  command(
    {
      usage: "task wait <task>",
      help: "taskWait",
      fields: OPERATIONS["tasks.wait"].input,
      examples: ["3f2a --timeout 600"],
    },
    (shell, { task, ...options }) => waitForTask(shell, task, options),
  ),
  command(
    {
      usage: "task files <task>",
      help: "taskFiles",
      fields: OPERATIONS["tasks.saveFiles"].input,
      examples: ["3f2a --out results"],
    },
    async (shell, { task: id, folder, ...scope }) => {
      const { tasks } = await shell.node();
      const listed =
        folder === undefined
          ? (await tasks.files(id, scope)).map(({ name, bytes }) => ({ name, sizeBytes: bytes.length }))
          : await tasks.saveFiles(id, folder, scope);
      await shell.print(listed, (screens) =>
        listed.length === 0
          ? shell.say("noFiles")
          : [screens.fileList(listed), folder === undefined && shell.say("saveFiles", { id })],
      );
    },
  ),
  command(
    {
      usage: "task receipt [task]",
      help: "taskReceipt",
      fields: { ...SCOPE, out: flag("--out <file>", "auditOut"), verify: flag("--verify <file>", "receiptVerify") },
      examples: ["3f2a --out receipt.json", "--verify receipt.json"],
    },
    receipt,
  ),
  command(
    {
      usage: "task complete <task> [result]",
      help: "taskComplete",
      fields: { ...OPERATIONS["tasks.complete"].input, files },
      examples: ["3f2a - --tokens 5234 < answer.md"],
    },
    async (shell, { task: id, result: given, files: paths, ...options }) => {
      const files = await readAttachments(shell, paths);
      const result =
        given === undefined && files.length > 0 ? "" : await textOrAsk(shell, given, "RESULT", "askResult");
      const task = await (await shell.node()).tasks.complete(id, result, { ...options, files });
      await shell.flush();
      await shell.print(task, (screens) => SENT_AND_SHOWN.show(task, screens, shell));
    },
  ),
];
