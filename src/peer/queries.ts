import { codeOf, fail } from "../base/error.js";
import { cached, clearCache } from "../store/connection.js";
import { prepared } from "../store/prepared.js";
import type { Db } from "../store/schema.js";
import { mailsFrom } from "./reach.js";
import { fromFlags, toFlags } from "./traits.js";
import type { Peer, Vendor } from "./types.js";

function parsePeer(record: string): Peer {
  const stored = JSON.parse(record);
  return { ...stored, traits: fromFlags(stored.traits) };
}

export async function savePeer(tx: Db, peer: Peer): Promise<void> {
  const record = JSON.stringify({ ...peer, traits: toFlags(peer.traits) });
  const row = { keyHash: peer.keyHash, addedAtMs: peer.addedAtMs, record };
  await tx
    .insertInto("peers")
    .values({ id: peer.id, ...row })
    .onConflict((conflict) => conflict.column("id").doUpdateSet(row))
    .execute();
  clearCache(tx);
}

export async function deletePeer(tx: Db, id: string): Promise<void> {
  await tx.deleteFrom("peers").where("id", "=", id).execute();
  clearCache(tx);
}

const select = prepared((db, key: { id?: string; keyHash?: string }) =>
  db
    .selectFrom("peers")
    .select("record")
    .where((row) => row.and(key)),
);

export async function findPeer(db: Db, by: "id" | "keyHash", value: string | null): Promise<Peer | null> {
  if (value === null) return null;
  const load = async (): Promise<string | undefined> =>
    (await select(db, by === "id" ? { id: value } : { keyHash: value }))[0]?.record;
  return cached(db, `peer ${by} ${value}`, load, parsePeer);
}

export async function listPeers(db: Db): Promise<Peer[]> {
  const rows = await db.selectFrom("peers").select("record").orderBy("addedAtMs", "desc").orderBy("id").execute();
  return rows.map(({ record }) => parsePeer(record));
}

/** Several agents may share a mailbox. */
export async function findPeersAt(db: Db, from: string | null): Promise<Peer[]> {
  return from === null ? [] : (await listPeers(db)).filter((peer) => mailsFrom(peer, from));
}

/**
 * The peer that the owner means by an id, a name or an address. A peer chooses its own id and name, and could choose
 * another's, so any word that fits two is refused. Only a UUID, which nobody types as a name, and `@ID` are taken as
 * ids outright. `counts` says which peers there are to choose from.
 */
export async function resolvePeer(db: Db, word: string, counts: (peer: Peer) => boolean = () => true): Promise<Peer> {
  const isId = word.startsWith("@");
  const byId = isId || /^[0-9a-f-]{36}$/i.test(word) ? await findPeer(db, "id", isId ? word.slice(1) : word) : null;
  if (byId && counts(byId)) return byId;
  if (isId) fail("peer_unknown", { peer: word });
  const folded = word.trim().toLowerCase();
  const fits = (peer: Peer): boolean =>
    peer.id === word || peer.address === folded || peer.name.toLowerCase() === folded;
  const matches = (await listPeers(db)).filter(fits).filter(counts);
  if (matches.length > 1) fail("peer_ambiguous", { peer: word, ids: matches.map((peer) => peer.id).join(", ") });
  return matches[0] ?? fail("peer_unknown", { peer: word });
}

/** For work. Until it is approved, a vendor must not take a name away from a peer that the owner has chosen. */
export function resolveProvider(db: Db, word: string, counts: (peer: Peer) => boolean = () => true): Promise<Peer> {
  const isChosen = (peer: Peer): boolean => counts(peer) && (peer.vendor?.admission ?? "approved") === "approved";
  return resolvePeer(db, word, isChosen).catch((error: unknown) =>
    codeOf(error) === "peer_unknown" ? resolvePeer(db, word, counts) : Promise.reject(error),
  );
}

export type VendorPeer = Peer & { vendor: Vendor };

export const isVendor = (peer: Peer | null): peer is VendorPeer => peer?.vendor !== undefined;

export async function resolveVendor(db: Db, word: string): Promise<VendorPeer> {
  return (await resolvePeer(db, word, isVendor)) as VendorPeer;
}

/** For a filter. `@ID` also names a peer that has been removed, whose tasks and payments stay. */
export async function peerIdOf(
  db: Db,
  word: string | undefined,
  counts?: (peer: Peer) => boolean,
): Promise<string | undefined> {
  if (word === undefined) return undefined;
  return word.startsWith("@") ? word.slice(1) : (await resolvePeer(db, word, counts)).id;
}
