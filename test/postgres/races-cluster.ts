// One node on three instances, each with its own pool, and the means to make them race.

import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished } from "vitest";
import { createNode, openNode } from "../../src/api/open.js";
import { serve } from "../../src/server/serve.js";
import { chanceOf } from "../simulation/chance.js";
import { newPlace, tamper } from "../support/place.js";
import { eventually } from "../support/scratch.js";

const INSTANCES = 3;
const JITTER_MS = 10;

export const times = (count, action) => Promise.all(Array.from({ length: count }, (_, index) => action(index)));

/**
 * Commits that claim or start work, and some of the rest, wait at their last moment. What they wrote is still hidden
 * then, so a writer that lacks a lock has time to decide on what was there before.
 */
const slowCommits = (seed) => `
  create function linger() returns trigger language plpgsql as 'begin perform pg_sleep(0.015); return null; end';
  create constraint trigger linger after insert on audit initially deferred for each row
    when (new.action = 'task_started' or hashtext('${seed} ' || new.seq) % 6 = 0) execute function linger();
  create constraint trigger linger after update of state on errandry_jobs.job_common initially deferred for each row
    when (new.name = 'run' and new.state = 'active') execute function linger()`;

/** With `byMail`, its one channel is mail that goes to `mailboxes`. Otherwise it has the usual ones. */
export async function startRace(seed, { byMail }) {
  const [chance, place, pending] = [chanceOf(seed), newPlace(), new Set()];
  const race = {
    chance,
    place,
    /** What the runners were given, the mail that was sent, and what a reader of the feed saw. */
    jobs: [],
    letters: [],
    followed: [],
    /** A scenario puts its runner here, and the readers of its mail by their addresses. */
    work: () => "Done",
    mailboxes: new Map(),

    jitter: () => sleep(chance.between(0, JITTER_MS)),
    on: (index) => instances[(first + index) % INSTANCES],
    everywhere: (action) => times(INSTANCES, (index) => action(race.on(index), index)),

    /** Gives null if it is refused. Any refusal but those named fails the test, which goes on to its other checks. */
    attempt: (acting, ...refusals) =>
      acting.catch((error) => {
        expect.soft(refusals, `unexpected: ${error.stack}`).toContain(error.code);
        return null;
      }),

    /** Starts the actions at nearly the same moment, on the instances in turn. */
    together(actions) {
      const offset = chance.between(0, INSTANCES - 1);
      return times(actions.length, async (index) => {
        await race.jitter();
        return race.attempt(actions[index](race.on(offset + index)));
      });
    },

    inBackground(acting) {
      const watched = race.attempt(acting).finally(() => pending.delete(watched));
      pending.add(watched);
    },

    /** Waits until the peers have said all that they will, and every task and run has ended. */
    async settle() {
      await eventually(async () => {
        const { taskCounts } = await race.node.ledger.show();
        const open = ["pending", "dispatched", "running"].filter((status) => taskCounts[status]);
        const runs = (await race.node.workflows.list()).filter(({ status }) => status === "running");
        expect({ open, runs: runs.length, answers: pending.size }, "everything ends").toEqual({
          open: [],
          runs: 0,
          answers: 0,
        });
      });
    },
  };

  const mail = {
    name: "mail",
    destination: async (peer) => peer.address,
    async send(to, { text }) {
      const letter = JSON.parse(text);
      race.letters.push(letter);
      race.mailboxes.get(to)?.(letter);
      return { outcome: "sent", transportId: null };
    },
    close() {},
  };
  const provider = (job, signal) => {
    race.jobs.push(job);
    return race.work(job, signal);
  };
  const options = { ...place, lang: "en", provider, ...(byMail && { channels: [mail] }) };
  race.node = await createNode({ ...options, name: "Platform" });
  tamper(place, slowCommits(seed));
  const first = chance.between(0, INSTANCES - 1);
  const instances = await times(INSTANCES, async (index) => {
    const node = index === 0 ? race.node : await openNode(options);
    const { url, close } = await serve(node, { port: 0 });
    onTestFinished(() => node.close().then(close));
    return { node, url };
  });
  await race.node.config.set("url", instances[0].url);
  race.id = (await race.node.card()).agentId;
  race.attempt(race.on(0).node.follow(({ seq }) => race.followed.push(seq), { after: 0 }));
  return race;
}
