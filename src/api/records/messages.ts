import { type Limited, only } from "../../base/arguments.js";
import { savedText } from "../../base/encoding.js";
import { type Explanation, explain, fail, NodeError, problem } from "../../base/error.js";
import { checkSize, type JsonLimits, tryParseJson } from "../../base/json.js";
import { checkId } from "../../base/names.js";
import { findObjects, withPlainIndents } from "../../base/pasted.js";
import type { Lang } from "../../catalogue/phrase.js";
import { applyMended, dismiss } from "../../engine/inbound/unreadable.js";
import { copyOut, handOut } from "../../engine/outbound/by-hand.js";
import { listMessages } from "../../message/queries.js";
import type { Disposition, IntakeResult, MessageRecord } from "../../message/types.js";
import { findPeer, resolvePeer } from "../../peer/queries.js";
import type { Context } from "../../runtime/context.js";
import { bareRawMessage, messagesIn, takeIn, unsealed } from "../../runtime/intake.js";
import { loadDialects, translator } from "../../runtime/wiring.js";
import { readSettings } from "../../settings/queries.js";
import type { Db } from "../../store/schema.js";
import { seqOf } from "../../store/store.js";
import { type FullMessageView, type MessageView, viewFullMessage, viewMessage } from "../../view/message.js";
import { confirmOwner } from "../owner.js";
import { type Page, type Paged, pageOf } from "../paging.js";
import { resolveTask } from "../tasks/resolve.js";

export interface ImportReport {
  outcome: Disposition;
  taskId: string | null;
  /** Why it was not applied. */
  reason: Explanation | null;
  /** Of one that cannot be read: the id under which it is kept. */
  messageId?: string;
}

function reportOf({ outcome, taskId, problem: why, keptId }: IntakeResult, lang: Lang): ImportReport {
  return { outcome, taskId, reason: why && explain(why, lang), ...(keptId && { messageId: keptId }) };
}

export interface Exported extends Pick<MessageView, "id" | "type" | "taskId" | "peerId"> {
  peerName: string;
  /** One line of JSON. */
  text: string;
}

/** Of several messages, the one whose outcome stands for them all. */
const WEIGHT: Disposition[] = ["needs_attention", "bounce", "delayed", "applied", "ignored", "duplicate"];

/** RFC 5322: header fields up to the first empty line. A chat's `Bob: here it is` opens as one too, but has no such field. */
function isMail(bytes: Buffer): boolean {
  const [head = ""] = bytes
    .toString("latin1", 0, 200_000)
    .replace(/^\xef\xbb\xbf/, "")
    .split(/\r?\n\r?\n/, 1);
  return (
    /^(From |[A-Za-z][\w-]*:)/.test(head) &&
    /^subject:/im.test(head) &&
    /^(message-id|mime-version|content-type|received|return-path):|^subject:.*(agent-network|bossagents)-/im.test(head)
  );
}

/** A text with no message is given back whole, for its reader to refuse. */
async function pastedMessages(text: string, limits: JsonLimits): Promise<string[]> {
  if (tryParseJson(text, limits) !== undefined) return [text];
  const found = messagesIn(text, await loadDialects());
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

export class Messages {
  readonly #context: Context;

  /** @internal */
  constructor(context: Context) {
    this.#context = context;
  }

  /**
   * Takes a mail, or the JSON messages in any text, as if a channel had brought them, with the same checks of their
   * senders. Throws if one cannot be read and was not kept for the owner either, having taken in the others.
   */
  async import(file: Uint8Array | string): Promise<ImportReport & { messages: ImportReport[] }> {
    const { store, world, lang } = this.#context;
    const [bytes, limits] = [Buffer.from(file), await store.read(readSettings)];
    checkSize(bytes.length, limits);
    const receipts: IntakeResult[] = [];
    const atMs = world.nowMs();
    if (isMail(bytes)) {
      const { takeInMail } = await import("../../channel/mail/reader/intake.js");
      receipts.push(
        await takeInMail(this.#context, { raw: bytes, atMs, isFetched: false }, bareRawMessage("mail", "", atMs)),
      );
    } else {
      for (const text of await pastedMessages(await savedText(bytes), limits))
        receipts.push(await takeIn(this.#context, bareRawMessage("hand", text, atMs)));
    }
    const unread = receipts.find(({ outcome, turnedAway }) => turnedAway === "unreadable" && outcome === "ignored");
    const count = receipts.filter(({ turnedAway }) => turnedAway === undefined).length;
    if (unread?.problem)
      throw new NodeError({ ...unread.problem, ...(count > 0 && { within: problem("others_taken_in", { count }) }) });
    const messages = receipts.map((intake) => reportOf(intake, lang));
    const weightiest = messages.reduce((one, other) =>
      WEIGHT.indexOf(other.outcome) <= WEIGHT.indexOf(one.outcome) ? other : one,
    );
    return { ...weightiest, messages };
  }

  /**
   * Messages for the owner to carry by hand, oldest first: all that wait to be sent, which then count as sent. An `id`
   * names one message, or a task for its latest, whether or not that has gone out before.
   */
  export({ id, peer }: { id?: string; peer?: string } = {}): Promise<Exported[]> {
    return this.#context.engine.run(async (unit) => {
      const { db } = unit;
      const peerId = peer === undefined ? undefined : (await resolvePeer(db, peer)).id;
      const named = async (given: string): Promise<MessageRecord[]> => {
        const byId = await listMessages(db, { idPrefix: checkId(given), direction: "out" }, 2);
        const found =
          byId.length > 0
            ? byId
            : await listMessages(db, { taskKey: (await resolveTask(db, given, { peer })).key, direction: "out" }, 1);
        return [only(found, given, () => fail("message_not_exportable", { id: given }))];
      };
      const records =
        id === undefined ? (await listMessages(db, { peerId, states: ["queued"] })).reverse() : await named(id);
      const exported: Exported[] = [];
      for (const { id: messageId, type, taskId, peerId: to } of records) {
        const text = await (id === undefined ? handOut : copyOut)(unit, messageId);
        const peerName = (await findPeer(db, "id", to))?.name ?? "";
        if (text !== null)
          exported.push({ id: messageId, type, taskId, peerId: to, peerName, text: JSON.stringify(JSON.parse(text)) });
      }
      return exported;
    });
  }

  /** With `unreadable`, only the mail that is kept for the owner to mend. */
  async list(options: Limited & { task?: string; unreadable?: boolean } = {}): Promise<MessageView[]> {
    return (await this.page(options)).items;
  }

  /** @internal */
  page({ task, unreadable, ...options }: Paged & { task?: string; unreadable?: boolean }): Promise<Page<MessageView>> {
    const { store, lang } = this.#context;
    return store.read(async (db) => {
      const taskKey = task === undefined ? undefined : (await resolveTask(db, task)).key;
      return pageOf(
        options,
        (limit, before) =>
          listMessages(db, { taskKey, states: unreadable ? ["unreadable"] : undefined, before }, limit),
        ({ id }) => seqOf(db, "messages", id),
        (record) => viewMessage(record, lang),
      );
    });
  }

  show(id: string): Promise<FullMessageView> {
    const { store, lang } = this.#context;
    return store.read(async (db) => viewFullMessage(db, await resolveMessage(db, id), lang));
  }

  /** Applies an unreadable mail as the owner has mended it, dated by when the mail came. `mended` is its one message. */
  async apply(id: string, mended: Uint8Array | string): Promise<ImportReport> {
    const { store, engine, lang } = this.#context;
    const [kept, limits] = [await store.read((db) => resolveKept(db, id)), await store.read(readSettings)];
    await confirmOwner(this.#context, "message apply");
    const { readMended } = await import("../../channel/mail/reader/intake.js");
    const text = await readMended(typeof mended === "string" ? mended : await savedText(mended), limits);
    const rawMessage = await unsealed(this.#context, {
      ...bareRawMessage("hand", text, kept.atMs),
      address: kept.address,
    });
    return reportOf(
      await engine.run(applyMended, kept, { rawMessage, inbound: await translator.read(rawMessage, limits) }),
      lang,
    );
  }

  /** Drops an unreadable mail's text. The mail itself stays in the mailbox. */
  dismiss(id: string): Promise<MessageView> {
    return this.#context.engine.run(async (unit) => {
      const kept = await resolveKept(unit.db, id);
      await dismiss(unit, kept);
      return viewMessage({ ...kept, state: "ignored" }, this.#context.lang);
    });
  }
}
