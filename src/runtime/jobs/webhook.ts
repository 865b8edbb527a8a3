import type { Context } from "../context.js";
import type { JobHandler } from "./worker.js";

export function webhookHandler(_context: Context): JobHandler {
  return { kind: "webhook", capacity: async () => ({ most: 1 }), handle: async () => ({}) };
}
