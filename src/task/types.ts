import type { Problem, Wording } from "../base/error.js";
import type { Json, JsonObject } from "../base/json/json.js";
import type { Bill, Micros, PinnedPrice, Price, Tariff, Usage } from "../billing/types.js";
import type { FileInfo, GivenFile } from "../file/types.js";
import type { Traits } from "../peer/traits.js";

export type Role = "requester" | "provider";
export type Format = "text" | "json" | "markdown";
export type Priority = "low" | "normal" | "high" | "urgent";
export type Status =
  "pending" | "dispatched" | "running" | "completed" | "failed" | "timeout" | "rejected" | "cancelled";

/** What is asked for. */
export interface Brief {
  title: string;
  description: string;
  requirements: string[];
  capability: string | null;
  input: Json;
  files: FileInfo[];
  outputFormat: Format;
}

export interface Result {
  content: string;
  format: Format;
  notes: string | null;
  files: FileInfo[];
  /** A value that came beside the text. */
  data?: Json;
}

/** What a provider expects to charge, in AgentToken. It binds nobody: the bill's rules do. */
export interface Quote extends PinnedPrice {
  amount: number | null;
}

/** A provider's question, and the requester's answer once there is one. */
export interface Exchange {
  question: string;
  answer: string | null;
}

/** A round whose result was sent back. */
export interface Redo {
  reason: Wording;
  atMs: number;
  /** The provider keeps its result, for the work of the next round. */
  result: string | null;
}

export interface TaskError {
  code: string;
  message: Wording;
  /** Whether another dispatch could succeed. Where it is absent, the code decides. */
  retryable?: boolean;
}

/** Where a task belongs, in the requester's own ids. */
export interface TaskContext {
  parentTaskId: string | null;
  relatedTasks: string[];
  customerId: string | null;
}

/** How the work may read its requester's records: GET `url/collection`, with these headers. */
export interface DataAccess {
  url: string;
  collections: string[];
  headers: Record<string, string>;
}

/** The nth retry follows its failure by n times the delay. */
export interface RetryPolicy {
  maxRetries: number;
  delayMs: number;
}

export interface Route {
  /** The peers that have had their try at it, the latest last. */
  tried: string[];
  /** A move counts as a retry, whatever kind of agent it leaves. */
  retry: RetryPolicy;
  /** The owner is asked before it is sent, and so before it is sent to another. */
  confirms: boolean;
  hasMoved: boolean;
}

/** Where a task stands in a chain of delegation. It travels with the request, and is its requester's claim. */
export interface Chain {
  /** The agents that have asked, by their ids. The first began the chain, and the last is this task's requester. */
  ancestors: string[];
  /** Stands for the task in signed bills, which must not show its id or its text. */
  reference: string;
  /** That of the task whose subtask this is. */
  parentReference?: string;
  /** In a subtask, that of the chain's first task. So its bill counts in one tree alone. */
  rootReference?: string;
  /** The most levels of subtasks under the first task. */
  maxDepth: number;
}

/** The incoming task that has hired a task of ours. */
export interface Parent {
  key: string;
  taskId: string;
  /** Its requester, against whose allowances the subtask counts, as tokens at this price. */
  peerId: string;
  price: Price;
  /** No redo takes the subtask past this. */
  latestMs: number;
  /** Of what the parent asked for. */
  digest: string;
  label: string | null;
}

/** The earlier task of a conversation. A requester tells its provider of it in one of three ways. */
export interface Followed {
  key: string;
  taskId: string;
  /** Its id as the provider knows it. */
  toldId?: string;
  /** The provider's own id for the conversation. */
  threadId?: string;
  /** The whole history in words, for a provider that keeps none. */
  text?: string;
  isShortened?: boolean;
}

/** What is fixed when a task is created, or when it moves to another agent. */
export interface Terms {
  /** Ours, and unique. `taskId` is the requester's choice, and two requesters may choose the same. */
  key: string;
  taskId: string;
  role: Role;
  peerId: string;
  peerName: string;
  peerAddress: string | null;
  traits: Traits;
  brief: Brief;
  priority: Priority;
  context: TaskContext;
  /** Null unless we may dispatch it again. */
  retry: RetryPolicy | null;
  /** The result waits for the owner, whatever the peer's and the node's settings are by then. */
  review: boolean;
  /** What the capability promised. */
  outputSchema: Json;
  budgetMicros: Micros | null;
  price: PinnedPrice;
  createdAtMs: number;
  /** A redo moves it. */
  deadlineMs: number;
  /** Of the request, without its deadline. It outlasts the text, and tells a repeat from another use of the id. */
  digest?: string;
  /** The requester's own hash of what it asked for. Both sides put it in every message, since an id can be used again. */
  requestHash?: string;
  /** `context` as the provider is told it, where that differs. */
  toldContext?: TaskContext;
  /** For a task that names a capability and no peer, and so may move to another. */
  route?: Route;
  /** For a step of a workflow. No redo takes it past `latestMs`, its run's deadline. */
  step?: { runId: string; stepId: string; latestMs: number };
  follows?: Followed;
  /** The price of a provider that sends no bills. */
  tariff?: Tariff;
  /** What is held for its providers, where that is not 120% of its budget. */
  holdMicros?: Micros;
  /** Set if its customer's account pays for it: the share that the customer is charged on top. */
  markup?: number;
  /** Its requester agrees that the provider's runner hires other agents. */
  allowsSubtasks?: boolean;
  /** The node chose its provider by its skills. */
  isMatched?: boolean;
  /** It tries a vendor that has yet to be approved. */
  isTrial?: boolean;
  /** Absent if its requester has sent none. */
  chain?: Chain;
  subtaskOf?: Parent;
  /** For a task that was imported or drafted: its file in a workspace. Nothing is held for such a task. */
  record?: JsonObject;
}

/** When a requester next acts unprompted, besides at the deadline. */
export interface Alarms {
  acknowledgeByMs?: number;
  answerByMs?: number;
  retryAtMs?: number;
}

export interface Rating {
  /** From 1 to 5. */
  stars: number;
  comment: string | null;
  by: "owner" | "customer";
  atMs: number;
}

export interface Task extends Terms {
  status: Status;
  /** The owner has yet to let it be sent or taken, or to accept its result; or a question has yet to be answered. */
  waitingFor: "owner" | "input" | null;
  /** The provider's own id for it, once a provider that is polled has given one. */
  remoteId: string | null;
  /** The conversation that it is part of, where the protocol has those. */
  threadId: string | null;
  /** 1, and one more for each redo. */
  round: number;
  redos: Redo[];
  exchanges: Exchange[];
  /** What this round's work used before its questions. It comes out of the budget, and goes on the bill. */
  spent?: Usage;
  quote: Quote | null;
  /** The provider's latest report of progress. `isTold` once its requester has collected it. */
  report?: { number: number; text: string; isTold?: boolean };
  /** How many subtasks its runner has hired. */
  subtaskCount?: number;
  /** We have cancelled it, and the provider has yet to show that it knows. */
  isCancelling: boolean;
  /** Its requester has since used its id for another request, and would take our messages for answers to that one. */
  isContested?: boolean;
  /** Its provider may have a dispatch that we have given up on, and has not said that the work failed. */
  isInDoubt?: boolean;
  /** It stands as its record has it, with no timer and no work, until a message or the owner moves it. */
  isDormant: boolean;
  /** What the work that is under way may still take from the allowances. */
  reservedTokens: number;
  /** How often the requester has dispatched it, or the provider has started the work. */
  attempt: number;
  /** How often it has been given another try after a failure. */
  retries: number;
  /** A provider takes only so many tasks at once. This one is queued for such a slot, or fills one. */
  slot: "wanted" | "taken" | null;
  alarms: Alarms;
  /** When the provider last started the work. */
  startedAtMs: number | null;
  /** When the requester last dispatched it. */
  sentAtMs?: number;
  rating?: Rating;
  /** What the provider said about its latest outcome. */
  metadata: JsonObject | null;
  result: (Result & { atMs: number }) | null;
  error: TaskError | null;
  bill: Bill | null;
  updatedAtMs: number;
  /** Set once retention has dropped what was asked and answered. */
  bodiesDroppedAtMs?: number;
}

/**
 * How the provider's work ended. `cause` is for our owner alone: it may name this machine's paths. `tokenCount` is all
 * that it has spent, billed or not.
 */
export type WorkOutcome =
  | { result: Omit<Result, "files">; files: GivenFile[]; usage: Usage; tokenCount?: number }
  | (({ error: TaskError } | { reject: Wording } | { question: string; spent?: Usage }) & {
      cause?: Problem;
      tokenCount?: number;
    })
  | { needsTokens: number };

/** An event that does not fit the state. It changes nothing. */
export interface Refusal {
  refused:
    | "repeat"
    | "task_ended"
    | "task_not_ready"
    | "bill_decided"
    | "bill_unknown"
    | "bill_unpayable"
    | "bill_not_disputed"
    | "payment_offered"
    | "task_closed"
    | "bill_unchanged"
    | "bill_not_paid"
    | "bill_refunded"
    | "refund_too_large"
    | "revisions_used_up"
    | "round_over"
    | "redo_not_possible"
    | "no_question";
}
