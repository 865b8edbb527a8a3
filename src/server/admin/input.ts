// Reads a request as its route declares it, and keeps other sites' pages away.

import { isIP } from "node:net";
import type { z } from "zod";
import { checkInput } from "../../api/input.js";
import type { ConfigView } from "../../api/setup/config.js";
import { letOthersIn } from "../../base/async.js";
import { fail, problem } from "../../base/error.js";
import { type checkedJson, type Json, type JsonLimits, parseJson } from "../../base/json/json.js";
import { isLoopback } from "../../base/names.js";
import { decodeText } from "../../base/text.js";
import { callOnThread } from "../../base/thread.js";
import { type Lang, langOf } from "../../catalogue/phrase.js";

/** A text of this length is checked in about the time that a thread takes to start. */
const MAX_LIGHT_LENGTH = 500_000;

export function langOfRequest(request: Request): Lang {
  return langOf(new URL(request.url).searchParams.get("lang") ?? request.headers.get("accept-language") ?? "en");
}

/** Refuses what does not fit the route's schema, as /openapi.json has it. */
export function checked(schema: z.ZodObject, value: unknown): Record<string, unknown> {
  return checkInput(schema, value, problem("request_shape"));
}

async function parseBody(text: string, { maxMessageBytes, maxJsonDepth }: JsonLimits): Promise<Json> {
  const limits = { maxMessageBytes, maxJsonDepth };
  if (text.length <= MAX_LIGHT_LENGTH) return parseJson(text, limits);
  const value: Json = JSON.parse(
    await callOnThread<typeof checkedJson>("base/json/json.js", "checkedJson", text, limits),
  );
  await letOthersIn();
  return value;
}

export async function bodyOf(
  shape: z.ZodObject,
  bytes: Uint8Array,
  limits: JsonLimits,
): Promise<Record<string, unknown>> {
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

type Own = Pick<ConfigView, "url" | "consoleHosts">;

/** A page that rebinds its own name to this address still sends that name. An IP address cannot be rebound. */
export function checkHost(host: string, { url, consoleHosts }: Own): void {
  const name = /^(\[[\da-f:.]+\]|[\w.-]+)(?::\d+)?$/i.exec(host)?.[1]?.toLowerCase() ?? "";
  const isOwn = consoleHosts.includes(name) || (url !== null && new URL(url).hostname === name);
  if (!isOwn && !isLoopback(name) && !isIP(name.replace(/^\[|\]$/g, ""))) fail("host_refused", { host });
}

/** A program sends no Origin. A browser does, and only the console's own page may call. */
export function checkSameOrigin({ headers }: Request, { url }: Own): void {
  const origin = headers.get("origin");
  if (origin === null || (url !== null && origin === new URL(url).origin)) return;
  if (!URL.canParse(origin) || new URL(origin).host !== headers.get("host")?.toLowerCase()) fail("origin_refused");
}
