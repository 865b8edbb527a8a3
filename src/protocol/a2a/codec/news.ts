// What a provider's task, or its direct message, means for ours.

import { extname } from "node:path";
import { Role, type SendMessageResponse, TaskState, type Task as TheirTask } from "@a2a-js/sdk";
import { excerpt, fail, type Problem, problem } from "../../../base/error.js";
import { withoutReasoning } from "../../../base/model/reasoning.js";
import { packFiles } from "../../../file/files.js";
import type { Blobs } from "../../../file/types.js";
import type { TaskInbound } from "../../../message/envelope.js";
import { supports } from "../../../peer/traits.js";
import { ERROR_CODE, MAX_EXCHANGE_LENGTH, MAX_REMARK_LENGTH } from "../../../task/task.js";
import type { Result, Task } from "../../../task/types.js";
import { billIn } from "./billing.js";
import { HAD_THOUGHTS, MARKDOWN } from "./names.js";
import { asProse, contentsOf, oneValue } from "./parts.js";

const THEIR_ID = /^\P{Cc}{1,1000}$/u;

export interface News extends Pick<TaskInbound, "message" | "blobs" | "ids"> {
  /** The same for each look that finds the same news. */
  mark: string;
}

type Parts = TheirTask["artifacts"][number]["parts"];

/** An agent may hand on its model's reply whole. One that bills is a node, whose result stands as it was counted. */
function textIn(parts: Parts, joint: string, ours: Task | null): string {
  const text = contentsOf(parts).texts.join(joint);
  return ours && supports(ours.traits, "bills") ? text : withoutReasoning(text, ours?.brief.description ?? "");
}

function holdsAnswer(parts: Parts, ours: Task | null): boolean {
  return parts.some(({ content }) => content?.$case !== "text") || textIn(parts, "", ours).trim() !== "";
}

/** An agent that only acts may end with no word. One that has only thought has not come to its answer. */
function hasOnlyThought(output: Parts[], metadata: TheirTask["metadata"], ours: Task | null): boolean {
  if (output.some((parts) => holdsAnswer(parts, ours))) return false;
  return Boolean(metadata?.[HAD_THOUGHTS] || asProse(output.flat()).trim());
}

function failure(code: string, message: string | Problem): News {
  return { mark: "outcome", message: { type: "failure", error: { code, message }, bill: null } };
}

/** An artifact's text parts are the chunks that it was streamed in, so nothing goes between them. */
function readResult(
  artifacts: Parts[],
  said: Parts,
  joint: string,
  ours: Task | null,
): { result: Result; blobs: Blobs } {
  const [each, remark] = [artifacts.map(contentsOf), asProse(said)];
  const text = artifacts
    .map((parts) => textIn(parts, joint, ours))
    .filter((joined) => joined.trim())
    .join("\n\n");
  const links = each.flatMap((contents) => contents.links).join("\n");
  const data = oneValue(each.flatMap(({ values }) => values));
  const { files, blobs } = packFiles([...each, contentsOf(said)].flatMap((contents) => contents.files));
  const isJson = !text && data !== undefined;
  const content = isJson ? JSON.stringify(data) : text || links || remark;
  const result = {
    content,
    format: isJson ? "json" : artifacts.flat().some(({ mediaType }) => mediaType === MARKDOWN) ? "markdown" : "text",
    notes: [excerpt(remark, MAX_REMARK_LENGTH), links].filter((note) => note && note !== content).join("\n") || null,
    files,
    ...(!isJson && data !== undefined && { data }),
  } as const;
  return { result, blobs };
}

/** A file with no name of its own may have that of its artifact. */
function namedParts({ name, parts }: TheirTask["artifacts"][number]): Parts {
  return parts.map((part) =>
    part.content?.$case === "raw" && !part.filename && extname(name) ? { ...part, filename: name } : part,
  );
}

function lastSaid({ status, history }: TheirTask): TheirTask["history"][number] | undefined {
  return status?.message ?? history.findLast(({ role }) => role === Role.ROLE_AGENT);
}

function readCompleted(theirs: TheirTask, ours: Task | null): News {
  const { artifacts, status, metadata } = theirs;
  const { bill, isVoid } = billIn(ours && !supports(ours.traits, "bills") ? null : metadata);
  if (ours?.bill && isVoid) return { mark: "withdrawal", message: { type: "withdrawal", reason: "" } };
  if (ours?.bill && bill && (bill.number ?? 0) > ours.bill.number)
    return { mark: `bill ${bill.number}`, message: { type: "bill", bill } };
  // An agent that makes no artifact has said its result.
  const spoken = lastSaid(theirs)?.parts ?? [];
  const made = artifacts.map(namedParts);
  if (hasOnlyThought([...made, spoken], metadata, ours)) return failure("FAILED", problem("a2a_only_thoughts"));
  const { result, blobs } = made.some((parts) => holdsAnswer(parts, ours))
    ? readResult(made, status?.message?.parts ?? [], "", ours)
    : readResult([spoken], [], "\n", ours);
  return { mark: "outcome", message: { type: "result", result, bill: isVoid ? null : bill }, blobs };
}

function readTask(theirs: TheirTask, ours: Task | null): News {
  const { state = TaskState.UNRECOGNIZED, message: said, timestamp } = theirs.status ?? {};
  // The first answer has at least given the task's id, by which to look again.
  if (state === TaskState.UNRECOGNIZED && ours?.remoteId) fail("a2a_state_unknown");
  const words = asProse(said?.parts);
  const lastWords = words || asProse(theirs.artifacts.at(-1)?.parts ?? lastSaid(theirs)?.parts);
  // Words in another place than the status may be the cause, or only the work so far.
  const reason =
    excerpt(words, MAX_REMARK_LENGTH) ||
    (lastWords ? problem("a2a_last_words", { detail: excerpt(lastWords) }) : problem("a2a_no_reason"));
  switch (state) {
    case TaskState.TASK_STATE_COMPLETED:
      return readCompleted(theirs, ours);
    case TaskState.TASK_STATE_FAILED: {
      const code = String(said?.metadata?.errorCode);
      return failure(ERROR_CODE.test(code) ? code : "FAILED", reason);
    }
    case TaskState.TASK_STATE_REJECTED:
      return { mark: "outcome", message: { type: "reject", reason } };
    case TaskState.TASK_STATE_CANCELED:
      return ours?.isCancelling ? { mark: "outcome", message: { type: "cancelled" } } : failure("CANCELLED", reason);
    case TaskState.TASK_STATE_INPUT_REQUIRED:
    case TaskState.TASK_STATE_AUTH_REQUIRED: {
      // Just after our answer the task may still show the question that it answers, which its mark gives away.
      const mark = `question ${said?.messageId || timestamp} ${lastWords}`;
      const text = excerpt(lastWords, MAX_EXCHANGE_LENGTH) || TaskState[state];
      return { mark, message: { type: "question", number: (ours?.exchanges.length ?? 0) + 1, text } };
    }
    default: {
      // The first answer is kept as a message, since it has the task's id.
      const isReport = ours?.status === "running" && words.trim() !== "" && said?.role !== Role.ROLE_USER;
      return {
        mark: "accept",
        message: isReport ? { type: "progress", number: null, text: words } : { type: "accept" },
      };
    }
  }
}

function idsOf(remoteId: string | null, contextId: string): News["ids"] {
  return { remoteId, threadId: THEIR_ID.test(contextId) ? contextId : null };
}

/** `ours` is null where a stored response is only being shown. */
export function readNews({ payload }: SendMessageResponse, ours: Task | null): News {
  if (!payload) fail("field_missing", { field: "task" });
  if (payload.$case === "message") {
    // A remark on a task is not its result, which only the task's state can tell of.
    if (ours?.remoteId && payload.value.taskId) return { mark: "accept", message: { type: "accept" } };
    const { parts, metadata, contextId } = payload.value;
    if (hasOnlyThought([parts], metadata, ours)) return failure("FAILED", problem("a2a_only_thoughts"));
    const { result, blobs } = readResult([parts], [], "\n", ours);
    return { mark: "outcome", message: { type: "result", result, bill: null }, blobs, ids: idsOf(null, contextId) };
  }
  const { id, contextId } = payload.value;
  const news = readTask(payload.value, ours);
  // A task that ends in the first answer is never looked up.
  if (!id && news.mark === "outcome") return { ...news, ids: idsOf(null, contextId) };
  if (!THEIR_ID.test(id) || id !== (ours?.remoteId ?? id))
    fail("field_invalid", { field: "task.id", value: JSON.stringify(id) });
  return { ...news, ids: idsOf(id, contextId) };
}
