// One real node on a machine that can lose power before or after any commit. Its jobs run one at a time, in an order
// that the seed picks, which is what makes a run repeatable.

import { generateKeyPairSync } from "node:crypto";
import { found } from "../../src/engine/setup.js";
import { takeIn } from "../../src/node/intake.js";
import { runLane, upkeepLanes } from "../../src/node/lanes.js";
import { Node } from "../../src/node/node.js";
import { contextOf } from "../../src/node/open.js";
import { jobTable } from "../../src/store/job-table.js";
import { openSqlite } from "../../src/store/sqlite.js";
import { HOUR, MINUTE } from "../support/post.js";

const POWER_CUT = new Error("power cut");
const never = () => new AbortController().signal;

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
    const jwk = generateKeyPairSync("ed25519").privateKey.export({ format: "jwk" });
    await machine.context.engine.run(found, {
      home,
      keys: { publicKey: jwk.x, privateKey: JSON.stringify(jwk) },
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
    this.lanes = [...upkeepLanes(this.context, never(), "all"), runLane(this.context)];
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

  #work({ taskId, attempt, peer }) {
    const { network } = this;
    const run = { taskId, peerId: peer.id, attempt };
    this.runs.push(run);
    if (network.goesWrong(0.5)) throw new Error("the runner broke");
    if (network.goesWrong(0.5)) return { error: { code: "RATE_LIMITED", message: "busy" } };
    if (network.goesWrong(0.3)) return { reject: "not today" };
    // A runner that overspends makes a bill that the requester disputes.
    const outputTokens = network.chance.odds(0.15) ? 500_000 : network.chance.between(1, 9000);
    return { result: { by: this.name, taskId, attempt }, usage: { outputTokens } };
  }

  async deliver(parcel) {
    this.#inbox.push(parcel);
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
      const rows = await db.selectFrom("jobs").selectAll().where("kind", "!=", "chain").execute();
      return rows.map(({ kind, dueAtMs, leasedUntilMs }) => ({ kind, atMs: Math.max(dueAtMs, leasedUntilMs) }));
    });
    return this.#jobs;
  }

  /** An owner answers within hours. Some never answer about money, and none repeats a message that is in doubt. */
  #askOwner({ id, kind }) {
    const { network } = this;
    if (this.#asked.has(id)) return;
    this.#asked.add(id);
    if ((kind === "dispute" || kind === "pay") && network.chance.odds(0.15)) return;
    const verb = kind !== "resend" && network.chance.odds(0.75) ? "approve" : "deny";
    const decide = async () => {
      const recover = (error) =>
        error.code === "payment_not_covered"
          ? this.node.ledger.topup(10).then(() => false)
          : error.code === "approval_closed" || Promise.reject(error);
      if (!(await this.risk(() => this.node.approvals[verb](id).catch(recover)))) network.after(HOUR, decide);
    };
    network.after(network.chance.between(1, 4 * HOUR), decide);
  }

  async work(kind) {
    const [job] = await this.queue.claim(kind, { most: 1 });
    const { againAtMs } = await this.lanes.find((lane) => lane.kind === kind).handle(job, never());
    await this.queue.finish(job, againAtMs);
  }
}
