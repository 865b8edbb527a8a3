// The one route. A friend posts its messages to it, or asks there for those that wait to be collected.

import { fail, problemOf } from "../../base/error.js";
import { HOUR_MS } from "../../base/time.js";
import { bucketOf, rateLimit } from "../../channel/http/authenticate.js";
import { messageEndpoint, ownRefusal, type Posted } from "../../channel/http/receive.js";
import { handToCollector, mayHaveUncollected } from "../../engine/outbound/collect.js";
import type { CollectInbound } from "../../message/envelope.js";
import { latestKey } from "../../peer/keys.js";
import { findPeer } from "../../peer/queries.js";
import { supports } from "../../peer/traits.js";
import type { Peer } from "../../peer/types.js";
import type { Context } from "../../runtime/context.js";
import type { Answer, Endpoint } from "../../runtime/endpoint.js";
import { unsealed } from "../../runtime/intake.js";
import { readIdentity } from "../../settings/queries.js";
import { readCollect, writeCollected } from "./codec/collect.js";
import { agentNetwork } from "./codec/index.js";
import { ROUTE } from "./codec/names.js";

/** No longer text is looked at as a request to collect, sealed or not. */
const MAX_COLLECT_LENGTH = 32_000;
/** A request that claims to be good for longer is refused, so none has to be remembered for longer. */
const MAX_LIFE_MS = HOUR_MS;
const MAX_REMEMBERED = 100_000;

/**
 * When each request to collect expires, oldest first. They are not stored, which would cost a commit for each: what a
 * replay gets at another instance is sealed, and what it confirms was true before.
 */
type Seen = Map<string, number>;

function isReplay(seen: Seen, key: string, expiresAtMs: number, nowMs: number): boolean {
  if (seen.has(key)) return true;
  for (const [oldest, untilMs] of seen) {
    if (untilMs > nowMs && seen.size < MAX_REMEMBERED) break;
    seen.delete(oldest);
  }
  seen.set(key, expiresAtMs);
  return false;
}

async function provenSender({ store, world }: Context, seen: Seen, request: CollectInbound): Promise<Peer | null> {
  const { senderId, recipientId, messageId, expiresAtMs, succession } = request;
  const [peer, { agentId }] = [await store.read((db) => findPeer(db, "id", senderId)), await store.read(readIdentity)];
  if (!peer?.signingKey || !peer.sealingKey || !supports(peer.traits, "deduplicates") || peer.trustLevel === "blocked")
    return null;
  const nowMs = world.nowMs();
  if (recipientId !== agentId || expiresAtMs === null || expiresAtMs <= nowMs || expiresAtMs > nowMs + MAX_LIFE_MS)
    return null;
  const isSigned = await request.isSignedBy(latestKey(peer.id, peer.signingKey, succession));
  return isSigned && !isReplay(seen, `${peer.id} ${messageId}`, expiresAtMs, nowMs) ? peer : null;
}

async function giveWaiting(context: Context, seen: Seen, posted: Posted, request: CollectInbound): Promise<Answer> {
  const { store, engine } = context;
  const peer = await provenSender(context, seen, request);
  // Counted apart from the peer's messages, so that waiting for one task never keeps it from sending another.
  const bucket = bucketOf(`${ROUTE} collect`, peer?.id ?? null, posted.rawMessage.caller?.ipAddress ?? null);
  await rateLimit(context, bucket, posted.limits.maxRequestsPerMinute);
  if (!peer) fail("unauthorized");
  const waiting = (await store.read((db) => mayHaveUncollected(db, peer.id)))
    ? await engine.run(handToCollector, peer.id, request)
    : [];
  return { status: 200, body: writeCollected(waiting) };
}

export function endpointsOf(context: Context): Endpoint[] {
  const seen: Seen = new Map();
  const endpoint = messageEndpoint(context, {
    path: ROUTE,
    credential: "signature",
    codec: agentNetwork,
    acknowledge: ({ outcome }) => ({ status: 200, body: { outcome } }),
    async intercept(posted, next) {
      if (posted.rawMessage.text.length > MAX_COLLECT_LENGTH) return next(posted);
      // What is wrong with a seal is for the intake to say.
      const rawMessage = await unsealed(context, posted.rawMessage).catch(() => posted.rawMessage);
      try {
        const request = readCollect(rawMessage.text, posted.limits);
        // Neither is awaited, so only a malformed request is caught here.
        return request ? giveWaiting(context, seen, posted, request) : next({ ...posted, rawMessage });
      } catch (error) {
        await posted.gate?.(null);
        return { status: 400, body: ownRefusal(400, problemOf(error), null) };
      }
    },
  });
  return [endpoint];
}
