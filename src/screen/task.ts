import type { Conversation } from "../api/tasks/tasks.js";
import { asText } from "../base/json.js";
import type { Shell } from "../cli/shell.js";
import type { MessageView } from "../view/message.js";
import type { BillView, TaskView } from "../view/task.js";
import { fields, localTime, paragraphs, percent, section, shortId, table } from "./layout.js";

const LONG_TEXT_LENGTH = 2000;

type Brief = Pick<TaskView, "description" | "requirements" | "input" | "files"> &
  Partial<Pick<TaskView, "questions" | "redoReason">>;
type Figures = Pick<
  BillView,
  | "tokenCount"
  | "estimated"
  | "ratePerKToken"
  | "baseCost"
  | "profitMargin"
  | "profitAmount"
  | "totalAmount"
  | "currency"
>;

export function statusOf(
  shell: Shell,
  { status, waitingFor }: Pick<TaskView, "waitingFor"> & { status: TaskView["status"] | "ready" },
): string {
  const word = shell.word(status);
  return waitingFor
    ? shell.say(waitingFor === "owner" ? "waitingForOwner" : "waitingForAnswer", { status: word })
    : word;
}

/** What the owner has to do before the task moves, if anything. */
export function whatWaits(shell: Shell, { taskId, role, waitingFor, questions }: TaskView): string | null {
  if (waitingFor === "owner") return shell.say("seeApprovals");
  if (waitingFor === null || role === "provider") return null;
  return paragraphs(
    section(shell.say("question"), questions.at(-1)?.question),
    shell.say("answerIt", { id: shortId(taskId) }),
  );
}

export function fileList(files: { name: string; sizeBytes: number; path?: string }[]): string {
  return table(files.map(({ name, sizeBytes, path }) => [`${sizeBytes.toLocaleString("en")} B`, path ?? name]));
}

export function taskList(shell: Shell, tasks: TaskView[]): string {
  if (tasks.length === 0) return shell.say("noTasks");
  const heading = (["id", "time", "role", "peer", "status", "bill", "title"] as const).map((key) => shell.say(key));
  return table([
    heading,
    ...tasks.map((task) => [
      shortId(task.taskId),
      localTime(task.createdAt).slice(5, 16),
      shell.word(task.role),
      task.counterpartyName,
      statusOf(shell, task),
      task.bill && `${task.bill.totalAmount ?? "?"} ${shell.word(task.bill.status)}`,
      task.title,
    ]),
  ]);
}

export function taskHeading(shell: Shell, task: TaskView & { maxTokens?: number }): string {
  return fields([
    [shell.say("task"), task.taskId],
    [shell.say("title"), task.title],
    [shell.say("role"), shell.word(task.role)],
    [
      shell.say("peer"),
      task.counterpartyEmail ? `${task.counterpartyName} <${task.counterpartyEmail}>` : task.counterpartyName,
    ],
    [shell.say("why"), task.timeline.find(({ event }) => event === "chosen")?.note],
    [shell.say("status"), statusOf(shell, task)],
    [shell.say("round"), task.round > 1 ? task.round : null],
    [shell.say("reason"), task.error && `${task.error.message} (${task.error.code})`],
    [shell.say("capability"), task.capability],
    [shell.say("customer"), task.customerId],
    [shell.say("priority"), task.priority === "normal" ? null : task.priority],
    [shell.say("parentTask"), task.parentTaskId],
    [shell.say("relatedTasks"), task.relatedTasks.join(", ")],
    [shell.say("retries"), task.retries || null],
    [shell.say("format"), task.outputFormat],
    [shell.say("budget"), task.budgetLimit],
    [shell.say("quote"), task.quote?.amount],
    [shell.say("maxTokens"), task.maxTokens],
    [shell.say("deadline"), localTime(task.deadline)],
    [shell.say("bodiesDropped"), task.bodiesDroppedAt && localTime(task.bodiesDroppedAt)],
  ]);
}

/** What is asked for. Whoever must do the work needs it `whole`. */
export function taskBrief(shell: Shell, brief: Brief, whole: boolean): string {
  const { description, requirements, input, files, questions = [], redoReason } = brief;
  const shown = (text: string): string => {
    const count = text.length - LONG_TEXT_LENGTH;
    return whole || count <= 0
      ? text
      : `${text.slice(0, LONG_TEXT_LENGTH).toWellFormed()}\n${shell.say("cutShort", { count })}`;
  };
  return paragraphs(
    section(shell.say("description"), shown(description)),
    section(shell.say("requirements"), shown(requirements.map((line) => `- ${line}`).join("\n"))),
    input !== null && section(shell.say("input"), shown(asText(input))),
    section(shell.say("files"), fileList(files)),
    ...questions.flatMap(({ question, answer }) => [
      section(shell.say("question"), question),
      section(shell.say("answer"), answer),
    ]),
    section(shell.say("sentBack"), redoReason),
  );
}

export function billLines(shell: Shell, bill: Figures & Partial<BillView>): string {
  const count = bill.tokenCount?.toLocaleString("en") ?? "?";
  return fields([
    [shell.say("tokens"), bill.estimated ? shell.say("estimated", { count }) : count],
    [shell.say("inputTokens"), bill.inputTokens?.toLocaleString("en")],
    [shell.say("cachedTokens"), bill.cachedTokens?.toLocaleString("en")],
    [shell.say("outputTokens"), bill.outputTokens?.toLocaleString("en")],
    [shell.say("countedBy"), bill.countedBy && shell.say(`countedBy_${bill.countedBy}`)],
    [shell.say("rate"), bill.ratePerKToken ?? "?"],
    [shell.say("baseCost"), bill.baseCost ?? "?"],
    [shell.say("margin"), percent(bill.profitMargin)],
    [shell.say("profit"), bill.profitAmount ?? "?"],
    [shell.say("total"), `${bill.totalAmount ?? "?"} ${bill.currency}`],
    [shell.say("paid"), bill.paidAmount === bill.totalAmount ? null : bill.paidAmount],
    [shell.say("description"), bill.description],
    [shell.say("revision"), (bill.number ?? 1) > 1 ? bill.number : null],
    [shell.say("status"), shell.word(bill.status ?? null)],
    [shell.say("reason"), bill.dispute?.reason],
  ]);
}

export function taskOutcome(shell: Shell, { result, output, outputFormat, metadata, bill }: TaskView): string {
  const value = output === null ? null : JSON.stringify(output, null, 2);
  const isBeside = result?.format !== "json" && outputFormat !== "json";
  const said = Object.entries(metadata ?? {}).map(([name, value]): [string, string] => [name, asText(value)]);
  return paragraphs(
    section(shell.say("result"), isBeside ? paragraphs(result?.content, value) : (value ?? result?.content)),
    section(shell.say("metadata"), fields(said)),
    section(shell.say("notes"), result?.notes),
    section(shell.say("resultFiles"), result && fileList(result.files)),
    bill && section(shell.say("bill"), billLines(shell, bill)),
  );
}

function messageLine(
  shell: Shell,
  { id, direction, type, channel, state, proof, sealed, copies, problem }: MessageView,
): string {
  const facts = [
    channel,
    proof && `${shell.say("proof")}: ${shell.word(proof)}`,
    sealed && shell.word("sealed"),
    shell.word(state),
    copies > 1 && `×${copies}`,
  ];
  const arrow = direction === "in" ? "<-" : "->";
  return `${arrow} ${shell.word(direction)}: ${shell.word(type)} [${shortId(id)}] (${facts.filter(Boolean).join(", ")}) ${problem?.message ?? ""}`;
}

export function taskConversation(shell: Shell, task: Conversation): string {
  // At the same instant, a message that came in caused the events, and one that goes out follows from them.
  const entries = [
    ...task.messages.map((message) => ({
      time: message.time,
      order: message.direction === "in" ? 0 : 2,
      text: messageLine(shell, message),
    })),
    ...task.timeline.map(({ time, note, remedy }) => ({ time, order: 1, text: `${note} ${remedy ?? ""}` })),
  ].sort((a, b) => a.time.localeCompare(b.time) || a.order - b.order);
  return paragraphs(
    taskHeading(shell, task),
    taskBrief(shell, task, false),
    taskOutcome(shell, task),
    section(shell.say("conversation"), table(entries.map(({ time, text }) => [localTime(time), text]))),
  );
}
