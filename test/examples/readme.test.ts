// Follows each README and the first guide in a shell, as a new user would. Only ports, servers and the answers to prompts are filled in.

import { spawn } from "node:child_process";
import { symlinkSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { startMailServer } from "../../src/demo/mail-server.js";
import { start } from "../support/cli.js";
import { blocksOf } from "../support/commands.js";
import { chatCompletion, eventually, freePort, httpServer, scratch } from "../support/scratch.js";

/** A terminal in an empty home. Whatever it leaves running ends with the test. */
function terminal() {
  const HOME = scratch();
  symlinkSync(resolve("dist/cli/main.js"), join(HOME, "errandry"));
  const env = { HOME, PATH: HOME + delimiter + process.env.PATH, LANG: "en_US.UTF-8" };
  const begin = (text) => {
    const shell = spawn("bash", ["-ec", `exec 2>&1\n${text}`], { env, detached: true });
    const seen = { text: "", code: null };
    shell.stdout.setEncoding("utf8").on("data", (more) => Object.assign(seen, { text: seen.text + more }));
    shell.on("exit", (code) => Object.assign(seen, { code }));
    onTestFinished(() => void (shell.stdout.closed || process.kill(-shell.pid, "SIGKILL")));
    return seen;
  };
  const run = async (text) => {
    const seen = begin(`${text}\necho "that is all"`);
    await eventually(() =>
      expect(seen.code !== null && (seen.code !== 0 || seen.text.includes("that is all"))).toBe(true),
    );
    expect(seen.code, seen.text).toBe(0);
    return seen.text;
  };
  return { begin, run };
}

const [, SET_UP, PROVIDE, DELEGATE, PLATFORM] = blocksOf("README.md");
const [, INIT, MAIL, PAIR, RUNNER, TASKS] = blocksOf("docs/getting-started.md");
const [INVITE, ADD] = PAIR.split("\n");

test.each([
  ["the README", SET_UP, PROVIDE, DELEGATE],
  ["the guide", `${INIT}\n${MAIL}`, `${INVITE}\n${RUNNER}`, `${ADD}\n${TASKS}`],
])("along %s, two friends go from nothing to a paid task", async (_page, settingUp, providing, delegating) => {
  const mail = await startMailServer(["alice@example.test", "bob@example.test"]);
  onTestFinished(() => mail.close());
  const usage = { prompt_tokens: 4000, completion_tokens: 1234 };
  const model = await httpServer((_request, response) => response.end(chatCompletion("Acme, Bolt and Crux.", usage)));
  const [alice, bob] = [terminal(), terminal()];
  const setUp = ({ run }, name) => {
    const { address, smtp, imap, password } = mail.mailbox(`${name.toLowerCase()}@example.test`).account;
    const answers = `--address ${address} --smtp ${smtp} --imap ${imap} --password-stdin <<< '${password}'`;
    return run(settingUp.replace("Alice", name).replace(/mail set.*/, `mail set ${answers}`));
  };
  await Promise.all([setUp(alice, "Alice"), setUp(bob, "Bob")]);
  const serving = bob.begin(
    providing.replace("http://127.0.0.1:11434", model.url).replace(/^errandry serve/m, "$& --port 0"),
  );
  await eventually(() => expect(serving.text).toContain("ready"));
  const [line] = /errandry-invite:\S+/.exec(serving.text);
  const printed = await alice.run(delegating.replace("LINE", line).replace("report.pdf", "test/fixtures/files/$&"));
  expect(printed).toMatch(/Acme, Bolt and Crux\..*0\.062808/s);
});

test("an operator goes from nothing to an audited task", async () => {
  const [hostPort, guestPort] = [await freePort(), await freePort()];
  const registry = `<(sed s/7422/${guestPort}/ examples/agent_registry.json)`;
  const text = PLATFORM.replace(":7420 &", `:7420 ${guestPort} &`)
    .replaceAll(":7420", `:${hostPort}`)
    .replace("examples/agent_registry.json", registry);
  expect(await terminal().run(text)).toMatch(/"count": \d.*task_completed/s);
});

describe.each([
  ["README.md", "en"],
  ["README.zh-CN.md", "zh"],
])("%s", (page, lang) => {
  test("shows lines that the demo prints", async () => {
    const withoutFigures = (text) => text.replaceAll(/\d[\d.,:]*/g, "#");
    const [shown] = blocksOf(page, "text");
    const printed = withoutFigures((await start(["--lang", lang, "demo", "--once"]).ended).stdout).split("\n");
    expect(printed).toEqual(expect.arrayContaining(withoutFigures(shown).split("\n")));
    expect(printed.slice(-4).join("\n")).toMatch(/^ +Carol +# .*\n +├─ Bob +# .*\n +└─ Bob +# /);
  });

  test("has the commands that were tried", () => {
    const commands = (blocks) => blocks.map((text) => text.replaceAll(/ +#.*|"[^"]*"$/gm, ""));
    expect(commands(blocksOf(page))).toEqual(commands(blocksOf("README.md")));
  });
});
