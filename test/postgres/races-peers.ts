// The peers of a node whose instances race: friends by mail, guests by HTTP, and A2A callers.

import { randomUUID } from "node:crypto";
import { expect } from "vitest";
import { rpc } from "../support/a2a.js";
import { BILLING } from "../support/a2a-server.js";
import { acknowledge, callBack, completed, httpGuest } from "../support/guests.js";
import { plainPeer } from "../support/post.js";
import { eventually } from "../support/scratch.js";

export const RESULT = { status: "completed", result: "Three rivals.", resultFormat: "text" };

/** At the default price, the most whole thousands of tokens that a budget pays for. */
export function billFor(budget) {
  const thousands = Math.floor(budget / 0.012);
  return {
    tokenCount: 1000 * thousands,
    ratePerKToken: 0.01,
    baseCost: thousands / 100,
    profitAmount: (2 * thousands) / 1000,
    profitMargin: 0.2,
    totalAmount: (12 * thousands) / 1000,
  };
}

/** One who runs the scripts. With `isReady`, it answers each request once that has resolved, and bills all that it may. */
export async function friendOf(race, name, isReady) {
  const { card, address, letter } = plainPeer(name);
  await race.node.peers.add(card, { friendRequest: false, allowUnsigned: true });
  const say = ({ node }, type, taskId, payload) =>
    node.messages.import(JSON.stringify(letter(race, type, taskId, payload).body));
  const answer = async ({ taskId, payload }) => {
    await isReady();
    const bill = billFor(payload.budgetLimit);
    const result = (more) => (at) => say(at, "task_result", taskId, { ...RESULT, ...more });
    const isApart = race.chance.odds(0.5);
    await race.together(isApart ? [result(), (at) => say(at, "bill", taskId, bill)] : [result({ bill })]);
  };
  race.mailboxes.set(address, (mail) => {
    if (isReady && mail.messageType === "task_request") race.inBackground(answer(mail));
  });
  return { name, say };
}

export const lettersOf = (race, type, taskId) =>
  race.letters.filter((letter) => letter.messageType === type && letter.taskId === taskId);

export const mailed = (race, type, taskId) =>
  eventually(() => expect(lettersOf(race, type, taskId), `a ${type} is sent`).not.toEqual([]));

/** `open` has the tasks that it has been sent, and has not begun to answer. */
export async function guestOf(race, id, slots) {
  const open = new Set();
  const take = (task, response) => {
    expect.soft(open.add(task).size, "a guest has no more tasks than slots").toBeLessThanOrEqual(slots);
    acknowledge(task, response);
  };
  const { card, tasks } = await httpGuest(id, take, { sla: { max_concurrent_tasks: slots } });
  await race.node.peers.add(card);
  async function finish({ url }, task) {
    open.delete(task);
    const callback = { ...task.callback, url: url + new URL(task.callback.url).pathname };
    expect.soft((await callBack({ callback }, completed(task))).status, "a callback is taken").toBe(200);
  }
  return { id, slots, open, tasks, finish };
}

/** With a budget, a message asks to be billed. */
export function messageOf(budget) {
  const messageId = randomUUID();
  const metadata = budget && { [BILLING]: { budget } };
  return { messageId, role: "ROLE_USER", parts: [{ text: messageId }], metadata };
}

export async function callerOf(race, id) {
  await race.node.peers.addCaller({ id, dialect: "a2a" });
  const caller = {
    id,
    key: (await race.node.peers.issueKey(id)).key,
    call: ({ url }, method, params, key = caller.key) => rpc(url, key, [method, params], { "A2A-Extensions": BILLING }),
    /** Gives the task. */
    async send(at, message = messageOf(), configuration = {}) {
      const { result, error } = await caller.call(at, "SendMessage", { message, configuration });
      if (error) throw new Error(JSON.stringify(error));
      return result.task;
    },
  };
  return caller;
}
