// The ledger: an append-only journal of transfers, each out of one account and into another, with the balances beside it.
// accounts.ts has the accounts.

import assert from "node:assert";
import type { Insertable } from "kysely";
import type { Problem } from "../base/error.js";
import type { Span } from "../base/time.js";
import { atCommit, isConcurrent } from "../store/concurrent.js";
import { batchInserter, prepared } from "../store/prepared.js";
import type { Db, Tables } from "../store/schema.js";
import { type Bounds, boundsOf, isDuring } from "../store/spans.js";
import { bucketOf } from "../store/store.js";
import {
  accountsOf,
  accountsOfCustomer,
  accountsRead,
  check,
  type Memo,
  type Movement,
  post,
  type Transfer,
  whyRefused,
} from "./accounts.js";
import { DEALINGS, type TransferType } from "./kinds.js";
import type { Micros } from "./types.js";

export interface Balances {
  availableMicros: Micros;
  heldMicros: Micros;
  earnedMicros: Micros;
  spentMicros: Micros;
  /** What providers were paid out of customers' funds, and what those were charged on top, less their credit notes. */
  costMicros: Micros;
  markupMicros: Micros;
}

const between = (transfer: Transfer): [string, string] =>
  accountsOf(transfer) ?? assert.fail("those funds have no such transfer");

const addToAccount = prepared((tx, { name, balanceMicros }: Tables["accounts"]) =>
  tx
    .insertInto("accounts")
    .values({ name, balanceMicros })
    .onConflict((conflict) =>
      conflict
        .column("name")
        .doUpdateSet((set) => ({ balanceMicros: set("accounts.balanceMicros", "+", balanceMicros) })),
    )
    .returning("balanceMicros"),
);

const insert = batchInserter("transfers");

const selectOfTask = prepared((db, { taskKey }: { taskKey: string }) =>
  db.selectFrom("transfers").select(["type", "amountMicros"]).where("taskKey", "=", taskKey),
);

const selectStored = prepared((db, { names }: { names?: string[] }) => {
  const all = db.selectFrom("accounts").selectAll().orderBy("name");
  return names ? all.where("name", "in", names) : all;
});

/** By account: what the transfers add to it. */
function changesOf(transfers: readonly Transfer[]): Map<string, Micros> {
  const changes = new Map<string, Micros>();
  for (const transfer of transfers) post(changes, between(transfer), transfer.amountMicros);
  return changes;
}

function rowOf(transfer: Transfer): Insertable<Tables["transfers"]> {
  const { type, memo } = transfer;
  const [source, target] = between(transfer);
  const peerId = ((type in DEALINGS || type === "settlement") && memo.peerId) || null;
  return { ...transfer, source, target, peerId, customerId: memo.customerId ?? null, memo: JSON.stringify(memo) };
}

/** No task locks the accounts, since nearly all need the same one. Whether the funds cover each transfer is decided here. */
const journal = atCommit<Transfer>(async (tx, transfers) => {
  const read = transfers.flatMap(accountsRead).map((name): [string, Micros] => [name, 0]);
  const before = await Promise.all(
    Array.from(new Map([...read, ...changesOf(transfers)]), async ([name, change]): Promise<[string, Micros]> => {
      const [row] = await addToAccount(tx, { name, balanceMicros: change });
      return [name, (row ?? assert.fail("an upsert gives its row")).balanceMicros - change];
    }),
  );
  const balances = new Map(before);
  for (const transfer of transfers) {
    check(transfer, balances);
    post(balances, between(transfer), transfer.amountMicros);
  }
  await insert(tx, transfers.map(rowOf));
});

/** With what this transaction has booked. Without `names`, all of them. */
async function selectAccounts(db: Db, { names }: { names?: string[] }): Promise<Tables["accounts"][]> {
  const stored = await selectStored(db, { names });
  const accounts = new Map(stored.map(({ name, balanceMicros }) => [name, balanceMicros]));
  for (const [name, change] of changesOf(journal.pending(db)))
    if (names?.includes(name) ?? true) accounts.set(name, (accounts.get(name) ?? 0) + change);
  return Array.from(accounts, ([name, balanceMicros]) => ({ name, balanceMicros }));
}

export async function availableFunds(db: Db): Promise<Micros> {
  return (await selectAccounts(db, { names: ["available"] }))[0]?.balanceMicros ?? 0;
}

async function balancesOf(db: Db, names: string[]): Promise<Map<string, Micros>> {
  return new Map((await selectAccounts(db, { names })).map(({ name, balanceMicros }) => [name, balanceMicros]));
}

/** `spentMicros` is all that it has been charged, less its credit notes. `ofMonthMicros` is that month's charges. */
export async function customerFunds(
  db: Db,
  customerId: string,
  month: string,
): Promise<Record<"freeMicros" | "heldMicros" | "spentMicros" | "ofMonthMicros", Micros>> {
  const { deposited, free, reserved, charged } = accountsOfCustomer(customerId, month);
  const found = await balancesOf(db, [deposited, free, reserved, charged]);
  const of = (name: string): Micros => found.get(name) ?? 0;
  const spentMicros = 0 - of(deposited) - of(free) - of(reserved);
  return { freeMicros: of(free), heldMicros: of(reserved), spentMicros, ofMonthMicros: of(charged) };
}

/** Why a transfer could not be booked now. */
export async function whyUnbookable(db: Db, movement: Movement): Promise<Problem | null> {
  const found = await balancesOf(db, accountsRead(movement));
  return whyRefused(movement, (account) => found.get(account) ?? 0);
}

/** Books a transfer. It fails, and so undoes its transaction, rather than take more than its funds allow. */
export async function book(tx: Db, transfer: Transfer): Promise<void> {
  const { type, amountMicros } = transfer;
  assert(Number.isSafeInteger(amountMicros) && amountMicros >= 0, "a transfer moves a whole, unsigned amount");
  // A failure at the commit would have all who share it run again.
  if (type === "hold" && isConcurrent(tx)) check(transfer, await balancesOf(tx, accountsRead(transfer)));
  await journal.add(tx, transfer);
}

/** What is held for a task, or null if nothing is. */
export async function openHold(db: Db, taskKey: string): Promise<Micros | null> {
  const booked = journal.pending(db).filter((transfer) => transfer.taskKey === taskKey);
  const rows = [...(await selectOfTask(db, { taskKey })), ...booked];
  if (rows.some((row) => row.type === "release")) return null;
  return rows.find((row) => row.type === "hold")?.amountMicros ?? null;
}

/** The month under which a task's customer was charged. */
export async function chargeOf(db: Db, taskKey: string): Promise<{ seq: number; month?: string }> {
  const query = db
    .selectFrom("transfers")
    .select(["seq", "memo"])
    .where("taskKey", "=", taskKey)
    .where("type", "=", "charge");
  const { seq, memo } = await query.executeTakeFirstOrThrow();
  return { seq, month: (JSON.parse(memo) as Memo).month };
}

export async function balances(db: Db): Promise<Balances> {
  const rows = await selectAccounts(db, {});
  const sum = (kind: string): Micros =>
    rows.reduce((total, row) => (row.name.split(":")[0] === kind ? total + row.balanceMicros : total), 0);
  return {
    availableMicros: sum("available"),
    heldMicros: sum("held"),
    earnedMicros: 0 - sum("earned"),
    spentMicros: sum("spent") + sum("cost"),
    costMicros: 0 - sum("cost"),
    markupMicros: sum("charged") + sum("credited") + sum("cost"),
  };
}

export interface PeerBalance {
  earnedMicros: Micros;
  spentMicros: Micros;
  /** The part of earned less spent that has been evened outside. */
  settledMicros: Micros;
}

export const NO_BALANCE: PeerBalance = { earnedMicros: 0, spentMicros: 0, settledMicros: 0 };

/** Above zero, the peer owes us. */
export function netOf({ earnedMicros, spentMicros, settledMicros }: PeerBalance): Micros {
  return earnedMicros - spentMicros - settledMicros;
}

/** By peer id, for each peer that was ever paid or has paid. */
export async function peerBalances(db: Db): Promise<Map<string, PeerBalance>> {
  const peers = new Map<string, PeerBalance>();
  for (const { name, balanceMicros } of await selectAccounts(db, {})) {
    const [, kind, peerId] = /^(earned|spent|settled):(.*)/s.exec(name) ?? [];
    if (peerId === undefined) continue;
    const change = { [`${kind}Micros`]: kind === "earned" ? 0 - balanceMicros : balanceMicros };
    peers.set(peerId, { ...NO_BALANCE, ...peers.get(peerId), ...change });
  }
  return peers;
}

/** What a peer has paid us, less what we have paid it, since the balance was last evened. */
export async function netEarnedFrom(db: Db, peerId: string): Promise<Micros> {
  const rows = await selectAccounts(db, { names: [`earned:${peerId}`, `spent:${peerId}`, `settled:${peerId}`] });
  return rows.reduce((net, { balanceMicros }) => net - balanceMicros, 0);
}

/** All that we have paid a peer, less its refunds. */
export async function paidTo(db: Db, peerId: string): Promise<Micros> {
  return (await selectAccounts(db, { names: [`spent:${peerId}`] }))[0]?.balanceMicros ?? 0;
}

export interface TransactionFilter extends Span {
  type?: TransferType;
  peerId?: string;
  taskKey?: string;
  /** Null is the node's own funds. */
  customerId?: string | null;
  before?: number;
}

/** The transfers that changed the balance. Holds only set funds aside. */
function transactions(db: Db, { before: _, sinceMs, untilMs, ...equal }: TransactionFilter, bounds: Required<Bounds>) {
  // A customer's statement has the charge, which includes the payment. A settlement is listed under its peer.
  const implied = equal.type || equal.peerId ? [] : ["settlement", ...(equal.customerId ? Object.keys(DEALINGS) : [])];
  return db
    .selectFrom("transfers")
    .where("type", "not in", ["hold", "release", ...implied])
    .where((row) => row.and(equal))
    .where(isDuring("transfers", { sinceMs, untilMs }))
    .where("seq", ">", bounds.after)
    .where("seq", "<", bounds.before);
}

/** Newest first, or with `after` those that follow that `seq`, oldest first. */
export async function listTransactions(
  db: Db,
  limit: number,
  filter: TransactionFilter = {},
  after?: number,
): Promise<(Transfer & { seq: number })[]> {
  const bounds = await boundsOf(db, "transfers", filter, { after, before: filter.before });
  const rows = await transactions(db, filter, bounds)
    .select(["seq", "id", "atMs", "type", "amountMicros", "taskKey", "memo"])
    .orderBy("seq", after === undefined ? "desc" : "asc")
    .limit(limit)
    .execute();
  return rows.map((row) => ({ ...row, type: row.type as TransferType, memo: JSON.parse(row.memo) as Memo }));
}

/** The `seq` of the transaction that has `count` newer ones, or 0 if there are not so many. */
export async function seqBehind(db: Db, count: number, filter: TransactionFilter): Promise<number> {
  const bounds = await boundsOf(db, "transfers", filter, filter);
  const query = transactions(db, filter, bounds).select("seq").orderBy("seq", "desc").limit(1).offset(count);
  return (await query.executeTakeFirst())?.seq ?? 0;
}

export async function paymentsOverTime(
  db: Db,
  sinceMs: number,
  stepMs: number,
): Promise<{ bucket: number; type: string; micros: Micros }[]> {
  const rows = await db
    .selectFrom("transfers")
    .select(({ fn }) => [bucketOf("atMs", sinceMs, stepMs), "type", fn.sum("amountMicros").as("micros")])
    .where("type", "in", Object.keys(DEALINGS))
    .where("atMs", ">=", sinceMs)
    .groupBy(["bucket", "type"])
    .execute();
  return rows.map((row) => ({ ...row, micros: Number(row.micros) }));
}

const ERASED_PAGE = 200;

/** Drops what payments say of their tasks. Ids, names and figures stay. */
async function emptyMemos(tx: Db, rows: { seq: number; memo: string }[]): Promise<void> {
  for (const row of rows) {
    const { lines, record, description: _description, ...rest } = JSON.parse(row.memo) as Memo;
    // An import knows its own transactions by their record.
    const memo: Memo = { ...rest, lines: lines && { ...lines, description: null }, record: record && {} };
    await tx
      .updateTable("transfers")
      .set({ memo: JSON.stringify(memo) })
      .where("seq", "=", row.seq)
      .execute();
  }
}

export async function eraseMemos(tx: Db, taskKey: string): Promise<void> {
  await emptyMemos(
    tx,
    await tx.selectFrom("transfers").select(["seq", "memo"]).where("taskKey", "=", taskKey).execute(),
  );
}

/** Empties a page of the old payments that were imported without their tasks. Gives false if there was none. */
export async function eraseStrayMemos(tx: Db, beforeMs: number): Promise<boolean> {
  const rows = await tx
    .selectFrom("transfers")
    .select(["seq", "memo"])
    .where("taskKey", "is", null)
    .where("type", "in", ["spend", "earn"])
    .where("atMs", "<", beforeMs)
    .where("memo", "like", '%"record":{"%')
    .limit(ERASED_PAGE)
    .execute();
  await emptyMemos(tx, rows);
  return rows.length > 0;
}
