// A real model behind llama.cpp's server: as the model runner, behind the meter, and as a planner.

import { afterAll, expect, onTestFinished, test } from "vitest";
import { PNG } from "../support/chat.js";
import { expectSoundBooks, postOffice, settle } from "../support/post.js";
import { hostOf, worker } from "../support/workflow.js";
import { KEY, llamaServer } from "./llama.js";

const QUESTION = "What is the capital of France?";

const llama = await llamaServer();
afterAll(llama.stop);

const model = (more) => ({ kind: "model", baseUrl: llama.baseUrl, model: "smol", apiKey: KEY, ...more });

async function delegateTo(runner, task) {
  const { alice, bob } = await postOffice().pair({ manual: true });
  await bob.node.setRunner(runner);
  const id = await alice.delegate(bob, { description: QUESTION, ...task });
  const counted = await llama.counting(() => settle(alice, bob));
  await expectSoundBooks(alice, bob);
  return { task: await alice.task(id), owners: (await bob.task(id)).timeline, counted };
}

function expectBillOf({ read, written }, bill, countedBy) {
  expect(bill).toMatchObject({ status: "approved", estimated: false, countedBy, outputTokens: written });
  expect([bill.inputTokens - bill.cachedTokens, bill.tokenCount]).toEqual([read, bill.inputTokens + written]);
}

test("the model runner's bill is the server's own count, also when the prompt is cached", async () => {
  for (const isCached of [false, true]) {
    const { task, counted } = await delegateTo(model({ instructions: "Answer in one sentence." }));
    expect([task.result.content, task.bill.cachedTokens > 0]).toEqual([expect.stringContaining("Paris"), isCached]);
    expectBillOf(counted, task.bill, "report");
  }
});

test("an answer that the limit cuts off says so", async () => {
  const { task, counted } = await delegateTo(model({ maxOutputTokens: 4 }));
  expect([task.result.notes, counted.written]).toEqual(["The answer was cut off at 4 output tokens.", 4]);
  expectBillOf(counted, task.bill, "report");
});

test("a task that is over the context fails, and the owner reads the server's words", async () => {
  const { task, owners } = await delegateTo(model(), { description: "Tea is good. ".repeat(1000) });
  expect(task).toMatchObject({
    status: "failed",
    bill: null,
    error: { message: expect.stringContaining("read at once") },
  });
  expect(owners).toContainEqual(
    expect.objectContaining({ note: expect.stringContaining("context size (2048 tokens)") }),
  );
});

test("a picture is not guessed at by a model that reads none", async () => {
  const { task } = await delegateTo(model(), { files: [{ name: "map.png", bytes: PNG }] });
  expect(task).toMatchObject({
    status: "rejected",
    bill: null,
    error: { message: expect.stringContaining("map.png") },
  });
});

test.each([
  ["chat/completions", { messages: [{ role: "user", content: QUESTION }], max_tokens: 12 }],
  ["responses", { input: QUESTION, max_output_tokens: 12 }],
  ["messages", { messages: [{ role: "user", content: QUESTION }], max_tokens: 12 }],
])("the meter's bill is the server's own count, for %s, streamed or not", async (path, body) => {
  for (const stream of [false, true]) {
    const script = `fetch(process.env.OPENAI_BASE_URL + "/${path}", {
      method: "POST",
      headers: { authorization: "Bearer " + process.env.OPENAI_API_KEY, "content-type": "application/json" },
      body: ${JSON.stringify(JSON.stringify({ model: "smol", stream, ...body }))},
    }).then(async (response) => console.log(response.status, await response.text()))`;
    const program = { kind: "command", program: process.execPath, args: ["-e", script], sandbox: false };
    const { task, counted } = await delegateTo({ ...program, meter: llama.baseUrl, apiKey: KEY });
    expect(task.result.content).toMatch(/^200 .*Paris/s);
    expectBillOf(counted, task.bill, "meter");
  }
});

test("doctor tells a wrong key or path from the right ones, for a model and for the meter", async () => {
  const { node } = await postOffice().agent("Bob", { manual: true });
  async function troublesWith(baseUrl, apiKey) {
    await node.setRunner(model({ baseUrl, apiKey }));
    await node.setRunner({ kind: "command", program: "cat", sandbox: false, capability: "c", meter: baseUrl, apiKey });
    return (await node.doctor()).checks.flatMap(({ name, problem }) => (name === "runner" && problem?.code) || []);
  }
  expect(await troublesWith(llama.baseUrl, KEY)).toEqual([]);
  expect(await troublesWith(llama.baseUrl, "sk-wrong")).toEqual(["model_failed", "model_key_refused"]);
  expect(await troublesWith(`${llama.origin}/v2`, KEY)).toEqual(["model_failed", "model_api_missing"]);
});

test("as a planner, the model's plan is run", async () => {
  // A model this small cannot keep to a format, so the server holds it to one. The title and the capability are its own choice.
  const grammar = String.raw`root ::= "{\"steps\": [{\"id\": \"a\", \"title\": \"" [A-Za-z ]{1,30} "\", \"capability\": \"" ("translate" | "count") "\"}]}"`;
  const planner = await llamaServer("--grammar", grammar);
  onTestFinished(planner.stop);
  const guest = await worker("guest", ["translate", "count"]);
  const { node, workflows, after } = await hostOf([guest]);
  await node.planners.add({ baseUrl: planner.baseUrl, model: "smol", apiKey: KEY });
  const planned = await workflows.ask("Translate the contract");
  expect([planned.plannedBy, planned.warnings]).toEqual([expect.stringMatching(/^model:smol@/), []]);
  expect([(await after(planned.start())).status, guest.tasks.length]).toEqual(["completed", 1]);
});
