// A detached JWS (RFC 7515, appendix F) with Ed25519, over the RFC 8785 form of every field but `sig`.
// Both directions run inside transactions. jose would hand each to the thread pool, and every writer would wait for that.

import { sign as signBytes, verify as verifyBytes } from "node:crypto";
import canonicalize from "canonicalize";
import type { JsonObject } from "../../../base/json/json.js";
import type { Signer } from "../../../message/envelope.js";

const ALGORITHM = "EdDSA";
const HEADER = Buffer.from(JSON.stringify({ alg: ALGORITHM })).toString("base64url");

function signingInput(header: string, { sig: _sig, ...fields }: JsonObject): Buffer {
  return Buffer.from(`${header}.${Buffer.from(canonicalize(fields) ?? "").toString("base64url")}`);
}

/** It takes the place of any signature that the envelope has. */
export async function sign(
  { sig: _sig, ...fields }: JsonObject,
  { privateKey, succession }: Signer,
): Promise<JsonObject> {
  const envelope = succession.length > 0 ? { ...fields, succession: succession.map((link) => ({ ...link })) } : fields;
  const signature = signBytes(null, signingInput(HEADER, envelope), { key: JSON.parse(privateKey), format: "jwk" });
  return { ...envelope, sig: `${HEADER}..${signature.toString("base64url")}` };
}

/** Give it the envelope as it arrived: unknown fields are signed too. */
export function verify(envelope: JsonObject, signingKey: string): boolean {
  const [, header, signature] =
    /^([\w-]+)\.\.([\w-]+)$/.exec(typeof envelope.sig === "string" ? envelope.sig : "") ?? [];
  if (!header || !signature) return false;
  try {
    const { alg, crit } = JSON.parse(Buffer.from(header, "base64url").toString());
    // RFC 7515, 4.1.11: `crit` names extensions that a reader must know, and we know none.
    if (alg !== ALGORITHM || crit !== undefined) return false;
    const key = { key: { kty: "OKP", crv: "Ed25519", x: signingKey }, format: "jwk" } as const;
    return verifyBytes(null, signingInput(header, envelope), key, Buffer.from(signature, "base64url"));
  } catch {
    return false;
  }
}
