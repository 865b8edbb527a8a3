// The tasks of one conversation.

import type { Db } from "../../store/schema.js";
import { getTask, listTasks } from "../../task/queries.js";
import { MAX_THREAD_LENGTH } from "../../task/task.js";
import type { Task } from "../../task/types.js";

/** The tasks that this one follows, oldest first. */
export async function tasksBefore(db: Db, task: Task): Promise<Task[]> {
  const earlier: Task[] = [];
  for (let { follows } = task; follows && earlier.length < MAX_THREAD_LENGTH; follows = earlier[0]?.follows)
    earlier.unshift(await getTask(db, follows.key));
  return earlier;
}

/** Those, the task itself, and all that follow it, oldest first. A follow-up has its peer, role and customer. */
export async function threadOf(db: Db, task: Task): Promise<Task[]> {
  const onward = [task];
  for (const { key: followsKey } of onward) {
    if (onward.length < MAX_THREAD_LENGTH)
      onward.push(...(await listTasks(db, { followsKey }, MAX_THREAD_LENGTH, "asc")));
  }
  return [...(await tasksBefore(db, task)), ...onward.sort((a, b) => a.createdAtMs - b.createdAtMs)];
}
