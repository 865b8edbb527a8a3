import assert from "node:assert";
import { explain, inWords, type Problem, type ProblemCode } from "../../../base/error.js";
import { isObject, type JsonObject } from "../../../base/json/json.js";
import { REDACTED } from "../../../base/names.js";
import { iso, isoOrNull, SECOND_MS } from "../../../base/time.js";
import type { Outbound, Written } from "../../../message/envelope.js";
import type { Message, Request } from "../../../message/types.js";
import { DEFAULT_RETRY, isRetryable, NO_CONTEXT, outputOf } from "../../../task/task.js";
import type { TaskError } from "../../../task/types.js";
import { writeAttachments } from "../../fields.js";
import { CALLBACK_ROUTE, collectionPath, DATA_ROUTE, ERROR_CODES, PLATFORM_KEY } from "./names.js";

function writeRequest({ sender, recipientId, task, pass }: Outbound, request: Request): Written {
  const { taskId } = task;
  const { brief, deadlineMs, priority = "normal" } = request;
  const context = task.toldContext ?? request.context ?? NO_CONTEXT;
  const retry = request.retry ?? DEFAULT_RETRY;
  const collections = pass?.collections.map(({ customerId, name }) => collectionPath(customerId, name)) ?? [];
  const callback = (key: string): JsonObject =>
    pass
      ? {
          type: "http",
          url: `${sender.url}${CALLBACK_ROUTE}`,
          headers: { [PLATFORM_KEY]: key },
        }
      : { type: "email", address: sender.address };
  const textWith = (key: string): string => {
    const document: JsonObject = {
      task_id: taskId,
      task_type: "capability_invoke",
      priority,
      from: { agent_id: sender.id, platform: sender.name },
      to: { agent_id: recipientId },
      capability_id: brief.capability,
      input: brief.input,
      context: {
        parent_task_id: context.parentTaskId,
        related_tasks: context.relatedTasks,
        customer_id: context.customerId,
        ...(brief.description && { description: brief.description }),
        ...(brief.requirements.length > 0 && { requirements: brief.requirements }),
        ...(pass && { data: { url: `${sender.url}${DATA_ROUTE}`, collections } }),
      },
      constraints: {
        deadline: isoOrNull(deadlineMs),
        max_retries: retry.maxRetries,
        retry_delay_seconds: retry.delayMs / SECOND_MS,
      },
      callback: callback(key),
      created_at: iso(task.createdAtMs),
    };
    return JSON.stringify(document, null, 2);
  };
  const subject = `[BossAgents-Task] ${taskId} | ${brief.capability} | priority:${priority}`;
  return { subject, text: textWith(pass?.key ?? ""), shown: textWith(REDACTED), secret: pass?.key };
}

function failed(error: TaskError): JsonObject {
  const code = ERROR_CODES.has(error.code) ? error.code : "INTERNAL_ERROR";
  return { status: "failed", error: { code, message: inWords(error.message, "en"), retryable: isRetryable(error) } };
}

function outcomeOf(message: Message): JsonObject {
  if (message.type === "failure") return failed(message.error);
  if (message.type === "reject") {
    const { reason } = message;
    const isConflict = typeof reason !== "string" && reason.code === "id_reused";
    return failed({ code: isConflict ? "INVALID_INPUT" : "CAPABILITY_UNAVAILABLE", message: reason, retryable: false });
  }
  assert(message.type === "result" && message.effort, "a guest sends nothing but the outcome of its own work");
  const { result, effort } = message;
  const value = outputOf(result);
  return {
    status: "completed",
    output: isObject(value) ? value : { result: result.format === "json" ? (value ?? result.content) : result.content },
    metadata: {
      execution_duration_seconds: effort.durationMs / SECOND_MS,
      tokens_consumed: effort.tokenCount,
      ...(effort.estimated && { tokens_estimated: true }),
      ...(effort.countedBy === "meter" && {
        tokens_metered: true,
        input_tokens: effort.inputTokens ?? null,
        cached_tokens: effort.cachedTokens ?? null,
        output_tokens: effort.outputTokens ?? null,
      }),
      ...(result.notes && { notes: result.notes }),
    },
  };
}

export async function write(outbound: Outbound): Promise<Written> {
  const { sender, createdAtMs, message, files } = outbound;
  const { taskId } = outbound.task;
  if (message.type === "request") return writeRequest(outbound, message);
  const { status, ...rest } = outcomeOf(message);
  const document = {
    task_id: taskId,
    status,
    from: { agent_id: sender.id },
    ...rest,
    ...(files.length > 0 && { attached_files: writeAttachments(files) }),
    completed_at: iso(createdAtMs),
  };
  return { subject: `[BossAgents-Result] ${taskId} | ${status}`, text: JSON.stringify(document, null, 2) };
}

const CODE_BY_PROBLEM: Partial<Record<ProblemCode, string>> = {
  capability_not_offered: "CAPABILITY_UNAVAILABLE",
  data_access_denied: "DATA_ACCESS_DENIED",
  reply_to_nothing: "TASK_NOT_FOUND",
  task_ended: "TASK_NOT_FOUND",
  task_closed: "TASK_NOT_FOUND",
};
const CODE_BY_STATUS: Record<number, string> = {
  401: "AUTH_FAILED",
  408: "TIMEOUT",
  429: "RATE_LIMITED",
  503: "INTERNAL_ERROR",
};

export function writeRefusal(status: number, why: Problem, taskId: string | null): JsonObject {
  const code = CODE_BY_STATUS[status] ?? CODE_BY_PROBLEM[why.code] ?? "INVALID_INPUT";
  const { message, remedy } = explain(why, "en");
  const retryable = status === 408 || status === 429 || status === 503;
  return { ...(taskId !== null && { task_id: taskId }), status: "failed", error: { code, message, retryable, remedy } };
}
