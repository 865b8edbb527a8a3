// The events that a webhook can ask for, and which notes of the feed they are.

/** Each note, by the `type` under which it is posted. */
export const EVENT_TYPES = {
  created: "task.created",
  received: "task.received",
  question_received: "task.question",
  result_ok: "task.completed",
  completed: "task.completed",
  failed: "task.failed",
  timeout: "task.failed",
  rejected: "task.failed",
  cancelled: "task.cancelled",
  settled: "task.settled",
  refunded: "task.refunded",
  rated: "task.rated",
  workflow_started: "run.started",
  workflow_resumed: "run.resumed",
  step_waits: "run.waiting",
  step_asks_owner: "run.question",
  step_asks_customer: "run.question",
  workflow_completed: "run.completed",
  workflow_partial: "run.completed",
  workflow_failed: "run.failed",
  workflow_timeout: "run.failed",
  workflow_cancelled: "run.cancelled",
  approval_needed: "approval.waiting",
  approval_approved: "approval.approved",
  approval_denied: "approval.denied",
} as const;

export type EventType = (typeof EVENT_TYPES)[keyof typeof EVENT_TYPES];

const TYPES: Partial<Record<string, EventType>> = EVENT_TYPES;

/** The owner's own work and decisions, of which a customer's webhook hears nothing. */
const OWNERS_ALONE = /^(received|step_waits|step_asks_owner|approval_\w+)$/;

export function typeOf(noteName: string): EventType | undefined {
  return TYPES[noteName];
}

export function isForCustomers(noteName: string): boolean {
  return !OWNERS_ALONE.test(noteName);
}

export function eventTypes(forCustomer: boolean): EventType[] {
  const open = Object.entries(EVENT_TYPES).filter(([name]) => !forCustomer || isForCustomers(name));
  return [...new Set(open.map(([, type]) => type))];
}

const groupOf = (type: EventType): string => type.replace(/\w+$/, "*");

/** Filters such as `task.*`. Together they are what a webhook gets unless it chooses. */
export function eventGroups(forCustomer: boolean): string[] {
  return [...new Set(eventTypes(forCustomer).map(groupOf))];
}

export function matches(filters: readonly string[], noteName: string): boolean {
  const type = typeOf(noteName);
  return type !== undefined && (filters.includes(type) || filters.includes(groupOf(type)));
}
