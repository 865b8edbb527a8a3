// Reads a workspace's ledger.json.

import { z } from "zod";
import { fail } from "../../../base/error.js";
import type { Json, JsonObject } from "../../../base/json.js";
import { shaped } from "../../../base/shape.js";
import { sha256 } from "../../../base/text.js";
import { CURRENCY, toMicros } from "../../../billing/amount.js";
import type { Books, Entry } from "../../../workspace/types.js";
import { figure, object, orBlank, time } from "../../fields.js";
import { lowerCase, micros, readLines, text } from "./fields.js";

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
