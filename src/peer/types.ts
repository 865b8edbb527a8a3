import type { PinnedPrice } from "../billing/types.js";

export interface Skill {
  name: string;
  detail: string | null;
}

/** What a peer's software does. The rules read these, and never ask which dialect it speaks. */
export interface Traits {
  /** It recognises a repeated message, so repeating one is safe. */
  deduplicates: boolean;
}

/** What an agent says about itself. */
export interface Card {
  id: string;
  name: string;
  ownerName: string;
  description: string;
  skills: Skill[];
  price: PinnedPrice;
  address: string | null;
  /** Where it takes messages by HTTP. */
  url: string | null;
  /** Its Ed25519 public key, in base64url. */
  signingKey: string | null;
  traits: Traits;
}

export type TrustLevel = "normal" | "ask" | "blocked";

export interface Peer extends Card {
  dialect: string;
  /** What its latest card said, of the things that the owner can set too. */
  onCard: Pick<Card, "name" | "address" | "url">;
  trustLevel: TrustLevel;
  allowUnsigned: boolean;
  /** The SHA-256 of the HTTP key that we issued to it. */
  keyHash: string | null;
  notes: string;
  addedAtMs: number;
}
