// Threads, progress, subtasks and cost trees, as the owner, a customer and a provider see them.

import { expect, test } from "vitest";
import { pair, served } from "../support/admin.js";
import { ask, gate, trio, using, worker } from "../support/hiring.js";
import { eventually } from "../support/scratch.js";
import { useChromium, visit } from "./browser.js";

useChromium();

const SMALL_AND_DARK = { viewport: { width: 390, height: 800 }, colorScheme: "dark" };
const MARKUP = "<img src=x onerror=alert(1)>";

const card = (page, name) => page.locator("section", { has: page.getByRole("heading", { name, exact: true }) });
const fact = (within, label) => within.locator(`dt:text-is("${label}") + dd`);

test("a reply buys one task, whose progress, thread, bill and cost tree show on both sides", async () => {
  const held = gate();
  const { alice, bob } = await trio(async ({ mayHire }, task) => {
    if (!mayHire) return using(1000, `Three rivals. ${MARKUP}`);
    await task.progress(`Asking ${MARKUP}`);
    await held.opened;
    await task.hire({ to: "Carol", description: "Trim it." });
    return using(2000, "Three.");
  });
  const first = await ask(alice, { to: "Bob", outputFormat: "markdown" });
  const { page, open, fill, follow, sees, flaws } = await visit(alice, SMALL_AND_DARK);
  await open(`tasks/${first.taskId}`);
  await fill("Your reply", "Shorter, please.");
  await fill("Budget, in AgentToken", "0.5");
  await page.getByLabel("Files").setInputFiles({ name: "a.txt", mimeType: "text/plain", buffer: Buffer.from("Brief") });
  await page.getByLabel("Allow subtasks").check();
  const posted = [];
  page.on("request", (request) => request.method() === "POST" && posted.push(request.url()));
  await page.getByRole("button", { name: "Send the reply" }).evaluate((button) => [button.click(), button.click()]);

  await page.locator("[aria-live]").getByText(`Asking ${MARKUP}`).waitFor();
  expect([posted.length, await page.getByLabel("Your reply").count()]).toEqual([1, 0]);
  await follow("Tasks");
  await page.getByRole("table").getByText(`Asking ${MARKUP}`).waitFor();
  await follow("Shorter, please.");
  held.open();
  const [thread, tree] = [card(page, "Thread"), card(page, "Cost tree")];
  await thread.getByText("Three.", { exact: true }).waitFor();
  expect(await thread.innerText()).toMatch(/Turn 1.*List the rivals.*Three rivals. <img.*Turn 2.*Shorter.*a\.txt/s);
  await tree.getByText("Carol").waitFor();
  expect(await tree.locator(".amount").allTextContents()).toEqual(["0.036", "0.012"]);
  const lines = ["Base cost", "Margin", "Subcontracted", "Total"].map((line) =>
    fact(card(page, "Bill"), line).innerText(),
  );
  expect(await Promise.all(lines)).toEqual(["0.02", "0.004 (20%)", "0.012", "0.036 AgentToken"]);
  expect([await tree.getByText("hirer's word").count(), await flaws()]).toEqual([0, []]);
  const [, second, ...more] = await alice.node.tasks.thread(first.taskId);
  expect([second.budgetLimit, second.outputFormat, more]).toEqual([0.5, "markdown", []]);

  await follow("Turn 1");
  await sees("not from the later turns");
  // Nodes of this version sign every bill, so the answer is given the look of one that has not been signed.
  await page.route("**/tree?*", async (route) => {
    const json = await (await route.fetch()).json();
    for (const child of json.children) Object.assign(child, { agentName: MARKUP, proven: false });
    await route.fulfill({ json });
  });
  await follow("Open the latest turn");
  await tree.getByRole("listitem").last().getByText("hirer's word").waitFor();
  await tree.getByText(MARKUP).waitFor();
  await page.unrouteAll({ behavior: "ignoreErrors" });

  const bobs = await visit(bob, { locale: "zh-CN" });
  await bobs.open(`tasks/${second.taskId}`);
  await card(bobs.page, "费用树").getByRole("link", { name: "Trim it." }).click();
  await fact(bobs.page, "上级任务").getByRole("link").click();
  await bobs.page.getByRole("heading", { name: "Shorter, please." }).waitFor();
  expect(await bobs.page.getByLabel("回复内容").count()).toBe(0);
});

test("a customer replies by keyboard, and a read-only token only reads the thread", async () => {
  const [host, bob] = [await worker("Platform"), await worker("Bob")];
  await pair(host, bob);
  await host.node.customers.add("acme");
  await host.node.customers.topup("acme", 10);
  await host.node.customers.bind("acme", bob.id);
  const { taskId } = await ask(host, { to: "Bob", customer: "acme" });
  const signedIn = async (readOnly) => {
    const tab = await visit(host, { signIn: false });
    await tab.fill("Or paste a token", (await host.node.tokens.issue({ customer: "acme", readOnly })).token);
    await tab.press("Sign in");
    await tab.follow("List the rivals.");
    return tab;
  };
  const { page, fill, sees } = await signedIn(false);
  await fill("Your reply", "Name them.");
  for (const key of ["Tab", "Enter"]) await page.keyboard.press(key);
  await sees("Turn 2 · this task");
  expect((await host.node.tasks.thread(taskId))[1]).toMatchObject({ customerId: "acme", allowSubtasks: false });

  const reader = await signedIn(true);
  await card(reader.page, "Thread").getByText("Name them.").waitFor();
  expect(await reader.page.getByRole("textbox").count()).toBe(0);
});

test("each owner consents to subtasks, and whoever works by hand sees the earlier turns and reports progress", async () => {
  const [alice, bob] = [await worker("Alice"), await served("Bob")];
  await pair(alice, bob);
  const { taskId: first } = await alice.node.delegate({ to: "Bob", description: "List the rivals." });
  await eventually(() => bob.node.tasks.complete(first, "Three rivals."));
  await alice.node.tasks.wait(first);
  await bob.node.peers.set("Alice", { trustLevel: "ask" });
  const { taskId } = await alice.node.delegate({ follow: first, description: "Name them.", allowSubtasks: true });
  await bob.node.setPassphrase("open sesame");

  const { page, open, fill, follow, press, sees } = await visit(bob);
  await sees("Allowed: your runner may hire");
  await open(`peers/${alice.id}`);
  await press("Change");
  await page.getByLabel("May be hired").check();
  await press("Save");
  await fill("Passphrase", "open sesame");
  await press("Confirm");
  await fact(page, "May be hired").getByText("yes").waitFor();
  await follow("Name them.");
  await card(page, "Thread").getByText("Three rivals.").waitFor();
  await press("Approve");
  await press("Report progress");
  await fill("How is it going?", "Two of three");
  await press("Send");
  await eventually(async () => expect((await alice.node.tasks.show(taskId)).progress).toBe("Two of three"));

  await open(`peers/${alice.id}`);
  await press("Change");
  await page.getByLabel("May be hired").uncheck();
  await press("Save");
  await fact(page, "May be hired").getByText("no").waitFor();
});

test("a new task and a schedule can allow subtasks", async () => {
  const [alice, bob] = [await worker("Alice"), await worker("Bob")];
  await pair(alice, bob);
  await alice.node.config.set("confirmBeforeSending", "true");
  const { page, open, fill, press, sees } = await visit(alice);
  const order = async (verb) => {
    await page.getByRole("dialog").getByLabel("To", { exact: true }).selectOption({ label: "Bob" });
    await fill("What should be done?", "List the rivals.");
    await page.getByLabel("Allow subtasks").check();
    await press(verb);
  };
  await open("tasks");
  await press("Delegate");
  await order("Send");
  await sees("Allowed: the provider may hire other agents");

  await open("schedules");
  await press("Add a schedule");
  await fill("Name", "weekly");
  await fill("Cron expression", "0 9 * * mon");
  await order("Add");
  await fact(page, "Subtasks").getByText("Allowed").waitFor();
  expect((await alice.node.schedules.show("weekly")).task.allowSubtasks).toBe(true);
});
