// The owner decides by replying to a notice, through a real mailbox.

import { randomUUID } from "node:crypto";
import { expect, test } from "vitest";
import { parseMail } from "../src/channel/mail/parse/parse.js";
import { receiveReply } from "../src/engine/desk/letters.js";
import { html, plain } from "./support/letters.js";
import { storedText } from "./support/place.js";
import { tlsMailbox } from "./support/tls-mail.js";
import { hostOf, worker } from "./support/workflow.js";

const OWNER = "owner@example.test";
const quote = (text) => text.replace(/^/gm, "> ");
const encoded = (text) => (/^[ -~]*$/.test(text) ? text : `=?utf-8?B?${Buffer.from(text).toString("base64")}?=`);

async function desk({ owner = OWNER, ...options } = {}) {
  const [host, box] = [
    await hostOf([await worker("guest", ["web-search"])], options),
    await tlsMailbox(true, "127.0.0.1"),
  ];
  const { node } = host;
  await node.setMail(box.account);
  await node.config.set("confirmBeforeSending", true);
  await node.notices.set({ email: owner });
  /** Gives what the node then writes to the owner. Only ten mails an hour go at once. */
  const round = async () => {
    await host.pass(900);
    const mails = await Promise.all(box.sent.splice(0).map((raw) => parseMail(raw)));
    return mails.map(({ subject, plain }) => ({ subject, text: plain.replaceAll("\r\n", "\n").trim() }));
  };
  const replyTo = (notice, body, { from = owner, to = box.account.address, prefix = "Re: ", headers = [] } = {}) => {
    const head = [...headers, `From: ${from}`, `To: ${to}`, `Subject: ${encoded(prefix + notice.subject)}`];
    const all = [...head, `Message-ID: <${randomUUID()}@example.test>`, "MIME-Version: 1.0", ""].join("\r\n");
    return Buffer.concat([Buffer.from(all), typeof body === "string" ? plain(body) : body]);
  };
  return {
    ...host,
    box,
    round,
    replyTo,
    reply: (...given) => round(box.deliver(replyTo(...given))),
    ask: async (topic = "cold chains") => (await host.order({ input: { topic } })).taskId,
    statusOf: async (id) => (await host.task(id)).status,
    waiting: async () => (await node.approvals.list()).length,
  };
}

test("a notice says what is asked, a reply decides it once, and the owner is told the outcome", async () => {
  const { node, ask, round, reply, statusOf, ...host } = await desk();
  const id = await ask();
  const [notice] = await round();
  const [, token] = /^\[Errandry\] approval\.waiting \(ref (\w{32})\)$/.exec(notice.subject);
  expect(notice.text).toMatch(/GUEST.*\n.*cold chains.*\nReply "yes" or "no"\.$/s);
  expect(storedText(host)).not.toContain(token);

  const told = await reply(
    notice,
    `Yes\n\nOn Friday, 25 Dec 2026, Platform <alice@mail.test> wrote:\n${quote(notice.text)}`,
  );
  expect(await statusOf(id)).toBe("completed");
  expect(told.map(({ text }) => text).join()).toContain("→ Approved.");
  const entries = await node.audit.list({ task: id });
  expect(JSON.stringify(entries.filter(({ channel }) => channel === "mail"))).toContain(OWNER);
  expect(await reply(notice, "no")).toMatchObject([{ text: expect.stringContaining("has changed nothing") }]);
  expect(await statusOf(id)).toBe("completed");
});

test("yes and no are read above whatever a mail program quotes", async () => {
  const { ask, round, reply, statusOf } = await desk();
  const header = "From: Platform <alice@mail.test>\nSent: Friday, December 25, 2026\nTo: Owner\nSubject: Notice";
  for (const [status, write, prefix] of [
    [
      "completed",
      (text) => `ok, thanks\n\nSent from my iPhone\n\n> On 25 Dec 2026, Platform wrote:\n>\n${quote(text)}`,
    ],
    [
      "cancelled",
      (text) => `No.\n\nBest regards,\nAnn\n\n________________________________\n${header}\n\n${text}`,
      "RE: ",
    ],
    [
      "completed",
      (text) => `同意。\n\n\n------------------ 原始邮件 ------------------\n发件人: "Platform"\n\n${text}`,
      "回复：",
    ],
    [
      "cancelled",
      (text) => `不同意\n\n在 2026-12-25 12:00:00，"Platform" <alice@mail.test> 写道：\n${quote(text)}`,
      "Re:",
    ],
    [
      "completed",
      (text) => html(`<div>ＹＥＳ</div><div>On Fri, Dec 25 Platform wrote:</div><blockquote>${text}</blockquote>`),
    ],
  ]) {
    const id = await ask();
    const notice = (await round()).at(-1);
    await reply(notice, write(notice.text), { prefix });
    expect(await statusOf(id), String(write(""))).toBe(status);
  }
});

test("no forged or accidental mail decides, or is answered", async () => {
  const { node, ask, round, reply, replyTo, box, waiting } = await desk();
  await ask();
  const [notice] = await round();
  const yes = `yes\n\n${quote(notice.text)}`;
  const otherToken = { subject: notice.subject.replace(/\w{32}/, "0".repeat(32)) };
  for (const raw of [
    replyTo(notice, yes, { from: "stranger@example.test" }),
    replyTo(notice, yes, { from: `"${OWNER}" <stranger@example.test>` }),
    replyTo(otherToken, yes),
    replyTo({ subject: "[Errandry] approval.waiting" }, yes),
    replyTo(notice, yes, { headers: ["Auto-Submitted: auto-replied"] }),
    replyTo(notice, yes, { headers: ["X-Autoreply: yes"] }),
    replyTo(notice, yes, { prefix: "Automatic reply: " }),
    replyTo(notice, "好的", { prefix: "自动回复：" }),
    replyTo(notice, yes, { prefix: "Fwd: " }),
    replyTo(notice, yes, { prefix: "转发：" }),
    replyTo(notice, yes, { to: "colleague@example.test" }),
  ])
    box.deliver(raw);
  await node.messages.import(replyTo(notice, yes)).catch(() => {});
  expect([await round(), await waiting()]).toEqual([[], 1]);

  await node.notices.set({ email: "new@example.test" });
  await reply(notice, yes);
  expect(await waiting()).toBe(1);
});

test("an unclear reply is asked again, but not without end, and a clear one still counts", async () => {
  const { ask, round, reply, waiting } = await desk();
  await ask();
  let [notice] = await round();
  for (const text of ["", "yes?", "yes, if it is cheap", "Yes\nSorry, I meant no", "我再想想"]) {
    [notice] = await reply(notice, `${text}\n\n${quote(notice.text)}`);
    expect(notice.text, text).toMatch(/Your reply was not clear.*cold chains.*\nReply "yes" or "no"\.$/s);
  }
  expect([await reply(notice, "Hm"), await waiting()]).toEqual([[], 1]);
  const [told] = await reply(notice, "yes");
  expect([told.text.match(/→ Approved/g), await waiting()]).toEqual([["→ Approved"], 0]);
});

test("what is asked again beside something new is numbered, so a word alone decides neither", async () => {
  const { node, ask, round, reply, waiting } = await desk();
  await ask("apples");
  const [notice] = await round();
  // As while notices are being gathered, the reply is there before the next mail goes.
  await node.context.engine.run(receiveReply, {
    token: /\w{32}/.exec(notice.subject)[0],
    from: OWNER,
    id: "1",
    text: "maybe",
  });
  await ask("pears");
  const [digest] = await round();
  expect(digest.text).toMatch(/#1 .*apples.*#2 .*pears/s);
  await reply(digest, "yes");
  expect(await waiting()).toBe(2);
});

test("several notices are one digest, whose answers are numbered, and what was decided elsewhere is told too", async () => {
  const { node, ask, round, reply, statusOf, workflows } = await desk({ lang: "zh" });
  const ids = [await ask("甲"), await ask("乙"), await ask("丙")];
  await workflows.run({ steps: [{ id: "scope", ask: "哪个地区？" }] }, { id: "weekly" });
  const [digest, ...others] = await round();
  expect([digest.text.match(/^#\d/gm), others]).toEqual([["#1", "#2", "#3", "#4"], []]);
  expect(await reply(digest, "同意")).toMatchObject([{ text: expect.stringContaining("没有看懂") }]);

  await reply(digest, `1 同意，2 拒绝\n#4 只看华东\n-----\n不含上海\n\n${quote(digest.text)}`);
  expect(await Promise.all(ids.map(statusOf))).toEqual(["completed", "cancelled", "pending"]);
  expect(JSON.stringify(await workflows.show("weekly"))).toContain(JSON.stringify("只看华东\n-----\n不含上海"));
  await node.approvals.deny((await node.approvals.list())[0].id);
  expect((await round()).map(({ text }) => text).join()).toContain("→ 已拒绝。");
});

test("a notice to the node's own mailbox does not answer itself", async () => {
  const { round, workflows } = await desk({ owner: "alice@mail.test" });
  await workflows.run({ steps: [{ id: "scope", ask: "Which region?" }] }, { id: "weekly" });
  await round();
  await round();
  expect((await workflows.show("weekly")).steps).toMatchObject([{ status: "running" }]);
});

test("only an address that was named with the passphrase approves without it, and a customer's text stays out", async () => {
  const { node, round, reply, order, statusOf } = await desk();
  await node.customers.add("acme");
  await node.customers.bind("acme", "guest");
  const { taskId } = await order({ customer: "acme" });
  await node.setPassphrase("correct horse");
  const [notice] = await round();
  expect(notice.text).toContain("Customer: acme");
  expect(notice.text).not.toContain("冷链");
  expect(await reply(notice, "yes")).toMatchObject([{ text: expect.stringContaining("before the passphrase") }]);
  await node.notices.set({ email: OWNER });
  await reply(notice, "yes");
  expect(await statusOf(taskId)).toBe("completed");
});
