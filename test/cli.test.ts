import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import stringWidth from "string-width";
import { expect, onTestFinished, test } from "vitest";
import { startMailServer } from "../src/demo/mail-server.js";
import { start, user } from "./support/cli.js";
import { plainPeer } from "./support/post.js";
import { chatCompletion, eventually, freePort, httpServer, scratch } from "./support/scratch.js";

async function httpPair() {
  const at = async () => ["--url", `http://127.0.0.1:${await freePort()}`];
  const [alice, bob] = await Promise.all([
    user("Alice", { init: ["--topup", "10", ...(await at())] }),
    user("小博", { init: await at() }),
  ]);
  await Promise.all([alice.befriend(bob), bob.befriend(alice)]);
  return { alice, bob };
}

async function withPlainPeer() {
  const [alice, carol] = [await user("Alice", { init: ["--topup", "10"] }), plainPeer()];
  await alice.json(["peer", "add", "-", "--allow-unsigned"], { input: JSON.stringify(carol.card) });
  return { alice, carol };
}

test("delegate --wait needs no serve of its own, and task show tells the whole story", async () => {
  const { alice, bob } = await httpPair();
  await bob.setRunner();
  const serving = await bob.serve();
  const { code, stdout, stderr } = await alice.run([
    "delegate",
    "整理竞品资料",
    "--to",
    "小博",
    "--id",
    "t1",
    "--wait",
  ]);
  expect([code, stderr]).toEqual([0, expect.stringMatching(/Sent by HTTP[\s\S]*Settled: 0.062808/)]);
  expect(stdout).toMatch(/完成：整理竞品资料[\s\S]*Total +0.062808 AgentToken/);
  expect(await bob.json(["status"])).toMatchObject({ serving: true, balance: 0.062808 });
  const story = (await alice.run(["task", "show", "t1", "--lang", "zh"])).stdout;
  expect(story).toMatch(
    /基础成本 +0.05234[\s\S]*任务已创建[\s\S]*发: 任务请求[\s\S]*收: 结果.*签名[\s\S]*已结算[\s\S]*发: 账单确认/,
  );
  expect(await alice.refusal(["serve", "--port", new URL((await bob.json(["card"])).gatewayUrl).port])).toMatchObject({
    code: "listen_failed",
  });
  expect((await serving.stop()).code).toBe(0);
});

test("a manual task, with the exit codes for unfinished, failed and done", async () => {
  const { alice, bob } = await httpPair();
  await Promise.all([alice.serve(), bob.serve()]);
  expect(
    (
      await alice.run(["delegate", "-", "--to", "小博", "--id", "a", "--wait", "--timeout", "0.2"], {
        input: "From stdin",
      })
    ).code,
  ).toBe(3);
  await eventually(async () => expect(await bob.json(["task", "list"])).toHaveLength(1));
  await alice.json(["delegate", "Second", "--to", "小博", "--id", "b"]);
  await eventually(async () => expect(await bob.json(["task", "list"])).toHaveLength(2));
  expect(await bob.json(["task", "next"])).toMatchObject({ taskId: "a", description: "From stdin", maxTokens: 83_333 });
  await bob.json(["task", "complete", "a", "Done.", "--tokens", "5234"]);
  await bob.json(["task", "reject", "b", "Busy."]);
  expect(await alice.json(["task", "wait", "a"])).toMatchObject({ bill: { totalAmount: 0.062808, estimated: false } });
  expect(await alice.run(["task", "wait", "b"])).toMatchObject({ code: 1, stdout: expect.stringContaining("Busy.") });
});

test("twenty simultaneous top-ups record twenty", async () => {
  const alice = await user("Alice");
  await Promise.all(Array.from({ length: 20 }, () => alice.json(["ledger", "topup", "0.1"])));
  const { balance, transactions } = await alice.json(["ledger", "show"]);
  expect([balance, transactions.length]).toEqual([2, 20]);
  expect(await alice.json(["ledger", "verify"])).toMatchObject({ ok: true, entries: 20 });
  expect(await alice.json(["audit", "verify"])).toMatchObject({ ok: true });
});

test("bad input gets a cause and a remedy, and changes nothing", async () => {
  const { alice } = await withPlainPeer();
  writeFileSync(join(alice.folder, "huge.json"), `"${"x".repeat(20_000_000)}"`);
  writeFileSync(join(alice.folder, "broken.json"), '{"protocol": ');
  const toCarol = ["delegate", "x", "--to", "Carol"];
  const cases = [
    [[...toCarol, "--budget", "9"], 1, "insufficient_balance"],
    [["delegate", "x", "--to", "Nobody"], 1, "peer_unknown"],
    [["ledger", "topup", "-5"], 2, "amount_invalid"],
    [[...toCarol, "--budget", "NaN"], 2, "amount_invalid"],
    [["ledger", "withdraw", "11"], 1, "withdrawal_too_large"],
    [[...toCarol, "--id", "../x"], 2, "id_invalid"],
    [["task", "show", "../x"], 2, "id_invalid"],
    [[...toCarol, "--input", "{oops"], 1, "json_malformed"],
    [[...toCarol, "--input", "[".repeat(65)], 1, "json_too_deep"],
    [[...toCarol, "--input", "@huge.json"], 1, "too_large"],
    [[...toCarol, "--deadline", "2001-01-01"], 1, "deadline_in_past"],
    [["message", "import", "broken.json"], 1, "json_malformed"],
    [["peer", "add", "absent.json"], 1, "source_unknown"],
    [["delegate", "x"], 2, "no_match"],
    [["config", "set", "profitMargin", "0.9"], 2, "decimal_invalid"],
    [["config", "set", "colour", "red"], 2, "choice_invalid"],
    [["runner", "set", "command", "--", "no-such-program"], 1, "program_not_found"],
    [["init", "--name", "Again"], 1, "node_exists"],
    [["status", "--home", "elsewhere"], 1, "node_missing"],
    [["task", "lst"], 2, "usage"],
  ];
  const before = await alice.json(["audit", "list"]);
  const refusals = await Promise.all(cases.map(([args]) => alice.refusal(args)));
  expect(refusals).toEqual(
    cases.map(([, exit, code]) => ({
      exit,
      code,
      message: expect.stringMatching(/\w/),
      remedy: expect.stringMatching(/\w/),
    })),
  );
  expect([await alice.json(["audit", "list"]), existsSync(join(alice.folder, "elsewhere"))]).toEqual([before, false]);
});

test("help is also a command, and init's next steps suit a node with a URL", async () => {
  const alice = await user("Alice");
  expect(await alice.run(["help", "task", "list"])).toEqual(await alice.run(["task", "list", "--help"]));
  expect(await alice.run(["help"])).toMatchObject({ code: 0, stdout: expect.stringContaining("Commands:") });
  const init = async (home, ...flags) => (await alice.run(["--home", home, "init", "--name", "N", ...flags])).stdout;
  expect(await init("plain")).not.toContain("registry load");
  expect(await init("served", "--url", "http://127.0.0.1:7420")).toContain("registry load");
});

test("the locale chooses the language of help and errors, and codes never vary", async () => {
  const alice = await user("Alice", { env: { LANG: "zh_CN.UTF-8" } });
  expect((await alice.run(["delegate", "--help"])).stdout).toMatch(/用法：[\s\S]*预算/);
  expect((await alice.run(["task", "--help"])).stdout).not.toContain("display help");
  expect(await alice.refusal(["peer", "show", "x"])).toMatchObject({
    code: "peer_unknown",
    message: "没有名为“x”的好友。",
  });
  expect((await alice.run(["task", "lst"])).stderr).toContain("是否想输入 list");
  expect((await alice.run(["peer", "show", "x", "--lang", "en"])).stderr).toContain("No peer is called");
});

test("tables stay aligned with Chinese, and a peer's text cannot drive the terminal", async () => {
  const { alice, carol } = await withPlainPeer();
  const hostile = "\u001b[2J\u009b\u202e\r\nTitle";
  await alice.json(["peer", "add", "-", "--allow-unsigned"], {
    input: JSON.stringify({ ...plainPeer("Wang").card, name: "小王的助手 🤝" }),
  });
  const { agentId: id } = await alice.json(["card"]);
  for (const peer of [carol, plainPeer("Wang")]) {
    const { body } = peer.letter({ id }, "task_request", peer.name, { title: `TITLE${hostile}`, description: hostile });
    expect(await alice.json(["message", "import", "-"], { input: JSON.stringify(body) })).toMatchObject({
      outcome: "applied",
    });
  }
  const outputs = await Promise.all(
    [
      ["task", "list", "--lang", "zh"],
      ["task", "show", "Wang"],
      ["task", "list", "--json"],
    ].map((args) => alice.run(args)),
  );
  for (const { stdout } of outputs) expect(stdout).not.toMatch(/[^\P{Cc}\n]|\u202e/u);
  const columns = outputs[0].stdout
    .trimEnd()
    .split("\n")
    .map((line) => stringWidth(line.split(/TITLE|标题/)[0]));
  expect(columns).toEqual([columns[0], columns[0], columns[0]]);
  expect(JSON.parse(outputs[2].stdout)[0].description).toBe(hostile);
});

test("a ~ that no shell has expanded is the user's home", async () => {
  const [HOME, cwd] = [scratch(), scratch()];
  for (const args of [
    ["init", "--name", "Alice"],
    ["skill", "install", "--dir", "~/skills"],
  ])
    expect(await start(["--home", "~/node", ...args], { cwd, env: { HOME } }).ended).toMatchObject({ code: 0 });
  expect([
    existsSync(join(HOME, "node/errandry.db")),
    existsSync(join(HOME, "skills/errandry")),
    existsSync(join(cwd, "~")),
  ]).toEqual([true, true, false]);
});

test("a card is read as Windows saves it", async () => {
  const alice = await user("Alice");
  const text = `\ufeff${JSON.stringify({ ...plainPeer().card, name: "小王" }, null, 2).replaceAll("\n", "\r\n")}`;
  for (const encoding of ["utf8", "utf16le"]) {
    expect(await alice.json(["peer", "add", "-"], { input: Buffer.from(text, encoding) })).toMatchObject({
      name: "小王",
    });
  }
});

test("no secret is stored in the clear or shown, and the folder is the owner's alone", async () => {
  const { alice } = await withPlainPeer();
  const mail = await startMailServer(["alice@example.test"]);
  onTestFinished(mail.close);
  const { account } = mail.mailbox("alice@example.test");
  await alice.setMail(account);
  await alice.json(
    ["runner", "set", "model", "--base-url", "http://127.0.0.1:1/v1", "--model", "m", "--api-key-stdin"],
    { input: "sk-model-secret\n" },
  );
  const { key } = await alice.json(["peer", "key", "Carol"]);
  const shown = await Promise.all(
    [["card"], ["status"], ["config", "get"], ["audit", "list"], ["peer", "list"]].map((args) => alice.json(args)),
  );
  const files = readdirSync(alice.home).map((name) => join(alice.home, name));
  const everything = JSON.stringify(shown) + files.map((path) => readFileSync(path, "latin1")).join();
  for (const secret of [account.password, "sk-model-secret", key, '"d":']) expect(everything).not.toContain(secret);
  if (process.platform !== "win32")
    expect([alice.home, ...files].filter((path) => statSync(path).mode & 0o077)).toEqual([]);
});

test("the demo summarises the file that it is given, and the commands that it suggests work", async () => {
  const folder = scratch();
  writeFileSync(join(folder, "bees.md"), "Bees carry pollen. Bees make honey.");
  const demo = start(["demo", "bees.md"], { cwd: folder });
  await eventually(() => expect(demo.seen.stdout).toContain("audit list"));
  expect(demo.seen.stdout).toMatch(/- Bees make honey\.[\s\S]*\(estimated\)[\s\S]*Alice +9\.99\d+ AgentToken/);
  const suggested = [...demo.seen.stdout.matchAll(/^ +\S.*? (--home .*)$/gm)].map(([, line]) =>
    line.match(/"[^"]*"|\S+/g).map((arg) => arg.replaceAll('"', "")),
  );
  expect(suggested).toHaveLength(4);
  for (const args of suggested) expect(await start(args).ended).toMatchObject({ code: 0 });
  await Promise.all([demo.stop("SIGINT"), sleep(2).then(() => demo.stop("SIGINT"))]);
  expect(existsSync(suggested[0][1])).toBe(false);
});

test("the demo uses a model when one is configured, and bills what it reports", async () => {
  const usage = { prompt_tokens: 4000, completion_tokens: 1234 };
  const model = await httpServer((_request, response) => response.end(chatCompletion("- A summary.", usage)));
  const { code, stdout } = await start(["demo", "--once", "--json"], {
    env: { OPENAI_BASE_URL: model.url, OPENAI_MODEL: "m" },
  }).ended;
  expect([code, JSON.parse(stdout)]).toMatchObject([
    0,
    { task: { bill: { estimated: false } }, balances: { Alice: 9.937192, Bob: 0.062808 } },
  ]);
  expect(model.requests[0].body.messages[1].content).toContain(readFileSync("README.md", "utf8"));
});
