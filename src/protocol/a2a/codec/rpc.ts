// The JSON-RPC envelope of a call, and the types of its parameters, which the SDK would coerce rather than refuse.

import { isLegacyJsonRpcMethod, isV1JsonRpcMethod } from "@a2a-js/sdk/compat/v0_3";
import { z } from "zod";
import { fail } from "../../../base/error.js";
import { isObject, type Json, type JsonObject } from "../../../base/json/json.js";
import { shaped } from "../../../base/schema/shape.js";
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

// The form that Pydantic AI's fasta2a speaks: the objects of 1.0, under the method names, roles and states of 0.3.

const SENDS = new Map([
  ["message/send", "SendMessage"],
  ["message/stream", "SendStreamingMessage"],
]);
/** These hold the caller's or the runner's own values. */
const OPAQUE = ["data", "metadata"];

function hasNewParts({ parts }: JsonObject): boolean {
  const isNew = (part: Json): boolean => isObject(part) && !["kind", "type", "file"].some((field) => field in part);
  return Array.isArray(parts) && parts.length > 0 && parts.every(isNew);
}

/** The call in 1.0, or null if it is not of this form. 0.3 allows neither a part with no kind nor an id of null. */
export function fromMixed(call: JsonObject): JsonObject | null {
  if (call.method === "tasks/get" && call.id === null) return { ...call, method: "GetTask" };
  const [method, params] = [SENDS.get(String(call.method)), call.params];
  if (!method || !isObject(params) || !isObject(params.message) || !hasNewParts(params.message)) return null;
  const message = { ...params.message, role: params.message.role === "user" ? "ROLE_USER" : null };
  const given = isObject(params.configuration) ? params.configuration : {};
  const configuration = { ...given, returnImmediately: given.blocking === false };
  return { ...call, method, params: { ...params, message, configuration } };
}

/** A response of 1.0, in this form. */
export function toMixed(response: JsonObject): JsonObject {
  const lower = (value: Json, field: string): Json => {
    if (Array.isArray(value)) return value.map((each) => lower(each, field));
    if (isObject(value)) return toMixed(value);
    const isEnum = typeof value === "string" && (field === "role" || field === "state");
    return isEnum
      ? value
          .replace(/^(ROLE|TASK_STATE)_/, "")
          .toLowerCase()
          .replace("_", "-")
      : value;
  };
  return Object.fromEntries(
    Object.entries(response).map(([field, value]) => [field, OPAQUE.includes(field) ? value : lower(value, field)]),
  );
}
