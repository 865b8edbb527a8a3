// A detached JWS (RFC 7515, appendix F) with Ed25519, over the RFC 8785 form of every field but `sig`.

import canonicalize from "canonicalize";
import { FlattenedSign, flattenedVerify } from "jose";
import type { JsonObject } from "../../../base/json/json.js";
import type { Signer } from "../../../message/envelope.js";

const ALGORITHM = "EdDSA";

function signedBytes({ sig: _sig, ...fields }: JsonObject): Buffer {
  return Buffer.from(canonicalize(fields) ?? "");
}

/** It takes the place of any signature that the envelope has. */
export async function sign(
  { sig: _sig, ...fields }: JsonObject,
  { privateKey, succession }: Signer,
): Promise<JsonObject> {
  const envelope = succession.length > 0 ? { ...fields, succession: succession.map((link) => ({ ...link })) } : fields;
  const jws = await new FlattenedSign(signedBytes(envelope))
    .setProtectedHeader({ alg: ALGORITHM })
    .sign(JSON.parse(privateKey));
  return { ...envelope, sig: `${jws.protected}..${jws.signature}` };
}

/** Give it the envelope as it arrived: unknown fields are signed too. */
export async function verify(envelope: JsonObject, signingKey: string): Promise<boolean> {
  const [, header, signature] =
    /^([\w-]+)\.\.([\w-]+)$/.exec(typeof envelope.sig === "string" ? envelope.sig : "") ?? [];
  if (!header || !signature) return false;
  try {
    const jws = { protected: header, payload: signedBytes(envelope).toString("base64url"), signature };
    await flattenedVerify(jws, { kty: "OKP", crv: "Ed25519", x: signingKey }, { algorithms: [ALGORITHM] });
    return true;
  } catch {
    return false;
  }
}
