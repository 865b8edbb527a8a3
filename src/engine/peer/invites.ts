// The invites that we have given out.

import { timingSafeEqual } from "node:crypto";
import { type Problem, problem } from "../../base/error.js";
import { sha256 } from "../../base/text.js";
import { iso } from "../../base/time.js";
import type { CardInbound } from "../../message/envelope.js";
import { inviteProof } from "../../peer/keys.js";
import type { Invite } from "../../peer/types.js";
import { clearCache } from "../../store/connection.js";
import { type Fact, fact } from "../../store/facts.js";
import { startsWith } from "../../store/store.js";
import type { Arrival } from "../inbound/arrival.js";
import { scheduleForgetting } from "../retention/sweep-job.js";
import type { UnitOfWork } from "../unit.js";

const PREFIX = "invite:";

interface State {
  expiresAtMs: number;
  usedBy: string | null;
}

function stateOf(id: string): Fact<State> {
  return fact(PREFIX + id);
}

/** An invite that we do not know lets nobody in, so an old one is kept only to say why it does not. */
export async function forgetInvites({ db }: UnitOfWork, expiredBeforeMs: number): Promise<void> {
  for (const { name, value } of await db.selectFrom("facts").selectAll().where(startsWith("name", PREFIX)).execute()) {
    if ((JSON.parse(value) as State).expiresAtMs < expiredBeforeMs)
      await db.deleteFrom("facts").where("name", "=", name).execute();
  }
  clearCache(db);
}

/** It is derived from the master key, so the database holds nothing that would give it away. */
function secretOf(unit: UnitOfWork, id: string): Promise<string> {
  return unit.vault.derive(unit.db, `invite:${id}`);
}

export async function issueInvite(unit: UnitOfWork, lifetimeMs: number): Promise<Invite> {
  const [id, expiresAtMs] = [unit.newId(), unit.nowMs + lifetimeMs];
  await stateOf(id).write(unit.db, { expiresAtMs, usedBy: null });
  await scheduleForgetting(unit, expiresAtMs);
  await unit.audit("invite_issued", { details: { id, expiresAt: iso(expiresAtMs) } });
  return { id, secret: await secretOf(unit, id), expiresAtMs };
}

/**
 * Why the invite that a request bears does not let it in, or null if it does. Whoever has used one is a peer from then
 * on, and repeats the request as such. So a used invite lets nobody in, not even that same key once it is removed.
 */
export async function inviteFault(
  unit: UnitOfWork,
  { rawMessage, inbound }: Arrival<CardInbound>,
): Promise<Problem | null> {
  const { type, invite, card } = inbound.message;
  const state = type === "befriend" && invite && (await stateOf(invite.id).read(unit.db));
  if (!invite || !state || !card.signingKey) return problem("invite_unknown");
  const expected = inviteProof(await secretOf(unit, invite.id), card.id, card.signingKey);
  if (!timingSafeEqual(Buffer.from(sha256(expected)), Buffer.from(sha256(invite.proof))))
    return problem("invite_unknown");
  if (state.usedBy !== null) return problem("invite_used");
  return rawMessage.atMs >= state.expiresAtMs ? problem("invite_expired", { time: iso(state.expiresAtMs) }) : null;
}

/** Does nothing unless the request bears a good invite. */
export async function useInvite(unit: UnitOfWork, arrival: Arrival<CardInbound>): Promise<void> {
  const { invite, card } = arrival.inbound.message;
  const state = invite && (await inviteFault(unit, arrival)) === null && (await stateOf(invite.id).read(unit.db));
  if (!invite || !state) return;
  await stateOf(invite.id).write(unit.db, { ...state, usedBy: card.signingKey });
  await unit.audit("invite_used", { agentId: card.id, details: { id: invite.id } });
}
