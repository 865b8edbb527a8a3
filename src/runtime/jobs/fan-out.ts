// Reads the feed once for all webhooks, and queues a delivery for each that wants an event.

import type { Lang } from "../../catalogue/phrase.js";
import { type FanOut, queueDeliveries } from "../../engine/webhook/deliveries.js";
import { describeEvent } from "../../engine/webhook/payloads.js";
import { lastEventSeq, readEvents } from "../../feed/queries.js";
import type { FeedEvent } from "../../feed/types.js";
import { isForCustomers, matches } from "../../feed/webhook/events.js";
import { fannedOut, listWebhooks, notesWanted, subscriptions, wants } from "../../feed/webhook/queries.js";
import { NOTICES, type Payload, type Webhook } from "../../feed/webhook/types.js";
import type { Db } from "../../store/schema.js";
import type { Context } from "../context.js";
import { noticeOf, payloadOf } from "./notices.js";
import type { Done } from "./worker.js";

const EVENTS_AT_ONCE = 50;

type WebhooksOf = (customerId: string | null) => Promise<Webhook[]>;

async function payloadsOf(db: Db, event: FeedEvent, webhooksOf: WebhooksOf, lang: Lang): Promise<[Webhook, Payload][]> {
  const { name } = event.note;
  const found: [Webhook, Payload][] = [];
  const owners = (await webhooksOf(null)).filter(({ events }) => wants(events, name));
  const ofNotices = owners.find(({ id }) => id === NOTICES);
  const notice = ofNotices && (await noticeOf(db, event, lang));
  // A notice that the notices' own webhook is failing could arrive there only once it was no longer true.
  if (ofNotices && notice && notice.data.webhookId !== NOTICES) found.push([ofNotices, payloadOf(notice)]);
  const described = matches((await subscriptions.read(db)) ?? [], name) && (await describeEvent(db, event));
  if (!described) return found;
  const { customerId, toOwner, toCustomer } = described;
  for (const webhook of owners) if (webhook !== ofNotices) found.push([webhook, toOwner]);
  for (const webhook of customerId !== null && isForCustomers(name) ? await webhooksOf(customerId) : [])
    if (matches(webhook.events, name)) found.push([webhook, toCustomer]);
  return found;
}

async function readOn(db: Db, lang: Lang): Promise<(FanOut & { isBehind: boolean }) | null> {
  const [cursor, names] = [await fannedOut.peek(db), notesWanted((await subscriptions.read(db)) ?? [])];
  if (!cursor || names.length === 0) return null;
  const { after } = cursor;
  const events = await readEvents(db, { after, names, limit: EVENTS_AT_ONCE });
  if (events.length === 0) return null;
  const known = new Map<string | null, Webhook[]>();
  const webhooksOf: WebhooksOf = async (customerId) => {
    const webhooks = known.get(customerId) ?? (await listWebhooks(db, { customerId }));
    known.set(customerId, webhooks);
    return webhooks;
  };
  const payloads: FanOut["payloads"] = new Map();
  for (const event of events)
    for (const [{ id }, payload] of await payloadsOf(db, event, webhooksOf, lang))
      payloads.set(id, [...(payloads.get(id) ?? []), { ...payload, seq: event.seq }]);
  const lastOfPage = events[EVENTS_AT_ONCE - 1];
  return { after, upTo: lastOfPage?.seq ?? (await lastEventSeq(db)), payloads, isBehind: lastOfPage !== undefined };
}

export async function fanOut({ store, engine, world, lang }: Context): Promise<Done> {
  const read = await store.read((db) => readOn(db, lang));
  if (!read) return {};
  await engine.runConcurrently(queueDeliveries, read);
  return read.isBehind ? { againAtMs: world.nowMs() } : {};
}
