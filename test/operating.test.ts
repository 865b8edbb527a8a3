// Running a node as a service: stopping it, watching it, and having it forget.

import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { startMailServer } from "../src/demo/mail-server.js";
import { pairByHttp, user } from "./support/cli.js";
import { httpGuest, request } from "./support/guests.js";
import { gateway } from "./support/host.js";
import { storedText } from "./support/place.js";
import { carry, DAY, expectSoundBooks, postOffice } from "./support/post.js";
import { eventually } from "./support/scratch.js";

/** Bob's runner stays in each task until the test lets it go. */
async function busyPair() {
  const { alice, bob } = await pairByHttp();
  const gate = join(bob.folder, "go");
  const jobs = await bob.setRunner(
    `while (!fs.existsSync(${JSON.stringify(gate)})) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);`,
  );
  await bob.json(["config", "set", "maxConcurrentTasks", "1"]);
  const [, serving] = await Promise.all([alice.serve(), bob.serve()]);
  await alice.json(["delegate", "the secret plan", "--to", "Bob", "--id", "first"]);
  await eventually(() => expect(jobs()).toHaveLength(1));
  return { alice, bob, serving, jobs, release: () => writeFileSync(gate, "") };
}

const isAlive = (pid) => {
  try {
    // A process that has ended and waits to be reaped still takes signals.
    return (
      process.kill(pid, 0) && !(existsSync("/proc/self") && /\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8")))
    );
  } catch {
    return false;
  }
};

test("on SIGTERM the work under way is finished and sent, no more is begun, and the log has nobody's words", async () => {
  const { alice, bob, serving, jobs, release } = await busyPair();
  await alice.json(["delegate", "more", "--to", "Bob", "--id", "second"]);
  await eventually(() => bob.json(["task", "show", "second"]));
  const { url } = await bob.json(["status"]);
  const stopped = serving.stop();
  await eventually(async () =>
    expect(await request(`${url}/healthz`)).toMatchObject({ status: 503, body: { status: "draining" } }),
  );
  release();
  const { code, stdout, stderr } = await stopped;
  expect([code, jobs().length, (await alice.json(["task", "show", "first"])).status]).toEqual([0, 1, "completed"]);
  expect((await bob.json(["task", "show", "second"])).status).toBe("pending");

  const lines = stderr
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(lines).toContainEqual(expect.objectContaining({ level: "info", msg: "completed", taskId: "first" }));
  expect([lines.at(-1).msg, /secret plan|完成/.test(stdout + stderr)]).toEqual(["stopped", false]);
});

test("work that outlasts drainSeconds is stopped, and started again next time", async () => {
  const { alice, bob, serving, jobs, release } = await busyPair();
  await bob.json(["config", "set", "drainSeconds", "1"]);
  expect((await serving.stop()).code).toBe(0);
  release();
  await bob.serve();
  expect((await alice.json(["task", "wait", "first"])).status).toBe("completed");
  expect(jobs().map(({ attempt }) => attempt)).toEqual([1, 2]);
});

test.skipIf(process.platform === "win32")("a runner does not outlive a node that is killed outright", async () => {
  const { serving, jobs } = await busyPair();
  const [{ pid, cwd }] = jobs();
  expect([isAlive(pid), existsSync(cwd)]).toEqual([true, true]);
  await serving.stop("SIGKILL");
  await eventually(() => expect([isAlive(pid), existsSync(cwd)]).toEqual([false, false]));
});

test("a host that is stopping starts no new dispatch", async () => {
  const stop = new AbortController();
  const answer = ({ task_id }, response) => {
    stop.abort();
    response.end(JSON.stringify({ task_id, status: "completed", output: {} }));
  };
  const [host, guest] = [await gateway(), await httpGuest("scout", answer, { sla: { max_concurrent_tasks: 1 } })];
  await host.node.peers.add(guest.card);
  for (const id of ["a", "b"]) await host.order({ id });
  await host.node.run({ signal: stop.signal });
  expect([await host.task("a"), await host.task("b")]).toMatchObject([
    { status: "completed" },
    { status: "pending", attempt: 0 },
  ]);
  await host.pass(0);
  expect((await host.task("b")).status).toBe("completed");
});

test("/healthz follows the mailbox, and says nothing of the cause", async () => {
  const { node, url, skip } = await gateway();
  const health = () => request(`${url}/healthz`).then(({ status, body }) => [status, body]);
  expect(await health()).toEqual([200, { status: "ok", database: "ok", mailbox: "none" }]);
  const mail = await startMailServer(["node@host.test"]);
  await node.setMail(mail.mailbox("node@host.test").account);
  skip(3600);
  expect((await health())[1].mailbox).toBe("failing");
  await node.sync();
  expect(await health()).toEqual([200, { status: "ok", database: "ok", mailbox: "ok" }]);
  await mail.close();
  skip(1);
  await expect(node.sync()).rejects.toThrow();
  expect(await health()).toEqual([503, { status: "failing", database: "ok", mailbox: "failing" }]);
});

test("/metrics needs a token that has not been revoked", async () => {
  const [host, guest] = [await gateway({ topup: 10 }), await httpGuest("scout")];
  await host.node.peers.add(guest.card);
  await host.dispatch();
  await host.order();
  host.skip(5);
  const scrape = (token) => fetch(`${host.url}/metrics`, { headers: token && { authorization: `Bearer ${token}` } });
  const { id, token } = await host.node.tokens.issue({ name: "prometheus" });
  const { key } = await host.node.peers.issueKey("scout");
  for (const wrong of [undefined, id, key]) expect((await scrape(wrong)).status).toBe(401);
  const response = await scrape(token);
  expect(response.headers.get("content-type")).toContain("text/plain; version=0.0.4");
  expect((await response.text()).split("\n")).toEqual(
    expect.arrayContaining([
      'errandry_tasks{role="requester",status="running"} 1',
      'errandry_jobs_late_seconds{kind="send"} 5',
      'errandry_funds{account="available"} 10',
      'errandry_http_requests_total{route="/metrics",status="401"} 3',
      "errandry_outbox_messages 1",
      expect.stringMatching(/^process_resident_memory_bytes \d+/),
    ]),
  );
  await expect(host.node.tokens.revoke(token)).rejects.toMatchObject({ message: expect.not.stringContaining(token) });
  await host.node.tokens.revoke(id.slice(0, 8));
  expect([(await scrape(token)).status, await host.node.tokens.list()]).toEqual([401, []]);
});

test("retention drops old bodies, but none that is still needed, and keeps the books", async () => {
  const office = postOffice();
  const { alice, bob } = await office.pair({
    answer: ({ taskId }) => (taskId === "failed" ? { error: "a private reason" } : "a private result"),
  });
  const work = { title: "Title", description: "a private brief", input: { page: "a private page" } };
  await alice.delegate(bob, { ...work, id: "paid" });
  await alice.delegate(bob, { ...work, id: "failed", title: undefined });
  await alice.delegate(bob, { ...work, id: "in-review", review: true });
  await carry(alice, bob);
  const results = await carry(bob, alice);
  await carry(alice, bob);
  const funds = await alice.funds();
  const whole = async (agent) => {
    await agent.round();
    const tasks = await Promise.all(["paid", "failed", "in-review"].map(agent.task));
    return tasks.filter((task) => JSON.stringify(task).includes("private")).map(({ taskId }) => taskId);
  };
  for (const { node } of [alice, bob]) await node.config.set("retentionDays", 2);
  office.advance(DAY);
  expect(await whole(alice)).toHaveLength(3);
  office.advance(2 * DAY);
  expect([await whole(alice), await whole(bob)]).toEqual([["in-review"], ["failed", "in-review"]]);
  expect(await alice.task("paid")).toMatchObject({
    title: "",
    status: "completed",
    bodiesDroppedAt: expect.any(String),
    bill: { status: "approved" },
  });
  expect(await alice.funds()).toEqual({
    ...funds,
    transactions: funds.transactions.map((each) => ({ ...each, description: "" })),
  });

  // A repeat is still known, and still answered.
  expect((await alice.receive(results.find(({ body }) => body.taskId === "paid"))).outcome).toBe("duplicate");
  expect(await alice.round()).toMatchObject([{ body: { messageType: "bill_approved" } }]);
  for (const _round of [1, 2]) {
    office.advance(7 * DAY);
    await Promise.all([whole(alice), whole(bob)]);
  }
  await bob.node.close();
  const stored = storedText(bob);
  expect([await whole(alice), stored.includes("private")]).toEqual([[], false]);
  await expectSoundBooks(alice, { node: await bob.twin() });
});

test("serve does not start without the master key", async () => {
  const alice = await user("Alice");
  rmSync(join(alice.home, "master.key"));
  expect((await alice.refusal(["serve", "--port", "0"])).code).toBe("master_key_missing");
});
