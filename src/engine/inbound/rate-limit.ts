// Anyone can make us write an audit entry or an event, by sending something that we turn away. The log is never cut, so
// each sort of such entry has a daily rate limit, and beyond it only a count is kept.

import { DAY_MS } from "../../base/time.js";
import { findPeer } from "../../peer/queries.js";
import { lockedFact } from "../../store/facts.js";
import type { AuditFields, UnitOfWork } from "../unit.js";

const MIN_PER_DAY = 20;

const tally = lockedFact<{ day: number; counts: Record<string, number> }>("rations");

/**
 * Counts one, and says whether it may be written. Each channel, each peer of ours and each `share` is counted apart, so
 * that a flood in no peer's name hides nothing that a peer does.
 */
export async function isWithinRateLimit(
  unit: UnitOfWork,
  action: string,
  entry: AuditFields,
  share: string = "",
): Promise<boolean> {
  const { channel = unit.via.channel } = entry;
  const agentId = (await findPeer(unit.db, "id", entry.agentId ?? null))?.id ?? null;
  const [day, name] = [Math.floor(unit.nowMs / DAY_MS), [action, channel, agentId, share].join(" ")];
  const stored = await tally.read(unit.db);
  const counts = stored?.day === day ? stored.counts : {};
  const count = (counts[name] ?? 0) + 1;
  await tally.write(unit.db, { day, counts: { ...counts, [name]: count } });
  const omitted = count - Math.max((await unit.settings()).maxWaitingStrangers, MIN_PER_DAY);
  // The 1st, the 10th, the 100th: a flood's size shows, in a handful of entries.
  if (/^10*$/.test(String(omitted)))
    await unit.audit("entries_omitted", { agentId, channel, details: { action, count: omitted } });
  return omitted <= 0;
}

/** Gives false if the entry was left out, and then its event must be too. */
export async function auditRateLimited(
  unit: UnitOfWork,
  action: string,
  entry: AuditFields,
  share?: string,
): Promise<boolean> {
  const isWithin = await isWithinRateLimit(unit, action, entry, share);
  if (isWithin) await unit.audit(action, entry);
  return isWithin;
}
