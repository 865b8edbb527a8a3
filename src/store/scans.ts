/** Each takes a connection, and on SQLite a thread. The others wait, so that short reads and writes never do. */
const MAX_SCANS = 3;

/** A store's long reads. */
export class Scans {
  readonly #running = new Set<Promise<unknown>>();

  async run<T>(work: () => Promise<T>): Promise<T> {
    while (this.#running.size >= MAX_SCANS) await Promise.race(this.#running);
    const result = work();
    const forget = (): boolean => this.#running.delete(ended);
    const ended: Promise<unknown> = result.then(forget, forget);
    this.#running.add(ended);
    return result;
  }

  async ended(): Promise<void> {
    while (this.#running.size > 0) await Promise.all(this.#running);
  }
}
