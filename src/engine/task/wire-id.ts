// The id under which a provider knows a task of ours. Only for a guest can it differ from our own: one that was chosen by
// hand goes by HTTP as it is, and by mail with a secret tail.

import { listMessages } from "../../message/queries.js";
import type { MessageRecord } from "../../message/types.js";
import type { Db } from "../../store/schema.js";
import { mailIdOf } from "../../task/numbering.js";
import type { Task } from "../../task/types.js";

/**
 * The first dispatch settles it. A retry by another channel under another id would be a second task to the guest, and
 * be done twice. `sending` is the request that is being written, which may have tried HTTP in vain a moment ago.
 */
export async function wireIdOf(db: Db, task: Task, isByHttp: boolean, sending?: MessageRecord): Promise<string> {
  const mailId = mailIdOf(task);
  if (task.role !== "requester" || mailId === task.taskId) return task.taskId;
  const requests = await listMessages(db, { taskKey: task.key, type: "request" });
  const earlier = requests.find(({ id, subject, copies }) => subject !== null && (id !== sending?.id || copies > 0));
  return (earlier ? earlier.subject?.includes(mailId) : !isByHttp) ? mailId : task.taskId;
}
