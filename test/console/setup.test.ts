// The set-up pages, all by keyboard, in Chinese, in the dark theme and on a small screen.

import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { startMailServer } from "../../src/demo/mail-server.js";
import { served } from "../support/admin.js";
import { PLATFORMS } from "../support/bots.js";
import { fakeTelegram } from "../support/relays.js";
import { httpServer, scratch, standIn } from "../support/scratch.js";
import { useBrowser, visit } from "./browser.js";
import { asPhoneAtNight, byKeyboard } from "./keyboard.js";

useBrowser();

/** The node's user has a home, a systemctl and an Ollama of the test's own. */
async function onPhone(self, options) {
  const [home, systemctl] = [scratch(), standIn("systemctl")];
  for (const name of ["HOME", "XDG_CONFIG_HOME", "OPENCLAW_STATE_DIR"]) vi.stubEnv(name, home);
  vi.stubEnv("OLLAMA_HOST", (await httpServer((_request, response) => response.end('{"models":[]}'))).url);
  vi.stubEnv("PATH", standIn("claude").PATH.split(delimiter)[0] + delimiter + systemctl.PATH);
  const { page, sees, flaws, open } = await visit(self, options);
  await asPhoneAtNight(page);
  const keys = byKeyboard(page);
  const shows = async (text) => {
    await page.getByText(text).first().waitFor();
    expect(await flaws(), text).toEqual([]);
  };
  return {
    ...{ ...keys, page, home, systemctl, sees, shows, open },
    card: (title) => page.locator("section", { has: page.getByRole("heading", { name: title, exact: true }) }),
    closed: () => page.getByRole("dialog").waitFor({ state: "detached" }),
    async goTo(name) {
      await keys.follow("配置");
      await keys.follow(name);
      await page.getByRole("heading", { name, level: 1 }).waitFor();
    },
  };
}

test("the card, the runners, a channel, notices, planning and the settings are set, and the doctor tries them", async () => {
  const [self, telegram] = [await served("Alice"), await fakeTelegram()];
  const { node } = self;
  const { page, home, goTo, follow, press, fill, pick, tick, choose, unfold, card, closed, sees, shows } =
    await onPhone(self);
  await follow("配置");
  await shows("尚未设置");

  mkdirSync(join(home, "skills/poems"), { recursive: true });
  writeFileSync(join(home, "skills/poems/SKILL.md"), "---\nname: poems\ndescription: <b>Writes</b> poems\n---\n");
  await goTo("名片");
  await press("从我的智能体导入");
  await press("查找");
  await tick("poems");
  await press("写到名片上");
  await sees("<b>Writes</b> poems");
  await press("关闭");
  await press("添加能力");
  await fill("能力声明（JSON）", '{"capability_id": "sum", "name": "Sum"}');
  await press("添加");
  await closed();
  const { fingerprint } = await node.status();
  await press("更换密钥");
  await press("更换密钥");
  await closed();
  await shows("Sum (sum)");
  expect((await node.status()).fingerprint).not.toBe(fingerprint);

  writeFileSync(join(home, "agent.sh"), `echo '{"result": "OK"}'`);
  await goTo("执行器");
  await shows("Claude Code");
  await pick("用于", "sum");
  await sees("Claude Code");
  await choose(/^程序/);
  await fill("程序", "sh");
  await fill("参数", "~/agent.sh");
  await unfold();
  await tick("不使用沙箱");
  await press("保存并试运行");
  await shows("已完成试做的任务");
  expect((await node.status()).capabilityRunners).toMatchObject([
    { capability: "sum", args: [join(home, "agent.sh")] },
  ]);

  const bot = telegram.join("Alice");
  await goTo("通道");
  await press("连接", card("Telegram"));
  await fill("机器人的令牌", bot.token);
  await fill("群组或频道的 ID", bot.chat);
  await unfold();
  await fill("接口地址（使用镜像时填写）", bot.url);
  await press("连接");
  await shows("Alice_Bot");

  const hook = await httpServer((_request, response) => response.end());
  await goTo("通知");
  await press("开启", card("邮件、Webhook 与 OpenClaw").locator(".entry").nth(1));
  await fill("Webhook 的 URL", hook.url);
  await press("保存");
  await shows("whsec_");
  await press("关闭");
  await press("发送测试通知");
  await shows("已通过每种方式发出测试通知");
  expect(hook.requests).toMatchObject([{ body: { type: "test" } }]);

  const feishu = await PLATFORMS.feishu();
  await press("添加机器人");
  await fill("App ID 或 Bot ID", feishu.login.id);
  await fill("令牌或密钥", feishu.login.secret);
  await fill("其他 API 地址", feishu.url);
  await shows("企业自建应用");
  await press("添加");
  await closed();
  await press("配对账号");
  await fill("名称", "小李");
  await press("生成配对码");
  await shows("PAIR-");
  await feishu.write("ou_li", /PAIR[\w-]{15}/.exec(await page.getByRole("dialog").textContent())[0]);
  await press("关闭");
  await shows("飞书 ou_li");

  await goTo("诊断");
  await press("开始检查");
  await shows("没有发现故障");

  await goTo("规划");
  await press("添加模板");
  await fill("工作流（YAML 或 JSON）", "name: note\nwhen: note\nsteps: [{ id: a, description: Write }]");
  await press("添加");
  await closed();
  await press("添加规划模型");
  await fill("接口地址", "https://models.test/v1");
  await fill("模型名称", "qwen3");
  await press("添加");
  await closed();
  await shows("qwen3");
  expect(await node.templates.list()).toMatchObject([{ name: "note" }]);

  await goTo("设置");
  await tick("支付账单之前");
  await node.config.set("confirmBeforeSending", true);
  await press("保存", card("何时请你确认"));
  await shows("已保存");
  expect(await node.config.all()).toMatchObject({ confirmBeforePaying: true, confirmBeforeSending: true });
});

test("the node is kept on its machine, data is previewed and loaded, and a message is carried by hand", async () => {
  const [self, bob] = [await served("Alice", { topup: 2 }), await served("Bob")];
  const { node } = self;
  for (const each of [node, bob.node]) await each.config.set("url", "");
  await node.customers.add("acme");
  await bob.node.peers.add(await node.card(), { friendRequest: false });
  await node.peers.add(await bob.node.card(), { friendRequest: false });
  const { page, home, systemctl, goTo, follow, press, fill, pick, attach, closed, shows } = await onPhone(self);

  const { taskId } = await node.delegate({ to: "Bob", description: "整理资料" });
  await goTo("手动传递消息");
  await press("显示消息");
  await page.locator(".secret").waitFor();
  await bob.node.messages.import(await page.locator(".secret").textContent());
  await bob.node.tasks.complete(taskId, "三家", { tokens: 100 });
  await fill("消息内容", `给你：${(await bob.node.messages.export({ id: taskId }))[0].text}`);
  await press("导入消息");
  await shows("已导入。");
  expect((await node.tasks.show(taskId)).result.content).toBe("三家");

  await follow("数据");
  await follow("上传文件");
  await attach("文件", { name: "orders.csv", mimeType: "text/csv", buffer: Buffer.from("城市,数量\n<i>杭州</i>,3\n") });
  await fill("数据集", "订单");
  await pick("数据归属", "acme");
  await press("预览");
  await shows("<i>杭州</i>");
  expect(await node.data.list()).toEqual([]);
  await press("载入记录");
  await page.getByRole("heading", { name: "订单" }).waitFor();
  expect(await node.data.list()).toMatchObject([{ collection: "订单", customerId: "acme", records: 1 }]);

  await goTo("口令与维护");
  const act = async (name, said, ...field) => {
    await press(name);
    if (field.length > 0) await fill(...field);
    await press(name);
    await page.getByRole("dialog").getByText(said).waitFor();
    await press("关闭");
  };
  await act("安装服务", "服务已安装。");
  const unit = /\S+\.service/.exec(await page.getByText("服务已安装：").textContent())[0].split("：")[1];
  expect(readFileSync(unit, "utf8")).toContain(`"--no-link" "--port" "${new URL(self.url).port}"`);
  await press("移除服务");
  await press("移除服务");
  await closed();
  // It may be the service that asks, so nothing is stopped.
  expect([existsSync(unit), systemctl.calls().flat().includes("--now")]).toEqual([false, false]);
  await act("安装技能", "技能已安装到");
  await act("导出", "共 1 个协作方、1 个任务", "目录", "~/workspace");
  await press("设置口令");
  await fill("新口令", "open sesame");
  await fill("再输入一次", "open sesame");
  await press("保存");
  await closed();
  await press("创建备份");
  await fill("保存为", "~/copy.db");
  await press("创建备份");
  await page.getByRole("dialog").nth(1).waitFor();
  await fill("口令", "open sesame");
  await press("确认");
  await shows("已备份到");
  expect(["copy.db", "skills/errandry/SKILL.md"].filter((file) => !existsSync(join(home, file)))).toEqual([]);
  await press("关闭");
  await press("修改口令");
  await fill("新口令", "correct horse");
  await fill("再输入一次", "correct horse");
  await press("保存");
  await shows("口令已修改");
  expect(await node.audit.list({ action: "passphrase_set" })).toHaveLength(2);
});

test("a mailbox whose provider is not known asks for its servers, and is saved only with the right password", async () => {
  const [self, mail] = [await served("Alice", { resolver: async () => [] }), await startMailServer(["alice@a.test"])];
  onTestFinished(mail.close);
  const { address, smtp, imap, password } = mail.mailbox("alice@a.test").account;
  const { goTo, fill, press, shows } = await onPhone(self);
  await goTo("邮箱");
  await fill("邮箱地址", address);
  await fill("密码或授权码", "a wrong one");
  await fill("发信服务器（SMTP）", smtp);
  await fill("收信服务器（IMAP）", imap);
  await press("连接并检查");
  await shows("535");
  expect((await self.node.status()).mail).toBeNull();
  await fill("密码或授权码", password);
  await press("连接并检查");
  await shows("邮箱工作正常");
  expect((await self.node.status()).mail.address).toBe(address);
});

test("a browser that signed in with a token is told why it cannot choose a program, and is refused", async () => {
  const self = await served("Alice");
  const { token } = await self.node.tokens.issue();
  const { page, open, choose, fill, press, sees } = await onPhone({ ...self, link: `${self.url}/?token=${token}` });
  await open("setup/runners");
  await choose(/^程序/);
  await sees("当前的登录方式不能指定");
  await fill("程序", "cat");
  await press("保存并试运行");
  await page.getByRole("alert").getByText("当前的登录方式不足以执行").waitFor();
  expect((await self.node.status()).runner.kind).toBe("manual");
});
