// Loading a collection, in transactions that are each short. Its records go onto a shelf that nobody reads, and one
// last commit makes that shelf the collection. So a load is all or nothing, and holds up no other writer.

import { fail } from "../../base/error.js";
import { sha256 } from "../../base/text.js";
import { HOUR_MS } from "../../base/time.js";
import { type Collection, Partition, type Shelf } from "../../customer/data.js";
import type { UnitOfWork } from "../unit.js";
import type { CollectionRef } from "./customers.js";

/** A load that has written nothing for this long has died. */
const IDLE_MS = HOUR_MS;
/** The subject of the job that clears an owner's shelves is this, and then the customer's id, if there is one. */
export const SHELVES = "shelves ";

export type Load = CollectionRef & Shelf;

/** The usual delay is for a process that dies before it has cleared up after itself. */
function bookClearing(unit: UnitOfWork, customerId: string | null, delayMs: number = IDLE_MS): Promise<void> {
  return unit.putJob("prune", SHELVES + (customerId ?? ""), unit.nowMs + delayMs);
}

export async function beginLoad(unit: UnitOfWork, place: CollectionRef): Promise<Load> {
  const load = { ...place, revision: sha256(unit.newId()).slice(0, 10) };
  const partition = await Partition.forOwner(unit.db, place.customerId);
  await partition.openShelf(load, unit.nowMs);
  await bookClearing(unit, place.customerId);
  return load;
}

/** `bodies` are records as JSON text. */
export async function addRecords(unit: UnitOfWork, load: Load, bodies: string[]): Promise<void> {
  await (await Partition.forOwner(unit.db, load.customerId)).shelve(load, bodies, unit.nowMs);
}

export async function finishLoad(unit: UnitOfWork, load: Load, bodies: string[]): Promise<Collection> {
  const partition = await Partition.forOwner(unit.db, load.customerId);
  await partition.shelve(load, bodies, unit.nowMs);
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
export async function clearShelves(unit: UnitOfWork, customerId: string | null): Promise<boolean> {
  const left = await (await Partition.forOwner(unit.db, customerId)).clear(unit.nowMs - IDLE_MS);
  if (left === "nothing") await unit.cancelJob("prune", SHELVES + (customerId ?? ""));
  else await bookClearing(unit, customerId);
  return left === "discarded";
}
