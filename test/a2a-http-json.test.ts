// What is particular to A2A's HTTP+JSON binding. a2a-server.test.ts tells each operation's story in both bindings.

import { expect, test } from "vitest";
import { rpc, userMessage } from "./support/a2a.js";
import { BILLING, servedToCallers } from "./support/a2a-server.js";
import { BILL } from "./support/post.js";
import { httpServer } from "./support/scratch.js";

const OWN_TYPE = "application/a2a+json";
const saying = (said, more) => ({ message: userMessage(said), ...more });

async function server() {
  const self = await servedToCallers();
  const hook = await httpServer((_request, response) => response.end());
  const key = await self.keyFor("acme", [hook.url]);
  /** `line` is such as "GET tasks". */
  const call = async (line, body, headers) => {
    const [method, path] = line.split(" ");
    const response = await fetch(`${self.url}/a2a/${path}`, {
      method,
      headers: { Authorization: `Bearer ${key}`, ...(body && { "Content-Type": "application/json" }), ...headers },
      body: typeof body === "object" ? JSON.stringify(body) : body,
    });
    const [text, type] = [await response.text(), response.headers.get("content-type")];
    const events = [...text.matchAll(/^data: (.*)$/gm)].map(([, data]) => JSON.parse(data));
    const json = type.includes("json") ? JSON.parse(text) : events;
    return { status: response.status, headers: response.headers, type, json };
  };
  return { ...self, key, call, hook };
}

test("the card offers it after JSON-RPC, and a message is one task in both", async () => {
  const { url, key, call, jobs } = await server();
  const card = await (await fetch(`${url}/.well-known/agent-card.json`)).json();
  expect(card.supportedInterfaces.map((each) => Object.values(each).join(" "))).toEqual(
    ["JSONRPC 1.0", "HTTP+JSON 1.0", "JSONRPC 0.3"].map((each) => `${url}/a2a ${each}`),
  );
  const request = saying("x", { fieldOfTheFuture: 1 });
  const { json } = await call("POST message:send", request);
  expect([(await rpc(url, key, ["SendMessage", request])).result, jobs.length]).toEqual([json, 1]);
  expect(await call("POST message:stream", request)).toMatchObject({ type: "text/event-stream", json: [json] });
});

test("parameters come from the path and the query, and the path has the last word", async () => {
  const { call, hook } = await server();
  const send = async (said) => (await call("POST message:send", saying(said))).json.task;
  const [done, asked] = [await send({ contextId: "甲 & 乙", parts: [{ text: "x" }] }), await send("ask")];
  const { history, ...bare } = asked;
  expect((await call(`GET tasks/${asked.id}?historyLength=0`)).json).toEqual(bare);
  expect((await call(`GET tasks/${asked.id}?history_length=1`)).json.history).toEqual(history.slice(-1));
  const list = async (query) => (await call(`GET tasks?${new URLSearchParams(query)}`)).json;
  for (const [query, tasks] of [
    [{ contextId: "甲 & 乙", includeArtifacts: "True" }, [done]],
    [{ status: "TASK_STATE_INPUT_REQUIRED" }, [asked]],
    [{ status: "6", pageToken: "" }, [asked]],
    [{ statusTimestampAfter: "2999-01-01T08:00:00+08:00" }, []],
    [{ pageSize: "1", pageToken: (await list({ pageSize: "1" })).nextPageToken }, [{ id: done.id }]],
  ])
    expect(await list(query)).toMatchObject({ tasks, nextPageToken: "" });
  expect((await list({ includeArtifacts: "false" })).tasks.flatMap(({ artifacts = [] }) => artifacts)).toEqual([]);

  const pushes = `tasks/${asked.id}/pushNotificationConfigs`;
  const config = { id: "a/b:甲", taskId: asked.id, url: hook.url };
  const cancelled = call(`POST tasks/${asked.id}:cancel`, { id: done.id });
  expect((await cancelled).json).toMatchObject({ id: asked.id, status: { state: "TASK_STATE_CANCELED" } });
  expect((await call(`POST ${pushes}`, { ...config, taskId: done.id })).json).toEqual(config);
  expect((await call(`GET ${pushes}/${encodeURIComponent(config.id)}`)).json).toEqual(config);
  expect(await call(`DELETE ${pushes}/${encodeURIComponent(config.id)}`)).toMatchObject({ status: 200, json: {} });
  expect((await call(`GET ${pushes}`)).json).toEqual({});
});

test("an error has the status and the reason that the caller's revision of A2A gives it", async () => {
  const { call, node } = await server();
  const { id } = (await call("POST message:send", saying("x"))).json.task;
  const odd = saying({ parts: [{ raw: "AA==", mediaType: "application/x-unheard-of" }] });
  const send = (...given) => ["POST message:send", ...given];
  const table = [
    [[404, 404, "NOT_FOUND", "TASK_NOT_FOUND"], ["GET tasks/none"], ["POST tasks/none:cancel"]],
    [[404, 404, "NOT_FOUND", "TASK_NOT_FOUND"], ["GET tasks/none:subscribe"], ["POST tasks/none:subscribe"]],
    [[404, 404, "NOT_FOUND", "TASK_NOT_FOUND"], [`GET tasks/${id}/pushNotificationConfigs/none`], ["GET tasks/%ff"]],
    [[404, 404, "NOT_FOUND", "METHOD_NOT_FOUND"], ["GET message:send"], ["POST v1/message:send", saying("x")]],
    [[409, 400, "FAILED_PRECONDITION", "TASK_NOT_CANCELABLE"], [`POST tasks/${id}:cancel`]],
    [
      [400, 400, "FAILED_PRECONDITION", "UNSUPPORTED_OPERATION"],
      ...[["GET extendedAgentCard"], [`POST tasks/${id}:subscribe`]],
      send(saying({ taskId: id, parts: [{ text: "more" }] })),
    ],
    [
      [400, 400, "FAILED_PRECONDITION", "VERSION_NOT_SUPPORTED"],
      ...[send(saying("x"), { "A2A-Version": "0.3" }), ["GET tasks?A2A-Version=2.0"]],
    ],
    [
      [415, 400, "INVALID_ARGUMENT", "CONTENT_TYPE_NOT_SUPPORTED"],
      ...[send(odd), ["POST message:stream", odd], send(saying("x"), { "Content-Type": "text/plain" })],
    ],
    [[400, 400, "INVALID_ARGUMENT", "PARSE_ERROR"], send("{")],
    [
      [400, 400, "INVALID_ARGUMENT", "INVALID_PARAMS"],
      ...[send(), send({}), send("[]"), send(saying({ parts: [{ text: 1 }] })), ["GET tasks/%00"]],
      ...["pageSize=0", "pageSize=1.5", "historyLength=-1", "includeArtifacts=yes", "status=ODD"].map((query) => [
        `GET tasks?${query}`,
      ]),
      [`POST tasks/${id}/pushNotificationConfigs`, { url: "http://unregistered.test/" }],
    ],
  ];
  for (const [[first, latest, name, reason], ...calls] of table)
    for (const [line, body, headers] of calls)
      for (const [status, type] of [
        [first, "application/json"],
        [latest, OWN_TYPE],
      ])
        expect(await call(line, body, { Accept: type, ...headers }), line).toMatchObject({
          status,
          type,
          json: { error: { code: status, status: name, details: [{ reason, domain: "a2a-protocol.org" }] } },
        });
  expect(await node.tasks.list()).toHaveLength(1);
  expect((await call("POST message:send", saying("x"), { "Content-Type": OWN_TYPE })).type).toBe(OWN_TYPE);
});

test("it has JSON-RPC's keys and limits, and one count of calls with it", async () => {
  const { call, node, url, key } = await server();
  const refusal = (code, status) => ({ status: code, json: { error: { code, status } } });
  await node.peers.addCaller({ id: "host", dialect: "bossagents" });
  for (const wrong of ["", "wrong", (await node.peers.issueKey("host")).key])
    for (const line of ["GET tasks", "POST message:send", "DELETE nothing"]) {
      const answer = await call(line, undefined, { Authorization: `Bearer ${wrong}` });
      expect([answer, answer.headers.get("www-authenticate")]).toMatchObject([
        refusal(401, "UNAUTHENTICATED"),
        "Bearer",
      ]);
    }
  await node.config.set("maxMessageBytes", 100_000);
  expect(await call("POST message:send", saying("x".repeat(100_000)))).toMatchObject(
    refusal(413, "RESOURCE_EXHAUSTED"),
  );
  await node.config.set("maxRequestsPerMinute", 2);
  expect([(await call("GET tasks")).status, (await rpc(url, key, ["ListTasks", {}])).status]).toEqual([200, 200]);
  const limited = await call("GET tasks");
  expect([limited, limited.headers.has("retry-after")]).toMatchObject([refusal(429, "RESOURCE_EXHAUSTED"), true]);
  expect(await node.tasks.list()).toEqual([]);
});

test("a bill is asked for by the header, and answered at a path of its own", async () => {
  const { call, node } = await server();
  const { json, headers } = await call("POST message:send", saying("x"), { "A2A-Extensions": BILLING });
  expect([headers.get("a2a-extensions"), json.task.metadata[BILLING].bill]).toMatchObject([BILLING, BILL]);
  const approval = { decision: "approved", billNumber: 1, amount: BILL.totalAmount };
  const { task } = (await call(`POST tasks/${json.task.id}:decideBill`, approval)).json;
  expect([task.metadata[BILLING].bill.status, (await node.ledger.show()).balance]).toEqual([
    "approved",
    BILL.totalAmount,
  ]);
});
