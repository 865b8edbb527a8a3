// What it takes to log in to the node's mailbox.

import { homedir } from "node:os";
import { excerpt, fail, NodeError, problem } from "../../base/error.js";
import { MINUTE_MS, SECOND_MS } from "../../base/time.js";
import type { Context } from "../../runtime/context.js";
import { mailAccount, readSettings } from "../../settings/queries.js";
import type { MailAccount, MailSecrets } from "../../settings/types.js";
import type { Inbox } from "./reader/imap.js";
import type { Login } from "./server.js";

type Servers = Pick<MailAccount, "smtp" | "imap" | "ca">;
/** The proxy is kept with the secrets, since its URL may hold a password. */
export type Access = MailSecrets & Pick<Login, "proxy">;

/** RFC 6750, and the further marks that Microsoft's tokens have. */
const TOKEN = /^[\w.~+/=!*$-]{8,}$/;

/** Runs the owner's own command line, which prints a fresh OAuth2 access token. What it prints is never shown. */
async function fetchToken(command: string, signal?: AbortSignal): Promise<string> {
  const { exec } = await import("node:child_process");
  return new Promise((resolve, reject) => {
    const options = { cwd: homedir(), timeout: MINUTE_MS, killSignal: "SIGKILL", signal } as const;
    const child = exec(command, options, (error, stdout, stderr) => {
      const token = stdout.trim();
      if (!error && TOKEN.test(token)) return resolve(token);
      const detail = excerpt(stderr.trim().split("\n").at(-1) || String(error?.signal ?? error?.code), 200);
      reject(new NodeError(error ? problem("token_command_failed", { detail }) : problem("token_not_printed")));
    });
    child.stdin?.end();
  });
}

/** With a token command, this runs it: each login gets a fresh token. */
export async function loginWith(
  { store }: Context,
  kind: "smtp" | "imap",
  servers: Servers,
  secrets: Access,
  signal?: AbortSignal,
): Promise<Login> {
  const { mailTimeoutSeconds } = await store.read(readSettings);
  const isToken = "tokenCommand" in secrets;
  const secret = isToken ? await fetchToken(secrets.tokenCommand, signal) : secrets[kind];
  const timeoutMs = mailTimeoutSeconds * SECOND_MS;
  return { server: servers[kind], ca: servers.ca, proxy: secrets.proxy, secret, isToken, timeoutMs };
}

export async function storedAccess(context: Context): Promise<[MailAccount, Access]> {
  const [account, secrets] = await context.store.read(
    async (db) => [await mailAccount.read(db), await context.vault.read(db, "mailSecrets")] as const,
  );
  return account && secrets ? [account, JSON.parse(secrets)] : fail("mailbox_missing");
}

export async function storedLogin(context: Context, kind: "smtp" | "imap", signal?: AbortSignal): Promise<Login> {
  return loginWith(context, kind, ...(await storedAccess(context)), signal);
}

/** Runs `work` on a connection of its own, with the inbox open. An abort closes it. */
export async function withInbox<T>(
  login: Login,
  work: (inbox: Inbox) => Promise<T>,
  { signal, onNews }: { signal?: AbortSignal; onNews?: () => void } = {},
): Promise<T> {
  const inbox = new (await import("./reader/imap.js")).Inbox(login, onNews);
  const close = (): void => inbox.close();
  signal?.addEventListener("abort", close);
  try {
    signal?.throwIfAborted();
    await inbox.open();
    return await work(inbox);
  } finally {
    signal?.removeEventListener("abort", close);
    close();
  }
}
