// Runs with a list, conditions, files and a question, the second tries that their owner asks for, and what must hold.

import assert from "node:assert/strict";
import { HOUR, MINUTE } from "../support/post.js";
import { BARRED, newOrder, placeOrder } from "./orders.js";
import { checkBudget, REFUSALS } from "./workflows.js";

const ref = (path) => `\${${path}}`;
const ANSWER_WITHIN_MS = 30 * MINUTE;

function drawWorkflow(chance, label, links) {
  const isPooled = links.some(({ offers }) => offers);
  const to = () => (isPooled && chance.odds(0.4) ? { capability: "any-work" } : { to: chance.oneOf(links).peerId });
  const task = (id, input, more) => ({ id, ...to(), description: `${label}, step ${id}`, input, ...more });
  return {
    name: label,
    deadline: chance.oneOf(["3h", "4d", "4d"]),
    ...(chance.odds(0.6) && { budget: chance.oneOf([0.25, 2]) }),
    parameters: { items: { type: "array" }, asks: { default: chance.odds(0.7) } },
    steps: [
      task(
        "each",
        { item: ref("item"), index: ref("index") },
        {
          forEach: ref("params.items"),
          tolerate: chance.between(0, 1),
          ...(chance.odds(0.6) && { concurrency: chance.between(1, 2) }),
          ...(chance.odds(0.3) && { if: 'item != "y"' }),
        },
      ),
      {
        id: "gate",
        needs: "each",
        if: "params.asks",
        ask: `${label}?`,
        choices: ["yes", "no"],
        ...(chance.odds(0.8) && { timeout: "30m", ...(chance.odds(0.8) && { default: "yes" }) }),
      },
      task(
        "merge",
        { all: ref("steps.each"), said: ref("steps.gate"), run: ref("run.id") },
        { if: 'steps.gate != "no"', filesFrom: ["run"] },
      ),
    ],
  };
}

function planSteering(order, { runId }) {
  const { from: host, items } = order;
  const { chance, reached } = host.network;
  const steer = (odds, name, withinMs, action) => {
    const give = ({ workflows }) => action(workflows).then(() => reached.add(`routine ${name}`));
    if (chance.odds(odds)) host.command(give, withinMs, [...REFUSALS, ...BARRED, "step_not_asking", "step_unknown"]);
  };
  const answer = chance.oneOf(["yes", "no"]);
  for (const withinMs of [10 * MINUTE, HOUR, 4 * HOUR])
    steer(0.5, "answered", withinMs, (each) => each.answer(runId, answer));
  steer(0.15, "cancelled by its owner", HOUR, (each) => each.cancel(runId));
  steer(0.5, "retried", 8 * HOUR, (each) => {
    order.isRetried = true;
    return each.retry(runId);
  });
  const step = chance.oneOf(["each", "each[0]", "gate", "merge"]);
  steer(0.3, "run again from a step", 8 * HOUR, (each) => {
    order.isRetried = true;
    return each.retry(runId, { step });
  });
  const corrected = [...items.slice(0, 1), "w"];
  steer(0.3, "corrected", 4 * HOUR, (each) => each.retry(runId, { parameters: { items: corrected } }));
}

/** `links` are the host's own. */
export function planRoutine(host, links, customers) {
  const { network } = host;
  const { chance } = network;
  const order = { ...newOrder(network, customers), from: host, budgets: [] };
  const bound = links.filter(({ to }) => order.customer?.bound.has(to.address));
  order.items = ["x", "y", "z"].slice(0, chance.oneOf([0, 2, 3, 3]));
  order.workflow = drawWorkflow(chance, order.label, bound.length > 0 ? bound : links);
  const bytes = Buffer.from("a,b");
  placeOrder(order, {
    path: "/runs",
    options: {
      workflow: order.workflow,
      parameters: { items: order.items },
      files: [{ name: "a.csv", base64: bytes.toString("base64") }],
    },
    byLibrary: ({ workflow, ...more }) =>
      host.node.workflows.run(workflow, { ...more, files: [{ name: "a.csv", bytes }] }),
    onMade(run) {
      order.budgets.push({ budget: run.budget, sinceMs: 0 });
      planSteering(order, run);
    },
  });
  return order;
}

/** `log` is the run's share of the audit log, oldest first. */
function checkItems({ concurrency = 3 }, { runId }, log) {
  const [running, done] = [new Set(), new Set()];
  let isCorrected = false;
  for (const { action, details } of log) {
    const { step = "" } = details;
    const isItem = step.startsWith("each[");
    if (action === "workflow_cancelled" || (action === "step_reset" && step === "each")) running.clear();
    if (action === "step_reset" && step === "each") isCorrected = true;
    if (!isItem || !action.startsWith("step_")) continue;
    if (action === "step_started") {
      assert.ok(isCorrected || !done.has(step), `${step} of ${runId} is not done twice`);
      assert.ok(running.add(step).size <= concurrency, `${runId} runs no more items at once than it may`);
    } else running.delete(step);
    if (action === "step_completed") done.add(step);
    if (action === "step_reset") done.delete(step);
  }
}

const taskOf = ({ tasks }, { taskId }) => tasks.find((task) => task.taskId === taskId);

/** A peer that takes text is given an input's JSON, with its files' text after it. */
const inputOf = ({ input }) => (typeof input === "string" ? JSON.parse(input.split("\n\n--- ")[0]) : input);

function checkMerge(order, run) {
  const [each, gate, merge] = run.steps;
  const answer = gate.question?.answer ?? undefined;
  if (merge.status === "skipped") assert.equal(answer, "no", `${run.runId} skips only what its condition says`);
  if (!merge.taskId) return;
  const task = taskOf(run, merge);
  const { all, said, run: id } = inputOf(task);
  assert.deepEqual([said, id, answer === "no"], [answer, run.runId, false], `${run.runId} goes on by its answer`);
  assert.ok(task.files.length === 1 || JSON.stringify(task.input).includes("a,b"), `${task.taskId} has the run's file`);
  assert.equal(all.length, each.list.count, `${task.taskId} has a result for each item`);
  for (const [index, item] of each.list.items.entries()) {
    // A retry of an item that was tolerated leaves what was merged without it.
    if (all[index] === null && (item.status !== "completed" || order.isRetried)) continue;
    const { output, result } = taskOf(run, item);
    assert.ok(
      [output, result.content].some((form) => JSON.stringify(form) === JSON.stringify(all[index])),
      `${task.taskId} has ${item.stepId} in its place`,
    );
  }
}

/** Once nothing is left to happen. */
export async function checkRoutine(order) {
  const { from: host, label, made, workflow } = order;
  const { reached } = host.network;
  const runs = (await host.node.workflows.list()).filter(({ title }) => title === label);
  assert.deepEqual(
    runs.map(({ runId }) => runId),
    made ? [made.runId] : [],
    `${label} is one run if it was acknowledged`,
  );
  if (!made) return;
  const run = await host.node.workflows.show(made.runId);
  const { runId, status, steps, tasks } = run;
  const [each, gate] = steps;
  const { items, failed, count } = each.list;
  assert.ok(
    [run, ...steps, ...items].every((part) => !["ready", "running"].includes(part.status)),
    `${runId} is at rest`,
  );
  assert.equal(host.tasks.filter((task) => task.runId === runId).length, tasks.length, `${runId} knows all its tasks`);
  const isWhole = steps.every((step) => ["completed", "skipped"].includes(step.status));
  if (status !== "cancelled") assert.equal(status === "completed", isWhole, `${runId} ends as its steps do`);
  const log = (await host.node.audit.list({ run: runId, limit: 1e6 })).reverse();
  const isCorrected = log.some(({ action }) => action === "workflow_corrected");
  const wanted = isCorrected ? [...order.items.slice(0, 1), "w"] : order.items;
  const [spec] = workflow.steps;
  if (each.status === "completed") {
    const ended = items.filter((item) => item.status !== "pending" && item.status !== "cancelled");
    assert.deepEqual(
      [count, ended.length >= count - spec.tolerate, failed <= spec.tolerate],
      [wanted.length, true, true],
      `${runId} has done its list`,
    );
  }
  for (const [index, item] of items.entries()) {
    const isLeftOut = spec.if !== undefined && wanted[index] === "y";
    if (item.status === "skipped") assert.ok(isLeftOut && !item.taskId, `${item.stepId} is skipped by its condition`);
    if (item.taskId)
      assert.deepEqual(
        [inputOf(taskOf(run, item)), isLeftOut],
        [{ item: wanted[index], index }, false],
        `${item.stepId} has its item`,
      );
  }
  if (gate.status === "skipped") assert.equal(workflow.parameters.asks.default, false, `${runId} asks when it should`);
  if (gate.question?.answeredBy === "default") {
    assert.ok(
      Date.parse(gate.endedAt) - Date.parse(gate.startedAt) >= ANSWER_WITHIN_MS,
      `${runId} waits for its answer`,
    );
    reached.add("routine takes a default answer");
  }
  checkItems(spec, run, log);
  checkMerge(order, run);
  await checkBudget(order, run);
  reached.add(`routine ${status}${status === "completed" && run.partial ? " in part" : ""}`);
  if ([...steps, ...items].some((step) => step.status === "skipped")) reached.add("routine skips a step");
  if (status === "completed" && count === 0) reached.add("routine has an empty list");
}
