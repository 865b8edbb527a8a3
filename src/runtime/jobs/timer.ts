// The jobs that fire a task's timer, once whatever may have come in time has been read.

import { DAY_MS, MINUTE_MS } from "../../base/time.js";
import { readChatsOf } from "../../channel/chat/watch.js";
import { fetchMail } from "../../channel/mail/reader/watch.js";
import { fireTimer } from "../../engine/task/timers.js";
import { deferredMails, isLockedOut, readMailbox } from "../../message/mailbox.js";
import { findMessage } from "../../message/queries.js";
import { findPeer } from "../../peer/queries.js";
import { sendsFrom } from "../../peer/reach.js";
import type { Peer } from "../../peer/types.js";
import { mailAccount } from "../../settings/queries.js";
import type { Job } from "../../store/jobs.js";
import { getTask } from "../../task/queries.js";
import { awaitsOutcome, closesAtMs } from "../../task/task.js";
import { hasCollectedLast } from "../collect/polling.js";
import type { Context } from "../context.js";
import { hasLookedLast } from "./follow.js";
import type { Done, JobHandler } from "./worker.js";

const TIMER_ROOM = { most: 64, mostOfGroup: 1 };

/** A timer waits this many minutes of running time for what cannot be read, unless its task's outcome is due by mail. */
const MAX_POSTPONEMENTS = 60;
/** A mail whose sender the server does not tell could be anybody's, and holds up every timer, so not for long. */
const NAMELESS_MAIL_MS = DAY_MS;

async function hasDeferredMail({ store, world }: Context, peer: Peer): Promise<boolean> {
  return deferredMails(await store.read(readMailbox)).some(({ address, sinceMs }) =>
    address === null ? world.nowMs() - sinceMs < NAMELESS_MAIL_MS : sendsFrom(peer, address),
  );
}

/** A laptop that slept through a deadline may have the result in its mailbox or a chat, dated in time. So those are read first. */
async function isInboundRead(context: Context, job: Job, signal: AbortSignal): Promise<boolean> {
  const { peer, byMail, isDueByMail, mailbox } = await context.store.read(async (db) => {
    const task = await getTask(db, job.subject);
    const peer = await findPeer(db, "id", task.peerId);
    // Without a signature or DKIM, no mail answers a request that went by HTTP.
    const request = await findMessage(db, { taskKey: job.subject, type: "request", direction: "out" });
    const mayMail = peer?.address && (peer.signingKey || peer.requireDkim || request?.channel !== "http");
    return {
      peer,
      byMail: Boolean(mayMail && (await mailAccount.read(db))),
      isDueByMail:
        request?.channel === "mail" &&
        task.status !== "pending" &&
        awaitsOutcome(task) &&
        context.world.nowMs() < closesAtMs(task),
      mailbox: await readMailbox(db),
    };
  });
  const isPatient = job.attempts <= MAX_POSTPONEMENTS;
  if (!peer || !(isPatient || isDueByMail)) return true;
  if (isPatient && !(await readChatsOf(context, peer, job.dueAtMs, signal))) return false;
  const { sweptAtMs, failure } = mailbox;
  if (!byMail) return true;
  if (sweptAtMs >= job.dueAtMs) return !(await hasDeferredMail(context, peer));
  const nowMs = context.world.nowMs();
  if (isLockedOut(mailbox, nowMs) || (failure && nowMs - failure.atMs < MINUTE_MS)) return false;
  return fetchMail(context, signal).then(
    async () => !signal.aborted && !(await hasDeferredMail(context, peer)),
    () => false,
  );
}

export function timerHandler(context: Context): JobHandler {
  return {
    kind: "timer",
    room: async () => TIMER_ROOM,
    async handle(job, signal): Promise<Done> {
      if (!(await isInboundRead(context, job, signal))) return { againAtMs: context.world.nowMs() + MINUTE_MS };
      if (!(await hasCollectedLast(context, job, signal))) return { againAtMs: context.world.nowMs() + MINUTE_MS };
      if (!(await hasLookedLast(context, job, signal))) return { againAtMs: context.world.nowMs() + MINUTE_MS };
      await context.engine.run(fireTimer, job.subject);
      return {};
    },
  };
}
