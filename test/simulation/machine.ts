// One real node on a machine that can lose power before or after any commit. Its jobs run one at a time, in an order
// that the seed picks, which is what makes a run repeatable.

import { Node } from "../../src/api/node.js";
import { contextOf } from "../../src/api/open.js";
import { found } from "../../src/engine/setup/setup.js";
import { newKeys } from "../../src/peer/keys.js";
import { takeIn } from "../../src/runtime/intake.js";
import { upkeepHandlers } from "../../src/runtime/jobs/handlers.js";
import { runHandler } from "../../src/runtime/jobs/run.js";
import { jobTable } from "../../src/store/sqlite/job-table.js";
import { openSqlite } from "../../src/store/sqlite/store.js";
import { HOUR, MINUTE } from "../support/post.js";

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
const TOO_LATE = [
  ...["approval_closed", "task_ended", "task_not_ready", "task_unknown", "no_question", "result_is_final"],
  ...["redo_not_possible", "bill_decided", "bill_not_disputed", "payment_offered", "repeat", "bill_changed"],
];

export class Machine {
  isUp = false;
  /** The HTTP keys that peers issued to it. */
  keys = new Map();
  /** Each start of its runner, and each death. */
  runs = [];
  crashes = 0;
  #inbox = [];
  #isRisky = false;
  #asked = new Set();
  #jobs = null;

  static async start(network, home, name, { byHttp, settings }) {
    const machine = new Machine();
    const address = `${name.toLowerCase()}@simulation.test`;
    const url = byHttp ? `https://${name.toLowerCase()}.test` : null;
    Object.assign(machine, { network, home, name, address, url, disk: await openSqlite(":memory:") });
    machine.#boot();
    await machine.context.engine.run(found, {
      home,
      keys: newKeys(),
      settings: { name, url, ...settings },
      topupMicros: 10_000_000,
    });
    machine.card = { ...(await machine.node.card()), email: address };
    machine.id = machine.card.agentId;
    network.parties.push(machine);
    return machine;
  }

  #boot() {
    const { network, disk } = this;
    let isDead = false;
    const mayDie = () => {
      if (!isDead && this.#isRisky && network.goesWrong(0.08)) {
        [isDead, this.isUp] = [true, false];
        this.crashes += 1;
        network.after(network.chance.between(1, 20 * MINUTE), () => this.#restart());
      }
      if (isDead) throw POWER_CUT;
    };
    const store = {
      read: (work) => (isDead ? Promise.reject(POWER_CUT) : disk.read(work)),
      scan: (work) => store.read(work),
      async transaction(work) {
        mayDie();
        this.onCommit();
        const value = await disk.transaction(work);
        mayDie();
        return value;
      },
      countCall: async () => ({ consumedPoints: 1, msBeforeNext: 0 }),
      onCommit: () => {
        this.#jobs = null;
      },
    };
    store.jobs = jobTable(store);
    const channels = network.channelsOf(this, () => isDead);
    this.context = contextOf(this.home, store, {
      world: network.world,
      lang: "en",
      channels,
      provider: (job) => this.#work(job),
    });
    this.node = new Node(this.context);
    this.queue = store.jobs.queue(network.world);
    this.handlers = [...upkeepHandlers(this.context, never(), "all"), runHandler(this.context)];
    this.endpoints = null;
    this.isUp = true;
  }

  async #restart() {
    this.#boot();
    await this.#readMail();
  }

  /** Does something in which the machine may die. Gives undefined if it did. */
  async risk(action) {
    if (!this.isUp) return undefined;
    const wasRisky = this.#isRisky;
    this.#isRisky = true;
    try {
      const value = await action();
      return this.isUp ? value : undefined;
    } catch (error) {
      if (error !== POWER_CUT) throw error;
      return undefined;
    } finally {
      this.#isRisky = wasRisky;
    }
  }

  #work({ taskId, attempt, peer, files, redo }) {
    const { network } = this;
    const run = { taskId, peerId: peer.id, attempt };
    this.runs.push(run);
    if (network.goesWrong(0.5)) throw new Error("the runner broke");
    if (network.goesWrong(0.5)) return { error: { code: "RATE_LIMITED", message: "busy" } };
    if (network.goesWrong(0.3)) return { reject: "not today" };
    if (network.chance.odds(0.12)) return { question: "Which one?" };
    // A runner that overspends makes a bill that the requester disputes.
    const outputTokens = network.chance.odds(0.15) ? 500_000 : network.chance.between(1, 9000);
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
    while (this.#inbox.length > 0 && (await this.risk(() => takeIn(this.context, this.#inbox[0])))) this.#inbox.shift();
  }

  answer(path, headers, text) {
    return this.risk(async () => {
      this.endpoints ??= await this.node.endpoints();
      const call = { ipAddress: "127.0.0.1", header: (name) => headers[name], readBody: async () => Buffer.from(text) };
      return this.endpoints.find((endpoint) => endpoint.path === path).handle(call);
    });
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
      for (const task of await asking.where("waitingFor", "=", "input").execute()) this.#answerQuestion(task);
      const rows = await db.selectFrom("jobs").selectAll().execute();
      return rows.map(({ kind, dueAtMs, leasedUntilMs }) => ({ kind, atMs: Math.max(dueAtMs, leasedUntilMs) }));
    });
    return this.#jobs;
  }

  /** The owner gives a command within hours, and again if the machine dies under it. The task may have moved on by then. */
  command(action, withinMs = 4 * HOUR) {
    const { network } = this;
    const recover = (error) =>
      error.code === "payment_not_covered"
        ? this.node.ledger.topup(10).then(() => false)
        : TOO_LATE.includes(error.code) || Promise.reject(error);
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

  async work(kind) {
    const [job] = await this.queue.claim(kind, { most: 1 });
    const { againAtMs } = await this.handlers.find((handler) => handler.kind === kind).handle(job, never());
    await this.queue.finish(job, againAtMs);
  }
}
