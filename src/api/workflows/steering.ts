// Steering a run that has begun.

import { notBlank } from "../../base/arguments.js";
import { lazy } from "../../base/async.js";
import { type Explanation, fail, type Problem } from "../../base/error.js";
import { parseTime } from "../../base/time.js";
import { parseAmount } from "../../billing/amount.js";
import type { Limits } from "../../engine/workflow/steer.js";
import type { Context } from "../../runtime/context.js";
import { explainTo } from "../../view/reader.js";
import type { RunView } from "../../view/shapes/index.js";
import { flag, json, jsonObject, optionalText, someText, text } from "../fields.js";
import type { Checked } from "../input.js";
import { operation } from "../operation.js";
import { confirmOwner } from "../owner.js";
import { deadlineOf } from "../tasks/delegate.js";
import { LIMITS, runIdOf, showRun } from "./fields.js";

const steering = lazy(() => import("../../engine/workflow/steer.js"));

function limitsOf({ world }: Context, { budget, deadline }: Checked<typeof LIMITS>): Limits {
  return {
    budgetMicros: budget === undefined ? null : parseAmount(budget),
    deadlineMs: deadline === undefined ? null : deadlineOf(deadline, world.nowMs()),
  };
}

async function warned(
  context: Context,
  runId: string,
  warnings: Problem[],
): Promise<RunView & { warnings: Explanation[] }> {
  return { ...(await showRun(context, runId)), warnings: warnings.map((each) => explainTo(context, each)) };
}

export const steeringOperations = {
  /** In a manual run: starts that step, or each one that is ready. */
  "workflows.start": operation({
    help: "workflowStart",
    input: { id: text, step: optionalText },
    args: ["id", "step"],
    async run(context, { id, step = null }) {
      const runId = await runIdOf(context, id);
      await confirmOwner(context, "workflow start");
      await context.engine.run((await steering()).releaseSteps, runId, step);
      return showRun(context, runId);
    },
    output: ({ run }) => run,
    http: { route: "POST /runs/{id}/start", id: "startStep" },
  }),

  /** Gives a step its result by hand. The run goes on, also if it had ended. */
  "workflows.complete": operation({
    input: {
      id: text,
      step: text,
      result: json,
      /** The step's, as it was shown, null too. It is refused if the step has been given another task since. */
      taskId: text.nullish().describe("The step's, as it was shown. It is refused if the step has another."),
    },
    args: ["id", "step", "result"],
    async run(context, { id, step, result, taskId }) {
      const runId = await runIdOf(context, id);
      if (result === null || typeof result === "string") notBlank("result", result);
      await confirmOwner(context, "workflow complete");
      return warned(
        context,
        runId,
        await context.engine.run((await steering()).supplyStep, runId, step, result, taskId),
      );
    },
    output: ({ run }) => run,
    http: { route: "POST /runs/{id}/complete", id: "completeStep", summary: "Give a step its result by hand." },
  }),

  /** Answers a step's question. The step need not be named while only one is waiting. */
  "workflows.answer": operation({
    help: "workflowAnswer",
    input: {
      id: text,
      answer: someText,
      step: optionalText,
      /** The step's `startedAt`, as it was shown. The answer is refused if the step has asked anew since. */
      askedAt: optionalText.describe(
        "The step's startedAt, as it was shown. It is refused if the step has asked anew.",
      ),
    },
    args: ["id", "answer"],
    forCustomers: true,
    async run(context, { id, answer, step = null, askedAt }) {
      const runId = await runIdOf(context, id);
      const askedAtMs =
        askedAt === undefined ? null : (parseTime(askedAt, "local") ?? fail("time_invalid", { name: "askedAt" }));
      const by = context.customerId === null ? "owner" : "customer";
      if (by === "owner") await confirmOwner(context, "workflow answer");
      await context.engine.run((await steering()).answerStep, runId, { stepId: step, given: answer, by, askedAtMs });
      return showRun(context, runId);
    },
    output: ({ run }) => run,
    http: { route: "POST /runs/{id}/answer", id: "answerStep", summary: "Answer a step's question." },
  }),

  /**
   * Runs the steps that failed or were cancelled again, and then what follows them. A completed `step` is run again too,
   * and so is each that uses one of the corrected `parameters`, with all that follows it. `to` is another peer for that step.
   */
  "workflows.retry": operation({
    help: "workflowRetry",
    input: {
      id: text,
      step: optionalText,
      to: flag("--to <peer>", "retryTo"),
      parameters: jsonObject.optional(),
      ...LIMITS,
    },
    args: ["id"],
    forCustomers: true,
    async run(context, { id, step = null, to = null, parameters = {}, ...limits }) {
      const runId = await runIdOf(context, id);
      const [corrects, isOwner] = [Object.keys(parameters).length > 0, context.customerId === null];
      if (!isOwner && (corrects || (to ?? limits.budget ?? limits.deadline) !== undefined)) fail("token_out_of_scope");
      const correction = corrects ? await (await import("./launch.js")).correctionOf(context, runId, parameters) : null;
      const { retryRun } = await import("../../engine/workflow/retry.js");
      const retry = { stepId: step, to, correction, mayRepeat: isOwner, ...limitsOf(context, limits) };
      return warned(context, runId, await context.engine.run(retryRun, runId, retry));
    },
    output: ({ run }) => run,
    http: { route: "POST /runs/{id}/retry", id: "retryRun" },
  }),

  /** Changes its budget or its deadline, and runs no step again. */
  "workflows.set": operation({
    help: "workflowSet",
    input: { id: text, ...LIMITS },
    args: ["id"],
    needsOptions: true,
    async run(context, { id, ...limits }) {
      const runId = await runIdOf(context, id);
      if ((limits.budget ?? limits.deadline) === undefined) fail("value_missing", { name: "budget / deadline" });
      await context.engine.run((await steering()).limitRun, runId, limitsOf(context, limits));
      return showRun(context, runId);
    },
    output: ({ run }) => run,
    http: { route: "PATCH /runs/{id}", id: "limitRun" },
  }),

  /** Cancels its tasks too. A warning names each provider that cannot be told. */
  "workflows.cancel": operation({
    help: "workflowCancel",
    input: { id: text },
    args: ["id"],
    forCustomers: true,
    async run(context, { id }) {
      const runId = await runIdOf(context, id);
      return warned(context, runId, await context.engine.run((await steering()).cancelRun, runId));
    },
    output: ({ run }) => run,
    http: { route: "POST /runs/{id}/cancel", id: "cancelRun" },
    cli: { usage: "workflow cancel <run>", examples: ["run-20270104-001"], sends: true, show: "runScreen" },
  }),
};
