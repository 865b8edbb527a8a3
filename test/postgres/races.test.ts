// Three instances race on one account, allowance, run, guest or message. SEEDS=7 or SEEDS=1-200 runs those seeds.
// A seed fixes the choices and the delays, but not the machine's timing, so a failure may take several runs to repeat.

import { EventEmitter, once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { BILLING } from "../support/a2a-server.js";
import { eventually } from "../support/scratch.js";
import { checkRace, micros, sum } from "./races-checks.js";
import { startRace, times } from "./races-cluster.js";
import { billFor, callerOf, friendOf, guestOf, lettersOf, mailed, messageOf, RESULT } from "./races-peers.js";

const [FIRST, LAST = FIRST] = (process.env.SEEDS || "1").split("-").map(Number);
const SEEDS = Array.from({ length: LAST - FIRST + 1 }, (_, index) => FIRST + index);

const many = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const stateOf = (task) => task?.status.state.replace("TASK_STATE_", "");
const NAMES = ["Carol", "Dave", "Erin"];

/** The friends differ, so that nothing but the account is shared. */
async function account(race) {
  const { node, chance, attempt } = race;
  const gate = new EventEmitter();
  const opened = once(gate, "open");
  for (const name of NAMES) await friendOf(race, name, () => opened.then(() => sleep(chance.between(0, 100))));
  const order = (index) => (at) =>
    attempt(at.node.delegate({ to: NAMES[index % 3], description: "x", budget: 1 }), "insufficient_balance");
  const moved = [4.8];
  await node.ledger.topup(4.8);
  const held = (await race.together(many(9, order))).filter(Boolean);
  expect.soft(held, "the funds cover four holds").toHaveLength(4);

  gate.emit("open");
  const move = (verb, amount) => async (at) => {
    if (await attempt(at.node.ledger[verb](amount), "withdrawal_too_large"))
      moved.push(verb === "topup" ? amount : -amount);
  };
  for (let wave = 0; wave < 2; wave++) {
    const { taskId } = chance.oneOf(held);
    const cancel = (at) => attempt(at.node.tasks.cancel(taskId), "task_ended");
    const owners = [move("topup", chance.between(2, 3)), move("withdraw", 1), move("withdraw", 1), cancel];
    held.push(...(await race.together([...many(4, order), ...owners])).slice(0, 4).filter(Boolean));
  }
  await race.settle();
  const tasks = await node.tasks.list();
  const paid = tasks.filter(({ status }) => status === "completed").length * micros(billFor(1).totalAmount);
  expect.soft(tasks, "each order that was taken is a task, and no other").toHaveLength(held.length);
  expect.soft(micros((await node.ledger.show()).balance), "the balance adds up").toBe(micros(sum(moved)) - paid);
}

/** Each wave has room for a task and a half, and three ask. A runner uses all that it is allowed. */
const allowance = (setting, ofOneWave, callerCount) => async (race) => {
  const callers = await times(callerCount, (index) => callerOf(race, `caller-${index}`));
  race.work = ({ maxTokens }) => race.jitter().then(() => ({ result: "Done", usage: { totalTokens: maxTokens } }));
  for (let wave = 1; wave <= 2; wave++) {
    await race.on(wave).node.config.set(setting, wave * ofOneWave);
    const tasks = await race.together(
      many(3, (index) => (at) => callers[index % callerCount].send(at, messageOf(0.12))),
    );
    expect.soft(sum(race.jobs.map(({ maxTokens }) => maxTokens)), "the allowance is kept").toBe(wave * 15_000);
    expect.soft(tasks.map(stateOf).sort(), "the third is rejected").toEqual(["COMPLETED", "COMPLETED", "REJECTED"]);
  }
};

async function runners(race) {
  const most = race.chance.between(1, 2);
  await race.node.config.set("maxConcurrentTasks", most);
  const callers = await times(3, (index) => callerOf(race, `caller-${index}`));
  let running = 0;
  race.work = async () => {
    expect.soft(++running, "no more runners than maxConcurrentTasks").toBeLessThanOrEqual(most);
    await sleep(race.chance.between(40, 80));
    running--;
    return "Done";
  };
  const tasks = await race.together(many(6, (index) => (at) => callers[index % 3].send(at)));
  expect.soft(tasks.map(stateOf), "each has its turn").toEqual(Array(6).fill("COMPLETED"));
}

/** A fan and its join, whose friends answer on the same beat. The budget has room for three of the fan's holds at once. */
async function startFan(race) {
  let beat = null;
  const onTheBeat = () => (beat ??= sleep(80).then(() => (beat = null)));
  for (const name of NAMES) await friendOf(race, name, onTheBeat);
  await race.node.ledger.topup(100);
  const fan = many(5, (index) => ({ id: `s${index}`, to: NAMES[index % 3], description: "x", budget: 0.1 }));
  const join = { id: "join", to: "Carol", description: "x", needs: fan.map(({ id }) => id) };
  for (const step of fan.slice(3)) delete step.budget;
  return (await race.on(0).node.workflows.run({ budget: 0.6, steps: [...fan, join] })).runId;
}

async function fan(race) {
  const runId = await startFan(race);
  await race.settle();
  const { status, tasks } = await race.node.workflows.show(runId);
  expect.soft([status, tasks.length], "the run is completed, with a task for each step").toEqual(["completed", 6]);
}

async function steeredFan(race) {
  const { node, attempt } = race;
  const runId = await startFan(race);
  const retry = (at) => attempt(at.node.workflows.retry(runId), "nothing_to_retry", "step_bill_open");
  await sleep(race.chance.between(50, 250));
  await race.everywhere((at) => attempt(at.node.workflows.cancel(runId), "run_ended"));
  const retried = await race.everywhere(retry);
  await race.settle();
  // A bill that crossed the cancel is disputed, and stands in the way of a retry until the owner has decided.
  for (const { id } of await node.approvals.list()) await node.approvals.deny(id);
  retried.push(...(await race.everywhere(retry)));
  await race.settle();
  const { status, tasks } = await node.workflows.show(runId);
  const done = tasks.filter((task) => task.status === "completed");
  expect.soft(retried.filter(Boolean).length, "one retry is taken").toBeLessThanOrEqual(1);
  expect.soft([status, done.length], "the run is completed, and each step was bought once").toEqual(["completed", 6]);
}

/** In each wave all open tasks end while another is ordered. Every slot must then be filled, if a task wants it. */
async function slots(race) {
  const guests = [await guestOf(race, "scout", 1), await guestOf(race, "ranger", 2)];
  const unfinished = new Map(guests.map((guest) => [guest, 0]));
  const ask = (guest) => {
    unfinished.set(guest, unfinished.get(guest) + 1);
    return { to: guest.id, input: { topic: "x" } };
  };
  // A task with an id of its own does not wait for the counter, which would hide a race for the slot.
  const order = (guest) => (at) => at.node.delegate({ ...ask(guest), id: race.chance.uuid() });
  const run = (at) => at.node.workflows.run({ steps: guests.map((guest) => ({ id: guest.id, ...ask(guest) })) });
  const crowded = race.chance.oneOf(guests);
  await race.together(many(3, () => order(crowded)));
  await race.together([run, run]);
  for (let wave = 0; sum([...unfinished.values()]) > 0; wave++) {
    const actions = [];
    for (const [guest, count] of unfinished) {
      const due = Math.min(count, guest.slots);
      await eventually(() => expect(guest.open.size, "no task waits beside a free slot").toBeGreaterThanOrEqual(due));
      unfinished.set(guest, count - guest.open.size);
      actions.push(...[...guest.open].map((task) => (at) => guest.finish(at, task)));
      if (wave === 1 || wave === 2) actions.push(order(guest));
    }
    await race.together(actions);
  }
  await race.settle();
  const sent = guests.flatMap(({ tasks }) => tasks.map(({ task_id }) => task_id));
  const done = (await race.node.tasks.list({ status: "completed" })).map(({ taskId }) => taskId);
  expect.soft([sent.length, sent.sort()], "each task is sent once, and completed").toEqual([11, done.sort()]);
}

async function repeats(race) {
  const { node } = race;
  const [carol, caller] = [await friendOf(race, "Carol"), await callerOf(race, "acme")];
  const thrice = (action) => race.together(many(3, () => action));
  const hear = (type, taskId, payload) => thrice((at) => carol.say(at, type, taskId, payload));
  const bill = billFor(0.12);
  race.work = () => ({ result: "Done", usage: { totalTokens: bill.tokenCount } });
  await node.ledger.topup(1);

  await thrice((at) => at.node.delegate({ id: "ours", to: "Carol", description: "x", budget: 0.12 }));
  await mailed(race, "task_request", "ours");
  await Promise.all([hear("task_result", "ours", RESULT), hear("bill", "ours", bill)]);
  await mailed(race, "bill_approved", "ours");

  await hear("task_request", "theirs", { title: "x", budgetLimit: 1 });
  await mailed(race, "task_result", "theirs");
  await hear("bill_approved", "theirs", { approvedAmount: bill.totalAmount });

  const message = messageOf(1);
  const tasks = await thrice((at) => caller.send(at, message));
  expect.soft(new Set(tasks.map((task) => task?.id)).size, "one message id is one task").toBe(1);
  const approval = { id: tasks.find(Boolean).id, decision: "approved", billNumber: 1, amount: bill.totalAmount };
  const decided = await thrice((at) => caller.call(at, "DecideBill", approval));
  const statuses = decided.map(({ result }) => result?.task.metadata[BILLING].bill.status);
  expect.soft(statuses, "each approval is answered").toEqual(Array(3).fill("approved"));

  expect
    .soft([(await node.tasks.list()).length, race.jobs.length], "three tasks, and two are ours to run")
    .toEqual([3, 2]);
  expect.soft(lettersOf(race, "bill_approved", "ours"), "Carol is told of one payment").toHaveLength(1);
  expect.soft(await node.ledger.show(), "each is paid once").toMatchObject({ totalSpent: 0.12, totalEarned: 0.24 });
}

/** Either may win. Whoever was told that the cancel did must find the task cancelled, on either side of it. */
async function cancels(race) {
  const { node } = race;
  const [carol, caller] = [await friendOf(race, "Carol"), await callerOf(race, "acme")];
  const finishes = new Map();
  race.work = ({ description }) => new Promise((resolve) => finishes.set(description, () => resolve("Done")));
  await node.ledger.topup(10);
  const expected = new Map();
  for (let round = 0; round < 2; round++) {
    const { taskId } = await node.delegate({ to: "Carol", description: "x", budget: 1 });
    await mailed(race, "task_request", taskId);
    const [cancelled] = await race.together([
      (at) => race.attempt(at.node.tasks.cancel(taskId), "task_ended"),
      (at) => carol.say(at, "task_result", taskId, { ...RESULT, bill: billFor(1) }),
    ]);
    expected.set(taskId, cancelled ? "cancelled" : "completed");

    const message = messageOf(1);
    const { id } = await caller.send(race.on(round), message, { returnImmediately: true });
    await eventually(() => expect(finishes.has(message.messageId), "the runner starts").toBe(true));
    const [{ result }] = await race.together([
      (at) => caller.call(at, "CancelTask", { id }),
      () => sleep(race.chance.between(0, 20)).then(finishes.get(message.messageId)),
    ]);
    expected.set(race.jobs.at(-1).taskId, stateOf(result) === "CANCELED" ? "cancelled" : "completed");
  }
  await race.settle();
  const found = new Map((await node.tasks.list()).map(({ taskId, status }) => [taskId, status]));
  expect.soft(found, "a task ends as its canceller was told").toEqual(expected);
}

/** Every instance has just used what is changed, so one that remembers it would be found out. */
async function changes(race) {
  const { node, attempt } = race;
  const [caller, busy] = [await callerOf(race, "acme"), await callerOf(race, "busy")];
  const [oldKey, tokens] = [caller.key, race.chance.between(2000, 9000)];
  await race.everywhere((at) => caller.send(at));
  race.inBackground(race.everywhere((at) => busy.send(at)));
  const [{ key }] = await race.together([
    (at) => at.node.peers.issueKey("acme"),
    (at) => at.node.peers.set("acme", { notes: "Changed" }),
    (at) => at.node.config.set("maxTokensWithoutBudget", tokens),
    (at) => at.node.config.set("description", "Changed"),
  ]);
  // A read comes first: it takes no lock, and a write might bring the instance up to date.
  for (const call of [
    ["ListTasks", {}],
    ["SendMessage", { message: messageOf() }],
  ]) {
    const refused = await race.everywhere((at) => caller.call(at, ...call, oldKey));
    expect.soft(refused, "every instance refuses the old key at once").toMatchObject(Array(3).fill({ status: 401 }));
  }
  caller.key = key;
  const messages = many(3, () => messageOf());
  await race.everywhere((at, index) => attempt(caller.send(at, messages[index])));
  const allowed = messages.map(({ messageId }) => race.jobs.find((job) => job.description === messageId)?.maxTokens);
  expect.soft(allowed, "every instance goes by the new setting at once").toEqual(Array(3).fill(tokens));
  const kept = [(await node.peers.show("acme")).notes, await node.config.get("description")];
  expect.soft(kept, "no change undoes another").toEqual(["Changed", "Changed"]);

  // Nobody answers these, so a task that slips past the block stays open.
  await friendOf(race, "Carol");
  await node.ledger.topup(10);
  const order = (at) => attempt(at.node.delegate({ to: "Carol", description: "x" }), "peer_blocked");
  await race.together([(at) => at.node.peers.set("Carol", { trustLevel: "blocked" }), order, order]);
  expect.soft((await node.ledger.show()).held, "a block cancels every order that it does not refuse").toBe(0);
}

const SCENARIOS = {
  "holds, payments, cancels, top-ups and withdrawals on one account": account,
  "callers on the node's allowance": allowance("maxTokensPerDay", 15_000, 3),
  "one caller on its allowance": allowance("maxTokensPerPeerPerDay", 15_000, 1),
  "one caller on its balance": allowance("maxPeerBalance", 0.18, 1),
  "tasks for the node's runners": runners,
  "steps that share a budget and end together": fan,
  "a run that is cancelled and retried in the middle": steeredFan,
  "runs and tasks for a guest's slots": slots,
  "one message to every instance": repeats,
  "a cancel and a result": cancels,
  "tasks and changes to settings, keys and peers": changes,
};

describe.each(SEEDS)("SEEDS=%i", (seed) => {
  test.each(Object.entries(SCENARIOS))("%s", async (name, scenario) => {
    const race = await startRace(`${seed} ${name.length}`, { byMail: scenario !== slots });
    await race.attempt(scenario(race).then(race.settle));
    await checkRace(race);
  });
});
