import { once } from "node:events";
import { SMTPServer } from "smtp-server";
import { expect, onTestFinished, test, vi } from "vitest";
import { SmtpSession } from "./smtp.js";

const MAIL = {
  from: "a@example.test",
  to: "b@example.test",
  raw: Buffer.from("Subject: x\r\n\r\nx"),
  transportId: "<1>",
};
const { signal: never } = new AbortController();
const reply = (responseCode) => Object.assign(new Error("No"), { responseCode });

async function sessionWith(handlers) {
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
  const session = new SmtpSession({
    server: { host: "127.0.0.1", port, implicitTls: false, user: "a" },
    password: "secret",
  });
  onTestFinished(() => {
    session.close();
    server.close();
  });
  return session;
}

test.each([
  [535, 1],
  [454, 3],
])("after a login is answered with %i, three mails wait and cost %i logins", async (code, logins) => {
  const onAuth = vi.fn((_auth, _session, done) => done(reply(code)));
  const session = await sessionWith({ onAuth });
  for (const _ of [1, 2, 3]) expect((await session.submit(MAIL, never)).outcome).toBe("later");
  expect(onAuth).toHaveBeenCalledTimes(logins);
});

test.each([
  [451, "later"],
  [550, "refused"],
])("a recipient answered with %i is %s", async (code, outcome) => {
  const session = await sessionWith({ onRcptTo: (_address, _session, done) => done(reply(code)) });
  expect((await session.submit(MAIL, never)).outcome).toBe(outcome);
});

test("giving up leaves the mail under way in doubt, and the one behind it unsent", async () => {
  const stop = new AbortController();
  const session = await sessionWith({ onData: (stream) => stream.resume().on("end", () => stop.abort()) });
  const handoffs = await Promise.all([session.submit(MAIL, stop.signal), session.submit(MAIL, stop.signal)]);
  expect(handoffs.map(({ outcome }) => outcome)).toEqual(["unknown", "later"]);
});
