import { type Limited, notBlank, oneOf } from "../../base/arguments.js";
import { lazy } from "../../base/async.js";
import { type Explanation, fail, type Problem } from "../../base/error.js";
import type { Json, JsonObject } from "../../base/json.js";
import { parseAmount } from "../../billing/amount.js";
import type { Lang } from "../../catalogue/phrase.js";
import { checkCustomer } from "../../customer/queries.js";
import type { Limits } from "../../engine/workflow/steer.js";
import { readEvents } from "../../feed/queries.js";
import { runUntil } from "../../runtime/background.js";
import { type Context, confined, confinedOrder } from "../../runtime/context.js";
import type { Db } from "../../store/schema.js";
import { seqOf } from "../../store/store.js";
import { type EventView, viewEvent } from "../../view/event.js";
import { explainTo } from "../../view/reader.js";
import {
  awaitsPayment,
  type PlanView,
  type RunLine,
  type RunView,
  viewPlan,
  viewRun,
  viewRunLine,
} from "../../view/run.js";
import { findStep, getRun, listRuns, listSteps } from "../../workflow/queries.js";
import type { Block } from "../../workflow/report/outline.js";
import type { Report } from "../../workflow/report/report.js";
import type { RunStatus } from "../../workflow/types.js";
import { confirmOwner } from "../owner.js";
import { type Page, type Paged, pageOf } from "../paging.js";
import { deadlineOf } from "../tasks/delegate.js";
import { remarkOf, resolveRun } from "../tasks/resolve.js";
import type { Draft, RunOptions } from "./launch.js";

const STATUSES = ["running", "completed", "failed", "timeout", "cancelled"] as const satisfies RunStatus[];
const MAX_INSTRUCTION_LENGTH = 4000;

export type { RunOptions };

/** A plan that has been checked. Nothing is sent before `start`. */
export interface Planned extends PlanView {
  /** The workflow's text, and the parameters that it was given. */
  workflow: string;
  parameters: JsonObject;
  start(): Promise<RunView>;
}

export interface RunWaitOptions {
  timeoutMs?: number;
  signal?: AbortSignal;
  /** Gets each event of the run and of its tasks, from its first. */
  onEvent?: (event: EventView) => void;
}

export type RunLimits = Pick<RunOptions, "budget" | "deadline">;

export interface RetryOptions extends RunLimits {
  step?: string;
  /** Another peer for that step. */
  to?: string;
}

type Warned = RunView & { warnings: Explanation[] };

/** It has ended, or nothing in it moves until the owner acts. */
async function isAtRest(db: Db, runId: string): Promise<boolean> {
  if ((await getRun(db, runId)).status !== "running") return true;
  if (await findStep(db, { runId, status: "running", waitingFor: null })) return false;
  return (
    Boolean(await findStep(db, { runId, status: "running" })) ||
    !(await findStep(db, { runId, status: "ready", waitingFor: null })) ||
    awaitsPayment(db, await listSteps(db, { runId }))
  );
}

const steering = lazy(() => import("../../engine/workflow/steer.js"));

export class Workflows {
  readonly #context: Context;
  readonly #customerId: string | undefined;

  /** @internal */
  constructor(context: Context) {
    this.#context = context;
    this.#customerId = confined(context, undefined);
  }

  /** Reads a workflow, as YAML or JSON text or as a value, and checks it against the peers' cards. */
  async plan(workflow: string | JsonObject, given: RunOptions = {}): Promise<Planned> {
    const options = confinedOrder(this.#context, given);
    const request =
      given.request === undefined ? null : remarkOf("request", given.request, MAX_INSTRUCTION_LENGTH).trim();
    const text = typeof workflow === "string" ? workflow : JSON.stringify(workflow, null, 2);
    const { draft } = await import("./launch.js");
    return this.#planned(await draft(this.#context, text, "file", options), request, options);
  }

  /** Plans from an instruction, by a template or by a model. */
  ask(instruction: string, { signal, ...given }: RunOptions & { signal?: AbortSignal } = {}): Promise<Planned> {
    return this.#context.lifetime.run(async (stop) => {
      const options = confinedOrder(this.#context, given);
      const request = remarkOf("instruction", instruction, MAX_INSTRUCTION_LENGTH).trim();
      if (options.budget !== undefined) parseAmount(options.budget);
      const { planInstruction } = await import("./ask.js");
      return this.#planned(await planInstruction(this.#context, request, options, stop), request, options);
    }, signal);
  }

  /**
   * Plans and starts. Its tasks go out with the next `wait`, `flush` or `sync`, or at once if the node is served.
   *
   *     const { runId } = await node.workflows.run(text, { parameters: { topic: "cold chains" } });
   *     await node.workflows.wait(runId);
   */
  async run(workflow: string | JsonObject, options: RunOptions = {}): Promise<RunView> {
    return (await this.plan(workflow, options)).start();
  }

  async list(options: Limited & { status?: RunStatus; customer?: string } = {}): Promise<RunLine[]> {
    return (await this.page(options)).items;
  }

  /** @internal */
  page(options: Paged & { status?: RunStatus; customer?: string; halted?: boolean }): Promise<Page<RunLine>> {
    const { store } = this.#context;
    return store.read(async (db) => {
      const status = options.status === undefined ? undefined : oneOf("status", options.status, STATUSES);
      const customer = confined(this.#context, options.customer);
      const customerId = customer === undefined ? undefined : await checkCustomer(db, customer);
      return pageOf(
        options,
        (limit, before) => listRuns(db, { status, customerId, before, halted: options.halted }, limit),
        ({ id }) => seqOf(db, "runs", id),
        (run) => viewRunLine(db, run, this.#context),
      );
    });
  }

  /** @internal Its steps, without their tasks' bodies. */
  line(id: string): Promise<RunLine> {
    return this.#context.store.read(async (db) =>
      viewRunLine(db, await resolveRun(db, id, this.#customerId), this.#context),
    );
  }

  /** By its id or a unique prefix. */
  show(id: string): Promise<RunView> {
    return this.#context.store.read(async (db) =>
      viewRun(db, await resolveRun(db, id, this.#customerId), this.#context),
    );
  }

  /** Returns when the run has ended, when only the owner can move it, or on timeout. It sends and reads mail meanwhile. */
  wait(id: string, { timeoutMs = Number.POSITIVE_INFINITY, signal, onEvent }: RunWaitOptions = {}): Promise<RunView> {
    const context = this.#context;
    const { store } = context;
    return context.lifetime.run(async (stop) => {
      const runId = await this.#idOf(id);
      let [after, isOver] = [0, false];
      const look = async (): Promise<boolean> => {
        const events = await store.read(async (db) => {
          isOver = await isAtRest(db, runId);
          return onEvent ? readEvents(db, { runId, after }) : [];
        });
        after = events.at(-1)?.seq ?? after;
        for (const event of events) onEvent?.(viewEvent(event, this.#context));
        return isOver;
      };
      await runUntil(context, stop, {}, look, timeoutMs);
      return this.show(runId);
    }, signal);
  }

  /** A run has a report at any time, which says what is missing from it. */
  report(id: string, { lang = this.#context.lang }: { lang?: Lang } = {}): Promise<Report> {
    const { store, world, customerId } = this.#context;
    return import("../../view/report.js").then(({ viewReport }) =>
      store.read(async (db) =>
        viewReport(db, await resolveRun(db, id, this.#customerId), world.nowMs(), {
          customerId,
          lang: oneOf("lang", lang, ["en", "zh"]),
        }),
      ),
    );
  }

  /** That report as a document. */
  async render(
    id: string,
    { format = "markdown", lang = this.#context.lang }: { format?: "markdown" | "html"; lang?: Lang } = {},
  ): Promise<string> {
    oneOf("format", format, ["markdown", "html"]);
    const { title, blocks } = await this.outline(id, lang);
    return format === "html"
      ? (await import("../../workflow/report/html.js")).toHtml(title, blocks, lang)
      : (await import("../../workflow/report/markdown.js")).toMarkdown(blocks);
  }

  /** @internal That report as plain texts, for whoever lays it out. */
  async outline(id: string, lang: Lang = this.#context.lang): Promise<{ title: string; blocks: Block[] }> {
    const report = await this.report(id, { lang });
    return { title: report.title, blocks: (await import("../../workflow/report/outline.js")).outline(report, lang) };
  }

  /** In a manual run: starts that step, or each one that is ready. */
  async start(id: string, step?: string): Promise<RunView> {
    const runId = await this.#idOf(id);
    await confirmOwner(this.#context, "workflow start");
    await this.#context.engine.run((await steering()).releaseSteps, runId, step ?? null);
    return this.show(runId);
  }

  /**
   * Gives a step its result by hand. The run goes on, also if it had ended. With the step's `taskId` as it was shown,
   * null too, it is refused if the step has been given another task since.
   */
  async complete(id: string, step: string, result: Json, { taskId }: { taskId?: string | null } = {}): Promise<Warned> {
    const runId = await this.#idOf(id);
    if (result === null || typeof result === "string") notBlank("result", result);
    await confirmOwner(this.#context, "workflow complete");
    return this.#warned(
      runId,
      await this.#context.engine.run((await steering()).supplyStep, runId, step, result, taskId),
    );
  }

  /** Runs the steps that failed or were cancelled again, and then what follows them. */
  async retry(id: string, { step, to, ...limits }: RetryOptions = {}): Promise<RunView> {
    const runId = await this.#idOf(id);
    if (this.#customerId !== undefined && (to ?? limits.budget ?? limits.deadline) !== undefined)
      fail("token_out_of_scope");
    const retry = { stepId: step ?? null, to: to ?? null, ...this.#limitsOf(limits) };
    await this.#context.engine.run((await steering()).retryRun, runId, retry);
    return this.show(runId);
  }

  /** Changes its budget or its deadline, and runs no step again. */
  async set(id: string, limits: RunLimits): Promise<RunView> {
    const runId = await this.#idOf(id);
    if (limits.budget === undefined && limits.deadline === undefined)
      fail("value_missing", { name: "budget / deadline" });
    await this.#context.engine.run((await steering()).limitRun, runId, this.#limitsOf(limits));
    return this.show(runId);
  }

  /** Cancels its tasks too. A warning names each provider that cannot be told. */
  async cancel(id: string): Promise<Warned> {
    const runId = await this.#idOf(id);
    return this.#warned(runId, await this.#context.engine.run((await steering()).cancelRun, runId));
  }

  #limitsOf({ budget, deadline }: RunLimits): Limits {
    return {
      budgetMicros: budget === undefined ? null : parseAmount(budget),
      deadlineMs: deadline === undefined ? null : deadlineOf(deadline, this.#context.world.nowMs()),
    };
  }

  async #idOf(given: string): Promise<string> {
    return (await this.#context.store.read((db) => resolveRun(db, given, this.#customerId))).id;
  }

  async #warned(runId: string, warnings: Problem[]): Promise<Warned> {
    return { ...(await this.show(runId)), warnings: warnings.map((each) => explainTo(this.#context, each)) };
  }

  #planned(found: Draft, request: string | null, options: RunOptions): Planned {
    const start = async (): Promise<RunView> =>
      this.show(await (await import("./launch.js")).launch(this.#context, found, request, options));
    return {
      ...viewPlan(found.plan, found.plannedBy, this.#context),
      workflow: found.text,
      parameters: found.parameters,
      start,
    };
  }
}
