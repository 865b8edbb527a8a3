// How a peer is doing, by our calls to it and its latest tasks.

import { explain } from "../base/error.js";
import { SECOND_MS } from "../base/time.js";
import { fromMicros } from "../billing/amount.js";
import { peerBalances } from "../billing/ledger.js";
import type { Lang } from "../catalogue/phrase.js";
import { listMessages } from "../message/queries.js";
import { allCalls } from "../peer/calls.js";
import type { Peer } from "../peer/types.js";
import type { Db } from "../store/schema.js";
import { latestOutcomes } from "../task/browse.js";
import { viewPeer } from "./peer.js";
import type { RatedPeer } from "./shapes/index.js";
import { isEnding, troubleWith } from "./trouble.js";

const LATEST_TASKS = 100;

type Standing = RatedPeer["standing"];

function healthOf(peer: Peer, isStuck: boolean, isFailing: boolean, hasWorked: boolean): Standing["health"] {
  if (peer.trustLevel === "blocked") return "blocked";
  if (peer.status !== "active") return "inactive";
  if (isStuck) return "unreachable";
  if (isFailing) return "failing";
  if (hasWorked) return "ok";
  return peer.pairing === "asked" || peer.pairing === "invited" ? "pairing" : "untried";
}

export async function ratePeers(db: Db, peers: Peer[], lang: Lang): Promise<RatedPeer[]> {
  const [balances, unsent] = [await peerBalances(db), await listMessages(db, { states: ["queued", "sending"] })];
  const callsByPeer = await allCalls(db);
  const rate = async (peer: Peer): Promise<RatedPeer> => {
    const latest = await latestOutcomes(db, peer.id, LATEST_TASKS);
    const ended = latest.filter(isEnding);
    const successes = ended.map(({ status }) => status === "completed");
    const times = ended.flatMap(({ tookMs }) => tookMs ?? []).sort((a, b) => a - b);
    const medianMs = times[Math.floor(times.length / 2)];
    const trouble = unsent.find(({ peerId, problem }) => peerId === peer.id && problem)?.problem;
    const { earnedMicros = 0, spentMicros = 0 } = balances.get(peer.id) ?? {};
    const calls = callsByPeer.get(peer.id);
    const failure = await troubleWith(db, peer, calls, ended, lang);
    const hasWorked =
      ended.length > 0 || calls?.passedAtMs !== undefined || latest.some(({ role }) => role === "provider");
    const standing: Standing = {
      health: healthOf(peer, Boolean(trouble), failure !== null, hasWorked),
      problem: trouble ? explain(trouble, lang) : failure,
      ended: ended.length,
      successRate: ended.length > 0 ? successes.filter(Boolean).length / ended.length : null,
      latencySeconds: medianMs === undefined ? null : medianMs / SECOND_MS,
      earned: fromMicros(earnedMicros),
      spent: fromMicros(spentMicros),
      net: fromMicros(earnedMicros - spentMicros),
    };
    return { ...(await viewPeer(db, peer)), standing };
  };
  return Promise.all(peers.map(rate));
}

export type { RatedPeer } from "./shapes/index.js";
