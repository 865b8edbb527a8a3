// Picks the provider of a task, and refuses before anything is sent if there is none that could do it.

import { codeOf, fail, NodeError, type Problem, problem, problemOf } from "../../base/error.js";
import { isObject, type Json } from "../../base/json/json.js";
import { mismatchOf } from "../../base/schema/capability.js";
import type { Micros } from "../../billing/types.js";
import { restsUntilMs } from "../../peer/calls.js";
import type { Fit } from "../../peer/match.js";
import { isCallerOnly, takesTasks } from "../../peer/peer.js";
import { listPeers, resolvePeer } from "../../peer/queries.js";
import { tariffOf } from "../../peer/tariff.js";
import { needsCapability, supports } from "../../peer/traits.js";
import type { Capability, Peer } from "../../peer/types.js";
import { mailAccount } from "../../settings/queries.js";
import type { Db } from "../../store/schema.js";
import { countTasks, tallyTasks } from "../../task/queries.js";
import { FAILED_STATUSES } from "../../task/task.js";
import { boundTo, customerBar } from "../customer/customers.js";
import { mostFor, spendable, whyTooDear } from "../money/hold.js";
import type { UnitOfWork } from "../unit.js";

export interface Need {
  /** A peer's id, name or address. Without one, the capability decides, or else what is asked. */
  to: string | null;
  capability: string | null;
  input: Json;
  /** The paths in it whose values are yet to come. */
  open?: string[][];
  /** The task in words. */
  asking: string[];
  customerId: string | null;
  /** The peers that have had their try at it, the latest last. Any other goes first. */
  tried?: string[];
  /** No peer is chosen whose price for a task is above it. */
  budgetMicros?: Micros | null;
  /** What a task that moves has held already. */
  heldMicros?: Micros;
}

export interface Choice {
  peer: Peer;
  capability: Capability | null;
  /** Why, if it was chosen for its skills. */
  why?: Ranked;
}

async function obstacle(unit: UnitOfWork, { peer, capability }: Choice, need: Need): Promise<Problem | null> {
  const { name, id, status } = peer;
  if (peer.trustLevel === "blocked") return problem("peer_blocked", { peer: name, id });
  if (status !== "active") return problem("peer_inactive", { peer: name, status });
  if (isCallerOnly(peer)) return problem("a2a_caller_only", { peer: name });
  const bar = await customerBar(unit, peer, need.customerId);
  if (bar) return bar;
  const dear = need.budgetMicros != null && whyTooDear(peer, capability?.id ?? null, need.budgetMicros);
  if (dear) return dear;
  if (capability && needsCapability(peer.traits)) {
    const input = need.input ?? {};
    if (!isObject(input) && !need.open?.some((path) => path.length === 0))
      return problem("schema_type_wrong", { field: "input", type: "object" });
    const mismatch = mismatchOf(capability.inputSchema, input, "input", need.open);
    if (mismatch) return mismatch;
  }
  const needsUrl = peer.traits.answers === "callback" && peer.url !== null && (await unit.settings()).url === null;
  return needsUrl ? problem("no_callback_url", { peer: name }) : null;
}

/** An agent that offers one thing need not be told which. */
function capabilityOf({ name, capabilities, traits }: Peer, id: string | null): Capability | null {
  if (id === null && !needsCapability(traits)) return null;
  const [only, another] = id === null ? capabilities : capabilities.filter((each) => each.id === id);
  if (only && !another) return only;
  const blanks = { peer: name, offered: capabilities.map((each) => each.id).join(", ") || "-" };
  return id === null ? fail("capability_needed", blanks) : fail("capability_not_declared", { ...blanks, id });
}

/** A budget that is yet to be named is at least the smallest amount. */
async function isUnaffordable({ db, nowMs }: UnitOfWork, peer: Peer, need: Need): Promise<boolean> {
  const costMicros = mostFor(peer, need.capability, need.budgetMicros ?? 1);
  return costMicros > 0 && costMicros > (await spendable(db, need.customerId, nowMs)) + (need.heldMicros ?? 0);
}

/** Lower is better: one that the funds cover, that is not resting and has not had its try, then a free slot, then the shortest queue for its size, then HTTP before mail. */
async function rank(unit: UnitOfWork, peer: Peer, need: Need): Promise<number[]> {
  const [{ id: peerId, url, sla }, { tried = [] }] = [peer, need];
  const open =
    (await countTasks(unit.db, { peerId, slot: "taken" })) + (await countTasks(unit.db, { peerId, slot: "wanted" }));
  const isUnreachable = url === null && !(await mailAccount.read(unit.db));
  const load = open / (sla.maxConcurrentTasks ?? open + 1);
  const isResting = (await restsUntilMs(unit.db, peerId)) > unit.nowMs;
  const isOut = isUnreachable || (await isUnaffordable(unit, peer, need));
  return [Number(isOut), Number(isResting), tried.lastIndexOf(peerId), load, Number(url === null)];
}

/** No bound peer fits. The owner hears of another that would, and the customer's token only of the miss. */
function refuse(miss: Problem, other: Peer | undefined, customer: string | null): never {
  if (!other || customer === null) throw new NodeError(miss);
  throw new NodeError({ ...problem("peer_not_bound", { peer: other.name, id: other.id, customer }), toCustomer: miss });
}

/** The peer that a word means in a customer's work. Those that are not bound to it have no say in that. */
export function namedPeer({ db }: UnitOfWork, word: string, customerId: string | null): Promise<Peer> {
  return boundTo(db, customerId)
    .then((isBound) => resolvePeer(db, word, isBound))
    .catch(async (error: unknown) => {
      if (codeOf(error) !== "peer_unknown") throw error;
      return refuse(problemOf(error), await resolvePeer(db, word).catch(() => undefined), customerId);
    });
}

export async function candidates(unit: UnitOfWork, { to, capability: id, customerId }: Need): Promise<Choice[]> {
  if (to !== null) {
    const peer = await namedPeer(unit, to, customerId);
    return [{ peer, capability: capabilityOf(peer, id) }];
  }
  const offers = (await listPeers(unit.db)).reverse().flatMap((peer) => {
    const capability = peer.capabilities.find((each) => each.id === id);
    return capability ? [{ peer, capability }] : [];
  });
  const isBound = await boundTo(unit.db, customerId);
  const own = offers.filter(({ peer }) => isBound(peer));
  return own.length > 0 ? own : refuse(problem("capability_unknown", { id: id ?? "" }), offers[0]?.peer, customerId);
}

/** When nobody fits, the reason to give is that of whoever came nearest. */
const FAR_MISSES = ["peer_blocked", "peer_inactive"];

/** A card that names no margin leaves its bills free to have any, so it is compared at the usual one. */
const USUAL_MARGIN = 0.2;

export interface Ranked extends Fit {
  peer: Peer;
  /** For 1,000 tokens, with the margin. Null if the card gives no rate. */
  price: number | null;
  completed: number;
  /** The tasks that it has completed, failed, rejected or let time out. */
  ended: number;
}

function priceOf(peer: Peer): number | null {
  const [{ ratePerKToken, profitMargin }, tariff] = [peer.price, tariffOf(peer, null)];
  if (tariff) return tariff.per === "ktoken" ? tariff.amount : null;
  if (!supports(peer.traits, "bills")) return 0;
  return ratePerKToken === null ? null : Number((ratePerKToken * (1 + (profitMargin ?? USUAL_MARGIN))).toFixed(9));
}

/** By fit, then price, then how its tasks have ended. One that is no plausible match is left out, however cheap. */
export async function rankPeers(db: Db, texts: readonly string[]): Promise<Ranked[]> {
  const fitOf = (await import("../../peer/match.js")).matcherFor(texts);
  const ranked: Ranked[] = [];
  for (const peer of (await listPeers(db)).reverse().filter(takesTasks)) {
    const fit = fitOf(peer);
    if (!fit) continue;
    const tally = await tallyTasks(db, { role: "requester", peerId: peer.id });
    const count = (statuses: readonly string[]): number =>
      tally.reduce((sum, row) => (statuses.includes(row.status) ? sum + row.count : sum), 0);
    const completed = count(["completed"]);
    ranked.push({ ...fit, peer, price: priceOf(peer), completed, ended: completed + count(FAILED_STATUSES) });
  }
  // With one success and one failure added, a newcomer stands between a good record and a bad one.
  const record = ({ completed, ended }: Ranked): number => (completed + 1) / (ended + 2);
  const cost = ({ price }: Ranked): number => price ?? Number.MAX_VALUE;
  return ranked.sort((a, b) => b.score - a.score || cost(a) - cost(b) || record(b) - record(a));
}

/** A guest needs a capability and its input, so it cannot be given a task in words. */
async function chooseBySkills(unit: UnitOfWork, need: Need, mayTake: (peer: Peer) => boolean): Promise<Choice> {
  const isBound = await boundTo(unit.db, need.customerId);
  const ranked = (await rankPeers(unit.db, need.asking)).filter(
    ({ peer }) => !needsCapability(peer.traits) && mayTake(peer),
  );
  let miss: Problem | null = null;
  for (const why of ranked.filter(({ peer }) => isBound(peer))) {
    const choice = { peer: why.peer, capability: null, why };
    const bar = await obstacle(unit, choice, need);
    if (!bar) return choice;
    miss ??= bar;
  }
  if (miss) throw new NodeError(miss);
  return refuse(problem("no_match"), ranked[0]?.peer, need.customerId);
}

/** `mayTake` leaves some peers out. */
export async function choose(
  unit: UnitOfWork,
  need: Need,
  mayTake: (peer: Peer) => boolean = () => true,
): Promise<Choice> {
  if (need.to === null && need.capability === null) return chooseBySkills(unit, need, mayTake);
  const all = (await candidates(unit, need)).filter(({ peer }) => mayTake(peer));
  if (all.length === 0) fail("capability_unknown", { id: need.capability ?? "" });
  const fitting: { choice: Choice; rank: number[] }[] = [];
  const misses: Problem[] = [];
  for (const choice of all) {
    const miss = await obstacle(unit, choice, need);
    if (miss) misses.push(miss);
    else fitting.push({ choice, rank: all.length > 1 ? await rank(unit, choice.peer, need) : [] });
  }
  const [best] = fitting.sort((a, b) => a.rank.map((each, index) => each - (b.rank[index] ?? 0)).find(Boolean) ?? 0);
  if (best) return best.choice;
  const distance = ({ code }: Problem): number => FAR_MISSES.toReversed().indexOf(code);
  throw new NodeError(misses.reduce((nearest, miss) => (distance(miss) < distance(nearest) ? miss : nearest)));
}
