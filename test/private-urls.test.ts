// A URL that a peer has chosen never leads into this machine or its network, unless the owner says so.

import dns from "node:dns";
import { once } from "node:events";
import { createServer } from "node:net";
import { expect, onTestFinished, test, vi } from "vitest";
import { createNode, serve } from "../src/index.js";
import { cardOf } from "./support/guests.js";
import { gateway } from "./support/host.js";
import { newPlace } from "./support/place.js";
import { ANSWER, carry, postOffice, settle } from "./support/post.js";
import { eventually, freePort, httpServer } from "./support/scratch.js";

/** Every name is at 127.0.0.1. Gives the names that were looked up. */
function resolveToLoopback() {
  const names = [];
  const { lookup } = dns;
  const spy = vi.spyOn(dns, "lookup").mockImplementation((name, ...rest) => {
    names.push(name);
    lookup("127.0.0.1", ...rest);
  });
  onTestFinished(() => spy.mockRestore());
  return names;
}

/** Alice's node as a process that has HTTP and no mail. */
const overHttp = (alice) => alice.twin({ channels: undefined });

const ROUTE = "/agent-network/v1";

test.each(["http://127.0.0.1:9", "http://localhost:9", "http://[::1]:9", "http://0x7f.1:9"])(
  "a signed card that moves to %s waits for the owner",
  async (url) => {
    const { alice, bob } = await postOffice().pair();
    await bob.node.config.set("url", url);
    await carry(bob, alice);
    const [approval, ...others] = await alice.approvals();
    expect([approval?.kind, others, (await alice.node.peers.show("Bob")).gatewayUrl]).toEqual(["card", [], null]);
    expect(approval.question).toMatch(/^Take the new card of Bob\? .*private network/);
    await alice.node.approvals.approve(approval.id);
    expect((await alice.node.peers.show("Bob")).gatewayUrl).toBe(new URL(url).origin + ROUTE);
  },
);

test("a private URL that the owner approved is called, and later cards that keep it ask nothing", async () => {
  const { alice, bob } = await postOffice().pair();
  const server = await httpServer((_request, response) => response.end());
  await bob.node.config.set("url", server.url);
  await carry(bob, alice);
  await alice.node.approvals.approve((await alice.approvals())[0].id);
  await bob.node.config.set("description", "Faster.");
  await settle(bob, alice);
  await alice.delegate(bob);
  await (await overHttp(alice)).flush();
  expect([await alice.approvals(), server.requests.length]).toEqual([[], 1]);
});

test("a name on a signed card is judged when connecting, until the owner gives that URL", async () => {
  const { alice, bob } = await postOffice().pair();
  const server = await httpServer((_request, response) => response.end());
  const [names, url] = [resolveToLoopback(), server.url.replace("127.0.0.1", "bob.test")];
  await bob.node.config.set("url", url);
  await settle(bob, alice);
  await bob.node.config.set("description", "Faster.");
  await settle(bob, alice);
  const taskId = await alice.delegate(bob);
  const node = await overHttp(alice);
  expect(await node.flush()).toMatchObject([{ code: "url_not_public", message: expect.stringContaining(url + ROUTE) }]);
  expect([server.requests, names, (await alice.task(taskId)).status]).toEqual([[], ["bob.test"], "pending"]);

  await node.setPassphrase("correct horse");
  await expect(alice.node.peers.set("Bob", { gatewayUrl: url + ROUTE })).rejects.toMatchObject({
    code: expect.stringMatching(/^passphrase/),
  });
  await (await alice.twin({ passphrase: "correct horse" })).peers.set("Bob", { gatewayUrl: url + ROUTE });
  expect([await node.flush(), server.requests.length]).toEqual([[], 1]);
});

test("an invite does not let its bearer name a private URL", async () => {
  const office = postOffice();
  const [alice, bob] = [await office.agent("Alice"), await office.agent("Bob", { url: "http://127.0.0.1:9" })];
  await bob.accept(alice, (await alice.node.invite()).invite);
  await carry(bob, alice);
  const [approval] = await alice.approvals();
  expect([approval?.kind, await alice.node.peers.list()]).toEqual(["friend", []]);
  expect(approval.reason).toContain("http://127.0.0.1:9");
  await alice.node.approvals.approve(approval.id);
  expect(await alice.node.peers.list()).toMatchObject([{ gatewayUrl: `http://127.0.0.1:9${ROUTE}` }]);
});

test("two nodes on one machine pair by an invite, and nobody is asked", async () => {
  const [alice, bob] = await Promise.all(
    ["Alice", "Bob"].map(async (name) => {
      const url = `http://127.0.0.1:${await freePort()}`;
      const node = await createNode({ ...newPlace(), name, url, topup: 10, provider: () => ANSWER });
      const server = await serve(node);
      onTestFinished(() => server.close().then(() => node.close()));
      return node;
    }),
  );
  await alice.peers.add((await bob.invite()).invite);
  await eventually(async () => expect(await bob.messages.list()).toMatchObject([{ state: "sent" }, {}]));
  expect(await bob.approvals.list()).toEqual([]);
});

test("an A2A card that is read again cannot point from its own host to a private one", async () => {
  resolveToLoopback();
  const inner = await httpServer((_request, response) => response.writeHead(503).end());
  let endpoint = "";
  const outer = await httpServer(({ body }, response) =>
    body
      ? response.writeHead(503).end()
      : response.end(
          JSON.stringify({
            name: "Scout",
            supportedInterfaces: [{ url: endpoint, protocolBinding: "JSONRPC", protocolVersion: "1.0" }],
          }),
        ),
  );
  const given = outer.url.replace("127.0.0.1", "scout.test");
  const node = await createNode({ ...newPlace(), lang: "en", name: "Alice" });
  onTestFinished(() => node.close());
  const codes = [];
  for (endpoint of [`${given}/rpc`, `${inner.url}/rpc`, inner.url.replace("127.0.0.1", "inner.test")]) {
    const { agentId } = await node.peers.add(given);
    const { taskId } = await node.delegate({ to: agentId, description: "List them." });
    codes.push((await node.flush()).map(({ code }) => code));
    await node.tasks.cancel(taskId);
  }
  // Loopback on a card from another machine means that machine.
  expect([codes.map(([code]) => code), inner.requests]).toEqual([["http_status", "http_status", "url_not_public"], []]);
});

test.each([
  [
    "approving its friend request",
    async (alice, bob) => {
      await bob.node.peers.add(alice.card);
      await carry(bob, alice);
      await alice.node.approvals.approve((await alice.approvals())[0].id);
    },
  ],
  ["pasting its card", (alice, bob) => alice.know(bob)],
  ["pasting its invite", async (alice, bob) => alice.node.peers.add((await bob.node.invite()).invite)],
])("%s does not vet a friend's name, and its card does not undo the owner's word", async (_how, befriend) => {
  const server = await httpServer((_request, response) => response.end());
  resolveToLoopback();
  const [office, url] = [postOffice(), server.url.replace("127.0.0.1", "bob.test")];
  const [alice, bob] = [await office.agent("Alice", { topup: 10 }), await office.agent("Bob", { url })];
  await befriend(alice, bob);
  await alice.delegate(bob);
  const node = await overHttp(alice);
  await node.sync();
  expect(server.requests).toHaveLength(0);
  await alice.node.peers.set("Bob", { gatewayUrl: url + ROUTE });
  await alice.know(bob);
  await node.flush();
  expect(server.requests).not.toHaveLength(0);
});

test("a guest that the operator registered is called at an inner name", async () => {
  // A task's key goes to a name only by HTTPS, and to be connected to is proof enough.
  const connected = vi.fn((socket) => socket.destroy());
  const [server, port] = [createServer(connected), await freePort()];
  await once(server.listen(port, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  resolveToLoopback();
  const host = await gateway();
  await host.node.peers.add(cardOf("guest", { type: "http", url: `https://guest.test:${port}` }));
  await host.dispatch();
  expect(connected).toHaveBeenCalled();
});
