// The weekly example, as an operator would run it: on a schedule, with one of two explorers broken, through a kill.

import { EventEmitter, once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join, resolve } from "node:path";
import { text } from "node:stream/consumers";
import { Webhook } from "standardwebhooks";
import { expect, onTestFinished, test, vi } from "vitest";
import { explorer } from "../../src/demo/guests/explorer.js";
import { guestOf } from "../../src/demo/guests/guest.js";
import { strategist } from "../../src/demo/guests/strategist.js";
import { createNode, serve } from "../../src/index.js";
import { operator } from "../support/cli.js";
import { scratch } from "../support/scratch.js";
import { supervised, watch } from "./load.js";

const EXAMPLE = resolve("examples/intelligence");
const until = (check) => vi.waitFor(check, { timeout: 120_000, interval: 100 });

async function addGuest(host, name, kind, provider) {
  const node = await createNode({ home: scratch(), databaseUrl: "", name, provider });
  const serving = await serve(node, { port: 0 });
  onTestFinished(() => node.close().then(serving.close));
  await node.config.set("url", serving.url);
  await node.capabilities.add(JSON.parse(readFileSync(join(EXAMPLE, `${kind}.json`), "utf8")));
  const { agentId: id, url } = await host.status();
  await node.peers.addCaller({ id, dialect: "bossagents", origins: [url] });
  await host.peers.add(await node.card({ dialect: "bossagents" }), { customer: "acme" });
  await host.peers.set(name, { credential: (await node.peers.issueKey(id)).key });
}

async function receiver() {
  const posts = [];
  const server = createServer(async (request, response) => {
    posts.push({ headers: request.headers, raw: await text(request) });
    response.end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}/hooks`, posts };
}

test("it does each piece of work once, asks, and tells the customer's system", async () => {
  const [platform, hook] = [await operator(), await receiver()];
  const host = await watch(platform);
  await host.customers.add("acme");
  const [researched, refused] = [[], []];
  const research = guestOf(explorer([join(EXAMPLE, "library")]), null);
  const restart = new EventEmitter();
  const restarted = once(restart, "done");
  await addGuest(host, "Broken", "explorer", ({ taskId }) => {
    refused.push(taskId);
    return { error: { code: "INTERNAL_ERROR", message: "out of order" } };
  });
  await addGuest(host, "Explorer", "explorer", async (job, signal) => {
    if (researched.push(job.input.competitors[0]) > 6) await restarted;
    return research(job, signal);
  });
  await addGuest(host, "Strategist", "strategist", guestOf(strategist, null));
  const { secret } = await platform.json(["webhook", "add", hook.url, "--customer", "acme"]);
  const serving = await supervised(platform);
  const work = ["--workflow", join(EXAMPLE, "weekly.yaml"), "--customer", "acme"];
  await platform.json(["schedule", "add", "weekly", "--cron", "*/2 * * * * *", ...work]);

  await until(() => expect(researched.length).toBeGreaterThan(6));
  await serving.kill();
  restart.emit("done");
  await until(async () => expect(await host.workflows.list()).toMatchObject([{ waitingFor: "answer" }]));
  await until(async () => expect((await host.schedules.show("weekly")).last.outcome).toBe("skipped"));
  await host.schedules.pause("weekly");
  const [{ runId }] = await host.workflows.list();
  await platform.json(["workflow", "answer", runId, "yes"]);
  await until(() => expect(hook.posts.at(-1).raw).toContain('"run.completed"'));

  const run = await host.workflows.show(runId);
  expect(await host.workflows.list()).toMatchObject([{ status: "completed", partial: false }]);
  expect([researched.length, new Set(researched).size, run.tasks.length]).toEqual([20, 20, 22]);
  expect(refused.length).toBeGreaterThan(0);
  expect(new Set(run.steps[0].list.items.map(({ agentName }) => agentName))).toEqual(new Set(["Explorer"]));
  const page = await host.workflows.render(runId, { format: "html", forCustomer: true });
  expect(page).toMatch(/Prepared for acme.*<img[^>]*data:image\/svg\+xml.*<table.*Tundrel/s);
  expect(page).not.toMatch(/Explorer|Strategist|Shall the report/);

  const events = new Map(
    hook.posts.map(({ headers, raw }) => [headers["webhook-id"], new Webhook(secret).verify(raw, headers)]),
  );
  const counts = {};
  for (const { type } of events.values()) counts[type] = (counts[type] ?? 0) + 1;
  expect(counts).toEqual({ "run.started": 1, "task.created": 22, "task.completed": 22, "run.completed": 1 });
  expect([await host.ledger.verify(), await host.audit.verify()]).toMatchObject([{ ok: true }, { ok: true }]);
});
