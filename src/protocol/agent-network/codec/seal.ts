// A signed envelope inside a compact JWE (RFC 7516): ECDH-ES with X25519, and A256GCM.

import { CompactEncrypt, compactDecrypt, decodeProtectedHeader } from "jose";
import { fail } from "../../../base/error.js";
import { isObject, type JsonLimits, tryParseJson } from "../../../base/json/json.js";
import { decodeText } from "../../../base/text.js";
import type { Keyring } from "../../../runtime/codec.js";
import { PROTOCOL } from "./names.js";

const HEADER = { alg: "ECDH-ES", enc: "A256GCM" } as const;
const TYPE = "sealed";

function wrapped(toAgentId: string | null, jwe: string): string {
  return JSON.stringify({ protocol: PROTOCOL, messageType: TYPE, ...(toAgentId !== null && { toAgentId }), jwe });
}

export async function seal(text: string, { id, sealingKey }: { id: string; sealingKey: string }): Promise<string> {
  const jwe = await new CompactEncrypt(Buffer.from(text))
    .setProtectedHeader({ ...HEADER, kid: sealingKey })
    .encrypt({ kty: "OKP", crv: "X25519", x: sealingKey });
  return wrapped(id, jwe);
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
  const jwe = String(document.jwe);
  try {
    const { kid } = decodeProtectedHeader(jwe);
    const key = privateKeys.map((each) => JSON.parse(each)).find(({ x }) => x === (kid ?? x));
    const allowed = { keyManagementAlgorithms: [HEADER.alg], contentEncryptionAlgorithms: [HEADER.enc] };
    return decodeText((await compactDecrypt(jwe, key, { ...allowed, maxDecompressedLength: 0 })).plaintext);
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
