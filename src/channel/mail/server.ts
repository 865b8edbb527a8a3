// A mail server's address, as the owner gives it.

import { fail } from "../../base/error.js";
import { MINUTE_MS } from "../../base/time.js";
import type { MailServer } from "../../settings/types.js";

const DEFAULT_PORTS: Record<string, number> = { "smtps:": 465, "smtp:": 587, "imaps:": 993, "imap:": 143 };

/** Providers lock an account that keeps trying a wrong password. */
export const AFTER_REFUSED_LOGIN_MS = 30 * MINUTE_MS;

export interface Login {
  server: MailServer;
  password: string;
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

/** A server's reply, safe to show: some repeat what they were sent. */
export function serverWords(words: string, { password }: Login): string {
  return words.replaceAll(password, "***");
}
