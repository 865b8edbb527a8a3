// When a process asks its peers for what they hold. All its waits share one look at a peer, which keeps them within
// that peer's rate limit however many there are.

import { lazy, pauseFor } from "../../base/async.js";
import { MINUTE_MS, SECOND_MS } from "../../base/time.js";
import type { Peer } from "../../peer/types.js";
import { type Context, report } from "../context.js";
import type { Found } from "./fetch.js";

/** Between the looks of waits. A look that brings something is two calls, and the usual limit is 600 a minute. */
export const LEAST_GAP_MS = 250;
/** How long waits leave a peer alone after such a look. */
const REST_MS: Partial<Record<Found, number>> = { unknown: MINUTE_MS, limited: 10 * SECOND_MS };

const looking = lazy(() => import("./fetch.js"));

export interface Look {
  /** By the node's clock. Null while it waits for its turn. */
  startedAtMs: number | null;
  /** The peer has answered, so what is left of the look will be quick. */
  isAnswered: boolean;
  found: Found | null;
  /** It never rejects. */
  ended: Promise<void>;
}

interface Line {
  latest: Look;
  /** By `performance.now`, when a look last began. */
  beganAt: number;
}

export class Collector {
  readonly #context: () => Context;
  readonly #lines = new Map<string, Line>();

  constructor(context: () => Context) {
    this.#context = context;
  }

  get context(): Context {
    return this.#context();
  }

  latest(peerId: string): Look | undefined {
    return this.#lines.get(peerId)?.latest;
  }

  /** A look that begins after this call. With `isForWait`, it keeps its distance from the one before. */
  look(peer: Peer, isForWait: boolean = false): Look {
    const before = this.#lines.get(peer.id);
    if (before && (before.latest.startedAtMs === null || (isForWait && this.#rests(before)))) return before.latest;
    const look: Look = { startedAtMs: null, isAnswered: false, found: null, ended: Promise.resolve() };
    const line: Line = { latest: look, beganAt: Number.POSITIVE_INFINITY };
    this.#lines.set(peer.id, line);
    const { context } = this;
    look.ended = context.lifetime.run(async (signal) => {
      await before?.latest.ended;
      const gapMs = before && isForWait ? before.beganAt + LEAST_GAP_MS - performance.now() : 0;
      if (gapMs > 0) await pauseFor(gapMs, signal);
      [look.startedAtMs, line.beganAt] = [context.world.nowMs(), performance.now()];
      look.found = await this.#ask(peer, look, isForWait, signal).catch(async (error: unknown): Promise<Found> => {
        await report(context, error);
        return "unanswered";
      });
    });
    return look;
  }

  /** Begins a look, unless one is under way or began within `gapMs`. Gives true if it did. */
  poll(peer: Peer, gapMs: number): boolean {
    const line = this.#lines.get(peer.id);
    if (line && (line.latest.found === null || performance.now() - line.beganAt < gapMs)) return false;
    return this.look(peer, true) !== line?.latest;
  }

  #rests({ latest: { found, startedAtMs } }: Line): boolean {
    return this.context.world.nowMs() - (startedAtMs ?? 0) < ((found && REST_MS[found]) ?? Number.NEGATIVE_INFINITY);
  }

  async #ask(peer: Peer, look: Look, isForWait: boolean, signal: AbortSignal): Promise<Found> {
    if (signal.aborted) return "unanswered";
    const { collect, askAgain } = await looking();
    const found = await collect(this.context, peer, signal, () => {
      look.isAnswered = true;
    });
    if (found === "unknown" && isForWait) await askAgain(this.context, peer, signal);
    return found;
  }
}

/** Returns when these looks have ended, after `limitMs`, or on abort. They go on by themselves. */
export async function awaitLooks(looks: Look[], limitMs: number, signal: AbortSignal): Promise<void> {
  if (looks.every(({ found }) => found !== null)) return;
  const over = new AbortController();
  void Promise.all(looks.map(({ ended }) => ended)).then(() => over.abort());
  await pauseFor(limitMs, AbortSignal.any([signal, over.signal]));
}
