// One task's tokens: what its calls have used, and what those in flight may still use.
//
// A call reserves its input and its whole output limit before it starts, so concurrent calls cannot overspend.

import type { TokenCounts } from "../../billing/types.js";
import { sumOf, totalOf } from "../tokens.js";

/** An answer with less room than this is not worth its prompt. */
const MIN_OUTPUT_TOKENS = 64;
/** Other tokenizers count more tokens than ours. A long enough call shows the ratio, which is capped. */
const FIRST_RATIO = 1.25;
const MAX_RATIO = 2;
const MIN_SAMPLE_TOKENS = 1000;

export interface CallSize {
  /** By our own tokenizer. */
  inputEstimate: number;
  /** It has media or a tool of the provider's, so the estimate may be far off. */
  isOpaque: boolean;
  /** Earlier context that the server adds, as it counted that. */
  knownInput: number;
  /** The limit of each answer. */
  wanted: number;
  answers: number;
}

export interface Cost {
  /** Null for a call that cost nothing. */
  counts: TokenCounts | null;
  isReported: boolean;
  /** It broke off, and the model may have gone on to its limit unseen. */
  isBroken?: boolean;
}

export interface Reservation {
  limit: number;
  settle(cost: Cost): void;
}

export class Tally {
  counts: TokenCounts | null = null;
  /** Some call ended without a report. */
  isEstimated = false;
  /** What broken calls may have used besides. It is not billed, but is gone from the budget. */
  unseenTokens = 0;
  /** The latest answer ran into a limit that the meter had lowered. */
  isCutShort = false;
  /** The least that the latest refused call would have needed, with all before it. */
  neededTokens: number | null = null;
  #budget: number;
  #isStill = false;
  #reserved = 0;
  #isOpaqueInFlight = false;
  #ratio = FIRST_RATIO;
  /**
   * What the provider counted in its latest call beyond the request's own text, such as a hidden prompt. Null until it
   * has answered.
   */
  #overhead: number | null = null;
  readonly #waiting: (() => boolean)[] = [];

  constructor(budget: number) {
    this.#budget = budget;
  }

  /** What is gone from the budget. */
  get usedTokens(): number {
    return (this.counts ? totalOf(this.counts) : 0) + this.unseenTokens;
  }

  get leftTokens(): number {
    return this.#budget - this.usedTokens;
  }

  /** A subtask's hold makes the budget smaller, and its release makes it larger again. */
  setBudget(tokens: number): void {
    if (tokens > this.#budget) this.neededTokens = null;
    this.#budget = tokens;
  }

  /** Runs `work` in its turn, with no call in flight and none admitted meanwhile. */
  async whileStill<T>(work: (usedTokens: number) => Promise<T>): Promise<T> {
    await new Promise<void>((resolve) => {
      this.#waiting.push(() => {
        this.#isStill = this.#reserved === 0;
        if (this.#isStill) resolve();
        return this.#isStill;
      });
      this.#letIn();
    });
    try {
      return await work(this.usedTokens);
    } finally {
      this.#isStill = false;
      this.#letIn();
    }
  }

  /** Null if the call does not fit. While calls in flight may yet leave it more room, it waits for them, in turn. */
  admit(request: CallSize): Promise<Reservation | null> {
    return new Promise((resolve) => {
      this.#waiting.push(() => {
        const verdict = this.#judge(request);
        if (verdict !== "wait") resolve(verdict);
        return verdict !== "wait";
      });
      this.#letIn();
    });
  }

  #letIn(): void {
    while (!this.#isStill && this.#waiting[0]?.()) this.#waiting.shift();
  }

  #judge(request: CallSize): Reservation | null | "wait" {
    const { inputEstimate, isOpaque, knownInput, wanted, answers } = request;
    const used = this.usedTokens;
    const input = Math.ceil(inputEstimate * this.#ratio) + knownInput + (this.#overhead ?? 0);
    const limit = Math.min(wanted, Math.floor((this.#budget - used - input) / answers));
    const least = Math.min(wanted, MIN_OUTPUT_TOKENS);
    if (limit < least) {
      this.neededTokens = used + input + least * answers;
      return null;
    }
    const reserving = input + limit * answers;
    // Nothing is known of how this provider counts until one call has come back.
    const goesAlone = this.#overhead === null || isOpaque || this.#isOpaqueInFlight;
    if (this.#reserved > 0 && (goesAlone || used + this.#reserved + reserving > this.#budget)) return "wait";
    this.#reserved += reserving;
    this.#isOpaqueInFlight = isOpaque;
    this.neededTokens = null;
    const settle: Reservation["settle"] = ({ counts, isReported, isBroken }) => {
      this.#reserved -= reserving;
      this.#isOpaqueInFlight = false;
      if (counts) {
        this.#add(request, counts, isReported);
        this.isCutShort = limit < wanted && counts.outputTokens >= limit;
        if (isBroken) this.unseenTokens += Math.max(reserving - totalOf(counts), 0);
      }
      this.#letIn();
    };
    return { limit, settle };
  }

  #add({ inputEstimate, isOpaque, knownInput }: CallSize, counts: TokenCounts, isReported: boolean): void {
    this.counts = sumOf([this.counts, counts]);
    this.isEstimated ||= !isReported;
    this.#overhead ??= 0;
    if (isOpaque || !isReported) return;
    const counted = counts.inputTokens - knownInput;
    if (inputEstimate >= MIN_SAMPLE_TOKENS)
      this.#ratio = Math.max(this.#ratio, Math.min(counted / inputEstimate, MAX_RATIO));
    this.#overhead = Math.max(counted - Math.ceil(inputEstimate * this.#ratio), 0);
  }
}
