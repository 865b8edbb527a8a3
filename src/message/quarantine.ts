// The lists of messages in quarantine, and which is evicted when one is full.

import { sql } from "kysely";
import type { HeldKind } from "../approval/types.js";
import type { Db } from "../store/schema.js";
import type { MessageRecord } from "./types.js";

/** An address with more places than this is taken to be forged, so its true owner may be the one who comes next. */
const MAX_HONEST_PLACES = 10;

export type WaitingList = HeldKind | "unreadable";

export interface Waiter extends Pick<MessageRecord, "id" | "channel" | "address" | "proof" | "transportId"> {
  sizeBytes: number;
}

export interface Room {
  places: number;
  sizeBytes: number;
}

/** Oldest first. */
export async function listWaiters(db: Db, list: WaitingList): Promise<Waiter[]> {
  const sizeBytes = sql<number>`coalesce(octet_length("text"), 0) + coalesce(octet_length("raw"), 0)`;
  const query = db
    .selectFrom("messages")
    .select(["id", "channel", "address", "proof", "transportId", sizeBytes.as("sizeBytes")])
    .orderBy("seq");
  const asked = db.selectFrom("approvals").select("about").where("status", "=", "open").where("kind", "=", list);
  const rows = list === "unreadable" ? query.where("state", "=", list) : query.where("id", "in", asked);
  return (await rows.execute()) as Waiter[];
}

/** A forger chooses its From line freely. It does not choose a domain's signature, a chat's account or where it calls from. */
export function standingOf({ channel, address, proof }: Omit<Waiter, "id" | "sizeBytes">): string {
  if (proof === "dkim" || proof === "key") return "proven";
  if (channel === "http") return "caller";
  return channel !== "mail" && address !== null ? "proven" : "unproven";
}

/** From the widest group that it belongs to down to the sender itself: its standing, its domain or network, its address. */
function groupsOf(waiter: Waiter): [string, string, string] {
  const standing = standingOf(waiter);
  const sender = (standing === "caller" ? waiter.transportId : waiter.address) ?? "";
  const parts = sender.split(/[@.:]/);
  const domain = standing === "caller" ? parts.slice(0, 3) : parts.slice(-2);
  return [standing, `${standing} ${domain.join(".")}`, `${standing} @${sender}`];
}

/** What each group weighs in all. */
function weigh(waiters: Waiter[], weightOf: (waiter: Waiter) => number): (group: string) => number {
  const weights = new Map<string, number>();
  for (const waiter of waiters)
    for (const group of groupsOf(waiter)) weights.set(group, (weights.get(group) ?? 0) + weightOf(waiter));
  return (group) => weights.get(group) ?? 0;
}

/** The first of those whose weights are greatest, compared from the left. */
function heaviest(waiters: Waiter[], weightsOf: (waiter: Waiter) => number[]): Waiter {
  const outweighs = (ours: number[], theirs: number[]): boolean =>
    (ours.map((weight, index) => weight - (theirs[index] ?? 0)).find((lead) => lead !== 0) ?? 0) > 0;
  return waiters
    .map((waiter) => ({ waiter, weights: weightsOf(waiter) }))
    .reduce((most, each) => (outweighs(each.weights, most.weights) ? each : most)).waiter;
}

/**
 * The older half keeps its places, so no flood displaces who came before it. In the newer half the group with the most
 * places gives way, so no flood keeps out who comes after it. A standing is weighed by that half alone, or a flood that
 * filled the older half would count against all who merely share its standing.
 */
function leaverForPlace(waiters: Waiter[], newer: Waiter[], newcomer: Waiter): Waiter {
  const [placesOf, newerPlacesOf] = [weigh(waiters, () => 1), weigh(newer, () => 1)];
  const weightsOf = (waiter: Waiter): number[] => {
    const [standing, domain, sender] = groupsOf(waiter);
    return [newerPlacesOf(standing), placesOf(domain), placesOf(sender)];
  };
  const leaver = heaviest(newer, weightsOf);
  const [standing, , sender] = groupsOf(newcomer);
  const mayBeForged = standing === "unproven" && placesOf(sender) > MAX_HONEST_PLACES;
  if (groupsOf(leaver)[2] !== sender || mayBeForged) return leaver;
  return standInFor(newcomer, waiters, newer, weightsOf) ?? newcomer;
}

/** A proven sender that has no place yet is not turned away while an unproven message of the newer half could leave. */
function standInFor(
  newcomer: Waiter,
  waiters: Waiter[],
  newer: Waiter[],
  weightsOf: (waiter: Waiter) => number[],
): Waiter | null {
  const [standing, , sender] = groupsOf(newcomer);
  if (standing !== "proven" || weigh(waiters, () => 1)(sender) > 1) return null;
  const unproven = newer.filter((waiter) => waiters.includes(waiter) && standingOf(waiter) !== "proven");
  return unproven.length > 0 ? heaviest(unproven, weightsOf) : null;
}

/** Who must leave to let the newcomer in, or null if it must stay out itself. */
export function leaversFor(waiting: Waiter[], newcomer: Waiter, room: Room): Waiter[] | null {
  const all = [...waiting, newcomer];
  const newer = all.slice(Math.floor(room.places / 2));
  const leavers = all.length > room.places ? [leaverForPlace(all, newer, newcomer)] : [];
  while (!leavers.includes(newcomer)) {
    const rest = all.filter((waiter) => !leavers.includes(waiter));
    if (rest.reduce((sum, { sizeBytes }) => sum + sizeBytes, 0) <= room.sizeBytes) return leavers;
    const bytesOf = weigh(rest, ({ sizeBytes }) => sizeBytes);
    const weightsOf = (waiter: Waiter): number[] => [bytesOf(standingOf(waiter)), waiter.sizeBytes];
    const leaver = heaviest(rest.reverse(), weightsOf);
    leavers.push(leaver === newcomer ? (standInFor(newcomer, rest, newer, weightsOf) ?? newcomer) : leaver);
  }
  return null;
}
