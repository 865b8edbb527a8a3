// Ranks peers for a task: by how well their skills fit, then by price, then by how their tasks for us have ended.

import type { Fit } from "../../peer/match.js";
import { takesTasks } from "../../peer/peer.js";
import { listPeers } from "../../peer/queries.js";
import { supports } from "../../peer/traits.js";
import type { Peer } from "../../peer/types.js";
import type { Db } from "../../store/schema.js";
import { tallyTasks } from "../../task/queries.js";
import { FAILED_STATUSES } from "../../task/task.js";

/** A card that names no margin leaves its bills free to have any, so it is compared at the usual one. */
const USUAL_MARGIN = 0.2;

export interface Ranked extends Fit {
  peer: Peer;
  /** For 1,000 tokens, with the margin. Null if the card gives no rate. */
  price: number | null;
  completed: number;
  /** The tasks that it has completed, failed, rejected or let time out. */
  ended: number;
}

function priceOf({ traits, price: { ratePerKToken, profitMargin } }: Peer): number | null {
  if (!supports(traits, "bills")) return 0;
  return ratePerKToken === null ? null : Number((ratePerKToken * (1 + (profitMargin ?? USUAL_MARGIN))).toFixed(9));
}

/** The best first. A peer whose skills are no plausible match is left out, however cheap it is. */
export async function rankPeers(db: Db, texts: readonly string[]): Promise<Ranked[]> {
  const fitOf = (await import("../../peer/match.js")).matcherFor(texts);
  const ranked: Ranked[] = [];
  for (const peer of (await listPeers(db)).reverse().filter(takesTasks)) {
    const fit = fitOf(peer);
    if (!fit) continue;
    const tally = await tallyTasks(db, { role: "requester", peerId: peer.id });
    const count = (statuses: readonly string[]): number =>
      tally.reduce((sum, row) => (statuses.includes(row.status) ? sum + row.count : sum), 0);
    const completed = count(["completed"]);
    ranked.push({ ...fit, peer, price: priceOf(peer), completed, ended: completed + count(FAILED_STATUSES) });
  }
  // With one success and one failure added, a newcomer stands between a good record and a bad one.
  const record = ({ completed, ended }: Ranked): number => (completed + 1) / (ended + 2);
  const cost = ({ price }: Ranked): number => price ?? Number.MAX_VALUE;
  return ranked.sort((a, b) => b.score - a.score || cost(a) - cost(b) || record(b) - record(a));
}
