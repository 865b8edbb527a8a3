import { sha256 } from "../base/text.js";
import type { Card, Peer, Skill, TrustLevel } from "./types.js";

export const TRUST_LEVELS = ["normal", "ask", "blocked"] as const satisfies TrustLevel[];

function onCard({ name, address, url }: Card): Peer["onCard"] {
  return { name, address, url };
}

export function newPeer(card: Card, dialect: string, nowMs: number): Peer {
  const unset = { trustLevel: "normal", allowUnsigned: false, keyHash: null, notes: "" } as const;
  return { ...card, ...unset, dialect, onCard: onCard(card), addedAtMs: nowMs };
}

/** Takes up a peer's new card. What the owner has set stands, unless the card has changed that very thing. */
export function withNewCard(peer: Peer, card: Card, dialect: string): Peer {
  const latest = <Field extends keyof Peer["onCard"]>(field: Field): Card[Field] =>
    card[field] === peer.onCard[field] ? peer[field] : card[field];
  return {
    ...peer,
    ...card,
    dialect,
    onCard: onCard(card),
    name: latest("name"),
    address: latest("address"),
    url: latest("url"),
  };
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

/** Skills as cards and screens give them: the names, and the details of those that have any. */
export function skillFields(skills: Skill[]): { skills: string[]; skillDetails: Record<string, string> } {
  return {
    skills: skills.map(({ name }) => name),
    skillDetails: Object.fromEntries(skills.flatMap(({ name, detail }) => (detail ? [[name, detail]] : []))),
  };
}
