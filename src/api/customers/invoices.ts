// Invoices for customers, and their mirror image for vendors.

import { z } from "zod";
import { only } from "../../base/arguments.js";
import { fail } from "../../base/error.js";
import { printable } from "../../base/escape.js";
import { normalized } from "../../base/text.js";
import { localMonth } from "../../base/time.js";
import { parseAmount } from "../../billing/amount.js";
import { type Invoice, type InvoiceFilter, listInvoices } from "../../billing/invoice.js";
import { listTransactions } from "../../billing/ledger.js";
import type { Lang } from "../../catalogue/phrase.js";
import { checkAccount } from "../../customer/queries.js";
import { creditInvoice, draftInvoice, issueInvoice } from "../../engine/money/invoices.js";
import type { UnitOfWork } from "../../engine/unit.js";
import { findPeer, peerIdOf } from "../../peer/queries.js";
import { type Context, confined } from "../../runtime/context.js";
import type { Db } from "../../store/schema.js";
import { viewInvoice, viewInvoiceHead } from "../../view/invoice/invoice.js";
import type { InvoiceView } from "../../view/shapes/index.js";
import { amount, flag, PAGING, remark, someText } from "../fields.js";
import { Download, operation } from "../operation.js";
import { pageOf } from "../paging.js";

const TYPES = { csv: "text/csv", html: "text/html" };
const WHOSE = {
  customer: flag("--customer <customer>", "invoiceCustomer"),
  peer: flag("--peer <peer>", "invoicePeer"),
};
const LANG = z.enum(["en", "zh"]).optional();

/** A customer or a vendor sees its own, once they are issued. */
function scopeOf({ customerId, token }: Context): InvoiceFilter {
  if (token?.vendorId) return { kind: "statement", party: token.vendorId, isIssued: true };
  return customerId === null ? {} : { customerId, isIssued: true };
}

/** By its number, or its id or the start of that. */
async function resolveInvoice(context: Context, db: Db, id: string): Promise<Invoice> {
  const numbered = await listInvoices(db, { ...scopeOf(context), number: id.trim().toUpperCase() }, 1);
  const found = numbered.length > 0 ? numbered : await listInvoices(db, { ...scopeOf(context), idPrefix: id }, 2);
  return only(found, id, () => fail("invoice_unknown", { id }));
}

function show(context: Context, id: string): Promise<InvoiceView> {
  return context.store.scan(async (db) => viewInvoice(db, await resolveInvoice(context, db, id)));
}

function change(context: Context, act: (unit: UnitOfWork) => Promise<Invoice>): Promise<InvoiceView> {
  return context.engine.run(async (unit) => viewInvoice(unit.db, await act(unit)));
}

function monthOf(given: string): string {
  const [, year, month] = /^(\d{4})\s*[-/.年]\s*(0?[1-9]|1[0-2])\s*月?$/.exec(normalized(given, "NFKC").trim()) ?? [];
  return month ? `${year}-${month.padStart(2, "0")}` : fail("month_invalid", { value: given });
}

/** A peer that has been removed may still have earned something. */
async function nameOf(db: Db, peerId: string): Promise<string> {
  const name = (await findPeer(db, "id", peerId))?.name;
  return (
    name ?? (await listTransactions(db, 1, { peerId }))[0]?.memo.peerName ?? fail("peer_unknown", { peer: peerId })
  );
}

async function render(invoice: InvoiceView, format: keyof typeof TYPES, lang: Lang): Promise<string> {
  const { toCsv, toHtml } = await import("../../view/invoice/document.js");
  return format === "csv" ? toCsv(invoice) : printable(await toHtml(invoice, lang));
}

export const invoiceOperations = {
  /**
   * Drafts an invoice for a customer, or a statement for a peer, of all that is on none up to the end of the month.
   * Each has one draft, which this replaces. Other figures come under another id.
   */
  "invoices.create": operation({
    help: "invoiceCreate",
    input: { ...WHOSE, month: flag("--month <month>", "invoiceMonth") },
    run: (context, { customer, peer, month }) =>
      change(context, async (unit) => {
        if ((customer === undefined) === (peer === undefined)) fail("invoice_party_unclear");
        const peerId = await peerIdOf(unit.db, peer);
        const party = peerId ?? (await checkAccount(unit.db, customer ?? ""));
        const [kind, name] = peerId
          ? ["statement" as const, await nameOf(unit.db, peerId)]
          : ["invoice" as const, party];
        return draftInvoice(unit, { kind, party }, name, month === undefined ? localMonth(unit.nowMs) : monthOf(month));
      }),
    output: ({ invoice }) => invoice,
    http: { route: "POST /invoices", id: "createInvoice", status: 201 },
    cli: {
      usage: "invoice create",
      examples: ["--customer acme --month 2027-01", "--peer Scout"],
      show: "invoiceInFull",
    },
  }),

  "invoices.list": operation({
    help: "invoiceList",
    input: { ...WHOSE, ...PAGING },
    forCustomers: true,
    forVendors: true,
    run: (context, { customer, peer, ...paging }) =>
      context.store.read(async (db) => {
        const [named, isCustomers] = [confined(context, customer) || undefined, context.customerId !== null];
        if (peer !== undefined && isCustomers) fail("token_out_of_scope");
        if (peer !== undefined && named !== undefined) fail("invoice_party_unclear");
        const party = await peerIdOf(db, peer);
        const filter: InvoiceFilter = {
          ...(named !== undefined && { customerId: await checkAccount(db, named) }),
          ...(party !== undefined && { kind: "statement", party }),
          ...scopeOf(context),
        };
        return pageOf(
          paging,
          (limit, before) => listInvoices(db, { ...filter, before }, limit),
          ({ seq }) => seq,
          (invoice) => viewInvoiceHead(db, invoice),
        );
      }),
    output: ({ page, invoiceHead }) => page(invoiceHead),
    http: { route: "GET /invoices", id: "listInvoices" },
    cli: { usage: "invoice list", examples: ["", "--customer acme"], show: "invoiceList" },
  }),

  /** `id` may also be its number. */
  "invoices.show": operation({
    input: { id: someText },
    args: ["id"],
    effect: "reads",
    run: (context, { id }) => show(context, id),
  }),

  /** An invoice as CSV, or as a page to print. */
  "invoices.render": operation({
    input: { id: someText, format: z.enum(["html", "csv"]).default("html"), lang: LANG },
    args: ["id"],
    effect: "reads",
    run: async (context, { id, format, lang = context.lang }) => render(await show(context, id), format, lang),
  }),

  "invoices.download": operation({
    internal: true,
    input: { id: someText, format: z.enum(["json", "html", "csv"]).default("json") },
    forCustomers: true,
    forVendors: true,
    async run(context, { id, format }) {
      const invoice = await show(context, id);
      if (format === "json") return invoice;
      const name = `${invoice.number ?? invoice.invoiceId}.${format}`;
      return new Download(name, TYPES[format], await render(invoice, format, context.lang));
    },
    output: ({ invoice }) => invoice,
    http: {
      route: "GET /invoices/{id}",
      id: "getInvoice",
      summary: "An invoice, a credit note or a statement, by its id or its number.",
      downloads: Object.values(TYPES),
    },
  }),

  /** Numbers a draft, and freezes it. */
  "invoices.issue": operation({
    help: "invoiceIssue",
    input: { id: someText },
    args: ["id"],
    run: (context, { id }) =>
      change(context, async (unit) => issueInvoice(unit, await resolveInvoice(context, unit.db, id))),
    output: ({ invoice }) => invoice,
    http: { route: "POST /invoices/{id}/issue", id: "issueInvoice" },
    cli: { usage: "invoice issue <invoice>", examples: ["3f2a"], show: "invoiceInFull" },
  }),

  /** Issues a credit note, and gives its amount back to the customer. Without an amount, it is for all that is left. */
  "invoices.credit": operation({
    help: "invoiceCredit",
    input: {
      id: someText,
      amount: amount.optional(),
      reason: flag("--reason <text>", "invoiceReason", remark.optional()),
    },
    args: ["id", "amount"],
    passphrase: "invoice credit",
    run: (context, { id, amount, reason }) =>
      change(context, async (unit) =>
        creditInvoice(
          unit,
          await resolveInvoice(context, unit.db, id),
          amount === undefined ? null : parseAmount(amount),
          reason,
        ),
      ),
    output: ({ invoice }) => invoice,
    http: { route: "POST /invoices/{id}/credit", id: "creditInvoice", status: 201 },
    cli: {
      usage: "invoice credit <invoice> [amount]",
      examples: ['INV-000001 0.5 --reason "The report came late"'],
      show: "invoiceInFull",
    },
  }),
};
