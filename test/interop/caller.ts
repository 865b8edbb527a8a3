// Other people's A2A clients, as programs that call a node and print what they saw.

import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect } from "vitest";
import { servedToCallers } from "../support/a2a-server.js";
import { eventually, httpServer } from "../support/scratch.js";
import { python } from "./lab.js";

export const BINDINGS = ["JSONRPC", "HTTP+JSON"];

export const base64 = (text) => Buffer.from(text).toString("base64");

export async function pythonCaller(requirements, script) {
  const folder = join(import.meta.dirname, "python");
  return [await python(join(folder, requirements)), join(folder, script)];
}

/** The command gets the node's URL, a key, and `more`. */
export async function calledBy([program, ...args], more = [], origins = []) {
  const self = await servedToCallers();
  const key = await self.keyFor("acme", origins);
  const { stdout } = await promisify(execFile)(program, [...args, self.url, key, ...more]);
  return { ...self, seen: JSON.parse(stdout) };
}

/** The programs of both official SDKs verify the card, and then tell one story of every operation. */
export async function expectEveryOperation(command, binding) {
  const hook = await httpServer((_request, response) => response.end());
  const { seen, url, node } = await calledBy(command, [binding, hook.url], [hook.url]);
  const state = (name) => ({ status: { state: `TASK_STATE_${name}` } });
  const ending = (text) => [
    { artifactUpdate: { artifact: { parts: [{ text }] }, lastChunk: true } },
    { statusUpdate: state("COMPLETED") },
  ];
  expect(seen).toMatchObject({
    sent: { artifacts: [{ parts: [{ data: { got: { n: 1 } } }] }, { parts: [{ raw: base64("甲!") }] }] },
    drawn: { artifacts: [{ parts: [{ raw: base64("○"), filename: "图.txt", mediaType: "text/plain" }] }] },
    pushes: 1,
    followed: [
      { task: state("INPUT_REQUIRED") },
      ...["SUBMITTED", "WORKING"].map((name) => ({ statusUpdate: state(name) })),
      ...ending("done: 上海"),
    ],
    got: { ...state("COMPLETED"), history: [{ parts: [{ text: "上海" }] }] },
    listed: { tasks: [state("CANCELED")], totalSize: 1 },
    errors: ["TaskNotFound", "TaskNotCancelable", "UnsupportedOperation", "ContentTypeNotSupported"].map(
      (name) => `${name}Error`,
    ),
  });
  expect(seen.streamed.slice(-2)).toMatchObject(ending("done: 你好"));
  expect(seen.slow.slice(-2)).toMatchObject(ending("done: slow"));
  await eventually(() => expect(hook.requests.at(-1).body.task).toMatchObject(state("COMPLETED")));

  const headers = { Authorization: `Bearer ${(await node.tokens.issue({})).token}` };
  const routes = (await (await fetch(`${url}/metrics`, { headers })).text()).match(/(?<=route=")\/a2a[^"]*/g);
  expect(new Set(routes.map((route) => (route === "/a2a" ? "JSONRPC" : "HTTP+JSON")))).toEqual(new Set([binding]));
}
