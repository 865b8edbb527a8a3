// The records that guests read. This is the one place where customers are kept apart: the tables are known to this file
// alone, every query on them goes through a Partition, and a Partition cannot be had without saying who asks.
// On PostgreSQL, row-level security hides every other owner's rows as well.

import type { Kysely } from "kysely";
import type { JsonObject } from "../base/json.js";
import { actFor } from "../store/flavour.js";
import type { Db } from "../store/schema.js";
import { checkCustomer, mayWorkFor } from "./queries.js";

interface DataTables {
  collections: { owner: string; collection: string; revision: string; count: number; updatedAtMs: number };
  records: { owner: string; collection: string; position: number; sizeBytes: number; body: string };
}

/** No customer's id is empty. */
const PUBLIC = "";
const INSERT_BATCH = 500;
const MAX_PAGE_BYTES = 4_000_000;

export interface Collection {
  /** Null for a public one. */
  customerId: string | null;
  name: string;
  /** New with each `put`, so that a reader can tell that its pages no longer belong together. */
  revision: string;
  count: number;
  updatedAtMs: number;
}

/** A peer at work on a task, and that task's customer. */
export interface Reader {
  peerId: string;
  customerId: string | null;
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
    return new Partition(db, customerId === null ? null : await checkCustomer(db, customerId));
  }

  /** Null unless it is the public partition, or that of the task's own customer while the peer is bound to them. */
  static async forReader(db: Db, reader: Reader, wanted: string | null): Promise<ReadablePartition | null> {
    const allowed = wanted === null || (wanted === reader.customerId && (await mayWorkFor(db, reader.peerId, wanted)));
    return allowed ? new Partition(db, wanted) : null;
  }

  async list(filter: { collection?: string } = {}): Promise<Collection[]> {
    const place = await this.#own(filter);
    const rows = await this.#db
      .selectFrom("collections")
      .selectAll()
      .where((row) => row.and(place))
      .orderBy("collection")
      .execute();
    return rows.map(({ owner, collection, ...rest }) => ({ customerId: owner || null, name: collection, ...rest }));
  }

  async find(collection: string): Promise<Collection | null> {
    return (await this.list({ collection }))[0] ?? null;
  }

  /** Up to `limit` records from position `from` on. Large records make a shorter page, but never an empty one. */
  async page(collection: string, from: number, limit: number): Promise<JsonObject[]> {
    const place = await this.#own({ collection });
    const records = this.#db
      .selectFrom("records")
      .where((row) => row.and(place))
      .where("position", ">=", from)
      .orderBy("position");
    let totalBytes = 0;
    const fitting = (await records.select("sizeBytes").limit(limit).execute()).filter(({ sizeBytes }) => {
      totalBytes += sizeBytes;
      return totalBytes <= MAX_PAGE_BYTES;
    });
    const rows = await records.select("body").limit(Math.max(fitting.length, 1)).execute();
    return rows.map(({ body }) => JSON.parse(body) as JsonObject);
  }

  /** Makes a collection, or replaces it whole. */
  async put(collection: string, records: JsonObject[], revision: string, updatedAtMs: number): Promise<void> {
    await this.remove(collection);
    const place = await this.#own({ collection });
    await this.#db
      .insertInto("collections")
      .values({ ...place, revision, count: records.length, updatedAtMs })
      .execute();
    for (let start = 0; start < records.length; start += INSERT_BATCH) {
      const rows = records.slice(start, start + INSERT_BATCH).map((record, index) => {
        const body = JSON.stringify(record);
        return { ...place, position: start + index, sizeBytes: Buffer.byteLength(body), body };
      });
      await this.#db.insertInto("records").values(rows).execute();
    }
  }

  async remove(collection: string): Promise<void> {
    const place = await this.#own({ collection });
    for (const table of ["collections", "records"] as const) {
      await this.#db
        .deleteFrom(table)
        .where((row) => row.and(place))
        .execute();
    }
  }

  async #own<Filter extends { collection?: string }>(filter: Filter): Promise<Filter & { owner: string }> {
    await actFor(this.#db, this.#owner);
    return { ...filter, owner: this.#owner };
  }
}

/** All that a reader may read. */
export async function collectionsFor(db: Db, reader: Reader): Promise<Collection[]> {
  const collections: Collection[] = [];
  for (const customerId of new Set([null, reader.customerId])) {
    collections.push(...((await (await Partition.forReader(db, reader, customerId))?.list()) ?? []));
  }
  return collections;
}
