// A mail server's address, and a login to it.

import { fail, type Problem } from "../../base/error.js";
import type { MailServer } from "../../settings/types.js";

const DEFAULT_PORTS: Record<string, number> = { "smtps:": 465, "smtp:": 587, "imaps:": 993, "imap:": 143 };

export interface Login {
  server: MailServer;
  /** A password, or an OAuth2 access token. */
  secret: string;
  isToken: boolean;
  ca?: string;
  /** A proxy's URL, `auto` or `none`. */
  proxy?: string;
  /** Told why the first route failed, if the second worked. */
  onDetour?(why: Problem): void;
  /** How long the server has for one command. */
  timeoutMs: number;
}

/** Reads `smtps://host:465`, `imap://user@host` and the like. The login is the address, unless the URL names another. */
export function parseServerUrl(kind: "smtp" | "imap", text: string, address: string): MailServer {
  const url = URL.canParse(text) ? new URL(text) : null;
  const defaultPort = url?.protocol.startsWith(kind) ? DEFAULT_PORTS[url.protocol] : undefined;
  if (!url?.hostname || !defaultPort || url.password || /%(?![0-7][0-9a-f])/i.test(url.username))
    fail("mail_url_invalid", { kind });
  return {
    host: url.hostname.replace(/^\[|\]$/g, ""),
    port: Number(url.port) || defaultPort,
    implicitTls: url.protocol.endsWith("s:"),
    user: decodeURIComponent(url.username) || address,
  };
}

export function nameOf({ host, port }: MailServer): string {
  return `${host}:${port}`;
}

/** A server's reply, safe to show: some repeat what they were sent, as it is or in base64. */
export function serverWords(words: string, { secret }: Login): string {
  const hidden = (run: string): string => (Buffer.from(run, "base64").includes(secret) ? "***" : run);
  return words.replaceAll(secret, "***").replace(/[A-Za-z0-9+/]{8,}=*/g, hidden);
}
