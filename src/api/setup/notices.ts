// Where the owner hears that a result has come, an approval waits or a channel is broken.

import { explain, fail, inWords, NodeError, type Problem, problem } from "../../base/error.js";
import { checkMailAddress, isHttpUrl } from "../../base/names.js";
import { iso } from "../../base/time.js";
import { noticeLines } from "../../catalogue/notes.js";
import { fill, type Lang } from "../../catalogue/phrase.js";
import { vouchFor } from "../../engine/desk/letters.js";
import { changeNotices } from "../../engine/webhook/webhooks.js";
import { NOTICE_WAYS, type NoticeWay, noticeProgress } from "../../feed/notices.js";
import { findWebhook, listWebhooks } from "../../feed/webhook/queries.js";
import { newSecret, troubleOf } from "../../feed/webhook/rules.js";
import { NOTICES } from "../../feed/webhook/types.js";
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

const MAX_WEBHOOKS_SHOWN = 10;

function notPosted(why: Problem, lang: Lang): Problem {
  return problem("notice_not_sent", { way: "webhook", detail: inWords(why, lang) });
}

/** The notices' own webhook counts from its first failure, and any other once the owner has been told of it. */
async function webhookProblems(db: Db, lang: Lang): Promise<Problem[]> {
  const troubled = [
    ...(await listWebhooks(db, { status: "failing" })),
    ...(await listWebhooks(db, { status: "disabled" })),
  ];
  const problems = troubled
    .sort((one, other) => Number(one.addedBy === "customer") - Number(other.addedBy === "customer"))
    .flatMap((webhook) => {
      const { id, status, outage } = webhook;
      if (id === NOTICES && status === "failing" && outage) return notPosted(outage.problem, lang);
      return status === "disabled" || outage?.isReported ? troubleOf(webhook) : [];
    });
  return problems.slice(0, MAX_WEBHOOKS_SHOWN);
}

export async function viewNotices(db: Db, { lang }: Pick<Context, "lang">): Promise<NoticesView> {
  const targets = await noticeTargets.read(db);
  const progress = await Promise.all((await waysInUse(db)).map((way) => noticeProgress(way).read(db)));
  const problems = [...progress.flatMap((each) => each?.problem ?? []), ...(await webhookProblems(db, lang))];
  return {
    email: targets?.email ?? null,
    webhook: targets?.webhookOrigin ?? null,
    openclaw: targets?.openclaw?.to ?? null,
    problems: problems.map((each) => explain(each, lang)),
  };
}

const showNotices = (context: Context): Promise<NoticesView> => context.store.read((db) => viewNotices(db, context));

export function testNotice({ world, lang }: Context): Notice {
  const data = { text: fill(noticeLines.test, lang) };
  return { id: `msg_${world.newId()}`, type: "test", timestamp: iso(world.nowMs()), data, ownWords: data.text };
}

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
      const secret = given.secret ?? newSecret();
      if (!SECRET.test(secret) || (secret.length - "whsec_".length) % 4 !== 0) fail("webhook_secret_invalid");
      const openclaw =
        given.openclaw && (await import("../../channel/notices/openclaw.js")).openclawTarget(given.openclaw);
      await confirmOwner(context, "notify set");
      await context.engine.run(changeNotices, {
        openclaw: openclaw === "" ? null : openclaw,
        email: email === undefined ? undefined : email ? checkMailAddress(email) : null,
        webhook: url === undefined ? undefined : url ? { url, secret } : null,
      });
      if (email) await context.engine.run(vouchFor, checkMailAddress(email));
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
      const { store, lifetime, lang } = context;
      const [ways, webhook] = await store.read(
        async (db) => [await waysInUse(db), await findWebhook(db, NOTICES)] as const,
      );
      if (ways.length === 0 && !webhook) fail("notices_off");
      const { payloadOf, sendNotices } = await import("../../runtime/jobs/notices.js");
      const { postTest } = await import("../../runtime/jobs/webhook.js");
      const notice = testNotice(context);
      const byWebhook = async (stop: AbortSignal): Promise<Problem | null> => {
        const why = webhook && (await postTest(context, webhook, payloadOf(notice), stop)).latest?.problem;
        return why ? notPosted(why, lang) : null;
      };
      const failures = await lifetime.run((stop) =>
        Promise.all([...ways.map((way) => sendNotices(context, way, [notice], stop)), byWebhook(stop)]),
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
