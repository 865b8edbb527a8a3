// Submits mail over one kept connection, and tells "certainly not sent" from "may have been sent".

import type { Socket } from "node:net";
import { Readable } from "node:stream";
import SMTPConnection from "nodemailer/lib/smtp-connection";
import XOAuth2 from "nodemailer/lib/xoauth2";
import { codeOf, NodeError, type Problem, problemOf } from "../../../base/error.js";
import { isLoopback } from "../../../base/names.js";
import { SECOND_MS } from "../../../base/time.js";
import type { Handoff, Hindrance } from "../../../message/transport.js";
import { byAnyRoute } from "../route.js";
import type { Login } from "../server.js";
import { tlsOf } from "../tls.js";
import { judgeFailure, pauseAfter, sessionProblem } from "./refusals.js";

const CONNECT_TIMEOUT_MS = 15 * SECOND_MS;
const LINGER_MS = 20 * SECOND_MS;

/** One exchange. The library reports a broken connection as an event, and does not always call back as well. */
function exchange(
  connection: SMTPConnection,
  signal: AbortSignal | undefined,
  start: (done: (error?: Error | null) => void) => void,
): Promise<void> {
  return new Promise((resolve, reject) => {
    const ended = (): void => done(new Error("connection closed"));
    const done = (error?: Error | null): void => {
      connection.off("error", done).off("end", ended);
      signal?.removeEventListener("abort", ended);
      if (error) reject(error);
      else resolve();
    };
    if (signal?.aborted) return ended();
    connection.on("error", done).on("end", ended);
    signal?.addEventListener("abort", ended);
    start(done);
  });
}

function authOf({ server: { user }, secret, isToken }: Login): Parameters<SMTPConnection["login"]>[0] {
  return isToken ? { user, oauth2: new XOAuth2({ user, accessToken: secret }) } : { user, pass: secret };
}

async function logIn(login: Login, open: () => Promise<Socket>, signal?: AbortSignal): Promise<SMTPConnection> {
  const { host, port, implicitTls } = login.server;
  if (implicitTls === null) {
    const tryWith = (tls: boolean) => logIn({ ...login, server: { ...login.server, implicitTls: tls } }, open, signal);
    return tryWith(true).catch((error: unknown) =>
      codeOf(error) === "tls_mode_wrong" ? tryWith(false) : Promise.reject(error),
    );
  }
  const socket = await open();
  const connection = new SMTPConnection({
    host,
    port,
    connection: socket,
    secure: implicitTls,
    requireTLS: !implicitTls && !isLoopback(host),
    connectionTimeout: CONNECT_TIMEOUT_MS,
    greetingTimeout: CONNECT_TIMEOUT_MS,
    // A server may scan a mail for a good while before it answers.
    socketTimeout: 2 * login.timeoutMs,
    tls: tlsOf(login),
    socketCloseTimeout: SECOND_MS,
  });
  // An error between two mails has nobody to report to. The next mail finds the connection dead, and opens another.
  connection.on("error", () => {});
  try {
    await exchange(connection, signal, (done) => connection.connect(done));
    await exchange(connection, signal, (done) => connection.login(authOf(login), done));
    return connection;
  } catch (error) {
    connection.close();
    socket.destroy();
    throw new NodeError(sessionProblem(error, login));
  }
}

export function connectSmtp(login: Login, signal?: AbortSignal): Promise<SMTPConnection> {
  return byAnyRoute(login, signal, (open) => logIn(login, open, signal));
}

export interface Submission {
  from: string;
  to: string;
  raw: Buffer;
  transportId: string;
}

export interface SessionNeeds {
  login(signal: AbortSignal): Promise<Login>;
  /** The pause that is on, whichever process began it. */
  paused?(): Promise<Hindrance | null>;
  /** With no length, it lasts until the owner has acted. */
  pause?(why: Problem, forMs: number | null): Promise<void>;
}

interface Link {
  connection: SMTPConnection;
  login: Login;
}

export class SmtpSession {
  readonly #needs: SessionNeeds;
  #link: Link | null = null;
  #turn: Promise<unknown> = Promise.resolve();
  #linger: NodeJS.Timeout | undefined;

  constructor(needs: SessionNeeds) {
    this.#needs = needs;
  }

  submit(submission: Submission, signal: AbortSignal): Promise<Handoff> {
    const handoff = this.#turn.then(() => this.#submit(submission, signal));
    this.#turn = handoff.catch(() => {});
    return handoff;
  }

  close(): void {
    clearTimeout(this.#linger);
    this.#link?.connection.close();
    this.#link = null;
  }

  async #submit({ from, to, raw, transportId }: Submission, signal: AbortSignal): Promise<Handoff> {
    const hindrance = await this.#needs.paused?.();
    if (hindrance) return { outcome: "later", ...hindrance };
    clearTimeout(this.#linger);
    let link: Link;
    try {
      link = await this.#ready(signal);
    } catch (error) {
      return this.#failed({ outcome: "later", problem: problemOf(error) });
    }
    const { connection, login } = link;
    // The library reads the body only once the server has asked for it.
    const progress = { size: raw.length, hasBegun: false };
    const body = new Readable({
      read() {
        progress.hasBegun = true;
        this.push(raw);
        this.push(null);
      },
    });
    try {
      await exchange(connection, signal, (done) => connection.send({ from, to: [to], size: raw.length }, body, done));
      this.#linger = setTimeout(() => this.close(), LINGER_MS).unref();
      return { outcome: "sent", transportId };
    } catch (error) {
      const handoff = judgeFailure(error, login, progress);
      this.close();
      return this.#failed(handoff);
    }
  }

  /** A quota or a refused login stops every mail, and not this one alone. */
  async #failed(handoff: Handoff & { problem: Problem }): Promise<Handoff> {
    const forMs = pauseAfter(handoff.problem);
    if (forMs === undefined) return handoff;
    await this.#needs.pause?.(handoff.problem, forMs);
    return { ...handoff, ...(await this.#needs.paused?.()) };
  }

  /** A kept connection is tried with RSET first. Dying under a mail, it would leave that mail's fate unknown. */
  async #ready(signal: AbortSignal): Promise<Link> {
    const kept = this.#link;
    if (kept && !kept.connection.destroyed) {
      const broken = await exchange(kept.connection, signal, (done) => kept.connection.reset(done)).catch(() => true);
      if (!broken) return kept;
    }
    this.close();
    const login = await this.#needs.login(signal);
    this.#link = { connection: await connectSmtp(login, signal), login };
    return this.#link;
  }
}
