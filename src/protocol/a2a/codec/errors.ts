// Our problems as A2A's errors, in the form of each binding.

import { A2A_ERROR_CODE, A2A_ERROR_DOMAIN, ERROR_INFO_TYPE } from "@a2a-js/sdk/errors";
import { explain, type Problem, type ProblemCode } from "../../../base/error.js";
import type { Json, JsonObject } from "../../../base/json/json.js";

type Reason = keyof typeof A2A_ERROR_CODE;

const REASONS: Partial<Record<ProblemCode, Reason>> = {
  not_utf8: "PARSE_ERROR",
  json_malformed: "PARSE_ERROR",
  json_too_deep: "PARSE_ERROR",
  json_duplicate_key: "PARSE_ERROR",
  a2a_not_a_call: "INVALID_REQUEST",
  a2a_method_unknown: "METHOD_NOT_FOUND",
  a2a_path_unknown: "METHOD_NOT_FOUND",
  a2a_version_unknown: "VERSION_NOT_SUPPORTED",
  a2a_task_unknown: "TASK_NOT_FOUND",
  push_unknown: "TASK_NOT_FOUND",
  a2a_not_cancelable: "TASK_NOT_CANCELABLE",
  a2a_task_ended: "UNSUPPORTED_OPERATION",
  a2a_no_question: "UNSUPPORTED_OPERATION",
  a2a_no_extended_card: "UNSUPPORTED_OPERATION",
  a2a_not_json: "CONTENT_TYPE_NOT_SUPPORTED",
  a2a_type_unknown: "CONTENT_TYPE_NOT_SUPPORTED",
  a2a_answer_has_file: "CONTENT_TYPE_NOT_SUPPORTED",
  unavailable: "INTERNAL_ERROR",
};

/** Section 5.4 of A2A 1.0.1. Any other error is 400, INVALID_ARGUMENT. */
const STATUSES: Partial<Record<Reason, [status: number, name: string]>> = {
  METHOD_NOT_FOUND: [404, "NOT_FOUND"],
  TASK_NOT_FOUND: [404, "NOT_FOUND"],
  TASK_NOT_CANCELABLE: [400, "FAILED_PRECONDITION"],
  UNSUPPORTED_OPERATION: [400, "FAILED_PRECONDITION"],
  VERSION_NOT_SUPPORTED: [400, "FAILED_PRECONDITION"],
};

/** Where 1.0.0 has another status. */
const FIRST_STATUSES: Partial<Record<Reason, number>> = { TASK_NOT_CANCELABLE: 409, CONTENT_TYPE_NOT_SUPPORTED: 415 };

/** The names in google.rpc.Code for what HTTP itself refuses. A2A has no reason for any of these. */
const REFUSALS: Record<number, string> = {
  401: "UNAUTHENTICATED",
  408: "DEADLINE_EXCEEDED",
  413: "RESOURCE_EXHAUSTED",
  429: "RESOURCE_EXHAUSTED",
  503: "UNAVAILABLE",
};

function describe(why: Problem, reason: string): { message: string; details: JsonObject[] } {
  const { code, message, remedy } = explain(why, "en");
  const info = { "@type": ERROR_INFO_TYPE, reason, domain: A2A_ERROR_DOMAIN, metadata: { problem: code } };
  return { message: `${message} ${remedy}`, details: [info] };
}

/** A problem with no code of its own is one with the call's parameters, or with the call itself if HTTP refuses it. */
export function writeError(status: number, why: Problem, id: Json, version: string = "1.0"): JsonObject {
  const reason = REASONS[why.code] ?? (status === 200 ? "INVALID_PARAMS" : "INVALID_REQUEST");
  const { message, details } = describe(why, reason);
  const error = { code: A2A_ERROR_CODE[reason], message, ...(version !== "0.3" && { data: details }) };
  return { jsonrpc: "2.0", id, error };
}

/** HTTP+JSON's answer to a call that is at fault: a google.rpc.Status (section 11.6). */
export function writeFault(why: Problem, revision: "1.0.0" | "1.0.1"): { status: number; body: JsonObject } {
  const reason = REASONS[why.code] ?? "INVALID_PARAMS";
  const [latest, name] = STATUSES[reason] ?? [400, "INVALID_ARGUMENT"];
  const status = (revision === "1.0.0" && FIRST_STATUSES[reason]) || latest;
  return { status, body: { error: { code: status, status: name, ...describe(why, reason) } } };
}

/** The same form, for a call that HTTP refuses. */
export function writeRefusal(status: number, why: Problem): JsonObject {
  const name = REFUSALS[status] ?? "UNKNOWN";
  return { error: { code: status, status: name, ...describe(why, name) } };
}
