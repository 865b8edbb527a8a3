// The collections of records that guests may read.

import { z } from "zod";
import { fail } from "../../base/error.js";
import { DEFAULT_JSON_LIMITS, type JsonObject } from "../../base/json/json.js";
import { checkLabel } from "../../base/names.js";
import { iso } from "../../base/time.js";
import { BATCH, type Collection, Partition } from "../../customer/data.js";
import { listCustomers } from "../../customer/queries.js";
import { removeData } from "../../engine/customer/data.js";
import { type Context, confined } from "../../runtime/context.js";
import { clearData, loadRecords } from "../../runtime/data-load.js";
import { readSettings } from "../../settings/queries.js";
import type { CollectionView, LoadReport } from "../../view/shapes/index.js";
import { flag, limit, local, text, whole, yesOrNo } from "../fields.js";
import type { Checked } from "../input.js";
import { operation } from "../operation.js";

/** Each record repeats a table's header, so a wide one over many short rows would grow with the square of the file. */
const GROWTH = 20;

/** Whose a collection is. It must be said, so that nothing becomes public by an omission. */
const WHOSE = {
  customer: flag("--customer <customer>", "dataCustomer"),
  public: flag("--public", "dataPublic", yesOrNo),
};
type Whose = Checked<typeof WHOSE>;

function viewCollection({ name, customerId, count, updatedAtMs }: Collection): CollectionView {
  return { collection: name, customerId, records: count, updatedAt: iso(updatedAtMs) };
}

/** A customer's token that asks for the public ones then names two owners, and is refused. */
function ownerOf(context: Context, { customer: given, public: isPublic = false }: Whose): string | null {
  const customer = confined(context, given);
  return (customer === undefined) === isPublic ? (customer ?? null) : fail("whose_unclear");
}

export const dataOperations = {
  /**
   * Makes a collection, or replaces it whole, from a JSON, JSON Lines, CSV or .xlsx file, or from the records themselves. If it
   * fails, nothing has changed. A text file from `fs.openAsBlob` is never in memory as a whole.
   */
  "data.put": operation({
    help: "dataPut",
    input: {
      collection: text,
      file: local(
        z.custom<Uint8Array | Blob | JsonObject[]>((file) =>
          [Uint8Array, Blob, Array].some((kind) => file instanceof kind),
        ),
      ),
      ...WHOSE,
      /** Of a workbook: its name, or its number among those that show. */
      sheet: flag("--sheet <name>", "dataSheet"),
      /** A label of the WHATWG Encoding Standard, such as `big5`. */
      encoding: flag("--encoding <name>", "dataEncoding"),
      delimiter: flag("--delimiter <mark>", "dataDelimiter"),
      headerLine: flag("--header-line <line>", "dataHeaderLine", whole(1, 1e6).optional()),
      skipLines: flag("--skip-lines <lines>", "dataSkipLines"),
      keepLines: flag("--keep-lines <lines>", "dataKeepLines"),
    },
    args: ["collection", "file"],
    needsOptions: true,
    forCustomers: true,
    effect: "idempotent",
    async run(context, { collection, file, ...options }): Promise<LoadReport> {
      const target = { customerId: ownerOf(context, options), collection: checkLabel(collection) };
      const delimiter = options.delimiter === "tab" ? "\t" : options.delimiter;
      if (delimiter !== undefined && !/^[^"\r\n]$/u.test(delimiter)) fail("delimiter_invalid");
      const { maxJsonDepth, maxDataBytes, maxMessageBytes } = await context.store.read(readSettings);
      const given = Array.isArray(file) ? Buffer.from(JSON.stringify(file)) : file;
      const sizeBytes = given instanceof Blob ? given.size : given.length;
      if (sizeBytes > maxDataBytes) fail("data_too_large", { limit: maxDataBytes });
      const { openDataFile } = await import("./data-file.js");
      const limits = { maxJsonDepth, maxMessageBytes: Math.max(maxMessageBytes, DEFAULT_JSON_LIMITS.maxMessageBytes) };
      const { records, ...reading } = await openDataFile(context, given, { ...options, delimiter }, limits);
      const { loaded, firstRecord } = await loadRecords(context, target, records, maxDataBytes + GROWTH * sizeBytes);
      return { ...viewCollection(loaded), ...reading, firstRecord };
    },
    output: ({ loadReport }) => loadReport,
    http: { route: "PUT /data/{collection}", id: "putData", upload: ["file", "maxDataBytes"] },
    cli: {
      usage: "data put <collection> <file>",
      examples: ["orders orders.csv --customer acme"],
      reads: { file: "records" },
      show: "loadReport",
    },
  }),

  /** One customer's collections, the public ones, or all. */
  "data.list": operation({
    help: "dataList",
    input: { ...WHOSE, limit },
    forCustomers: true,
    run: (context, { limit, ...whose }) =>
      context.store.read(async (db) => {
        const isAll = confined(context, whose.customer) === undefined && !whose.public;
        const owners = isAll
          ? [null, ...(await listCustomers(db, {}, 1e9)).map(({ id }) => id)]
          : [ownerOf(context, whose)];
        const collections: Collection[] = [];
        for (const owner of owners) collections.push(...(await (await Partition.forOwner(db, owner)).list()));
        collections.sort((a, b) => b.updatedAtMs - a.updatedAtMs);
        return collections.slice(0, limit).map(viewCollection);
      }),
    output: ({ page, collection }) => page(collection),
    http: { route: "GET /data", id: "listData", pagedBy: (each) => `${each.customerId ?? ""}/${each.collection}` },
    cli: { usage: "data list", examples: ["--customer acme"], show: "collectionList" },
  }),

  /** A page of a collection's records, as a guest gets them. Large records make a shorter page. */
  "data.show": operation({
    help: "dataShow",
    input: {
      collection: text,
      ...WHOSE,
      limit,
      offset: flag("--offset <count>", "dataOffset", whole(0, 1e12).default(0)),
    },
    args: ["collection"],
    needsOptions: true,
    forCustomers: true,
    run: (context, { collection, limit, offset, ...whose }) =>
      context.store.read(async (db) => {
        const [partition, name] = [await Partition.forOwner(db, ownerOf(context, whose)), checkLabel(collection)];
        const found = (await partition.find(name)) ?? fail("collection_unknown", { name });
        const items = await partition.page(name, offset, Math.min(limit, BATCH.records));
        return {
          ...viewCollection(found),
          items,
          next: offset + items.length < found.count ? offset + items.length : null,
        };
      }),
    output: ({ records }) => records,
    http: { route: "GET /data/{collection}", id: "showData" },
    cli: { usage: "data show <collection>", examples: ["orders --customer acme"], show: "records" },
  }),

  "data.remove": operation({
    help: "dataRemove",
    input: { collection: text, ...WHOSE },
    args: ["collection"],
    needsOptions: true,
    forCustomers: true,
    async run(context, { collection, ...whose }) {
      const customerId = ownerOf(context, whose);
      const removed = await context.engine.run(removeData, { customerId, collection: checkLabel(collection) });
      // A request may be one commit, so `serve` leaves this to the job. Anywhere else no worker may be there to do it.
      if (!context.isRemote) await clearData(context, customerId);
      return viewCollection(removed);
    },
    output: ({ collection }) => collection,
    http: { route: "DELETE /data/{collection}", id: "removeData" },
    cli: {
      usage: "data remove <collection>",
      examples: ["orders --customer acme"],
      show: ({ collection }, _screens, wording) => wording.say("removed", { name: collection }),
    },
  }),
};
