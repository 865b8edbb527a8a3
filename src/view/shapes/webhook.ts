// Webhooks and their deliveries.

import type { z } from "zod";
import type { Delivery, Webhook } from "../../feed/webhook/types.js";
import {
  component,
  flag,
  jsonObject,
  loose,
  maybeExplanation,
  maybeNumber,
  maybeText,
  number,
  object,
  text,
  texts,
  time,
} from "./common.js";

export type WebhookView = z.infer<typeof webhook>;
export const webhook = component("Webhook", {
  id: text,
  /** The rest of its URL is never shown, since it may hold a key. */
  origin: text,
  /** It gets only this customer's events. */
  customerId: maybeText,
  addedBy: loose<Webhook["addedBy"]>(),
  /** Types, and groups such as `task.*`. The webhook of the owner's notices has `notices`. */
  events: texts,
  status: loose<Webhook["status"]>(),
  failingSince: time.nullable(),
  /** Why its latest post failed, unless one has gone through since. */
  problem: maybeExplanation,
  /** How many deliveries in its log have each of these statuses. */
  pending: number,
  failed: number,
  createdAt: time,
});

export const addedWebhook = object({ ...webhook.shape, secret: text });

export type DeliveryView = z.infer<typeof delivery>;
export const delivery = component("WebhookDelivery", {
  id: text,
  /** The `webhook-id` header, which is the same in each attempt. */
  messageId: text,
  type: text,
  /** The event's. */
  time,
  status: loose<Delivery["status"]>(),
  attempts: number,
  lastAttemptAt: time.nullable(),
  nextAttemptAt: time.nullable(),
  /** Of the last attempt. It is null if no answer came. */
  httpStatus: maybeNumber,
  problem: maybeExplanation,
  /** The body that is posted. */
  payload: jsonObject,
});

export type WebhookTest = z.infer<typeof webhookTest>;
export const webhookTest = object({ ok: flag, ...delivery.shape });

export const resentDeliveries = object({ resent: number });
