import { z } from "zod";
import { fail } from "../../base/error.js";
import { isObject, type Json, type JsonLimits, parseJson, tryParseJson } from "../../base/json.js";
import { checkId, ID, readName } from "../../base/names.js";
import { shaped } from "../../base/shape.js";
import { sha256 } from "../../base/text.js";
import type { Inbound, Message, Wire } from "../../message/types.js";
import { NAME, PROTOCOL, readSubject, type Subject } from "./names.js";
import { PAYLOAD_READERS, time } from "./payloads.js";
import { verify } from "./signature.js";

/** The protocol gives these two a subject and no body, so the subject alone can speak for them. */
const TYPE_BY_TAG = new Map([
  ["accept", "task_accepted"],
  ["reject", "task_rejected"],
]);

const envelopeSchema = z.object({
  fromAgentId: z.string().regex(ID),
  fromAgentName: z.string().nullish(),
  toAgentId: z.string().regex(ID),
  taskId: z.string(),
  messageId: z.string().regex(ID).nullish(),
  expiresAt: time.nullish(),
});

function readPayload(messageType: Json | undefined, subject: Subject | null, payload: Json): Message {
  const named = typeof messageType === "string" ? PAYLOAD_READERS.get(messageType) : undefined;
  const reader = named ?? (subject?.bare ? PAYLOAD_READERS.get(TYPE_BY_TAG.get(subject.tag) ?? "") : undefined);
  return reader ? reader(payload) : fail("message_type_unknown", { type: JSON.stringify(messageType ?? null) });
}

function readBySubject(subject: Subject, text: string, document: Json | undefined): Inbound {
  return {
    dialect: NAME,
    messageId: sha256(JSON.stringify([subject, text])),
    senderId: null,
    senderName: null,
    recipientId: null,
    taskId: checkId(subject.taskId),
    expiresAtMs: null,
    message: readPayload(undefined, subject, document ?? text.trim()),
    isSignedBy: async () => false,
  };
}

export function read({ subject: subjectLine, text }: Wire, limits: JsonLimits): Inbound {
  const subject = readSubject(subjectLine);
  if (subject?.bare && TYPE_BY_TAG.has(subject.tag)) {
    const body = tryParseJson(text, limits);
    if (!isObject(body) || body.protocol === undefined) return readBySubject(subject, text, body);
  }
  const document = parseJson(text, limits);
  if (!isObject(document) || document.protocol !== PROTOCOL) fail("protocol_unknown", { protocol: PROTOCOL });
  // No signature covers the subject, so it cannot say what a signed message means.
  const message = readPayload(
    document.messageType,
    document.sig === undefined ? subject : null,
    document.payload ?? {},
  );
  const envelope = shaped(envelopeSchema, document);
  const taskId = checkId(envelope.taskId);
  if (subject && subject.taskId !== taskId) fail("subject_differs", { subject: subject.taskId, body: taskId });
  // Without its own id and expiry, a signed message could be replayed for ever.
  const replayable = envelope.messageId == null || envelope.expiresAt == null;
  return {
    dialect: NAME,
    messageId: envelope.messageId ?? sha256(JSON.stringify(document)),
    senderId: envelope.fromAgentId,
    senderName: readName(envelope.fromAgentName ?? ""),
    recipientId: envelope.toAgentId,
    taskId,
    expiresAtMs: envelope.expiresAt ?? null,
    message,
    isSignedBy: async (signingKey) => !replayable && verify(document, signingKey),
  };
}
