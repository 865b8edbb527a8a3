import { inWords } from "../../base/error.js";
import { asText, type JsonObject } from "../../base/json.js";
import { iso } from "../../base/time.js";
import { fromMicros } from "../../billing/amount.js";
import type { BillOnWire, Message, Outbound, Written } from "../../message/types.js";
import { PROTOCOL, WIRE_NAMES, writeSubject } from "./names.js";
import { sign } from "./signature.js";

function billPayload({ number, lines: { description, ...lines } }: BillOnWire, issuedAt: string): JsonObject {
  return { ...lines, ...(description !== null && { description }), issuedAt, number };
}

function payloadOf(message: Message, at: string): JsonObject {
  switch (message.type) {
    case "request": {
      const { input, capability: _capability, ...brief } = message.brief;
      return {
        ...brief,
        ...(message.budgetMicros !== null && { budgetLimit: fromMicros(message.budgetMicros) }),
        ...(message.deadlineMs !== null && { deadline: iso(message.deadlineMs) }),
        ...(input !== null && { inputData: asText(input) }),
        ...(input !== null && typeof input !== "string" && { inputFormat: "json" }),
      };
    }
    case "accept":
      return {};
    case "reject":
      return { reason: inWords(message.reason, "en") };
    case "result": {
      const { content, format, notes } = message.result;
      const bill = message.bill && billPayload(message.bill, at);
      return {
        status: "completed",
        result: content,
        resultFormat: format,
        ...(notes && { notes }),
        ...(bill && { bill }),
      };
    }
    case "failure":
      return {
        status: "failed",
        result: inWords(message.error.message, "en"),
        resultFormat: "text",
        errorCode: message.error.code,
      };
    case "bill":
      return billPayload(message.bill, at);
    case "approval":
      return { approvedAmount: fromMicros(message.amountMicros), settledAt: at, billNumber: message.billNumber };
    case "dispute":
      return { ...message.dispute, reason: inWords(message.dispute.reason, "en"), billNumber: message.billNumber };
  }
}

/** Half of a surrogate pair has no UTF-8 form, so it could be neither signed nor sent. */
function wellFormed(envelope: JsonObject): JsonObject {
  return JSON.parse(
    JSON.stringify(envelope, (_key, value) => (typeof value === "string" ? value.toWellFormed() : value)),
  );
}

export async function write({
  messageId,
  sender,
  recipientId,
  taskId,
  createdAtMs,
  expiresAtMs,
  message,
}: Outbound): Promise<Written> {
  const timestamp = iso(createdAtMs);
  const envelope: JsonObject = {
    protocol: PROTOCOL,
    messageType: WIRE_NAMES[message.type].messageType,
    fromAgentId: sender.id,
    fromAgentName: sender.name,
    ...(sender.address && { fromEmail: sender.address }),
    toAgentId: recipientId,
    taskId,
    payload: payloadOf(message, timestamp),
    timestamp,
    messageId,
    expiresAt: iso(expiresAtMs),
  };
  const signed = await sign(wellFormed(envelope), sender.privateKey);
  return { subject: writeSubject(message.type, taskId), text: JSON.stringify(signed, null, 2), isSigned: true };
}
