// The admin API's routes, from the table of operations. Each both reads its requests and is described in /openapi.json.

import { z } from "zod";
import { PAGING } from "../../api/fields.js";
import { asField, coreOf, descriptionOf, type Fields, sentenceOf } from "../../api/input.js";
import type { Access, HttpFace, Method, Operation, Shapes } from "../../api/operation.js";
import { OPERATIONS } from "../../api/operations.js";

export const ADMIN = "/api/v1/admin";

/** What a route is made from: an operation, or the like for the few calls that are about the connection itself. */
type Declared = Access & { input?: Fields; help?: Operation["help"]; output?(shapes: Shapes): z.ZodType };

export interface Route extends HttpFace<Record<string, unknown>, unknown>, Omit<Declared, "input" | "help"> {
  method: Method;
  path: string;
  summary: string;
  inQuery: z.ZodObject;
  inBody: z.ZodObject;
}

export function routeOf({ input = {}, help, ...declared }: Declared, http: NonNullable<Operation["http"]>): Route {
  const [method, path = ""] = http.route.split(" ") as [Method, string];
  const [query, body]: [Record<string, z.ZodType>, Record<string, z.ZodType>] = [{}, {}];
  for (const [name, each] of Object.entries<Fields[string]>({ ...input, ...(http.pagedBy && PAGING) })) {
    const { http: form, flag } = asField(each);
    if (form === null || path.includes(`{${name}}`)) continue;
    const isInQuery = method === "GET" || method === "DELETE" || http.upload || http.query?.includes(name);
    // A query has only text.
    const read = isInQuery && coreOf(form) instanceof z.ZodBoolean ? z.stringbool().optional() : form;
    const description = descriptionOf(form, flag);
    (isInQuery ? query : body)[name] = description ? read.describe(description) : read;
  }
  return {
    ...declared,
    summary: help ? sentenceOf(help) : "",
    ...http,
    method,
    path,
    inQuery: z.strictObject({ ...query, lang: z.enum(["en", "zh"]).optional() }),
    inBody: z.strictObject(body),
  };
}

export function operationRoutes(): [Route, Operation][] {
  return Object.values<Operation>(OPERATIONS).flatMap((each) => (each.http ? [[routeOf(each, each.http), each]] : []));
}
