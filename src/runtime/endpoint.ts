// An HTTP exchange, apart from any server.

import type { JsonObject } from "../base/json/json.js";

export interface Call {
  ipAddress: string | null;
  /** Resolves when the answer has been sent, the caller has gone, or the server closes. */
  over(): Promise<void>;
  header(name: string): string | undefined;
  param(name: string): string | undefined;
  query(name: string): string | undefined;
  /** Fails as soon as the body passes either limit. */
  readBody(maxBytes: number, withinMs?: number): Promise<Uint8Array>;
}

export interface Answer {
  status: number;
  /** Text, whole or piece by piece, needs its Content-Type among the headers. */
  body: JsonObject | string | AsyncIterable<string> | null;
  headers?: Record<string, string>;
}

export interface Endpoint {
  method: "GET" | "POST" | "DELETE";
  path: string;
  handle(call: Call): Promise<Answer>;
}
