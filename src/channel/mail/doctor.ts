// Tries each link between the node and its mailbox, in turn.

import { lookup } from "node:dns/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { fail, messageOf, type Problem, problem, problemOf } from "../../base/error.js";
import { MINUTE_MS, SECOND_MS } from "../../base/time.js";
import { resumeMail } from "../../engine/channel/mailbox.js";
import type { Context } from "../../runtime/context.js";
import type { MailAccount } from "../../settings/types.js";
import { storedAccess, storedLogin, withInbox } from "./login.js";
import { type Heading, INBOX, type Inbox } from "./reader/imap.js";
import { isConnectionProblem, routesTo } from "./route.js";
import { compose } from "./sender/compose.js";
import { connectSmtp, SmtpSession } from "./sender/smtp.js";
import { type Login, nameOf } from "./server.js";

const LOOK_EVERY_MS = 500;
const MAX_CLOCK_ERROR_MS = 2 * MINUTE_MS;

export const MAIL_LINKS = [
  "dns",
  "smtpTls",
  "smtpLogin",
  "imapTls",
  "imapLogin",
  "inbox",
  "roundTrip",
  "clock",
] as const;
type Link = (typeof MAIL_LINKS)[number];

export interface Finding {
  /** What was tried. */
  detail?: string;
  durationMs?: number;
  failure?: Problem;
  /** It works, and the owner should know this all the same. */
  warning?: Problem;
}

/** A link that is missing was not reached. */
export type Findings = Partial<Record<Link, Finding>>;

/** One connection tries both links. Its problem says how far it came. */
function ofLogin(kind: "smtp" | "imap", account: MailAccount, failure?: Problem): Findings {
  const [tls, login] = [{ detail: nameOf(account[kind]) }, { detail: account[kind].user, failure }];
  if (failure && isConnectionProblem(failure)) return { [`${kind}Tls`]: { ...tls, failure } };
  const wasConnected = !failure || failure.code.startsWith("mail_");
  return { ...(wasConnected && { [`${kind}Tls`]: tls }), [`${kind}Login`]: login };
}

/** One that cannot be used is reported by the connection. */
function proxyAmong(routes: ReturnType<typeof routesTo>): string | undefined {
  try {
    return routes.map((route) => route()?.name).find(Boolean);
  } catch {
    return undefined;
  }
}

/** A proxy resolves a name for itself, so one that may go through a proxy is shown with that, and not looked up. */
async function tryDns({ smtp, imap }: MailAccount, choice: string | undefined): Promise<Finding> {
  const hosts = new Map([smtp, imap].map((server) => [server.host, proxyAmong(routesTo({ server, proxy: choice }))]));
  for (const [host, proxy] of hosts) {
    if (proxy) continue;
    const failure = await lookup(host).then(
      () => null,
      (error: unknown) => problem("host_unknown", { host, detail: messageOf(error) }),
    );
    if (failure) return { failure };
  }
  return { detail: [...hosts].map(([host, proxy]) => (proxy ? `${host} (${proxy})` : host)).join(", ") };
}

/** Sends the mailbox a mail, and waits for it in each folder. */
async function roundTrip(
  context: Context,
  inbox: Inbox,
  { address }: MailAccount,
  waitMs: number,
  signal: AbortSignal,
): Promise<Findings> {
  const ends = await inbox.ends();
  const subject = `[Errandry] doctor ${context.world.newId()}`;
  const mail = await compose(address, address, {
    subject,
    text: "errandry doctor sent this to test the mailbox. You can delete it.\n",
  });
  const session = new SmtpSession({ login: () => storedLogin(context, "smtp", signal) });
  const [sentAtMs, startedAt] = [context.world.nowMs(), performance.now()];
  const handoff = await session.submit({ from: address, to: address, ...mail }, signal).finally(() => session.close());
  if (handoff.outcome !== "sent") return { roundTrip: { failure: handoff.problem } };
  const arrived = (folder: string, { receivedAtMs }: Heading): Findings => {
    const durationMs = Math.round(performance.now() - startedAt);
    const aheadMs = receivedAtMs === null ? 0 : sentAtMs - receivedAtMs;
    const seconds = Math.round(Math.max(aheadMs, -aheadMs - durationMs, 0) / SECOND_MS);
    const failure = seconds * SECOND_MS > MAX_CLOCK_ERROR_MS ? problem("clock_wrong", { seconds }) : undefined;
    return {
      roundTrip: { durationMs, warning: folder === INBOX ? undefined : problem("mail_in_junk", { folder }) },
      ...(receivedAtMs !== null && { clock: { detail: `±${seconds} s`, failure } }),
    };
  };
  for (; performance.now() - startedAt < waitMs; await sleep(LOOK_EVERY_MS, undefined, { signal })) {
    for (const [folder, { uid }] of ends) {
      await inbox.enter(folder);
      for await (const headings of inbox.headingsAfter(uid)) {
        const ours = headings.find((heading) => heading.subject.includes(subject));
        if (ours) return arrived(folder, ours);
      }
    }
  }
  return fail("mail_did_not_arrive", { seconds: waitMs / SECOND_MS });
}

/** Where both logins work, whatever had stopped for a refused one or for a quota starts again. */
export async function examineMail(
  context: Context,
  account: MailAccount,
  waitMs: number,
  signal: AbortSignal,
): Promise<Findings> {
  // Secrets that do not open are reported by the logins.
  const [, access] = await storedAccess(context).catch(() => []);
  const findings: Findings = { dns: await tryDns(account, access?.proxy) };
  if (findings.dns?.failure) return findings;
  const detours: Findings = {};
  const loginTo = async (kind: "smtp" | "imap"): Promise<Login> => ({
    ...(await storedLogin(context, kind, signal)),
    onDetour(warning) {
      detours[`${kind}Tls`] = { detail: nameOf(account[kind]), warning };
    },
  });
  const trySmtp = async (): Promise<void> => (await connectSmtp(await loginTo("smtp"), signal)).close();
  const smtpFailure = await trySmtp().then(() => undefined, problemOf);
  const work = async (inbox: Inbox): Promise<Findings> => {
    const opened = (await inbox.ends()).map(([folder]) => folder);
    const [folder] = (await inbox.junkFolders()).filter((each) => !opened.includes(each));
    const warning = folder === undefined ? undefined : problem("folder_unreadable", { folder });
    const folders = { inbox: { detail: opened.join(", ") + (inbox.announces ? "; IDLE" : ""), warning } };
    if (smtpFailure) return folders;
    await context.engine.run(resumeMail);
    const trip = await roundTrip(context, inbox, account, waitMs, signal).catch((error: unknown) => ({
      roundTrip: { failure: problemOf(error) },
    }));
    return { ...folders, ...trip };
  };
  const tryImap = async (): Promise<Findings> => ({
    ...ofLogin("imap", account),
    ...(await withInbox(await loginTo("imap"), work, { signal })),
  });
  const imap = await tryImap().catch((error: unknown): Findings => {
    const failure = problemOf(error);
    return failure.code === "inbox_failed"
      ? { ...ofLogin("imap", account), inbox: { failure } }
      : ofLogin("imap", account, failure);
  });
  return { ...findings, ...ofLogin("smtp", account, smtpFailure), ...imap, ...detours };
}
