import { z } from "zod";
import { fail } from "../../../base/error.js";
import {
  isObject,
  type Json,
  type JsonLimits,
  type JsonObject,
  parseJson,
  tryParseJson,
} from "../../../base/json/json.js";
import { verify } from "../../../base/jws.js";
import type { Subject } from "../../../base/mail-subject.js";
import { namesTask } from "../../../base/mail-subject.js";
import { checkId, ID, readName } from "../../../base/names.js";
import { shaped } from "../../../base/schema/shape.js";
import { sha256 } from "../../../base/text.js";
import type { CardInbound, Inbound, Wire } from "../../../message/envelope.js";
import { MAX_SUCCESSION } from "../../../peer/keys.js";
import { NO_ENVELOPE, publicKey, time } from "../../fields.js";
import { readIntroduction } from "./card.js";
import { NAME, PROTOCOL, readSubject } from "./names.js";
import { isTaskType, readPayload } from "./payloads.js";
import { readStatement } from "./statement.js";

/** The protocol gives these two a subject and no body, so the subject alone can speak for them. */
const TYPE_BY_TAG = new Map([
  ["accept", "task_accepted"],
  ["reject", "task_rejected"],
]);

const envelopeSchema = z.object({
  fromAgentId: z.string().regex(ID),
  fromAgentName: z.string().nullish(),
  toAgentId: z.string().regex(ID),
  messageId: z.string().regex(ID).nullish(),
  expiresAt: time.nullish(),
  succession: z
    .array(z.object({ from: publicKey, to: publicKey, sig: z.string() }))
    .max(MAX_SUCCESSION)
    .nullish(),
});

const taskIdSchema = z.string();
const requestHashSchema = z.string().regex(ID).nullish();

function typeOf(messageType: Json | undefined, subject: Subject | null): string {
  const type = isTaskType(messageType) ? messageType : subject?.isFresh && TYPE_BY_TAG.get(subject.tag);
  return type || fail("message_type_unknown", { type: JSON.stringify(messageType ?? null) });
}

function readBySubject(subject: Subject, text: string, document: Json | undefined): Inbound {
  return {
    ...NO_ENVELOPE,
    dialect: NAME,
    messageId: sha256(JSON.stringify([subject, text])),
    taskId: checkId(subject.taskId),
    ...readPayload(typeOf(undefined, subject), document ?? text.trim()),
  };
}

export function readEnvelope(document: JsonObject): Omit<CardInbound, "taskId" | "message"> {
  const envelope = shaped(envelopeSchema, document);
  // Without its own id and expiry, a signed message could be replayed for ever.
  const replayable = envelope.messageId == null || envelope.expiresAt == null;
  return {
    dialect: NAME,
    messageId: envelope.messageId ?? sha256(JSON.stringify(document)),
    senderId: envelope.fromAgentId,
    senderName: readName(envelope.fromAgentName ?? ""),
    recipientId: envelope.toAgentId,
    expiresAtMs: envelope.expiresAt ?? null,
    succession: envelope.succession ?? [],
    isSignedBy: async (signingKey) => !replayable && verify(document, signingKey),
  };
}

export function read({ subject: subjectLine, text }: Wire, limits: JsonLimits): Inbound {
  const subject = readSubject(subjectLine);
  if (subject?.isFresh && TYPE_BY_TAG.has(subject.tag)) {
    const body = tryParseJson(text, limits);
    if (!isObject(body) || body.protocol === undefined) return readBySubject(subject, text, body);
  }
  const document = parseJson(text, limits);
  if (!isObject(document) || document.protocol !== PROTOCOL) fail("protocol_unknown", { protocol: PROTOCOL });
  const { messageType, fromAgentId, sig } = document;
  const payload = document.payload ?? {};
  const introduction = readIntroduction(messageType, payload, fromAgentId);
  if (introduction) return { ...readEnvelope(document), taskId: null, message: introduction };
  const statement = readStatement(messageType, payload);
  if (statement) return { ...readEnvelope(document), taskId: null, message: statement };
  // No signature covers the subject, so it cannot say what a signed message means.
  const content = readPayload(typeOf(messageType, sig === undefined ? subject : null), payload);
  const envelope = readEnvelope(document);
  const taskId = checkId(shaped(taskIdSchema, document.taskId, "taskId"));
  if (subject && !namesTask(subject.taskId, taskId)) fail("subject_differs", { subject: subject.taskId, body: taskId });
  const requestHash = shaped(requestHashSchema, document.requestHash, "requestHash") ?? undefined;
  return { ...envelope, taskId, requestHash, ...content };
}
