// No integer is rounded on its way through a node, and no peer's text makes a strict reader refuse our JSON.

import { once } from "node:events";
import { createServer } from "node:http";
import { text as textOf } from "node:stream/consumers";
import { describe, expect, onTestFinished, test } from "vitest";
import { createNode, openNode, serve } from "../src/index.js";
import { openMeter } from "../src/runner/meter/meter.js";
import { KEY, rpc, sdkAgent } from "./support/a2a.js";
import { callerOf, served } from "./support/admin.js";
import { user } from "./support/cli.js";
import { cardOf } from "./support/guests.js";
import { connect } from "./support/mcp.js";
import { newPlace } from "./support/place.js";
import { chatCompletion } from "./support/scratch.js";

const LONG = "12345678901234567891";

/** An agent that answers with `data` and `metadata`, where the string "LONG" goes out as that number. */
async function taskAnsweredWith(data, metadata, options) {
  const agent = await sdkAgent(
    (turn) => {
      turn.begin();
      turn.give([{ data, metadata }]);
      turn.status("COMPLETED");
    },
    { ...options, streaming: false },
  );
  agent.intercept = (_request, response) => {
    response.json = (body) => response.type("json").send(JSON.stringify(body).replaceAll('"LONG"', LONG));
  };
  const node = await createNode({ ...newPlace(), lang: "en", name: "Alice" });
  onTestFinished(() => node.close());
  const { agentId: to } = await node.peers.add(agent.url, { credential: KEY });
  return { node, task: await node.tasks.wait((await node.delegate({ to, description: "Find it" })).taskId) };
}

describe.each([
  { version: "1.0", binding: "JSONRPC" },
  { version: "0.3", binding: "JSONRPC" },
  { version: "1.0", binding: "HTTP+JSON" },
  { version: "0.3", binding: "HTTP+JSON" },
])("an A2A agent of $version on $binding", (options) => {
  test("fails its task with an integer that would be rounded, whose digits are kept", async () => {
    const { node, task } = await taskAnsweredWith({ id: "LONG" }, undefined, options);
    expect(task).toMatchObject({ status: "failed", result: null, error: { code: "INVALID_OUTPUT" } });
    expect(task.error.message).toContain(LONG);
    const [{ id }] = await node.messages.list();
    expect((await node.messages.show(id)).body).toContain(`{"id":${LONG}}`);
  });

  test("may send a large float, half an emoji, and a long number in metadata", async () => {
    const { task } = await taskAnsweredWith({ atoms: 6.02e23, cut: "a\ud83d" }, { atNs: "LONG" }, options);
    expect(task.output).toEqual({ atoms: 6.02e23, cut: "a\ufffd" });
  });
});

test.each([LONG, `${LONG}.0`, "9.007199254740993e15"])(
  "%s is refused by the A2A server and the admin API",
  async (n) => {
    const { node, url, as } = await served("Bob", { provider: async () => "done" });
    await node.peers.addCaller({ id: "acme", dialect: "a2a" });
    const { key } = await node.peers.issueKey("acme");
    const message = `{"messageId": "m", "role": "ROLE_USER", "parts": [{"data": {"id": ${n}}}]}`;
    const call = `{"jsonrpc": "2.0", "id": 7, "method": "SendMessage", "params": {"message": ${message}}}`;
    expect(await rpc(url, key, call)).toMatchObject({ id: 7, error: { code: -32602 } });
    const admin = await as();
    expect((await admin("POST /tasks", `{"description": "x", "input": {"id": ${n}}}`)).code).toBe("json_unsafe_number");
    expect((await admin("PUT /data/ids?public=true", `{"id": ${n}}`)).code).toBe("json_unsafe_number");
    expect(await node.tasks.list()).toEqual([]);
  },
);

test("half of a surrogate pair that is stored already reaches no program that reads our JSON", async () => {
  const alice = await user("Alice");
  const node = await openNode(alice);
  await node.peers.add(cardOf("scout", { type: "email", address: "scout@guest.test" }));
  const { taskId } = await node.delegate({ capability: "web-search", input: { topic: "a" }, title: "a\ud83d" });
  const { token } = await node.tokens.issue({});
  const serving = await serve(node, { port: 0 });
  onTestFinished(() => serving.close().then(() => node.close()));
  const { call } = await connect(alice);
  const texts = [
    (await alice.run(["--json", "task", "show", taskId])).stdout,
    (await callerOf(serving.url, { Authorization: `Bearer ${token}` })(`GET /tasks/${taskId}`)).text,
    JSON.stringify(await call("tasks")),
  ];
  for (const text of texts) expect([text.includes("a\ufffd"), text.includes("\\ud83d")]).toEqual([true, false]);

  const order = { capability: "web-search", description: "Go", input: { topic: "a", id: 1e22 + 2 ** 22 } };
  expect((await call("delegate", order)).error.code).toBe("json_unsafe_number");
});

test("the meter passes a long integer on to the model as it was written", async () => {
  let seen = "";
  const model = createServer(async (request, response) => {
    seen = await textOf(request);
    response.end(JSON.stringify(chatCompletion("ok", { prompt_tokens: 1, completion_tokens: 1 })));
  }).listen(0, "127.0.0.1");
  await once(model, "listening");
  const meter = await openMeter({ baseUrl: `http://127.0.0.1:${model.address().port}`, key: KEY }, 1000);
  onTestFinished(() => meter.close(0).then(() => void model.close().closeAllConnections()));
  const body = `{"model": "m", "messages": [], "seed": ${LONG}}`;
  const headers = { authorization: `Bearer ${meter.key}` };
  await (await fetch(`${meter.origin}/v1/chat/completions`, { method: "POST", headers, body })).text();
  expect(seen).toContain(`"seed":${LONG}`);
});
