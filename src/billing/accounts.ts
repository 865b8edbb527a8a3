// The ledger's accounts: which two each kind of transfer is between, and what their balances must allow.
//
//   The node's own funds
//     owner ──topup──► available ──hold──► held ──release──► available ──spend──► spent:PEER
//     owner ◄─withdraw─ available ◄──earn── earned:PEER
//   A customer's, which never meet those
//     deposited:C ──deposit──► free:C ──hold──► reserved:C ──release──► free:C ──charge──► charged:MONTH:C
//     deposited:C ◄──payout─── free:C ◄──credit── credited:C                  cost:C ──spend──► spent:PEER
//
// So the markup is what a customer has been charged, less the cost of its work. `refund_out`, `refund_in` and `rebate`
// undo a part of `earn`, `spend` and `charge`. A `settlement` is between outside and settled:PEER, and moves no funds.

import { NodeError, type Problem, problem } from "../base/error.js";
import type { JsonObject } from "../base/json/json.js";
import { formatMicros, MAX_AMOUNT, MAX_MICROS } from "./amount.js";
import type { TransferType } from "./kinds.js";
import type { BillLines, Micros } from "./types.js";

/** What a reader of the ledger wants to know about a payment, kept even if its task or peer is removed. */
export interface Memo {
  taskId?: string;
  peerId?: string;
  peerName?: string;
  description?: string;
  capability?: string;
  lines?: BillLines;
  /** An imported transaction, as its ledger had it. */
  record?: JsonObject;
  /** It makes up the difference between an imported balance and its transactions. */
  isOpening?: boolean;
  /** It brings our figure for a task to that of the peer's statement. */
  isCorrection?: boolean;
  /** Of a settlement: the peer was the one who owed. */
  wasOwed?: boolean;
  /** Of a rebate: what it leaves out, since a credit note has given that back already. */
  creditedMicros?: Micros;
  /** Whose funds it moves, if not the node's. */
  customerId?: string;
  runId?: string;
  /** In the node's zone when it was booked, as 2030-01. A rebate has that of its charge. */
  month?: string;
  /** The customer's, as they stood. A charge that its hold has covered needs none. */
  limits?: { creditMicros: Micros; capMicros: Micros | null };
}

export interface Transfer {
  id: string;
  atMs: number;
  type: TransferType;
  amountMicros: Micros;
  taskKey: string | null;
  memo: Memo;
}

export type Movement = Pick<Transfer, "type" | "amountMicros" | "memo">;

export function accountsOfCustomer(id: string, month?: string) {
  return {
    deposited: `deposited:${id}`,
    free: `free:${id}`,
    reserved: `reserved:${id}`,
    charged: `charged:${month}:${id}`,
    credited: `credited:${id}`,
    cost: `cost:${id}`,
  };
}

/** Undefined for a kind of transfer that those funds do not have. */
export function accountsOf({
  type,
  memo,
}: Omit<Movement, "amountMicros">): [source: string, target: string] | undefined {
  const { peerId, customerId, month, wasOwed } = memo;
  type Pairs = Partial<Record<TransferType, [string, string]>>;
  if (customerId === undefined) {
    const own: Pairs = {
      topup: ["owner", "available"],
      withdraw: ["available", "owner"],
      hold: ["available", "held"],
      release: ["held", "available"],
      spend: ["available", `spent:${peerId}`],
      earn: [`earned:${peerId}`, "available"],
      refund_out: ["available", `earned:${peerId}`],
      refund_in: [`spent:${peerId}`, "available"],
      settlement: wasOwed ? ["outside", `settled:${peerId}`] : [`settled:${peerId}`, "outside"],
    };
    return own[type];
  }
  const { deposited, free, reserved, charged, credited, cost } = accountsOfCustomer(customerId, month);
  const theirs: Pairs = {
    deposit: [deposited, free],
    payout: [free, deposited],
    hold: [free, reserved],
    release: [reserved, free],
    charge: [free, charged],
    credit: [credited, free],
    spend: [cost, `spent:${peerId}`],
    refund_in: [`spent:${peerId}`, cost],
    rebate: [charged, free],
  };
  return theirs[type];
}

/** The accounts that `whyRefused` reads. */
export function accountsRead({ memo: { customerId, month, limits } }: Movement): string[] {
  if (customerId === undefined) return ["available"];
  const { free, reserved, charged } = accountsOfCustomer(customerId, month);
  return limits?.capMicros == null ? [free] : [free, reserved, charged];
}

function shortBy(neededMicros: Micros, availableMicros: Micros): Record<"needed" | "available" | "missing", string> {
  const [needed, available] = [formatMicros(neededMicros), formatMicros(Math.max(availableMicros, 0))];
  return { needed, available, missing: formatMicros(neededMicros - availableMicros) };
}

/** The operator is told of a command, and the customer to ask the operator. */
function forBoth(why: Problem): Problem {
  return { ...why, toCustomer: { ...why, advice: problem("operator_can_allow") } };
}

function whyCustomerRefused(
  { type, amountMicros, memo }: Movement,
  customer: string,
  balanceOf: (account: string) => Micros,
): Problem | null {
  const [{ limits, month = "" }, { free, reserved, charged }] = [memo, accountsOfCustomer(customer, memo.month)];
  if (type === "deposit" && balanceOf(free) + amountMicros > MAX_MICROS)
    return problem("balance_too_large", { most: MAX_AMOUNT });
  if (type === "payout" && amountMicros > balanceOf(free))
    return problem("withdrawal_too_large", shortBy(amountMicros, balanceOf(free)));
  if (!limits) return null;
  const availableMicros = balanceOf(free) + limits.creditMicros;
  if (amountMicros > availableMicros)
    return forBoth(problem("customer_funds_short", { customer, ...shortBy(amountMicros, availableMicros) }));
  if (limits.capMicros === null) return null;
  const leftMicros = limits.capMicros - balanceOf(charged) - balanceOf(reserved);
  if (amountMicros <= leftMicros) return null;
  const cap = formatMicros(limits.capMicros);
  return forBoth(problem("monthly_cap_reached", { customer, month, cap, ...shortBy(amountMicros, leftMicros) }));
}

/** Why a transfer cannot be made while the accounts stand so. */
export function whyRefused(movement: Movement, balanceOf: (account: string) => Micros): Problem | null {
  const { type, amountMicros, memo } = movement;
  if (memo.customerId !== undefined) return whyCustomerRefused(movement, memo.customerId, balanceOf);
  const availableMicros = balanceOf("available");
  if (type === "topup" && availableMicros + amountMicros > MAX_MICROS)
    return problem("balance_too_large", { most: MAX_AMOUNT });
  if (accountsOf(movement)?.[0] !== "available" || amountMicros <= availableMicros) return null;
  const blanks = shortBy(amountMicros, availableMicros);
  if (type === "withdraw") return problem("withdrawal_too_large", blanks);
  return problem(type === "hold" ? "insufficient_balance" : "payment_not_covered", blanks);
}

/** Makes the transfer in `balances`. */
export function post(balances: Map<string, Micros>, [source, target]: [string, string], amountMicros: Micros): void {
  balances.set(source, (balances.get(source) ?? 0) - amountMicros);
  balances.set(target, (balances.get(target) ?? 0) + amountMicros);
}

export function check(movement: Movement, balances: ReadonlyMap<string, Micros>): void {
  const why = whyRefused(movement, (account) => balances.get(account) ?? 0);
  if (why) throw new NodeError(why);
}
