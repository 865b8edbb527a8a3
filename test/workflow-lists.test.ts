// Steps with forEach, and steps with if.

import { describe, expect, test } from "vitest";
import { callBack, completed } from "./support/guests.js";
import { storedText } from "./support/place.js";
import { expectSoundBooks, postOffice, settle } from "./support/post.js";
import { hostOf, ref, statesOf, worker } from "./support/workflow.js";

const [ITEM, INDEX] = ["item", "index"].map((name) => `\${${name}}`);
const step = (id, input = {}, more = {}) => ({ id, capability: "work", input: { id, ...input }, ...more });
const each = (forEach, more) => step("each", { item: ITEM, index: INDEX }, { forEach, ...more });
const MERGE = step("merge", { all: ref("each") });
const itemsOf = (guest) => guest.tasks.splice(0).map(({ input }) => input.item ?? input.id);

describe("a list", () => {
  test("runs once for each item, so many at a time, and gives the results in its own order", async () => {
    const names = ["冷链", ref("names"), { deep: [1] }];
    const guest = await worker("guest", ["work"], ({ id }) => (id === "each" ? "hang" : { names }));
    const host = await hostOf([guest]);
    const run = await host.run({ steps: [step("names"), each(ref("names.names"), { concurrency: 2 }), MERGE] });
    expect(run.steps[1]).toMatchObject({ status: "running", waitingFor: null, list: { count: 3, completed: 0 } });
    expect(statesOf({ steps: run.steps[1].list.items })).toBe("running running pending");
    for (const index of [1, 2, 0]) {
      const task = guest.tasks.find(({ input }) => input.index === index);
      await callBack(task, completed(task, { saw: task.input.item }));
      await host.pass(0);
    }
    expect(guest.tasks.at(-1).input.all).toEqual(names.map((saw) => ({ saw })));
    expect(await host.after(run)).toMatchObject({ status: "completed", partial: false, tasks: { length: 5 } });
  });

  test("that is empty gives an empty array", async () => {
    const guest = await worker("guest", ["work"], () => ({ names: [] }));
    const host = await hostOf([guest]);
    const run = await host.run({ steps: [step("names"), each(ref("names.names")), MERGE] });
    expect([statesOf(run), guest.tasks.at(-1).input.all]).toEqual(["completed completed completed", []]);
  });

  test("fails when more items do than it tolerates, and a retry runs only those", async () => {
    let broken = ["b", "d"];
    const guest = await worker("guest", ["work"], ({ item }) => (broken.includes(item) ? "fail" : { item }));
    const host = await hostOf([guest]);
    const run = await host.run({ steps: [each([..."abcde"], { tolerate: 1, concurrency: 1 }), MERGE] });
    expect(run).toMatchObject({
      status: "failed",
      steps: [{ error: { code: "ITEMS_FAILED" }, list: { failed: 2 } }, {}],
    });
    expect(itemsOf(guest)).toEqual([..."abcde"]);
    broken = ["d"];
    expect(await host.after(host.workflows.retry(run.runId))).toMatchObject({ status: "completed", partial: true });
    expect(guest.tasks.at(-1).input.all.map((output) => output?.item ?? null)).toEqual(["a", "b", "c", null, "e"]);
    expect(itemsOf(guest)).toEqual(["b", "d", "merge"]);

    broken = [];
    // What was merged still lacks the item, until the owner names the list or the item.
    expect(await host.after(host.workflows.retry(run.runId))).toMatchObject({ status: "completed", partial: true });
    expect(itemsOf(guest)).toEqual(["d"]);
    expect(await host.after(host.workflows.retry(run.runId, { step: "each[0]" }))).toMatchObject({ partial: false });
    expect(itemsOf(guest)).toEqual(["a", "merge"]);
  });

  test("whose items read another list waits while that one's items are retried", async () => {
    let isBroken = true;
    const guest = await worker("guest", ["work"], ({ item }) => (isBroken && "by".includes(item) ? "fail" : { item }));
    const host = await hostOf([guest]);
    await host.node.config.set("maxWorkflowSteps", 4);
    const reading = step("next", { item: ITEM, facts: ref("each") }, { forEach: ["x", "y"] });
    const run = await host.run({ steps: [each(["a", "b"], { tolerate: 1 }), reading] });
    expect(run.steps[1].list.items.map(({ label, status }) => `${label} ${status}`)).toEqual([
      "x completed",
      "y failed",
    ]);
    isBroken = false;
    expect(await host.after(host.workflows.retry(run.runId))).toMatchObject({ status: "completed" });
    expect(guest.tasks.slice(4).map(({ input }) => input.facts)).toEqual([undefined, [{ item: "a" }, { item: "b" }]]);
  });

  test("can be cancelled and go on, and takes results by hand for an item or for all", async () => {
    const guest = await worker("guest", ["work"], ({ item }) => (item === "b" ? "hang" : { item }));
    const { workflows, ...host } = await hostOf([guest]);
    const file = { steps: [each([..."abc"], { concurrency: 1 }), MERGE] };
    const run = await host.run(file);
    expect(statesOf({ steps: (await workflows.cancel(run.runId)).steps[0].list.items })).toBe(
      "completed cancelled pending",
    );
    await host.after(workflows.retry(run.runId));
    expect(await host.after(workflows.complete(run.runId, "each[1]", { item: "mine" }))).toMatchObject({
      status: "completed",
    });
    expect(guest.tasks.at(-1).input.all).toEqual([{ item: "a" }, { item: "mine" }, { item: "c" }]);
    expect(itemsOf(guest)).toEqual(["a", "b", "b", "c", "merge"]);

    const other = await host.run(file);
    await expect(workflows.complete(other.runId, "each", { item: 1 })).rejects.toMatchObject({
      code: "schema_type_wrong",
    });
    expect(await host.after(workflows.complete(other.runId, "each", [{ item: 1 }]))).toMatchObject({
      status: "completed",
      partial: false,
    });
    expect(itemsOf(guest)).toEqual(["a", "b", "merge"]);
  });

  test.each([
    [{ names: [1, 2, 3] }, /more than 3 steps/],
    [{ names: "a, b" }, /not a list/],
  ])("that turns out to be %j fails before any item is sent", async (output, message) => {
    const guest = await worker("guest", ["work"], () => output);
    const host = await hostOf([guest]);
    await host.node.config.set("maxWorkflowSteps", 3);
    const run = await host.run({ steps: [step("names"), each(ref("names.names"))] });
    expect([run.status, run.steps[1].error.message, guest.tasks.length]).toEqual([
      "failed",
      expect.stringMatching(message),
      1,
    ]);
  });

  test("of billed items stays within the run's budget, and its ceiling counts each", async () => {
    const greedy = ({ description, maxTokens }) =>
      description === "List"
        ? { result: [1, 2, 3, 4, 5], usage: { totalTokens: 10 } }
        : { result: "Done", usage: { totalTokens: Math.floor(maxTokens * 1.2) } };
    const { alice, bob } = await postOffice().pair({ answer: greedy });
    const { workflows } = alice.node;
    const list = { id: "list", to: "Bob", description: "List", outputFormat: "json" };
    const items = { id: "each", to: "Bob", description: `Do ${ITEM}`, forEach: ref("list") };
    expect((await workflows.plan({ steps: [{ ...items, forEach: [1, 2, 3], budget: 0.5 }] })).ceiling).toBe(1.8);
    expect((await workflows.plan({ steps: [list, items] })).ceiling).toBe(2.4);
    await expect(workflows.plan({ steps: [list, { ...items, budget: 1 }] })).rejects.toMatchObject({
      code: "list_needs_budget",
    });
    for (const [more, status] of [
      [{}, "completed"],
      [{ budget: 0.3 }, "failed"],
    ]) {
      const { runId } = await workflows.run({ budget: 1, steps: [list, { ...items, ...more }] });
      await settle(alice, bob);
      const run = await workflows.show(runId);
      expect([run.status, run.held, run.paid > 0.99, run.paid <= 1]).toEqual([status, 0, true, true]);
    }
    await expectSoundBooks(alice, bob);
  });

  test("leaves none of its items behind once retention has dropped the run", async () => {
    const host = await hostOf([await worker("guest", ["work"])]);
    await host.node.config.set("retentionDays", 1);
    const steps = [
      each(["confidential"], { if: 'item != "confidential too"' }),
      { id: "q", ask: "confidential?", choices: ["confidential"] },
      step("f", {}, { filesFrom: "run" }),
    ];
    const run = await host.run(
      { steps },
      { files: [{ name: "confidential.txt", bytes: Buffer.from("confidential") }] },
    );
    expect(await host.after(host.workflows.answer(run.runId, "confidential"))).toMatchObject({ status: "completed" });
    await host.pass(3 * 86_400);
    await host.node.close();
    expect(storedText(host)).not.toContain("confidential");
  });
});

describe("a condition", () => {
  test("that is false skips its step, which costs nothing, fails nothing, and is left out of what follows", async () => {
    const guest = await worker(
      "guest",
      ["work", { capability_id: "strict", input_schema: { text: "string (required)" } }],
      () => ({ level: "low" }),
    );
    const host = await hostOf([guest]);
    const run = await host.run({
      steps: [
        step("risk"),
        step("alarm", {}, { if: 'steps.risk.level == "high"' }),
        step("after", { alarm: ref("alarm"), line: `Alarm: ${ref("alarm.level")}` }, { needs: "alarm" }),
        { id: "idle", capability: "work", input: { alarm: ref("alarm") } },
        { id: "strict", capability: "strict", input: { text: ref("alarm"), more: 1 } },
        each(ref("alarm.list")),
      ],
    });
    expect([run.status, run.partial, statesOf(run)]).toEqual([
      "completed",
      false,
      "completed skipped completed skipped skipped skipped",
    ]);
    expect(guest.tasks.map(({ input }) => input)).toEqual([{ id: "risk" }, { id: "after", line: "Alarm: " }]);
    expect(await host.run({ steps: [step("a", {}, { if: false })] })).toMatchObject({ status: "completed", tasks: [] });
  });

  test("is decided by outputs, parameters and the run", async () => {
    const output = {
      n: 5,
      tags: ["a", "风险"],
      rows: [{ x: 1 }, null],
      constructor: "odd",
      text: "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!",
    };
    const host = await hostOf([await worker("guest", ["work"], () => output)]);
    const cases = {
      "steps.a.n == 5 && steps.a.n + 1 > 5.5 && steps.a.n % 2 == 1": "completed",
      '"风险" in steps.a.tags && size(steps["a"].rows) == 2': "completed",
      "steps.a.rows.exists(item, item != null && item.x == params.least)": "completed",
      'run.customer == null && run.date == "2026-12-25" && run.id.startsWith("run-")': "completed",
      "has(steps.a.absent)": "skipped",
      "has(steps.off)": "skipped",
      'steps.off == "yes"': "skipped",
      'steps.off != "no"': "completed",
      'steps.off.level == "high"': "skipped",
      'steps.off.level == "high" || steps.a.n > 1': "completed",
      "steps.a.absent == 1": "failed",
      "steps.a.n": "failed",
    };
    const steps = Object.keys(cases).map((condition, index) => step(`s${index}`, {}, { if: condition }));
    const run = await host.run({
      parameters: { least: { default: 1 } },
      steps: [...steps, step("a"), step("off", {}, { if: "1 > 2" })],
    });
    expect(Object.fromEntries(Object.keys(cases).map((each, index) => [each, run.steps[index].status]))).toEqual(cases);
    expect(run.steps.flatMap(({ error }) => error?.message ?? [])).toEqual([
      expect.stringContaining("absent"),
      expect.stringContaining("double"),
    ]);
    const slow = await host.run({ steps: [step("a"), step("b", {}, { if: 'steps.a.text.matches("^(a+)+$")' })] });
    expect(slow.steps[1].error.message).toContain("too long");
  });

  test("with a loop holds up no other step while its own waits for room in the budget", async () => {
    const { workflows } = (await postOffice().pair()).alice.node;
    const billed = (id, more) => ({ id, to: "Bob", description: id, budget: 1, ...more });
    const steps = [billed("a"), billed("b", { if: "[1].all(n, n > 0)" }), { id: "c", ask: "Go?" }];
    expect(statesOf(await workflows.run({ budget: 2, steps }))).toBe("running ready running");
  });

  test("that uses the item is decided for each", async () => {
    const guest = await worker("guest", ["work"], ({ item }) => ({ item }));
    const host = await hostOf([guest]);
    const run = await host.run({ steps: [each([1, 2, 3], { if: "item != 2 && index < 5" }), MERGE] });
    expect(run).toMatchObject({ partial: false, steps: [{ list: { completed: 2, skipped: 1 } }, {}] });
    expect(guest.tasks.at(-1).input.all).toEqual([{ item: 1 }, null, { item: 3 }]);
  });
});

test("a mistake is refused with its line, before anything is sent", async () => {
  const typed = {
    capability_id: "typed",
    output_schema: {
      type: "object",
      properties: { name: { type: "string" }, rows: { type: "array", items: { properties: { x: {} } } } },
    },
  };
  const guest = await worker("guest", ["work", typed]);
  const { workflows, node } = await hostOf([guest]);
  await node.config.set("maxWorkflowSteps", 4);
  const W = "capability: work\n";
  const mistakes = [
    [`${W}if: steps.a.name = "x"`, "condition_invalid"],
    [`${W}if: steps.a.name == “x”`, "condition_invalid"],
    [`${W}if: name == "x"`, "condition_invalid"],
    [`${W}if: item == "x"`, "condition_invalid"],
    [`${W}if: run.customers == "x"`, "condition_invalid"],
    [`${W}if: ${ref("a.name")} == "x"`, "condition_has_braces"],
    [`${W}if: size(steps.a.name.split("")) > 1`, "condition_too_rich"],
    [`${W}if: steps.a.rows.exists(r, [r + r].exists(s, size(s + s + s + s + s) > 1))`, "condition_too_rich"],
    [`${W}if: 1 + 1`, "condition_not_boolean"],
    [`${W}if: size(steps) > 1`, "condition_unnamed"],
    [`${W}if: steps.z.name == "x"`, "step_unknown"],
    [`${W}if: steps.b == "x"`, "steps_in_cycle"],
    [`${W}if: steps.a.nmae == "x"`, "output_field_unknown"],
    [`${W}if: params.x`, "parameter_unknown"],
    [`${W}if: !has(steps.a.name)`, "condition_unquoted"],
    [`${W}if: ! has(steps.a.name)`, "condition_unquoted"],
    [`${W}if: "x" in steps.a.rows`, "condition_unquoted"],
    [`${W}forEach: steps.a.rows`, "list_invalid"],
    [`${W}forEach: ${ref("a.name")}`, "list_invalid"],
    [`${W}forEach: ${ref("z")}`, "step_unknown"],
    [`${W}forEach: [1, 2, 3, 4]`, "too_many_steps"],
    [`${W}forEach: [{x: 1}, {y: 1}]\ntitle: \${item.x}`, "item_field_missing"],
    [`${W}forEach: ${ref("a.rows")}\ntitle: \${item.y}`, "output_field_unknown"],
    [`${W}title: ${ITEM}`, "item_outside_list"],
    [`${W}title: \${run.name}`, "reference_invalid"],
    [`${W}tolerate: 1`, "workflow_field_alone"],
    [`${W}filesFrom: [z]`, "step_unknown"],
    ["ask: Go?\ncapability: work", "question_field_stray"],
    ["ask: Go?\nto: Bob", "question_to_invalid"],
    ["ask: Go?\ndefault: yes", "workflow_field_alone"],
    ["ask: Go?\nchoices: [yes, no]\ntimeout: 1h\ndefault: maybe", "answer_not_a_choice"],
    ["ask: Go?\ndefault: yes\ntimeout: 3h", "default_too_late"],
    [`ask: ${ref("a.nmae")}`, "output_field_unknown"],
  ];
  const seen = [];
  for (const [lines] of mistakes) {
    const text = `deadline: 2h\nsteps:\n  - {id: a, capability: typed}\n  - id: b\n${lines.replace(/^/gm, "    ")}`;
    const { code, message } = await workflows.run(text).catch((error) => error);
    seen.push([lines, message?.includes(`line ${text.split("\n").length}:`) ? code : message]);
  }
  expect(seen).toEqual(mistakes);
  expect(await workflows.list()).toEqual([]);
});
