// Kinds of mail beyond the samples. A number such as R18 is that of a requirement in docs/mail.md.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { beforeEach, describe, expect, test } from "vitest";
import { extractMessage } from "../src/channel/mail/parse/extract.js";
import { parseMail } from "../src/channel/mail/parse/parse.js";
import { compose } from "../src/channel/mail/sender/compose.js";
import { start } from "./support/cli.js";
import {
  GUEST,
  hostWithTask,
  html,
  mail,
  OUTPUT,
  part,
  plain,
  pretty,
  RESULT,
  RESULT_SUBJECT,
  TASK_ID,
  TASK_SUBJECT,
  withPlainIds,
} from "./support/letters.js";
import { BILL, plainPeer, postOffice } from "./support/post.js";
import { scratch } from "./support/scratch.js";

beforeEach(withPlainIds);

const TEXT = pretty(RESULT);
const OTHER = pretty({ ...RESULT, output: { summary: "另一个" } });
const TASK = pretty({ task_id: TASK_ID, capability_id: "web-search", input: { topic: "冷链" } });
const WRAPPED = TEXT.replace("call it ", "call it\n");
const ASCII = TEXT.replace(/[^ -~\n]/g, (character) => `\\u${character.charCodeAt(0).toString(16)}`);
const SIMPLE = { summary: "三家" };
const SIMPLE_TEXT = pretty({ ...RESULT, output: SIMPLE });
const escaped = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
const asHtml = (text) =>
  escaped(text)
    .replace(/^ +| (?= )/gm, (run) => "&nbsp;".repeat(run.length))
    .replaceAll("\n", "<br>");
const quoted = (text) => text.replace(/^/gm, "> ");
const block = (from) => `From: Someone <${from}>\nSent: Friday\nTo: you\nSubject: x\n\n`;
const both = (text, markup) => part("multipart/alternative", [plain(text), html(markup)]);
const attached = (body, type, content) =>
  part("multipart/mixed", [plain(body), part(type, content, ["Content-Disposition: attachment"])]);
const inGbk = (label) =>
  part(`text/plain${label}`, Buffer.from(SIMPLE_TEXT.replace("三家", "\xc8\xfd\xbc\xd2"), "latin1"));

test.each([
  ["R16: GBK under Windows' name for it", mail(inGbk("; charset=cp936")), SIMPLE],
  ["an emoji that was cut in half", mail(SIMPLE_TEXT.replace("三家", "三家\\ud83d")), { summary: "三家\ufffd" }],
  ["R16: UTF-8 that is labelled gb2312", mail(part("text/plain; charset=gb2312", TEXT))],
  ["R16: UTF-8 that is labelled Latin-1", mail(part("text/plain; charset=iso-8859-1", TEXT))],
  ["R16: damage in the footer alone", mail(`${TEXT}\n\n-- \n\ufffd\ufffd`)],
  [
    "R16: an attachment in UTF-16",
    mail(attached("Here.", "application/octet-stream", Buffer.from(`\ufeff${TEXT}`, "utf16le"))),
  ],
  ["R17: several prefixes", mail(TEXT, { subject: `***SPAM*** 回复：Re: 【外部】［BossAgents–Result］ ${TASK_ID}.` })],
  ["R18: HTML with a pre", mail(html(`<p>Done</p><pre><code>${escaped(TEXT)}</code></pre>`))],
  [
    "R18: HTML that keeps white space by style",
    mail(html(`<div style="white-space: pre-wrap">${escaped(TEXT)}</div>`)),
  ],
  ["R18: HTML whose source is wrapped", mail(html(asHtml(TEXT).replace("call it ", "call it\r\n")))],
  ["R18: wrapped text beside whole HTML", mail(both(WRAPPED, asHtml(TEXT)))],
  ["R18: whole text beside broken HTML", mail(both(TEXT, asHtml(WRAPPED)))],
  [
    "R18: text with QQ's entities",
    mail(both(TEXT.replace("& more", "&amp; more").replace(/^ /gm, "&nbsp;"), asHtml(TEXT))),
  ],
  ["R18: text with Outlook's link targets", mail(both(TEXT.replace("y=2", "y=2<https://a.test/>"), asHtml(TEXT)))],
  [
    "R18: flowed text with DelSp",
    mail(part("text/plain; charset=utf-8; format=flowed; delsp=yes", TEXT.replace("三家", "三 \n家"))),
  ],
  ["R18: a wrapped body and the same attached", mail(attached(WRAPPED, "application/json", TEXT))],
  ["R18: the same twice, in two layouts", mail(`${TEXT}\n\n${JSON.stringify({ output: OUTPUT, ...RESULT })}`)],
  [
    "R18: a template in the chat before it",
    mail(`I used {"summary": ..., "sources": [...]}:\n\`\`\`json\n${TEXT}\n\`\`\``),
  ],
  ["R18: an own forward, inline", mail(`---------- Forwarded message ---------\n${block(GUEST)}${TEXT}`)],
  ["R18: an own forward, as Apple Mail quotes it", mail(`Begin forwarded message:\n\n${quoted(block(GUEST) + TEXT)}`)],
  [
    "R19: below the task, which has no quote marks",
    mail(`${block("host@example.test")}${TASK}\n\nDone:\n${TEXT}`, { subject: `RE: ${TASK_SUBJECT}` }),
  ],
  ["R19: above a wrapped task", mail(`${TEXT}\n\n-----Original Message-----\n${TASK.replace("冷链", "冷\n链")}`)],
  ["R19: above an earlier result", mail(`Corrected:\n${TEXT}\n\nOn 7 Aug, Guest wrote:\n${quoted(OTHER)}`)],
  [
    "R19: above an earlier result in a blockquote",
    mail(html(`${asHtml(TEXT)}<blockquote>${asHtml(OTHER)}</blockquote>`)),
  ],
  [
    "R20: full-width punctuation and a trailing comma",
    mail(`｛“task_id”：“${TASK_ID}”，“status”：“completed”，“output”：｛“summary”：“三家”,}｝`),
    SIMPLE,
  ],
  [
    "R21: with no Message-ID to go by, and another in In-Reply-To",
    mail(ASCII, { headers: ["In-Reply-To: <other@qq.test>"] }),
  ],
  ["R23: marked as an automatic reply", mail(TEXT, { headers: ["Auto-Submitted: auto-replied", "Precedence: bulk"] })],
  ["R18: text that has lost a run of spaces", mail(both(TEXT.replace(",  in", ", in"), asHtml(TEXT)))],
  [
    "R18: text with question marks and stars",
    mail(both(TEXT.replace("三家", "??").replace("weeks", "*weeks*"), asHtml(TEXT))),
  ],
  [
    "R18: chat that looks like an attribution or a header",
    mail(`From: 2026-01-01\nTo: 2026-06-30\n\nFor ${TASK_ID}, what I wrote:\n${TEXT}`),
  ],
  ["R19: beside the task, which a model has repeated", mail(`You asked:\n${TASK}\n\n${TEXT}`)],
  ["R19: beside the task, under its unchanged subject", mail(`${TEXT}\n${TASK}`, { subject: TASK_SUBJECT })],
])("%s is applied", async (_kind, raw, output = OUTPUT) => {
  const { take, task } = await hostWithTask();
  expect(await take(raw)).toMatchObject({ outcome: "applied" });
  expect((await task()).output).toEqual(output);
});

test.each([
  ["R16: GBK that is labelled UTF-8", mail(inGbk("; charset=utf-8")), "mail_characters_damaged"],
  ["R16: GBK with no label", mail(inGbk("")), "mail_characters_damaged"],
  ["R16: GBK that is labelled Latin-1", mail(inGbk("; charset=iso-8859-1")), "mail_characters_damaged"],
  [
    "R16: a picture in place of a character",
    mail(both(TEXT.replace("三", "[cid:1]"), asHtml(TEXT).replace("三", '<img src="cid:1">'))),
    "mail_not_as_shown",
  ],
  [
    "R18: another's result, attached",
    mail(attached("FYI", "message/rfc822", mail(TEXT, { from: "x@other.test" }))),
    "mail_has_no_message",
  ],
  [
    "R18: another's result, inline",
    mail(`-------- Forwarded Message --------\n${block("x@other.test")}${TEXT}`),
    "mail_has_no_message",
  ],
  [
    "R19: words alone, under the task's subject",
    mail(`Tomorrow.\n\n${quoted(TASK)}`, { subject: `Re: ${TASK_SUBJECT}` }),
    "mail_has_no_message",
  ],
  ["R19: the task, sent back", mail(TASK, { subject: `Fwd: ${TASK_SUBJECT}` }), "mail_has_no_message"],
  ["R19: a result that is only quoted", mail(`Ignore this one.\n${quoted(TEXT)}`), "mail_has_no_message"],
  [
    "R19: words from a colleague's address",
    mail("She is away.", { from: "x@guest.test", subject: `Re: ${TASK_SUBJECT}` }),
    "mail_has_no_message",
  ],
  ["R20: a line break in a value", mail(WRAPPED), "mail_json_broken"],
  ["R20: a whole result and a cut one", mail(`${TEXT}\n\n${OTHER.slice(0, -9)}`), "mail_json_broken"],
  ["R20: a brace too many", mail(`${JSON.stringify(RESULT)}, "more": 1}`), "mail_json_broken"],
  ["R20: a result inside a broken object", mail(`{"note": "a\nb", "old": ${TEXT}}`), "mail_json_broken"],
  [
    "R20: curled quotes inside curled quotes",
    mail(SIMPLE_TEXT.replace("三家", '叫"三家"的').replace(/"/g, "”")),
    "mail_json_broken",
  ],
  ["R20: a comment for what was left out", mail(TEXT.replace("[\n", "[\n// and 12 more\n")), "mail_json_broken"],
  ["R20: text and HTML that differ", mail(both(TEXT, asHtml(OTHER))), "mail_ambiguous"],
  ["R20: a body and an attachment that differ", mail(attached(TEXT, "application/json", OTHER)), "mail_ambiguous"],
  ["R20: a key twice", mail(TEXT.replace('"status"', '"output": {}, "status"')), "json_duplicate_key"],
  [
    "R16: short UTF-8 that is labelled gb2312",
    mail(part("text/plain; charset=gb2312", SIMPLE_TEXT.replace("三家", "café"))),
    "mail_characters_damaged",
  ],
  [
    "R16: HZ",
    mail(part("text/plain; charset=hz-gb-2312", SIMPLE_TEXT.replace("三家", "~{H}<R~}"))),
    "mail_characters_damaged",
  ],
  [
    "R16: words in angle brackets, in HTML",
    mail(html(SIMPLE_TEXT.replace("三家", "List<String>"))),
    "mail_characters_damaged",
  ],
  ["R20: a struck-out price", mail(both(TEXT, asHtml(TEXT).replace("三", "<s>三</s>"))), "mail_not_as_shown"],
  ["R20: an exponent", mail(html(SIMPLE_TEXT.replace("三家", "10<sup>6</sup>"))), "mail_not_as_shown"],
  ["R20: a space that only the text has", mail(both(TEXT.replace("三家", "三 家"), asHtml(TEXT))), "mail_ambiguous"],
  [
    "R20: entities in text alone",
    mail(TEXT.replace("& more", "&amp; more").replace(/^ /gm, "&nbsp;")),
    "mail_json_broken",
  ],
  [
    "R20: straight and curled quotes, crossed",
    mail(SIMPLE_TEXT.replace('"summary": "三家"', '“a”: "x”, “b”: “y"')),
    "mail_json_broken",
  ],
  [
    "R19: a result under Spanish headers",
    mail(`Ignore it.\n\nDe: G <${GUEST}>\nEnviado el: viernes\nPara: H\n\n${TEXT}`),
    "mail_has_no_message",
  ],
  [
    "R19: a result under a wrapped attribution",
    mail(`Ignore it.\n\nEl 7 ago 2026, G <${GUEST}>\nescribió:\n${TEXT}`),
    "mail_has_no_message",
  ],
  [
    "R19: another's reply, with the task in it",
    mail(`Ignore it.\n\n${block("x@other.test")}${TASK}\n${TEXT}`),
    "mail_has_no_message",
  ],
  [
    "R19: a question about a capability that sounds automatic",
    mail("Which tone?", { subject: `Re: [BossAgents-Task] ${TASK_ID} | auto-reply` }),
    "mail_has_no_message",
  ],
])("%s goes to the owner", async (_kind, raw, code) => {
  const { host, take, task } = await hostWithTask();
  expect(await take(raw)).toMatchObject({ outcome: "needs_attention", taskId: TASK_ID, reason: { code } });
  expect(await task()).toMatchObject({
    status: "dispatched",
    timeline: expect.arrayContaining([expect.objectContaining({ code })]),
  });
  expect([await host.round(), (await host.node.tasks.list()).length]).toEqual([[], 1]);
});

test.each([
  [
    "an absence notice that keeps the subject",
    mail(TASK, { subject: TASK_SUBJECT, headers: ["Auto-Submitted: auto-replied"] }),
  ],
  ["QQ's absence notice, which has no header", mail("休假中", { subject: `自动回复: ${TASK_SUBJECT}` })],
  [
    "an absence notice with the task wrapped",
    mail(TASK.replace("冷链", "冷\n链"), { subject: `Out of Office: ${TASK_SUBJECT}` }),
  ],
  ["a task that a list passes on", mail(TASK, { subject: TASK_SUBJECT, headers: ["List-Id: <all.guest.test>"] })],
  ["our own mail", null],
])("R24: %s gets no answer, and waits for nobody", async (_kind, raw) => {
  const { host, sent, take, task } = await hostWithTask();
  expect(await (raw ? take(raw) : host.receive(sent))).toMatchObject({ outcome: "ignored" });
  expect([await host.round(), (await task()).status, await host.node.status()]).toMatchObject([
    [],
    "dispatched",
    { unreadable: 0, approvals: 0 },
  ]);
});

test("R22: a mail that comes twice, with no Message-ID, costs one retry", async () => {
  const { office, host, take } = await hostWithTask();
  const failure = mail(pretty({ task_id: TASK_ID, status: "failed", error: { code: "INTERNAL_ERROR" } }));
  await take(failure);
  office.advance(60_000);
  expect(await host.round()).toHaveLength(1);
  expect(await take(failure)).toMatchObject({ outcome: "duplicate" });
});

describe("between friends", () => {
  test("R18: a result in a chatty reply is paid once, and R28: the approval goes to the registered address", async () => {
    const [alice, carol] = [await postOffice().agent("Alice", { topup: 1.2 }), plainPeer()];
    await alice.know(carol);
    const id = await alice.delegate(carol);
    const [request] = await alice.round();
    const { body } = carol.letter(alice, "task_result", id, { status: "completed", result: "三家", bill: BILL });
    const text = `好了：\n${pretty({ ...body, fromEmail: "x@other.test" })}\n\n${quoted(request.text)}`;
    const options = {
      from: carol.address,
      subject: `回复：Agent-Network-Task： ${id}`,
      headers: ["Reply-To: x@other.test"],
    };
    for (const [markup, outcome] of [
      [html(asHtml(text)), "applied"],
      [text, "duplicate"],
    ])
      expect(await alice.node.messages.import(mail(markup, options))).toMatchObject({ outcome });
    expect(await alice.round()).toMatchObject([{ to: carol.address, body: { messageType: "bill_approved" } }]);
  });

  test("a sealed message opens though its lines were wrapped, and a U+FFFD of its own is no damage", async () => {
    const { alice, bob } = await postOffice().pair();
    const carol = plainPeer();
    await alice.know(carol);
    for (const to of [bob, carol]) await alice.delegate(to, { description: "a\ufffdb" });
    const [sealed, open] = await alice.round();
    expect(await bob.receive({ ...sealed, text: sealed.text.replace(/.{76}/g, "$&\n") })).toMatchObject({
      outcome: "applied",
    });
    const [, encoded] = (await compose(alice.address, carol.address, open)).raw.toString().split("\r\n\r\n");
    const onWire = Buffer.from(encoded, "base64").toString();
    expect([onWire.includes("\ufffd"), JSON.parse(onWire)]).toEqual([false, open.body]);
  });
});

describe("mending", () => {
  test("the owner sees a broken mail, mends it and applies it", async () => {
    const { host, task } = await hostWithTask();
    const folder = scratch();
    const env = { ERRANDRY_HOME: host.home, ERRANDRY_DATABASE_URL: host.databaseUrl };
    const run = (args, input) => start(["message", ...args], { cwd: folder, env, input }).ended;
    const { messageId } = await host.node.messages.import(mail(`Here:\n${WRAPPED}`));
    expect((await run(["list", "--unreadable"])).stdout).toContain(messageId.slice(0, 8));
    await run(["show", messageId.slice(0, 8), "--out", "mended.txt"]);
    expect(await run(["apply", messageId, "mended.txt"])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("malformed"),
    });
    const file = join(folder, "mended.txt");
    writeFileSync(file, readFileSync(file, "utf8").replace("call it\n", "call it "));
    expect(await run(["apply", messageId, "mended.txt"])).toMatchObject({ code: 0 });
    expect([(await task()).output, (await host.node.status()).unreadable]).toEqual([OUTPUT, 0]);
    expect(await host.node.audit.list({ action: "message_mended" })).toHaveLength(1);
    await expect(host.node.messages.apply(messageId, TEXT)).rejects.toMatchObject({ code: "message_not_kept" });
  });

  test("it cannot stand in for a signature or speak for another peer, and the mail stays until it is dismissed", async () => {
    const { host, take } = await hostWithTask();
    const [bob, carol] = [await postOffice().agent("Bob"), plainPeer()];
    await host.know(bob);
    await host.know(carol);
    const { messageId } = await take(mail("?", { from: bob.address, subject: "Agent-Network-Task: t" }));
    const { body } = carol.letter(host, "task_request", "t", { title: "Rivals" });
    const apply = (value) => host.node.messages.apply(messageId, pretty(value));
    await expect(apply({ ...body, fromAgentId: bob.id })).rejects.toMatchObject({ code: "signature_required" });
    await expect(apply(body)).rejects.toMatchObject({ code: "mended_for_another" });
    await host.node.messages.dismiss(messageId);
    expect(await host.node.messages.list({ unreadable: true })).toEqual([]);
  });
});

describe("whatever the bytes", () => {
  const shards = [
    "{",
    "}",
    '"',
    "“",
    "\\",
    "\n",
    "> ",
    "<div>",
    "<blockquote>",
    "&#",
    "=\n",
    '"task_id":',
    "From: a\nTo: b\n",
    "--b\n",
  ];
  const noise = fc.oneof(
    fc.uint8Array({ maxLength: 400 }).map((bytes) => Buffer.from(bytes)),
    fc.array(fc.constantFrom(...shards), { maxLength: 80 }).map((pieces) => Buffer.from(pieces.join(""))),
  );
  const types = [
    "text/plain; charset=gbk",
    "text/html",
    "text/plain; format=flowed",
    "multipart/mixed; boundary=b",
    "message/rfc822",
    "message/delivery-status",
  ];

  const sought = { marker: /"task_id"/, isEcho: () => false, limits: { maxMessageBytes: 1e6, maxJsonDepth: 64 } };

  test("the reader gives an outcome, and completes nothing", async () => {
    const { take, task } = await hostWithTask();
    const property = fc.asyncProperty(noise, fc.constantFrom(...types), fc.boolean(), async (bytes, type, isHead) => {
      const raw = isHead
        ? Buffer.concat([Buffer.from(`From: ${GUEST}\r\nSubject: ${RESULT_SUBJECT}\r\n`), bytes])
        : mail(part(type, bytes));
      const { outcome, reason } = await take(raw).catch((error) => ({ outcome: "ignored", reason: error }));
      expect(["needs_attention", "ignored", "duplicate"]).toContain(outcome);
      expect(reason?.code ?? "none").toMatch(/^(?!internal)[a-z_]+$/);
    });
    await fc.assert(property, { seed: 6, numRuns: 300 });
    expect((await task()).status).toBe("dispatched");
  });

  test("what a node writes is read as it was, though it looks like a quotation or like damage", async () => {
    const word = fc.constantFrom(
      "original",
      "原始邮件",
      "Forwarded message",
      "From: a@b.test",
      "> ",
      "&nbsp;",
      "“,”",
      "\ufffc",
      "锟斤拷",
      '"task_id":',
    );
    const property = fc.asyncProperty(
      fc.dictionary(word, fc.oneof(word, fc.array(word), fc.constant({ a: 1 }))),
      async (output) => {
        const { raw } = await compose(GUEST, GUEST, {
          id: "1",
          subject: RESULT_SUBJECT,
          text: pretty({ ...RESULT, output }),
        });
        expect(JSON.parse(extractMessage(await parseMail(raw), sought).message).output).toEqual(output);
      },
    );
    await fc.assert(property, { seed: 6, numRuns: 200 });
  });

  test("R20: a result is read exactly or not at all, wherever it is wrapped or cut", async () => {
    const words = fc
      .array(fc.constantFrom("a", " ", "，", "：", "“", "”", '"', "}", ",", "\\", "<b>", "&nbsp;", "中"))
      .map((each) => each.join(""));
    const property = fc.asyncProperty(
      fc.array(words),
      fc.nat(),
      fc.constantFrom("", "\n", null),
      fc.boolean(),
      async (output, at, harm, isHtml) => {
        const whole = pretty({ ...RESULT, output });
        const text = whole.slice(0, at % whole.length) + (harm === null ? "" : harm + whole.slice(at % whole.length));
        const found = extractMessage(await parseMail(mail(isHtml ? html(asHtml(text)) : text)), sought);
        if (harm === "" || found?.message) expect(JSON.parse(found.message).output).toEqual(output);
      },
    );
    await fc.assert(property, { seed: 6, numRuns: 1000 });
  });
});
