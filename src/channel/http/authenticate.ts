// Who is calling, and whether they have called too often.

import { fail } from "../../base/error.js";
import { checkSize } from "../../base/json/json.js";
import { sha256 } from "../../base/text.js";
import { SECOND_MS } from "../../base/time.js";
import { refuseCaller } from "../../engine/inbound/receive.js";
import { taskOfPassKey } from "../../engine/outbound/callbacks.js";
import type { RawMessage } from "../../message/transport.js";
import { findPeer } from "../../peer/queries.js";
import type { Peer } from "../../peer/types.js";
import type { Context } from "../../runtime/context.js";
import type { Call } from "../../runtime/endpoint.js";
import { readSettings } from "../../settings/queries.js";
import { findToken, type Token } from "../../settings/tokens.js";
import type { Settings } from "../../settings/types.js";
import { closesAtMs } from "../../task/task.js";
import type { Task } from "../../task/types.js";
import { callerAddress, networkOf, proxiesOf } from "./caller-address.js";

/** What one address may make us read in a minute, in large bodies that prove nothing. The last may go past it. */
const MAX_UNPROVEN_KB = 4000;

/** A path that peers call. */
export interface Route {
  path: string;
  /** What proves the caller: the message itself or a peer's key, a peer's key alone, or one task's own key. */
  credential: "signature" | "peerKey" | "taskKey";
  /** The header that has the key. Without one, the key is a bearer token. */
  keyHeader?: string;
}

export type Caller = NonNullable<RawMessage["caller"]>;

const secondsOf = (ms: number): number => Math.max(Math.ceil(ms / SECOND_MS), 1);
const requestsFrom = (ipAddress: string | null): string => `from ${networkOf(ipAddress)}`;
const bytesFrom = (ipAddress: string | null): string => `kB from ${networkOf(ipAddress)}`;

export function presentedKey(call: Call, keyHeader?: string): string | undefined {
  return keyHeader ? call.header(keyHeader) : /^Bearer +(\S+)$/i.exec(call.header("authorization") ?? "")?.[1];
}

/** The caller's own, in place of a trusted proxy's. */
export async function ipAddressOf({ store }: Context, call: Call): Promise<string | null> {
  const forwardedFor = call.header("x-forwarded-for") ?? "";
  return callerAddress(call.ipAddress, forwardedFor, forwardedFor ? proxiesOf(await store.read(readSettings)) : []);
}

function reasonToRefuse(key: string | undefined, peer: Peer | null, task: Task | null, nowMs: number): string | null {
  if (!peer) return key ? "key_wrong" : "key_missing";
  if (peer.trustLevel === "blocked") return "sender_blocked";
  return task && nowMs >= closesAtMs(task) ? "task_closed" : null;
}

export interface Identified {
  caller: Caller;
  /** Null where the proof is a signature, which is left to the intake. */
  peer: Peer | null;
  settings: Settings;
}

export function declaredBytes(call: Call): number {
  return Number(call.header("content-length") ?? 0);
}

/** Checks a call's size and its key before any of the body is read, and counts the request. */
export async function identify(context: Context, route: Route, call: Call): Promise<Identified> {
  const { store, vault, engine, world } = context;
  const key = presentedKey(call, route.keyHeader);
  const keyHash = key ? sha256(key) : undefined;
  const { settings, peer, task } = await store.read(async (db) => {
    const settings = await readSettings(db);
    checkSize(declaredBytes(call), settings);
    if (!key || route.credential === "signature") return { settings, task: null, peer: null };
    if (route.credential === "peerKey")
      return { settings, task: null, peer: await findPeer(db, "keyHash", keyHash ?? null) };
    const task = await taskOfPassKey(db, vault, key);
    return { settings, task, peer: await findPeer(db, "id", task?.peerId ?? null) };
  });
  const ipAddress = callerAddress(call.ipAddress, call.header("x-forwarded-for") ?? "", proxiesOf(settings));
  if (route.credential === "signature") return { caller: { ipAddress, keyHash }, peer, settings };
  await rateLimit(context, bucketOf(route.path, peer?.id ?? null, ipAddress), settings.maxRequestsPerMinute);
  const reason = reasonToRefuse(key, peer, task, world.nowMs());
  if (reason) {
    await engine.runConcurrently(refuseCaller, { agentId: peer?.id ?? null, ipAddress, path: route.path, reason });
    fail("key_refused");
  }
  const keyHolderId = peer?.id;
  const caller = task ? { ipAddress, keyHolderId, taskKey: task.key } : { ipAddress, keyHolderId, keyHash };
  return { caller, peer, settings };
}

/** For the owner's own routes. */
export async function admitToken(
  context: Context,
  path: string,
  secret: string | undefined,
  kinds: Token["kind"][],
  ipAddress: string | null,
): Promise<Token> {
  const { store, engine, world } = context;
  const token = secret ? await store.read((db) => findToken(db, secret, world.nowMs())) : null;
  if (token && kinds.includes(token.kind)) return token;
  await rateLimit(context, requestsFrom(ipAddress), (await store.read(readSettings)).maxRequestsPerMinute);
  await engine.runConcurrently(refuseCaller, {
    agentId: null,
    ipAddress,
    path,
    reason: secret ? "token_wrong" : "token_missing",
  });
  return fail("token_refused");
}

/**
 * A peer is counted on each route apart, so that reading much data never keeps it from handing in a result.
 * Callers who prove nothing are counted by address, and use up nobody's share but their own.
 */
export function bucketOf(path: string, peerId: string | null, ipAddress: string | null): string {
  return peerId ? `${path} ${peerId}` : requestsFrom(ipAddress);
}

/** Counts one request, and fails if the bucket has had more than `limit` this minute. */
export async function rateLimit({ store }: Context, bucket: string, limit: number): Promise<void> {
  const { consumedPoints, msBeforeNext } = await store.countCall(bucket);
  if (consumedPoints > limit) fail("rate_limited", { limit, seconds: secondsOf(msBeforeNext) });
}

/** Fails if the address has no room left for a large body whose sender is yet to be proven. It counts nothing. */
export async function checkRoom({ store }: Context, { ipAddress }: Caller, limit: number): Promise<void> {
  const requests = await store.countCall(requestsFrom(ipAddress), 0);
  if (requests.consumedPoints >= limit) fail("rate_limited", { limit, seconds: secondsOf(requests.msBeforeNext) });
  const { consumedPoints, msBeforeNext } = await store.countCall(bytesFrom(ipAddress), 0);
  if (consumedPoints >= MAX_UNPROVEN_KB) fail("bytes_limited", { seconds: secondsOf(msBeforeNext) });
}

export async function countUnproven({ store }: Context, { ipAddress }: Caller, sizeBytes: number): Promise<void> {
  await store.countCall(bytesFrom(ipAddress), Math.ceil(sizeBytes / 1000));
}
