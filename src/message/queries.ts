import assert from "node:assert";
import type { Updateable } from "kysely";
import type { Problem } from "../base/error.js";
import type { Statement } from "../billing/types.js";
import type { OwnCard } from "../peer/types.js";
import { atMost, counter, inserter, prepared } from "../store/prepared.js";
import type { Db, Tables } from "../store/schema.js";
import { seqOrder, startsWith, unindexed } from "../store/store.js";
import type { Introduction, Message, MessageRecord, Update } from "./types.js";

export interface MessageBody {
  /** A message of ours, until its codec has written `text`. */
  content: Message | Introduction<OwnCard> | Statement | Update | null;
  text: string | null;
  /** A mail as it came, or a message of ours as it was sealed, for as long as it may be repeated. */
  raw: Uint8Array | null;
}

/** How a repeat is known: `seenId` once its sender is proven, and before that only by the hash of its text. */
interface Marks {
  seenId: string | null;
  digest: string | null;
}

type Stored = MessageRecord & MessageBody & Marks;

export type MessageFilter = {
  [Field in "id" | "direction" | "type" | "peerId" | "taskKey" | "taskId" | "seenId" | "digest"]?: NonNullable<
    Stored[Field]
  >;
} & { states?: readonly MessageRecord["state"][]; idPrefix?: string; before?: number };

const RECORD = [
  "id",
  "direction",
  "type",
  "state",
  "peerId",
  "taskKey",
  "taskId",
  "channel",
  "proof",
  "signer",
  "sealed",
  "address",
  "subject",
  "transportId",
  "problem",
  "copies",
  "failures",
  "atMs",
] as const;

function toColumns<Fields extends Partial<Stored>>({ problem, content, raw, sealed, ...plain }: Fields) {
  return {
    ...plain,
    sealed: sealed === undefined ? undefined : Number(sealed),
    problem: problem && JSON.stringify(problem),
    content: content && JSON.stringify(content),
    raw: raw && Buffer.from(raw),
  };
}

function recordOf(row: Pick<Tables["messages"], (typeof RECORD)[number]>): MessageRecord {
  return { ...row, sealed: row.sealed === 1, problem: row.problem && JSON.parse(row.problem) } as MessageRecord;
}

const insert = inserter("messages");
const update = prepared((tx, { id, ...changes }: Updateable<Tables["messages"]> & { id: string }) =>
  tx.updateTable("messages").set(changes).where("id", "=", id),
);

export async function addMessage(
  tx: Db,
  message: Pick<Stored, "id" | "direction" | "state" | "copies" | "atMs"> & Partial<Stored>,
): Promise<void> {
  await insert(tx, { ...toColumns(message), sealed: Number(message.sealed ?? false), failures: 0 });
}

export async function updateMessage(tx: Db, id: string, changes: Partial<Stored>): Promise<void> {
  await update(tx, { ...toColumns(changes), id });
}

export async function deleteMessage(tx: Db, id: string): Promise<void> {
  await tx.deleteFrom("messages").where("id", "=", id).execute();
}

function matching(db: Db, { states, idPrefix, before, ...equal }: MessageFilter) {
  let query = db.selectFrom("messages").where((row) => row.and(equal));
  if (before !== undefined) query = query.where("seq", "<", before);
  // A task has few messages, and a state may have most of them.
  if (states) query = query.where(equal.taskKey === undefined ? "state" : unindexed("state"), "in", states);
  if (idPrefix !== undefined) query = query.where(startsWith("id", idPrefix));
  return query;
}

const select = prepared((db, { limit, ...filter }: MessageFilter & { limit: number | undefined }) => {
  const isFew = (filter.id ?? filter.seenId ?? filter.digest ?? filter.taskKey) !== undefined;
  const query = matching(db, filter).select(RECORD).orderBy(seqOrder(isFew), "desc");
  return limit === undefined ? query : query.limit(atMost(limit));
});

/** Newest first. */
export async function listMessages(db: Db, filter: MessageFilter, limit?: number): Promise<MessageRecord[]> {
  return (await select(db, { ...filter, limit })).map(recordOf);
}

/** Oldest first. */
export async function listAfter(
  db: Db,
  after: number,
  limit: number,
): Promise<{ seq: number; message: MessageRecord }[]> {
  const query = db.selectFrom("messages").where("seq", ">", after).orderBy("seq").limit(limit);
  const rows = await query.select(["seq", ...RECORD]).execute();
  return rows.map(({ seq, ...row }) => ({ seq, message: recordOf(row) }));
}

/** Newest first. */
export async function listWithProblem(db: Db, state: MessageRecord["state"], why: Problem): Promise<MessageRecord[]> {
  const query = matching(db, { states: [state] }).where("problem", "=", JSON.stringify(why));
  return (await query.select(RECORD).orderBy("seq", "desc").execute()).map(recordOf);
}

/** The newest that matches. */
export async function findMessage(db: Db, filter: MessageFilter): Promise<MessageRecord | null> {
  return (await listMessages(db, filter, 1))[0] ?? null;
}

/** Only a task's latest message is ever sent again. */
export function latestOutgoing(db: Db, taskKey: string): Promise<MessageRecord | null> {
  return findMessage(db, { taskKey, direction: "out" });
}

export const countMessages = counter(matching);

const selectBody = prepared((db, { id }: { id: string }) =>
  db.selectFrom("messages").select(["content", "text", "raw"]).where("id", "=", id),
);

export async function readBody(db: Db, id: string): Promise<MessageBody> {
  const [row] = await selectBody(db, { id });
  assert(row, `no message has the id ${id}`);
  return { ...row, content: row.content === null ? null : (JSON.parse(row.content) as MessageBody["content"]) };
}

const ERASED_PAGE = 200;

const EMPTY = { content: null, text: null, raw: null, subject: null } as const;

/** For a message that a later one has made pointless. */
export function blankMessage(tx: Db, id: string): Promise<void> {
  return updateMessage(tx, id, { content: null, text: null, raw: null });
}

/** Empties a task's messages, but for `keptIds`. Their ids and digests stay, so that a repeat is still known. */
export async function eraseMessages(tx: Db, taskKey: string, keptIds: string[]): Promise<void> {
  await tx.updateTable("messages").set(EMPTY).where("taskKey", "=", taskKey).where("id", "not in", keptIds).execute();
}

/** Empties a page of the old messages that came in and led to no task. Gives false if there was none. */
export async function eraseStrays(tx: Db, beforeMs: number): Promise<boolean> {
  const strays = tx
    .selectFrom("messages")
    .select("seq")
    .where("state", "in", ["ignored", "denied"])
    .where("atMs", "<", beforeMs)
    .where((row) =>
      row.or(["text", "raw", "subject", "problem"].map((column) => row(column as "text", "is not", null))),
    )
    .where(({ not, exists, selectFrom }) =>
      not(exists(selectFrom("tasks").select("tasks.seq").whereRef("key", "=", "messages.taskKey"))),
    )
    .limit(ERASED_PAGE);
  const { numUpdatedRows } = await tx
    .updateTable("messages")
    .set({ ...EMPTY, problem: null })
    .where("seq", "in", strays)
    .executeTakeFirstOrThrow();
  return numUpdatedRows > 0;
}
