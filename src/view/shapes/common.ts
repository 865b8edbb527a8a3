// What the shapes are made of.

import { z } from "zod";
import type { Explanation, ProblemCode } from "../../base/error.js";
import type { Json, JsonObject } from "../../base/json/json.js";

export const text = z.string();
export const texts = z.array(text);
export const maybeText = text.nullable();
export const number = z.number();
export const maybeNumber = number.nullable();
export const flag = z.boolean();
export const time = text.meta({ format: "date-time" });
export const json = z.unknown() as z.ZodType<Json>;
export const jsonObject = z.record(text, z.unknown()) as z.ZodType<JsonObject>;
export const price = { ratePerKToken: maybeNumber, profitMargin: maybeNumber };

/** The OpenAPI document's components. An answer that is not here is named after the first operation that gives it. */
export const named = z.registry<{ id: string }>();

// Released under that operation's name, which other components refer to.
named.add(jsonObject, { id: "getReceiptAnswer" });

/** Unlike those of `z.object` and `extend`, its type keeps the fields' comments in the published declarations. */
export function object<Fields extends z.ZodRawShape>(fields: Fields): z.ZodObject<Fields> {
  return z.object(fields);
}

export function component<Fields extends z.ZodRawShape>(id: string, fields: Fields): z.ZodObject<Fields> {
  const schema = object(fields);
  named.add(schema, { id });
  return schema;
}

/**
 * A value that the library types exactly, and that the OpenAPI document describes only as `schema`, so that a generated
 * client accepts the values that later versions add.
 */
export function loose<Exact>(schema: z.ZodType = text): z.ZodType<Exact> {
  return schema as z.ZodType<Exact>;
}

export function page<Item extends z.ZodType>(
  item: Item,
): z.ZodObject<{ items: z.ZodArray<Item>; next: typeof maybeText }> {
  return z.object({ items: z.array(item), next: maybeText });
}

export const explanation: z.ZodType<Explanation> = component("Explanation", {
  code: loose<ProblemCode>(),
  message: text,
  remedy: text,
});
export const explanations = z.array(explanation);
export const maybeExplanation = explanation.nullable();
export const failure = component("Failure", { error: explanation });
