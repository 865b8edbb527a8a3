// A peer's health: how it is doing, by our last calls to it, or else by its latest tasks.

import { type Explanation, explain, problem } from "../base/error.js";
import { iso, SECOND_MS } from "../base/time.js";
import { fromMicros } from "../billing/amount.js";
import { NO_BALANCE, netOf, peerBalances } from "../billing/ledger.js";
import type { Lang } from "../catalogue/phrase.js";
import { listMessages } from "../message/queries.js";
import { allCalls, type Calls } from "../peer/calls.js";
import type { Peer } from "../peer/types.js";
import type { Db } from "../store/schema.js";
import { lastEndings, latestOutcomes, peersWithFailures, type TaskEnding } from "../task/browse.js";
import { getTask } from "../task/queries.js";
import { FAILED_STATUSES } from "../task/task.js";
import { standingsByPeer } from "./catalogue.js";
import { viewPeer } from "./peer.js";
import { wordsFor } from "./reader.js";
import type { RatedPeer, StatusView } from "./shapes/index.js";

const FAILURES_IN_A_ROW = 3;
/** `status` is asked often, so it looks no further back than this, over all peers. */
const LATEST_TASKS_IN_ALL = 200;
const LATEST_TASKS_PER_PEER = 100;

type Standing = RatedPeer["standing"];
type FailingPeer = StatusView["failingPeers"][number];

/** A task of ours that its provider has completed, failed, rejected or let time out. */
function isEnding({ role, status }: TaskEnding): boolean {
  return role === "requester" && ["completed", ...FAILED_STATUSES].includes(status);
}

/** `endings` are those of that peer, newest first. */
async function whyFailing(
  db: Db,
  { id, name: peer }: Peer,
  calls: Calls | null | undefined,
  endings: TaskEnding[],
  lang: Lang,
): Promise<Explanation | null> {
  if (calls?.failing) {
    const { count } = calls.failing;
    const why = explain(calls.failing.problem, lang);
    const head = explain(problem(count > 1 ? "peer_calls_failed" : "peer_call_failed", { peer, id, count }), lang);
    return { code: why.code, message: head.message + why.message, remedy: `${why.remedy} ${head.remedy}` };
  }
  const latest = endings
    .slice(0, FAILURES_IN_A_ROW)
    .filter(({ changedAtMs }) => changedAtMs > (calls?.passedAtMs ?? 0));
  if (!latest[0] || latest.some(({ status }) => status === "completed")) return null;
  const { taskId: task, status, error } = await getTask(db, latest[0].key);
  const detail = error ? wordsFor(lang, error.message) : "";
  return explain(problem("peer_tasks_failed", { peer, id, task, code: error?.code ?? status, detail }), lang);
}

/** Of the peers that are in use. */
export async function failingPeers(db: Db, peers: Peer[], lang: Lang): Promise<FailingPeer[]> {
  const latest = LATEST_TASKS_IN_ALL;
  const [calls, suspects] = [await allCalls(db), await peersWithFailures(db, { latest })];
  const failing: FailingPeer[] = [];
  for (const peer of peers.filter(({ trustLevel, status }) => trustLevel !== "blocked" && status === "active")) {
    const hasFailed = suspects.some(({ peerId }) => peerId === peer.id);
    const own = hasFailed ? await lastEndings(db, { peerId: peer.id, latest, limit: FAILURES_IN_A_ROW }) : [];
    const why = await whyFailing(db, peer, calls.get(peer.id), own, lang);
    if (why) failing.push({ agentId: peer.id, name: peer.name, problem: why });
  }
  return failing;
}

function healthOf(peer: Peer, isStuck: boolean, isFailing: boolean, hasWorked: boolean): Standing["health"] {
  if (peer.trustLevel === "blocked") return "blocked";
  if (peer.status !== "active") return "inactive";
  if (isStuck) return "unreachable";
  if (isFailing) return "failing";
  if (hasWorked) return "ok";
  return peer.pairing === "asked" || peer.pairing === "invited" ? "pairing" : "untried";
}

export async function ratePeers(db: Db, peers: Peer[], lang: Lang, nowMs: number): Promise<RatedPeer[]> {
  const [balances, unsent] = [await peerBalances(db), await listMessages(db, { states: ["queued", "sending"] })];
  const [callsByPeer, standingsOf] = [await allCalls(db), await standingsByPeer(db, peers, nowMs)];
  const rate = async (peer: Peer): Promise<RatedPeer> => {
    const latest = await latestOutcomes(db, peer.id, LATEST_TASKS_PER_PEER);
    const ended = latest.filter(isEnding);
    const successes = ended.map(({ status }) => status === "completed");
    const times = ended.flatMap(({ tookMs }) => tookMs ?? []).sort((a, b) => a - b);
    const medianMs = times[Math.floor(times.length / 2)];
    const sendProblem = unsent.find(({ peerId, problem }) => peerId === peer.id && problem)?.problem;
    const balance = balances.get(peer.id) ?? NO_BALANCE;
    const calls = callsByPeer.get(peer.id);
    const failure = await whyFailing(db, peer, calls, ended, lang);
    const hasWorked =
      ended.length > 0 || calls?.passedAtMs !== undefined || latest.some(({ role }) => role === "provider");
    const standing: Standing = {
      health: healthOf(peer, Boolean(sendProblem), failure !== null, hasWorked),
      problem: sendProblem ? explain(sendProblem, lang) : failure,
      restingUntil: calls?.rest && calls.rest.untilMs > nowMs ? iso(calls.rest.untilMs) : null,
      ended: ended.length,
      successRate: ended.length > 0 ? successes.filter(Boolean).length / ended.length : null,
      latencySeconds: medianMs === undefined ? null : medianMs / SECOND_MS,
      earned: fromMicros(balance.earnedMicros),
      spent: fromMicros(balance.spentMicros),
      net: fromMicros(netOf(balance)),
      capabilities: standingsOf(peer.id),
    };
    return { ...(await viewPeer(db, peer)), standing };
  };
  return Promise.all(peers.map(rate));
}
