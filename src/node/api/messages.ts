import { type Explanation, explain, fail, NodeError, problem } from "../../base/error.js";
import { checkSize } from "../../base/json.js";
import { checkId } from "../../base/names.js";
import { decodeText } from "../../base/text.js";
import { listMessages } from "../../message/queries.js";
import type { Outcome } from "../../message/types.js";
import { readSettings } from "../../settings/queries.js";
import { type Limited, limitOf, only } from "../arguments.js";
import type { Context } from "../context.js";
import { bareParcel, takeIn } from "../intake.js";
import { type FullMessageView, type MessageView, viewFullMessage, viewMessage } from "../views/message.js";
import { dialectOfSubject } from "../wiring.js";
import { resolveTask } from "./tasks.js";

export interface ImportReport {
  outcome: Outcome;
  taskId: string | null;
  /** Why it was not applied. */
  reason: Explanation | null;
}

/** RFC 5322: a mail opens with a header field. A mailbox file has a `From ` line before it. */
const MAIL_START = /^(From |[A-Za-z][\w-]*:)/;

export class Messages {
  readonly #context: Context;

  /** @internal */
  constructor(context: Context) {
    this.#context = context;
  }

  /**
   * Takes a mail or a JSON message as if a channel had brought it, with the same checks of its sender.
   * Throws if it cannot be read and was not kept for the owner either.
   */
  async import(file: Uint8Array | string): Promise<ImportReport> {
    const { store, world, lang } = this.#context;
    const bytes = Buffer.from(file);
    checkSize(bytes.length, await store.read(readSettings));
    const parcel = MAIL_START.test(new TextDecoder().decode(bytes.subarray(0, 100)))
      ? await (await import("../../channel/mail/parse.js")).parseMail(bytes, world.nowMs())
      : bareParcel("hand", decodeText(bytes), world.nowMs());
    if (parcel.subject !== null && !(await dialectOfSubject(parcel.subject))) {
      return { outcome: "ignored", taskId: null, reason: explain(problem("not_protocol_mail"), lang) };
    }
    const { outcome, taskId, problem: why, turnedAway } = await takeIn(this.#context, parcel);
    if (why && turnedAway === "unreadable" && outcome === "ignored") throw new NodeError(why);
    return { outcome, taskId, reason: why && explain(why, lang) };
  }

  list({ task, ...limited }: Limited & { task?: string } = {}): Promise<MessageView[]> {
    const { store, lang } = this.#context;
    return store.read(async (db) => {
      const filter = task === undefined ? {} : { taskKey: (await resolveTask(db, task)).key };
      return (await listMessages(db, filter, limitOf(limited))).map((record) => viewMessage(record, lang));
    });
  }

  show(id: string): Promise<FullMessageView> {
    const { store, lang } = this.#context;
    return store.read(async (db) => {
      const record = only(await listMessages(db, { idPrefix: checkId(id) }, 2), id, () =>
        fail("message_unknown", { id }),
      );
      return viewFullMessage(db, record, lang);
    });
  }
}
