// Instances of one node die, and so does their database. It needs root.

import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer, request as forward } from "node:http";
import { connect, createServer as createTcpServer } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { ALICE, startLab } from "../mail/lab.js";
import { operator, pairByHttp } from "../support/cli.js";
import { request } from "../support/guests.js";
import { psql, startPostgres } from "../support/postgres.js";
import { eventually, freePort } from "../support/scratch.js";
import { expectNothingLost, liftAllowances, progress, startLoad, watch } from "./load.js";

const TASKS = Number(process.env.TASKS);

/** Takes turns among the instances at `url`, and goes to the next when one refuses the connection. */
async function balance(url, ports) {
  let turn = 0;
  const proxy = createServer(async (incoming, response) => {
    const body = Buffer.concat(await incoming.toArray());
    const attempt = () =>
      forward(
        {
          host: "127.0.0.1",
          port: ports[turn++ % ports.length],
          path: incoming.url,
          method: incoming.method,
          headers: incoming.headers,
          agent: false,
        },
        (answer) => answer.on("error", () => response.destroy()).pipe(response.writeHead(answer.statusCode)),
      )
        .on("error", ({ code }) => (code === "ECONNREFUSED" ? attempt() : response.destroy()))
        .end(body);
    attempt();
  });
  await once(proxy.listen(new URL(url).port, "127.0.0.1"), "listening");
  onTestFinished(() => void proxy.close().closeAllConnections());
}

const eventsOf = ({ seen }) =>
  seen.stderr
    .split("\n")
    .filter((line) => line.endsWith("}"))
    .map((line) => JSON.parse(line));

test(`of ${TASKS} tasks on three instances, each is finished once though one instance is killed`, async () => {
  const { alice, bob } = await pairByHttp();
  // A runner that is told to stall is sure to be at work when its instance dies.
  const jobs = await bob.setRunner(
    'if (job.description === "stall" && job.attempt === 1) return setInterval(() => {}, 1000);',
  );
  for (const user of [alice, bob]) await user.json(["config", "set", "maxRequestsPerMinute", "1000000"]);
  await bob.json(["config", "set", "maxConcurrentTasks", "6"]);
  const ports = [await freePort(), await freePort(), await freePort()];
  await balance((await bob.json(["status"])).url, ports);
  const [instances] = await Promise.all([
    Promise.all(ports.map((port) => bob.serve("--port", String(port)))),
    alice.serve(),
  ]);

  const [requester, provider] = [await watch(alice), await watch(bob)];
  await requester.ledger.topup(TASKS * 2);
  await liftAllowances(provider);
  const acknowledged = [];
  const delegating = (async () => {
    for (let index = 0; index < TASKS; index++)
      acknowledged.push(
        (await requester.delegate({ to: "Bob", description: index === TASKS / 2 ? "stall" : `Task ${index}` })).taskId,
      );
  })();
  const { parentPid, taskId } = await vi.waitFor(
    () => jobs().find(({ description }) => description === "stall") ?? expect.unreachable(),
    { timeout: 1_800_000, interval: 200 },
  );
  const victim = instances.find(({ pid }) => pid === parentPid);
  await victim.stop("SIGKILL");
  const killedAtMs = Date.now();

  const tally = await expectNothingLost({ requester, provider, acknowledged, stop: () => delegating }, jobs);
  expect(tally).toMatchObject({ tasks: TASKS, completed: TASKS });
  // A runner that was just starting at the kill has been adopted, and names a fourth parent.
  expect(jobs().map(({ parentPid }) => parentPid)).toEqual(expect.arrayContaining(instances.map(({ pid }) => pid)));
  const restarts = jobs().filter(({ attempt }) => attempt > 1);
  expect(restarts.map((job) => job.taskId)).toContain(taskId);
  const pickedUpSeconds = Math.max(...restarts.map(({ startedAtMs }) => startedAtMs - killedAtMs)) / 1000;
  console.log(JSON.stringify({ ...tally, pickedUpSeconds }));
  // A time is judged in the long round alone, which is a measurement and has the machine to itself.
  if (TASKS >= 2000) expect(pickedUpSeconds).toBeLessThan(15);
});

test("one instance reads the mailbox, and another takes over when it dies", async () => {
  const lab = await startLab();
  const { alice, bob } = await lab.pair();
  const jobs = await bob.setRunner();
  const instances = [await alice.serve("--port", "0")];
  const holders = () => psql(alice.databaseUrl, "select holder from errandry.leases where name = 'mailbox'");
  const first = await eventually(() => holders() || expect.unreachable());
  instances.push(await alice.serve("--port", "0"), await bob.serve());
  const load = await startLoad(alice, bob, 500);
  await progress(load, 2);
  expect(holders()).toBe(first);
  await instances[0].stop("SIGKILL");
  await eventually(() => expect(holders()).not.toBe(first));
  await progress(load, 2);
  const { tasks, completed } = await expectNothingLost(load, jobs);
  expect([completed, (await lab.inbox(ALICE)).length >= tasks]).toEqual([tasks, true]);
});

test("tasks survive a crash of the database, which /healthz shows, and no instance or runner needs a restart", async () => {
  const postgres = await startPostgres(await freePort());
  onTestFinished(postgres.remove);
  const { alice, bob } = await pairByHttp({ server: postgres.url });
  // A task that is named after a file stays in its runner until that file exists.
  const jobs = await bob.setRunner(
    'while (job.description[0] === "/" && !fs.existsSync(job.description)) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 50);',
  );
  const serving = await Promise.all([alice.serve(), bob.serve()]);
  const health = `${(await bob.json(["status"])).url}/healthz`;
  const load = await startLoad(alice, bob, 700);
  await progress(load, 3);
  const [endsDuring, endsAfter] = [join(bob.folder, "during"), join(bob.folder, "after")];
  for (const description of [endsDuring, endsAfter]) await load.requester.delegate({ to: "Bob", description });
  const slowJobs = () => jobs().filter(({ description }) => description.startsWith("/"));
  await eventually(() => expect(slowJobs()).toHaveLength(2));
  postgres.control("down");
  writeFileSync(endsDuring, "");
  expect(await request(health)).toMatchObject({ status: 503, body: { database: "failing" } });
  expect((await alice.refusal(["status"])).code).toBe("store_failed");
  await sleep(12_000);
  postgres.control("up");
  await eventually(async () => expect((await request(health)).status).toBe(200));
  await sleep(11_000);
  writeFileSync(endsAfter, "");
  const { tasks, completed } = await expectNothingLost(load, jobs);
  expect([completed, slowJobs().length]).toEqual([tasks, 2]);
  for (const each of serving)
    expect(eventsOf(each)).toContainEqual(expect.objectContaining({ level: "error", code: "store_failed" }));
});

test("a database that stops answering keeps neither /healthz nor SIGTERM waiting", async () => {
  const alice = await operator();
  const { port } = new URL(alice.databaseUrl);
  const links = [];
  const proxy = createTcpServer((near) => {
    const far = connect(port, "127.0.0.1");
    for (const socket of [near, far]) links.push(socket.on("error", () => {}));
    near.pipe(far).pipe(near);
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    for (const socket of links) socket.destroy();
    proxy.close();
  });
  await alice.json(["config", "set", "drainSeconds", "0"]);
  const { url } = await alice.json(["status"]);
  const serving = alice.begin(["serve"], {
    env: { ERRANDRY_DATABASE_URL: alice.databaseUrl.replace(port, proxy.address().port) },
  });
  await eventually(() => expect(serving.seen.stdout).toContain("ready"));
  proxy.removeAllListeners("connection").on("connection", (socket) => links.push(socket.on("error", () => {})));
  for (const socket of links) socket.unpipe().pause();
  expect(await request(`${url}/healthz`)).toMatchObject({ status: 503, body: { database: "failing" } });
  const stopped = serving.stop();
  expect(await Promise.race([stopped, sleep(40_000, { code: "still running" }, { ref: false })])).toMatchObject({
    code: 1,
  });
});
