// From an instruction to a plan, and from a run to its report.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { DomUtils, parseDocument } from "htmlparser2";
import { expect, test } from "vitest";
import { operator } from "./support/cli.js";
import { storedText } from "./support/place.js";
import { chatCompletion, freePort, httpServer } from "./support/scratch.js";
import { hostOf, ref, worker } from "./support/workflow.js";

const TEMPLATE = `name: greet\nwhen: ['^向(?<who>.+)问好']\nparameters: {who: }\nsteps:\n  - {id: a, capability: work, input: {who: "\${params.who}"}}`;
const PLAN = { budget: 900, steps: [{ id: "a", capability: "work", budget: 900, to: null }] };

/** Gives each reply in turn, and the last one from then on. */
async function planner(model, ...replies) {
  const server = await httpServer((_request, response) => {
    const reply = replies[Math.min(server.requests.length, replies.length) - 1];
    response.end(chatCompletion(typeof reply === "string" ? reply : JSON.stringify(reply)));
  });
  return { ...server, setting: { baseUrl: `${server.url}/v1`, model } };
}

test("a template that fits needs no model; else the models are tried in order, and told once what was wrong", async () => {
  const guest = await worker("guest", ["work"]);
  const { node, workflows, ...host } = await hostOf([guest]);
  const local = await planner("local", { steps: [{ id: "a", capability: "work", needs: "a" }] }, "I cannot.");
  const remote = await planner("remote", `<think>{"no": 1}</think>\n\`\`\`json\n${JSON.stringify(PLAN)}\n\`\`\``);
  await node.templates.add(TEMPLATE);
  await node.planners.add({ baseUrl: `http://127.0.0.1:${await freePort()}/v1`, model: "down" });
  await node.planners.add(local.setting);
  await node.planners.add({ ...remote.setting, apiKey: "sk-the-planners-key" });
  expect(await workflows.ask("向小王问好")).toMatchObject({
    plannedBy: "template:greet",
    steps: [{ input: { who: "小王" } }],
  });
  expect(local.requests).toEqual([]);

  const plan = await workflows.ask("Do the work");
  expect([plan.plannedBy, plan.warnings.length]).toEqual([expect.stringMatching(/^model:remote@/), 2]);
  expect(local.requests[1].body.messages[1].content).toContain("wait for each other");
  const [{ headers, body }] = remote.requests;
  expect([headers.authorization, JSON.parse(body.messages[1].content)]).toMatchObject([
    "Bearer sk-the-planners-key",
    { instruction: "Do the work", agents: [{ id: "guest", capabilities: [{ capability: "work" }] }] },
  ]);
  expect(JSON.stringify(body) + storedText(host)).not.toMatch(/key-of-guest|sk-the-planners/);
  expect(guest.tasks).toEqual([]);
  expect(await host.after(plan.start())).toMatchObject({ status: "completed", budget: 1, request: "Do the work" });
});

test("if nothing fits, it says which capability is missing", async () => {
  const { node, workflows } = await hostOf([await worker("guest", ["web-intelligence"])]);
  await expect(workflows.ask("分析一下冷链物流这个赛道")).rejects.toThrow("needs: trend-analysis, strategy-analysis.");
  await expect(workflows.ask("翻译这份合同")).rejects.toMatchObject({
    code: "no_plan",
    message: expect.stringContaining("web-intelligence"),
  });
  await node.planners.add((await planner("local", { missing: ["legal-translation"] })).setting);
  await expect(workflows.ask("翻译这份合同")).rejects.toThrow("needs: legal-translation.");
});

test("a model's plan may have an empty list of what is missing, numbers for ids, and depends_on", async () => {
  const { node, workflows } = await hostOf([await worker("guest", ["work"])]);
  const steps = [1, 2].map((id) => ({ id, capability: "work", depends_on: id === 2 ? [1] : null }));
  await node.planners.add((await planner("local", { missing: "", steps })).setting);
  expect((await workflows.ask("Do the work")).steps).toMatchObject([{ needs: [] }, { needs: ["1"] }]);
});

test("a model is shown only the agents that may work for the customer", async () => {
  const { node, workflows } = await hostOf([await worker("bound", ["work"]), await worker("other", ["work"])]);
  const model = await planner("local", PLAN);
  await Promise.all([node.customers.add("acme"), node.planners.add(model.setting)]);
  await node.customers.bind("acme", "bound");
  await workflows.ask("Do the work", { customer: "acme" });
  expect(JSON.parse(model.requests[0].body.messages[1].content).agents).toMatchObject([{ id: "bound" }]);
});

test("no markup that an agent writes gets into the report's page, and its sources are numbered once", async () => {
  const hostile =
    '\n# H\n<script>alert(1)</script> ![i](https://a.test/i.png) [l](javascript:x) | `c` **b** &lt; "q"\n===\n1. x';
  const sources = [{ url: 'https://a.test/?a=1&b="', title: hostile }, "javascript:alert(1)"];
  sources.push({ title: "年报", date: "2025" }, { title: "年报", date: "2026" });
  const output = {
    [hostile]: hostile,
    list: [{ title: hostile, text: hostile, source: sources[1], more: [[hostile]] }],
    sources,
  };
  const guest = await worker("guest", [{ capability_id: "work", name: hostile }], () => output);
  const host = await hostOf([{ card: { ...guest.card, name: hostile } }]);
  const { runId } = await host.run({ steps: ["a", "b"].map((id) => ({ id, capability: "work" })) });
  expect((await host.workflows.report(runId)).sources).toMatchObject([
    { number: 1, steps: ["a", "b"] },
    { number: 2 },
    { date: "2025" },
    { date: "2026" },
  ]);

  const page = parseDocument(await host.workflows.render(runId, { format: "html" }));
  const tags = DomUtils.findAll(() => true, page.children);
  expect(tags.filter(({ name }) => /^(script|img|link)$/.test(name))).toEqual([]);
  expect(new Set(tags.flatMap(({ attribs }) => attribs.href ?? []))).toEqual(
    new Set(["#source-1", "https://a.test/?a=1&b=%22", "https://a.test/i.png"]),
  );
  expect(DomUtils.textContent(page)).toContain("<script>alert(1)</script>");
});

test("the command line shows the plan, follows the run and writes its report, with the usual exit codes", async () => {
  const guest = await worker("guest", ["work"], (input) => (input.fail ? "fail" : { summary: "三家厂商" }));
  const host = await operator();
  await host.json(["peer", "add", "-"], { input: JSON.stringify(guest.card) });
  await host.json(["template", "add", "-"], { input: TEMPLATE });
  expect((await host.run(["ask", "向小王问好", "--dry-run"])).stdout).toMatch(
    /template:greet\nCost ceiling +0 AgentToken.*GUEST +\{"who":"小王"\}/s,
  );
  const { code, stdout, stderr } = await host.run(["workflow", "run", "greet", "--param", "who=a=b", "--wait"]);
  expect([code, guest.tasks.map(({ input }) => input.who)]).toEqual([0, ["a=b"]]);
  expect([stderr, stdout]).toEqual([
    expect.stringMatching(/a {2}Step given to GUEST.*Run completed/s),
    expect.stringContaining("三家厂商"),
  ]);

  const steps = [
    { id: "a", capability: "work", input: { fail: true } },
    { id: "b", capability: "work", input: { a: ref("a") } },
  ];
  writeFileSync(join(host.folder, "w.json"), JSON.stringify({ steps }));
  expect((await host.run(["workflow", "run", "w.json", "--id", "r", "--manual"])).code).toBe(3);
  expect(await host.run(["workflow", "start", "r", "--wait"])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("workflow retry r"),
  });
  expect((await host.run(["workflow", "complete", "r", "a", "-"], { input: "手填" })).code).toBe(3);
  expect((await host.run(["workflow", "report", "r", "--format", "html", "--lang", "zh"])).stdout).toMatch(
    /lang="zh-CN".*运行尚未结束.*手填/s,
  );
});
