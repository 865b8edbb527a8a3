// Runs in which runners hire: who may hire whom, what is ordered, and what the runners do.

import { HOUR, MINUTE } from "../support/post.js";
import { PROGRESS, watchChains } from "./chain-checks.js";
import { chanceOf } from "./chance.js";
import { Machine } from "./machine.js";
import { newOrder, placeOrder } from "./orders.js";
import { addA2aAgent, befriend } from "./populate.js";

/** At the highest price that an owner sets. */
const TOKEN_PRICE = 0.000024;
const REFUSALS = `subtasks_not_allowed not_a_subcontractor subtask_cycle subtask_too_deep subtask_over_budget
  subtask_unfunded task_ended deadline_in_past no_question`.split(/\s+/);

/**
 * Alice asks Bob, who may hire Carol and Erin, an A2A agent. Carol may hire Dave, and in some runs Alice, which closes
 * a ring. In some, Dave asks Bob too, or Bob or Carol only forwards. A friend with no URL is reached by mail.
 */
export async function populateChain(network, home) {
  const { chance } = network;
  const forwarder = chance.odds(0.3) ? chance.oneOf(["Bob", "Carol"]) : null;
  const start = async (name, byHttp = chance.odds(0.5)) => {
    const gates = ["confirmBeforeSending", "confirmBeforeTaking", "confirmBeforePaying"];
    const maxSubtaskDepth = chance.odds(0.1) ? 1 : 5;
    // Only an owner disputes a parent's bill, and so has it revised.
    const oddsOf = (gate) => (name === "Alice" && gate === "confirmBeforePaying" ? 0.5 : 0.08);
    const settings = { maxSubtaskDepth, ...Object.fromEntries(gates.map((gate) => [gate, chance.odds(oddsOf(gate))])) };
    const machine = await Machine.start(network, home, name, { byHttp, settings, forwards: name === forwarder });
    return Object.assign(machine, { maxSubtaskDepth, subcontractors: new Set(), prepare: hiringRunner(machine) });
  };
  const [alice, bob, carol] = [await start("Alice"), await start("Bob"), await start("Carol")];
  const [dave, erin] = [await start("Dave"), await start("Erin", true)];
  const links = [];
  /** No chain travels by A2A without the extension, so only its first and last links are ever such. */
  const link = async (from, to, { odds = 0.25, way = null } = {}) => {
    const isA2a = to.url && chance.odds(odds);
    const made = isA2a
      ? [await addA2aAgent(network, from, to, false, way)]
      : await befriend(network, from, to, "friend");
    links.push(...made);
    return made[0];
  };
  const allow = async (hiring, odds) => {
    const { from, to, peerId } = hiring;
    if (from.forwards && !from.forwardsTo) {
      await from.node.setRunner({ kind: "forward", to: peerId });
      from.forwardsTo = to;
    } else if (chance.odds(odds)) {
      await from.node.peers.set(peerId, { subcontract: true });
      from.subcontractors.add(to);
    }
  };
  const plainly = () => (chance.odds(0.3) ? { protocolBinding: "JSONRPC", protocolVersion: "1.0" } : null);
  const firsts = [await link(alice, bob, { way: bob.forwards ? plainly() : null })];
  await allow(await link(bob, carol), 0.95);
  await allow(await link(bob, erin, { odds: 1, way: plainly() }), 0.85);
  await allow(await link(carol, dave), 0.85);
  if (firsts[0].kind !== "a2a" && chance.odds(0.6)) await allow(await link(carol, alice), 1);
  if (chance.odds(0.35)) firsts.push(await link(dave, bob));
  for (const machine of network.machines) machine.links = links.filter(({ from }) => from === machine);
  watchChains(network);
  return { links, firsts };
}

/** One task or two on each link, and their follow-ups. Two requesters choose the same id, which must not mix them up. */
export function planChains(network, firsts) {
  const { chance } = network;
  const [orders, sharedId] = [[], chance.uuid()];
  const plan = (link, more, atMs) => {
    const { from, peerId, kind } = link;
    const order = { ...link, ...newOrder(network, []), ...(atMs && { atMs }) };
    order.label = `${order.label} for ${from.name}.`;
    order.allowSubtasks = kind !== "a2a" && chance.odds(0.9);
    const options = {
      to: peerId,
      description: order.label,
      deadline: chance.odds(0.15) ? "15m" : "4d",
      budget: chance.oneOf([0.2, 1, 1]),
      review: chance.odds(0.25),
      allowSubtasks: order.allowSubtasks,
    };
    const onMade = ({ taskId }) => {
      if (network.tendsTo("cancelling") && chance.odds(0.6))
        from.command(({ tasks }) => tasks.cancel(taskId), chance.oneOf([10_000, MINUTE, HOUR]));
      if (!more.follow && chance.odds(firsts.length > 1 ? 0.7 : 0.3)) followUp(link, taskId);
    };
    const byLibrary = (given) => from.node.delegate({ ...given, ...more });
    placeOrder(order, { options, byLibrary, onMade });
    orders.push(order);
  };
  const followUp = (link, follow, pauseMs = 10 * MINUTE) =>
    network.after(pauseMs, async () => {
      const task = await link.from.risk(() => link.from.node.tasks.show(follow));
      if (!task || ["pending", "dispatched", "running"].includes(task.status)) followUp(link, follow, 3 * pauseMs);
      else plan(link, { follow }, network.nowMs + 1);
    });
  for (const link of firsts) plan(link, { id: sharedId });
  if (firsts.length === 1 && chance.odds(0.4)) plan(firsts[0], {});
  return orders;
}

/** What a runner asks for follows from its task alone, so that it asks for the same when it is started again. */
function planOf(machine, description) {
  const chance = chanceOf(`${machine.name} ${description}`);
  const peers = machine.links.filter(({ to }) => machine.subcontractors.has(to) || chance.odds(0.15));
  const isFirst = machine.name === "Bob";
  const isGreedy = chance.odds(isFirst ? 0.2 : 0.05);
  const hirees = peers.flatMap((link) => Array(isGreedy ? 3 : Number(chance.odds(isFirst ? 0.85 : 0.7))).fill(link));
  return {
    isGreedy,
    isAtOnce: isGreedy || chance.odds(0.6),
    isImpatient: chance.odds(0.15),
    followsUp: chance.odds(0.12),
    orders: hirees.map(({ peerId }, index) => {
      const allowSubtasks = chance.odds(isGreedy ? 0.3 : 0.9);
      return {
        to: peerId,
        description: `${description.match(/Work \S+ for \w+\./g).at(-1)} Part ${chance.uuid()} ${index}${allowSubtasks ? "" : ", alone"}.`,
        allowSubtasks,
        ...(isGreedy ? { budget: 0.25 } : chance.odds(0.2) && { budget: 0.05 }),
        ...(chance.odds(0.3) && { deadline: chance.oneOf(["10m", "9d"]) }),
      };
    }),
  };
}

/** Does what comes before a runner's outcome. Gives the tokens that it will claim. */
function hiringRunner(machine) {
  const { network } = machine;
  const { chance, reached } = network;
  return async (job, signal, task, strands) => {
    const { isGreedy, isAtOnce, isImpatient, followsUp, orders } = planOf(machine, job.description);
    const refused = (error) => {
      if (signal.aborted || !strands.isAlive() || strands.isLeft) return null;
      if (REFUSALS.includes(error.code)) reached.add(`runner is told ${error.code}`);
      else network.guarded(() => Promise.reject(error)).catch(() => {});
      return null;
    };
    const buy = async (order) => {
      let subtask = await task.hire(order);
      while (subtask.waitingFor === "input") {
        reached.add("subtask asks");
        subtask = await (chance.odds(0.85) ? task.answer(subtask.taskId, "That one.") : task.cancel(subtask.taskId));
      }
      if (!followsUp || order.follow || subtask.status !== "completed") return subtask;
      return buy({ ...order, description: `${order.description} Shorter.`, follow: subtask.taskId });
    };
    const works = orders.map((order) => () => buy(order).catch(refused));
    if (chance.odds(0.5)) await task.progress(`${PROGRESS} ${job.attempt}`);
    if (job.subtasks && orders.length > 0) reached.add("parent starts again with subtasks");
    if (isAtOnce && works.length > 1) await strands.together(works, isImpatient ? 1 : works.length);
    else for (const work of works) if (!signal.aborted) await work();
    signal.throwIfAborted();
    const { maxBudget, peers } = await task.peers();
    strands.isLeft = true;
    if (isGreedy) machine.overstated.add(job.description);
    if (isGreedy) return job.maxTokens;
    const leftTokens = peers.length > 0 ? Math.floor((1.2 * maxBudget) / TOKEN_PRICE) : job.maxTokens;
    return Math.max(Math.min(chance.between(1, 9000), leftTokens), 1);
  };
}
