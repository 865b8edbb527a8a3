// What a requester says: a JSON-RPC call. It is stored in the form of A2A 1.0, whichever version carries it.

import assert from "node:assert";
import { Role, type SendMessageRequest } from "@a2a-js/sdk";
import { fail, problem } from "../../../base/error.js";
import { asText, type JsonObject, writeJson } from "../../../base/json/json.js";
import { packFiles } from "../../../file/files.js";
import type { Outbound, TaskInbound } from "../../../message/envelope.js";
import type { Message, Request } from "../../../message/types.js";
import { supports } from "../../../peer/traits.js";
import { MAX_EXCHANGE_LENGTH, titleOf } from "../../../task/task.js";
import type { Format } from "../../../task/types.js";
import { NO_ENVELOPE } from "../../fields.js";
import { readTerms, writeDecision, writeTerms } from "./billing.js";
import { BILLING, BYTES, DECIDE_BILL, INPUT_MODES, idFrom, JSON_TYPE, MARKDOWN, NAME, TEXT } from "./names.js";
import { asProse, contentsOf, filePart, oneValue } from "./parts.js";

export function callText(method: string, params: JsonObject): string {
  return writeJson({ jsonrpc: "2.0", method, params });
}

/** A2A's messages say nothing of who sent them, which only the call shows. `mark` is the same for a repeat. */
export function enveloped(
  taskId: string,
  mark: string,
  content: Pick<TaskInbound, "message" | "blobs" | "ids" | "traits" | "isFirstInThread">,
  senderId: string | null = null,
): TaskInbound {
  return { ...NO_ENVELOPE, dialect: NAME, taskId, messageId: idFrom(taskId, mark), senderId, ...content };
}

/** The work may take hours, and until we have the provider's id for it, a crash would lose track of it. */
const AT_ONCE = { returnImmediately: true };

function writeRequest({ messageId, task, binding, files }: Outbound, request: Request): JsonObject {
  const { title, description, requirements, capability, input } = request.brief;
  // A workflow asks any capability for JSON, and takes the text of one that gives none.
  const outputFormat =
    capability !== null && request.brief.outputFormat === "json" ? "text" : request.brief.outputFormat;
  const bills = supports(task.traits, "bills");
  const modes = binding?.inputModes ?? [];
  const isData = input !== null && typeof input !== "string" && (modes.length === 0 || modes.includes(JSON_TYPE));
  const words = [
    ...(description && title !== titleOf(description) ? [title] : []),
    description || (input === null ? title : ""),
    requirements.map((line) => `- ${line}`).join("\n"),
    outputFormat === "json" && !bills ? "Answer with JSON, and nothing else." : "",
    input === null || isData ? "" : asText(input),
  ].filter(Boolean);
  const metadata = {
    ...(capability !== null && { skillId: capability }),
    ...(bills && { [BILLING]: writeTerms(request, outputFormat) }),
  };
  const parts = [
    ...(words.length > 0 ? [{ text: words.join("\n\n") }] : []),
    ...(isData ? [{ data: input, mediaType: JSON_TYPE }] : []),
    ...files.map((file) => filePart(file, modes)),
  ];
  return {
    message: {
      messageId,
      role: "ROLE_USER",
      ...(task.follows?.threadId && { contextId: task.follows.threadId }),
      ...(request.follows && { referenceTaskIds: [request.follows] }),
      parts,
      ...(Object.keys(metadata).length > 0 && { metadata }),
      ...(bills && { extensions: [BILLING] }),
    },
    configuration: AT_ONCE,
  };
}

export function writeCall(outbound: Outbound): string {
  const { messageId, message, task } = outbound;
  if (message.type === "request") return callText("SendMessage", writeRequest(outbound, message));
  const { remoteId: id, threadId } = task;
  if (message.type === "cancel") return callText("CancelTask", { id });
  if (message.type === "answer") {
    const ids = { messageId, taskId: id, ...(threadId && { contextId: threadId }) };
    const said = { ...ids, role: "ROLE_USER", parts: [{ text: message.text }] };
    return callText("SendMessage", { message: said, configuration: AT_ONCE });
  }
  assert(message.type === "approval" || message.type === "dispute" || message.type === "void", "A2A has no redo");
  return callText(DECIDE_BILL, { id, ...writeDecision(message) });
}

export const CANCEL: Message = { type: "cancel", reason: problem("a2a_cancelled") };

type Said = NonNullable<SendMessageRequest["message"]>;

export function checkMessage(message: SendMessageRequest["message"]): Said {
  if (!message) fail("field_missing", { field: "params.message" });
  if (!message.messageId) fail("field_missing", { field: "params.message.messageId" });
  if (message.role !== Role.ROLE_USER) fail("a2a_role_wrong");
  if (message.parts.length === 0 || message.parts.some(({ content }) => !content)) fail("a2a_parts_empty");
  for (const { mediaType } of message.parts) {
    const type = mediaType.split(";")[0]?.trim().toLowerCase();
    if (type && !type.startsWith("text/") && !INPUT_MODES.includes(type))
      fail("a2a_type_unknown", { type, other: BYTES });
  }
  return message;
}

/** JSON is binding only for a caller that takes no text. */
function formatFor(modes: string[] = []): Format {
  const firstText = modes.find((mode) => /^(text|\*)/.test(mode));
  if (firstText === undefined) return modes.includes(JSON_TYPE) ? "json" : "text";
  return firstText === MARKDOWN ? "markdown" : "text";
}

/** `plainSkills` are those on our card that are no capabilities, and so ask for nothing in particular. */
export function readRequest(
  { configuration, metadata: outer, ...request }: SendMessageRequest,
  plainSkills: readonly string[] = [],
): Pick<TaskInbound, "message" | "blobs" | "traits"> {
  const message = checkMessage(request.message);
  const metadata = { ...outer, ...message.metadata };
  const { outputFormat, ...terms } = readTerms(metadata[BILLING]);
  const { texts, values, files: given, links } = contentsOf(message.parts);
  const { files, blobs } = packFiles(given);
  const description = [...texts, ...links].join("\n");
  const input = oneValue(values) ?? null;
  if (!description.trim() && input === null && files.length === 0) fail("a2a_parts_empty");
  const { skillId } = metadata;
  const brief = {
    title: titleOf(description || files[0]?.name || asText(input)),
    description,
    requirements: [],
    capability: typeof skillId === "string" && !plainSkills.includes(skillId) ? skillId : null,
    input,
    files,
    outputFormat: outputFormat ?? formatFor(configuration?.acceptedOutputModes),
  };
  const context = { parentTaskId: null, relatedTasks: message.referenceTaskIds, customerId: null };
  return {
    message: { type: "request", brief, context, ...terms },
    blobs,
    traits: { answers: "polled", billing: BILLING in metadata ? "requested" : "none", takesFiles: true },
  };
}

export function readAnswer({ parts }: Said, number: number): Message {
  if (parts.some(({ content }) => content?.$case === "raw")) fail("a2a_answer_has_file", { other: TEXT });
  const text = asProse(parts);
  if (!text.trim()) fail("a2a_parts_empty");
  if (text.length > MAX_EXCHANGE_LENGTH) fail("a2a_answer_too_long", { limit: MAX_EXCHANGE_LENGTH });
  return { type: "answer", number, text };
}
