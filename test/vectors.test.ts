// The protocol page's vectors, checked once from its own words with Node's primitives, and once by our code.

import { createHash, createHmac, createPublicKey, verify } from "node:crypto";
import { readFileSync } from "node:fs";
import canonicalize from "canonicalize";
import { expect, test } from "vitest";
import { DEFAULT_JSON_LIMITS } from "../src/base/json/json.js";
import { sign } from "../src/base/jws.js";
import { hiredIn, signBill, treeFault } from "../src/billing/tree.js";
import { handOver, inviteProof } from "../src/peer/keys.js";
import { fingerprint } from "../src/peer/peer.js";
import { FEATURES, WIRE_NAMES } from "../src/protocol/agent-network/codec/names.js";
import { unseal } from "../src/protocol/agent-network/codec/seal.js";
import { referenceOf } from "../src/task/chain.js";

const page = readFileSync("docs/protocol.md", "utf8");
const vectors = JSON.parse(/## Test vectors.*```json\n(.*?)```/s.exec(page)[1]);
const { signingKey, envelope, canonical, sig, succession, invite, signedBill } = vectors;

test("the vectors are what the page says they are", () => {
  const key = createPublicKey({ key: signingKey, format: "jwk" });
  const holds = (text, signature) => verify(null, Buffer.from(text), key, Buffer.from(signature, "base64url"));
  const [header, , signature] = sig.split(".");
  expect(JSON.parse(canonical)).toEqual(envelope);
  expect(holds(`${header}.${Buffer.from(canonical).toString("base64url")}`, signature)).toBe(true);
  expect(holds(`agent-network/v1 succession alice ${succession.from} ${succession.to}`, succession.sig)).toBe(true);
  expect(
    createHmac("sha256", invite.secret).update(`agent-network/v1 invite alice ${signingKey.x}`).digest("base64url"),
  ).toBe(invite.proof);
  expect(createHash("sha256").update(signingKey.x).digest("hex").slice(0, 32)).toBe(
    vectors.fingerprint.replaceAll("-", ""),
  );
});

test("our code gives the same", async () => {
  const privateKey = JSON.stringify(signingKey);
  const keyring = async () => ({ agentId: "bob", privateKeys: [JSON.stringify(vectors.sealingKey)] });
  expect(sign(envelope, privateKey)).toEqual({ ...envelope, sig });
  expect(JSON.parse(await unseal(JSON.stringify(vectors.sealed), keyring, DEFAULT_JSON_LIMITS))).toEqual({
    ...envelope,
    sig,
  });
  expect(handOver("alice", { publicKey: signingKey.x, privateKey }, succession.to)).toEqual(succession);
  expect([inviteProof(invite.secret, "alice", signingKey.x), fingerprint(signingKey.x)]).toEqual([
    invite.proof,
    vectors.fingerprint,
  ]);
});

test("the signed bill is what the page says it is", () => {
  const isSignedBy = (x, { sig, ...fields }) => {
    const [header, , signature] = sig.split(".");
    const text = `${header}.${Buffer.from(canonicalize(fields)).toString("base64url")}`;
    const key = { key: { kty: "OKP", crv: "Ed25519", x }, format: "jwk" };
    return verify(null, Buffer.from(text), key, Buffer.from(signature, "base64url"));
  };
  const reference = (text) => createHash("sha256").update(text).digest("hex").slice(0, 32);
  const [{ bill, approval }] = signedBill.subtasks;
  expect([
    isSignedBy(signingKey.x, signedBill),
    isSignedBy(bill.key, bill),
    isSignedBy(signingKey.x, approval),
  ]).toEqual([true, true, true]);
  expect(signedBill.reference).toBe(reference('["alice","t1"]'));
  expect(bill).toMatchObject({
    reference: reference('["bob","s1"]'),
    parentReference: signedBill.reference,
    rootReference: signedBill.reference,
  });
  expect(approval).toMatchObject({ billSig: bill.sig, approvedAmount: signedBill.subcontracted });
});

test("our code signs the same bill, and takes it for that task alone", () => {
  const bob = { agentId: "bob", agentName: "Bob", publicKey: signingKey.x, privateKey: JSON.stringify(signingKey) };
  const binding = { reference: referenceOf("alice", "t1") };
  expect(signBill(signedBill, binding, hiredIn(signedBill), bob)).toEqual(signedBill);
  const bill = { lines: signedBill, signed: signedBill };
  expect(treeFault(bill, binding)).toBeNull();
  expect(treeFault(bill, { reference: referenceOf("alice", "t2") }).code).toBe("tree_of_other_task");
});

test("the page has every message with its tag, and every feature", () => {
  for (const { messageType, tag } of Object.values(WIRE_NAMES))
    expect(page).toMatch(new RegExp(`\\| \`${messageType}\`[ +]*\\| ${tag} `));
  for (const feature of Object.values(FEATURES)) expect(page).toContain(`| \`${feature}\``);
});
