// Telling the owner. Each way reads the feed with a cursor of its own, so one that is down holds up no other.

import type { Problem } from "../../base/error.js";
import { deleteLetters, isMailOpen } from "../../feed/desk/queries.js";
import { NOTICE_WAYS, type NoticeProgress, type NoticeWay, noticeProgress } from "../../feed/notices.js";
import { lastEventSeq } from "../../feed/queries.js";
import type { Endpoint } from "../../feed/webhook/types.js";
import { noticeTargets } from "../../settings/queries.js";
import type { NoticeTargets, OpenclawTarget } from "../../settings/types.js";
import type { UnitOfWork } from "../unit.js";

/** Null switches a way off, and undefined leaves it. A way that is switched on tells of nothing earlier. */
export async function setNotices(
  unit: UnitOfWork,
  given: { email?: string | null; webhook?: Endpoint | null; openclaw?: OpenclawTarget | null },
): Promise<void> {
  const { db } = unit;
  const before: NoticeTargets = (await noticeTargets.read(db)) ?? { email: null, webhookOrigin: null };
  const { email = before.email, webhook, openclaw = before.openclaw ?? null } = given;
  const webhookOrigin = webhook === undefined ? before.webhookOrigin : webhook && new URL(webhook.url).origin;
  if (webhook !== undefined) await unit.vault.write(db, "webhook", webhook && JSON.stringify(webhook));
  await noticeTargets.write(db, { email, webhookOrigin, openclaw });
  // An address that is no longer the owner's can answer nothing.
  if (email !== before.email) {
    await deleteLetters(db, { way: "mail" });
    await isMailOpen.write(db, false);
  }
  for (const [way, target] of Object.entries(NOTICE_WAYS) as [NoticeWay, keyof typeof before][]) {
    if (!before[target])
      await noticeProgress(way).write(db, { after: await lastEventSeq(db), sentAtMs: [], problem: null });
    else await unit.putJob("notify", way, unit.nowMs, way);
  }
  await unit.audit("notices_changed", { details: { email, webhook: webhookOrigin, openclaw: openclaw?.to ?? null } });
}

export async function noteNotice(unit: UnitOfWork, way: NoticeWay, progress: NoticeProgress): Promise<void> {
  const earlier: Problem | null | undefined = (await noticeProgress(way).read(unit.db))?.problem;
  await noticeProgress(way).write(unit.db, progress);
  const { problem: trouble } = progress;
  if (trouble && trouble.code !== earlier?.code) await unit.announce({ name: "notice_failed", trouble });
}
