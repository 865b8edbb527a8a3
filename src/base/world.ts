import { randomUUID } from "node:crypto";

/** Time and chance. They come from outside, so that a test can run a week in a moment. */
export interface World {
  nowMs(): number;
  newId(): string;
}

export const realWorld: World = { nowMs: () => Date.now(), newId: () => randomUUID() };
