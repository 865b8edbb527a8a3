import { useSyncExternalStore } from "react";

/** A value that lives outside React, and that components can follow. */
export class Store<Value> {
  value: Value;
  readonly #listeners = new Set<() => void>();

  constructor(value: Value) {
    this.value = value;
  }

  set(value: Value): void {
    this.value = value;
    for (const listener of this.#listeners) listener();
  }

  readonly subscribe = (listener: () => void): (() => void) => {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  };
}

export function useStore<Value>(store: Store<Value>): Value {
  return useSyncExternalStore(store.subscribe, () => store.value);
}

/** What the browser keeps for this origin, port included. Null where it forbids that. */
export const storage: Storage | null = (() => {
  try {
    return localStorage;
  } catch {
    return null;
  }
})();
