// What proves a From line.

import { generateKeyPairSync } from "node:crypto";
import { dkimSign } from "mailauth/lib/dkim/sign.js";
import { expect, onTestFinished, test, vi } from "vitest";
import { hasAlignedDkim, hasAlignedVerdict } from "../src/channel/mail/parse/authenticate.js";
import { parseMail } from "../src/channel/mail/parse/parse.js";
import { hostWithTask, mail, pretty, RESULT, RESULT_SUBJECT, TASK_ID } from "./support/letters.js";
import { plainPeer, postOffice } from "./support/post.js";

const { publicKey, privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
const RECORD = `v=DKIM1; k=rsa; p=${publicKey.export({ type: "spki", format: "der" }).toString("base64")}`;
const resolver = async (name) => (name.startsWith("down.") ? Promise.reject(new Error("timeout")) : [[RECORD]]);

async function signed(raw, { headerList, ...more } = {}) {
  const key = privateKey.export({ type: "pkcs8", format: "pem" });
  const { signatures } = await dkimSign(raw, {
    headerList,
    // Left to itself, the library reads the clock twice, and may sign another second than it writes.
    signTime: new Date(),
    signatureData: [{ signingDomain: "guest.test", selector: "s", privateKey: key, ...more }],
  });
  return Buffer.concat([Buffer.from(signatures), raw]);
}

const RAW = mail(pretty(RESULT));
const edited = async (from, to, options) => Buffer.from((await signed(RAW, options)).toString().replace(from, to));

/** A signed mail about something else, with `lines` put in above its subject. */
async function reused(...lines) {
  const genuine = (await signed(mail("See you on Friday.", { subject: "Dinner" }))).toString();
  return Buffer.from(genuine.replace("Subject: Dinner", [...lines, "Subject: Dinner"].join("\r\n")));
}

test.each([
  ["an aligned signature", () => signed(RAW), "dkim"],
  ["one of a subdomain", () => signed(RAW, { signingDomain: "mail.guest.test" }), "dkim"],
  ["none", () => RAW, "address"],
  ["one of another domain", () => signed(RAW, { signingDomain: "other.test" }), "address"],
  ["an altered body", () => edited("ready", "false"), "address"],
  ["a signature over part of the body", () => signed(RAW, { maxBodyLength: 10 }), "address"],
  ["one that leaves out the subject", () => signed(RAW, { headerList: "from:to" }), "address"],
  ["one that leaves out Content-Type", () => signed(RAW, { headerList: "from:to:subject" }), "address"],
  ["one that leaves out To", () => signed(RAW, { headerList: "from:subject:content-type" }), "address"],
  [
    "one whose unsigned Content-Type was removed",
    () => edited(/^Content-Type:.*\r\n/m, "", { headerList: "from:to:subject" }),
    "address",
  ],
  ["an encoding added to a signed mail", () => edited(/^/, "Content-Transfer-Encoding: 8bit\r\n"), "address"],
  ["a disposition added to a signed mail", () => edited(/^/, "Content-Disposition: attachment\r\n"), "address"],
  ["a second To above the signed one", () => edited(/^/, "To: other@example.test\r\n"), "address"],
  ["a header that decides nothing, added", () => edited(/^/, "X-Spam: no\r\n"), "dkim"],
  [
    "a full signature of another domain beside a partial one of From's",
    async () => signed(await signed(RAW, { headerList: "from:subject" }), { signingDomain: "other.test" }),
    "address",
  ],
  ["a full signature beside a partial one", async () => signed(await signed(RAW, { headerList: "from" })), "dkim"],
  ["SHA-1", () => signed(RAW, { algorithm: "rsa-sha1" }), "address"],
  ["a second From above the signed one", () => edited(/^/, "From: guest@guest.test\r\n"), "address"],
  [
    "a body put among the headers",
    () => reused(`Subject: ${RESULT_SUBJECT}`, "Here it is", JSON.stringify(RESULT)),
    "address",
  ],
  [
    "a body after a line that only looks empty",
    () => edited("\r\n\r\n", "\r\nX-Note: a\r\n\r\r\n Unsigned words.\r\n\r\n"),
    "address",
  ],
  [
    "a second subject, told apart by a space",
    () => edited("\nSubject:", `\nSubject: ${RESULT_SUBJECT}\r\nSubject :`),
    "address",
  ],
  [
    "a domain that is From's only if read as a URL",
    () => signed(RAW, { signingDomain: "guest.test/.other.test" }),
    "address",
  ],
  ["a selector that ends the name early", () => signed(RAW, { selector: "s.other.test\0" }), "address"],
  ["a file that opens as an mbox does", () => edited(/^/, "From guest@guest.test Fri Aug  7 10:00:00 2026\n"), "dkim"],
  ["a key that DNS does not give", () => signed(RAW, { selector: "down" }), "address"],
  [
    "R27: a verdict in a file",
    () => mail(pretty(RESULT), { headers: ["Authentication-Results: mx.test; dmarc=pass header.from=guest.test"] }),
    "address",
  ],
])("R26: where DKIM is demanded, %s is shown as %s", async (_kind, write, proof) => {
  const { host, take } = await hostWithTask({ resolver });
  await host.node.config.set("mailAuthServer", "mx.test");
  await host.node.peers.set("guest", { requireDkim: true });
  expect(await take(await write())).toMatchObject({
    taskId: TASK_ID,
    outcome: proof === "dkim" ? "applied" : "needs_attention",
  });
  expect((await host.node.messages.list())[0].proof).toBe(proof);
});

test("R26: DKIM lets a friend's task in unasked, and from then on its From line alone counts for nothing", async () => {
  const [bob, carol] = [await postOffice().agent("Bob", { resolver, topup: 10 }), plainPeer()];
  const write = (type, id, payload) => {
    const { from, subject, body } = carol.letter(bob, type, id, payload);
    return mail(pretty(body), { from, subject });
  };
  const request = await signed(write("task_request", "t", { title: "Rivals" }), { signingDomain: "example.test" });
  expect(await bob.node.messages.import(request)).toMatchObject({ outcome: "needs_attention" });
  await bob.know(carol);
  expect([await bob.approvals(), await bob.node.peers.show("Carol")]).toMatchObject([[], { requireDkim: true }]);
  const id = await bob.delegate(carol);
  await bob.round();
  await bob.node.messages.import(write("task_result", id, { status: "completed", result: "Forged." }));
  expect([bob.jobs.length, await bob.approvals()]).toMatchObject([1, [{ kind: "unverified" }]]);
});

const SIGNING = "a=rsa-sha256; c=relaxed/relaxed; d=other.test; s=s; h=from; bh=AA==; b=AA==";
const arc = (results) => [
  "ARC-Seal: i=1; cv=none; a=rsa-sha256; d=other.test; s=s; b=AA==",
  `ARC-Message-Signature: i=1; ${SIGNING}`,
  `ARC-Authentication-Results: i=1; other.test;\r\n ${results}`,
];

test.each([
  [arc("spf=pass __proto__.planted=yes"), true],
  [[`DKIM-Signature: v=1; ${SIGNING}; l(ength)=99999`], false],
])(
  "checking a mail with the headers %j changes nothing in the process, and prints nothing",
  async (headers, passes) => {
    const log = vi.spyOn(console, "log").mockImplementation(() => {});
    onTestFinished(() => {
      log.mockRestore();
      delete Object.prototype.planted;
    });
    const raw = await edited(/^/, `${headers.join("\r\n")}\r\n`);
    const isAligned = await hasAlignedDkim(await parseMail(raw), raw, resolver, Date.now());
    expect([{}.planted, log.mock.calls, isAligned]).toEqual([undefined, [], passes]);
  },
);

const ours = (results) => `Authentication-Results: mx.test; ${results}`;

test.each([
  [[ours("dmarc=pass (p=none) header.from=guest.test")], true],
  [[ours("bimi=none"), "X-Spam: no", ours("spf=none;\r\n dkim=pass header.i=@guest.test")], true],
  [[ours('spf=pass smtp.mailfrom="bounce@guest.test"')], true],
  [[ours("dkim=pass header.d=other.test; spf=pass smtp.mailfrom=a@notguest.test")], false],
  [[ours("spf=pass smtp.mailfrom=guest.test"), ours("dmarc=fail header.from=guest.test")], false],
  [[ours("spf=fail (says; dkim=pass header.d=guest.test ) smtp.mailfrom=other.test")], false],
  [[ours('spf=fail smtp.mailfrom="; dkim=pass header.d=guest.test "@other.test')], false],
  [[ours("dkim=none"), "Received: from a.test", ours("dkim=pass header.d=guest.test")], false],
  [[ours("dkim=pass header.d=guest.test"), "Subject : Dinner"], false],
  [["Authentication-Results: other.test; dkim=none", ours("dkim=pass header.d=guest.test")], false],
])("R27: the verdict %j vouches for From: %s", async (headers, vouches) => {
  const parsed = await parseMail(mail("x", { headers }));
  expect([hasAlignedVerdict(parsed, "mx.test"), hasAlignedVerdict(parsed, "")]).toEqual([vouches, false]);
});

const unnamed = (result) =>
  `Authentication-Results: spf=${result} (sender IP is 192.0.2.1)\r\n smtp.mailfrom=guest.test; dkim=none (not signed)` +
  `\r\n header.d=none;dmarc=${result} action=none header.from=guest.test;compauth=${result} reason=100`;

test.each([
  ["mx.microsoft.com", ["Received: from a", unnamed("pass"), "Received: from b"], true],
  ["outlook.com", [unnamed("pass")], true],
  ["mx.microsoft.com", ["Authentication-Results: mx.microsoft.com 1; dmarc=pass header.from=guest.test"], true],
  ["mx.microsoft.com", [unnamed("fail")], false],
  ["mx.microsoft.com", [unnamed("none"), unnamed("pass")], false],
  ["mx.microsoft.com", ["Authentication-Results: mx.microsoft.com 1; spf=none", unnamed("pass")], false],
  ["mx.microsoft.com", [unnamed("pass").replaceAll("guest.test", "other.test")], false],
  ["mx.test", [unnamed("pass")], false],
  ["", [unnamed("pass")], false],
])("R27: for the server %j, Microsoft's verdict %j vouches for From: %s", async (serverId, headers, vouches) => {
  expect(hasAlignedVerdict(await parseMail(mail("x", { headers })), serverId)).toBe(vouches);
});

const [BY_DKIM, BY_DMARC] = ["dkim=pass header.d=guest.test", "dmarc=pass header.from=guest.test"];
const PARTIAL = { headerList: "from:to:subject" };

test.each([
  [BY_DKIM, {}, true],
  [BY_DKIM, PARTIAL, false],
  [BY_DKIM, { maxBodyLength: 10 }, false],
  [BY_DKIM, { algorithm: "rsa-sha1" }, false],
  [BY_DMARC, {}, true],
  [BY_DMARC, { ...PARTIAL, signingDomain: "mail.guest.test" }, false],
  [BY_DMARC, { ...PARTIAL, signingDomain: "other.test" }, true],
  [`${BY_DMARC}; spf=pass smtp.mailfrom=a@guest.test`, PARTIAL, true],
])("R27: the verdict %j on a mail that is signed with %j vouches for it: %s", async (results, options, vouches) => {
  const raw = Buffer.concat([Buffer.from(`${ours(results)}\r\n`), await signed(RAW, options)]);
  expect(hasAlignedVerdict(await parseMail(raw), "mx.test")).toBe(vouches);
});

test("R26: a mail that is kept for mending shows whether DKIM proved it", async () => {
  const { host, take } = await hostWithTask({ resolver });
  for (const raw of [await signed(mail("One.")), mail("Two.")]) await take(raw);
  expect((await host.node.messages.list({ unreadable: true })).map(({ proof }) => proof)).toEqual(["address", "dkim"]);
});
