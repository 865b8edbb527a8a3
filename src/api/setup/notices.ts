// Where the owner hears that a result has come, an approval waits or a channel is broken.

import { randomBytes } from "node:crypto";
import { explain, fail, NodeError } from "../../base/error.js";
import { checkMailAddress, isHttpUrl } from "../../base/names.js";
import { iso } from "../../base/time.js";
import { noticeLines } from "../../catalogue/notes.js";
import { fill } from "../../catalogue/phrase.js";
import { setNotices } from "../../engine/outbound/notices.js";
import { NOTICE_WAYS, type NoticeWay, noticeProgress } from "../../feed/notices.js";
import type { Notice } from "../../runtime/channel.js";
import type { Context } from "../../runtime/context.js";
import { noticeTargets } from "../../settings/queries.js";
import type { Db } from "../../store/schema.js";
import type { NoticesView } from "../../view/shapes/index.js";
import { flag, local, optionalText } from "../fields.js";
import { operation } from "../operation.js";
import { confirmOwner } from "../owner.js";

/** Standard Webhooks asks for 24 to 64 random bytes. */
const SECRET = /^whsec_[A-Za-z0-9+/]{32,86}={0,2}$/;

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

const showNotices = (context: Context): Promise<NoticesView> => context.store.read((db) => viewNotices(db, context));

export const noticeOperations = {
  /** An empty value switches that way off. A webhook that is given no `secret` gets a new one, shown this once. */
  "notices.set": operation({
    help: "notifySet",
    input: {
      email: flag("--email <address>", "notifyEmail"),
      webhook: flag("--webhook <url>", "notifyWebhook"),
      openclaw: flag("--openclaw <to>", "notifyOpenclaw", local(optionalText)),
      secret: flag("--secret-stdin", "notifySecret", optionalText.describe("The webhook's, or else one is made.")),
    },
    needsOptions: true,
    async run(context, given): Promise<NoticesView & { secret?: string }> {
      const { email, webhook: url } = given;
      if (url && !isHttpUrl(url)) fail("url_invalid");
      if (given.secret !== undefined && !url) fail("value_missing", { name: "webhook" });
      const secret = given.secret ?? `whsec_${randomBytes(32).toString("base64")}`;
      if (!SECRET.test(secret) || (secret.length - "whsec_".length) % 4 !== 0) fail("webhook_secret_invalid");
      const openclaw =
        given.openclaw && (await import("../../channel/notices/openclaw.js")).openclawTarget(given.openclaw);
      await confirmOwner(context, "notify set");
      await context.engine.run(setNotices, {
        openclaw: openclaw === "" ? null : openclaw,
        email: email === undefined ? undefined : email ? checkMailAddress(email) : null,
        webhook: url === undefined ? undefined : url ? { url, secret } : null,
      });
      return { ...(await showNotices(context)), ...(url && given.secret === undefined && { secret }) };
    },
    output: ({ changedNotices }) => changedNotices,
    http: { route: "PATCH /notices", id: "setNotices" },
  }),

  "notices.show": operation({
    help: "notifyShow",
    run: showNotices,
    output: ({ notices }) => notices,
    http: { route: "GET /notices", id: "showNotices" },
    cli: { usage: "notify show", show: "notices" },
  }),

  /** Sends a notice by each way now, and fails if one does not go. */
  "notices.test": operation({
    help: "notifyTest",
    effect: "idempotent",
    async run(context) {
      const { store, lifetime, world, lang } = context;
      const ways = await store.read(waysInUse);
      if (ways.length === 0) fail("notices_off");
      const { sendNotices } = await import("../../runtime/jobs/notices.js");
      const data = { text: fill(noticeLines.test, lang) };
      const id = `msg_${world.newId()}`;
      const notice: Notice = { id, type: "test", timestamp: iso(world.nowMs()), data, ownWords: data.text };
      const failures = await lifetime.run((stop) =>
        Promise.all(ways.map((way) => sendNotices(context, way, [notice], stop))),
      );
      const failure = failures.find((each) => each !== null);
      if (failure) throw new NodeError(failure);
      return showNotices(context);
    },
    output: ({ notices }) => notices,
    http: { route: "POST /notices/test", id: "testNotices" },
    cli: {
      usage: "notify test",
      show: (notices, screens, wording) => [screens.notices(wording, notices), wording.say("noticeSent")],
    },
  }),
};
