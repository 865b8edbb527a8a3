// A run's lists, skipped steps, questions and second tries.

import { expect, test } from "vitest";
import { served } from "../support/admin.js";
import { eventually } from "../support/scratch.js";
import { ref, worker } from "../support/workflow.js";
import { PHONE, useChromium, visit } from "./browser.js";

useChromium();

const MARKUP = '"><img src=x onerror=alert(1)>';

test("a list is one step whose items are mended one by one, and what is done is run again only when asked", async () => {
  const broken = new Set(["c", "d"]);
  const guest = await worker("guest", ["work"], (input) => (broken.has(input.name) ? "fail" : { got: input }));
  const host = await served("Platform");
  await host.node.peers.add(guest.card);
  const steps = [
    { id: "each", capability: "work", forEach: ["a", "b", "c", "d"], input: { name: `\${item}` } },
    { id: "never", capability: "work", if: "false" },
    { id: "merge", capability: "work", filesFrom: ["run"], input: { all: ref("each"), topic: `\${params.topic}` } },
  ];
  const workflow = JSON.stringify({ parameters: { topic: { default: "old" } }, steps });
  const { page, open, press, fill, sees, flaws } = await visit(host);
  const attach = (label, name, text) =>
    page.getByLabel(label).setInputFiles({ name, mimeType: "text/plain", buffer: Buffer.from(text) });
  const shows = (step, text) => page.locator(".step", { hasText: step }).getByText(text, { exact: true }).waitFor();
  const onItem = (id, name) => page.locator(".items li", { hasText: id }).getByRole("button", { name }).click();
  const topicsMerged = () => guest.tasks.flatMap(({ input }) => input.topic ?? []);

  await open("workflows");
  await page.locator("summary").click();
  await attach("A workflow file", "flow.json", workflow);
  await attach("Attachments", "notes.txt", "三家厂商");
  await press("Show the plan");
  await Promise.all(["a list of 4", "Only if", "the attachments"].map(sees));
  await press("Start the run");
  await Promise.all([shows("each", "failed"), shows("each", "2 / 4"), shows("never", "skipped"), sees("notes.txt")]);
  await press("See its items");
  await sees("each[0]");
  expect(await page.locator(".items .name").allTextContents()).toEqual(["each[2]", "each[3]", "each[0]", "each[1]"]);
  expect([await page.locator(".step").count(), await flaws()]).toEqual([3, []]);

  await onItem("each[3]", "Paste a result");
  await fill("Result", '{"byHand": true}');
  await press("Paste a result");
  await shows("each", "3 / 4");
  broken.clear();
  await onItem("each[2]", "Retry");
  await press("Retry");
  await shows("merge", "completed");
  expect(guest.tasks.flatMap(({ input }) => input.name ?? []).sort()).toEqual(["a", "b", "c", "c", "d"]);
  expect(JSON.stringify(guest.tasks.at(-1))).toMatch(/(?=.*byHand)(?=.*三家厂商)/);

  await press("Run a step again");
  await page.getByLabel("Step", { exact: true }).selectOption("each");
  await page.getByText("What follows: merge").waitFor();
  await page.getByLabel("Step", { exact: true }).selectOption("merge");
  await press("Run again");
  await eventually(() => expect(topicsMerged()).toEqual(["old", "old"]));
  await page.getByRole("dialog").waitFor({ state: "detached" });
  await host.node.workflows.wait((await host.node.workflows.list())[0].runId);
  await press("Correct parameters");
  await fill("Parameters, as JSON", '{"topic": "new"}');
  await press("Run again");
  await eventually(() => expect(topicsMerged()).toEqual(["old", "old", "new"]));
  await open("workflows");
  await sees("3 / 3");
});

test("the owner and a customer each answer their own question, and a read-only token only reads it", async () => {
  const host = await served("Platform");
  await host.node.customers.add("acme");
  const steps = [
    { id: "risk", ask: `Go on? ${MARKUP}`, choices: ["go", MARKUP], default: "go", timeout: "1h" },
    { id: "colour", ask: "Which colour?", to: "customer" },
  ];
  await host.node.workflows.run({ name: "Weekly", steps }, { id: "run", customer: "acme" });
  const owner = await visit(host);
  await owner.sees(`Go on? ${MARKUP}`);
  await owner.follow("Open");
  await owner.sees('the answer is "go"');
  expect(await owner.flaws()).toEqual([]);

  const customer = await visit(host, { ...PHONE, signIn: false, locale: "zh-CN", colorScheme: "dark" });
  const signIn = async (readOnly) => {
    await customer.fill("或粘贴令牌", (await host.node.tokens.issue({ customer: "acme", readOnly })).token);
    await customer.press("登录");
    await customer.page.getByRole("navigation").waitFor();
    await customer.open("workflows/run");
    await customer.sees("Which colour?");
  };
  await signIn(true);
  expect(await customer.page.locator(".question :is(button, textarea), .heading button").count()).toBe(0);
  await customer.press("退出登录");
  await signIn(false);
  expect(await customer.page.getByRole("main").textContent()).not.toContain("Go on?");
  expect(await customer.flaws()).toEqual([]);
  await customer.fill("回答", "蓝色");
  await customer.press("发送回答");

  await owner.sees("Answered by the customer");
  await owner.press(MARKUP);
  await owner.sees("Answered by the owner");
  const { status, steps: answered } = await host.node.workflows.show("run");
  expect([status, ...answered.map(({ question }) => question.answer)]).toEqual(["completed", MARKUP, "蓝色"]);
});
