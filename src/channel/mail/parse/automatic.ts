// Mail that a machine sends of its own accord: delivery reports, absence notices, receipts and lists.

import { decodeWords } from "postal-mime";
import type { DeliveryReport } from "../../../message/transport.js";
import { headerOf, type Mail } from "./parse.js";
import { mayBeReport } from "./report-signs.js";

/** A report has said all that matters by then. The rest is the mail that it returns. */
const QUOTED_LENGTH = 100_000;

const DELAY_SUBJECT = /delay|warning|延迟|延遲/i;
const GIVEN_UP =
  /\b5\d\d[ -]|\b5\.\d\.\d|permanent (error|failure)|failed permanently|giv(en|ing) up|no further|retry time(out)? exceeded|永久/i;
const DELAYED =
  /\b4\d\d[ -]|\b4\.\d\.\d|delay|temporar|still (being retried|queued)|will (keep|continue|be retried|retry|try)|延迟|延遲|暂时|继续尝试/i;
const FAILED = /fail|undeliver|not be delivered|(was|were)n.t delivered|returned|退信|退回|失败|无法/i;
/** The mail that bounced may be the owner's own, and answer or forward one of ours. */
const OF_OTHER_MAILS = /^(references|in-reply-to):.*/gim;

function says(mail: Mail, key: string, pattern: RegExp = /./): boolean {
  return pattern.test(headerOf(mail, key) ?? "");
}

export function isReceipt(mail: Mail): boolean {
  return says(mail, "content-type", /^multipart\/report/i);
}

/** An automatic answer, or a list's mail. `Auto-Submitted: auto-generated` is neither: good agents put it on everything. */
export function isAutomatic(mail: Mail): boolean {
  return (
    says(mail, "auto-submitted", /auto-(replied|notified)/i) ||
    says(mail, "precedence", /auto_reply|junk|list/i) ||
    says(mail, "return-path", /^\s*<>/) ||
    ["list-id", "x-autoreply", "x-autorespond", "x-qq-auto-reply"].some((key) => says(mail, key))
  );
}

/** Newsletters say this, and so do the services through which an agent may send. */
export function isBulk(mail: Mail): boolean {
  return says(mail, "precedence", /bulk/i);
}

function returnedIn({ plain, html, files, attached }: Mail): string {
  const returned = attached.flatMap(({ headers, plain: body }) => [
    ...headers.map(({ key, value }) => `${key}: ${value}`),
    body,
  ]);
  const texts = [...returned, ...files.map(({ text }) => text), plain, html].map((text) =>
    text.slice(0, QUOTED_LENGTH),
  );
  return decodeWords(texts.join("\n").replace(/\n[ \t]+/g, " ")).replace(OF_OTHER_MAILS, "");
}

/** Where the signs conflict, a reply code counts before any words. */
function actionInProse(subject: string, prose: string): DeliveryReport["action"] | null {
  if (DELAY_SUBJECT.test(subject)) return "delayed";
  if (GIVEN_UP.test(prose)) return "failed";
  return DELAYED.test(prose) ? "delayed" : FAILED.test(`${subject} ${prose}`) ? "failed" : null;
}

/** Null unless it reports that a mail has failed or is delayed. A report in RFC 3464's form is taken at its word. */
export function readReport(mail: Mail): DeliveryReport | null {
  const status = mail.files
    .find(({ type }) => type.endsWith("delivery-status"))
    ?.text.slice(0, QUOTED_LENGTH)
    .replace(/\n[ \t]+/g, " ");
  if (status === undefined && (isReceipt(mail) || !mayBeReport(mail, (key) => headerOf(mail, key)))) return null;
  const field = (name: string, value: string = ".*"): string | undefined =>
    new RegExp(`^${name}: *(${value})`, "im").exec(status ?? "")?.[1];
  // The returned mail and its subject may use any of these words themselves.
  const [prose = ""] = (mail.plain || mail.html)
    .slice(0, 2000)
    .split(/^(?:received|return-path|from|message-id):/im, 1);
  const [subject = ""] = mail.subject.slice(0, 200).split(/\w+-\w+/, 1);
  const stated = (["failed", "delayed"] as const).find((action) => field("action", action));
  const action =
    status === undefined ? actionInProse(subject, prose.replace(/^\s*(subject|主\s*题)\s*[:：].*/gim, "")) : stated;
  if (!action) return null;
  const words =
    field("diagnostic-code")?.replace(/^[\w-]+;\s*/, "") ??
    field("status") ??
    /\b[45]\d\d[ -].*/.exec(prose)?.[0] ??
    prose;
  const returned = returnedIn(mail);
  const own = ["x-failed-recipients", "in-reply-to"].map((key) => headerOf(mail, key) ?? "");
  return {
    action,
    words: words.replace(/\s+/g, " ").trim(),
    subject: /^subject:(.*)/im.exec(returned)?.[1] ?? null,
    quoted: [...own, returned, mail.subject].join("\n"),
    isFormal: status !== undefined,
  };
}
