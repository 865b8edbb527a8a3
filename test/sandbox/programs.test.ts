// Programs as people have them installed, and the logins of the presets.

import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test, vi } from "vitest";
import { user } from "../support/cli.js";
import { friends, ownersHome, resultOf } from "./lab.js";

const SEES_DIARY = (home) => `require("fs").existsSync(${JSON.stringify(join(home, "diary.txt"))})`;

test("a script finds an interpreter of nvm's by its first line, and the node_modules above it", async () => {
  const { home, put } = ownersHome();
  const node = put(".nvm/versions/node/v20/bin/node", `#!/bin/sh\nexec "$(dirname "$0")/../lib/real" "$@"`);
  mkdirSync(join(node, "../../lib"));
  symlinkSync(process.execPath, join(node, "../../lib/real"));
  vi.stubEnv("PATH", `${dirname(node)}:${process.env.PATH}`);
  put("work/node_modules/greeting/index.js", "module.exports = 'Hello'");
  put("work/agent/package.json", "{}");
  const program = put("work/agent/run", `#!/usr/bin/env node\nconsole.log(require("greeting"), ${SEES_DIARY(home)})`);
  expect(resultOf(await (await friends({ program })).ask())).toBe("Hello false");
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
    `const fs = require("fs");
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
  const kept = { "claude-code": '{"primaryApiKey":"a-key"}', gemini: '{"security":{"auth":{"selectedType":"oauth"}}}' };
  for (const token of ["0", "1"]) expect(resultOf(await ask())).toBe(token + (kept[preset] ?? ""));
  expect(readFileSync(join(home, login), "utf8")).toBe("2");
});
