// The ledger and the audit log.

import { z } from "zod";
import { auditEntry, check, explanation, ledger, page, period, transaction } from "../../../view/shapes.js";
import { amount, optionalText, PAGING, peerName, text } from "../fields.js";
import { Download, type Route, route } from "../route.js";

const time = optionalText.describe("An ISO 8601 time or date.");
const DATES = { since: time, until: time };
const OF_LEDGER = {
  ...DATES,
  filter: z.enum(["all", "earn", "spend", "topup", "withdraw"]).optional(),
  peer: peerName,
};
const OF_AUDIT = { ...DATES, task: optionalText, run: optionalText, action: optionalText, customer: optionalText };
const TYPES = { jsonl: "application/x-ndjson", csv: "text/csv" };
const verified = { ok: z.boolean(), entries: z.number() };

export const recordRoutes: Route[] = [
  route(
    "GET /ledger",
    { id: "showLedger", summary: "The funds, and the net balance with each peer.", gives: ledger },
    (node) => node.ledger.summary(),
  ),
  route(
    "GET /ledger/transactions",
    {
      id: "listTransactions",
      summary: "List transactions, newest first.",
      query: { ...PAGING, ...OF_LEDGER },
      gives: page(transaction),
    },
    (node, { query }) => node.ledger.page(query),
  ),
  route(
    "GET /ledger/export",
    {
      id: "exportLedger",
      summary: "The transactions as CSV, oldest first.",
      query: OF_LEDGER,
      gives: null,
      downloads: [TYPES.csv],
    },
    async (node, { query }) => new Download("ledger.csv", TYPES.csv, await node.ledger.csvPieces(query)),
  ),
  ...(["topup", "withdraw"] as const).map((verb) =>
    route(
      `POST /ledger/${verb}`,
      {
        summary: verb === "topup" ? "Give the agent an allowance." : "Take allowance back.",
        id: verb,
        body: { amount, description: optionalText },
        gives: ledger,
      },
      ({ ledger: funds }, { body }) => funds[verb](body.amount, body.description).then(() => funds.summary()),
    ),
  ),
  route(
    "GET /ledger/verification",
    { id: "showLedgerCheck", summary: "The latest verification, or null.", gives: check.nullable() },
    (node) => node.ledger.latestCheck(),
  ),
  route(
    "POST /ledger/verification",
    {
      id: "verifyLedger",
      summary: "Recompute every balance.",
      onlyReads: true,
      isRepeatable: true,
      gives: z.object({ ...verified, faults: z.array(explanation) }),
    },
    (node) => node.ledger.verify(),
  ),
  route(
    "GET /audit",
    {
      id: "listAudit",
      summary: "List audit entries, newest first.",
      query: { ...PAGING, ...OF_AUDIT },
      gives: page(auditEntry),
      forCustomers: true,
    },
    (node, { query }) => node.audit.page(query),
  ),
  route(
    "GET /audit/export",
    {
      id: "exportAudit",
      summary: "The entries, oldest first, with their hashes.",
      forCustomers: true,

      query: { ...OF_AUDIT, format: z.enum(["jsonl", "csv"]).default("jsonl") },
      gives: null,
      downloads: Object.values(TYPES),
    },
    async (node, { query }) => {
      // Once the stream has begun, a wrong filter can no longer be told as an error.
      await node.audit.list({ ...query, limit: 1 });
      return new Download(`audit.${query.format}`, TYPES[query.format], node.audit.export(query));
    },
  ),
  route(
    "GET /audit/verification",
    { id: "showAuditCheck", summary: "The latest verification, or null.", gives: check.nullable() },
    (node) => node.audit.latestCheck(),
  ),
  route(
    "POST /audit/verification",
    {
      id: "verifyAudit",
      summary: "Recompute the hash chain.",
      onlyReads: true,
      body: { head: optionalText },
      isRepeatable: true,
      gives: z.object({ ...verified, head: text, fault: explanation.nullable(), warning: explanation.nullable() }),
    },
    (node, { body }) => node.audit.verify(body),
  ),
  route(
    "GET /activity",
    {
      id: "showActivity",
      summary: "Tasks and payments in each hour or day, oldest first.",
      gives: z.array(period),
      query: { since: text.describe("An ISO 8601 time."), step: z.enum(["hour", "day"]).default("day") },
    },
    (node, { query }) => node.activity(query.since, query.step),
  ),
];
