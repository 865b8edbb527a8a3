// The three ways in which news leaves the node: by mail, through OpenClaw and to a webhook.

import { lazy } from "../../base/async.js";
import { fail, problem } from "../../base/error.js";
import { deskWords } from "../../catalogue/bots.js";
import { noticeLines, ownLines } from "../../catalogue/notes.js";
import { fill } from "../../catalogue/phrase.js";
import type { Handoff } from "../../message/transport.js";
import type { Notice, Notifier } from "../../runtime/channel.js";
import type { Context } from "../../runtime/context.js";
import { noticeTargets } from "../../settings/queries.js";
import { referenceOf } from "./reference.js";

const webhooks = lazy(() => import("./webhook.js"));

async function byMail(
  { store, channels, lang }: Context,
  notices: Notice[],
  signal: AbortSignal,
  token?: string,
): Promise<Handoff> {
  const to = (await store.read(noticeTargets.read))?.email ?? "";
  const mail = channels.find(({ name }) => name === "mail");
  const owner = { id: "", address: to, url: null, keyHeader: null };
  if (!(await mail?.destination(owner)) || !mail) return { outcome: "later", problem: problem("notice_needs_mailbox") };
  // No peer's words go in the subject, where they could make it look like a message of some protocol.
  const types = fill(noticeLines.subject, lang, { types: [...new Set(notices.map(({ type }) => type))].join(", ") });
  const subject = token ? `${types} ${referenceOf(token)}` : types;
  const head = token ? [`${referenceOf(token)} ${fill(deskWords.replyAbove, lang)}`] : [];
  const text = `${[...head, ...notices.map(({ data }) => data.text)].join("\n\n")}\n`;
  const send = (): Promise<Handoff> => mail.send(to, { subject, text }, owner, signal, async () => true);
  return mail.inTurn?.({ kind: "notice" }, send) ?? send();
}

async function byOpenclaw({ store, lang }: Context, notices: Notice[], signal: AbortSignal): Promise<Handoff> {
  const target = (await store.read(noticeTargets.read))?.openclaw ?? fail("notices_off");
  const text = fill(ownLines.all, lang, { lines: [...new Set(notices.map(({ ownWords }) => ownWords))].join(" ") });
  await (await import("./openclaw.js")).tellOpenclaw(target, text, signal);
  return { outcome: "sent", transportId: null };
}

export function notifier(context: Context): Notifier {
  return async (what, signal) =>
    what.way === "webhook"
      ? (await webhooks()).postWebhook(what.call, context.world, signal)
      : what.way === "mail"
        ? byMail(context, what.notices, signal, what.token)
        : byOpenclaw(context, what.notices, signal);
}
