// How many tasks a peer is given at once.

import { takesTasks } from "../../peer/peer.js";
import { findPeer } from "../../peer/queries.js";
import { atCommit, isConcurrent, lock } from "../../store/concurrent.js";
import type { Db } from "../../store/schema.js";
import { countTasks, nextInQueue } from "../../task/queries.js";
import type { UnitOfWork } from "../unit.js";

/** With fewer free slots than this, others may well take the last before our commit. */
const PLENTY = 16;

/** Infinite if there is no limit, and below zero if the limit has been lowered. */
async function freeSlots(db: Db, peerId: string): Promise<number> {
  const most = (await findPeer(db, "id", peerId))?.sla.maxConcurrentTasks ?? null;
  return most === null ? Number.POSITIVE_INFINITY : most - (await countTasks(db, { peerId, slot: "taken" }));
}

async function isTaking(db: Db, peerId: string): Promise<boolean> {
  const peer = await findPeer(db, "id", peerId);
  // No task but its trial can be made for a vendor that waits to be approved.
  return peer !== null && takesTasks(peer.vendor?.admission === "pending" ? { ...peer, status: "active" } : peer);
}

export async function hasRoom({ db }: UnitOfWork, peerId: string): Promise<boolean> {
  return (await isTaking(db, peerId)) && (await freeSlots(db, peerId)) > 0;
}

/**
 * Where slots are scarce, a peer's tasks take turns by a lock. Call it before the first write, if a slot may change,
 * since a lock that is refused after that costs the whole group its work.
 */
export async function lockScarceSlots(unit: UnitOfWork, peerId: string): Promise<void> {
  if (!isConcurrent(unit.db) || unit.slotsSeen.has(peerId)) return;
  unit.slotsSeen.add(peerId);
  const most = (await findPeer(unit.db, "id", peerId))?.sla.maxConcurrentTasks ?? Number.POSITIVE_INFINITY;
  if (most < PLENTY || (await freeSlots(unit.db, peerId)) < PLENTY) await lock(unit.db, `slots ${peerId}`);
}

/** With the lock or without, the commit checks that no limit is passed, and that no task waits beside a free slot. */
export const slotChanges = atCommit<{ peerId: string; hasTaken: boolean }>(
  async (tx, changes) => {
    const isSound = async (peerId: string): Promise<boolean> => {
      if ((await findPeer(tx, "id", peerId))?.sla.maxConcurrentTasks == null) return true;
      const [free, next] = await Promise.all([freeSlots(tx, peerId), nextInQueue(tx, peerId)]);
      if (free < 0) return !changes.some((change) => change.peerId === peerId && change.hasTaken);
      return free === 0 || next === null || !(await isTaking(tx, peerId));
    };
    const peerIds = new Set(changes.map(({ peerId }) => peerId));
    if ((await Promise.all([...peerIds].map(isSound))).includes(false))
      throw new Error("other work has changed the same peer's slots");
  },
  { isCheck: true },
);
