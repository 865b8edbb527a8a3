// Other systems that listen to a host's events, fail as servers do, and must still hear of everything that is theirs.

import assert from "node:assert/strict";
import { Webhook } from "standardwebhooks";
import { HOUR } from "../support/post.js";

const ENDINGS = {
  completed: "completed",
  cancelled: "cancelled",
  failed: "failed",
  timeout: "failed",
  rejected: "failed",
};
const BEYOND_RETRIES_MS = 120 * HOUR;
const answer = (status) => ({ status, headers: {}, text: "" });

class Receiver {
  /** By `webhook-id`. */
  bodies = new Map();

  constructor(host, customer, events) {
    const { network } = host;
    Object.assign(this, { host, customer, events, origin: `https://${customer?.id ?? "owner"}.hooks.test` });
    const outageMs = network.chance.oneOf([0, 0, 0, 5 * HOUR, 60 * HOUR, BEYOND_RETRIES_MS]);
    this.downUntilMs = network.nowMs + outageMs;
    if (outageMs === BEYOND_RETRIES_MS) network.after(outageMs, () => recover(this));
  }

  answer({ headers, text }) {
    const { network } = this.host;
    const [id, seconds] = [headers["webhook-id"], Number(headers["webhook-timestamp"])];
    assert.deepEqual(
      [seconds, headers["webhook-signature"]],
      [Math.floor(network.nowMs / 1000), new Webhook(this.secret).sign(id, new Date(seconds * 1000), text)],
      `${id} is signed now, with its webhook's secret`,
    );
    if (network.nowMs < this.downUntilMs) return "unreachable";
    if (network.goesWrong()) return answer(network.chance.oneOf([429, 500, 503]));
    if (this.bodies.has(id)) network.reached.add("webhook gets an event twice");
    assert.equal(this.bodies.get(id) ?? text, text, `${id} is always the same event`);
    this.bodies.set(id, text);
    return network.goesWrong(0.5) ? "lost" : answer(204);
  }
}

/** As the manual says to: a test enables it, and then it is sent what it has missed. */
async function recover({ host: { node, network }, id }) {
  if ((await node.webhooks.show(id)).status === "disabled") network.reached.add("webhook is disabled, and recovers");
  assert.ok((await node.webhooks.test(id)).ok, "a test passes once the receiver is back");
  await node.webhooks.resend(id, { failed: true });
}

/** One for the owner, and one for each customer. */
export async function addWebhooks(host, customers) {
  const { network } = host;
  const receivers = [];
  for (const customer of [null, ...customers]) {
    const receiver = new Receiver(host, customer, network.chance.odds(0.3) ? ["run.*", "task.completed"] : undefined);
    const { origin, events } = receiver;
    const { id, secret } = await host.node.webhooks.add(`${origin}/hook`, { customer: customer?.id, events });
    network.receivers.set(origin, Object.assign(receiver, { id, secret }));
    receivers.push(receiver);
  }
  return receivers;
}

function checkPrivacy({ customer, host }, posts) {
  for (const { type, data } of posts) {
    assert.equal(data.customerId, customer.id, `${customer.id} hears only of its own work`);
    assert.ok(!type.startsWith("approval.") && data.to !== "owner", `${customer.id} hears nothing that is the owner's`);
    for (const word of [customer.other.secret, ...customer.links.map(({ peerId }) => peerId)])
      assert.ok(!JSON.stringify(data).includes(word), `${type} tells ${customer.id} of no peer or other customer`);
    host.network.reached.add("customer's webhook gets an event");
  }
}

/** Once nothing is left to happen. */
export async function checkWebhook(receiver) {
  const { host, customer, events, bodies } = receiver;
  const posts = [...bodies.values()].map((text) => JSON.parse(text)).filter(({ type }) => type !== "webhook.test");
  if (customer) checkPrivacy(receiver, posts);
  const wants = (type) => !events || events.includes(type) || events.includes(type.replace(/\w+$/, "*"));
  for (const { type } of posts) assert.ok(wants(type), `${type} was asked for`);
  const isTheirs = ({ customerId }) => !customer || customerId === customer.id;
  const expect = (type, field, value, least, most = least) => {
    const count = posts.filter(
      (post) => post.type === type && post.data[field] === value && post.data.role !== "provider",
    ).length;
    if (wants(type)) assert.ok(count >= least && count <= most, `${value} has ${count} of ${type}`);
    if (count > 0) host.network.reached.add(`webhook gets ${type}`);
  };
  for (const { taskId, status, bill } of host.tasks.filter((task) => task.role === "requester" && isTheirs(task))) {
    expect("task.created", "taskId", taskId, 1);
    for (const ending of new Set(Object.values(ENDINGS)))
      expect(`task.${ending}`, "taskId", taskId, Number(ENDINGS[status] === ending));
    expect("task.settled", "taskId", taskId, Number((bill?.paidAmount ?? null) !== null));
  }
  for (const { runId, status } of (await host.node.workflows.list()).filter(isTheirs)) {
    expect("run.started", "runId", runId, 1);
    // A retry has it end again.
    expect(`run.${ENDINGS[status]}`, "runId", runId, 1, Number.POSITIVE_INFINITY);
  }
}
