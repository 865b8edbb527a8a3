// The three ways to the owner: by mail, by a Standard Webhooks call and through OpenClaw.

import { fail, problem } from "../../base/error.js";
import { writeJson } from "../../base/json/json.js";
import { SECOND_MS } from "../../base/time.js";
import { noticeLines, ownLines } from "../../catalogue/notes.js";
import { fill } from "../../catalogue/phrase.js";
import type { Webhook } from "../../engine/outbound/notices.js";
import type { Handoff } from "../../message/transport.js";
import type { Notice, Notifier } from "../../runtime/channel.js";
import type { Context } from "../../runtime/context.js";
import { noticeTargets } from "../../settings/queries.js";

const CALL_MS = 15 * SECOND_MS;

async function byMail({ store, channels, lang }: Context, notices: Notice[], signal: AbortSignal): Promise<Handoff> {
  const to = (await store.read(noticeTargets.read))?.email ?? "";
  const mail = channels.find(({ name }) => name === "mail");
  const owner = { id: "", address: to, url: null, keyHeader: null };
  if (!(await mail?.destination(owner)) || !mail) return { outcome: "later", problem: problem("notice_needs_mailbox") };
  // No peer's words go in the subject, where they could make it look like a message of some protocol.
  const subject = fill(noticeLines.subject, lang, { types: [...new Set(notices.map(({ type }) => type))].join(", ") });
  const text = `${notices.map(({ data }) => data.text).join("\n\n")}\n`;
  const send = (): Promise<Handoff> => mail.send(to, { subject, text }, owner, signal, async () => true);
  return mail.inTurn?.({ kind: "notice" }, send) ?? send();
}

async function byWebhook(
  { store, vault, world }: Context,
  { id, ownWords: _words, ...body }: Notice,
  signal: AbortSignal,
): Promise<Handoff> {
  const { url, secret } = JSON.parse((await store.read((db) => vault.read(db, "webhook"))) ?? "{}") as Webhook;
  const [{ Webhook: Signer }, { post }] = await Promise.all([import("standardwebhooks"), import("../http/post.js")]);
  const [text, seconds] = [writeJson(body), Math.floor(world.nowMs() / SECOND_MS)];
  const headers = {
    "webhook-id": id,
    "webhook-timestamp": String(seconds),
    "webhook-signature": new Signer(secret).sign(id, new Date(seconds * SECOND_MS), text),
  };
  const keepWaiting = async (waitedMs: number): Promise<boolean> => waitedMs < CALL_MS;
  return post({ url, text, headers, secrets: [], maxReplyBytes: 10_000, signal, keepWaiting });
}

async function byOpenclaw({ store, lang }: Context, notices: Notice[], signal: AbortSignal): Promise<Handoff> {
  const target = (await store.read(noticeTargets.read))?.openclaw ?? fail("notices_off");
  const text = fill(ownLines.all, lang, { lines: [...new Set(notices.map(({ ownWords }) => ownWords))].join(" ") });
  await (await import("./openclaw.js")).tellOpenclaw(target, text, signal);
  return { outcome: "sent", transportId: null };
}

export function notifier(context: Context): Notifier {
  return (way, notices, signal) =>
    way === "webhook"
      ? byWebhook(context, notices[0] as Notice, signal)
      : (way === "mail" ? byMail : byOpenclaw)(context, notices, signal);
}
