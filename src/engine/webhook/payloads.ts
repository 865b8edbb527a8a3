// What a webhook is told of an event: ids, states, codes and amounts, and where the admin API has the rest. It quotes
// nothing but a question and a workflow's name. Nothing is put into words, so no problem's particulars can get out.

import { listApprovals } from "../../approval/queries.js";
import type { JsonObject } from "../../base/json/json.js";
import { isoOrNull } from "../../base/time.js";
import { fromMicros } from "../../billing/amount.js";
import type { FeedEvent } from "../../feed/types.js";
import { type EventType, typeOf } from "../../feed/webhook/events.js";
import type { Payload } from "../../feed/webhook/types.js";
import { readIdentity, readSettings } from "../../settings/queries.js";
import type { Db } from "../../store/schema.js";
import { findTask } from "../../task/queries.js";
import { customerOf } from "../../task/task.js";
import { findStep, listRuns } from "../../workflow/queries.js";

interface Particulars {
  customerId: string | null;
  facts: JsonObject;
  /** What a customer's webhook is not given. */
  ownersFacts?: JsonObject;
  /** Retention erases these. */
  quotes?: JsonObject;
}

/** An event, with whose it is. */
export interface Described {
  customerId: string | null;
  toOwner: Payload;
  toCustomer: Payload;
}

/** A task or a run may have moved on since its event, so its status is the event's. */
const TASK_STATUSES: Partial<Record<string, string>> = {
  created: "pending",
  received: "pending",
  question_received: "running",
  result_ok: "completed",
};

const RUN_STATUSES: Partial<Record<string, string>> = {
  workflow_completed: "completed",
  workflow_partial: "completed",
  workflow_failed: "failed",
  workflow_timeout: "timeout",
  workflow_cancelled: "cancelled",
};

async function ofTask(db: Db, { taskKey, note }: FeedEvent, api: string): Promise<Particulars | null> {
  const task = taskKey === null ? null : await findTask(db, { key: taskKey });
  if (!task) return null;
  const { taskId, role, peerId, bill, step } = task;
  const [customerId, address] = [customerOf(task), `${api}/tasks/${encodeURIComponent(taskId)}`];
  const isAsking = note.name === "question_received";
  return {
    customerId,
    facts: {
      taskId,
      role,
      status: note.name === "settled" ? task.status : (TASK_STATUSES[note.name] ?? note.name),
      customerId,
      runId: step?.runId ?? null,
      stepId: step?.stepId ?? null,
      capability: task.brief.capability,
      billed: bill?.lines.totalAmount ?? null,
      paid: fromMicros(bill?.paidMicros ?? 0),
      ...(bill?.refund && { refunded: fromMicros(bill.refund.amountMicros) }),
      ...(task.rating && { stars: task.rating.stars }),
      error: "code" in note ? { code: note.code } : null,
      // Requesters choose their own ids, so an incoming task is also named by its peer.
      url: role === "requester" ? address : `${address}?${new URLSearchParams({ role, peer: `@${peerId}` })}`,
      ...(isAsking && { answerUrl: `${address}/answer` }),
    },
    ownersFacts: { peerId, peer: task.peerName },
    ...(isAsking && { quotes: { question: task.exchanges.at(-1)?.question || null } }),
  };
}

async function ofRun(db: Db, { runId, stepId, note }: FeedEvent, api: string): Promise<Particulars | null> {
  const [run] = runId === null ? [] : await listRuns(db, { id: runId }, 1);
  if (!run) return null;
  const address = `${api}/runs/${encodeURIComponent(run.id)}`;
  const facts = {
    runId: run.id,
    status: RUN_STATUSES[note.name] ?? "running",
    ...(typeOf(note.name) === "run.completed" && { partial: note.name === "workflow_partial" }),
    customerId: run.customerId,
    ...(stepId !== null && { stepId }),
    budget: fromMicros(run.budgetMicros),
    paid: fromMicros(run.paidMicros),
    url: address,
    reportUrl: `${address}/report`,
  };
  const { customerId, name } = run;
  if (typeOf(note.name) !== "run.question" || stepId === null) return { customerId, facts, quotes: { name } };
  const to = note.name === "step_asks_customer" ? "customer" : "owner";
  const asked = (await findStep(db, { runId: run.id, id: stepId }))?.question;
  // A step that has been run again since may have no question now, or another's.
  const question = asked?.to === to ? asked : undefined;
  return {
    customerId,
    facts: { ...facts, to, answerBy: isoOrNull(question?.answerByMs ?? null), answerUrl: `${address}/answer` },
    quotes: {
      name,
      question: question?.text ?? null,
      choices: question?.choices ?? null,
      default: question?.default ?? null,
    },
  };
}

async function ofApproval(db: Db, { note }: FeedEvent, api: string, type: EventType): Promise<Particulars | null> {
  if (!("kind" in note)) return null;
  const [approval] = await listApprovals(db, { idPrefix: note.id }, 1);
  const task = approval?.taskKey ? await findTask(db, { key: approval.taskKey }) : null;
  const facts = {
    approvalId: note.id,
    kind: note.kind,
    status: type === "approval.waiting" ? "open" : type.replace("approval.", ""),
    taskId: task?.taskId ?? null,
    runId: task?.step?.runId ?? null,
    customerId: task && customerOf(task),
    url: `${api}/approvals`,
  };
  return { customerId: null, facts };
}

/** Null if it is none of the events of webhooks, or if what it is about is gone. */
export async function describeEvent(db: Db, event: FeedEvent): Promise<Described | null> {
  const type = typeOf(event.note.name);
  if (!type) return null;
  const api = `${(await readSettings(db)).url ?? ""}/api/v1/admin`;
  const describe = type.startsWith("task.") ? ofTask : type.startsWith("run.") ? ofRun : ofApproval;
  const found = await describe(db, event, api, type);
  if (!found) return null;
  const { customerId, facts, ownersFacts, quotes = {} } = found;
  const { agentId } = await readIdentity(db);
  const erased = Object.fromEntries(Object.keys(quotes).map((name) => [name, null]));
  const isQuoting = Object.values(quotes).some((quote) => quote !== null);
  const payloadOf = (shown: JsonObject): Payload => ({
    type,
    atMs: event.atMs,
    data: { agentId, ...shown, ...quotes },
    ...(isQuoting && { bareData: { agentId, ...shown, ...erased } }),
  });
  return { customerId, toOwner: payloadOf({ ...facts, ...ownersFacts }), toCustomer: payloadOf(facts) };
}
