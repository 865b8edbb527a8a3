// What the admin API answers. The type checker holds each route to its shape, and a test finds any field left out here.

import { z } from "zod";
import { json, jsonObject, text } from "../server/admin/fields.js";
import { SHOWN_TRAITS } from "./peer.js";

const [number, flag, texts] = [z.number(), z.boolean(), z.array(text)];
const [maybeText, maybeNumber] = [text.nullable(), number.nullable()];
const time = text.meta({ format: "date-time" });

/** By the names that they have in the OpenAPI document. */
export const named = z.registry<{ id: string }>();

function shape<Fields extends z.ZodRawShape>(id: string, fields: Fields): z.ZodObject<Fields> {
  const object = z.object(fields);
  named.add(object, { id });
  return object;
}

export function page<Item extends z.ZodType>(
  item: Item,
): z.ZodObject<{ items: z.ZodArray<Item>; next: typeof maybeText }> {
  return z.object({ items: z.array(item), next: maybeText });
}

export const explanation = shape("Explanation", { code: text, message: text, remedy: text });
const warnings = z.array(explanation);
export const failure = shape("Failure", { error: explanation });

export const role = z.enum(["requester", "provider"]);
export const format = z.enum(["text", "json", "markdown"]);
export const priority = z.enum(["low", "normal", "high", "urgent"]);
export const taskStatus = z.enum([
  "pending",
  "dispatched",
  "running",
  "completed",
  "failed",
  "timeout",
  "rejected",
  "cancelled",
]);
export const runStatus = z.enum(["running", "completed", "failed", "timeout", "cancelled"]);
export const trustLevel = z.enum(["normal", "ask", "blocked"]);
const stepStatus = z.enum(["pending", "ready", "running", "completed", "failed", "cancelled"]);
const waitingFor = z.enum(["owner", "input"]).nullable();

const files = z.array(shape("File", { name: text, sizeBytes: number, sha256: text }));
const price = { ratePerKToken: maybeNumber, profitMargin: maybeNumber };
const brief = {
  title: text,
  description: text,
  requirements: texts,
  capability: maybeText,
  input: json,
  files,
  outputFormat: format,
};

const bill = shape("Bill", {
  number,
  status: z.enum(["pending", "approved", "disputed", "void"]),
  tokenCount: maybeNumber,
  inputTokens: maybeNumber,
  cachedTokens: maybeNumber,
  outputTokens: maybeNumber,
  countedBy: maybeText,
  estimated: flag,
  ...price,
  currency: text,
  description: maybeText,
  baseCost: maybeNumber,
  profitAmount: maybeNumber,
  totalAmount: maybeNumber,
  paidAmount: maybeNumber,
  issuedAt: time,
  validatedAt: time.nullable(),
  dispute: z
    .object({ reason: text, disputedField: maybeText, expectedValue: maybeText, actualValue: maybeText })
    .nullable(),
});

const happening = { time, event: text, note: text, code: text.optional(), remedy: text.optional() };
// No route gives it, but the description of the event stream refers to it by name.
shape("Event", {
  seq: number,
  taskId: maybeText,
  runId: text.optional(),
  stepId: text.optional(),
  ...happening,
});

const taskFacts = {
  taskId: text,
  role,
  status: taskStatus,
  waitingFor,
  customerId: maybeText,
  runId: maybeText,
  counterpartyId: text,
  counterpartyName: text,
  createdAt: time,
  updatedAt: time,
};

export const taskLine = shape("TaskLine", {
  ...taskFacts,
  title: text,
  capability: maybeText,
  bill: bill.pick({ status: true, totalAmount: true }).nullable(),
});

export const task = shape("Task", {
  ...taskFacts,
  ...brief,
  round: number,
  redoReason: maybeText,
  questions: z.array(z.object({ question: text, answer: maybeText })),
  quote: z.object({ ...price, amount: maybeNumber }).nullable(),
  budgetLimit: maybeNumber,
  deadline: time,
  remoteTaskId: maybeText,
  counterpartyEmail: maybeText,
  bodiesDroppedAt: time.nullable(),
  priority,
  parentTaskId: maybeText,
  relatedTasks: texts,
  stepId: maybeText,
  attempt: number,
  retries: number,
  maxRetries: number,
  retryDelaySeconds: maybeNumber,
  result: z.object({ content: text, format, notes: maybeText, files, receivedAt: time }).nullable(),
  output: json,
  metadata: jsonObject.nullable(),
  bill: bill.nullable(),
  timeline: z.array(z.object(happening)),
  error: z.object({ code: text, message: text, retryable: flag }).nullable(),
  mail: z.object({ messageId: maybeText, subject: maybeText }).nullable(),
});

export const message = shape("Message", {
  id: text,
  direction: z.enum(["in", "out"]),
  type: maybeText,
  state: text,
  taskId: maybeText,
  peerId: maybeText,
  channel: maybeText,
  proof: z.enum(["signature", "key", "dkim", "address", "none"]).nullable(),
  sealed: flag,

  address: maybeText,
  subject: maybeText,
  transportId: maybeText,
  copies: number,
  time,
  problem: explanation.nullable(),
});

export const fullMessage = shape("FullMessage", {
  ...message.shape,
  body: json,
  gist: z.object({ text: maybeText, format, input: json, amount: maybeNumber }).nullable(),
});

export const imported = shape("Imported", {
  outcome: text,
  taskId: maybeText,
  reason: explanation.nullable(),
  messageId: text.optional(),
});

const cardFacts = {
  agentId: text,
  name: text,
  ownerName: text,
  description: text,
  skills: texts,
  skillDetails: z.record(text, text),
  ...price,
  email: maybeText,
  gatewayUrl: maybeText,
  fingerprint: maybeText,
};

export const capability = shape("Capability", {
  capability_id: text,
  name: text,
  description: text,
  input_schema: json,
  output_schema: json,
});

export const peer = shape("Peer", {
  ...cardFacts,
  contact: maybeText,
  version: maybeText,
  status: text,
  capabilities: z.array(capability),
  sla: z.object({ responseTimeoutSeconds: maybeNumber, maxConcurrentTasks: maybeNumber, availability: maybeText }),

  allowedAddresses: texts,
  contactChannel: maybeText,
  contactAddress: maybeText,
  channels: z.record(text, text),
  origins: texts,
  sealed: flag,
  oauth: z.object({ clientId: text, tokenUrl: text }).nullable(),
  cardTokenUrl: maybeText,
  cardSignature: z.object({ fingerprint: text, keysUrl: text }).nullable(),
  pairing: maybeText,
  dialect: text,
  traits: z.record(z.enum(SHOWN_TRAITS), flag),
  trustLevel,
  allowUnsigned: flag,
  maySendWork: flag,
  reviewResults: flag,
  allowCustomerMail: flag,
  requireDkim: flag,
  tools: texts,
  customers: texts,
  notes: text,
  addedAt: time,
  lastInteraction: time.nullable(),
});

export const addedPeer = shape("AddedPeer", { ...peer.shape, warnings });

export const ratedPeer = shape("RatedPeer", {
  ...peer.shape,
  standing: z.object({
    health: z.enum(["ok", "untried", "pairing", "failing", "unreachable", "inactive", "blocked"]),
    problem: explanation.nullable(),
    ended: number,
    successRate: maybeNumber,
    latencySeconds: maybeNumber,
    earned: number,
    spent: number,
    net: number,
  }),
});

export const peerTest = shape("PeerTest", {
  agentId: text,
  name: text,
  ok: flag,
  tries: z.array(z.object({ way: z.enum(["call", "message"]), durationMs: number, problem: explanation.nullable() })),
});

export const foundPeer = shape("FoundPeer", {
  ...peer.shape,
  score: number,
  matchedSkills: texts,
  record: z.object({ completed: number, ended: number }),
  why: text,
});

export const provider = shape("Provider", {
  agentId: text,
  name: text,
  description: text,
  skills: texts,
  capabilities: z.array(capability),
  bills: flag,
});

export const approval = shape("Approval", {
  id: text,
  kind: text,
  status: z.enum(["open", "approved", "denied", "withdrawn"]),
  question: text,
  taskId: maybeText,
  counterpartyId: maybeText,
  counterpartyName: maybeText,
  counterpartyEmail: maybeText,
  round: maybeNumber,
  deadline: time.nullable(),
  customerId: maybeText,

  task: z.object(brief).nullable(),
  result: z.object({ content: text, format, files }).nullable(),
  bill: bill.nullable(),

  card: z.object(cardFacts).nullable(),
  changes: z.array(z.object({ field: text, from: maybeText, to: maybeText })),

  note: maybeText,
  amount: maybeNumber,
  reason: maybeText,
  messageId: maybeText,
  createdAt: time,
  decidedAt: time.nullable(),
});

const step = shape("Step", {
  stepId: text,
  status: stepStatus,
  waitingFor,
  needs: texts,
  optional: flag,
  byHand: flag,

  taskId: maybeText,
  agentId: maybeText,
  agentName: maybeText,
  startedAt: time.nullable(),
  endedAt: time.nullable(),
  error: z.object({ code: text, message: text, remedy: maybeText }).nullable(),
});

export const runLine = shape("RunLine", {
  runId: text,
  status: runStatus,
  waitingFor,
  partial: flag,
  title: text,
  request: maybeText,
  customerId: maybeText,

  manual: flag,
  budget: number,
  held: number,
  paid: number,
  deadline: time,
  createdAt: time,
  endedAt: time.nullable(),
  steps: z.array(step),
  tasks: z.array(z.object({ taskId: text, stepId: maybeText })),
});

export const run = shape("Run", { ...runLine.shape, tasks: z.array(task), warnings: warnings.optional() });

export const plan = shape("Plan", {
  title: maybeText,
  plannedBy: text,
  customerId: maybeText,
  ceiling: number,
  warnings,
  workflow: text,
  parameters: jsonObject,
  steps: z.array(
    z.object({
      stepId: text,
      needs: texts,
      capability: maybeText,
      agents: texts,
      optional: flag,
      description: text,
      input: json,
    }),
  ),
});

const credited = { stepId: text, agent: z.object({ id: text, name: text }).nullable(), byHand: flag };

export const report = shape("Report", {
  runId: text,
  title: text,
  request: maybeText,
  status: runStatus,
  partial: flag,
  gaps: texts,
  labels: z.record(text, text),
  sections: z.array(z.object({ ...credited, title: text, content: json, missing: maybeText })),
  sources: z.array(
    z.object({ number, location: text, title: maybeText, date: maybeText, note: maybeText, steps: texts }),
  ),
  chain: z.array(
    z.object({
      ...credited,
      needs: texts,
      taskId: maybeText,
      status: stepStatus,
      seconds: maybeNumber,
      paid: number,
      tokens: maybeNumber,
    }),
  ),
  startedAt: time,
  endedAt: time.nullable(),
  seconds: number,
  cost: z.object({ paid: number, held: number, budget: number, tokens: maybeNumber }),
});

export const outline = shape("Outline", { title: text, blocks: z.array(z.looseObject({ kind: text })) });
export const template = shape("Template", { name: text, description: text, when: texts, text });
export const planner = shape("Planner", { id: text, baseUrl: text, model: text, allowHttp: text.optional() });

const funds = {
  balance: number,
  held: number,
  available: number,
  currency: text,
  totalEarned: number,
  totalSpent: number,
};

export const ledger = shape("Ledger", {
  ...funds,
  peers: z.array(
    z.object({ counterpartyId: text, counterpartyName: text, earned: number, spent: number, net: number }),
  ),
});

export const transaction = shape("Transaction", {
  txId: text,
  type: text,
  amount: number,
  taskId: maybeText,
  counterpartyId: maybeText,
  counterpartyName: maybeText,

  description: text,
  tokenCount: maybeNumber,
  ...price,
  profitAmount: maybeNumber,
  status: text,
  createdAt: time,
  settledAt: time,
});

export const auditEntry = shape("AuditEntry", {
  log_id: text,
  timestamp: time,
  agent_id: maybeText,
  action: text,
  task_id: maybeText,
  details: jsonObject,
  ip_address: maybeText,
  channel: maybeText,
});

export const check = shape("Check", { checkedAt: time, ok: flag, entries: number, faults: warnings });
export const customer = shape("Customer", { customerId: text, peers: texts, addedAt: time });
export const collection = shape("Collection", {
  collection: text,
  customerId: maybeText,
  records: number,
  updatedAt: time,
});

export const token = shape("Token", {
  id: text,
  name: text,
  kind: text,
  readOnly: flag,
  customerId: maybeText,
  createdAt: time,
  expiresAt: time.nullable(),
});

export const session = shape("Session", { node: text, token });
export const runner = z.looseObject({ kind: text, capability: maybeText }) as z.ZodType<{
  kind: string;
  capability: string | null;
}>;
export const notices = shape("Notices", {
  email: maybeText,
  webhook: maybeText,
  openclaw: maybeText,
  problems: warnings,
});

export const status = shape("Status", {
  agentId: text,
  name: text,
  fingerprint: text,
  home: text,
  serving: flag,
  url: maybeText,
  ...funds,
  channels: z.array(
    z.object({
      channel: z.enum(["openclaw", "telegram", "discord"]),
      address: text,
      chat: maybeText,
      url: text,
      lastReadAt: time.nullable(),
      problem: explanation.nullable(),
    }),
  ),
  masterKeyProblem: explanation.nullable(),
  runnerProblem: explanation.nullable(),
  mail: z.object({ address: text, lastSweepAt: time, problem: explanation.nullable() }).nullable(),

  runner,
  capabilityRunners: z.array(runner),
  hasPassphrase: flag,
  notices,
  peers: number,
  polledPeers: number,
  failingPeers: z.array(z.object({ agentId: text, name: text, problem: explanation })),
  approvals: number,
  unreadable: number,

  openTasks: z.object({ requester: number, provider: number }),
  outbox: z.object({ waiting: number, problems: warnings }),
});

export const period = shape("Period", {
  start: time,
  sent: number,
  received: number,
  open: number,
  completed: number,
  failed: number,
  cancelled: number,
  earned: number,
  spent: number,
});
