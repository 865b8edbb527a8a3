// A small mail system in this process, on loopback: one SMTP server that delivers into an IMAP inbox for each user.

import { randomUUID } from "node:crypto";
import { once } from "node:events";
import type { AddressInfo, Server, Socket } from "node:net";
import { buffer } from "node:stream/consumers";
import hoodiecrow, { type ImapServer } from "hoodiecrow-imap";
import { SMTPServer } from "smtp-server";
import type { MailOptions } from "../channel/mail/account.js";

const HOST = "127.0.0.1";

export interface Mailbox {
  account: MailOptions;
  imap: ImapServer;
}

export interface MailServer {
  mailbox(address: string): Mailbox;
  close(): Promise<void>;
}

export async function startMailServer(addresses: string[]): Promise<MailServer> {
  const mailboxes = new Map<string, Mailbox>();
  const servers: Server[] = [];
  const sockets = new Set<Socket>();
  const listen = async (server: Server): Promise<number> => {
    servers.push(server);
    server.on("connection", (socket) => sockets.add(socket.setNoDelay().once("close", () => sockets.delete(socket))));
    await once(server.listen(0, HOST), "listening");
    return (server.address() as AddressInfo).port;
  };

  const smtp = new SMTPServer({
    disabledCommands: ["STARTTLS"],
    allowInsecureAuth: true,
    disableReverseLookup: true,
    onAuth({ username = "", password }, _session, done) {
      if (mailboxes.get(username)?.account.password === password) done(null, { user: username });
      else done(new Error("Wrong user or password"));
    },
    onRcptTo: ({ address }, _session, done) => done(mailboxes.has(address) ? null : new Error("No such mailbox")),
    onData(stream, { envelope }, done) {
      buffer(stream).then((raw) => {
        for (const { address } of envelope.rcptTo)
          mailboxes.get(address)?.imap.appendMessage("INBOX", [], new Date(), raw.toString("latin1"));
        done();
      }, done);
    },
  });
  // A client that goes away in mid-sentence is no failure of the server's.
  smtp.on("error", () => {});
  const smtpPort = await listen(smtp.server);

  // The IMAP library shares one inbox among its users, so each user gets a server.
  for (const address of addresses) {
    const password = randomUUID();
    const imap = hoodiecrow({ plugins: ["ID", "IDLE"], users: { [address]: { password } } });
    // The library keeps a half-hour timer for a client that leaves during IDLE, which would keep the process alive.
    imap.connectionHandlers.push((connection) => {
      connection.socket.prependOnceListener("close", () => {
        if (typeof connection.inputHandler === "function") connection.inputHandler("DONE");
      });
    });
    const account = {
      address,
      password,
      smtp: `smtp://${HOST}:${smtpPort}`,
      imap: `imap://${HOST}:${await listen(imap.server)}`,
    };
    mailboxes.set(address, { account, imap });
  }

  return {
    mailbox(address) {
      const mailbox = mailboxes.get(address);
      if (!mailbox) throw new Error(`no mailbox for ${address}`);
      return mailbox;
    },
    async close() {
      const closed = servers.map((server) => new Promise((done) => server.close(done)));
      for (const socket of sockets) socket.destroy();
      await Promise.all(closed);
    },
  };
}
