// Webhooks, their deliveries, and how far they have read the feed.

import type { Selectable } from "kysely";
import { lock } from "../../store/concurrent.js";
import { fact, lockedFact } from "../../store/facts.js";
import { atMost, batchInserter, prepared } from "../../store/prepared.js";
import type { Db, Tables } from "../../store/schema.js";
import { countRows, startsWith } from "../../store/store.js";
import { NOTICE_TYPES } from "../notices.js";
import type { Note } from "../types.js";
import { EVENT_TYPES, matches } from "./events.js";
import { type Delivery, NOTICES, type Webhook } from "./types.js";

const CHANGED_PAGE = 1000;

/** The subject of the `notify` job that reads the feed for all webhooks. */
export const FAN_OUT = "webhook";

/** The last event that has been made into deliveries. */
export const fannedOut = lockedFact<{ after: number }>(`notices:${FAN_OUT}`);

/** The filters of all webhooks together. It is cached, so an event that none wants costs no query. */
export const subscriptions = fact<string[]>("subscriptions");

export function wants(filters: readonly string[], noteName: string): boolean {
  return matches(filters, noteName) || (filters.includes(NOTICES) && noteName in NOTICE_TYPES);
}

export function notesWanted(filters: readonly string[]): Note["name"][] {
  return Object.keys({ ...NOTICE_TYPES, ...EVENT_TYPES }).filter((name): name is Note["name"] => wants(filters, name));
}

/** Its place in the order of a list. */
export async function placeOf(db: Db, table: "webhooks" | "deliveries", id: string): Promise<number> {
  return (await db.selectFrom(table).select("seq").where("id", "=", id).executeTakeFirstOrThrow()).seq;
}

export interface WebhookFilter extends Partial<Pick<Webhook, "id" | "status" | "customerId" | "addedBy">> {
  idPrefix?: string;
  before?: number;
}

const selectWebhooks = prepared(
  (db, { idPrefix, before, customerId, limit, ...equal }: WebhookFilter & { limit: number | undefined }) => {
    let query = db.selectFrom("webhooks").where((row) => row.and(equal));
    if (customerId !== undefined) query = query.where("customerId", customerId === null ? "is" : "=", customerId);
    if (idPrefix !== undefined) query = query.where(startsWith("id", idPrefix));
    if (before !== undefined) query = query.where("seq", "<", before);
    const ordered = query.select(["id", "status", "customerId", "addedBy", "record"]).orderBy("seq", "desc");
    return limit === undefined ? ordered : ordered.limit(atMost(limit));
  },
);

/** Newest first. */
export async function listWebhooks(db: Db, filter: WebhookFilter, limit?: number): Promise<Webhook[]> {
  const rows = await selectWebhooks(db, { ...filter, limit });
  return rows.map(({ record, ...columns }) => ({ ...columns, ...JSON.parse(record) }));
}

export async function findWebhook(db: Db, id: string): Promise<Webhook | null> {
  return (await listWebhooks(db, { id }))[0] ?? null;
}

/** Its lock also covers the deliveries that it has already. */
export async function lockWebhook(db: Db, id: string): Promise<Webhook | null> {
  return (await Promise.all([lock(db, `webhook ${id}`), findWebhook(db, id)]))[1];
}

export async function saveWebhook(tx: Db, { id, status, customerId, addedBy, ...rest }: Webhook): Promise<void> {
  const record = JSON.stringify(rest);
  await tx
    .insertInto("webhooks")
    .values({ id, status, customerId, addedBy, record })
    .onConflict((conflict) => conflict.column("id").doUpdateSet({ status, record }))
    .execute();
}

export async function deleteWebhook(tx: Db, id: string): Promise<void> {
  await tx.deleteFrom("deliveries").where("webhookId", "=", id).execute();
  await tx.deleteFrom("webhooks").where("id", "=", id).execute();
}

function deliveryOf({ seq: _seq, latest, ...columns }: Selectable<Tables["deliveries"]>): Delivery {
  return { ...columns, latest: latest === null ? null : JSON.parse(latest) } as Delivery;
}

const latestOf = ({ latest }: Delivery): string | null => latest && JSON.stringify(latest);
const insertDeliveries = batchInserter("deliveries");

export function addDeliveries(tx: Db, deliveries: Delivery[]): Promise<void> {
  return insertDeliveries(
    tx,
    deliveries.map((each) => ({ ...each, latest: latestOf(each) })),
  );
}

type Progress = Pick<Tables["deliveries"], "id" | "status" | "dueAtMs" | "attempts" | "failures" | "latest">;

const updateDelivery = prepared((tx, { id, ...changes }: Progress) =>
  tx.updateTable("deliveries").set(changes).where("id", "=", id),
);

export async function saveProgress(tx: Db, delivery: Delivery): Promise<void> {
  const { id, status, dueAtMs, attempts, failures } = delivery;
  await updateDelivery(tx, { id, status, dueAtMs, attempts, failures, latest: latestOf(delivery) });
}

export interface DeliveryFilter extends Partial<Pick<Delivery, "id" | "messageId" | "status">> {
  webhookId: string;
  idPrefix?: string;
  before?: number;
}

const selectDeliveries = prepared((db, { idPrefix, before, limit, ...equal }: DeliveryFilter & { limit: number }) => {
  let query = db.selectFrom("deliveries").where((row) => row.and(equal));
  if (idPrefix !== undefined) query = query.where(startsWith("id", idPrefix));
  if (before !== undefined) query = query.where("seq", "<", before);
  return query.selectAll().orderBy("seq", "desc").limit(atMost(limit));
});

/** Newest first. */
export async function listDeliveries(db: Db, filter: DeliveryFilter, limit: number): Promise<Delivery[]> {
  return (await selectDeliveries(db, { ...filter, limit })).map(deliveryOf);
}

/** A test that failed is nothing that the receiver has missed. */
const TESTS = ["webhook.test", "test"];

export function countDeliveries(db: Db, filter: Pick<Delivery, "webhookId" | "status">): Promise<number> {
  return countRows(
    db
      .selectFrom("deliveries")
      .where((row) => row.and(filter))
      .where("type", "not in", TESTS),
  );
}

const selectPending = prepared((db, { webhookId, limit }: { webhookId: string; limit: number }) =>
  db
    .selectFrom("deliveries")
    .selectAll()
    .where("webhookId", "=", webhookId)
    .where("dueAtMs", "is not", null)
    .orderBy("dueAtMs")
    .orderBy("seq")
    .limit(atMost(limit)),
);

/** The soonest due first. */
export async function listPending(db: Db, webhookId: string, limit: number): Promise<Delivery[]> {
  return (await selectPending(db, { webhookId, limit })).map(deliveryOf);
}

/** Gives how many it has changed. */
export async function changeDeliveries(
  tx: Db,
  filter: Pick<DeliveryFilter, "webhookId" | "id" | "status">,
  changes: Partial<Pick<Delivery, "status" | "dueAtMs" | "queuedAtMs" | "failures">>,
): Promise<number> {
  const all = tx.updateTable("deliveries").set(changes);
  const update = filter.status === "failed" ? all.where("type", "not in", TESTS) : all;
  return Number((await update.where((row) => row.and(filter)).executeTakeFirstOrThrow()).numUpdatedRows);
}

/** Erases what a page of old deliveries quotes. Gives false if none was left. */
export async function eraseQuotes(tx: Db, beforeMs: number): Promise<boolean> {
  const old = tx.selectFrom("deliveries").select("seq").where("bareBody", "is not", null).where("atMs", "<", beforeMs);
  const update = tx.updateTable("deliveries").set(({ ref }) => ({ body: ref("bareBody").$notNull(), bareBody: null }));
  return (await update.where("seq", "in", old.limit(CHANGED_PAGE)).executeTakeFirstOrThrow()).numUpdatedRows > 0;
}

/** Deletes a page of the log's old entries. Gives true if more may be left. */
export async function deleteOldDeliveries(tx: Db, beforeMs: number): Promise<boolean> {
  const old = tx.selectFrom("deliveries").select("seq").where("dueAtMs", "is", null).where("queuedAtMs", "<", beforeMs);
  const deletion = tx.deleteFrom("deliveries").where("seq", "in", old.limit(CHANGED_PAGE));
  return (await deletion.executeTakeFirstOrThrow()).numDeletedRows >= CHANGED_PAGE;
}
