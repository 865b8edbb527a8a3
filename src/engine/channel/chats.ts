// A chat's progress and troubles, in both directions.

import { type ChatPace, NO_TURNS, nextTurnMs, type Reading, readingOf, turnsOf } from "../../message/chat.js";
import { readRelays } from "../../settings/queries.js";
import type { RelayAccount } from "../../settings/types.js";
import type { UnitOfWork } from "../engine.js";

/** A reader of an account that has since been replaced must not move the new one's cursor. */
export async function noteReading(
  unit: UnitOfWork,
  { channel, revision }: RelayAccount,
  change: Partial<Reading>,
): Promise<void> {
  const before = await readingOf(channel).read(unit.db);
  if (!before || !(await readRelays(unit.db)).some((each) => each.revision === revision)) return;
  const after = { ...before, ...change };
  await readingOf(channel).write(unit.db, after);
  if (after.problem?.code === before.problem?.code) return;
  await unit.announce(
    after.problem ? { name: "chat_down", channel, trouble: after.problem } : { name: "chat_up", channel },
  );
}

/** Gives the time of the next turn to write, and takes that turn if it comes within `maxWaitMs`. */
export async function reserveTurn(
  unit: UnitOfWork,
  chat: string,
  pace: ChatPace,
  maxWaitMs: number,
): Promise<{ atMs: number; isTaken: boolean }> {
  const turns = (await turnsOf(chat).read(unit.db)) ?? NO_TURNS;
  const atMs = nextTurnMs(turns, pace, unit.nowMs);
  const isTaken = atMs <= unit.nowMs + maxWaitMs;
  if (isTaken) await turnsOf(chat).write(unit.db, { ...turns, atMs: [...turns.atMs, atMs].slice(-pace.perMinute) });
  return { atMs, isTaken };
}

export async function pauseChat(unit: UnitOfWork, chat: string, untilMs: number): Promise<void> {
  const turns = (await turnsOf(chat).read(unit.db)) ?? NO_TURNS;
  await turnsOf(chat).write(unit.db, { ...turns, notBeforeMs: Math.max(turns.notBeforeMs, untilMs) });
}
