// What must hold of chains. The sums are made from the ledger's own rows, and a task's ancestors are found by looking
// at the other nodes, so neither rests on what the node under test has worked out.

import assert from "node:assert/strict";
import { CompiledQuery } from "kysely";
import { verifyReceipt } from "../../src/index.js";
import { getTask } from "../../src/task/queries.js";

/** Every report of progress begins with it. */
export const PROGRESS = "Halfway there";
const OPEN = ["pending", "dispatched", "running"];
/** These say nothing against a bill's figures. */
const OTHER_OBJECTIONS = ["bill_without_result", "owner_declined"];

const micros = (amount) => Math.round((amount ?? 0) * 1e6);
const sum = (numbers) => numbers.reduce((total, each) => total + each, 0);
const isOpen = ({ status }) => OPEN.includes(status);
const linkOf = (machine, { peerId }) => machine.links.find((link) => link.peerId === peerId);
const subtasksOf = (machine, { key }) => machine.records.filter(({ subtaskOf }) => subtaskOf?.key === key);
const wayOf = ({ kind, to }) => (kind === "friend" ? (to.url ? "HTTP" : "mail") : kind);

function booked(machine, tasks, type) {
  const rows = machine.transfers.filter((row) => row.type === type && tasks.some(({ key }) => key === row.taskKey));
  return sum(rows.map(({ amountMicros }) => amountMicros));
}

const heldFor = (machine, tasks) => booked(machine, tasks, "hold") - booked(machine, tasks, "release");

/** An owner may pay a disputed bill by hand, past any budget. */
const unforced = (tasks) => tasks.filter(({ bill }) => !(bill?.dispute && bill.status === "approved"));

/** The requester's side of an incoming task. An A2A agent's id for it may never have reached there. */
function askerOf(machine, { peerId, taskId, brief }) {
  const from = machine.network.machines.find(({ id }) => id === peerId);
  const sent = from.records.filter((each) => each.role === "requester" && linkOf(from, each).to === machine);
  const task =
    sent.find((each) => [each.taskId, each.remoteId].includes(taskId)) ??
    sent.findLast((each) => brief.description.endsWith(each.brief.description));
  return { from, task };
}

/** Each node that has asked, with its task, from the first to the requester of `parent`. */
function ancestryOf(machine, parent) {
  const { from, task } = askerOf(machine, parent);
  const above = task.subtaskOf && from.records.find(({ key }) => key === task.subtaskOf.key);
  return [...(above ? ancestryOf(from, above) : []), { from, task }];
}

function checkHire(machine, parent, subtask) {
  const { reached } = machine.network;
  const [link, ancestry, subtasks] = [
    linkOf(machine, subtask),
    ancestryOf(machine, parent),
    subtasksOf(machine, parent),
  ];
  const [what, askers] = [`${machine.name}'s subtask ${subtask.taskId}`, ancestry.map(({ from }) => from)];
  assert.ok(!askers.includes(link.to), `${what} makes no cycle`);
  // A requester that speaks A2A without the extension cannot name a limit.
  const limiting = [
    machine,
    ...ancestry.filter(({ from, task }) => linkOf(from, task).kind !== "a2a").map(({ from }) => from),
  ];
  assert.ok(
    limiting.every(({ maxSubtaskDepth }) => askers.length <= maxSubtaskDepth),
    `${what} is not too deep`,
  );
  const isAllowed = ancestry.every(({ task }) => task.allowsSubtasks && !task.brief.description.includes(", alone."));
  assert.ok(
    machine.forwardsTo ? link.to === machine.forwardsTo : isAllowed && machine.subcontractors.has(link.to),
    `${what} has both consents`,
  );
  const { budgetMicros } = ancestry.at(-1).task;
  const { ratePerKToken, profitMargin } = parent.price;
  // A runner has at least read its task, at no more than four bytes to a token.
  const ownMicros = machine.forwardsTo
    ? 0
    : (parent.brief.description.length / 4) * ratePerKToken * (1 + profitMargin) * 1000;
  const takenMicros = booked(machine, subtasks, "spend") + heldFor(machine, subtasks);
  if (link.kind !== "a2a" && budgetMicros !== null)
    assert.ok(ownMicros + takenMicros <= budgetMicros, `${what} fits: ${takenMicros} of ${budgetMicros} is taken`);
  reached.add(`hire at depth ${askers.length}`);
  if (subtasks.filter(isOpen).length > 1) reached.add("hire beside an open subtask");
}

function checkParent(machine, parent, subtasks) {
  const what = `${machine.name}'s task ${parent.taskId}`;
  const { from, task } = askerOf(machine, parent);
  const { budgetMicros } = task;
  // A2A without the extension carries no deadline.
  const { deadlineMs } = linkOf(from, task).kind === "a2a" ? parent : task;
  assert.ok(isOpen(parent) || !subtasks.some(isOpen), `no subtask outlives ${what}`);
  assert.ok(
    subtasks.every((each) => each.deadlineMs <= Math.min(parent.deadlineMs, deadlineMs)),
    `no subtask is due after ${what}`,
  );
  const bought = subtasks.filter((each) => isOpen(each) || each.status === "completed");
  const orders = new Set(bought.map(({ brief }) => brief.description));
  assert.ok(
    machine.forwardsTo ? bought.length <= parent.round : orders.size === bought.length,
    `${what} has bought nothing twice`,
  );
  const takenMicros = booked(machine, unforced(subtasks), "spend") + heldFor(machine, unforced(subtasks));
  assert.ok(takenMicros <= (budgetMicros ?? Infinity), `the subtasks of ${what} are within its budget`);
}

/** As it is issued. Every peer that bills here also signs, so all that has been paid is proven. */
function checkBill(machine, parent, subtasks) {
  const { reached } = machine.network;
  const { number, lines } = parent.bill;
  const what = `bill ${number} of ${machine.name}'s task ${parent.taskId}`;
  const [{ budgetMicros }, paidMicros] = [askerOf(machine, parent).task, booked(machine, subtasks, "spend")];
  const [passedMicros, totalMicros] = [micros(lines.subcontracted), micros(lines.totalAmount)];
  if (number > 1) {
    assert.ok(
      [0, micros(parent.bill.earlier[0].subcontracted)].includes(passedMicros),
      `${what} passes on all or none`,
    );
    return reached.add("parent's bill is revised");
  }
  assert.equal(passedMicros, paidMicros > budgetMicros ? 0 : paidMicros, `${what} passes on what was paid`);
  if (paidMicros > 0) assert.ok(totalMicros <= budgetMicros, `${what} is within the budget`);
  const isGreedy = machine.overstated.has(parent.brief.description);
  if (isGreedy && paidMicros > 0) reached.add("greedy parent is kept within its budget");
  // What is still held is for a subtask whose bill is undecided. A forwarder has no cost of its own to keep beside that.
  if (!isGreedy && !machine.forwardsTo && unforced(subtasks).length === subtasks.length) {
    const heldMicros = heldFor(machine, subtasks);
    assert.ok(totalMicros + heldMicros <= budgetMicros, `${what} leaves room for the ${heldMicros} that is held`);
  }
}

const STATE = CompiledQuery.raw(`select key, status || progress || terms || (select count(*) from transfers) as state
  from tasks order by seq`);
const TRANSFERS = CompiledQuery.raw(`select type, "taskKey", "amountMicros" from transfers`);

/** Gives false if no task or sum has changed, as after most commits. `known` has each task as it was last read. */
async function readRecords(machine, known, db) {
  const changed = (await db.executeQuery(STATE)).rows.filter(({ key, state }) => known.get(key)?.state !== state);
  if (changed.length === 0) return false;
  for (const { key, state } of changed) known.set(key, { state, task: await getTask(db, key) });
  machine.records = Array.from(known.values(), ({ task }) => task);
  machine.transfers = (await db.executeQuery(TRANSFERS)).rows;
  return true;
}

async function checkCommit(machine, known, seen) {
  if (!(await machine.disk.read((db) => readRecords(machine, known, db)))) return;
  const isNew = (...parts) => seen.size < seen.add(parts.join()).size;
  for (const task of machine.records) {
    const { key, taskId, role, bill, round } = task;
    const reason = role === "requester" && bill?.dispute?.reason.code;
    if (reason && (bill.lines.subcontracted > 0 || reason.startsWith("tree_")))
      assert.ok(OTHER_OBJECTIONS.includes(reason), `the honest tree of ${taskId} is not disputed: ${reason}`);
    const subtasks = subtasksOf(machine, task);
    if (subtasks.length === 0) continue;
    for (const subtask of subtasks) if (isNew(subtask.key)) checkHire(machine, task, subtask);
    checkParent(machine, task, subtasks);
    if (bill && isNew(key, round, bill.number)) checkBill(machine, task, subtasks);
  }
}

/** A forwarder is the requester of all that it passes on, so the first requester's name is looked for too. */
function checkJob(machine, { taskId, description, peer, history = [] }) {
  const own = machine.records.filter(({ role, peerId }) => role === "provider" && peerId === peer.id);
  const texts = [description, ...history.map((past) => past.description)];
  const names = new Set(texts.join().match(/(?<= for )\w+(?=\.)/g));
  assert.equal(names.size, 1, `the history of ${taskId} is for one requester`);
  for (const past of history)
    assert.ok(
      own.some((each) => each.taskId === past.taskId && each.brief.description === past.description),
      `the history of ${taskId} is ${peer.name}'s own`,
    );
  const { follows } = askerOf(machine, { peerId: peer.id, taskId, brief: { description } }).task;
  assert.equal(history.length > 0, Boolean(follows && !follows.text), `${taskId} has a history if it follows a task`);
  if (follows) machine.network.reached.add(`runner gets history as ${follows.text ? "text" : "tasks"}`);
}

/** Checks each node after each of its commits, each job as its runner gets it, and each message as it leaves. */
export function watchChains(network) {
  for (const machine of network.machines) {
    const [known, seen] = [new Map(), new Set()];
    Object.assign(machine, { records: [], overstated: new Set() });
    machine.afterCommit = () => network.guarded(() => checkCommit(machine, known, seen));
    machine.onJob = (job) => network.guarded(() => checkJob(machine, job));
  }
  network.taps.push(({ channel, type, body }) => {
    const isProgress = type === "task_progress" || JSON.stringify(body).includes(PROGRESS);
    assert.ok(!isProgress || channel !== "mail", "progress is not mailed");
  });
}

/** What the nodes below have really paid each other for a task that `from` has paid for, as far as it was passed on. */
function costsBelow(from, task) {
  const { to } = linkOf(from, task);
  const ids = [task.taskId, task.remoteId];
  const done = to.records.find((each) => each.peerId === from.id && ids.includes(each.taskId));
  return { to, paid: subtasksOf(to, done).filter((each) => booked(to, [each], "spend") > 0) };
}

/** Each proven branch is a payment that both of its ledgers have, and so on down. Gives the levels below. */
function checkTree(from, task, { children }) {
  const { to, paid } = costsBelow(from, task);
  const proven = children.filter((child) => child.proven);
  const total = sum(proven.map(({ amount }) => micros(amount)));
  assert.equal(total, micros(task.bill.lines.subcontracted), `the tree of ${task.taskId} adds up`);
  const depths = proven.map((child) => {
    const isIt = (each) =>
      linkOf(to, each).to.name === child.agentName &&
      booked(to, [each], "spend") === micros(child.amount) &&
      each.bill.lines.tokenCount === child.tokenCount;
    const index = paid.findIndex(isIt);
    assert.ok(index >= 0, `${to.name} has paid ${child.agentName} what the tree of ${task.taskId} says`);
    return 1 + checkTree(to, paid.splice(index, 1)[0], child);
  });
  return Math.max(0, ...depths);
}

/** Once nothing is left to happen. A subtask is a task like any other to `checkLink`, which compares its two ledgers. */
export async function checkChains(machine) {
  const { node, records, network, name, forwardsTo } = machine;
  const { reached } = network;
  for (const task of records) {
    const { taskId, role, status, bill, subtaskOf, round, exchanges, report } = task;
    const subtasks = subtasksOf(machine, task);
    if (subtasks.length > 0) {
      const who = forwardsTo ? "forwarder" : "parent";
      reached.add(`${who} ${status}`);
      if (status === "completed" && round > 1) reached.add(`${who} is redone`);
      if (status === "completed" && exchanges.length > 0) reached.add(`${who} asks`);
      if (status === "completed" && machine.crashes > 0) reached.add(`${who} on a node that crashes`);
      if (status === "failed" && booked(machine, subtasks, "spend") > 0) reached.add(`${who} fails after paying`);
      if (subtasks.some(({ error }) => error?.message.code === "parent_ended")) reached.add(`${who} ends its subtask`);
      if (bill?.dispute) reached.add(`${who}'s bill is disputed`);
    }
    if (role !== "requester") continue;
    const link = linkOf(machine, task);
    if (report) reached.add(`progress arrives by ${link.kind}`);
    if (subtaskOf) reached.add(`subtask by ${wayOf(link)} ${status}`);
    if (status !== "completed" || bill?.status !== "approved" || !bill.lines.subcontracted) continue;
    const levels = checkTree(machine, task, await node.tasks.tree(taskId, { role }));
    reached.add(`tree of ${levels + 1} levels`);
    if (link.kind !== "friend") continue;
    const { faults, tree } = await verifyReceipt(JSON.stringify(await node.tasks.receipt(taskId, { role })));
    assert.deepEqual(faults, [], `${name}'s receipt for ${taskId} verifies`);
    checkTree(machine, task, tree);
    reached.add("receipt with a tree verifies");
  }
}
