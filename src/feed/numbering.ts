// The numbers by which a reader of the feed resumes. The owner's are the feed's own. The gaps in those would tell a
// customer how much happens for others, so its events are numbered by their time, in microseconds and always rising.

import { MINUTE_MS } from "../base/time.js";
import type { Db } from "../store/schema.js";
import { lastEventSeq } from "./queries.js";
import type { FeedEvent } from "./types.js";

const PER_MS = 1000;
/** A number depends on the events just before it: those of the same instant, or of a clock that was ahead. */
const LOOKBACK_MS = MINUTE_MS;

export interface Numbering {
  /** The `seq` after which to read the feed. */
  start: number;
  /** It must be given each of the reader's events in turn. Null for one that the reader has had. */
  numberOf(event: FeedEvent): number | null;
  /** Where to resume, when the feed has been read up to this `seq`. */
  placeAt(seq: number): number;
}

/** Without `after`, both start from now. */
export async function ownersNumbering(db: Db, after: number | undefined): Promise<Numbering> {
  return { start: after ?? (await lastEventSeq(db)), numberOf: ({ seq }) => seq, placeAt: (seq) => seq };
}

export async function customersNumbering(db: Db, after: number | undefined, nowMs: number): Promise<Numbering> {
  const latest = await lastEventSeq(db);
  const fromMs = (after === undefined ? nowMs : Math.floor(after / PER_MS)) - LOOKBACK_MS;
  const first = await db
    .selectFrom("events")
    .select("seq")
    .where("atMs", ">=", fromMs)
    .orderBy("seq")
    .limit(1)
    .executeTakeFirst();
  let last = fromMs * PER_MS;
  return {
    start: first ? first.seq - 1 : latest,
    numberOf({ seq, atMs }) {
      last = Math.max(last + 1, atMs * PER_MS);
      // Nobody has had an event that came after this call, whatever its time.
      return seq > latest || (after !== undefined && last > after) ? last : null;
    },
    placeAt: () => Math.max(last, after ?? 0),
  };
}
