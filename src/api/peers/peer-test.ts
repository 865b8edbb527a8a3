// Tries a peer without giving it a task, so that it costs nothing.

import { wholeNumber } from "../../base/arguments.js";
import { type Explanation, explain, fail, type Problem, problem, problemOf } from "../../base/error.js";
import { SECOND_MS } from "../../base/time.js";
import { writeCollect } from "../../engine/outbound/collect.js";
import { introduce } from "../../engine/peer/card.js";
import { findMessage } from "../../message/queries.js";
import type { Handoff, Written } from "../../message/types.js";
import { noteCall, notePassedTest } from "../../peer/calls.js";
import { isCollectable } from "../../peer/peer.js";
import { findPeer, resolvePeer } from "../../peer/queries.js";
import { addressOn, RELAYS } from "../../peer/reach.js";
import type { Peer } from "../../peer/types.js";
import { runUntil } from "../../runtime/background.js";
import type { Context } from "../../runtime/context.js";
import { loadDialect, makeFollower } from "../../runtime/wiring.js";

export interface PeerTestOptions {
  /** How long each way may take. The default is 60. */
  timeoutSeconds?: number | string;
  signal?: AbortSignal;
}

export interface PeerTest {
  agentId: string;
  name: string;
  /** The last way that was tried works. */
  ok: boolean;
  /** `call` is by its URL. `message` is by mail or a chat, and is tried only if no call works. */
  tries: { way: "call" | "message"; durationMs: number; problem: Explanation | null }[];
}

interface Trial {
  context: Context;
  peer: Peer;
  seconds: number;
  signal: AbortSignal;
}

/** Null if the peer is in order. */
type Way = (trial: Trial) => Promise<Problem | null>;

/** No answer, or one that the test itself may have caused, does not show that a real task would fail. */
const isConclusive = ({ code, advice }: Problem): boolean =>
  code !== "peer_test_unanswered" && advice?.code !== "peer_test_empty";

function post({ context, peer, signal }: Trial, url: string, wire: Written): Promise<Handoff> {
  const http =
    context.channels.find(({ name }) => name === "http") ?? fail("no_route", { peer: peer.name, id: peer.id });
  return http.send(url, wire, peer, signal, async () => true);
}

/** A2A has no error code for a key that is refused, and some servers send that as any other error, with status 200. */
const ABOUT_THE_KEY = /unauth|authenticat|authori[sz]|forbidden|credential|api.?key|\btoken|密钥|令牌|鉴权|认证|授权/i;

/** Only an agent that speaks the protocol, and has taken our key, can say that it has no such task, or keeps none. */
const lookUpNothing: Way = async ({ context, peer, signal }) => {
  const handoff = await makeFollower(context).lookUp(peer, { remoteId: context.world.newId() }, signal);
  if (handoff.outcome === "sent") return null;
  const { code, blanks } = handoff.problem;
  const isOfTheTask =
    code === "a2a_task_gone" || (code === "a2a_refused" && !ABOUT_THE_KEY.test(String(blanks.detail)));
  return isOfTheTask ? null : handoff.problem;
};

/** A friend checks our signature on a request to collect. Nothing fits in one byte, so it hands nothing over. */
const callWithNoTask: Way = async (trial) => {
  const { context, peer } = trial;
  const wire = isCollectable(peer)
    ? await context.engine.run(writeCollect, peer, { received: [], maxBytes: 1 })
    : { subject: null, text: "{}" };
  const handoff = await post(trial, peer.url ?? "", wire);
  const { response } = handoff;
  const trouble = "problem" in handoff ? handoff.problem : null;
  if (!response) return trouble;
  const verdict = (await loadDialect(peer.dialect)).readProbe?.(response);
  if (verdict !== undefined) return verdict;
  // A friend that knows no collecting refuses the request as malformed.
  return response.status === 400 || response.status === 422 ? null : trouble;
};

/** A friend answers our card by itself, and its owner is not troubled. */
const sendCard: Way = async ({ context, peer, seconds, signal }) => {
  const { store, engine } = context;
  const { introductionId: id } = await engine.run(async (unit) =>
    introduce(unit, await resolvePeer(unit.db, `@${peer.id}`)),
  );
  const look = (): Promise<Problem | null | "unanswered"> =>
    store.read(async (db) => {
      if ((await findPeer(db, "id", peer.id))?.introductionId === null) return null;
      const { state, problem: why } = (await findMessage(db, { id: id ?? "" })) ?? {};
      return (state === "failed" && why) || "unanswered";
    });
  await runUntil(
    context,
    signal,
    { peerId: peer.id },
    async () => (await look()) !== "unanswered",
    seconds * SECOND_MS,
  );
  const found = await look();
  if (found !== "unanswered") return found;
  const unsent = await store.read((db) => findMessage(db, { id: id ?? "" }));
  const silence = problem("peer_test_unanswered", { peer: peer.name, seconds });
  return unsent?.problem ? { ...silence, advice: unsent.problem } : silence;
};

const hasAddress = (peer: Peer): boolean => Boolean(peer.address) || RELAYS.some((relay) => addressOn(peer, relay));

function waysTo(peer: Peer): ["call" | "message", Way][] {
  const { url, binding, traits } = peer;
  const takesMessages = traits.followsCards && hasAddress(peer);
  const ways: ["call" | "message", Way][] = [];
  if (url) ways.push(["call", binding ? lookUpNothing : callWithNoTask]);
  if (takesMessages) ways.push(["message", sendCard]);
  return ways;
}

async function attempt(way: Way, trial: Trial): Promise<Problem | null> {
  const { peer, seconds } = trial;
  const limit = AbortSignal.timeout(seconds * SECOND_MS);
  const trouble = await way({ ...trial, signal: AbortSignal.any([trial.signal, limit]) }).catch(problemOf);
  if (trouble?.code !== "send_interrupted") return trouble;
  return limit.aborted
    ? problem("no_answer", { server: new URL(peer.url ?? "").origin })
    : problem("peer_test_unanswered", { peer: peer.name, seconds });
}

export async function testPeer(
  context: Context,
  name: string,
  options: PeerTestOptions,
  signal: AbortSignal,
): Promise<PeerTest> {
  const { store, world, lang } = context;
  const seconds = wholeNumber("timeout", options.timeoutSeconds ?? 60, 1, 3600);
  const peer = await store.read((db) => resolvePeer(db, name));
  const blanks = { peer: peer.name, id: peer.id };
  if (peer.trustLevel === "blocked") fail("peer_blocked", blanks);
  const ways = waysTo(peer);
  if (ways.length === 0) fail(hasAddress(peer) ? "peer_not_testable" : "peer_only_calls", blanks);
  const tries: PeerTest["tries"] = [];
  let trouble: Problem | null = null;
  for (const [way, go] of ways) {
    const startedAt = performance.now();
    trouble = await attempt(go, { context, peer, seconds, signal });
    tries.push({
      way,
      durationMs: Math.round(performance.now() - startedAt),
      problem: trouble && explain(trouble, lang),
    });
    if (!trouble || signal.aborted) break;
  }
  const found = trouble;
  if (!found) await store.transaction((tx) => notePassedTest(tx, peer.id, world.nowMs()));
  else if (isConclusive(found)) await store.transaction((tx) => noteCall(tx, peer.id, found, null));
  return { agentId: peer.id, name: peer.name, ok: !found, tries };
}
