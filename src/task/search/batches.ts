// Which tasks the index may be behind on: those of the events past its cursor on the feed, and those of its backlog.

import { lockedFact } from "../../store/facts.js";
import { atMost, prepared } from "../../store/prepared.js";
import type { Db } from "../../store/schema.js";
import { isAmong } from "../../store/text-index.js";

const EVENTS = 2000;
const BACKLOG = 500;

const indexedUpTo = lockedFact<number>("indexedUpTo");

export interface Batch {
  keys: string[];
  lastEvent: number;
  backlog: number[];
  /** Nothing else was waiting when it was read. */
  isLast: boolean;
}

const selectEvents = prepared((db, { after }: { after: number }) =>
  db.selectFrom("events").select(["seq", "taskKey"]).where("seq", ">", after).orderBy("seq").limit(atMost(EVENTS)),
);

const selectBacklog = prepared((db) => db.selectFrom("unindexed").selectAll().orderBy("seq").limit(atMost(BACKLOG)));

export async function nextBatch(db: Db): Promise<Batch | null> {
  const after = (await indexedUpTo.read(db)) ?? 0;
  const [events, backlog] = [await selectEvents(db, { after }), await selectBacklog(db, {})];
  if (events.length + backlog.length === 0) return null;
  return {
    keys: [...new Set([...events, ...backlog].flatMap(({ taskKey }) => taskKey ?? []))],
    lastEvent: events.at(-1)?.seq ?? after,
    backlog: backlog.map(({ seq }) => seq),
    isLast: events.length < EVENTS && backlog.length < BACKLOG,
  };
}

export async function finishBatch(tx: Db, { lastEvent, backlog }: Batch): Promise<void> {
  if (lastEvent > ((await indexedUpTo.read(tx)) ?? 0)) await indexedUpTo.write(tx, lastEvent);
  if (backlog.length > 0)
    await tx
      .deleteFrom("unindexed")
      .where(isAmong(tx, "seq", backlog))
      .execute();
}
