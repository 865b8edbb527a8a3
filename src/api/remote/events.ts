// The feed, as one token may follow it.

import { setTimeout as sleep } from "node:timers/promises";
import { listAudit } from "../../audit/log.js";
import { Wakeup } from "../../base/async.js";
import { SECOND_MS } from "../../base/time.js";
import { customersNumbering, type Numbering, ownersNumbering } from "../../feed/numbering.js";
import { lastEventSeq, readEvents } from "../../feed/queries.js";
import type { Context } from "../../runtime/context.js";
import { findToken, readerOf } from "../../settings/tokens.js";
import { readingAs } from "../../store/connection.js";
import type { Db } from "../../store/schema.js";
import { viewEvent } from "../../view/event.js";
import type { EventView } from "../../view/shapes/index.js";

const PAGE = 500;
const QUIET_MS = 15 * SECOND_MS;
/** A busy node commits far more often than anyone can read. */
const PAUSE_MS = 100;

/** It comes at the start, after each change, and now and then with nothing in it. */
export interface News {
  events: EventView[];
  /** Where to resume. */
  seq: number;
  /** The audit log has grown, as it also does for changes that have no event. */
  hasChanged: boolean;
}

export async function watchFeed(
  { store, world, lang }: Context,
  secret: string,
  after: number | undefined,
  tell: (news: News) => Promise<void>,
  stop: AbortSignal,
): Promise<void> {
  const wakeup = new Wakeup();
  const unsubscribe = store.onChange(wakeup.wake);
  let numbering: Numbering | undefined;
  let [seq, auditSeq, toldAtMs, isBehind] = [0, -1, 0, false];
  const newsIn = async (db: Db): Promise<News | null> => {
    const token = await findToken(db, secret, world.nowMs());
    if (!token) return null;
    const [customerId, latest, before] = [token.customerId ?? undefined, await lastEventSeq(db), auditSeq];
    if (!numbering) {
      numbering = await (customerId === undefined ? ownersNumbering : customersNumbering)(db, after, world.nowMs());
      seq = numbering.start;
    }
    const read = await readingAs(db, readerOf(token), () => readEvents(db, { after: seq, customerId, limit: PAGE }));
    [seq, isBehind] = [read[PAGE - 1]?.seq ?? latest, read.length === PAGE];
    auditSeq = (await listAudit(db, { customerId }, 1))[0]?.seq ?? 0;
    const events: EventView[] = [];
    for (const event of read) {
      const number = numbering.numberOf(event);
      if (number !== null) events.push(viewEvent({ ...event, seq: number }, { lang, customerId: token.customerId }));
    }
    return { events, seq: numbering.placeAt(seq), hasChanged: auditSeq !== before };
  };
  try {
    // The first look may go through the whole feed for the place to resume.
    for (let news = await store.scan(newsIn); news && !stop.aborted; news = await store.read(newsIn)) {
      if (news.events.length > 0 || news.hasChanged || performance.now() - toldAtMs >= QUIET_MS) {
        await tell(news);
        toldAtMs = performance.now();
      }
      if (!isBehind) await sleep(PAUSE_MS).then(() => wakeup.wait(QUIET_MS, stop));
    }
  } finally {
    unsubscribe();
  }
}
