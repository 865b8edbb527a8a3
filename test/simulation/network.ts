// The clock, and a network that loses, repeats, delays and reorders until its faults stop.

import assert from "node:assert/strict";
import { problem } from "../../src/base/error.js";
import { HOUR, MINUTE } from "../support/post.js";

const DOWN = { outcome: "later", problem: problem("server_unreachable", { server: "simulated", detail: "down" }) };
const LOST = { outcome: "unknown", problem: problem("connection_lost", { server: "simulated", detail: "reset" }) };
const HABITS = ["dawdling", "asking", "overspending", "cancelling", "unbinding"];
const POLLS = ["follow", "look"];
const MAX_TURNS = 10_000;
/** Within the time for which a node waits for any answer. A later one is as good as lost. */
const MAX_ANSWER_DELAY_MS = 25_000;

/** A2A's HTTP+JSON binding says in its path what JSON-RPC says in `method`. */
function typeOf(body, path = "") {
  const said = body.params?.message ?? body.message;
  if (said?.parts) return said.taskId ? "a2a_answer" : "a2a_request";
  if (path.startsWith("/a2a")) return `a2a_${/cancel|bill|$/i.exec(body.method ?? path)[0].toLowerCase() || "look"}`;
  return body.messageType ?? body.status ?? "guest_request";
}

export class Network {
  parties = [];
  machines = [];
  /** By origin: the servers that webhooks lead to. */
  receivers = new Map();
  /** Each mail that a server took and each call that was made, whatever became of it. */
  sent = [];
  /** Each is told of a message as it leaves. */
  taps = [];
  /** The cases that this run has reached. */
  reached = new Set();
  /** The process whose work is being done, which is the one that may die. Null for the simulator's own. */
  actor = null;
  /** When anything last happened but a poll. */
  changedAtMs;
  /** By a sealed text: what is inside. The checks see that, as nobody on the way could. */
  unsealed = new Map();
  #agenda = [];
  #untilMs = Number.POSITIVE_INFINITY;
  #turns = 0;
  #failure = null;

  constructor(chance, startMs) {
    this.chance = chance;
    this.nowMs = startMs;
    this.changedAtMs = startMs;
    this.calmAtMs = this.nowMs + chance.between(10 * MINUTE, 3 * HOUR);
    this.roughness = chance.oneOf([0.05, 0.15, 0.3]);
    /** Rare cases come in clusters, so each run has habits of its own: the odds of each. */
    this.habits = Object.fromEntries(HABITS.map((habit) => [habit, chance.oneOf([0.05, 0.15, 0.45])]));
    this.world = { nowMs: () => this.nowMs, newId: chance.uuid };
  }

  goesWrong(weight = 1) {
    return this.nowMs < this.calmAtMs && this.chance.odds(this.roughness * weight);
  }

  tendsTo(habit) {
    return this.chance.odds(this.habits[habit]);
  }

  after(pauseMs, action) {
    this.#agenda.push({ atMs: this.nowMs + pauseMs, action });
    this.#agenda.sort((a, b) => a.atMs - b.atMs);
  }

  /** For a check that runs under a node's own code, which would take its failure for a broken connection or runner. */
  async guarded(action) {
    try {
      return await action();
    } catch (error) {
      this.#failure ??= error;
      throw error;
    }
  }

  /** Lets all else go on while the actor waits. A wait inside another ends first, so answers overtake each other. */
  async pass(pauseMs) {
    const [actor, outerMs] = [this.actor, this.#untilMs];
    [this.actor, this.#untilMs] = [null, Math.min(this.nowMs + pauseMs, outerMs)];
    try {
      while (await this.guarded(() => this.#turn()));
      if (Number.isFinite(this.#untilMs)) this.nowMs = this.#untilMs;
    } finally {
      [this.actor, this.#untilMs] = [actor, outerMs];
    }
  }

  /** Gives false once nothing is left to happen in time. Mail is read before a timer fires, as a node does. */
  async #turn() {
    if (this.#failure) throw this.#failure;
    assert.ok(this.#turns++ < MAX_TURNS, "the run comes to rest");
    const jobs = [];
    for (const machine of this.machines) jobs.push(...(await machine.jobs()).map((job) => ({ ...job, machine })));
    const plannedMs = this.#agenda[0]?.atMs ?? Number.POSITIVE_INFINITY;
    const nextMs = Math.min(plannedMs, ...jobs.map(({ atMs }) => atMs));
    if (nextMs >= this.#untilMs) return false;
    this.nowMs = Math.max(this.nowMs, nextMs);
    if (plannedMs <= this.nowMs) {
      await this.#agenda.shift().action();
      this.changedAtMs = this.nowMs;
    } else if (this.goesWrong()) {
      this.nowMs = Math.min(this.nowMs + this.chance.between(1, 8000), plannedMs, this.#untilMs);
    } else {
      const { machine, kind } = this.chance.oneOf(jobs.filter(({ atMs }) => atMs <= this.nowMs));
      await machine.risk(() => machine.work(kind));
      if (!POLLS.includes(kind)) this.changedAtMs = this.nowMs;
    }
    return true;
  }

  #note(from, to, text, channel, path) {
    const body = JSON.parse(this.unsealed.get(text) ?? (text || "{}"));
    const [type, isSealed] = [typeOf(body, path), this.unsealed.has(text)];
    const taskId = body.taskId ?? body.task_id ?? body.params?.id ?? (body.params ?? body).message?.taskId;
    const message = { from, to, type, body, text, isSealed, channel, atMs: this.nowMs, taskId };
    this.sent.push(message);
    this.reached.add(`sent ${type}`);
    for (const tap of this.taps) this.guarded(() => tap(message)).catch(() => {});
  }

  #delayMs() {
    return this.chance.between(1, this.goesWrong() ? HOUR : 2000);
  }

  mail(from, to, { subject, text }) {
    this.#note(from, to, text, "mail");
    const transportId = `<${this.chance.uuid()}@simulation.test>`;
    const recipient = this.parties.find(({ address }) => address === to);
    let copies = this.goesWrong() ? 0 : 1;
    while (copies > 0 && copies < 4 && this.goesWrong()) copies += 1;
    for (; copies > 0; copies--) {
      this.after(this.#delayMs(), () =>
        recipient.deliver({ channel: "mail", subject, text, address: from, transportId, raw: null, atMs: this.nowMs }),
      );
    }
    return transportId;
  }

  /** The actor's mail server. A dead process sends nothing. */
  submit(to, wire) {
    if (this.actor.isDead || this.goesWrong(0.5)) return DOWN;
    if (this.goesWrong(0.2)) return LOST;
    const transportId = this.mail(this.actor.machine.address, to, wire);
    return this.goesWrong(0.3) ? LOST : { outcome: "sent", transportId };
  }

  /** Carries the actor's HTTP request. Gives the answer, "unreachable" if nothing has left, or else "lost". */
  async call(origin, request) {
    const { actor } = this;
    if (this.receivers.has(origin)) return actor?.isDead ? "unreachable" : this.receivers.get(origin).answer(request);
    const target = this.machines.find(({ url }) => url === origin);
    assert.ok(target, `${origin} is a node of this run`);
    if (!actor) return target.answer(request);
    if (actor.isDead || !target.isUp || this.goesWrong()) return "unreachable";
    this.#note(actor.machine.address, target.address, request.text, "http", request.path);
    const protocol = request.path.startsWith("/a2a") ? "a2a" : "http";
    const fault = (name) => this.goesWrong(0.4) && this.reached.add(`${protocol} ${name}`);
    const arriveLater = () => this.after(this.#delayMs(), () => target.risk(() => target.answer(request)));
    if (fault("call lost")) return "lost";
    if (fault("call delayed")) {
      arriveLater();
      return "lost";
    }
    const answer = await target.risk(() => target.answer(request));
    // A proxy may try again by itself.
    if (fault("call repeated")) arriveLater();
    if (!answer || fault("answer lost")) return "lost";
    // What is collected is sealed, and known here by its id alone.
    for (const { messageId, envelope } of JSON.parse(answer.text || "{}").messages ?? []) {
      const text = JSON.stringify(envelope);
      this.unsealed.set(text, JSON.stringify({ messageType: "collected", messageId, sig: "sealed" }));
      this.#note(target.address, actor.machine.address, text, "http");
    }
    if (fault("answer delayed")) await this.pass(this.chance.between(1, MAX_ANSWER_DELAY_MS));
    return answer;
  }
}
