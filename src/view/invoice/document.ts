// An invoice as CSV, and as a page to print, which runs no script and loads nothing.

import { html, raw } from "hono/html";
import { csvText } from "../../base/csv.js";
import { localIso } from "../../base/time.js";
import { CURRENCY, inDigits } from "../../billing/amount.js";
import { accountScreens as words } from "../../catalogue/accounts.js";
import { fill, type Lang } from "../../catalogue/phrase.js";
import { POLICY, STYLE } from "../report/style.js";
import type { InvoiceView } from "../shapes/index.js";

const COLUMNS = ["number", "date", "taskId", "runId", "description", "tasks", "amount", "total", "currency"];

export function toCsv({ number, currency, lines }: InvoiceView): string {
  return csvText(
    lines.map((line) => ({ ...line, number, currency })),
    COLUMNS,
  );
}

const dayOf = (time: string): string => localIso(Date.parse(time)).slice(0, 10);

export async function toHtml(invoice: InvoiceView, lang: Lang): Promise<string> {
  const { kind, number, issuer, recipient, month, currency, rate, issuedAt, credits, lines, total } = invoice;
  const say = (key: keyof typeof words, blanks: Record<string, string> = {}): string => fill(words[key], lang, blanks);
  const title = `${say(`kind_${kind}`)} ${number ?? `(${say("draft")})`}`;
  const facts = [
    [say("issuer"), issuer],
    [say("recipient"), recipient],
    [say("month"), month],
    [say("issuedOn"), issuedAt && dayOf(issuedAt)],
    [say("creditsInvoice"), credits],
    [say("exchangeRate"), (currency !== CURRENCY || rate !== 1) && `1 ${CURRENCY} = ${inDigits(rate)} ${currency}`],
  ].filter(([, value]) => value);
  const rows = lines.map(
    (line) =>
      html`<tr><td class="brief">${dayOf(line.date)}</td><td>${line.runId ?? line.taskId ?? ""}</td><td>${line.description}</td><td class="right">${line.tasks || ""}</td><td class="right brief">${inDigits(line.total)}</td></tr>\n`,
  );
  return String(
    await html`<!doctype html>
<html lang="${lang === "zh" ? "zh-CN" : "en"}">
<head><meta charset="utf-8"><meta http-equiv="Content-Security-Policy" content="${POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1"><title>${title}</title><style>${raw(STYLE)}</style></head>
<body><main>
<header><h1>${title}</h1>
${facts.map(([label, value]) => html`<p class="aside"><b>${label}</b> ${value}</p>\n`)}</header>
<div class="wide"><table class="totalled">
<thead><tr><th>${say("lineDate")}</th><th>${say("taskOrRun")}</th><th>${say("lineWork")}</th><th class="right">${say("lineTasks")}</th><th class="right">${currency}</th></tr></thead>
<tbody>
${rows}<tr><td colspan="4">${say("invoiceTotal")}</td><td class="right brief">${inDigits(total)}</td></tr>
</tbody></table></div>
</main></body></html>
`,
  );
}
