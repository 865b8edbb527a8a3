// What a dialog acts on, and what becomes of the text that is typed into it.

import { expect, test } from "vitest";
import { pair, served } from "../support/admin.js";
import { callBack, cardOf, failed, httpGuest } from "../support/guests.js";
import { eventually } from "../support/scratch.js";
import { worker } from "../support/workflow.js";
import { useChromium, visit } from "./browser.js";

useChromium();

/** 冷链 in GBK, between two texts in ASCII. */
const inGbk = (before, after) => ({
  name: "saved.txt",
  mimeType: "text/plain",
  buffer: Buffer.concat([Buffer.from(before), Buffer.from("c0e4c1b4", "hex"), Buffer.from(after)]),
});

test("a result is pasted for the step that failed, and never over a task that began meanwhile", async () => {
  const [host, guest] = [await served("Platform"), await worker("guest", ["work"], () => "hang")];
  await host.node.peers.add(guest.card);
  const steps = ["healthy", "broken"].map((id) => ({ id, capability: "work", input: { id } }));
  const { runId } = await host.node.workflows.run({ steps });
  const statuses = async () => (await host.node.workflows.show(runId)).steps.map(({ status }) => status);
  const { page, open, press, fill, sees, flaws } = await visit(host);
  const breakIt = async (count) => {
    await eventually(() => expect(guest.tasks).toHaveLength(count));
    const task = guest.tasks.findLast(({ input }) => input.id === "broken");
    // Each failure has its own words, or a page that still shows the one before would pass for current.
    await callBack(task, failed(task, "INVALID_INPUT", { message: `No source ${count}`, retryable: false }));
    await sees(`No source ${count}`);
  };
  const [dialog, step] = [page.getByRole("dialog"), page.getByLabel("Step", { exact: true })];
  await open(`workflows/${runId}`);
  await press("Paste a result");
  expect(await step.inputValue()).toBe("");
  await step.selectOption("healthy");
  await dialog.getByText("will be cancelled").waitFor();
  await fill("Result", "Meant for the healthy one");
  expect(await flaws()).toEqual([]);
  await press("Close");

  await breakIt(2);
  await press("Paste a result");
  expect([await step.inputValue(), await dialog.getByRole("textbox").inputValue()]).toEqual(["broken", ""]);
  await fill("Result", '{"summary": "by hand"}');
  await host.node.workflows.retry(runId);
  await press("Paste a result");
  await dialog.getByRole("alert").getByText("has moved on").waitFor();
  expect(await statuses()).toEqual(["running", "running"]);
  await press("Close");

  await breakIt(3);
  await press("Paste a result");
  await press("Paste a result");
  await eventually(async () => expect(await statuses()).toEqual(["running", "completed"]));
});

test("a redo names its task and round, keeps its draft to itself, and is refused once that round is over", async () => {
  const alice = await served("Alice", { topup: 10 });
  for (const name of ["Bob", "Carol"]) {
    await pair(alice, await served(name, { provider: () => ({ result: `From ${name}` }) }));
    await alice.node.delegate({ id: name, to: name, description: `Ask ${name}`, review: true });
    await alice.node.tasks.wait(name);
  }
  const { page, open, press, fill, flaws } = await visit(alice);
  const dialog = page.getByRole("dialog");
  const redo = async (name) => {
    await page
      .locator(".approval", { hasText: `From ${name}` })
      .getByRole("button", { name: "Ask for a redo" })
      .click();
    return dialog.getByLabel("What should change?").inputValue();
  };
  await open("approvals");
  await redo("Bob");
  await fill("What should change?", "For Bob alone");
  await press("Close");
  expect(await redo("Carol")).toBe("");
  expect(await dialog.textContent()).toMatch(/Ask Carol.*Carol · Round 1/);
  expect(await flaws()).toEqual([]);
  await press("Close");
  expect(await redo("Bob")).toBe("For Bob alone");

  await alice.node.tasks.redo("Bob", "Sent from elsewhere");
  expect(await alice.node.tasks.wait("Bob")).toMatchObject({ round: 2, waitingFor: "owner" });
  await press("Ask for a redo");
  await dialog.getByRole("alert").getByText("round 2").waitFor();
  expect((await alice.node.tasks.show("Bob")).round).toBe(2);
  await press("Close");
  await page.reload();
  await redo("Bob");
  await fill("What should change?", "Once more");
  await press("Ask for a redo");
  await eventually(async () => expect((await alice.node.tasks.show("Bob")).round).toBe(3));
});

test("two requesters' tasks of one id do not share a draft", async () => {
  const bob = await served("Bob");
  const senders = [await served("Alice", { topup: 5 }), await served("Carol", { topup: 5 })];
  for (const sender of senders) {
    await pair(sender, bob);
    await sender.node.delegate({ id: "same", to: "Bob", description: `For ${sender.name}` });
  }
  await eventually(async () => expect(await bob.node.tasks.list()).toHaveLength(2));
  const { page, open, fill, sees } = await visit(bob);
  const resultFor = async ({ id, name }) => {
    await open(`tasks/same?role=provider&peer=@${id}`);
    await sees(`For ${name}`);
    return page.getByLabel("Result", { exact: true }).inputValue();
  };
  await resultFor(senders[0]);
  await fill("Result", "For her alone");
  expect([await resultFor(senders[1]), await resultFor(senders[0])]).toEqual(["", "For her alone"]);
});

test("a file is read as the command line reads it, and what cannot be read exactly is refused", async () => {
  const host = await served("Platform");
  const { page, open, press, fill, sees } = await visit(host);
  await open("peers");
  await press("Add a peer");
  const capabilities = [{ capability_id: "web-search", name: "Search" }];
  const card = cardOf("guest", { type: "http", url: "https://guest.test/task" }, { name: "|", capabilities });
  await page.locator("input[type=file]").setInputFiles(inGbk(...JSON.stringify(card).split("|")));
  await press("Add");
  await sees("冷链");

  await open("workflows");
  await page.locator("summary").click();
  const plan = async (file) => {
    await page.getByLabel("A workflow file").setInputFiles(file);
    await press("Show the plan");
  };
  const workflow = "steps:\n  - id: a\n    capability: web-search\n    input:\n      topic: ";
  await plan({ ...inGbk("", ""), buffer: Buffer.from(`${workflow}Müller\n`, "latin1") });
  await page.getByRole("alert").getByText("UTF-8").first().waitFor();
  await plan(inGbk(workflow, "\n"));
  await sees('"topic": "冷链"');
  await plan({ ...inGbk("", ""), buffer: Buffer.from(`\ufeff${workflow}物流\n`, "utf16le") });
  await sees('"topic": "物流"');
  await fill("Parameters, as JSON", '{"order": 12345678901234567891}');
  await press("Show the plan");
  await page.getByRole("alert").getByText("too large").waitFor();
});

test("a peer that fails its test shows its words as text, there and on the overview, until it passes", async () => {
  const answer = { status: 503, body: "down for <b>repairs</b>" };
  const guest = await httpGuest("scout", (_task, response) => response.writeHead(answer.status).end(answer.body));
  const host = await served("Platform");
  await host.node.peers.add(guest.card);
  const { page, open, press, sees, flaws } = await visit(host);
  await open("peers/scout");
  await press("Test");
  await sees("The last call to SCOUT failed");
  await open("");
  await sees("status 503. down for <b>repairs</b>");

  answer.status = 400;
  await open("peers/scout");
  await press("Test");
  await sees("SCOUT answers.");
  await page.getByText("The last call to SCOUT failed").waitFor({ state: "detached" });
  expect(await flaws()).toEqual([]);
});
