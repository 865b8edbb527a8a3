// When what is kept against repeats may be forgotten.

import { DAY_MS } from "../base/time.js";
import { findMessage } from "../message/queries.js";
import type { CardInbound } from "../message/types.js";
import { fact } from "../store/facts.js";
import type { Step } from "./engine.js";

/** Longer than any card of ours is repeated, and than a mail server keeps trying. */
export const REMEMBERED_FOR_MS = 30 * DAY_MS;

/** The subject of the job that forgets old things. No message has this id. */
export const SWEEP = "sweep";

const isSweeping = fact<true>("sweeping");

/** For whoever stores something that must be forgotten in time. Each sweep books the next. */
export async function startSweeping(step: Step): Promise<void> {
  if (await isSweeping.read(step.db)) return;
  await isSweeping.write(step.db, true);
  await step.putJob("expire", SWEEP, step.nowMs + DAY_MS);
}

/** A signed card is believed until the time that it names, so its id must be known for as long. */
export async function rememberUntilExpiry(
  step: Step,
  { senderId, messageId, expiresAtMs }: CardInbound,
  arrivedAtMs: number,
): Promise<void> {
  if (expiresAtMs === null || expiresAtMs <= arrivedAtMs + REMEMBERED_FOR_MS) return;
  const stored = await findMessage(step.db, { peerId: senderId ?? "", seenId: messageId ?? "" });
  if (stored?.signer) await step.putJob("expire", stored.id, expiresAtMs);
}
