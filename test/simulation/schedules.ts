// A schedule that starts a task or a run while its host loses power, its owner steers it and the clock goes back.

import assert from "node:assert/strict";
import { HOUR, MINUTE } from "../support/post.js";
import { BARRED, newOrder } from "./orders.js";

const NAME = "routine";
const TIMINGS = [
  [{ every: "10m" }, 10 * MINUTE],
  [{ every: "1h" }, HOUR],
  [{ cron: "*/15 * * * *", tz: "Asia/Shanghai" }, 15 * MINUTE],
];
const ENDS = /^(task|workflow)_(completed|partial|failed|timeout|cancelled|rejected)$/;
const CANNOT_START = [...BARRED, "insufficient_balance", "price_over_budget"];

/** `links` are the host's own. Gives null if the schedule was refused. */
export async function planSchedule(host, links, customers) {
  const { network } = host;
  const { chance, reached } = network;
  const order = { ...newOrder(network, customers), from: host };
  const [[timing, intervalMs], { peerId: to }] = [chance.oneOf(TIMINGS), chance.oneOf(links)];
  const task = { to, description: order.label };
  const workflow = { name: order.label, steps: [{ id: "a", ...task }] };
  const work = chance.odds(0.5) ? task : { workflow };
  try {
    const options = { ...timing, ...work, customer: order.customer?.id, deadline: chance.oneOf(["25m", "4d"]) };
    Object.assign(order, { intervalMs, made: await host.node.schedules.add(NAME, options) });
  } catch (error) {
    if (host.business && CANNOT_START.includes(error.code)) return null;
    throw error;
  }
  if (chance.odds(0.3)) host.command(({ schedules }) => schedules.run(NAME), HOUR, CANNOT_START);
  if (chance.odds(0.2)) {
    const resume = () =>
      host.command(({ schedules }) => schedules.resume(NAME).then(() => order.isOver && stop()), HOUR);
    order.isInterrupted = true;
    host.command(({ schedules }) => schedules.pause(NAME).then(() => resume() ?? true), HOUR);
  }
  if (chance.odds(0.25)) {
    network.after(chance.between(10 * MINUTE, HOUR), () => {
      network.nowMs -= chance.between(MINUTE, 30 * MINUTE);
      reached.add("schedule's clock goes back");
    });
  }
  // It outlasts the faults and the last restart, and then stops, so that the run can come to rest.
  const stop = () => host.node.schedules.pause(NAME);
  network.after(network.calmAtMs - network.nowMs + 90 * MINUTE, () => {
    Object.assign(order, { isOver: true, stoppedAtMs: network.nowMs });
    return stop();
  });
  return order;
}

/** Of each start that was due, that all before it had ended. `log` is the whole audit log, oldest first. */
function checkNoOverlap(log) {
  const open = new Set();
  for (const { action, task_id: id, details } of log) {
    if (action === "schedule_fired") {
      if (details.due_at) assert.deepEqual([...open], [], `${id} overlaps nothing`);
      open.add(id);
    }
    if (open.has(id) && log.findLast((each) => each.task_id === id && ENDS.test(each.action))?.details === details)
      open.delete(id);
  }
}

/** Once nothing is left to happen. */
export async function checkSchedule({ from: host, label, made, intervalMs, stoppedAtMs, isInterrupted }) {
  const { node, network } = host;
  const log = (await node.audit.list({ limit: 1e6 })).reverse();
  const fired = log.filter(({ action }) => action === "schedule_fired");
  const started =
    made.kind === "task"
      ? host.tasks.filter((task) => task.role === "requester" && task.description === label).map(({ taskId }) => taskId)
      : (await node.workflows.list()).filter(({ title }) => title === label).map(({ runId }) => runId);
  assert.deepEqual(started.sort(), fired.map(({ task_id }) => task_id).sort(), "each firing starts one piece of work");
  const times = fired.filter(({ details }) => details.due_at);
  const firstMs = Date.parse(made.nextAt);
  for (const [index, { details, timestamp }] of times.entries()) {
    assert.ok(index === 0 || times[index - 1].details.due_at < details.due_at, `${details.due_at} fires once`);
    assert.ok(details.due_at <= timestamp, `${details.due_at} does not fire early`);
    if (!isInterrupted) assert.equal((Date.parse(details.due_at) - firstMs) % intervalMs, 0, "its times do not drift");
  }
  checkNoOverlap(log);
  const { history } = await node.schedules.show(NAME);
  const due = history.filter(({ dueAt }) => dueAt);
  if (!isInterrupted && history.length < 30)
    assert.equal(
      due.reduce((sum, { count, missed }) => sum + count + missed, 0),
      Math.ceil((stoppedAtMs - firstMs) / intervalMs),
      "each of its times was started, skipped, failed or missed",
    );
  for (const { outcome, missed, dueAt } of history) {
    network.reached.add(`schedule ${dueAt ? outcome : "started by hand"}`);
    if (missed > 0) network.reached.add("schedule runs once for several times");
  }
  if (times.length > 0 && host.crashes > 0)
    network.reached.add(`schedule starts a ${made.kind} on a node that crashes`);
}
