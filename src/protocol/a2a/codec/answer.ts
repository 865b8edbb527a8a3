// An agent's answer in the form of 1.0, whatever mixture of versions it came in, and without the agent's thoughts.

import { isObject, type Json, type JsonObject } from "../../../base/json/json.js";
import { fieldOf, inSnakeCase, listOf, objectOf, textOf } from "./loose.js";
import { HAD_THOUGHTS } from "./names.js";

export type Part = JsonObject & { url?: string; raw?: string; filename?: string; mediaType?: string };
type Said = { messageId: string; role: string; parts: Part[] } & JsonObject;
type Artifact = { parts: Part[] } & JsonObject;
export type TheirTask = {
  id: string;
  contextId: string;
  status?: { state: string; timestamp?: string; message?: Said };
  artifacts: Artifact[];
  history: Said[];
  metadata?: JsonObject;
};
export type Answer = { task: TheirTask } | { message: Said };

export const UNDER_WAY = /_(SUBMITTED|WORKING|UNSPECIFIED)$/;

const MAX_WRAPPERS = 3;
const STATE_NAMES: Record<string, string> = {
  CANCELLED: "CANCELED",
  UNKNOWN: "UNSPECIFIED",
  "": "UNSPECIFIED",
  INPUTREQUIRED: "INPUT_REQUIRED",
  AUTHREQUIRED: "AUTH_REQUIRED",
};
/** In the order of their numbers, which ProtoJSON allows in place of names. */
const STATES = "UNSPECIFIED SUBMITTED WORKING COMPLETED FAILED CANCELED INPUT_REQUIRED REJECTED AUTH_REQUIRED".split(
  " ",
);
/** A2A has no field for it. Google's ADK writes `adk_thought: true`, and Pydantic AI `type: "thinking"`. */
const THOUGHT = /^(thought|thinking|reasoning)$/;
const KIND = /^((part|content|block|message|event|artifact)_)?(type|kind)$/;
/** What may stand before a mark. Any other word makes it a remark on the answer, like `enable_thinking` or `task_type`. */
const NAMESPACE = /^(.*[./:])?((adk|k?agent|is|x)[_-])*/;
/** Frameworks that follow the ADK put their own name in its place. */
const VENDORS_THOUGHT = /^(?!(has|with|include|show|enable|use)[_-])[a-z\d]+[_-]thought$/;
/** The ADK's `adk_type` for the tool calls of a turn. A call that waits for a person is a question, and stays. */
const TOOL_USE = /^((function|tool)_(call|response)|executable_code|code_execution_result)$/;
const DATA_URL = /^data:([^,;]*)[^,]*;base64,/;
const NO_CONTENT = /^(kind|type|metadata|text|data|file|filename|name|media_?type|mime_?type)$/i;

function isThought(given: Json): boolean {
  const isMark = ([key, value]: [string, Json]): boolean => {
    const name = inSnakeCase(key).replace(NAMESPACE, "");
    return KIND.test(name)
      ? typeof value === "string" && THOUGHT.test(value.toLowerCase().replace(NAMESPACE, ""))
      : (value === true || value === "true") && (THOUGHT.test(name) || VENDORS_THOUGHT.test(name));
  };
  return [given, objectOf(given, "metadata")].some((holder) => isObject(holder) && Object.entries(holder).some(isMark));
}

function isLeftOut(given: Json): boolean {
  const metadata = objectOf(given, "metadata");
  const waits = fieldOf(metadata, "adk_is_long_running", "kagent_is_long_running");
  return isThought(given) || (TOOL_USE.test(textOf(metadata, "adk_type", "kagent_type")) && !waits);
}

/** `output` is the messages and artifacts in which `given` would have its result. */
function metadataOf(given: Json, output: (Json | undefined)[] = []): { metadata?: JsonObject } {
  const metadata = objectOf(given, "metadata");
  const hadThoughts = output.some((each) => [each ?? null, ...listOf(each, "parts", "content")].some(isThought));
  return metadata || hadThoughts ? { metadata: { ...metadata, ...(hadThoughts && { [HAD_THOUGHTS]: true }) } } : {};
}

/** 0.3 has only objects as data, so the SDKs wrap any other value, and say so. Its HTTP+JSON wraps every value. */
function dataOf(part: JsonObject, wrapsData: boolean): Json | undefined {
  const data = (wrapsData && fieldOf(part.data, "data")) || fieldOf(part, "data");
  return fieldOf(part.metadata, "data_part_compat") === true ? (fieldOf(data, "value") ?? data) : data;
}

/** In HTTP+JSON of 0.3, the SDKs for Python and Go put a file through base64 twice, and that for JavaScript once. */
function encodedOnce(base64: string): string {
  const inner = Buffer.from(base64, "base64").toString("latin1");
  return Buffer.from(inner, "base64").toString("base64") === inner ? inner : base64;
}

/** Null for one that holds nothing. Some servers write every field, so an empty one does not say what kind it is. */
function partOf(given: Json, wrapsData: boolean): Part | null {
  const part = objectOf(given, "root") ?? (isObject(given) ? given : { text: given });
  if (isLeftOut(part)) return null;
  const file = { ...part, ...objectOf(part, "file") };
  const [raw, url] = [
    textOf(file, "raw", "bytes") || encodedOnce(textOf(file, "fileWithBytes")),
    textOf(file, "url", "uri", "fileWithUri"),
  ];
  const [prefix = "", typeInUrl] = DATA_URL.exec(raw || url) ?? [];
  const [filename, mediaType] = [textOf(file, "filename", "name"), textOf(file, "mediaType", "mimeType") || typeInUrl];
  const about = { ...(filename && { filename }), ...(mediaType && { mediaType }), ...metadataOf(part) };
  const text = textOf(part, "text", "content");
  if (text) return { text, ...about };
  if (raw || prefix) return { raw: (raw || url).slice(prefix.length), ...about };
  if (url) return { url, ...about };
  const data = dataOf(part, wrapsData) ?? (typeof part.text === "object" ? part.text : null);
  if (data !== null) return { data, ...about };
  if (filename && fieldOf(file, "raw", "bytes") === "") return { raw: "", ...about };
  // What is of no known kind is handed on whole, rather than lost.
  return Object.entries(part).some(([key, value]) => value && !NO_CONTENT.test(key)) ? { data: part } : null;
}

function partsOf(given: Json, wrapsData: boolean): Part[] {
  return isLeftOut(given)
    ? []
    : listOf(given, "parts", "content")
        .map((part) => partOf(part, wrapsData))
        .filter((part) => part !== null);
}

function saidOf(given: Json, wrapsData: boolean): Said {
  const message = isObject(given) ? given : { parts: given };
  const [role, taskId, contextId] = [textOf(message, "role"), textOf(message, "taskId"), textOf(message, "contextId")];
  return {
    messageId: textOf(message, "messageId"),
    ...(taskId && { taskId }),
    ...(contextId && { contextId }),
    role: /agent|assistant|model|^2$/i.test(role) ? "ROLE_AGENT" : role ? "ROLE_USER" : "ROLE_UNSPECIFIED",
    parts: partsOf(message, wrapsData),
    ...metadataOf(message, [message]),
  };
}

function statusOf(given: Json, wrapsData: boolean): TheirTask["status"] {
  const status = isObject(given) ? given : { state: given };
  const written = textOf(status, "state");
  const name = (STATES[Number(written)] ?? written).toUpperCase().replace(/^TASK_?STATE|[-_. ]/g, "");
  const [message, timestamp] = [fieldOf(status, "message"), textOf(status, "timestamp")];
  const said = message === undefined ? null : saidOf(message, wrapsData);
  return {
    state: `TASK_STATE_${STATE_NAMES[name] ?? name}`,
    ...(said?.parts.length && { message: said }),
    ...(timestamp && { timestamp }),
  };
}

export function taskOf(given: Json, wrapsData: boolean): TheirTask {
  const status = fieldOf(given, "status");
  const [made, history] = [listOf(given, "artifacts", "artifact"), listOf(given, "history")];
  const artifacts = made.map((artifact) => {
    const name = textOf(artifact, "name");
    const parts = partsOf(artifact, wrapsData);
    return { artifactId: textOf(artifact, "artifactId"), ...(name && { name }), parts, ...metadataOf(artifact) };
  });
  return {
    id: textOf(given, "id", "taskId"),
    contextId: textOf(given, "contextId", "sessionId"),
    ...(status !== undefined && { status: statusOf(status, wrapsData) }),
    artifacts: artifacts.filter(({ parts }) => parts.length > 0),
    history: history.map((said) => saidOf(said, wrapsData)).filter(({ parts }) => parts.length > 0),
    ...metadataOf(given, [...made, fieldOf(status, "message"), history.at(-1)]),
  };
}

/** A message that comes in pieces has the same id on each. */
function continued(earlier: Said | null, later: Said): Said {
  const [last, first] = [earlier?.parts.at(-1), later.parts[0]];
  if (!earlier?.messageId || earlier.messageId !== later.messageId) return later;
  if (typeof last?.text === "string" && typeof first?.text === "string") last.text += later.parts.shift()?.text;
  for (const part of later.parts) earlier.parts.push(part);
  return earlier;
}

/** The task as a stream's events leave it. A message that ends the stream before the task has ended is the answer. */
function folded(events: Json[], wrapsData: boolean): Answer | null {
  const artifacts = new Map<Json, Artifact>();
  let [task, message]: [TheirTask | null, Said | null] = [null, null];
  for (const event of events.filter(isObject)) {
    const answer = answerOf(event, wrapsData);
    if (!answer) continue;
    if ("message" in answer) {
      if (answer.message.role !== "ROLE_USER") message = continued(message, answer.message);
      continue;
    }
    // What the agent said last is the result, if its last event is no more than "completed".
    const said: Said | undefined = message ?? task?.status?.message;
    if (said && answer.task.history.length === 0) answer.task.history.push(said);
    message = null;
    const update = objectOf(event, "result") ?? event;
    const isChunk = fieldOf(objectOf(update, "artifactUpdate") ?? update, "append") === true;
    for (const [index, artifact] of answer.task.artifacts.entries()) {
      const key = artifact.artifactId || (isChunk ? index : artifacts.size);
      const earlier = isChunk && artifacts.get(key);
      if (earlier) for (const part of artifact.parts) earlier.parts.push(part);
      else artifacts.set(key, artifact);
    }
    task = Object.assign(task ?? answer.task, Object.fromEntries(Object.entries(answer.task).filter(isGiven)));
  }
  if (!task || (message && artifacts.size === 0 && UNDER_WAY.test(task.status?.state ?? "")))
    return message && { message };
  return { task: { ...task, artifacts: [...artifacts.values()], ...(message && { history: [message] }) } };
}

function isGiven([, value]: [string, unknown]): boolean {
  return Array.isArray(value) ? value.length > 0 : value !== "";
}

/** Null if it is neither a task nor a message. A list is a stream's events. `wrapsData` is for HTTP+JSON of 0.3. */
export function answerOf(result: Json | undefined, wrapsData: boolean): Answer | null {
  if (Array.isArray(result)) return folded(result, wrapsData);
  let given = result;
  for (let depth = 0; depth <= MAX_WRAPPERS && isObject(given); depth++) {
    const inner = objectOf(given, "task", "statusUpdate", "artifactUpdate", "result");
    if (!inner) {
      if (
        isObject(given.status) ||
        (textOf(given, "id", "taskId") && fieldOf(given, "status", "artifacts", "artifact"))
      )
        return { task: taskOf(given, wrapsData) };
      if (fieldOf(given, "parts", "content") || given.kind === "message") return { message: saidOf(given, wrapsData) };
    }
    const wrapped = inner ?? objectOf(given, "message", "msg");
    if (!wrapped && textOf(given, "id") && !("jsonrpc" in given)) return { task: taskOf(given, wrapsData) };
    given = wrapped;
  }
  return null;
}

/** The parts that make up the result, if the answer has one. Without an artifact, the agent has said its result. */
export function resultParts(answer: Answer): Part[] {
  if ("message" in answer) return answer.message.parts;
  const { status, artifacts, history } = answer.task;
  if (status?.state !== "TASK_STATE_COMPLETED") return [];
  const said = status.message ?? (artifacts.length > 0 ? null : history.findLast(({ role }) => role === "ROLE_AGENT"));
  return [...artifacts.flatMap(({ parts }) => parts), ...(said?.parts ?? [])];
}
