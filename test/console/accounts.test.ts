// From a new customer and a guest's price to an invoice and its credit note, and what other tokens see of those.

import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { served } from "../support/admin.js";
import { completed, httpGuest } from "../support/guests.js";
import { useChromium, visit } from "./browser.js";

useChromium();

const NARROW = { viewport: { width: 390, height: 844 } };
const EVIL = "<img src=x onerror=alert(1)>";
const answer = (task, response) => response.end(JSON.stringify(completed(task)));

test("the owner prices a guest and invoices a customer, who sees only its own, and a read-only token sees no acts", async () => {
  const host = await served("Platform");
  const { node } = host;
  await node.peers.add((await httpGuest("scout", answer, { pricing: { per_task: 2 } })).card);
  await node.config.set("invoiceCurrency", "CNY");
  await node.config.set("invoiceRate", 7);
  const { page, open, press, fill, follow, sees, flaws } = await visit(host, NARROW);
  const main = page.getByRole("main");
  const refused = [];
  page.on("response", (response) => response.status() === 403 && refused.push(response.url()));
  const submit = async () => {
    await page.keyboard.press("Enter");
    await page.getByRole("dialog").waitFor({ state: "detached" });
  };
  const download = async (name) => {
    const [file] = await Promise.all([page.waitForEvent("download"), press(name)]);
    return [file.suggestedFilename(), await text(await file.createReadStream())];
  };

  await open("customers");
  await press("Add a customer");
  await page.keyboard.type("acme");
  await submit();
  await press("Top up");
  await page.keyboard.type("10");
  await submit();
  await press("Change");
  await fill("Markup, in percent", "7");
  await fill("Monthly cap", "50");
  await submit();
  await press("Bind");
  await press("Bind");

  await follow("SCOUT");
  await press("Accept these prices");
  await press("Accept these prices");
  await sees("These are the prices on its card.");
  await press("Set a price");
  await page.getByLabel("Applies to").selectOption("web-search");
  await fill("Price, in AgentToken", "3");
  await submit();
  await sees("3 AgentToken for each task");
  expect(await flaws()).toEqual([]);

  await press("Delegate");
  await fill("Input, as JSON", '{ "topic": "cold chains" }');
  await page.getByLabel("Customer").selectOption("acme");
  await fill("Budget, in AgentToken", "3");
  await submit();
  await sees("3.21 AgentToken");
  expect(await main.getByText(/^(Per 1,000|Base cost|Margin)$/).count()).toBe(0);

  await follow("acme");
  await sees("-3.21");
  expect(await main.locator("td:last-child").allTextContents()).toEqual(["-3.21", "+10"]);
  expect(await flaws()).toEqual([]);
  await press("Draft an invoice");
  await submit();
  await press("Issue");
  await press("Issue");
  await sees("Invoice INV-000001");
  expect(await download("Download HTML")).toEqual(["INV-000001.html", expect.stringContaining("<h1>Invoice")]);
  expect(JSON.parse((await download("Download JSON"))[1]).total).toBe(22.47);
  await press("Issue a credit note");
  await fill("Amount, in AgentToken", "1");
  await fill("Reason", EVIL);
  await submit();
  await sees(EVIL);
  await open("invoices");
  await press("Draft a statement");
  await press("Draft");
  await sees("21 CNY");
  await open("ledger?customer=acme&filter=credit");
  await sees("+1");
  expect(await node.customers.show("acme")).toMatchObject({ balance: 7.79, markup: 0.07, monthlyCap: 50 });
  await node.invoices.create({ customer: "acme" });

  const signIn = async (token) => {
    await press("退出登录");
    await fill("或粘贴令牌", (await node.tokens.issue(token)).token);
    await press("登录");
    await page.getByRole("navigation").waitFor();
  };
  const acts = async (place, shown) => {
    await open(place);
    await sees(shown);
    return main
      .getByRole("button")
      .filter({ hasNotText: /^(下载|导出|现有|含已移除)/ })
      .allTextContents();
  };
  await press("中文");
  await page.emulateMedia({ colorScheme: "dark" });
  await signIn({ readOnly: true });
  expect(await acts("customers", "7.79")).toEqual([]);
  expect(await flaws()).toEqual([]);
  expect(await acts("customers/acme", "对账单（草稿）")).toEqual([]);
  expect(await acts("peers/scout", "另有报价")).toEqual([]);
  expect(await acts("invoices/INV-000001", "22.47 CNY")).toEqual([]);
  expect(await acts("invoices", "供应商结算单（草稿）")).toEqual([]);
  expect(await flaws()).toEqual([]);

  await signIn({ customer: "acme" });
  expect(await acts("account", "INV-000001")).toEqual([]);
  await sees("7.79");
  expect(await main.getByText(/草稿|交易记录/).count()).toBe(0);
  expect(await acts("invoices/INV-000001", "已冲减")).toEqual([]);
  expect(await flaws()).toEqual([]);
  expect(await download("下载 CSV")).toEqual(["INV-000001.csv", expect.stringContaining("22.47,CNY")]);
  expect(refused).toEqual([]);
});
