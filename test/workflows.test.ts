// Runs whose steps go to guests.

import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { callBack, completed } from "./support/guests.js";
import { storedText } from "./support/place.js";
import { httpServer } from "./support/scratch.js";
import { hostOf, ref, statesOf, worker } from "./support/workflow.js";

const step = (id, input = {}, more = {}) => ({ id, capability: "work", input: { id, ...input }, ...more });
const CHAIN = { steps: [step("a"), step("b", { from: ref("a.got.id") }), step("c", { from: ref("b") })] };
const idsOf = (guest) => guest.tasks.map(({ input }) => input.id).join(" ");

test("a task chain runs as it stands, twice, with each earlier step's id replaced by its output", async () => {
  const trend = {
    capability_id: "trend-analysis",
    name: "趋势分析",
    input_schema: { data_source: "string（必填）- 数据" },
  };
  const explorer = await worker("guest-1", ["web-intelligence", trend], ({ topic }) => ({ summary: topic ?? "趋势" }));
  const strategist = await worker("guest-2", ["strategy-analysis"]);
  const host = await hostOf([explorer, strategist]);
  const link = (step, assigned_to, capability_id, input, depends_on) => ({
    step,
    task_id: `task-20260807-00${step}`,
    assigned_to,
    capability_id,
    input,
    depends_on,
  });
  const [one, two] = ["task-20260807-001", "task-20260807-002"];
  const chain = {
    orchestration_id: "orch-20260807-001",
    original_request: "分析冷链",
    task_chain: [
      link(1, "guest-1", "web-intelligence", { topic: "冷链" }, null),
      link(2, "guest-1", "trend-analysis", { data_source: one }, one),
      link(3, "guest-2", "strategy-analysis", { intelligence_report: one, trend_report: two }, [one, two]),
    ],
  };
  const [run, again] = [await host.run(chain), await host.run(chain)];
  expect(run).toMatchObject({ status: "completed", partial: false, title: "分析冷链" });
  expect(run.runId).toMatch(/^run-20261225-001-[0-9a-f]{8}$/);
  expect(again.tasks.map(({ taskId }) => taskId.split("-")[2])).toEqual(["004", "005", "006"]);
  expect(explorer.tasks[1].input).toEqual({ data_source: '{"summary":"冷链"}' });
  expect(strategist.tasks[0]).toMatchObject({
    input: { intelligence_report: { summary: "冷链" }, trend_report: { summary: "趋势" } },
    context: { related_tasks: run.tasks.slice(0, 2).map(({ taskId }) => taskId) },
  });
  const log = await host.node.audit.list({ run: run.runId, action: "step_started" });
  expect(log.map(({ details }) => details.inputs_from)).toEqual([[one, two], [one], []]);
});

test("in any acyclic graph, each step is sent once, after all that it needs and with their outputs", async () => {
  const guest = await worker("guest", ["work"], ({ id }) => ({ id }));
  const host = await hostOf([guest]);
  const graphs = fc.array(fc.uniqueArray(fc.nat(7), { maxLength: 3 }), { minLength: 2, maxLength: 8 });
  const holds = async (lists) => {
    const needs = lists.map((list, index) => list.filter((other) => other < index).map((other) => `s${other}`));
    const steps = needs.map((ids, index) => step(`s${index}`, { from: ids.map((id) => ref(`${id}.id`)) })).reverse();
    expect(await host.run({ steps })).toMatchObject({ status: "completed" });
    const sent = guest.tasks.splice(0).map(({ input }) => input);
    expect(sent.toSorted((a, b) => a.id.localeCompare(b.id))).toEqual(
      needs.map((from, index) => ({ id: `s${index}`, from })),
    );
  };
  await fc.assert(fc.asyncProperty(graphs, holds), { seed: 8, numRuns: 5 });
});

test("ready steps run in parallel, a wide fan too, and a result that comes twice moves the run once", async () => {
  const guest = await worker("guest", ["work"], () => "hang");
  const host = await hostOf([guest]);
  const fan = Array.from({ length: 30 }, (_, index) => step(`s${index}`));
  expect((await host.run({ steps: fan })).tasks).toHaveLength(30);
  await host.workflows.cancel("run");
  guest.tasks.length = 0;

  const run = await host.run({ steps: [step("a"), step("b"), step("c", {}, { needs: ["a", "b"] })] });
  const [a, b] = guest.tasks;
  for (const task of [a, a]) await callBack(task, completed(task));
  expect(statesOf(await host.after(run))).toMatch(/(completed running|running completed) pending/);
  for (const task of [b, b]) await callBack(task, completed(task));
  expect([statesOf(await host.after(run)), guest.tasks.length]).toEqual(["completed completed running", 3]);
});

describe("before anything is sent", () => {
  const typed = {
    capability_id: "typed",
    name: "Typed",
    input_schema: {
      type: "object",
      required: ["n"],
      additionalProperties: false,
      properties: {
        n: { type: "integer", minimum: 1 },
        list: { type: "array", items: { enum: ["x"] } },
        either: { anyOf: [{ type: "number" }, { type: "array" }] },
      },
    },
    output_schema: {
      type: "object",
      properties: {
        count: { type: "integer" },
        rows: { type: "array", items: { properties: { name: { type: "string" } } } },
      },
    },
  };
  const prose = {
    capability_id: "prose",
    name: "Prose",
    input_schema: { topic: "string（必填）" },
    output_schema: { summary: "string" },
  };
  const FIRST =
    "steps:\n  - {id: a, capability: typed, input: {n: 1}}\n  - {id: p, capability: prose, input: {topic: t}}\n  - id: b\n";

  test("a plan is checked against the cards, with the line of the fault", async () => {
    const guest = await worker("guest", [typed, prose]);
    const { workflows } = await hostOf([guest]);
    const outcomeOf = (lines) =>
      workflows.plan(FIRST + lines.map((line) => `    ${line}`).join("\n"), { file: "w.yaml" }).then(
        ({ warnings }) => warnings.map(({ code }) => code).join() || "fits",
        ({ code, message }) => `${code} ${/^w\.yaml, line (\d+)/.exec(message)?.[1]}`,
      );
    const given = (...lines) => ["capability: typed", "input:", ...lines.map((line) => `  ${line}`)];
    for (const [lines, outcome] of [
      [["capability: nothing"], "capability_unknown 5"],
      [["capability: prose", "to: nobody"], "peer_unknown 6"],
      [["title: Only a title"], "step_unclear 4"],
      [[...given("n: 1"), "fallback: nobody"], "peer_unknown 8"],
      [given("n: 0"), "schema_rule_broken 7"],
      [given(`list: ${ref("a.rows")}`), "schema_field_missing 6"],
      [given(`n: ${ref("a.count")}`, "list: [y]"), "schema_rule_broken 8"],
      [given(`n: ${ref("a.count")}`, `m: ${ref("a.count")}`), "schema_rule_broken 8"],
      [given(`n: ${ref("a.cuont")}`), "output_field_unknown 7"],
      [given(`n: ${ref("a.rows.0.nmae")}`), "output_field_unknown 7"],
      [given(`n: ${ref("p.summary.length")}`), "output_field_unknown 7"],
      [given(`n: ${ref("p.summary")}`), "schema_type_wrong 7"],
      [given(`n: about ${ref("a.count")}`), "schema_type_wrong 7"],
      [given(`n: ${ref("a.count")}`, `list: ["${ref("a.rows[0].name")}"]`, `either: ${ref("a.rows")}`), "fits"],
      [["capability: typed", `input: ${ref("a")}`], "fits"],
      [["capability: prose", `input: {topic: "${ref("a")}", topc: 1}`], "input_field_unlisted"],
    ])
      expect(await outcomeOf(lines), lines.join()).toBe(outcome);
    expect([guest.tasks, await workflows.list()]).toEqual([[], []]);
  });

  test("a customer's run goes only to guests that are bound to that customer, and an id gives one run", async () => {
    const [other, bound] = [await worker("other", ["work"]), await worker("bound", ["work"])];
    const host = await hostOf([other, bound]);
    await host.node.customers.add("acme");
    await expect(host.run(CHAIN, { customer: "acme" })).rejects.toMatchObject({ code: "peer_not_bound" });
    await host.node.customers.bind("acme", "bound");
    for (const _time of [1, 2]) await host.run(CHAIN, { customer: "acme", id: "nightly" });
    expect([idsOf(other), bound.tasks.map(({ context }) => context.customer_id)]).toEqual([
      "",
      ["acme", "acme", "acme"],
    ]);
    await host.run(CHAIN);
    expect(await host.workflows.list({ customer: "acme" })).toMatchObject([{ runId: "nightly" }]);
  });
});

describe("when a step fails", () => {
  async function flaky() {
    const broken = new Set(["b"]);
    const guest = await worker("guest", ["work"], (input) => (broken.has(input.id) ? "fail" : { got: input }));
    return { guest, broken, host: await hostOf([guest]) };
  }

  test("other branches go on, and a retry goes on from it", async () => {
    const { guest, broken, host } = await flaky();
    const run = await host.run({ steps: [...CHAIN.steps, step("d", {}, { needs: "a" })] });
    expect([run.status, run.partial, statesOf(run)]).toEqual(["failed", true, "completed failed pending completed"]);
    broken.clear();
    guest.tasks.length = 0;
    host.skip(3 * 86_400);
    expect(await host.after(host.workflows.retry(run.runId))).toMatchObject({ status: "completed", partial: false });
    expect(idsOf(guest)).toBe("b c");
    await expect(host.workflows.retry(run.runId)).rejects.toMatchObject({ code: "nothing_to_retry" });
  });

  test("its fallbacks are tried in order, past one that is inactive, and a retry can name yet another", async () => {
    const [first, idle, last] = await Promise.all(
      ["first", "idle", "last"].map((id) => worker(id, ["work"], () => (id === "last" ? { ok: 1 } : "fail"))),
    );
    const host = await hostOf([first, { card: { ...idle.card, status: "inactive" } }, last]);
    const run = await host.run({
      steps: [step("a", {}, { to: "first", fallback: ["idle", "last"] }), step("b", {}, { to: "first" })],
    });
    expect(run.tasks.map(({ counterpartyId, status }) => `${counterpartyId} ${status}`)).toEqual([
      "first failed",
      "last completed",
      "first failed",
    ]);
    expect(await host.after(host.workflows.retry(run.runId, { step: "b", to: "last" }))).toMatchObject({
      status: "completed",
    });
  });

  test("an optional one leaves the report partial, and what needs its output goes without if it can", async () => {
    const { guest, broken, host } = await flaky();
    const steps = [
      step("a"),
      step("b", {}, { optional: true }),
      step("c", { a: ref("a.got.id"), b: ref("b") }),
      step("d", { b: ref("b") }, { optional: true }),
    ];
    const run = await host.run({ steps });
    expect([run.status, run.partial, statesOf(run)]).toEqual(["completed", true, "completed failed completed failed"]);
    expect(guest.tasks.at(-1).input).toEqual({ id: "c", a: "a" });
    expect(await host.workflows.render(run.runId, { lang: "zh" })).toMatch(
      /本报告不完整.*步骤 b 未能从 GUEST 得到结果.*步骤 d 未能发出/s,
    );
    broken.clear();
    await host.after(host.workflows.retry(run.runId));
    expect((await host.workflows.report(run.runId)).gaps).toEqual(["Step c was done without the output of b."]);
  });

  test("the operator can paste its result, bare or as the guest's whole outcome", async () => {
    const { guest, host } = await flaky();
    for (const pasted of ['```json\n{"ok": "好"}\n```', { task_id: "t", status: "completed", output: { ok: "好" } }]) {
      const { runId } = await host.run(CHAIN);
      expect(await host.after(host.workflows.complete(runId, "b", pasted))).toMatchObject({
        status: "completed",
        partial: false,
      });
      expect(guest.tasks.at(-1).input.from).toEqual({ ok: "好" });
      expect((await host.workflows.report(runId)).sections[1]).toMatchObject({ byHand: true, agent: null });
      await expect(host.workflows.complete(runId, "a", "Other")).rejects.toMatchObject({ code: "result_is_final" });
    }
  });

  test("for want of a field or of a fitting value, the earlier result stands and nothing is sent", async () => {
    const strict = { capability_id: "strict", name: "Strict", input_schema: { n: "integer（必填）" } };
    const guest = await worker("guest", ["work", strict]);
    const host = await hostOf([guest]);
    const run = await host.run({
      steps: [
        step("a"),
        step("b", { x: ref("a.none") }),
        { id: "c", capability: "strict", input: { n: ref("a.got.id") } },
      ],
    });
    expect(run.steps.map(({ error }) => error?.message)).toEqual([
      undefined,
      expect.stringContaining("a.none"),
      expect.stringContaining("input.n"),
    ]);
    expect(await host.node.tasks.list()).toMatchObject([{ status: "completed", runId: run.runId, stepId: "a" }]);
  });
});

describe("the owner", () => {
  test("approves a step before it is sent and a result before it is passed on; a refusal goes to no fallback", async () => {
    const guest = await worker("guest", ["work"]);
    const host = await hostOf([guest]);
    const decide = async (verb) => host.node.approvals[verb]((await host.node.approvals.list())[0].id);
    const run = await host.run({
      steps: [step("a", {}, { review: true }), step("b", { a: ref("a") }, { confirm: true, fallback: "guest" })],
    });
    expect([(await host.workflows.wait(run.runId)).waitingFor, statesOf(run)]).toEqual(["owner", "running pending"]);
    expect((await host.workflows.report(run.runId)).sections[0].content).toBeNull();
    await decide("approve");
    expect(await host.node.approvals.list()).toMatchObject([
      { kind: "send", task: { input: { a: { got: { id: "a" } } } } },
    ]);
    await decide("deny");
    expect([(await host.after(run)).status, idsOf(guest)]).toEqual(["failed", "a"]);
  });

  test("starts each step of a manual run, which still ends at its deadline", async () => {
    const guest = await worker("guest", ["work"]);
    const host = await hostOf([guest]);
    const run = await host.run(CHAIN, { manual: true, deadline: "1h" });
    expect([run.waitingFor, statesOf(await host.workflows.wait(run.runId))]).toEqual([
      "owner",
      "ready pending pending",
    ]);
    await expect(host.workflows.start(run.runId, "b")).rejects.toMatchObject({ code: "step_not_waiting" });
    expect(statesOf(await host.after(host.workflows.start(run.runId)))).toBe("completed ready pending");
    expect([(await host.after(run, 3600)).status, idsOf(guest)]).toEqual(["timeout", "a"]);
  });

  test("is told once, of the run and not of each task", async () => {
    const [guest, hook] = [await worker("guest", ["work"]), await httpServer((_request, response) => response.end())];
    const host = await hostOf([guest]);
    await host.node.notices.set({ webhook: hook.url });
    const { runId } = await host.run(CHAIN);
    expect(hook.requests.map(({ body }) => body)).toMatchObject([
      { type: "workflow.ended", data: { runId, status: "completed" } },
    ]);
  });
});

test("no step outlasts its own timeout or the run's deadline, and pasting a result ends its task", async () => {
  const guest = await worker("guest", ["work"], () => "hang");
  const host = await hostOf([guest]);
  const run = await host.run({
    deadline: "100s",
    steps: [step("a", {}, { timeout: "10s", optional: true }), step("b", {}, { needs: "a" }), step("c")],
  });
  expect(statesOf(await host.after(run, 10))).toBe("failed running running");
  expect((await host.workflows.complete(run.runId, "c", "By hand")).warnings).toMatchObject([
    { code: "cancel_untold" },
  ]);
  const ended = await host.after(run, 90);
  expect([ended.status, ...ended.tasks.map(({ status }) => status)]).toEqual([
    "timeout",
    "timeout",
    "timeout",
    "cancelled",
  ]);
});

test("retention keeps an open run's results, and drops an old run's", async () => {
  const guest = await worker("guest", ["work"], () => ({ said: "confidential" }));
  const host = await hostOf([guest]);
  await host.node.config.set("retentionDays", 1);
  const run = await host.run(
    { steps: [step("a", { x: "confidential".repeat(5) }), step("b", { a: ref("a") }), step("c")] },
    { manual: true, deadline: "9d" },
  );
  await host.after(host.workflows.start(run.runId, "a"));
  await host.workflows.complete(run.runId, "c", "confidential");
  await host.pass(2 * 86_400);
  await host.after(host.workflows.start(run.runId));
  expect(guest.tasks[1].input.a).toEqual({ said: "confidential" });
  await host.pass(2 * 86_400);
  expect(await host.workflows.render(run.runId)).toContain("dropped");
  await host.node.close();
  expect(storedText(host)).not.toContain("confidential");
});

test("a retry by capability goes to an agent that has not had its try", async () => {
  const host = await hostOf([await worker("one", ["work"], () => "fail"), await worker("two", ["work"], () => "fail")]);
  const { tasks } = await host.after(host.workflows.retry((await host.run({ steps: [step("a")] })).runId));
  expect(tasks.map(({ counterpartyId }) => counterpartyId).sort()).toEqual(["one", "two"]);
});
