// Whatever goes wrong in what follows a result, the result stands.

import { expect, test } from "vitest";
import { callerOf } from "./support/admin.js";
import { acknowledge, callBack, completed, httpGuest } from "./support/guests.js";
import { gateway } from "./support/host.js";
import { tamper } from "./support/place.js";
import { hostOf, ref, statesOf, worker } from "./support/workflow.js";

const MEGABYTE = "x".repeat(1_000_000);
const step = (id, more) => ({ id, capability: "work", input: { id }, needs: id === "a" ? null : "a", ...more });

/** A run whose step a is under way. `finish` gives a's result, and expects it to be taken. */
async function runAt(steps, more) {
  const guest = await worker("guest", ["work"], ({ id }) => (id === "a" ? "hang" : { id }));
  const host = await hostOf([guest]);
  const { runId } = await host.run({ steps, ...more });
  const [task] = guest.tasks;
  const finish = async (output = { text: "done" }) => {
    expect((await callBack(task, completed(task, output))).status).toBe(200);
    expect(await host.task(task.task_id)).toMatchObject({ status: "completed" });
  };
  return { host, guest, runId, finish, after: (seconds) => host.after({ runId }, seconds) };
}

test.each([
  ["in a text", { description: ref("a.text").repeat(600) }],
  ["as values", { input: { all: Array(600).fill(ref("a")) } }],
])("a step that repeats a large output %s fails alone", async (_how, large) => {
  const { finish, after } = await runAt([step("a"), step("b", large), step("c", { input: { text: ref("a.text") } })]);
  await finish({ text: MEGABYTE });
  const run = await after(0);
  expect(statesOf(run)).toBe("completed failed completed");
  expect(run.steps[1].error.message).toMatch(/does not fit in a message/);
});

test("a report that repeats a large output is refused, and the run stands", async () => {
  const report = { sections: Array(600).fill({ title: "Again", step: "a" }) };
  const { host, runId, finish, after } = await runAt([step("a")], { report });
  await finish({ text: MEGABYTE });
  await expect(host.workflows.report(runId)).rejects.toMatchObject({ code: "workflow_too_large" });
  expect(await after(0)).toMatchObject({ status: "completed" });
});

test("a step that throws as it starts fails alone", async () => {
  const { host, finish, after } = await runAt([step("a"), step("b"), step("c")]);
  tamper(host, `update steps set spec = '{"ways": [{}]}' where id = 'b'`);
  await finish();
  expect(statesOf(await after(0))).toBe("completed failed completed");
});

test("a run that cannot be moved on tells the owner once, and goes on by itself when it can", async () => {
  const { host, guest, finish, after } = await runAt([step("a"), step("b")]);
  tamper(host, "alter table steps rename to lost");
  await finish();
  for (const _try of [1, 2]) await host.pass(30);
  tamper(host, "alter table lost rename to steps");
  expect(await after(30)).toMatchObject({ status: "completed" });
  expect(guest.tasks).toHaveLength(2);
  const events = await callerOf(host.url, { Authorization: `Bearer ${(await host.node.tokens.issue({})).token}` })(
    "GET /events?after=0",
  );
  expect(events.text.match(/"job_failed"/g)).toHaveLength(1);
});

test("a queued task that cannot be sent fails, and not the result that made room for it", async () => {
  const [host, guest] = [await gateway(), await httpGuest("scout", acknowledge, { sla: { max_concurrent_tasks: 1 } })];
  await host.node.peers.add(guest.card);
  const [first, second] = [await host.dispatch(), await host.dispatch()];
  tamper(host, "create unique index one_request on messages (type) where type = 'request'");
  const [task] = guest.tasks;
  expect((await callBack(task, completed(task))).status).toBe(200);
  expect(await host.task(first)).toMatchObject({ status: "completed" });
  expect(await host.task(second)).toMatchObject({ status: "failed", error: { code: "NOT_STARTED" } });
});
