import type { Problem } from "../../base/error.js";
import type { JsonObject } from "../../base/json/json.js";

/** The id of the webhook that `notify set` makes, and its one filter. It gets the owner's notices in place of events. */
export const NOTICES = "notices";

/** The failures since a webhook last took a delivery. */
export interface Outage {
  sinceMs: number;
  failures: number;
  /** The latest. */
  problem: Problem;
  /** The owner has had a notice of it. */
  isReported: boolean;
}

export interface Webhook {
  id: string;
  status: "ok" | "failing" | "disabled";
  /** It gets this customer's events and no others. */
  customerId: string | null;
  /** One that a customer's token has added is the only kind that such a token sees, and reaches no inner address. */
  addedBy: "owner" | "customer";
  /** The rest of its URL may hold a key, and is in the vault. */
  origin: string;
  /** Types, and groups such as `task.*`. */
  events: string[];
  /** The feed's last event when it was added. It hears of nothing up to there. */
  after: number;
  createdAtMs: number;
  outage: Outage | null;
  /** Its server is down or has asked for a pause, so nothing is posted before this. */
  restsUntilMs: number;
  /** When the owner was last told that a delivery had been given up. */
  lossReportedAtMs: number | null;
}

/** What the vault keeps of a webhook. */
export interface Endpoint {
  url: string;
  secret: string;
}

/** What is posted of one event. */
export interface Payload {
  /** The `webhook-id`, where it is not made from the delivery's id. */
  id?: string;
  type: string;
  atMs: number;
  data: JsonObject;
  /** The same without what it quotes of a task or a run, if it quotes anything. */
  bareData?: JsonObject;
}

export const DELIVERY_STATUSES = ["pending", "delivered", "failed"] as const;

/** How one post ended. */
export interface Attempt {
  atMs: number;
  /** Null if no answer came. */
  httpStatus: number | null;
  /** Null for a success. */
  problem: Problem | null;
  /** From `Retry-After`. */
  retryAtMs?: number;
}

/** One event on its way to one webhook, and afterwards its entry in the log. */
export interface Delivery {
  id: string;
  webhookId: string;
  /** The `webhook-id` header. */
  messageId: string;
  type: string;
  /** The event's time. */
  atMs: number;
  body: string;
  /** What retention puts in the place of `body`. Null where that has nothing to erase. */
  bareBody: string | null;
  status: (typeof DELIVERY_STATUSES)[number];
  /** Null unless it is pending. */
  dueAtMs: number | null;
  attempts: number;
  /** When it was last queued, and how often it has failed since. Sending it again starts both anew. */
  queuedAtMs: number;
  failures: number;
  latest: Attempt | null;
}
