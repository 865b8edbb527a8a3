// Real nodes in one process, with a clock that the test moves and mail that the test carries by hand.

import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { createNode, openNode } from "../../src/api/open.js";
import { tryParseJson } from "../../src/base/json/json.js";
import { compose } from "../../src/channel/mail/sender/compose.js";
import { testClock } from "./place.js";

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

/** Uses 5,234 tokens, which the default price makes 0.062808. */
export const ANSWER = { result: "Three rivals.", usage: { inputTokens: 4000, outputTokens: 1234 } };
export const BILL = {
  tokenCount: 5234,
  ratePerKToken: 0.01,
  baseCost: 0.05234,
  profitAmount: 0.010468,
  profitMargin: 0.2,
  totalAmount: 0.062808,
};

export function postOffice() {
  const { world, newPlace, advance } = testClock(Date.parse("2026-12-25T12:00:00Z"));

  async function agent(name, { answer = () => ANSWER, manual = false, ...options } = {}) {
    const place = newPlace();
    const self = {
      name,
      address: `${name.toLowerCase()}@example.test`,
      ...place,
      jobs: [],
      outbox: [],
      faults: [],
    };
    const channel = {
      name: "mail",
      destination: async (peer) => peer.address,
      async send(to, wire) {
        const fault = self.faults.shift();
        if (fault) return typeof fault === "function" ? fault() : fault;
        self.outbox.push({
          from: self.address,
          to,
          ...wire,
          body: tryParseJson(wire.isSealed ? wire.shown : wire.text),
        });
        return { outcome: "sent", transportId: `<${wire.id}.${randomUUID()}@example.test>` };
      },
      close() {},
    };
    const provider = (job, signal) => {
      self.jobs.push(job);
      return answer(job, signal);
    };
    const parts = { ...place, lang: "en", world, channels: [channel], provider: manual ? undefined : provider };
    self.node = await createNode({ ...parts, name, ...options });
    self.card = { ...(await self.node.card()), email: self.address };
    self.id = self.card.agentId;
    /** A second process on the same node. */
    self.twin = async (changes) => {
      const twin = await openNode({ ...parts, ...changes });
      onTestFinished(() => twin.close());
      return twin;
    };
    /** Does what is due, and gives the mail that this sent. */
    self.round = async () => {
      await self.node.sync();
      return self.outbox.splice(0);
    };
    self.receive = async ({ from, subject, text, body }) => {
      const { raw } = await compose(from, self.address, { subject, text: text ?? JSON.stringify(body) });
      return self.node.messages.import(raw);
    };
    self.delegate = async (to, more = {}) =>
      (await self.node.delegate({ to: to.name, description: "List the rivals.", ...more })).taskId;
    /** Adds a card without the mail that a friend request would put before the story's own. */
    self.know = ({ card }, options) => self.node.peers.add(card, { friendRequest: false, ...options });
    /** These nodes have no mail account, so an invite of theirs has no address in it. */
    self.accept = async (inviter, invite) => {
      await self.node.peers.add(invite);
      await self.node.peers.set(inviter.id, { email: inviter.address });
    };
    /** Takes another's id, as anyone can with an identity.json. */
    self.become = (agentId) => {
      writeFileSync(join(place.home, "identity.json"), JSON.stringify({ agentId, name }));
      return self.node.importWorkspace(place.home);
    };
    self.task = (id) => self.node.tasks.show(id);
    self.funds = () => self.node.ledger.show();
    self.approvals = () => self.node.approvals.list();
    onTestFinished(() => self.node.close());
    return self;
  }

  async function pair(bobOptions = {}) {
    const alice = await agent("Alice", { topup: 10 });
    const bob = await agent("Bob", bobOptions);
    await alice.know(bob);
    await bob.know(alice);
    return { alice, bob };
  }

  return {
    agent,
    pair,
    advance,
  };
}

/** Someone who runs the protocol's own scripts: no key, no message ids, and no memory of what it has seen. */
export function plainPeer(name = "Carol") {
  const address = `${name.toLowerCase()}@example.test`;
  const id = `${name.toLowerCase()}-agent`;
  const tags = {
    friend_request: "Friend",
    task_request: "Task",
    task_result: "Result",
    bill: "Bill",
    bill_approved: "Approve",
    bill_disputed: "Dispute",
  };
  return {
    name,
    id,
    address,
    card: { agentId: id, name, skills: [], ratePerKToken: 0.01, profitMargin: 0.2, email: address },
    letter: (to, messageType, taskId, payload) => ({
      from: address,
      subject: `Agent-Network-${tags[messageType]}: ${taskId ?? id}`,
      body: {
        protocol: "agent-network/v1",
        messageType,
        fromAgentId: id,
        fromAgentName: name,
        toAgentId: to.id,
        taskId,
        payload,
      },
    }),
  };
}

/** Has `from` do a round, hands all its mail to `to`, and gives that mail. */
export async function carry(from, to) {
  const letters = await from.round();
  for (const letter of letters) await to.receive(letter);
  return letters;
}

/** Carries mail to and fro until there is none, and gives it all. */
export async function settle(one, other) {
  const letters = [...(await carry(one, other)), ...(await carry(other, one))];
  return letters.length === 0 ? [] : [...letters, ...(await settle(one, other))];
}

export function typesOf(letters) {
  return letters.map(({ body }) => body.messageType);
}

export async function expectSoundBooks(...agents) {
  for (const { node } of agents) {
    expect(await node.ledger.verify()).toMatchObject({ ok: true });
    expect(await node.audit.verify()).toMatchObject({ ok: true });
    expect(await node.audit.list({ action: "message_unreadable" })).toEqual([]);
  }
}
