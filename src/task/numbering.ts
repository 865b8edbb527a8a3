import { fact } from "../store/facts.js";
import type { Db } from "../store/schema.js";
import { countTasks } from "./queries.js";

const lastNumber = fact<{ day: string; serial: number }>("taskNumber");

/** The next id of the form `task-20300131-001`, dated in this machine's zone. Anyone can guess it. */
export async function nextTaskId(tx: Db, nowMs: number): Promise<string> {
  const local = new Date(nowMs - new Date(nowMs).getTimezoneOffset() * 60_000);
  const day = local.toISOString().slice(0, 10).replaceAll("-", "");
  const last = await lastNumber.read(tx);
  // The owner may have chosen such an id by hand, and the date can step back with the clock or the zone.
  for (let serial = last?.day === day ? last.serial + 1 : 1; ; serial++) {
    const taskId = `task-${day}-${String(serial).padStart(3, "0")}`;
    if ((await countTasks(tx, { role: "requester", taskId })) > 0) continue;
    await lastNumber.write(tx, { day, serial });
    return taskId;
  }
}
