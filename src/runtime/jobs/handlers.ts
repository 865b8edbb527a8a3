// What each kind of job does.

import { setTimeout as sleep } from "node:timers/promises";
import { abortAfter, lazy } from "../../base/async.js";
import { SECOND_MS } from "../../base/time.js";
import { LEAVING, STAGED } from "../../engine/customer/data.js";
import { SHARED_SENDS } from "../../engine/outbound/outbox.js";
import { expire } from "../../engine/retention/forget.js";
import { isUnwiped, prune } from "../../engine/retention/retention.js";
import { acknowledge } from "../../engine/task/work.js";
import { NOTICE_WAYS, type NoticeWay } from "../../feed/notices.js";
import { FAN_OUT } from "../../feed/webhook/queries.js";
import { findMessage } from "../../message/queries.js";
import type { JobKind } from "../../store/jobs.js";
import { isLeased, SERVING_LEASE } from "../../store/leases.js";
import type { Db } from "../../store/schema.js";
import { purgeDeletedRows } from "../../store/text-index.js";
import type { Context } from "../context.js";
import { clearData } from "../data-load.js";
import { deliver } from "../send.js";
import { follow } from "./follow.js";
import { progressHandler } from "./progress.js";
import { scheduleHandler } from "./schedule.js";
import { timerHandler } from "./timer.js";
import type { Done, JobHandler } from "./worker.js";

export function isServed(db: Db, nowMs: number): Promise<boolean> {
  return isLeased(db, SERVING_LEASE, nowMs);
}

/** A peer that hangs fills its own group, and leaves the rest free. */
const SEND_CAPACITY = { most: 256, mostOfGroup: 16 };
const FOLLOW_CAPACITY = { most: 500, mostOfGroup: 100 };
/** Each may have a parser at work on a document. */
const STEP_CAPACITY = { most: 2 };
const MAX_WEBHOOKS_AT_ONCE = 256;
const SEND_GRACE_MS = 3 * SECOND_MS;
/** After this long a command starts no further post, and leaves the rest for the next. */
const COMMAND_POSTS_MS = 3 * SECOND_MS;
const PRUNE_PAUSE_MS = 5;

const fanningOut = lazy(() => import("./fan-out.js"));
const posting = lazy(() => import("./webhook.js"));

/** `all` is for a process that does the node's work. A command takes only the sends that it must, or those to one peer. */
export type SendScope = "all" | { peerId?: string };

/** An HTTP call to a peer can last as long as its task, and would keep a command from ending. So those are left to `serve`. */
async function groupsOf({ store, world }: Context, scope: SendScope): Promise<string[] | undefined> {
  if (scope === "all") return undefined;
  if (await store.read((db) => isServed(db, world.nowMs()))) return [SHARED_SENDS];
  return scope.peerId === undefined ? undefined : [SHARED_SENDS, scope.peerId];
}

/** What is under way when `hurry` aborts gets a little longer, since a send that is cut off may be in doubt. */
async function withGrace<T>(hurry: AbortSignal, work: (cutOff: AbortSignal) => Promise<T>): Promise<T> {
  const cutOff = new AbortController();
  let grace: NodeJS.Timeout | undefined;
  const startGrace = (): void => {
    grace = setTimeout(() => cutOff.abort(), SEND_GRACE_MS);
  };
  if (hurry.aborted) startGrace();
  hurry.addEventListener("abort", startGrace);
  try {
    return await work(cutOff.signal);
  } finally {
    clearTimeout(grace);
    hurry.removeEventListener("abort", startGrace);
  }
}

export function sendHandler(
  context: Context,
  hurry: AbortSignal,
  scope: SendScope,
  isForCommand: boolean = false,
): JobHandler {
  return {
    kind: "send",
    capacity: async () => ({ ...SEND_CAPACITY, groups: await groupsOf(context, scope) }),
    handle: (job) =>
      withGrace(hurry, async (cutOff) => ({ stalled: !(await deliver(context, job.subject, cutOff, isForCommand)) })),
  };
}

/** `stop` ends the streams that it listens to. A single round has none, and looks at each task once. */
export function followHandler(context: Context, scope: SendScope, stop: AbortSignal | null): JobHandler {
  return {
    kind: "follow",
    capacity: async () => ({ ...FOLLOW_CAPACITY, groups: await groupsOf(context, scope) }),
    handle: ({ subject }, signal) =>
      follow(context, subject, stop ? AbortSignal.any([signal, stop]) : signal, stop !== null),
  };
}

/** A command leaves notices and webhooks to `serve`, if that is running. */
async function isLeftToServe({ store, world }: Context, scope: SendScope): Promise<boolean> {
  return scope !== "all" && store.read((db) => isServed(db, world.nowMs()));
}

/** The readers of the feed: one for each way of notice, and one for all webhooks. */
export function noticeHandler(context: Context, hurry: AbortSignal, scope: SendScope): JobHandler {
  const most = Object.keys(NOTICE_WAYS).length + 1;
  return {
    kind: "notify",
    capacity: async () => ({ most: (await isLeftToServe(context, scope)) ? 0 : most, mostOfGroup: 1 }),
    async handle({ subject, attempts }) {
      if (subject === FAN_OUT) return (await fanningOut()).fanOut(context);
      const { tellOwner } = await import("./notices.js");
      return withGrace(hurry, (cutOff) => tellOwner(context, subject as NoticeWay, attempts, cutOff));
    },
  };
}

export function webhookHandler(
  context: Context,
  hurry: AbortSignal,
  scope: SendScope,
  isForCommand: boolean = false,
): JobHandler {
  return {
    kind: "webhook",
    capacity: async () => ({ most: (await isLeftToServe(context, scope)) ? 0 : MAX_WEBHOOKS_AT_ONCE }),
    handle: ({ subject }, signal) =>
      withGrace(hurry, async (cutOff) =>
        (await posting()).postDue(
          context,
          subject,
          isForCommand ? abortAfter(signal, COMMAND_POSTS_MS) : signal,
          cutOff,
        ),
      ),
  };
}

/** Applies retention, erases a customer that has left, or clears a customer's records that are no longer used. */
export function pruneHandler(context: Context): JobHandler {
  const { engine, store, world } = context;
  return {
    kind: "prune",
    capacity: async () => ({ most: 1 }),
    async handle({ subject }, signal): Promise<Done> {
      if (subject.startsWith(STAGED)) return clearData(context, subject.slice(STAGED.length) || null).then(() => ({}));
      const erasePage = subject.startsWith(LEAVING)
        ? (await import("../../engine/customer/removal.js")).erasing(subject.slice(LEAVING.length))
        : prune;
      // The pause lets other processes have the write lock.
      for (let after: number | null = 0; after !== null; await sleep(PRUNE_PAUSE_MS)) {
        if (signal.aborted) return { againAtMs: world.nowMs() };
        after = await engine.run<[number], number | null>(erasePage, after);
      }
      if (!(await store.read(isUnwiped.read))) return {};
      await purgeDeletedRows(async (step) => {
        await sleep(PRUNE_PAUSE_MS);
        return !signal.aborted && store.transaction(step);
      });
      if (signal.aborted) return { againAtMs: world.nowMs() };
      // If a reader is in the way, the mark stays for the next sweep.
      if (await store.wipe()) await store.transaction((tx) => isUnwiped.write(tx, false));
      return {};
    },
  };
}

function plainHandler(kind: JobKind, work: (subject: string) => Promise<unknown>): JobHandler {
  return { kind, capacity: async () => ({ most: 1 }), handle: (job) => work(job.subject).then(() => ({})) };
}

/** For a node that is stopping: it sends what it owes, and leaves each new request to the next start. */
export function answersOnly(context: Context, handler: JobHandler): JobHandler {
  return {
    ...handler,
    async handle(job, signal): Promise<Done> {
      const message = await context.store.read((db) => findMessage(db, { id: job.subject }));
      return message?.type === "request" ? { againAtMs: job.dueAtMs, stalled: true } : handler.handle(job, signal);
    },
  };
}

/** Everything but the provider's own work. */
export function upkeepHandlers(context: Context, hurry: AbortSignal, scope: SendScope): JobHandler[] {
  const { engine } = context;
  return [
    sendHandler(context, hurry, scope),
    timerHandler(context),
    plainHandler("acknowledge", (key) => engine.runConcurrently(acknowledge, key)),
    plainHandler("expire", (subject) => engine.run(expire, subject)),
    plainHandler("workflow", async (id) =>
      engine.runConcurrently((await import("../../engine/workflow/proceed.js")).attendRun, id),
    ),
    {
      kind: "step",
      capacity: async () => STEP_CAPACITY,
      handle: async ({ subject }, signal) => (await import("./step.js")).attendStep(context, subject, signal),
    },
    noticeHandler(context, hurry, scope),
    scheduleHandler(context),
    webhookHandler(context, hurry, scope),
    pruneHandler(context),
    progressHandler(context, hurry),
  ];
}
