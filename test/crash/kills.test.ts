import { randomInt } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { pairByHttp } from "../support/cli.js";
import { expectNothingLost, startLoad, supervised } from "./load.js";

const KILLS = Number(process.env.KILLS);

test(`${KILLS} kills of the requester and the provider lose no acknowledged task and double no payment`, async () => {
  const { alice, bob } = await pairByHttp();
  const jobs = await bob.setRunner();
  for (const user of [alice, bob]) await user.json(["config", "set", "maxRequestsPerMinute", "1000000"]);
  const servers = await Promise.all([supervised(alice), supervised(bob)]);
  const load = await startLoad(alice, bob, 500);
  for (let kills = 0; kills < KILLS; kills++) {
    // A command may die too. Only one that has printed its task has promised anything.
    const command = alice.begin(["--json", "delegate", "From a command", "--to", "Bob"]);
    await sleep(randomInt(50, 1500));
    const [{ stdout }] = await Promise.all([command.stop("SIGKILL"), servers[randomInt(2)].kill()]);
    load.acknowledged.push(...(/"taskId": "(.*?)"/.exec(stdout)?.slice(1) ?? []));
  }
  const tally = await expectNothingLost(load, jobs);
  console.log(JSON.stringify({ kills: KILLS, ...tally }));
  expect(tally.completed).toBeGreaterThan(KILLS);
});
