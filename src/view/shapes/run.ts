// Workflows: a plan and a run.

import { z } from "zod";
import {
  component,
  explanations,
  flag,
  json,
  jsonObject,
  maybeNumber,
  maybeText,
  number,
  object,
  text,
  texts,
  time,
} from "./common.js";
import { type TaskView, task } from "./task.js";

export const runStatus = z.enum(["running", "completed", "failed", "timeout", "cancelled"]);
export const stepStatus = z.enum(["pending", "ready", "running", "completed", "skipped", "failed", "cancelled"]);
/** `input` is an answer to an agent's question, and `answer` one to a step's own. */
const waitingFor = z.enum(["owner", "input", "answer"]).nullable();
const person = z.enum(["owner", "customer"]);

export type PlanView = Omit<z.infer<typeof plan>, "workflow" | "parameters" | "origin">;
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
  /** Start the run with this beside the workflow, and it is recorded as its planner's. Null for a file. */
  origin: maybeText,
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
      /** Its `forEach`: the items, or the reference that gives them. Null if it is no list. */
      forEach: json,
      /** Its `if`. */
      condition: maybeText,
      /** Who answers, if it is a question. */
      asks: person.nullable(),
      filesFrom: texts,
    }),
  ),
});

/** A step, or an item of its list, whose id is `STEP[INDEX]`. */
export type ItemView = z.infer<typeof item>;
const item = component("StepItem", {
  stepId: text,
  /** For an item: the start of its text, or of a record's name. */
  label: maybeText,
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
  /** Once it has been put. A customer is not shown one that is for the owner. */
  question: object({
    text,
    to: person,
    /** Empty for any answer. */
    choices: texts,
    default: maybeText,
    answerBy: time.nullable(),
    answer: maybeText,
    answeredBy: z.enum([...person.options, "default"]).nullable(),
  }).nullable(),
});

export type StepView = z.infer<typeof step>;
const step = component("Step", {
  ...item.shape,
  /** Null if it has no `forEach`. `count` is null until the list is known. A list of runs has only the items that wait. */
  list: object({
    count: maybeNumber,
    completed: number,
    failed: number,
    skipped: number,
    items: z.array(item),
  }).nullable(),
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
  /** Those that it was given. */
  files: z.array(object({ name: text, sizeBytes: number, sha256: text })),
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

export const template = component("Template", { name: text, description: text, when: texts, text });
export const planner = component("Planner", { id: text, baseUrl: text, model: text, allowHttp: text.optional() });
