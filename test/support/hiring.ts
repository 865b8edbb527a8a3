// Served nodes that hire each other by HTTP, and work that a test can hold up.

import { expect } from "vitest";
import { pair, served } from "./admin.js";
import { eventually } from "./scratch.js";

/** An answer that the default price makes `tokens` × 0.000012. */
export const using = (tokens, result = "Done.") => ({ result, usage: { totalTokens: tokens } });

/** A served node with funds, whose `work` can be changed, and whose jobs are kept. */
export async function worker(name, work = () => using(1000), options = {}) {
  const self = { work, jobs: [] };
  const provider = (job, signal, task) => {
    self.jobs.push(job);
    return self.work(job, task, signal);
  };
  return Object.assign(self, await served(name, { topup: 10, provider, ...options }));
}

export async function mayHire(hirer, hired) {
  if (!(await hirer.node.peers.list()).some(({ agentId }) => agentId === hired.id)) await pair(hirer, hired);
  await hirer.node.peers.set(hired.id, { subcontract: true });
}

/** Adds a node as an A2A agent, under the name that its card has. */
export async function addByA2a(caller, agent) {
  await agent.node.peers.addCaller({ id: `a2a-${caller.name}`, dialect: "a2a" });
  const { key } = await agent.node.peers.issueKey(`a2a-${caller.name}`);
  return (await caller.node.peers.add(agent.url, { credential: key })).agentId;
}

/** Alice may ask Bob, whose runner may hire Carol. */
export async function trio(bobsWork, carolsWork) {
  const [alice, bob, carol] = [await worker("Alice"), await worker("Bob", bobsWork), await worker("Carol", carolsWork)];
  await pair(alice, bob);
  await mayHire(bob, carol);
  return { alice, bob, carol };
}

export async function ask({ node }, order) {
  const { taskId } = await node.delegate({ description: "List the rivals.", ...order });
  return node.tasks.wait(taskId, { role: "requester" });
}

/** The code of the error that a call fails with. */
export const refusalOf = (call) =>
  call.then(
    () => "not refused",
    ({ code }) => code,
  );

/** Work that goes on until `open` is called. */
export function gate() {
  const self = {};
  self.opened = new Promise((open) => Object.assign(self, { open }));
  return self;
}

/** Every payment has been booked by its payee, nothing is held, and no money has been made or lost. */
export async function expectAgreement(...agents) {
  await eventually(async () => {
    const books = await Promise.all(agents.map(({ node }) => node.ledger.show()));
    expect(books.map(({ held }) => held)).toEqual(agents.map(() => 0));
    expect(books.reduce((sum, { balance }) => sum + balance, 0)).toBeCloseTo(10 * agents.length, 6);
  });
  for (const { node } of agents) expect(await node.ledger.verify()).toMatchObject({ ok: true });
}
