import type { World } from "../base/world.js";
import { prepared } from "./prepared.js";
import type { Db } from "./schema.js";
import { countRows, type Store } from "./store.js";

/** How long a dead process keeps its leases. */
export const LEASE_MS = 12_000;
export const RENEW_EVERY_MS = 3_000;
/** The lease of some process that does all the node's work. It excludes nobody, and only shows that there is one. */
export const SERVING_LEASE = "serving";

const select = prepared((db, { name }: { name: string }) =>
  db.selectFrom("leases").select("untilMs").where("name", "=", name),
);

export async function isLeased(db: Db, name: string, nowMs: number): Promise<boolean> {
  const [row] = await select(db, { name });
  return row !== undefined && row.untilMs > nowMs;
}

/** The live leases on SQLite, named ones and those of jobs. Any means that some process is at work. */
export async function countLeases(db: Db, nowMs: number): Promise<number> {
  const named = await countRows(db.selectFrom("leases").where("untilMs", ">", nowMs));
  return named + (await countRows(db.selectFrom("jobs").where("leasedUntilMs", ">", nowMs)));
}

/** A named lock among all the processes of a node, which expires unless it is renewed. */
export class Lease {
  readonly #store: Store;
  readonly #world: World;
  readonly #name: string;
  readonly #holder: string;

  constructor(store: Store, world: World, name: string) {
    this.#store = store;
    this.#world = world;
    this.#name = name;
    this.#holder = world.newId();
  }

  /**
   * Runs `work` under the lease and gives true, or gives false if another has it. Its signal aborts with `stop`, or if
   * the lease is lost.
   */
  async hold(stop: AbortSignal, work: (signal: AbortSignal) => Promise<void>): Promise<boolean> {
    if (await this.#store.read((db) => isLeased(db, this.#name, this.#world.nowMs()))) return false;
    if (!(await this.#take())) return false;
    const lost = new AbortController();
    const renew = async (): Promise<void> => {
      if (!(await this.#take().catch(() => false))) lost.abort();
    };
    const renewal = setInterval(renew, RENEW_EVERY_MS);
    try {
      await work(AbortSignal.any([stop, lost.signal]));
      return true;
    } finally {
      clearInterval(renewal);
      await this.#store.transaction(
        (tx) => tx.deleteFrom("leases").where("name", "=", this.#name).where("holder", "=", this.#holder).execute(),
        "concurrent",
      );
    }
  }

  async #take(): Promise<boolean> {
    const row = await this.#store.transaction((tx) => {
      // The wait for the write lock may have been long.
      const nowMs = this.#world.nowMs();
      const terms = { holder: this.#holder, untilMs: nowMs + LEASE_MS };
      return tx
        .insertInto("leases")
        .values({ name: this.#name, ...terms })
        .onConflict((conflict) =>
          conflict
            .column("name")
            .doUpdateSet(terms)
            .where((is) => is.or([is("leases.holder", "=", this.#holder), is("leases.untilMs", "<=", nowMs)])),
        )
        .returning("name")
        .executeTakeFirst();
    }, "concurrent");
    return row !== undefined;
  }
}
