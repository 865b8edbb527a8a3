import { randomInt } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { pairByHttp } from "../support/cli.js";
import { expectNothingLost, startLoad, supervised } from "./load.js";
import { expectRunsWhole, WORKFLOW } from "./runs.js";

const KILLS = Number(process.env.KILLS);

test(`${KILLS} kills of the requester and the provider lose no acknowledged task or run, and double no step or payment`, async () => {
  const { alice, bob } = await pairByHttp();
  const jobs = await bob.setRunner();
  for (const user of [alice, bob]) await user.json(["config", "set", "maxRequestsPerMinute", "1000000"]);
  const servers = await Promise.all([supervised(alice), supervised(bob)]);
  const load = await startLoad(alice, bob, 500);
  const [runIds, killedAtMs] = [[], []];
  for (let kills = 0; kills < KILLS; kills++) {
    runIds.push((await load.requester.workflows.run(WORKFLOW)).runId);
    // A command may die too. Only one that has printed its task or its run has promised anything.
    const words = kills % 4 === 1 ? ["workflow", "run", "-"] : ["delegate", "From a command", "--to", "Bob"];
    const command = alice.begin(["--json", ...words], { input: JSON.stringify(WORKFLOW) });
    // The first kill is sure to meet a run at the node that moves it.
    await sleep(kills === 0 ? 0 : randomInt(50, 1500));
    const victim = servers[kills === 0 ? 0 : randomInt(2)];
    killedAtMs.push(Date.now());
    const [{ stdout }] = await Promise.all([command.stop("SIGKILL"), victim.kill()]);
    load.acknowledged.push(...(/"taskId": "(.*?)"/.exec(stdout)?.slice(1) ?? []));
    runIds.push(...(/"runId": "(.*?)"/.exec(stdout)?.slice(1) ?? []));
  }
  const tally = {
    ...(await expectNothingLost(load, jobs)),
    ...(await expectRunsWhole(load.requester, runIds, killedAtMs)),
  };
  console.log(JSON.stringify({ kills: KILLS, ...tally }));
  expect(tally.completed).toBeGreaterThan(KILLS);
  expect(tally.runsInterrupted).toBeGreaterThan(0);
});
