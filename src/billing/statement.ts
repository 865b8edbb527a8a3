// Two friends' accounts of their dealings: what each tells the other, how they are compared, and how far they are settled.
//
// A node's dealings with a peer are its payments and refunds, in the order of its journal. The two orders may differ,
// so a settlement names how many of each side's it covers, and their sum. It covers all earlier settlements too. Each
// side therefore ends at the latest one, in whatever order it hears of them.

import { type Fact, fact } from "../store/facts.js";
import type { Db } from "../store/schema.js";
import type { Memo } from "./accounts.js";
import { DEALINGS } from "./kinds.js";
import type { StatementEntry as Entry, Mark, Micros, Statement } from "./types.js";

/** With more tasks since the last settlement, a statement has only the totals. */
export const MAX_ENTRIES = 10_000;
const PAGE = 1000;

/** Where we stand with one friend. */
export interface Reckoning {
  settled: Mark | null;
  /** Those that our owner has agreed to, oldest first. The peer's owner may take up any. */
  offers: Mark[];
  /** Our latest request, and our latest answer with the time of the request that it is to. */
  ask: { messageId: string; atMs: number; isAnswered: boolean } | null;
  answer: { messageId: string; toMs: number } | null;
  lastSentMs: number;
  theirs: (Statement & { messageId: string }) | null;
}

const stored = (peerId: string): Fact<Reckoning> => fact(`reckoning:${peerId}`);

export async function readReckoning(db: Db, peerId: string): Promise<Reckoning> {
  const fresh = { settled: null, offers: [], ask: null, answer: null, lastSentMs: 0, theirs: null };
  return (await stored(peerId).read(db)) ?? fresh;
}

export async function changeReckoning(tx: Db, peerId: string, changes: Partial<Reckoning>): Promise<void> {
  await stored(peerId).write(tx, { ...(await readReckoning(tx, peerId)), ...changes });
}

/** As the other side sees it. */
export function mirrored({ atMs, ours, theirs, netMicros }: Mark): Mark {
  return { atMs, ours: theirs, theirs: ours, netMicros: 0 - netMicros };
}

export function isSameMark(one: Mark, other: Mark): boolean {
  return one.ours === other.ours && one.theirs === other.theirs && one.netMicros === other.netMicros;
}

/** Both sides find the same order. */
export function isBeyond(mark: Mark, earlier: Mark | null): boolean {
  if (!earlier) return true;
  const lead = mark.atMs - earlier.atMs || mark.ours + mark.theirs - earlier.ours - earlier.theirs;
  return lead > 0 && !isSameMark(mark, earlier);
}

export interface Book {
  count: number;
  netMicros: Micros;
  /** The sum of the dealings before `entries`. */
  baseMicros: Micros;
  /** By `keyOf`, each with the time of its latest transfer. */
  entries: Map<string, Entry & { atMs: number }>;
}

const keyOf = ({ role, taskId }: Pick<Entry, "role" | "taskId">): string => `${role} ${taskId}`;

/** Our dealings with a peer, task by task after the first `from`. */
export async function readBook(db: Db, peerId: string, from: number): Promise<Book> {
  const book: Book = { count: 0, netMicros: 0, baseMicros: 0, entries: new Map() };
  for (let after = 0; ; ) {
    const rows = await db
      .selectFrom("transfers")
      .select(["seq", "atMs", "type", "amountMicros", "memo"])
      .where("peerId", "=", peerId)
      .where("seq", ">", after)
      .orderBy("seq")
      .limit(PAGE)
      .execute();
    for (const { seq, atMs, type, amountMicros, memo } of rows) {
      after = seq;
      if (!(type in DEALINGS)) continue;
      const gainMicros = DEALINGS[type as keyof typeof DEALINGS] * amountMicros;
      book.netMicros += gainMicros;
      if (book.count++ < from) book.baseMicros += gainMicros;
      else {
        const role = type === "earn" || type === "refund_out" ? "provider" : "requester";
        const task = { role, taskId: (JSON.parse(memo) as Memo).taskId ?? "" } as const;
        const earlierMicros = book.entries.get(keyOf(task))?.amountMicros ?? 0;
        const changeMicros = role === "provider" ? gainMicros : 0 - gainMicros;
        book.entries.set(keyOf(task), { ...task, amountMicros: earlierMicros + changeMicros, atMs });
      }
    }
    if (rows.length < PAGE) return book;
  }
}

/** Whether our journal begins as the mark says. The book must be read from there. */
export function startsAt({ count, baseMicros }: Book, mark: Mark | null): boolean {
  return !mark || (count >= mark.ours && baseMicros === mark.netMicros);
}

/** `role` is ours. */
export interface Difference extends Pick<Entry, "taskId" | "role"> {
  oursMicros: Micros;
  theirsMicros: Micros;
  /** Their statement cannot yet show how it has ended. */
  isPending: boolean;
}

export interface Comparison {
  book: Book;
  tasks: number;
  differences: Difference[];
  isAgreed: boolean;
}

export async function compare(db: Db, peerId: string, theirs: Statement): Promise<Comparison> {
  const since = theirs.since && mirrored(theirs.since);
  const book = await readBook(db, peerId, since?.ours ?? 0);
  const isSameSum = book.netMicros + theirs.netMicros === 0;
  if (!theirs.entries || !startsAt(book, since))
    return { book, tasks: book.entries.size, differences: [], isAgreed: isSameSum };
  const [open, all] = [new Set(theirs.open), new Map<string, Difference>()];
  for (const [key, { taskId, role, amountMicros, atMs }] of book.entries) {
    const isPending = open.has(taskId) || atMs > theirs.atMs;
    all.set(key, { taskId, role, oursMicros: amountMicros, theirsMicros: 0, isPending });
  }
  for (const { taskId, role: theirRole, amountMicros } of theirs.entries) {
    const task = { taskId, role: theirRole === "provider" ? "requester" : "provider" } as const;
    const known = all.get(keyOf(task)) ?? { ...task, oursMicros: 0, isPending: open.has(taskId) };
    all.set(keyOf(task), { ...known, theirsMicros: amountMicros });
  }
  const differences = [...all.values()].filter(({ oursMicros, theirsMicros }) => oursMicros !== theirsMicros);
  return { book, tasks: all.size, differences, isAgreed: isSameSum && differences.length === 0 };
}
