// One real node on a machine that can lose power before or after any commit. Its jobs run one at a time, in an order
// that the seed picks, which is what makes a run repeatable.

import { nodeOf } from "../../src/api/node.js";
import { contextOf } from "../../src/api/open.js";
import { initialiseNode } from "../../src/engine/setup/setup.js";
import { newKeys } from "../../src/peer/keys.js";
import { takeIn } from "../../src/runtime/intake.js";
import { followHandler, upkeepHandlers } from "../../src/runtime/jobs/handlers.js";
import { runHandler } from "../../src/runtime/jobs/run.js";
import { makeApp } from "../../src/server/app.js";
import { jobTable } from "../../src/store/sqlite/job-table.js";
import { openSqlite } from "../../src/store/sqlite/store.js";
import { HOUR, MINUTE } from "../support/post.js";
import { serve } from "./http.js";
import { Strands } from "./strands.js";

const POWER_CUT = new Error("power cut");
const never = () => new AbortController().signal;

/** What an owner may do in place of answering an approval. */
const BY_HAND = {
  review: ({ tasks }, id) => tasks.redo(id, "Once more."),
  pay: ({ bills }, id) => bills.dispute(id, "Too many.", { field: "tokenCount", expected: "1" }),
  // A bill that is smaller than the offer is paid in full.
  dispute: ({ bills }, id) =>
    bills
      .settle(id, { amount: 0.00001 })
      .catch((error) => (error.code === "settlement_too_large" ? bills.settle(id) : Promise.reject(error))),
  revise: ({ bills }, id) => bills.withdraw(id),
};
const ONE_AT_A_TIME = ["run", "timer"];
/** What a customer's account refuses with. */
export const SHORT = ["customer_funds_short", "monthly_cap_reached"];
const TOO_LATE = new Set(
  `approval_closed task_ended task_not_ready task_unknown no_question result_is_final redo_not_possible bill_decided
  bill_not_disputed payment_offered repeat bill_changed run_budget_passed deadline_in_past task_ambiguous`.split(/\s+/),
);

export class Machine {
  /** Each start of its runner, and each death. */
  starts = [];
  crashes = 0;
  /** Each customer and peer that its owner has tried to unbind. */
  unbound = new Set();
  /** In a run with chains: all its tasks as they are stored, and what its runner does before its outcome. */
  records = [];
  prepare = null;
  /** Set if it has customers, or prices for its agents. */
  business = null;
  /** Its process: all that a power cut takes away. */
  #life;
  #inbox = [];
  #asked = new Set();
  #jobs = null;
  /** By task key. */
  #polledAtMs = new Map();

  static async start(network, home, name, { byHttp, settings, forwards = false }) {
    const machine = new Machine();
    const address = `${name.toLowerCase()}@simulation.test`;
    const url = byHttp ? `https://${name.toLowerCase()}.test` : null;
    Object.assign(machine, { network, home, name, address, url, forwards, disk: await openSqlite(":memory:") });
    machine.#boot();
    await machine.#life.context.engine.run(initialiseNode, {
      home,
      keys: newKeys(),
      settings: { name, url, ...settings },
      topupMicros: 10_000_000,
    });
    machine.card = { ...(await machine.node.card()), email: address };
    machine.id = machine.card.agentId;
    network.parties.push(machine);
    network.machines.push(machine);
    return machine;
  }

  get isUp() {
    return !this.#life.isDead;
  }

  #boot() {
    const { network, disk } = this;
    const life = { machine: this, isDead: false, working: new Set(), runs: new Map(), lookedAtMs: null };
    const mayDie = () => {
      if (!life.isDead && network.actor === life && network.goesWrong(0.08)) {
        life.isDead = true;
        this.crashes += 1;
        network.after(network.chance.between(1, 20 * MINUTE), () => this.#restart());
      }
      if (life.isDead) throw POWER_CUT;
    };
    const store = {
      read: (work) => (life.isDead ? Promise.reject(POWER_CUT) : disk.read(work)),
      scan: (work) => store.read(work),
      async transaction(work) {
        mayDie();
        this.onCommit();
        const value = await disk.transaction(work);
        life.lookedAtMs = null;
        await life.machine.afterCommit?.();
        mayDie();
        return value;
      },
      countCall: async () => ({ consumedPoints: 1, msBeforeNext: 0 }),
      onCommit: () => {
        this.#jobs = null;
      },
    };
    store.jobs = jobTable(store);
    const context = contextOf(this.home, store, {
      world: network.world,
      lang: "en",
      provider: this.forwards ? undefined : (...given) => this.#run(life.strands, ...given),
    });
    context.channels.splice(0, Number.POSITIVE_INFINITY, ...this.#channelsOf(context));
    this.node = nodeOf(context);
    this.#life = Object.assign(life, {
      context,
      queue: store.jobs.queue(network.world),
      handlers: [
        ...upkeepHandlers(context, never(), "all"),
        followHandler(context, "all", null),
        runHandler(context, (isOver, _peerId, signal) => life.strands.wait(isOver, signal)),
      ],
    });
  }

  /** The node's own HTTP channel, and the simulated mail. */
  #channelsOf({ channels }) {
    const { network } = this;
    const mail = {
      name: "mail",
      destination: async (peer) => peer.address,
      send: async (to, wire) => network.submit(to, wire),
    };
    return [channels.find(({ name }) => name === "http"), mail].map((channel) => ({
      ...channel,
      send(to, wire, ...more) {
        if (wire.isSealed) network.unsealed.set(wire.text, wire.shown);
        return channel.send(to, wire, ...more);
      },
    }));
  }

  async #restart() {
    this.#boot();
    await this.#readMail();
  }

  /** Does something in which the machine may die. Gives undefined if it did. */
  async risk(action) {
    const [{ network }, life] = [this, this.#life];
    if (life.isDead) return undefined;
    const { actor } = network;
    network.actor = life;
    try {
      const value = await action();
      return life.isDead ? undefined : value;
    } catch (error) {
      if (error !== POWER_CUT) throw error;
      return undefined;
    } finally {
      network.actor = actor;
    }
  }

  async #run(strands, job, signal, task) {
    const { network } = this;
    const { taskId, attempt, peer, files, redo } = job;
    await this.onJob?.(job);
    this.starts.push({ taskId, peerId: peer.id, attempt });
    if (network.tendsTo("dawdling")) await network.pass(network.chance.between(1, 5 * MINUTE));
    const claimedTokens = await this.prepare?.(job, signal, task, strands);
    if (network.goesWrong(0.5)) throw new Error("the runner broke");
    if (this.isBroken || network.goesWrong(0.5)) return { error: { code: "RATE_LIMITED", message: "busy" } };
    if (network.goesWrong(0.3)) return { reject: "not today" };
    if (network.tendsTo("asking")) return { question: "Which one?" };
    // A runner that overspends makes a bill that the requester disputes.
    const overspends = network.tendsTo("overspending") && !job.mayHire;
    const outputTokens = overspends ? 500_000 : (claimedTokens ?? network.chance.between(1, 9000));
    return {
      result: { by: this.name, taskId, attempt, round: redo?.round },
      usage: { outputTokens },
      files: files.map(({ name, bytes }) => ({ name, content: bytes })),
    };
  }

  async deliver(rawMessage) {
    this.#inbox.push(rawMessage);
    await this.#readMail();
  }

  /** As with a mailbox's cursor, a mail is passed only once its outcome is committed. */
  async #readMail() {
    while (this.#inbox.length > 0 && (await this.risk(() => takeIn(this.#life.context, this.#inbox[0]))))
      this.#inbox.shift();
  }

  async answer(request) {
    this.#life.app ??= await makeApp(this.node, never());
    return serve(this.#life.app, request);
  }

  /** Its jobs, each with the time from which it can be claimed. Looking also shows its owner what waits. */
  async jobs() {
    if (!this.isUp) return [];
    this.#jobs ??= await this.disk.read(async (db) => {
      for (const approval of await db
        .selectFrom("approvals")
        .select(["id", "kind"])
        .where("status", "=", "open")
        .execute())
        this.#askOwner(approval);
      const asking = db.selectFrom("tasks").select(["taskId", "keptSinceMs"]).where("role", "=", "requester");
      // A subtask's question is for its parent's runner.
      for (const task of await asking.where("waitingFor", "=", "input").where("parentKey", "is", null).execute())
        this.#answerQuestion(task);
      return db.selectFrom("jobs").selectAll().execute();
    });
    const { runs } = this.#life;
    const working = [...this.#life.working];
    const isAlone = (job) => ONE_AT_A_TIME.includes(job.kind) && !runs.get(job)?.isParked;
    // A timer would wait for the call that another has made, and that cannot end before the wait inside it does.
    const isBusy = (job) =>
      working.some((each) => each.kind === job.kind && (isAlone(each) || each.subject === job.subject));
    return this.#jobs
      .filter((job) => !isBusy(job))
      .map((job) => ({ kind: job.kind, atMs: Math.max(job.dueAtMs, job.leasedUntilMs, this.#nextPollMs(job)) }))
      .concat(runs.size === 0 || isBusy({ kind: "run" }) ? [] : { kind: "look", atMs: this.#nextLookMs() });
  }

  /** A parked job looks at its subtasks after a commit, and as their deadlines pass. */
  #nextLookMs() {
    const { lookedAtMs } = this.#life;
    const deadlines = this.records.filter(({ subtaskOf }) => subtaskOf).map(({ deadlineMs }) => deadlineMs);
    return lookedAtMs === null ? 0 : Math.min(...deadlines.filter((atMs) => atMs > lookedAtMs));
  }

  /** A task may be polled for days. While nothing else happens, the polls would all find the same, so most are skipped. */
  #nextPollMs({ kind, subject }) {
    const lastMs = (kind === "follow" && this.#polledAtMs.get(subject)) || 0;
    const quietMs = lastMs - this.network.changedAtMs;
    return quietMs > 0 ? lastMs + Math.min(30 * quietMs, 48 * HOUR) : 0;
  }

  /** The owner gives a command within hours, and again if the machine dies under it. The task may have moved on by then. */
  command(action, withinMs = 4 * HOUR, refusals = []) {
    const { network } = this;
    const recover = (error) => {
      if (error.code === "payment_not_covered") return this.node.ledger.topup(10).then(() => false);
      if (SHORT.includes(error.code)) return this.business.relieve(error).then((isRelieved) => !isRelieved);
      if (!TOO_LATE.has(error.code) && !refusals.includes(error.code)) throw error;
      return network.reached.add(`owner is told ${error.code}`);
    };
    const give = async () => {
      if (!(await this.risk(() => action(this.node).catch(recover)))) network.after(HOUR, give);
    };
    network.after(network.chance.between(1, withinMs), give);
  }

  #isNew(question) {
    return this.#asked.size < this.#asked.add(question).size;
  }

  #answerQuestion({ taskId, keptSinceMs }) {
    if (this.#isNew(`${taskId} ${keptSinceMs}`)) this.command(({ tasks }) => tasks.answer(taskId, "That one."));
  }

  /** Some never answer about money. None repeats a message that is in doubt, or believes a friend's task before its card. */
  #askOwner({ id, kind }) {
    const { chance } = this.network;
    if (!this.#isNew(id) || kind === "stranger") return;
    if (["dispute", "pay", "revise"].includes(kind) && chance.odds(0.15)) return;
    const verb = ["friend", "income"].includes(kind) || (kind !== "resend" && chance.odds(0.75)) ? "approve" : "deny";
    const byHand = chance.odds(0.4) && BY_HAND[kind];
    if (byHand) {
      this.command(async (node) => {
        const { taskId } = (await node.approvals.list({ all: true })).find((approval) => approval.id === id);
        return byHand(node, taskId);
      });
    }
    this.command(({ approvals }) => approvals[verb](id));
  }

  /** Wakes one parked job, if any can go on. As in a worker, one that has lost its lease is aborted. */
  async #look(life) {
    life.lookedAtMs = this.network.nowMs;
    for (const [{ subject }, strands] of life.runs) {
      const isHeld = (row) => row.kind === "run" && row.subject === subject && row.holder !== null;
      const rows = await this.disk.read((db) => db.selectFrom("jobs").selectAll().execute());
      if (!rows.some(isHeld)) return this.#wake(life, strands, () => strands.stop.abort());
      for (const { isOver, end } of strands.waits) if (await isOver()) return this.#wake(life, strands, end);
    }
  }

  #wake(life, strands, begin) {
    Object.assign(life, { strands, lookedAtMs: null });
    this.network.changedAtMs = this.network.nowMs;
    return strands.turn(begin);
  }

  async work(kind) {
    const life = this.#life;
    const { queue, handlers, working, runs } = life;
    if (kind === "look") return this.#look(life);
    const skipping = [...working].filter((job) => job.kind === kind).map(({ subject }) => subject);
    const [job] = await queue.claim(kind, { most: 1, skipping });
    if (kind === "follow") this.#polledAtMs.set(job.subject, this.network.nowMs);
    working.add(job);
    const doIt = async (signal) => {
      const { againAtMs } = await handlers.find((handler) => handler.kind === kind).handle(job, signal);
      await queue.finish(job, againAtMs);
      working.delete(job);
      runs.delete(job);
    };
    if (kind !== "run") return doIt(never());
    const strands = Object.assign(new Strands(), { isAlive: () => !life.isDead });
    runs.set(job, strands);
    return this.#wake(life, strands, () => {
      strands.ended = doIt(strands.stop.signal);
    });
  }
}
