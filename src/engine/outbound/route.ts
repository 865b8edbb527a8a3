// Whether a customer's task may go to a peer, and by which ways a message may reach it.

import { type Problem, problem } from "../../base/error.js";
import { mayWorkFor } from "../../customer/queries.js";
import type { MessageRecord } from "../../message/types.js";
import type { Peer } from "../../peer/types.js";
import type { Task } from "../../task/types.js";
import type { UnitOfWork } from "../unit.js";
import { callbackOf, pushOf } from "./callbacks.js";

function mayMailCustomers({ sealingKey, allowCustomerMail }: Peer): boolean {
  return sealingKey !== null || allowCustomerMail;
}

/** Why a customer's task must not go to this peer. It is asked when the task is made, and again before each send. */
export async function customerBar(unit: UnitOfWork, peer: Peer, customerId: string | null): Promise<Problem | null> {
  if (customerId === null) return null;
  const blanks = { peer: peer.name, id: peer.id };
  if (!(await mayWorkFor(unit.db, peer.id, customerId)))
    return problem("peer_not_bound", { ...blanks, customer: customerId });
  return peer.url || mayMailCustomers(peer) ? null : problem("customer_mail_not_allowed", blanks);
}

/** The peer, with only the URL and the address that this message may go to. */
export async function recipientOf(unit: UnitOfWork, task: Task, message: MessageRecord, known: Peer): Promise<Peer> {
  // An answer or the reason for a redo is as much the customer's data as the request.
  const isExposed = task.role === "requester" && task.context.customerId !== null && !mayMailCustomers(known);
  const peer = isExposed ? { ...known, address: null, channels: {}, reach: [] } : known;
  if (message.type === "request") return peer;
  if (message.type === "update")
    return { ...peer, url: (await pushOf(unit, message, peer))?.url ?? null, binding: null, address: null };
  if (task.traits.answers !== "callback") return peer;
  // Whoever waits for a callback would not believe a mail in its place.
  const callback = await callbackOf(unit, task, peer);
  return callback ? { ...peer, url: callback.url, address: null } : { ...peer, url: null };
}
