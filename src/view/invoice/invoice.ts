// An invoice as data. Its lines are read from the journal, which never changes a figure.

import Big from "big.js";
import { iso, isoOrNull } from "../../base/time.js";
import { fromMicros } from "../../billing/amount.js";
import { eachEntry, type Invoice } from "../../billing/invoice.js";
import type { Micros } from "../../billing/types.js";
import { creditedMicros } from "../../engine/money/invoices.js";
import type { Db } from "../../store/schema.js";
import type { InvoiceHead, InvoiceView } from "../shapes/index.js";

function converted({ rate }: Invoice, micros: Micros): number {
  return Big(fromMicros(micros)).times(rate).round(6, Big.roundHalfEven).toNumber();
}

export async function viewInvoiceHead(db: Db, invoice: Invoice): Promise<InvoiceHead> {
  const { id: invoiceId, kind, number, party, issuer, month, currency, rate } = invoice;
  const micros = kind === "credit_note" ? -invoice.amountMicros : invoice.amountMicros;
  return {
    invoiceId,
    kind,
    status: number === null ? "draft" : "issued",
    number,
    customerId: kind === "statement" ? null : party,
    peerId: kind === "statement" ? party : null,
    issuer,
    recipient: invoice.partyName,
    month,
    amount: fromMicros(micros),
    currency,
    rate,
    total: converted(invoice, micros),
    credited: fromMicros(await creditedMicros(db, invoice)),
    credits: invoice.credits?.number ?? null,
    reason: invoice.reason ?? null,
    createdAt: iso(invoice.createdAtMs),
    issuedAt: isoOrNull(invoice.issuedAtMs),
  };
}

type Line = InvoiceView["lines"][number];

/**
 * A line names capabilities and no title: a guest was never sent that, and retention would take it off an issued invoice.
 * A vendor learns nothing of runs, and a customer nothing of vendors.
 */
async function linesOf(db: Db, invoice: Invoice): Promise<Line[]> {
  const groups = new Map<
    string,
    Pick<Line, "date" | "taskId" | "runId" | "tasks"> & { micros: Micros; work: Set<string> }
  >();
  for await (const { atMs, amountMicros, memo } of eachEntry(db, invoice)) {
    const runId = (invoice.kind === "invoice" && memo.runId) || null;
    const [key, taskId] = runId === null ? [String(groups.size), memo.taskId ?? null] : [`run ${runId}`, null];
    const group = groups.get(key) ?? { date: iso(atMs), taskId, runId, tasks: 0, micros: 0, work: new Set() };
    if (memo.capability) group.work.add(memo.capability);
    groups.set(key, { ...group, tasks: group.tasks + Number(amountMicros >= 0), micros: group.micros + amountMicros });
  }
  // Each line is the step from one running total to the next, so the rounded lines add up to the total.
  let soFar = 0;
  return Array.from(groups.values(), ({ micros, work, ...line }) => {
    const before = converted(invoice, soFar);
    soFar += micros;
    return {
      ...line,
      description: [...work].join(", "),
      amount: fromMicros(micros),
      total: Big(converted(invoice, soFar)).minus(before).toNumber(),
    };
  });
}

export async function viewInvoice(db: Db, invoice: Invoice): Promise<InvoiceView> {
  const head = await viewInvoiceHead(db, invoice);
  if (invoice.kind !== "credit_note") return { ...head, lines: await linesOf(db, invoice) };
  const { createdAt: date, reason, amount, total } = head;
  return { ...head, lines: [{ date, taskId: null, runId: null, description: reason ?? "", tasks: 0, amount, total }] };
}
