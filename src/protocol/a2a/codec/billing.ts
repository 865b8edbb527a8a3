// The billing extension. docs/a2a.md defines it.

import { z } from "zod";
import { inWords } from "../../../base/error.js";
import { isObject, type Json, type JsonObject } from "../../../base/json/json.js";
import { ID } from "../../../base/names.js";
import { shaped } from "../../../base/schema/shape.js";
import { iso } from "../../../base/time.js";
import { fromMicros, toMicros } from "../../../billing/amount.js";
import type { Bill, PinnedPrice } from "../../../billing/types.js";
import type { BillOnWire, Message, Request } from "../../../message/types.js";
import { FORMATS } from "../../../task/task.js";
import type { Format } from "../../../task/types.js";
import { amount, dispute, readBill } from "../../billing.js";
import { chainFields, readChain, writeChain } from "../../chain.js";
import { remark, time } from "../../fields.js";
import { BILLING } from "./names.js";

const price = z.object({ ratePerKToken: amount.nullish(), profitMargin: amount.nullish() });

const terms = z.object({
  budget: amount.nullish(),
  price: price.nullish(),
  deadline: time.nullish(),
  outputFormat: z.enum(FORMATS).nullish(),
  follows: z.string().regex(ID).nullish(),
  ...chainFields,
});

const billNumber = z.int().min(1);
const decision = z.discriminatedUnion("decision", [
  z.object({ decision: z.literal("approved"), billNumber, amount }),
  z.object({ decision: z.literal("disputed"), billNumber, ...dispute.shape }),
  z.object({ decision: z.literal("void"), reason: remark }),
]);

export function readPrice(given: unknown): PinnedPrice {
  const { ratePerKToken = null, profitMargin = null } = shaped(price, given ?? {}, "price");
  return { ratePerKToken, profitMargin };
}

export function writeTerms(request: Request, outputFormat: Format): JsonObject {
  const { budgetMicros, price, deadlineMs } = request;
  return {
    ...(budgetMicros !== null && { budget: fromMicros(budgetMicros) }),
    ...(price && { price: { ...price } }),
    ...(deadlineMs !== null && { deadline: iso(deadlineMs) }),
    outputFormat,
    ...(request.follows && { follows: request.follows }),
    ...writeChain(request),
  };
}

export function readTerms(given: unknown): Pick<
  Request,
  "budgetMicros" | "deadlineMs" | "price" | "follows" | "allowsSubtasks" | "chain"
> & {
  outputFormat: Format | null;
} {
  const { budget, price, deadline, outputFormat, follows, ...chained } = shaped(
    terms,
    given ?? {},
    `metadata.${BILLING}`,
  );
  return {
    budgetMicros: budget == null ? null : toMicros(budget),
    deadlineMs: deadline ?? null,
    price: readPrice(price),
    outputFormat: outputFormat ?? null,
    ...(follows && { follows }),
    ...readChain(chained),
  };
}

export function writeBill({ number, status, lines, issuedAtMs, signed }: Bill): JsonObject {
  return { [BILLING]: { bill: { ...lines, number, status, issuedAt: iso(issuedAtMs), ...(signed && { signed }) } } };
}

export function billIn(metadata: Json | undefined): { bill: BillOnWire | null; isVoid: boolean } {
  const ours = isObject(metadata) ? metadata[BILLING] : null;
  const bill = isObject(ours) ? ours.bill : null;
  return isObject(bill) ? { bill: readBill(bill), isVoid: bill.status === "void" } : { bill: null, isVoid: false };
}

type Decision = Extract<Message, { type: "approval" | "dispute" | "void" }>;

export function writeDecision(message: Decision): JsonObject {
  if (message.type === "void") return { decision: "void", reason: inWords(message.reason, "en") };
  const { billNumber } = message;
  return message.type === "approval"
    ? { decision: "approved", billNumber, amount: fromMicros(message.amountMicros) }
    : { decision: "disputed", billNumber, ...message.dispute, reason: inWords(message.dispute.reason, "en") };
}

export function readDecision(params: Json | undefined): Decision {
  const read = shaped(decision, params, "params");
  if (read.decision === "void") return { type: "void", reason: read.reason ?? "" };
  if (read.decision === "approved")
    return { type: "approval", billNumber: read.billNumber, amountMicros: toMicros(read.amount) };
  const { decision: _decision, billNumber, ...detail } = read;
  return { type: "dispute", billNumber, dispute: detail };
}
