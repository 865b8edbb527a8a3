// A run job that waits for subtasks is parked, so that all else can go on, and is woken in a later turn.

/** The strands of one job's work. The simulator's turn ends only when each has ended or waits, so none runs beside another turn. */
export class Strands {
  stop = new AbortController();
  /** Each wait: `isOver` as the node gave it, and the function that ends it. */
  waits = new Set();
  #busy = 1;
  #joining = null;
  #onParked = () => {};

  /** Resolves when the job has ended, or all of it waits. */
  turn(begin) {
    const parked = new Promise((resolve) => {
      this.#onParked = resolve;
    });
    begin();
    return Promise.race([this.ended, parked]);
  }

  get isParked() {
    return this.#busy === 0;
  }

  wait(isOver, signal) {
    if (signal.aborted) return Promise.resolve();
    return new Promise((resolve) => {
      const end = () => {
        if (!this.waits.delete(wait)) return;
        this.#busy += 1;
        resolve();
      };
      const wait = { isOver, end };
      this.waits.add(wait);
      signal.addEventListener("abort", end);
      this.#rest();
    });
  }

  /** Starts all at once, and gives the values of those that have ended, once `enough` have. None may throw. */
  together(works, enough = works.length) {
    const values = [];
    this.#busy += works.length;
    const joined = new Promise((resolve) => {
      this.#joining = { isMet: () => values.length >= enough, resolve: () => resolve([...values]) };
    });
    for (const work of works) {
      void work().then((value) => {
        values.push(value);
        this.#rest();
      });
    }
    this.#rest();
    return joined;
  }

  #rest() {
    if (--this.#busy > 0) return;
    if (!this.#joining?.isMet()) return this.#onParked();
    this.#busy = 1;
    this.#joining.resolve();
    this.#joining = null;
  }
}
