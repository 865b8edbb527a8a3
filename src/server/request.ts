// A request's body, within a size and a time, and how long its answer is worth working for.

import type { IncomingMessage, ServerResponse } from "node:http";
import type { HttpBindings } from "@hono/node-server";
import { NodeError, type Problem, problem } from "../base/error.js";
import { MINUTE_MS, SECOND_MS } from "../base/time.js";

export type Env = { Bindings: HttpBindings };

const BODY_MS = 2 * MINUTE_MS;

export function readBody(incoming: IncomingMessage, maxBytes: number, withinMs: number = BODY_MS): Promise<Uint8Array> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let sizeBytes = 0;
    const end = (why?: Problem): void => {
      clearTimeout(deadline);
      incoming.off("data", take).off("end", end).off("close", tooSlow);
      if (why) reject(new NodeError(why));
      else resolve(Buffer.concat(chunks));
    };
    const take = (chunk: Buffer): void => {
      sizeBytes += chunk.length;
      if (sizeBytes > maxBytes) end(problem("too_large", { limit: maxBytes }));
      else chunks.push(chunk);
    };
    const tooSlow = (): void => end(problem("body_too_slow", { seconds: withinMs / SECOND_MS }));
    const deadline = setTimeout(tooSlow, withinMs);
    incoming.on("data", take).on("end", end).on("close", tooSlow);
    if (incoming.destroyed) tooSlow();
  });
}

/** A reason of Node's own making would take a stack trace for every call. */
const GONE = new Error("The caller has gone.");

/**
 * Aborts when the caller has gone, or the server closes. A signal that is joined to one which lives as long as the
 * server is never collected, so this one is made by hand.
 */
export function whileOpen(response: ServerResponse, closing: AbortSignal): AbortSignal {
  const over = new AbortController();
  const end = (): void => {
    closing.removeEventListener("abort", end);
    over.abort(GONE);
  };
  closing.addEventListener("abort", end);
  response.once("close", end);
  if (closing.aborted || response.destroyed) end();
  return over.signal;
}
