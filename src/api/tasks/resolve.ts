// Finds the task or the run that a caller means.

import { z } from "zod";
import { only } from "../../base/arguments.js";
import { fail } from "../../base/error.js";
import { checkId } from "../../base/names.js";
import { checkAccount } from "../../customer/queries.js";
import { boundTo } from "../../engine/customer/customers.js";
import { peerIdOf } from "../../peer/queries.js";
import { type Context, confined } from "../../runtime/context.js";
import type { Db } from "../../store/schema.js";
import { getTask, listTasks } from "../../task/queries.js";
import type { Role, Task } from "../../task/types.js";
import type { TaskView } from "../../view/shapes/index.js";
import { viewTask } from "../../view/task.js";
import { listRuns } from "../../workflow/queries.js";
import type { Run } from "../../workflow/types.js";
import { flag, ofCustomer, peerName, text, whole } from "../fields.js";
import type { Show } from "../operation.js";

/** Tells apart tasks that share an id, as two requesters' may. */
export interface TaskScope {
  peer?: string;
  role?: Role;
  customer?: string;
}

/** A task's id, or a unique prefix of it. */
export const id = text;
export const peer = flag("--peer <peer>", "taskPeer", peerName);
export const SCOPE = {
  peer,
  role: flag("--role <role>", "taskRole", z.enum(["requester", "provider"]).optional()),
  customer: ofCustomer,
};
/** The task's, as it was shown. The act is refused if the task is in another. */
export const round = flag("--round <n>", "seenRound", whole(1, 1e6).optional());

/** How a command that acts on a task ends. */
export const SENT_AND_SHOWN: { sends: true; show: Show<TaskView> } = {
  sends: true,
  show: (task, screens, wording) => [screens.taskHeading(wording, task), screens.taskOutcome(wording, task)],
};

/** A customer's token reaches only its own tasks, and names only the peers that are bound to it. */
export async function filterOf(
  context: Context,
  db: Db,
  scope: TaskScope,
): Promise<{ peerId?: string; role?: Role; customerId?: string }> {
  const customer = confined(context, scope.customer);
  const among =
    context.customerId === null || scope.peer === undefined ? undefined : await boundTo(db, context.customerId);
  return {
    customerId: customer === undefined ? undefined : await checkAccount(db, customer),
    peerId: await peerIdOf(db, scope.peer, among),
    role: scope.role,
  };
}

export async function resolveTask(context: Context, db: Db, id: string, scope: TaskScope = {}): Promise<Task> {
  const filter = await filterOf(context, db, scope);
  const exact = await listTasks(db, { ...filter, taskId: checkId(id) }, 2);
  if (exact.length > 1) fail("task_ambiguous", { id });
  return exact[0] ?? only(await listTasks(db, { ...filter, idPrefix: id }, 2), id, () => fail("task_unknown", { id }));
}

export function readTask(context: Context, id: string, scope: TaskScope): Promise<Task> {
  return context.store.read((db) => resolveTask(context, db, id, scope));
}

export function showTask(context: Context, key: string): Promise<TaskView> {
  return context.store.read(async (db) => viewTask(db, await getTask(db, key), context));
}

export async function resolveRun(context: Context, db: Db, id: string): Promise<Run> {
  const customerId = confined(context, undefined);
  const [exact] = await listRuns(db, { id: checkId(id), customerId }, 1);
  return exact ?? only(await listRuns(db, { idPrefix: id, customerId }, 2), id, () => fail("run_unknown", { id }));
}
