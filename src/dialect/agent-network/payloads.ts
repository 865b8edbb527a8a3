// Reads the payload of each `messageType`. Other implementations are often a model writing JSON, so whatever is
// optional may be missing or null.

import { z } from "zod";
import { excerpt } from "../../base/error.js";
import { asText, isObject, type Json, tryParseJson } from "../../base/json.js";
import { shaped } from "../../base/shape.js";
import { parseTime } from "../../base/time.js";
import { CURRENCY, MAX_AMOUNT, toMicros } from "../../billing/amount.js";
import type { BillOnWire, Message } from "../../message/types.js";
import { ERROR_CODE, FORMATS, MAX_REMARK_LENGTH, titleOf } from "../../task/task.js";

export const time = z
  .string()
  .transform((text) => parseTime(text, "utc"))
  .pipe(z.number());
const anything = z.custom<Json>().optional();
const amount = z.number().min(0).max(MAX_AMOUNT).transform(toMicros);
const billNumber = z.int().min(1).max(1000).nullish();
const remark = anything.transform((value) => (value == null ? null : excerpt(asText(value), MAX_REMARK_LENGTH)));

/** A figure that is no number does not make the message unreadable. It makes the bill disputed. */
const figure = z.number().nullable().catch(null);

const bill = z
  .object({
    number: billNumber.catch(null),
    tokenCount: figure,
    ratePerKToken: figure,
    baseCost: figure,
    profitAmount: figure,
    profitMargin: figure,
    totalAmount: figure,
    currency: remark,
    estimated: z.boolean().catch(false),
    description: remark,
  })
  .transform(
    ({ number, currency, ...lines }): BillOnWire => ({
      number: number ?? null,
      lines: { ...lines, currency: currency ?? CURRENCY },
    }),
  );

const request = z.object({
  title: z.string().nullish(),
  description: z.string().nullish(),
  requirements: z.union([z.array(z.string()), z.string().transform((only) => [only])]).nullish(),
  budgetLimit: amount.nullish(),
  deadline: time.nullish(),
  inputData: anything,
  inputFormat: z.string().nullish(),
  outputFormat: z.enum(FORMATS).nullish(),
});

const outcome = z.object({
  status: z.enum(["completed", "failed"]),
  result: anything,
  resultFormat: z.enum(FORMATS).nullish().catch(null),
  notes: remark,
  errorCode: z.string().regex(ERROR_CODE).catch("FAILED"),
  bill: bill.nullish(),
});

function readRequest(payload: Json): Message {
  const {
    title,
    description,
    requirements,
    budgetLimit,
    deadline,
    inputData = null,
    inputFormat,
    outputFormat,
  } = shaped(request, payload, "payload");
  const text = shaped(z.string().min(1), description || title || undefined, "payload.description");
  const input =
    inputFormat === "json" && typeof inputData === "string" ? (tryParseJson(inputData) ?? inputData) : inputData;
  return {
    type: "request",
    brief: {
      title: title ? excerpt(title, MAX_REMARK_LENGTH) : titleOf(text),
      description: text,
      requirements: requirements ?? [],
      capability: null,
      input,
      outputFormat: outputFormat ?? "text",
    },
    budgetMicros: budgetLimit ?? null,
    deadlineMs: deadline ?? null,
  };
}

function readOutcome(payload: Json): Message {
  const { status, result, resultFormat, notes, errorCode, bill = null } = shaped(outcome, payload, "payload");
  if (status === "failed") {
    const message = excerpt(asText(result ?? notes ?? ""), MAX_REMARK_LENGTH);
    return { type: "failure", error: { code: errorCode, message }, bill };
  }
  const value = shaped(
    z.custom<Json>((given) => given != null),
    result,
    "payload.result",
  );
  const format = typeof value === "string" ? (resultFormat ?? "text") : "json";
  return { type: "result", result: { content: asText(value), format, notes }, bill };
}

function readApproval(payload: Json): Message {
  const read = shaped(z.object({ approvedAmount: amount, billNumber }), payload, "payload");
  return { type: "approval", billNumber: read.billNumber ?? null, amountMicros: read.approvedAmount };
}

function readDispute(payload: Json): Message {
  const schema = z.object({
    billNumber,
    reason: remark,
    disputedField: remark,
    expectedValue: remark,
    actualValue: remark,
  });
  const { billNumber: number, reason, ...detail } = shaped(schema, payload, "payload");
  return { type: "dispute", billNumber: number ?? null, dispute: { reason: reason ?? "", ...detail } };
}

export const PAYLOAD_READERS: ReadonlyMap<string, (payload: Json) => Message> = new Map<
  string,
  (payload: Json) => Message
>([
  ["task_request", readRequest],
  ["task_accepted", () => ({ type: "accept" })],
  [
    "task_rejected",
    (payload) => ({ type: "reject", reason: remark.parse(isObject(payload) ? payload.reason : payload) ?? "" }),
  ],
  ["task_result", readOutcome],
  ["bill", (payload) => ({ type: "bill", bill: shaped(bill, payload, "payload") })],
  ["bill_approved", readApproval],
  ["bill_disputed", readDispute],
]);
