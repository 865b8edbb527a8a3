// The collections of records that guests may read.

import { z } from "zod";
import { letOthersIn } from "../../base/async.js";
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
const SAMPLE_RECORDS = 5;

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

const LOADING = {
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
};

async function open(context: Context, { collection, file, ...options }: Checked<typeof LOADING>) {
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
  return { target, records, reading, maxBytes: maxDataBytes + GROWTH * sizeBytes };
}

/** It reads the whole file, so that it fails wherever loading would. */
async function preview(context: Context, given: Checked<typeof LOADING>) {
  const { target, records, reading, maxBytes } = await open(context, given);
  const earlier = await context.store.read(async (db) =>
    (await Partition.forOwner(db, target.customerId)).find(target.collection),
  );
  const sample: JsonObject[] = [];
  let [count, sizeBytes] = [0, 0];
  for await (const record of records) {
    sizeBytes += Buffer.byteLength(JSON.stringify(record));
    if (sizeBytes > maxBytes) fail("records_too_large", { limit: maxBytes });
    if (count === 0 || (count < SAMPLE_RECORDS && sizeBytes < BATCH.bytes)) sample.push(record);
    if (++count % BATCH.records === 0) await letOthersIn();
  }
  return { ...target, ...reading, records: count, replaces: earlier?.count ?? null, sample };
}

export const dataOperations = {
  /**
   * Makes a collection, or replaces it whole, from a JSON, JSON Lines, CSV or .xlsx file, or from the records themselves. If it
   * fails, nothing has changed. A text file from `fs.openAsBlob` is never in memory as a whole.
   */
  "data.put": operation({
    help: "dataPut",
    input: LOADING,
    args: ["collection", "file"],
    needsOptions: true,
    forCustomers: true,
    effect: "idempotent",
    async run(context, given): Promise<LoadReport> {
      const { target, records, reading, maxBytes } = await open(context, given);
      const { loaded, firstRecord } = await loadRecords(context, target, records, maxBytes);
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

  "data.preview": operation({
    internal: true,
    input: LOADING,
    forCustomers: true,
    effect: "idempotent",
    run: preview,
    output: ({ object, loadReport, maybeNumber, jsonObject }) =>
      object({
        ...loadReport.omit({ updatedAt: true, firstRecord: true }).shape,
        replaces: maybeNumber.describe("How many records the collection has now."),
        sample: jsonObject.array(),
      }),
    http: {
      route: "POST /data/{collection}/preview",
      id: "previewData",
      summary: "Read a file as loading it would, and store none of it.",
      upload: ["file", "maxDataBytes"],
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
