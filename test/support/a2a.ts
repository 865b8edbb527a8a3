// A2A's other side, made of the official SDK alone: a server, and a client.

import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import * as a2a from "@a2a-js/sdk";
import {
  ClientFactory,
  DefaultAgentCardResolver,
  JsonRpcTransportFactory,
  RestTransportFactory,
} from "@a2a-js/sdk/client";
import { AgentEvent, DefaultRequestHandler, InMemoryTaskStore } from "@a2a-js/sdk/server";
import { agentCardHandler, jsonRpcHandler, restHandler, UserBuilder } from "@a2a-js/sdk/server/express";
import express from "express";
import { onTestFinished, vi } from "vitest";

export const KEY = "the-agents+own/key-0123456789=";
const BEARER = { httpAuthSecurityScheme: { scheme: "Bearer" } };

/** What an agent can do with one message, in the JSON of the wire. */
function turnOf({ taskId, contextId, userMessage, task }, bus) {
  const message = (parts) => ({ messageId: randomUUID(), role: "ROLE_AGENT", parts, contextId });
  const turn = {
    said: a2a.Message.toJSON(userMessage),
    isAnswer: task !== undefined,
    reply: (parts) => bus.publish(AgentEvent.message(a2a.Message.fromJSON(message(parts)))),
    begin() {
      const fresh = { id: taskId, contextId, status: { state: "TASK_STATE_SUBMITTED" }, history: [turn.said] };
      bus.publish(AgentEvent.task(task ?? a2a.Task.fromJSON(fresh)));
    },
    status(state, words) {
      const status = { state: `TASK_STATE_${state}`, message: words && message([{ text: words }]) };
      bus.publish(AgentEvent.statusUpdate(a2a.TaskStatusUpdateEvent.fromJSON({ taskId, contextId, status })));
    },
    give(parts, artifactId = "a", append = false) {
      const event = { taskId, contextId, artifact: { artifactId, parts }, append };
      bus.publish(AgentEvent.artifactUpdate(a2a.TaskArtifactUpdateEvent.fromJSON(event)));
    },
  };
  return turn;
}

export function echo(turn) {
  turn.begin();
  turn.give([{ text: `echo: ${turn.said.parts[0].text}` }]);
  turn.status("COMPLETED");
}

/** `intercept` may answer a call in the agent's place, and then gives true. */
export async function sdkAgent(work = echo, options = {}) {
  const { version = "1.0", binding = "JSONRPC", streaming = true, scheme = BEARER, card: more } = options;
  // The SDK logs each error that it answers with.
  vi.spyOn(console, "error").mockImplementation(() => {});
  const app = express();
  const server = app.listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}`;
  const card = a2a.AgentCard.fromJSON({
    name: "Scout",
    description: "Looks things up.",
    version: "2.0",
    capabilities: { streaming },
    supportedInterfaces: [{ url: `${url}/rpc`, protocolBinding: binding, protocolVersion: version }],
    ...(scheme && { securitySchemes: { key: scheme }, securityRequirements: [{ schemes: { key: {} } }] }),
    defaultInputModes: ["text/plain", "application/json", "text/csv"],
    defaultOutputModes: ["text/plain"],
    skills: [{ id: "web_search", name: "Web search", description: "Finds pages", tags: ["research"] }],
    ...more,
  });
  const agent = { url, calls: [], turns: [], cancelled: [], intercept: () => false };
  const executor = {
    async execute(context, bus) {
      agent.turns.push(turnOf(context, bus));
      await work(agent.turns.at(-1));
    },
    async cancelTask(taskId) {
      agent.cancelled.push(taskId);
      agent.turns.at(-1).status("CANCELED");
    },
  };
  const requestHandler = new DefaultRequestHandler(card, new InMemoryTaskStore(), executor);
  const legacyCompat = { enabled: version === "0.3" };
  app.use(`/${a2a.AGENT_CARD_PATH}`, (request, _response, next) => {
    // An agent of 0.3 has never heard of the header.
    if (version === "0.3") delete request.headers["a2a-version"];
    next();
  });
  app.use(`/${a2a.AGENT_CARD_PATH}`, agentCardHandler({ agentCardProvider: requestHandler, legacyCompat }));
  app.use("/rpc", express.json({ type: "*/*", limit: "20mb" }), (request, response, next) => {
    const { headers, query, body } = request;
    const keys = [
      headers.authorization?.replace("Bearer ", ""),
      headers["x-api-key"],
      query.key,
      headers.cookie?.replace("key=", ""),
    ];
    if (scheme && !keys.includes(KEY)) return response.status(401).end();
    agent.calls.push(body?.method ?? `${request.method} ${request.path}`);
    if (!agent.intercept(request, response)) next();
  });
  const handler = binding === "JSONRPC" ? jsonRpcHandler : restHandler;
  app.use("/rpc", handler({ requestHandler, userBuilder: UserBuilder.noAuthentication, legacyCompat }));
  return agent;
}

/** The SDK's client, which takes and gives the JSON of the wire. */
export async function sdkClient(url, key, version = "1.0", binding = "JSONRPC") {
  const fetchImpl = (to, init) => {
    const headers = new Headers({ ...init?.headers, Authorization: `Bearer ${key}` });
    if (version === "0.3") headers.delete("A2A-Version");
    return fetch(to, { ...init, headers });
  };
  const legacyCompat = { enabled: true };
  const { supportedInterfaces, ...old } = await (await fetchImpl(`${url}/${a2a.AGENT_CARD_PATH}`)).json();
  const factory = new ClientFactory({
    transports: [
      new (binding === "JSONRPC" ? JsonRpcTransportFactory : RestTransportFactory)({ fetchImpl, legacyCompat }),
    ],
    cardResolver: new DefaultAgentCardResolver({ fetchImpl, legacyCompat }),
  });
  const client = await (version === "0.3" ? factory.createFromAgentCard(old) : factory.createFromUrl(url));
  const request = (said, configuration) =>
    a2a.SendMessageRequest.fromJSON({ message: userMessage(said), configuration });
  const asJson = async function* (events) {
    for await (const event of events) yield a2a.StreamResponse.toJSON(event);
  };
  const Push = a2a.TaskPushNotificationConfig;
  return {
    version: client.protocolVersion,
    send: async (...given) => a2a.Task.toJSON(await client.sendMessage(request(...given))),
    stream: (...given) => asJson(client.sendMessageStream(request(...given))),
    subscribe: (id) => asJson(client.resubscribeTask({ id })),
    get: async (id, historyLength) => a2a.Task.toJSON(await client.getTask({ tenant: "", id, historyLength })),
    list: async (filter) => a2a.ListTasksResponse.toJSON(await client.listTasks(a2a.ListTasksRequest.fromJSON(filter))),
    cancel: async (id) => a2a.Task.toJSON(await client.cancelTask({ tenant: "", id })),
    addPush: async (config) => Push.toJSON(await client.createTaskPushNotificationConfig(Push.fromJSON(config))),
    getPush: async (taskId, id) => Push.toJSON(await client.getTaskPushNotificationConfig({ tenant: "", taskId, id })),
    listPushes: async (taskId) =>
      (await client.listTaskPushNotificationConfig(a2a.ListTaskPushNotificationConfigsRequest.fromJSON({ taskId })))
        .configs,
    removePush: (taskId, id) => client.deleteTaskPushNotificationConfig({ tenant: "", taskId, id }),
  };
}

export function userMessage(said) {
  return {
    messageId: randomUUID(),
    role: "ROLE_USER",
    ...(typeof said === "string" ? { parts: [{ text: said }] } : said),
  };
}

/** One call, as bytes. `call` is the whole body, or a method and its parameters. */
export async function rpc(url, key, call, headers = {}) {
  const body = Array.isArray(call) ? JSON.stringify({ jsonrpc: "2.0", id: 7, method: call[0], params: call[1] }) : call;
  const response = await fetch(`${url}/a2a`, {
    method: "POST",
    headers: { "Content-Type": "application/json", "A2A-Version": "1.0", Authorization: `Bearer ${key}`, ...headers },
    body,
  });
  const said = await text(response.body);
  const isStream = response.headers.get("content-type").startsWith("text/event-stream");
  const events = isStream && [...said.matchAll(/^data: (.*)$/gm)].map(([, data]) => JSON.parse(data));
  return { status: response.status, headers: response.headers, ...(isStream ? { events } : JSON.parse(said)) };
}

export async function collect(events) {
  const all = [];
  for await (const event of events) all.push(event);
  return all;
}
