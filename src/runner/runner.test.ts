import { existsSync } from "node:fs";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { bareScript, JOB, LIMITS, performed } from "../../test/support/job.js";
import { chatCompletion, httpServer } from "../../test/support/scratch.js";
import { commandRunner } from "./command.js";
import { estimateTokens } from "./estimate.js";
import { modelRunner } from "./model.js";

describe("the command runner", () => {
  const run = (script, { env = [], job = JOB } = {}) =>
    performed(commandRunner({ ...bareScript("-e", script), env }, null, LIMITS), { job });
  const printing = (output) => run(`process.stdout.write(${JSON.stringify(output)})`);

  test("gets the job on standard input, in a folder of its own, with only the variables that the owner listed", async () => {
    vi.stubEnv("LISTED", "yes").stubEnv("UNLISTED_SECRET", "no");
    onTestFinished(() => void vi.unstubAllEnvs());
    const script =
      "console.log(JSON.stringify({ job: JSON.parse(fs.readFileSync(0)), env: process.env, cwd: process.cwd() }))";
    const { job, env, cwd } = JSON.parse((await run(script, { env: ["LISTED"] })).result.content);
    expect(job).toEqual(JOB);
    expect(env).toMatchObject({ LISTED: "yes", PATH: process.env.PATH });
    expect(Object.keys(env).filter((name) => /SECRET|HOME/.test(name))).toEqual([]);
    expect(existsSync(cwd)).toBe(false);
  });

  test.each([
    [
      '{"result":"hi","usage":{"inputTokens":4000,"outputTokens":1234}}',
      { result: { content: "hi" }, usage: { tokenCount: 5234, estimated: false } },
    ],
    ['{"result":{"a":1}}', { result: { content: '{"a":1}', format: "json" }, usage: { estimated: true } }],
    ['{"result":"hi","usage":{"inputTokens":0,"outputTokens":0}}', { usage: { estimated: true } }],
    ["plain text\n", { result: { content: "plain text", format: "text" }, usage: { estimated: true } }],
    [
      '{"error":{"code":"RATE_LIMITED","message":"later","retryable":true}}',
      { error: { code: "RATE_LIMITED", message: "later" } },
    ],
    ['{"result":null,"usage":{"inputTokens":9}}', { cause: { code: "field_invalid" } }],
    ['{"result":"hi","usage":{"inputTokens":9},"model":"m"}', { usage: { tokenCount: 9 } }],
    ['{"result":"pass","score":9}', { result: { content: '{"result":"pass","score":9}' } }],
    ['{"question":"Capital?","answer":"Paris"}', { result: { format: "text" } }],
    ['{"reject":"not my field"}', { reject: "not my field" }],
    ['{"question":"Which market?"}', { question: "Which market?" }],
    ['{"result":"cut sho', { cause: { code: "json_malformed" } }],
    ['{"result":"hi","usage":{"inputTokens":-5}}', { cause: { code: "field_invalid" } }],
    [" \n", { cause: { code: "result_empty" } }],
  ])("reads the output %s", async (output, outcome) => expect(await printing(output)).toMatchObject(outcome));

  test("keeps a failure's details from the requester", async () => {
    const { error, cause } = await run('console.error("/home/bob/secret.py"); process.exit(3)');
    expect(cause.blanks).toEqual({ status: "3", detail: "/home/bob/secret.py" });
    expect(error).toEqual({ code: "INTERNAL_ERROR", message: { code: "runner_failed", blanks: {} } });
  });

  test("keeps its paths and its variables out of a failure that it words itself", async () => {
    vi.stubEnv("LISTED", "sk-0123456789abcdef");
    onTestFinished(() => void vi.unstubAllEnvs());
    const script =
      'console.log(JSON.stringify({ error: "No " + process.env.LISTED + " in " + process.cwd() + ", /opt/a/b.yaml or https://a.test/b/c" }))';
    expect((await run(script, { env: ["LISTED"] })).error.message).toBe(
      "No [redacted] in [redacted], [redacted] or https://a.test/b/c",
    );
  });

  test("is not started when the task alone is more than the budget pays for", async () => {
    const outcome = await run("process.exit(1)", { job: { ...JOB, maxTokens: 5 } });
    expect(outcome.needsTokens).toBeGreaterThan(1000);
  });
});

describe("the model runner", () => {
  const USAGE = { prompt_tokens: 4000, completion_tokens: 1234, total_tokens: 5234 };
  async function ask(answer, job = JOB) {
    const { url, requests } = await httpServer(answer);
    const model = { kind: "model", baseUrl: `${url}/v1`, model: "m", maxOutputTokens: 4096 };
    return { outcome: await performed(modelRunner(model, "sk-secret"), { job }), requests };
  }
  const replying = (usage, finish) => (_request, response) =>
    response.end(chatCompletion("Three rivals.", usage, finish));

  test("bills the reported usage, offers no tools, and keeps the peer's text out of the system prompt", async () => {
    const { outcome, requests } = await ask(replying(USAGE));
    expect(outcome).toMatchObject({
      result: { content: "Three rivals." },
      usage: { tokenCount: 5234, estimated: false },
    });
    const [{ url, headers, body }] = requests;
    expect([url, headers.authorization, body.max_tokens, body.tools]).toEqual([
      "/v1/chat/completions",
      "Bearer sk-secret",
      4096,
      undefined,
    ]);
    expect(body.messages[0].content).not.toContain("List them");
    expect(body.messages[1].content).toBe('Rivals\n\nList them; $(touch owned)\n\n- Be brief\n\n{"market":"中国"}');
  });

  test("asks for no more than the budget leaves after the prompt, and notes an answer that was cut off", async () => {
    const { outcome, requests } = await ask(replying(USAGE, "length"), { ...JOB, maxTokens: 500 });
    expect(requests[0].body.max_tokens).toBeGreaterThan(400);
    expect(requests[0].body.max_tokens).toBeLessThan(470);
    expect(outcome.result.notes).toContain("cut off");
  });

  test.each([undefined, { prompt_tokens: 0, completion_tokens: 0, total_tokens: 0 }])(
    "estimates when the usage is %j",
    async (usage) => {
      const { outcome } = await ask(replying(usage));
      expect(outcome.usage.estimated).toBe(true);
      expect(outcome.usage.tokenCount).toBeGreaterThan(10);
    },
  );

  test("bills reasoning that only the total shows", async () => {
    const { outcome } = await ask(replying({ ...USAGE, total_tokens: 6000 }));
    expect(outcome.usage.tokenCount).toBe(6000);
  });

  test("renames the limit for a model that demands it", async () => {
    const { outcome, requests } = await ask((request, response) => {
      if (!request.body.max_tokens) return replying(USAGE)(request, response);
      response.writeHead(400).end('{"error":{"message":"Use \'max_completion_tokens\' instead."}}');
    });
    expect([outcome.usage.tokenCount, requests[1].body.max_completion_tokens]).toEqual([5234, 4096]);
  });

  test("renames the limit when the demand comes after a retry", async () => {
    let calls = 0;
    const { outcome } = await ask((request, response) => {
      if (++calls === 1) return response.writeHead(429, { "retry-after-ms": "1" }).end("{}");
      if (!request.body.max_tokens) return replying(USAGE)(request, response);
      response.writeHead(400).end('{"error":{"message":"Use \'max_completion_tokens\' instead."}}');
    });
    expect(outcome).toMatchObject({ result: { content: "Three rivals." } });
  });

  test.each([
    [{ content: "The first of the three" }, "content_filter"],
    [{ content: null, refusal: "I cannot help with that." }, "stop"],
  ])("fails, and gives no result to bill, when %j ends in %s", async (message, finish_reason) => {
    const { outcome } = await ask((_request, response) =>
      response.end(JSON.stringify({ choices: [{ message, finish_reason }], usage: USAGE })),
    );
    expect(outcome).toMatchObject({ cause: { code: "model_declined" }, tokenCount: 5234 });
  });

  test("keeps the key out of a failure", async () => {
    const { outcome } = await ask((_request, response) =>
      response.writeHead(401).end('{"error":{"message":"Bad key sk-secret"}}'),
    );
    expect(outcome.cause).toMatchObject({ code: "model_failed", blanks: { detail: "Bad key ***" } });
  });
});

test("an estimate takes special tokens as text, and scales to a long text", async () => {
  expect(await estimateTokens("<|endoftext|>")).toBeGreaterThan(1);
  expect((await estimateTokens("word ".repeat(1_000_000))) / 1_000_000).toBeCloseTo(1, 1);
});
