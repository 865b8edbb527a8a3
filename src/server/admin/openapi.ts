// The OpenAPI 3.1 document, from the routes' own schemas.

import { z } from "zod";
import type { JsonObject } from "../../base/json/json.js";
import { version } from "../../base/paths.js";
import * as shapes from "../../view/shapes/index.js";
import { ADMIN, type Route } from "./routes.js";

const SCHEMAS = "#/components/schemas/";
const { named, failure } = shapes;

type Described = Route & { gives: z.ZodType | undefined };

function requestSchema(schema: z.ZodType, io: "input" | "output"): JsonObject {
  const { $schema: _dialect, ...rest } = z.toJSONSchema(schema, { io });
  return rest as JsonObject;
}

/** A later version may add a field to any answer. */
function answerSchemas(routes: Described[]): Record<string, JsonObject> {
  for (const { id, gives } of routes) if (gives && !named.has(gives)) named.add(gives, { id: `${id}Answer` });
  const { schemas } = z.toJSONSchema(named, {
    uri: (id) => SCHEMAS + id,
    override({ jsonSchema }) {
      if (jsonSchema.additionalProperties === false) delete jsonSchema.additionalProperties;
    },
  });
  return Object.fromEntries(
    Object.entries(schemas).map(([id, { $schema: _dialect, $id: _id, ...rest }]) => [id, rest as JsonObject]),
  );
}

const asJson = (shape: z.ZodType): JsonObject => ({
  "application/json": { schema: { $ref: SCHEMAS + named.get(shape)?.id } },
});

function parametersOf({ method, path, inQuery: query }: Route): JsonObject[] {
  const inPath = [...path.matchAll(/\{(\w+)\}/g)].map(([, name = ""]) => ({
    name,
    in: "path",
    required: true,
    schema: { type: "string" },
  }));
  const inQuery = Object.entries(query.shape).map(([name, schema]) => ({
    name,
    in: "query",
    required: !schema.safeParse(undefined).success,
    // A query has only text. What it is read as says more.
    schema: requestSchema(schema, "output"),
  }));
  const headers = method === "GET" ? [] : ["IdempotencyKey", "Passphrase"];
  return [...inPath, ...inQuery, ...headers.map((name) => ({ $ref: `#/components/parameters/${name}` }))];
}

function operationOf(route: Described): JsonObject {
  const { id, summary, path, inBody, upload, gives, downloads = [], status = 200 } = route;
  const body = Object.keys(inBody.shape).length > 0 ? inBody : null;
  const content: JsonObject | null = upload
    ? { "*/*": {} }
    : body && { "application/json": { schema: requestSchema(body, "input") } };
  return {
    operationId: id,
    summary,
    tags: [path.split("/")[1] ?? ""],
    parameters: parametersOf(route),
    ...(content && { requestBody: { required: !body?.safeParse({}).success, content } }),
    responses: {
      [status]: {
        description: "Done.",
        content: { ...(gives && asJson(gives)), ...Object.fromEntries(downloads.map((type) => [type, {}])) },
      },
      default: { description: "Refused, or failed.", content: asJson(failure) },
    },
    "x-read-only-token": route.effect === "reads",
    "x-customer-token": route.forCustomers ?? false,
  };
}

export function openApiOf(served: Route[]): JsonObject {
  const routes = served.map((route) => ({ ...route, gives: route.output?.(shapes) }));
  const schemas = answerSchemas(routes);
  const paths: Record<string, JsonObject> = {};
  for (const route of routes)
    paths[ADMIN + route.path] = { ...paths[ADMIN + route.path], [route.method.toLowerCase()]: operationOf(route) };
  const header = (name: string, description: string): JsonObject => ({
    name,
    in: "header",
    description,
    schema: { type: "string" },
  });
  return {
    openapi: "3.1.0",
    info: { title: "Errandry admin API", version: version(), license: { name: "MIT", identifier: "MIT" } },
    security: [{ token: [] }],
    paths,
    components: {
      securitySchemes: { token: { type: "http", scheme: "bearer", description: "From `errandry token issue`." } },
      parameters: {
        IdempotencyKey: header("Idempotency-Key", "A repeat within 24 hours gets the first answer, and does nothing."),
        Passphrase: header(
          "X-Errandry-Passphrase",
          "The owner's passphrase, percent-encoded, for an act that needs it.",
        ),
      },
      schemas,
    },
  };
}
