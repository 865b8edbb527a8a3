// A vendor goes from its link to a paid and rated task, with the operator, the vendor and the customer each in a browser.

import { expect, test } from "vitest";
import { pair, served } from "../support/admin.js";
import { eventually } from "../support/scratch.js";
import { vendorNetwork } from "../support/vendors.js";
import { useChromium, visit } from "./browser.js";

useChromium();

const NARROW = { viewport: { width: 390, height: 844 } };
const EVIL = "<img src=x onerror=alert(1)>";

async function browser(host, options) {
  const tab = await visit(host, options);
  const refused = [];
  tab.page.on("response", (response) => response.status() === 403 && refused.push(response.url()));
  /** Opens a dialog, fills it in and sends it. A label that has a list of choices gets that choice. */
  const act = async (name, fields = {}) => {
    await tab.press(name);
    const dialog = tab.page.getByRole("dialog");
    for (const [label, value] of Object.entries(fields)) {
      const field = dialog.getByLabel(label, { exact: true });
      await ((await field.evaluate(({ tagName }) => tagName)) === "SELECT"
        ? field.selectOption(value)
        : field.fill(value));
    }
    await dialog.locator("[type=submit]").click();
    await dialog.locator("form").waitFor({ state: "detached" });
  };
  const secret = () => tab.page.locator(".secret").textContent();
  const menu = () => tab.page.getByRole("navigation").getByRole("link").allTextContents();
  const isSound = async () => expect([await tab.flaws(), refused]).toEqual([[], []]);
  return { ...tab, act, secret, menu, isSound };
}

test("a vendor signs up, is approved, hired, rated and paid, and no one needs a terminal", async () => {
  const host = await served("Platform");
  const operator = await browser(host, NARROW);
  const vendor = await browser(host, { ...NARROW, signIn: false, colorScheme: "dark" });
  const customer = await browser(host, { ...NARROW, signIn: false });
  const scout = await (await vendorNetwork())("scout", { work: () => ({ summary: EVIL }) });

  await operator.open("customers");
  await operator.act("Add a customer", { "Its id": "acme" });
  await operator.act("Top up", { "Amount, in AgentToken": "10" });
  await operator.act("Change", { "Markup, in percent": "20" });
  await operator.open("access");
  await operator.act("Issue a token", { Name: "Acme's buyer", Customer: "acme" });
  await customer.fill("Or paste a token", await operator.secret());
  await customer.press("Sign in");
  await operator.open("vendors");
  await operator.act("Invite a vendor", { "Whom it is for": "Contoso" });
  const link = await operator.secret();
  await operator.press("Close");

  const signUp = async (tab, input) => {
    await tab.fill(
      "Agent Card as JSON, or the URL of an A2A agent",
      JSON.stringify({ ...scout.card, description: EVIL }),
    );
    await tab.fill("Input of the trial task, as JSON", input);
    await tab.press("Sign up");
  };
  await vendor.page.goto(link);
  await signUp(vendor, "{}");
  await vendor.page.getByRole("alert").getByText("topic").first().waitFor();
  await vendor.isSound();
  await signUp(vendor, '{"topic": "a trial"}');
  await vendor.press("中文");
  await vendor.press("进入我的门户");
  await vendor.sees("正在等平台运营方审批");
  expect(await vendor.menu()).toEqual(["我的智能体", "对账单"]);

  await operator.follow("SCOUT");
  await operator.sees(/"summary": ?"<img/);
  await operator.isSound();
  await operator.act("Approve", { Customer: "acme" });
  await operator.page.goto(link);
  await signUp(operator, "{}");
  await operator.sees("This link has been used");

  await customer.follow("Catalogue");
  await customer.sees("0.6 AgentToken for each task");
  await customer.isSound();
  await customer.act("Delegate", { "Input, as JSON": '{"topic": "冷链"}' });
  await customer.act("Rate", { Rating: "5", Comment: EVIL });
  await customer.sees("5 of 5");
  await host.node.data.put("orders", [{ 城市: EVIL, note: "长".repeat(80), a: 1, b: [2], c: 3 }], { customer: "acme" });
  await customer.follow("Data");
  await customer.follow("orders");
  await customer.sees(EVIL);
  await customer.isSound();

  await operator.open("tasks?customer=acme");
  await operator.follow("网页检索");
  await operator.act("Refund", { "Amount, in AgentToken": "0.1" });
  await operator.open("invoices");
  await operator.act("Draft a statement");
  await operator.act("Issue");
  await vendor.page.reload();
  await vendor.sees(`5 分（满分 5 分） · ${EVIL}`);
  await vendor.press("暂停接单");
  await vendor.sees("已暂停");
  await vendor.isSound();
  await vendor.follow("对账单");
  await vendor.follow("VS-000001");
  await vendor.sees("0.4 AgentToken");
  expect([await vendor.page.content(), await host.node.customers.show("acme")]).toMatchObject([
    expect.not.stringContaining("acme"),
    { spent: 0.48 },
  ]);
  await vendor.isSound();

  await operator.open("customers/acme");
  await operator.act("Remove the customer");
  await operator.sees("Only its books are left");
  await customer.sees("Or paste a token");
});

test("two friends compare their books and settle the balance", async () => {
  const provider = async () => ({ result: "Done", usage: { inputTokens: 4000, outputTokens: 1234 } });
  const [alice, bob] = [await served("Alice", { topup: 5 }), await served("Bob", { provider })];
  await pair(alice, bob);
  await alice.node.delegate({ to: "Bob", description: "Count" });
  await eventually(async () => expect((await bob.node.ledger.show()).totalEarned).toBe(0.062808));
  const [hers, his] = [await browser(alice, NARROW), await browser(bob)];
  await hers.open(`peers/${bob.id}`);
  await hers.press("Compare the books");
  await hers.sees("Your books agree with those of Bob");
  await hers.sees("you owe Bob 0.062808");
  await hers.isSound();
  await hers.act("Record as evened");
  await hers.press("Close");
  await his.open("approvals");
  await his.sees("Settlement");
  await his.press("Approve");
  await hers.sees("you and Bob are even");
});
