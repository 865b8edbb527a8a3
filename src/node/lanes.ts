// What each kind of job does.

import { once } from "node:events";
import { extendChain } from "../audit/chain.js";
import { iso, MINUTE_MS, SECOND_MS } from "../base/time.js";
import { discard } from "../engine/hold.js";
import { fireTimer } from "../engine/timers.js";
import { type Assignment, acknowledge, finishWork, startWork } from "../engine/work.js";
import { readMailbox } from "../message/mailbox.js";
import { findPeer } from "../peer/queries.js";
import type { Job } from "../runner/runner.js";
import { mailAccount, readRunner, readSettings } from "../settings/queries.js";
import type { JobKind, Job as QueuedJob } from "../store/jobs.js";
import { getTask } from "../task/queries.js";
import type { Context } from "./context.js";
import { deliver } from "./courier.js";
import { fetchMail } from "./mailbox.js";
import { loadProvider } from "./wiring.js";
import type { Done, Lane } from "./worker.js";

const SEND_SLOTS = 8;
const SEND_GRACE_MS = 3 * SECOND_MS;
/** A timer waits this many minutes of running time for a mailbox that cannot be read, then fires without it. */
const MAX_POSTPONEMENTS = 60;

function jobOf({ task, maxTokens }: Assignment): Job {
  const { taskId, attempt, peerId, peerName, brief, deadlineMs } = task;
  return {
    taskId,
    attempt,
    peer: { id: peerId, name: peerName },
    ...brief,
    capability: null,
    files: [],
    deadline: iso(deadlineMs),
    maxTokens,
  };
}

/** A send that is under way when `hurry` aborts gets a little longer, since one that is cut off may be in doubt. */
export function sendLane(context: Context, hurry: AbortSignal): Lane {
  return {
    kind: "send",
    slots: async () => SEND_SLOTS,
    async handle(job): Promise<Done> {
      const cutOff = new AbortController();
      let grace: NodeJS.Timeout | undefined;
      const startGrace = (): void => {
        grace = setTimeout(() => cutOff.abort(), SEND_GRACE_MS);
      };
      if (hurry.aborted) startGrace();
      hurry.addEventListener("abort", startGrace);
      try {
        return { stalled: !(await deliver(context, job.subject, cutOff.signal)) };
      } finally {
        clearTimeout(grace);
        hurry.removeEventListener("abort", startGrace);
      }
    },
  };
}

/** With the manual runner it has no slots, so its jobs wait for the owner, or for a runner to be set. */
export function runLane(context: Context): Lane {
  const { store, engine, world } = context;
  return {
    kind: "run",
    slots: () =>
      store.read(async (db) =>
        context.provider || (await readRunner(db)).kind !== "manual" ? (await readSettings(db)).maxConcurrentTasks : 0,
      ),
    async handle({ subject: key }, signal): Promise<Done> {
      const stopped = once(signal, "abort").then(() => null);
      const [provider, { perform }] = await Promise.all([loadProvider(context), import("../runner/runner.js")]);
      if (!provider || signal.aborted) return { againAtMs: world.nowMs() };
      const assignment = await engine.run(startWork, key);
      if (!assignment) return {};
      // A provider that ignores its signal must not keep the node from stopping.
      const outcome = await Promise.race([stopped, perform(provider, jobOf(assignment), signal)]);
      if (!outcome || (signal.aborted && !("result" in outcome))) return { againAtMs: world.nowMs() };
      await engine.run(finishWork, key, assignment.task.attempt, outcome);
      return {};
    },
  };
}

/** A laptop that slept through a deadline may have the result in its mailbox, dated in time. So mail is read first. */
async function isMailRead(context: Context, job: QueuedJob, signal: AbortSignal): Promise<boolean> {
  const { byMail, sweptAtMs, failure } = await context.store.read(async (db) => {
    const peer = await findPeer(db, "id", (await getTask(db, job.subject)).peerId);
    return { byMail: Boolean(peer?.address && (await mailAccount.read(db))), ...(await readMailbox(db)) };
  });
  if (!byMail || sweptAtMs >= job.dueAtMs || job.attempts > MAX_POSTPONEMENTS) return true;
  if (failure && (failure.problem.code === "mail_login_refused" || context.world.nowMs() - failure.atMs < MINUTE_MS))
    return false;
  return fetchMail(context, signal).then(
    () => !signal.aborted,
    () => false,
  );
}

function timerLane(context: Context): Lane {
  return {
    kind: "timer",
    slots: async () => 1,
    async handle(job, signal): Promise<Done> {
      if (!(await isMailRead(context, job, signal))) return { againAtMs: context.world.nowMs() + MINUTE_MS };
      await context.engine.run(fireTimer, job.subject);
      return {};
    },
  };
}

function plainLane(kind: JobKind, work: (subject: string) => Promise<void>): Lane {
  return { kind, slots: async () => 1, handle: (job) => work(job.subject).then(() => ({})) };
}

export function chainLane({ engine }: Context): Lane {
  return plainLane("chain", async () => {
    while (await engine.run((step) => extendChain(step.db)));
  });
}

/** Everything but the provider's own work. */
export function upkeepLanes(context: Context, hurry: AbortSignal): Lane[] {
  const { engine } = context;
  return [
    sendLane(context, hurry),
    timerLane(context),
    plainLane("acknowledge", (key) => engine.run(acknowledge, key)),
    plainLane("expire", (id) => engine.run(discard, id, "ignored")),
    chainLane(context),
  ];
}
