// What a step costs does not grow with its run, and the count that makes it so stays true.

import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { expect, onTestFinished, test, vi } from "vitest";
import { BILL, carry, plainPeer, postOffice, settle } from "./support/post.js";
import { statesOf } from "./support/workflow.js";

const step = (id, more = {}) => ({ id, to: "Bob", description: `Do ${id}`, ...more });

function fileOf({ home }) {
  const file = new Sqlite(join(home, "errandry.db"));
  onTestFinished(() => void file.close());
  return file;
}

async function stepsReadBy(agent, work) {
  const all = vi.spyOn(Object.getPrototypeOf(fileOf(agent).prepare("select 1")), "all");
  await work();
  const { contexts, results } = all.mock;
  const rows = results.flatMap(({ value }, index) => (contexts[index].source.includes('from "steps"') ? value : []));
  all.mockRestore();
  return rows.length;
}

/** Its friend mails each bill apart from the result, so that the run also has to wait for its funds. */
async function readInOneStep(count, budget, moreOf) {
  const alice = await postOffice().agent("Alice", { topup: 100 });
  const carol = plainPeer();
  await alice.know(carol, { allowUnsigned: true });
  const steps = Array.from({ length: count }, (_, index) => step(`s${index}`, { to: "Carol", ...moreOf(index) }));
  const { workflows } = alice.node;
  const run = await workflows.run({ budget, steps });
  const { taskId } = run.steps[0];
  await alice.round();
  const read = await stepsReadBy(alice, async () => {
    await alice.receive(carol.letter(alice, "task_result", taskId, { status: "completed", result: "Three." }));
    await alice.receive(carol.letter(alice, "bill", taskId, BILL));
  });
  expect(statesOf(await workflows.show(run.runId))).toMatch(/^completed running/);
  return read;
}

test.each([
  ["a chain that shares a budget", 50, (index) => (index === 0 ? {} : { needs: `s${index - 1}` })],
  ["steps that take turns in a tight budget", 1.5, () => ({ budget: 1 })],
])("in %s, one step reads as many rows in a long run as in a short one", async (_name, budget, moreOf) => {
  const few = await readInOneStep(3, budget, moreOf);
  expect(few).toBeGreaterThan(0);
  expect(await readInOneStep(60, budget, moreOf)).toBe(few);
});

test("a hold is found behind any number of later steps", async () => {
  const { alice, bob } = await postOffice().pair();
  const carol = plainPeer();
  await alice.know(carol, { allowUnsigned: true });
  const small = Array.from({ length: 9 }, (_, index) => step(`s${index}`, { budget: 0.1 }));
  const last = step("last", { budget: 1, needs: ["first", ...small.map(({ id }) => id)] });
  const run = await alice.node.workflows.run({
    budget: 2.5,
    steps: [step("first", { to: "Carol", budget: 1 }), ...small, last],
  });
  for (const letter of await alice.round()) if (letter.to === bob.address) await bob.receive(letter);
  await alice.receive(carol.letter(alice, "task_result", run.steps[0].taskId, { status: "completed", result: "Done" }));
  await settle(bob, alice);
  await settle(alice, bob);
  expect(statesOf(await alice.node.workflows.show(run.runId))).toBe(`${"completed ".repeat(10)}ready`);
});

test("the claims on a budget follow every way in which a step starts or is put back", async () => {
  const answer = ({ description }) => (description === "Do b" ? { error: "Down" } : "Done");
  const { alice, bob } = await postOffice().pair({ answer });
  const { workflows } = alice.node;
  const file = fileOf(alice);
  const counted = file.prepare(`
    select coalesce(sum(holdMicros), 0) fixedMicros, count(nullif(holdMicros, 0)) fixed, count(*) - count(holdMicros) sharing
    from steps where status in ('pending', 'ready')`);
  const stored = file.prepare("select record ->> 'claims' from runs").pluck();
  const { runId } = await workflows.run({
    budget: 5,
    manual: true,
    steps: [
      step("a"),
      step("b", { fallback: "Bob" }),
      step("c", { budget: 0.5, needs: "b" }),
      step("d", { budget: 0.2 }),
      step("e", { needs: "c" }),
      step("f"),
    ],
  });
  for (const act of [
    () => workflows.start(runId, "a"),
    () => workflows.start(runId, "b"),
    () => settle(alice, bob),
    () => workflows.cancel(runId),
    () => workflows.retry(runId),
    () => workflows.complete(runId, "b", "By hand"),
    () => workflows.complete(runId, "d", "By hand"),
    () => workflows.start(runId),
    () => settle(alice, bob),
  ]) {
    await act();
    expect(JSON.parse(stored.get())).toEqual(counted.get());
  }
  expect(counted.get()).toEqual({ fixedMicros: 0, fixed: 0, sharing: 1 });
});

test("a run that was stored without its claims gives each step the same share", async () => {
  const sharesAfter = async (change) => {
    const { alice, bob } = await postOffice().pair();
    const steps = [
      step("a"),
      step("b", { needs: "a" }),
      step("c", { needs: "b", budget: 0.5 }),
      step("d", { needs: "c" }),
    ];
    const { runId } = await alice.node.workflows.run({ budget: 3, steps });
    await carry(alice, bob);
    fileOf(alice).exec(`update runs set record = ${change}`);
    await settle(bob, alice);
    await settle(alice, bob);
    return (await alice.node.workflows.show(runId)).tasks.map(({ budgetLimit }) => budgetLimit);
  };
  const shares = await sharesAfter("record");
  expect(shares).toHaveLength(4);
  expect(await sharesAfter("json_remove(record, '$.claims')")).toEqual(shares);
});
