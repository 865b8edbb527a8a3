import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, onTestFinished, test } from "vitest";
import { JOB, performed } from "../../../test/support/job.js";
import { modelServer, REAL_KEY } from "../../../test/support/model.js";
import { freePort } from "../../../test/support/scratch.js";
import { openMeter } from "./meter.js";

const ASKED = [{ role: "user", content: "List the rivals." }];
const APIS = {
  "/chat/completions": { body: { messages: ASKED }, limit: "max_tokens" },
  "/responses": { body: { input: ASKED }, limit: "max_output_tokens" },
  "/messages": { body: { messages: ASKED, max_tokens: 64_000 }, limit: "max_tokens" },
};
const EVERY_WAY = Object.keys(APIS).flatMap((path) => [false, true].map((stream) => [path, stream]));

async function call({ origin, key }, path = "/chat/completions", more = {}) {
  const headers = path === "/messages" ? { "x-api-key": key } : { authorization: `Bearer ${key}` };
  const body = JSON.stringify({ model: "m", ...APIS[path]?.body, ...more });
  const response = await fetch(`${origin}/v1${path}`, { method: "POST", headers, body });
  return { status: response.status, text: await response.text().catch(() => null) };
}

async function metered(budget, decide) {
  const model = await modelServer(decide);
  const meter = await openMeter({ baseUrl: model.url, key: REAL_KEY }, budget);
  onTestFinished(() => meter.close(0));
  return { model, meter };
}

describe.each(EVERY_WAY)("%s with stream %s", (path, stream) => {
  test("is passed on with the real key, and its calls are added up", async () => {
    const { meter } = await metered(80_000);
    for (const _turn of [1, 2])
      expect(await call(meter, path, { stream })).toEqual({
        status: 200,
        text: expect.stringContaining("Three rivals."),
      });
    expect(meter.tally.counts).toEqual({ inputTokens: 2000, cachedTokens: 800, outputTokens: 100 });
    expect(meter.tally.isEstimated).toBe(false);
  });

  test("gets no more output than is left, and the call that would pass the budget is refused", async () => {
    const { model, meter } = await metered(5000, () => ({ output: model.requests.length === 1 ? 1000 : 1e6 }));
    const statuses = [];
    for (const _turn of [1, 2, 3]) statuses.push((await call(meter, path, { stream })).status);
    expect(statuses).toEqual([200, 200, 402]);
    expect(model.requests.map(({ body }) => body[APIS[path].limit])).toEqual([expect.closeTo(4950, -2), 2000]);
    expect(model.spent).toEqual({ calls: 2, tokens: 5000 });
  });

  test("passes on a text with any of Unicode's line ends as it is", async () => {
    const text = "一\u2028二\u2029三\u0085四";
    const { meter } = await metered(80_000, () => ({ text }));
    expect((await call(meter, path, { stream })).text).toContain(text);
  });

  test("is estimated, never zero, where the provider reports nothing", async () => {
    const { meter } = await metered(80_000, () => ({ silent: true, text: "word ".repeat(500) }));
    await call(meter, path, { stream });
    expect(meter.tally.isEstimated).toBe(true);
    expect(meter.tally.counts.inputTokens).toBeGreaterThan(10);
    expect(meter.tally.counts.outputTokens).toBeCloseTo(500, -1);
  });
});

test("a stream that breaks off counts for what had been written", async () => {
  const { meter } = await metered(80_000, () => ({ text: "word ".repeat(500), cutAt: "event: message_delta" }));
  expect((await call(meter, "/messages", { stream: true })).text).toBeNull();
  await meter.close(5000);
  expect(meter.tally).toMatchObject({
    isEstimated: true,
    counts: { inputTokens: 1000, outputTokens: expect.closeTo(500, -1) },
  });
});

const data = (event) => `data: ${JSON.stringify(event)}\n\n`;
const OVERLOADED = `event: error\n${data({ type: "error", error: { type: "overloaded_error", message: "Overloaded" } })}`;
const STARTED = data({ type: "message_start", message: { usage: { input_tokens: 700, output_tokens: 1 } } });
const HALF = data({ type: "content_block_delta", delta: { type: "text_delta", text: "word ".repeat(100) } });

test.each([
  ["/messages", OVERLOADED, 0, false],
  ["/messages", STARTED + OVERLOADED, 701, false],
  ["/messages", STARTED + HALF + OVERLOADED, 801, true],
  ["/messages", `event: error\n${data({ message: "Busy" })}`, 0, false],
  ["/responses", data({ type: "error", code: "server_error", message: "Busy" }), 0, false],
  ["/responses", data({ type: "response.failed", response: { error: { code: "rate_limit_exceeded" } } }), 0, false],
  ["/chat/completions", data({ error: { code: 502, message: "Busy" } }), 0, false],
  ["/chat/completions", JSON.stringify({ error: { code: 502, message: "Busy" } }), 0, false],
])(
  "a failure inside a 200 answer to %s leaves the budget to the next try (%#)",
  async (path, answer, used, isEstimated) => {
    const { model, meter } = await metered(20_000, (_request, response) =>
      model.requests.length === 1 ? !response.end(answer) : {},
    );
    expect((await call(meter, path, { stream: true })).text).toBe(answer);
    expect((await call(meter, path, { stream: true })).text).toContain("Three rivals.");
    expect(meter.tally).toMatchObject({ usedTokens: used + 1050, unseenTokens: 0, isEstimated });
  },
);

test("an event of several lines keeps them", async () => {
  const answer = 'data: {"choices":\ndata: []}\n\n';
  const { meter } = await metered(20_000, (_request, response) => !response.end(answer.replaceAll("\n", "\r\n")));
  expect((await call(meter, undefined, { stream: true })).text).toBe(answer);
});

test("a runner that hangs up does not escape the count", async () => {
  const hangUp = new AbortController();
  const { meter } = await metered(80_000, () => sleep(50, hangUp.abort()));
  const headers = { authorization: `Bearer ${meter.key}` };
  const asking = fetch(`${meter.origin}/v1/responses`, { method: "POST", headers, body: "{}", signal: hangUp.signal });
  await expect(asking).rejects.toThrow("aborted");
  await meter.close(30_000);
  expect(meter.tally).toMatchObject({ isEstimated: false, counts: { inputTokens: 1000, outputTokens: 50 } });
});

test("a chat stream gets the chunk that reports only if it asked for it", async () => {
  const { meter } = await metered(80_000);
  expect((await call(meter, undefined, { stream: true })).text).not.toContain("usage");
  expect((await call(meter, undefined, { stream: true, stream_options: { include_usage: true } })).text).toContain(
    "usage",
  );
});

test("calls at once, each of which could use up the budget, stay within it together", async () => {
  const { model, meter } = await metered(20_000, () => sleep(5, { output: 1e6 }));
  const answers = await Promise.all(Array.from({ length: 20 }, () => call(meter, undefined, { max_tokens: 3000 })));
  expect(answers.filter(({ status }) => status === 200)).toHaveLength(5);
  expect(model.spent.tokens).toBe(20_000);
});

const LONG = { text: "word ".repeat(4000), output: 4000 };

test.each([
  ["drops the connection", (_request, response) => !response.destroy()],
  ["breaks off before it has written anything", () => ({ cutAt: "event: response.output_text" })],
  ["reports no output", () => ({ ...LONG, output: 0 })],
  ["streams under another type", () => ({ ...LONG, type: "text/plain" })],
])("a loop is held to its budget by a provider that %s", async (_what, decide) => {
  const { model, meter } = await metered(20_000, decide);
  for (let turn = 0; turn < 10; turn++) await call(meter, "/responses", { stream: true, max_output_tokens: 4000 });
  expect(model.requests.length).toBeLessThanOrEqual(5);
});

test("a provider that reports only a total is counted by that", async () => {
  const { meter } = await metered(80_000, (_request, response) => !response.end('{"usage":{"total_tokens":3070}}'));
  await call(meter);
  expect(meter.tally.counts.inputTokens + meter.tally.counts.outputTokens).toBe(3070);
});

test("calls with pictures go one at a time, and their size says nothing of later calls", async () => {
  const { model, meter } = await metered(20_000, () => ({ input: 2400 }));
  const messages = [{ role: "user", content: [{ type: "image_url", image_url: { url: "https://a.test/a.png" } }] }];
  await call(meter);
  await Promise.all(Array.from({ length: 20 }, () => call(meter, undefined, { messages, max_tokens: 50 })));
  expect(model.spent.tokens).toBeLessThanOrEqual(20_000);

  const other = await metered(83_333, ({ body }) => ({ input: body.tools ? 42_000 : 60, cached: 0 }));
  for (const more of [{}, { tools: [{ type: "web_search" }] }, { instructions: "word ".repeat(25_000) }])
    expect((await call(other.meter, "/responses", more)).status).toBe(200);
});

test("several answers to one call share what is left", async () => {
  const { model, meter } = await metered(4100);
  await call(meter, undefined, { n: 4 });
  expect(model.requests[0].body.max_tokens).toBeCloseTo(1000, -2);
});

test("a task's key opens its own meter alone, and only to calls that can be counted", async () => {
  const [{ model, meter }, other] = [await metered(80_000), await metered(80_000)];
  const refusals = await Promise.all([
    call({ ...meter, key: other.meter.key }),
    call({ ...meter, key: REAL_KEY }),
    call(meter, "/files"),
    call(meter, "/responses", { background: true }),
    call(meter, "/responses", { previous_response_id: "resp_of_the_owner" }),
    call(meter, "/responses", { input: [{ type: "item_reference", id: "msg_of_the_owner" }] }),
    call(meter, "/responses", { input: [{ content: [{ type: "input_file", file_id: "file_1" }] }] }),
  ]);
  expect(refusals.map(({ status }) => status)).toEqual([401, 401, 404, 400, 400, 400, 400]);
  expect(model.requests).toEqual([]);
  await call(meter, "/responses");
  expect((await call(meter, "/responses", { previous_response_id: "resp_1" })).status).toBe(200);
  await meter.close(0);
  await expect(call(meter)).rejects.toThrow("fetch failed");
});

test("a provider's refusal costs nothing, and does not show the real key", async () => {
  const { meter } = await metered(
    80_000,
    (_request, response) => !response.writeHead(429).end(`Slow down, ${REAL_KEY}`),
  );
  expect(await call(meter)).toEqual({ status: 429, text: "Slow down, [redacted]" });
  expect(meter.tally.counts).toBeNull();
});

test("a provider that is down costs nothing", async () => {
  const meter = await openMeter({ baseUrl: `http://127.0.0.1:${await freePort()}/v1`, key: REAL_KEY }, 80_000);
  expect((await call(meter)).status).toBe(502);
  await meter.close(0);
  expect(meter.tally.counts).toBeNull();
});

test("a call that fails before it leaves costs nothing, and one that is dropped afterwards is estimated", async () => {
  const { model, meter } = await metered(80_000, (_request, response) => Boolean(response.destroy()));
  const unsendable = await openMeter({ baseUrl: model.url, key: "sk-…" }, 80_000);
  expect([(await call(unsendable)).status, (await call(meter)).status]).toEqual([502, 502]);
  await Promise.all([unsendable.close(0), meter.close(0)]);
  expect([model.requests.length, unsendable.tally.counts]).toEqual([1, null]);
  expect(meter.tally.counts.inputTokens).toBeGreaterThan(0);
});

test.each([
  ["Use max_tokens no more, but max_completion_tokens", (body) => body.max_tokens, { max_completion_tokens: 32_768 }],
  ["max_tokens must be at most 8192", (body) => body.max_tokens > 8192, { max_tokens: 4096 }],
  ["Unknown field stream_options", (body) => body.stream_options, { max_tokens: 32_768 }],
])("what the meter adds is put another way for a provider that says: %s", async (complaint, isRefused, sent) => {
  const { model, meter } = await metered(80_000, ({ body }, response) =>
    isRefused(body) ? !response.writeHead(400).end(complaint) : {},
  );
  expect((await call(meter, undefined, { stream: true })).status).toBe(200);
  expect(model.requests.at(-1).body).toMatchObject(sent);
});

describe("a run behind the meter", () => {
  const run = async (work, maxTokens = 80_000) =>
    performed((_job, _signal, { meter }) => work(meter), {
      job: { ...JOB, maxTokens },
      upstream: { baseUrl: (await modelServer()).url, key: REAL_KEY },
    });

  test("is billed by the meter's count, whatever it reports", async () => {
    const outcome = await run(async (meter) => {
      await Promise.all(Object.keys(APIS).map((path) => call(meter, path)));
      return { result: "Done", usage: { inputTokens: 1 } };
    });
    expect(outcome.usage).toEqual({
      tokenCount: 3150,
      inputTokens: 3000,
      cachedTokens: 1200,
      outputTokens: 150,
      estimated: false,
      countedBy: "meter",
    });
  });

  test("says so if the budget has cut its last answer short", async () => {
    const asking = (meter) => call(meter, undefined, { system: "word ".repeat(1000) }).then(() => "Half");
    const upstream = { baseUrl: (await modelServer(() => ({ output: 1e6 }))).url, key: REAL_KEY };
    const outcome = await performed((_job, _signal, { meter }) => asking(meter), {
      job: { ...JOB, maxTokens: 5000 },
      upstream,
    });
    expect([outcome.result.notes, (await run(asking)).result.notes]).toEqual([
      expect.stringContaining("incomplete"),
      null,
    ]);
  });

  test("that is cancelled in mid-call counts for all that the call could use", async () => {
    const stop = new AbortController();
    const upstream = { baseUrl: (await modelServer(() => !!stop.abort())).url, key: REAL_KEY };
    const work = (_job, _signal, { meter }) => call(meter, undefined, { max_tokens: 30_000 });
    expect((await performed(work, { upstream, signal: stop.signal })).tokenCount).toBeGreaterThan(30_000);
  });

  test("that fails still counts against the allowances", async () => {
    const outcome = await run((meter) => call(meter).then(() => Promise.reject(new Error("Broken"))));
    expect(outcome).toMatchObject({ error: { code: "INTERNAL_ERROR" }, tokenCount: 1050 });
  });

  test("whose first prompt is beyond the budget names the budget that it needs", async () => {
    const asking = (meter) => call(meter, undefined, { system: "word ".repeat(8000) });
    const outcome = await run((meter) => asking(meter).then(({ text }) => Promise.reject(new Error(text))), 2000);
    expect(outcome.needsTokens).toBeGreaterThan(8000);
  });
});
