import type { ApprovalKind } from "../approval/types.js";
import type { Problem, Wording } from "../base/error.js";

/** One thing that happened. Where the agent-network protocol has a name for it, this is that name. */
export type Note =
  | { name: "created" | "received" | "accepted" | "completed" | "owner_confirmed" | "closed" }
  | { name: "result_received" | "result_ok" | "result_rejected" | "late_outcome" | "bill_ok" | "offer_declined" }
  | { name: "queued" | "question_asked" | "question_received" | "answered" | "cancel_confirmed" | "bill_stands" }
  | {
      name: "chosen";
      peer: string;
      skills: string;
      price: string;
      completed: number;
      ended: number;
      score?: number;
      rating?: string;
      turn?: number;
    }
  /** `turn` is 1 if it was chosen for being new. */
  | { name: "routed"; peer: string; completed: number; ended: number; score: number; rating: string; turn: number }
  | { name: "rated"; stars: number }
  | { name: "progress"; reason: Wording }
  | { name: "history_shortened" }
  | { name: "passed_on" | "priced"; amount: number }
  | { name: "hired"; peer: string; id: string }
  | { name: "subtask_refused"; trouble: Problem }
  | { name: "quoted"; amount: number }
  | { name: "redo"; round: number; reason: Wording }
  /** An entry of an imported task's timeline, as it was written. */
  | { name: "noted"; event: string; reason: Wording }
  | { name: "moved" | "friend_added" | "friend_accepted" | "key_followed"; peer: string }
  | { name: "card_updated"; peer: string; fields: string }
  | { name: "sent"; channel: string; attempt: number }
  | { name: "attempt_failed"; reason: Wording; code: string; attempt: number }
  | { name: "retry"; code: string; retry: number; seconds: number }
  | { name: "in_progress"; attempt: number }
  | { name: "failed" | "timeout" | "rejected" | "cancelled"; reason: Wording; code: string }
  | { name: "bill_issued" | "bill_received"; amount: number | string; tokens: number | string }
  | { name: "bill_disputed" | "bill_void"; reason: Wording }
  | { name: "settled" | "amount_differs" | "refunded"; amount: string }
  | { name: "balance_settled"; peer: string; amount: string }
  | { name: "approval_needed" | "approval_approved" | "approval_denied"; kind: ApprovalKind; id: string }
  | { name: "send_delayed" | "send_failed" | "lookup_failed" | "message_refused"; trouble: Problem }
  | { name: "bounced" | "delivery_delayed" | "mail_passed_over" | "mail_lost"; trouble: Problem }
  | { name: "message_unreadable"; id: string; trouble: Problem }
  | {
      name: "output_differs" | "callback_unreadable" | "mailbox_down" | "job_failed" | "notice_failed";
      trouble: Problem;
    }
  | { name: "runner_blocked"; trouble: Problem }
  | { name: "mailbox_up" }
  | { name: "chat_down"; channel: string; trouble: Problem }
  | { name: "chat_up"; channel: string }
  | { name: "workflow_started" | "workflow_corrected"; steps: number }
  | { name: "workflow_changed"; budget: number; deadline: string }
  | { name: "workflow_resumed" | "workflow_completed" | "workflow_partial" }
  | { name: "workflow_failed" | "workflow_timeout" | "workflow_cancelled" }
  | { name: "step_waits" | "step_completed" | "step_supplied" | "step_skipped" | "step_reset" }
  | { name: "step_asks_owner" | "step_asks_customer" | "step_answered" | "step_defaulted" }
  | { name: "schedule_fired"; schedule: string; id: string }
  | { name: "schedule_skipped"; schedule: string; id: string }
  | { name: "schedule_failed"; schedule: string; trouble: Problem }
  | { name: "list_started"; items: number }
  | { name: "step_started"; peer: string }
  | { name: "step_failed" | "step_falls_back"; reason: Wording; code: string };

/** The run that an event belongs to, and the step, if it is about one. */
export interface InRun {
  runId: string;
  stepId: string | null;
}

export interface FeedEvent {
  /** Rises with each event. A reader resumes after the last one that it saw. */
  seq: number;
  atMs: number;
  taskKey: string | null;
  taskId: string | null;
  runId: string | null;
  stepId: string | null;
  note: Note;
}
