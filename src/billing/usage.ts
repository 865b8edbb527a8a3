// The tokens that this node has spent on each peer's tasks, by the hour.

import { HOUR_MS } from "../base/time.js";
import { atCommit } from "../store/concurrent.js";
import { connectionOf } from "../store/connection.js";
import { prepared } from "../store/prepared.js";
import type { Db, Tables } from "../store/schema.js";
import type { TokenCounts, Usage } from "./types.js";

const HOURS_OF_A_DAY = 24;

function hourOf(atMs: number): number {
  return Math.floor(atMs / HOUR_MS);
}

const deleteBefore = prepared((tx, { hour }: { hour: number }) => tx.deleteFrom("usage").where("hour", "<", hour));

const add = prepared((tx, row: Tables["usage"]) =>
  tx
    .insertInto("usage")
    .values(row)
    .onConflict((conflict) =>
      conflict.columns(["hour", "peerId"]).doUpdateSet((set) => ({ tokens: set("usage.tokens", "+", row.tokens) })),
    ),
);

const selectAfter = prepared((db, { hour }: { hour: number }) =>
  db.selectFrom("usage").select(["peerId", "tokens"]).where("hour", ">", hour),
);

const additions = atCommit<Tables["usage"]>(
  async (tx, rows) => {
    const sums = new Map<string, Tables["usage"]>();
    for (const row of rows) {
      const key = `${row.hour} ${row.peerId}`;
      sums.set(key, { ...row, tokens: row.tokens + (sums.get(key)?.tokens ?? 0) });
    }
    const hour = Math.min(...rows.map((row) => row.hour)) - HOURS_OF_A_DAY;
    // Old hours are never read, so it is enough to delete them once.
    const { cache } = connectionOf(tx);
    const deleting = cache.get("usage from") !== hour && deleteBefore(tx, { hour });
    cache.set("usage from", hour);
    await Promise.all([deleting, ...Array.from(sums.values(), (row) => add(tx, row))]);
  },
  { hides: "usage" },
);

/** `tokens` is negative where a report corrects an estimate. */
export async function addUsage(tx: Db, peerId: string, atMs: number, tokens: number): Promise<void> {
  await additions.add(tx, { hour: hourOf(atMs), peerId, tokens });
}

/** Of this hour and the 23 before it. */
export function usageOfDay(db: Db, nowMs: number): Promise<{ peerId: string; tokens: number }[]> {
  return selectAfter(db, { hour: hourOf(nowMs) - HOURS_OF_A_DAY });
}

/** The parts of the count, and how it was made, are kept where both agree in having them. */
export function sumUsage(earlier: Usage | undefined, later: Usage): Usage {
  if (!earlier) return later;
  const sum = (part: keyof TokenCounts): number => (earlier[part] ?? 0) + (later[part] ?? 0);
  const hasParts = earlier.inputTokens !== undefined && later.inputTokens !== undefined;
  const weakest = (["estimate", "report", "meter"] as const).find(
    (by) => by === earlier.countedBy || by === later.countedBy,
  );
  return {
    tokenCount: earlier.tokenCount + later.tokenCount,
    estimated: earlier.estimated || later.estimated,
    ...(hasParts && {
      inputTokens: sum("inputTokens"),
      cachedTokens: sum("cachedTokens"),
      outputTokens: sum("outputTokens"),
    }),
    countedBy: weakest,
  };
}
