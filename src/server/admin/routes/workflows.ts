// Runs, and what they are planned with.

import { z } from "zod";
import type { Node } from "../../../api/node.js";
import { sliceOf } from "../../../api/paging.js";
import type { Planned, RunOptions } from "../../../api/workflows/workflows.js";
import { fail } from "../../../base/error.js";
import type { JsonObject } from "../../../base/json.js";
import { SECOND_MS } from "../../../base/time.js";
import { outline, page, plan, planner, report, run, runLine, runStatus, template } from "../../../view/shapes.js";
import {
  amount,
  deadline,
  document,
  json,
  jsonObject,
  optionalFlag,
  optionalText,
  PAGING,
  peerName,
  switchedOn,
  text,
} from "../fields.js";
import { Download, type Route, route } from "../route.js";
import { WAITING } from "./tasks.js";

const LIMITS = { budget: amount.optional(), deadline };
const ORDER = {
  workflow: document.optional(),
  instruction: optionalText.describe("Without a `workflow`, the run is planned from this."),
  parameters: jsonObject.optional(),
  customer: optionalText,
  manual: optionalFlag,
  id: optionalText,
  ...LIMITS,
};
const DOCUMENTS = { markdown: ["md", "text/markdown"], html: ["html", "text/html"] } as const;

type Order = RunOptions & { workflow?: string | JsonObject; instruction?: string };

function planOf(
  { workflows }: Node,
  { workflow, instruction, ...options }: Order,
  signal: AbortSignal,
): Promise<Planned> {
  if (workflow !== undefined) return workflows.plan(workflow, { ...options, request: instruction });
  return workflows.ask(instruction ?? fail("value_missing", { name: "workflow / instruction" }), {
    ...options,
    signal,
  });
}

const runs: Route[] = [
  route(
    "GET /runs",
    {
      id: "listRuns",
      summary: "List runs, newest first.",
      gives: page(runLine),
      forCustomers: true,
      query: {
        ...PAGING,
        status: runStatus.optional(),
        customer: optionalText,
        halted: switchedOn.describe("A step waits to be started."),
      },
    },
    (node, { query }) => node.workflows.page(query),
  ),
  route(
    "POST /runs",
    { id: "startRun", summary: "Plan a run, and start it.", body: ORDER, gives: run, status: 201, forCustomers: true },
    async (node, { body, signal }) => (await planOf(node, body, signal)).start(),
  ),
  route(
    "POST /runs/plan",
    { id: "planRun", summary: "Plan a run, and send nothing.", body: ORDER, gives: plan, forCustomers: true },
    (node, { body, signal }) => planOf(node, body, signal),
  ),
  route(
    "GET /runs/{id}",
    { id: "showRun", summary: "A run and its steps.", gives: runLine, forCustomers: true },
    (node, { params }) => node.workflows.line(params.id),
  ),
  route(
    "GET /runs/{id}/wait",
    {
      id: "waitForRun",
      summary: "A run and its tasks, once it has ended or needs someone, or after the timeout.",
      query: WAITING,
      gives: run,
      forCustomers: true,
    },
    (node, { params, query, signal }) =>
      node.workflows.wait(params.id, { timeoutMs: query.timeout * SECOND_MS, signal }),
  ),
  route(
    "GET /runs/{id}/report",
    {
      id: "getReport",
      summary: "A run's report.",
      gives: report,
      forCustomers: true,

      query: { format: z.enum(["json", "markdown", "html"]).default("json") },
      downloads: ["text/markdown", "text/html"],
    },
    async ({ workflows }, { params: { id }, query: { format } }) => {
      if (format === "json") return workflows.report(id);
      const [extension, type] = DOCUMENTS[format];
      return new Download(`${id}.${extension}`, type, await workflows.render(id, { format }));
    },
  ),
  route(
    "GET /runs/{id}/outline",
    {
      id: "getOutline",
      summary: "That report as headings, lists and a table, all of plain text.",
      gives: outline,
      forCustomers: true,
    },
    (node, { params }) => node.workflows.outline(params.id),
  ),
  route(
    "PATCH /runs/{id}",
    { id: "limitRun", summary: "Change a run's budget or deadline.", body: LIMITS, gives: run },
    (node, { params, body }) => node.workflows.set(params.id, body),
  ),
  route(
    "POST /runs/{id}/start",
    {
      id: "startStep",
      summary: "Start a manual run's step, or each that is ready.",
      body: { step: optionalText },
      gives: run,
    },
    (node, { params, body }) => node.workflows.start(params.id, body.step),
  ),
  route(
    "POST /runs/{id}/complete",
    {
      id: "completeStep",
      summary: "Give a step its result by hand.",
      body: {
        step: text,
        result: json,
        taskId: text
          .nullable()
          .optional()
          .describe("The step's, as it was shown. It is refused if the step has another."),
      },
      gives: run,
    },
    (node, { params, body }) => node.workflows.complete(params.id, body.step, body.result, body),
  ),
  route(
    "POST /runs/{id}/retry",
    {
      id: "retryRun",
      summary: "Go on from the steps that failed.",
      body: { step: optionalText, to: peerName, ...LIMITS },
      gives: run,
      forCustomers: true,
    },
    (node, { params, body }) => node.workflows.retry(params.id, body),
  ),
  route(
    "POST /runs/{id}/cancel",
    { id: "cancelRun", summary: "Cancel a run and its tasks.", gives: run, forCustomers: true },
    (node, { params }) => node.workflows.cancel(params.id),
  ),
];

const planning: Route[] = [
  route(
    "GET /templates",
    { id: "listTemplates", summary: "List templates, by name.", query: PAGING, gives: page(template) },
    async (node, { query }) => sliceOf(await node.templates.list(), query, ({ name }) => name),
  ),
  route(
    "POST /templates",
    { id: "addTemplate", summary: "Keep a workflow for `ask`.", body: { text }, gives: z.array(template) },
    (node, { body }) => node.templates.add(body.text),
  ),
  route(
    "DELETE /templates/{name}",
    { id: "removeTemplate", summary: "Remove a template.", gives: z.array(template) },
    (node, { params }) => node.templates.remove(params.name),
  ),
  route(
    "GET /planners",
    { id: "listPlanners", summary: "List the models that plan, by id.", query: PAGING, gives: page(planner) },
    async (node, { query }) => sliceOf(await node.planners.list(), query, ({ id }) => id),
  ),
  route(
    "POST /planners",
    {
      id: "addPlanner",
      summary: "Add a model that plans.",
      body: { baseUrl: text, model: text, apiKey: optionalText, allowHttp: optionalText },
      gives: z.array(planner),
    },
    (node, { body }) => node.planners.add(body),
  ),
  route(
    "DELETE /planners/{name}",
    { id: "removePlanner", summary: "Remove one.", gives: z.array(planner) },
    (node, { params }) => node.planners.remove(params.name),
  ),
];

export const workflowRoutes: Route[] = [...runs, ...planning];
