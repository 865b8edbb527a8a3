// A bill may have been lowered, withdrawn or paid since we last heard. So we look before the owner is asked, or acts.

import { listApprovals } from "../../approval/queries.js";
import type { ApprovalKind } from "../../approval/types.js";
import { abortAfter } from "../../base/async.js";
import { fail } from "../../base/error.js";
import { isOpen } from "../../billing/bill.js";
import { isCollectable } from "../../peer/peer.js";
import { findPeer } from "../../peer/queries.js";
import { getTask } from "../../task/queries.js";
import type { Task } from "../../task/types.js";
import type { Context } from "../context.js";
import { follow } from "../jobs/follow.js";
import { isServed, sendHandler } from "../jobs/handlers.js";
import { workWhatIsDue } from "../jobs/worker.js";
import { awaitLooks } from "./collector.js";
import { LOOK_MS } from "./polling.js";

export const ABOUT_A_BILL: readonly ApprovalKind[] = ["pay", "dispute", "income", "revise"];

/** By every way that news of these tasks could have taken. A way that is down stops nothing. */
async function fetchNews(context: Context, tasks: Task[], stop: AbortSignal): Promise<void> {
  const { store, world, channels, collector } = context;
  const signal = abortAfter(stop, LOOK_MS);
  const ids = [...new Set(tasks.map(({ peerId }) => peerId))];
  const peers = (await store.read((db) => Promise.all(ids.map((id) => findPeer(db, "id", id))))).flatMap(
    (peer) => peer ?? [],
  );
  const used = channels.filter(({ addressOf }) => peers.some((peer) => addressOf?.(peer)));
  // `serve` reads them all the time.
  const unread = used.length > 0 && (await store.read((db) => isServed(db, world.nowMs()))) ? [] : used;
  const looks = peers.filter(isCollectable).map((peer) => collector.look(peer));
  await Promise.allSettled([
    awaitLooks(looks, LOOK_MS, signal),
    ...unread.map(({ reader }) => reader?.catchUp(signal)),
    ...tasks.map(({ key }) => follow(context, key, signal, false)),
  ]);
}

/** For a wait that would end at once, with a question about a bill. */
export async function refreshBills(
  { root: context }: Context,
  peerId: string | undefined,
  stop: AbortSignal,
): Promise<void> {
  const tasks = await context.store.read(async (db) => {
    const open = await listApprovals(db, { status: "open" });
    const keys = open.flatMap(({ kind, taskKey }) => (ABOUT_A_BILL.includes(kind) && taskKey) || []);
    return Promise.all(keys.map((key) => getTask(db, key)));
  });
  const waiting = tasks.filter((task) => task.peerId === (peerId ?? task.peerId));
  if (waiting.length > 0) await fetchNews(context, waiting, stop);
}

function standingOf({ round, bill }: Task): string {
  return JSON.stringify([round, bill?.number, bill?.status, bill?.offeredMicros]);
}

/** Fails with `bill_changed` if the task's bill is no longer the one that the owner has seen. */
export function checkBillStands({ root: context }: Context, key: string): Promise<void> {
  return context.lifetime.run(async (stop) => {
    const before = await context.store.read((db) => getTask(db, key));
    if (!isOpen(before.bill)) return;
    await fetchNews(context, [before], stop);
    const after = await context.store.read((db) => getTask(db, key));
    if (standingOf(after) === standingOf(before)) return;
    // A lowered bill may have been paid by itself, and a command that fails sends nothing.
    await workWhatIsDue(context, [sendHandler(context, stop, { peerId: after.peerId }, true)], stop);
    fail("bill_changed", { peer: after.peerName, id: after.taskId });
  });
}
