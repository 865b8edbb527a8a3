// One pass over the folders that mail may land in.

import { codeOf, NodeError, type Problem, problem } from "../../../base/error.js";
import { DAY_MS, SECOND_MS } from "../../../base/time.js";
import { noteProgress, noteWithheld } from "../../../engine/channel/mailbox.js";
import { type MailCursor, readMailbox } from "../../../message/mailbox.js";
import type { Context } from "../../../runtime/context.js";
import type { MailAccount } from "../../../settings/types.js";
import { type Heading, INBOX, type Inbox } from "./imap.js";
import { notYet, takeAll, takeMail } from "./take.js";

/** With this many waiting, the cursor passes no more. */
const MAX_DEFERRED = 1000;
/** Each try of a deferred mail may cost a timeout, so a sweep leaves the rest to the next after this many. */
const MAX_VAIN_TRIES = 2;
/** DNS that fails for longer is broken, and the mail is judged without its signature. */
const MAX_DNS_OUTAGE_MS = 3 * DAY_MS;

/**
 * Mail that is new to the folder is believed to be new even if the server's clock is somewhat behind. But the owner may
 * also move in a task that was dealt with long before the node had this mailbox. IMAP's dates are whole seconds.
 */
function isOld({ uid, receivedAtMs }: Heading, { oldUpToUid }: MailCursor, sinceMs: number): boolean {
  return (receivedAtMs ?? sinceMs) + (uid <= oldUpToUid ? SECOND_MS : DAY_MS) <= sinceMs;
}

/** Lets the cursor pass a mail that cannot be read yet, or throws if the mail behind it should still wait. */
async function defer({ engine, world }: Context, cursor: MailCursor, heading: Heading, why: Problem): Promise<void> {
  const [{ uid, subject, address }, { deferred = [] }] = [heading, cursor];
  const mayPass = why.code !== "mail_withheld" || (await engine.run(noteWithheld, `${uid} ${subject}`));
  if (!mayPass || deferred.length >= MAX_DEFERRED) throw new NodeError(why);
  cursor.deferred = [...deferred, { uid, address, sinceMs: world.nowMs(), problem: why }];
}

/** Tries the deferred mails again, and adds the hashes of those that it reads. */
async function retryDeferred(
  context: Context,
  inbox: Inbox,
  cursor: MailCursor,
  isWanted: (heading: Heading) => boolean,
  hashes: string[],
): Promise<void> {
  let vainTries = 0;
  for (const mail of cursor.deferred ?? []) {
    const heading = await inbox.headingAt(mail.uid);
    const waitsForDns = context.world.nowMs() - mail.sinceMs < MAX_DNS_OUTAGE_MS;
    const taken =
      heading && isWanted(heading) ? await takeMail(context, inbox, heading, { waitsForDns }).catch(notYet) : null;
    if (!heading) {
      const trouble = problem("mail_gone", { uid: mail.uid });
      await context.engine.run((unit) => unit.announce({ name: "mail_lost", trouble }));
    }
    cursor.deferred = cursor.deferred?.filter((each) => each !== mail);
    if (typeof taken === "string") hashes.push(taken);
    else if (taken) {
      cursor.deferred?.push({ ...mail, address: heading?.address ?? mail.address, problem: taken });
      if (++vainTries >= MAX_VAIN_TRIES) return;
    }
  }
}

/** The cursor passes a mail only once that mail's outcome is committed, or with a note to come back to it. */
async function sweepFolder(
  context: Context,
  inbox: Inbox,
  account: MailAccount,
  folder: string,
  stored?: MailCursor,
): Promise<void> {
  const { revision, sinceMs } = account;
  await inbox.enter(folder);
  const cursor = { ...(await inbox.resume(stored, sinceMs)) };
  const save = (hashes: string[]): Promise<void> =>
    context.engine.run(noteProgress, revision, { folder, cursor, hashes });
  if (cursor.uidValidity !== stored?.uidValidity) await save([]);
  const isWanted = (heading: Heading): boolean => !isOld(heading, cursor, sinceMs);
  if (cursor.deferred?.length) {
    const hashes: string[] = [];
    await retryDeferred(context, inbox, cursor, isWanted, hashes).finally(() => save(hashes));
  }
  for await (const headings of inbox.headingsAfter(cursor.uid)) {
    const hashes: string[] = [];
    try {
      for await (const [heading, taken] of takeAll(context, inbox, headings, isWanted)) {
        if (typeof taken === "string") hashes.push(taken);
        else if (taken) await defer(context, cursor, heading, taken);
        cursor.uid = heading.uid;
      }
    } finally {
      await save(hashes);
    }
  }
}

/** Takes in all that is new. The inbox comes last and stays open, so that the server can announce what arrives next. */
export async function sweep(context: Context, inbox: Inbox, account: MailAccount): Promise<void> {
  const sweptAtMs = context.world.nowMs();
  const cursors = new Map((await context.store.read(readMailbox)).cursors);
  let junkProblem: Problem | null = null;
  for (const folder of await inbox.junkFolders()) {
    try {
      const stored = cursors.get(folder);
      if (stored?.deferred?.length || (await inbox.hasMailAfter(folder, stored)))
        await sweepFolder(context, inbox, account, folder, stored);
    } catch (error) {
      // Its cursor stays and the owner is told, but a Junk folder that is refused does not hold up the inbox.
      if (!inbox.isConnected || !/^(inbox_failed|mail_withheld|dkim_key_unavailable)$/.test(codeOf(error))) throw error;
      junkProblem = problem("folder_unreadable", { folder });
    }
  }
  await sweepFolder(context, inbox, account, INBOX, cursors.get(INBOX));
  await context.engine.run(noteProgress, account.revision, { sweptAtMs, junkProblem });
}
