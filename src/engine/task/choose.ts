// Picks the provider of a task, and refuses before anything is sent if there is none that could do it.

import { codeOf, fail, NodeError, type Problem, problem, problemOf } from "../../base/error.js";
import { isObject, type Json } from "../../base/json/json.js";
import { mismatchOf } from "../../base/schema/capability.js";
import { inDigits } from "../../billing/amount.js";
import type { Micros } from "../../billing/types.js";
import type { Note } from "../../feed/types.js";
import { restsUntilMs } from "../../peer/calls.js";
import type { Fit } from "../../peer/match.js";
import { isCallerOnly, takesTasks } from "../../peer/peer.js";
import { listPeers, resolvePeer, resolveProvider } from "../../peer/queries.js";
import { type Standing, withStandings } from "../../peer/standing.js";
import { tariffOf } from "../../peer/tariff.js";
import { needsCapability, supports } from "../../peer/traits.js";
import type { Capability, Peer } from "../../peer/types.js";
import { mailAccount } from "../../settings/queries.js";
import type { Db } from "../../store/schema.js";
import { countTasks } from "../../task/queries.js";
import { boundTo, customerBar } from "../customer/customers.js";
import { fixedPriceOf, mostFor, spendable, whyTooDear } from "../money/hold.js";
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
  /** What its run has yet to pay. A peer whose price for a task is above it goes last. */
  roomMicros?: Micros;
  /** What a task that moves has held already. */
  heldMicros?: Micros;
  /** It goes to a vendor that has yet to be approved. */
  isTrial?: boolean;
}

export interface Choice {
  peer: Peer;
  capability: Capability | null;
  /** Why, if it was chosen among several, or for its skills. */
  why?: Extract<Note, { name: "chosen" | "routed" }>;
}

async function obstacle(unit: UnitOfWork, { peer, capability }: Choice, need: Need): Promise<Problem | null> {
  const { name, id, status } = peer;
  if (peer.trustLevel === "blocked") return problem("peer_blocked", { peer: name, id });
  if (status !== "active" && !need.isTrial) return problem("peer_inactive", { peer: name, status });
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
  if ((fixedPriceOf(peer, need.capability) ?? 0) > (need.roomMicros ?? Number.POSITIVE_INFINITY)) return true;
  const costMicros = mostFor(peer, need.capability, need.budgetMicros ?? 1);
  return costMicros > 0 && costMicros > (await spendable(db, need.customerId, nowMs)) + (need.heldMicros ?? 0);
}

/** A provider whose slots are all but full loses this share of its score, so that equals share the work. */
const LOAD_PENALTY = 0.2;

async function countOpen(db: Db, peerId: string): Promise<number> {
  return (await countTasks(db, { peerId, slot: "taken" })) + (await countTasks(db, { peerId, slot: "wanted" }));
}

/**
 * Lower is better: one that the funds cover, that is not resting and has not had its try; then a free slot, or else the
 * shortest queue for its size; then a newcomer whose turn it is; then the standing; then HTTP before mail.
 */
async function rank(
  unit: UnitOfWork,
  peer: Peer,
  standing: Standing,
  need: Need,
): Promise<{ order: number[]; isTurn: boolean }> {
  const [{ id: peerId, url, sla }, { tried = [] }] = [peer, need];
  const open = await countOpen(unit.db, peerId);
  const isUnreachable = url === null && !(await mailAccount.read(unit.db));
  const load = open / (sla.maxConcurrentTasks ?? open + 1);
  const isResting = (await restsUntilMs(unit.db, peerId)) > unit.nowMs;
  const isOut = isUnreachable || (await isUnaffordable(unit, peer, need));
  const [isTurn, merit] = [standing.isDue && open === 0, standing.score * (1 - LOAD_PENALTY * Math.min(load, 1))];
  const fitness = [Number(isOut), Number(isResting), tried.lastIndexOf(peerId), load < 1 ? 0 : load];
  return { order: [...fitness, Number(!isTurn), -merit, Number(url === null)], isTurn };
}

function reasonsOf(peer: Peer, { completed, tasks: ended, score, stars }: Standing, isTurn: boolean) {
  return {
    peer: peer.name,
    completed,
    ended,
    score,
    rating: stars === null ? "-" : String(stars),
    turn: Number(isTurn),
  };
}

/** No bound peer fits. The owner hears of another that would, and the customer's token only of the miss. */
function refuse(miss: Problem, other: Peer | undefined, customer: string | null): never {
  if (!other || customer === null) throw new NodeError(miss);
  throw new NodeError({ ...problem("peer_not_bound", { peer: other.name, id: other.id, customer }), toCustomer: miss });
}

/** The peer that a word means in a customer's work. Those that are not bound to it have no say in that. */
export function namedPeer({ db }: UnitOfWork, word: string, customerId: string | null): Promise<Peer> {
  return boundTo(db, customerId)
    .then((isBound) => resolveProvider(db, word, isBound))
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

/** Being half as dear as another is worth a fifth more standing, and no price takes away more than half. */
const PRICE_WEIGHT = 0.25;
const LEAST_PRICE_FACTOR = 0.5;
/** A newcomer gets no turn at more than this many times the price of another that fits as well. */
const MOST_FOR_A_TURN = 2;

export interface Ranked extends Fit {
  peer: Peer;
  /** For 1,000 tokens, with the margin. Null if the card gives no rate. */
  price: number | null;
  standing: Standing;
  why: Extract<Note, { name: "chosen" }>;
}

/** For 1,000 tokens of a task in words, with the margin. */
export function priceOf(peer: Peer): number | null {
  const [{ ratePerKToken, profitMargin }, tariff] = [peer.price, tariffOf(peer, null)];
  if (tariff) return tariff.per === "ktoken" ? tariff.amount : null;
  if (!supports(peer.traits, "bills")) return 0;
  return ratePerKToken === null ? null : Number((ratePerKToken * (1 + (profitMargin ?? USUAL_MARGIN))).toFixed(9));
}

/** By fit, then a newcomer's turn, then standing for its price. One that is no plausible match is left out, however cheap. */
export async function rankPeers(db: Db, texts: readonly string[], nowMs: number): Promise<Ranked[]> {
  const fitOf = (await import("../../peer/match.js")).matcherFor(texts);
  const offers = (await listPeers(db))
    .reverse()
    .filter(takesTasks)
    .flatMap((peer) => {
      const fit = fitOf(peer);
      const capability = needsCapability(peer.traits) ? (fit?.skills[0] ?? null) : null;
      return fit ? [{ ...fit, peer, peerId: peer.id, capability, price: priceOf(peer) }] : [];
    });
  const ranked: Ranked[] = [];
  for (const each of await withStandings(db, offers, nowMs)) {
    const { peer, standing, skills, price } = each;
    const rivals = offers.filter(({ score }) => score === each.score);
    const isDear = rivals.some((rival) => (price ?? Infinity) > MOST_FOR_A_TURN * (rival.price ?? Infinity));
    const isTurn = standing.isDue && !isDear && (await countOpen(db, peer.id)) === 0;
    const asked = { skills: skills.join(", "), price: price === null ? "?" : inDigits(price) };
    ranked.push({ ...each, why: { name: "chosen", ...asked, ...reasonsOf(peer, standing, isTurn) } });
  }
  const cost = ({ price }: Ranked): number => price ?? Number.MAX_VALUE;
  const worth = (each: Ranked): number => {
    const cheapest = Math.min(...ranked.filter(({ score }) => score === each.score).map(cost));
    const share = cost(each) === cheapest ? 1 : cheapest / cost(each);
    return each.standing.score * Math.max(share ** PRICE_WEIGHT, LEAST_PRICE_FACTOR);
  };
  const turn = ({ why }: Ranked): number => why.turn ?? 0;
  return ranked.toSorted((a, b) => b.score - a.score || turn(b) - turn(a) || worth(b) - worth(a) || cost(a) - cost(b));
}

/** A guest needs a capability and its input, so it cannot be given a task in words. */
async function chooseBySkills(unit: UnitOfWork, need: Need, mayTake: (peer: Peer) => boolean): Promise<Choice> {
  const isBound = await boundTo(unit.db, need.customerId);
  const ranked = (await rankPeers(unit.db, need.asking, unit.nowMs)).filter(
    ({ peer }) => !needsCapability(peer.traits) && mayTake(peer),
  );
  let miss: Problem | null = null;
  for (const { peer, why } of ranked.filter((each) => isBound(each.peer))) {
    const choice = { peer, capability: null, why };
    const bar = await obstacle(unit, choice, need);
    if (!bar) return choice;
    miss ??= bar;
  }
  if (miss) throw new NodeError(miss);
  return refuse(problem("no_match"), ranked[0]?.peer, need.customerId);
}

async function bestOf(unit: UnitOfWork, choices: Choice[], need: Need): Promise<Choice | undefined> {
  const offers = choices.map((choice) => ({ choice, peerId: choice.peer.id, capability: need.capability }));
  const ranked: { choice: Choice; order: number[] }[] = [];
  for (const { choice, standing } of await withStandings(unit.db, offers, unit.nowMs)) {
    const { order, isTurn } = await rank(unit, choice.peer, standing, need);
    ranked.push({ choice: { ...choice, why: { name: "routed", ...reasonsOf(choice.peer, standing, isTurn) } }, order });
  }
  return ranked.sort((a, b) => a.order.map((each, index) => each - (b.order[index] ?? 0)).find(Boolean) ?? 0)[0]
    ?.choice;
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
  const [fitting, misses]: [Choice[], Problem[]] = [[], []];
  for (const choice of all) {
    const miss = await obstacle(unit, choice, need);
    if (miss) misses.push(miss);
    else fitting.push(choice);
  }
  const best = fitting.length > 1 ? await bestOf(unit, fitting, need) : fitting[0];
  if (best) return best;
  const distance = ({ code }: Problem): number => FAR_MISSES.toReversed().indexOf(code);
  throw new NodeError(misses.reduce((nearest, miss) => (distance(miss) < distance(nearest) ? miss : nearest)));
}
