import { randomUUID } from "node:crypto";

/** The clock and the source of ids. They are injected, so that a test can run a week in a moment, and repeat it. */
export interface World {
  nowMs(): number;
  newId(): string;
}

export const realWorld: World = { nowMs: () => Date.now(), newId: () => randomUUID() };
