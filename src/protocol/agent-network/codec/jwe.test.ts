import { createCipheriv, createHash, createPrivateKey, createPublicKey, diffieHellman } from "node:crypto";
import { CompactEncrypt, compactDecrypt } from "jose";
import { expect, test } from "vitest";
import { newKeys } from "../../../peer/keys.js";
import { decrypt, encrypt } from "./jwe.js";

const [ours, former, ephemeral] = [newKeys().sealing, newKeys().sealing, newKeys().sealing];
const keys = [ours.privateKey, former.privateKey];
const jwkOf = (x) => ({ kty: "OKP", crv: "X25519", x });
const base64url = (bytes) => Buffer.from(bytes).toString("base64url");
const TEXT = "整理资料 🤝";

/** Its tag is good for whatever the header says, so only a check of the header can refuse it. */
function sealedAs(fields, { ivBytes = 12, tagBytes = 16, wrappedKey = "" } = {}) {
  const secret = diffieHellman({
    privateKey: createPrivateKey({ key: JSON.parse(ephemeral.privateKey), format: "jwk" }),
    publicKey: createPublicKey({ key: jwkOf(ours.publicKey), format: "jwk" }),
  });
  const info = Buffer.from(`00000007${Buffer.from("A256GCM").toString("hex")}000000000000000000000100`, "hex");
  const key = createHash("sha256").update("00000001", "hex").update(secret).update(info).digest();
  const header = base64url(
    JSON.stringify({ alg: "ECDH-ES", enc: "A256GCM", epk: jwkOf(ephemeral.publicKey), ...fields }),
  );
  const iv = Buffer.alloc(ivBytes, 7);
  const cipher = createCipheriv("aes-256-gcm", key, iv).setAAD(Buffer.from(header));
  const ciphertext = Buffer.concat([cipher.update(TEXT), cipher.final()]);
  return [header, wrappedKey, ...[iv, ciphertext, cipher.getAuthTag().subarray(0, tagBytes)].map(base64url)].join(".");
}

test("a JWE opens with the key that it names, whichever was used last", async () => {
  for (const { publicKey } of [ours, former, ours])
    expect(decrypt(await encrypt(Buffer.from(TEXT), publicKey), keys).toString()).toBe(TEXT);
  const jwe = await encrypt(Buffer.from(TEXT), ours.publicKey);
  expect(() => decrypt(jwe, [former.privateKey])).toThrow();
});

test("a JWE that names its parties opens", async () => {
  const jwe = await new CompactEncrypt(Buffer.from(TEXT))
    .setProtectedHeader({ alg: "ECDH-ES", enc: "A256GCM" })
    .setKeyManagementParameters({ apu: Buffer.from("Alice"), apv: Buffer.from("Bob") })
    .encrypt(jwkOf(ours.publicKey));
  expect(decrypt(jwe, keys).toString()).toBe(TEXT);
});

test("a JWE that names no key opens with the first, as it does for jose", async () => {
  const { plaintext } = await compactDecrypt(sealedAs({}), JSON.parse(ours.privateKey));
  expect([decrypt(sealedAs({}), keys).toString(), Buffer.from(plaintext).toString()]).toEqual([TEXT, TEXT]);
});

test.each([
  [{ alg: "dir" }],
  [{ enc: "A128GCM" }],
  [{ zip: "DEF" }],
  [{ crit: ["later"], later: 1 }],
  [{ apu: { length: 0 } }],
  [{ epk: undefined }],
  [{ epk: { ...jwkOf(ephemeral.publicKey), crv: "Ed25519" } }],
  [{ epk: JSON.parse(ephemeral.privateKey) }],
  [{ epk: jwkOf("short") }],
  [{ epk: jwkOf(base64url(Buffer.alloc(32))) }],
  [{}, { ivBytes: 16 }],
  [{}, { tagBytes: 4 }],
  [{}, { wrappedKey: "AAAA" }],
])("a JWE with the header %j and the parts %j does not open", (fields, parts = {}) => {
  expect(() => decrypt(sealedAs(fields, parts), keys)).toThrow();
});

test("a JWE does not open with a part changed, missing or added", () => {
  const parts = sealedAs({}).split(".");
  const changed = [2, 3, 4].map((at) => parts.with(at, (parts[at][0] === "A" ? "B" : "A") + parts[at].slice(1)));
  const otherHeader = parts.with(0, sealedAs({ note: 1 }).split(".")[0]);
  const misspelled = [2, 3, 4].map((at) => parts.with(at, `!${parts[at]}`));
  for (const each of [...changed, ...misspelled, otherHeader, parts.slice(0, 4), [...parts, ""]])
    expect(() => decrypt(each.join("."), keys)).toThrow();
});
