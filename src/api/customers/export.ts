// All that the node has of one customer, to be handed to that customer. So it is read as that customer's token would.

import { listAudit } from "../../audit/log.js";
import { fail } from "../../base/error.js";
import { writeJson } from "../../base/json/json.js";
import { listInvoices } from "../../billing/invoice.js";
import { listTransactions } from "../../billing/ledger.js";
import { Partition } from "../../customer/data.js";
import { checkAccount } from "../../customer/queries.js";
import { readFiles } from "../../file/queries.js";
import { type Context, confined } from "../../runtime/context.js";
import { readerOf } from "../../settings/tokens.js";
import type { Db } from "../../store/schema.js";
import { confinedTo, seqOf } from "../../store/store.js";
import { browseTasks } from "../../task/browse.js";
import { showCustomer } from "../../view/customer.js";
import { viewInvoice } from "../../view/invoice/invoice.js";
import { viewTransaction } from "../../view/ledger.js";
import { bytesOf, storedFilesOf } from "../../view/report/files.js";
import { viewRunLine } from "../../view/run.js";
import { viewTask } from "../../view/task.js";
import { filesKeyOf, listRuns } from "../../workflow/queries.js";
import { viewEntry } from "../records/audit.js";

const PAGE = 500;
/** A task or a run may have large files. */
const FEW = 10;

type Line = [kind: string, value: object];
/** The lines after a place, and the place after them. Null once there are none. */
type Pager = (db: Db, place: number | undefined) => Promise<{ lines: Line[]; place: number } | null>;

const fileLine = (whose: object, name: string, bytes: Uint8Array): Line => [
  "file",
  { ...whose, name, base64: Buffer.from(bytes).toString("base64") },
];

/** A pager over rows that have a `seq`. */
function paged<Row extends { seq: number }>(
  read: (db: Db, place: number | undefined) => Promise<Row[]>,
  linesOf: (db: Db, row: Row) => Line[] | Promise<Line[]>,
): Pager {
  return async (db, place) => {
    const [rows, lines] = [await read(db, place), [] as Line[]];
    for (const row of rows) lines.push(...(await linesOf(db, row)));
    const last = rows.at(-1);
    return last ? { lines, place: last.seq } : null;
  };
}

function pagersOf(context: Context & { customerId: string }): Pager[] {
  const { customerId, lang } = context;
  return [
    paged(
      (db, before) => browseTasks(db, { customerId, before }, FEW, "whole"),
      async (db, { task }) => {
        const view = await viewTask(db, task, context);
        const files = await readFiles(db, task.key, [...view.files, ...(view.result?.files ?? [])]);
        return [["task", view], ...files.map(({ name, bytes }) => fileLine({ taskId: task.taskId }, name, bytes))];
      },
    ),
    paged(
      async (db, before) =>
        Promise.all(
          (await listRuns(db, { customerId, before }, FEW)).map(async (run) => ({
            run,
            seq: await seqOf(db, "runs", run.id),
          })),
        ),
      async (db, { run }) => {
        const lines: Line[] = [["run", await viewRunLine(db, run, context)]];
        const own = (await storedFilesOf(db, run)).filter(({ key }) => key === filesKeyOf(run.id));
        for (const file of own) lines.push(fileLine({ runId: run.id }, file.name, await bytesOf(db, file)));
        return lines;
      },
    ),
    paged(
      (db, after = 0) => listTransactions(db, PAGE, { customerId }, after),
      (_db, transfer) => [["transaction", viewTransaction(transfer, lang)]],
    ),
    paged(
      (db, before) => listInvoices(db, { customerId, isIssued: true, before }, FEW),
      async (db, invoice) => [["invoice", await viewInvoice(db, invoice)]],
    ),
    paged(
      (db, after = 0) => listAudit(db, { customerId }, PAGE, after),
      (_db, entry) => [["audit", viewEntry(entry, { customerId }, context)]],
    ),
  ];
}

export async function exportCustomer(caller: Context, given: string): Promise<AsyncIterable<string>> {
  const customerId = await caller.store.read((db) => checkAccount(db, confined(caller, given) ?? given));
  const store = confinedTo(caller.root.store, readerOf({ customerId, vendorId: null }));
  const context = { ...caller, store, customerId };
  const text = (lines: Line[]): string =>
    lines.map(([kind, value]) => `${writeJson({ kind, [kind]: value })}\n`).join("");
  const { account, collections } = await store.read(async (db) => ({
    account: await showCustomer(db, customerId, context.world.nowMs()),
    collections: await (await Partition.forOwner(db, customerId)).list(),
  }));
  const ofRecords = collections.map(
    ({ name: collection, revision }): Pager =>
      async (db, from = 0) => {
        const partition = await Partition.forOwner(db, customerId);
        if ((await partition.find(collection))?.revision !== revision) fail("collection_changed");
        const records = await partition.page(collection, from, PAGE);
        const lines = records.map((fields): Line => ["record", { collection, fields }]);
        return records.length > 0 ? { lines, place: from + records.length } : null;
      },
  );
  async function* pieces(): AsyncGenerator<string> {
    yield text([["customer", account]]);
    for (const pager of [...ofRecords, ...pagersOf(context)]) {
      const next = (place?: number): ReturnType<Pager> => store.scan((db) => pager(db, place));
      for (let page = await next(); page; page = await next(page.place)) yield text(page.lines);
    }
  }
  return pieces();
}
