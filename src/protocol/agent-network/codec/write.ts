import { inWords } from "../../../base/error.js";
import { asText, type JsonObject, wellFormed } from "../../../base/json/json.js";
import { sign } from "../../../base/jws.js";
import { iso } from "../../../base/time.js";
import { fromMicros } from "../../../billing/amount.js";
import type { Statement } from "../../../billing/types.js";
import type { Letterhead, Outbound, Signer, Written } from "../../../message/envelope.js";
import type { BillOnWire, Introduction, Message } from "../../../message/types.js";
import { supports } from "../../../peer/traits.js";
import type { OwnCard } from "../../../peer/types.js";
import { writeChain } from "../../chain.js";
import { writeAttachments } from "../../fields.js";
import { introductionPayload } from "./card.js";
import { PROTOCOL, WIRE_NAMES, type WireType, writeSubject } from "./names.js";
import { statementPayload } from "./statement.js";

function billPayload({ number, lines: { description, ...lines }, signed }: BillOnWire, issuedAt: string): JsonObject {
  return { ...lines, ...(description !== null && { description }), issuedAt, number, ...(signed && { signed }) };
}

function payloadOf(message: Message, at: string): JsonObject {
  switch (message.type) {
    case "request": {
      const { input, capability: _capability, files: _files, ...brief } = message.brief;
      return {
        ...brief,
        ...(message.budgetMicros !== null && { budgetLimit: fromMicros(message.budgetMicros) }),
        ...(message.deadlineMs !== null && { deadline: iso(message.deadlineMs) }),
        ...(input !== null && { inputData: asText(input) }),
        ...(input !== null && typeof input !== "string" && { inputFormat: "json" }),
        ...(message.price && { price: { ...message.price } }),
        ...(message.follows && { follows: message.follows }),
      };
    }
    case "accept": {
      if (!message.quote) return {};
      const { amount, ...price } = message.quote;
      return { quote: { ...price, maxAmount: amount } };
    }
    case "cancelled":
    case "refunded":
      return {};
    case "refund":
      return { refundedAmount: fromMicros(message.amountMicros) };
    case "reject":
    case "cancel":
    case "withdrawal":
    case "void":
      return { reason: inWords(message.reason, "en") };
    case "redo":
      return { reason: inWords(message.reason, "en"), deadline: iso(message.deadlineMs) };
    case "question":
    case "progress":
    case "answer":
      return { number: message.number, text: message.text };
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

async function signedText(envelope: JsonObject, { privateKey, succession }: Signer): Promise<string> {
  const links = succession.length > 0 && { succession: succession.map((link) => ({ ...link })) };
  return JSON.stringify(sign({ ...wellFormed(envelope), ...links }, privateKey), null, 2);
}

/** What an envelope says besides its letterhead. */
type Contents = { taskId: string | null; requestHash?: string; payload: JsonObject };

export function signedEnvelope(head: Letterhead, messageType: string, contents: Contents): Promise<string> {
  const { messageId, sender, recipientId, createdAtMs, expiresAtMs } = head;
  const envelope: JsonObject = {
    protocol: PROTOCOL,
    messageType,
    fromAgentId: sender.id,
    fromAgentName: sender.name,
    ...(sender.address && { fromEmail: sender.address }),
    toAgentId: recipientId,
    ...contents,
    timestamp: iso(createdAtMs),
    messageId,
    expiresAt: iso(expiresAtMs),
  };
  return signedText(envelope, sender);
}

async function enveloped(head: Letterhead, type: WireType, contents: Contents): Promise<Written> {
  const text = await signedEnvelope(head, WIRE_NAMES[type].messageType, contents);
  return { subject: writeSubject(type, contents.taskId ?? head.sender.id), text, isSigned: true };
}

export function write(outbound: Outbound): Promise<Written> {
  const { task, createdAtMs, message, files } = outbound;
  const { taskId, requestHash } = task;
  const attached = writeAttachments(files);
  const payload = {
    ...payloadOf(message, iso(createdAtMs)),
    // An agent with no node would only be puzzled by it.
    ...(message.type === "request" && supports(task.traits, "deduplicates") && writeChain(message)),
    ...(message.round && { round: message.round }),
    ...(attached.length > 0 && { files: attached }),
  };
  return enveloped(outbound, message.type, { taskId, ...(requestHash && { requestHash }), payload });
}

export function introduce(head: Letterhead, introduction: Introduction<OwnCard>): Promise<Written> {
  return enveloped(head, introduction.type, { taskId: null, payload: introductionPayload(introduction) });
}

export function writeStatement(head: Letterhead, statement: Statement): Promise<Written> {
  return enveloped(head, statement.type, { taskId: null, payload: statementPayload(statement) });
}

export function signAgain(text: string, signer: Signer): Promise<string> {
  return signedText(JSON.parse(text), signer);
}
