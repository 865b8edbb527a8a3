import { setMaxListeners } from "node:events";

/** Tracks what runs in the background, so that closing the node can stop it and wait for it. */
export class Lifetime {
  readonly #closing = new AbortController();
  readonly #running = new Set<Promise<unknown>>();

  /** Runs `work` with a signal that aborts when `signal` does or the node closes. */
  run<T>(work: (signal: AbortSignal) => Promise<T>, signal?: AbortSignal): Promise<T> {
    const stop = AbortSignal.any(signal ? [signal, this.#closing.signal] : [this.#closing.signal]);
    // Every loop and every send under way listens to it, which is more than Node expects before it warns of a leak.
    setMaxListeners(Infinity, stop);
    const running = work(stop);
    const forget = (): boolean => this.#running.delete(running);
    this.#running.add(running);
    running.then(forget, forget);
    return running;
  }

  async end(): Promise<void> {
    this.#closing.abort();
    await Promise.allSettled(this.#running);
  }
}
