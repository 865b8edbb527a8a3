import { asText } from "../base/json/json.js";
import type { BillView, Conversation, MessageView, StepView, TaskView } from "../view/shapes/index.js";
import { facts, fields, list, localTime, paragraphs, percent, section, shortId, table } from "./layout.js";
import type { Wording } from "./wording.js";

const LONG_TEXT_LENGTH = 2000;

type Brief = Pick<TaskView, "description" | "requirements" | "input" | "files"> &
  Partial<Pick<TaskView, "questions" | "redoReason">>;
/** A bill, or the quote of one, which has only its figures. */
type Figures = Partial<BillView> & Pick<BillView, "tokenCount" | "profitMargin" | "totalAmount" | "currency">;

export function statusOf(
  words: Wording,
  { status, waitingFor }: Pick<StepView, "waitingFor"> & { status: TaskView["status"] | StepView["status"] },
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
  const rows = tasks.map((task) => ({
    id: shortId(task.taskId),
    time: localTime(task.createdAt).slice(5, 16),
    role: words.word(task.role),
    peer: task.counterpartyName,
    status: statusOf(words, task),
    bill: task.bill && `${task.bill.paidAmount ?? task.bill.totalAmount ?? "?"} ${words.word(task.bill.status)}`,
    title: task.title,
  }));
  return list(words, rows) || words.say("noTasks");
}

export function taskHeading(words: Wording, task: TaskView & { maxTokens?: number }): string {
  return facts(words, {
    task: task.taskId,
    title: task.title,
    role: words.word(task.role),
    peer: task.counterpartyEmail ? `${task.counterpartyName} <${task.counterpartyEmail}>` : task.counterpartyName,
    why: task.timeline.find(({ event }) => event === "chosen")?.note,
    status: statusOf(words, task),
    round: task.round > 1 ? task.round : null,
    reason: task.error && `${task.error.message} (${task.error.code})`,
    capability: task.capability,
    customer: task.customerId,
    priority: task.priority === "normal" ? null : task.priority,
    progress: task.progress,
    follows: task.follows,
    subtaskOf: task.subtaskOf,
    subtasks:
      task.subtaskCount > 0
        ? words.say("subtasksHired", { count: task.subtaskCount })
        : task.allowSubtasks
          ? words.say("subtasksAllowed")
          : null,
    parentTask: task.parentTaskId,
    relatedTasks: task.relatedTasks.join(", "),
    retries: task.retries || null,
    format: task.outputFormat,
    budget: task.budgetLimit,
    quote: task.quote?.amount,
    maxTokens: task.maxTokens,
    deadline: localTime(task.deadline),
    bodiesDropped: task.bodiesDroppedAt && localTime(task.bodiesDroppedAt),
  });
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

export function billLines(words: Wording, bill: Figures): string {
  const count = bill.tokenCount?.toLocaleString("en") ?? "?";
  const hasMargin = bill.profitMargin !== 0 || bill.baseCost !== bill.totalAmount;
  return facts(words, {
    tokens: bill.estimated ? words.say("estimated", { count }) : count,
    inputTokens: bill.inputTokens?.toLocaleString("en"),
    cachedTokens: bill.cachedTokens?.toLocaleString("en"),
    outputTokens: bill.outputTokens?.toLocaleString("en"),
    countedBy: bill.countedBy && words.say(`countedBy_${bill.countedBy}`),
    rate: bill.ratePerKToken ?? (hasMargin ? "?" : null),
    baseCost: hasMargin ? (bill.baseCost ?? "?") : null,
    margin: hasMargin ? percent(bill.profitMargin) : null,
    profit: hasMargin ? (bill.profitAmount ?? "?") : null,
    subcontracted: bill.subcontracted || null,
    total: `${bill.totalAmount ?? "?"} ${bill.currency}`,
    paid: bill.paidAmount === bill.totalAmount ? null : bill.paidAmount,
    refunded: bill.refundedAmount,
    description: bill.description,
    revision: (bill.number ?? 1) > 1 ? bill.number : null,
    status: words.word(bill.status ?? null),
    reason: bill.dispute?.reason,
  });
}

export function taskOutcome(
  words: Wording,
  { taskId, result, output, outputFormat, metadata, bill, charged, rating }: TaskView,
): string {
  const value = output === null ? null : JSON.stringify(output, null, 2);
  const isBeside = result?.format !== "json" && outputFormat !== "json";
  const said = Object.entries(metadata ?? {}).map(([name, value]): [string, string] => [name, asText(value)]);
  return paragraphs(
    section(words.say("result"), isBeside ? paragraphs(result?.content, value) : (value ?? result?.content)),
    section(words.say("metadata"), fields(said)),
    section(words.say("notes"), result?.notes),
    section(words.say("resultFiles"), result && fileList(result.files)),
    bill && section(words.say("bill"), billLines(words, bill)),
    facts(words, { charged }),
    rating && facts(words, { rating: `${rating.stars}/5 ${rating.comment ?? ""}` }),
    Boolean(bill?.subcontracted) && words.say("seeTree", { id: shortId(taskId) }),
  );
}

function turnOf(words: Wording, task: TaskView, whole: boolean): string {
  return paragraphs(
    taskBrief(words, task, whole),
    section(words.say("result"), task.result?.content),
    section(words.say("resultFiles"), task.result && fileList(task.result.files)),
  );
}

/** What whoever does a follow-up must know of the tasks before it. */
export function earlierTasks(words: Wording, tasks: TaskView[]): string {
  return paragraphs(
    ...tasks.map((task) => section(words.say("earlierTask", { id: shortId(task.taskId) }), turnOf(words, task, true))),
  );
}

export function taskThread(words: Wording, tasks: TaskView[]): string {
  const headingOf = (task: TaskView): string =>
    table([
      [
        shortId(task.taskId),
        localTime(task.createdAt),
        statusOf(words, task),
        task.bill?.paidAmount ?? task.bill?.totalAmount,
      ],
    ]);
  return paragraphs(...tasks.map((task) => section(headingOf(task), turnOf(words, task, false))));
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
