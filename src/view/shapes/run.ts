// Workflows: a plan, a run and its report.

import { z } from "zod";
import type { Block } from "../../workflow/report/outline.js";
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

export const runStatus = z.enum(["running", "completed", "failed", "timeout", "cancelled"]);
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

const credit = { stepId: text, agent: object({ id: text, name: text }).nullable(), byHand: flag };

/** Its type is in workflow/report/, which writes it out. */
export const report = component("Report", {
  runId: text,
  title: text,
  request: maybeText,
  status: runStatus,
  partial: flag,
  gaps: texts,
  labels: z.record(text, text),
  sections: z.array(object({ ...credit, title: text, content: json, missing: maybeText })),
  sources: z.array(
    object({ number, location: text, title: maybeText, date: maybeText, note: maybeText, steps: texts }),
  ),
  chain: z.array(
    object({
      ...credit,
      needs: texts,
      taskId: maybeText,
      status: stepStatus,
      seconds: maybeNumber,
      paid: number,
      tokens: maybeNumber,
    }),
  ),
  startedAt: time,
  endedAt: time.nullable(),
  seconds: number,
  cost: object({ paid: number, held: number, budget: number, tokens: maybeNumber }),
});

export const outline = component("Outline", {
  title: text,
  blocks: z.array(loose<Block>(z.looseObject({ kind: text }))),
});
export const template = component("Template", { name: text, description: text, when: texts, text });
export const planner = component("Planner", { id: text, baseUrl: text, model: text, allowHttp: text.optional() });
