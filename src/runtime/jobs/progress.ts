// Posts a task's latest report of progress to its requester's URL: once, and by no other channel.

import { SECOND_MS } from "../../base/time.js";
import { prepareProgress } from "../../engine/task/progress.js";
import type { Context } from "../context.js";
import type { JobHandler } from "./worker.js";

const CALL_MS = 5 * SECOND_MS;

export function progressHandler({ engine, channels }: Context, hurry: AbortSignal): JobHandler {
  return {
    kind: "progress",
    capacity: async () => ({ most: 32, mostOfGroup: 2 }),
    async handle({ subject }) {
      const http = channels.find(({ name }) => name === "http");
      const prepared = http && (await engine.runConcurrently(prepareProgress, subject));
      const url = prepared && (await http.destination(prepared.peer).catch(() => null));
      if (url) await http.send(url, prepared.wire, prepared.peer, hurry, async (waitedMs) => waitedMs < CALL_MS);
      return {};
    },
  };
}
