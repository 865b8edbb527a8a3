// The IMAP library, set up on a connection that is already made.

import type { Socket } from "node:net";
import { connect } from "node:tls";
import { ImapFlow, type ImapTransport, type ImapTransportOptions } from "imapflow";
import { isLoopback } from "../../../base/names.js";
import { MINUTE_MS, SECOND_MS } from "../../../base/time.js";
import type { Login } from "../server.js";
import { tlsOf } from "../tls.js";

export const CONNECT_TIMEOUT_MS = 15 * SECOND_MS;
const RENEW_IDLE_MS = 4 * MINUTE_MS;

function transportOver(socket: Socket): ImapTransport {
  const secured = ({ host, servername, tls }: ImapTransportOptions, onSecure: () => void): Socket =>
    connect({ ...tls, host, servername, socket }, onSecure);
  return {
    connect(options, onConnect) {
      if (options.secure) return secured(options, onConnect);
      setImmediate(onConnect);
      return socket;
    },
    upgrade: (_plain, options, onSecure) => secured(options, onSecure),
  };
}

export function clientOver(socket: Socket, login: Login): ImapFlow {
  const { host, port, implicitTls, user } = login.server;
  return new ImapFlow({
    host,
    port,
    transport: transportOver(socket),
    secure: implicitTls ?? true,
    // Left unset, the library would log in unencrypted to a server that offers no STARTTLS.
    ...(implicitTls === false && !isLoopback(host) && { doSTARTTLS: true }),
    tls: tlsOf(login),
    auth: login.isToken ? { user, accessToken: login.secret } : { user, pass: login.secret },
    clientInfo: { name: "Errandry" },
    logger: false,
    disableAutoIdle: true,
    maxIdleTime: RENEW_IDLE_MS,
    connectionTimeout: CONNECT_TIMEOUT_MS,
    greetingTimeout: CONNECT_TIMEOUT_MS,
  });
}
