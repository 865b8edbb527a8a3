// The JSON-RPC envelope of a call, and the types of its parameters, which the SDK would coerce rather than refuse.

import { isLegacyJsonRpcMethod, isV1JsonRpcMethod } from "@a2a-js/sdk/compat/v0_3";
import { z } from "zod";
import { fail } from "../../../base/error.js";
import { isObject, type Json, type JsonObject } from "../../../base/json.js";
import { shaped } from "../../../base/shape.js";
import { base64, text } from "../../fields.js";
import { inSnakeCase } from "./loose.js";
import { DECIDE_BILL, versionOf } from "./names.js";

const VERSIONS = ["1.0", "0.3"];

const flag = z.boolean().nullish();
const name = z
  .string()
  .regex(/^\P{Cc}{0,1000}$/u)
  .nullish();
const object = z.record(z.string(), z.unknown()).nullish();
/** ProtoJSON allows a number's digits in quotes. */
const count = z.union([z.int().min(0), z.string().regex(/^\d{1,9}$/)]).nullish();

/** ProtoJSON reads each field under its name in snake_case too. */
function fields(shape: Record<string, z.ZodType>): z.ZodObject {
  return z.looseObject({
    ...shape,
    ...Object.fromEntries(Object.entries(shape).map(([key, type]) => [inSnakeCase(key), type])),
  });
}

const part = fields({
  text,
  raw: base64.nullish(),
  url: text,
  filename: text,
  mediaType: text,
  file: z.looseObject({ bytes: base64.nullish(), uri: text, name: text, mimeType: text }).nullish(),
}).refine((given) => ["text", "raw", "url", "data", "file"].filter((field) => given[field] != null).length === 1, {
  abort: true,
});

const PUSH = { id: name, taskId: name, url: text, token: text, authentication: object };
const push = fields(PUSH).nullish();

const params = fields({
  ...PUSH,
  contextId: name,
  pageToken: text,
  statusTimestampAfter: text,
  includeArtifacts: flag,
  historyLength: count,
  pageSize: count,
  metadata: object,
  pushNotificationConfig: push,
  message: fields({
    messageId: name,
    taskId: name,
    contextId: name,
    metadata: object,
    parts: z.array(part),
    referenceTaskIds: z.array(z.string()).max(100).nullish(),
  }).nullish(),
  configuration: fields({
    historyLength: count,
    returnImmediately: flag,
    blocking: flag,
    acceptedOutputModes: z.array(z.string()).nullish(),
    taskPushNotificationConfig: push,
    pushNotificationConfig: push,
  }).nullish(),
});

/** Null where a call has none that could be given back. */
export function idOf(document: Json): Json {
  const id = isObject(document) ? document.id : null;
  return typeof id === "string" || Number.isInteger(id) ? (id ?? null) : null;
}

/** With no version named it is 0.3, unless only 1.0 has such a method: OpenClaw's calls name none. */
export function checkCall(document: Json, named: string | undefined): { call: JsonObject; version: string } {
  if (!isObject(document) || document.jsonrpc !== "2.0" || idOf(document) !== (document.id ?? null))
    fail("a2a_not_a_call");
  const { method } = document;
  if (typeof method !== "string") fail("a2a_not_a_call");
  const isNew = isV1JsonRpcMethod(method);
  const version = !named?.trim() && isNew ? "1.0" : versionOf(named);
  if (!VERSIONS.includes(version)) fail("a2a_version_unknown", { version, known: VERSIONS.join(", ") });
  if (method !== DECIDE_BILL && !(version === "1.0" ? isNew : isLegacyJsonRpcMethod(method)))
    fail("a2a_method_unknown", { method, version });
  const call = { ...document, params: document.params ?? {} };
  shaped(params, call.params, "params");
  return { call, version };
}
