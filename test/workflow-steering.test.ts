// Questions for people, files between steps, and second tries.

import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { callerOf } from "./support/admin.js";
import { completed, httpGuest } from "./support/guests.js";
import { expectSoundBooks, postOffice, settle } from "./support/post.js";
import { hostOf, ref, statesOf, worker } from "./support/workflow.js";

const step = (id, input = {}, more = {}) => ({ id, capability: "work", input: { id, ...input }, ...more });
const param = (name) => `\${params.${name}}`;
const sentTo = (guest) => guest.tasks.splice(0).map(({ input }) => input.item ?? input.id);
const codeOf = (promise) =>
  promise.then(
    () => "none",
    ({ code }) => code,
  );

describe("a question", () => {
  const asking = (more) => ({
    steps: [
      step("a"),
      { id: "go", ask: `Send ${ref("a.got.id")}?`, choices: ["Yes", "否", 5], ...more },
      step("b", { said: ref("go") }),
    ],
  });

  test("waits for its answer, which is its output", async () => {
    const guest = await worker("guest", ["work"]);
    const { workflows, ...host } = await hostOf([guest]);
    const run = await workflows.wait((await workflows.run(asking())).runId);
    expect(run).toMatchObject({ status: "running", waitingFor: "answer" });
    expect(run.steps[1].question).toMatchObject({
      text: "Send a?",
      to: "owner",
      choices: ["Yes", "否", "5"],
      answer: null,
    });
    expect(await workflows.list({ asking: true })).toHaveLength(1);
    expect(await codeOf(workflows.answer(run.runId, "maybe"))).toBe("answer_not_a_choice");
    const ended = await host.after(workflows.answer(run.runId, " ｙｅｓ "));
    expect([ended.status, ended.steps[1].question.answeredBy, guest.tasks[1].input.said]).toEqual([
      "completed",
      "owner",
      "Yes",
    ]);
    expect(await codeOf(workflows.answer(run.runId, "否"))).toBe("step_not_asking");
  });

  test("takes its default at its timeout, even past the usual deadline, and fails without one", async () => {
    const guest = await worker("guest", ["work"]);
    const host = await hostOf([guest]);
    const runs = [
      await host.run(asking({ timeout: "2d", default: "否" })),
      await host.run(asking({ timeout: "2d" })),
      await host.run(asking()),
    ];
    await host.pass(2 * 86_400 - 1);
    const states = () =>
      Promise.all(runs.map(async (run) => `${(await host.after(run)).status}: ${statesOf(await host.after(run))}`));
    expect(await states()).toEqual([
      "running: completed running pending",
      "running: completed running pending",
      "timeout: completed failed pending",
    ]);
    await host.pass(1);
    expect((await states()).slice(0, 2)).toEqual([
      "completed: completed completed completed",
      "failed: completed failed pending",
    ]);
    expect(guest.tasks.at(-1).input.said).toBe("否");
    expect(await host.after(host.workflows.retry(runs[1].runId))).toMatchObject({ waitingFor: "answer" });
  });

  test("that has been put anew does not take the answer to the old one", async () => {
    const { workflows, ...host } = await hostOf([]);
    const { runId, steps } = await host.run({
      parameters: { sum: { default: 5 } },
      steps: [{ id: "go", ask: `Pay ${param("sum")}?` }],
    });
    host.skip(1);
    await workflows.retry(runId, { parameters: { sum: 5000 } });
    expect(await codeOf(workflows.answer(runId, "yes", { askedAt: steps[0].startedAt }))).toBe("question_replaced");
    expect((await workflows.complete(runId, "go", "no")).steps[0].question).toMatchObject({
      text: "Pay 5000?",
      answer: "no",
    });
  });

  test("lengthens its run by a year or so at most", async () => {
    const host = await hostOf([]);
    const { deadline } = await host.run({ steps: [{ id: "go", ask: "Go?", timeout: "999999d" }] });
    expect(Date.parse(deadline) - host.nowMs()).toBe(400 * 86_400_000);
  });

  test("is the customer's to see and to answer only if it is put to the customer", async () => {
    const { node, workflows, url, ...host } = await hostOf([]);
    const callers = {};
    for (const id of ["acme", "zeta"]) {
      await node.customers.add(id);
      callers[id] = callerOf(url, { Authorization: `Bearer ${(await node.tokens.issue({ customer: id })).token}` });
    }
    const steps = [
      { id: "mine", ask: "Is our margin safe?" },
      { id: "theirs", ask: "Which region?", to: "Customer" },
    ];
    const { runId } = await host.run({ steps }, { customer: "acme" });
    const answer = (who, body) => callers[who](`POST /runs/${runId}/answer`, body);
    expect(await codeOf(workflows.answer(runId, "x"))).toBe("questions_several");
    expect((await answer("zeta", { answer: "x" })).status).toBe(404);
    expect((await answer("acme", { answer: "x", step: "mine" })).code).toBe("step_not_asking");
    const { json, text } = await answer("acme", { answer: "North" });
    expect(json).toMatchObject({
      waitingFor: "owner",
      steps: [{ question: null }, { question: { answeredBy: "customer" } }],
    });
    expect(text).not.toContain("margin");
    const own = await callers.acme("POST /runs", { workflow: { steps: steps.slice(0, 1) } });
    expect(own.json.steps[0].question.to).toBe("customer");
  });
});

describe("files", () => {
  const file = (name, text) => ({ name, bytes: Buffer.from(text) });

  test("go from the run and from earlier results to the steps that name them", async () => {
    const answer = ({ description }) => ({ result: "Done", files: [{ name: "chart.png", content: description }] });
    const { alice, bob } = await postOffice().pair({ answer });
    const { workflows } = alice.node;
    const steps = [
      { id: "write", to: "Bob", description: "Write", filesFrom: ["chart", "run", "off"] },
      { id: "chart", to: "Bob", description: `Draw \${item}`, forEach: [1, 2] },
      { id: "off", to: "Bob", description: "Never", if: false },
    ];
    const files = [file("../订单.csv", "a,b")];
    expect(await codeOf(workflows.run({ steps: steps.slice(1) }, { files }))).toBe("run_files_unused");
    expect((await workflows.plan({ steps })).warnings).toMatchObject([{ code: "run_files_missing" }]);
    const { runId } = await workflows.run({ steps }, { files, id: "once" });
    expect(await codeOf(workflows.run({ steps }, { files: [file("订单.csv", "a,c")], id: "once" }))).toBe("id_reused");
    await settle(alice, bob);
    expect(await workflows.show(runId)).toMatchObject({ status: "completed", files: [{ name: "订单.csv" }] });
    expect(bob.jobs.map((job) => job.files.map(({ name, text }) => `${name}: ${text}`))).toEqual([
      [],
      [],
      ["chart.png: Draw 1", "chart (2).png: Draw 2", "订单.csv: a,b"],
    ]);
  });

  test("come back from a guest, and reach one as text or not at all", async () => {
    const made = { text: Buffer.from("<svg/>"), binary: readFileSync(process.execPath).subarray(0, 200) };
    const guest = await httpGuest(
      "guest",
      (task, response) => {
        const bytes = made[task.input.id];
        response.end(
          JSON.stringify(
            completed(task, {}, bytes && { attached_files: [{ name: "chart", base64: bytes.toString("base64") }] }),
          ),
        );
      },
      { capabilities: [{ capability_id: "work" }] },
    );
    const host = await hostOf([guest]);
    const run = await host.run({
      steps: [
        step("text"),
        step("binary"),
        step("a", {}, { filesFrom: "text" }),
        step("b", {}, { filesFrom: "binary" }),
      ],
    });
    expect([statesOf(run), run.steps[3].error.message]).toEqual([
      "completed completed completed failed",
      expect.stringContaining("chart"),
    ]);
    expect(guest.tasks.at(-1).input).toEqual({ id: "a", attached_files: [{ name: "chart", text: "<svg/>" }] });
  });
});

describe("a second try", () => {
  test("of a completed step runs all that follows it again, and cancels what is under way there", async () => {
    let round = 1;
    const guest = await worker("guest", ["work"], ({ id }) => (id === "slow" && round === 1 ? "hang" : { round }));
    const { workflows, ...host } = await hostOf([guest]);
    const run = await host.run({
      steps: [
        step("a"),
        step("b", {}, { needs: "a" }),
        step("slow", { b: ref("b") }),
        step("late", {}, { if: "steps.b.round == 2" }),
        step("apart"),
      ],
    });
    expect([statesOf(run), sentTo(guest).sort()]).toEqual([
      "completed completed running skipped completed",
      ["a", "apart", "b", "slow"],
    ]);
    round = 2;
    const retrying = workflows.retry(run.runId, { step: "b" });
    expect((await retrying).warnings).toMatchObject([{ code: "cancel_untold" }]);
    const again = await host.after(retrying);
    expect(guest.tasks.find(({ input }) => input.id === "slow").input.b).toEqual({ round: 2 });
    expect([again.status, again.tasks.length, sentTo(guest).sort()]).toEqual(["completed", 7, ["b", "late", "slow"]]);
    expect(await codeOf(workflows.retry(run.runId))).toBe("nothing_to_retry");
  });

  test("with a corrected parameter runs only the steps and the items that it changes, and what follows them", async () => {
    const guest = await worker("guest", ["work"]);
    const { workflows, ...host } = await hostOf([guest]);
    const file = {
      parameters: { names: { type: "array" }, tone: { default: "dry" } },
      steps: [
        step("each", { item: `\${item}` }, { forEach: param("names") }),
        step("merge", { all: ref("each") }),
        step("style", { tone: param("tone") }),
      ],
      report: { title: `${param("tone")} \${run.date}` },
    };
    const { runId } = await host.run(file, { parameters: { names: "a,bb,c" } });
    const retry = async (parameters) => [
      (await host.after(workflows.retry(runId, { parameters }))).title,
      sentTo(guest),
    ];
    sentTo(guest);
    expect(await retry({ names: "a,b,c" })).toEqual(["dry 2026-12-25", ["b", "merge"]]);
    expect(await retry({ tone: "warm" })).toEqual(["warm 2026-12-25", ["style"]]);
    await host.after(workflows.retry(runId, { parameters: { names: "a" } }));
    expect(guest.tasks.splice(0).map(({ input }) => input.all?.length)).toEqual([1]);
    expect(await workflows.show(runId)).toMatchObject({
      partial: false,
      steps: [{ list: { count: 1 } }, {}, {}],
      tasks: { length: 9 },
    });
    expect([await codeOf(retry({ tone: "warm" })), await codeOf(retry({ tome: "x" }))]).toEqual([
      "nothing_to_retry",
      "parameter_unknown",
    ]);
  });

  test("is paid for within the budget, may fail and be tried once more, and is the owner's to ask for", async () => {
    let isBroken = false;
    const answer = () => (isBroken ? { error: "Down" } : { result: "Done", usage: { totalTokens: 5234 } });
    const { alice, bob } = await postOffice().pair({ answer });
    const { workflows } = alice.node;
    const { runId } = await workflows.run({ steps: [{ id: "a", to: "Bob", description: "Do" }] });
    const after = async (acting) => {
      await acting;
      await settle(alice, bob);
      return workflows.show(runId);
    };
    await after();
    isBroken = true;
    expect(await after(workflows.retry(runId, { step: "a" }))).toMatchObject({ status: "failed", paid: 0.062808 });
    isBroken = false;
    expect(await after(workflows.retry(runId))).toMatchObject({
      status: "completed",
      paid: 0.125616,
      held: 0,
      budget: 1.2,
    });
    await expectSoundBooks(alice, bob);
  });

  test("of work that is done is not a customer's to ask for, and a step can refer to its run", async () => {
    const guest = await worker("guest", ["work"]);
    const { node, url, ...host } = await hostOf([guest]);
    await node.customers.add("acme");
    await node.customers.bind("acme", "guest");
    const file = {
      parameters: { x: { default: 1 } },
      steps: [step("a", { who: `\${run.customer}`, line: `\${run.id} \${run.date}` })],
    };
    await host.run(file, { id: "ours" });
    await host.run(file, { id: "theirs", customer: "acme" });
    expect(guest.tasks.map(({ input }) => input)).toEqual([
      { id: "a", line: "ours 2026-12-25" },
      { id: "a", who: "acme", line: "theirs 2026-12-25" },
    ]);
    const call = callerOf(url, { Authorization: `Bearer ${(await node.tokens.issue({ customer: "acme" })).token}` });
    expect((await call("POST /runs/theirs/retry", { step: "a" })).code).toBe("nothing_to_retry");
    expect((await call("POST /runs/theirs/retry", { parameters: { x: 2 } })).code).toBe("token_out_of_scope");
  });
});
