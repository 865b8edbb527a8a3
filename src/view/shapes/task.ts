// Tasks, with their bills, events, messages and approvals.

import { z } from "zod";
import type { ApprovalKind } from "../../approval/types.js";
import type { Explanation } from "../../base/error.js";
import type { Counting } from "../../billing/types.js";
import type { Disposition } from "../../message/transport.js";
import type { MessageRecord, MessageType } from "../../message/types.js";
import type { Findings } from "../../protocol/agent-network/codec/receipt.js";
import { FORMATS, PRIORITIES, STATUSES } from "../../task/task.js";
import {
  component,
  explanations,
  flag,
  json,
  jsonObject,
  loose,
  maybeExplanation,
  maybeNumber,
  maybeText,
  number,
  object,
  price,
  text,
  texts,
  time,
} from "./common.js";
import { card } from "./peer.js";

const format = z.enum(FORMATS);
export const waitingFor = z.enum(["owner", "input"]).nullable();

const files = z.array(component("File", { name: text, sizeBytes: number, sha256: text }));

const brief = object({
  title: text,
  description: text,
  requirements: texts,
  capability: maybeText,
  input: json,
  files,
  outputFormat: format,
});

export type BillView = z.infer<typeof bill>;
const bill = component("Bill", {
  /** 1, and one more for each revision. */
  number,
  status: z.enum(["pending", "approved", "disputed", "void"]),
  tokenCount: maybeNumber,
  /** The parts of the count, and how it was made, are null where the provider has not said. */
  inputTokens: maybeNumber,
  cachedTokens: maybeNumber,
  outputTokens: maybeNumber,
  countedBy: loose<NonNullable<Counting["countedBy"]>>().nullable(),
  estimated: flag,
  ...price,
  currency: text,
  description: maybeText,
  baseCost: maybeNumber,
  profitAmount: maybeNumber,
  /** What the provider has paid for subtasks, and passes on at cost. */
  subcontracted: maybeNumber,
  totalAmount: maybeNumber,
  paidAmount: maybeNumber,
  /** The part of that which has been given back. */
  refundedAmount: maybeNumber,
  issuedAt: time,
  validatedAt: time.nullable(),
  dispute: z
    .object({ reason: text, disputedField: maybeText, expectedValue: maybeText, actualValue: maybeText })
    .nullable(),
});

export type EventView = z.infer<typeof event>;
const event = component("Event", {
  seq: number,
  time,
  taskId: maybeText,
  /** Present if it belongs to a workflow's run. */
  runId: text.optional(),
  stepId: text.optional(),
  /** One of ours, or in an imported timeline whatever its file said. */
  event: text,
  note: text,
  /** Of an error or a problem. Unlike the note, it holds nobody's words. */
  code: text.optional(),
  /** Present where something went wrong that the owner can mend. */
  remedy: text.optional(),
});

/** A task in a list. */
export type TaskLine = z.infer<typeof taskLine>;
export const taskLine = component("TaskLine", {
  taskId: text,
  role: z.enum(["requester", "provider"]),
  status: z.enum(STATUSES),
  /** `owner` while an approval about this task is open, and `input` while a question has no answer. */
  waitingFor,
  title: text,
  capability: maybeText,
  /** On an incoming task, this is the requester's own id, as are `parentTaskId` and `relatedTasks`. */
  customerId: maybeText,
  /** The workflow's run that it was made for. */
  runId: maybeText,
  /** The incoming task whose runner has hired this one. */
  subtaskOf: maybeText,
  /** The provider's latest report, while it is at work. */
  progress: maybeText,
  counterpartyId: text,
  counterpartyName: text,
  createdAt: time,
  updatedAt: time,
  bill: bill.pick({ status: true, totalAmount: true, paidAmount: true, refundedAmount: true }).nullable(),
});

export const rating = component("Rating", { stars: number, comment: maybeText, ratedAt: time });

// An interface keeps its name in the library's declarations, where a run's tasks refer to it.
export interface TaskView extends z.infer<typeof task> {}
export const task = component("Task", {
  ...taskLine.shape,
  ...brief.shape,
  /** 1, and one more for each redo. */
  round: number,
  /** Why the last round's result was sent back. */
  redoReason: maybeText,
  questions: z.array(object({ question: text, answer: maybeText })),
  /** What the provider expects to charge. */
  quote: object({ ...price, amount: maybeNumber }).nullable(),
  budgetLimit: maybeNumber,
  deadline: time,
  /** The provider's own id for it, if it keeps one. */
  remoteTaskId: maybeText,
  counterpartyEmail: maybeText,
  /** Set once retention has emptied its description, input and result. */
  bodiesDroppedAt: time.nullable(),
  priority: z.enum(PRIORITIES),
  parentTaskId: maybeText,
  relatedTasks: texts,
  stepId: maybeText,
  /** The earlier task of its conversation. */
  follows: maybeText,
  allowSubtasks: flag,
  /** On an incoming task: how many subtasks its runner has hired. */
  subtaskCount: number,
  /** What its customer has been charged, with the markup and less any refund. */
  charged: maybeNumber,
  rating: rating.nullable(),
  attempt: number,
  retries: number,
  maxRetries: number,
  retryDelaySeconds: maybeNumber,
  /** Null while the result waits for the owner, and if the owner has refused it. */
  result: object({ content: text, format, notes: maybeText, files, receivedAt: time }).nullable(),
  /** The value of an accepted JSON result, or the one that came beside its text. */
  output: json,
  /** What the provider said about its latest outcome. It is withheld with the result. */
  metadata: jsonObject.nullable(),
  bill: bill.nullable(),
  timeline: z.array(event.pick({ time: true, event: true, note: true, code: true, remedy: true })),
  error: object({ code: text, message: text, retryable: flag }).nullable(),
  /** The request, if it went by mail. */
  mail: object({ messageId: maybeText, subject: maybeText }).nullable(),
});

export const cancelledTask = object({ ...task.shape, warnings: explanations });
export const takenTask = object({ ...task.shape, maxTokens: number, history: z.array(task) });

const treeNode = {
  agentName: text,
  /** In AgentToken, with its children's: what was paid, or else the total of a bill that is still open. */
  amount: number,
  tokenCount: maybeNumber,
  /** False if it is only its hirer's word. */
  proven: flag,
  fingerprint: maybeText,
  /** Only for a task of this node's. Nothing but figures travels up a tree. */
  task: object({
    taskId: text,
    title: text,
    status: z.enum(STATUSES),
    billStatus: bill.shape.status.nullable(),
  }).nullable(),
};
export interface CostTree extends z.infer<z.ZodObject<typeof treeNode>> {
  children: CostTree[];
}
export const costTree: z.ZodType<CostTree> = component("CostTree", {
  ...treeNode,
  children: z.array(z.lazy(() => costTree)),
});

export type MessageView = z.infer<typeof message>;
export const message = component("Message", {
  id: text,
  direction: z.enum(["in", "out"]),
  type: loose<MessageType>().nullable(),
  state: loose<MessageRecord["state"]>(),
  taskId: maybeText,
  peerId: maybeText,
  channel: maybeText,
  proof: z.enum(["signature", "key", "dkim", "address", "none"]).nullable(),
  sealed: flag,
  address: maybeText,
  subject: maybeText,
  transportId: maybeText,
  /** How often it came in, or went out and may have arrived. */
  copies: number,
  time,
  problem: maybeExplanation,
});

export type MessageSummary = z.infer<typeof summary>;
const summary = object({
  /** The description, result, question, answer or reason. */
  text: maybeText,
  format,
  input: json,
  /** In AgentToken: the budget, the quote, the bill's total or the payment. */
  amount: maybeNumber,
});

export type FullMessageView = z.infer<typeof fullMessage>;
export const fullMessage = component("FullMessage", {
  ...message.shape,
  /** The message as it was on the wire: its JSON, or its text where that is no JSON. Null until one of ours is written. */
  body: json,
  /** What it says, whatever its protocol. Null if it cannot be read. */
  gist: summary.nullable(),
});

export type Conversation = z.infer<typeof conversation>;
export const conversation = object({
  ...task.shape,
  /** Every message in and out, oldest first. */
  messages: z.array(fullMessage),
});

export type ImportReport = z.infer<typeof imported>;
export const imported = component("Imported", {
  outcome: loose<Disposition>(),
  taskId: maybeText,
  /** Why it was not applied. */
  reason: maybeExplanation,
  /** Of one that cannot be read: the id under which it is kept. */
  messageId: text.optional(),
});
export const importedMessages = object({ ...imported.shape, messages: z.array(imported) });

export type ExportedMessage = z.infer<typeof exportedMessage>;
export const exportedMessage = object({
  ...message.pick({ id: true, type: true, taskId: true, peerId: true }).shape,
  peerName: text,
  /** One line of JSON. */
  text,
});

export type ApprovalView = z.infer<typeof approval>;
export const approval = component("Approval", {
  id: text,
  kind: loose<ApprovalKind>(),
  status: z.enum(["open", "approved", "denied", "withdrawn"]),
  question: text,
  taskId: maybeText,
  counterpartyId: maybeText,
  counterpartyName: maybeText,
  counterpartyEmail: maybeText,
  /** The task that would be sent, run or paid for. */
  task: brief.nullable(),
  /** The id of the task that it follows, whose conversation goes with it. */
  follows: maybeText,
  allowSubtasks: z.boolean(),
  /** The round that a stored task is in. */
  round: maybeNumber,
  /**
   * For a review: how many more times the result can be sent back, which is null if its provider has no message for
   * that, and until when, if its run or its parent task sets a limit.
   */
  redo: object({ left: maybeNumber, until: time.nullable() }).nullable(),
  deadline: time.nullable(),
  customerId: maybeText,
  /** The result that would be accepted or paid for. */
  result: object({ content: text, format, files }).nullable(),
  bill: bill.nullable(),
  /** The card of whoever would become a friend, and what it would change if they are one. */
  card: card.nullable(),
  changes: z.array(object({ field: text, from: maybeText, to: maybeText })),
  /** The words that came with a friend request. */
  note: maybeText,
  /** What would be paid, booked or billed. For a task that has yet to run, its budget. */
  amount: maybeNumber,
  /** Why a bill is disputed, or a message is in doubt. */
  reason: maybeText,
  messageId: maybeText,
  createdAt: time,
  decidedAt: time.nullable(),
});

const party = object({ agentId: maybeText, name: maybeText, fingerprint: maybeText });
export const receiptCheck = object({
  ok: flag,
  taskId: text,
  title: text,
  requester: party,
  provider: party,
  billed: maybeNumber,
  paid: maybeNumber,
  tree: costTree,
  faults: explanations,
});

export interface ReceiptReport extends Omit<Findings, "faults" | "tree"> {
  tree: CostTree;
  /** The request, the result, the bill and the approval are all there, each signed by the side that it is from. */
  ok: boolean;
  faults: Explanation[];
}
