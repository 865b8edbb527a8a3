// The two forms of a workflow file. schemas/workflow.schema.json is written from the first.

import { z } from "zod";
import { ID } from "../base/names.js";
import { keyword, orEmpty, orQuoted, orUnquoted } from "../base/schema/lenient.js";
import { DAY_MS, parseDurationMs, SECOND_MS } from "../base/time.js";
import type { Format, Priority } from "../task/types.js";

export const NAME = /^[\p{L}\p{N}][\p{L}\p{N}_-]{0,63}$/u;
/** No reference holds a workflow's name, so it may be a few words. */
export const WORKFLOW_NAME = /^[\p{L}\p{N}][^\p{C}]{0,63}$/u;
export const PARAMETER_TYPES = ["string", "integer", "number", "boolean", "array", "object"] as const;
const MAX_WAYS = 10;
const MAX_CHOICES = 50;
const MAX_DELAY_SECONDS = DAY_MS / SECOND_MS;

const name = z.string().regex(NAME);
const stepId = z.union([name, z.int().min(0).transform(String)]);
const text = z.string().regex(/\S/);
const capability = text;
const flag = orQuoted(z.boolean());
const amount = orQuoted(z.number().min(0.000001).max(1e9).describe("In AgentToken."));
const duration = z
  .string()
  .refine((given) => Boolean(parseDurationMs(given)))
  .describe("Such as 90s, 30m, 2h or 3d.");
const words = z.union([text, z.strictObject({ en: text, zh: text.optional() }), z.strictObject({ zh: text })]);
const oneOrMore = <T extends z.ZodType>(item: T) => z.union([item, z.array(item)]);
/** YAML reads an answer such as `5` or `true` as something other than text. */
const answer = z.preprocess((given) => (["number", "boolean"].includes(typeof given) ? String(given) : given), text);
const way = z.union([text, z.strictObject({ to: text.optional(), capability: capability.optional() })]);

/** What a step of either form may have. */
const common = {
  title: orEmpty(orUnquoted(text)),
  description: orEmpty(text).describe("The task in words. A step without a capability needs it."),
  input: z.unknown().optional(),
  fallback: z
    .union([way, z.array(way).max(MAX_WAYS)])
    .optional()
    .describe("Who is tried next if it fails."),
  optional: flag.optional().describe("If it fails, the run goes on, and its report is partial."),
  confirm: flag.optional().describe("The owner approves the task before it is sent."),
  allowSubtasks: flag.optional().describe("Its agent may hire others for parts of it, within its budget."),
  review: flag.optional().describe("The owner approves the result before later steps get it."),
  priority: keyword(z.enum(["urgent", "high", "normal", "low"] satisfies Priority[])).optional(),
  timeout: duration.optional(),
};

const step = z.strictObject({
  id: stepId,
  to: text.optional().describe("A peer's id, name or address. For a question: owner or customer."),
  capability: capability.optional(),
  needs: oneOrMore(stepId).nullish().describe("Steps to wait for, besides those that it refers to."),
  ...common,
  requirements: orEmpty(z.array(text)),
  outputFormat: keyword(z.enum(["text", "markdown", "json"] satisfies Format[])).optional(),
  budget: amount.optional(),
  maxRetries: orQuoted(z.int().min(0).max(100)).optional(),
  retryDelay: orQuoted(z.number().min(0).max(MAX_DELAY_SECONDS)).optional().describe("In seconds."),
  if: z.union([text, z.boolean()]).optional().describe("A CEL expression. If it is false, the step is skipped."),
  forEach: z
    .union([text, z.array(z.unknown())])
    .optional()
    .describe("A list, or a reference to one. The step runs once for each item."),
  concurrency: orQuoted(z.int().min(1)).optional().describe("How many items run at once."),
  tolerate: orQuoted(z.int().min(0)).optional().describe("How many items may fail."),
  filesFrom: oneOrMore(stepId).optional().describe("Steps whose results' files it gets, or run for the run's own."),
  ask: text.optional().describe("A question for a person, whose answer is the step's output."),
  choices: z.array(answer).min(1).max(MAX_CHOICES).optional(),
  default: answer.optional().describe("The answer if none has come by the timeout."),
});

const ofRun = {
  budget: amount.optional(),
  deadline: duration.optional(),
  manual: flag.optional().describe("The owner starts each step."),
};

const parameter = z.strictObject({
  type: keyword(z.enum(PARAMETER_TYPES)).optional(),
  description: orEmpty(z.string()),
  default: z.unknown().optional().describe("Without one, the parameter must be given."),
});

export const workflowShape = z
  .strictObject({
    $schema: z.string().optional(),
    name: orEmpty(z.string().regex(WORKFLOW_NAME)),
    description: orEmpty(z.string()),
    when: oneOrMore(text).optional().describe("For a template: regular expressions whose named groups are parameters."),
    parameters: orEmpty(z.record(name, parameter.nullable())),
    ...ofRun,
    steps: z.array(step).min(1),
    report: z
      .strictObject({
        title: words.optional(),
        sections: z
          .array(z.strictObject({ title: words, step: stepId, fields: oneOrMore(text).optional() }))
          .optional(),
        labels: z.record(z.string(), words).optional().describe("What to call the fields of outputs."),
        chain: flag.optional().describe("False leaves out the chain of tasks."),
        vendors: flag.optional().describe("False leaves out the agents' names and ids."),
      })
      .optional(),
  })
  .meta({ title: "Errandry workflow" });

const taskId = z.union([z.string().regex(ID), stepId]);

/** The BossAgents orchestration. A misspelt field of a step would change what runs, so there none is let pass. */
export const chainShape = z.object({
  original_request: z.string().nullish(),
  ...ofRun,
  task_chain: z
    .array(
      z.strictObject({
        step: z.union([z.number(), z.string()]).optional(),
        task_id: taskId,
        assigned_to: text.nullish(),
        capability_id: capability,
        depends_on: oneOrMore(taskId).nullish(),
        ...common,
      }),
    )
    .min(1),
});

export type WorkflowFile = z.infer<typeof workflowShape>;
export type StepEntry = WorkflowFile["steps"][number];
export type Words = z.infer<typeof words>;

export function listOf<T>(given: T | T[] | null | undefined): T[] {
  return given == null ? [] : Array.isArray(given) ? given : [given];
}
