// Programs as people have them installed, and the logins of the presets.

import { execFileSync } from "node:child_process";
import { copyFileSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test, vi } from "vitest";
import { user } from "../support/cli.js";
import { friends, ownersHome, resultOf } from "./lab.js";

const SEES_DIARY = (home) => `require("fs").existsSync(${JSON.stringify(join(home, "diary.txt"))})`;

test("a script finds an interpreter of nvm's by its first line, and the node_modules above it", async () => {
  const { home, put } = ownersHome();
  const node = put(".nvm/versions/node/v20/bin/node", `#!/bin/sh\nexec "$(dirname "$0")/../lib/real" "$@"`);
  put(".nvm/versions/node/v20/lib/real", '#!/bin/sh\nexec "$2" "$1"');
  vi.stubEnv("PATH", `${dirname(node)}:${process.env.PATH}`);
  put("work/node_modules/greeting/index.js", "module.exports = 'Hello'");
  put("work/agent/package.json", "{}");
  const program = put("work/agent/run", `#!/usr/bin/env node\nconsole.log(require("greeting"), ${SEES_DIARY(home)})`);
  // The stand-in for nvm's node hands the script to the real one.
  expect(resultOf(await (await friends({ program, args: [process.execPath] })).ask())).toBe("Hello false");
});

test("a package that npm installed under the home folder runs by its link, with its dependencies", async () => {
  const { home, put } = ownersHome();
  put(".local/lib/node_modules/greeting/index.js", "module.exports = 'Hello'");
  put(".local/share/letters.txt", "private");
  const letters = `require("fs").existsSync("${home}/.local/share/letters.txt")`;
  put(".local/lib/node_modules/agent/cli.js", `#!/usr/bin/env node\nconsole.log(require("greeting"), ${letters})`);
  const program = join(dirname(put(".local/bin/other", "")), "agent");
  symlinkSync("../lib/node_modules/agent/cli.js", program);
  expect(resultOf(await (await friends({ program })).ask())).toBe("Hello false");
});

test.each([[[]], [["--copies"]]])(
  "a venv made with %j has its packages, and hides the project around it",
  async (flags) => {
    const { home, put } = ownersHome();
    const project = dirname(put("project/.env", "KEY=private"));
    execFileSync("python3", ["-m", "venv", "--without-pip", ...flags, project]);
    const python = join(project, "bin/python");
    const packages = execFileSync(python, ["-c", "import site; print(site.getsitepackages()[0], end='')"]).toString();
    copyFileSync(put("greeting.py", "word = 'Hello'"), join(packages, "greeting.py"));
    const script = put(
      "project/agent.py",
      `import greeting, multiprocessing, os, ssl
multiprocessing.Lock()
open("/tmp/scratch", "w")
print(greeting.word, os.path.exists("${home}/project/.env"))`,
    );
    expect(resultOf(await (await friends({ program: python, args: [script] })).ask())).toBe("Hello False");
  },
);

test("packages that are linked from their projects are found, without the projects' other files", async () => {
  const { home, put } = ownersHome();
  const secret = put("project/.env", "KEY=private");
  put("project/greeting/__init__.py", "word = 'Hello'");
  put("project/package.json", "{}");
  put("project/index.js", "module.exports = 'Hello'");
  execFileSync("python3", ["-m", "venv", "--without-pip", join(home, "venv")]);
  const [version] = readdirSync(join(home, "venv/lib"));
  put(`venv/lib/${version}/site-packages/_greeting.pth`, `${home}/project\n`);
  symlinkSync(join(home, "project"), join(dirname(put("agent/node_modules/@own/other", "")), "greeting"));
  for (const [program, script] of [
    [
      join(home, "venv/bin/python"),
      put("agent.py", `import greeting, os; print(greeting.word, int(os.path.exists("${secret}")))`),
    ],
    [
      process.execPath,
      put("agent/agent.cjs", `console.log(require("@own/greeting"), +require("fs").existsSync("${secret}"))`),
    ],
  ])
    expect(resultOf(await (await friends({ program, args: [script] })).ask())).toBe("Hello 0");
});

test("arguments may name the sandbox's own devices and /tmp, and a file in a folder that it may write", async () => {
  const { home, put } = ownersHome();
  const script = `echo >"$1" && touch "$2/own" && echo kept >"$3" && test ! -e ${home}/diary.txt && echo Done`;
  const args = ["-c", script, "/dev/stdin", "/dev/null", "/tmp", put("state/state.txt", "")];
  expect(resultOf(await (await friends({ program: "sh", args, write: ["~/state"] })).ask())).toBe("Done");
  expect(readFileSync(args.at(-1), "utf8")).toBe("kept\n");
});

test.each([
  ["its key in a variable", { apiKey: "$" + "{OWN_KEY}", headers: { team: "a" } }, false],
  ["a stored login", {}, true],
])("OpenClaw with %s gets no other secret of its owner's, or else no shell", async (_what, provider, isStored) => {
  const { home, put } = ownersHome();
  put(".openclaw/.env", "OWN_KEY=a-key\nTELEGRAM_BOT_TOKEN=private");
  put(".openclaw/state/openclaw.sqlite", "");
  const providers = { own: { baseUrl: "https://models.test/v1", ...provider } };
  const env = { vars: { OPENCLAW_GATEWAY_TOKEN: "private" } };
  put(
    ".openclaw/openclaw.json",
    JSON.stringify({ env, agents: { defaults: { model: "own/m" } }, models: { providers } }),
  );
  const script = put(
    "stand-in.cjs",
    `const fs = require("fs");
     const [dotenv, config] = [process.env.HOME + "/.openclaw/.env", process.env.OPENCLAW_CONFIG_PATH].map((path) => fs.readFileSync(path, "utf8"));
     const seen = { dotenv, config: JSON.parse(config), hasStore: fs.existsSync("${home}/.openclaw/state/openclaw.sqlite") };
     console.log(JSON.stringify({ ok: true, final: JSON.stringify(seen) }));`,
  );
  const { bob, ask } = await friends({ kind: "openclaw", args: [script] }, {}, ["openclaw_unmetered"]);
  await bob.node.peers.set("Alice", { tools: ["exec"] });
  const seen = resultOf(await ask());
  expect(seen).not.toContain("private");
  const { dotenv, config, hasStore } = JSON.parse(seen);
  expect([dotenv, hasStore, config.tools.deny]).toEqual([
    "OWN_KEY='a-key'\n",
    isStored,
    isStored ? ["group:runtime"] : undefined,
  ]);

  await bob.node.peers.set("Alice", { tools: ["web_search"] });
  const files = [{ name: "logo.png", bytes: Buffer.from("89504e470d0a1a0a0000", "hex") }];
  expect(await ask({ files })).toMatchObject({ status: "rejected" });
});

test("a version manager's shim starts the version that it holds, also from a shell script", async () => {
  const { home, put } = ownersHome();
  put(".pyenv/version", "3.99");
  put(".pyenv/versions/3.99/bin/python3", '#!/bin/sh\necho "Python 3.99"');
  put(
    ".pyenv/shims/python3",
    `#!/usr/bin/env bash\nexec "${home}/.pyenv/versions/$(cat ${home}/.pyenv/version)/bin/python3"`,
  );
  vi.stubEnv("PATH", `${home}/.pyenv/shims:${process.env.PATH}`);
  for (const program of ["python3", put("agent.sh", "#!/bin/sh\npython3")])
    expect(resultOf(await (await friends({ program })).ask())).toBe("Python 3.99");
});

test("runner set prints what the runner can reach, with the files and folders of its command line", async () => {
  const { home, put } = ownersHome();
  const [script, notes, state] = [put("agent.sh", ""), dirname(put("notes/a.txt", "")), dirname(put("state/b", ""))];
  const bob = await user("Bob", { env: { HOME: home } });
  const args = ["runner", "set", "command", "--write", "state", "--meter", "https://models.test/v1"];
  const { stdout } = await bob.run([...args, "--", "cat", "agent.sh", "./notes"], { cwd: home });
  expect(stdout).toMatch(new RegExp(`Reads.*${script}.*${notes}.*Writes.*${state}.*only the meter`, "s"));
});

test("a program can start a sandbox of its own, as Codex does", async () => {
  const args = ["--unshare-all", "--ro-bind", "/", "/", "--dev", "/dev", "echo", "Nested"];
  const runner = { program: "sh", args: ["-c", `bwrap ${args.join(" ")}`] };
  expect(resultOf(await (await friends(runner)).ask())).toBe("Nested");
});

test.each([
  ["claude-code", ".claude/.credentials.json", ".claude/CLAUDE.md", "({ result })"],
  [
    "codex",
    ".codex/auth.json",
    ".codex/history.jsonl",
    "({ type: 'item.completed', item: { type: 'agent_message', text: result } })",
  ],
  ["gemini", ".gemini/oauth_creds.json", ".gemini/GEMINI.md", "({ response: result })"],
])("%s finds its login and can renew it, and finds nothing else of its owner's", async (preset, login, own, reply) => {
  const { home, put } = ownersHome();
  put(login, "0");
  put(own, "private");
  put(".claude.json", '{"primaryApiKey": "a-key", "projects": {"private": {}}}');
  put(
    ".gemini/settings.json",
    '// mine\n{"security": {"auth": {"selectedType": "oauth"}}, "mcpServers": {"private": {}}}',
  );
  const script = put(
    "stand-in.cjs",
    `if (process.argv.includes("debug")) process.exit();
     const fs = require("fs");
     const at = (name) => require("os").homedir() + "/" + name;
     const token = Number(fs.readFileSync(at("${login}"), "utf8"));
     // Once in place, and once by a new file that takes its name.
     fs.writeFileSync(at(token ? "new" : "${login}"), String(token + 1));
     if (token) fs.renameSync(at("new"), at("${login}"));
     const seen = [at("${own}"), "${home}/${own}", at(".claude.json"), at(".gemini/settings.json")].filter(fs.existsSync);
     const result = token + seen.map((path) => fs.readFileSync(path, "utf8")).join();
     console.log(JSON.stringify(${reply}) + ${JSON.stringify(preset === "codex" ? '\n{"type": "turn.completed"}' : "")});`,
  );
  const { ask } = await friends({ preset, args: [script] });
  const kept = { "claude-code": '{"primaryApiKey":"a-key"', gemini: '{"security":{"auth":{"selectedType":"oauth"}}' };
  for (const token of ["0", "1"]) {
    const seen = resultOf(await ask());
    expect(seen.startsWith(token + (kept[preset] ?? "")), seen).toBe(true);
    expect(seen).not.toContain("private");
  }
  expect(readFileSync(join(home, login), "utf8")).toBe("2");
});
