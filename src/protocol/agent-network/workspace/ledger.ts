// Reads a workspace's ledger.json, and the lines of a bill, which a task's file has too.

import { z } from "zod";
import { fail } from "../../../base/error.js";
import type { Json, JsonObject } from "../../../base/json/json.js";
import { shaped } from "../../../base/schema/shape.js";
import { sha256 } from "../../../base/text.js";
import { CURRENCY, toMicros } from "../../../billing/amount.js";
import type { BillLines } from "../../../billing/types.js";
import type { Books, Entry } from "../../../workspace/types.js";
import { figure, flag, lowerCase, micros, object, orBlank, readMargin, text, time } from "../../fields.js";

const linesSchema = z.object({
  tokenCount: orBlank(figure),
  ratePerKToken: orBlank(figure),
  baseCost: orBlank(figure),
  profitAmount: orBlank(figure),
  totalAmount: orBlank(figure),
  currency: text,
  estimated: flag.nullish(),
  description: text,
});

export function readLines(record: JsonObject, root: string): BillLines {
  const { currency, estimated, ...rest } = shaped(linesSchema, record, root);
  return {
    tokenCount: rest.tokenCount ?? null,
    ratePerKToken: rest.ratePerKToken ?? null,
    baseCost: rest.baseCost ?? null,
    profitAmount: rest.profitAmount ?? null,
    profitMargin: readMargin(record.profitMargin, `${root}.profitMargin`),
    totalAmount: rest.totalAmount ?? null,
    currency: currency ?? CURRENCY,
    estimated: estimated ?? false,
    description: rest.description ?? null,
  };
}

const entrySchema = z.object({
  txId: text,
  type: lowerCase(z.enum(["earn", "spend", "topup", "withdraw"])),
  amount: figure,
  status: orBlank(lowerCase(z.enum(["completed", "pending", "disputed"]))),
  taskId: text,
  counterpartyId: text,
  counterpartyName: text,
  description: text,
  createdAt: orBlank(time),
  opening: z.boolean().nullish(),
});

function readEntry(record: JsonObject, index: number): Entry {
  const root = `transactions.${index}`;
  const entry = shaped(entrySchema, record, root);
  return {
    id: entry.txId || sha256(JSON.stringify([index, record])).slice(0, 32),
    type: entry.type,
    amountMicros: toMicros(entry.amount),
    atMs: entry.createdAt ?? null,
    isCompleted: (entry.status ?? "completed") === "completed",
    isOpening: entry.opening ?? false,
    taskId: entry.taskId || null,
    peerId: entry.counterpartyId ?? "",
    peerName: entry.counterpartyName ?? "",
    description: entry.description ?? "",
    lines: { ...readLines(record, root), totalAmount: entry.amount, description: null },
    record,
  };
}

const ledgerSchema = z.object({
  balance: z.union([
    micros,
    z
      .number()
      .min(-1e9)
      .max(0)
      .transform((below) => -toMicros(below)),
  ]),
  currency: z.literal(CURRENCY).nullish(),
  totalEarned: orBlank(micros),
  totalSpent: orBlank(micros),
  transactions: z.array(object).nullish(),
});

export function readBooks(document: Json): Books {
  const { balance, totalEarned, totalSpent, transactions } = shaped(ledgerSchema, document);
  const entries = (transactions ?? []).map(readEntry);
  const ids = new Set<string>();
  for (const [index, { id }] of entries.entries()) {
    if (ids.size === ids.add(id).size) fail("field_repeated", { field: `transactions.${index}.txId`, value: id });
  }
  return { balanceMicros: balance, earnedMicros: totalEarned ?? null, spentMicros: totalSpent ?? null, entries };
}
