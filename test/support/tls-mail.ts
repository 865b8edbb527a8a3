// A mailbox at mail.test, which has a certificate as a distant server must.

import { buffer } from "node:stream/consumers";
import hoodiecrow from "hoodiecrow-imap";
import { SMTPServer } from "smtp-server";
import { certificateFor, listening } from "./proxies.js";

/** With `secure`, TLS from the first byte, or else STARTTLS. Gives the options of `setMail`, and the servers' authorities. */
export async function tlsMailbox(secure = true) {
  const [address, password] = ["alice@mail.test", "mail-password"];
  const { key, cert, file } = certificateFor("mail.test");
  const imap = hoodiecrow({
    secureConnection: secure,
    credentials: { key, cert },
    plugins: ["STARTTLS"],
    users: { [address]: { password } },
  });
  const smtp = new SMTPServer({
    secure,
    key,
    cert,
    disableReverseLookup: true,
    onAuth: (auth, _session, done) =>
      done(auth.password === password ? null : new Error("Wrong password"), { user: 1 }),
    async onData(stream, _session, done) {
      imap.appendMessage("INBOX", [], new Date(), (await buffer(stream)).toString("latin1"));
      done();
    },
  }).on("error", () => {});
  const servers = [`mail.test:${await listening(smtp.server)}`, `mail.test:${await listening(imap.server)}`];
  const s = secure ? "s" : "";
  const account = { address, password, ca: cert, smtp: `smtp${s}://${servers[0]}`, imap: `imap${s}://${servers[1]}` };
  return { account, servers, caFile: file };
}
