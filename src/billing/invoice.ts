// Invoices, credit notes and vendors' statements. Each invoice or statement covers a stretch of the journal that begins
// where its party's last one ended, so every charge is on exactly one.

import { sql } from "kysely";
import type { Db } from "../store/schema.js";
import { startsWith } from "../store/store.js";
import type { Memo } from "./accounts.js";
import type { Micros } from "./types.js";

export const INVOICE_KINDS = ["invoice", "credit_note", "statement"] as const;

const SERIES = { invoice: "INV", credit_note: "CN", statement: "VS" };
const PAGE = 1000;

export interface Invoice {
  id: string;
  kind: (typeof INVOICE_KINDS)[number];
  /** The id of a statement's peer, or else of a customer. */
  party: string;
  partyName: string;
  issuer: string;
  /** Null for a draft. Each kind is numbered by itself, with no gaps. */
  number: string | null;
  month: string;
  /** The journal's entries after the one and up to the other. A credit note has none. */
  afterSeq: number;
  throughSeq: number;
  amountMicros: Micros;
  currency: string;
  /** That currency for one AgentToken. */
  rate: number;
  /** For a credit note: the invoice that it lowers. */
  credits?: { id: string; number: string };
  reason?: string;
  createdAtMs: number;
  issuedAtMs: number | null;
}

export type Party = Pick<Invoice, "kind" | "party">;

export interface InvoiceFilter extends Partial<Party> {
  number?: string;
  idPrefix?: string;
  isIssued?: boolean;
  /** A customer's own: all but statements. */
  customerId?: string;
  before?: number;
}

/** Newest first. */
export async function listInvoices(
  db: Db,
  filter: InvoiceFilter,
  limit: number,
): Promise<(Invoice & { seq: number })[]> {
  const { idPrefix, isIssued, customerId, before, ...equal } = filter;
  let query = db.selectFrom("invoices").where((row) => row.and(equal));
  if (idPrefix !== undefined) query = query.where(startsWith("id", idPrefix));
  if (isIssued !== undefined) query = query.where("number", isIssued ? "is not" : "is", null);
  if (customerId !== undefined) query = query.where("party", "=", customerId).where("kind", "!=", "statement");
  if (before !== undefined) query = query.where("seq", "<", before);
  const rows = await query.select(["seq", "record"]).orderBy("seq", "desc").limit(limit).execute();
  return rows.map(({ seq, record }) => ({ ...(JSON.parse(record) as Invoice), seq }));
}

export async function saveInvoice(tx: Db, { seq: _seq, ...invoice }: Invoice & { seq?: number }): Promise<void> {
  const { id, kind, party, number } = invoice;
  const changing = { number, record: JSON.stringify(invoice) };
  await tx
    .insertInto("invoices")
    .values({ id, kind, party, ...changing })
    .onConflict((conflict) => conflict.column("id").doUpdateSet(changing))
    .execute();
}

export async function deleteDraft(tx: Db, id: string): Promise<void> {
  await tx.deleteFrom("invoices").where("id", "=", id).where("number", "is", null).execute();
}

export function numberOf(kind: Invoice["kind"], ordinal: number): string {
  return `${SERIES[kind]}-${String(ordinal).padStart(6, "0")}`;
}

export async function nextNumber(db: Db, kind: Invoice["kind"]): Promise<string> {
  const { count } = await db
    .selectFrom("invoices")
    .select(({ fn }) => fn.count("number").as("count"))
    .where("kind", "=", kind)
    .executeTakeFirstOrThrow();
  return numberOf(kind, Number(count) + 1);
}

/** A refund lowers what its task has cost. */
const SIGNED = sql<number>`case when type in ('spend', 'charge') then "amountMicros" else -"amountMicros" end`;

/** A customer's charges, or the payments to a peer, with their refunds. */
function entriesOf(db: Db, { kind, party }: Party, afterSeq: number) {
  const isPeer = kind === "statement";
  return db
    .selectFrom("transfers")
    .where(isPeer ? "peerId" : "customerId", "=", party)
    .where("type", "in", isPeer ? ["spend", "refund_in"] : ["charge", "rebate"])
    .where("seq", ">", afterSeq);
}

/** Where a stretch ends that has all of the party's entries from before `endMs`. */
export async function endOfStretch(db: Db, party: Party, afterSeq: number, endMs: number): Promise<number> {
  const query = entriesOf(db, party, afterSeq).where("atMs", "<", endMs);
  return Number((await query.select(({ fn }) => fn.max("seq").as("last")).executeTakeFirst())?.last ?? afterSeq);
}

export type Stretch = Party & Pick<Invoice, "afterSeq" | "throughSeq">;

export async function sumOf(db: Db, stretch: Stretch): Promise<Micros> {
  const query = entriesOf(db, stretch, stretch.afterSeq).where("seq", "<=", stretch.throughSeq);
  return Number((await query.select(({ fn }) => fn.sum(SIGNED).as("sum")).executeTakeFirst())?.sum ?? 0);
}

/** What the charges on an invoice come to, less their refunds, whenever those came. */
export async function keptOf(db: Db, invoice: Stretch): Promise<Micros> {
  const charges = entriesOf(db, invoice, invoice.afterSeq).where("seq", "<=", invoice.throughSeq);
  const query = entriesOf(db, invoice, invoice.afterSeq).where(
    "taskKey",
    "in",
    charges.where("type", "=", "charge").select("taskKey"),
  );
  return Number((await query.select(({ fn }) => fn.sum(SIGNED).as("sum")).executeTakeFirst())?.sum ?? 0);
}

export async function* eachEntry(
  db: Db,
  stretch: Stretch,
): AsyncGenerator<{ atMs: number; amountMicros: Micros; memo: Memo }> {
  for (let after = stretch.afterSeq; after < stretch.throughSeq; ) {
    const rows = await entriesOf(db, stretch, after)
      .where("seq", "<=", stretch.throughSeq)
      .select(["seq", "atMs", SIGNED.as("amountMicros"), "memo"])
      .orderBy("seq")
      .limit(PAGE)
      .execute();
    for (const { atMs, amountMicros, memo } of rows) yield { atMs, amountMicros, memo: JSON.parse(memo) as Memo };
    after = rows.at(-1)?.seq ?? stretch.throughSeq;
  }
}
