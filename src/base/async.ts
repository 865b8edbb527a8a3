// Waiting, waking and taking turns.

import { setImmediate as nextTurn } from "node:timers/promises";

/** Wakes one waiting loop. A wake-up that comes while nobody waits is kept for the next wait, so none is lost. */
export class Wakeup {
  readonly #yields: boolean;
  #isPending = false;
  #wake: (() => void) | null = null;

  /** Store calls never leave the microtask queue. By default a wait yields, which lets sockets and signals in. */
  constructor({ yields = true }: { yields?: boolean } = {}) {
    this.#yields = yields;
  }

  readonly wake = (): void => {
    this.#isPending = true;
    this.#wake?.();
  };

  /** Returns when woken, after `timeoutMs`, or on abort. */
  async wait(timeoutMs: number, signal?: AbortSignal): Promise<void> {
    await new Promise<void>((resolve) => {
      const wake = (): void => {
        clearTimeout(timer);
        signal?.removeEventListener("abort", wake);
        this.#wake = null;
        if (this.#yields) setImmediate(resolve);
        else resolve();
      };
      const timer = setTimeout(wake, Math.max(timeoutMs, 0));
      signal?.addEventListener("abort", wake);
      this.#wake = wake;
      if (this.#isPending || signal?.aborted) wake();
    });
    this.#isPending = false;
  }
}

/** Returns after `pauseMs`, or on abort. It never throws. */
export function pauseFor(pauseMs: number, signal: AbortSignal): Promise<void> {
  return new Wakeup().wait(pauseMs, signal);
}

/** Loads on first use, and again only after a failure. Even of a loaded module, each `import()` takes a while. */
export function lazy<T>(load: () => Promise<T>): () => Promise<T> {
  let loading: Promise<T> | null = null;
  return () => {
    loading ??= load().catch((error: unknown) => {
      loading = null;
      throw error;
    });
    return loading;
  };
}

/** Yields until the event loop has polled for I/O, which it need not do before the first immediate. */
export async function letOthersIn(): Promise<void> {
  await nextTurn();
  await nextTurn();
}

/** Runs one piece of work at a time, in the order of the calls. By default it yields to the event loop between two. */
export class Queue {
  readonly #between: () => unknown;
  #last: Promise<unknown> = Promise.resolve();

  constructor({ yields = true }: { yields?: boolean } = {}) {
    this.#between = yields ? letOthersIn : () => {};
  }

  run<T>(work: () => Promise<T>): Promise<T> {
    const done = this.#last.then(work);
    this.#last = done.then(this.#between, this.#between);
    return done;
  }
}

/** All of a stream, or null as soon as it passes `maxBytes`. */
export async function readUpTo(stream: AsyncIterable<Uint8Array>, maxBytes: number): Promise<Buffer | null> {
  const chunks: Uint8Array[] = [];
  let sizeBytes = 0;
  for await (const chunk of stream) {
    sizeBytes += chunk.length;
    if (sizeBytes > maxBytes) return null;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** The promise's value, or `fallback` if it fails or takes longer than `limitMs`. */
export function withTimeout<T, Fallback>(
  limitMs: number,
  promise: Promise<T>,
  fallback: Fallback,
): Promise<T | Fallback> {
  return new Promise((resolve) => {
    const limit = setTimeout(resolve, limitMs, fallback);
    promise.then(resolve, () => resolve(fallback)).finally(() => clearTimeout(limit));
  });
}

/**
 * Aborts with `stop`, or after `limitMs`. Inside `AbortSignal.any`, an `AbortSignal.timeout` can be garbage-collected.
 */
export function abortAfter(stop: AbortSignal, limitMs: number): AbortSignal {
  const late = new AbortController();
  setTimeout(() => late.abort(new DOMException("No answer in time", "TimeoutError")), limitMs).unref();
  return AbortSignal.any([stop, late.signal]);
}
