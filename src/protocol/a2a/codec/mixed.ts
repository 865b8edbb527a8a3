// The form that Pydantic AI's fasta2a speaks: the objects of 1.0, under the method names, roles and states of 0.3.

import { isObject, type Json, type JsonObject } from "../../../base/json.js";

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
