// The ids that we give tasks and runs. Their numbers can be guessed, and come again once a backup is put back, so each
// id ends in something random.

import { sha256 } from "../base/text.js";
import { localIso } from "../base/time.js";
import type { Db } from "../store/schema.js";
import { nextSerial } from "../store/serials.js";
import { eachTask, findTask } from "./queries.js";
import type { Terms } from "./types.js";

const MAX_ID_LENGTH = 128;
const TAIL_LENGTH = 24;
/** Of the tail, what only the task's own provider is told. The rest still keeps two ids apart. */
const SECRET_LENGTH = 16;
const MAX_STEM_LENGTH = MAX_ID_LENGTH - TAIL_LENGTH - 1;
const TAIL = new RegExp(`-[0-9a-f]{${TAIL_LENGTH}}$`);
const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i;

type Named = Pick<Terms, "key" | "taskId" | "traits">;

function tailOf(random: string): string {
  return `-${sha256(random).slice(0, TAIL_LENGTH)}`;
}

/** `KIND-20300131-001`, dated in this machine's zone. Each customer has a count, which shows nothing of the others. */
async function nextStem(tx: Db, kind: "task" | "run", customerId: string | null, nowMs: number): Promise<string> {
  const day = localIso(nowMs).slice(0, 10).replaceAll("-", "");
  const serial = await nextSerial(tx, `${kind}Number${customerId === null ? "" : `:${customerId}`}`, day);
  return `${kind}-${day}-${String(serial).padStart(3, "0")}`;
}

export async function nextTaskId(tx: Db, customerId: string | null, nowMs: number, taskKey: string): Promise<string> {
  return (await nextStem(tx, "task", customerId, nowMs)) + tailOf(taskKey);
}

/** A run's id proves nothing, so it needs no secret. */
export async function nextRunId(tx: Db, customerId: string | null, nowMs: number, random: string): Promise<string> {
  return (await nextStem(tx, "run", customerId, nowMs)) + tailOf(random).slice(0, -SECRET_LENGTH);
}

/** The id under which a task goes by mail. For a guest, one that was chosen by hand gets the tail that ours have. */
export function mailIdOf({ key, taskId, traits }: Named): string {
  const tail = tailOf(key);
  return traits.answers !== "callback" || taskId.endsWith(tail) ? taskId : taskId.slice(0, MAX_STEM_LENGTH) + tail;
}

/** Our own id for the task that a reply names. Any id that we did not mail is given back as it is. */
export async function ownIdOf(db: Db, named: string): Promise<string> {
  if (!TAIL.test(named) || (await findTask(db, { role: "requester", taskId: named }))) return named;
  const stem = named.replace(TAIL, "");
  if (stem.length < MAX_STEM_LENGTH) {
    const task = await findTask(db, { role: "requester", taskId: stem });
    return task && mailIdOf(task) === named ? stem : named;
  }
  for await (const task of eachTask(db, { role: "requester", idPrefix: stem }))
    if (mailIdOf(task) === named) return task.taskId;
  return named;
}

/** A task's id without the part that would let its reader answer in the provider's name. */
export function withoutSecret({ key, taskId }: Named): string {
  return taskId.endsWith(tailOf(key)) || UUID.test(taskId) ? taskId.slice(0, -SECRET_LENGTH) : taskId;
}
