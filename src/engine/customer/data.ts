// Loading a customer's collection, and a guest's reading of it. A load writes its records unseen, in short
// transactions, and one last commit publishes them. So it is atomic, and holds up no other writer.

import { fail, type Problem, problem } from "../../base/error.js";
import type { JsonObject } from "../../base/json/json.js";
import { sha256 } from "../../base/text.js";
import { HOUR_MS } from "../../base/time.js";
import { type Collection, Partition, type StagedLoad } from "../../customer/data.js";
import { checkCustomer, listCustomers } from "../../customer/queries.js";
import { getTask } from "../../task/queries.js";
import { atWorkOn, awaitsOutcome, customerOf } from "../../task/task.js";
import type { Task } from "../../task/types.js";
import { applyDueAlarms } from "../task/advance.js";
import { about } from "../task/record.js";
import type { UnitOfWork } from "../unit.js";

/** A load that has written nothing for this long has died. */
const IDLE_MS = HOUR_MS;
/** The subject of the job that clears an owner's staged and replaced records is this, and then the customer's id, if there is one. */
export const STAGED = "shelves ";
/** That of the job that erases a removed customer's texts is this, and then its id. */
export const LEAVING = "customer ";

/** A collection's place. A null customer is the public partition. */
export interface CollectionRef {
  customerId: string | null;
  collection: string;
}

export type Load = CollectionRef & StagedLoad;

/** The usual delay is for a process that dies before it has cleared up after itself. */
export function bookClearing(unit: UnitOfWork, customerId: string | null, delayMs: number = IDLE_MS): Promise<void> {
  return unit.putJob("prune", STAGED + (customerId ?? ""), unit.nowMs + delayMs);
}

export async function beginLoad(unit: UnitOfWork, place: CollectionRef): Promise<Load> {
  if (place.customerId !== null) await checkCustomer(unit.db, place.customerId);
  const load = { ...place, revision: sha256(unit.newId()).slice(0, 10) };
  const partition = await Partition.forOwner(unit.db, place.customerId);
  await partition.stage(load, unit.nowMs);
  await bookClearing(unit, place.customerId);
  return load;
}

/** `bodies` are records as JSON text. */
export async function addRecords(unit: UnitOfWork, load: Load, bodies: string[]): Promise<void> {
  await (await Partition.forOwner(unit.db, load.customerId)).append(load, bodies, unit.nowMs);
}

export async function finishLoad(unit: UnitOfWork, load: Load, bodies: string[]): Promise<Collection> {
  const partition = await Partition.forOwner(unit.db, load.customerId);
  await partition.append(load, bodies, unit.nowMs);
  const loaded = await partition.publish(load, unit.nowMs);
  const { customerId, collection } = load;
  await unit.audit("data_loaded", { customerId, details: { collection, records: loaded.count } });
  return loaded;
}

export async function abandonLoad(unit: UnitOfWork, load: Load): Promise<void> {
  await (await Partition.forOwner(unit.db, load.customerId)).discard(load);
}

export async function removeData(unit: UnitOfWork, { customerId, collection }: CollectionRef): Promise<Collection> {
  const partition = await Partition.forOwner(unit.db, customerId);
  const removed = (await partition.find(collection)) ?? fail("collection_unknown", { name: collection });
  await partition.remove(collection);
  await bookClearing(unit, customerId, 0);
  await unit.audit("data_removed", { customerId, details: { collection } });
  return removed;
}

/** Deletes some of the records that no collection has any more. Gives true while there may be more. */
export async function clearStaged(unit: UnitOfWork, customerId: string | null): Promise<boolean> {
  const left = await (await Partition.forOwner(unit.db, customerId)).clear(unit.nowMs - IDLE_MS);
  if (left === "nothing") await unit.cancelJob("prune", STAGED + (customerId ?? ""));
  else await bookClearing(unit, customerId);
  return left === "discarded";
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
  const task = await applyDueAlarms(unit, await getTask(unit.db, request.taskKey), unit.nowMs);
  unit.via = { channel: "http", ipAddress: request.ipAddress };
  if (!awaitsOutcome(task)) {
    await unit.audit("auth_failure", { ...about(task), details: { reason: "task_ended" } });
    return { refused: problem("key_refused") };
  }
  const partition = await Partition.forPeer(unit.db, atWorkOn(task), customerId);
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
