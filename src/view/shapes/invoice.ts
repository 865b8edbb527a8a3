// Invoices, credit notes and vendors' statements.

import { z } from "zod";
import { INVOICE_KINDS } from "../../billing/invoice.js";
import { component, maybeText, number, object, text, time } from "./common.js";

export type InvoiceHead = z.infer<typeof invoiceHead>;
export const invoiceHead = component("InvoiceHead", {
  invoiceId: text,
  /** A statement says what a vendor has earned. */
  kind: z.enum(INVOICE_KINDS),
  status: z.enum(["draft", "issued"]),
  number: maybeText,
  customerId: maybeText,
  peerId: maybeText,
  /** The names of the node, and of the customer or the vendor. */
  issuer: text,
  recipient: text,
  month: text,
  /** In AgentToken. A credit note's figures are below zero. */
  amount: number,
  currency: text,
  rate: number,
  /** The amount in that currency. */
  total: number,
  /** In AgentToken: what credit notes have given back of it. */
  credited: number,
  /** For a credit note: the number of the invoice that it lowers, and why. */
  credits: maybeText,
  reason: maybeText,
  createdAt: time,
  issuedAt: time.nullable(),
});

export type InvoiceView = z.infer<typeof invoice>;
export const invoice = component("Invoice", {
  ...invoiceHead.shape,
  /** One for each run, and for each task that is no part of one. */
  lines: z.array(
    object({
      date: time,
      taskId: maybeText,
      runId: maybeText,
      description: text,
      tasks: number,
      amount: number,
      total: number,
    }),
  ),
});
