// Reads a request as its route declares it.

import type { z } from "zod";
import { letOthersIn } from "../../base/async.js";
import { fail, NodeError, problem, problemOf } from "../../base/error.js";
import { type checkedJson, type Json, type JsonLimits, parseJson } from "../../base/json.js";
import { shaped } from "../../base/shape.js";
import { decodeText } from "../../base/text.js";
import { callOnThread } from "../../base/thread.js";
import { type Lang, langOf } from "../../catalogue/phrase.js";

/** Fields whose values no error may repeat. */
const SECRETS = ["password", "apiKey", "credential", "secret"];
/** A text of this length is checked in about the time that a thread takes to start. */
const MAX_LIGHT_LENGTH = 500_000;

export function langOfRequest(request: Request): Lang {
  return langOf(new URL(request.url).searchParams.get("lang") ?? request.headers.get("accept-language") ?? "en");
}

/** A misspelt filter would otherwise give more than was asked for. */
export function checked<T>(shape: z.ZodType<T>, value: unknown): T {
  const parsed = shape.safeParse(value);
  if (parsed.success) return parsed.data;
  const { issues } = parsed.error;
  const stray = issues.find((issue) => issue.code === "unrecognized_keys");
  if (stray) fail("request_field_unknown", { field: [...stray.path, stray.keys[0]].join(".") });
  const field = String(issues[0]?.path[0]);
  try {
    return SECRETS.includes(field) ? fail("field_missing", { field }) : shaped(shape, value);
  } catch (error) {
    throw new NodeError({ ...problemOf(error), advice: problem("request_shape") });
  }
}

async function parseBody(text: string, { maxMessageBytes, maxJsonDepth }: JsonLimits): Promise<Json> {
  const limits = { maxMessageBytes, maxJsonDepth };
  if (text.length <= MAX_LIGHT_LENGTH) return parseJson(text, limits);
  const value: Json = JSON.parse(await callOnThread<typeof checkedJson>("base/json.js", "checkedJson", text, limits));
  await letOthersIn();
  return value;
}

export async function bodyOf<T>(shape: z.ZodType<T>, bytes: Uint8Array, limits: JsonLimits): Promise<T> {
  return checked(shape, bytes.length === 0 ? {} : await parseBody(decodeText(bytes), limits));
}

/** A header holds only ASCII. */
export function passphraseOf(request: Request): string | undefined {
  const given = request.headers.get("x-errandry-passphrase") ?? undefined;
  try {
    return given && decodeURIComponent(given);
  } catch {
    return given;
  }
}

/** A parameter that is given twice becomes a list, which no route takes. */
export function queryOf(request: Request): Record<string, string | string[]> {
  const given = new URL(request.url).searchParams;
  return Object.fromEntries(
    [...given].map(([name, value]) => [name, given.getAll(name).length > 1 ? given.getAll(name) : value]),
  );
}
