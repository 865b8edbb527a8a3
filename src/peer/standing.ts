// A provider's standing for one capability, from how its latest tasks for this node have ended. docs/ratings.md has the
// formula. Every figure starts from a few imagined ordinary tasks, so that one real task moves it little.

import type { Selectable } from "kysely";
import { DAY_MS } from "../base/time.js";
import type { Micros } from "../billing/types.js";
import { atMost, inserter, prepared } from "../store/prepared.js";
import type { Db, Tables } from "../store/schema.js";

export type Outcome = Selectable<Tables["outcomes"]>;

const LATEST = 150;
/** A task counts half after this many newer ones, and again after this long. */
const HALF_LIFE = { tasks: 50, ms: 90 * DAY_MS };
const PRIOR = { tasks: 5, success: 0.75, stars: 3.5 };
/** Being twice as quick, or half as dear, as the other providers adds this share, up to `MOST_EDGE`. */
const EDGE = 0.07;
const MOST_EDGE = 0.2;
/** Differences below these count for little. */
const LEAST = { tookMs: 1000, paidMicros: 1000 };
/** A provider whose record weighs less than this is new, and gets one of this many tasks that the node assigns. */
const NEWCOMER = { weight: 2.5, every: 10 };

export const addOutcome = inserter("outcomes");

const selectLatest = prepared((db, filter: { peerId: string; capability: string; customerId?: string }) =>
  db
    .selectFrom("outcomes")
    .selectAll()
    .where((row) => row.and(filter))
    .orderBy("seq", "desc")
    .limit(atMost(LATEST)),
);

/** Changes the task's last outcome with this peer. Gives false if it has none. */
export async function amendOutcome(
  tx: Db,
  task: { taskKey: string; peerId: string },
  changes: Partial<Pick<Outcome, "stars" | "paidMicros">>,
): Promise<boolean> {
  const rows = await tx
    .selectFrom("outcomes")
    .select(["seq", "peerId", "isDone"])
    .where("taskKey", "=", task.taskKey)
    .execute();
  const seq = Math.max(0, ...rows.flatMap((row) => (row.peerId === task.peerId && row.isDone !== null ? row.seq : [])));
  if (seq > 0) await tx.updateTable("outcomes").set(changes).where("seq", "=", seq).execute();
  return seq > 0;
}

export interface Standing {
  /** From 0 to 100. A provider with no record has 44. */
  score: number;
  /** Plain figures of its latest tasks. */
  tasks: number;
  completed: number;
  ratings: number;
  stars: number | null;
  /** Medians of those that it completed. */
  tookMs: number | null;
  paidMicros: Micros | null;
  /** It is new, and enough tasks have been assigned to others since its last. */
  isDue: boolean;
}

type Weighed = Outcome & { weight: number };
type Sum = { weight: number; total: number };

function sumOf(rows: Weighed[], figureOf: (row: Outcome) => number | null): Sum {
  const sum = { weight: 0, total: 0 };
  for (const row of rows) {
    const value = figureOf(row);
    if (value !== null) [sum.weight, sum.total] = [sum.weight + row.weight, sum.total + row.weight * value];
  }
  return sum;
}

const towards = (prior: number, { weight, total }: Sum): number =>
  (total + PRIOR.tasks * prior) / (weight + PRIOR.tasks);

/** Above 1 if its figures are lower than those of all the providers together. */
function edgeOf(own: Weighed[], all: Weighed[], figure: keyof typeof LEAST): number {
  const logOf = (row: Outcome): number | null => (row[figure] === null ? null : Math.log2(row[figure] + LEAST[figure]));
  const [ours, field] = [sumOf(own, logOf), sumOf(all, logOf)];
  if (ours.weight === 0) return 1;
  const halvings = field.total / field.weight - ours.total / ours.weight;
  const edge = Math.max(Math.min(halvings * EDGE, MOST_EDGE), -MOST_EDGE);
  return 1 + towards(0, { weight: ours.weight, total: ours.weight * edge });
}

function medianOf(values: (number | null)[]): number | null {
  const known = values.filter((value) => value !== null).sort((a, b) => a - b);
  return known[Math.floor(known.length / 2)] ?? null;
}

/** Each record is newest first. Speed and price are judged against the other records. */
export function standingsOf(records: Outcome[][], nowMs: number): Standing[] {
  const weighed = records.map((rows) =>
    rows.map((row, newer) => ({
      ...row,
      weight: 0.5 ** (newer / HALF_LIFE.tasks + Math.max(nowMs - row.atMs, 0) / HALF_LIFE.ms),
    })),
  );
  const all = weighed.flat();
  return weighed.map((own) => {
    const done = sumOf(own, ({ isDone }) => isDone);
    const liking =
      towards(
        PRIOR.stars,
        sumOf(own, ({ stars }) => stars),
      ) / 5;
    const merit = towards(PRIOR.success, done) * liking * edgeOf(own, all, "tookMs") * edgeOf(own, all, "paidMicros");
    const rated = own.flatMap(({ stars }) => stars ?? []);
    const since = all.filter(({ isRouted, seq }) => isRouted && seq > (own[0]?.seq ?? 0)).length;
    return {
      score: Math.min(Math.round((100 * merit) / (1 + MOST_EDGE)), 100),
      tasks: own.filter(({ isDone }) => isDone !== null).length,
      completed: own.filter(({ isDone }) => isDone).length,
      ratings: rated.length,
      stars: rated.length > 0 ? Number((rated.reduce((sum, stars) => sum + stars) / rated.length).toFixed(2)) : null,
      tookMs: medianOf(own.map(({ tookMs }) => tookMs)),
      paidMicros: medianOf(own.map(({ paidMicros }) => paidMicros)),
      isDue: sumOf(own, () => 0).weight < NEWCOMER.weight && since >= NEWCOMER.every - 1,
    };
  });
}

/** A provider and what it would do. Null is a task in words. */
export interface Offer {
  peerId: string;
  capability: string | null;
}

/** Each offer with its standing among them. With a customer, by that customer's tasks alone. */
export async function withStandings<Each extends Offer>(
  db: Db,
  offers: Each[],
  nowMs: number,
  customerId?: string,
): Promise<(Each & { standing: Standing })[]> {
  const records = await Promise.all(
    offers.map(({ peerId, capability }) => selectLatest(db, { peerId, capability: capability ?? "", customerId })),
  );
  return standingsOf(records, nowMs).map((standing, index) => ({ ...(offers[index] as Each), standing }));
}
