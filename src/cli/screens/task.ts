import { asText } from "../../base/json.js";
import type { ApprovalView } from "../../node/api/approvals.js";
import type { Conversation } from "../../node/api/tasks.js";
import type { MessageView } from "../../node/views/message.js";
import type { BillView, TaskView } from "../../node/views/task.js";
import { oneLine } from "../escape.js";
import type { Shell } from "../shell.js";
import { fields, localTime, paragraphs, percent, section, shortId, table } from "./layout.js";

const LONG_TEXT_LENGTH = 2000;

type Brief = Pick<TaskView, "description" | "requirements" | "input">;

function statusOf(shell: Shell, { status, waitingFor }: TaskView): string {
  return waitingFor ? shell.say("waitingForOwner", { status: shell.word(status) }) : shell.word(status);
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
    [shell.say("status"), statusOf(shell, task)],
    [shell.say("reason"), task.error && `${task.error.message} (${task.error.code})`],
    [shell.say("capability"), task.capability],
    [shell.say("customer"), task.customerId],
    [shell.say("priority"), task.priority === "normal" ? null : task.priority],
    [shell.say("parentTask"), task.parentTaskId],
    [shell.say("relatedTasks"), task.relatedTasks.join(", ")],
    [shell.say("retries"), task.retries || null],
    [shell.say("format"), task.outputFormat],
    [shell.say("budget"), task.budgetLimit],
    [shell.say("maxTokens"), task.maxTokens],
    [shell.say("deadline"), localTime(task.deadline)],
    [shell.say("bodiesDropped"), task.bodiesDroppedAt && localTime(task.bodiesDroppedAt)],
  ]);
}

/** What is asked for. Whoever must do the work needs it `whole`. */
export function taskBrief(shell: Shell, { description, requirements, input }: Brief, whole: boolean): string {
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
  );
}

function billLines(shell: Shell, bill: BillView): string {
  const count = bill.tokenCount?.toLocaleString("en") ?? "?";
  return fields([
    [shell.say("tokens"), bill.estimated ? shell.say("estimated", { count }) : count],
    [shell.say("rate"), bill.ratePerKToken ?? "?"],
    [shell.say("baseCost"), bill.baseCost ?? "?"],
    [shell.say("margin"), percent(bill.profitMargin)],
    [shell.say("profit"), bill.profitAmount ?? "?"],
    [shell.say("total"), `${bill.totalAmount ?? "?"} ${bill.currency}`],
    [shell.say("paid"), bill.paidAmount === bill.totalAmount ? null : bill.paidAmount],
    [shell.say("description"), bill.description],
    [shell.say("status"), shell.word(bill.status)],
    [shell.say("reason"), bill.dispute?.reason],
  ]);
}

export function taskOutcome(shell: Shell, { result, output, metadata, bill }: TaskView): string {
  const said = Object.entries(metadata ?? {}).map(([name, value]): [string, string] => [name, asText(value)]);
  return paragraphs(
    section(shell.say("result"), output === null ? result?.content : JSON.stringify(output, null, 2)),
    section(shell.say("metadata"), fields(said)),
    section(shell.say("notes"), result?.notes),
    bill && section(shell.say("bill"), billLines(shell, bill)),
  );
}

function messageLine(
  shell: Shell,
  { id, direction, type, channel, state, proof, copies, problem }: MessageView,
): string {
  const facts = [
    channel,
    proof && `${shell.say("proof")}: ${shell.word(proof)}`,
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

export function approvalLine(shell: Shell, { id, kind, status, question }: ApprovalView): string {
  return `${shortId(id)}  ${kind}  ${shell.word(status)}  ${oneLine(question)}`;
}

export function approvalList(shell: Shell, approvals: ApprovalView[]): string {
  if (approvals.length === 0) return shell.say("noApprovals");
  const entries = approvals.map((approval) => {
    const { task, taskId, messageId, result } = approval;
    const about = fields([
      [shell.say("task"), [shortId(taskId), task?.title].join("  ").trim()],
      [shell.say("message"), shortId(messageId)],
      [shell.say("time"), localTime(approval.createdAt)],
    ]);
    return section(
      approvalLine(shell, approval),
      paragraphs(about, task && taskBrief(shell, task, false), section(shell.say("result"), result?.content)),
    );
  });
  return paragraphs(...entries, approvals.some(({ status }) => status === "open") && shell.say("decide"));
}
