// A friend asks for the messages that we hold for it.

import { fail } from "../../base/error.js";
import { HOUR_MS } from "../../base/time.js";
import type { Authenticator } from "../../channel/http/authenticate.js";
import { handOver, mayHoldFor } from "../../engine/outbound/collect.js";
import type { CollectInbound } from "../../message/types.js";
import { latestKey } from "../../peer/keys.js";
import { findPeer } from "../../peer/queries.js";
import { supports } from "../../peer/traits.js";
import type { Peer } from "../../peer/types.js";
import type { MessageRoute, Opener } from "../../runtime/codec.js";
import type { Context } from "../../runtime/context.js";
import type { Answer, Call } from "../../runtime/endpoint.js";
import { readIdentity, readSettings } from "../../settings/queries.js";

/** A request that claims to be good for longer is refused, so none has to be remembered for longer. */
const MAX_LIFE_MS = HOUR_MS;
const MAX_REMEMBERED = 100_000;

/**
 * When each request that was seen at a door expires, oldest first. They are not stored, which would cost a commit for
 * each: what a replay gets at another instance is sealed, and what it confirms was true before.
 */
const seenAt = new WeakMap<Authenticator, Map<string, number>>();

function isFirstSight(authenticator: Authenticator, key: string, expiresAtMs: number, nowMs: number): boolean {
  const seen = seenAt.get(authenticator) ?? new Map<string, number>();
  if (seen.has(key)) return false;
  for (const [oldest, untilMs] of seen) {
    if (untilMs > nowMs && seen.size < MAX_REMEMBERED) break;
    seen.delete(oldest);
  }
  seenAt.set(authenticator, seen.set(key, expiresAtMs));
  return true;
}

async function provenSender(
  { store, world }: Context,
  authenticator: Authenticator,
  request: CollectInbound,
): Promise<Peer | null> {
  const { senderId, recipientId, messageId, expiresAtMs, succession } = request;
  const [peer, { agentId }] = [await store.read((db) => findPeer(db, "id", senderId)), await store.read(readIdentity)];
  if (!peer?.signingKey || !peer.sealingKey || !supports(peer.traits, "deduplicates") || peer.trustLevel === "blocked")
    return null;
  const nowMs = world.nowMs();
  if (recipientId !== agentId || expiresAtMs === null || expiresAtMs <= nowMs || expiresAtMs > nowMs + MAX_LIFE_MS)
    return null;
  const isSigned = await request.isSignedBy(latestKey(peer.id, peer.signingKey, succession));
  return isSigned && isFirstSight(authenticator, `${peer.id} ${messageId}`, expiresAtMs, nowMs) ? peer : null;
}

export async function giveHeld(
  context: Context,
  authenticator: Authenticator,
  { route, opener }: { route: MessageRoute; opener: Opener },
  call: Call,
  request: CollectInbound,
): Promise<Answer> {
  const { store, engine } = context;
  const peer = await provenSender(context, authenticator, request);
  // Counted apart from the peer's messages, so that waiting for one task never keeps it from sending another.
  const { maxRequestsPerMinute } = await store.read(readSettings);
  await authenticator.count({ path: `${route.path} collect` }, call, peer?.id ?? null, maxRequestsPerMinute);
  if (!peer) fail("unauthorized");
  const held = (await store.read((db) => mayHoldFor(db, peer.id))) ? await engine.run(handOver, peer.id, request) : [];
  return { status: 200, body: opener.writeHeld(held) };
}
