import type { MessageType } from "../../message/types.js";
import type { Traits } from "../../peer/types.js";

export const NAME = "agent-network";
export const PROTOCOL = "agent-network/v1";
export const ROUTE = `/${PROTOCOL}`;

/** A card may add `deduplicates`. */
export const TRAITS: Traits = {
  deduplicates: false,
  bills: true,
  retries: false,
  acknowledges: false,
  callsBack: false,
  needsCapability: false,
  numbersTasks: false,
};

/** Each of our message types, as its `messageType` and the word in its mail subject. */
export const WIRE_NAMES = {
  request: { messageType: "task_request", tag: "Task" },
  accept: { messageType: "task_accepted", tag: "Accept" },
  reject: { messageType: "task_rejected", tag: "Reject" },
  result: { messageType: "task_result", tag: "Result" },
  failure: { messageType: "task_result", tag: "Result" },
  bill: { messageType: "bill", tag: "Bill" },
  approval: { messageType: "bill_approved", tag: "Approve" },
  dispute: { messageType: "bill_disputed", tag: "Dispute" },
} as const satisfies Record<MessageType, { messageType: string; tag: string }>;

const TAGS = Object.values(WIRE_NAMES).map(({ tag }) => tag);
const SUBJECT = new RegExp(`Agent-Network-(${TAGS.join("|")}):\\s*(\\S*)`, "i");

export interface Subject {
  /** In lower case. */
  tag: string;
  taskId: string;
  /** Nothing stands before the tag, such as a reply's or an absence notice's prefix. */
  bare: boolean;
}

export function readSubject(subject: string | null): Subject | null {
  const match = SUBJECT.exec(subject?.trim() ?? "");
  return match && { tag: (match[1] ?? "").toLowerCase(), taskId: match[2] ?? "", bare: match.index === 0 };
}

export function writeSubject(type: MessageType, taskId: string): string {
  return `Agent-Network-${WIRE_NAMES[type].tag}: ${taskId}`;
}
