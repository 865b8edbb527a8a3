// Drafting, issuing and crediting invoices, and checking them against the journal.

import { fail, type Problem, problem } from "../../base/error.js";
import { localMonth } from "../../base/time.js";
import { formatMicros, fromMicros } from "../../billing/amount.js";
import {
  deleteDraft,
  endOfStretch,
  type Invoice,
  keptOf,
  listInvoices,
  nextNumber,
  numberOf,
  type Party,
  saveInvoice,
  sumOf,
} from "../../billing/invoice.js";
import { book } from "../../billing/ledger.js";
import type { Micros } from "../../billing/types.js";
import { requireExclusive } from "../../store/concurrent.js";
import type { Db } from "../../store/schema.js";
import type { UnitOfWork } from "../unit.js";

const ALL = Number.MAX_SAFE_INTEGER;

async function keep(unit: UnitOfWork, action: string, invoice: Invoice): Promise<Invoice> {
  const { id, kind, party, number, amountMicros, currency, rate } = invoice;
  await saveInvoice(unit.db, invoice);
  const whose = kind === "statement" ? { agentId: party } : number === null ? {} : { customerId: party };
  await unit.audit(action, {
    ...whose,
    details: { invoice_id: id, kind, number, amount: fromMicros(amountMicros), currency, rate },
  });
  return invoice;
}

/** All that is on no issued one, up to the end of the month. A party has one draft, which this replaces. */
export async function draftInvoice(unit: UnitOfWork, party: Party, partyName: string, month: string): Promise<Invoice> {
  const { db, nowMs } = unit;
  const [[draft], [last]] = [
    await listInvoices(db, { ...party, isIssued: false }, 1),
    await listInvoices(db, { ...party, isIssued: true }, 1),
  ];
  if (month > localMonth(nowMs)) fail("month_to_come", { month });
  const [year = 0, ordinal = 0] = month.split("-").map(Number);
  const afterSeq = last?.throughSeq ?? 0;
  const throughSeq = await endOfStretch(db, party, afterSeq, new Date(year, ordinal).getTime());
  const stretch = { ...party, afterSeq, throughSeq };
  const { name: issuer, invoiceCurrency: currency, invoiceRate: rate } = await unit.settings();
  const isSame = draft?.throughSeq === throughSeq && draft.currency === currency && draft.rate === rate;
  // Whoever has read the old draft must not issue other figures under its id.
  if (draft && !isSame) await deleteDraft(db, draft.id);
  return keep(unit, "invoice_drafted", {
    ...stretch,
    id: isSame ? draft.id : unit.newId(),
    partyName,
    issuer,
    number: null,
    month,
    amountMicros: await sumOf(db, stretch),
    currency,
    rate,
    createdAtMs: nowMs,
    issuedAtMs: null,
  });
}

/** It is frozen as it was drafted. Issuing it again changes nothing. */
export async function issueInvoice(unit: UnitOfWork, draft: Invoice): Promise<Invoice> {
  if (draft.number !== null) return draft;
  if (draft.throughSeq === draft.afterSeq) fail("invoice_empty");
  return keep(unit, "invoice_issued", {
    ...draft,
    number: await nextNumber(unit.db, draft.kind),
    issuedAtMs: unit.nowMs,
  });
}

export async function creditedMicros(db: Db, { id, kind, party }: Invoice): Promise<Micros> {
  const notes = kind === "invoice" ? await listInvoices(db, { kind: "credit_note", party }, ALL) : [];
  return notes.reduce((sum, { credits, amountMicros }) => (credits?.id === id ? sum + amountMicros : sum), 0);
}

/** The most that can still be given back of the charge with this `seq`, beside its invoice's credit notes. */
export async function leftToRebate(db: Db, party: string, seq: number): Promise<Micros> {
  const issued = await listInvoices(db, { kind: "invoice", party, isIssued: true }, ALL);
  const invoice = issued.find(({ afterSeq, throughSeq }) => afterSeq < seq && seq <= throughSeq);
  const givenMicros = invoice ? await creditedMicros(db, invoice) : 0;
  if (!invoice || givenMicros === 0) return ALL;
  requireExclusive(db);
  return (await keptOf(db, invoice)) - givenMicros;
}

/** Gives the amount back to the customer's account, or without one all that is left of the invoice. */
export async function creditInvoice(
  unit: UnitOfWork,
  invoice: Invoice,
  givenMicros: Micros | null,
  reason: string | undefined,
): Promise<Invoice> {
  const { db, nowMs } = unit;
  const { id, kind, number, party: customerId } = invoice;
  if (kind !== "invoice" || number === null) fail("invoice_not_creditable");
  const leftMicros = Math.min(invoice.amountMicros, await keptOf(db, invoice)) - (await creditedMicros(db, invoice));
  const amountMicros = givenMicros ?? leftMicros;
  if (amountMicros > leftMicros || leftMicros <= 0)
    fail("credit_too_large", { number, left: formatMicros(Math.max(leftMicros, 0)) });
  const note: Invoice = {
    ...invoice,
    id: unit.newId(),
    kind: "credit_note",
    number: await nextNumber(db, "credit_note"),
    month: localMonth(nowMs),
    afterSeq: 0,
    throughSeq: 0,
    amountMicros,
    credits: { id, number },
    reason,
    createdAtMs: nowMs,
    issuedAtMs: nowMs,
  };
  const memo = { customerId, description: note.number ?? "" };
  await book(db, { id: note.id, atMs: nowMs, type: "credit", amountMicros, taskKey: null, memo });
  return keep(unit, "invoice_credited", note);
}

/** `credits` are the journal's, by their ids. */
export async function verifyInvoices(db: Db, credits: Map<string, Micros>): Promise<Problem[]> {
  const [faults, ends] = [[] as Problem[], new Map<string, number>()];
  const issued = (await listInvoices(db, { isIssued: true }, ALL)).reverse();
  const [numbers, counts] = [new Set(issued.map(({ number }) => number)), new Map<string, number>()];
  for (const invoice of issued) {
    const { id, kind, party, number, afterSeq, throughSeq, amountMicros } = invoice;
    const isRight =
      kind === "credit_note"
        ? credits.get(id) === amountMicros && numbers.has(invoice.credits?.number ?? "")
        : afterSeq === (ends.get(`${kind} ${party}`) ?? 0) && (await sumOf(db, invoice)) === amountMicros;
    if (!isRight) faults.push(problem("invoice_wrong", { number: number ?? id }));
    counts.set(kind, (counts.get(kind) ?? 0) + 1);
    const due = numberOf(kind, counts.get(kind) ?? 0);
    if (!numbers.has(due)) faults.push(problem("invoice_wrong", { number: due }));
    ends.set(`${kind} ${party}`, throughSeq);
    credits.delete(id);
  }
  return [...faults, ...Array.from(credits.keys(), (id) => problem("ledger_entry_wrong", { id }))];
}
