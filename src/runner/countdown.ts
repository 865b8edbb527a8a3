/** A run's time limit, which stands still while the run only waits for its subtasks. Their deadline bounds that. */
export class Countdown {
  hasRunOut = false;
  readonly #onEnd: () => void;
  #leftMs: number;
  #startedAt = 0;
  #pauses = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(limitMs: number, onEnd: () => void) {
    [this.#leftMs, this.#onEnd] = [limitMs, onEnd];
    this.#start();
  }

  async pausedDuring<T>(waiting: () => Promise<T>): Promise<T> {
    this.stop();
    try {
      return await waiting();
    } finally {
      if (--this.#pauses === 0) this.#start();
    }
  }

  stop(): void {
    if (this.#pauses++ > 0) return;
    clearTimeout(this.#timer);
    this.#leftMs -= performance.now() - this.#startedAt;
  }

  #start(): void {
    this.#startedAt = performance.now();
    this.#timer = setTimeout(
      () => {
        this.hasRunOut = true;
        this.#onEnd();
      },
      Math.max(this.#leftMs, 0),
    );
  }
}
