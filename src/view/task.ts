// A task as users and scripts see it: the agent-network task record, with our own states.

import { countApprovals } from "../approval/queries.js";
import { isObject, type Json } from "../base/json/json.js";
import { iso, isoOrNull, SECOND_MS } from "../base/time.js";
import { fromMicros } from "../billing/amount.js";
import { keptMicros } from "../billing/refund.js";
import type { Bill } from "../billing/types.js";
import { costTo, payerOf } from "../engine/money/hold.js";
import { readEvents } from "../feed/queries.js";
import { findMessage } from "../message/queries.js";
import type { Db } from "../store/schema.js";
import { progressOf } from "../task/progress.js";
import { shownResult } from "../task/requester.js";
import { isRetryable, outputOf } from "../task/task.js";
import type { Task } from "../task/types.js";
import { viewEvent } from "./event.js";
import { type Reader, wordsFor } from "./reader.js";
import type { BillView, TaskLine, TaskView } from "./shapes/index.js";

function paymentOf({ paidMicros, refund }: Bill): Pick<BillView, "paidAmount" | "refundedAmount"> {
  return {
    paidAmount: paidMicros === null ? null : fromMicros(paidMicros),
    refundedAmount: refund ? fromMicros(refund.amountMicros) : null,
  };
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
    subtaskOf: task.subtaskOf?.taskId ?? null,
    progress: progressOf(task),
    counterpartyId: task.peerId,
    counterpartyName: task.peerName,
    createdAt: iso(task.createdAtMs),
    updatedAt: iso(task.updatedAtMs),
    bill: bill && { status: bill.status, totalAmount: bill.lines.totalAmount, ...paymentOf(bill) },
  };
}

export function viewBill(bill: Bill, reader: Reader): BillView {
  const { number, status, lines, issuedAtMs, validatedAtMs, dispute } = bill;
  return {
    number,
    status,
    ...lines,
    subcontracted: lines.subcontracted === undefined ? 0 : lines.subcontracted,
    inputTokens: lines.inputTokens ?? null,
    cachedTokens: lines.cachedTokens ?? null,
    outputTokens: lines.outputTokens ?? null,
    countedBy: lines.countedBy ?? null,
    issuedAt: iso(issuedAtMs),
    validatedAt: isoOrNull(validatedAtMs),
    ...paymentOf(bill),
    dispute: dispute && { ...dispute, reason: wordsFor(reader, dispute.reason) },
  };
}

export function viewRating({ rating }: Task): TaskView["rating"] {
  return rating ? { stars: rating.stars, comment: rating.comment, ratedAt: iso(rating.atMs) } : null;
}

function mailOfRecord({ record }: Task): TaskView["mail"] {
  const text = (value: Json | undefined): string | null => (typeof value === "string" ? value : null);
  return isObject(record?.mail) ? { messageId: text(record.mail.messageId), subject: text(record.mail.subject) } : null;
}

export async function viewTask(db: Db, task: Task, reader: Reader): Promise<TaskView> {
  const { key: taskKey, brief, error, bill, retry } = task;
  const result = shownResult(task);
  const events = await readEvents(db, { taskKey });
  const request = await findMessage(db, { taskKey, type: "request" });
  const [redo, kept] = [task.redos.at(-1), keptMicros(bill)];
  const isJson = brief.outputFormat === "json" || result?.format === "json" || result?.data !== undefined;
  return {
    ...(await viewTaskLine(db, task)),
    round: task.round,
    redoReason: redo ? wordsFor(reader, redo.reason) : null,
    questions: task.exchanges.filter(({ question }) => question !== ""),
    quote: task.quote,
    ...brief,
    budgetLimit: task.budgetMicros === null ? null : fromMicros(task.budgetMicros),
    deadline: iso(task.deadlineMs),
    remoteTaskId: task.remoteId,
    counterpartyEmail: task.peerAddress,
    bodiesDroppedAt: task.bodiesDroppedAtMs === undefined ? null : iso(task.bodiesDroppedAtMs),
    priority: task.priority,
    ...task.context,
    stepId: task.step?.stepId ?? null,
    follows: task.follows?.taskId ?? null,
    allowSubtasks: task.allowsSubtasks === true,
    subtaskCount: task.subtaskCount ?? 0,
    rating: viewRating(task),
    charged: payerOf(task) === null || kept === null ? null : fromMicros(costTo(task, kept)),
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
