// A task that names a capability and no peer, among agents that may be broken.

import { expect, test } from "vitest";
import { KEY, sdkAgent } from "./support/a2a.js";
import { acknowledge, callBack, completed, failed, httpGuest } from "./support/guests.js";
import { freePort } from "./support/scratch.js";
import { hostOf } from "./support/workflow.js";

const works = (task, response) => response.end(JSON.stringify(completed(task)));
const fails = (code, more) => (task, response) => response.end(JSON.stringify(failed(task, code, more)));
const status = (code) => (_task, response) => response.writeHead(code).end();

/** Of equals, the one that was added first is chosen. */
async function pool(...answers) {
  const guests = [];
  for (const [index, answer] of answers.entries()) guests.push(await httpGuest(`g${index}`, answer ?? undefined));
  for (const [index, answer] of answers.entries())
    if (answer === null) guests[index].card.endpoint.url = `http://127.0.0.1:${await freePort()}/`;
  const host = await hostOf([]);
  for (const { card } of guests) {
    await host.node.peers.add(card);
    host.skip(1);
  }
  const outcome = async (id) => {
    const { status, counterpartyId } = await host.task(id);
    return `${status} at ${counterpartyId}`;
  };
  return { ...host, guests, outcome, counts: () => guests.map(({ tasks }) => tasks.length) };
}

test.each([
  ["cannot be reached", null],
  ["says that it has failed", fails("INTERNAL_ERROR")],
  ["answers 500", status(500)],
  ["answers 503", status(503)],
  ["refuses our key", status(401)],
])("a task moves at once from an agent that %s", async (_how, broken) => {
  const host = await pool(broken, works);
  const id = await host.dispatch();
  expect(await host.outcome(id)).toBe("completed at g1");
  const log = (await host.node.audit.list({ task: id }))
    .reverse()
    .filter(({ action }) => /^task_(failed|moved|completed)/.test(action));
  expect(log.map(({ action, agent_id }) => `${action} ${agent_id}`)).toEqual([
    "task_failed g0",
    "task_moved g1",
    "task_completed g1",
  ]);
  expect((await host.node.tasks.list({ peer: "g1" })).map(({ retries }) => retries)).toEqual([1]);
});

test.each([
  ["its peer was named", fails("INTERNAL_ERROR"), { to: "g0" }],
  ["it may not be retried", fails("INTERNAL_ERROR"), { maxRetries: 0 }],
  ["its input is at fault", fails("INVALID_INPUT"), {}],
  ["the agent says that another try is no use", fails("INTERNAL_ERROR", { retryable: false }), {}],
  ["the answer was lost", (_task, response) => response.destroy(), {}],
  ["the answer cannot be read", (_task, response) => response.writeHead(202).end("<p>Accepted</p>"), {}],
  ["a proxy gave up waiting", status(504), {}],
])("a task stays where it is if %s", async (_why, broken, order) => {
  const host = await pool(broken, works);
  const id = await host.dispatch(order);
  for (const seconds of [30, 60]) await host.pass(seconds);
  expect([await host.outcome(id), host.counts()[1]]).toEqual(["failed at g0", 0]);
});

test("one that its agent may have stays there, whatever becomes of later dispatches, and takes that agent's result", async () => {
  const host = await pool(
    (task, response, count) => (count === 1 ? response.destroy() : status(503)(task, response)),
    works,
  );
  const id = await host.dispatch();
  await host.pass(30);
  const [first] = host.guests[0].tasks;
  await callBack(first, completed(first));
  expect([await host.outcome(id), host.counts()]).toEqual(["completed at g0", [2, 0]]);
});

test("the agent that a task has left can neither answer it nor read its data", async () => {
  const host = await pool(acknowledge, acknowledge);
  const id = await host.dispatch();
  const [first] = host.guests[0].tasks;
  await callBack(first, failed(first));
  await host.node.flush();
  const [second] = host.guests[1].tasks;
  for (const from of [first.to, second.to, null])
    expect((await callBack(first, completed(first, { summary: "late" }, { from }))).status).toBe(401);
  await callBack(second, completed(second, { summary: "second" }));
  expect((await host.task(id)).output).toEqual({ summary: "second" });
});

test("nor can it once a retry is due that takes the task elsewhere", async () => {
  const host = await pool(fails(), fails());
  const id = await host.dispatch();
  host.skip(60);
  const [late] = host.guests[1].tasks;
  await callBack(late, completed(late));
  expect(await host.outcome(id)).toBe("pending at g0");
});

test("a task that leaves one agent's queue is sent to the next at once", async () => {
  const host = await pool(
    (_task, response, count) => (count === 1 ? response.destroy() : acknowledge(null, response)),
    works,
  );
  const id = await host.dispatch();
  for (const _slot of [1, 2, 3]) await host.dispatch({ to: "g0" });
  await host.pass(30);
  const [first] = host.guests[0].tasks;
  await callBack(first, failed(first, "AUTH_FAILED"));
  await host.node.flush();
  expect(await host.outcome(id)).toBe("completed at g1");
});

test("an agent that hangs costs only the tasks that it was sent, and its queue goes to the other", async () => {
  const host = await pool(acknowledge, works);
  const forEach = Array.from({ length: 16 }, (_, index) => `${index}`);
  const run = await host.run({
    steps: [{ id: "each", capability: "web-search", forEach, tolerate: 5, input: { topic: `\${item}` } }],
  });
  for (const seconds of [120, 120]) await host.pass(seconds);
  expect((await host.after(run)).status).toBe("completed");
  expect(host.counts()).toEqual([5, 11]);
});

test("when all have failed it, each retry waits and picks again, within its one count", async () => {
  const host = await pool(
    (task, response, count) => (count === 1 ? fails()(task, response) : works(task, response)),
    fails(),
  );
  const id = await host.dispatch();
  expect([await host.outcome(id), host.counts()]).toEqual(["pending at g1", [1, 1]]);
  await host.pass(60);
  expect([await host.outcome(id), host.counts()]).toEqual(["completed at g0", [2, 1]]);
});

test("a task moves only to an agent that may work for its customer, and the owner who confirmed it is asked again", async () => {
  const { node, ...host } = await pool(fails(), works, works);
  await node.customers.add("acme");
  for (const peer of ["g0", "g2"]) await node.customers.bind("acme", peer);
  await node.config.set("confirmBeforeSending", true);
  const id = await host.dispatch({ customer: "acme" });
  for (const counts of [
    [1, 0, 0],
    [1, 0, 1],
  ]) {
    await node.approvals.approve((await node.approvals.list())[0].id);
    await node.flush();
    expect(host.counts()).toEqual(counts);
  }
  expect(await host.outcome(id)).toBe("completed at g2");
});

test("an agent that keeps failing is rested for a growing time and tried again, unless it is the only one", async () => {
  let isBroken = false;
  const host = await pool((task, response) => (isBroken ? fails() : works)(task, response), works);
  // Its standing alone would keep it the first choice.
  for (let count = 0; count < 20; count++) await host.node.tasks.rate(await host.dispatch({ to: "g0" }), 5);
  isBroken = true;
  const sentAfter = async (seconds) => {
    host.skip(seconds);
    const [before] = host.counts();
    expect(await host.outcome(await host.dispatch())).toMatch(/^completed/);
    return host.counts()[0] - before;
  };
  const tries = [];
  for (const seconds of [0, 0, 0, 0, 59, 1, 119, 1, 239]) tries.push(await sentAfter(seconds));
  expect(tries).toEqual([1, 1, 1, 0, 0, 1, 0, 1, 0]);
  expect(Date.parse((await host.node.peers.show("g0")).standing.restingUntil)).toBe(host.nowMs() + 1000);
  await host.node.peers.remove("g1");
  isBroken = false;
  expect(await sentAfter(0)).toBe(1);
  expect((await host.node.peers.show("g0")).standing.restingUntil).toBeNull();
});

test("every item of a list is done though one of two agents is broken, and its step names the one that did it", async () => {
  const host = await pool(null, works);
  const run = await host.run({
    steps: [{ id: "each", capability: "web-search", forEach: [..."abcdefghij"], input: { topic: `\${item}` } }],
  });
  expect([run.status, run.partial, host.counts()]).toEqual(["completed", false, [0, 10]]);
  expect(new Set(run.steps[0].list.items.map(({ agentId }) => agentId))).toEqual(new Set(["g1"]));
});

test.each(["fails", "is down"])("an A2A agent that %s hands over to another kind of agent", async (how) => {
  const failing = (turn) => {
    turn.begin();
    turn.status("FAILED", "No.");
  };
  const agent = await sdkAgent(failing, {
    card: { skills: [{ id: "web-search", name: "Search", description: "", tags: [] }] },
  });
  const host = await pool();
  const { agentId } = await host.node.peers.add(agent.url, { credential: KEY });
  if (how === "is down") await host.node.peers.set(agentId, { gatewayUrl: `http://127.0.0.1:${await freePort()}/` });
  const { taskId, counterpartyId } = await host.order();
  const guest = await httpGuest("guest", works);
  await host.node.peers.add(guest.card);
  const task = await host.node.tasks.wait(taskId, { timeout: 10 });
  expect([counterpartyId, task.status, task.counterpartyId, guest.tasks.length]).toEqual([
    agentId,
    "completed",
    "guest",
    1,
  ]);
  await host.pass(3600);
  expect(await host.node.status()).toMatchObject({ approvals: 0, outbox: { waiting: 0 } });
});
