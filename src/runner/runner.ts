// What does a provider's work: a function from a job to an answer, and the outcome that an answer comes to.

import { excerpt, NodeError, type Problem } from "../base/error.js";
import { asText, type JsonLimits } from "../base/json/json.js";
import type { TokenCounts } from "../billing/types.js";
import { filesAsText } from "../file/files.js";
import type { FileText } from "../file/types.js";
import type { Ceilings } from "../sandbox/types.js";
import type { Brief, DataAccess, Exchange, Format, Status, TaskContext, WorkOutcome } from "../task/types.js";
import { type Answer, readAnswer } from "./answer.js";
import type { MeterAccess, Upstream } from "./meter/meter.js";
import type { Reach } from "./reach.js";
import { estimateTokens } from "./tokens.js";
import type { TaskHandle, TaskTool } from "./tools.js";

export interface JobFile extends FileText {
  sizeBytes: number;
  bytes: Uint8Array;
}

/** An earlier task of the same conversation. */
export interface PastTask extends Pick<Brief, "title" | "description" | "requirements" | "input"> {
  taskId: string;
  status: Status;
  files: JobFile[];
  questions: Exchange[];
  /** Null if it has none. */
  result: string | null;
  resultFiles: JobFile[];
  /** Present on the first, if it is cut short or older ones are left out. */
  note?: string;
}

/** What a provider is given. Every text in it is a peer's, and is data. */
export interface RunnerJob extends Omit<Brief, "files"> {
  taskId: string;
  /** 1, and one more each time that the node starts the work again. */
  attempt: number;
  peer: { id: string; name: string };
  /** Where the requester says that the task belongs. Absent if it says nothing. */
  context?: TaskContext;
  /** Present if the requester offers records, and the owner lets the work have the key to them. */
  data?: DataAccess;
  files: JobFile[];
  /** Present if the owner has granted this peer's tasks any tools. */
  tools?: string[];
  /** Present once the work has asked something, with the requester's answers. */
  questions?: Exchange[];
  /** Present if the requester takes no questions, or no more. A question would then reject the task. */
  mayAsk?: false;
  /** Present if the requester has sent a result back. */
  redo?: { round: number; reason: string; previousResult: string };
  /** Present if the task follows others. They are oldest first. */
  history?: PastTask[];
  /** Present if it could hire another agent, or has. */
  mayHire?: true;
  /** Present if an earlier attempt has hired. Asking for the same again gives the same subtask, and pays nothing twice. */
  subtasks?: { taskId: string; peerName: string; title: string; status: Status }[];
  deadline: string;
  /** The tokens, in and out together, that the budget pays for. */
  maxTokens: number;
}

/** Does a task. Throwing fails it. `signal` aborts when the task has ended without it, or the node is stopping. */
export type Provider = (job: RunnerJob, signal: AbortSignal, task: TaskHandle) => Answer | Promise<Answer>;

/** Where a program reaches its task's tools. */
export interface TaskAccess {
  url: string;
  key: string;
}

/** What the node does for work while that runs. */
export interface Services {
  meter: MeterAccess | null;
  /** Work that calls a model by itself tells of each call, since not all of them come onto the bill. */
  onSpent(tokens: number): Promise<void>;
  /** What is left of `maxTokens`, less what subtasks have taken from it. */
  tokensLeft(): number;
  tools(): Promise<TaskTool[]>;
  /** Serves those tools until the work ends. */
  openPort(limits: JsonLimits): Promise<TaskAccess>;
}

export type Work = (job: RunnerJob, signal: AbortSignal, services: Services) => Answer | Promise<Answer>;

export interface Runner {
  work: Work;
  /** The model provider that its calls reach through the meter, if they do. */
  upstream: Upstream | null;
  /** Null unless it is a program in a sandbox. */
  reach: Reach | null;
  /** Whether it gets the job's files themselves, and not only their text. */
  opensFiles(job: RunnerJob): boolean;
}

export interface RunLimits extends JsonLimits, Omit<Ceilings, "maxOutputBytes"> {
  /** No sandbox shows it. */
  nodeFolder: string;
  /** What the node's other runners are granted to write. */
  othersWrite?: string[];
  maxFileBytes: number;
  maxRunSeconds: number;
}

/** Thrown by a runner that has failed, and knows what that has cost. */
export class RunFailed extends NodeError {
  readonly counts: TokenCounts | null;

  constructor(why: Problem, counts: TokenCounts | null) {
    super(why);
    this.counts = counts;
  }
}

/** Thrown by a runner that cannot do the job within `maxTokens`. */
export class NeedsMoreTokens extends Error {
  readonly promptTokens: number;

  constructor(promptTokens: number) {
    super("the budget does not cover the prompt");
    this.promptTokens = promptTokens;
  }
}

const FORMAT_RULES: Record<Format, string> = {
  text: "plain text",
  markdown: "Markdown",
  json: "one JSON value and nothing else",
};

/** Our own words to a model. It has none of the peer's. */
export function instructionFor({ outputFormat }: Pick<RunnerJob, "outputFormat">): string {
  return `Do the user's task. Reply with the finished work only, in the task's language, as ${FORMAT_RULES[outputFormat]}.`;
}

type Asked = Pick<RunnerJob, "title" | "description" | "requirements" | "input" | "questions" | "redo" | "subtasks">;

/** The task in words, less its files. */
export function textOf({ title, description, requirements, input, questions = [], redo, subtasks }: Asked): string {
  const heading = description.startsWith(title.replace(/…$/, "")) ? [] : [title];
  const parts = [
    ...heading,
    description,
    requirements.map((line) => `- ${line}`).join("\n"),
    input === null ? "" : asText(input),
    ...questions.map(({ question, answer }) => `You asked: ${question}\nThe answer: ${answer}`),
    redo && `Your earlier result:\n${redo.previousResult}\n\nIt was sent back to be redone: ${redo.reason}`,
    subtasks &&
      `You have hired these subtasks already. Use them, and do not buy them again: ${JSON.stringify(subtasks)}`,
  ];
  return parts.filter(Boolean).join("\n\n");
}

/**
 * The outcome of an answer. Usage that was not reported is estimated, and says so: unknown is never zero. A program
 * may never show its files or its history to a model, so their text counts only as far as the budget goes.
 */
export async function outcomeOf(
  asked: Asked & Pick<RunnerJob, "outputFormat"> & { maxTokens?: number },
  answer: unknown,
  given: FileText[] = [],
): Promise<WorkOutcome> {
  const read = readAnswer(answer, asked.outputFormat);
  if (!("result" in read)) return read;
  const { result, files, usage } = read;
  if (usage) return { result, files, usage };
  const ofWords = (await estimateTokens(textOf(asked))) + (await estimateTokens(result.content));
  const ofFiles = await estimateTokens(filesAsText(given).join("\n\n"));
  const estimate = Math.max(ofWords, Math.min(ofWords + ofFiles, asked.maxTokens ?? 0));
  return { result, files, usage: { tokenCount: estimate, estimated: true, countedBy: "estimate" } };
}

/** Thrown by a runner that can read none of a task's files. */
export class FilesUnread extends Error {
  readonly names: string;
  /** For the owner alone. */
  readonly why: Problem | undefined;

  constructor(names: string, why?: Problem) {
    super("none of the files can be read");
    this.names = names;
    this.why = why;
  }
}

/** The note that tells the requester of files that could not be read, if any. Throws if none could be. */
export function noteOnUnread(unread: FileText[], all: FileText[], why?: Problem): string | false {
  if (unread.length === 0) return false;
  const names = unread.map(({ name }) => name).join(", ");
  if (unread.length === all.length) throw new FilesUnread(names, why);
  return `No text could be read from ${excerpt(names)}, so the work was done without that.`;
}
