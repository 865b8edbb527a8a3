// The records that guests read. This is the one place where customers are kept apart: the tables are known to this file
// alone, every query on them goes through a Partition, and a Partition cannot be had without saying who asks.
// On PostgreSQL, row-level security hides every other owner's rows as well.

import type { Kysely } from "kysely";
import { fail } from "../base/error.js";
import type { JsonObject } from "../base/json/json.js";
import { actFor } from "../store/connection.js";
import type { Db } from "../store/schema.js";
import { checkAccount, mayWorkFor } from "./queries.js";

interface DataTables {
  collections: { owner: string; collection: string; revision: string; count: number; updatedAtMs: number };
  records: { owner: string; collection: string; position: number; sizeBytes: number; body: string };
}

type Key = { owner: string; collection: string };

/** No customer's id is empty. */
const PUBLIC = "";
const INSERT_BATCH = 500;
/** What one transaction writes or deletes. */
export const BATCH = { records: 5000, bytes: 1_000_000 };
/** As a staged load's `updatedAtMs`, it marks that load as discarded: nobody will add to it or read it again. */
const DISCARDED = 0;
const MAX_PAGE_BYTES = 4_000_000;

export interface Collection {
  /** Null for a public one. */
  customerId: string | null;
  name: string;
  /** New with each `put`, so that a peer can tell that its pages no longer belong together. */
  revision: string;
  count: number;
  updatedAtMs: number;
}

/**
 * A staged load: records that are stored but not yet published. Until then it has a row in `collections` under a key
 * with a slash, which no name has.
 */
export interface StagedLoad {
  collection: string;
  revision: string;
}

function keyOf({ collection, revision }: StagedLoad): string {
  return `${collection}/${revision}`;
}

/** The first format had revisions of eight characters, and kept records under the name alone. */
function recordsKeyOf(load: StagedLoad): string {
  return load.revision.length === 8 ? load.collection : keyOf(load);
}

/** A peer at work on a task, and that task's customer. */
export interface PeerAtWork {
  peerId: string;
  customerId: string | null;
  /** It is a vendor on trial, which reads nothing. */
  isOnTrial?: boolean;
}

export type ReadablePartition = Pick<Partition, "list" | "find" | "page">;

/** One customer's collections, or the public ones. */
export class Partition {
  readonly #db: Kysely<DataTables>;
  readonly #owner: string;

  private constructor(db: Db, customerId: string | null) {
    this.#db = db as unknown as Kysely<DataTables>;
    this.#owner = customerId ?? PUBLIC;
  }

  static async forOwner(db: Db, customerId: string | null): Promise<Partition> {
    return new Partition(db, customerId === null ? null : await checkAccount(db, customerId));
  }

  /** Null unless it is the public partition, or that of the task's own customer while the peer is bound to them. */
  static async forPeer(db: Db, peer: PeerAtWork, wanted: string | null): Promise<ReadablePartition | null> {
    const allowed = wanted === null || (wanted === peer.customerId && (await mayWorkFor(db, peer.peerId, wanted)));
    return allowed && !peer.isOnTrial ? new Partition(db, wanted) : null;
  }

  async list(filter: { collection?: string } = {}): Promise<Collection[]> {
    const place = await this.#own(filter);
    const rows = await this.#db
      .selectFrom("collections")
      .selectAll()
      .where((row) => row.and(place))
      .where("collection", "not like", "%/%")
      .orderBy("collection")
      .execute();
    return rows.map(({ owner, collection, ...rest }) => ({ customerId: owner || null, name: collection, ...rest }));
  }

  async find(collection: string): Promise<Collection | null> {
    return (await this.list({ collection }))[0] ?? null;
  }

  /** Up to `limit` records from position `from` on. Large records make a shorter page, but never an empty one. */
  async page(collection: string, from: number, limit: number): Promise<JsonObject[]> {
    const found = await this.find(collection);
    if (!found) return [];
    const place = await this.#own({ collection: recordsKeyOf({ collection, revision: found.revision }) });
    const rows = await this.#db
      .selectFrom("records")
      .select("body")
      .where((row) => row.and(place))
      .where("position", ">=", from)
      .where("position", "<=", (await this.#lastFitting(place, from, limit, MAX_PAGE_BYTES)) ?? from)
      .orderBy("position")
      .execute();
    return rows.map(({ body }) => JSON.parse(body) as JsonObject);
  }

  async stage(load: StagedLoad, updatedAtMs: number): Promise<void> {
    const place = await this.#own({ collection: keyOf(load) });
    await this.#db
      .insertInto("collections")
      .values({ ...place, revision: load.revision, count: 0, updatedAtMs })
      .execute();
  }

  /** Adds records, as JSON text. */
  async append(load: StagedLoad, bodies: string[], updatedAtMs: number): Promise<void> {
    const place = await this.#own({ collection: keyOf(load) });
    const grown = await this.#db
      .updateTable("collections")
      .set((row) => ({ count: row("count", "+", bodies.length), updatedAtMs }))
      .where((row) => row.and(place))
      .where("updatedAtMs", "!=", DISCARDED)
      .returning("count")
      .executeTakeFirst();
    const first = (grown ?? fail("data_load_ended")).count - bodies.length;
    for (let start = 0; start < bodies.length; start += INSERT_BATCH) {
      const rows = bodies.slice(start, start + INSERT_BATCH).map((body, index) => ({
        ...place,
        position: first + start + index,
        sizeBytes: Buffer.byteLength(body),
        body,
      }));
      await this.#db.insertInto("records").values(rows).execute();
    }
  }

  /** Makes the staged load the collection, in place of any that there was. */
  async publish(load: StagedLoad, updatedAtMs: number): Promise<Collection> {
    const { collection } = load;
    await this.#retire(collection);
    await this.#change(keyOf(load), { collection, updatedAtMs });
    return (await this.find(collection)) ?? fail("data_load_ended");
  }

  /** It does nothing to a load that has been published. */
  discard(load: StagedLoad): Promise<void> {
    return this.#change(keyOf(load), { updatedAtMs: DISCARDED });
  }

  /** Discards the collection, and each load of it that is under way or has died. `clear` deletes their records. */
  async remove(collection: string): Promise<void> {
    await this.#retire(collection);
    for (const load of await this.#staged()) if (load.collection === collection) await this.discard(load);
  }

  async removeAll(): Promise<void> {
    for (const { name } of await this.list()) await this.#retire(name);
    for (const load of await this.#staged()) await this.discard(load);
  }

  /** Deletes a batch from a load that is discarded, or idle since `idleSinceMs`. Says what kind of load may be left. */
  async clear(idleSinceMs: number): Promise<"discarded" | "loading" | "nothing"> {
    const loads = await this.#staged();
    const load = loads.find(({ updatedAtMs }) => updatedAtMs <= Math.max(idleSinceMs, DISCARDED));
    if (!load) return loads.length > 0 ? "loading" : "nothing";
    await this.discard(load);
    const place = await this.#own({ collection: recordsKeyOf(load) });
    const last = await this.#lastFitting(place, 0, BATCH.records, BATCH.bytes);
    const deletion =
      last === undefined
        ? this.#db.deleteFrom("collections").where((row) => row.and({ ...place, collection: keyOf(load) }))
        : this.#db
            .deleteFrom("records")
            .where((row) => row.and(place))
            .where("position", "<=", last);
    await deletion.execute();
    return "discarded";
  }

  /** The position of the last record that fits, from `from` on. The first always does. */
  async #lastFitting(place: Key, from: number, limit: number, maxBytes: number): Promise<number | undefined> {
    const rows = await this.#db
      .selectFrom("records")
      .select(["position", "sizeBytes"])
      .where((row) => row.and(place))
      .where("position", ">=", from)
      .orderBy("position")
      .limit(limit)
      .execute();
    let totalBytes = 0;
    const fitting = rows.filter(({ sizeBytes }) => {
      totalBytes += sizeBytes;
      return totalBytes <= maxBytes;
    });
    return (fitting.at(-1) ?? rows[0])?.position;
  }

  /** The loads that are unpublished, or discarded. */
  async #staged(): Promise<(StagedLoad & { updatedAtMs: number })[]> {
    const { owner } = await this.#own({});
    const rows = await this.#db
      .selectFrom("collections")
      .selectAll()
      .where("owner", "=", owner)
      .where("collection", "like", "%/%")
      .execute();
    return rows.map((row) => ({ ...row, collection: row.collection.slice(0, row.collection.indexOf("/")) }));
  }

  async #retire(collection: string): Promise<void> {
    const { revision } = (await this.find(collection)) ?? {};
    if (revision)
      await this.#change(collection, { collection: keyOf({ collection, revision }), updatedAtMs: DISCARDED });
  }

  async #change(collection: string, changes: { collection?: string; updatedAtMs: number }): Promise<void> {
    const place = await this.#own({ collection });
    await this.#db
      .updateTable("collections")
      .set(changes)
      .where((row) => row.and(place))
      .execute();
  }

  async #own<Filter extends { collection?: string }>(filter: Filter): Promise<Filter & { owner: string }> {
    await actFor(this.#db, this.#owner);
    return { ...filter, owner: this.#owner };
  }
}

/** All the collections that the peer may read. */
export async function collectionsFor(db: Db, peer: PeerAtWork): Promise<Collection[]> {
  const collections: Collection[] = [];
  for (const customerId of new Set([null, peer.customerId])) {
    collections.push(...((await (await Partition.forPeer(db, peer, customerId))?.list()) ?? []));
  }
  return collections;
}
