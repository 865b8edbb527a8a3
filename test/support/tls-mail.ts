// A mailbox at mail.test, which has a certificate as a distant server must.

import { buffer } from "node:stream/consumers";
import hoodiecrow from "hoodiecrow-imap";
import { SMTPServer } from "smtp-server";
import { certificateFor, listening } from "./proxies.js";

/**
 * With `secure`, TLS from the first byte, or else STARTTLS. Gives the options of `setMail`, the servers' authorities, the
 * mail that has gone to others, and a way to put one in the inbox.
 */
export async function tlsMailbox(secure = true, host = "mail.test") {
  const [address, password] = ["alice@mail.test", "mail-password"];
  const { key, cert, file } = certificateFor(host);
  const sent = [];
  const deliver = (raw) => imap.appendMessage("INBOX", [], new Date(), raw.toString("latin1"));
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
    async onData(stream, { envelope }, done) {
      const raw = await buffer(stream);
      if (envelope.rcptTo[0].address === address) deliver(raw);
      else sent.push(raw);
      done();
    },
  }).on("error", () => {});
  const servers = [`${host}:${await listening(smtp.server)}`, `${host}:${await listening(imap.server)}`];
  const s = secure ? "s" : "";
  const account = { address, password, ca: cert, smtp: `smtp${s}://${servers[0]}`, imap: `imap${s}://${servers[1]}` };
  return { account, servers, caFile: file, sent, deliver };
}
