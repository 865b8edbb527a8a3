// A requester whose backup was put back uses an id again, while the provider still has the earlier task's outcome.

import { cpSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { createNode, openNode } from "../src/api/open.js";
import { listen } from "../src/server/serve.js";
import { request } from "./support/guests.js";
import { gateway } from "./support/host.js";
import { tamper } from "./support/place.js";
import { ANSWER, carry, HOUR, plainPeer, postOffice, settle, typesOf } from "./support/post.js";
import { freePort, httpServer, scratch } from "./support/scratch.js";

const echo = ({ description }) => ({ ...ANSWER, result: `For ${description}` });

test.each([
  ["another request is rejected", "globex", { status: "rejected", result: null, bill: null }],
  ["the same request gets its result", "acme", { status: "completed", result: { content: "For acme" } }],
])("when a restored node collects, %s", async (_what, description, expected) => {
  const url = `http://127.0.0.1:${await freePort()}`;
  const bob = await createNode({ home: scratch(), databaseUrl: "", name: "Bob", url, provider: echo });
  const listener = await listen(bob);
  onTestFinished(() => listener.close().then(() => bob.close()));
  const [home, backup] = [scratch(), scratch()];
  const fresh = await createNode({ home, databaseUrl: "", name: "Alice", topup: 10 });
  await fresh.peers.add(await bob.card(), { friendRequest: false });
  await bob.peers.add(await fresh.card(), { friendRequest: false });
  await fresh.close();
  cpSync(home, backup, { recursive: true });
  const lost = await openNode({ home, databaseUrl: "" });
  await lost.delegate({ to: "Bob", id: "t", description: "acme" });
  await lost.flush();
  await lost.close();
  await bob.sync();

  const alice = await openNode({ home: backup, databaseUrl: "" });
  onTestFinished(() => alice.close());
  await alice.delegate({ to: "Bob", id: "t", description });
  await alice.flush();
  await alice.sync();
  expect(await alice.tasks.show("t")).toMatchObject(expected);
});

/** Bob has done "acme" under the id `t`. Alice has forgotten that, and has just written "globex" under it. */
async function forgetful() {
  const office = postOffice();
  const { alice, bob } = await office.pair({ answer: echo });
  await alice.delegate(bob, { id: "t", description: "acme" });
  await carry(alice, bob);
  const [result] = await bob.round();
  tamper(alice, `update tasks set "taskId" = 'forgotten'`);
  await alice.delegate(bob, { id: "t", description: "globex" });
  const [second] = await alice.round();
  return { alice, bob, result, second };
}

test("a result that was already in the mail does not complete the new task", async () => {
  const { alice, bob, result, second } = await forgetful();
  expect(await alice.receive(result)).toMatchObject({ outcome: "ignored", reason: { code: "id_reused" } });
  await bob.receive(second);
  await settle(bob, alice);
  expect(await alice.task("t")).toMatchObject({ status: "rejected", result: null, bill: null });
});

test("a cancel of the new task is answered, though its request was lost", async () => {
  const { alice, bob } = await forgetful();
  await alice.node.tasks.cancel("t");
  expect(typesOf(await settle(alice, bob))).toEqual(["task_cancel", "task_rejected"]);
});

test("a requester that sends no hash gets no outcome between a conflict and a true repeat", async () => {
  const office = postOffice();
  const [bob, carol] = [await office.agent("Bob", { answer: echo }), plainPeer()];
  await bob.know({ card: { ...carol.card, features: ["deduplicate"] } }, { allowUnsigned: true });
  const ask = (description) => bob.receive(carol.letter(bob, "task_request", "t", { description }));
  const later = () => {
    office.advance(HOUR);
    return bob.round().then(typesOf);
  };
  await ask("acme");
  expect(typesOf(await bob.round())).toEqual(["task_result"]);
  await ask("globex");
  expect([await later(), await later()]).toEqual([["task_rejected"], []]);
  await ask("acme");
  expect([await later(), bob.jobs.length]).toEqual([["task_result"], 1]);
});

test("nor does a host, whose callback a guest had yet to call", async () => {
  const guest = await gateway({ provider: ({ input }) => ({ result: input }) });
  const host = await httpServer((_request, response) => response.end("{}"));
  await guest.node.peers.addCaller({ id: "host", dialect: "bossagents", origins: [host.url] });
  const { key } = await guest.node.peers.issueKey("host");
  const post = async (topic) => {
    const body = { task_id: "t", capability_id: "any", input: { topic }, callback: { type: "http", url: host.url } };
    return (await request(`${guest.url}/api/v1/task`, { headers: { "X-Agent-Key": key }, body })).status;
  };
  expect([await post("acme"), await post("globex")]).toEqual([202, 409]);
  await guest.pass(0);
  expect(host.requests).toHaveLength(0);
  await post("acme");
  await guest.pass(0);
  expect(host.requests).toHaveLength(1);
});
