// The ledger and the audit log.

import { z } from "zod";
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
  /** `net` is earned less spent: above zero, the peer has had more work from us than we from it. */
  peers: z.array(object({ counterpartyId: text, counterpartyName: text, earned: number, spent: number, net: number })),
});

/** The library's answer. The admin API pages the transactions instead. */
export interface LedgerView extends z.infer<typeof ledger> {
  /** How many tasks have each status. */
  taskCounts: Record<string, number>;
  transactions: TransactionView[];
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
