// What a browser's sign-in is good for, and what is left when it ends.

import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { callerOf, served } from "../support/admin.js";
import { freePort } from "../support/scratch.js";
import { useChromium, visit } from "./browser.js";

useChromium();

test("a server on another port is sent nothing that signs in, and reloads, tabs and downloads stay signed in", async () => {
  const [alice, port, heard] = [await served("Alice", { topup: 3 }), await freePort(), []];
  const neighbour = createServer(({ headers }, response) => heard.push(headers) && response.end()).listen(
    port,
    "127.0.0.1",
  );
  onTestFinished(() => void neighbour.close().closeAllConnections());
  const { page, sees, follow, press } = await visit(alice);
  await sees("No peers yet");
  expect(page.url()).not.toContain("token");

  const tab = await page.context().newPage();
  await tab.goto(`http://127.0.0.1:${port}/api/v1/admin/status`);
  const { cookie = "", authorization = "" } = heard[0];
  expect((await callerOf(alice.url, { cookie, authorization })("GET /status")).status).toBe(401);
  expect([await tab.evaluate(() => localStorage.length), await page.context().cookies()]).toEqual([0, []]);

  await tab.goto(`${alice.url}/#/ledger`);
  await tab.getByText("+3").first().waitFor();
  await page.bringToFront();
  await page.reload();
  await follow("Ledger");
  const [download] = await Promise.all([page.waitForEvent("download"), press("Export CSV")]);
  expect([download.suggestedFilename(), readFileSync(await download.path(), "utf8")]).toEqual([
    "ledger.csv",
    expect.stringContaining("topup"),
  ]);
  await press("Sign out");
  for (const each of [page, tab]) await each.getByText("Sign in to Errandry").waitFor();
  expect(await alice.node.tokens.list()).toEqual([]);
});

test("a link that has been used says so", async () => {
  const alice = await served("Alice");
  const [{ link }, first, second] = [
    await alice.node.tokens.link(alice.url),
    await visit(alice, { signIn: false }),
    await visit(alice, { signIn: false }),
  ];
  await first.page.goto(link);
  await first.sees("No peers yet");
  await second.page.goto(link);
  await second.sees("That link has been used");
  expect(second.page.url()).not.toContain("token");
});

test("whoever signs in after a token is revoked finds neither its text, its dialog nor its passphrase", async () => {
  const alice = await served("Alice");
  const [first, second] = [await alice.node.tokens.issue(), await alice.node.tokens.issue()];
  await alice.node.setPassphrase("open sesame");
  const { page, open, fill, press, sees, follow } = await visit(alice, { signIn: false });
  const signIn = async ({ token }) => {
    await fill("Or paste a token", token);
    await press("Sign in");
    await page.getByRole("navigation").waitFor();
  };
  const topUp = async () => {
    await follow("Ledger");
    await press("Top up");
    await page.locator("[name=amount]").fill("1");
    await press("Top up");
    await page.getByLabel("Passphrase").waitFor();
  };
  await signIn(first);
  await topUp();
  await fill("Passphrase", "open sesame");
  await press("Confirm");
  await sees("+1");
  await open("workflows");
  await fill("What do you want done?", "A private plan");
  await follow("Access");
  await press("Issue a token");
  await fill("Name", "private");
  await press("Issue");
  await page.locator("dialog .secret").waitFor();

  await alice.node.tokens.revoke(first.id);
  await signIn(second);
  expect(await page.getByRole("dialog").count()).toBe(0);
  await follow("Workflows");
  expect(await page.getByLabel("What do you want done?").inputValue()).toBe("");
  await topUp();
  expect((await alice.node.status()).balance).toBe(1);
});
