// Planning a run, starting it and following it.

import { z } from "zod";
import { spanOf } from "../../base/arguments.js";
import { fail } from "../../base/error.js";
import type { JsonObject } from "../../base/json/json.js";
import { checkAccount } from "../../customer/queries.js";
import { readEvents } from "../../feed/queries.js";
import { runUntil } from "../../runtime/background.js";
import { type Context, confined, confinedOrder } from "../../runtime/context.js";
import type { Db } from "../../store/schema.js";
import { seqOf } from "../../store/store.js";
import { viewEvent } from "../../view/event.js";
import { awaitsPayment, viewPlan, viewRunLine, withWaitingItems } from "../../view/run.js";
import type { PlanView, RunView } from "../../view/shapes/index.js";
import { findStep, getRun, hasTaskUnderWay, listRuns } from "../../workflow/queries.js";
import {
  DATES,
  document,
  flag,
  ofCustomer,
  optionalText,
  PAGING,
  signal,
  text,
  timeoutMsOf,
  WAITING,
  yesOrNo,
} from "../fields.js";
import type { Checked } from "../input.js";
import { operation } from "../operation.js";
import { pageOf } from "../paging.js";
import { resolveRun } from "../tasks/resolve.js";
import { instruction, ORDER, type RunOptions, runIdOf, showRun } from "./fields.js";
import { openOrigin, sealOrigin } from "./origin.js";

const STATUSES = ["running", "completed", "failed", "timeout", "cancelled"] as const;

/** YAML or JSON text, or a value. */
const workflow = document.http;
const EITHER = {
  workflow: workflow.optional().describe("As a value, or as the text of its file."),
  instruction: instruction.optional().describe("Without a `workflow`, the run is planned from this."),
  ...ORDER,
  signal,
};
const STARTING = {
  ...EITHER,
  origin: optionalText.describe(
    "That of the plan whose `workflow` this is, so that the run is recorded as its planner's.",
  ),
};
type Order = Checked<typeof STARTING>;

/** A plan that has been checked. Nothing is sent before `start`. */
export interface Planned extends PlanView {
  /** The workflow's text, and the parameters that it was given. */
  workflow: string;
  parameters: JsonObject;
  start(): Promise<RunView>;
}

/** From a workflow, or else from an instruction, by a template or by a model. */
async function prepare(
  context: Context,
  { workflow, signal, instruction, origin, ...given }: Order,
): Promise<{ planned: Planned; seal(): string | null }> {
  const options: RunOptions = confinedOrder(context, given);
  const request = (instruction ?? options.request)?.trim() ?? null;
  const { draft, launch } = await import("./launch.js");
  const ask = async (stop: AbortSignal): ReturnType<typeof draft> =>
    (await import("./ask.js")).planInstruction(
      context,
      request ?? fail("value_missing", { name: "workflow / instruction" }),
      options,
      stop,
    );
  const read = (text: string): ReturnType<typeof draft> => {
    const { plannedBy = "file", file = options.file } =
      (origin ? openOrigin(context, origin, text, request) : null) ?? {};
    return draft(context, text, plannedBy, { ...options, file });
  };
  const found = await (workflow === undefined
    ? context.lifetime.run(ask, signal)
    : read(typeof workflow === "string" ? workflow : JSON.stringify(workflow, null, 2)));
  const planned: Planned = {
    ...viewPlan(found.plan, found.source.plannedBy, context),
    workflow: found.source.text,
    parameters: found.source.parameters,
    start: async () => showRun(context, await launch(context, found, request, options)),
  };
  return { planned, seal: () => sealOrigin(context, found.source, request) };
}

const plan = async (context: Context, order: Order): Promise<Planned> => (await prepare(context, order)).planned;

const start = async (context: Context, order: Order): Promise<RunView> => (await plan(context, order)).start();

/** It has ended, or nothing in it moves until a person acts. */
async function isAtRest(db: Db, runId: string): Promise<boolean> {
  if ((await getRun(db, runId)).status !== "running") return true;
  for (const waitingFor of [null, "files"] as const)
    if (await findStep(db, { runId, status: "running", waitingFor })) return false;
  return (
    (await hasTaskUnderWay(db, runId)) ||
    !(await findStep(db, { runId, status: "ready", waitingFor: null })) ||
    awaitsPayment(db, runId)
  );
}

export const workflowOperations = {
  /** Reads a workflow, as YAML or JSON text or as a value, and checks it against the peers' cards. */
  "workflows.plan": operation({ input: { workflow, ...ORDER }, args: ["workflow"], run: plan }),

  /** Plans from an instruction, by a template or by a model. */
  "workflows.ask": operation({ input: { instruction, ...ORDER, signal }, args: ["instruction"], run: plan }),

  /**
   * Plans and starts. Its tasks go out with the next `wait`, `flush` or `sync`, or at once if the node is served.
   *
   *     const { runId } = await node.workflows.run(text, { parameters: { topic: "cold chains" } });
   *     await node.workflows.wait(runId);
   */
  "workflows.run": operation({ input: { workflow, ...ORDER }, args: ["workflow"], run: start }),

  "workflows.planEither": operation({
    internal: true,
    input: EITHER,
    forCustomers: true,
    async run(context, order) {
      const { planned, seal } = await prepare(context, order);
      return { ...planned, origin: seal() };
    },
    output: ({ plan }) => plan,
    http: { route: "POST /runs/plan", id: "planRun", summary: "Plan a run, and send nothing." },
  }),

  "workflows.runEither": operation({
    internal: true,
    input: STARTING,
    forCustomers: true,
    run: start,
    output: ({ run }) => run,
    http: { route: "POST /runs", id: "startRun", summary: "Plan a run, and start it.", status: 201 },
  }),

  "workflows.list": operation({
    help: "workflowList",
    input: {
      status: flag("--status <status>", "runStatus", z.enum(STATUSES).optional()),
      customer: ofCustomer,
      ...DATES,
      halted: yesOrNo.describe("A step waits to be started."),
      asking: yesOrNo.describe("A question waits for its answer."),
      ...PAGING,
    },
    forCustomers: true,
    run: (context, { status, halted, asking, ...options }) =>
      context.store.read(async (db) => {
        const customer = confined(context, options.customer);
        const customerId = customer === undefined ? undefined : await checkAccount(db, customer);
        return pageOf(
          options,
          (limit, before) => listRuns(db, { ...spanOf(options), status, customerId, before, halted, asking }, limit),
          ({ id }) => seqOf(db, "runs", id),
          (run) => viewRunLine(db, run, context).then(withWaitingItems),
        );
      }),
    output: ({ page, runLine }) => page(runLine),
    http: { route: "GET /runs", id: "listRuns" },
    cli: { usage: "workflow list", examples: ["--status running"], show: "runList" },
  }),

  /** By its id or a unique prefix. */
  "workflows.show": operation({
    help: "workflowShow",
    input: { id: text },
    args: ["id"],
    effect: "reads",
    run: (context, { id }) => showRun(context, id),
    cli: { usage: "workflow show <run>", examples: ["run-20270104-001"], show: "runScreen" },
  }),

  "workflows.line": operation({
    internal: true,
    input: { id: text },
    forCustomers: true,
    run: (context, { id }) =>
      context.store.read(async (db) => viewRunLine(db, await resolveRun(context, db, id), context)),
    output: ({ runLine }) => runLine,
    http: { route: "GET /runs/{id}", id: "showRun", summary: "A run and its steps, without their tasks' bodies." },
  }),

  /** Returns when the run has ended, when only the owner can move it, or on timeout. It sends and reads mail meanwhile. */
  "workflows.wait": operation({
    help: "workflowWait",
    input: { id: text, ...WAITING },
    args: ["id"],
    forCustomers: true,
    run: (context, { id, onEvent, signal, ...timeout }) =>
      context.lifetime.run(async (stop) => {
        const runId = await runIdOf(context, id);
        let [after, isOver] = [0, false];
        const look = async (): Promise<boolean> => {
          const events = await context.store.read(async (db) => {
            isOver = await isAtRest(db, runId);
            return onEvent ? readEvents(db, { runId, after }) : [];
          });
          after = events.at(-1)?.seq ?? after;
          for (const event of events) onEvent?.(viewEvent(event, context));
          return isOver;
        };
        await runUntil(context, stop, {}, look, timeoutMsOf(timeout));
        return showRun(context, runId);
      }, signal),
    output: ({ run }) => run,
    http: {
      route: "GET /runs/{id}/wait",
      id: "waitForRun",
      summary: "A run, once it has ended or needs someone, or after the timeout.",
    },
  }),
};
