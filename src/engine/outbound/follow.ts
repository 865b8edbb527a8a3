// What comes of looking a task up at a provider that is polled, when that brings no message.

import type { Problem, ProblemCode } from "../../base/error.js";
import { readEvents } from "../../feed/queries.js";
import { noteCall } from "../../peer/calls.js";
import { listPeers } from "../../peer/queries.js";
import { eachTask, getTask } from "../../task/queries.js";
import { awaitsOutcome, isFollowed } from "../../task/task.js";
import { applyAsRequester, reassess } from "../task/advance.js";
import { record } from "../task/record.js";
import type { UnitOfWork } from "../unit.js";

/** Another look would find the same. */
const FINAL: Partial<Record<ProblemCode, string>> = {
  a2a_task_gone: "TASK_NOT_FOUND",
  too_large: "INVALID_OUTPUT",
  json_too_many_values: "INVALID_OUTPUT",
};

/** The timeline tells of a trouble once, however long it lasts. */
export async function noteLookupFailure(unit: UnitOfWork, key: string, trouble: Problem): Promise<void> {
  const task = await getTask(unit.db, key);
  const code = FINAL[trouble.code];
  if (code) {
    const error = { code, message: trouble };
    if (awaitsOutcome(task)) await applyAsRequester(unit, task, { type: "failure", error });
    else if (task.isCancelling) await reassess(unit, task, { isCancelling: false });
    return;
  }
  await noteCall(unit.db, task.peerId, trouble, key);
  const last = (await readEvents(unit.db, { taskKey: key })).at(-1)?.note;
  if (last?.name !== "lookup_failed" || last.trouble.code !== trouble.code)
    await record(unit, task, { name: "lookup_failed", trouble });
}

/** The owner has asked for a round now. */
export async function hurryLookups(unit: UnitOfWork): Promise<void> {
  for (const { id: peerId, binding } of await listPeers(unit.db)) {
    if (!binding) continue;
    // Those that have ended are too many to go through, and are looked at often enough.
    for await (const task of eachTask(unit.db, { peerId, slot: "taken" })) {
      if (isFollowed(task, unit.nowMs)) await unit.putJob("follow", task.key, unit.nowMs, peerId);
    }
  }
}
