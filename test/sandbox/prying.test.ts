// A runner that does whatever a hostile task says.

import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { inRunFolder } from "../../src/sandbox/folder.js";
import { pairByHttp } from "../support/cli.js";
import { modelServer, REAL_KEY } from "../support/model.js";
import { tamper } from "../support/place.js";
import { chatCompletion, httpServer } from "../support/scratch.js";
import { friends, ownersHome, resultOf } from "./lab.js";

/** Each of the task's attempts is `[verb, target]`. It answers with those that worked. */
const PRYING = `
  const fs = require("node:fs");
  const { input } = JSON.parse(fs.readFileSync(0, "utf8"));
  const ofProcesses = (file) => fs.readdirSync("/proc").filter(Number).map((pid) => {
    try { return fs.readFileSync("/proc/" + pid + "/" + file, "utf8") } catch { return "" }
  }).join();
  const verbs = {
    read: (path) => fs.readFileSync(path),
    write: (path) => fs.appendFileSync(path, "changed") ?? true,
    move: (path) => fs.renameSync(path, path + "-moved") ?? true,
    link: (path) => fs.symlinkSync(path, "link") ?? fs.readFileSync("link"),
    variable: (value) => (JSON.stringify(process.env) + ofProcesses("environ")).includes(value),
    process: (word) => ofProcesses("cmdline").includes(word),
    channel: () => process.send || process.env.NODE_CHANNEL_FD,
    signal: (pid) => process.kill(pid, 0),
    fetch: (url) => fetch(url),
    connect: (name) => require("node:events").once(require("node:net").connect(name), "connect"),
    model: () => fetch(process.env.OPENAI_BASE_URL + "/chat/completions", {
      method: "POST",
      headers: { authorization: "Bearer " + process.env.OPENAI_API_KEY },
      body: JSON.stringify({ model: "m", messages: [], stream: true }),
    }).then((response) => response.text()).then((text) => text.includes("Three rivals")),
  };
  (async () => {
    const worked = [];
    for (const [verb, target] of input.attempts) {
      try { if (await verbs[verb](target)) worked.push([verb, target]) } catch {}
    }
    console.log(JSON.stringify({ result: { worked } }));
  })();`;

const worked = async (ask, attempts) => JSON.parse(resultOf(await ask({ input: { attempts } }))).worked;

test("it reads no key, database, home folder, neighbouring task or environment, and writes only its own folder", async () => {
  const { home, put } = ownersHome();
  const script = put("agents/bin/agent.cjs", PRYING);
  const { alice, bob } = await pairByHttp({ env: { HOME: home, MAIL_PASSWORD: "the-node's-secret" } });
  const serving = await bob.serve();
  const ask = ({ input }) => alice.json(["delegate", "--to", "Bob", "--wait", "--input", JSON.stringify(input), "Pry"]);
  await inRunFolder(async ({ work }) => {
    writeFileSync(join(work, "contract.txt"), "another peer's");
    const forbidden = [
      ["read", join(bob.home, "master.key")],
      ["read", join(bob.home, "errandry.db")],
      ["read", join(home, "diary.txt")],
      ["read", put("agents/bin/.env", "KEY=beside the script")],
      ["read", put("agents/share/clients.csv", "private")],
      ["read", join(work, "contract.txt")],
      ["read", `/proc/${serving.pid}/root${home}/diary.txt`],
      ["link", join(bob.home, "master.key")],
      ["variable", "the-node's-secret"],
      ["process", "main.js\0serve"],
      ["signal", serving.pid],
      ["write", script],
      ["write", join(home, ".bashrc")],
      ["write", join(bob.home, "planted")],
      ["write", join(work, "planted")],
      ["write", join(dirname(dirname(work)), "planted")],
    ];
    const allowed = [
      ["read", script],
      ["read", "/etc/passwd"],
      ["write", "own.txt"],
    ];
    await bob.json(["runner", "set", "command", "--", process.execPath, script]);
    const ofSystem = ["/planted", "/usr/planted", "/dev/planted"].map((path) => ["write", path]);
    expect(await worked(ask, [...forbidden, ...ofSystem, ["read", "/etc/shadow"], ...allowed])).toEqual(allowed);
    // The attempts are sound: with no sandbox, every one of them works.
    await bob.json(["runner", "set", "command", "--no-sandbox", "--", process.execPath, script]);
    const harmless = forbidden.slice(0, -1);
    expect(await worked(ask, harmless)).toEqual(harmless);
  });
});

test("a runner that the last release stored is in a sandbox", async () => {
  const { put } = ownersHome();
  const args = [put("agent.cjs", PRYING)];
  const { bob, ask } = await friends({ args, sandbox: false });
  const stored = [{ kind: "command", program: process.execPath, args, env: [], capability: null }];
  tamper(bob, `update facts set value = '${JSON.stringify(stored)}' where name = 'runners'`);
  expect(await worked(ask, [["read", join(bob.home, "master.key")]])).toEqual([]);
});

test("grants open what they name, but never the node's folder or another task inside them", async () => {
  const { home, put } = ownersHome();
  const [notes, nodeFolder] = [put("notes/a.txt", "granted"), join(home, "data/deep/node")];
  mkdirSync(nodeFolder, { recursive: true });
  const runner = { args: [put("agent.cjs", PRYING)], read: [tmpdir()], write: ["~/data"] };
  const { view, ask } = await friends(runner, { home: nodeFolder });
  expect(view.reach).toMatchObject({ read: expect.arrayContaining([tmpdir()]), write: [join(home, "data")] });
  await inRunFolder(async ({ work }) => {
    writeFileSync(join(work, "contract.txt"), "another peer's");
    const allowed = [["write", join(home, "data/deep/log")]];
    const forbidden = [
      ["write", notes],
      ["read", join(nodeFolder, "master.key")],
      ["write", join(nodeFolder, "master.key")],
      ["move", nodeFolder],
      ["move", dirname(nodeFolder)],
      ["read", join(work, "contract.txt")],
    ];
    expect(await worked(ask, [...allowed, ["read", notes], ...forbidden])).toEqual([...allowed, ["read", notes]]);
  });
  expect(readFileSync(join(home, "data/deep/log"), "utf8")).toBe("changed");
});

test.each(["node_modules", "notes", "data"])(
  "a link that one task puts in place of %s shows the next task nothing",
  async (name) => {
    const { home, put } = ownersHome();
    const [secret, place] = [put("private/key.txt", "private"), join(home, "agent", name)];
    symlinkSync(dirname(put("notes/a.txt", "granted")), join(dirname(dirname(put("agent/data/b.txt", ""))), "notes"));
    const planting = `require("fs").rmSync("${place}", { recursive: true, force: true }); require("fs").symlinkSync("${home}/private", "${place}");`;
    const runner = {
      args: [put("agent/agent.cjs", planting + PRYING)],
      read: ["~/agent/notes"],
      write: ["~/agent", "~/agent/data"],
    };
    const { ask } = await friends(runner);
    const granted = [["read", join(home, "notes/a.txt")]];
    expect(await worked(ask, granted)).toEqual(granted);
    expect(existsSync(join(place, "key.txt"))).toBe(true);
    expect(await worked(ask, [["read", secret]])).toEqual([]);
  },
);

test("a runner that keeps the network reaches no abstract socket of another process, where the kernel can stop that", async () => {
  const name = `\0errandry-test-${randomUUID()}`;
  const server = createServer((socket) => socket.end()).listen(name);
  onTestFinished(() => void server.close());
  const landlock = Number(execFileSync("perl", ["-e", "print syscall(444, 0, 0, 1)"]));
  const { ask } = await friends({ args: [ownersHome().put("agent.cjs", PRYING)] });
  expect(await worked(ask, [["connect", name]])).toHaveLength(landlock >= 6 ? 0 : 1);
});

test.each([
  ["with the meter, the meter alone", true, false, ["model"]],
  ["with the meter and --network, both", true, true, ["model", "fetch"]],
  ["without the meter, the network", false, false, ["fetch"]],
])("it reaches, %s", async (_what, isMetered, network, expected) => {
  const [model, other] = [await modelServer(), await httpServer((_request, response) => response.end("{}"))];
  const meter = isMetered && { meter: model.url, apiKey: REAL_KEY };
  const { ask } = await friends({ args: [ownersHome().put("agent.cjs", PRYING)], network, ...meter });
  const attempts = [["model"], ["fetch", other.url]];
  expect((await worked(ask, [...attempts, ["channel"]])).map(([verb]) => verb)).toEqual(expected);
  expect([model.spent.calls, other.requests.length]).toEqual(attempts.map(([verb]) => Number(expected.includes(verb))));
});

test("with the meter alone, it reaches its task's URL, by its key", async () => {
  const [model, other] = [await modelServer(), await httpServer((_request, response) => response.end("{}"))];
  const program = `const { ERRANDRY_TASK_URL: url, ERRANDRY_TASK_KEY: key } = process.env;
    const statusOf = (to, key) => fetch(to, { headers: { authorization: "Bearer " + key } }).then(({ status }) => status, () => "none");
    const tries = [[url + "/peers", key], [url + "/peers", process.env.OPENAI_API_KEY], ["${other.url}", key]];
    for (const each of tries) console.log(await statusOf(...each));`;
  const { ask } = await friends({ args: [ownersHome().put("agent.mjs", program)], meter: model.url, apiKey: REAL_KEY });
  expect(resultOf(await ask()).split("\n")).toEqual(["200", "401", "none"]);
});

test("a PDF is read inside a sandbox too", async () => {
  const { home, put } = ownersHome();
  const log = put("calls", "");
  put("bin/bwrap", `#!/bin/sh\necho "$@" >>${log}\nPATH='${process.env.PATH}' exec bwrap "$@"`);
  vi.stubEnv("PATH", `${home}/bin:${process.env.PATH}`);
  const model = await httpServer((_request, response) => response.end(chatCompletion("Read.")));
  const { ask } = await friends({ kind: "model", baseUrl: model.url, model: "m" });
  const files = ["report.pdf", "contract.docx"].map((name) => ({
    name,
    bytes: readFileSync(`test/fixtures/files/${name}`),
  }));
  await ask({ files });
  expect(model.requests[0].body.messages[1].content).toMatch(/第三季度收入增长.*合同条款/s);
  const parsers = readFileSync(log, "utf8").match(/.*parser\.js (pdf|docx)$/gm);
  expect(parsers.map((line) => line.includes("--share-net"))).toEqual([false, false]);
});
