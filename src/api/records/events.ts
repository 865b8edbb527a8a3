// The feed, as a program in this process listens to it.

import { lastEventSeq, readEvents } from "../../feed/queries.js";
import { type Context, report } from "../../runtime/context.js";
import { until } from "../../runtime/until.js";
import { type EventView, viewEvent } from "../../view/event.js";

const EVENTS_PAGE = 500;

/** From after the `seq` given, or else from now on, until `stop`. */
export async function passOnEvents(
  context: Context,
  listener: (event: EventView) => void,
  after: number | undefined,
  stop: AbortSignal,
): Promise<void> {
  const { store, lang } = context;
  let seen = after ?? (await store.read(lastEventSeq));
  const passOn = async (): Promise<boolean> => {
    const events = await store.read((db) => readEvents(db, { after: seen, limit: EVENTS_PAGE }));
    for (const event of events) listener(viewEvent(event, lang));
    seen = events.at(-1)?.seq ?? seen;
    return events.length === EVENTS_PAGE && passOn();
  };
  await until(context, passOn, Number.POSITIVE_INFINITY, stop);
  // What was committed just before the end.
  await passOn().catch((error: unknown) => report(context, error));
}
