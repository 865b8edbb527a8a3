// Runs each event as one unit of work: a message, an owner's command, a timer, a runner's outcome.

import { lazy } from "../base/async.js";
import type { Store } from "../store/store.js";
import type { Task } from "../task/types.js";
import { type Actor, UnitOfWork, type UnitParts } from "./unit.js";

/** A place in a line of events that are prepared side by side, and must be committed in order. */
export interface Turn {
  /** Resolves once the event before has been handed to the store, which takes them as they come. */
  isNext: Promise<unknown>;
  handedIn(): void;
}

type Handler<Args extends unknown[], T> = (unit: UnitOfWork, ...args: Args) => Promise<T>;

/** May start a task in the transaction that has made it runnable. `isCommitted` tells how that transaction ended. */
export type Starter = (unit: UnitOfWork, task: Task, isCommitted: Promise<boolean>) => Promise<void>;

/** The parts of this process that follow its own transactions. */
interface Followers {
  listeners: Set<(task: Task) => void>;
  starters: Set<Starter>;
}

type EngineParts = UnitParts & { turn?: Turn; followers?: Followers };

/** Loaded on first use, since most commands touch no workflow. */
const workflows = lazy(() => import("./workflow/proceed.js"));

export class Engine {
  readonly #parts: EngineParts & { followers: Followers };

  constructor(parts: EngineParts) {
    this.#parts = { ...parts, followers: parts.followers ?? { listeners: new Set(), starters: new Set() } };
  }

  withStore(store: Store): Engine {
    return new Engine({ ...this.#parts, store });
  }

  via(via: UnitOfWork["via"], token: Actor | null): Engine {
    return new Engine({ ...this.#parts, source: { ...via, token } });
  }

  inTurn(turn: Turn): Engine {
    return new Engine({ ...this.#parts, turn });
  }

  /**
   * Calls `listener` with each task whose change this process has committed, and gives the function that stops that.
   * It spares a read, and does not replace the feed, which alone has every change.
   */
  onTask(listener: (task: Task) => void): () => void {
    const { listeners } = this.#parts.followers;
    listeners.add(listener);
    return () => void listeners.delete(listener);
  }

  /** Gives the function that withdraws it. */
  offerTasksTo(starter: Starter): () => void {
    const { starters } = this.#parts.followers;
    starters.add(starter);
    return () => void starters.delete(starter);
  }

  /** Runs a handler while no other is at work. If it throws, nothing has changed. */
  run<Args extends unknown[], T>(handler: Handler<Args, T>, ...args: Args): Promise<T> {
    return this.#run((unit) => handler(unit, ...args), "exclusive");
  }

  /**
   * As `run`, for a handler of a task's or a run's everyday events, which on PostgreSQL runs beside others. It must keep
   * to the rules in store/concurrent.ts, and may be called more than once.
   */
  runConcurrently<Args extends unknown[], T>(handler: Handler<Args, T>, ...args: Args): Promise<T> {
    return this.#run((unit) => handler(unit, ...args), this.#parts.turn ? "exclusive" : "concurrent");
  }

  async #run<T>(handler: Handler<[], T>, mode: "exclusive" | "concurrent"): Promise<T> {
    const { store, turn, followers } = this.#parts;
    if (turn) await turn.isNext;
    turn?.handedIn();
    const committed: Promise<{ value: T; unit: UnitOfWork }> = store.transaction(async (tx) => {
      const unit = new UnitOfWork(tx, this.#parts);
      const value = await handler(unit);
      if (unit.changedTasks.size > 0) await (await workflows()).moveRunsOn(unit);
      if (!store.afterCommit) for (const key of unit.runnable) await this.#offer(unit, key, committed);
      return { value, unit };
    }, mode);
    const { value, unit } = await committed;
    const tell = (): void => {
      for (const task of unit.savedTasks.values()) for (const listener of followers.listeners) listener(task);
    };
    if (store.afterCommit) store.afterCommit(tell);
    else tell();
    return value;
  }

  async #offer(unit: UnitOfWork, key: string, committed: Promise<{ unit: UnitOfWork }>): Promise<void> {
    const [starter] = this.#parts.followers.starters;
    const task = unit.savedTasks.get(key);
    if (!starter || !task) return;
    const isCommitted = committed.then(
      (last) => last.unit === unit,
      () => false,
    );
    await starter(unit, task, isCommitted);
  }
}
