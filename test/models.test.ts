// A model as a friend's runner and as a planner, on whole nodes.

import { expect, test } from "vitest";
import { chatServer, completionOf, PNG, RIVALS } from "./support/chat.js";
import { user } from "./support/cli.js";
import { storedText } from "./support/place.js";
import { postOffice, settle } from "./support/post.js";
import { httpServer } from "./support/scratch.js";
import { hostOf, worker } from "./support/workflow.js";

const refusal = (status, message) => ({ status, headers: { "retry-after": "0" }, body: { error: { message } } });

async function friends(...replies) {
  const { baseUrl, requests } = await chatServer(...replies);
  const { alice, bob } = await postOffice().pair({ manual: true });
  await bob.node.setRunner({ kind: "model", baseUrl, model: "m", apiKey: "sk-bobs-own-key" });
  const id = await alice.delegate(bob);
  await settle(alice, bob);
  return { alice, bob, id, requests };
}

test("the server's words reach the owner, without the key, and nothing of them reaches the requester", async () => {
  const { alice, bob, id } = await friends(refusal(402, "Account org-7 with sk-bobs-own-key has no credit"));
  expect((await bob.task(id)).timeline.at(-1)).toMatchObject({
    note: expect.stringContaining("Account org-7 with *** has no credit"),
    remedy: expect.stringContaining("402"),
  });
  expect(await alice.task(id)).toMatchObject({ status: "failed", bill: null });
  expect(JSON.stringify(await alice.task(id)) + storedText(alice)).not.toContain("org-7");
});

test("so do the words with which it refuses a task's only picture", async () => {
  const { baseUrl } = await chatServer(refusal(400, "Org-7 may send no image of 1 pixel"), completionOf("OK"));
  const { alice, bob } = await postOffice().pair({ manual: true });
  await bob.node.setRunner({ kind: "model", baseUrl, model: "m" });
  const id = await alice.delegate(bob, { files: [{ name: "dot.png", bytes: PNG }] });
  await settle(alice, bob);
  expect(JSON.stringify((await bob.task(id)).timeline)).toContain("no image of 1 pixel");
  expect(await alice.task(id)).toMatchObject({ status: "rejected" });
  expect(JSON.stringify(await alice.task(id)) + storedText(alice)).not.toContain("Org-7");
});

test("a model asks the requester, goes on with the answer, and both turns are billed", async () => {
  const { alice, bob, id, requests } = await friends(
    completionOf("<ask_user>Which market?</ask_user>"),
    completionOf(RIVALS),
  );
  await alice.node.tasks.answer(id, "Tea");
  await settle(alice, bob);
  expect(requests[1].body.messages[1].content).toContain("You asked: Which market?\nThe answer: Tea");
  expect(await alice.task(id)).toMatchObject({ result: { content: RIVALS }, bill: { tokenCount: 260 } });
});

test("after the last question that a task allows, the model is not offered another", async () => {
  const { alice, bob, id } = await friends(({ messages }) =>
    completionOf(messages[0].content.includes("<ask_user>") ? "<ask_user>And?</ask_user>" : RIVALS),
  );
  for (let asked = 0; asked < 5; asked++) {
    await alice.node.tasks.answer(id, "Tea");
    await settle(alice, bob);
  }
  expect((await alice.task(id)).result.content).toBe(RIVALS);
});

test("a call that fails before the one that answers is not billed, and counts against the allowances", async () => {
  const broken = { body: completionOf("North", "error", { total_tokens: 5000 }), headers: { "retry-after": "0" } };
  const { alice, bob, id } = await friends(broken, completionOf(RIVALS));
  expect((await alice.task(id)).bill.tokenCount).toBe(130);
  await bob.node.config.set("maxTokensPerPeerPerDay", 5130);
  const next = await alice.delegate(bob);
  await settle(alice, bob);
  expect((await alice.task(next)).error.message).toContain("maxTokensPerPeerPerDay");
});

test("by default a model has room to reason", async () => {
  const { alice, id } = await friends(({ max_tokens }) =>
    max_tokens > 10_000 ? completionOf(RIVALS) : completionOf("<think>Hm", "length"),
  );
  expect((await alice.task(id)).result.content).toBe(RIVALS);
});

test("the owner's instructions are set and shown by the command line, and blank or endless ones are refused", async () => {
  const bob = await user("Bob");
  const set = ["runner", "set", "model", "--base-url", "https://models.test/v1", "--model", "m", "--no-pictures"];
  expect(
    (await bob.run([...set, "--max-output-tokens", "4096", "--instructions", "只用中文。\nCite."])).stdout,
  ).toContain('(--max-output-tokens 4096) (--instructions "只用中文。\\nCite.") (--no-pictures)');
  const { node } = await postOffice().agent("Carol", { manual: true });
  const setting = (instructions) =>
    node.setRunner({ kind: "model", baseUrl: "https://models.test", model: "m", instructions });
  await expect(setting(" ")).rejects.toMatchObject({ code: "value_missing" });
  await expect(setting("x".repeat(20_001))).rejects.toMatchObject({ code: "text_too_long" });
  await setting("Cite.");
  expect((await node.status()).runner.instructions).toBe("Cite.");
});

test("doctor fails a runner's or a planner's model that does not answer, in the server's words", async () => {
  const { node } = await postOffice().agent("Bob", { manual: true });
  for (const [reply, words] of [
    [completionOf("<think>Hm", "length"), undefined],
    ...[200, 400, 401, 403, 404].map((status) => [refusal(status, "No such model"), "No such model"]),
    [{ status: 404, body: "" }, "HTTP 404"],
    [{ body: "<html>Welcome</html>" }, "Welcome"],
  ]) {
    const { baseUrl } = await chatServer(reply);
    await node.setRunner({ kind: "model", baseUrl, model: "m" });
    const [{ id }] = await node.planners.add({ baseUrl, model: "m" });
    const found = words ? { status: "failed", problem: { message: expect.stringContaining(words) } } : { status: "ok" };
    expect((await node.doctor()).checks.slice(-2)).toMatchObject([
      { name: "runner", ...found },
      { name: "planner", detail: id, ...found },
    ]);
    await node.planners.remove(id);
  }
});

test("a trial that fails gives the remedy of its cause", async () => {
  const { node } = await postOffice().agent("Bob", { manual: true });
  await node.setRunner({ kind: "model", baseUrl: (await chatServer(refusal(403, "No credit"))).baseUrl, model: "m" });
  expect((await node.doctor({ tryRunner: true })).checks.at(-1).problem).toEqual({
    code: "runner_trial_failed",
    message: expect.stringContaining("No credit"),
    remedy: expect.stringContaining("Status 403"),
  });
});

test("doctor finds out whether the meter's provider has any model API at that path, for that key", async () => {
  const { node } = await postOffice().agent("Bob", { manual: true });
  const { url } = await httpServer(({ url: path, headers }, response) =>
    response.writeHead(path !== "/a/v1/messages" ? 404 : headers["x-api-key"] === "right" ? 400 : 403).end("{}"),
  );
  for (const [path, apiKey, code] of [
    ["/a", "right", undefined],
    ["/a", "wrong", "model_key_refused"],
    ["/b", "right", "model_api_missing"],
  ]) {
    await node.setRunner({ kind: "command", program: "cat", sandbox: false, meter: url + path, apiKey });
    expect((await node.doctor()).checks.at(-1).problem?.code).toBe(code);
  }
});

test("a planner gets past what a runner's model does, and names the same causes", async () => {
  const PLAN = JSON.stringify({ steps: [{ id: "a", capability: "work" }] });
  const { node, workflows } = await hostOf([await worker("guest", ["work"])]);
  async function planWith(instruction, ...replies) {
    const [{ id }] = await node.planners.add({ baseUrl: (await chatServer(...replies)).baseUrl, model: "m" });
    const outcome = await workflows.ask(instruction).then(
      ({ steps }) => steps.length,
      ({ code }) => code,
    );
    await node.planners.remove(id);
    return outcome;
  }
  expect([
    await planWith("Work", refusal(429, "Busy"), refusal(200, "Busy"), completionOf(`{"no": 1}◁/think▷${PLAN}`)),
    await planWith("Work", completionOf("<think>Hm", "length")),
    await planWith("Work", completionOf(PLAN, "sensitive")),
    await planWith("Work", completionOf("Here is a poem.")),
    await planWith("Work. ".repeat(600), completionOf(PLAN, "stop", { prompt_tokens: 1024, completion_tokens: 9 })),
  ]).toEqual([1, "model_out_of_room", "model_declined", "model_gave_no_plan", "model_prompt_cut"]);
});
