import { SendMessageRequest, SendMessageResponse } from "@a2a-js/sdk";
import { fail, problem, problemOf } from "../../../base/error.js";
import { isObject, type JsonLimits, type JsonObject, parseJson } from "../../../base/json/json.js";
import type { TaskInbound } from "../../../message/envelope.js";
import type { Message } from "../../../message/types.js";
import type { Codec } from "../../../runtime/codec.js";
import type { Task } from "../../../task/types.js";
import { readDecision } from "./billing.js";
import { CANCEL, checkMessage, enveloped, readAnswer, readRequest, writeCall } from "./calls.js";
import { readCard } from "./card.js";
import { BILLING, DECIDE_BILL, idFrom, NAME, TRAITS } from "./names.js";
import { readNews } from "./news.js";
import { writeCard } from "./own-card.js";
import { writeUpdate } from "./push.js";

/** Agents put times in nanoseconds into their metadata, of which we read only the bill. */
function isUnused(path: (string | number)[]): boolean {
  return path.includes("metadata") && !path.includes("data") && !path.includes(BILLING);
}

function documentOf(text: string, limits: JsonLimits): JsonObject {
  const document = parseJson(text, { ...limits, isUnused });
  return isObject(document) ? document : fail("a2a_not_a_call");
}

function readResponse({ result }: JsonObject, task: Task | null, taskId: string): TaskInbound {
  const { mark, ...news } = readNews(SendMessageResponse.fromJSON(result ?? {}), task);
  return enveloped(taskId, mark, news, task?.peerId);
}

function showsEnd(response: string): boolean {
  const { result } = JSON.parse(response) as { result?: { task?: { status?: { state?: unknown } } } };
  return /COMPLETED|FAILED|REJECTED|CANCELED/.test(String(result?.task?.status?.state));
}

function readCall({ method, params }: JsonObject): Message {
  if (method === "CancelTask") return CANCEL;
  if (method === DECIDE_BILL) return readDecision(params);
  const request = SendMessageRequest.fromJSON(params ?? {});
  return request.message?.taskId ? readAnswer(checkMessage(request.message), 1) : readRequest(request).message;
}

export const a2a: Codec = {
  name: NAME,
  traits: TRAITS,
  readSubject: () => null,
  marker: /(?!)/,
  claimsDocument: (document) =>
    "jsonrpc" in document ||
    "supportedInterfaces" in document ||
    ("url" in document && ["skills", "protocolVersion", "preferredTransport"].some((field) => field in document)),
  // Apart from its call, a message names no task of ours. This serves to show what a stored one says.
  read({ text }, limits) {
    const [document, taskId] = [documentOf(text, limits), idFrom(text)];
    return "method" in document
      ? enveloped(taskId, "", { message: readCall(document) })
      : readResponse(document, null, taskId);
  },
  readReply({ server, status, text }, { task }, limits) {
    if (task?.role !== "requester" || status >= 300 || text === null) return null;
    try {
      return { inbound: readResponse(documentOf(text, limits), task, task.taskId) };
    } catch (error) {
      const message = { ...problemOf(error), within: problem("in_response", { server }) };
      // The next look may be readable, and the agent is still at work.
      if (task.remoteId !== null && !showsEnd(text)) return { fault: { code: "INVALID_OUTPUT", message } };
      const failure = { type: "failure", error: { code: "INVALID_OUTPUT", message }, bill: null } as const;
      return { inbound: enveloped(task.taskId, "unreadable", { message: failure }, task.peerId) };
    }
  },
  write: async (outbound) => ({ subject: null, text: writeCall(outbound) }),
  writeUpdate,
  readCard,
  writeCard,
};
