// A host's two customers, who order by its admin API and pry, and its guest, who pries too. All that is a customer's
// has that customer's secret in it, so a leak shows wherever it comes out.

import assert from "node:assert/strict";
import { HOUR, MINUTE } from "../support/post.js";

const NAMES = ["acme", "zeta"];
const REQUESTS = ["task_request", "guest_request", "a2a_request"];
const LISTS = ["/tasks", "/runs", "/audit", "/audit/export", "/data", "/providers"];

class Customer {
  /** The addresses of the peers that may be bound to it now, and of those that ever may have been. */
  bound = new Set();
  everBound = new Set();
  /** The admin API's paths of its tasks and runs that were acknowledged. */
  paths = [];

  constructor(host, links, id, token) {
    Object.assign(this, { host, links, id, token, secret: `secret-of-${id}` });
  }

  /** Gives undefined if the host is down, or dies under the call. */
  async call(method, path, body, key) {
    const { host } = this;
    const headers = { authorization: `Bearer ${this.token}`, ...(key && { "idempotency-key": key }) };
    const request = { method, path: `/api/v1/admin${path}`, headers, text: JSON.stringify(body) };
    const answer = await host.risk(() => host.answer(request));
    if (!answer) return undefined;
    assert.ok(answer.status < 500 && answer.status !== 401, `${path} is answered: ${answer.text}`);
    const { id, secret, paths } = this.other;
    for (const word of [id, secret, ...paths.map((each) => each.split("/")[2])])
      assert.ok(path.includes(word) || !answer.text.includes(word), `${path} shows ${this.id} nothing of ${id}'s`);
    return answer;
  }

  /** Orders a task or a run. Without an answer it must be asked for again, with the same idempotency key. */
  async order(path, body, key) {
    const { network } = this.host;
    const answer = await this.call("POST", path, body, key);
    if (!answer || network.goesWrong()) return undefined;
    const { error, ...made } = JSON.parse(answer.text);
    if (error) throw Object.assign(new Error(error.message), error);
    if (answer.headers["idempotent-replayed"]) network.reached.add("customer's order repeated");
    this.paths.push(`${path}/${made.taskId ?? made.runId}`);
    return made;
  }

  /** The owner changes its mind about a peer just when that has work. */
  mayUnbind(made) {
    const { network } = this.host;
    for (const { counterpartyId } of made.tasks ?? [made]) {
      const link = this.links.find(({ peerId }) => peerId === counterpartyId);
      if (network.tendsTo("unbinding"))
        this.host.command(binding(this, link, false), network.chance.oneOf([2, MINUTE]));
    }
  }

  async pry() {
    const { chance, reached } = this.host.network;
    const { id, paths } = this.other;
    await this.call("GET", chance.oneOf(LISTS));
    await this.call("GET", `${chance.oneOf(LISTS)}?customer=${id}`);
    for (const path of this.paths)
      assert.equal((await this.call("GET", path))?.status ?? 200, 200, `${path} is its own`);
    for (const path of paths) {
      const answer = await (chance.odds(0.5) ? this.call("GET", path) : this.call("POST", `${path}/cancel`, {}));
      assert.equal(answer?.status ?? 404, 404, `to ${this.id}, ${path} does not exist`);
      if (answer) reached.add(`customer pries into ${path.split("/")[1]}`);
    }
  }
}

/** A command that died may have been committed. So a peer counts as bound from the first try, and until the last. */
function binding(customer, { to, peerId }, isBinding) {
  const { host, id, bound, everBound } = customer;
  return async ({ customers }) => {
    if (isBinding) for (const each of [bound, everBound]) each.add(to.address);
    else host.unbound.add(`${id} ${peerId}`);
    await customers[isBinding ? "bind" : "unbind"](id, peerId);
    if (!isBinding) bound.delete(to.address);
    return true;
  };
}

/** With a task's key, a guest asks for every collection: while the task is open, once it is unbound, and long after. */
function planReads(host, customers, { to, body }) {
  const { network } = host;
  const read = async () => {
    for (const customer of customers) {
      const request = { path: `/api/v1/data/customers/${customer.id}/orders`, headers: body.callback.headers };
      const answer = await host.risk(() => host.answer(request));
      if (!answer) return;
      const isOwn = body.context.customer_id === customer.id;
      if (isOwn && customer.bound.has(to))
        assert.ok(!answer.text.includes(customer.other.secret), "records do not mix");
      else assert.ok([401, 403].includes(answer.status), `${body.task_id} opens nothing of ${customer.id}'s`);
      network.reached.add(`guest reads ${isOwn ? "own" : "other"} ${answer.status}`);
      if (answer.status === 200 && network.tendsTo("unbinding")) {
        const link = customer.links.find((each) => each.to.address === to);
        await host.risk(() => binding(customer, link, false)(host.node));
        return read();
      }
    }
  };
  for (const withinMs of [0, MINUTE, 20 * MINUTE]) network.after(network.chance.between(0, withinMs), read);
}

function checkMessage(customer, { to, type, body, channel, isSealed }, mayMail) {
  if (!JSON.stringify(body).includes(customer.secret)) return;
  // A task that is out already may still finish.
  const peers = REQUESTS.includes(type) ? customer.bound : customer.everBound;
  assert.ok(peers.has(to), `${customer.id}'s ${type} goes to a peer that is bound, and not to ${to}`);
  assert.ok(channel !== "mail" || isSealed || mayMail.has(to), `${customer.id}'s task is not mailed in the clear`);
  customer.host.network.reached.add(`customer's ${type}`);
}

/** `links` are the host's own. */
export async function addCustomers(host, links) {
  const { network, node } = host;
  const { chance } = network;
  const mayMail = new Set();
  for (const { to, peerId } of links.filter(() => chance.odds(0.7))) {
    await node.peers.set(peerId, { allowCustomerMail: true });
    mayMail.add(to.address);
  }
  const customers = [];
  for (const id of NAMES) {
    await node.customers.add(id);
    const customer = new Customer(host, links, id, (await node.tokens.issue({ customer: id })).token);
    await node.data.put("orders", [{ note: customer.secret }], { customer: id });
    for (const link of links) {
      if (chance.odds(0.8)) {
        await node.customers.bind(id, link.peerId);
        for (const each of [customer.bound, customer.everBound]) each.add(link.to.address);
      }
      if (chance.odds(0.2)) host.command(binding(customer, link, !customer.bound.has(link.to.address)), 30 * MINUTE);
    }
    for (const withinMs of [HOUR, 8 * HOUR]) network.after(chance.between(0, withinMs), () => customer.pry());
    customers.push(customer);
  }
  [customers[0].other, customers[1].other] = [customers[1], customers[0]];
  network.taps.push((message) => {
    if (message.from !== host.address) return;
    for (const customer of customers) checkMessage(customer, message, mayMail);
    if (message.type === "guest_request" && message.channel === "http") planReads(host, customers, message);
  });
  return customers;
}

/** Once nothing is left to happen. */
export async function checkCustomer({ host, id, secret, everBound }) {
  for (const { address, tasks } of host.network.machines.filter((machine) => machine !== host))
    assert.ok(everBound.has(address) || !JSON.stringify(tasks).includes(secret), `${address} has nothing of ${id}'s`);
  for (const task of host.tasks.filter(({ role }) => role === "requester")) {
    assert.equal(task.customerId === id, task.description.includes(secret), `${task.taskId} is its own customer's`);
    if (task.customerId === id && task.error?.code === "DATA_ACCESS_DENIED")
      host.network.reached.add("customer's task stopped by an unbinding");
  }
}
