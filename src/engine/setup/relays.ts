// The owner's accounts on relays: OpenClaw and the chats.

import { fail } from "../../base/error.js";
import { readingOf } from "../../message/chat.js";
import { readRelays, relayAccounts } from "../../settings/queries.js";
import type { RelayAccount } from "../../settings/types.js";
import type { UnitOfWork } from "../engine.js";
import { hurryOutbox } from "../outbound/outbox.js";
import { publishCard } from "../peer/card.js";

/** `cursor` is the end of the chat now: what was said before is not for this node. */
export async function setRelay(
  unit: UnitOfWork,
  account: Omit<RelayAccount, "revision">,
  token: string,
  cursor: string | null,
): Promise<void> {
  const { channel, chat, address, url } = account;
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
