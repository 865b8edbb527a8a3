// The tables. Times are epoch milliseconds, amounts are millionths, and JSON is text, so that every database agrees.

import type { Generated, Kysely } from "kysely";

export interface Tables {
  format: { version: number };
  facts: { name: string; value: string };
  secrets: { name: string; sealed: string };
  /** Empty on PostgreSQL, where pg-boss keeps the jobs. */
  jobs: {
    kind: string;
    subject: string;
    group: string;
    dueAtMs: number;
    revision: number;
    attempts: number;
    holder: string | null;
    leasedUntilMs: number;
  };
  leases: { name: string; holder: string; untilMs: number };
  peers: { id: string; keyHash: string | null; addedAtMs: number; record: string };
  customers: { id: string; addedAtMs: number; terms: string | null; removedAtMs: number | null };
  invoices: { seq: Generated<number>; id: string; kind: string; party: string; number: string | null; record: string };
  bindings: { customerId: string; peerId: string };
  // The tables of customers' data are left out, so that no query but those in customer/data.ts can name them.
  tasks: {
    seq: Generated<number>;
    key: string;
    taskId: string;
    role: string;
    peerId: string;
    status: string;
    waitingFor: string | null;
    customerId: string | null;
    slot: string | null;
    urgency: number;
    reservedTokens: number;
    /** The total of our own bill, while that is open. */
    owedMicros: number;
    /** When it last changed, or null once its bodies have been dropped. */
    keptSinceMs: number | null;
    madeAtMs: number;
    changedAtMs: number;
    threadId: string | null;
    parentKey: string | null;
    followsKey: string | null;
    /** Set while its requester may collect a report of progress. */
    hasProgress: number | null;
    /** Set from its first subtask until it ends. */
    isHiring: number | null;
    /** From then until its result. */
    tookMs: number | null;
    progress: string;
    result: string | null;
    terms: string;
  };
  /** How each attempt by a provider has ended. `capability` is empty for a task in words. */
  /** See feed/desk/types.ts for these two. */
  letters: {
    seq: Generated<number>;
    id: string;
    way: string;
    recipient: string;
    customerId: string | null;
    isOpen: number;
    atMs: number;
    record: string;
  };
  chatUsers: { seq: Generated<number>; id: string; customerId: string | null; record: string };
  outcomes: {
    seq: Generated<number>;
    peerId: string;
    capability: string;
    taskKey: string;
    customerId: string | null;
    atMs: number;
    /** Null for an ending that says nothing of the provider. It has had its turn all the same. */
    isDone: number | null;
    /** The node chose the provider. */
    isRouted: number;
    tookMs: number | null;
    paidMicros: number | null;
    stars: number | null;
  };
  /** Which version of a task the full-text index has, and whether in `longWords`. See text-index.ts for the index itself. */
  indexed: { taskSeq: number; version: string; isLong: number };
  /** The tasks to index although no event may name them. */
  unindexed: { seq: Generated<number>; taskKey: string };
  /** See spans.ts. */
  spans: { name: string; block: number; firstMs: number; lastMs: number };
  runs: {
    seq: Generated<number>;
    id: string;
    status: string;
    customerId: string | null;
    /** When it ended, or null while it runs and once its bodies have been dropped. */
    keptSinceMs: number | null;
    madeAtMs: number;
    record: string;
    layout: string;
  };
  steps: {
    runId: string;
    id: string;
    position: number;
    status: string;
    unmet: number;
    waitingFor: string | null;
    holdMicros: number | null;
    progress: string;
    spec: string;
    supplied: string | null;
  };
  /** `work` is what it starts, which may be large. */
  schedules: { name: string; customerId: string | null; record: string; work: string };
  webhooks: {
    seq: Generated<number>;
    id: string;
    status: string;
    customerId: string | null;
    addedBy: string;
    record: string;
  };
  /** Its columns are described in feed/webhook/types.ts. */
  deliveries: {
    seq: Generated<number>;
    id: string;
    webhookId: string;
    messageId: string;
    type: string;
    atMs: number;
    body: string;
    bareBody: string | null;
    status: string;
    dueAtMs: number | null;
    attempts: number;
    queuedAtMs: number;
    failures: number;
    latest: string | null;
  };
  messages: {
    seq: Generated<number>;
    id: string;
    direction: string;
    type: string | null;
    state: string;
    peerId: string | null;
    taskKey: string | null;
    taskId: string | null;
    seenId: string | null;
    digest: string | null;
    channel: string | null;
    proof: string | null;
    signer: string | null;
    sealed: number;
    address: string | null;
    subject: string | null;
    transportId: string | null;
    problem: string | null;
    copies: number;
    failures: number;
    atMs: number;
    content: string | null;
    text: string | null;
    raw: Uint8Array | null;
  };
  files: { taskKey: string; sha256: string; bytes: Uint8Array };
  usage: { hour: number; peerId: string; tokens: number };
  events: {
    seq: Generated<number>;
    atMs: number;
    taskKey: string | null;
    runId: string | null;
    stepId: string | null;
    name: string;
    detail: string;
  };
  audit: {
    seq: Generated<number>;
    logId: string;
    atMs: number;
    action: string;
    agentId: string | null;
    taskId: string | null;
    customerId: string | null;
    details: string;
    ipAddress: string | null;
    channel: string | null;
    position: number;
    hash: string;
    /** See audit/words.ts. */
    words: string | null;
    /** Empty if it never had words, and null in an entry of format 1. */
    wordsHash: string | null;
  };
  transfers: {
    seq: Generated<number>;
    id: string;
    atMs: number;
    type: string;
    source: string;
    target: string;
    amountMicros: number;
    taskKey: string | null;
    /** Of a payment. */
    peerId: string | null;
    /** Whose funds it moves, if not the node's. */
    customerId: string | null;
    memo: string;
  };
  tokens: {
    seq: Generated<number>;
    id: string;
    name: string;
    hash: string;
    kind: string;
    readOnly: number;
    customerId: string | null;
    vendorId: string | null;
    parentId: string | null;
    createdAtMs: number;
    expiresAtMs: number | null;
  };
  /** `sealed` is the answer, or null until there is one. */
  replies: { key: string; digest: string; atMs: number; sealed: string | null };
  accounts: { name: string; balanceMicros: number };
  approvals: {
    seq: Generated<number>;
    id: string;
    kind: string;
    status: string;
    taskKey: string | null;
    about: string;
    createdAtMs: number;
    decidedAtMs: number | null;
  };
}

/** A connection or a transaction. Queries take one, and never open their own. */
export type Db = Kysely<Tables>;
