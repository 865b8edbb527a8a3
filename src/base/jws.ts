// A detached JWS (RFC 7515, appendix F) with Ed25519, over the RFC 8785 form of every field but `sig`.
// Both directions run inside transactions. jose would hand each to the thread pool, and every writer would wait for that.

import { sign as signBytes, verify as verifyBytes } from "node:crypto";
import canonicalize from "canonicalize";
import type { JsonObject } from "./json/json.js";

const ALGORITHM = "EdDSA";
const HEADER = Buffer.from(JSON.stringify({ alg: ALGORITHM })).toString("base64url");

function signingInput(header: string, { sig: _sig, ...fields }: JsonObject): Buffer {
  return Buffer.from(`${header}.${Buffer.from(canonicalize(fields) ?? "").toString("base64url")}`);
}

/** It takes the place of any signature that the document has. `privateKey` is a JWK, as JSON text. */
export function sign({ sig: _sig, ...fields }: JsonObject, privateKey: string): JsonObject & { sig: string } {
  const signature = signBytes(null, signingInput(HEADER, fields), { key: JSON.parse(privateKey), format: "jwk" });
  return { ...fields, sig: `${HEADER}..${signature.toString("base64url")}` };
}

/** Give it the document as it arrived: unknown fields are signed too. */
export function verify(document: JsonObject, signingKey: string): boolean {
  const [, header, signature] =
    /^([\w-]+)\.\.([\w-]+)$/.exec(typeof document.sig === "string" ? document.sig : "") ?? [];
  if (!header || !signature) return false;
  try {
    const { alg, crit } = JSON.parse(Buffer.from(header, "base64url").toString());
    // RFC 7515, 4.1.11: `crit` names extensions that a reader must know, and we know none.
    if (alg !== ALGORITHM || crit !== undefined) return false;
    const key = { key: { kty: "OKP", crv: "Ed25519", x: signingKey }, format: "jwk" } as const;
    return verifyBytes(null, signingInput(header, document), key, Buffer.from(signature, "base64url"));
  } catch {
    return false;
  }
}
