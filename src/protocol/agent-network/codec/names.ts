import { findTag, type Subject } from "../../../base/mail-subject.js";
import type { MessageType } from "../../../message/types.js";
import type { Feature, Traits } from "../../../peer/traits.js";

export const NAME = "agent-network";
export const PROTOCOL = "agent-network/v1";
export const ROUTE = `/${PROTOCOL}`;

/** The `messageType` of a request to collect messages. It goes by HTTP alone, and so has no subject. */
export const COLLECT = "collect";

/** A card's `features` add to these. */
export const TRAITS: Traits = { answers: "mailed", features: null };

/** Each word of a card's `features`, by the trait that it claims. */
export const FEATURES = {
  deduplicates: "deduplicate",
  followsCards: "card-update",
  cancels: "cancel",
  redoes: "redo",
  questions: "question",
  voidsBills: "void",
  takesFiles: "files",
  keepsHistory: "history",
  progress: "progress",
  refunds: "refund",
  statements: "statement",
} as const satisfies Record<Feature | "deduplicates", string>;

export type WireType = Exclude<MessageType, "update">;

/** Each of our message types, as its `messageType` and the word in its mail subject. */
export const WIRE_NAMES = {
  request: { messageType: "task_request", tag: "Task" },
  accept: { messageType: "task_accepted", tag: "Accept" },
  reject: { messageType: "task_rejected", tag: "Reject" },
  question: { messageType: "task_question", tag: "Question" },
  progress: { messageType: "task_progress", tag: "Progress" },
  answer: { messageType: "task_answer", tag: "Answer" },
  cancel: { messageType: "task_cancel", tag: "Cancel" },
  cancelled: { messageType: "task_cancelled", tag: "Cancelled" },
  result: { messageType: "task_result", tag: "Result" },
  failure: { messageType: "task_result", tag: "Result" },
  redo: { messageType: "task_redo", tag: "Redo" },
  bill: { messageType: "bill", tag: "Bill" },
  approval: { messageType: "bill_approved", tag: "Approve" },
  dispute: { messageType: "bill_disputed", tag: "Dispute" },
  withdrawal: { messageType: "bill_withdrawn", tag: "Withdraw" },
  void: { messageType: "bill_voided", tag: "Void" },
  refund: { messageType: "bill_refund", tag: "Refund" },
  refunded: { messageType: "bill_refunded", tag: "Refunded" },
  statement_request: { messageType: "statement_request", tag: "Statement" },
  statement: { messageType: "statement", tag: "Statement" },
  befriend: { messageType: "friend_request", tag: "Friend" },
  befriended: { messageType: "friend_accepted", tag: "Friend" },
  card: { messageType: "card_update", tag: "Card" },
} as const satisfies Record<WireType, { messageType: string; tag: string }>;

const TAGS = Object.values(WIRE_NAMES).map(({ tag }) => tag);
// The protocol gives a friend request no subject, so others make up their own.
const SUBJECT = new RegExp(`Agent-Network-(${TAGS.join("|")}|Friend[\\w-]{1,20})\\]? ?:\\s*([^\\s\\]|]*)`, "i");

export function readSubject(subject: string | null): Subject | null {
  return findTag(subject, SUBJECT);
}

export function writeSubject(type: WireType, id: string): string {
  return `Agent-Network-${WIRE_NAMES[type].tag}: ${id}`;
}
