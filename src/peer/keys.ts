// A node's keys, how one signing key hands over to the next, and how a newcomer shows that it has an invite.

import { createHmac, createPrivateKey, createPublicKey, generateKeyPairSync, sign, verify } from "node:crypto";
import type { Succession } from "./types.js";

/** A peer that has missed more changes of key than this needs the new card by hand. */
export const MAX_SUCCESSION = 20;

export interface KeyPair {
  /** In base64url. */
  publicKey: string;
  /** A JWK, as JSON text. */
  privateKey: string;
}

export interface Keys {
  signing: KeyPair;
  sealing: KeyPair;
}

export function newKeys(): Keys {
  const pairOf = ({ privateKey }: ReturnType<typeof generateKeyPairSync>): KeyPair => {
    const jwk = privateKey.export({ format: "jwk" });
    return { publicKey: String(jwk.x), privateKey: JSON.stringify(jwk) };
  };
  return { signing: pairOf(generateKeyPairSync("ed25519")), sealing: pairOf(generateKeyPairSync("x25519")) };
}

/** Its spaces keep it from ever being the input of a JWS. */
function statement(agentId: string, from: string, to: string): Buffer {
  return Buffer.from(`agent-network/v1 succession ${agentId} ${from} ${to}`);
}

export function handOver(agentId: string, old: KeyPair, to: string): Succession {
  const key = createPrivateKey({ key: JSON.parse(old.privateKey), format: "jwk" });
  return { from: old.publicKey, to, sig: sign(null, statement(agentId, old.publicKey, to), key).toString("base64url") };
}

function isSound(agentId: string, { from, to, sig }: Succession): boolean {
  try {
    const key = createPublicKey({ key: { kty: "OKP", crv: "Ed25519", x: from }, format: "jwk" });
    return verify(null, statement(agentId, from, to), key, Buffer.from(sig, "base64url"));
  } catch {
    return false;
  }
}

/** The key that a chain leads to from the pinned one. That is the pinned one itself if no sound link starts there. */
export function latestKey(agentId: string, pinned: string, chain: readonly Succession[] = []): string {
  return chain.reduce((key, link) => (link.from === key && isSound(agentId, link) ? link.to : key), pinned);
}

/** Whether two keys are the same agent's: one and the same, or linked by its succession. */
export function areLinked(agentId: string, one: string, other: string, chain?: readonly Succession[]): boolean {
  return latestKey(agentId, one, chain) === latestKey(agentId, other, chain);
}

/** It is good for one id and one key alone, so it need not be kept secret. */
export function inviteProof(secret: string, agentId: string, signingKey: string): string {
  return createHmac("sha256", secret).update(`agent-network/v1 invite ${agentId} ${signingKey}`).digest("base64url");
}
