import { expect, test } from "vitest";
import { BINDINGS, base64, calledBy, expectEveryOperation, pythonCaller } from "./caller.js";
import { goProgram } from "./go.js";

test.each(BINDINGS)("the official Go SDK makes every call in %s, streamed and not", async (binding) => {
  await expectEveryOperation([await goProgram("caller")], binding);
});

test("Google ADK's RemoteA2aAgent gets results, files and failures, and answers a question", async () => {
  const { seen, jobs } = await calledBy(await pythonCaller("google-adk.txt", "adk_caller.py"));
  const partsOf = (turn) => seen[turn].flatMap(({ content }) => content?.parts ?? []).filter(({ thought }) => !thought);
  expect(Object.fromEntries(Object.keys(seen).map((turn) => [turn, partsOf(turn)]))).toMatchObject({
    你好: [{ text: "done: 你好" }],
    draw: [{ inline_data: { data: base64("○"), display_name: "图.txt", mime_type: "text/plain" } }],
    no: [{ text: "Not my field." }],
    ask: [{ function_call: { args: { input_required: "哪个城市？" } } }],
    answer: [{ text: "done: 上海" }],
  });
  expect(seen.fail.at(-1).error_message).toBe("No paper.");
  expect(jobs.at(-1)).toMatchObject({ description: "read", files: [{ text: "甲" }] });
});

test("fasta2a's client sends, answers, gets and streams", async () => {
  const { seen } = await calledBy(await pythonCaller("pydantic-ai.txt", "fasta2a_caller.py"));
  const drawn = { status: { state: "completed" }, artifacts: [{ parts: [{ raw: base64("○"), filename: "图.txt" }] }] };
  expect(seen).toMatchObject({
    asked: { status: { state: "input-required", message: { role: "agent", parts: [{ text: "哪个城市？" }] } } },
    answered: { id: seen.asked.id, artifacts: [{ parts: [{ text: "done: 上海" }] }] },
    drawn,
    got: drawn,
  });
  expect(seen.streamed.slice(-2)).toMatchObject([
    { artifact_update: { artifact: { parts: [{ text: "done: slow" }] } } },
    { status_update: { status: { state: "completed" } } },
  ]);
});
