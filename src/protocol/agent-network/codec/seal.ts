// A signed envelope inside a JWE, and the JSON that carries that.

import { fail } from "../../../base/error.js";
import { isObject, type JsonLimits, tryParseJson } from "../../../base/json/json.js";
import { decodeText } from "../../../base/text.js";
import type { Keyring } from "../../../runtime/codec.js";
import { decrypt, encrypt } from "./jwe.js";
import { PROTOCOL } from "./names.js";

const TYPE = "sealed";

function wrapped(toAgentId: string | null, jwe: string): string {
  return JSON.stringify({ protocol: PROTOCOL, messageType: TYPE, ...(toAgentId !== null && { toAgentId }), jwe });
}

export async function seal(text: string, { id, sealingKey }: { id: string; sealingKey: string }): Promise<string> {
  return wrapped(id, await encrypt(Buffer.from(text), sealingKey));
}

/** By its opening, as we write it. */
export function isSealed(text: string): boolean {
  return text.startsWith(`{"protocol":"${PROTOCOL}","messageType":"${TYPE}"`);
}

/** Null if the text is not sealed. */
export async function unseal(
  text: string,
  keyring: () => Promise<Keyring>,
  limits: JsonLimits,
): Promise<string | null> {
  const document = text.includes(TYPE) ? tryParseJson(text, limits) : undefined;
  if (!isObject(document) || document.protocol !== PROTOCOL || document.messageType !== TYPE) return null;
  const { agentId, privateKeys } = await keyring();
  if ((document.toAgentId ?? agentId) !== agentId) fail("not_for_us");
  try {
    return decodeText(decrypt(String(document.jwe), privateKeys));
  } catch {
    return fail("seal_broken");
  }
}

/**
 * The sealed messages in a chat that has wrapped their lines, quoted them or curled their quotes. Mending cannot alter
 * what one says: a JWE that is not exactly the sender's does not open.
 */
export function salvage(text: string): string[] {
  const flat = text.replace(/[\s>\u200b]+/g, "").replace(/[“”„]/g, '"');
  const found = flat.matchAll(/(?:"toAgentId":"([\w.:-]{1,128})",)?"jwe":"([\w.-]+)"/g);
  const whole = [...found].map(([, toAgentId = null, jwe = ""]) => wrapped(toAgentId, jwe));
  // One that was cut short is given with no content, so that it is reported as broken.
  return flat.split(`"messageType":"${TYPE}"`).length - 1 > whole.length ? [...whole, wrapped(null, "")] : whole;
}
