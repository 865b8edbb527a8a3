// A request of the HTTP+JSON binding, as the JSON-RPC call that means the same (section 5.3).

import { excerpt, fail } from "../../../base/error.js";
import { isObject, type Json, type JsonObject } from "../../../base/json/json.js";
import { inSnakeCase } from "./loose.js";
import { DECIDE_BILL, ROUTE, versionOf } from "./names.js";

const VERSION = "1.0";

const TASK = "tasks/(?<id>[^/:]+)";
const PUSHES = "tasks/(?<taskId>[^/:]+)/pushNotificationConfigs";
/** Its id is the caller's choice, and may hold a slash. */
const PUSH = `${PUSHES}/(?<id>.+)`;
const PAGE = ["pageSize", "pageToken"];
const FILTER = ["contextId", "status", "statusTimestampAfter", "historyLength", "includeArtifacts"];

/** Each has its verb and path, its method, and the parameters that its query may give. */
const OPERATIONS = (
  [
    ["POST message:send", "SendMessage"],
    ["POST message:stream", "SendStreamingMessage"],
    ["GET tasks", "ListTasks", ...PAGE, ...FILTER],
    [`GET ${TASK}`, "GetTask", "historyLength"],
    [`POST ${TASK}:cancel`, "CancelTask"],
    // The specification's text says POST, and its protobuf file GET.
    [`(?:GET|POST) ${TASK}:subscribe`, "SubscribeToTask"],
    [`POST ${TASK}:decideBill`, DECIDE_BILL],
    [`POST ${PUSHES}`, "CreateTaskPushNotificationConfig"],
    [`GET ${PUSHES}`, "ListTaskPushNotificationConfigs", ...PAGE],
    [`GET ${PUSH}`, "GetTaskPushNotificationConfig"],
    [`DELETE ${PUSH}`, "DeleteTaskPushNotificationConfig"],
    ["GET extendedAgentCard", "GetExtendedAgentCard"],
  ] as const
).map(([line, method, ...fields]) => ({ pattern: new RegExp(`^${line}$`), method, fields }));

export interface RestRequest {
  verb: string;
  /** What follows the interface's URL and a slash, decoded. */
  resource: string;
  query(name: string): string | undefined;
  /** The version that it names. These paths are in no other than 1.0, so it need name none. */
  version: string | undefined;
}

/** A query has only text. What is neither of these stays so, and is refused if its field takes none. */
function fromQuery(field: string, text: string): Json {
  if (field === "includeArtifacts" && /^(true|false)$/i.test(text)) return text.toLowerCase() === "true";
  return field === "status" && /^\d+$/.test(text) ? Number(text) : text;
}

/** The path has the last word on which task is meant. */
export function callOf({ verb, resource, query, version }: RestRequest, body: Json): JsonObject {
  if (version?.trim() && versionOf(version) !== VERSION)
    fail("a2a_version_unknown", { version: versionOf(version), known: VERSION });
  const line = `${verb} ${resource}`;
  const { pattern, method, fields } =
    OPERATIONS.find((operation) => operation.pattern.test(line)) ??
    fail("a2a_path_unknown", { verb, path: excerpt(`${ROUTE}/${resource}`) });
  if (!isObject(body)) fail("a2a_body_not_object");
  const asked = fields.flatMap((field) => {
    const text = query(field) || query(inSnakeCase(field));
    return text ? [[field, fromQuery(field, text)]] : [];
  });
  return { jsonrpc: "2.0", method, params: { ...body, ...Object.fromEntries(asked), ...pattern.exec(line)?.groups } };
}
