// One operation of the admin API. The same declaration checks its requests and describes it in /openapi.json.

import { z } from "zod";
import type { Node } from "../../api/node.js";

export const ADMIN = "/api/v1/admin";

export type Method = "GET" | "POST" | "PUT" | "PATCH" | "DELETE";

type Fields = Record<string, z.ZodType>;
type Params<Path> = Path extends `${string}{${infer Name}}${infer Rest}` ? Name | Params<Rest> : never;

/** An answer that a browser saves, and never shows. */
export class Download {
  readonly name: string;
  readonly type: string;
  readonly content: string | Uint8Array | AsyncIterable<string>;

  constructor(name: string, type: string, content: Download["content"]) {
    this.name = name;
    this.type = type;
    this.content = content;
  }
}

export interface Input<Path = string, Query = unknown, Body = unknown> {
  params: Record<Params<Path>, string>;
  query: Query;
  body: Body;
  /** The body of a route that takes a file. */
  bytes: Uint8Array;
  /** Aborts when the caller goes away, or the server stops. */
  signal: AbortSignal;
}

export interface Described {
  method: Method;
  path: string;
  /** Its `operationId`. */
  id: string;
  summary: string;
  query: z.ZodObject;
  body: z.ZodObject | null;
  /** It takes a file as its body, up to the size that this setting names. */
  file?: "maxMessageBytes" | "maxDataBytes";
  gives: z.ZodType | null;
  /** The media types of what it gives besides JSON. */
  downloads?: string[];
  status?: 200 | 201;
  /** A customer's token may call it. Any other route refuses one. */
  forCustomers?: boolean;
  /** A read-only token may call it, although it is no GET. */
  onlyReads?: boolean;
  /**
   * Doing it twice does no harm. With an Idempotency-Key any other is one commit, which a route cannot be if it waits
   * for the network, or works for long, after it has written.
   */
  isRepeatable?: boolean;
}

export interface Route extends Described {
  handle(node: Node, input: Input): Promise<unknown>;
}

type Options<Query, Body, Gives> = Omit<Described, "method" | "path" | "query" | "body" | "gives"> & {
  query?: Query;
  body?: Body;
  gives: Gives;
};

export function described(line: `${Method} ${string}`, options: Options<Fields, Fields, z.ZodType | null>): Described {
  const [method, path = ""] = line.split(" ") as [Method, string];
  const query = z.strictObject({ ...options.query, lang: z.enum(["en", "zh"]).optional() });
  return { ...options, method, path, query, body: options.body ? z.strictObject(options.body) : null };
}

export function route<
  Line extends `${Method} ${string}`,
  Gives extends z.ZodType | null,
  Query extends Fields = Record<never, never>,
  Body extends Fields = Record<never, never>,
>(
  line: Line,
  options: Options<Query, Body, Gives>,
  handle: (
    node: Node,
    input: Input<Line, z.output<z.ZodObject<Query>>, z.output<z.ZodObject<Body>>>,
  ) => Promise<z.output<Gives> | Download>,
): Route {
  return { ...described(line, options), handle: handle as Route["handle"] };
}
