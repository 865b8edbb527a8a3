import { expect, test } from "vitest";
import {
  GUEST,
  hostWithTask,
  mail,
  part,
  plain,
  pretty,
  RESULT,
  TASK_ID,
  TASK_SUBJECT,
  withPlainIds,
} from "./support/letters.js";
import { ANSWER, BILL, HOUR, MINUTE, plainPeer, postOffice } from "./support/post.js";

const DAEMON = { from: "MAILER-DAEMON@example.test", subject: "Undelivered Mail" };

function report(action, returned, to = GUEST) {
  const status = part(
    "message/delivery-status",
    `Final-Recipient: rfc822; ${to}\r\nAction: ${action}\r\nDiagnostic-Code: smtp; 550 no such\r\n user\r\n`,
  );
  return mail(
    part("multipart/report; report-type=delivery-status", [
      plain("Sorry."),
      status,
      part("text/rfc822-headers", returned),
    ]),
    DAEMON,
  );
}

const marked = ({ id }) => `X-Errandry-Id: ${id}\r\nMessage-ID: <replaced@outlook.test>\r\n`;

test.each([
  ["a report, whatever has become of the Message-ID", (sent) => report("failed", marked(sent)), "bounce", "failed"],
  [
    "qmail's plain text",
    (sent) =>
      mail(`This is a permanent error.\n<${GUEST}>: 550 no such user\n\n${marked(sent)}`, {
        ...DAEMON,
        subject: "failure notice",
      }),
    "bounce",
    "failed",
  ],
  [
    "QQ's plain text",
    (sent) =>
      mail(`很抱歉您发送的邮件被退回 550 no such user\n${marked(sent)}`, {
        from: "PostMaster@qq.test",
        subject: "来自qq.test的退信",
      }),
    "bounce",
    "failed",
  ],
  [
    "a warning in plain text",
    (sent) =>
      mail(`Delivery has failed so far, and will be retried.\n${marked(sent)}`, { ...DAEMON, subject: "Warning" }),
    "delayed",
    "dispatched",
  ],
  [
    "a report that quotes only what anyone could guess",
    () => report("failed", `Subject: ${TASK_SUBJECT}\r\n`),
    "bounce",
    "dispatched",
  ],
  [
    "a report about another recipient",
    () => report("failed", `Subject: ${TASK_SUBJECT}\r\n`, "x@other.test"),
    "ignored",
    "dispatched",
  ],
  ["a report about the owner's own mail", () => report("failed", "Subject: Dinner\r\n"), "ignored", "dispatched"],
  ["a report of success", (sent) => report("delivered", marked(sent)), "ignored", "dispatched"],
  [
    "a delay that speaks of failing permanently",
    (sent) => mail(`We will retry, and tell you if it fails permanently.\n${marked(sent)}`, DAEMON),
    "delayed",
    "dispatched",
  ],
  [
    "a temporary failure in Chinese",
    (sent) => mail(`暂时无法投递 451 4.7.1\n${marked(sent)}`, DAEMON),
    "delayed",
    "dispatched",
  ],
  [
    "a 550 with the advice to try later",
    (sent) => mail(`550 no such user，请稍后重试\n${marked(sent)}`, DAEMON),
    "bounce",
    "failed",
  ],
  [
    "a report with a second recipient",
    (sent) => report("relayed\r\n\r\nAction: failed", marked(sent)),
    "bounce",
    "failed",
  ],
  [
    "a report about the owner's forward of the task",
    ({ id }) => report("failed", `References: <${id}.1@example.test>\r\nSubject: Fwd: ${TASK_SUBJECT}\r\n`),
    "ignored",
    "dispatched",
  ],
])("R25: %s", async (_kind, write, outcome, status) => {
  const { host, sent, take, task } = await hostWithTask();
  expect(await take(write(sent))).toMatchObject({ outcome });
  const error =
    status === "failed" ? { code: "DELIVERY_FAILED", message: expect.stringContaining("550 no such user") } : null;
  expect(await task()).toMatchObject({ status, error });
  expect([(await take(write(sent))).outcome, await host.round()]).toEqual([
    outcome === "ignored" ? outcome : "duplicate",
    [],
  ]);
});

test("R25: a request fails, and its hold is released, only once every copy has bounced", async () => {
  const office = postOffice();
  const { alice, bob } = await office.pair();
  const id = await alice.delegate(bob);
  const [sent] = await alice.round();
  office.advance(6 * MINUTE);
  await alice.round();
  for (const [copy, held] of [
    [1, 1.2],
    [2, 0],
  ]) {
    await alice.node.messages.import(
      report("failed", `Message-ID: <${sent.id}.${copy}@example.test>\r\n`, bob.address),
    );
    expect((await alice.funds()).held).toBe(held);
  }
  expect((await alice.task(id)).status).toBe("failed");
});

test("R25: a result that bounces from a peer of the scripts is the owner's to send again", async () => {
  const [bob, carol] = [await postOffice().agent("Bob", { answer: () => ANSWER }), plainPeer()];
  await bob.know(carol, { allowUnsigned: true });
  await bob.receive(carol.letter(bob, "task_request", "t", { title: "Rivals", bill: BILL }));
  const result = (await bob.round()).at(-1);
  await bob.node.messages.import(report("failed", marked(result), carol.address));
  const [{ id, kind }] = await bob.approvals();
  await bob.node.approvals.approve(id);
  expect([kind, await bob.round()]).toMatchObject(["resend", [{ text: result.text }]]);
});

test("R32: mail has no acknowledgement timer and three times the SLA, and a result after that is recorded", async () => {
  withPlainIds();
  const { office, host, take, task } = await hostWithTask();
  office.advance(5 * MINUTE);
  expect([await host.round(), (await task()).status]).toEqual([[], "dispatched"]);
  office.advance(HOUR);
  await host.round();
  await take(mail(pretty(RESULT)));
  const { status, timeline } = await task();
  expect([status, timeline.at(-1).event]).toEqual(["timeout", "late_outcome"]);
  const [late] = await host.node.messages.list({ task: TASK_ID });
  expect((await host.node.messages.show(late.id)).body).toEqual(RESULT);
});

test("R30: a mail that is deferred every time is tried a bounded number of times, and its task ends", async () => {
  const office = postOffice();
  const { alice, bob } = await office.pair();
  const deferred = { outcome: "later", problem: { code: "mail_deferred", blanks: { server: "s", detail: "451" } } };
  alice.faults.push(...Array(100).fill(deferred));
  const id = await alice.delegate(bob, { deadline: "1h" });
  for (let step = 0; step < 12; step++) {
    await alice.round();
    office.advance(15 * MINUTE);
  }
  expect([(await alice.task(id)).status, (await alice.funds()).held]).toEqual(["timeout", 0]);
  expect(100 - alice.faults.length).toBeLessThanOrEqual(5);
});
