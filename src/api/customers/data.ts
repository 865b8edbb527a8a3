import { type Limited, limitOf } from "../../base/arguments.js";
import { fail } from "../../base/error.js";
import { DEFAULT_JSON_LIMITS, type JsonObject } from "../../base/json.js";
import { checkLabel } from "../../base/names.js";
import { iso } from "../../base/time.js";
import { type Collection, Partition } from "../../customer/data.js";
import type { FileOptions, Reading } from "../../customer/file.js";
import { listCustomers } from "../../customer/queries.js";
import type { CollectionRef } from "../../engine/customer/customers.js";
import { removeData } from "../../engine/customer/data.js";
import { type Context, confined } from "../../runtime/context.js";
import { clearData, loadRecords } from "../../runtime/data-load.js";
import { readSettings } from "../../settings/queries.js";

export type { FileOptions };

/** Each record repeats a table's header, so a wide one over many short rows would grow with the square of the file. */
const GROWTH = 20;

/** Whose a collection is. It must be said, so that nothing becomes public by an omission. */
export interface Whose {
  customer?: string;
  public?: boolean;
}

export interface CollectionView {
  collection: string;
  /** Null for a public one. */
  customerId: string | null;
  records: number;
  updatedAt: string;
}

export interface LoadReport extends CollectionView, Reading {
  /** As a guest will get it. */
  firstRecord: JsonObject | null;
}

function viewCollection({ name, customerId, count, updatedAtMs }: Collection): CollectionView {
  return { collection: name, customerId, records: count, updatedAt: iso(updatedAtMs) };
}

function ownerOf({ customer, public: isPublic = false }: Whose): string | null {
  return (customer === undefined) === isPublic ? (customer ?? null) : fail("whose_unclear");
}

function placeOf(collection: string, whose: Whose): CollectionRef {
  return { customerId: ownerOf(whose), collection: checkLabel(collection) };
}

/** The collections of records that guests may read. */
export class Data {
  readonly #context: Context;

  /** @internal */
  constructor(context: Context) {
    this.#context = context;
  }

  /**
   * Makes a collection, or replaces it whole, from a JSON, JSON Lines, CSV or .xlsx file, or from the records themselves. If it
   * fails, nothing has changed. A text file from `fs.openAsBlob` is never in memory as a whole.
   */
  async put(
    collection: string,
    file: Uint8Array | Blob | JsonObject[],
    options: Whose & FileOptions,
  ): Promise<LoadReport> {
    const place = placeOf(collection, this.#own(options));
    const delimiter = options.delimiter === "tab" ? "\t" : options.delimiter;
    if (delimiter !== undefined && !/^[^"\r\n]$/u.test(delimiter)) fail("delimiter_invalid");
    const { maxJsonDepth, maxDataBytes, maxMessageBytes } = await this.#context.store.read(readSettings);
    const given = Array.isArray(file) ? Buffer.from(JSON.stringify(file)) : file;
    const sizeBytes = given instanceof Blob ? given.size : given.length;
    if (sizeBytes > maxDataBytes) fail("data_too_large", { limit: maxDataBytes });
    const { openDataFile } = await import("./data-file.js");
    const limits = { maxJsonDepth, maxMessageBytes: Math.max(maxMessageBytes, DEFAULT_JSON_LIMITS.maxMessageBytes) };
    const { records, ...reading } = await openDataFile(this.#context, given, { ...options, delimiter }, limits);
    const maxBytes = maxDataBytes + GROWTH * sizeBytes;
    const { loaded, firstRecord } = await loadRecords(this.#context, place, records, maxBytes);
    return { ...viewCollection(loaded), ...reading, firstRecord };
  }

  /** One customer's collections, the public ones, or all. */
  list(options: Whose & Limited = {}): Promise<CollectionView[]> {
    return this.#context.store.read(async (db) => {
      const whose = this.#own(options);
      const isAll = whose.customer === undefined && !whose.public;
      const owners = isAll ? [null, ...(await listCustomers(db, {}, 1e9)).map(({ id }) => id)] : [ownerOf(whose)];
      const collections: Collection[] = [];
      for (const owner of owners) collections.push(...(await (await Partition.forOwner(db, owner)).list()));
      return collections
        .sort((a, b) => b.updatedAtMs - a.updatedAtMs)
        .slice(0, limitOf(options))
        .map(viewCollection);
    });
  }

  async remove(collection: string, whose: Whose): Promise<CollectionView> {
    const place = placeOf(collection, this.#own(whose));
    const removed = await this.#context.engine.run(removeData, place);
    // A request may be one commit, so `serve` leaves this to the job. Anywhere else no worker may be there to do it.
    if (!this.#context.isRemote) await clearData(this.#context, place.customerId);
    return viewCollection(removed);
  }

  /** A customer's token that asks for the public ones then names two owners, and is refused. */
  #own(whose: Whose): Whose {
    return { ...whose, customer: confined(this.#context, whose.customer) };
  }
}
