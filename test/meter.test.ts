// Runners behind the meter, on whole nodes.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { realWorld } from "../src/base/world.js";
import { openNode } from "../src/index.js";
import { pairByHttp } from "./support/cli.js";
import { modelServer, REAL_KEY } from "./support/model.js";
import { storedText } from "./support/place.js";
import { expectSoundBooks, postOffice, settle } from "./support/post.js";
import { eventually, isAlive, scratch } from "./support/scratch.js";

const CALL = `
  const call = (more) => fetch(process.env.OPENAI_BASE_URL + "/chat/completions", {
    method: "POST",
    headers: { authorization: "Bearer " + process.env.OPENAI_API_KEY },
    body: JSON.stringify({ model: "m", messages: [{ role: "user", content: "More." }], ...more }),
  }).then((response) => response.text());`;

async function friends(script, decide) {
  const [model, program] = [await modelServer(decide), join(scratch(), "agent.mjs")];
  const { alice, bob } = await postOffice().pair({ manual: true });
  writeFileSync(program, CALL + script);
  const runner = { kind: "command", program: process.execPath, args: [program], meter: model.url, apiKey: REAL_KEY };
  await bob.node.setRunner({ ...runner, sandbox: false });
  return { alice, bob, model };
}

test("both sides' bills show the input, cached and output tokens, and that the meter counted them", async () => {
  const { alice, bob } = await friends("await call(); await call({ stream: true }); console.log(process.env)");
  const id = await alice.delegate(bob);
  await settle(alice, bob);
  for (const { task } of [alice, bob]) {
    expect((await task(id)).bill).toMatchObject({
      status: "approved",
      totalAmount: 0.0252,
      tokenCount: 2100,
      estimated: false,
      inputTokens: 2000,
      cachedTokens: 800,
      outputTokens: 100,
      countedBy: "meter",
    });
  }
  expect((await alice.task(id)).result.content).toContain("OPENAI_API_KEY");
  expect(storedText(alice) + storedText(bob) + JSON.stringify(await bob.node.status())).not.toContain(REAL_KEY);
});

test("a runner that calls the model in an endless loop, from four processes at once, is stopped within its budget", async () => {
  const pids = join(scratch(), "pids");
  const { alice, bob, model } = await friends(
    `import { spawn } from "node:child_process";
     import { appendFileSync, readFileSync } from "node:fs";
     const pids = ${JSON.stringify(pids)};
     appendFileSync(pids, process.pid + "\\n");
     if (!process.argv[2]) for (const name of "abc") spawn(process.execPath, [process.argv[1], name]);
     while (readFileSync(pids, "utf8").split("\\n").length < 5) await new Promise((next) => setTimeout(next, 10));
     for (let turn = 0; ; turn++) await call({ user: String(process.pid), stream: turn % 2 === 0, max_tokens: 900 }).catch(() => {});`,
    () => ({ output: 1e6 }),
  );
  const id = await alice.delegate(bob, { budget: 1 });
  await settle(alice, bob);
  expect(new Set(model.requests.map(({ body }) => body.user)).size).toBe(4);
  // 1 AgentToken buys 83,333 tokens, and the last call needs about 1,100.
  expect(model.spent.tokens).toBeLessThanOrEqual(83_333);
  expect(model.spent.tokens).toBeGreaterThan(82_000);
  expect(await alice.task(id)).toMatchObject({ status: "failed", error: { code: "BUDGET_EXCEEDED" }, bill: null });
  await eventually(() => expect(readFileSync(pids, "utf8").match(/\d+/g).map(Number).filter(isAlive)).toEqual([]));
  expect(await alice.funds()).toMatchObject({ available: 10 });
  await expectSoundBooks(alice, bob);
});

test("the calls before a question come out of the same budget, and are on the bill", async () => {
  const { alice, bob } = await friends(
    `const job = JSON.parse((await import("node:fs")).readFileSync(0, "utf8"));
     await call();
     console.log(job.questions ? job.maxTokens : JSON.stringify({ question: "Which market?" }));`,
  );
  const id = await alice.delegate(bob);
  await settle(alice, bob);
  await alice.node.tasks.answer(id, "Ours");
  await settle(alice, bob);
  expect(await alice.task(id)).toMatchObject({
    result: { content: String(83_333 - 1050) },
    bill: { status: "approved", tokenCount: 2100, outputTokens: 100, countedBy: "meter" },
  });
});

test("OpenClaw is not started without the meter that its owner was promised, and doctor says why", async () => {
  const { bob } = await postOffice().pair({ manual: true });
  const configFile = join(scratch(), "openclaw.json");
  const write = (apiKey) => {
    const providers = { own: { baseUrl: "https://models.test/v1", apiKey } };
    writeFileSync(configFile, JSON.stringify({ agents: { defaults: { model: "own/m" } }, models: { providers } }));
  };
  write(REAL_KEY);
  expect(await bob.node.setRunner({ kind: "openclaw", program: "cat", configFile, sandbox: false })).toMatchObject({
    metered: true,
  });
  write({ source: "env", id: "UNSET_MODEL_KEY" });
  expect((await bob.node.doctor()).checks.at(-1)).toMatchObject({ problem: { code: "openclaw_meter_lost" } });
  await bob.node.setRunner({ kind: "command", program: "echo", args: ['{"reject": "No"}'], sandbox: false });
  expect((await bob.node.doctor({ tryRunner: true })).checks.at(-1)).toMatchObject({ status: "failed" });
});

test("what the meter has counted outlasts a kill, and uses up the peer's allowance", async () => {
  const model = await modelServer(() => ({ input: 30_000 }));
  const { alice, bob } = await pairByHttp();
  const [program, called] = [join(bob.folder, "agent.mjs"), join(bob.folder, "called")];
  writeFileSync(
    program,
    `${CALL} await call(); (await import("node:fs")).writeFileSync(${JSON.stringify(called)}, ""); setInterval(() => {}, 1000)`,
  );
  const flags = ["--no-sandbox", "--meter", model.url, "--api-key-stdin"];
  await bob.json(["runner", "set", "command", ...flags, "--", process.execPath, program], { input: REAL_KEY });
  const serving = await bob.serve();
  await alice.json(["delegate", "--to", "Bob", "First"]);
  await eventually(() => readFileSync(called));
  await serving.stop("SIGKILL");

  const node = await openNode({ home: bob.home, world: { ...realWorld, nowMs: () => Date.now() + 60_000 } });
  onTestFinished(() => node.close());
  await node.config.set("maxTokensPerPeerPerDay", 30_000);
  await node.sync();
  expect(await node.tasks.list()).toMatchObject([
    { status: "rejected", error: { message: expect.stringContaining("maxTokensPerPeerPerDay") } },
  ]);
  expect(model.spent.calls).toBe(1);
});
