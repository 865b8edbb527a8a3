// A request with an Idempotency-Key, on a node that dies while it is doing it.

import { expect, onTestFinished, test, vi } from "vitest";
import { createNode, openNode } from "../src/index.js";
import { listen } from "../src/server/serve.js";
import { openSqlite } from "../src/store/sqlite/store.js";
import { callerOf } from "./support/admin.js";
import { cardOf } from "./support/guests.js";
import { newPlace, tamper } from "./support/place.js";

async function newNode() {
  const place = newPlace(null);
  const node = await createNode({ ...place, name: "Platform", url: "http://127.0.0.1:1" });
  await node.peers.add(cardOf("guest", { type: "http", url: "https://guest.test/task" }));
  const { token } = await node.tokens.issue();
  await node.close();
  /** One life of its process. */
  const start = async () => {
    const node = await openNode(place);
    const { url, close } = await listen(node, { port: 0 });
    onTestFinished(() => close().then(() => node.close()));
    return { node, call: callerOf(url, { Authorization: `Bearer ${token}`, "Idempotency-Key": "k" }) };
  };
  return { place, start };
}

/** From the given commit on, nothing that any store is asked to write reaches its file. */
async function dieAtCommit(number) {
  const store = await openSqlite(":memory:");
  const prototype = Object.getPrototypeOf(store);
  const { transaction } = prototype;
  await store.close();
  let commits = 0;
  const spy = vi.spyOn(prototype, "transaction").mockImplementation(function (work) {
    return transaction.call(this, async (tx) => {
      const value = await work(tx);
      if (++commits >= number) throw new Error("killed");
      return value;
    });
  });
  const quiet = vi.spyOn(process, "emitWarning").mockImplementation(() => {});
  return () => {
    for (const each of [spy, quiet]) each.mockRestore();
    return commits >= number;
  };
}

const ORDER = { capability: "web-search", input: { topic: "冷链" } };

test.each([
  ["POST /ledger/topup", { amount: 1 }, async (node) => (await node.status()).balance],
  ["POST /tasks", ORDER, async (node) => (await node.tasks.list()).length],
  [
    "POST /runs",
    { workflow: { steps: [{ id: "a", ...ORDER }] } },
    async (node) => (await node.workflows.list()).length,
  ],
  ["POST /tokens", {}, async (node) => (await node.tokens.list()).length - 1],
])("%s can be repeated at once, and is done once, at whichever commit the node died", async (line, body, count) => {
  for (let [number, hasDied] = [1, true]; hasDied; number++) {
    const { start } = await newNode();
    const { call } = await start();
    const revive = await dieAtCommit(number);
    const first = await call(line, body);
    hasDied = revive();
    const next = await start();
    const again = await next.call(line, body);
    expect([again.code, await count(next.node)], `commit ${number}`).toEqual([undefined, 1]);
    if (!hasDied) expect([number > 1, again.text]).toEqual([true, first.text]);
  }
});

test("two instances that get the same request do it once, and give the same answer", async () => {
  const { start } = await newNode();
  const both = [await start(), await start()];
  const [one, other] = await Promise.all(both.map(({ call }) => call("POST /tasks", ORDER)));
  expect([one.status, other.text, (await both[0].node.tasks.list()).length]).toEqual([201, one.text, 1]);
});

test("a refused passphrase stays in the audit log, and leaves its key free", async () => {
  const { node, call } = await (await newNode()).start();
  await node.setPassphrase("open sesame");
  const raise = (given) => call("PUT /config/maxRunSeconds", { value: 9999 }, { "X-Errandry-Passphrase": given });
  expect([(await raise("wrong")).code, (await raise("open%20sesame")).status]).toEqual(["passphrase_wrong", 200]);
  expect(await node.audit.list({ action: "passphrase_wrong" })).toHaveLength(1);
});

test("a key that was stored without its answer is never done again", async () => {
  const { place, start } = await newNode();
  const { node, call } = await start();
  await call("POST /ledger/topup", { amount: 1 });
  tamper(place, "update replies set sealed = null");
  expect([(await call("POST /ledger/topup", { amount: 1 })).code, (await node.status()).balance]).toEqual([
    "request_in_doubt",
    1,
  ]);
});
