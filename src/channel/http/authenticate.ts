// Who is calling, and whether they have called too often.

import { Queue } from "../../base/async.js";
import { fail } from "../../base/error.js";
import { sha256 } from "../../base/text.js";
import { SECOND_MS } from "../../base/time.js";
import { refuseCaller } from "../../engine/inbound/verdict.js";
import { taskOfPassKey } from "../../engine/task/task-key.js";
import type { RawMessage } from "../../message/types.js";
import { findPeer } from "../../peer/queries.js";
import type { Peer } from "../../peer/types.js";
import type { Route } from "../../runtime/codec.js";
import type { Context } from "../../runtime/context.js";
import type { Call } from "../../runtime/endpoint.js";
import { readSettings } from "../../settings/queries.js";
import { findToken, type Token } from "../../settings/tokens.js";
import { closesAtMs } from "../../task/task.js";
import type { Task } from "../../task/types.js";
import { callerAddress, networkOf, proxiesOf } from "./caller-address.js";

/** A body up to this size is read for its proof whoever else has used its address, so that no friend is shut out. */
export const SMALL_BODY_BYTES = 64_000;
/** What one address may make us read in a minute, in larger bodies that prove nothing. The last may go past it. */
const MAX_UNPROVEN_KB = 4000;

const secondsOf = (ms: number): number => Math.max(Math.ceil(ms / SECOND_MS), 1);
const requestsFrom = (ipAddress: string | null): string => `from ${networkOf(ipAddress)}`;
const bytesFrom = (ipAddress: string | null): string => `kB from ${networkOf(ipAddress)}`;

export function presentedKey({ keyHeader }: Pick<Route, "keyHeader">, call: Call): string | undefined {
  return keyHeader ? call.header(keyHeader) : /^Bearer +(\S+)$/i.exec(call.header("authorization") ?? "")?.[1];
}

function reasonToRefuse(key: string | undefined, peer: Peer | null, task: Task | null, nowMs: number): string | null {
  if (!peer) return key ? "key_wrong" : "key_missing";
  if (peer.trustLevel === "blocked") return "sender_blocked";
  return task && nowMs >= closesAtMs(task) ? "task_closed" : null;
}

export class Authenticator {
  readonly #context: Context;
  readonly #largeBodies = new Queue();

  constructor(context: Context) {
    this.#context = context;
  }

  /** The call, with its caller's address in place of a trusted proxy's. */
  async trace(call: Call): Promise<Call> {
    const forwardedFor = call.header("x-forwarded-for") ?? "";
    const proxies = forwardedFor ? proxiesOf(await this.#context.store.read(readSettings)) : [];
    return { ...call, ipAddress: callerAddress(call.ipAddress, forwardedFor, proxies) };
  }

  /** Checks a key before any of the body is read, and counts the request. A signature is left to the message's reader. */
  async identify(route: Route, call: Call): Promise<NonNullable<RawMessage["caller"]>> {
    const { store, vault, engine, world } = this.#context;
    const { ipAddress } = call;
    const key = presentedKey(route, call);
    const keyHash = key ? sha256(key) : undefined;
    if (route.credential === "signature") return { ipAddress, keyHash };
    const { peer, task, limit } = await store.read(async (db) => {
      const limit = (await readSettings(db)).maxRequestsPerMinute;
      if (route.credential === "peerKey")
        return { limit, task: null, peer: await findPeer(db, "keyHash", keyHash ?? null) };
      const task = key ? await taskOfPassKey(db, vault, key) : null;
      return { limit, task, peer: await findPeer(db, "id", task?.peerId ?? null) };
    });
    await this.count(route, call, peer?.id ?? null, limit);
    const reason = reasonToRefuse(key, peer, task, world.nowMs());
    if (!reason) return { ipAddress, keyHolderId: peer?.id, ...(task ? { taskKey: task.key } : { keyHash }) };
    await engine.run(refuseCaller, { agentId: peer?.id ?? null, ipAddress, path: route.path, reason });
    return fail("key_refused");
  }

  /** For the owner's own routes. */
  async admitToken(
    path: string,
    secret: string | undefined,
    kinds: Token["kind"][],
    ipAddress: string | null,
  ): Promise<Token> {
    const { store, engine, world } = this.#context;
    const token = secret ? await store.read((db) => findToken(db, secret, world.nowMs())) : null;
    if (token && kinds.includes(token.kind)) return token;
    await this.count({ path }, { ipAddress }, null, (await store.read(readSettings)).maxRequestsPerMinute);
    const reason = secret ? "token_wrong" : "token_missing";
    await engine.run(refuseCaller, { agentId: null, ipAddress, path, reason });
    return fail("token_refused");
  }

  /**
   * A peer is counted on each route apart, so that reading much data never keeps it from handing in a result.
   * Callers who prove nothing are counted by address, and use up nobody's share but their own.
   */
  count(
    { path }: Pick<Route, "path">,
    { ipAddress }: Pick<Call, "ipAddress">,
    peerId: string | null,
    limit: number,
  ): Promise<void> {
    return this.limit(peerId ? `${path} ${peerId}` : requestsFrom(ipAddress), limit);
  }

  async limit(key: string, limit: number): Promise<void> {
    const { consumedPoints, msBeforeNext } = await this.#context.store.countCall(key);
    if (consumedPoints > limit) fail("rate_limited", { limit, seconds: secondsOf(msBeforeNext) });
  }

  /** Fails if the address has no room left for a large body whose sender is yet to be proven. It counts nothing. */
  async checkRoom({ ipAddress }: Call, limit: number): Promise<void> {
    const { store } = this.#context;
    const requests = await store.countCall(requestsFrom(ipAddress), 0);
    if (requests.consumedPoints >= limit) fail("rate_limited", { limit, seconds: secondsOf(requests.msBeforeNext) });
    const { consumedPoints, msBeforeNext } = await store.countCall(bytesFrom(ipAddress), 0);
    if (consumedPoints >= MAX_UNPROVEN_KB) fail("bytes_limited", { seconds: secondsOf(msBeforeNext) });
  }

  /**
   * Has `read` look for the proof in a large body, which counts against the address unless `isProven` afterwards. Such
   * bodies take turns, or all that came together would find room.
   */
  readLarge<T>(
    call: Call,
    sizeBytes: number,
    limit: number,
    read: () => Promise<T>,
    isProven: () => boolean,
  ): Promise<T> {
    return this.#largeBodies.run(async () => {
      await this.checkRoom(call, limit);
      return read().finally(
        () => isProven() || this.#context.store.countCall(bytesFrom(call.ipAddress), Math.ceil(sizeBytes / 1000)),
      );
    });
  }
}
