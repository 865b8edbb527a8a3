// Schedules, on real nodes under a clock that the test moves.

import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { openNode } from "../src/api/open.js";
import { NodeError, problem } from "../src/base/error.js";
import { runCli } from "../src/cli/program.js";
import { allTools } from "../src/mcp/tools.js";
import { scheduleHandler } from "../src/runtime/jobs/schedule.js";
import { passedTimes, readTiming, timesOf } from "../src/schedule/timing.js";
import { served } from "./support/admin.js";
import { storedText } from "./support/place.js";
import { DAY, expectSoundBooks, HOUR, MINUTE, postOffice, settle } from "./support/post.js";
import { eventually, scratch } from "./support/scratch.js";
import { hostOf, worker } from "./support/workflow.js";

const START = Date.parse("2026-12-25T12:00:00Z");
const at = (ms) => new Date(START + ms).toISOString();
const TASK = { to: "Bob", description: "List the rivals." };
const FLOW = `name: rivals
parameters: { topic: {} }
steps:
  - id: search
    capability: work
    input: { topic: "\${params.topic}", date: "\${run.date}" }
`;

/** Alice has a schedule "s" that gives Bob a task. */
async function scheduled(options) {
  const office = postOffice();
  const { alice, bob } = await office.pair();
  const { schedules, audit } = alice.node;
  const added = await schedules.add("s", { ...TASK, ...options });
  return {
    ...office,
    alice,
    bob,
    schedules,
    added,
    show: () => schedules.show("s"),
    logged: (action) => audit.list({ action }),
    taskCount: async () => (await alice.node.tasks.list()).length,
    /** Moves the clock, and lets whatever starts be done and paid for. */
    async pass(ms) {
      office.advance(ms);
      await settle(alice, bob);
    },
  };
}

const attend = ({ context }, attempts = 1) => scheduleHandler(context).handle({ subject: "s", attempts });

describe("times", () => {
  const timesAfter = (given, from, count) => {
    const after = timesOf(readTiming(given, Date.parse(from)));
    let ms = Date.parse(from);
    return Array.from({ length: count }, () => {
      ms = after(ms);
      return new Date(ms).toISOString().slice(5, 19);
    }).join(" ");
  };

  // New York skips 2:00 to 3:00 on 14 March 2027, and repeats 1:00 to 2:00 on 7 November.
  test.each([
    ["30 1 * * *", "2027-11-07T00:00Z", "11-07T05:30:00 11-08T06:30:00"],
    ["30 1 * * *", "2027-11-07T06:10Z", "11-08T06:30:00 11-09T06:30:00"],
    ["30 1,13 * * *", "2027-11-07T00:00Z", "11-07T05:30:00 11-07T18:30:00"],
    ["0 * * * *", "2027-11-07T04:30Z", "11-07T05:00:00 11-07T06:00:00"],
    ["30 2 * * *", "2027-03-14T00:00Z", "03-14T07:00:00 03-15T06:30:00"],
    ["0 2,3 * * *", "2027-03-14T00:00Z", "03-14T07:00:00 03-15T06:00:00"],
    ["0 0/20 * * * ?", "2027-01-01T00:00Z", "01-01T00:20:00 01-01T00:40:00"],
    ["0 18 L * *", "2027-01-01T00:00Z", "01-31T23:00:00 02-28T23:00:00"],
    ["0 9 * * mon#1", "2027-01-01T00:00Z", "01-04T14:00:00 02-01T14:00:00"],
    ["@daily", "2027-01-01T00:00Z", "01-01T05:00:00 01-02T05:00:00"],
  ])("%s in New York after %s", (cron, from, times) => {
    expect(timesAfter({ cron, tz: "America/New_York" }, from, 2)).toBe(times);
  });

  test.each([
    [
      { cron: "０　９　＊　＊　１－５", tz: "Ａｓｉａ／Ｓｈａｎｇｈａｉ" },
      { cron: "0 9 * * 1-5", zone: "Asia/Shanghai" },
    ],
    [
      { cron: "“0 9、18 * * 1， 3～5”", tz: "asia/shanghai" },
      { cron: "0 9,18 * * 1,3-5", zone: "Asia/Shanghai" },
    ],
    [{ cron: "0 9 * * *", tz: "Asia/Kolkata" }, { zone: "Asia/Kolkata" }],
    [{ every: "３０ｍ" }, { every: "30m", everyMs: 30 * MINUTE }],
    [{ every: "2小时" }, { every: "2h", everyMs: 2 * HOUR }],
  ])("%j is understood", (given, read) => {
    expect(readTiming(given, START)).toMatchObject(read);
  });

  test.each([
    [{}, "schedule_times_unclear"],
    [{ cron: "* * * * *", every: "1h" }, "schedule_times_unclear"],
    [{ cron: "0 0 30 2 *" }, "cron_never_fires"],
    ...["", "0 9 * *", "0 25 * * *", "0 0 9 * * * 2030", "2030-01-01T09:00", "@reboot"].map((cron) => [
      { cron },
      "cron_invalid",
    ]),
    ...["", "Asia/Beijing", "CST", "+08:00", "UTC+8"].map((tz) => [{ cron: "0 9 * * *", tz }, "zone_invalid"]),
    ...["0s", "0.5s", "5", "1M", "400d"].map((every) => [{ every }, "interval_invalid"]),
    [{ every: "1d", tz: "UTC" }, "zone_needs_cron"],
  ])("%j is refused", (given, code) => {
    expect(() => readTiming(given, START)).toThrow(expect.objectContaining({ code }));
  });

  test("the zone is this machine's, even where that has only an offset", () => {
    onTestFinished(() => vi.unstubAllEnvs());
    for (const [TZ, zone] of [
      ["Europe/Paris", "Europe/Paris"],
      ["CST-8", "Etc/GMT-8"],
    ]) {
      vi.stubEnv("TZ", TZ);
      expect(readTiming({ cron: "0 9 * * *" }, START).zone).toBe(zone);
    }
  });

  test("years of times are not all counted, and the last of them is still found", () => {
    const nowMs = START + 3000 * DAY;
    expect(passedTimes({ cron: "* * * * *", zone: "UTC" }, START, nowMs)).toEqual({ lastMs: nowMs, missed: 5000 });
  });
});

test("an interval does not drift, and a node that slept through several times starts once", async () => {
  const { alice, bob, added, pass, show } = await scheduled({ every: "1h", deadline: "30m", budget: 0.5 });
  expect(added).toMatchObject({ nextTimes: [1, 2, 3, 4, 5].map((hours) => at(hours * HOUR)) });
  expect(added.warnings).toMatchObject([{ code: "schedule_not_served" }]);
  await pass(59 * MINUTE);
  expect(bob.jobs).toEqual([]);
  await pass(8 * MINUTE);
  await pass(4 * HOUR);
  const { history, nextAt } = await show();
  expect(history).toMatchObject([
    { outcome: "started", dueAt: at(5 * HOUR), missed: 3, status: "completed" },
    { outcome: "started", dueAt: at(HOUR), missed: 0, status: "completed" },
  ]);
  expect([bob.jobs.length, nextAt]).toEqual([2, at(6 * HOUR)]);
  expect(await alice.task(history[1].taskId)).toMatchObject({ deadline: at(97 * MINUTE), budgetLimit: 0.5 });
  await expectSoundBooks(alice, bob);
});

test("a workflow runs from the kept text and files, for its customer, on the day of the schedule's zone", async () => {
  const guest = await worker("guest", ["work"]);
  const { node, pass, nowMs } = await hostOf([guest]);
  await node.customers.add("acme");
  await node.customers.bind("acme", "guest");
  const options = {
    cron: "30 0 * * *",
    tz: "Pacific/Kiritimati",
    workflow: `${FLOW}    filesFrom: [run]\n`,
    parameters: { topic: "冷链" },
    files: [{ name: "rivals.txt", bytes: Buffer.from("Frost Ltd") }],
    customer: "acme",
  };
  const { nextAt } = await node.schedules.add("周报", options);
  await pass((Date.parse(nextAt) - nowMs()) / 1000);
  const date = new Date(Date.parse(nextAt) + 14 * HOUR).toISOString().slice(0, 10);
  expect(guest.tasks).toMatchObject([{ input: { topic: "冷链", date, attached_files: [{ text: "Frost Ltd" }] } }]);
  const [{ last, title }] = await node.schedules.list({ customer: "acme" });
  expect([title, last.status]).toEqual(["rivals", "completed"]);
  expect(await node.workflows.show(last.runId)).toMatchObject({ customerId: "acme" });
  expect(JSON.stringify(await node.audit.list({ customer: "acme" }))).not.toContain("周报");
});

test("a task's files go as text to a peer that takes none, and are gone with the schedule", async () => {
  const guest = await worker("guest", ["work"]);
  const host = await hostOf([guest]);
  const order = (text) => ({ every: "1m", capability: "work", files: [{ name: "a.txt", bytes: Buffer.from(text) }] });
  await host.node.schedules.add("kept", order("Frost Ltd"));
  await host.node.schedules.add("gone", { ...order("a-secret-file"), input: { note: "a-secret-input" } });
  await host.node.schedules.remove("gone");
  await host.node.config.set("retentionDays", 30);
  await host.pass(60);
  expect(guest.tasks).toMatchObject([{ input: { attached_files: [{ name: "a.txt", text: "Frost Ltd" }] } }]);
  expect(storedText(host)).not.toMatch(/a-secret|612d736563726574/);
});

test("work that could not start is refused as it is added, and nothing is kept or sent", async () => {
  const { alice, schedules, taskCount } = await scheduled({ every: "1h" });
  const before = await alice.node.audit.verify();
  const workflow = { steps: [{ id: "a", ...TASK }] };
  for (const [given, code] of [
    [{}, "schedule_work_unclear"],
    [{ workflow, template: "x" }, "schedule_work_unclear"],
    [{ template: "x" }, "template_unknown"],
    [{ workflow, priority: "normal" }, "only_for_task"],
    [{ ...TASK, manual: true }, "only_for_workflow"],
    [{ ...TASK, to: "Nobody" }, "peer_unknown"],
    [{ ...TASK, customer: "acme" }, "customer_unknown"],
    [{ ...TASK, deadline: "2030-01-01" }, "deadline_not_duration"],
    [{ workflow, deadline: "0s" }, "deadline_not_duration"],
    [{ ...TASK, id: "x" }, "request_field_unknown"],
  ])
    await expect(schedules.add("t", { every: "1h", ...given }), code).rejects.toMatchObject({ code });
  const misspelt = { every: "1h", workflow: FLOW.replace("capability", "capabilty"), file: "flow.yaml" };
  await expect(schedules.add("t", misspelt)).rejects.toThrow("flow.yaml, line 5");
  await expect(schedules.add("s", { every: "1h", ...TASK })).rejects.toMatchObject({ code: "schedule_exists" });
  await expect(schedules.add("a/b", { every: "1h", ...TASK })).rejects.toMatchObject({ code: "name_invalid" });
  const dry = await schedules.add("t", { every: "1h", ...TASK, budget: 50, dryRun: true });
  expect(dry.warnings[0].code).toBe("insufficient_balance");
  expect([(await schedules.list()).length, await taskCount(), (await alice.funds()).held]).toEqual([1, 0, 0]);
  expect(await alice.node.audit.verify()).toEqual(before);
});

test("times that would overlap are skipped, with one record an hour", async () => {
  const { alice, advance, pass, show, logged, taskCount } = await scheduled({ every: "1s" });
  const events = [];
  for (const ms of [1000, 1000, 1000, 1000, HOUR]) {
    advance(ms);
    events.push(...(await alice.node.sync()).events.filter(({ event }) => event.startsWith("schedule_")));
  }
  expect(events.map(({ event }) => event)).toEqual(["schedule_fired", "schedule_skipped", "schedule_skipped"]);
  const [skipped, started] = (await show()).history;
  expect(skipped).toMatchObject({ outcome: "skipped", count: 4, dueAt: at(2000), taskId: started.taskId });
  expect((await logged("schedule_skipped")).map(({ details }) => details.count)).toEqual([4, 1]);
  await pass(0);
  await pass(1000);
  expect(await taskCount()).toBe(2);
});

test.each([
  ["a task", { budget: 20 }],
  ["a run", { to: undefined, description: undefined, workflow: { steps: [{ id: "a", ...TASK, budget: 20 }] } }],
])("%s without funds is a failed start, which shows until one works", async (_kind, options) => {
  const { alice, schedules, pass, show, logged, taskCount } = await scheduled({ every: "1m", ...options });
  await pass(MINUTE);
  await pass(MINUTE);
  const problem = { code: "insufficient_balance" };
  expect(await schedules.list()).toMatchObject([
    { status: "failing", problem, nextAt: at(3 * MINUTE), last: { outcome: "failed", count: 2 } },
  ]);
  expect((await alice.node.status()).failingSchedules).toMatchObject([{ name: "s", problem }]);
  expect((await alice.node.doctor()).checks).toContainEqual(expect.objectContaining({ name: "schedule", detail: "s" }));
  expect(await logged("schedule_failed")).toMatchObject([{ details: { trouble: problem.code } }]);
  expect([await taskCount(), await alice.node.workflows.list()]).toEqual([0, []]);
  await expect(schedules.run("s")).rejects.toMatchObject(problem);
  await alice.node.ledger.topup(50);
  await pass(MINUTE);
  expect(await show()).toMatchObject({ status: "active", problem: null, last: { status: "completed" } });
});

test("a peer that is gone is not replaced by another of its name", async () => {
  const { alice, bob, agent, pass, show } = await scheduled({ every: "1h" });
  await alice.node.peers.remove(bob.id);
  await alice.know(await agent("Bob"));
  await pass(HOUR);
  expect(await show()).toMatchObject({ status: "failing", problem: { code: "peer_unknown" } });
});

test("two instances that race for a time start it once", async () => {
  const guest = await worker("guest", ["work"]);
  const { node, home, databaseUrl, skip } = await hostOf([guest]);
  const twin = await openNode({ home, databaseUrl, world: node.context.world });
  onTestFinished(() => twin.close());
  await node.schedules.add("s", { every: "1m", workflow: FLOW, parameters: { topic: "x" } });
  for (let time = 1; time <= 3; time++) {
    skip(60);
    // As if each had the job, which a lease that runs out can bring about.
    await Promise.all([node, twin, node, twin].map((each) => attend(each)));
    await Promise.all([node.sync(), twin.sync()]);
    expect(await node.workflows.list()).toHaveLength(time);
  }
  expect((await twin.schedules.show("s")).history.map(({ outcome }) => outcome)).toEqual(Array(3).fill("started"));
  expect(guest.tasks).toHaveLength(3);
});

test("a time outlasts a commit that fails, and is not repeated after one whose answer is lost", async () => {
  const { alice, advance, pass, show, taskCount } = await scheduled({ every: "1h" });
  const { store } = alice.node.context;
  const commit = store.transaction.bind(store);
  const down = new NodeError(problem("store_failed", { path: "db", detail: "down" }));
  const undone = (error) => (work) => commit((tx) => work(tx).then(() => Promise.reject(error)));
  const transaction = vi.spyOn(store, "transaction");
  advance(HOUR);
  for (const [error, attempts] of [
    [down, 9],
    [new Error("odd"), 1],
  ]) {
    transaction.mockImplementationOnce(undone(error));
    await expect(attend(alice.node, attempts)).rejects.toThrow();
  }
  expect([await taskCount(), (await show()).nextAt]).toEqual([0, at(HOUR)]);
  transaction.mockImplementationOnce((work) => commit(work).then(() => Promise.reject(down)));
  await expect(attend(alice.node)).rejects.toThrow();
  await pass(MINUTE);
  expect(await taskCount()).toBe(1);

  advance(HOUR);
  transaction.mockImplementationOnce(undone(new Error("odd")));
  await attend(alice.node, 3);
  expect(await show()).toMatchObject({ problem: { code: "internal" }, nextAt: at(3 * HOUR) });
});

test("a clock that is set back fires no time again, however far it goes", async () => {
  const { schedules, pass, show, taskCount } = await scheduled({ cron: "0 13 * * *", tz: "UTC" });
  for (const ms of [HOUR, DAY, DAY, DAY]) await pass(ms);
  await pass(-2 * HOUR);
  expect((await show()).warnings.map(({ code }) => code)).toContain("schedule_clock_behind");
  await schedules.pause("s");
  await schedules.resume("s");
  for (const ms of [2 * HOUR, -3 * DAY - HOUR, HOUR, DAY, 2 * DAY]) await pass(ms);
  expect(await taskCount()).toBe(4);
  await pass(DAY);
  expect(await taskCount()).toBe(5);
});

test("a schedule that waits for a clock that had been ahead says so, once, until it goes on", async () => {
  const { alice, schedules, pass, show, logged } = await scheduled({ every: "5m" });
  for (const ms of [5 * MINUTE, 40 * HOUR, -40 * HOUR, HOUR]) await pass(ms);
  await schedules.pause("s");
  await schedules.resume("s");
  await pass(HOUR);
  expect(await logged("schedule_failed")).toHaveLength(1);
  expect((await alice.node.status()).failingSchedules).toMatchObject([{ problem: { code: "schedule_clock_behind" } }]);
  await pass(38 * HOUR + 5 * MINUTE);
  expect(await show()).toMatchObject({ status: "active", history: [{ outcome: "started" }, {}, {}] });
});

test("a list that cannot start for want of funds says that", async () => {
  const workflow = { steps: [{ id: "each", ...TASK, forEach: ["a", "b"], budget: 50 }] };
  const { pass, show } = await scheduled({ every: "1h", to: undefined, description: undefined, workflow });
  await pass(HOUR);
  expect((await show()).problem.code).toBe("insufficient_balance");
});

test("once a clock that was far ahead is corrected, a schedule goes on, less the time that it has had", async () => {
  const { pass, show, logged } = await scheduled({ every: "1d" });
  for (const ms of [DAY, 4 * DAY, 3650 * DAY, -3654 * DAY]) await pass(ms);
  expect(await logged("schedule_reset")).toHaveLength(1);
  expect((await show()).nextTimes).toEqual([2, 3, 4, 6, 7].map((days) => at(days * DAY)));
  for (let day = 2; day <= 6; day++) await pass(DAY);
  const days = (await show()).history.map(({ dueAt }) => (Date.parse(dueAt) - START) / DAY);
  expect(days.reverse()).toEqual([1, 5, 3655, 2, 3, 4, 6]);
});

test("a clock that is years behind for a moment starts nothing when it returns", async () => {
  const { pass, show } = await scheduled({ cron: "0 13 * * *", tz: "UTC" });
  for (const ms of [-9000 * DAY, 9000 * DAY, HOUR]) await pass(ms);
  expect((await show()).history).toMatchObject([{ dueAt: at(HOUR), missed: 0 }]);
});

test("a pause stops the times, a start by hand leaves them alone, and resuming makes up for none", async () => {
  const { schedules, pass, taskCount } = await scheduled({ every: "1h" });
  expect(await schedules.pause("s")).toMatchObject({ status: "paused", nextAt: null, nextTimes: [] });
  await pass(3.5 * HOUR);
  const first = await schedules.run("s");
  expect(await schedules.resume("s")).toMatchObject({
    nextAt: at(4 * HOUR),
    last: { dueAt: null, taskId: first.taskId },
  });
  expect((await schedules.run("s")).warnings).toMatchObject([{ code: "schedule_overlaps" }]);
  await pass(0);
  expect(await taskCount()).toBe(2);
  await pass(HOUR / 2);
  await schedules.remove("s");
  await pass(HOUR);
  expect(await taskCount()).toBe(3);
  await expect(schedules.pause("s")).rejects.toMatchObject({ code: "schedule_unknown" });
});

test("a replacement keeps the history, and the next time unless its times differ", async () => {
  const { bob, schedules, pass } = await scheduled({ every: "1h" });
  const replace = (every) => schedules.add("s", { ...TASK, description: "Rank them.", every, replace: true });
  await pass(1.5 * HOUR);
  expect(await replace("60m")).toMatchObject({ nextAt: at(2 * HOUR), history: [{ outcome: "started" }] });
  expect(await replace("2h")).toMatchObject({ nextAt: at(3.5 * HOUR) });
  await pass(2 * HOUR);
  expect(bob.jobs.map(({ description }) => description)).toEqual(["List the rivals.", "Rank them."]);
});

test("adding and resuming need the passphrase, and stopping does not", async () => {
  const { alice } = await scheduled({ every: "1h" });
  await alice.node.setPassphrase("correct horse");
  const { schedules } = await alice.twin();
  await schedules.pause("s");
  for (const act of [() => schedules.resume("s"), () => schedules.add("t", { every: "1h", ...TASK })])
    await expect(act()).rejects.toMatchObject({ code: "passphrase_needed" });
  expect(await schedules.remove("s")).toEqual({ name: "s" });
});

test("a served node fires by itself, and the admin API and MCP show it to the owner alone", async () => {
  const [{ node, as }, guest] = [await served("Platform"), await worker("guest", ["work"])];
  await node.peers.add(guest.card);
  await node.customers.add("acme");
  await node.templates.add(FLOW);
  const [call, customer] = [await as(), await as({ customer: "acme" })];
  const given = { name: "周报", cron: "* * * * * *", template: "rivals", parameters: { topic: "x" } };
  const added = await call("POST /schedules", given, { "Idempotency-Key": "one" });
  expect(added).toMatchObject({ status: 201, json: { workflow: { text: FLOW }, warnings: [] } });
  await eventually(() => expect(guest.tasks).not.toEqual([]));
  const path = `/schedules/${encodeURIComponent("周报")}`;
  expect((await call(`POST ${path}/pause`)).json.status).toBe("paused");
  expect((await call(`POST ${path}/run`, {}, { "Idempotency-Key": "two" })).json.runId).toMatch(/^run-/);
  expect((await call(`POST ${path}/resume`)).json.status).toBe("active");
  expect((await call("GET /schedules")).json.items).toMatchObject([{ name: "周报" }]);
  const listed = await Object.fromEntries(allTools()).schedules.call(node, { offset: 0 });
  expect(listed.untrusted.result).toMatchObject([{ name: "周报" }]);
  for (const line of ["GET /schedules", `GET ${path}`, `DELETE ${path}`])
    expect((await customer(line)).code).toBe("token_out_of_scope");
  expect((await customer("GET /events")).text).not.toContain("schedule");
  await call(`DELETE ${path}`);
  expect((await call(`GET ${path}`)).code).toBe("schedule_unknown");
});

test("the command line adds from a file that may then go, and names a flag of the wrong kind", async () => {
  const [{ node, home, databaseUrl }, guest] = [await served("Platform"), await worker("guest", ["work"])];
  await node.peers.add(guest.card);
  vi.stubEnv("ERRANDRY_DATABASE_URL", databaseUrl);
  const schedule = async (...args) => {
    let printed = "";
    const spies = [process.stdout, process.stderr].map((stream) =>
      vi.spyOn(stream, "write").mockImplementation((piece) => {
        printed += piece;
        return true;
      }),
    );
    const exit = await runCli(["--home", home, "--lang", "en", "schedule", ...args]);
    for (const spy of spies) spy.mockRestore();
    return `${exit} ${printed}`;
  };
  const file = join(scratch(), "flow.yaml");
  writeFileSync(file, FLOW);
  const add = ["add", "weekly", "--cron", "0 9 * * mon", "--tz", "Asia/Shanghai", "--workflow", file];
  expect(await schedule(...add, "--max-retries", "1")).toMatch(/^2 Error: --max-retries is for a task/);
  expect(await schedule(...add, "--param", "topic=冷链")).toMatch(/^0 .*09:00:00 Mon.*its own copy.*--replace/s);
  rmSync(file);
  expect(await schedule("run", "weekly", "--wait")).toMatch(/^0 .*冷链/s);
  expect(await schedule("show", "weekly")).toMatch(/completed +run-.*Started by hand/);
  expect(await schedule("add", "one", "--every", "1d", "--capability", "work", "--input", '{"a":1}')).toMatch(/^0 /);
  expect(await schedule("run", "one", "--wait")).toMatch(/^0 .*"a": ?1/s);
  expect(await schedule("list")).toMatch(/one +active +every 1d.*\nweekly +active +0 9 \* \* mon +Asia\/Shanghai/);
});
