import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join, resolve } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { startMailServer } from "../src/demo/mail-server.js";
import { start, user } from "./support/cli.js";
import { scratch, standIn } from "./support/scratch.js";

const SKILL = readFileSync("skill/SKILL.md", "utf8");
const COMMANDS = [...SKILL.matchAll(/```sh\n(.*?)\n```/gs)].flatMap(([, lines]) => lines.split("\n"));

function save(path, text) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
  return path;
}

test("the skill's description has every trigger of the agent-network skill, within the length that agents read", () => {
  const { name, description, metadata } = parse(SKILL.split("---\n")[1]);
  const triggers = `介绍一下你自己的技能|生成我的 Agent 名片|我有哪些能力|添加好友|加一个 Agent 好友|连接另一个 OpenClaw|找好友帮忙|委托任务给好友|让好友处理这个|外包给 Agent|查看 Token 账单|Token 余额|结算|收款|付款|查看协作记录|好友列表|任务历史|超出能力范围|收到任务请求|配置邮箱|ask a friend|token bill`;
  expect(triggers.split("|").filter((trigger) => !description.includes(trigger))).toEqual([]);
  expect([name, metadata.openclaw.requires.bins]).toEqual(["errandry", ["errandry"]]);
  expect(description.length).toBeLessThanOrEqual(1024);
});

test("two agents that follow the skill run every command in it", { timeout: 240_000 }, async () => {
  const server = await startMailServer(["alice@example.test", "bob@example.test"]);
  onTestFinished(() => server.close());
  const bin = scratch();
  symlinkSync(resolve("dist/cli/main.js"), join(bin, "errandry"));
  const PATH = bin + delimiter + standIn("systemctl").PATH;
  const unused = new Set(COMMANDS);
  const agent = (home) => {
    const texts = {
      TASK_FILE: "整理这份资料",
      MATERIAL: "三家公司",
      QUESTION_FILE: "按什么顺序？",
      ANSWER_FILE: "按时间",
      RESULT_FILE: "好了",
    };
    for (const [name, text] of Object.entries(texts)) save(join(home, name), text);
    /** Runs the skill's line that starts so. `flags` stand for what a terminal would ask. */
    const sh = async (begins, blanks = {}, { flags = "", input, exit = 0 } = {}) => {
      const line = COMMANDS.find((each) => each.startsWith(`errandry ${begins}`));
      unused.delete(line);
      const filled = line.replace(/\b[A-Z_]+\b/g, (word) => `'${blanks[word] ?? word}'`);
      const options = { program: ["/bin/sh", "-c"], cwd: home, env: { HOME: home, PATH }, input };
      const { code, stdout, stderr } = await start([`exec ${filled} ${flags}`], options).ended;
      expect(code, `${filled}\n${stdout}${stderr}`).toBe(exit);
      return filled.includes("--json") ? JSON.parse(stdout) : stdout;
    };
    return Object.assign(sh, { home });
  };
  const [alice, bob] = [agent(scratch()), agent(scratch())];
  const asOwner = { flags: "--passphrase-stdin", input: "open sesame\n" };
  const setUp = async (sh, NAME, { address, smtp, imap, password }) => {
    await sh("init", { NAME, AMOUNT: 10 });
    await sh(
      "mail set",
      {},
      { flags: `--address ${address} --smtp ${smtp} --imap ${imap} --password-stdin`, input: password },
    );
  };
  expect(await alice("status", {}, { exit: 1 })).toMatchObject({ error: { code: "node_missing" } });
  await Promise.all([
    setUp(alice, "Alice", server.mailbox("alice@example.test").account),
    setUp(bob, "Bob", server.mailbox("bob@example.test").account),
  ]);
  await Promise.all([alice("service install"), bob("doctor")]);

  save(join(bob.home, ".openclaw/skills/tidy/SKILL.md"), "---\nname: 整理资料\ndescription: 整理文档和资料\n---\n");
  expect(await bob("skill import --json", {}, { exit: 3 })).toMatchObject({ found: [{ name: "整理资料" }], added: [] });
  await bob("skill import SKILL", { SKILL: "整理资料" });
  const { agentId, skills } = await bob("card");
  expect(skills).toEqual(["整理资料"]);
  await alice("peer add", { INVITE: (await bob("invite")).invite });
  await bob("sync");
  expect(await bob("peer list")).toMatchObject([{ name: "Alice" }]);
  expect(await alice("peer find", { KEYWORDS: "整理" })).toMatchObject([{ name: "Bob" }]);

  const delegate = async () => ({
    TASK: (await alice("delegate", { AGENT_ID: agentId }, { flags: "--timeout 0.1", exit: 3 })).taskId,
  });
  // So short a wait may end before the request has left. A sync sends it.
  const task = await delegate();
  await alice("sync");
  const [rejected, failed, cancelled] = await Promise.all([delegate(), delegate(), delegate()]);
  await alice("sync");
  await Promise.all([alice("task cancel", cancelled), bob("sync")]);
  expect(await bob("task next")).toMatchObject({ taskId: task.TASK, description: "整理这份资料" });
  await Promise.all([bob("task ask", task), bob("task reject", rejected), bob("task fail", failed)]);
  expect(await alice("task wait", task, { exit: 3 })).toMatchObject({ waitingFor: "input" });
  await alice("task answer", task);
  await bob("sync");
  await bob("task files", task);
  await bob("task complete", task, { flags: "--file FOLDER/MATERIAL" });
  const { result, bill } = await alice("task wait", task);
  expect([result.content, bill.status]).toEqual(["好了", "approved"]);
  await Promise.all([alice("task files", task), bob("sync")]);
  expect(readFileSync(join(alice.home, "FOLDER/MATERIAL"), "utf8")).toBe("三家公司");
  expect(await alice("task list --search", { WORDS: failed.TASK })).toMatchObject([{ status: "failed" }]);
  const [ledger, history, shown] = await Promise.all([
    bob("ledger show"),
    alice("task list"),
    alice("task show", failed),
  ]);
  expect([ledger.totalEarned, shown.status]).toEqual([bill.totalAmount, "failed"]);
  expect(history.map(({ status }) => status).sort()).toEqual(["cancelled", "completed", "failed", "rejected"]);

  const [followUp, tree] = await Promise.all([
    alice("delegate - --follow", task, { flags: "--timeout 0.1", exit: 3 }),
    alice("task tree", task),
  ]);
  expect([followUp.follows, tree.agentName, tree.amount]).toEqual([task.TASK, "Bob", bill.totalAmount]);

  await alice("peer statement", { PEER: "Bob" }, { flags: "--timeout 0.1", exit: 1 });
  await bob("sync");
  expect(await bob("peer statement", { PEER: "Alice" }, { flags: "--timeout 0" })).toMatchObject({ agreed: true });

  const request = (id) => ({
    protocol: "agent-network/v1",
    messageType: "friend_request",
    fromAgentId: id,
    toAgentId: agentId,
    payload: { senderCard: { agentId: id, name: id, email: `${id}@example.test` } },
  });
  const requests = ["carol", "dave"].map((id) => JSON.stringify(request(id))).join("\n");
  await bob("message import", { MESSAGE_FILE: save(join(bob.home, "message.txt"), requests) }, { exit: 3 });
  await bob("passphrase set", {}, asOwner);
  const [one, other] = await bob("approval list");
  await bob("approval approve", { APPROVAL: one.id }, asOwner);
  await Promise.all([bob("approval deny", { APPROVAL: other.id }), bob("ledger topup", { AMOUNT: 1 }, asOwner)]);
  expect([...unused]).toEqual([]);
});

test("skill install puts the skill where OpenClaw looks or in a named folder, and keeps one that was edited", async () => {
  const HOME = scratch();
  const install = async (...args) =>
    JSON.parse((await start(["--json", "skill", "install", ...args], { env: { HOME } }).ended).stdout);
  const { file } = await install();
  expect([file, readFileSync(file, "utf8")]).toEqual([join(HOME, ".openclaw/skills/errandry/SKILL.md"), SKILL]);
  save(file, "My own words");
  expect(readFileSync((await install()).kept, "utf8")).toBe("My own words");
  const elsewhere = await install("--dir", join(HOME, "skills"), "--home", join(HOME, "work"));
  expect(readFileSync(elsewhere.file, "utf8")).toContain(join(HOME, "work"));
});

test("skill import offers the agent's own skills, skips what it cannot read, and keeps the card's other skills", async () => {
  const HOME = scratch();
  save(join(HOME, ".openclaw/openclaw.json"), "{ agents: { defaults: { workspace: '~/desk' } }, /* JSON5 */ }");
  save(join(HOME, "desk/skills/writing/review/SKILL.md"), "\ufeff---\r\ndescription: Reviews: code, prose\r\n---\r\n");
  save(join(HOME, ".openclaw/skills/review/SKILL.md"), "---\ndescription: An older one\n---\n");
  save(join(HOME, ".openclaw/skills/errandry/SKILL.md"), SKILL);
  const broken = save(join(HOME, ".claude/skills/broken/SKILL.md"), "# No front matter");
  const alice = await user("Alice", { env: { HOME }, init: ["--skill", "search"] });
  expect((await alice.run(["skill", "import", "--all"])).stderr).toContain(broken);
  expect(await alice.json(["config", "get", "skills"])).toEqual(["search", "review=Reviews: code, prose"]);
});
