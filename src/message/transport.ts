// What a channel hands the engine, and what it is told in return.

import type { Problem } from "../base/error.js";
import type { Wire } from "./envelope.js";

/** What a channel brought, before anyone has read it. */
export interface RawMessage extends Wire {
  channel: string;
  /** When it reached us, which for mail is when it reached the mailbox. */
  atMs: number;
  address: string | null;
  /** The channel's own id, such as a mail's Message-ID. */
  transportId: string | null;
  raw: Uint8Array | null;
  /** The text came sealed, and has been opened. */
  isSealed?: boolean;
  /** The domain of `address` stands behind it. */
  isAuthentic?: boolean;
  /** The task that its subject names. */
  namedTaskId?: string;
  /** Set where the channel can refuse its caller. It then takes nothing without proof. */
  caller?: {
    ipAddress: string | null;
    /** The SHA-256 of the key that the caller presented. */
    keyHash?: string;
    /** The peer that we called ourselves, at its registered URL. */
    calledPeerId?: string;
    /** The task whose own key the caller presented. It can speak of no other. */
    taskKey?: string;
    /** Whose key that was, for the audit log. */
    keyHolderId?: string;
    /** The dispatch whose response this is. */
    attempt?: number;
  };
}

/** What a server answered. The text is null where the body broke off or ran past the size limit. */
export interface HttpResponse {
  server: string;
  status: number;
  text: string | null;
  /** It ran past the limit, so asking again would not help. */
  isOversized?: boolean;
  /** As the server wrote it, so it may be relative. */
  location?: string;
  contentType?: string;
  /** In place of `text`, where bytes were asked for. */
  bytes?: Uint8Array;
}

/**
 * How an attempt to send ended. `later` and `refused` mean that it certainly did not arrive. `agentReply` is what a
 * peer's agent said, which may have messages in it. It is empty if one was waited for and none came.
 */
export type Handoff =
  | { outcome: "sent"; transportId: string | null; response?: HttpResponse; agentReply?: string }
  | { outcome: "later" | "refused" | "unknown"; problem: Problem; response?: HttpResponse; retryAtMs?: number };

/** Why a channel takes no message for now. That is no failure of the message, and costs it no attempt. */
export interface Hindrance {
  problem: Problem;
  retryAtMs: number;
}

export interface DeliveryReport {
  action: "failed" | "delayed";
  /** What the far server said. */
  words: string;
  /** That of the returned mail. */
  subject: string | null;
  /** It is in RFC 3464's form, and not in words alone. */
  isFormal: boolean;
  /** All that the report says and returns of the mail. */
  quoted: string;
}

export type Disposition = "applied" | "duplicate" | "ignored" | "bounce" | "delayed" | "needs_attention";

/** What became of a raw message. */
export interface IntakeResult {
  outcome: Disposition;
  taskId: string | null;
  problem: Problem | null;
  /** The message as which an unreadable one is kept for the owner. */
  keptId?: string;
  /** It took effect though nothing proves its sender, so anyone can send any number like it. */
  isUnproven?: boolean;
  /** Set where the message was turned away without effect. `unfit` is a request that we could not do as it stands. */
  turnedAway?: "unreadable" | "unproven" | "misdirected" | "unfit";
}
