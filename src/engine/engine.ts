// Runs each event as one unit of work: a message, an owner's command, a timer, a runner's outcome.

import { lazy } from "../base/async.js";
import type { Store } from "../store/store.js";
import { UnitOfWork, type UnitParts } from "./unit.js";

/** A place in a line of events that are prepared side by side, and must be committed in order. */
export interface Turn {
  /** Resolves once the event before has been handed to the store, which takes them as they come. */
  isNext: Promise<unknown>;
  handedIn(): void;
}

type EngineParts = UnitParts & { turn?: Turn };

/** Loaded on first use, since most commands touch no workflow. */
const workflows = lazy(() => import("./workflow/proceed.js"));

export class Engine {
  readonly #parts: EngineParts;

  constructor(parts: EngineParts) {
    this.#parts = parts;
  }

  withStore(store: Store): Engine {
    return new Engine({ ...this.#parts, store });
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
    const { store, turn } = this.#parts;
    if (turn) await turn.isNext;
    turn?.handedIn();
    return store.transaction(async (tx) => {
      const unit = new UnitOfWork(tx, this.#parts);
      const value = await handler(unit, ...args);
      if (unit.changedTasks.size > 0) await (await workflows()).moveRunsOn(unit);
      return value;
    });
  }
}
