// Inputs on which quadratic work would take far longer than a test may.

import { expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { DEFAULT_JSON_LIMITS } from "../src/base/json/json.js";
import { mismatchOf } from "../src/base/schema/capability.js";
import { shaped } from "../src/base/schema/shape.js";
import { parseFigure } from "../src/billing/amount.js";
import { parseMail } from "../src/channel/mail/parse/parse.js";
import { MAX_FILES, packFiles } from "../src/file/files.js";
import { createNode } from "../src/index.js";
import { readWorkflow } from "../src/workflow/read.js";
import { KEY, rpc, sdkAgent, userMessage } from "./support/a2a.js";
import { served } from "./support/admin.js";
import { newPlace, storedText } from "./support/place.js";

const times = (count, each) => Array.from({ length: count }, (_, index) => each(index));
const file = (filename, text = "a") => ({ raw: Buffer.from(text).toString("base64"), filename });
const FILES = times(12_000, () => file("a.txt", "the file's own bytes"));
/** Two kinds of accent, which normalising has to sort. */
const MARKS = `a${"\u0301\u0316".repeat(400_000)}`;

async function plainNode() {
  const place = newPlace();
  const node = await createNode({ ...place, lang: "en", name: "Alice", resolver: async () => [] });
  onTestFinished(() => node.close());
  return { node, ...place };
}

async function taskAnsweredWith(parts) {
  const agent = await sdkAgent(undefined, { streaming: false });
  const task = { id: "t", status: { state: "TASK_STATE_COMPLETED" }, artifacts: [{ artifactId: "a", parts }] };
  agent.intercept = ({ body }, response) => response.json({ jsonrpc: "2.0", id: body.id, result: { task } });
  const { node, ...place } = await plainNode();
  const { agentId: to } = await node.peers.add(agent.url, { credential: KEY });
  return { ...place, task: await node.tasks.wait((await node.delegate({ to, description: "Go" })).taskId) };
}

test("an A2A result with too many files fails its task, and none is stored", async () => {
  const { task, ...place } = await taskAnsweredWith(FILES);
  expect(task).toMatchObject({ status: "failed", error: { code: "INVALID_OUTPUT" }, result: { files: [] } });
  expect(storedText(place).includes("the file's own bytes")).toBe(false);
});

test("an A2A result with too many values fails its task", async () => {
  const { task } = await taskAnsweredWith([{ data: Array(500_000).fill(0) }]);
  expect(task).toMatchObject({ status: "failed", error: { message: expect.stringContaining("500000 values") } });
});

test("a file's name may be of any length", async () => {
  const { task } = await taskAnsweredWith([file(`a${" ".repeat(600_000)}b.txt`), file(`${MARKS}.txt`)]);
  expect(task.result.files.map(({ name }) => name.slice(-4))).toEqual([".txt", ".txt"]);
});

test("the A2A server and the library refuse too many files, and a text too long for its budget", async () => {
  const { node, url } = await served("Bob", { provider: async () => "done" });
  await node.peers.addCaller({ id: "acme", dialect: "a2a" });
  const { key } = await node.peers.issueKey("acme");
  const stateAfter = async (parts) => {
    const params = { message: userMessage({ parts }), configuration: { historyLength: 0 } };
    return (await rpc(url, key, ["SendMessage", params])).result.task.status.state;
  };
  expect(await stateAfter(FILES)).toBe("TASK_STATE_REJECTED");
  expect(await stateAfter([{ text: MARKS }])).toBe("TASK_STATE_REJECTED");
  const files = FILES.map(({ filename: name }) => ({ name, bytes: Buffer.from("a") }));
  expect(packFiles(files).files).toHaveLength(MAX_FILES + 1);
  await expect(node.delegate({ description: "Go", files })).rejects.toMatchObject({ code: "files_too_many" });
});

test("a stranger's mail is read, whatever its subject, and one of countless lines is not parsed", async () => {
  const { node } = await plainNode();
  const subject = `[BossAgents-Result] task-1 | completed ${MARKS.slice(0, 200_000)}`;
  const mail = (title, body) => Buffer.from(`From: a@a.test\r\nSubject: ${title}\r\n\r\n${body}`);
  await expect(node.messages.import(mail(subject, "hello"))).rejects.toMatchObject({ code: "mail_has_no_message" });
  await expect(parseMail(mail("hello", "\n".repeat(1_000_001)))).rejects.toThrow("1000000 lines");
});

test("a card's figures and schemas may be of any length", () => {
  expect([parseFigure(`${"1".repeat(600_000)}x`, "number"), parseFigure(MARKS, "number")]).toEqual([null, null]);
  expect(mismatchOf({ a: "<".repeat(600_000), b: MARKS }, {}, "input")).toBeNull();
});

const read = (input, parameters = {}) => {
  const text = `parameters: {p: {default: x}}\nsteps:\n- id: a\n  capability: x\n  input:\n${input}`;
  return readWorkflow(text, "w.yaml", parameters, { ...DEFAULT_JSON_LIMITS, maxWorkflowSteps: 1 });
};

test("a workflow may have many keys in one mapping, and many aliases", () => {
  const { steps } = read(times(40_000, (n) => `   k${n}: &a${n} ${n}\n   l${n}: *a${n}\n`).join(""));
  expect(steps[0].ask.input.l39999).toBe(39_999);
});

test.each([
  ["an alias", `   - &a ${"x".repeat(1_000_000)}\n${"   - *a\n".repeat(90)}`, "workflow_too_large"],
  ["a parameter", `   - ${"$"}{params.p}\n`.repeat(600), "workflow_too_large"],
  ["itself", "   &a [*a]", "json_too_deep"],
])("a workflow that repeats %s without measure is refused before it is written out", (_what, input, code) => {
  expect(() => read(input, { p: "x".repeat(1_000_000) })).toThrow(expect.objectContaining({ code }));
});

test("a list is checked no further than its first fault", () => {
  let checked = 0;
  const entry = z.custom(() => ++checked < 2);
  expect(() => shaped(z.object({ parts: z.array(entry) }), { parts: Array(1000).fill(0) })).toThrow("parts.1");
  expect(checked).toBe(2);
});
