// Requests and responses, as others write them. The body says which it is: a person's reply keeps the task's subject.

import { z } from "zod";
import { excerpt, fail } from "../../../base/error.js";
import { asText, isObject, type Json, type JsonLimits, type JsonObject, parseJson } from "../../../base/json/json.js";
import { namesTask } from "../../../base/mail-subject.js";
import { CAPABILITY_ID, checkId, ID, isHttpUrl, KEY_HEADER, REDACTED, readName } from "../../../base/names.js";
import { errorFieldIn } from "../../../base/net/error-body.js";
import { shaped } from "../../../base/schema/shape.js";
import { sha256 } from "../../../base/text.js";
import type { TaskInbound, Wire } from "../../../message/envelope.js";
import type { Message } from "../../../message/types.js";
import { ERROR_CODE, MAX_REMARK_LENGTH, PRIORITIES } from "../../../task/task.js";
import type { TaskError } from "../../../task/types.js";
import { attachments, NO_ENVELOPE, object, readAttachments, time } from "../../fields.js";
import { NAME, readSubject } from "./names.js";

const MAX_METADATA_LENGTH = 100_000;

const agent = z
  .object({ agent_id: z.string().regex(ID).nullish(), platform: z.string().nullish().catch(null) })
  .nullish();
const envelope = z.object({ task_id: z.string(), from: agent, to: agent });

const request = z.object({
  task_type: z.literal("capability_invoke").nullish(),
  priority: z.enum(PRIORITIES).nullish(),
  capability_id: z.string().regex(CAPABILITY_ID),
  input: object,
  context: z
    .object({
      parent_task_id: z.string().nullish(),
      related_tasks: z.array(z.string()).nullish(),
      customer_id: z.string().nullish(),
      description: z.string().nullish(),
      requirements: z.array(z.string()).nullish(),
      data: z
        .object({ url: z.string().refine(isHttpUrl), collections: z.array(z.string()) })
        .optional()
        .catch(undefined),
    })
    .nullish(),
  constraints: z.object({ deadline: time.nullish() }).nullish(),
  callback: z
    .discriminatedUnion("type", [
      z.object({ type: z.literal("http"), url: z.string().refine(isHttpUrl), headers: z.custom<Json>().optional() }),
      z.object({ type: z.literal("email") }),
    ])
    .nullish(),
});

const response = z.object({
  status: z.enum(["running", "completed", "failed", "timeout"]),
  output: z.custom<Json>().optional(),
  attached_files: attachments,
  metadata: object.refine((value) => JSON.stringify(value).length <= MAX_METADATA_LENGTH).nullish(),
});

/** Headers that would frame the request are dropped. An error does not quote a value, which is a secret. */
function headersOf(given: Json | undefined): Record<string, string> {
  const entries = Object.entries(isObject(given) ? given : {});
  const isSound =
    given == null || (isObject(given) && entries.every(([, value]) => /^[\x20-\x7e]*$/.test(asText(value))));
  if (!isSound) fail("credential_invalid", { field: "callback.headers" });
  return Object.fromEntries(entries.flatMap(([name, value]) => (KEY_HEADER.test(name) ? [[name, asText(value)]] : [])));
}

function readRequest(document: JsonObject): Pick<TaskInbound, "message" | "callback" | "shown"> {
  const { priority, capability_id: capability, input, context, constraints, callback } = shaped(request, document);
  const message: Message = {
    type: "request",
    brief: {
      title: capability,
      description: context?.description ?? "",
      requirements: context?.requirements ?? [],
      capability,
      input,
      files: [],
      outputFormat: "json",
    },
    budgetMicros: null,
    deadlineMs: constraints?.deadline ?? null,
    priority: priority ?? "normal",
    context: {
      parentTaskId: context?.parent_task_id ?? null,
      relatedTasks: context?.related_tasks ?? [],
      customerId: context?.customer_id ?? null,
    },
  };
  if (callback?.type !== "http") return { message };
  const headers = headersOf(callback.headers);
  const hidden = Object.fromEntries(Object.keys(headers).map((name) => [name, REDACTED]));
  const shown = JSON.stringify({ ...document, callback: { ...callback, headers: hidden } }, null, 2);
  // A request that waited for the owner was stored without its keys, so its outcome goes by mail.
  return Object.values(headers).includes(REDACTED)
    ? { message }
    : { message, callback: { url: callback.url, headers, data: context?.data }, shown };
}

/** `code` is for an error that gives none. */
export function readError(response: JsonObject, code: string): TaskError {
  const error = isObject(response.error) ? response.error : {};
  return {
    code: typeof error.code === "string" && ERROR_CODE.test(error.code) ? error.code : code,
    message: excerpt(asText(error.message ?? "") || errorFieldIn(response), MAX_REMARK_LENGTH),
    ...(typeof error.retryable === "boolean" && { retryable: error.retryable }),
  };
}

function readResponse(document: JsonObject): Pick<TaskInbound, "message" | "blobs"> {
  const { status, output, metadata, attached_files: given } = shaped(response, document);
  if (status === "running") return { message: { type: "accept" } };
  const more = { bill: null, ...(metadata && { metadata }) };
  if (status !== "completed") {
    const error = readError(document, status === "timeout" ? "TIMEOUT" : "INTERNAL_ERROR");
    return { message: { type: "failure", error, ...more } };
  }
  if (output == null) fail("field_missing", { field: "output" });
  const { files, blobs } = readAttachments(given);
  const result = { content: JSON.stringify(output), format: "json", notes: null, files } as const;
  return { message: { type: "result", result, ...more }, ...(files.length > 0 && { blobs }) };
}

export function readInbound(document: JsonObject): TaskInbound {
  const { task_id: taskId, from, to } = shaped(envelope, document);
  const isRequest =
    !("status" in document) && ["capability_id", "input", "task_type"].some((field) => field in document);
  const read = isRequest ? readRequest(document) : readResponse(document);
  return {
    ...NO_ENVELOPE,
    dialect: NAME,
    // A retry, its acknowledgement and its failure may each be the same bytes as the last. A task has only one result.
    messageId: read.message.type === "result" ? sha256(JSON.stringify(document)) : null,
    senderId: from?.agent_id ?? null,
    senderName: readName(from?.platform ?? ""),
    recipientId: isRequest ? (to?.agent_id ?? null) : null,
    taskId: checkId(taskId),
    ...read,
  };
}

export function read({ subject: subjectLine, text }: Wire, limits: JsonLimits): TaskInbound {
  const document = parseJson(text, limits);
  const inbound = readInbound(isObject(document) ? document : fail("field_missing", { field: "task_id" }));
  const subject = readSubject(subjectLine);
  if (subject?.taskId && !namesTask(subject.taskId, inbound.taskId)) {
    fail("subject_differs", { subject: subject.taskId, body: inbound.taskId });
  }
  if (subject && !subject.opensTask && inbound.message.type === "request") fail("task_quoted");
  return inbound;
}

/** It must work on JSON that is broken or cut short, so it goes by the text. */
export function conceal(text: string): string {
  return text.replace(/(?<=["“”]headers["“”]\s{0,9}:\s{0,99}\{)[^}]*/g, (headers) =>
    headers.replace(/(:\s*["“”])[^"“”]*/g, `$1${REDACTED}`),
  );
}
