// The ledger and the audit log.

import { z } from "zod";
import type { Explanation } from "../../base/error.js";
import type { JsonObject } from "../../base/json/json.js";
import type { Transfer } from "../../billing/accounts.js";
import {
  component,
  explanations,
  flag,
  jsonObject,
  loose,
  maybeExplanation,
  maybeNumber,
  maybeText,
  number,
  object,
  price,
  text,
  time,
} from "./common.js";
import type { CustomerView } from "./peer.js";

export type Funds = z.infer<typeof funds>;
export const funds = object({
  /** Includes what is held. */
  balance: number,
  held: number,
  available: number,
  currency: text,
  totalEarned: number,
  totalSpent: number,
  /** Out of customers' funds, and so no part of the figures above. */
  spentForCustomers: number,
  markupEarned: number,
});

export type TransactionView = z.infer<typeof transaction>;
export const transaction = component("Transaction", {
  txId: text,
  type: loose<Transfer["type"]>(),
  amount: number,
  taskId: maybeText,
  counterpartyId: maybeText,
  counterpartyName: maybeText,
  /** Set if it moved a customer's funds, and not the node's. */
  customerId: maybeText,
  description: text,
  tokenCount: maybeNumber,
  ...price,
  profitAmount: maybeNumber,
  status: loose<"completed">(),
  createdAt: time,
  settledAt: time,
});

export const ledger = component("Ledger", {
  ...funds.shape,
  /** `net` is earned less spent, less what was `settled` outside. Above zero, the peer owes us. */
  peers: z.array(
    object({
      counterpartyId: text,
      counterpartyName: text,
      earned: number,
      spent: number,
      settled: number,
      net: number,
    }),
  ),
});

/** The library's answer. The admin API pages the transactions instead. */
export interface LedgerView extends z.infer<typeof ledger> {
  /** How many tasks have each status. */
  taskCounts: Record<string, number>;
  transactions: TransactionView[];
  /** Whose transactions and tasks those are, if they are one customer's. The other figures are still the node's. */
  customer?: CustomerView;
}

export const ledgerReport = object({ ok: flag, entries: number, faults: explanations });

export type AuditView = z.infer<typeof auditEntry>;
export const auditEntry = component("AuditEntry", {
  log_id: text,
  timestamp: time,
  agent_id: maybeText,
  action: text,
  task_id: maybeText,
  details: jsonObject,
  ip_address: maybeText,
  channel: maybeText,
});

export type AuditReport = z.infer<typeof auditReport>;
export const auditReport = object({
  ok: flag,
  /** The entries that were found sound. */
  entries: number,
  /** The hash of the last sound entry. Kept elsewhere, it shows a later rewrite of the whole log. */
  head: text,
  fault: maybeExplanation,
  /** That the head which was given vouches for only a part of the log. */
  warning: maybeExplanation,
});

/** Only the library and the command line check an exported log, so this needs no schema. */
export interface AuditFileReport {
  /** Every entry is as it was signed, and none was added, moved or taken out. */
  ok: boolean;
  /** Those that were found sound. */
  entries: number;
  /** What the signature says, if it is right. Anyone can sign a file, so compare the fingerprint with the node's. */
  agentId: string | null;
  agentName: string | null;
  fingerprint: string | null;
  exportedAt: string | null;
  /** What was asked for. An empty one is the whole log. */
  filter: JsonObject | null;
  fault: Explanation | null;
}

/** The latest verification of the ledger or of the audit log. */
export type CheckView = z.infer<typeof check>;
export const check = component("Check", { checkedAt: time, ...ledgerReport.shape });

export type Period = z.infer<typeof period>;
export const period = component("Period", {
  start: time,
  sent: number,
  received: number,
  open: number,
  completed: number,
  /** Also those that timed out or were rejected. */
  failed: number,
  cancelled: number,
  earned: number,
  spent: number,
});

export type StatementView = z.infer<typeof statement>;
export const statement = component("Statement", {
  agentId: text,
  name: text,
  /** The two books have the same figure for every task. */
  agreed: flag,
  /** By our book, and by the peer's, since the balance was last evened. Above zero, the peer owes us. */
  net: number,
  theirNet: number,
  /** The tasks that either book has since then. */
  tasks: number,
  differences: z.array(
    object({
      /** Null for the totals, where tasks cannot be compared. */
      taskId: maybeText,
      /** Ours in the task. */
      role: z.enum(["requester", "provider"]).nullable(),
      /** What its provider was paid, less any refund. */
      ours: number,
      theirs: number,
      /** A message that is on its way, or a decision about its bill, may yet mend it. */
      pending: flag,
      remedy: text,
    }),
  ),
  /** When the peer signed its account. */
  asOf: time,
  /** Whose owner has said that the balance was evened, while the other has yet to agree. */
  offeredBy: z.enum(["us", "peer"]).nullable(),
  warnings: explanations,
});

export type SettlementView = z.infer<typeof settlement>;
export const settlement = component("Settlement", {
  agentId: text,
  name: text,
  /** False while the peer's owner has yet to agree. */
  settled: flag,
  /** The balance that is evened. Above zero, the peer owed us. */
  amount: number,
  /** What is owed now. */
  net: number,
});
