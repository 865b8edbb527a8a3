// Loading a collection, in transactions that are each short. Its records go onto a shelf that nobody reads, and one
// last commit makes that shelf the collection. So a load is all or nothing, and holds up no other writer.

import { fail } from "../../base/error.js";
import { sha256 } from "../../base/text.js";
import { HOUR_MS } from "../../base/time.js";
import { type Collection, Partition, type Shelf } from "../../customer/data.js";
import type { Step } from "../engine.js";
import type { Place } from "./customers.js";

/** A load that has written nothing for this long has died. */
const IDLE_MS = HOUR_MS;
/** The subject of the job that clears an owner's shelves is this, and then the customer's id, if there is one. */
export const SHELVES = "shelves ";

export type Load = Place & Shelf;

/** The usual delay is for a process that dies before it has cleared up after itself. */
function bookClearing(step: Step, customerId: string | null, delayMs: number = IDLE_MS): Promise<void> {
  return step.putJob("prune", SHELVES + (customerId ?? ""), step.nowMs + delayMs);
}

export async function beginLoad(step: Step, place: Place): Promise<Load> {
  const load = { ...place, revision: sha256(step.newId()).slice(0, 10) };
  const partition = await Partition.forOwner(step.db, place.customerId);
  await partition.openShelf(load, step.nowMs);
  await bookClearing(step, place.customerId);
  return load;
}

/** `bodies` are records as JSON text. */
export async function addRecords(step: Step, load: Load, bodies: string[]): Promise<void> {
  await (await Partition.forOwner(step.db, load.customerId)).shelve(load, bodies, step.nowMs);
}

export async function finishLoad(step: Step, load: Load, bodies: string[]): Promise<Collection> {
  const partition = await Partition.forOwner(step.db, load.customerId);
  await partition.shelve(load, bodies, step.nowMs);
  const loaded = await partition.publish(load, step.nowMs);
  const { customerId, collection } = load;
  await step.audit("data_loaded", { customerId, details: { collection, records: loaded.count } });
  return loaded;
}

export async function abandonLoad(step: Step, load: Load): Promise<void> {
  await (await Partition.forOwner(step.db, load.customerId)).discard(load);
}

export async function removeData(step: Step, { customerId, collection }: Place): Promise<Collection> {
  const partition = await Partition.forOwner(step.db, customerId);
  const removed = (await partition.find(collection)) ?? fail("collection_unknown", { name: collection });
  await partition.remove(collection);
  await bookClearing(step, customerId, 0);
  await step.audit("data_removed", { customerId, details: { collection } });
  return removed;
}

/** Deletes some of the records that no collection has any more. Gives true while there may be more. */
export async function clearShelves(step: Step, customerId: string | null): Promise<boolean> {
  const left = await (await Partition.forOwner(step.db, customerId)).clear(step.nowMs - IDLE_MS);
  if (left === "nothing") await step.cancelJob("prune", SHELVES + (customerId ?? ""));
  else await bookClearing(step, customerId);
  return left === "discarded";
}
