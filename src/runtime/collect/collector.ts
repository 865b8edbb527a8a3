// Paces a process's polls of its peers for messages that wait to be collected. One poll is a look. All the calls that wait
// for a task share one look at a peer, which keeps them within its rate limit however many there are.

import { pauseFor } from "../../base/async.js";
import { MINUTE_MS, SECOND_MS } from "../../base/time.js";
import type { World } from "../../base/world.js";
import type { Peer } from "../../peer/types.js";
import type { Lifetime } from "../lifetime.js";

/** `unknown` is a peer that does not know what collecting is, and `limited` one that was asked too often or gave too much. */
export type Found = "answered" | "unanswered" | "unknown" | "limited";

/** Between the looks of waits. A look that brings something is two calls, and the usual limit is 600 a minute. */
export const LEAST_GAP_MS = 250;
/** How long waits leave a peer alone after such a look. */
const REST_MS: Partial<Record<Found, number>> = { unknown: MINUTE_MS, limited: 10 * SECOND_MS };

export interface Look {
  /** By the node's clock. Null while it waits for its turn. */
  startedAtMs: number | null;
  /** The peer has answered, so what is left of the look will be quick. */
  isAnswered: boolean;
  found: Found | null;
  /** By `performance.now`. Infinite while it waits for its turn. */
  beganAt: number;
  /** It never rejects. */
  ended: Promise<void>;
}

/** Makes one look. It never rejects. */
type Ask = (peer: Peer, isForWait: boolean, signal: AbortSignal, onAnswer: () => void) => Promise<Found>;

export class Collector {
  readonly #world: World;
  readonly #lifetime: Lifetime;
  readonly #ask: Ask;
  /** By peer. */
  readonly #latest = new Map<string, Look>();

  constructor(world: World, lifetime: Lifetime, ask: Ask) {
    [this.#world, this.#lifetime, this.#ask] = [world, lifetime, ask];
  }

  latest(peerId: string): Look | undefined {
    return this.#latest.get(peerId);
  }

  /** A look that begins after this call. With `isForWait`, it keeps its distance from the one before. */
  look(peer: Peer, isForWait: boolean = false): Look {
    const before = this.latest(peer.id);
    if (before && (before.startedAtMs === null || (isForWait && this.#rests(before)))) return before;
    const look: Look = {
      startedAtMs: null,
      isAnswered: false,
      found: null,
      beganAt: Infinity,
      ended: Promise.resolve(),
    };
    this.#latest.set(peer.id, look);
    look.ended = this.#lifetime.run(async (signal) => {
      await before?.ended;
      const gapMs = before && isForWait ? before.beganAt + LEAST_GAP_MS - performance.now() : 0;
      if (gapMs > 0) await pauseFor(gapMs, signal);
      [look.startedAtMs, look.beganAt] = [this.#world.nowMs(), performance.now()];
      const onAnswer = (): void => {
        look.isAnswered = true;
      };
      look.found = signal.aborted ? "unanswered" : await this.#ask(peer, isForWait, signal, onAnswer);
    });
    return look;
  }

  /** Begins a look, unless one is under way or began within `gapMs`. Gives true if it did. */
  poll(peer: Peer, gapMs: number): boolean {
    const before = this.latest(peer.id);
    if (before && (before.found === null || performance.now() - before.beganAt < gapMs)) return false;
    return this.look(peer, true) !== before;
  }

  #rests({ found, startedAtMs }: Look): boolean {
    return this.#world.nowMs() - (startedAtMs ?? 0) < ((found && REST_MS[found]) ?? Number.NEGATIVE_INFINITY);
  }
}

/** Returns when these looks have ended, after `limitMs`, or on abort. They go on by themselves. */
export async function awaitLooks(looks: Look[], limitMs: number, signal: AbortSignal): Promise<void> {
  if (looks.every(({ found }) => found !== null)) return;
  const over = new AbortController();
  void Promise.all(looks.map(({ ended }) => ended)).then(() => over.abort());
  await pauseFor(limitMs, AbortSignal.any([signal, over.signal]));
}
