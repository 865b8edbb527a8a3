import { randomBytes } from "node:crypto";
import { type Explanation, explain, fail, NodeError } from "../../base/error.js";
import { checkMailAddress, isHttpUrl } from "../../base/names.js";
import { iso } from "../../base/time.js";
import { noticeLines } from "../../catalogue/notes.js";
import { fill } from "../../catalogue/phrase.js";
import { setNotices } from "../../engine/outbound/notices.js";
import { NOTICE_WAYS, type NoticeWay, noticeProgress } from "../../feed/notices.js";
import type { Context } from "../../runtime/context.js";
import type { Notice } from "../../runtime/jobs/notices.js";
import { noticeTargets } from "../../settings/queries.js";
import type { Db } from "../../store/schema.js";
import { confirmOwner } from "../owner.js";

/** Standard Webhooks asks for 24 to 64 random bytes. */
const SECRET = /^whsec_[A-Za-z0-9+/]{32,86}={0,2}$/;

export interface NoticesView {
  email: string | null;
  /** Its origin alone: the rest of such a URL is often a secret. */
  webhook: string | null;
  /** `agent`, or the chat as `CHANNEL:TARGET`. */
  openclaw: string | null;
  /** Why notices are not getting through. */
  problems: Explanation[];
}

async function waysInUse(db: Db): Promise<NoticeWay[]> {
  const targets = await noticeTargets.read(db);
  return (Object.keys(NOTICE_WAYS) as NoticeWay[]).filter((way) => targets?.[NOTICE_WAYS[way]]);
}

export async function viewNotices(db: Db, { lang }: Pick<Context, "lang">): Promise<NoticesView> {
  const targets = await noticeTargets.read(db);
  const progress = await Promise.all((await waysInUse(db)).map((way) => noticeProgress(way).read(db)));
  const problems = progress.flatMap((each) => (each?.problem ? explain(each.problem, lang) : []));
  return {
    email: targets?.email ?? null,
    webhook: targets?.webhookOrigin ?? null,
    openclaw: targets?.openclaw?.to ?? null,
    problems,
  };
}

/** Where the owner hears that a result has come, an approval waits or a channel is broken. */
export class Notices {
  readonly #context: Context;

  /** @internal */
  constructor(context: Context) {
    this.#context = context;
  }

  show(): Promise<NoticesView> {
    return this.#context.store.read((db) => viewNotices(db, this.#context));
  }

  /** An empty value switches that way off. A webhook that is given no `secret` gets a new one, shown this once. */
  async set(given: {
    email?: string;
    webhook?: string;
    secret?: string;
    openclaw?: string;
  }): Promise<NoticesView & { secret?: string }> {
    const { email, webhook: url } = given;
    if (url && !isHttpUrl(url)) fail("url_invalid");
    if (given.secret !== undefined && !url) fail("value_missing", { name: "webhook" });
    const secret = given.secret ?? `whsec_${randomBytes(32).toString("base64")}`;
    if (!SECRET.test(secret) || (secret.length - "whsec_".length) % 4 !== 0) fail("webhook_secret_invalid");
    const openclaw =
      given.openclaw && (await import("../../runtime/jobs/notify-openclaw.js")).openclawTarget(given.openclaw);
    await confirmOwner(this.#context, "notify set");
    await this.#context.engine.run(setNotices, {
      openclaw: openclaw === "" ? null : openclaw,
      email: email === undefined ? undefined : email ? checkMailAddress(email) : null,
      webhook: url === undefined ? undefined : url ? { url, secret } : null,
    });
    return { ...(await this.show()), ...(url && given.secret === undefined && { secret }) };
  }

  /** Sends a notice by each way now, and fails if one does not go. */
  async test(): Promise<NoticesView> {
    const { store, lifetime, world, lang } = this.#context;
    const ways = await store.read(waysInUse);
    if (ways.length === 0) fail("notices_off");
    const { sendNotices } = await import("../../runtime/jobs/notices.js");
    const data = { text: fill(noticeLines.test, lang) };
    const notice: Notice = {
      id: `msg_${world.newId()}`,
      type: "test",
      timestamp: iso(world.nowMs()),
      data,
      ownWords: data.text,
    };
    const troubles = await lifetime.run((stop) =>
      Promise.all(ways.map((way) => sendNotices(this.#context, way, [notice], stop))),
    );
    const trouble = troubles.find((each) => each !== null);
    if (trouble) throw new NodeError(trouble);
    return this.show();
  }
}
