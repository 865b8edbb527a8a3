import { existsSync } from "node:fs";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { bareScript, JOB, LIMITS, performed } from "../../test/support/job.js";
import { commandRunner } from "./command.js";
import { estimateTokens } from "./tokens.js";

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

test("an estimate takes special tokens as text, and scales to a long text", async () => {
  expect(await estimateTokens("<|endoftext|>")).toBeGreaterThan(1);
  expect((await estimateTokens("word ".repeat(1_000_000))) / 1_000_000).toBeCloseTo(1, 1);
});
