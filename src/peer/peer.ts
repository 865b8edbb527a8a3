import { sha256 } from "../base/text.js";
import type { Card, Peer, TrustLevel } from "./types.js";

export const TRUST_LEVELS = ["normal", "ask", "blocked"] as const satisfies TrustLevel[];

export function newPeer(card: Card, dialect: string, nowMs: number): Peer {
  return { ...card, dialect, trustLevel: "normal", allowUnsigned: false, keyHash: null, notes: "", addedAtMs: nowMs };
}

/** All that is known of someone who wrote to us without a card. */
export function bareCard(id: string, name: string | null, address: string | null): Card {
  return {
    id,
    name: name || id,
    ownerName: "",
    description: "",
    skills: [],
    price: { ratePerKToken: null, profitMargin: null },
    address,
    url: null,
    signingKey: null,
    traits: { deduplicates: false },
  };
}

/** 128 bits of a key's hash, in groups that two people can read to each other. */
export function fingerprint(signingKey: string): string {
  return sha256(signingKey)
    .slice(0, 32)
    .replace(/(.{4})(?=.)/g, "$1-");
}
