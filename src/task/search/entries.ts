// What a task is searched by.

import { excerpt } from "../../base/error.js";
import { asText } from "../../base/json/json.js";
import { normalized } from "../../base/text.js";
import { prepared } from "../../store/prepared.js";
import type { Db } from "../../store/schema.js";
import type { Task } from "../types.js";

/** A search reads this much of a task's description and input. */
const CAPTION_LENGTH = 500;

export function folded(text: string): string {
  return normalized(text, "NFKC").toLowerCase().replaceAll("\0", " ");
}

function captionOf({ taskId, peerName, brief: { title, capability, description, input } }: Task): string {
  const asked = excerpt(`${description} ${asText(input ?? "")}`, CAPTION_LENGTH);
  const named = description.startsWith(title) ? "" : excerpt(title, CAPTION_LENGTH);
  return folded([taskId, peerName, capability, named, asked].join(" "));
}

const withKey = (db: Db, key: string) => db.selectFrom("tasks").select("seq").where("key", "=", key);

const insert = prepared((tx, { key, side, words }: { key: string; side: string; words: string }) =>
  tx.insertInto("captions").values({ taskSeq: withKey(tx, key), side, words }),
);

/** For a task that has just been stored, or stored afresh. */
export async function makeSearchable(tx: Db, task: Task): Promise<void> {
  await insert(tx, { key: task.key, side: task.role, words: captionOf(task) });
}

export async function eraseFromSearch(tx: Db, key: string): Promise<void> {
  await tx.deleteFrom("captions").where("taskSeq", "=", withKey(tx, key)).execute();
}
