// Tries a peer without giving it a task, so that it costs nothing.

import { explain, fail, type Problem, problem, problemOf } from "../../base/error.js";
import { SECOND_MS } from "../../base/time.js";
import { relayAddressesOf } from "../../channel/index.js";
import { writeCollect } from "../../engine/outbound/collect.js";
import { introduce } from "../../engine/peer/card.js";
import type { Written } from "../../message/envelope.js";
import { findMessage } from "../../message/queries.js";
import type { Handoff } from "../../message/transport.js";
import { noteCall, notePassedTest } from "../../peer/calls.js";
import { isCollectable } from "../../peer/peer.js";
import { findPeer, resolvePeer } from "../../peer/queries.js";
import { supports } from "../../peer/traits.js";
import type { Peer } from "../../peer/types.js";
import { runUntil } from "../../runtime/background.js";
import type { Context } from "../../runtime/context.js";
import type { PeerTest } from "../../view/shapes/index.js";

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

const lookUpNothing: Way = async ({ context, peer, signal }) => {
  return (await context.protocols.client(peer.dialect)).probe(peer, signal);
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
  const verdict = (await trial.context.protocols.codec(peer.dialect)).readProbe?.(response);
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

const hasAddress = (peer: Peer): boolean => Boolean(peer.address) || Object.keys(relayAddressesOf(peer)).length > 0;

function waysTo(peer: Peer): ["call" | "message", Way][] {
  const { url, binding, traits } = peer;
  const takesMessages = supports(traits, "followsCards") && hasAddress(peer);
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
  seconds: number,
  signal: AbortSignal,
): Promise<PeerTest> {
  const { store, world, lang } = context;
  const peer = await store.read((db) => resolvePeer(db, name));
  const blanks = { peer: peer.name, id: peer.id };
  if (peer.trustLevel === "blocked") fail("peer_blocked", blanks);
  if (peer.vendor && peer.vendor.admission !== "approved") fail("peer_inactive", { ...blanks, status: peer.status });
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
