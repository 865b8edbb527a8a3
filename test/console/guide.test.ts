// Two empty homes, real Postfix and Dovecot, and no command but `serve`.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ALICE, BOB, startLab } from "../mail/lab.js";
import { start } from "../support/cli.js";
import { newPlace } from "../support/place.js";
import { chatCompletion, eventually, httpServer, scratch } from "../support/scratch.js";
import { useBrowser, visit } from "./browser.js";
import { asPhoneAtNight, byKeyboard } from "./keyboard.js";

useBrowser();

async function emptyHome(ollama) {
  const { home, databaseUrl } = newPlace();
  const env = { ERRANDRY_HOME: home, ERRANDRY_DATABASE_URL: databaseUrl, OLLAMA_HOST: ollama.url, HOME: scratch() };
  const { seen } = start(["serve", "--port", "0"], { env });
  const link = await eventually(() => /Set it up in your browser: (\S+)/.exec(seen.stdout)[1]);
  return visit({ url: new URL(link).origin, link });
}

test("Alice with a mouse, and Bob by keyboard in Chinese on a dark phone, get from nothing to a paid task", async () => {
  const lab = await startLab();
  const ollama = await httpServer(({ url, body }, response) => {
    if (url === "/api/tags") return response.end('{"models":[{"name":"llama3"},{"name":"qwen3"}]}');
    const answer = JSON.stringify(body).includes("bakery") ? "Crumb & Co" : "OK";
    response.end(chatCompletion(answer, { prompt_tokens: 4000, completion_tokens: 1234, total_tokens: 5234 }));
  });
  const [alice, bob] = await Promise.all([emptyHome(ollama), emptyHome(ollama)]);
  const keys = byKeyboard(bob.page);
  const bobSees = async (text) => {
    await bob.sees(text);
    expect(await bob.flaws(), text).toEqual([]);
  };

  await asPhoneAtNight(bob.page);
  await keys.fill("智能体的名称", "小博");
  await bobSees("给智能体起个名字");
  await keys.press("保存并继续");
  const [bobs, token] = [lab.account(BOB), join(scratch(), "token")];
  writeFileSync(token, bobs.password);
  await keys.pick("服务商", "qq");
  await bobSees("QQ 邮箱需要授权码");
  await keys.pick("服务商", "other");
  await keys.fill("邮箱地址", BOB);
  await keys.fill("发信服务器（SMTP）", bobs.smtp);
  await keys.fill("收信服务器（IMAP）", bobs.imap);
  await keys.unfold();
  await keys.attach("私有 CA 证书", lab.ca);
  await keys.tick("用 OAuth2 登录，不用密码");
  await keys.fill("输出访问令牌的程序", `cat ${token}`);
  await keys.press("连接并检查");
  await bobSees("邮箱工作正常");
  await keys.follow("继续");
  await keys.choose(/^Ollama/);
  await keys.pick("模型名称", "qwen3");
  await keys.press("保存并试运行");
  await bobSees("已完成试做的任务");
  expect(ollama.requests.at(-1).body.model).toBe("qwen3");
  await keys.follow("继续");
  await keys.press("生成邀请");
  await bobSees("请对方扫码");
  await bob.page.getByRole("img", { name: "邀请的二维码" }).waitFor();
  const invite = await bob.page.locator(".secret").textContent();

  const alices = lab.account(ALICE);
  await alice.fill("Your agent's name", "Alice");
  await alice.press("Save and continue");
  await alice.page.getByLabel("Provider").selectOption("other");
  await alice.fill("Mail address", ALICE);
  await alice.fill("Server for sending (SMTP)", alices.smtp);
  await alice.fill("Server for reading (IMAP)", alices.imap);
  await alice.page.getByText("More options").click();
  await alice.page.getByLabel("Certificate of a private CA").setInputFiles(lab.ca);
  await alice.fill("Password or authorisation code", alices.password);
  await alice.press("Connect and check");
  await alice.sees("The mailbox works");
  await alice.follow("Continue");
  await alice.sees("What was found comes first");
  await alice.follow("Skip this step");
  await alice.fill("The line that your friend sent", invite);
  await alice.press("Add");
  await alice.sees(/^paired$/);
  await alice.follow("Continue");
  await alice.fill("What should be done?", "Name a bakery");
  await alice.press("Send");
  await alice.sees("Crumb & Co");
  await alice.open("ledger");
  await alice.sees("9.937192");

  await bobSees("已配对");
  await keys.follow("继续");
  await bobSees("先充值");
  await keys.follow("账本");
  await bob.sees("+0.062808");
  const subjects = (await lab.inbox(BOB)).map(({ envelope }) => envelope.subject.split(":")[0]);
  expect(subjects).toEqual(expect.arrayContaining(["Agent-Network-Task", "Agent-Network-Approve"]));
});
