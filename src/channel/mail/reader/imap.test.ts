import { once } from "node:events";
import { createServer } from "node:net";
import { createInterface } from "node:readline";
import { expect, onTestFinished, test } from "vitest";
import { Inbox } from "./imap.js";

const USUAL = {
  CAPABILITY: ["* CAPABILITY IMAP4rev1 ID NAMESPACE", "OK"],
  NAMESPACE: ['* NAMESPACE (("" "/")) NIL NIL', "OK"],
  LIST: ['* LIST () "/" INBOX', "OK"],
  EXAMINE: ["* 1 EXISTS", "* OK [UIDVALIDITY 1] Yes", "* OK [UIDNEXT 8] Yes", "OK"],
  SEARCH: ["* SEARCH 7", "OK"],
};

/** A server that answers each command with the given lines. Those without a star get its tag. */
async function inboxWith(answers) {
  const server = createServer((socket) => {
    socket.write("* OK Ready\r\n");
    createInterface(socket)
      .on("error", () => {})
      .on("line", (line) => {
        const [tag, command] = line.replace(" UID ", " ").split(" ");
        const lines = answers[command] ?? USUAL[command] ?? ["OK"];
        socket.write(lines.map((each) => `${each.startsWith("*") ? each : `${tag} ${each}`}\r\n`).join(""));
      });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const inbox = new Inbox({
    server: { host: "127.0.0.1", port: server.address().port, implicitTls: false, user: "a" },
    secret: "secret",
    timeoutMs: 60_000,
  });
  onTestFinished(() => {
    inbox.close();
    server.close();
  });
  return inbox;
}

test.each([
  [{ LOGIN: ["NO [AUTHENTICATIONFAILED] Wrong password"] }, "mail_login_refused", "Wrong password"],
  [{ LOGIN: ["NO"] }, "mail_login_refused", ""],
  [{ CAPABILITY: ["* CAPABILITY IMAP4rev1 LOGINDISABLED", "OK"] }, "mail_login_refused", "disabled"],
  [{ NAMESPACE: ["BAD User is authenticated but not connected."] }, "mail_login_deferred", "but not connected"],
  [{ ID: ["* BYE Restarting", "OK"] }, "mail_login_deferred", ""],
  [{ LOGIN: ["* BYE Too many connections"] }, "server_unreachable", ""],
])("R6: a login that meets %j is %s", async (answers, code, words) => {
  await expect((await inboxWith(answers)).open()).rejects.toMatchObject({
    problem: { code, blanks: { detail: expect.stringContaining(words) } },
  });
});

test("R15: a server that throttles us does not withhold a mail", async () => {
  const inbox = await inboxWith({ FETCH: ["NO Request is throttled. Suggested Backoff Time: 1 milliseconds"] });
  await inbox.open();
  await expect(inbox.download(7, 100)).rejects.toMatchObject({ code: "inbox_failed" });
});

test("what a server says of one mail over several lines is put together", async () => {
  const inbox = await inboxWith({
    FETCH: [
      '* 1 FETCH (UID 7 RFC822.SIZE 900 INTERNALDATE "07-Aug-2026 10:00:00 +0000")',
      '* 1 FETCH (UID 7 ENVELOPE (NIL "Rivals" NIL NIL NIL NIL NIL NIL NIL NIL))',
      "* 1 FETCH (UID 7 FLAGS (\\Seen))",
      "OK",
    ],
  });
  await inbox.open();
  expect((await inbox.headingsAfter(0).next()).value).toMatchObject([
    { uid: 7, subject: "Rivals", sizeBytes: 900, receivedAtMs: Date.UTC(2026, 7, 7, 10), isWithheld: false },
  ]);
});
