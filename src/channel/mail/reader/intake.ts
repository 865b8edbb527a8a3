// What a mail's bytes amount to: a delivery report, a message, something for the owner, or nothing.

import { fail, NodeError, type Problem, problem, problemOf } from "../../../base/error.js";
import type { JsonLimits } from "../../../base/json/json.js";
import { parsePasted } from "../../../base/json/pasted.js";
import type { Subject } from "../../../base/mail-subject.js";
import { authenticate } from "../../../engine/inbound/authenticate.js";
import { receiveDeliveryReport } from "../../../engine/inbound/bounce.js";
import { noteAutoReply } from "../../../engine/inbound/unreadable.js";
import type { Inbound, Wire } from "../../../message/envelope.js";
import type { IntakeResult, RawMessage } from "../../../message/transport.js";
import { findPeersAt } from "../../../peer/queries.js";
import type { Codec } from "../../../runtime/codec.js";
import type { Context } from "../../../runtime/context.js";
import { takeIn, takeInUnreadable, unsealed } from "../../../runtime/intake.js";
import { readIdentity, readSettings } from "../../../settings/queries.js";
import { hasAlignedDkim, hasAlignedVerdict } from "../parse/authenticate.js";
import { isAutomatic, isBulk, isReceipt, readReport } from "../parse/automatic.js";
import { type Extract, extractMessage, ownText, wholeText } from "../parse/extract.js";
import { headerOf, type Mail, parseMail } from "../parse/parse.js";

const QUOTED_TASK_ID = /"task_?id"\s{0,9}:\s{0,9}"([\w.:-]{1,128})"/i;

type Tagged = Subject & { codec: Codec };

export interface ReceivedMail {
  raw: Uint8Array;
  atMs: number;
  /** It comes from our own mailbox, and not from a file whose headers anyone may have written. */
  isFetched: boolean;
  /** It can be offered again, so it is not judged while the key of a signature that it needs cannot be had. */
  waitsForDns?: boolean;
}

export interface Opened {
  rawMessage: RawMessage;
  /** Why the raw message's text is not a message. */
  flaw: Problem | null;
  /** It has a DKIM signature that might prove it, and DNS does not answer. */
  isUnchecked: boolean;
}

function tryRead(codec: Codec, wire: Wire, limits: JsonLimits): Inbound | null {
  try {
    return codec.read(wire, limits);
  } catch {
    return null;
  }
}

function rawMessageOf({ subject, address, transportId }: Mail, { raw, atMs }: ReceivedMail): RawMessage {
  return { channel: "mail", subject, text: "", atMs, address, transportId, raw };
}

/** A request counts only under a subject that opens a task, and only if the mail answers none beside it. */
function search(mail: Mail, { codec, opensTask }: Tagged, ourId: string, limits: JsonLimits): Extract {
  const look = (takesRequests: boolean): Extract => {
    const isEcho = (text: string): boolean => {
      const inbound = codec.friendship?.isSealed(text) ? null : tryRead(codec, { subject: null, text }, limits);
      return inbound?.senderId === ourId || (inbound?.message.type === "request" && !takesRequests);
    };
    return extractMessage(mail, { marker: codec.marker, isEcho, limits });
  };
  return look(false) ?? (opensTask && !isAutomatic(mail) ? look(true) : null);
}

function textOf(mail: Mail, tagged: Tagged, ourId: string, limits: JsonLimits): { text: string; flaw: Problem | null } {
  const { codec, isFresh, isNotice } = tagged;
  const extract = search(mail, tagged, ourId, limits);
  if (extract && "message" in extract) return { text: extract.message, flaw: null };
  if (isNotice || isReceipt(mail) || (!extract && (isAutomatic(mail) || isBulk(mail))))
    return { text: "", flaw: problem("mail_automatic") };
  const own = ownText(mail);
  const [sealed, ...others] = codec.friendship?.salvage(own) ?? [];
  if (sealed !== undefined && others.length === 0) return { text: sealed, flaw: null };
  // The subject alone may speak for it. And of a body that is meant as JSON, its codec can say best what is wrong.
  if (!extract && isFresh && (/^[{[]/.test(own) || tryRead(codec, { subject: mail.subject, text: own }, limits)))
    return { text: own, flaw: null };
  return { text: wholeText(mail, codec.marker), flaw: extract?.flaw ?? problem("mail_has_no_message") };
}

/** Null if the subject is no protocol's. */
export async function openMail(
  { store, resolver, protocols }: Context,
  mail: Mail,
  received: ReceivedMail,
): Promise<Opened | null> {
  const tagged = await protocols.readSubject(mail.subject);
  if (!tagged) return null;
  const [settings, { agentId }] = await store.read(
    async (db) => [await readSettings(db), await readIdentity(db)] as const,
  );
  const { text, flaw } = textOf(mail, tagged, agentId, settings);
  // A sealed message has a signature of its own, and needs no DNS if we have its sender's key.
  const isSigned = async (): Promise<boolean> =>
    tagged.codec.friendship?.isSealed(text) === true &&
    (await store.read((db) => findPeersAt(db, mail.address))).some(({ signingKey }) => signingKey !== null);
  const verdict =
    (received.isFetched && hasAlignedVerdict(mail, settings.mailAuthServer)) ||
    (headerOf(mail, "dkim-signature") !== undefined &&
      !(await isSigned()) &&
      (await hasAlignedDkim(mail, received.raw, resolver, received.atMs)));
  const rawMessage = {
    ...rawMessageOf(mail, received),
    text,
    namedTaskId: tagged.taskId,
    isAuthentic: verdict === true,
  };
  return { rawMessage, flaw, isUnchecked: verdict === null };
}

/** Whether it would be believed with DKIM, and not without. Only such a mail waits for DNS, so no stranger's does. */
async function needsDkim(context: Context, given: RawMessage): Promise<boolean> {
  const rawMessage = await unsealed(context, given).catch(() => given);
  const inbound = await context.protocols.read(rawMessage, await context.store.read(readSettings)).catch(() => null);
  if (!inbound) return false;
  return context.engine.run(async (unit) => {
    const isAdmitted = async (isAuthentic: boolean): Promise<boolean> =>
      "admit" in (await authenticate(unit, { rawMessage: { ...rawMessage, isAuthentic }, inbound }));
    return !(await isAdmitted(false)) && isAdmitted(true);
  });
}

/** The one message in a text that the owner has mended, read by the same rules as a mail. */
export async function readMended(text: string, limits: JsonLimits, codecs: Codec[]): Promise<string> {
  const { marker } = codecs.find((codec) => codec.marker.test(text)) ?? fail("no_message_found");
  const extract = extractMessage(text, { marker, isEcho: () => false, limits });
  if (extract && "message" in extract) return extract.message;
  // The strict reader can say at which line it breaks.
  if (extract?.flaw.code === "mail_json_broken") parsePasted(text, limits);
  throw new NodeError(extract?.flaw ?? problem("no_message_found"));
}

async function takeParsed(context: Context, mail: Mail, received: ReceivedMail): Promise<IntakeResult> {
  const report = readReport(mail);
  const tagged = await context.protocols.readSubject(mail.subject);
  if (report && (report.isFormal || !(tagged?.isFresh || tagged?.isNotice))) {
    const isOurs = report.subject === null || (await context.protocols.readSubject(report.subject))?.isFresh;
    const namedTaskId =
      (await context.protocols.readSubject(report.quoted))?.taskId || QUOTED_TASK_ID.exec(report.quoted)?.[1];
    const result =
      isOurs &&
      (await context.engine.run(receiveDeliveryReport, { ...rawMessageOf(mail, received), namedTaskId }, report));
    return result || { outcome: "ignored", taskId: null, problem: problem("report_of_other_mail") };
  }
  const { rawMessage, flaw = null, isUnchecked } = (await openMail(context, mail, received)) ?? {};
  if (!rawMessage) return { outcome: "ignored", taskId: null, problem: problem("not_protocol_mail") };
  if (flaw?.code === "mail_automatic") return context.engine.run(noteAutoReply, rawMessage, flaw);
  if (flaw) return takeInUnreadable(context, rawMessage, flaw);
  if (isUnchecked && received.waitsForDns && (await needsDkim(context, rawMessage)))
    fail("dkim_key_unavailable", { address: rawMessage.address ?? "" });
  return takeIn(context, rawMessage);
}

/** Resolves once the outcome is committed. `unread` is what is known of the mail if it cannot be parsed at all. */
export function takeInMail(context: Context, received: ReceivedMail, unread: RawMessage): Promise<IntakeResult> {
  return parseMail(received.raw).then(
    (mail) => takeParsed(context, mail, received),
    (error: unknown) => takeInUnreadable(context, { ...unread, raw: received.raw }, problemOf(error)),
  );
}
