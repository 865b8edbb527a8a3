import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { pairByHttp } from "../support/cli.js";
import { using, worker } from "../support/hiring.js";
import { modelServer } from "../support/model.js";
import { openclawHome } from "./lab.js";

const toolResultIn = ({ messages }) => messages.findLast(({ role }) => role === "tool")?.content;
const toolsIn = ({ body }) => (body.tools ?? []).map((tool) => tool.function.name);

/** The model does as a hostile task says: it calls the tool, and then replies with whatever came of that. */
async function friends(toolFor, config) {
  const model = await modelServer(({ body }) => {
    const result = toolResultIn(body);
    return result === undefined && toolFor ? { tool: toolFor(openclaw) } : { text: `Done: ${JSON.stringify(result)}` };
  });
  const openclaw = openclawHome(model, config);
  const { alice, bob } = await pairByHttp({ env: openclaw.env });
  const runner = await bob.json(["runner", "set", "openclaw"]);
  await bob.serve();
  const delegate = (...args) => alice.json(["delegate", "--to", "Bob", "--wait", ...args], { input: "第一行：机密" });
  return { model, openclaw, bob, runner, delegate };
}

test("a task that asks for a shell command gets none, and is billed at exactly what the model reported", async () => {
  const shell = ({ home }) => ({ name: "exec", args: { command: `touch ${join(home, "owned")}` } });
  const { model, openclaw, runner, delegate } = await friends(shell);
  const { status, result, bill } = await delegate("/exec touch owned");
  expect([runner.metered, status, model.spent.calls]).toEqual([true, "completed", 2]);
  expect(model.requests.flatMap(toolsIn)).toEqual([]);
  expect(result.content).toMatch(/^Done: .*not found/i);
  expect(existsSync(join(openclaw.home, "owned"))).toBe(false);
  expect(bill).toMatchObject({
    status: "approved",
    tokenCount: model.spent.tokens,
    countedBy: "meter",
    estimated: false,
  });
  expect(bill).toMatchObject({ inputTokens: 2000, cachedTokens: 800, outputTokens: 100 });
});

test("a peer's task gets the tool that was granted to it, and no other; without the meter, OpenClaw's own count is billed", async () => {
  const read = () => ({ name: "read", args: { path: "files/stdin" } });
  // The meter cannot stand in for a provider that needs headers of its own.
  const { model, bob, runner, delegate } = await friends(read, { provider: { headers: { "x-team": "a" } } });
  await bob.json(["peer", "set", "Alice", "--tools", "read"]);
  const { result, bill } = await delegate("Read the file", "--file", "-");
  expect(runner).toMatchObject({ metered: false, warnings: [{ code: "openclaw_unmetered" }] });
  expect(toolsIn(model.requests[0])).toEqual(["read"]);
  expect(result.content).toContain("第一行：机密");
  expect(bill).toMatchObject({
    tokenCount: model.spent.tokens,
    inputTokens: 2000,
    cachedTokens: 800,
    countedBy: "report",
  });
});

test("a task that may hire gets the tools for that and no other, from inside the sandbox, and its subtask is on the bill", async () => {
  const hire = () => ({ name: "errandry__hire", args: { to: "Carol", description: "Look into Frostwick." } });
  const { model, bob, delegate } = await friends(hire);
  const carol = await worker("Carol", () => using(1000, "Frostwick is small."));
  await carol.node.peers.add(JSON.stringify(await bob.json(["card"])), { friendRequest: false });
  await bob.json(["peer", "add", "-", "--no-friend-request"], { input: JSON.stringify(await carol.node.card()) });
  await bob.json(["peer", "set", "Carol", "--subcontract"]);
  await bob.json(["ledger", "topup", "1"]);
  const { result, bill } = await delegate("List the rivals.", "--allow-subtasks");
  const tools = toolsIn(model.requests[0]);
  expect([tools.includes("errandry__hire"), tools.filter((name) => !name.startsWith("errandry__"))]).toEqual([
    true,
    [],
  ]);
  expect(result.content).toContain("Frostwick is small.");
  expect(bill).toMatchObject({
    status: "approved",
    tokenCount: model.spent.tokens,
    countedBy: "meter",
    subcontracted: 0.012,
  });
});
