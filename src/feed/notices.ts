// The events that the owner is told of, and how far each way of telling has got.

import type { Problem } from "../base/error.js";
import { type Fact, fact } from "../store/facts.js";
import type { Note } from "./types.js";

/** Each way that gathers notices, by the field of the targets that switches it on. A webhook has deliveries instead. */
export const NOTICE_WAYS = { mail: "email", openclaw: "openclaw" } as const;
export type NoticeWay = keyof typeof NOTICE_WAYS;

/** Each event, by the `type` of its notice. A task's events count only where we are its requester, and a step's end is left to its run. */
export const NOTICE_TYPES = {
  result_ok: "task.completed",
  failed: "task.failed",
  timeout: "task.failed",
  rejected: "task.failed",
  question_received: "task.question",
  approval_needed: "approval.waiting",
  workflow_completed: "workflow.ended",
  workflow_partial: "workflow.ended",
  workflow_failed: "workflow.ended",
  workflow_timeout: "workflow.ended",
  step_waits: "workflow.waiting",
  step_asks_owner: "workflow.question",
  schedule_failed: "schedule.failed",
  schedule_skipped: "schedule.skipped",
  friend_added: "peer.added",
  mailbox_down: "channel.broken",
  chat_down: "channel.broken",
  send_delayed: "channel.broken",
  send_failed: "channel.broken",
  mail_lost: "channel.broken",
  bounced: "channel.broken",
  message_unreadable: "message.unreadable",
  mailbox_up: "channel.restored",
  chat_up: "channel.restored",
} as const satisfies Partial<Record<Note["name"], string>>;

/** The usual ways in which something stops waiting for the owner. Any other is noticed at the next look. */
export const ENDS_A_WAIT: ReadonlySet<string> = new Set<Note["name"]>([
  "approval_approved",
  "approval_denied",
  "answered",
  "redo",
  "cancelled",
  "timeout",
  "settled",
  "bill_void",
  "step_answered",
  "step_defaulted",
  "step_failed",
  "workflow_cancelled",
]);

export interface NoticeProgress {
  /** The last event that has been dealt with. */
  after: number;
  /** When the latest notices went. */
  sentAtMs: number[];
  problem: Problem | null;
}

export function noticeProgress(way: NoticeWay): Fact<NoticeProgress> {
  return fact(`notices:${way}`);
}
