// Workflows: a plan, a run and its report.

import { z } from "zod";
import {
  component,
  explanations,
  flag,
  json,
  jsonObject,
  loose,
  maybeNumber,
  maybeText,
  number,
  object,
  text,
  texts,
  time,
} from "./common.js";
import { type TaskView, task, waitingFor } from "./task.js";

const runStatus = z.enum(["running", "completed", "failed", "timeout", "cancelled"]);
const stepStatus = z.enum(["pending", "ready", "running", "completed", "failed", "cancelled"]);

export type PlanView = Omit<z.infer<typeof plan>, "workflow" | "parameters">;
export const plan = component("Plan", {
  title: maybeText,
  /** `file`, `template:NAME`, `model:ID` or `example:NAME`. */
  plannedBy: text,
  customerId: maybeText,
  /** The most that it can cost, in AgentToken. */
  ceiling: number,
  warnings: explanations,
  /** The workflow's text, and the parameters that it was given. */
  workflow: text,
  parameters: jsonObject,
  steps: z.array(
    object({
      stepId: text,
      needs: texts,
      capability: maybeText,
      /** Everyone who could be given it. */
      agents: texts,
      optional: flag,
      description: text,
      input: json,
    }),
  ),
});

export type StepView = z.infer<typeof step>;
const step = component("Step", {
  stepId: text,
  status: stepStatus,
  waitingFor,
  needs: texts,
  optional: flag,
  /** The owner supplied its result. */
  byHand: flag,
  /** Of its latest task. */
  taskId: maybeText,
  agentId: maybeText,
  agentName: maybeText,
  startedAt: time.nullable(),
  endedAt: time.nullable(),
  error: object({ code: text, message: text, remedy: maybeText }).nullable(),
});

export type RunLine = z.infer<typeof runLine>;
export const runLine = component("RunLine", {
  runId: text,
  status: runStatus,
  waitingFor,
  /** It has ended, and something is missing from its report. */
  partial: flag,
  title: text,
  request: maybeText,
  customerId: maybeText,
  manual: flag,
  budget: number,
  held: number,
  paid: number,
  deadline: time,
  createdAt: time,
  endedAt: time.nullable(),
  steps: z.array(step),
  tasks: z.array(object({ taskId: text, stepId: maybeText })),
});

/** Only the calls that can warn give `warnings`, and their types say so. */
export type RunView = Omit<z.infer<typeof run>, "warnings">;
export const run = component("Run", {
  ...runLine.shape,
  /** Every task that was made for a step, in the steps' order. */
  tasks: z.array<z.ZodType<TaskView>>(task),
  warnings: explanations.optional(),
});

const credit = {
  stepId: text,
  /** Null if nobody was given the step, or the owner supplied its result. */
  agent: object({ id: text, name: text }).nullable(),
  byHand: flag,
};

export type ReportSection = z.infer<typeof section>;
const section = object({
  ...credit,
  title: text,
  /** The output, or those of its fields that the section names. */
  content: json,
  /** Why there is no content. */
  missing: maybeText,
});

export type CitedSource = z.infer<typeof source>;
const source = object({
  number,
  /** A URL, or whatever else its agent finds it by. */
  location: text,
  title: maybeText,
  date: maybeText,
  note: maybeText,
  /** The steps that cite it. */
  steps: texts,
});

export type ChainLink = z.infer<typeof link>;
const link = object({
  ...credit,
  needs: texts,
  taskId: maybeText,
  status: stepStatus,
  seconds: maybeNumber,
  /** For all of its tasks, in AgentToken. */
  paid: number,
  /** As its agent has billed or reported them. */
  tokens: maybeNumber,
});

export type Report = z.infer<typeof report>;
export const report = component("Report", {
  runId: text,
  title: text,
  request: maybeText,
  status: runStatus,
  partial: flag,
  /** What is missing from it, each in a sentence. */
  gaps: texts,
  /** What to call the fields of outputs. */
  labels: z.record(text, text),
  sections: z.array(section),
  sources: z.array(source),
  chain: z.array(link),
  startedAt: time,
  endedAt: time.nullable(),
  seconds: number,
  cost: object({ paid: number, held: number, budget: number, tokens: maybeNumber }),
});

export interface Item {
  lead: string | null;
  text: string;
  /** The numbers of its sources. */
  cites: number[];
  items: Item[];
}

export type Block =
  | { kind: "title" | "heading" | "subheading" | "text" | "aside" | "warning"; text: string }
  | { kind: "list"; items: Item[] }
  | { kind: "sources"; sources: CitedSource[] }
  | { kind: "table"; rows: string[][] };

export const outline = component("Outline", {
  title: text,
  blocks: z.array(loose<Block>(z.looseObject({ kind: text }))),
});
export const template = component("Template", { name: text, description: text, when: texts, text });
export const planner = component("Planner", { id: text, baseUrl: text, model: text, allowHttp: text.optional() });
