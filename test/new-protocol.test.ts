// All that a protocol needs. A real one has this in a folder of src/protocol/, and one line in src/protocol/index.ts.

import { expect, onTestFinished, test } from "vitest";
import { messageEndpoint } from "../src/channel/http/receive.js";
import { createNode, serve } from "../src/index.js";
import { asCaller, bareCard } from "../src/peer/peer.js";
import { NO_ENVELOPE } from "../src/protocol/fields.js";
import { PROTOCOLS } from "../src/protocol/index.js";
import { newPlace } from "./support/place.js";
import { eventually, httpServer } from "./support/scratch.js";

const traits = { answers: "mailed", features: null };

/** A task is `{ memo, ask }`, and its result `{ memo, answer }`. */
const codec = {
  name: "memo",
  traits,
  readSubject: () => null,
  marker: /"memo"/,
  claimsDocument: (document) => "memo" in document,
  readCard: ({ memo: id, url }) => asCaller({ ...bareCard(id, id, traits), url }, "memo"),
  writeCard: ({ id, url }) => ({ memo: id, url: `${url}/memo` }),
  read({ text }) {
    const { memo: taskId, ask } = JSON.parse(text);
    const unused = { requirements: [], capability: null, input: null, files: [] };
    const brief = { title: ask, description: ask, outputFormat: "text", ...unused };
    const message = { type: "request", brief, budgetMicros: null, deadlineMs: null };
    return { ...NO_ENVELOPE, dialect: "memo", taskId, messageId: taskId, message };
  },
  write: async ({ task, message }) => ({
    subject: null,
    text: JSON.stringify({ memo: task.taskId, answer: message.result?.content }),
  }),
  readReply: () => null,
};

const route = { path: "/memo", credential: "peerKey", codec, acknowledge: () => ({ status: 202, body: {} }) };

const memo = (context) => ({
  name: "memo",
  codec: async () => codec,
  endpoints: async () => [messageEndpoint(context, route)],
});

test("a protocol that only the list names takes a task in, and gives its result back", async () => {
  const provider = (job) => job.description.toUpperCase();
  const node = await createNode({ ...newPlace(), name: "Bob", provider, protocols: [...PROTOCOLS, memo] });
  const serving = await serve(node, { port: 0 });
  onTestFinished(() => serving.close().then(() => node.close()));
  const alice = await httpServer((_request, response) => response.end());
  await node.peers.add({ memo: "alice", url: alice.url }, { friendRequest: false });
  const { key } = await node.peers.issueKey("alice");

  const body = JSON.stringify({ memo: "memo-1", ask: "hello" });
  const post = (headers) => fetch(`${serving.url}/memo`, { method: "POST", headers, body });
  expect((await post({})).status).toBe(401);
  expect((await post({ authorization: `Bearer ${key}` })).status).toBe(202);

  await eventually(() => expect(alice.requests.at(-1)?.body).toEqual({ memo: "memo-1", answer: "HELLO" }));
});
