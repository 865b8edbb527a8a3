// Runs of random workflows, what their owner does to them, and what must hold of each.

import assert from "node:assert/strict";
import { HOUR, MINUTE } from "../support/post.js";
import { micros } from "./business.js";
import { newOrder, placeOrder } from "./orders.js";

/** By the time that the owner steers a run, it may have moved on. */
export const REFUSALS =
  `run_ended nothing_to_retry step_paid_already step_bill_open step_not_waiting price_over_budget`.split(" ");

/** Each gives the steps that one needs, of those before it. */
const SHAPES = {
  chain: (earlier) => earlier.slice(-1),
  fan: () => [],
  "fan and join": (earlier, isLast) => (isLast ? earlier : []),
  graph: (earlier, _isLast, chance) => earlier.filter(() => chance.odds(0.5)),
};

function drawSteps(chance, shape, label, links) {
  const ids = ["a", "b", "c", "d"].slice(0, chance.between(2, 4));
  const peer = () => chance.oneOf(links).peerId;
  return ids.map((id, index) => {
    const needs = SHAPES[shape](ids.slice(0, index), index === ids.length - 1, chance);
    return {
      id,
      to: peer(),
      description: `${label}, step ${id}`,
      needs,
      input: { step: id, ...Object.fromEntries(needs.map((need) => [need, `\${steps.${need}}`])) },
      fallback: chance.odds(0.5) ? [peer()] : [],
      optional: chance.odds(0.25),
      confirm: chance.odds(0.08),
      review: chance.odds(0.1),
      ...(chance.odds(0.25) && { timeout: "10m" }),
      ...(chance.odds(0.3) && { budget: 0.2 }),
    };
  });
}

/** `retries` counts the commands that may have given a step a new start, since one that died may have been committed. */
function planSteering(order, { runId }) {
  const { from: host, workflow } = order;
  const { chance, reached } = host.network;
  const steer = (odds, name, withinMs, action) => {
    const give = async ({ workflows }) => {
      await action(workflows);
      return reached.add(`run ${name}`);
    };
    if (chance.odds(odds)) host.command(give, chance.oneOf(withinMs), REFUSALS);
  };
  steer(0.2, "cancelled by its owner", [2000, 10 * MINUTE, HOUR], async (workflows) => {
    await workflows.cancel(runId);
    order.cancelledAtMs = host.network.nowMs;
  });
  steer(0.5, "retried", [HOUR, 8 * HOUR], (workflows) => {
    order.retries += 1;
    return workflows.retry(runId);
  });
  const { id } = chance.oneOf(workflow.steps);
  steer(0.2, "given a result by hand", [MINUTE, HOUR], (workflows) => {
    order.isSupplied = true;
    return workflows.complete(runId, id, { by: "hand" });
  });
  const budget = chance.oneOf([0.15, 3]);
  steer(0.2, "given another budget", [MINUTE, HOUR], (workflows) => {
    order.budgets.push({ budget, sinceMs: host.network.nowMs });
    return workflows.set(runId, { budget });
  });
  if (workflow.manual) for (const _ of workflow.steps) steer(1, "started by hand", [HOUR], (each) => each.start(runId));
}

/** `links` are the host's own. */
export function planRun(host, links, customers) {
  const { network } = host;
  const { chance } = network;
  const order = { ...newOrder(network, customers), from: host, retries: 0, budgets: [] };
  const bound = links.filter(({ to }) => order.customer?.bound.has(to.address));
  order.shape = chance.oneOf(Object.keys(SHAPES));
  order.workflow = {
    name: order.label,
    deadline: chance.oneOf(["20m", "3h", "4d"]),
    manual: chance.odds(0.1),
    // The least has room for one or two bills.
    ...(chance.odds(0.7) && { budget: chance.oneOf([0.1, 0.25, 2]) }),
    steps: drawSteps(chance, order.shape, order.label, bound.length > 0 ? bound : links),
  };
  placeOrder(order, {
    path: "/runs",
    options: { workflow: order.workflow },
    byLibrary: ({ workflow, id }) => host.node.workflows.run(workflow, { id }),
    onMade(run) {
      order.budgets.push({ budget: run.budget, sinceMs: 0 });
      planSteering(order, run);
    },
  });
  return order;
}

/** Replays the ledger's own journal, since the run's sums are what is being checked. */
export async function checkBudget({ from: host, budgets }, run) {
  const transfers = await host.disk.read((db) =>
    db
      .selectFrom("transfers")
      .innerJoin("tasks", "tasks.key", "transfers.taskKey")
      .select(["type", "amountMicros", "atMs", "taskKey"])
      .where(
        "tasks.taskId",
        "in",
        run.tasks.map(({ taskId }) => taskId),
      )
      .where("type", "!=", "charge")
      .orderBy("transfers.seq")
      .execute(),
  );
  const sums = { hold: 0, release: 0, spend: 0 };
  for (const { type, amountMicros, atMs, taskKey } of transfers) {
    // A budget is for the providers, and a customer's hold has the markup on top.
    const markup = type === "spend" ? 0 : (host.business?.pins.get(taskKey).markup ?? 0);
    sums[type] += Math.round(amountMicros / (1 + markup));
    const most = Math.max(...budgets.filter(({ sinceMs }) => sinceMs <= atMs).map(({ budget }) => micros(budget)));
    assert.ok(sums.hold - sums.release + sums.spend <= most, `${run.runId} never passes its budget`);
  }
  assert.deepEqual([run.held, micros(run.paid)], [0, sums.spend], `${run.runId} holds nothing, and knows what it paid`);
  assert.ok(run.paid <= run.budget, `${run.runId} ends within its budget`);
}

/** `log` is the run's share of the audit log, oldest first. */
function checkStep({ retries }, spec, run, log) {
  const { id } = spec;
  const stateOf = (stepId) => run.steps.find((step) => step.stepId === stepId);
  const tasksOf = (stepId) => run.tasks.filter((task) => task.stepId === stepId);
  const [state, tasks, name] = [stateOf(id), tasksOf(id), `step ${id} of ${run.runId}`];
  assert.ok(!["ready", "running"].includes(state.status), `${name} is at rest`);
  assert.ok(tasks.length <= (1 + spec.fallback.length) * (1 + retries), `${name} started ${tasks.length} times`);
  assert.ok(!tasks.slice(0, -1).some(({ status }) => status === "completed"), `${name} is not done again`);
  if (!state.byHand)
    assert.equal(state.status === "completed", tasks.at(-1)?.status === "completed", `${name} ends as its task does`);
  const last = new Map();
  for (const { action, details } of log.filter(({ action }) => action.startsWith("step_"))) {
    if (action === "step_started" && details.step === id) {
      for (const need of spec.needs) {
        const ends = ["step_completed", "step_supplied", ...(stateOf(need).optional ? ["step_failed"] : [])];
        assert.ok(ends.includes(last.get(need)), `${name} starts after ${need}, and not after its ${last.get(need)}`);
      }
    }
    if (action !== "step_waits") last.set(details.step, action);
  }
  for (const need of spec.needs) {
    const given = tasks.at(-1)?.input[need];
    if (given === undefined) continue;
    const { output, result } = stateOf(need).byHand ? { output: { by: "hand" } } : tasksOf(need).at(-1);
    const forms = [output, result?.content].flatMap((each) => [
      JSON.stringify(each),
      JSON.stringify(JSON.stringify(each)),
    ]);
    assert.ok(forms.includes(JSON.stringify(given)), `${name} works on the output of ${need}`);
  }
}

/** Once nothing is left to happen. */
export async function checkRun(order) {
  const { from: host, label, made, workflow, shape } = order;
  const { reached } = host.network;
  const runs = (await host.node.workflows.list()).filter(({ title }) => title === label);
  if (!made) return assert.deepEqual(runs, [], `${label} was refused, and did not run`);
  assert.deepEqual(
    runs.map(({ runId }) => runId),
    [made.runId],
    `${label} was acknowledged, and is one run`,
  );
  const run = await host.node.workflows.show(made.runId);
  const { runId, status, steps, tasks } = run;
  assert.notEqual(status, "running", `${runId} has ended`);
  assert.equal(host.tasks.filter((task) => task.runId === runId).length, tasks.length, `${runId} knows all its tasks`);
  const isDone = steps.every((step) => step.status === "completed" || (step.optional && step.status === "failed"));
  const isWhole = isDone && steps.some((step) => step.status === "completed");
  if (status !== "cancelled") assert.equal(status === "completed", isWhole, `${runId} ends as its steps do`);
  for (const { taskId, deadline, createdAt } of tasks) {
    assert.ok(deadline <= run.deadline, `${taskId} does not outlast its run`);
    if (order.cancelledAtMs && order.retries === 0 && !order.isSupplied)
      assert.ok(Date.parse(createdAt) <= order.cancelledAtMs, `${runId} starts nothing once it is cancelled`);
  }
  await checkBudget(order, run);
  const log = (await host.node.audit.list({ run: runId, limit: 1e6 })).reverse();
  for (const spec of workflow.steps) checkStep(order, spec, run, log);
  reached.add(`run ${status}${status === "completed" && run.partial ? " in part" : ""}`);
  if (status === "completed") reached.add(`run of a ${shape} completed`);
  if (order.customer) reached.add("run of a customer");
  if (log.some(({ action }) => action === "step_falls_back")) reached.add("step falls back");
  if (run.paid > run.budget / 2) reached.add("run pays most of its budget");
}
