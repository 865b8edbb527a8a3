// One run: real nodes and a plain peer trade tasks through faults, and then until nothing is left to happen.

import { HOUR, MINUTE } from "../support/post.js";
import { playAftermath } from "./aftermath.js";
import { openBusiness } from "./business.js";
import { checkBusiness } from "./business-checks.js";
import { checkChains } from "./chain-checks.js";
import { planChains, populateChain } from "./chains.js";
import { chanceOf } from "./chance.js";
import { checkAtRest, checkBooks, checkCard, checkLink, checkOrder } from "./checks.js";
import { addCustomers, checkCustomer } from "./customers.js";
import { checkMoves } from "./failover.js";
import { carryCalls } from "./http.js";
import { Network } from "./network.js";
import { planTask } from "./orders.js";
import { populate } from "./populate.js";
import { checkRoutine, planRoutine } from "./routines.js";
import { checkSchedule, planSchedule } from "./schedules.js";
import { addWebhooks, checkWebhook } from "./webhooks.js";
import { checkRun, planRun } from "./workflows.js";

/** Each friendship has a link both ways, so the other kinds are drawn more often. */
const WEIGHTS = { friend: 1, plain: 1, guest: 3, a2a: 6, "billed a2a": 6 };

/** The seeds that are multiples of this have runners that hire. It is odd, so that two workers share them. */
const CHAINS_EVERY = 5;

/** Prices and keys change while tasks are open, and while messages are lost. */
function planChanges({ chance, machines }) {
  for (const machine of machines) {
    for (const rate of [0.02, 0.005]) {
      if (chance.odds(0.15)) machine.command(({ config }) => config.set("ratePerKToken", rate), HOUR);
      if (chance.odds(0.15)) machine.command((node) => node.rotateKeys(), HOUR);
    }
  }
}

/** Lets the run come to rest, and checks what holds of all nodes, links and orders. */
async function playOut(network, links, orders) {
  const { chance, machines } = network;
  planChanges(network);
  network.after(chance.between(0, HOUR), () => Promise.all(machines.filter(({ isUp }) => isUp).map(checkBooks)));
  await network.pass(Number.POSITIVE_INFINITY);

  for (const machine of machines) await checkAtRest(machine);
  for (const link of links) {
    if (link.kind === "friend") await checkCard(link, network);
    checkLink(link, network);
  }
  for (const order of orders) if (order) checkOrder(order);
}

async function playChains(network, home) {
  const { links, firsts } = await populateChain(network, home);
  await playOut(network, links, planChains(network, firsts));
  for (const machine of network.machines) await checkChains(machine);
}

async function play(network, home, aside) {
  const { chance } = network;
  const { host, links } = await populate(network, home);
  const hostLinks = links.filter(({ from }) => from === host);
  const customers = chance.odds(0.35) ? await addCustomers(host, hostLinks) : [];
  const pool = hostLinks.filter(({ offers }) => offers);
  const business =
    customers.length > 0 || aside.odds(pool.length > 1 ? 0.6 : 0.1)
      ? await openBusiness(host, hostLinks, customers)
      : null;
  const runs = chance.odds(0.4) ? [planRun(host, hostLinks, customers)] : [];
  const routines = runs.length === 0 && chance.odds(0.4) ? [planRoutine(host, hostLinks, customers)] : [];
  const receivers = chance.odds(0.3) ? await addWebhooks(host, customers) : [];
  const hasRun = runs.length + routines.length > 0;
  const schedule = !hasRun && chance.odds(0.3) ? await planSchedule(host, hostLinks, customers) : null;
  const weighted = (customers.length > 0 ? hostLinks : links).flatMap((link) => Array(WEIGHTS[link.kind]).fill(link));
  const orders = Array.from({ length: hasRun || schedule ? chance.between(0, 2) : chance.between(2, 4) }, () =>
    planTask(network, chance.oneOf(weighted), customers),
  );
  const rival = [...runs, ...routines, ...orders].find((order) => order?.customer);
  for (let left = rival ? chance.between(0, 3) : 0; left > 0; left--)
    orders.push(planTask(network, chance.oneOf(weighted), customers, rival));
  // A task seldom moves, so agents with prices and the same capability get more.
  if (business && pool.length > 1) orders.push(...pool.map((link) => planTask(network, link, customers)));
  await playOut(network, links, orders);
  for (const run of runs) await checkRun(run);
  for (const routine of routines) await checkRoutine(routine);
  if (schedule) await checkSchedule(schedule);
  for (const receiver of receivers) await checkWebhook(receiver);
  await checkMoves(host, hostLinks);
  for (const customer of customers) await checkCustomer(customer);
  if (business) await checkBusiness(business);
  if (hasRun && host.crashes > 0) network.reached.add("run on a node that crashes");
  if (aside.odds(0.4)) await playAftermath(network, links, business);
}

/** Throws what went wrong. Otherwise gives the cases that it reached, and all that happened. `home` holds a master key. */
export async function simulate(seed, home) {
  // These draws change nothing else in a run that has no business.
  const aside = chanceOf(`${seed} aside`);
  // In most runs a month ends, and with it what counts against a customer's cap.
  const startMs = new Date(2030, 1).getTime() - aside.oneOf([15 * MINUTE, HOUR, 30 * 24 * HOUR]);
  const network = new Network(chanceOf(seed), startMs);
  const { machines, sent, reached } = network;
  const restore = carryCalls(network);
  try {
    await (seed % CHAINS_EVERY === 0 ? playChains : play)(network, home, aside);
    return {
      reached,
      crashes: machines.reduce((sum, { crashes }) => sum + crashes, 0),
      traffic: sent.map(({ atMs, from, channel, type, taskId }) => `${atMs} ${from} ${channel} ${type} ${taskId}`),
      tasks: machines
        .flatMap(({ tasks }) => tasks)
        .map(({ taskId, status, updatedAt, bill }) => [taskId, status, updatedAt, bill]),
    };
  } finally {
    restore();
    await Promise.all(machines.map(({ disk }) => disk.close()));
  }
}
