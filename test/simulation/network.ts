// The clock, and a network that loses, repeats, delays and reorders until its faults stop.

import { problem } from "../../src/base/error.js";
import { judgeStatus } from "../../src/channel/http/status.js";
import { HOUR, MINUTE } from "../support/post.js";

const DOWN = { outcome: "later", problem: problem("server_unreachable", { server: "simulated", detail: "down" }) };
const LOST = { outcome: "unknown", problem: problem("connection_lost", { server: "simulated", detail: "reset" }) };

export class Network {
  nowMs = Date.UTC(2030, 0, 1);
  parties = [];
  /** Each mail that a server took and each call that was made, whatever became of it. */
  sent = [];
  #agenda = [];

  constructor(chance) {
    this.chance = chance;
    this.calmAtMs = this.nowMs + chance.between(10 * MINUTE, 3 * HOUR);
    this.roughness = chance.oneOf([0.05, 0.15, 0.3]);
    this.world = { nowMs: () => this.nowMs, newId: chance.uuid };
  }

  goesWrong(weight = 1) {
    return this.nowMs < this.calmAtMs && this.chance.odds(this.roughness * weight);
  }

  after(pauseMs, action) {
    this.#agenda.push({ atMs: this.nowMs + pauseMs, action });
    this.#agenda.sort((a, b) => a.atMs - b.atMs);
  }

  nextMs() {
    return this.#agenda[0]?.atMs ?? Number.POSITIVE_INFINITY;
  }

  async doNext() {
    await this.#agenda.shift().action();
  }

  /** The checks see inside the seal, as nobody on the way could. */
  #note(from, to, { text, shown, isSealed }, channel) {
    const body = JSON.parse(isSealed ? shown : text);
    this.sent.push({ from, to, body, text, channel, atMs: this.nowMs, taskId: body.taskId ?? body.task_id });
  }

  mail(from, to, wire) {
    const { subject, text } = wire;
    this.#note(from, to, wire, "mail");
    const transportId = `<${this.chance.uuid()}@simulation.test>`;
    const recipient = this.parties.find(({ address }) => address === to);
    let copies = this.goesWrong() ? 0 : 1;
    while (copies > 0 && copies < 4 && this.goesWrong()) copies += 1;
    for (; copies > 0; copies--) {
      const delayMs = this.goesWrong() ? this.chance.between(1, HOUR) : this.chance.between(1, 2000);
      this.after(delayMs, () =>
        recipient.deliver({ channel: "mail", subject, text, address: from, transportId, raw: null, atMs: this.nowMs }),
      );
    }
    return transportId;
  }

  /** The two channels of one life of a node. A dead process sends nothing. */
  channelsOf(sender, isDead) {
    const sendMail = async (to, wire) => {
      if (isDead() || this.goesWrong(0.5)) return DOWN;
      if (this.goesWrong(0.2)) return LOST;
      const transportId = this.mail(sender.address, to, wire);
      return this.goesWrong(0.3) ? LOST : { outcome: "sent", transportId };
    };
    const call = async (url, wire, peer) => {
      const { text, headers } = wire;
      const { origin, pathname } = new URL(url);
      const target = this.parties.find((party) => party.url === origin);
      if (isDead() || !target.isUp || this.goesWrong()) return DOWN;
      this.#note(sender.address, target.address, wire, "http");
      if (this.goesWrong(0.5)) return LOST;
      const post = () => target.answer(pathname, headers ?? { [peer.keyHeader]: sender.keys.get(peer.id) }, text);
      const answer = await post();
      // A proxy may try again by itself.
      if (this.goesWrong(0.5)) this.after(this.chance.between(1, MINUTE), post);
      // What is collected is sealed, and known here by its id alone.
      for (const { messageId, envelope } of answer?.body.messages ?? []) {
        const shown = JSON.stringify({ messageType: "collected", messageId, sig: "sealed" });
        this.#note(target.address, sender.address, { text: JSON.stringify(envelope), shown, isSealed: true }, "http");
      }
      if (!answer || this.goesWrong(0.5)) return LOST;
      return judgeStatus({ server: origin, status: answer.status, text: JSON.stringify(answer.body) });
    };
    return [
      { name: "http", destination: async (peer) => peer.url, send: call, close() {} },
      { name: "mail", destination: async (peer) => peer.address, send: sendMail, close() {} },
    ];
  }
}
