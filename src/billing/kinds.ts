// The kinds of transfer. accounts.ts says which two accounts each is between.

export const CUSTOMERS_TYPES = ["deposit", "payout", "charge", "credit", "rebate"] as const;
/** By what each adds to our net balance with its peer. */
export const DEALINGS = { earn: 1, spend: -1, refund_out: -1, refund_in: 1 } as const;
export const OWN_TYPES = ["earn", "spend", "topup", "withdraw", "refund_out", "refund_in", "settlement"] as const;
export const SHOWN_TYPES = [...OWN_TYPES, ...CUSTOMERS_TYPES] as const;
export type TransferType = (typeof SHOWN_TYPES)[number] | "hold" | "release";

/** What a transfer adds to the funds that it is listed under. */
export function signOf(type: TransferType): -1 | 0 | 1 {
  if (type === "settlement") return 0;
  return ["topup", "earn", "refund_in", "deposit", "credit", "rebate"].includes(type) ? 1 : -1;
}
