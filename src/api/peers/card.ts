// What this node says about itself: its card, and the invites that carry it.

import { fail } from "../../base/error.js";
import type { JsonObject } from "../../base/json.js";
import { DAY_MS, iso, parseDurationMs } from "../../base/time.js";
import { ownCard } from "../../engine/peer/card.js";
import { issueInvite } from "../../engine/peer/invites.js";
import type { Context } from "../../runtime/context.js";
import { loadDialect } from "../../runtime/wiring.js";
import { confirmOwner } from "../owner.js";

const MAX_INVITE_MS = 365 * DAY_MS;

export async function writeOwnCard({ store }: Context, dialectName: string): Promise<JsonObject> {
  return (await loadDialect(dialectName)).writeCard(await store.read(ownCard));
}

export async function makeInvite(
  context: Context,
  expires: string = "7d",
): Promise<{ invite: string; expiresAt: string }> {
  const lifetimeMs = parseDurationMs(expires);
  if (!lifetimeMs || lifetimeMs > MAX_INVITE_MS) fail("duration_invalid", { value: expires });
  const { writeInvite } = await import("../../protocol/agent-network/codec/invite.js");
  await confirmOwner(context, "invite");
  return context.engine.run(async (unit) => {
    const invite = await issueInvite(unit, lifetimeMs);
    return { invite: writeInvite(await ownCard(unit.db), invite), expiresAt: iso(invite.expiresAtMs) };
  });
}
