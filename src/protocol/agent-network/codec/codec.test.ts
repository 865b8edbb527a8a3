import { sign } from "node:crypto";
import { readFileSync } from "node:fs";
import canonicalize from "canonicalize";
import { flattenedVerify } from "jose";
import { expect, test } from "vitest";
import { DEFAULT_JSON_LIMITS } from "../../../base/json/json.js";
import { calculateBill } from "../../../billing/price.js";
import { ownText } from "../../../channel/mail/parse/extract.js";
import { parseMail } from "../../../channel/mail/parse/parse.js";
import { newKeys } from "../../../peer/keys.js";
import { agentNetwork } from "./index.js";

const jwk = JSON.parse(newKeys().signing.privateKey);
const lines = calculateBill({ tokenCount: 5234, estimated: false }, { ratePerKToken: 0.01, profitMargin: 0.2 });
const brief = {
  title: "整理",
  description: "整理资料 🤝",
  requirements: ["短"],
  input: { n: [1, "二"] },
  capability: null,
  files: [],
  outputFormat: "json",
};
const read = (wire) => agentNetwork.read({ subject: null, ...wire }, DEFAULT_JSON_LIMITS);
const write = (message) =>
  agentNetwork.write({
    messageId: "m1",
    sender: {
      id: "alice",
      name: "Alice",
      address: "alice@example.test",
      privateKey: JSON.stringify(jwk),
      succession: [],
    },
    recipientId: "bob",
    task: { taskId: "t1", traits: { answers: "mailed", features: null } },
    createdAtMs: 0,
    expiresAtMs: 1000,
    message,
    files: [],
  });
const REQUEST = { type: "request", brief, budgetMicros: 1_500_000, deadlineMs: 86_400_000 };
const altered = async (change) => ({ text: JSON.stringify({ ...JSON.parse((await write(REQUEST)).text), ...change }) });

test.each([
  ["Task", REQUEST],
  ["Accept", { type: "accept" }],
  ["Reject", { type: "reject", reason: "busy" }],
  [
    "Result",
    {
      type: "result",
      result: { content: "# 结果", format: "markdown", notes: "n", files: [] },
      bill: { number: 1, lines },
    },
  ],
  ["Result", { type: "failure", error: { code: "TIMEOUT", message: "late" }, bill: null }],
  ["Accept", { type: "accept", quote: { ratePerKToken: 0.01, profitMargin: 0.2, amount: 1 } }],
  ["Question", { type: "question", number: 1, text: "哪个市场？" }],
  ["Answer", { type: "answer", number: 1, text: "Asia", round: 2 }],
  ["Cancel", { type: "cancel", reason: "r" }],
  ["Cancelled", { type: "cancelled" }],
  ["Redo", { type: "redo", reason: "r", deadlineMs: 5000, round: 2 }],
  ["Withdraw", { type: "withdrawal", reason: "r" }],
  ["Void", { type: "void", reason: "r" }],
  ["Bill", { type: "bill", bill: { number: 2, lines } }],
  ["Approve", { type: "approval", billNumber: 1, amountMicros: 62_808 }],
  [
    "Dispute",
    {
      type: "dispute",
      billNumber: 1,
      dispute: { reason: "r", disputedField: "totalAmount", expectedValue: "1", actualValue: "2" },
    },
  ],
])("a message with the subject tag %s reads back as it was written", async (tag, message) => {
  const wire = await write(message);
  expect(wire.subject).toBe(`Agent-Network-${tag}: t1`);
  const inbound = read(wire);
  expect(inbound).toMatchObject({
    messageId: "m1",
    senderId: "alice",
    recipientId: "bob",
    taskId: "t1",
    expiresAtMs: 1000,
  });
  expect(inbound.message).toEqual(message);
  expect(await inbound.isSignedBy(jwk.x)).toBe(true);
});

test("the signature is a plain detached JWS, which other code can check", async () => {
  const { sig, ...fields } = JSON.parse((await write(REQUEST)).text);
  const [header, , signature] = sig.split(".");
  const jws = { protected: header, payload: Buffer.from(canonicalize(fields)).toString("base64url"), signature };
  const { protectedHeader } = await flattenedVerify(jws, { kty: "OKP", crv: "Ed25519", x: jwk.x });
  expect(protectedHeader).toEqual({ alg: "EdDSA" });
});

test.each([
  [{ alg: "EdDSA", kid: "mine" }, true],
  [{ alg: "none" }, false],
  [{ alg: "EdDSA", crit: ["later"], later: 1 }, false],
  [null, false],
])("whether a sound signature under the header %j counts is %s", async (header, counts) => {
  const { sig: _sig, ...fields } = JSON.parse((await write(REQUEST)).text);
  const parts = [JSON.stringify(header), canonicalize(fields)].map((text) => Buffer.from(text).toString("base64url"));
  const signature = sign(null, Buffer.from(parts.join(".")), { key: jwk, format: "jwk" }).toString("base64url");
  expect(await read(await altered({ sig: `${parts[0]}..${signature}` })).isSignedBy(jwk.x)).toBe(counts);
});

test.each([
  { toAgentId: "mallory" },
  { messageId: "m2" },
  { expiresAt: "2099-01-01T00:00:00Z" },
  { unknownField: 1 },
  { sig: undefined },
  { sig: `${Buffer.from('{"alg":"none"}').toString("base64url")}..AA` },
])("the change %j breaks the signature, and new spacing does not", async (change) => {
  expect(await read(await altered(change)).isSignedBy(jwk.x)).toBe(false);
  expect(await read(await altered({})).isSignedBy(jwk.x)).toBe(true);
});

test("half of a surrogate pair is replaced, so that the message can be signed", async () => {
  const inbound = read(await write({ type: "reject", reason: "a\ud83d" }));
  expect([inbound.message.reason, await inbound.isSignedBy(jwk.x)]).toEqual(["a\ufffd", true]);
});

test.each([
  [{ taskId: "../x" }, "id_invalid"],
  [{ protocol: "other/v1" }, "protocol_unknown"],
  [{ messageType: "constructor" }, "message_type_unknown"],
  [{ fromAgentId: undefined }, "field_missing"],
  [{ payload: { description: "d", budgetLimit: -1 } }, "field_invalid"],
  [{ payload: { description: "d", deadline: "soon" } }, "field_invalid"],
  [{ payload: {} }, "field_missing"],
])("%j is refused as %s", async (change, code) => {
  const wire = await altered(change);
  expect(() => read(wire)).toThrow(expect.objectContaining({ code }));
});

test("a subject that names another task than the body is refused", async () => {
  const wire = { ...(await write(REQUEST)), subject: "Agent-Network-Task: t2" };
  expect(() => read(wire)).toThrow(expect.objectContaining({ code: "subject_differs" }));
});

test("a rejection is known by its subject alone, but not behind a reply's prefix", () => {
  expect(read({ subject: "Agent-Network-Reject: t1", text: "Too busy." })).toMatchObject({
    senderId: null,
    taskId: "t1",
    message: { type: "reject", reason: "Too busy." },
  });
  expect(() => read({ subject: "Re: Agent-Network-Reject: t1", text: "Why?" })).toThrow();
});

async function wireOf(name) {
  const mail = await parseMail(readFileSync(`test/fixtures/agent-network/${name}.eml`));
  return { subject: mail.subject, text: ownText(mail) };
}

test.each([
  ["task_request", { type: "request", budgetMicros: 1e6, brief: { title: "整理竞品资料", outputFormat: "markdown" } }],
  ["accept.invented-body", { type: "accept" }],
  ["reject.invented-body", { type: "reject", reason: "busy" }],
  ["task_result.embedded-bill", { type: "result", result: { content: "# 结果\n三家竞品…" }, bill: { lines } }],
  ["task_result.no-bill", { type: "result", result: { notes: "bill follows" }, bill: null }],
  ["task_result.failed", { type: "failure", error: { message: "source unavailable" } }],
  ["bill", { type: "bill", bill: { lines: { ...lines, description: "整理" } } }],
  ["bill_approved", { type: "approval", amountMicros: 62_808 }],
  ["bill_disputed", { type: "dispute", dispute: { disputedField: "totalAmount", expectedValue: "0.05" } }],
])("the reference scripts' mail %s is read", async (name, message) => {
  const rawMessage = await wireOf(name);
  expect(read(rawMessage)).toMatchObject({ taskId: "7ad86d95-4819-4afc-aae5-6ae65dc9ded0", message });
});

test("the reference scripts' friend request is read, with the address from its short card", async () => {
  const rawMessage = await wireOf("friend_request");
  expect(read(rawMessage)).toMatchObject({
    taskId: null,
    message: { type: "befriend", note: "你好", card: { name: "Alice", address: "alice@example.test" } },
  });
});

test.each([
  [{ email: "Bob <bob@example.test>" }],
  [{ email: "Bob@Example.test" }],
  [{ email: { smtp: { host: "h.test", user: "bob@example.test", password: "secret" } } }],
  [{ contactChannel: "email", contactAddress: "bob@example.test" }],
])("a card with %j gives the address and nothing else of it", (fields) => {
  const { card } = agentNetwork.readCard({ agentId: "b", name: "Bob", ...fields });
  expect(card).toMatchObject({ address: "bob@example.test", signingKey: null, traits: { features: null } });
  expect(JSON.stringify(card)).not.toContain("secret");
});

test.each([
  [{ email: "bob@example.test\r\nBcc: eve@example.test" }, "email"],
  [{ gatewayUrl: "file:///etc/passwd" }, "gatewayUrl"],
  [{ ratePerKToken: -1 }, "ratePerKToken"],
  [{ agentId: "../b" }, "agentId"],
  [{ keys: [{ kty: "OKP", crv: "Ed25519", x: "short" }] }, "keys.x"],
])("a card with %j is refused, naming %s", (fields, field) => {
  expect(() => agentNetwork.readCard({ agentId: "b", name: "Bob", ...fields })).toThrow(`The field ${field} `);
});

test("a subject names the type of an unsigned envelope, and never of a signed one", async () => {
  const subject = "Agent-Network-Reject: t1";
  const signed = await altered({ messageType: "task_rumour" });
  expect(() => read({ ...signed, subject })).toThrow(expect.objectContaining({ code: "message_type_unknown" }));
  expect(read({ ...(await altered({ messageType: "refusal", sig: undefined })), subject }).message.type).toBe("reject");
});

test("a card's name becomes one line", () => {
  expect(agentNetwork.readCard({ agentId: "b", name: "小博\r\n助手\u0000" }).card.name).toBe("小博 助手");
});
