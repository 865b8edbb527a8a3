import { describe, expect, test, vi } from "vitest";
import { chatServer, completionOf, delta, events, PNG, RIVALS, USAGE } from "../../test/support/chat.js";
import { JOB, performed } from "../../test/support/job.js";
import { httpServer } from "../../test/support/scratch.js";
import { modelRunner } from "./model.js";
import { estimateTokens } from "./tokens.js";

async function ask(reply, job = {}, config = {}) {
  const { baseUrl, requests } = await chatServer(reply);
  const runner = modelRunner({ kind: "model", baseUrl, model: "m", maxOutputTokens: 4096, ...config }, "sk-secret");
  return { outcome: await performed(runner, { job: { ...JOB, ...job } }), requests };
}
const GOOD = completionOf(RIVALS);
const counting = (prompt_tokens) => completionOf(RIVALS, "stop", { prompt_tokens, completion_tokens: 40 });

test("bills the reported usage, offers no tools, and keeps the peer's text apart from the owner's", async () => {
  const { outcome, requests } = await ask(GOOD, {}, { instructions: "Cite your sources." });
  expect(outcome).toMatchObject({ result: { content: RIVALS }, usage: { tokenCount: 130, estimated: false } });
  const [{ url, headers, body }] = requests;
  expect([url, headers.authorization, body.max_tokens, body.tools]).toEqual([
    "/v1/chat/completions",
    "Bearer sk-secret",
    4096,
    undefined,
  ]);
  expect(body.messages).toEqual([
    { role: "system", content: expect.stringMatching(/^Do the user's task.*\n\nCite your sources\.$/) },
    { role: "user", content: 'Rivals\n\nList them; $(touch owned)\n\n- Be brief\n\n{"market":"中国"}' },
  ]);
  expect(Object.keys(body)).toEqual(["model", "messages", "max_tokens", "stream", "stream_options"]);
  expect(body.messages[0].content).not.toContain("List them");
});

describe("a conversation", () => {
  const past = (result) => ({
    ...JOB,
    description: "Rivals?",
    requirements: [],
    input: null,
    status: "completed",
    questions: [],
    result,
    resultFiles: [],
  });
  const long = past("Northwind sells tea. ".repeat(400));

  test("goes as turns, which take their part of the budget", async () => {
    const { requests } = await ask(GOOD, { history: [long], maxTokens: 3000 });
    const { messages, max_tokens } = requests[0].body;
    expect(messages.slice(1, 3)).toEqual([
      { role: "user", content: "Rivals?" },
      { role: "assistant", content: long.result },
    ]);
    expect([messages.length, messages[3].content]).toEqual([4, expect.stringContaining("List them")]);
    expect(max_tokens).toBeLessThan(3000 - (await estimateTokens(long.result)));
  });

  test("fails at a server that drops its oldest turns", async () => {
    const latestOnly = ({ messages }) => counting(300 + messages.at(-1).content.length);
    expect((await ask(latestOnly, { history: [long] })).outcome.cause.code).toBe("model_prompt_cut");
  });
});

test("asks for no more than the budget leaves after the prompt, and notes an answer that was cut off", async () => {
  const { outcome, requests } = await ask(completionOf("North", "length"), { maxTokens: 500 });
  expect(requests[0].body.max_tokens).toBeGreaterThan(350);
  expect(requests[0].body.max_tokens).toBeLessThan(430);
  expect(outcome.result.notes).toContain("cut off");
});

test.each([null, { prompt_tokens: 0, completion_tokens: 0, total_tokens: 0 }])(
  "estimates when the usage is %j",
  async (usage) => {
    const { outcome } = await ask(completionOf(RIVALS, "stop", usage));
    expect(outcome.usage.estimated).toBe(true);
    expect(outcome.usage.tokenCount).toBeGreaterThan(10);
  },
);

test("bills reasoning that only the total shows", async () => {
  const { outcome } = await ask(completionOf(RIVALS, "stop", { ...USAGE, total_tokens: 6000 }));
  expect(outcome.usage.tokenCount).toBe(6000);
});

test.each([
  [completionOf({ content: "", reasoning_content: "Hm" }, "length"), 80_000, "model_out_of_room", "INTERNAL_ERROR"],
  [completionOf("<think>Hm", "length"), 80_000, "model_out_of_room", "INTERNAL_ERROR"],
  [completionOf("<think>Hm", "length"), 500, "model_reasoned_budget_away", "BUDGET_EXCEEDED"],
  [completionOf("<think>Hm.</think>"), 80_000, "model_silent", "INTERNAL_ERROR"],
  [completionOf("The first", "content_filter"), 80_000, "model_declined", "INTERNAL_ERROR"],
])("a reply with no result in it fails by its cause, and its usage counts: %#", async (reply, maxTokens, cause, code) =>
  expect((await ask(reply, { maxTokens })).outcome).toMatchObject({
    error: { code },
    cause: { code: cause },
    tokenCount: 130,
  }),
);

test("a call that is stopped midway counts what it has written", async () => {
  const stop = new AbortController();
  const { url } = await httpServer((_request, response) => response.write(events(delta("Tea ".repeat(9000)))));
  const decode = TextDecoder.prototype.decode;
  let heard = "";
  vi.spyOn(TextDecoder.prototype, "decode").mockImplementation(function (...given) {
    const text = decode.apply(this, given);
    heard += text;
    if (heard.endsWith("\n\n")) setImmediate(() => stop.abort());
    return text;
  });
  const runner = modelRunner({ kind: "model", baseUrl: url, model: "m", maxOutputTokens: 32_768 }, null);
  expect((await performed(runner, { signal: stop.signal })).tokenCount).toBeGreaterThan(9000);
});

describe("a long prompt", () => {
  const description = "Northwind sells tea. ".repeat(1000);
  /** Its tokenizer makes `ratio` times as much of a text as ours, and it cuts what is over `context`. */
  async function askWith(ratio, context, cutTo) {
    const perCharacter = (ratio * (await estimateTokens(description))) / description.length;
    return ask(
      ({ messages }) => {
        const tokens = Math.round(messages.map(({ content }) => content).join("").length * perCharacter);
        return counting(tokens > context ? cutTo : tokens);
      },
      { description },
    );
  }

  test.each([
    [1, 2048, 2048],
    [1, 4096, 4096],
    [1, 4096, 2050],
    [1, 3000, 3000],
    [1.7, 8192, 8192],
  ])("that the server has cut gives no result: %d, %d, %d", async (...server) => {
    expect((await askWith(...server)).outcome).toMatchObject({
      error: { message: { code: "model_task_too_long" }, retryable: false },
      cause: { code: "model_prompt_cut" },
      tokenCount: 2 * (server[2] + 40),
    });
  });

  test.each([
    [0.5, 2],
    [0.9, 1],
  ])("is not taken for cut because a tokenizer makes %d of it", async (ratio, calls) => {
    const { outcome, requests } = await askWith(ratio, 100_000);
    expect([outcome.result.content, requests.length]).toEqual([RIVALS, calls]);
  });
});

describe("a question", () => {
  test.each([
    "<ask_user>Which market?</ask_user>",
    "<think>I could write <ask_user>Who?</ask_user></think>\n<ask_user>\nWhich market?",
    "```xml\n<ask_user>Which market?</ask_user>\n```",
  ])("is read from %j", async (content) =>
    expect((await ask(completionOf(content))).outcome).toMatchObject({
      question: "Which market?",
      spent: { tokenCount: 130 },
    }),
  );

  const asking = (before) => completionOf(`${before}\n\n<ask_user>Which market?</ask_user>\n`);

  test("keeps the words that lead up to it", async () =>
    expect((await ask(asking("There are tea and coffee."))).outcome.question).toBe(
      "There are tea and coffee.\n\nWhich market?",
    ));

  test.each([
    ["a whole answer", RIVALS.repeat(30), {}],
    ["any words, where the requester takes no questions", RIVALS, { mayAsk: false }],
  ])("is only a note after %s", async (_what, content, job) =>
    expect((await ask(asking(content), job)).outcome.result).toMatchObject({ content, notes: "Which market?" }),
  );

  test.each(["Which market is largest?", '{"question": "Capital?"}', "Write <ask_user>x</ask_user> to ask."])(
    "is not read from the result %j",
    async (content) => expect((await ask(completionOf(content))).outcome.result.content).toBe(content),
  );

  test("is not offered where the requester takes none", async () => {
    const systemFor = async (job) => (await ask(GOOD, job)).requests[0].body.messages[0].content;
    expect(await systemFor({})).toContain("<ask_user>");
    expect(await systemFor({ mayAsk: false })).not.toContain("<ask_user>");
  });
});

describe("a picture", () => {
  const file = (name, bytes, text = null) => ({ name, bytes, text, sizeBytes: bytes.length });
  const [chart, notes] = [file("chart.dat", PNG), file("notes.txt", Buffer.from("Tea"), "Tea")];
  const partsOf = ({ messages }) =>
    messages.flatMap(({ content }) => (Array.isArray(content) ? content : { type: "text", text: content }));
  const hasPicture = (body) => partsOf(body).some(({ image_url }) => image_url);
  const countingPictures = (tokens) => (body) =>
    counting(partsOf(body).reduce((sum, { text }) => sum + (text ? Math.ceil(text.length / 4) : tokens), 0));
  const refusing = (status, message) => (body) => (hasPicture(body) ? { status, body: { error: { message } } } : GOOD);

  test("goes to a model that reads it, as the kind that its content shows", async () => {
    const photo = file("photo.png", Buffer.from("ffd8ffe000104a464946", "hex"));
    const { outcome, requests } = await ask(countingPictures(85), { files: [notes, chart, photo] });
    expect(outcome.result).toMatchObject({ content: RIVALS, notes: null });
    expect(requests[0].body.messages[1].content).toEqual([
      { type: "text", text: expect.stringContaining("--- photo.png ---\n(This is picture 2.)") },
      { type: "image_url", image_url: { url: `data:image/png;base64,${PNG.toString("base64")}` } },
      { type: "image_url", image_url: { url: expect.stringMatching(/^data:image\/jpeg;/) } },
    ]);
  });

  test.each([
    ["refuses it", refusing(400, "unknown variant `image_url`, expected `text`")],
    ["refuses it with a 500", refusing(500, "image input is not supported")],
    ["drops it", countingPictures(0)],
    ["leaves a word in its place", countingPictures(5)],
    ["says that it sees none", (body) => (hasPicture(body) ? completionOf("<no_pictures/>") : GOOD)],
  ])("is never guessed at by a model that %s", async (_what, server) => {
    expect((await ask(server, { files: [chart] })).outcome).toMatchObject({ reject: { code: "files_not_readable" } });
    const { outcome, requests } = await ask(server, { files: [chart, notes] });
    expect(outcome.result.notes).toContain("chart.dat, so the work was done without");
    expect(requests.at(-1).body.messages[1].content).toContain("--- chart.dat ---\n(This file has no text");
  });

  test("counts as seen where the server counts no tokens for it, but the model can name the colours of one", async () => {
    const isTest = (body) => JSON.stringify(body).includes("colours");
    const server = (body) => (isTest(body) ? completionOf("Green and yellow.") : countingPictures(1)(body));
    expect((await ask(server, { files: [chart] })).outcome.result).toMatchObject({ content: RIVALS, notes: null });
  });

  test("that ends in a rejection has still cost what its answer did", async () => {
    const { outcome } = await ask(completionOf("<no_pictures/> An essay."), { files: [chart] });
    expect(outcome).toMatchObject({ reject: { code: "files_not_readable" }, tokenCount: 130 });
  });

  test("is not blamed for a refusal of every call", async () => {
    const { outcome } = await ask({ status: 404, body: { error: "No model m" } }, { files: [chart] });
    expect(outcome.cause).toMatchObject({ code: "model_failed", blanks: { detail: "No model m" } });
  });

  test("is not sent if the owner says so, or the budget does not cover it", async () => {
    expect(await ask(GOOD, { files: [chart] }, { pictures: false })).toMatchObject({
      outcome: { reject: {} },
      requests: [],
    });
    const { outcome, requests } = await ask(GOOD, { files: [chart], maxTokens: 1000 });
    expect([outcome.needsTokens > 2600, requests]).toEqual([true, []]);
  });
});
