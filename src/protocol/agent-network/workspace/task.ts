// Reads a file of a workspace's tasks folder.

import { z } from "zod";
import { asText, isObject, type Json, type JsonObject } from "../../../base/json/json.js";
import { ID } from "../../../base/names.js";
import { shaped } from "../../../base/schema/shape.js";
import { newBill } from "../../../billing/bill.js";
import type { Bill } from "../../../billing/types.js";
import { DEFAULT_DURATION_MS, FORMATS, STATUSES, titleOf } from "../../../task/task.js";
import type { Status } from "../../../task/types.js";
import type { StoredTask } from "../../../workspace/types.js";
import { address, anything, lowerCase, micros, object, orBlank, remark, text, time } from "../../fields.js";
import { readLines } from "./ledger.js";

/** The protocol's six statuses, and the states of its diagram, which models write there too. */
const STATUS_OF: Record<string, Status> = {
  ...Object.fromEntries(STATUSES.map((status) => [status, status])),
  created: "pending",
  sent: "dispatched",
  accepted: "running",
  in_progress: "running",
  result_rejected: "running",
  owner_confirmed: "completed",
  result_received: "completed",
  result_ok: "completed",
  bill_received: "completed",
  bill_ok: "completed",
  disputed: "completed",
  bill_disputed: "completed",
  negotiating: "completed",
  settled: "completed",
};

const taskSchema = z.object({
  taskId: z.string().regex(ID),
  role: lowerCase(z.enum(["requester", "provider"])),
  status: lowerCase(z.string().refine((status) => Object.hasOwn(STATUS_OF, status))),
  title: text,
  description: text,
  requirements: z.array(z.string()).nullish(),
  inputData: anything,
  outputFormat: z.enum(FORMATS).nullish().catch(null),
  budgetLimit: orBlank(micros),
  // `create_task.py` stores whatever it is given here, such as "tomorrow".
  deadline: time.nullish().catch(null),
  counterpartyId: text,
  counterpartyName: text,
  counterpartyEmail: address.nullish().catch(null),
  createdAt: orBlank(time),
  updatedAt: orBlank(time),
  result: z
    .union([
      z.string().transform((content) => ({ content, format: null, notes: null, receivedAt: null })),
      z.object({
        content: anything,
        format: z.enum(FORMATS).nullish().catch(null),
        notes: remark,
        receivedAt: orBlank(time),
      }),
    ])
    .nullish(),
  bill: object.nullish(),
  timeline: z.array(z.object({ time: orBlank(time), event: remark, note: remark })).nullish(),
  /** In an export: what the six statuses cannot say. */
  errandry: z.object({ status: z.enum(STATUSES), isBillVoid: z.boolean().optional() }).optional(),
});

const billSchema = z.object({
  status: orBlank(lowerCase(z.enum(["pending", "approved", "disputed", "void"]))),
  issuedAt: orBlank(time),
  validatedAt: orBlank(time),
});

function readStoredBill(record: JsonObject, atMs: number, isVoid: boolean): Bill {
  const { status, issuedAt, validatedAt } = shaped(billSchema, record, "bill");
  const bill = newBill(readLines(record, "bill"), issuedAt ?? atMs);
  return { ...bill, status: isVoid ? "void" : (status ?? "pending"), validatedAtMs: validatedAt ?? null };
}

/** A file in which an agent has noted its token counts, and nothing else. */
export function isTally(document: Json): boolean {
  const fields = isObject(document) ? Object.keys(document) : [];
  return fields.length > 0 && fields.every((field) => /^task(Start|End)Tokens$/.test(field));
}

export function readStoredTask(document: Json, nowMs: number): StoredTask {
  const record = shaped(object, document);
  const task = shaped(taskSchema, record);
  const { taskId, role, result, errandry } = task;
  const createdAtMs = task.createdAt ?? task.updatedAt ?? nowMs;
  const updatedAtMs = task.updatedAt ?? createdAtMs;
  const status = errandry?.status ?? STATUS_OF[task.status] ?? "pending";
  const isOpen = status === "pending" || status === "dispatched" || status === "running";
  const description = task.description ?? "";
  return {
    taskId,
    role,
    // A result that is on file has been seen, and needs no review.
    status: result && isOpen && task.status !== "result_rejected" ? "completed" : status,
    peerId: task.counterpartyId ?? "",
    peerName: task.counterpartyName ?? "",
    peerAddress: task.counterpartyEmail ?? null,
    brief: {
      title: task.title ?? titleOf(description),
      description,
      requirements: task.requirements ?? [],
      capability: null,
      input: task.inputData ?? null,
      files: [],
      outputFormat: task.outputFormat ?? "text",
    },
    budgetMicros: task.budgetLimit ?? null,
    createdAtMs,
    updatedAtMs,
    deadlineMs: task.deadline ?? createdAtMs + DEFAULT_DURATION_MS,
    result: result
      ? {
          content: asText(result.content ?? ""),
          format: result.format ?? "text",
          notes: result.notes,
          files: [],
          atMs: result.receivedAt ?? updatedAtMs,
        }
      : null,
    bill: task.bill ? readStoredBill(task.bill, updatedAtMs, errandry?.isBillVoid ?? false) : null,
    timeline: (task.timeline ?? []).map(({ time: atMs, event, note }) => ({
      atMs: atMs ?? createdAtMs,
      event: event ?? "",
      note: note ?? "",
    })),
    record,
  };
}
