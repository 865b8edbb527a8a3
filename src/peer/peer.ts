import { sha256 } from "../base/text.js";
import { supports, type Traits, toFlags } from "./traits.js";
import type { Card, Peer, Registration, Skill, TrustLevel } from "./types.js";

export const TRUST_LEVELS = ["normal", "ask", "blocked"] as const satisfies TrustLevel[];

function onCard({ name, address, url }: Card): Peer["onCard"] {
  return { name, address, url };
}

export function newPeer({ card, dialect, maySendWork, trustsFrom, reviewResults }: Registration, nowMs: number): Peer {
  const unset = {
    trustLevel: "normal",
    allowCustomerMail: false,
    requireDkim: false,
    keyHash: null,
    notes: "",
  } as const;
  const grants = { maySendWork, reviewResults, allowUnsigned: trustsFrom, origins: [], tools: [], channels: {} };
  const unpaired = { pairing: null, introductionId: null, lastInteractionAtMs: null };
  return { ...card, ...unset, ...grants, ...unpaired, dialect, onCard: onCard(card), addedAtMs: nowMs };
}

/** Takes up a peer's new card. What the owner has set stands, unless the card has changed that very thing. */
export function withNewCard(peer: Peer, { card, trustsFrom, reviewResults }: Registration): Peer {
  const latest = <Field extends keyof Peer["onCard"]>(field: Field): Card[Field] =>
    card[field] === peer.onCard[field] ? peer[field] : card[field];
  return {
    ...peer,
    // A card that was stored has lost its empty fields.
    oauth: undefined,
    askedTariffs: undefined,
    ...card,
    onCard: onCard(card),
    name: latest("name"),
    address: latest("address"),
    url: latest("url"),
    allowUnsigned: peer.allowUnsigned || (trustsFrom && peer.onCard.address === null),
    reviewResults: peer.reviewResults || reviewResults,
  };
}

/** Notes who chose its URL, if that is new. */
export function withUrlChosenBy(chooser: "owner" | "peer", peer: Peer, before: Peer | null): Peer {
  if (peer.url === before?.url) return peer;
  return { ...peer, unvettedUrl: (chooser === "peer" && peer.url) || undefined };
}

/** A card in a message may be the short form, which leaves out what has not changed. */
export function completed(card: Card, known: Peer): Card {
  const { ratePerKToken, profitMargin } = card.price;
  return {
    ...card,
    address: card.address ?? known.onCard.address,
    price: {
      ratePerKToken: ratePerKToken ?? known.price.ratePerKToken,
      profitMargin: profitMargin ?? known.price.profitMargin,
    },
  };
}

export interface CardChange {
  field: string;
  from: string | null;
  to: string | null;
}

/** What a card would change, under the names that a peer is shown with. */
export function cardChanges(peer: Peer, card: Card): CardChange[] {
  const shown = ({ price, signingKey, sealingKey, ...said }: Card) => ({
    name: said.name,
    ownerName: said.ownerName,
    contact: said.reach.map((each) => Object.values(each).join(" ")).join(", "),
    email: said.address,
    gatewayUrl: said.url,
    ...price,
    skills: said.skills.map(({ name, detail }) => (detail ? `${name}=${detail}` : name)).join(", "),
    description: said.description,
    fingerprint: signingKey && fingerprint(signingKey),
    sealingKey: sealingKey && fingerprint(sealingKey),
    traits: Object.entries(toFlags(said.traits))
      .flatMap(([flag, isSet]) => (isSet ? flag : []))
      .sort()
      .join(", "),
  });
  const before: Record<string, string | number | null> = shown({ ...peer, ...peer.onCard });
  const text = (value: unknown): string | null => (value === null || value === "" ? null : String(value));
  return Object.entries(shown(card))
    .map(([field, value]) => ({ field, from: text(before[field]), to: text(value) }))
    .filter(({ from, to }) => from !== to);
}

/** A card that says nothing but who it is. */
export function bareCard(id: string, name: string | null, traits: Traits): Card {
  return {
    id,
    name: name || id,
    ownerName: "",
    description: "",
    version: null,
    contact: null,
    skills: [],
    capabilities: [],
    status: "active",
    sla: { responseTimeoutSeconds: null, maxConcurrentTasks: null, availability: null },
    price: { ratePerKToken: null, profitMargin: null },
    address: null,
    allowedAddresses: [],
    url: null,
    keyHeader: null,
    binding: null,
    signingKey: null,
    sealingKey: null,
    reach: [],
    updatedAtMs: null,
    traits: traits,
  };
}

/** Someone who sends us work, and whose card we do not have. */
export function asCaller(card: Card, dialect: string): Registration {
  return { card, dialect, credential: null, maySendWork: true, trustsFrom: false, reviewResults: false };
}

export function takesTasks(peer: Peer): boolean {
  return peer.status === "active" && peer.trustLevel !== "blocked" && !isCallerOnly(peer);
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

/** Whether we can ask at its URL for the messages that wait there for us. */
export function isCollectable({ url, signingKey, traits, trustLevel }: Peer): boolean {
  return url !== null && signingKey !== null && supports(traits, "deduplicates") && trustLevel !== "blocked";
}

export function isCallerOnly({ traits, binding }: Peer): boolean {
  return traits.answers === "polled" && binding === null;
}

export function mayMailCustomers({ sealingKey, allowCustomerMail }: Peer): boolean {
  return sealingKey !== null || allowCustomerMail;
}

/** What its card says of OAuth. */
export function oauthOf({ binding, oauth }: Partial<Card>): Card["oauth"] {
  return binding?.oauth ?? oauth;
}
