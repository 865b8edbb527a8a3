// Tasks and runs are ordered, by an owner's script or by a customer, through the same faults as all else.

import { HOUR, MINUTE } from "../support/post.js";
import { SHORT } from "./machine.js";

/** What a customer is told when no peer may be given its work. */
export const BARRED = ["peer_unknown", "customer_mail_not_allowed", "peer_not_bound", "capability_unknown"];

/**
 * Whoever is not sure of an order gives it again, with the same id or idempotency key. Once it is acknowledged, `made`
 * is the task or the run.
 */
export function placeOrder(order, { path, options, byLibrary, onMade }) {
  const { from, customer } = order;
  const { network } = from;
  const id = network.chance.uuid();
  const give = () => (customer ? customer.order(path, options, id) : from.risk(() => byLibrary({ ...options, id })));
  const place = async () => {
    try {
      order.made = await give();
    } catch (error) {
      if (customer && BARRED.includes(error.code)) return network.reached.add("customer's order refused");
      if (from.business && error.code === "price_over_budget") return network.reached.add("order is over its budget");
      if (customer && SHORT.includes(error.code)) {
        if ((await from.risk(() => from.business.relieve(error, [customer]))) === false) return;
      } else if (error.code === "insufficient_balance") await from.node.ledger.topup(10);
      else if (error.code !== "peer_unknown") throw error;
    }
    if (!order.made) return network.after(20 * MINUTE, place);
    customer?.mayUnbind(order.made);
    onMade(order.made);
  };
  network.after(order.atMs - network.nowMs, place);
}

/** `label` is in all that is made for it. */
export function newOrder({ chance, nowMs }, customers, odds = 0.8) {
  const customer = customers.length > 0 && chance.odds(odds) ? chance.oneOf(customers) : null;
  return {
    customer,
    label: `Work ${chance.uuid()}${customer ? ` on ${customer.secret}` : ""}`,
    atMs: nowMs + chance.between(0, chance.odds(0.85) ? 20 * MINUTE : 4 * HOUR),
  };
}

/** Gives null for the plain peer, which acknowledges nothing. With a `rival` order, it races that for the same funds. */
export function planTask(network, link, customers, rival = null) {
  const { chance } = network;
  const { from, to, peerId, kind } = link;
  const order = {
    ...link,
    ...newOrder(
      network,
      customers.filter(({ host }) => host === from),
    ),
    ...(rival && { ...newOrder(network, [rival.customer], 1), atMs: rival.atMs }),
  };
  if (from.ask) {
    network.after(order.atMs - network.nowMs, () => from.ask(to));
    return null;
  }
  const deadline = chance.odds(0.25) ? "15m" : "4d";
  const whose = link.offers && chance.odds(0.7) ? { capability: "any-work" } : { to: peerId };
  const options = { ...whose, description: order.label, deadline, review: chance.odds(0.25) };
  if (["friend", "billed a2a"].includes(kind) && !order.customer && options.to && chance.odds(0.3))
    options.files = [{ name: "a.bin", bytes: Buffer.from(order.label) }];
  const onMade = ({ taskId }) => {
    if (network.tendsTo("cancelling"))
      from.command(({ tasks }) => tasks.cancel(taskId), chance.oneOf([2000, MINUTE, 3 * HOUR]));
  };
  placeOrder(order, { path: "/tasks", options, byLibrary: (given) => from.node.delegate(given), onMade });
  return order;
}
