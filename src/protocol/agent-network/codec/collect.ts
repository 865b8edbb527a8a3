// Asking a node for the messages that wait to be collected, and its answer.

import { z } from "zod";
import { isObject, type JsonLimits, type JsonObject, tryParseJson } from "../../../base/json/json.js";
import { ID } from "../../../base/names.js";
import { shaped } from "../../../base/schema/shape.js";
import { MAX_COLLECTED } from "../../../message/delivery.js";
import type { Collect, CollectedMessage, CollectInbound, Letterhead, Written } from "../../../message/envelope.js";
import { object } from "../../fields.js";
import { COLLECT, PROTOCOL } from "./names.js";
import { readEnvelope } from "./read.js";
import { signedEnvelope } from "./write.js";

const messageId = z.string().regex(ID);
const payloadSchema = z.object({
  received: z.array(messageId).max(MAX_COLLECTED).default([]),
  maxBytes: z.int().positive().nullish(),
});
const answerSchema = z.object({
  messages: z.array(z.object({ messageId, envelope: object })).max(MAX_COLLECTED),
});

export async function writeCollect(head: Letterhead, collect: Collect): Promise<Written> {
  const text = await signedEnvelope(head, COLLECT, { taskId: null, payload: { ...collect } });
  return { subject: null, text, isSigned: true };
}

export function readCollect(text: string, limits: JsonLimits): CollectInbound | null {
  const document = text.includes(COLLECT) ? tryParseJson(text, limits) : undefined;
  if (!isObject(document) || document.protocol !== PROTOCOL || document.messageType !== COLLECT) return null;
  const { received, maxBytes = null } = shaped(payloadSchema, document.payload ?? {}, "payload");
  return { ...readEnvelope(document), received, maxBytes };
}

export function writeCollected(waiting: CollectedMessage[]): JsonObject {
  return {
    outcome: "collected",
    messages: waiting.map(({ id, text }) => ({ messageId: id, envelope: JSON.parse(text) })),
  };
}

export function readCollected(text: string, limits: JsonLimits): CollectedMessage[] | null {
  const { data } = answerSchema.safeParse(tryParseJson(text, limits));
  return data?.messages.map(({ messageId: id, envelope }) => ({ id, text: JSON.stringify(envelope) })) ?? null;
}
