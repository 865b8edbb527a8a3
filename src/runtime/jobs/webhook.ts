// Posts one webhook's deliveries. Each webhook has a job of its own, so one that is down holds up no other.

import { fail } from "../../base/error.js";
import { noteAttempts, noteTest } from "../../engine/webhook/deliveries.js";
import { secretNameOf } from "../../engine/webhook/webhooks.js";
import { findWebhook, listPending } from "../../feed/webhook/queries.js";
import { newDelivery } from "../../feed/webhook/rules.js";
import type { Attempt, Delivery, Endpoint, Payload, Webhook } from "../../feed/webhook/types.js";
import type { Context } from "../context.js";
import type { Done } from "./worker.js";

/** A job ends after this many, and so makes way for others. */
const PAGE = 64;
/** Deliveries go one at a time and in order. Only a webhook that is well, and a whole page behind, gets more at once. */
const WHEN_BEHIND = 8;

/** Null once the webhook has been removed. */
async function endpointOf({ store, vault }: Context, id: string): Promise<Endpoint | null> {
  return JSON.parse((await store.read((db) => vault.read(db, secretNameOf(id)))) ?? "null");
}

async function post(
  { notify, world }: Context,
  { addedBy }: Webhook,
  endpoint: Endpoint,
  { messageId, body }: Delivery,
  signal: AbortSignal,
): Promise<Attempt> {
  const call = { ...endpoint, messageId, body, isPublicOnly: addedBy === "customer" };
  const handoff = await notify({ way: "webhook", call }, signal);
  const ended = { atMs: world.nowMs(), httpStatus: handoff.response?.status ?? null };
  if (handoff.outcome === "sent") return { ...ended, problem: null };
  return { ...ended, problem: handoff.problem, retryAtMs: handoff.retryAtMs };
}

/** Gives the webhook as it then stands. A post that `cutOff` has ended counts for nothing. */
async function postAll(
  context: Context,
  webhook: Webhook,
  deliveries: Delivery[],
  cutOff: AbortSignal,
): Promise<Webhook | null> {
  const endpoint = await endpointOf(context, webhook.id);
  if (!endpoint) return null;
  const attempts = new Map<string, Attempt>();
  const postOne = async (delivery: Delivery): Promise<void> => {
    const attempt = await post(context, webhook, endpoint, delivery, cutOff);
    if (attempt.httpStatus !== null || !cutOff.aborted) attempts.set(delivery.id, attempt);
  };
  await Promise.all(deliveries.map(postOne));
  return attempts.size === 0 ? webhook : context.engine.runConcurrently(noteAttempts, webhook.id, attempts);
}

/** After `stop` it starts no further post, and `cutOff` ends those under way. */
export async function postDue(context: Context, id: string, stop: AbortSignal, cutOff: AbortSignal): Promise<Done> {
  const { store, world } = context;
  const [found, page] = await store.read(
    async (db) => [await findWebhook(db, id), await listPending(db, id, PAGE)] as const,
  );
  const due = page.filter(({ dueAtMs }) => dueAtMs !== null && dueAtMs <= world.nowMs());
  const width = due.length === PAGE ? WHEN_BEHIND : 1;
  const mayPost = ({ status, restsUntilMs }: Webhook): boolean =>
    status !== "disabled" && restsUntilMs <= world.nowMs() && !stop.aborted && !cutOff.aborted;
  let webhook = found;
  while (webhook && due.length > 0 && mayPost(webhook))
    webhook = await postAll(context, webhook, due.splice(0, webhook.status === "ok" ? width : 1), cutOff);
  const [next] = await store.read((db) => listPending(db, id, 1));
  if (!webhook || !next) return {};
  return { againAtMs: Math.max(next.dueAtMs ?? 0, webhook.restsUntilMs), stalled: stop.aborted || cutOff.aborted };
}

/** Posts at once, whatever state the webhook is in, and logs how that went. */
export async function postTest(
  context: Context,
  webhook: Webhook,
  payload: Payload,
  signal: AbortSignal,
): Promise<Delivery> {
  const { engine, world } = context;
  const test = newDelivery(webhook, payload, world.newId(), world.nowMs());
  const endpoint = (await endpointOf(context, webhook.id)) ?? fail("webhook_unknown", { id: webhook.id });
  return engine.run(noteTest, test, await post(context, webhook, endpoint, test, signal));
}
