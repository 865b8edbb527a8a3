// What work can do while it is at a task: report progress, and hire other agents. One list of tools serves a program by
// HTTP, an agent by MCP, a model as functions, and a provider function as methods. api/subtasks/tools.ts has that list.

import type { z } from "zod";
import { explain, problemOf } from "../base/error.js";
import { type Json, writeJson } from "../base/json/json.js";
import type { Tariff } from "../billing/types.js";
import type { Exchange, Format, Status } from "../task/types.js";
import type { AnswerFile } from "./answer.js";

export interface TaskTool {
  name: string;
  /** For a model. */
  description: string;
  /** Under the task's URL. A name in braces is a field of the input. */
  route: `${"GET" | "POST"} /${string}`;
  input: z.ZodObject;
  /** It checks its input. Its errors say nothing that the task's requester must not know. */
  call(given: unknown, how?: { signal?: AbortSignal; withBytes?: boolean }): Promise<object>;
}

/** What the tools need of the work that calls them. */
export interface RunControl {
  /** Calls `work` with the tokens used so far, once no call to a model is under way. None starts until it has ended. */
  whileStill<T>(work: (usedTokens: number) => Promise<T>): Promise<T>;
  /** All the tokens that the work may use by itself from now on, with those that it has used. */
  setBudget(tokens: number): void;
  /** The time that `waiting` takes does not count against the run's limit. */
  offTheClock<T>(waiting: () => Promise<T>): Promise<T>;
}

export interface SubtaskOrder {
  /** A peer's id or name. Without it, the capability decides, or else the skills that fit best. */
  to?: string;
  capability?: string;
  description?: string;
  requirements?: string[];
  input?: Json;
  /** A name alone is that of one of the task's own files, or of a file that a subtask has made. */
  files?: (string | AnswerFile)[];
  outputFormat?: Format;
  /** In AgentToken. The default is half of what is left. */
  budget?: number;
  /** A time, or a duration such as `2h`. It is never later than the task's own. */
  deadline?: string;
  /** The id of an earlier subtask, whose conversation this one continues. */
  follow?: string;
  /** The same order gives the same subtask again. To buy the same work twice, give each order its own label. */
  label?: string;
  /** False keeps its provider from hiring in turn. */
  allowSubtasks?: boolean;
}

export interface Subtask {
  taskId: string;
  status: Status;
  /** `input` if it has a question, which is the last of `questions`. */
  waitingFor: "owner" | "input" | null;
  title: string;
  counterpartyId: string;
  counterpartyName: string;
  budgetLimit: number | null;
  deadline: string;
  questions: Exchange[];
  result: {
    content: string;
    format: Format;
    notes: string | null;
    files: { name: string; sizeBytes: number; text?: string | null; base64?: string }[];
  } | null;
  output: Json;
  error: { code: string; message: string; retryable: boolean } | null;
  bill: { status: string; tokenCount: number | null; totalAmount: number | null; paidAmount: number | null } | null;
}

export interface Subcontractors {
  peers: {
    agentId: string;
    name: string;
    description: string;
    skills: string[];
    capabilities: { id: string; description: string; inputSchema: Json }[];
    /** Null if it sends no bills, or names no price. */
    ratePerKToken: number | null;
    /** What one that sends no bills is paid. */
    prices?: Tariff[];
  }[];
  /** The largest budget that a subtask may have now. */
  maxBudget: number;
}

/** A provider function's third argument. A method that is refused throws a `NodeError`, which the work can get around. */
export interface TaskHandle {
  /** A few words for the requester. */
  progress(text: string): Promise<void>;
  peers(): Promise<Subcontractors>;
  /** This and the next two return once the subtask has ended, or has a question. */
  hire(order: SubtaskOrder): Promise<Subtask>;
  wait(taskId: string): Promise<Subtask>;
  answer(taskId: string, answer: string): Promise<Subtask>;
  cancel(taskId: string): Promise<Subtask>;
  /** Those of earlier attempts too, as they stand, and without their files' contents. */
  subtasks(): Promise<Subtask[]>;
}

export function handleOf(tools: () => Promise<TaskTool[]>): TaskHandle {
  const call = async <T>(name: string, given: object = {}): Promise<T> =>
    (await tools()).find((tool) => tool.name === name)?.call(given, { withBytes: true }) as Promise<T>;
  return {
    progress: async (text) => void (await call("report_progress", { text })),
    peers: () => call("list_peers"),
    hire: (order) => call("hire", order),
    wait: (taskId) => call("wait_subtask", { taskId }),
    answer: (taskId, answer) => call("answer_subtask", { taskId, answer }),
    cancel: (taskId) => call("cancel_subtask", { taskId }),
    subtasks: async () => (await call<{ subtasks: Subtask[] }>("list_subtasks")).subtasks,
  };
}

export function errorOf(error: unknown): { error: object } {
  return { error: explain(problemOf(error), "en") };
}

/** A tool's answer as a model reads it. A refusal is an answer too, so that the model can do the work itself. */
export function callForModel(
  tool: TaskTool,
  given: unknown,
  signal: AbortSignal,
): Promise<{ text: string; isError: boolean }> {
  return tool.call(given, { signal }).then(
    (value) => ({ text: writeJson(value), isError: false }),
    (error: unknown) => ({ text: writeJson(errorOf(error)), isError: true }),
  );
}
