// A request's body, within a size and a time, and how long its answer is worth working for.

import type { IncomingMessage, ServerResponse } from "node:http";
import type { HttpBindings } from "@hono/node-server";
import { NodeError, type Problem, problem } from "../base/error.js";
import { MINUTE_MS, SECOND_MS } from "../base/time.js";

export type Env = { Bindings: HttpBindings };

const BODY_MS = 2 * MINUTE_MS;
/** A reason of Node's own making would take a stack trace for every call. */
const GONE = new Error("The caller has gone.");

export function readBody(incoming: IncomingMessage, maxBytes: number, withinMs: number = BODY_MS): Promise<Uint8Array> {
  // A small body comes with its headers, and needs no timer and no listeners.
  const { readableLength, headers } = incoming;
  if (readableLength > 0 && readableLength <= maxBytes && readableLength === Number(headers["content-length"])) {
    const body: Buffer = incoming.read();
    incoming.resume();
    return Promise.resolve(body);
  }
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

/** The answers that are still being worked for. One listener serves them all, since adding one searches the others. */
export class OpenAnswers {
  readonly #closing: AbortSignal;
  readonly #ends = new Set<() => void>();

  constructor(closing: AbortSignal) {
    this.#closing = closing;
    closing.addEventListener("abort", () => {
      for (const end of this.#ends) end();
    });
  }

  /** Resolves when the answer has been sent, the caller has gone, or the server closes. */
  over(response: ServerResponse): Promise<void> {
    return new Promise((resolve) => {
      if (this.#closing.aborted || response.destroyed) return resolve();
      const end = (): void => {
        this.#ends.delete(end);
        resolve();
      };
      this.#ends.add(end);
      response.on("close", end);
    });
  }

  /** The same as a signal, which takes far longer to make. */
  signal(response: ServerResponse): AbortSignal {
    const over = new AbortController();
    void this.over(response).then(() => over.abort(GONE));
    return over.signal;
  }
}
