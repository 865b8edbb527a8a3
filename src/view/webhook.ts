// A webhook and its deliveries, as the owner or the customer that added it sees them.

import { iso, isoOrNull } from "../base/time.js";
import { countDeliveries } from "../feed/webhook/queries.js";
import type { Delivery, Webhook } from "../feed/webhook/types.js";
import type { Db } from "../store/schema.js";
import { explainTo, type Reader } from "./reader.js";
import type { DeliveryView, WebhookView } from "./shapes/index.js";

export async function viewWebhook(db: Db, webhook: Webhook, reader: Reader): Promise<WebhookView> {
  const { id, origin, customerId, addedBy, events, status, outage } = webhook;
  return {
    id,
    origin,
    customerId,
    addedBy,
    events,
    status,
    failingSince: outage && iso(outage.sinceMs),
    problem: outage && explainTo(reader, outage.problem),
    pending: await countDeliveries(db, { webhookId: id, status: "pending" }),
    failed: await countDeliveries(db, { webhookId: id, status: "failed" }),
    createdAt: iso(webhook.createdAtMs),
  };
}

export function viewDelivery(delivery: Delivery, { restsUntilMs }: Webhook, reader: Reader): DeliveryView {
  const { id, messageId, type, status, attempts, dueAtMs, latest } = delivery;
  return {
    id,
    messageId,
    type,
    time: iso(delivery.atMs),
    status,
    attempts,
    lastAttemptAt: isoOrNull(latest?.atMs ?? null),
    nextAttemptAt: dueAtMs === null ? null : iso(Math.max(dueAtMs, restsUntilMs)),
    httpStatus: latest?.httpStatus ?? null,
    problem: latest?.problem ? explainTo(reader, latest.problem) : null,
    payload: JSON.parse(delivery.body),
  };
}
