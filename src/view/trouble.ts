// Which peers are failing, and why: by our last calls to them, or else by their last tasks.

import { type Explanation, explain, inWords, problem } from "../base/error.js";
import type { Lang } from "../catalogue/phrase.js";
import { allCalls, type Calls } from "../peer/calls.js";
import type { Peer } from "../peer/types.js";
import type { Db } from "../store/schema.js";
import { latestOutcomes, type TaskEnding } from "../task/browse.js";
import { getTask } from "../task/queries.js";
import { FAILED_STATUSES } from "../task/task.js";

const FAILURES_IN_A_ROW = 3;
/** `status` is asked often, so it looks no further back than this, over all peers. */
const LATEST_TASKS = 200;

export interface FailingPeer {
  agentId: string;
  name: string;
  problem: Explanation;
}

/** A task of ours that its provider has completed, failed, rejected or let time out. */
export function isEnding({ role, status }: TaskEnding): boolean {
  return role === "requester" && ["completed", ...FAILED_STATUSES].includes(status);
}

/** `endings` are those of that peer, newest first. */
export async function troubleWith(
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
  const detail = error ? inWords(error.message, lang) : "";
  return explain(problem("peer_tasks_failed", { peer, id, task, code: error?.code ?? status, detail }), lang);
}

/** Of the peers that are in use. */
export async function failingPeers(db: Db, peers: Peer[], lang: Lang): Promise<FailingPeer[]> {
  const [calls, endings] = [await allCalls(db), (await latestOutcomes(db, null, LATEST_TASKS)).filter(isEnding)];
  const failing: FailingPeer[] = [];
  for (const peer of peers.filter(({ trustLevel, status }) => trustLevel !== "blocked" && status === "active")) {
    const own = endings.filter(({ peerId }) => peerId === peer.id);
    const trouble = await troubleWith(db, peer, calls.get(peer.id), own, lang);
    if (trouble) failing.push({ agentId: peer.id, name: peer.name, problem: trouble });
  }
  return failing;
}
