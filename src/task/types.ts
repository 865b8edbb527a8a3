import type { Problem, Wording } from "../base/error.js";
import type { Json } from "../base/json.js";
import type { Bill, Micros, PinnedPrice, Usage } from "../billing/types.js";
import type { Note } from "../feed/types.js";
import type { Message } from "../message/types.js";

export type Role = "requester" | "provider";
export type Format = "text" | "json" | "markdown";
export type Status =
  "pending" | "dispatched" | "running" | "completed" | "failed" | "timeout" | "rejected" | "cancelled";

/** What is asked for. */
export interface Brief {
  title: string;
  description: string;
  requirements: string[];
  input: Json;
  outputFormat: Format;
}

export interface Result {
  content: string;
  format: Format;
  notes: string | null;
}

export interface TaskError {
  code: string;
  message: Wording;
}

/** What is fixed when a task is created. */
export interface Terms {
  /** Ours, and unique. `taskId` is the requester's choice, and two requesters may choose the same. */
  key: string;
  taskId: string;
  role: Role;
  peerId: string;
  peerName: string;
  peerAddress: string | null;
  brief: Brief;
  budgetMicros: Micros | null;
  price: PinnedPrice;
  createdAtMs: number;
  deadlineMs: number;
}

export interface Task extends Terms {
  status: Status;
  /** The owner has yet to allow the task to be sent or taken. */
  waitingFor: "owner" | null;
  /** How often the provider has started the work. */
  attempt: number;
  result: (Result & { atMs: number }) | null;
  error: TaskError | null;
  bill: Bill | null;
  updatedAtMs: number;
}

/** How the provider's work ended. `cause` is for our owner alone: it may name this machine's paths. */
export type WorkOutcome =
  | { result: Result; usage: Usage }
  | { error: TaskError; cause?: Problem }
  | { reject: Wording }
  | { needsTokens: number };

export interface TaskDecision {
  task: Task;
  notes: Note[];
  send?: Message;
}

/** An event that does not fit the state. It changes nothing. */
export interface Refusal {
  refused: "repeat" | "task_ended" | "task_not_ready" | "bill_decided" | "bill_unknown" | "bill_unpayable";
}
