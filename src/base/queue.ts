import { setImmediate } from "node:timers/promises";

/** Returns once the event loop has looked at its sockets, which it need not do before the first immediate. */
export async function letOthersIn(): Promise<void> {
  await setImmediate();
  await setImmediate();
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
