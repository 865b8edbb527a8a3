// Finds the task or the run that the owner means.

import { notBlank, oneOf, only } from "../../base/arguments.js";
import { fail } from "../../base/error.js";
import { checkId } from "../../base/names.js";
import { checkCustomer } from "../../customer/queries.js";
import { peerIdOf } from "../../peer/queries.js";
import type { Db } from "../../store/schema.js";
import { listTasks } from "../../task/queries.js";
import { MAX_REMARK_LENGTH } from "../../task/task.js";
import type { Role, Task } from "../../task/types.js";
import { listRuns } from "../../workflow/queries.js";
import type { Run } from "../../workflow/types.js";

/** Tells apart tasks that share an id, as two requesters' may. */
export interface TaskScope {
  peer?: string;
  role?: Role;
  customer?: string;
}

export async function filterOf(
  db: Db,
  { peer, role, customer }: TaskScope,
): Promise<{ peerId?: string; role?: Role; customerId?: string }> {
  return {
    customerId: customer === undefined ? undefined : await checkCustomer(db, customer),
    peerId: await peerIdOf(db, peer),
    role: role === undefined ? undefined : oneOf("role", role, ["requester", "provider"]),
  };
}

export async function resolveTask(db: Db, id: string, scope: TaskScope = {}): Promise<Task> {
  const filter = await filterOf(db, scope);
  const exact = await listTasks(db, { ...filter, taskId: checkId(id) }, 2);
  if (exact.length > 1) fail("task_ambiguous", { id });
  return exact[0] ?? only(await listTasks(db, { ...filter, idPrefix: id }, 2), id, () => fail("task_unknown", { id }));
}

export async function resolveRun(db: Db, id: string, customerId?: string): Promise<Run> {
  const [exact] = await listRuns(db, { id: checkId(id), customerId }, 1);
  return exact ?? only(await listRuns(db, { idPrefix: id, customerId }, 2), id, () => fail("run_unknown", { id }));
}

/** Words for a peer, which would cut them short if they were longer. */
export function remarkOf(name: string, value: unknown, most: number = MAX_REMARK_LENGTH): string {
  const text = notBlank(name, value);
  return text.length <= most ? text : fail("text_too_long", { name, most });
}
