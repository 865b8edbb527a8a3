import type { InvoiceHead, InvoiceView } from "../view/shapes/index.js";
import { facts, list, localTime, paragraphs, shortId } from "./layout.js";
import type { Wording } from "./wording.js";

export function invoiceList(words: Wording, invoices: InvoiceHead[]): string {
  const rows = invoices.map(({ invoiceId, number, recipient, month, total, currency }) => ({
    id: shortId(invoiceId),
    invoiceNumber: number ?? words.say("draft"),
    recipient,
    month,
    invoiceTotal: `${total} ${currency}`,
  }));
  return list(words, rows) || words.say("noInvoices");
}

export function invoiceInFull(words: Wording, invoice: InvoiceView): string {
  const { invoiceId, kind, number, recipient, month, issuedAt, credits, total, currency, credited, lines } = invoice;
  const rows = lines.map((line) => ({
    lineDate: localTime(line.date).slice(0, 10),
    taskOrRun: line.runId ?? shortId(line.taskId),
    amount: line.total,
    lineWork: line.description,
  }));
  const next = lines.length === 0 ? words.say("nothingToInvoice") : words.say("issueIt", { id: shortId(invoiceId) });
  return paragraphs(
    `${words.say(`kind_${kind}`)} ${number ?? `(${words.say("draft")})`}`,
    facts(words, {
      id: invoiceId,
      recipient,
      month,
      issuedOn: issuedAt && localTime(issuedAt),
      creditsInvoice: credits,
      invoiceTotal: `${total} ${currency}`,
      credited: credited > 0 ? `${credited} AgentToken` : null,
    }),
    list(words, rows),
    number === null && next,
  );
}
