// Reads the payload of each `messageType`. Other implementations are often a model writing JSON, so whatever is
// optional may be missing or null.

import { z } from "zod";
import { excerpt, fail } from "../../../base/error.js";
import { asText, isObject, type Json, tryParseJson } from "../../../base/json/json.js";
import { ID } from "../../../base/names.js";
import { shaped } from "../../../base/schema/shape.js";
import { toMicros } from "../../../billing/amount.js";
import type { FileInfo } from "../../../file/types.js";
import type { TaskInbound } from "../../../message/envelope.js";
import type { Message } from "../../../message/types.js";
import {
  ERROR_CODE,
  FORMATS,
  MAX_EXCHANGE_LENGTH,
  MAX_REMARK_LENGTH,
  MAX_ROUNDS,
  titleOf,
} from "../../../task/task.js";
import { amount, bill, billNumber, dispute, figure, readBill } from "../../billing.js";
import { chainFields, readChain } from "../../chain.js";
import { anything, attachments, readAttachments, remark, time } from "../../fields.js";

const MAX_QUESTION_NUMBER = 20;

const micros = amount.transform(toMicros);

const request = z.object({
  title: z.string().nullish(),
  description: z.string().nullish(),
  requirements: z.union([z.array(z.string()), z.string().transform((only) => [only])]).nullish(),
  budgetLimit: micros.nullish(),
  deadline: time.nullish(),
  inputData: anything,
  inputFormat: z.string().nullish(),
  outputFormat: z.enum(FORMATS).nullish(),
  price: z.object({ ratePerKToken: figure, profitMargin: figure }).nullish().catch(null),
  follows: z.string().regex(ID).nullish(),
  ...chainFields,
});

const outcome = z.object({
  status: z.enum(["completed", "failed"]),
  result: anything,
  resultFormat: z.enum(FORMATS).nullish().catch(null),
  notes: remark,
  errorCode: z.string().regex(ERROR_CODE).catch("FAILED"),
  bill: bill.nullish(),
});

const wording = z.string().min(1);
const present = z.custom<Json>((given) => given != null);
const approval = z.object({ approvedAmount: micros, billNumber });
const numberedDispute = z.object({ billNumber, ...dispute.shape });
const progress = z.object({ number: z.int().min(1), text: z.string() });
const redo = z.object({ deadline: time });
const refund = z.object({ refundedAmount: micros.refine((given) => given > 0) });

function readRequest(payload: Json, files: FileInfo[]): Message {
  const { title, description, inputData = null, inputFormat, price, ...rest } = shaped(request, payload, "payload");
  const text = shaped(wording, description || title || undefined, "payload.description");
  const input =
    inputFormat === "json" && typeof inputData === "string" ? (tryParseJson(inputData) ?? inputData) : inputData;
  return {
    type: "request",
    brief: {
      title: title ? excerpt(title, MAX_REMARK_LENGTH) : titleOf(text),
      description: text,
      requirements: rest.requirements ?? [],
      capability: null,
      input,
      files,
      outputFormat: rest.outputFormat ?? "text",
    },
    budgetMicros: rest.budgetLimit ?? null,
    deadlineMs: rest.deadline ?? null,
    ...(price && { price }),
    ...(rest.follows && { follows: rest.follows }),
    ...readChain(rest),
  };
}

function readOutcome(payload: Json, files: FileInfo[]): Message {
  const { status, result, resultFormat, notes, errorCode, bill = null } = shaped(outcome, payload, "payload");
  if (status === "failed") {
    const message = excerpt(asText(result ?? notes ?? ""), MAX_REMARK_LENGTH);
    return { type: "failure", error: { code: errorCode, message }, bill };
  }
  const value = shaped(present, result, "payload.result");
  const format = typeof value === "string" ? (resultFormat ?? "text") : "json";
  return { type: "result", result: { content: asText(value), format, notes, files }, bill };
}

function readApproval(payload: Json): Message {
  const read = shaped(approval, payload, "payload");
  return { type: "approval", billNumber: read.billNumber, amountMicros: read.approvedAmount };
}

function readDispute(payload: Json): Message {
  const { billNumber: number, ...read } = shaped(numberedDispute, payload, "payload");
  return { type: "dispute", billNumber: number, dispute: read };
}

const quote = z.union([
  z.number().transform((amount) => ({ ratePerKToken: null, profitMargin: null, amount })),
  z
    .object({ ratePerKToken: figure, profitMargin: figure, maxAmount: figure, totalAmount: figure })
    .transform(({ maxAmount, totalAmount, ...price }) => ({ ...price, amount: maxAmount ?? totalAmount })),
]);

function readAcceptance(payload: Json): Message {
  const quoted = quote.safeParse(isObject(payload) ? payload.quote : undefined).data;
  return { type: "accept", ...(quoted && { quote: quoted }) };
}

function reasonIn(payload: Json): string {
  return remark.parse(isObject(payload) ? payload.reason : payload) ?? "";
}

function readExchange(type: "question" | "answer"): (payload: Json) => Message {
  const schema = z.object({ number: z.int().min(1).max(MAX_QUESTION_NUMBER), text: z.string().min(1) });
  return (payload) => {
    const { number, text } = shaped(schema, payload, "payload");
    return { type, number, text: excerpt(text, MAX_EXCHANGE_LENGTH) };
  };
}

function readRedo(payload: Json): Message {
  const { deadline } = shaped(redo, payload, "payload");
  return { type: "redo", reason: reasonIn(payload), deadlineMs: deadline };
}

type Reader = (payload: Json, files: FileInfo[]) => Message;

const READERS: ReadonlyMap<string, Reader> = new Map<string, Reader>([
  ["task_request", readRequest],
  ["task_accepted", readAcceptance],
  ["task_rejected", (payload) => ({ type: "reject", reason: reasonIn(payload) })],
  ["task_question", readExchange("question")],
  ["task_progress", (payload) => ({ type: "progress", ...shaped(progress, payload, "payload") })],
  ["task_answer", readExchange("answer")],
  ["task_cancel", (payload) => ({ type: "cancel", reason: reasonIn(payload) })],
  ["task_cancelled", () => ({ type: "cancelled" })],
  ["task_result", readOutcome],
  ["task_redo", readRedo],
  ["bill", (payload) => ({ type: "bill", bill: readBill(payload) })],
  ["bill_approved", readApproval],
  ["bill_disputed", readDispute],
  ["bill_withdrawn", (payload) => ({ type: "withdrawal", reason: reasonIn(payload) })],
  ["bill_voided", (payload) => ({ type: "void", reason: reasonIn(payload) })],
  ["bill_refund", (payload) => ({ type: "refund", amountMicros: shaped(refund, payload, "payload").refundedAmount })],
  ["bill_refunded", () => ({ type: "refunded" })],
]);

const extras = z.object({
  round: z.int().min(1).max(MAX_ROUNDS).nullish(),
  files: attachments,
});

export function isTaskType(messageType: Json | undefined): messageType is string {
  return typeof messageType === "string" && READERS.has(messageType);
}

export function readPayload(messageType: string, payload: Json): Pick<TaskInbound, "message" | "blobs"> {
  const reader = READERS.get(messageType) ?? fail("message_type_unknown", { type: JSON.stringify(messageType) });
  const { round, files: given } = shaped(extras, isObject(payload) ? payload : {}, "payload");
  const { files, blobs } = readAttachments(given);
  return { message: { ...reader(payload, files), ...(round && { round }) }, blobs };
}
