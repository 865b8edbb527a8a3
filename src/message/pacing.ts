// How fast mail may leave. Providers suspend a mailbox that sends too much, and two programs can answer each other for ever.

import { problem } from "../base/error.js";
import { HOUR_MS, MINUTE_MS } from "../base/time.js";
import { fact } from "../store/facts.js";
import type { Hindrance } from "./transport.js";

const HOURS_OF_A_DAY = 24;

export interface Pace {
  perMinute: number;
  perDay: number;
  repliesPerPeerPerHour: number;
}

/** A reply is any message but a request. */
export type MailUse = { kind: "request" | "reply"; peerId: string } | { kind: "notice" };

export interface Outflow {
  /** When each mail of the last minute went. */
  lastMinute: number[];
  /** The mails of each hour of the last day, oldest first, by the hour's number since 1970. */
  hours: [hour: number, count: number][];
  /** The replies to each peer in the latest of those hours. */
  replies: [peerId: string, count: number][];
}

export const outflow = fact<Outflow>("mailOutflow");

/** Counts a mail that is about to go, or says why it must wait. A notice to the owner may exceed the daily budget. */
export function takeTurn(stored: Outflow | null, pace: Pace, use: MailUse, nowMs: number): Outflow | Hindrance {
  const hour = Math.floor(nowMs / HOUR_MS);
  // What is dated in the future was counted before the clock was set back.
  const lastMinute = (stored?.lastMinute ?? []).filter((atMs) => atMs > nowMs - MINUTE_MS && atMs <= nowMs);
  const hours = new Map((stored?.hours ?? []).filter(([each]) => each >= hour - HOURS_OF_A_DAY && each <= hour));
  const replies = new Map(stored?.hours.at(-1)?.[0] === hour ? stored.replies : []);

  if (use.kind !== "notice" && [...hours.values()].reduce((sum, count) => sum + count, 0) >= pace.perDay) {
    const retryAtMs = (Math.min(...hours.keys()) + HOURS_OF_A_DAY + 1) * HOUR_MS;
    return { problem: problem("mail_budget_spent", { limit: pace.perDay }), retryAtMs };
  }
  if (use.kind === "reply") {
    const [count, limit] = [replies.get(use.peerId) ?? 0, pace.repliesPerPeerPerHour];
    if (count >= limit) return { problem: problem("mail_replies_capped", { limit }), retryAtMs: (hour + 1) * HOUR_MS };
    replies.set(use.peerId, count + 1);
  }
  if (lastMinute.length >= pace.perMinute)
    return {
      problem: problem("mail_paced", { limit: pace.perMinute }),
      retryAtMs: (lastMinute[0] ?? nowMs) + MINUTE_MS,
    };
  hours.set(hour, (hours.get(hour) ?? 0) + 1);
  return {
    lastMinute: Number.isFinite(pace.perMinute) ? [...lastMinute, nowMs] : [],
    hours: [...hours],
    replies: [...replies],
  };
}

/** A mail that did not leave costs no budget. The attempt still counts in its minute. */
export function giveBack({ lastMinute, hours, replies }: Outflow, use: MailUse): Outflow {
  const peerId = use.kind === "reply" ? use.peerId : null;
  return {
    lastMinute,
    hours: hours.map(([hour, count], index) => [hour, index === hours.length - 1 ? Math.max(count - 1, 0) : count]),
    replies: replies.map(([id, count]) => [id, id === peerId ? Math.max(count - 1, 0) : count]),
  };
}
