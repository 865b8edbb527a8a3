// What the HTTP response to a dispatch amounts to.

import { NodeError, type Problem, problem } from "../../../base/error.js";
import {
  asText,
  isObject,
  type Json,
  type JsonLimits,
  type JsonObject,
  parseJson,
  tryParseJson,
} from "../../../base/json/json.js";
import { errorFieldIn, errorMessageIn } from "../../../base/net/error-body.js";
import type { Reply } from "../../../message/envelope.js";
import { statusProblem } from "../../../message/status.js";
import type { HttpResponse } from "../../../message/transport.js";
import type { Asked } from "../../../runtime/codec.js";
import { mailIdOf } from "../../../task/numbering.js";
import type { Task } from "../../../task/types.js";
import { readError, readInbound } from "./read.js";

const CODE_BY_STATUS: Record<number, string> = {
  400: "INVALID_INPUT",
  401: "AUTH_FAILED",
  403: "AUTH_FAILED",
  404: "CAPABILITY_UNAVAILABLE",
  408: "TIMEOUT",
  413: "INVALID_INPUT",
  422: "INVALID_INPUT",
  429: "RATE_LIMITED",
  503: "CAPABILITY_UNAVAILABLE",
  504: "TIMEOUT",
};

function isOutcome(body: Json | undefined): boolean {
  return isObject(body) && (body.status === "completed" || body.status === "failed" || body.status === "timeout");
}

/** Many servers have a field for an error in every answer, and fill it with one of these. */
const NO_ERROR = /^(0+|20\d|ok|success|none|null|false)$/i;
const FAILURE = /^(error|fail(ed|ure)?|[45]\d\d)$/i;

const says = (pattern: RegExp, value: Json | undefined): boolean =>
  typeof value !== "object" && pattern.test(String(value));

/** Some guests answer 200 to everything. To take such an error for an acknowledgement would hide it until the timeout. */
function isError(body: JsonObject): boolean {
  const { status, code, errcode, success, ok, error } = body;
  if (status !== undefined) return !isOutcome(body) && says(FAILURE, status);
  if (success === true || ok === true) return false;
  if (success === false || ok === false || says(FAILURE, code) || !says(NO_ERROR, errcode ?? 0)) return true;
  return errorFieldIn(error) !== "" && !says(NO_ERROR, isObject(error) ? error.code : error);
}

/** One that answers 200 to everything may put the real status in the body. */
function codeByStatus(status: number, body: Json | undefined): string | undefined {
  return CODE_BY_STATUS[status === 200 && isObject(body) ? Number(asText(body.code ?? body.status ?? "")) : status];
}

/** Frameworks label any string as HTML, so only the body shows a login page or a proxy's error. */
const isPage = (text: string): boolean => /^\s*</.test(text);

function fault(message: Problem): Reply {
  return { fault: { code: "INTERNAL_ERROR", message } };
}

/** It came from the guest's own URL, so it is that guest's word on that task, whatever ids it leaves out. */
function readSuccess(response: HttpResponse, task: Task, limits: JsonLimits): Reply {
  const [{ server, text }, { taskId }] = [response, task];
  if (text === null) return fault(problem("response_endless", { server }));
  if (isPage(text)) return fault(problem("response_is_html", { server, detail: errorMessageIn(text) }));
  const body = /^\s*\{/.test(text) ? parseJson(text, limits) : null;
  if (response.status === 200 && isObject(body) && isError(body)) return readRefusal(response, task, limits);
  if (!isObject(body) || !isOutcome(body)) return { inbound: readInbound({ task_id: taskId, status: "running" }) };
  if (![taskId, mailIdOf(task)].some((id) => id === (body.task_id ?? id)))
    return fault(problem("response_of_other_task", { server }));
  return { inbound: readInbound({ ...body, task_id: taskId, from: null, to: null }) };
}

/** The guest's own error wins. Without one, the status gives the code. */
function readRefusal(response: HttpResponse, { taskId }: Task, limits: JsonLimits): Reply {
  const { server, status, text } = response;
  const body = tryParseJson(text ?? "", limits);
  const error = readError(isObject(body) ? body : {}, codeByStatus(status, body) ?? "INTERNAL_ERROR");
  if (error.code === "AUTH_FAILED")
    return {
      fault: { ...error, message: problem("key_not_accepted", { server, status, detail: errorMessageIn(text) }) },
    };
  if (isObject(body) && body.status === "failed") {
    return {
      inbound: readInbound({
        ...body,
        task_id: taskId,
        from: null,
        error: { ...error, message: String(error.message) },
      }),
    };
  }
  return { fault: { ...error, message: statusProblem(response) } };
}

export function readReply(response: HttpResponse, { task, isDispatch }: Asked, limits: JsonLimits): Reply {
  if (!task || !isDispatch) return null;
  try {
    return (response.status < 300 ? readSuccess : readRefusal)(response, task, limits);
  } catch (error) {
    if (!(error instanceof NodeError)) throw error;
    return fault({ ...error.problem, within: problem("in_response", { server: response.server }) });
  }
}

/** A guest checks the key first, so one that finds fault with the task has taken it. */
export function readProbe(response: HttpResponse): Problem | null {
  const { server, status, text } = response;
  const [body, detail] = [tryParseJson(text ?? ""), errorMessageIn(text)];
  const { code } = readError(isObject(body) ? body : {}, codeByStatus(status, body) ?? "");
  if (code === "AUTH_FAILED") return problem("key_not_accepted", { server, status, detail });
  if (status < 300) return isPage(text ?? "") ? problem("response_is_html", { server, detail }) : null;
  const isOwnRefusal = isObject(body) && isObject(body.error) && body.error.code === "CAPABILITY_UNAVAILABLE";
  if (code === "INVALID_INPUT" || (status < 500 && isOwnRefusal)) return null;
  return { ...statusProblem(response), ...(status === 500 && { advice: problem("peer_test_empty") }) };
}
