import { once } from "node:events";
import { SMTPServer } from "smtp-server";
import { expect, onTestFinished, test, vi } from "vitest";
import { useNames } from "../../../../test/support/proxies.js";
import { SmtpSession } from "./smtp.js";

const MAIL = {
  from: "a@example.test",
  to: "b@example.test",
  raw: Buffer.from("Subject: x\r\n\r\nx"),
  transportId: "<1>",
};
const { signal: never } = new AbortController();
const reply = (responseCode, words = "No") => Object.assign(new Error(words), { responseCode });

async function sessionWith(handlers, pause, host = "127.0.0.1") {
  const server = new SMTPServer({
    disabledCommands: ["STARTTLS"],
    allowInsecureAuth: true,
    disableReverseLookup: true,
    closeTimeout: 1,
    onAuth: (_auth, _session, done) => done(null, { user: "a" }),
    ...handlers,
  });
  server.on("error", () => {});
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.server.address();
  const login = {
    server: { host, port, implicitTls: false, user: "a" },
    secret: "secret",
    timeoutMs: 60_000,
  };
  const session = new SmtpSession({ login: async () => login, pause });
  onTestFinished(() => {
    session.close();
    server.close();
  });
  return session;
}

test.each([
  [
    535,
    "Login fail. Password is incorrect, login frequency limited, or system is busy",
    "mail_login_deferred",
    [900_000],
  ],
  [535, "密码错误或登录过于频繁", "mail_login_deferred", [900_000]],
  [535, "Login fail. Please enter your authorization code to login", "mail_login_refused", [null]],
  [535, "System busy", "mail_login_deferred", []],
  [454, "Temporary authentication failure", "mail_login_deferred", []],
  [550, "Connection frequency limited", "mail_quota_reached", [900_000]],
  [535, "Authentication failed. Too many failed attempts", "mail_login_refused", [null]],
  [535, "Too many concurrent connections", "mail_login_deferred", []],
])("R6: a login answered with %i %s is %s", async (code, words, problem, pauses) => {
  const pause = vi.fn();
  const session = await sessionWith({ onAuth: (_auth, _session, done) => done(reply(code, words)) }, pause);
  expect(await session.submit(MAIL, never)).toMatchObject({ outcome: "later", problem: { code: problem } });
  expect(pause.mock.calls.map(([, forMs]) => forMs)).toEqual(pauses);
});

test.each([
  [451, "4.7.1 Greylisted", "later", "mail_deferred"],
  [550, "5.1.1 No such user", "refused", "mail_refused"],
  [552, "5.2.2 The recipient's mailbox is over quota", "refused", "mail_refused"],
  [552, "5.2.2 Mailbox full: too many messages", "refused", "mail_refused"],
  [552, "5.3.4 Message size exceeds the sender's limit", "refused", "mail_refused"],
  [550, "5.4.5 Daily user sending limit exceeded", "later", "mail_quota_reached"],
  [550, "Connection frequency limited", "later", "mail_quota_reached"],
  [554, "5.2.0 STOREDRV.Submission.Exception:SubmissionQuotaExceededException", "later", "mail_quota_reached"],
  [
    554,
    "5.2.0 STOREDRV.Submission.Exception:OutboundSpamException; Actual verdict is RefuseQuota",
    "later",
    "mail_quota_reached",
  ],
  [
    554,
    "5.2.0 STOREDRV.Submission.Exception:OutboundSpamException; Actual verdict is Suspend",
    "refused",
    "mail_refused",
  ],
  [550, "5.1.90 You have reached your daily limit for message recipients", "later", "mail_quota_reached"],
  [550, "RP:QRC 163 smtp2", "later", "mail_quota_reached"],
])("R30: a mail answered with %i %s is %s", async (code, words, outcome, problem) => {
  const session = await sessionWith({ onRcptTo: (_address, _session, done) => done(reply(code, words)) });
  expect(await session.submit(MAIL, never)).toMatchObject({
    outcome,
    problem: { code: problem, blanks: { detail: expect.stringContaining(words) } },
  });
});

test("a greeting that turns us away is shown in its own words, and a login that is repeated back is not", async () => {
  const busy = await sessionWith({ onConnect: (_session, done) => done(reply(421, "Too many connections")) });
  expect((await busy.submit(MAIL, never)).problem).toMatchObject({
    code: "server_unreachable",
    blanks: { detail: expect.stringContaining("Too many") },
  });
  const echo = await sessionWith({
    onAuth: (_auth, _session, done) => done(reply(500, `What is ${btoa("\0a\0secret")}`)),
  });
  expect((await echo.submit(MAIL, never)).problem.blanks.detail).toMatch(/What is \*\*\*$/);
});

test("a reply that is no reply refuses nothing", async () => {
  const handoffs = [];
  for (const step of ["onRcptTo", "onData"]) {
    const session = await sessionWith({
      [step]: (given, _session, done) => {
        const garble = () => done(reply("Hm"));
        return step === "onData" ? given.resume().on("end", garble) : garble();
      },
    });
    handoffs.push(await session.submit(MAIL, never));
  }
  expect(handoffs.map(({ outcome }) => outcome)).toEqual(["later", "unknown"]);
});

test("R2: localhost, which needs no TLS, is never sought in DNS", async () => {
  useNames();
  const session = await sessionWith({}, undefined, "localhost");
  expect((await session.submit(MAIL, never)).outcome).toBe("sent");
});

test("giving up leaves the mail under way in doubt, and the one behind it unsent", async () => {
  const stop = new AbortController();
  const session = await sessionWith({ onData: (stream) => stream.resume().on("end", () => stop.abort()) });
  const handoffs = await Promise.all([session.submit(MAIL, stop.signal), session.submit(MAIL, stop.signal)]);
  expect(handoffs.map(({ outcome }) => outcome)).toEqual(["unknown", "later"]);
});
