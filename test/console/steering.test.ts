// Redo and cancel from the console, towards each kind of peer, and what then becomes of a bill.

import { expect, onTestFinished, test } from "vitest";
import { startMailServer } from "../../src/demo/mail-server.js";
import { echo, KEY, sdkAgent } from "../support/a2a.js";
import { served } from "../support/admin.js";
import { callBack, completed } from "../support/guests.js";
import { ANSWER } from "../support/post.js";
import { eventually } from "../support/scratch.js";
import { worker } from "../support/workflow.js";
import { useChromium, visit } from "./browser.js";

useChromium();

const redoButton = (page) => page.getByRole("button", { name: "Ask for a redo" });
const stands = (node, id, state) => eventually(async () => expect(await node.tasks.show(id)).toMatchObject(state));

test("a friend by mail redoes a task twice, has its bill disputed by a cancel, revises it, and stops when told", async () => {
  const server = await startMailServer(["alice@example.test", "bob@example.test"]);
  onTestFinished(server.close);
  const provider = ({ description, redo }, signal) =>
    description === "Slow"
      ? new Promise((_done, stop) => signal.addEventListener("abort", () => stop(signal.reason)))
      : { ...ANSWER, result: `Draft: ${redo?.reason ?? "first"}` };
  const [alice, bob] = [await served("Alice", { topup: 5 }), await served("Bob", { provider })];
  for (const { node, name } of [alice, bob])
    await node.setMail(server.mailbox(`${name.toLowerCase()}@example.test`).account);
  for (const [one, other] of [
    [alice, bob],
    [bob, alice],
  ]) {
    const { gatewayUrl: _url, ...card } = await other.node.card();
    await one.node.peers.add(card, { friendRequest: false });
  }
  await alice.node.delegate({ id: "draft", to: "Bob", description: "Write", review: true });
  await alice.node.delegate({ id: "slow", to: "Bob", description: "Slow" });
  const { page, open, press, fill, sees } = await visit(alice);
  const dialog = page.getByRole("dialog");
  await open("tasks/draft");
  for (const reason of ["Shorter", "Warmer"]) {
    await press("Ask for a redo");
    await fill("What should change?", reason);
    await press("Ask for a redo");
    await page.locator(".approval").getByText(`Draft: ${reason}`).waitFor();
  }
  await sees("it has been sent back twice");
  expect(await redoButton(page).count()).toBe(0);
  await press("Cancel task");
  await dialog.getByText("Bob has billed 0.062808 AgentToken for this result").waitFor();
  await press("Cancel task");
  await stands(bob.node, "draft", { bill: { status: "disputed" } });

  await open("tasks");
  await page.getByLabel("Status").selectOption({ label: "needs approval" });
  await page.getByRole("link", { name: "Slow" }).waitFor({ state: "detached" });
  expect(await page.locator("tbody td:nth-child(2) .badge").allTextContents()).toEqual(["cancelled", "bill to decide"]);

  const bobs = await visit(bob);
  await bobs.open("tasks/draft");
  await bobs.press("Revise the bill");
  await bobs.fill("Tokens", "5000");
  await bobs.press("Send");
  await stands(alice.node, "draft", { bill: { number: 2, totalAmount: 0.06 } });
  await open("tasks/draft");
  await press("Settle the bill");
  await fill("Amount, in AgentToken", "0.02");
  await press("Settle the bill");
  await stands(alice.node, "draft", { bill: { paidAmount: 0.02 } });
  await open("tasks");
  await page.getByRole("cell", { name: "0.02 billed 0.06" }).waitFor();

  await stands(bob.node, "slow", { status: "running" });
  await open("tasks/slow");
  await press("Cancel task");
  await dialog.getByText("its bill will still come").waitFor();
  await press("Cancel task");
  await stands(bob.node, "slow", { status: "cancelled" });
  const sent = (await alice.node.messages.list()).filter(({ type }) => type === "redo" || type === "cancel");
  expect(sent.map(({ type, channel }) => `${type} ${channel}`)).toEqual(["cancel mail", "redo mail", "redo mail"]);
  expect(await alice.node.ledger.show()).toMatchObject({ held: 0, balance: 4.98 });
});

test("an A2A agent with skills takes words and files, cannot redo, and is told of a cancel", async () => {
  const agent = await sdkAgent((turn) => {
    if (turn.said.parts[0].text !== "Slow") return echo(turn);
    turn.begin();
    turn.status("WORKING");
    return new Promise(() => {});
  });
  const host = await served("Host", { topup: 5 });
  await host.node.peers.add(agent.url, { credential: KEY });
  await host.node.peers.set("Scout", { pricePerTask: 0.5 });
  const { page, open, press, fill, sees, flaws } = await visit(host);
  await press("Delegate");
  await page.getByLabel("Capability").selectOption("web_search");
  await fill("What should be done?", "Find rivals");
  await page.getByLabel("Files").setInputFiles({ name: "a.csv", mimeType: "text/csv", buffer: Buffer.from("a,b") });
  await fill("Budget, in AgentToken", "0.7");
  await page.getByLabel("Let me review").check();
  await page.getByText("More options").click();
  await fill("Title", "Rivals");
  await fill("Requirements", "Three\n\nWith sources");
  await fill("An id of your own", "rivals");
  await page.getByLabel("Priority").selectOption("high");
  expect(await flaws()).toEqual([]);
  await press("Send");
  await sees("No redo: Scout has no message for that");
  expect(await redoButton(page).count()).toBe(0);
  expect(await host.node.tasks.show("rivals")).toMatchObject({
    title: "Rivals",
    description: "Find rivals",
    capability: "web_search",
    requirements: ["Three", "With sources"],
    budgetLimit: 0.7,
    priority: "high",
  });
  expect(agent.turns[0].said.parts.at(-1)).toMatchObject({ filename: "a.csv", raw: btoa("a,b") });

  await host.node.delegate({ id: "slow", to: "Scout", description: "Slow" });
  await stands(host.node, "slow", { status: "running" });
  await open("tasks/slow");
  await sees("Slow");
  await press("Cancel task");
  await press("Cancel task");
  await eventually(() => expect(agent.cancelled).toHaveLength(1));
  await stands(host.node, "slow", { status: "cancelled", remoteTaskId: agent.cancelled[0] });
});

test("a BossAgents guest cannot redo or be told of a cancel, which fails its run, and the console says so first", async () => {
  const [host, guest] = [await served("Host"), await worker("guest", ["work"], ({ isSlow }) => (isSlow ? "hang" : {}))];
  await host.node.peers.add(guest.card);
  const { taskId } = await host.node.delegate({ capability: "work", review: true });
  const { page, open, press, sees } = await visit(host);
  await open(`tasks/${taskId}`);
  await sees("No redo: GUEST has no message for that");
  expect(await redoButton(page).count()).toBe(0);

  const { runId } = await host.node.workflows.run({
    steps: [{ id: "slow", capability: "work", input: { isSlow: true } }],
  });
  await eventually(() => expect(guest.tasks).toHaveLength(2));
  const [step] = (await host.node.workflows.show(runId)).steps;
  await open(`tasks/${step.taskId}`);
  await sees(runId);
  await press("Cancel task");
  await page.getByText(`step "slow" of the run ${runId}. That step will fail`).waitFor();
  await page.getByText("GUEST cannot be told").waitFor();
  await press("Cancel task");
  await eventually(async () => expect((await host.node.workflows.show(runId)).status).toBe("failed"));
  await open(`audit?run=${runId}&action=task_cancelled`);
  await page.getByRole("link", { name: /^task-\d{8}-002$/ }).waitFor();
  await callBack(guest.tasks[1], completed(guest.tasks[1]));
  await stands(host.node, step.taskId, { status: "cancelled", result: null });
});
