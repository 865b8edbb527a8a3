// Which peers are asked for the messages that wait, and how often: by a round, by a wait, by `serve`, and before a timer fires.

import { lazy, pauseFor } from "../../base/async.js";
import { MINUTE_MS, SECOND_MS } from "../../base/time.js";
import { isCollectable } from "../../peer/peer.js";
import { findPeer, listPeers } from "../../peer/queries.js";
import type { Peer } from "../../peer/types.js";
import { readSettings } from "../../settings/queries.js";
import type { Job } from "../../store/jobs.js";
import type { Db } from "../../store/schema.js";
import { countTasks, getTask } from "../../task/queries.js";
import { type Context, report } from "../context.js";
import { awaitLooks, type Found, LEAST_GAP_MS, type Look } from "./collector.js";

/** How long a timer or an owner's decision waits for a look. */
export const LOOK_MS = 10 * SECOND_MS;
const ROUND_LOOK_MS = 30 * SECOND_MS;
/** A wait that has ended gives a look that is under way this much longer. */
const GRACE_MS = 3 * SECOND_MS;
const MOST_WAIT_GAP_MS = 2 * SECOND_MS;
/** Where `serve` listens at a URL, messages come by themselves, unless the machine has slept. */
const LISTENING_GAP_MS = 30 * SECOND_MS;
/** For a peer that owes us nothing, and has no URL of ours to send a task to. */
const IDLE_GAP_MS = MINUTE_MS;
const SERVE_TICK_MS = 5 * SECOND_MS;
const PEERS_AT_ONCE = 32;
const MAX_POSTPONEMENTS = 5;

const fetching = lazy(() => import("./fetch.js"));

/** One look, for the node's Collector. */
export async function askPeer(
  context: Context,
  peer: Peer,
  isForWait: boolean,
  signal: AbortSignal,
  onAnswer: () => void,
): Promise<Found> {
  try {
    const { collect, askAgain } = await fetching();
    const found = await collect(context, peer, signal, onAnswer);
    if (found === "unknown" && isForWait) await askAgain(context, peer, signal);
    return found;
  } catch (error) {
    await report(context, error);
    return "unanswered";
  }
}

async function collectable(db: Db, peerId?: string): Promise<Peer[]> {
  const peers = peerId === undefined ? await listPeers(db) : [await findPeer(db, "id", peerId)];
  return peers.filter((peer) => peer !== null).filter(isCollectable);
}

async function owingOutcomes(db: Db, peers: Peer[]): Promise<Peer[]> {
  const owing: Peer[] = [];
  for (const peer of peers) if ((await countTasks(db, { peerId: peer.id, slot: "taken" })) > 0) owing.push(peer);
  return owing;
}

/** One look at every peer. One that cannot be asked fails nothing: it will send what it has when it can. */
export async function collectFromAll(context: Context, signal: AbortSignal): Promise<void> {
  const [collector, peers] = [context.collector, await context.store.read((db) => collectable(db))];
  const takeTurns = async (): Promise<void> => {
    for (let peer = peers.pop(); peer && !signal.aborted; peer = peers.pop())
      await awaitLooks([collector.look(peer)], ROUND_LOOK_MS, signal);
  };
  await Promise.all(Array.from({ length: PEERS_AT_ONCE }, takeTurns));
}

/** For `serve`: every peer once, and from then on those that could not otherwise reach us soon. */
export async function keepCollecting(context: Context, stop: AbortSignal): Promise<void> {
  const { collector } = context;
  const pollAll = async (db: Db): Promise<[Peer, number][]> => {
    const [peers, { url }] = [await collectable(db), await readSettings(db)];
    const owing = new Set(await owingOutcomes(db, peers));
    const [busyMs, idleMs] = url ? [LISTENING_GAP_MS, Number.POSITIVE_INFINITY] : [LEAST_GAP_MS, IDLE_GAP_MS];
    return peers.map((peer) => [peer, owing.has(peer) ? busyMs : idleMs]);
  };
  while (!stop.aborted) {
    let begun = 0;
    // The workers tell the owner of a store that fails.
    for (const [peer, gapMs] of await context.store.read(pollAll).catch(() => [])) {
      if (begun < PEERS_AT_ONCE && collector.poll(peer, gapMs)) begun += 1;
    }
    await pauseFor(SERVE_TICK_MS, stop);
  }
}

export interface Waiting {
  /** The peer that is waited for. Without one, all that owe an outcome. */
  peerId?: string;
  isServed(): Promise<boolean>;
  /** Aborts when the wait ends. */
  stop: AbortSignal;
}

/** Looks at once and then less and less often. Gives the last look at each peer, which may still be under way. */
export async function collectWhile(context: Context, { peerId, isServed, stop }: Waiting): Promise<Look[]> {
  const { store, collector } = context;
  const asked = new Set<string>();
  const pollAll = async (gapMs: number): Promise<void> => {
    const peers = await store.read(async (db) =>
      peerId === undefined ? owingOutcomes(db, await collectable(db)) : collectable(db, peerId),
    );
    const isListening = peers.length > 0 && (await store.read(readSettings)).url !== null && (await isServed());
    for (const peer of peers) {
      if (isListening || asked.has(peer.id)) collector.poll(peer, isListening ? LISTENING_GAP_MS : gapMs);
      else collector.look(peer, true);
      asked.add(peer.id);
    }
  };
  let gapMs = LEAST_GAP_MS;
  do {
    // A wait outlasts a store that fails.
    await pollAll(gapMs / 2).catch(() => {});
    await pauseFor(gapMs, stop);
    gapMs = Math.min(2 * gapMs, MOST_WAIT_GAP_MS);
  } while (!stop.aborted);
  return [...asked].flatMap((id) => collector.latest(id) ?? []);
}

/** A wait that has what it came for stays only to confirm that. One that has run out also stays for an answer. */
export function finishLooks(looks: Look[], isOver: boolean, signal: AbortSignal): Promise<void> {
  return awaitLooks(isOver ? looks.filter(({ isAnswered }) => isAnswered) : looks, GRACE_MS, signal);
}

/** The peer may have a message that makes a timer needless. A laptop that has slept through the time waits a little for its network. */
export async function hasCollected(context: Context, timer: Job, signal: AbortSignal): Promise<boolean> {
  const { store, world } = context;
  const task = await store.read((db) => getTask(db, timer.subject));
  const [peer] = await store.read((db) => collectable(db, task.peerId));
  if (!peer) return true;
  const { collector } = context;
  // Many timers may be due at once, and one look serves them all.
  const latest = collector.latest(peer.id);
  const isFresh = (latest?.startedAtMs ?? 0) >= Math.max(timer.dueAtMs, world.nowMs() - MINUTE_MS);
  const look = latest && isFresh ? latest : collector.look(peer);
  await awaitLooks([look], LOOK_MS, signal);
  const hasSlept = timer.attempts > 1 || world.nowMs() - timer.dueAtMs > MINUTE_MS;
  return look.found === "answered" || look.found === "unknown" || !hasSlept || timer.attempts > MAX_POSTPONEMENTS;
}
