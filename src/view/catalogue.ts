// What the providers offer, at what price, and how each has done.

import Big from "big.js";
import { SECOND_MS } from "../base/time.js";
import { fromMicros } from "../billing/amount.js";
import { priceOf } from "../engine/task/choose.js";
import { listPeers } from "../peer/queries.js";
import { type Offer, type Standing, withStandings } from "../peer/standing.js";
import { tariffOf } from "../peer/tariff.js";
import { needsCapability, supports } from "../peer/traits.js";
import type { Peer } from "../peer/types.js";
import type { Db } from "../store/schema.js";
import type { CatalogueEntry, StandingView } from "./shapes/index.js";

function viewStanding({ capability, standing }: Pick<Offer, "capability"> & { standing: Standing }): StandingView {
  const { score, tasks, completed, ratings, stars, tookMs, paidMicros } = standing;
  const [seconds, paid] = [tookMs && tookMs / SECOND_MS, paidMicros && fromMicros(paidMicros)];
  return { capability, score, tasks, completed, ratings, stars, seconds, paid };
}

function offersOf(peer: Peer): (Offer & { peer: Peer })[] {
  const ids = [...peer.capabilities.map(({ id }) => id), ...(needsCapability(peer.traits) ? [] : [null])];
  return ids.map((capability) => ({ peer, peerId: peer.id, capability }));
}

/** Each offer of these peers, with its standing among those of the same capability. */
async function rated(db: Db, peers: Peer[], nowMs: number, customerId?: string) {
  const [offers, all] = [peers.flatMap(offersOf), []] as [
    ReturnType<typeof offersOf>,
    (Offer & { peer: Peer; standing: Standing })[],
  ];
  for (const id of new Set(offers.map(({ capability }) => capability)))
    all.push(
      ...(await withStandings(
        db,
        offers.filter(({ capability }) => capability === id),
        nowMs,
        customerId,
      )),
    );
  return all;
}

/** By peer id: its standing in each kind of work that it has done, beside all who offer the same. */
export async function standingsByPeer(
  db: Db,
  peers: Peer[],
  nowMs: number,
): Promise<(peerId: string) => StandingView[]> {
  const kinds = new Set(peers.flatMap(offersOf).map(({ capability }) => capability));
  const rivals = (await listPeers(db)).filter((peer) => offersOf(peer).some(({ capability }) => kinds.has(capability)));
  const all = await rated(db, rivals, nowMs);
  return (id) => all.filter(({ peerId, standing }) => peerId === id && standing.tasks > 0).map(viewStanding);
}

/** As if no other provider offered the same. */
export async function standingsAlone(db: Db, peer: Peer, nowMs: number): Promise<StandingView[]> {
  return (await rated(db, [peer], nowMs)).filter(({ standing }) => standing.tasks > 0).map(viewStanding);
}

function listPrice(peer: Peer, capability: string | null): CatalogueEntry["price"] {
  if (!supports(peer.traits, "bills")) return tariffOf(peer, capability) ?? { per: "task", amount: 0 };
  const amount = priceOf(peer);
  return amount === null ? null : { per: "ktoken", amount };
}

/** By capability, and the best first. For a customer, the figures are of its own tasks alone. */
export async function viewCatalogue(
  db: Db,
  peers: Peer[],
  nowMs: number,
  customer?: { id: string; markup: number },
): Promise<CatalogueEntry[]> {
  const charged = (amount: number): number =>
    Big(amount)
      .times(Big(customer?.markup ?? 0).plus(1))
      .round(9)
      .toNumber();
  const entries = (await rated(db, peers, nowMs, customer?.id)).map((offer): CatalogueEntry => {
    const [{ peer, capability }, standing] = [offer, viewStanding(offer)];
    const inWords = { name: peer.skills.map(({ name }) => name).join(", "), description: peer.description };
    const [{ name, description }, price] = [
      peer.capabilities.find(({ id }) => id === capability) ?? inWords,
      listPrice(peer, capability),
    ];
    return {
      ...standing,
      paid: standing.paid && charged(standing.paid),
      name,
      description,
      agentId: peer.id,
      agentName: peer.name,
      price: price && { per: price.per, amount: charged(price.amount) },
    };
  });
  return entries.sort((a, b) => (a.capability ?? "~").localeCompare(b.capability ?? "~", "en") || b.score - a.score);
}
