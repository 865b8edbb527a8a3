// Runs each event as one unit of work: a message, an owner's command, a timer, a runner's outcome.

import { lazy } from "../base/async.js";
import type { Store } from "../store/store.js";
import type { Task } from "../task/types.js";
import { UnitOfWork, type UnitParts } from "./unit.js";

/** A place in a line of events that are prepared side by side, and must be committed in order. */
export interface Turn {
  /** Resolves once the event before has been handed to the store, which takes them as they come. */
  isNext: Promise<unknown>;
  handedIn(): void;
}

type TaskListener = (task: Task) => void;

/** The parts of this process that follow its own commits. */
class Followers {
  /** By task key. */
  readonly listeners = new Map<string, Set<TaskListener>>();
}

type EngineParts = UnitParts & { turn?: Turn; followers?: Followers };

/** Loaded on first use, since most commands touch no workflow. */
const workflows = lazy(() => import("./workflow/proceed.js"));

export class Engine {
  readonly #parts: EngineParts & { followers: Followers };

  constructor(parts: EngineParts) {
    this.#parts = { ...parts, followers: parts.followers ?? new Followers() };
  }

  /** Such a store may put its commits off, so nobody is told of them. */
  withStore(store: Store): Engine {
    return new Engine({ ...this.#parts, store, followers: undefined });
  }

  /**
   * Calls `listener` when this process has committed a change to the task, and gives the function that stops that. It
   * spares a read, and does not replace the feed, which alone has every change.
   */
  onTask(key: string, listener: TaskListener): () => void {
    const { listeners } = this.#parts.followers;
    const ofTask = listeners.get(key) ?? new Set();
    listeners.set(key, ofTask.add(listener));
    return () => void (ofTask.delete(listener) && ofTask.size === 0 && listeners.delete(key));
  }

  via(via: UnitOfWork["via"], tokenId: string | null): Engine {
    return new Engine({ ...this.#parts, source: { ...via, tokenId } });
  }

  inTurn(turn: Turn): Engine {
    return new Engine({ ...this.#parts, turn });
  }

  /** Runs a handler. If it throws, nothing has changed. */
  async run<Args extends unknown[], T>(
    handler: (unit: UnitOfWork, ...args: Args) => Promise<T>,
    ...args: Args
  ): Promise<T> {
    const { store, turn, followers } = this.#parts;
    if (turn) await turn.isNext;
    turn?.handedIn();
    const { value, savedTasks } = await store.transaction(async (tx) => {
      const unit = new UnitOfWork(tx, this.#parts);
      const value = await handler(unit, ...args);
      if (unit.changedTasks.size > 0) await (await workflows()).moveRunsOn(unit);
      return { value, savedTasks: unit.savedTasks };
    });
    for (const [key, task] of savedTasks) for (const listener of followers.listeners.get(key) ?? []) listener(task);
    return value;
  }
}
