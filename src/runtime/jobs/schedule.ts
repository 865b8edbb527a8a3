import type { Context } from "../context.js";
import type { JobHandler } from "./worker.js";

export function scheduleHandler(_context: Context): JobHandler {
  return { kind: "schedule", capacity: async () => ({ most: 1 }), handle: async () => ({}) };
}
