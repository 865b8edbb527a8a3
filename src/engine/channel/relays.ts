// The owner's accounts on OpenClaw and in chats, how far each chat is read, and its rate limit.

import { fail } from "../../base/error.js";
import { type ChatPace, NO_TURNS, nextTurnMs, type Reading, readingOf, turnsOf } from "../../message/chat.js";
import { readRelays, relayAccounts } from "../../settings/queries.js";
import type { RelayAccount } from "../../settings/types.js";
import { hurryOutbox } from "../outbound/outbox.js";
import { publishCard } from "../peer/card.js";
import type { UnitOfWork } from "../unit.js";

/** `cursor` is the end of the chat now: what was said before is not for this node. */
export async function setRelay(
  unit: UnitOfWork,
  account: Omit<RelayAccount, "revision">,
  token: string,
  cursor: string | null,
): Promise<void> {
  const { channel, chat, address, url } = account;
  if ((await unit.vault.read(unit.db, `bot:${channel}`)) === token) fail("bot_is_channel");
  const all = await readRelays(unit.db);
  const earlier = all.find((each) => each.channel === channel);
  await relayAccounts.write(unit.db, [
    ...all.filter((each) => each !== earlier),
    { ...account, revision: unit.newId() },
  ]);
  await unit.vault.write(unit.db, `channel:${channel}`, token);
  // A new token for the same bot keeps its place, or what came while the old one failed would be skipped.
  const kept = earlier?.chat === chat && earlier.address === address ? await readingOf(channel).read(unit.db) : null;
  await readingOf(channel).write(unit.db, { cursor, readAtMs: unit.nowMs, ...kept, problem: null });
  await publishCard(unit);
  await unit.audit("channel_changed", { channel, details: { url, chat, address } });
  await hurryOutbox(unit);
}

export async function removeRelay(unit: UnitOfWork, channel: string): Promise<void> {
  const all = await readRelays(unit.db);
  if (!all.some((each) => each.channel === channel)) fail("channel_not_set", { channel });
  await relayAccounts.write(
    unit.db,
    all.filter((each) => each.channel !== channel),
  );
  await unit.vault.write(unit.db, `channel:${channel}`, null);
  await publishCard(unit);
  await unit.audit("channel_changed", { channel, details: { url: null } });
}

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
