// What a guest can and cannot get from the host's routes.

import { once } from "node:events";
import { request as rawRequest } from "node:http";
import { text } from "node:stream/consumers";
import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { callerOf } from "./support/admin.js";
import { acknowledge, callBack, completed, failed, httpGuest, readData, request } from "./support/guests.js";
import { gateway } from "./support/host.js";
import { tamper } from "./support/place.js";
import { eventually } from "./support/scratch.js";

const CUSTOMERS = ["acme", "acme-2", "华东厂"];

async function platform(guestCount = 1) {
  const host = await gateway();
  const guests = [];
  for (let index = 0; index < guestCount; index++)
    guests.push(await httpGuest(`guest-${index}`, acknowledge, { sla: {} }));
  for (const { card } of guests) await host.node.peers.add(card);
  await host.node.data.put("notes", [{ owner: "public" }], { public: true });
  for (const customer of CUSTOMERS) {
    await host.node.customers.add(customer);
    await host.node.data.put("notes", [{ owner: customer }], { customer });
  }
  const start = async (guest = guests[0], customer = "acme") => {
    if (customer) await host.node.customers.bind(customer, guest.id);
    await host.dispatch({ to: guest.id, customer: customer ?? undefined });
    return guest.tasks.at(-1);
  };
  return { host, guests, start };
}

test("whoever holds a key, it reaches its own open task and that task's customer, and nothing else", async () => {
  const { host, guests, start } = await platform(3);
  await host.node.config.set("maxRequestsPerMinute", 1e6);
  const index = fc.nat(5);
  const plan = fc.record({
    guest: fc.nat(2),
    customer: fc.constantFrom(null, ...CUSTOMERS),
    ending: fc.constantFrom(null, null, completed, (task) => failed(task, "INVALID_INPUT")),
  });
  const route = fc.oneof(
    fc.record({ read: fc.constantFrom("public", "ghost", ...CUSTOMERS) }),
    fc.record({
      report: fc.constantFrom("completed", "failed", "running"),
      from: fc.constantFrom("self", "assignee", "nobody"),
    }),
    fc.constant({ submit: true }),
  );
  const probe = fc.record({
    holder: index,
    target: index,
    route,
    isForged: fc.constantFrom(false, false, false, true),
  });
  const unbinding = fc.tuple(fc.nat(2), fc.constantFrom(...CUSTOMERS));
  const seen = new Set();

  await fc.assert(
    fc.asyncProperty(
      fc.array(plan, { minLength: 2, maxLength: 5 }),
      fc.array(unbinding, { maxLength: 3 }),
      fc.array(probe, { minLength: 15, maxLength: 15 }),
      async (plans, unbindings, probes) => {
        const jobs = [];
        for (const { guest, customer, ending } of plans) {
          const task = await start(guests[guest], customer);
          if (ending) await callBack(task, ending(task));
          const isBound = !unbindings.some(([who, whose]) => who === guest && whose === customer);
          jobs.push({ task, customer, isBound, isOpen: !ending });
        }
        for (const [guest, customer] of unbindings) await host.node.customers.unbind(customer, guests[guest].id);
        const states = () =>
          Promise.all(
            jobs.map(({ task }) =>
              host.task(task.task_id).then(({ status, output, retries }) => [status, output, retries]),
            ),
          );
        const before = await states();

        for (const { holder, target, route, isForged } of probes) {
          const [own, other] = [jobs[holder % jobs.length], jobs[target % jobs.length]];
          const keyOf = ({ task }) => task.callback.headers["X-Platform-Key"];
          // A forger knows a key's form, and is even given the part that names the other task.
          const key =
            isForged && own !== other ? `${keyOf(other).split(".")[0]}.${keyOf(own).split(".")[1]}` : keyOf(own);
          const headers = { "X-Platform-Key": key, "X-Agent-Key": key };
          const isLive = key === keyOf(own) && own.isOpen;
          if (route.read) {
            const isPublic = route.read === "public";
            const { status, body } = await readData(
              own.task,
              isPublic ? "public/notes" : `customers/${route.read}/notes`,
              headers,
            );
            const mayRead = isPublic || (route.read === own.customer && own.isBound);
            expect(status).toBe(!isLive ? 401 : mayRead ? 200 : 403);
            expect(body.records).toEqual(isLive && mayRead ? [{ owner: route.read }] : undefined);
            seen.add(`read ${status}`);
          } else if (route.submit) {
            const body = { ...other.task, from: own.task.to, to: own.task.from };
            expect((await request(`${host.url}/api/v1/task`, { headers, body })).status).toBe(401);
          } else if (own !== other || !own.isOpen) {
            const from = { self: own.task.to, assignee: other.task.to }[route.from];
            const report = (task_id) =>
              callBack(own.task, { task_id, from, status: route.report, output: { summary: "forged" } }, headers);
            const answer = await report(other.task.task_id);
            if (own !== other) expect([answer.status, answer]).toEqual([401, await report("task-19990101-001")]);
            seen.add(own === other ? "late report" : "foreign report");
          }
        }
        expect(await states()).toEqual(before);
      },
    ),
    { seed: 20261225, numRuns: 30 },
  );
  expect([...seen].sort()).toEqual(["foreign report", "late report", "read 200", "read 401", "read 403"]);
});

test("reads and refusals are audited with their scope, and another customer's data is 403 whether or not it exists", async () => {
  const { host, start } = await platform();
  const task = await start();
  await readData(task, "customers/acme/notes");
  const denied = await readData(task, "customers/acme-2/notes");
  expect(denied).toMatchObject({ status: 403, body: { error: { code: "DATA_ACCESS_DENIED", retryable: false } } });
  for (const path of ["customers/acme-2/nothing", "customers/ghost/notes", "customers/acme'%20or%201=1--/notes"])
    expect(await readData(task, path)).toEqual(denied);
  expect((await readData(task, "customers/acme/nothing")).status).toBe(404);
  const entry = { agent_id: "guest-0", task_id: task.task_id, ip_address: "127.0.0.1", channel: "http" };
  expect((await host.node.audit.list({ action: "data_access", customer: "acme" })).slice(-2)).toMatchObject([
    { ...entry, details: { allowed: false, code: "DATA_ACCESS_DENIED" } },
    { ...entry, details: { scope: "customers/acme", collection: "notes", allowed: true, records: 1 } },
  ]);
  expect([
    await host.node.tasks.list({ customer: "acme" }),
    await host.node.tasks.list({ customer: "acme-2" }),
  ]).toMatchObject([[{ customerId: "acme" }], []]);
});

test("a denied read of one customer's data under another's task is in both their logs, and neither names the other", async () => {
  const { host, start } = await platform();
  const task = await start(undefined, "华东厂");
  for (const path of ["customers/acme/notes", "customers/ghost/notes"]) await readData(task, path);
  const exported = (customer) => text(host.node.audit.export({ customer }));
  const byToken = async (customer) => {
    const { token } = await host.node.tokens.issue({ customer });
    return (await callerOf(host.url, { Authorization: `Bearer ${token}` })("GET /audit/export")).text;
  };
  const denials = (log) =>
    log
      .split("\n")
      .filter((line) => line.includes("DATA_ACCESS_DENIED"))
      .map((line) => JSON.parse(line));
  const details = { scope: "customers/acme", collection: "notes", allowed: false };
  for (const log of [await exported("acme"), await byToken("acme")])
    expect(denials(log)).toMatchObject([{ agent_id: null, ip_address: null, task_id: null, details }]);
  expect(denials(await exported())[1]).toMatchObject({ agent_id: "guest-0", ip_address: "127.0.0.1", details });
  for (const log of [await exported("acme"), await byToken("acme")])
    expect([log.includes("华东厂"), log.includes(task.task_id)]).toEqual([false, false]);
  for (const log of [await exported("华东厂"), await byToken("华东厂")])
    expect([denials(log).length, /acme|ghost/.test(log)]).toEqual([2, false]);
  expect(await exported()).toContain("customers/ghost");

  // Format 1 had one entry, under the task.
  tamper(host, `update audit set details = '${JSON.stringify(details)}' where action = 'data_access'`);
  expect(await exported("华东厂")).not.toContain("acme");
});

test("a key stops reading when its task runs out of time, even before the timer fires", async () => {
  const { host, start } = await platform();
  const task = await start();
  host.skip(86_400);
  expect((await readData(task, "public/notes")).status).toBe(401);
});

test("a missing or wrong key is 401 and an auth_failure on every route", async () => {
  const { host, start } = await platform();
  const task = await start();
  for (const headers of [{}, { "X-Platform-Key": "wrong", "X-Agent-Key": "wrong" }]) {
    for (const answer of [
      await callBack(task, completed(task), headers),
      await readData(task, "public/notes", headers),
      await request(`${host.url}/api/v1/task`, { headers, body: "not even JSON" }),
    ])
      expect(answer).toMatchObject({ status: 401, body: { error: { code: "AUTH_FAILED" } } });
  }
  const failures = await host.node.audit.list({ action: "auth_failure" });
  expect(failures).toMatchObject(Array(6).fill({ ip_address: "127.0.0.1", channel: "http" }));
});

test("pages follow one another to the end, and never mix two versions of a collection", async () => {
  const { host, start } = await platform();
  const records = Array.from({ length: 250 }, (_, number) => ({ number }));
  await host.node.data.put("订单", records, { customer: "华东厂" });
  const task = await start(undefined, "华东厂");
  const { headers } = task.callback;
  const pages = [(await readData(task, task.context.data.collections.at(-1))).body];
  while (pages.at(-1).next) pages.push((await request(pages.at(-1).next, { headers })).body);
  expect(pages.map((page) => page.records.length)).toEqual([100, 100, 50]);
  expect(pages.flatMap((page) => page.records)).toEqual(records);
  for (const query of ["limit=0", "cursor=x"]) expect((await readData(task, `public/notes?${query}`)).status).toBe(400);

  await host.node.data.put("订单", Array(3).fill({ text: "x".repeat(3_000_000) }), { customer: "华东厂" });
  expect((await request(pages[0].next, { headers })).status).toBe(409);
  expect((await readData(task, "customers/华东厂/订单")).body.records).toHaveLength(1);
});

/** Sends the headers and some of a body, and never the end. */
function unfinished({ callback }, headers, part) {
  const call = rawRequest(callback.url, { method: "POST", headers: { ...callback.headers, ...headers } });
  onTestFinished(() => void call.destroy());
  call.on("error", () => {}).write(part);
  return once(call, "response").then(([{ statusCode }]) => statusCode);
}

test("an oversized body is 413 before it is read, whether or not it declares its length", async () => {
  const { host, start } = await platform();
  const task = await start();
  await host.node.config.set("maxMessageBytes", 10_000);
  expect(await unfinished(task, { "content-length": 10_001 }, "{")).toBe(413);
  expect(await unfinished(task, {}, "x".repeat(10_001))).toBe(413);
});

test("a callback has ten seconds to send its body", async () => {
  const task = await (await platform()).start();
  const timers = vi.spyOn(globalThis, "setTimeout");
  onTestFinished(() => timers.mockRestore());
  const answer = unfinished(task, {}, "{");
  const [expire] = await eventually(
    () => timers.mock.calls.find(([{ name }, ms]) => name === "tooSlow" && ms === 10_000) ?? expect.unreachable(),
  );
  expire();
  expect(await answer).toBe(408);
});

test("too many requests are 429, for that caller and route alone, and stop growing the audit log", async () => {
  const { host, guests, start } = await platform(2);
  const [noisy, quiet] = [await start(guests[0]), await start(guests[1])];
  await host.node.config.set("maxRequestsPerMinute", 3);
  const statuses = async (send) => (await Promise.all([1, 2, 3, 4, 5].map(send))).map(({ status }) => status).sort();
  expect(await statuses(() => readData(noisy, "public/notes"))).toEqual([200, 200, 200, 429, 429]);
  expect(await statuses(() => readData(noisy, "public/notes", {}))).toEqual([401, 401, 401, 429, 429]);
  const refused = await readData(noisy, "public/notes");
  expect([refused.body.error, Number(refused.retryAfter) > 0]).toMatchObject([
    { code: "RATE_LIMITED", retryable: true },
    true,
  ]);
  const stranger = {
    protocol: "agent-network/v1",
    messageType: "task_accepted",
    fromAgentId: "x",
    toAgentId: "y",
    taskId: "t",
  };
  expect((await request(`${host.url}/agent-network/v1`, { body: stranger })).status).toBe(429);
  expect((await readData(quiet, "public/notes")).status).toBe(200);
  expect((await callBack(noisy, completed(noisy))).status).toBe(200);
  expect(await host.node.audit.list({ action: "auth_failure" })).toHaveLength(3);
});

test("a peer that is removed and added again has lost its customers", async () => {
  const { host, guests } = await platform();
  await host.node.customers.bind("acme", "guest-0");
  await host.node.peers.remove("guest-0");
  expect((await host.node.peers.add(guests[0].card)).customers).toEqual([]);
});
