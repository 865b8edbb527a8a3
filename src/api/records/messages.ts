// The messages that came and went, and those that the owner carries by hand.

import { only } from "../../base/arguments.js";
import { savedText } from "../../base/encoding.js";
import { explain, fail, NodeError, problem } from "../../base/error.js";
import { fileText } from "../../base/escape.js";
import { checkSize, type JsonLimits, tryParseJson } from "../../base/json/json.js";
import { findObjects, withPlainIndents } from "../../base/json/pasted.js";
import { checkId } from "../../base/names.js";
import type { Lang } from "../../catalogue/phrase.js";
import { applyMended, dismissUnreadable } from "../../engine/inbound/unreadable.js";
import { copyOut, handToOwner } from "../../engine/outbound/collect.js";
import type { UnitOfWork } from "../../engine/unit.js";
import { listMessages } from "../../message/queries.js";
import type { Disposition, IntakeResult } from "../../message/transport.js";
import type { MessageRecord } from "../../message/types.js";
import { findPeer, resolvePeer } from "../../peer/queries.js";
import type { Context } from "../../runtime/context.js";
import { bareRawMessage, messagesIn, takeIn, unsealed } from "../../runtime/intake.js";
import { readSettings } from "../../settings/queries.js";
import type { Db } from "../../store/schema.js";
import { seqOf } from "../../store/store.js";
import { viewFullMessage, viewMessage } from "../../view/message.js";
import type { ExportedMessage, ImportReport } from "../../view/shapes/index.js";
import { content, flag, optionalText, PAGING, text, yesOrNo } from "../fields.js";
import { operation } from "../operation.js";
import { confirmOwner } from "../owner.js";
import { pageOf } from "../paging.js";
import { resolveTask } from "../tasks/resolve.js";

function reportOf({ outcome, taskId, problem: why, keptId }: IntakeResult, lang: Lang): ImportReport {
  return { outcome, taskId, reason: why && explain(why, lang), ...(keptId && { messageId: keptId }) };
}

/** Of several messages, the one whose outcome stands for them all. */
const WEIGHT: Disposition[] = ["needs_attention", "bounce", "delayed", "applied", "ignored", "duplicate"];

/** RFC 5322: header fields up to the first empty line. A chat's `Bob: here it is` opens as one too, but has no such field. */
async function isMail({ protocols }: Context, bytes: Buffer): Promise<boolean> {
  const [head = ""] = bytes
    .toString("latin1", 0, 200_000)
    .replace(/^\xef\xbb\xbf/, "")
    .split(/\r?\n\r?\n/, 1);
  const subject = /^subject:(.*)/im.exec(head)?.[1];
  if (subject === undefined || !/^(From |[A-Za-z][\w-]*:)/.test(head)) return false;
  return (
    /^(message-id|mime-version|content-type|received|return-path):/im.test(head) ||
    (await protocols.readSubject(subject.trim())) !== null
  );
}

/** A text with no message is given back whole, for its reader to refuse. */
async function pastedMessages({ protocols }: Context, text: string, limits: JsonLimits): Promise<string[]> {
  if (tryParseJson(text, limits) !== undefined) return [text];
  const found = messagesIn(text, await protocols.standalone());
  if (found.length > 0) return found;
  return [findObjects(withPlainIndents(text))[0]?.text ?? (text.includes("{") ? text : fail("no_message_found"))];
}

async function resolveMessage(db: Db, id: string): Promise<MessageRecord> {
  return only(await listMessages(db, { idPrefix: checkId(id) }, 2), id, () => fail("message_unknown", { id }));
}

async function resolveKept(db: Db, id: string): Promise<MessageRecord> {
  const record = await resolveMessage(db, id);
  return record.state === "unreadable" ? record : fail("message_not_kept", { id });
}

async function importMessages(
  context: Context,
  file: Uint8Array | string,
): Promise<ImportReport & { messages: ImportReport[] }> {
  const { store, world, lang } = context;
  const [bytes, limits] = [Buffer.from(file), await store.read(readSettings)];
  checkSize(bytes.length, limits);
  const intakes: IntakeResult[] = [];
  const atMs = world.nowMs();
  if (await isMail(context, bytes)) {
    const { takeInMail } = await import("../../channel/mail/reader/intake.js");
    intakes.push(await takeInMail(context, { raw: bytes, atMs, isFetched: false }, bareRawMessage("mail", "", atMs)));
  } else {
    for (const text of await pastedMessages(context, await savedText(bytes), limits))
      intakes.push(await takeIn(context, bareRawMessage("hand", text, atMs)));
  }
  const unread = intakes.find(({ outcome, turnedAway }) => turnedAway === "unreadable" && outcome === "ignored");
  const count = intakes.filter(({ turnedAway }) => turnedAway === undefined).length;
  if (unread?.problem)
    throw new NodeError({ ...unread.problem, ...(count > 0 && { within: problem("others_taken_in", { count }) }) });
  const messages = intakes.map((intake) => reportOf(intake, lang));
  const weightiest = messages.reduce((one, other) =>
    WEIGHT.indexOf(other.outcome) <= WEIGHT.indexOf(one.outcome) ? other : one,
  );
  return { ...weightiest, messages };
}

async function exportMessages(
  context: Context,
  unit: UnitOfWork,
  id?: string,
  peer?: string,
): Promise<ExportedMessage[]> {
  const { db } = unit;
  const peerId = peer === undefined ? undefined : (await resolvePeer(db, peer)).id;
  const named = async (given: string): Promise<MessageRecord[]> => {
    const byId = await listMessages(db, { idPrefix: checkId(given), direction: "out" }, 2);
    const found =
      byId.length > 0
        ? byId
        : await listMessages(
            db,
            { taskKey: (await resolveTask(context, db, given, { peer })).key, direction: "out" },
            1,
          );
    return [only(found, given, () => fail("message_not_exportable", { id: given }))];
  };
  const records =
    id === undefined ? (await listMessages(db, { peerId, states: ["queued"] })).reverse() : await named(id);
  const exported: ExportedMessage[] = [];
  for (const { id: messageId, type, taskId, peerId: to } of records) {
    const text = await (id === undefined ? handToOwner : copyOut)(unit, messageId);
    const peerName = (await findPeer(db, "id", to))?.name ?? "";
    if (text !== null)
      exported.push({ id: messageId, type, taskId, peerId: to, peerName, text: JSON.stringify(JSON.parse(text)) });
  }
  return exported;
}

export const messageOperations = {
  /**
   * Takes a mail, or the JSON messages in any text, as if a channel had brought them, with the same checks of their
   * senders. Throws if one cannot be read and was not kept for the owner either, having taken in the others.
   */
  "messages.import": operation({
    help: "messageImport",
    input: { file: content },
    args: ["file"],
    effect: "idempotent",
    run: (context, { file }) => importMessages(context, file),
    output: ({ importedMessages }) => importedMessages,
    http: {
      route: "POST /messages/import",
      id: "importMessages",
      summary: "Take in a mail, or the messages in a text.",
      upload: ["file", "maxMessageBytes"],
    },
    cli: {
      usage: "message import <file>",
      examples: ["result.eml"],
      reads: { file: "bytes" },
      sends: true,
      exit: ({ outcome }) => outcome === "needs_attention" && "unfinished",
      show: ({ messages }, screens, wording) => messages.map((each) => screens.imported(wording, each)),
    },
  }),

  /**
   * Messages for the owner to carry by hand, oldest first: all that wait to be sent, which then count as sent. An `id`
   * names one message, or a task for its latest, whether or not that has gone out before.
   */
  "messages.export": operation({
    help: "messageExport",
    input: { id: optionalText, peer: flag("--peer <peer>", "exportPeer") },
    run: (context, { id, peer }) => context.engine.run((unit) => exportMessages(context, unit, id, peer)),
    output: ({ exportedMessage }) => exportedMessage.array(),
    http: {
      route: "POST /messages/export",
      id: "exportMessages",
      summary: "Give out messages to carry by hand. They then count as sent.",
    },
    cli: {
      usage: "message export [id]",
      examples: ["--peer Bob"],
      // In a code fence, a chat program leaves the text's quotes and underscores alone.
      show: (messages, _screens, wording) =>
        messages
          .map(({ peerName: peer, type, text }) =>
            [wording.say("pasteFor", { peer, type: wording.word(type) }), "```json", fileText(text), "```"].join("\n"),
          )
          .join("\n\n") || wording.say("nothingToExport"),
    },
  }),

  /** With `unreadable`, only the mail that is kept for the owner to mend. */
  "messages.list": operation({
    help: "messageList",
    input: {
      task: flag("--task <id>", "ofTask"),
      unreadable: flag("--unreadable", "messageUnreadable", yesOrNo),
      ...PAGING,
    },
    run: (context, { task, unreadable, ...paging }) =>
      context.store.read(async (db) => {
        const taskKey = task === undefined ? undefined : (await resolveTask(context, db, task)).key;
        return pageOf(
          paging,
          (limit, before) =>
            listMessages(db, { taskKey, states: unreadable ? ["unreadable"] : undefined, before }, limit),
          ({ id }) => seqOf(db, "messages", id),
          (record) => viewMessage(record, context.lang),
        );
      }),
    output: ({ page, message }) => page(message),
    http: { route: "GET /messages", id: "listMessages" },
    cli: { usage: "message list", examples: ["--unreadable"], show: "messageList" },
  }),

  "messages.show": operation({
    help: "messageShow",
    input: { id: text },
    args: ["id"],
    run: (context, { id }) =>
      context.store.read(async (db) => viewFullMessage(db, await resolveMessage(db, id), context, context.protocols)),
    output: ({ fullMessage }) => fullMessage,
    http: { route: "GET /messages/{id}", id: "showMessage" },
  }),

  /** Applies an unreadable mail as the owner has mended it, dated by when the mail came. `text` is its one message. */
  "messages.apply": operation({
    help: "messageApply",
    input: { id: text, text: { ...content, http: text } },
    args: ["id", "text"],
    async run(context, { id, text: mended }) {
      const { store, engine, protocols, lang } = context;
      const [kept, limits] = [await store.read((db) => resolveKept(db, id)), await store.read(readSettings)];
      await confirmOwner(context, "message apply");
      const { readMended } = await import("../../channel/mail/reader/intake.js");
      const text = await readMended(
        typeof mended === "string" ? mended : await savedText(mended),
        limits,
        await protocols.standalone(),
      );
      const rawMessage = await unsealed(context, { ...bareRawMessage("hand", text, kept.atMs), address: kept.address });
      const inbound = await protocols.read(rawMessage, limits);
      return reportOf(await engine.run(applyMended, kept, { rawMessage, inbound }), lang);
    },
    output: ({ imported }) => imported,
    http: { route: "POST /messages/{id}/apply", id: "applyMessage", summary: "Apply an unreadable mail, as mended." },
    cli: {
      usage: "message apply <id> <file>",
      examples: ["5e8f mended.txt"],
      reads: { text: "bytes" },
      sends: true,
      show: "imported",
    },
  }),

  /** Drops an unreadable mail's text. The mail itself stays in the mailbox. */
  "messages.dismiss": operation({
    help: "messageDismiss",
    input: { id: text },
    args: ["id"],
    run: ({ engine, lang }, { id }) =>
      engine.run(async (unit) => {
        const kept = await resolveKept(unit.db, id);
        await dismissUnreadable(unit, kept);
        return viewMessage({ ...kept, state: "ignored" }, lang);
      }),
    output: ({ message }) => message,
    http: { route: "POST /messages/{id}/dismiss", id: "dismissMessage" },
    cli: {
      usage: "message dismiss <id>",
      examples: ["5e8f"],
      show: (message, screens, wording) => screens.messageList(wording, [message]),
    },
  }),
};
