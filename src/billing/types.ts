import type { Wording } from "../base/error.js";
import type { JsonObject } from "../base/json/json.js";

/** Millionths of an AgentToken, as a safe integer. */
export type Micros = number;

export interface Price {
  ratePerKToken: number;
  profitMargin: number;
}

/** A card may leave either figure out. What it leaves out is not pinned. */
export type PinnedPrice = { [Figure in keyof Price]: number | null };

/** What an agent that sends no bills is paid, in AgentToken: for one capability, or with null for any other work. */
export interface Tariff {
  capability: string | null;
  per: "task" | "ktoken";
  amount: number;
}

export interface TokenCounts {
  inputTokens: number;
  /** The part of the input that came from the provider's cache. */
  cachedTokens: number;
  outputTokens: number;
}

/** What a count is made of, as far as that is known. Input and output add up to it. */
export interface Counting extends Partial<TokenCounts> {
  /** Call by call on the way to the model, by whoever did the work, or from the length of the texts. */
  countedBy?: "meter" | "report" | "estimate";
}

export interface Usage extends Counting {
  tokenCount: number;
  estimated: boolean;
}

export type BillFigure = "tokenCount" | "ratePerKToken" | "baseCost" | "profitAmount" | "profitMargin" | "totalAmount";

/** What a bill claims, in AgentToken, exactly as claimed. A figure is null where a peer sent no number. */
export interface BillLines extends Record<BillFigure, number | null>, Counting {
  /** What the provider has paid for subtasks, and passes on at cost. It is part of the total. */
  subcontracted?: number | null;
  currency: string;
  estimated: boolean;
  description: string | null;
}

export interface Dispute {
  reason: Wording;
  disputedField: string | null;
  expectedValue: string | null;
  actualValue: string | null;
}

export interface Bill {
  /** 1, and one more for each revision. */
  number: number;
  status: "pending" | "approved" | "disputed" | "void";
  lines: BillLines;
  /** The bill as a signed document, with its cost tree, exactly as it was signed. See tree.ts. */
  signed?: JsonObject;
  issuedAtMs: number;
  validatedAtMs: number | null;
  dispute: Dispute | null;
  /** The requester's owner has been asked whether to pay. */
  awaitsOwner: boolean;
  /** What the requester says it paid, where that is not the bill's total. */
  offeredMicros: Micros | null;
  paidMicros: Micros | null;
  /** The provider's earlier bills of this round, in order. A payment of one may have crossed its revision. */
  earlier: BillLines[];
  /** The provider's owner has heard the dispute, and leaves the bill as it is. */
  stands: boolean;
  /** The provider has taken it back, and the requester has yet to say that it did not pay first. */
  isWithdrawn: boolean;
  /** What was given back after it was paid. `isUntold` until the requester has said that it has booked that too. */
  refund?: { amountMicros: Micros; isUntold?: boolean };
}

/** A subtask on its parent's bill. Without a signed bill, it is only its hirer's word. */
export interface Hired {
  agentName: string;
  paidMicros: Micros;
  signed?: JsonObject;
}

/** An agent in a cost tree. Its amount includes those of its children. */
export interface CostNode {
  agentName: string;
  amountMicros: Micros;
  tokenCount: number | null;
  /** The key that has signed its bill. Null unless that is proven. */
  key: string | null;
  children: CostNode[];
}

/** A point at which the two books agreed, as its holder sees it. */
export interface Mark {
  /** When it was offered. A later one takes the place of an earlier. */
  atMs: number;
  /** How many dealings each journal had. */
  ours: number;
  theirs: number;
  /** Earned less spent, in all of those. */
  netMicros: Micros;
}

export interface StatementEntry {
  taskId: string;
  role: "requester" | "provider";
  /** What its provider was paid, less what it gave back. */
  amountMicros: Micros;
}

/** A node's account, from its own side. A request has one too. */
export interface Statement {
  type: "statement_request" | "statement";
  /** It rises with each, so that one which was overtaken is known. */
  atMs: number;
  answersMs: number | null;
  /** Of all the dealings that there ever were. */
  count: number;
  netMicros: Micros;
  /** Where `entries` begin. */
  since: Mark | null;
  entries: StatementEntry[] | null;
  /** The ids of the tasks whose figure may yet change by itself. */
  open: string[];
  settled: Mark | null;
  /** The latest that its owner has agreed to, and the other has not. */
  offer: Mark | null;
}
