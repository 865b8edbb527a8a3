// `receive-mail`: the latest protocol mail in the inbox, for an agent that acts on it by itself.

import { type Explanation, explain, fail, NodeError } from "../base/error.js";
import { type Json, tryParseJson } from "../base/json/json.js";
import { SECOND_MS } from "../base/time.js";
import { storedLogin, withInbox } from "../channel/mail/login.js";
import { parseMail } from "../channel/mail/parse/parse.js";
import type { Heading, Inbox } from "../channel/mail/reader/imap.js";
import { openMail } from "../channel/mail/reader/intake.js";
import { takeMail } from "../channel/mail/reader/take.js";
import { fetchMail } from "../channel/mail/reader/watch.js";
import { digestOf } from "../engine/inbound/arrival.js";
import { authenticate } from "../engine/inbound/authenticate.js";
import { findMessage } from "../message/queries.js";
import type { RawMessage } from "../message/transport.js";
import { findPeer } from "../peer/queries.js";
import { agentNetwork } from "../protocol/agent-network/codec/index.js";
import { readSubject } from "../protocol/agent-network/codec/names.js";
import type { Context } from "../runtime/context.js";
import { takeIn, unsealed } from "../runtime/intake.js";
import { mailAccount, readSettings } from "../settings/queries.js";
import type { MailAccount } from "../settings/types.js";
import { listedMail } from "../workspace/queries.js";

const MAX_HEADINGS = 5000;
const MAX_REMEMBERED = 5000;

export interface ListedMail {
  messageId: string;
  subject: string;
  from: string;
  date: string;
  content: Json;
  /** `waiting` is for the owner to decide. Nothing can be answered or paid on the word of any but `accepted` mail. */
  status: "accepted" | "waiting" | "refused";
  reason: Explanation | null;
}

type Judged = Pick<ListedMail, "content" | "status" | "reason">;

/** Null for mail that an agent must not even read: a blocked peer's, and a forgery in a peer's name. */
async function judged(context: Context, given: RawMessage): Promise<Judged | null> {
  const { store, engine, lang } = context;
  try {
    const rawMessage = await unsealed(context, given);
    const inbound = agentNetwork.read(rawMessage, await store.read(readSettings));
    const content = tryParseJson(rawMessage.text) ?? {};
    return await engine.run(async (unit): Promise<Judged | null> => {
      const finding = await authenticate(unit, { rawMessage, inbound });
      if ("admit" in finding) return { content, status: "accepted", reason: null };
      if (!("refuse" in finding)) {
        const { state } = (await findMessage(unit.db, { digest: digestOf(rawMessage) })) ?? {};
        return state === "denied"
          ? null
          : { content, status: state === "applied" ? "accepted" : "waiting", reason: null };
      }
      const isForged = finding.turnedAway === "unproven" && (await findPeer(unit.db, "id", inbound.senderId));
      return isForged ? null : { content, status: "refused", reason: explain(finding.refuse, lang) };
    });
  } catch (error) {
    if (!(error instanceof NodeError) || error.code === "store_failed") throw error;
    return { content: {}, status: "refused", reason: error.explain(lang) };
  }
}

async function* protocolHeadings(inbox: Inbox): AsyncGenerator<Heading> {
  let count = 0;
  for await (const batch of inbox.headingsAfter(0, "newest")) {
    yield* batch.filter(({ subject }) => readSubject(subject));
    count += batch.length;
    if (count >= MAX_HEADINGS) return;
  }
}

async function withOwnInbox<T>(context: Context, work: (inbox: Inbox, account: MailAccount) => Promise<T>): Promise<T> {
  const account = (await context.store.read(mailAccount.read)) ?? fail("workspace_has_no_login");
  return withInbox(await storedLogin(context, "imap"), (inbox) => work(inbox, account));
}

/** Takes in a request that the scripts had fetched before the switch, and that the agent now answers. */
export function takeEarlierRequest(context: Context, taskId: string): Promise<void> {
  return withOwnInbox(context, async (inbox, { sinceMs }) => {
    for await (const heading of protocolHeadings(inbox)) {
      const { tag, taskId: id } = readSubject(heading.subject) ?? {};
      const isEarlier = (heading.receivedAtMs ?? sinceMs) <= sinceMs + SECOND_MS;
      if (tag === "task" && id === taskId && isEarlier) await takeMail(context, inbox, heading);
    }
  });
}

/** Takes in what is new, and gives the latest, oldest first. It sets no flag, and so keeps its own list of what is read. */
export async function listMail(
  context: Context,
  limit: number,
  unreadOnly: boolean,
  signal: AbortSignal,
): Promise<ListedMail[]> {
  const { store, engine, world } = context;
  await fetchMail(context, signal);
  const { maxMessageBytes } = await store.read(readSettings);
  return withOwnInbox(context, async (inbox, account) => {
    const { uidValidity } = await inbox.end();
    const stored = await store.read(listedMail.read);
    const listed = new Set(stored?.uidValidity === uidValidity ? stored.uids : []);
    const mails: ListedMail[] = [];
    for await (const { uid, isSeen, sizeBytes, receivedAtMs } of protocolHeadings(inbox)) {
      const isUnread = !isSeen && !listed.has(uid);
      if ((unreadOnly && !isUnread) || sizeBytes > maxMessageBytes) continue;
      const raw = await inbox.download(uid, sizeBytes);
      if (!raw) continue;
      const delivery = { raw, atMs: receivedAtMs ?? world.nowMs(), isFetched: true };
      const mail = await parseMail(delivery.raw).catch(() => null);
      const { rawMessage, flaw } = (mail && (await openMail(context, mail, delivery))) ?? {};
      if (!rawMessage) continue;
      // The scripts mark all that they fetch as seen. So unread mail from before the switch has not been dealt with.
      if (isUnread && !flaw && rawMessage.atMs <= account.sinceMs + SECOND_MS) await takeIn(context, rawMessage);
      const verdict: Judged | null = flaw
        ? { content: {}, status: "refused", reason: explain(flaw, context.lang) }
        : await judged(context, rawMessage);
      if (unreadOnly) listed.add(uid);
      const { transportId, subject, address, atMs } = rawMessage;
      const heading = {
        messageId: transportId ?? "",
        subject: subject ?? "",
        from: address ?? "",
        date: new Date(atMs).toUTCString(),
      };
      if (verdict && mails.unshift({ ...heading, ...verdict }) >= limit) break;
    }
    await engine.run((unit) =>
      listedMail.write(unit.db, { uidValidity, uids: [...listed].sort((a, b) => a - b).slice(-MAX_REMEMBERED) }),
    );
    return mails;
  });
}
