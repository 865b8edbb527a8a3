// A task as users and scripts see it: the agent-network task record, with our own states.

import { countApprovals } from "../approval/queries.js";
import { isObject, type Json, type JsonObject } from "../base/json.js";
import { iso, isoOrNull, SECOND_MS } from "../base/time.js";
import { fromMicros } from "../billing/amount.js";
import type { Bill, BillLines, Counting, Dispute } from "../billing/types.js";
import { readEvents } from "../feed/queries.js";
import { findMessage } from "../message/queries.js";
import type { Db } from "../store/schema.js";
import { RESULT_DENIED } from "../task/requester.js";
import { outputOf } from "../task/result.js";
import { isInReview, isRetryable } from "../task/task.js";
import type { Brief, Exchange, Priority, Quote, Result, Role, Status, Task } from "../task/types.js";
import { type EventView, viewEvent } from "./event.js";
import { type Reader, wordsFor } from "./reader.js";

export { hasEnded } from "../task/task.js";

/** The parts of the count, and how it was made, are null where the provider has not said. */
type CountingView = { [Field in keyof Counting]-?: Required<Counting>[Field] | null };

export interface BillView extends Omit<BillLines, keyof Counting>, CountingView {
  number: number;
  status: Bill["status"];
  issuedAt: string;
  validatedAt: string | null;
  paidAmount: number | null;
  dispute: (Omit<Dispute, "reason"> & { reason: string }) | null;
}

export interface TaskView extends Brief {
  taskId: string;
  role: Role;
  status: Status;
  /** `owner` while an approval about this task is open, and `input` while a question has no answer. */
  waitingFor: Task["waitingFor"];
  /** 1, and one more for each redo. */
  round: number;
  /** Why the last round's result was sent back. */
  redoReason: string | null;
  questions: Exchange[];
  quote: Quote | null;
  budgetLimit: number | null;
  deadline: string;
  /** The provider's own id for it, if it keeps one. */
  remoteTaskId: string | null;
  counterpartyId: string;
  counterpartyName: string;
  counterpartyEmail: string | null;
  createdAt: string;
  updatedAt: string;
  /** Set once retention has emptied its description, input and result. */
  bodiesDroppedAt: string | null;
  priority: Priority;
  /** On an incoming task, these three are the requester's own ids. */
  customerId: string | null;
  parentTaskId: string | null;
  relatedTasks: string[];
  /** The workflow's run and step that it was made for. */
  runId: string | null;
  stepId: string | null;
  attempt: number;
  retries: number;
  maxRetries: number;
  retryDelaySeconds: number | null;
  /** Null while the result waits for the owner, and if the owner has refused it. */
  result: (Omit<Result, "data"> & { receivedAt: string }) | null;
  /** The value of an accepted JSON result, or the one that came beside its text. */
  output: Json;
  /** What the provider said about its latest outcome. It is withheld with the result. */
  metadata: JsonObject | null;
  error: { code: string; message: string; retryable: boolean } | null;
  bill: BillView | null;
  timeline: Pick<EventView, "time" | "event" | "note" | "code" | "remedy">[];
  /** The request, if it went by mail. */
  mail: { messageId: string | null; subject: string | null } | null;
}

/** A task in a list. */
export interface TaskLine
  extends Pick<TaskView, "taskId" | "role" | "status" | "waitingFor" | "title" | "capability" | "customerId" | "runId">,
    Pick<TaskView, "counterpartyId" | "counterpartyName" | "createdAt" | "updatedAt"> {
  bill: Pick<BillView, "status" | "totalAmount"> | null;
}

export async function viewTaskLine(db: Db, task: Task): Promise<TaskLine> {
  const { key: taskKey, taskId, role, status, brief, bill } = task;
  return {
    taskId,
    role,
    status,
    waitingFor: (await countApprovals(db, { taskKey, status: "open" })) > 0 ? "owner" : task.waitingFor,
    title: brief.title,
    capability: brief.capability,
    customerId: task.context.customerId,
    runId: task.step?.runId ?? null,
    counterpartyId: task.peerId,
    counterpartyName: task.peerName,
    createdAt: iso(task.createdAtMs),
    updatedAt: iso(task.updatedAtMs),
    bill: bill && { status: bill.status, totalAmount: bill.lines.totalAmount },
  };
}

export function viewBill(
  { number, status, lines, issuedAtMs, validatedAtMs, paidMicros, dispute }: Bill,
  reader: Reader,
): BillView {
  return {
    number,
    status,
    ...lines,
    inputTokens: lines.inputTokens ?? null,
    cachedTokens: lines.cachedTokens ?? null,
    outputTokens: lines.outputTokens ?? null,
    countedBy: lines.countedBy ?? null,
    issuedAt: iso(issuedAtMs),
    validatedAt: isoOrNull(validatedAtMs),
    paidAmount: paidMicros === null ? null : fromMicros(paidMicros),
    dispute: dispute && { ...dispute, reason: wordsFor(reader, dispute.reason) },
  };
}

function mailOfRecord({ record }: Task): TaskView["mail"] {
  const text = (value: Json | undefined): string | null => (typeof value === "string" ? value : null);
  return isObject(record?.mail) ? { messageId: text(record.mail.messageId), subject: text(record.mail.subject) } : null;
}

export async function viewTask(db: Db, task: Task, reader: Reader): Promise<TaskView> {
  const { key: taskKey, brief, error, bill, retry } = task;
  const result = isInReview(task) || error?.code === RESULT_DENIED ? null : task.result;
  const events = await readEvents(db, { taskKey });
  const request = await findMessage(db, { taskKey, type: "request" });
  const redo = task.redos.at(-1);
  const isJson = brief.outputFormat === "json" || result?.format === "json" || result?.data !== undefined;
  return {
    taskId: task.taskId,
    role: task.role,
    status: task.status,
    waitingFor: (await countApprovals(db, { taskKey, status: "open" })) > 0 ? "owner" : task.waitingFor,
    round: task.round,
    redoReason: redo ? wordsFor(reader, redo.reason) : null,
    questions: task.exchanges.filter(({ question }) => question !== ""),
    quote: task.quote,
    ...brief,
    budgetLimit: task.budgetMicros === null ? null : fromMicros(task.budgetMicros),
    deadline: iso(task.deadlineMs),
    remoteTaskId: task.remoteId,
    counterpartyId: task.peerId,
    counterpartyName: task.peerName,
    counterpartyEmail: task.peerAddress,
    createdAt: iso(task.createdAtMs),
    updatedAt: iso(task.updatedAtMs),
    bodiesDroppedAt: task.bodiesDroppedAtMs === undefined ? null : iso(task.bodiesDroppedAtMs),
    priority: task.priority,
    ...task.context,
    runId: task.step?.runId ?? null,
    stepId: task.step?.stepId ?? null,
    attempt: task.attempt,
    retries: task.retries,
    maxRetries: retry?.maxRetries ?? 0,
    retryDelaySeconds: retry && retry.delayMs / SECOND_MS,
    result: result && {
      content: result.content,
      format: result.format,
      notes: result.notes,
      files: result.files,
      receivedAt: iso(result.atMs),
    },
    metadata: result === task.result ? task.metadata : null,
    output: result && isJson && task.status === "completed" ? (outputOf(result) ?? null) : null,
    error: error && { code: error.code, message: wordsFor(reader, error.message), retryable: isRetryable(error) },
    bill: bill && viewBill(bill, reader),
    timeline: events.map((event) => {
      const { seq: _seq, taskId: _id, runId: _run, stepId: _step, ...entry } = viewEvent(event, reader);
      return entry;
    }),
    mail:
      request?.channel === "mail" ? { messageId: request.transportId, subject: request.subject } : mailOfRecord(task),
  };
}
