// Counts that start again each day.

import { connectionOf } from "./connection.js";
import { fact } from "./facts.js";
import type { Db } from "./schema.js";

/**
 * On PostgreSQL it is drawn outside the transaction, or all who need the same count would take turns. So there a
 * transaction that fails, or is run again, skips a number.
 */
export async function nextSerial(tx: Db, name: string, day: string): Promise<number> {
  const { drawSerial } = connectionOf(tx);
  if (drawSerial) return drawSerial({ name, day });
  const counter = fact<{ day: string; serial: number }>(name);
  const last = await counter.read(tx);
  const serial = last?.day === day ? last.serial + 1 : 1;
  await counter.write(tx, { day, serial });
  return serial;
}
