// What every process of a node must know of a chat: how far it is read, and when it may next be written to.

import type { Problem } from "../base/error.js";
import { MINUTE_MS } from "../base/time.js";
import { type Fact, fact } from "../store/facts.js";

export interface Reading {
  cursor: string | null;
  /** When all that it had was last taken in. It may lag by `READING_NOTED_MS`. */
  readAtMs: number;
  /** When a timer last asked the process that has the chat's lease for a read. */
  wantedAtMs?: number;
  /** The posts after the cursor whose files could not be fetched, by their ids. */
  stuck?: Record<string, { tries: number; sinceMs: number }>;
  problem: Problem | null;
}

/** A chat with no news is polled far more often than it is worth a commit. */
export const READING_NOTED_MS = MINUTE_MS;

export interface ChatPace {
  gapMs: number;
  perMinute: number;
}

export interface Turns {
  /** The sends of the last minute, and those that are about to be made. */
  atMs: number[];
  /** What the platform has told us to wait for. */
  notBeforeMs: number;
}

export const NO_TURNS: Turns = { atMs: [], notBeforeMs: 0 };

export function readingOf(chat: string): Fact<Reading> {
  return fact(`reading:${chat}`);
}

export function turnsOf(chat: string): Fact<Turns> {
  return fact(`turns:${chat}`);
}

export function nextTurnMs({ atMs, notBeforeMs }: Turns, { gapMs, perMinute }: ChatPace, nowMs: number): number {
  const afterGap = (atMs.at(-1) ?? 0) + gapMs;
  const afterMinute = (atMs.at(-perMinute) ?? 0) + MINUTE_MS + gapMs;
  return Math.max(nowMs, notBeforeMs, afterGap, afterMinute);
}
