import { setImmediate as nextTurn } from "node:timers/promises";

/** Wakes one waiting loop. A call that nobody heard is kept for the next wait, so no news is missed in between. */
export class Wakeup {
  #isPending = false;
  #wake: (() => void) | null = null;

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
        // Store calls never leave the microtask queue. Going through the event loop lets sockets and signals in.
        setImmediate(resolve);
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

/** Returns once the event loop has looked at its sockets, which it need not do before the first immediate. */
export async function letOthersIn(): Promise<void> {
  await nextTurn();
  await nextTurn();
}

/** Does one piece of work at a time, and lets others in between them. */
export class Queue {
  #last: Promise<unknown> = Promise.resolve();

  run<T>(work: () => Promise<T>): Promise<T> {
    const done = this.#last.then(work);
    this.#last = done.then(letOthersIn, letOthersIn);
    return done;
  }
}
