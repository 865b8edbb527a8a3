// The operator's customers and their data, and a guest's reading of it.

import { type Problem, problem } from "../../base/error.js";
import type { JsonObject } from "../../base/json.js";
import { Partition } from "../../customer/data.js";
import { addBinding, addCustomer, checkCustomer, deleteBindings, listCustomers } from "../../customer/queries.js";
import type { Peer } from "../../peer/types.js";
import { getTask } from "../../task/queries.js";
import { awaitsOutcome, customerOf } from "../../task/task.js";
import type { Task } from "../../task/types.js";
import { catchUp } from "../task/advance.js";
import { about } from "../task/record.js";
import type { UnitOfWork } from "../unit.js";

export async function enrolCustomer(unit: UnitOfWork, customerId: string): Promise<void> {
  if (await addCustomer(unit.db, customerId, unit.nowMs)) await unit.audit("customer_added", { customerId });
}

export async function bindToCustomer(unit: UnitOfWork, customer: string, peer: Peer): Promise<void> {
  const customerId = await checkCustomer(unit.db, customer);
  await addBinding(unit.db, { customerId, peerId: peer.id });
  await unit.audit("customer_bound", { customerId, agentId: peer.id });
}

/** From this commit on, the peer reads none of the customer's records and is sent none of their tasks. */
export async function unbindFromCustomer(unit: UnitOfWork, customer: string, peer: Peer): Promise<void> {
  const customerId = await checkCustomer(unit.db, customer);
  await deleteBindings(unit.db, { customerId, peerId: peer.id });
  await unit.audit("customer_unbound", { customerId, agentId: peer.id });
}

/** A collection's place. A null customer is the public partition. */
export interface CollectionRef {
  customerId: string | null;
  collection: string;
}

export interface Cursor {
  revision: string;
  position: number;
}

export interface DataRequest extends CollectionRef {
  taskKey: string;
  ipAddress: string | null;
  cursor: Cursor | null;
  limit: number;
}

export type DataPage = { records: JsonObject[]; next: Cursor | null } | { refused: Problem };

function askedFor({ customerId, collection }: CollectionRef): JsonObject {
  return { scope: customerId === null ? "public" : `customers/${customerId}`, collection };
}

/** Where it concerns two customers, each has an entry of its own, which names nothing of the other's. */
async function auditDenial(unit: UnitOfWork, task: Task, place: CollectionRef): Promise<void> {
  const denial = { allowed: false, code: "DATA_ACCESS_DENIED" };
  const details = { ...askedFor(place), ...denial };
  if (place.customerId === null || place.customerId === customerOf(task))
    return unit.audit("data_access", { ...about(task), details });
  const [owner] = await listCustomers(unit.db, { id: place.customerId }, 1);
  await unit.audit("data_access", { ...about(task), details: denial });
  await unit.audit("data_access", { agentId: task.peerId, customerId: owner?.id ?? null, details });
}

/** A refusal is given, not thrown, so that its audit entry is committed. */
export async function readData(unit: UnitOfWork, request: DataRequest): Promise<DataPage> {
  const { customerId, collection, cursor } = request;
  const task = await catchUp(unit, await getTask(unit.db, request.taskKey), unit.nowMs);
  unit.via = { channel: "http", ipAddress: request.ipAddress };
  if (!awaitsOutcome(task)) {
    await unit.audit("auth_failure", { ...about(task), details: { reason: "task_ended" } });
    return { refused: problem("key_refused") };
  }
  const partition = await Partition.forReader(
    unit.db,
    { peerId: task.peerId, customerId: customerOf(task) },
    customerId,
  );
  if (!partition) {
    await auditDenial(unit, task, request);
    return { refused: problem("data_access_denied") };
  }
  const found = await partition.find(collection);
  if (!found) return { refused: problem("collection_unknown", { name: collection }) };
  if (cursor && cursor.revision !== found.revision) return { refused: problem("collection_changed") };
  const from = cursor?.position ?? 0;
  const records = await partition.page(collection, from, request.limit);
  const details = { ...askedFor(request), allowed: true, from, records: records.length };
  await unit.audit("data_access", { ...about(task), details });
  const position = from + records.length;
  return { records, next: position < found.count ? { revision: found.revision, position } : null };
}

export { bindToCustomer as bind, enrolCustomer as enrol, unbindFromCustomer as unbind } from "./customers.js"; // moved
