// What the console says and keeps when things do not go straight: refusals, second thoughts, and a small screen.

import { readFileSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { callerOf, pair, served } from "../support/admin.js";
import { cardOf, failed, httpGuest } from "../support/guests.js";
import { ANSWER, postOffice } from "../support/post.js";
import { eventually, scratch } from "../support/scratch.js";
import { worker } from "../support/workflow.js";
import { useChromium, visit } from "./browser.js";

useChromium();

test("a node that nobody can reach says so, a refusal says what to do here, and the passphrase names its act", async () => {
  const [bob, alice] = [await served("Bob"), await postOffice().agent("Alice", { topup: 5 })];
  await alice.know({ card: { ...(await bob.node.card()), gatewayUrl: null, email: "bob@example.test" } });
  await bob.node.config.set("url", "");
  await bob.node.setPassphrase("open sesame");
  const { page, open, press, fill, sees } = await visit(bob);
  const dialog = page.getByRole("dialog");
  await sees("no peer can reach it");
  expect(await page.getByRole("link", { name: "Go to Mailbox" }).getAttribute("href")).toBe("#/setup/mailbox");
  await press("Invite a friend");
  await dialog.getByText("An invite could not be answered").waitFor();
  expect(await dialog.getByRole("button").allTextContents()).toEqual(["Close"]);
  await press("Close");
  await open("tasks");
  await press("Delegate");
  await fill("What should be done?", "Anything");
  await press("Send");
  await dialog.getByRole("alert").getByText('Choose who should do it, under "To".').waitFor();

  await open("");
  await open("access");
  await press("Issue a token");
  await fill("Name", "script");
  await press("Issue");
  await dialog.getByText("To do this: Issue a token").waitFor();
  await page.evaluate(() => history.back());
  await eventually(async () => expect(await dialog.count()).toBe(0));
  expect((await bob.node.tokens.list()).map(({ kind }) => kind)).toEqual(["session"]);

  await alice.delegate(bob, { files: [{ name: "资料.txt", bytes: Buffer.from("三家") }] });
  await bob.node.messages.import((await alice.round())[0].text);
  const [download] = await Promise.all([page.waitForEvent("download"), press("资料.txt")]);
  expect(readFileSync(await download.path(), "utf8")).toBe("三家");
  await press("Approve");
  await dialog.getByText(/To do this: Approve · A stranger who calls themselves "Alice"/).waitFor();
  await bob.node.approvals.deny((await bob.node.approvals.list())[0].id);
  await page.locator(".approval").waitFor({ state: "detached" });
  await fill("Passphrase", "open sesame");
  await press("Confirm");
  await dialog.getByRole("alert").getByText("It was decided elsewhere").waitFor();
});

test("peers are loaded, found, changed and given keys, and abandoned notes are gone", async () => {
  const host = await served("Host");
  const { page, open, press, fill, follow, sees, flaws } = await visit(host, { viewport: { width: 390, height: 740 } });
  const load = async (text) => {
    await page
      .getByLabel("Its file")
      .setInputFiles({ name: "agents.json", mimeType: "application/json", buffer: Buffer.from(text) });
    await press("Load");
  };
  await open("peers");
  await press("Load a registry");
  await load('{"agents": [');
  await page.getByRole("alert").getByText("agents.json: The JSON is malformed").waitFor();
  const capabilities = [{ capability_id: "translate", name: "Translate contracts" }];
  await load(
    JSON.stringify({ agents: [cardOf("guest", { type: "http", url: "https://guest.test/task" }, { capabilities })] }),
  );
  await page.getByText("Agents added or updated: 1").waitFor();
  await press("Close");
  await page.getByRole("searchbox").fill("Translate a contract");
  await page.getByRole("row", { name: "GUEST" }).getByRole("button", { name: "Delegate" }).waitFor();
  await press("Add a caller");
  await fill("Its id", "desk");
  await press("Add");
  await follow("Open desk");
  await press("Issue a key");
  await press("Issue");
  const key = await page.locator(".secret").textContent();
  const listing = { jsonrpc: "2.0", id: 1, method: "ListTasks", params: {} };
  const asCaller = callerOf(host.url, {
    Authorization: `Bearer ${key}`,
    "A2A-Version": "1.0",
    "Content-Type": "application/json",
  });
  expect((await asCaller("POST //a2a", listing)).json).toMatchObject({ result: { tasks: [] } });
  await press("Close");
  await press("Edit");
  await fill("Name", "Front desk");
  await fill("Where its results may be posted", "https://desk.test");
  expect(await flaws()).toEqual([]);
  await press("Save");
  await host.node.peers.set("desk", { notes: "Saved" });
  await sees("Saved");
  await press("Change");
  await fill("Notes", "Abandoned");
  await press("Close");
  await press("Change");
  expect(await page.getByLabel("Notes").inputValue()).toBe("Saved");
  await page.getByRole("dialog").getByLabel("Trust").selectOption("ask");
  await press("Save");
  const changed = { name: "Front desk", origins: ["https://desk.test"], notes: "Saved", trustLevel: "ask" };
  await eventually(async () => expect(await host.node.peers.show("desk")).toMatchObject(changed));
});

test("a bill is disputed, and then withdrawn", async () => {
  const [alice, bob] = [await served("Alice", { topup: 5 }), await served("Bob", { provider: () => ANSWER })];
  await alice.node.config.set("confirmBeforePaying", true);
  await pair(alice, bob);
  await alice.node.delegate({ id: "one", to: "Bob", description: "List the rivals." });
  const [hers, his] = [await visit(alice), await visit(bob)];
  await hers.open("tasks/one");
  await hers.press("Dispute the bill");
  await hers.fill("Reason", "Too many");
  await hers.page.getByLabel("What is wrong").selectOption("tokenCount");
  await hers.fill("What it should be", "100");
  await hers.press("Send");
  await his.open("tasks/one");
  await his.press("Withdraw the bill");
  await his.press("Withdraw the bill");
  const bill = { status: "void", dispute: { reason: "Too many", disputedField: "tokenCount", expectedValue: "100" } };
  await eventually(async () => expect((await alice.node.tasks.show("one")).bill).toMatchObject(bill));
});

test("a workflow file is mended, chosen again and removed, and a plan outlasts a change of language", async () => {
  const [host, path] = [await served("Host"), join(scratch(), "note.yaml")];
  await host.node.peers.add((await worker("guest", ["work"])).card);
  await host.node.templates.add(
    JSON.stringify({ name: "market", when: "市场", steps: [{ id: "a", capability: "work" }] }),
  );
  const { page, open, press, fill, sees } = await visit(host);
  await open("workflows");
  await page.locator("summary").click();
  const file = page.getByLabel("A workflow file");
  writeFileSync(path, "name: Market note\nsteps: [{ id: first step, capability: work }]");
  utimesSync(path, 1e9, 1e9);
  await file.setInputFiles(path);
  await press("Show the plan");
  await sees(/note.yaml, line 2/);
  writeFileSync(path, "name: Market note\nsteps: [{ id: first, capability: work }]");
  await press("Show the plan");
  await sees("note.yaml has changed or moved since you chose it.");
  await file.setInputFiles(path);
  await press("Show the plan");
  await sees("Market note");
  await press("Remove the file");
  await fill("What do you want done?", "分析冷链市场");
  await press("Show the plan");
  await sees("the template market");
  await press("中文");
  await sees("模板 market");
  expect(await page.getByLabel("你想做什么？").inputValue()).toBe("分析冷链市场");
  await press("开始运行");
  await page.locator(".step").waitFor();
  await open("audit?action=workflow_started");
  await sees("规划来源：模板 market");
});

test("on a phone in Chinese, tables, errors, the graph, the ledger and the audit log can be read", async () => {
  const row = (text) => `|${Array(6).fill(text).join("|")}|`;
  const table = [row("厂商名称"), row("-"), row("砚池工业数字孪生平台有限公司")].join("\n");
  const [alice, bob] = [
    await served("Alice", { topup: 5 }),
    await served("Bob", { provider: () => ({ result: table }) }),
  ];
  await pair(alice, bob);
  const guest = await httpGuest(
    "guest",
    (task, response) => response.end(JSON.stringify(failed(task, "INVALID_INPUT", { retryable: false }))),
    { capabilities: [{ capability_id: "work", name: "Work" }] },
  );
  await alice.node.peers.add(guest.card);
  await alice.node.delegate({ id: "table", to: "Bob", description: "列表" });
  const remark = "一条很长的备注，".repeat(12);
  await alice.node.ledger.topup(1, remark);
  const steps = [...Array(9).keys()].map((n) => ({
    id: `s${n}`,
    capability: "work",
    needs: n > 0 ? [`s${n - 1}`] : [],
  }));
  const run = await alice.node.workflows.wait((await alice.node.workflows.run({ steps })).runId);
  const phone = {
    viewport: { width: 390, height: 740 },
    locale: "zh-CN",
    colorScheme: "dark",
    hasTouch: true,
    isMobile: true,
  };
  const { page, open, press, follow, sees, flaws } = await visit(alice, phone);
  const isWhole = (locator) =>
    locator.evaluate((each) => each.scrollWidth <= each.clientWidth && each.scrollHeight <= each.clientHeight);

  await open("tasks/table");
  expect((await page.locator(".prose td").first().boundingBox()).width).toBeGreaterThan(120);
  await open(`tasks/${run.steps[0].taskId}`);
  await sees("输入无效");
  expect(await page.getByRole("main").innerText()).not.toContain("INVALID_INPUT");

  await open(`workflows/${run.runId}`);
  await page.locator(".step").first().scrollIntoViewIfNeeded();
  const [touch, top] = [await page.context().newCDPSession(page), await page.evaluate(() => scrollY)];
  const y = (await page.locator(".step").first().boundingBox()).y + 30;
  await touch.send("Input.dispatchTouchEvent", { type: "touchStart", touchPoints: [{ x: 40, y }] });
  for (const up of [30, 80, 160])
    await touch.send("Input.dispatchTouchEvent", { type: "touchMove", touchPoints: [{ x: 40, y: y - up }] });
  await touch.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
  await eventually(async () => expect(await page.evaluate(() => scrollY)).toBeGreaterThan(top + 50));

  await open("ledger");
  expect(await isWhole(page.getByText(remark))).toBe(true);
  await press("立即校验");
  await sees("其中包含冻结和解冻记录");
  await open("audit");
  await follow("下一页");
  await page.waitForFunction(() => document.activeElement.textContent === "第 2 页");
  expect((await page.locator("thead").boundingBox()).y).toBeGreaterThanOrEqual(0);
  await open("audit?task=table&action=task_dispatched");
  await sees("协作方：Bob · 角色：委托方 · 渠道：HTTP · 尝试次数：1");
  expect(await page.getByRole("row").getByRole("link", { name: "table" }).count()).toBe(1);
  expect(await flaws()).toEqual([]);
});
