// A workspace of the agent-network protocol's own scripts, in our terms.

import type { JsonObject } from "../base/json/json.js";
import type { Micros } from "../billing/types.js";
import type { Card, TrustLevel } from "../peer/types.js";
import type { MailServer, Settings } from "../settings/types.js";
import type { Task } from "../task/types.js";

export interface Mailbox {
  address: string;
  smtp: MailServer;
  imap: MailServer;
  passwords: { smtp: string; imap: string };
}

export interface Profile {
  agentId: string;
  createdAtMs: number | null;
  settings: Partial<Settings>;
  /** Null unless both servers have a real login. */
  mailbox: Mailbox | null;
  /** The address that the file gives, whether or not it can log in. */
  address: string | null;
}

export interface Friend {
  card: Card;
  trustLevel: TrustLevel;
  notes: string;
  addedAtMs: number | null;
  lastInteractionAtMs: number | null;
}

export interface Entry {
  id: string;
  type: "topup" | "withdraw" | "spend" | "earn";
  amountMicros: Micros;
  atMs: number | null;
  /** A pending or disputed one has moved nothing. */
  isCompleted: boolean;
  isOpening: boolean;
  taskId: string | null;
  peerId: string;
  peerName: string;
  description: string;
  lines: NonNullable<Task["bill"]>["lines"];
  record: JsonObject;
}

export interface Books {
  /** The scripts let a withdrawal take it below zero. */
  balanceMicros: number;
  earnedMicros: Micros | null;
  spentMicros: Micros | null;
  entries: Entry[];
}

export interface StoredTask
  extends Pick<Task, "taskId" | "role" | "peerId" | "peerName" | "peerAddress" | "brief" | "budgetMicros">,
    Pick<Task, "status" | "result" | "bill" | "createdAtMs" | "updatedAtMs" | "deadlineMs"> {
  timeline: { atMs: number; event: string; note: string }[];
  record: JsonObject;
}

export interface Workspace {
  dialect: string;
  profile: Profile;
  friends: Friend[];
  /** Null where only the profile and the friends were read. */
  books: Books | null;
  tasks: StoredTask[];
}

/** What earlier imports have left, so that the next changes only what has changed in the files since. */
export interface Imported {
  /** Hashes of the parts, such as `setting:name` or `friend:ID:price`. */
  digests: Record<string, string>;
  /** What the ledger's totals have beyond its transactions. */
  earnedOffsetMicros: number;
  spentOffsetMicros: number;
  /** Its pending and disputed transactions, which an export gives back. */
  unbooked: JsonObject[];
}
