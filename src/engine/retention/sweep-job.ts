// Schedules the job that forgets idempotency keys, once no repeat of their messages could do anything.

import { DAY_MS } from "../../base/time.js";
import type { CardInbound } from "../../message/envelope.js";
import { findMessage } from "../../message/queries.js";
import { fact } from "../../store/facts.js";
import type { UnitOfWork } from "../unit.js";

/** Longer than any card of ours is repeated, and than a mail server keeps trying. */
export const REMEMBERED_FOR_MS = 30 * DAY_MS;

/** The subject of the job that forgets old things. No message has this id. */
export const SWEEP = "sweep";

const SWEEP_EVERY_MS = 7 * DAY_MS;

/** By then all that is kept is old enough to go, so an idle node needs no more sweeps. */
const sweepsUntilMs = fact<number>("sweepsUntil");

/** For whoever stores something that is of use until `usedUntilMs`, and must be forgotten in time. */
export async function scheduleForgetting(unit: UnitOfWork, usedUntilMs: number = unit.nowMs): Promise<void> {
  const [bookedMs, wantedMs] = [(await sweepsUntilMs.read(unit.db)) ?? 0, usedUntilMs + REMEMBERED_FOR_MS];
  if (bookedMs >= wantedMs) return;
  // A day more, so that this is written once a day at most.
  await sweepsUntilMs.write(unit.db, wantedMs + DAY_MS);
  if (bookedMs < unit.nowMs) await bookNextSweep(unit);
}

export async function bookNextSweep(unit: UnitOfWork): Promise<void> {
  if (unit.nowMs <= ((await sweepsUntilMs.read(unit.db)) ?? 0))
    await unit.putJob("expire", SWEEP, unit.nowMs + SWEEP_EVERY_MS);
}

/** A signed card is believed until the time that it names, so its id must be known for as long. */
export async function rememberUntilExpiry(
  unit: UnitOfWork,
  { senderId, messageId, expiresAtMs }: CardInbound,
  arrivedAtMs: number,
): Promise<void> {
  if (expiresAtMs === null || expiresAtMs <= arrivedAtMs + REMEMBERED_FOR_MS) return;
  const stored = await findMessage(unit.db, { peerId: senderId ?? "", seenId: messageId ?? "" });
  if (stored?.signer) await unit.putJob("expire", stored.id, expiresAtMs);
}
