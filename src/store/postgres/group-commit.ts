// Runs concurrent transactions. Those that wait together form a group: they run side by side on one connection, so they
// share each round trip, and then one commit.
//
// Whatever goes wrong, a transaction is run again with more to itself: first alone in a group that waits for its locks,
// and at last exclusively.

import { codeOf } from "../../base/error.js";
import type { Batch, Isolation } from "../connection.js";
import type { Db } from "../schema.js";
import type { SharedCache } from "./cache.js";
import { dbOver } from "./dialect.js";
import { beginWriting, lockTail, waitForLocks } from "./locks.js";
import { type Group, Member } from "./member.js";
import type { Server } from "./server.js";
import type { Session } from "./session.js";

/** With a second, one group gathers and reads while the other commits. More would only make them smaller. */
const MAX_GROUPS = 2;
const MAX_MEMBERS = 64;
const MAX_ALONE = 4;
/** After this many runs, a transaction is run exclusively. */
const MAX_RUNS = 6;

type Work = (tx: Db) => Promise<unknown>;

interface Waiter {
  work: Work;
  resolve(value: unknown): void;
  reject(error: unknown): void;
  /** Those that its earlier runs have asked for. */
  locks: ReadonlySet<string>;
  runs: number;
}

/** What a group needs of its store. */
export interface GroupHost extends Pick<Group, "drawSerial"> {
  /** Commits what has been written through `tx`, and announces it. */
  commit(session: Session, tx: Db): Promise<void>;
  exclusively(work: Work): Promise<unknown>;
}

/** Each batch's items, in the order of the members. The checks come last. */
function batchesOf(members: Member[]): [Batch, unknown[]][] {
  const batches = new Map<Batch, unknown[]>();
  for (const { deferred } of members)
    for (const [batch, items] of deferred) batches.set(batch, batches.get(batch)?.concat(items) ?? items);
  return [...batches].sort(([a], [b]) => Number(a.isCheck ?? false) - Number(b.isCheck ?? false));
}

export class GroupCommit {
  readonly #server: Server;
  readonly #cache: SharedCache;
  readonly #host: GroupHost;
  readonly #waiting: Waiter[] = [];
  readonly #waitingAlone: Waiter[] = [];
  readonly #alone = new Set<Waiter>();
  readonly #unsettled = new Set<Promise<unknown>>();
  #groups = 0;
  /** A group takes its members once it has begun, so until then no other is needed. */
  #isGathering = false;

  constructor(server: Server, cache: SharedCache, host: GroupHost) {
    this.#server = server;
    this.#cache = cache;
    this.#host = host;
  }

  write<T>(work: (tx: Db) => Promise<T>): Promise<T> {
    const settled = new Promise<T>((resolve, reject) =>
      this.#waiting.push({ work, resolve, reject, locks: new Set(), runs: 0 }),
    ).finally(() => this.#unsettled.delete(settled));
    this.#unsettled.add(settled);
    this.#next();
    return settled;
  }

  async ended(): Promise<void> {
    while (this.#unsettled.size > 0) await Promise.allSettled(this.#unsettled);
  }

  #next(): void {
    if (this.#waiting.length > 0 && this.#groups < MAX_GROUPS && !this.#isGathering) void this.#runGroup();
    // One that would only wait for another of ours keeps no connection meanwhile.
    while (this.#alone.size < MAX_ALONE && this.#waitingAlone.length > 0) {
      const taken = new Set([...this.#alone].flatMap(({ locks }) => [...locks]));
      const index = this.#waitingAlone.findIndex(({ locks }) => ![...locks].some((name) => taken.has(name)));
      if (index < 0) return;
      for (const waiter of this.#waitingAlone.splice(index, 1)) void this.#runAlone(waiter);
    }
  }

  async #runGroup(): Promise<void> {
    this.#groups += 1;
    this.#isGathering = true;
    await this.#transact(null, () => {
      const waiters = this.#waiting.splice(0, MAX_MEMBERS);
      this.#isGathering = false;
      this.#next();
      return waiters;
    });
    this.#groups -= 1;
    this.#next();
  }

  async #runAlone(waiter: Waiter): Promise<void> {
    this.#alone.add(waiter);
    await this.#transact(waiter.locks, () => [waiter]);
    this.#alone.delete(waiter);
    this.#next();
  }

  /** It settles each of the waiters that `gather` gives, or has it run again. `locks` are those of one that runs alone. */
  async #transact(locks: ReadonlySet<string> | null, gather: () => Waiter[]): Promise<void> {
    const isAlone = locks !== null;
    /** Those whose fate is the group's. */
    let bound: Set<Waiter> | undefined;
    try {
      await this.#server.use(async (session) => {
        const begun = beginWriting(session, "shared");
        waitForLocks(session, locks ?? []);
        const [, cache] = await Promise.all([begun, this.#cache.at(session)]);
        bound = new Set(gather());
        await this.#work({ session, cache, locks: new Set(), isAlone, drawSerial: this.#host.drawSerial }, bound);
      });
    } catch (error) {
      // A commit whose connection broke may have gone through, so that one is never run again.
      const isFinal = !bound || codeOf(error) === "store_failed";
      for (const waiter of bound ?? gather()) {
        if (isFinal) waiter.reject(error);
        else this.#again(waiter, isAlone ? "exclusive" : "alone");
      }
    }
  }

  /** A waiter leaves `bound` as soon as its fate is its own. */
  async #work(group: Group, bound: Set<Waiter>): Promise<void> {
    const { session, cache } = group;
    const done: { member: Member; tell(): void }[] = [];
    let isSpoiled = false;
    const run = async (waiter: Waiter): Promise<void> => {
      const member = new Member(group, group.isAlone ? waiter.locks : []);
      const [outcome] = await Promise.allSettled([member.run(waiter.work)]);
      if (session.failure) return;
      if (outcome.status === "fulfilled" && !member.again)
        return void done.push({ member, tell: () => waiter.resolve(outcome.value) });
      isSpoiled ||= member.hasWritten;
      bound.delete(waiter);
      if (member.again) this.#again({ ...waiter, locks: member.locks }, member.again);
      else if (outcome.status === "rejected") waiter.reject(outcome.reason);
    };
    await Promise.all([...bound].map(run));
    if (session.failure) throw session.failure;
    if (isSpoiled) {
      await session.rollBack();
      for (const waiter of bound) this.#again(waiter, null);
      return;
    }
    const batches = batchesOf(done.map(({ member }) => member));
    if (batches.length > 0 || done.some(({ member }) => member.hasWritten)) {
      const tx = dbOver(session, { sharedCache: () => cache });
      if (batches.length > 0) lockTail(session);
      // None may still be at work when the connection goes back to the pool.
      const writes = batches.map(([batch, items]) => batch.write(tx, items));
      await Promise.allSettled(writes);
      await Promise.all(writes);
      await this.#host.commit(session, tx);
    } else await session.commit();
    for (const { tell } of done) tell();
  }

  /** With no `isolation`, it was another's fault, and it joins the next group. */
  #again(earlier: Waiter, isolation: Isolation | null): void {
    const waiter = { ...earlier, runs: earlier.runs + 1 };
    if (isolation === "exclusive" || waiter.runs >= MAX_RUNS)
      this.#host.exclusively(waiter.work).then(waiter.resolve, waiter.reject);
    else (isolation || waiter.runs > 1 ? this.#waitingAlone : this.#waiting).push(waiter);
    this.#next();
  }
}
