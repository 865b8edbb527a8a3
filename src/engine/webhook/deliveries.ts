// A delivery's life: it is committed with its webhook's job before anything is posted, and each attempt is noted after.
// A kill in between has it posted again, under the same id. Queueing and noting run beside other transactions.

import { fail } from "../../base/error.js";
import {
  addDeliveries,
  changeDeliveries,
  fannedOut,
  findWebhook,
  listDeliveries,
  lockWebhook,
  saveProgress,
  saveWebhook,
} from "../../feed/webhook/queries.js";
import {
  concluded,
  deliveryAfter,
  HEALTHY,
  hasRecovered,
  newDelivery,
  reportOn,
  webhookAfter,
} from "../../feed/webhook/rules.js";
import { type Attempt, type Delivery, NOTICES, type Payload, type Webhook } from "../../feed/webhook/types.js";
import { requireExclusive } from "../../store/concurrent.js";
import { scheduleForgetting } from "../retention/sweep-job.js";
import type { UnitOfWork } from "../unit.js";
import { aboutWebhook, hurryDeliveries } from "./webhooks.js";

/** What a stretch of the feed has for the webhooks. */
export interface FanOut {
  after: number;
  upTo: number;
  /** By webhook, oldest first. */
  payloads: Map<string, (Payload & { seq: number })[]>;
}

/** It changes nothing if that stretch has been queued already. */
export async function queueDeliveries(unit: UnitOfWork, { after, upTo, payloads }: FanOut): Promise<void> {
  const { db, nowMs } = unit;
  if ((await fannedOut.read(db))?.after !== after) return;
  if (payloads.size > 0) await scheduleForgetting(unit);
  const deliveries: Delivery[] = [];
  for (const [id, ofOne] of payloads) {
    const webhook = await findWebhook(db, id);
    if (!webhook) continue;
    for (const payload of ofOne)
      if (payload.seq > webhook.after) deliveries.push(newDelivery(webhook, payload, unit.newId(), nowMs));
    if (webhook.status !== "disabled") await unit.putJob("webhook", id, Math.max(nowMs, webhook.restsUntilMs));
  }
  await addDeliveries(db, deliveries);
  await fannedOut.write(db, { after: upTo });
}

async function disable(unit: UnitOfWork, webhook: Webhook): Promise<void> {
  // A transaction beside this one could queue a delivery that nothing would ever end.
  requireExclusive(unit.db);
  await changeDeliveries(unit.db, { webhookId: webhook.id, status: "pending" }, { status: "failed", dueAtMs: null });
  await unit.audit("webhook_disabled", aboutWebhook(webhook));
}

/** Gives the webhook as it then stands, or null if it has been removed. `attempts` are by delivery. */
export async function noteAttempts(
  unit: UnitOfWork,
  webhookId: string,
  attempts: Map<string, Attempt>,
): Promise<Webhook | null> {
  const { db, nowMs } = unit;
  const before = await lockWebhook(db, webhookId);
  if (!before || before.status === "disabled") return before;
  const tried: Delivery[] = [];
  for (const [id, attempt] of attempts)
    for (const stored of await listDeliveries(db, { webhookId, id }, 1)) tried.push(deliveryAfter(stored, attempt));
  for (const delivery of tried) await saveProgress(db, delivery);
  const judged = webhookAfter(before, [...attempts.values()]);
  const hasLost = tried.some(({ status }) => status === "failed");
  const { webhook, trouble, isFinal } = reportOn(judged, hasLost, nowMs);
  if (webhook !== before) await saveWebhook(db, webhook);
  if (webhook.status === "disabled") await disable(unit, webhook);
  if (hasRecovered(before, webhook)) await hurryDeliveries(unit, webhookId);
  if (webhookId === NOTICES && webhook.outage && !before.outage)
    await unit.announce({ name: "notice_failed", trouble: webhook.outage.problem });
  if (trouble) await unit.announce({ name: isFinal ? "send_failed" : "send_delayed", trouble });
  return webhook;
}

/** Logs a test, which is never tried again. One that has passed ends an outage, and enables a disabled webhook. */
export async function noteTest(unit: UnitOfWork, test: Delivery, attempt: Attempt): Promise<Delivery> {
  const [webhook, tried] = [await findWebhook(unit.db, test.webhookId), concluded(test, attempt)];
  if (!webhook) return tried;
  await addDeliveries(unit.db, [tried]);
  await scheduleForgetting(unit);
  if (attempt.problem || webhook.status === "ok") return tried;
  await saveWebhook(unit.db, { ...webhook, ...HEALTHY });
  await hurryDeliveries(unit, webhook.id);
  if (webhook.status === "disabled") await unit.audit("webhook_enabled", aboutWebhook(webhook));
  return tried;
}

/** Queues one delivery again, or with no `id` all that have failed. Each has its three days anew. Gives how many. */
export async function resend(unit: UnitOfWork, webhook: Webhook, id: string | null): Promise<number> {
  const { db, nowMs } = unit;
  if (webhook.status === "disabled") fail("webhook_is_disabled", { id: webhook.id });
  const filter = { webhookId: webhook.id, ...(id === null ? ({ status: "failed" } as const) : { id }) };
  const count = await changeDeliveries(db, filter, {
    status: "pending",
    dueAtMs: nowMs,
    queuedAtMs: nowMs,
    failures: 0,
  });
  if (count === 0) return 0;
  await saveWebhook(db, { ...webhook, restsUntilMs: 0 });
  await unit.putJob("webhook", webhook.id, nowMs);
  await scheduleForgetting(unit);
  await unit.audit("webhook_resent", aboutWebhook(webhook, { delivery: id, count }));
  return count;
}
