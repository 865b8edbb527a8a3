import { asText } from "../base/json.js";
import type { BillView, Conversation, MessageView, TaskView } from "../view/shapes/index.js";
import { fields, localTime, paragraphs, percent, section, shortId, table } from "./layout.js";
import type { Wording } from "./wording.js";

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
  words: Wording,
  { status, waitingFor }: Pick<TaskView, "waitingFor"> & { status: TaskView["status"] | "ready" },
): string {
  const word = words.word(status);
  return waitingFor
    ? words.say(waitingFor === "owner" ? "waitingForOwner" : "waitingForAnswer", { status: word })
    : word;
}

/** What the owner has to do before the task moves, if anything. */
export function whatWaits(words: Wording, { taskId, role, waitingFor, questions }: TaskView): string | null {
  if (waitingFor === "owner") return words.say("seeApprovals");
  if (waitingFor === null || role === "provider") return null;
  return paragraphs(
    section(words.say("question"), questions.at(-1)?.question),
    words.say("answerIt", { id: shortId(taskId) }),
  );
}

export function fileList(files: { name: string; sizeBytes: number; path?: string }[]): string {
  return table(files.map(({ name, sizeBytes, path }) => [`${sizeBytes.toLocaleString("en")} B`, path ?? name]));
}

export function taskList(words: Wording, tasks: TaskView[]): string {
  if (tasks.length === 0) return words.say("noTasks");
  const heading = (["id", "time", "role", "peer", "status", "bill", "title"] as const).map((key) => words.say(key));
  return table([
    heading,
    ...tasks.map((task) => [
      shortId(task.taskId),
      localTime(task.createdAt).slice(5, 16),
      words.word(task.role),
      task.counterpartyName,
      statusOf(words, task),
      task.bill && `${task.bill.totalAmount ?? "?"} ${words.word(task.bill.status)}`,
      task.title,
    ]),
  ]);
}

export function taskHeading(words: Wording, task: TaskView & { maxTokens?: number }): string {
  return fields([
    [words.say("task"), task.taskId],
    [words.say("title"), task.title],
    [words.say("role"), words.word(task.role)],
    [
      words.say("peer"),
      task.counterpartyEmail ? `${task.counterpartyName} <${task.counterpartyEmail}>` : task.counterpartyName,
    ],
    [words.say("why"), task.timeline.find(({ event }) => event === "chosen")?.note],
    [words.say("status"), statusOf(words, task)],
    [words.say("round"), task.round > 1 ? task.round : null],
    [words.say("reason"), task.error && `${task.error.message} (${task.error.code})`],
    [words.say("capability"), task.capability],
    [words.say("customer"), task.customerId],
    [words.say("priority"), task.priority === "normal" ? null : task.priority],
    [words.say("parentTask"), task.parentTaskId],
    [words.say("relatedTasks"), task.relatedTasks.join(", ")],
    [words.say("retries"), task.retries || null],
    [words.say("format"), task.outputFormat],
    [words.say("budget"), task.budgetLimit],
    [words.say("quote"), task.quote?.amount],
    [words.say("maxTokens"), task.maxTokens],
    [words.say("deadline"), localTime(task.deadline)],
    [words.say("bodiesDropped"), task.bodiesDroppedAt && localTime(task.bodiesDroppedAt)],
  ]);
}

/** What is asked for. Whoever must do the work needs it `whole`. */
export function taskBrief(words: Wording, brief: Brief, whole: boolean): string {
  const { description, requirements, input, files, questions = [], redoReason } = brief;
  const shown = (text: string): string => {
    const count = text.length - LONG_TEXT_LENGTH;
    return whole || count <= 0
      ? text
      : `${text.slice(0, LONG_TEXT_LENGTH).toWellFormed()}\n${words.say("cutShort", { count })}`;
  };
  return paragraphs(
    section(words.say("description"), shown(description)),
    section(words.say("requirements"), shown(requirements.map((line) => `- ${line}`).join("\n"))),
    input !== null && section(words.say("input"), shown(asText(input))),
    section(words.say("files"), fileList(files)),
    ...questions.flatMap(({ question, answer }) => [
      section(words.say("question"), question),
      section(words.say("answer"), answer),
    ]),
    section(words.say("sentBack"), redoReason),
  );
}

export function billLines(words: Wording, bill: Figures & Partial<BillView>): string {
  const count = bill.tokenCount?.toLocaleString("en") ?? "?";
  return fields([
    [words.say("tokens"), bill.estimated ? words.say("estimated", { count }) : count],
    [words.say("inputTokens"), bill.inputTokens?.toLocaleString("en")],
    [words.say("cachedTokens"), bill.cachedTokens?.toLocaleString("en")],
    [words.say("outputTokens"), bill.outputTokens?.toLocaleString("en")],
    [words.say("countedBy"), bill.countedBy && words.say(`countedBy_${bill.countedBy}`)],
    [words.say("rate"), bill.ratePerKToken ?? "?"],
    [words.say("baseCost"), bill.baseCost ?? "?"],
    [words.say("margin"), percent(bill.profitMargin)],
    [words.say("profit"), bill.profitAmount ?? "?"],
    [words.say("total"), `${bill.totalAmount ?? "?"} ${bill.currency}`],
    [words.say("paid"), bill.paidAmount === bill.totalAmount ? null : bill.paidAmount],
    [words.say("description"), bill.description],
    [words.say("revision"), (bill.number ?? 1) > 1 ? bill.number : null],
    [words.say("status"), words.word(bill.status ?? null)],
    [words.say("reason"), bill.dispute?.reason],
  ]);
}

export function taskOutcome(words: Wording, { result, output, outputFormat, metadata, bill }: TaskView): string {
  const value = output === null ? null : JSON.stringify(output, null, 2);
  const isBeside = result?.format !== "json" && outputFormat !== "json";
  const said = Object.entries(metadata ?? {}).map(([name, value]): [string, string] => [name, asText(value)]);
  return paragraphs(
    section(words.say("result"), isBeside ? paragraphs(result?.content, value) : (value ?? result?.content)),
    section(words.say("metadata"), fields(said)),
    section(words.say("notes"), result?.notes),
    section(words.say("resultFiles"), result && fileList(result.files)),
    bill && section(words.say("bill"), billLines(words, bill)),
  );
}

function messageLine(
  words: Wording,
  { id, direction, type, channel, state, proof, sealed, copies, problem }: MessageView,
): string {
  const facts = [
    channel,
    proof && `${words.say("proof")}: ${words.word(proof)}`,
    sealed && words.word("sealed"),
    words.word(state),
    copies > 1 && `×${copies}`,
  ];
  const arrow = direction === "in" ? "<-" : "->";
  return `${arrow} ${words.word(direction)}: ${words.word(type)} [${shortId(id)}] (${facts.filter(Boolean).join(", ")}) ${problem?.message ?? ""}`;
}

export function taskConversation(words: Wording, task: Conversation): string {
  // At the same instant, a message that came in caused the events, and one that goes out follows from them.
  const entries = [
    ...task.messages.map((message) => ({
      time: message.time,
      order: message.direction === "in" ? 0 : 2,
      text: messageLine(words, message),
    })),
    ...task.timeline.map(({ time, note, remedy }) => ({ time, order: 1, text: `${note} ${remedy ?? ""}` })),
  ].sort((a, b) => a.time.localeCompare(b.time) || a.order - b.order);
  return paragraphs(
    taskHeading(words, task),
    taskBrief(words, task, false),
    taskOutcome(words, task),
    section(words.say("conversation"), table(entries.map(({ time, text }) => [localTime(time), text]))),
  );
}
