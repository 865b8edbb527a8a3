// A real node as a host, listening on loopback, under a clock that the test moves.

import { onTestFinished } from "vitest";
import { createNode } from "../../src/api/open.js";
import { compose } from "../../src/channel/mail/sender/compose.js";
import { listen } from "../../src/server/serve.js";
import { testClock } from "./place.js";
import { freePort } from "./scratch.js";

export async function gateway(options = {}) {
  const { world, newPlace, advance } = testClock(new Date(2026, 11, 25, 12).getTime());
  const [url, place] = [`http://127.0.0.1:${await freePort()}`, newPlace()];
  const node = await createNode({ ...place, lang: "en", name: "Platform", url, world, ...options });
  const listening = await listen(node);
  onTestFinished(async () => {
    await listening.close();
    await node.close();
  });
  const order = (more) => node.delegate({ capability: "web-search", input: { topic: "冷链" }, ...more });
  return {
    node,
    url,
    ...place,
    order,
    nowMs: world.nowMs,
    /** Delegates, and lets the first dispatch run its course. */
    async dispatch(more) {
      const { taskId } = await order(more);
      await node.flush();
      return taskId;
    },
    skip(seconds) {
      advance(seconds * 1000);
    },
    /** Lets time pass, and does what is then due. */
    async pass(seconds) {
      advance(seconds * 1000);
      await node.sync();
    },
    task: (id) => node.tasks.show(id),
    /** A task's audit entries, oldest first, less those about messages. */
    async actions(task) {
      const entries = (await node.audit.list({ task })).reverse();
      return entries.map(({ action }) => action).filter((action) => !action.startsWith("message_"));
    },
    async mail(from, subject, body) {
      const { raw } = await compose(from, "node@host.test", { subject, text: JSON.stringify(body) });
      return { ...(await node.messages.import(raw)), raw };
    },
  };
}

/** A mail channel that keeps what it is given. */
export function mailTray() {
  const sent = [];
  const send = async (to, { subject, text }) => {
    sent.push({ to, subject, body: JSON.parse(text) });
    return { outcome: "sent", transportId: null };
  };
  return { sent, channels: [{ name: "mail", destination: async (peer) => peer.address, send, close() {} }] };
}
