// Webhooks: where events are posted, and the log of what was.

import { z } from "zod";
import { oneOf, only } from "../../base/arguments.js";
import { fail, NodeError, problem } from "../../base/error.js";
import { checkId, isHttpUrl } from "../../base/names.js";
import { checkCustomer } from "../../customer/queries.js";
import { addWebhook, removeWebhook } from "../../engine/webhook/webhooks.js";
import { eventGroups, eventTypes } from "../../feed/webhook/events.js";
import { listDeliveries, listWebhooks, placeOf, type WebhookFilter } from "../../feed/webhook/queries.js";
import { newSecret } from "../../feed/webhook/rules.js";
import { DELIVERY_STATUSES, NOTICES, type Payload, type Webhook } from "../../feed/webhook/types.js";
import { type Context, confined } from "../../runtime/context.js";
import { readIdentity } from "../../settings/queries.js";
import type { Db } from "../../store/schema.js";
import { viewDelivery, viewWebhook } from "../../view/webhook.js";
import { flag, ofCustomer, optionalText, PAGING, text, texts, yesOrNo } from "../fields.js";
import { operation } from "../operation.js";
import { confirmOwner } from "../owner.js";
import { pageOf } from "../paging.js";
import { testNotice } from "../setup/notices.js";

/**
 * A customer's token reaches only what such a token has added. One that the owner has added for that customer may lead
 * to an inner server, which the customer must neither learn of nor post to.
 */
function reachOf({ customerId }: Context): WebhookFilter {
  return customerId === null ? {} : { customerId, addedBy: "customer" };
}

async function resolveWebhook(context: Context, db: Db, id: string): Promise<Webhook> {
  const found = await listWebhooks(db, { ...reachOf(context), idPrefix: checkId(id) }, 2);
  return only(found, id, () => fail("webhook_unknown", { id }));
}

/** By a prefix of its id, or by the `webhook-id` that the receiver has logged. */
async function resolveDelivery(db: Db, { id: webhookId }: Webhook, id: string): Promise<string> {
  const wanted = checkId(id).startsWith("msg_") ? { messageId: id } : { idPrefix: id };
  const found = await listDeliveries(db, { webhookId, ...wanted }, 2);
  return only(found, id, () => fail("webhook_delivery_unknown", { id })).id;
}

/** This only spares the caller a webhook that could never work. What a name leads to is judged at each connection. */
async function checkPublic(url: string): Promise<void> {
  const { addressIn, isInnerName, isPlainlyPrivate } = await import("../../base/net/address.js");
  if (addressIn(url) === null ? isInnerName(new URL(url).hostname) : isPlainlyPrivate(url)) fail("webhook_not_public");
}

function filtersOf(given: string[], isOfCustomer: boolean): string[] {
  const groups = eventGroups(isOfCustomer);
  const known = [...groups, ...eventTypes(isOfCustomer)];
  return given.length === 0 ? groups : [...new Set(given.map((each) => oneOf("events", each, known)))];
}

async function testPayload(context: Context, { id, customerId }: Webhook): Promise<Payload> {
  if (id === NOTICES) return (await import("../../runtime/jobs/notices.js")).payloadOf(testNotice(context));
  const { agentId } = await context.store.read(readIdentity);
  return { type: "webhook.test", atMs: context.world.nowMs(), data: { agentId, webhookId: id, customerId } };
}

export const webhookOperations = {
  /** From now on, events are posted to this URL. The `secret` that signs them cannot be shown again. */
  "webhooks.add": operation({
    help: "webhookAdd",
    input: {
      url: text,
      /** It gets this customer's events, and no others. */
      customer: flag("--customer <customer>", "webhookCustomer"),
      /** Types such as `run.completed`, or groups such as `task.*`. The default is all. */
      events: flag("--event <event>", "webhookEvent", texts),
    },
    args: ["url"],
    forCustomers: true,
    async run(context, { url, events: given = [], ...options }) {
      const customer = confined(context, options.customer);
      if (!isHttpUrl(url)) throw new NodeError({ ...problem("url_invalid"), advice: problem("webhook_url_form") });
      const [events, secret] = [filtersOf(given, customer !== undefined), newSecret()];
      const addedBy = context.customerId === null ? "owner" : "customer";
      await (addedBy === "owner" ? confirmOwner(context, "webhook add") : checkPublic(url));
      return context.engine.run(async (unit) => {
        const customerId = customer === undefined ? null : await checkCustomer(unit.db, customer);
        const webhook = await addWebhook(unit, { url, secret }, { customerId, addedBy, events });
        return { ...(await viewWebhook(unit.db, webhook, context)), secret };
      });
    },
    output: ({ addedWebhook }) => addedWebhook,
    http: { route: "POST /webhooks", id: "addWebhook", status: 201 },
    cli: {
      usage: "webhook add <url>",
      examples: [
        "https://crm.example.test/hook",
        "https://acme.example.test/hook --customer acme --event run.completed",
      ],
      show: (added, screens, wording) => [
        screens.webhookFacts(wording, added),
        wording.say("webhookSecret", { secret: added.secret }),
      ],
    },
  }),

  /** Newest first. The webhook of the owner's notices has the id `notices`. */
  "webhooks.list": operation({
    help: "webhookList",
    input: { customer: ofCustomer, ...PAGING },
    forCustomers: true,
    run: (context, options) =>
      context.store.read(async (db) => {
        const customer = confined(context, options.customer);
        const customerId = customer === undefined ? undefined : await checkCustomer(db, customer);
        return pageOf(
          options,
          (limit, before) => listWebhooks(db, { customerId, ...reachOf(context), before }, limit),
          ({ id }) => placeOf(db, "webhooks", id),
          (webhook) => viewWebhook(db, webhook, context),
        );
      }),
    output: ({ page, webhook }) => page(webhook),
    http: { route: "GET /webhooks", id: "listWebhooks" },
    cli: { usage: "webhook list", show: "webhookList" },
  }),

  /** By its id or a unique prefix. */
  "webhooks.show": operation({
    help: "webhookShow",
    input: { id: text },
    args: ["id"],
    forCustomers: true,
    run: (context, { id }) =>
      context.store.read(async (db) => viewWebhook(db, await resolveWebhook(context, db, id), context)),
    output: ({ webhook }) => webhook,
    http: { route: "GET /webhooks/{id}", id: "showWebhook" },
    cli: { usage: "webhook show <id>", examples: ["5e2a"], show: "webhookFacts" },
  }),

  /** Posts a `webhook.test` now, once. If that passes, a disabled webhook is enabled again, and what is pending goes. */
  "webhooks.test": operation({
    help: "webhookTest",
    input: { id: text },
    args: ["id"],
    forCustomers: true,
    effect: "idempotent",
    async run(context, { id }) {
      const webhook = await context.store.read((db) => resolveWebhook(context, db, id));
      const { postTest } = await import("../../runtime/jobs/webhook.js");
      const payload = await testPayload(context, webhook);
      const tried = await context.lifetime.run((stop) =>
        postTest({ ...context, store: context.root.store }, webhook, payload, stop),
      );
      return { ok: tried.status === "delivered", ...viewDelivery(tried, webhook, context) };
    },
    output: ({ webhookTest }) => webhookTest,
    http: { route: "POST /webhooks/{id}/test", id: "testWebhook" },
    cli: { usage: "webhook test <id>", examples: ["5e2a"], sends: true, show: "webhookTested" },
  }),

  /** Its log, newest first. An entry is kept for 30 days. */
  "webhooks.deliveries": operation({
    help: "webhookDeliveries",
    input: {
      id: text,
      status: flag("--status <status>", "deliveryStatus", z.enum(DELIVERY_STATUSES).optional()),
      ...PAGING,
    },
    args: ["id"],
    forCustomers: true,
    run: (context, { id, status, ...options }) =>
      context.store.read(async (db) => {
        const webhook = await resolveWebhook(context, db, id);
        return pageOf(
          options,
          (limit, before) => listDeliveries(db, { webhookId: webhook.id, status, before }, limit),
          (delivery) => placeOf(db, "deliveries", delivery.id),
          (delivery) => viewDelivery(delivery, webhook, context),
        );
      }),
    output: ({ page, delivery }) => page(delivery),
    http: { route: "GET /webhooks/{id}/deliveries", id: "listWebhookDeliveries" },
    cli: { usage: "webhook deliveries <id>", examples: ["5e2a --status failed"], show: "deliveryList" },
  }),

  /** Queues one `delivery` again, or with `failed` all that have failed. Each keeps its body and its `webhook-id`. */
  "webhooks.resend": operation({
    help: "webhookResend",
    input: {
      id: text,
      delivery: optionalText.describe("Its id, a unique prefix of that, or its webhook-id."),
      failed: flag("--failed", "resendFailed", yesOrNo),
    },
    args: ["id"],
    needsOptions: true,
    forCustomers: true,
    async run(context, { id, delivery, failed = false }) {
      if (failed === (delivery !== undefined)) fail("webhook_resend_unclear");
      const { resend } = await import("../../engine/webhook/deliveries.js");
      return context.engine.run(async (unit) => {
        const webhook = await resolveWebhook(context, unit.db, id);
        const one = delivery === undefined ? null : await resolveDelivery(unit.db, webhook, delivery);
        return { resent: await resend(unit, webhook, one) };
      });
    },
    output: ({ resentDeliveries }) => resentDeliveries,
    http: { route: "POST /webhooks/{id}/resend", id: "resendWebhookDeliveries" },
    cli: {
      usage: "webhook resend <id> [delivery]",
      examples: ["5e2a 81c4", "5e2a --failed"],
      sends: true,
      show: ({ resent }, _screens, wording) => wording.say("deliveriesResent", { count: resent }),
    },
  }),

  /** Its log goes with it, and what is pending is never posted. */
  "webhooks.remove": operation({
    help: "webhookRemove",
    input: { id: text },
    args: ["id"],
    forCustomers: true,
    async run(context, { id }) {
      const found = await context.store.read((db) => resolveWebhook(context, db, id));
      // As with `notify set`: an agent must not be able to keep the owner from hearing what it does.
      if (found.id === NOTICES) await confirmOwner(context, "webhook remove");
      return context.engine.run(async (unit) => {
        const webhook = await resolveWebhook(context, unit.db, found.id);
        const shown = await viewWebhook(unit.db, webhook, context);
        await removeWebhook(unit, webhook);
        return shown;
      });
    },
    output: ({ webhook }) => webhook,
    http: { route: "DELETE /webhooks/{id}", id: "removeWebhook" },
    cli: {
      usage: "webhook remove <id>",
      examples: ["5e2a"],
      show: ({ id }, _screens, wording) => wording.say("removed", { name: id }),
    },
  }),
};
