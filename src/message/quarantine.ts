// The lists of messages in quarantine, and which is evicted when one is full.

import { sql } from "kysely";
import type { QuarantineKind } from "../approval/types.js";
import type { Db } from "../store/schema.js";
import type { MessageRecord } from "./types.js";

/** An address with more places than this is taken to be forged, so its true owner may be the one who comes next. */
const MAX_HONEST_PLACES = 10;

export type QuarantineList = QuarantineKind | "unreadable";

export interface Quarantined extends Pick<MessageRecord, "id" | "channel" | "address" | "proof" | "transportId"> {
  sizeBytes: number;
}

export interface Room {
  places: number;
  sizeBytes: number;
}

/** Oldest first. */
export async function listQuarantined(db: Db, list: QuarantineList): Promise<Quarantined[]> {
  const sizeBytes = sql<number>`coalesce(octet_length("text"), 0) + coalesce(octet_length("raw"), 0)`;
  const query = db
    .selectFrom("messages")
    .select(["id", "channel", "address", "proof", "transportId", sizeBytes.as("sizeBytes")])
    .orderBy("seq");
  const asked = db.selectFrom("approvals").select("about").where("status", "=", "open").where("kind", "=", list);
  const rows = list === "unreadable" ? query.where("state", "=", list) : query.where("id", "in", asked);
  return (await rows.execute()) as Quarantined[];
}

/** A forger chooses its From line freely. It does not choose a domain's signature, a chat's account or where it calls from. */
export function standingOf({ channel, address, proof }: Omit<Quarantined, "id" | "sizeBytes">): string {
  if (proof === "dkim" || proof === "key") return "proven";
  if (channel === "http") return "caller";
  return channel !== "mail" && address !== null ? "proven" : "unproven";
}

/** From the widest group that it belongs to down to the sender itself: its standing, its domain or network, its address. */
function groupsOf(entry: Quarantined): [string, string, string] {
  const standing = standingOf(entry);
  const sender = (standing === "caller" ? entry.transportId : entry.address) ?? "";
  const parts = sender.split(/[@.:]/);
  const domain = standing === "caller" ? parts.slice(0, 3) : parts.slice(-2);
  return [standing, `${standing} ${domain.join(".")}`, `${standing} @${sender}`];
}

/** What each group weighs in all. */
function weigh(entries: Quarantined[], weightOf: (entry: Quarantined) => number): (group: string) => number {
  const weights = new Map<string, number>();
  for (const entry of entries)
    for (const group of groupsOf(entry)) weights.set(group, (weights.get(group) ?? 0) + weightOf(entry));
  return (group) => weights.get(group) ?? 0;
}

/** The first of those whose weights are greatest, compared from the left. */
function heaviest(entries: Quarantined[], weightsOf: (entry: Quarantined) => number[]): Quarantined {
  const outweighs = (ours: number[], theirs: number[]): boolean =>
    (ours.map((weight, index) => weight - (theirs[index] ?? 0)).find((lead) => lead !== 0) ?? 0) > 0;
  return entries
    .map((entry) => ({ entry, weights: weightsOf(entry) }))
    .reduce((most, each) => (outweighs(each.weights, most.weights) ? each : most)).entry;
}

/**
 * The older half keeps its places, so no flood evicts who came before it. In the newer half the group with the most
 * places gives way, so no flood keeps out who comes after it. A standing is weighed by that half alone, or a flood that
 * filled the older half would count against all who merely share its standing.
 */
function evictionForPlace(entries: Quarantined[], newer: Quarantined[], newcomer: Quarantined): Quarantined {
  const [placesOf, newerPlacesOf] = [weigh(entries, () => 1), weigh(newer, () => 1)];
  const weightsOf = (entry: Quarantined): number[] => {
    const [standing, domain, sender] = groupsOf(entry);
    return [newerPlacesOf(standing), placesOf(domain), placesOf(sender)];
  };
  const victim = heaviest(newer, weightsOf);
  const [standing, , sender] = groupsOf(newcomer);
  const mayBeForged = standing === "unproven" && placesOf(sender) > MAX_HONEST_PLACES;
  if (groupsOf(victim)[2] !== sender || mayBeForged) return victim;
  return standInFor(newcomer, entries, newer, weightsOf) ?? newcomer;
}

/** A proven sender that has no place yet is not turned away while an unproven message of the newer half could leave. */
function standInFor(
  newcomer: Quarantined,
  entries: Quarantined[],
  newer: Quarantined[],
  weightsOf: (entry: Quarantined) => number[],
): Quarantined | null {
  const [standing, , sender] = groupsOf(newcomer);
  if (standing !== "proven" || weigh(entries, () => 1)(sender) > 1) return null;
  const unproven = newer.filter((entry) => entries.includes(entry) && standingOf(entry) !== "proven");
  return unproven.length > 0 ? heaviest(unproven, weightsOf) : null;
}

/** Who must be evicted to let the newcomer in, or null if it must stay out itself. */
export function evictionsFor(waiting: Quarantined[], newcomer: Quarantined, room: Room): Quarantined[] | null {
  const all = [...waiting, newcomer];
  const newer = all.slice(Math.floor(room.places / 2));
  const evicted = all.length > room.places ? [evictionForPlace(all, newer, newcomer)] : [];
  while (!evicted.includes(newcomer)) {
    const rest = all.filter((entry) => !evicted.includes(entry));
    if (rest.reduce((sum, { sizeBytes }) => sum + sizeBytes, 0) <= room.sizeBytes) return evicted;
    const bytesOf = weigh(rest, ({ sizeBytes }) => sizeBytes);
    const weightsOf = (entry: Quarantined): number[] => [bytesOf(standingOf(entry)), entry.sizeBytes];
    const victim = heaviest(rest.reverse(), weightsOf);
    evicted.push(victim === newcomer ? (standInFor(newcomer, rest, newer, weightsOf) ?? newcomer) : victim);
  }
  return null;
}
