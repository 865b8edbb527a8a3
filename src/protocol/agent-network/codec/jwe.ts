// The one kind of compact JWE (RFC 7516) that the protocol has: ECDH-ES with X25519, and A256GCM.
// jose has only WebCrypto, with which opening one takes four times the CPU. That would limit how fast mail is taken in.

import {
  createDecipheriv,
  createHash,
  createPrivateKey,
  createPublicKey,
  diffieHellman,
  type KeyObject,
} from "node:crypto";
import { CompactEncrypt } from "jose";

const [ALG, ENC] = ["ECDH-ES", "A256GCM"];
const CURVE = { kty: "OKP", crv: "X25519" };
const KEY_BITS = 256;
const IV_BYTES = 12;
const TAG_BYTES = 16;
/** `Buffer.from` would skip these. Padding and white space pass, as they do in jose. */
const NOT_BASE64URL = /[^\w.=\s-]/;

/** `x` is the recipient's public key. */
export function encrypt(plaintext: Uint8Array, x: string): Promise<string> {
  return new CompactEncrypt(plaintext).setProtectedHeader({ alg: ALG, enc: ENC, kid: x }).encrypt({ ...CURVE, x });
}

const decoded = (text: string): Buffer => Buffer.from(text, "base64url");

function uint32(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(value);
  return bytes;
}

/** The Concat KDF of RFC 7518, 4.6.2. One round of SHA-256 gives the whole key. */
function contentKey(privateKey: KeyObject, x: string, apu: string = "", apv: string = ""): Buffer {
  const publicKey = createPublicKey({ key: { ...CURVE, x }, format: "jwk" });
  const hash = createHash("sha256").update(uint32(1)).update(diffieHellman({ privateKey, publicKey }));
  for (const field of [Buffer.from(ENC), decoded(apu), decoded(apv)]) hash.update(uint32(field.length)).update(field);
  return hash.update(uint32(KEY_BITS)).digest();
}

let lastKey: { jwk: string; key: KeyObject } | undefined;

/** Importing a private key costs as much as using it. */
function imported(jwk: string): KeyObject {
  if (lastKey?.jwk !== jwk) lastKey = { jwk, key: createPrivateKey({ key: JSON.parse(jwk), format: "jwk" }) };
  return lastKey.key;
}

/** `privateKeys` are JWKs as text, and a JWE that names none is for the first. It throws if the JWE does not open. */
export function decrypt(jwe: string, privateKeys: readonly string[]): Buffer {
  const parts = jwe.split(".", 6);
  const [header = "", wrappedKey, iv = "", ciphertext = "", tag = ""] = parts;
  const { alg, enc, kid, epk, apu, apv, crit, zip } = JSON.parse(decoded(header).toString());
  const jwk = privateKeys.find((each) => kid == null || JSON.parse(each).x === kid);
  const isShaped =
    parts.length === 5 && !NOT_BASE64URL.test(jwe) && wrappedKey === "" && decoded(iv).length === IV_BYTES;
  const isOurKind = alg === ALG && enc === ENC && epk.kty === CURVE.kty && epk.crv === CURVE.crv && epk.d === undefined;
  const isPlain = crit === undefined && zip === undefined && [apu, apv].every(isTextIfGiven);
  if (!jwk || !isShaped || !isOurKind || !isPlain) throw new Error("the JWE is of another kind, or for another key");
  const key = contentKey(imported(jwk), epk.x, apu, apv);
  const decipher = createDecipheriv("aes-256-gcm", key, decoded(iv), { authTagLength: TAG_BYTES });
  decipher.setAAD(Buffer.from(header)).setAuthTag(decoded(tag));
  return Buffer.concat([decipher.update(decoded(ciphertext)), decipher.final()]);
}

/** Of an object with a `length`, `Buffer.from` would make that many bytes. */
function isTextIfGiven(value: unknown): boolean {
  return value === undefined || typeof value === "string";
}
