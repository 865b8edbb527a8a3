// What operations' inputs are made of.

import { z } from "zod";
import { problem } from "../base/error.js";
import type { Json, JsonObject } from "../base/json/json.js";
import { SECOND_MS } from "../base/time.js";
import { parseAmount } from "../billing/amount.js";
import type { GivenFile } from "../file/types.js";
import { MAX_REMARK_LENGTH } from "../task/task.js";
import type { EventView } from "../view/shapes/index.js";
import { type AsField, asField, type Field, type HelpKey } from "./input.js";

export const text = z.string();
export const optionalText = text.optional();
export const texts = z.array(text).optional();
export const yesOrNo = z.boolean().optional();
export const json = z.unknown() as z.ZodType<Json, Json>;
export const jsonObject = z.record(text, z.unknown()) as z.ZodType<JsonObject, JsonObject>;

/** Gives a field its flag on the command line. Its help also describes it to programs, unless its schema does. */
export function flag<Each extends z.ZodType | Field = typeof optionalText>(
  usage: string,
  help: HelpKey,
  field?: Each,
  no?: HelpKey,
): NoInfer<AsField<Each>> {
  return { ...asField(field ?? optionalText), flag: { usage, help, no } } as AsField<Each>;
}

/** For what only this machine's own programs may give: a path, a program or a function. */
export function local<Schema extends z.ZodType>(schema: Schema): Field<Schema, null> {
  return { schema, http: null };
}

/** A command line and a query have only text. */
function numeric(schema: z.ZodNumber): z.ZodType<number, number | string> {
  const read = (given: number | string): unknown =>
    typeof given === "string" && /^\d+(\.\d+)?$/.test(given.trim()) ? Number(given) : given;
  return z.preprocess(read, schema);
}

export const whole = (least: number, most: number) => numeric(z.int().min(least).max(most));
export const decimal = (most: number) => numeric(z.number().min(0).max(most));

/** For a choice that the library's types have as any text. */
export function choice<const Value extends string>(values: readonly Value[]): z.ZodType<Value, string> {
  return z.enum(values);
}

const fault = (code: "value_missing" | "text_too_long", most: number) => ({
  abort: true,
  params: { fault: (name: string) => problem(code, { name, most }) },
});

/** Text of at most this many characters. */
export function upTo(most: number, base: z.ZodString = text): z.ZodString {
  return base.refine((given) => given.length <= most, fault("text_too_long", most));
}

/** Text that is not blank, and has at most this many characters. */
export function words(most: number = Number.POSITIVE_INFINITY): z.ZodString {
  const filled = text.refine((given) => given.trim() !== "", fault("value_missing", most));
  return upTo(most, filled);
}

export const someText = words();
/** Words for a peer, which would cut them short if they were longer. */
export const remark = words(MAX_REMARK_LENGTH);
export const figure = z.union([z.number(), text]);
export const amount = figure.refine((given) => parseAmount(given) > 0).describe("In AgentToken.");
/** A duration such as `2h`, or a time. */
export const deadline = { schema: z.union([text, z.date()]).optional(), http: optionalText };
/** A file's JSON, as its value or as text, which may have a code fence or chat around it. */
export const document = {
  schema: z.union([text, jsonObject, z.array(jsonObject)]),
  http: z.union([text, jsonObject]).describe("As a value, or as the text of its file."),
};
/** A file's content. By HTTP it is the request's body. */
export const content = local(z.union([text, z.custom<Uint8Array>((given) => given instanceof Uint8Array)]));

const bytesOf = (given: string, encoding: BufferEncoding): Uint8Array => Buffer.from(given, encoding);

export const files = {
  schema: z.array(z.custom<GivenFile>((file) => Object(file).bytes instanceof Uint8Array)).optional(),
  http: z
    .array(z.strictObject({ name: text, base64: z.base64() }))
    .transform((given) => given.map(({ name, base64 }) => ({ name, bytes: bytesOf(base64, "base64") })))
    .optional(),
  mcp: z
    .array(z.strictObject({ name: text, text }))
    .default([])
    .transform((given) => given.map(({ name, text }) => ({ name, bytes: bytesOf(text, "utf8") })))
    .describe("Text files to send along."),
};

/** The most rows to give. */
export const limit = flag("--limit <count>", "limit", {
  schema: whole(1, 1e9).default(100),
  http: whole(1, 500).default(50).describe("The most rows to give."),
  mcp: z.int().min(1).max(100).default(20).describe("The most entries to give, newest first."),
});
export const PAGING = { limit, cursor: optionalText.describe("The `next` of the page before.") };

const time = optionalText.describe("An ISO 8601 time. A date alone is that whole day, in the node's zone.");
export const DATES = { since: flag("--since <time>", "since", time), until: flag("--until <time>", "until", time) };

export const peerName = optionalText.describe("A peer's id, name or address. @ID is only ever an id.");
export const ofCustomer = flag("--customer <customer>", "ofCustomer");

/** Each face gives its own: it aborts on Ctrl+C, or when the caller goes away. */
export const signal = local(z.custom<AbortSignal>((given) => given instanceof AbortSignal).optional());

export function callback<Callback>(): z.ZodType<Callback, Callback> {
  return z.custom<Callback>((given) => typeof given === "function");
}

export const WAITING = {
  /** In seconds. */
  timeout: flag("--timeout <seconds>", "timeout", {
    schema: decimal(1e9).optional(),
    http: decimal(600).default(30).describe("In seconds."),
  }),
  timeoutMs: local(z.union([z.number(), z.literal(Number.POSITIVE_INFINITY)]).optional()),
  /** Gets each event of what is waited for, from its first. */
  onEvent: local(callback<(event: EventView) => void>().optional()),
  signal,
};

export function timeoutMsOf({ timeout, timeoutMs }: { timeout?: number; timeoutMs?: number }): number {
  return timeoutMs ?? (timeout ?? Number.POSITIVE_INFINITY) * SECOND_MS;
}
