// The forms of the fields that people and models write by hand, in cards, messages and workspaces.

import { z } from "zod";
import { excerpt, fail } from "../base/error.js";
import { asText, isObject, type Json, type JsonObject } from "../base/json/json.js";
import { MAIL_ADDRESS } from "../base/names.js";
import { parseTime } from "../base/time.js";
import { MAX_AMOUNT, parseFigure, toMicros } from "../billing/amount.js";
import { packFiles } from "../file/files.js";
import type { GivenFile } from "../file/types.js";
import type { TaskInbound } from "../message/envelope.js";
import { MAX_REMARK_LENGTH } from "../task/task.js";

export const object = z.custom<JsonObject>(isObject);

export const time = z
  .string()
  .transform((given) => parseTime(given, "utc"))
  .pipe(z.number());

export const anything = z.custom<Json>().optional();
export const remark = anything.transform((value) => (value == null ? null : excerpt(asText(value), MAX_REMARK_LENGTH)));

export const text = z.string().nullish();
export const base64 = z.string().refine((given) => !/[^\w+/=\s-]/.test(given));
/** Far beyond what is accepted. The task's own limits give the refusal that its sender can understand. */
const MAX_LISTED_FILES = 1000;
export const attachments = z
  .array(z.object({ name: z.string(), base64 }))
  .max(MAX_LISTED_FILES)
  .nullish();

export function readAttachments(given: z.infer<typeof attachments>): ReturnType<typeof packFiles> {
  return packFiles((given ?? []).map(({ name, base64 }) => ({ name, bytes: Buffer.from(base64, "base64") })));
}

export function writeAttachments(files: GivenFile[]): { name: string; base64: string }[] {
  return files.map(({ name, bytes }) => ({ name, base64: Buffer.from(bytes).toString("base64") }));
}

export const publicKey = z.string().regex(/^[\w-]{43}$/);

export const orBlank = <T extends z.ZodType>(schema: T) =>
  z.preprocess((value) => (value === "" ? null : value), schema.nullish()).optional();

/** Also as a mail program copies it: `Bob <bob@example.test>`, or a `mailto:` link. */
export const address = z
  .string()
  .trim()
  .transform((given) => /^[^<>@\r\n]*<([^<>]+)>$/.exec(given)?.[1] ?? given.replace(/^mailto:/i, ""))
  .pipe(z.string().regex(MAIL_ADDRESS));

export const lowerCase = <T extends z.ZodType>(schema: T) =>
  z.preprocess((value) => (typeof value === "string" ? value.trim().toLowerCase() : value), schema);

export const flag = z.union([z.boolean(), z.stringbool({ truthy: ["true"], falsy: ["false"] })]);

/** A number, or its digits in quotes. `0,01` and `1,000` are refused: each means two things. */
export const figure = z
  .unknown()
  .transform((value) => parseFigure(value, "number")?.toNumber())
  .pipe(z.number().max(MAX_AMOUNT));

export const micros = figure.transform(toMicros);

/** `0.2` or `20%`. A bare 20 could be either twenty per cent or twenty times, and is not guessed at. */
export function readMargin(value: Json | undefined, field: string): number | null {
  if (value == null || value === "") return null;
  const margin = parseFigure(value, "fraction");
  if (margin?.lte(1)) return margin.toNumber();
  const shown = excerpt(JSON.stringify(value), 60);
  return fail(margin && parseFigure(value, "number") ? "margin_unclear" : "field_invalid", { field, value: shown });
}

/** The envelope of a message that has none. Only the channel or the task can then say who sent it. */
export const NO_ENVELOPE = {
  senderId: null,
  senderName: null,
  recipientId: null,
  expiresAtMs: null,
  isSignedBy: async () => false,
} satisfies Partial<TaskInbound>;
