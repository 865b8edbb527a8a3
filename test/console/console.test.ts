// The console, as its owner uses it.

import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { listen } from "../../src/server/serve.js";
import { pair, served } from "../support/admin.js";
import { callBack, completed } from "../support/guests.js";
import { eventually } from "../support/scratch.js";
import { ref, worker } from "../support/workflow.js";
import { useChromium, visit } from "./browser.js";

useChromium();

test("two owners pair, and one delegates, answers, approves and reads what the other did by hand", async () => {
  const nodes = [await served("Alice", { topup: 10 }), await served("Bob")];
  await nodes[0].node.config.set("confirmBeforePaying", true);
  await nodes[0].node.setPassphrase("open sesame");
  const [alice, bob] = [await visit(nodes[0]), await visit(nodes[1])];
  await bob.press("Invite a friend");
  await bob.press("Make the invite");
  const invite = await bob.page.locator(".secret").textContent();
  await bob.page.keyboard.press("Escape");

  await alice.sees("No peers yet");
  await alice.press("Add a peer");
  await alice.fill("An invite, a card or an A2A URL", invite);
  await alice.press("Add");
  await alice.fill("Passphrase", "open sesam");
  await alice.page.keyboard.press("Enter");
  await alice.page.getByText("That is not the passphrase").waitFor();
  await alice.fill("Passphrase", "open sesame");
  await alice.page.keyboard.press("Enter");
  await alice.page.getByRole("dialog").first().waitFor({ state: "detached" });

  await alice.press("Delegate");
  await alice.page.getByLabel("To", { exact: true }).selectOption({ label: "Bob" });
  await alice.fill("What should be done?", "列出三家竞品");
  await alice.page
    .getByLabel("Files")
    .setInputFiles({ name: "资料.txt", mimeType: "text/plain", buffer: Buffer.from("三家") });
  await alice.fill("Budget, in AgentToken", "500");
  await alice.press("Send");
  await alice.page.getByRole("alert").getByText("available").waitFor();
  expect(await alice.flaws()).toEqual([]);
  await alice.fill("Budget, in AgentToken", "1");
  await alice.press("Send");

  await bob.sees("waits for you to do it");
  await bob.follow("Open");
  const [download] = await Promise.all([bob.page.waitForEvent("download"), bob.press("资料.txt")]);
  expect(readFileSync(await download.path(), "utf8")).toBe("三家");
  await bob.fill("Result", "## 竞品\n\n- **砚池：**孪生");
  await bob.press("Ask a question");
  await bob.fill("Question", "In which city?");
  await bob.press("Send");
  await alice.fill("Answer", "杭州");
  await alice.press("Send the answer");
  await bob.sees("杭州");
  // The result that he began before asking is still there.
  await bob.fill("Tokens", "5234");
  await bob.press("Send the result");

  await alice.page.getByRole("heading", { name: "竞品", exact: true }).first().waitFor();
  expect(await alice.page.locator(".prose strong").first().textContent()).toBe("砚池：");
  const result = alice.page.locator(".bubble.in").last();
  await result.getByText("proof: signature").waitFor();
  await result.getByRole("button", { name: "Raw" }).click();
  await result.getByText('"messageType": "task_result"').waitFor();
  await alice.follow("Approvals");
  await alice.sees("Pay Bob 0.062808 AgentToken?");
  await alice.press("Approve");
  await alice.sees("Nothing waits for your decision");
  await bob.follow("Ledger");
  await bob.sees("+0.062808");
  await bob.press("Verify now");
  await bob.sees("are sound");
});

test("an instruction becomes a plan, its run is followed live, and its report is read", async () => {
  const [host, guest] = [await served("Platform"), await worker("guest", ["work"], () => "hang")];
  await host.node.peers.add(guest.card);
  const steps = [
    { id: "gather", capability: "work" },
    { id: "advise", capability: "work", input: { from: ref("gather") }, review: true },
  ];
  await host.node.templates.add(JSON.stringify({ name: "market", when: "市场", steps }));
  const { page, open, fill, press, sees } = await visit(host);
  const shows = (step, state) => page.locator(".step", { hasText: step }).getByText(state).waitFor();
  const finish = async (index, output) => {
    await eventually(() => expect(guest.tasks[index]).toBeDefined());
    await callBack(guest.tasks[index], completed(guest.tasks[index], output));
  };
  await open("workflows");
  await fill("What do you want done?", "分析冷链市场");
  await press("Show the plan");
  await sees("the template market");
  expect(guest.tasks).toEqual([]);
  await fill("What do you want done?", "分析冷链市场");
  await page.keyboard.type(" ");
  await page.getByText("the template market").waitFor({ state: "detached" });
  await press("Show the plan");
  await press("Start the run");
  await Promise.all([shows("gather", "running"), shows("advise", "pending")]);
  await page.locator(".react-flow__edge").waitFor({ state: "attached" });
  await finish(0, { summary: "三家厂商", sources: ["https://news.test/1"] });
  await Promise.all([shows("gather", "completed"), shows("advise", "running")]);
  await finish(1, { advice: "先做医药" });
  await press("Approve");
  await shows("advise", "completed");
  await page.locator(".report").getByText("先做医药").waitFor();
  expect(await page.locator(".report a").getAttribute("href")).toBe("https://news.test/1");
  expect([await page.locator("h1").textContent(), await page.locator(".times i").count()]).toEqual(["分析冷链市场", 2]);
});

test("filters and pages are in the URL, and the list catches up after a lost connection", async () => {
  const [alice, bob] = [await served("Alice", { topup: 50 }), await served("Bob")];
  await pair(alice, bob);
  await alice.node.config.set("confirmBeforeSending", true);
  const add = (description) => alice.node.delegate({ to: "Bob", description });
  for (let number = 1; number <= 27; number++) await add(`冷链 ${number}`);
  const { page, open, fill, follow, sees, press } = await visit(alice);
  const titles = (...expected) =>
    eventually(async () => expect(await page.locator("tbody a").allTextContents()).toEqual(expected));
  await open("tasks");
  await sees("冷链 27");
  // While the search is under way, the old rows stay, and their Next must not pass for the new list's.
  await page.route(/search=/, (route) => setTimeout(() => route.continue(), 500), { times: 1 });
  await fill("Search tasks", "冷链");
  await page.waitForURL(/search=/);
  await follow("Next");
  await page.reload();
  await titles("冷链 2", "冷链 1");
  await follow("冷链 1");
  await press("Cancel task");
  await press("Cancel task");
  await page.getByRole("dialog").waitFor({ state: "detached" });
  await page.goBack();
  await page.getByLabel("Status").selectOption("cancelled");
  await titles("冷链 1");
  expect(new URL(page.url()).hash).toBe("#/tasks?search=%E5%86%B7%E9%93%BE&status=cancelled");

  await alice.stop();
  await sees("The node cannot be reached");
  await alice.node.tasks.cancel((await add("冷链, meanwhile")).taskId);
  await alice.restart(listen);
  await titles("冷链, meanwhile", "冷链 1");
  await follow("Overview");
  await sees("No worker is running");
});

test("a pasted token signs in with its own reach, by keyboard, until it is revoked", async () => {
  const host = await served("Platform");
  await host.node.customers.add("acme");
  const { id, token } = await host.node.tokens.issue({ customer: "acme", readOnly: true });
  const { page, fill, sees, flaws, press } = await visit(host, { signIn: false });
  await fill("Or paste a token", token);
  expect(await flaws()).toEqual([]);
  await page.keyboard.press("Enter");
  await sees("No tasks yet");
  expect(await page.getByRole("navigation").getByRole("link").allTextContents()).toEqual([
    "Tasks",
    "Workflows",
    "Catalogue",
    "Data",
    "Account",
    "Invoices",
    "Audit log",
    "Webhooks",
  ]);
  expect(await page.getByRole("button", { name: "Delegate" }).count()).toBe(0);
  for (const key of ["Tab", "Tab", "Tab", "Enter"]) await page.keyboard.press(key);
  await sees("No runs yet");
  await press("中文");
  await page.reload();
  await sees("还没有运行记录");
  await host.node.tokens.revoke(id);
  await sees("登录 Errandry");
});

test("an approval that moves into another's place takes no click at once, and a long run shows its open step", async () => {
  const host = await served("Platform");
  await host.node.peers.add((await worker("guest", ["work"])).card);
  await host.node.config.set("confirmBeforeSending", true);
  for (const id of ["a", "b"]) await host.node.delegate({ id, capability: "work" });
  const { page, open, press, sees, follow } = await visit(host);
  await open("approvals");
  await sees("Deadline");
  await page.locator("button[aria-disabled=true]").first().waitFor({ state: "detached" });
  const whenOneIsLeft = page.evaluate(
    () =>
      new Promise((resolve) =>
        new MutationObserver(() => {
          const cards = document.querySelectorAll(".approval");
          if (cards.length === 1)
            resolve([...cards[0].querySelectorAll("footer button")].map(({ ariaDisabled }) => ariaDisabled));
        }).observe(document.body, { childList: true, subtree: true }),
      ),
  );
  await press("Deny");
  expect(await whenOneIsLeft).toEqual(["true", "true"]);

  const steps = Array.from({ length: 30 }, (_, index) => ({
    id: `s${index}`,
    capability: "work",
    needs: index ? `s${index - 1}` : null,
  }));
  await host.node.workflows.run({ steps, manual: true });
  await follow("Overview");
  await sees("waits for you to start it");
  await page.getByRole("link", { name: "Open", exact: true }).click();
  await eventually(async () => {
    const [graph, step] = await Promise.all([".graph", ".step.warn"].map((part) => page.locator(part).boundingBox()));
    expect([step.x >= graph.x, step.x + step.width <= graph.x + graph.width]).toEqual([true, true]);
  });
});
