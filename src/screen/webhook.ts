import type { DeliveryView, WebhookTest, WebhookView } from "../view/shapes/index.js";
import { explained, facts, list, localTime, paragraphs, shortId } from "./layout.js";
import type { Wording } from "./wording.js";

export function webhookFacts(words: Wording, webhook: WebhookView): string {
  const shown = facts(words, {
    id: webhook.id,
    webhookServer: webhook.origin,
    customer: webhook.customerId,
    webhookAddedBy: webhook.addedBy === "customer" ? words.say("webhookByCustomer") : null,
    webhookEvents: webhook.events.join(", "),
    status: words.say(`webhook_${webhook.status}`),
    webhookFailingSince: webhook.failingSince && localTime(webhook.failingSince),
    deliveriesPending: webhook.pending || null,
    deliveriesFailed: webhook.failed || null,
  });
  const advice = webhook.status === "disabled" && words.say("webhookEnableIt", { id: shortId(webhook.id) });
  return paragraphs(shown, explained(webhook.problem), advice);
}

export function webhookList(words: Wording, webhooks: WebhookView[]): string {
  const rows = webhooks.map(({ id, origin, customerId, status, pending, failed, events }) => ({
    id: shortId(id),
    webhookServer: origin,
    customer: customerId,
    status: words.say(`webhook_${status}`),
    deliveriesPending: pending,
    deliveriesFailed: failed,
    webhookEvents: events.join(", "),
  }));
  return list(words, rows) || words.say("noWebhooks");
}

export function deliveryList(words: Wording, deliveries: DeliveryView[]): string {
  const rows = deliveries.map(({ id, time, type, status, attempts, nextAttemptAt, httpStatus, problem }) => ({
    id: shortId(id),
    time: localTime(time),
    type,
    status: words.say(`delivery_${status}`),
    deliveryAttempts: attempts,
    deliveryNext: nextAttemptAt && localTime(nextAttemptAt),
    details: problem?.message ?? (httpStatus && `HTTP ${httpStatus}`),
  }));
  return list(words, rows) || words.say("noDeliveries");
}

export function webhookTested(words: Wording, { httpStatus, problem }: WebhookTest): string {
  return problem ? explained(problem) : words.say("webhookTestPassed", { status: httpStatus ?? "" });
}
