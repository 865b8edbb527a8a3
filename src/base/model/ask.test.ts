import { beforeEach, describe, expect, test, vi } from "vitest";
import { chatServer, completionOf, delta, events, RIVALS, USAGE } from "../../../test/support/chat.js";
import { freePort } from "../../../test/support/scratch.js";
import * as wakeup from "../async.js";
import { askModel } from "./ask.js";

const pauses = [];
const { signal: abortSignal } = new AbortController();
const { pauseFor } = wakeup;
beforeEach(() => {
  pauses.length = 0;
  // The worker's other files share this module, and a loop of theirs that is given no pause would never yield.
  vi.spyOn(wakeup, "pauseFor").mockImplementation(async (pauseMs, signal) =>
    signal === abortSignal ? void pauses.push(pauseMs) : pauseFor(pauseMs, signal),
  );
});

const GOOD = completionOf(RIVALS);
const TURN = { system: "Work.", prompt: "List rivals", maxOutputTokens: 32_768, abortSignal };
const refusal = (status, message, more) => ({ status, body: { error: { message, ...more } } });

async function ask(...replies) {
  const { baseUrl, requests } = await chatServer(...replies);
  const spent = [];
  const turn = { ...TURN, onSpent: (tokens) => spent.push(tokens) };
  const reply = await askModel({ baseUrl, model: "m", apiKey: "sk-secret" }, turn).catch((error) => error);
  return { reply, spent, asked: requests.map(({ body }) => body) };
}

describe("an answer", () => {
  const stream = events(delta("Northwind, "), delta("Contoso and Fabrikam", "stop"), { usage: USAGE });

  test.each([
    ["a stream", GOOD],
    ["JSON, from a server that ignores `stream`", { body: GOOD }],
    ["JSON that is labelled as a stream", { body: GOOD, headers: { "content-type": "text/event-stream" } }],
    ["JSON after blank lines that kept the connection open", { body: `\n \n${JSON.stringify(GOOD, null, 2)}` }],
    ["JSON with no finish reason and an empty error", { body: { ...completionOf(RIVALS, null), error: null } }],
    ["a stream that is labelled as JSON, and has no closing event", { body: stream.trimEnd() }],
    [
      "a stream with comments, pings and CRLF",
      { body: `: wait\n\n${events("ping")}${stream}`.replaceAll("\n", "\r\n") },
    ],
    ["a stream whose connection is lost after its end", { body: stream, breaks: true }],
    [
      "a stream that counts in its choice",
      { body: events({ choices: [{ ...delta(RIVALS, "stop").choices[0], usage: USAGE }] }) },
    ],
    [
      "content in parts",
      completionOf({
        content: [
          { type: "thinking", thinking: [] },
          { type: "text", text: RIVALS },
        ],
      }),
    ],
    ["content in the parts of another API", completionOf({ content: [{ type: "output_text", text: RIVALS }] })],
    ["content after the blank lines that ended its reasoning", completionOf(`\n\n${RIVALS}`)],
    ["content beside reasoning", completionOf({ content: RIVALS, reasoning_content: "Hm." })],
    ["JSON with an error whose fields are blank", { body: { ...GOOD, error: { message: "", type: "", code: null } } }],
    ["JSON with an empty delta too", { body: { ...GOOD, choices: [{ ...GOOD.choices[0], delta: { content: "" } }] } }],
    ["a stream that spells out null", { body: events(delta(RIVALS, "stop"), { ...delta("", "null"), usage: USAGE }) }],
    ...["eos", "eos_token", "end_turn", "STOP", "endoftext", "eosFound", "FINISH_REASON_STOP", "stop-sequence"].map(
      (reason) => [`an end by ${reason}`, completionOf(RIVALS, reason)],
    ),
  ])("is read at the first call from %s", async (_what, given) => {
    const { reply, asked } = await ask(given);
    expect(reply).toMatchObject({ text: RIVALS, cutAt: null, usage: { inputTokens: 90, outputTokens: 40 } });
    expect(asked).toMatchObject([{ stream: true, stream_options: { include_usage: true } }]);
  });

  test.each(["length", "model_length", "MAX_TOKENS", "model_context_window_exceeded"])(
    "is cut off by %s",
    async (reason) =>
      expect((await ask(completionOf("North", reason))).reply).toMatchObject({ text: "North", cutAt: 32_768 }),
  );

  test("is cut off where OpenAI refuses to finish it", async () => {
    const { reply } = await ask(refusal(400, "Could not finish because max_tokens or model output limit was reached."));
    expect(reply).toMatchObject({ text: "", cutAt: 32_768 });
  });

  test.each([
    ["MAX_TOKENS", { cutAt: 32_768 }],
    ["SAFETY", { code: "model_declined" }],
    ["a_new_word", { text: RIVALS, cutAt: null }],
  ])("is judged by the provider's %s behind a router's stop", async (native_finish_reason, expected) => {
    const { reply } = await ask({ body: { ...GOOD, choices: [{ ...GOOD.choices[0], native_finish_reason }] } });
    expect(reply).toMatchObject(expected);
  });

  test("that is empty is asked for again only if it cost nothing", async () => {
    const blank = completionOf("", "stop", null);
    const tries = [await ask(blank, GOOD), await ask(blank), await ask(completionOf(""), GOOD)];
    expect(tries.map(({ reply, asked }) => [reply.text, asked.length])).toEqual([
      [RIVALS, 2],
      ["", 3],
      ["", 1],
    ]);
  });

  test("that a stream never says is whole is asked for in one piece", async () => {
    const { reply, asked } = await ask(completionOf(RIVALS, null));
    expect([reply.text, asked.map(({ stream }) => stream)]).toEqual([RIVALS, [true, undefined]]);
  });
});

describe("a failure", () => {
  const half = events(delta("Northwind, Con"));
  const error = { code: 502, message: "Overloaded" };

  test.each([
    ["an error in a 200", { body: { error } }, "Overloaded"],
    ["an error that is only words", { body: { error: "Overloaded" } }, "Overloaded"],
    ["an error in a list", { body: [{ error }] }, "Overloaded"],
    ["an error with no wrapper", { body: { object: "error", ...error } }, "Overloaded"],
    ["a gateway's code and words", { body: { code: 50_505, msg: "系统繁忙" } }, "系统繁忙"],
    [
      "MiniMax's status",
      { body: { choices: null, base_resp: { status_code: 1002, status_msg: "Slow down" } } },
      "Slow down",
    ],
    ["a provider's error behind a router", { body: { error: { ...error, metadata: { raw: "No GPU" } } } }, "No GPU"],
    ["an error in the choice", { body: { choices: [{ ...GOOD.choices[0], error }] } }, "Overloaded"],
    ["an error as the first event", { body: events({ error }, "[DONE]") }, "Overloaded"],
    ["an error in mid-stream", { body: half + events({ error }, delta("", "stop"), "[DONE]") }, "Overloaded"],
    ["an event named error", { body: `${half}event: error\ndata: Overloaded\n\n` }, "Overloaded"],
    ["a stream that stops midway", { body: half }, "before its answer was whole"],
    ["a stream that is closed midway", { body: half + events("[DONE]") }, "before its answer was whole"],
    ["a stream with a broken event", { body: half + events('{"choi', delta("kam", "stop")) }, '{"choi'],
    ["a connection that is lost midway", { body: half, breaks: true }, "other side closed"],
    ["JSON that stops midway", { body: '{"choices":[{"mess' }, "choices"],
    ["no choices", { body: { choices: [] } }, "choices"],
    ["an empty 200", { body: "" }, "failed"],
    ["a gateway's page", { status: 504, body: "<html><h1>Gateway\nTime-out</h1></html>" }, ": Gateway Time-out"],
    ["a rate of tokens", refusal(429, "Over max tokens a minute", { type: "invalid_request_error" }), "a minute"],
    ...[408, 429, 500, 529].map((status) => [`a ${status}`, refusal(status, "Busy"), "Busy"]),
    ...["error", "network_error", "insufficient_system_resource", "abort"].map((reason) => [
      `an end by ${reason}`,
      completionOf("Northwind, Con", reason),
      reason,
    ]),
  ])("by %s is tried twice more, and told in the server's words", async (_what, bad, words) => {
    expect((await ask(bad, bad, GOOD)).reply).toMatchObject({ text: RIVALS, usage: { totalTokens: 130 } });
    const { reply, asked } = await ask(bad);
    expect([reply.message, asked.length, pauses]).toEqual([
      expect.stringContaining(words),
      3,
      [1000, 4000, 1000, 4000],
    ]);
    expect(reply.remedy).toContain("Try again later");
  });

  test.each([
    [refusal(401, "Bad key sk-secret"), "model_failed", "Bad key ***"],
    [refusal(401, `${"x".repeat(192)} sk-secret ${"y".repeat(400)}`), "model_failed", "x ***"],
    [{ status: 422, body: { detail: [{ loc: ["body", "model"], msg: "Required" }] } }, "model_failed", "body.model"],
    [refusal(400, "No model m"), "model_failed", "No model m"],
    [refusal(404, "No model m"), "model_failed", "No model m"],
    [{ status: 404, body: { detail: "Not Found" } }, "model_failed", "Not Found"],
    [{ status: 307, headers: { location: "http://other.test/" }, body: "Moved" }, "model_failed", "Moved"],
    [refusal(200, "Pay up", { code: "insufficient_quota" }), "model_failed", "Pay up"],
    [refusal(200, "No credit", { code: 402 }), "model_failed", "No credit"],
    [{ body: "<!doctype html><html><title>Sign in</title></html>" }, "model_failed", "Sign in"],
    [refusal(400, "Unsuitable", { code: "data_inspection_failed" }), "model_declined", "Unsuitable"],
    [completionOf({ content: null, refusal: "I cannot." }), "model_declined", "I cannot."],
    ...["content_filter", "sensitive", "SAFETY", "RECITATION"].map((why) => [
      completionOf("North", why),
      "model_declined",
      why,
    ]),
    [{ body: events(delta("North", "sensitive"), delta("", "stop")) }, "model_declined", "sensitive"],
    ...["tool_calls", "never_heard_of"].map((why) => [completionOf("North", why), "model_broke_off", why]),
  ])("that would last is not tried again: %j", async (bad, code, words) => {
    const { reply, asked } = await ask(bad, GOOD);
    expect([reply.code, reply.message, asked.length]).toEqual([code, expect.stringContaining(words), 1]);
  });

  test("knows what all its calls have used, also those that reported nothing", async () => {
    const { spent } = await ask(completionOf("North", "error"), { body: half }, refusal(500, "Down"));
    expect(spent).toEqual([130, Math.ceil("Work.List rivalsNorthwind, Con".length / 4), 0]);
  });

  test("to connect says why", async () => {
    const endpoint = { baseUrl: `http://127.0.0.1:${await freePort()}/v1`, model: "m", apiKey: null };
    await expect(askModel(endpoint, TURN)).rejects.toThrow("ECONNREFUSED");
  });

  test.each([
    [{ "retry-after": "60" }, [60_000]],
    [{ "retry-after": "1", "retry-after-ms": "250" }, [250]],
    [{ date: "Tue, 01 Jan 2030 00:00:00 GMT", "retry-after": "Tue, 01 Jan 2030 00:01:30 GMT" }, [90_000]],
    [{ "retry-after": "soon" }, [1000]],
    [{ "retry-after": "86400" }, []],
  ])("with %j is followed by the pauses %j", async (headers, expected) => {
    const { asked } = await ask({ ...refusal(429, "Slow down"), headers }, GOOD);
    expect([pauses, asked.length]).toEqual([expected, expected.length + 1]);
  });
});

describe("the request is changed, with no pause, for a server that refuses", () => {
  const above =
    (most, ...given) =>
    (body) =>
      body.max_tokens > most ? refusal(...given) : GOOD;

  test.each([
    [above(8192, 400, "The valid range of max_tokens is [1, 8192]"), { max_tokens: 8192 }],
    [above(3000, 400, "This model's maximum context length is 4096 tokens"), { max_tokens: 2048 }],
    [above(20_000, 402, "This needs more credits, or fewer max_tokens"), { max_tokens: 16_384 }],
    [above(6000, 413, "Request too large for this model"), { max_tokens: 4096 }],
    [above(4096, 400, "参数有误"), { max_tokens: 4096 }],
    [above(0, 400, "Use 'max_completion_tokens' instead."), { max_completion_tokens: 32_768 }],
    [
      (body) => (body.stream ? refusal(400, "You must be verified to stream this model") : GOOD),
      { max_tokens: 32_768 },
    ],
    [(body) => (body.stream_options ? refusal(422, "Unknown field stream_options") : GOOD), { max_tokens: 32_768 }],
  ])("%#", async (server, last) => {
    const { reply, asked } = await ask(server);
    expect([reply, asked.at(-1), pauses]).toMatchObject([{ text: RIVALS, usage: { totalTokens: 130 } }, last, []]);
  });

  test("also after a passing failure", async () => {
    const { reply } = await ask(refusal(429, "Busy"), above(0, 400, "Use 'max_completion_tokens' instead."));
    expect(reply.text).toBe(RIVALS);
  });

  test("and a prompt that fits at no limit is said to be too long", async () => {
    const { reply, asked } = await ask(refusal(400, "The request exceeds the available context size"));
    expect([reply.code, asked.at(-1).max_tokens]).toEqual(["model_context_exceeded", 512]);
  });
});
