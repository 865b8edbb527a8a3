import { cached, clearCache } from "../store/connection.js";
import { fact, namedUnder } from "../store/facts.js";
import type { Db } from "../store/schema.js";
import type { Imported } from "./types.js";

export const imported = fact<Imported>("imported");

export async function readImported(db: Db): Promise<Imported> {
  return (await imported.read(db)) ?? { digests: {}, earnedOffsetMicros: 0, spentOffsetMicros: 0, unbooked: [] };
}

const EARNED = "earned:";

/** The scripts file an incoming task under an id of their own. Only their ledger has the one that a replay would bear. */
export async function noteEarned(tx: Db, peerId: string, taskId: string): Promise<void> {
  await fact(`${EARNED}${peerId} ${taskId}`).write(tx, true);
  clearCache(tx);
}

export async function wasEarnedBefore(db: Db, peerId: string, taskId: string): Promise<boolean> {
  // Most nodes have none, and need not look for each new task.
  const first = () => namedUnder(db, EARNED).limit(1);
  if (!(await cached(db, EARNED, async () => (await first().executeTakeFirst())?.value))) return false;
  // A ledger entry need not name its peer.
  for (const id of [peerId, ""]) if (await fact(`${EARNED}${id} ${taskId}`).read(db)) return true;
  return false;
}

/** The unread mail that `receive-mail --unread_only` has listed. It stands in for the flag that the scripts would set. */
export const listedMail = fact<{ uidValidity: string; uids: number[] }>("listedMail");
