/**
 * - `send`, `take`, `pay`: the three confirmation gates.
 * - `review`: whether to accept a result.
 * - `dispute`: whether to pay a disputed bill all the same.
 * - `income`: whether to book a payment that is not the bill's total.
 * - `revise`: whether to lower or withdraw a bill of ours that was disputed.
 * - `stranger`, `unverified`: whether to believe a message.
 * - `friend`, `card`: whether to accept a friend request, or a change of card that no pinned key vouches for or that
 *   names a private URL.
 * - `resend`: whether to repeat a message that may have arrived, to a peer that would act on it twice.
 * - `settle`: whether the balance with a friend was evened outside, as its owner says.
 * - `vendor`, `proposal`: whether to take a vendor that has signed up, or a vendor's new card.
 */
export type ApprovalKind =
  | "send"
  | "take"
  | "pay"
  | "review"
  | "dispute"
  | "income"
  | "revise"
  | "resend"
  | "settle"
  | "vendor"
  | "proposal"
  | QuarantineKind;

/** The kinds that are about a message in quarantine. */
export type QuarantineKind = "stranger" | "unverified" | "friend" | "card";

export interface Question {
  kind: ApprovalKind;
  /** The exact thing asked about, such as a message's id, so that a yes cannot pass to what replaced it. */
  about: string;
}

export interface Approval extends Question {
  id: string;
  status: "open" | "approved" | "denied" | "withdrawn";
  taskKey: string | null;
  createdAtMs: number;
  decidedAtMs: number | null;
}

/** Whom a message in quarantine claimed to be from. It outlasts the message, for as long as its approval does. */
export interface Sender {
  peerId: string | null;
  name: string | null;
  address: string | null;
  taskId: string | null;
}
