// The owner's accounts on OpenClaw, Telegram and Discord.

import { fail } from "../../base/error.js";
import { readingOf } from "../../message/chat.js";
import type { Relay } from "../../peer/types.js";
import { readRelays, relayAccounts } from "../../settings/queries.js";
import type { RelayAccount } from "../../settings/types.js";
import type { Step } from "../engine.js";
import { hurryOutbox } from "../outbound/outbox.js";
import { publishCard } from "../peer/card.js";

/** `cursor` is the end of the chat now: what was said before is not for this node. */
export async function setRelay(
  step: Step,
  account: Omit<RelayAccount, "revision">,
  token: string,
  cursor: string | null,
): Promise<void> {
  const { channel, chat, address, url } = account;
  const all = await readRelays(step.db);
  const earlier = all.find((each) => each.channel === channel);
  await relayAccounts.write(step.db, [
    ...all.filter((each) => each !== earlier),
    { ...account, revision: step.newId() },
  ]);
  await step.vault.write(step.db, `channel:${channel}`, token);
  // A new token for the same bot keeps its place, or what came while the old one failed would be skipped.
  const kept = earlier?.chat === chat && earlier.address === address ? await readingOf(channel).read(step.db) : null;
  await readingOf(channel).write(step.db, { cursor, readAtMs: step.nowMs, ...kept, problem: null });
  await publishCard(step);
  await step.audit("channel_changed", { channel, details: { url, chat, address } });
  await hurryOutbox(step);
}

export async function removeRelay(step: Step, channel: Relay): Promise<void> {
  const all = await readRelays(step.db);
  if (!all.some((each) => each.channel === channel)) fail("channel_not_set", { channel });
  await relayAccounts.write(
    step.db,
    all.filter((each) => each.channel !== channel),
  );
  await step.vault.write(step.db, `channel:${channel}`, null);
  await publishCard(step);
  await step.audit("channel_changed", { channel, details: { url: null } });
}
