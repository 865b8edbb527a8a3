// Adding and removing webhooks. The URL and the secret go into the vault.

import { fail } from "../../base/error.js";
import type { JsonObject } from "../../base/json/json.js";
import { lastEventSeq } from "../../feed/queries.js";
import {
  changeDeliveries,
  deleteWebhook,
  fannedOut,
  findWebhook,
  listWebhooks,
  saveWebhook,
  subscriptions,
} from "../../feed/webhook/queries.js";
import { HEALTHY } from "../../feed/webhook/rules.js";
import { type Endpoint, NOTICES, type Webhook } from "../../feed/webhook/types.js";
import type { SecretName } from "../../store/vault.js";
import { setNotices } from "../outbound/notices.js";
import type { AuditFields, UnitOfWork } from "../unit.js";

/** Of the node's own, of those that the owner adds for one customer, and of those that one customer adds. */
const MAX_WEBHOOKS = 20;

type Subscriber = Pick<Webhook, "customerId" | "addedBy" | "events">;

export function secretNameOf(id: string): SecretName {
  return id === NOTICES ? "webhook" : `webhook:${id}`;
}

/** The columns and details of its audit entries. A customer reads only of those that it has added. */
export function aboutWebhook({ id, origin, customerId, addedBy }: Webhook, more: JsonObject = {}): AuditFields {
  return {
    customerId: addedBy === "customer" ? customerId : null,
    details: { id, origin, ...(addedBy === "owner" && customerId !== null && { for_customer: customerId }), ...more },
  };
}

async function noteSubscriptions({ db }: UnitOfWork): Promise<void> {
  await subscriptions.write(db, [...new Set((await listWebhooks(db, {})).flatMap(({ events }) => events))]);
}

async function create(unit: UnitOfWork, id: string, url: string, subscriber: Subscriber): Promise<Webhook> {
  const { db, nowMs } = unit;
  const [after, { origin }] = [await lastEventSeq(db), new URL(url)];
  const webhook = { id, origin, ...subscriber, ...HEALTHY, after, createdAtMs: nowMs, lossReportedAtMs: null };
  // Nobody has read the feed while there was no webhook.
  if (!(await subscriptions.read(db))?.length) await fannedOut.write(db, { after });
  await saveWebhook(db, webhook);
  await noteSubscriptions(unit);
  return webhook;
}

export async function addWebhook(unit: UnitOfWork, endpoint: Endpoint, subscriber: Subscriber): Promise<Webhook> {
  const { customerId, addedBy, events } = subscriber;
  const others = (await listWebhooks(unit.db, { customerId, addedBy })).filter(({ id }) => id !== NOTICES);
  if (others.length >= MAX_WEBHOOKS) fail("webhooks_too_many", { most: MAX_WEBHOOKS });
  const webhook = await create(unit, unit.newId(), endpoint.url, subscriber);
  await unit.vault.write(unit.db, secretNameOf(webhook.id), JSON.stringify(endpoint));
  await unit.audit("webhook_added", aboutWebhook(webhook, { events }));
  return webhook;
}

/** Its log goes with it, and so does whatever has yet to be posted. */
async function drop(unit: UnitOfWork, id: string): Promise<void> {
  await deleteWebhook(unit.db, id);
  await unit.cancelJob("webhook", id);
  await noteSubscriptions(unit);
}

export async function removeWebhook(unit: UnitOfWork, webhook: Webhook): Promise<void> {
  if (webhook.id === NOTICES) return changeNotices(unit, { webhook: null });
  await drop(unit, webhook.id);
  await unit.vault.write(unit.db, secretNameOf(webhook.id), null);
  await unit.audit("webhook_removed", aboutWebhook(webhook));
}

/** Has all that is pending posted now. */
export async function hurryDeliveries(unit: UnitOfWork, webhookId: string): Promise<void> {
  await changeDeliveries(unit.db, { webhookId, status: "pending" }, { dueAtMs: unit.nowMs });
  await unit.putJob("webhook", webhookId, unit.nowMs);
}

/**
 * Sets the ways of notice, whose webhook is one like any other. Given another URL, that keeps its log, and what is
 * pending goes there.
 */
export async function changeNotices(unit: UnitOfWork, given: Parameters<typeof setNotices>[1]): Promise<void> {
  await setNotices(unit, given);
  if (given.webhook === undefined) return;
  const before = await findWebhook(unit.db, NOTICES);
  if (given.webhook === null) return before ? drop(unit, NOTICES) : undefined;
  const { url } = given.webhook;
  if (!before)
    return void (await create(unit, NOTICES, url, { customerId: null, addedBy: "owner", events: [NOTICES] }));
  await saveWebhook(unit.db, { ...before, ...HEALTHY, origin: new URL(url).origin });
  await hurryDeliveries(unit, NOTICES);
}
