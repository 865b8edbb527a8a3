// A task's own key. It lets that task's provider call back, and read data while the task is open.

import { timingSafeEqual } from "node:crypto";
import type { Db } from "../../store/schema.js";
import type { Vault } from "../../store/vault.js";
import { findTask } from "../../task/queries.js";
import type { Task } from "../../task/types.js";

const KEY = /^etk_([\w-]{1,64})\.[\w-]{43}$/;

/** It is derived from the master key, so the database holds nothing that would give it away. */
export async function passKeyOf(db: Db, vault: Vault, taskKey: string): Promise<string> {
  return `etk_${taskKey}.${await vault.derive(db, `task:${taskKey}`)}`;
}

export async function taskOfPassKey(db: Db, vault: Vault, given: string): Promise<Task | null> {
  const taskKey = KEY.exec(given)?.[1];
  if (!taskKey) return null;
  const isOurs = timingSafeEqual(Buffer.from(given), Buffer.from(await passKeyOf(db, vault, taskKey)));
  return isOurs ? findTask(db, { key: taskKey, role: "requester" }) : null;
}
