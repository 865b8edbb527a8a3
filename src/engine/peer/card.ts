// Our own card, and seeing to it that each friend has the latest.

import assert from "node:assert";
import { explain, problem } from "../../base/error.js";
import { version } from "../../base/paths.js";
import { sha256 } from "../../base/text.js";
import { handOver, inviteProof, type Keys, MAX_SUCCESSION } from "../../peer/keys.js";
import { fingerprint } from "../../peer/peer.js";
import { listPeers, savePeer } from "../../peer/queries.js";
import { FEATURES, supports } from "../../peer/traits.js";
import type { Invite, OwnCard, Peer } from "../../peer/types.js";
import {
  cardEdition,
  identity,
  mailAccount,
  readCapabilities,
  readIdentity,
  readRelays,
  readRunners,
  readSettings,
} from "../../settings/queries.js";
import type { ChosenRunner, ForwardConfig } from "../../settings/types.js";
import type { Db } from "../../store/schema.js";
import { enqueue } from "../outbound/outbox.js";
import type { UnitOfWork } from "../unit.js";

/** It stands in the description, which every protocol's card has and every program shows, and in both languages. */
function forwardingNote({ peerName: peer, capability }: ForwardConfig & ChosenRunner): string[] {
  const note =
    capability === null ? problem("card_forwards", { peer }) : problem("card_forwards_some", { peer, capability });
  return (["en", "zh"] as const).map((lang) => explain(note, lang).message);
}

export async function ownCard(db: Db): Promise<OwnCard> {
  const { agentId: id, signingKey, sealingKey, createdAtMs } = await readIdentity(db);
  const settings = await readSettings(db);
  const { name, ownerName, description, skills, ratePerKToken, profitMargin, url } = settings;
  const { responseTimeoutSeconds, maxConcurrentTasks } = settings;
  const forwarding = (await readRunners(db)).flatMap((runner) =>
    runner.kind === "forward" ? forwardingNote(runner) : [],
  );
  return {
    id,
    name,
    ownerName,
    description: [description, ...forwarding].filter(Boolean).join(" "),
    version: version(),
    skills,
    capabilities: await readCapabilities(db),
    sla: { responseTimeoutSeconds, maxConcurrentTasks, availability: "best-effort" },
    price: { ratePerKToken, profitMargin },
    address: (await mailAccount.read(db))?.address ?? null,
    reach: (await readRelays(db)).flatMap(({ channel, address, chat }) => (chat ? [{ channel, address, chat }] : [])),
    url,
    signingKey,
    sealingKey,
    createdAtMs,
    updatedAtMs: (await cardEdition.read(db))?.updatedAtMs ?? null,
  };
}

/** For a peer whose only message with a card in it is the friend request. We cannot know its owner's language. */
function noteOfChange(): string {
  return (["zh", "en"] as const).map((lang) => explain(problem("card_has_changed"), lang).message).join(" ");
}

/** Sends a peer our card, in place of any that it has yet to acknowledge. Gives the peer as it is then stored. */
export async function introduce(unit: UnitOfWork, peer: Peer, given?: string): Promise<Peer> {
  const card = await ownCard(unit.db);
  const isFriend = peer.pairing === "done" || peer.pairing === null;
  const type = isFriend && supports(peer.traits, "followsCards") ? "card" : "befriend";
  const note = given ?? (isFriend && type === "befriend" ? noteOfChange() : undefined);
  const kept = peer.pairing === "invited" ? await unit.vault.read(unit.db, `invite:${peer.id}`) : null;
  const ours = JSON.parse(kept ?? "null") as Invite | null;
  const invite = ours ? { id: ours.id, proof: inviteProof(ours.secret, card.id, card.signingKey ?? "") } : undefined;
  const told = { ...peer, introductionId: await enqueue(unit, peer.id, null, { type, card, note, invite }) };
  await savePeer(unit.db, told);
  return told;
}

export function hearsOfCards({ traits, trustLevel }: Peer): boolean {
  return traits.answers === "mailed" && trustLevel !== "blocked";
}

/** Call it after anything that may have changed the card. If that has changed, it gets a new date and friends are told. */
export async function publishCard(unit: UnitOfWork): Promise<void> {
  const { version: _version, capabilities: _offers, sla: _sla, updatedAtMs, ...shared } = await ownCard(unit.db);
  const digest = sha256(JSON.stringify(shared));
  const hasChanged = digest !== (await cardEdition.read(unit.db))?.digest;
  if (!hasChanged && !(await hasNewFeatures(unit.db))) return;
  const edition = { digest, features: FEATURES.length, updatedAtMs: Math.max(unit.nowMs, (updatedAtMs ?? 0) + 1) };
  await cardEdition.write(unit.db, edition);
  // New features alone are no news to a peer that has none, whose owner would have to accept the card by hand.
  const cares = (peer: Peer): boolean => hasChanged || supports(peer.traits, "followsCards");
  for (const peer of await listPeers(unit.db)) if (hearsOfCards(peer) && cares(peer)) await introduce(unit, peer);
}

/** Whether this version can do more than the card that friends were last sent says. */
export async function hasNewFeatures(db: Db): Promise<boolean> {
  return (await cardEdition.read(db))?.features !== FEATURES.length;
}

/** The old sealing keys stay, for what is on its way. The old signing key hands over, and is then forgotten. */
export async function rotateKeys(unit: UnitOfWork, { signing, sealing }: Keys): Promise<void> {
  const { db, vault } = unit;
  const now = await readIdentity(db);
  const [privateKey, sealingKeys] = [await vault.read(db, "signingKey"), await vault.read(db, "sealingKeys")];
  assert(privateKey && sealingKeys, "a node has both keys");
  const link = handOver(now.agentId, { publicKey: now.signingKey, privateKey }, signing.publicKey);
  await vault.write(db, "signingKey", signing.privateKey);
  await vault.write(db, "sealingKeys", JSON.stringify([sealing.privateKey, ...JSON.parse(sealingKeys)]));
  const succession = [...now.succession, link].slice(-MAX_SUCCESSION);
  await identity.write(db, { ...now, signingKey: signing.publicKey, sealingKey: sealing.publicKey, succession });
  await unit.audit("keys_rotated", {
    details: { from: fingerprint(now.signingKey), to: fingerprint(signing.publicKey) },
  });
  await publishCard(unit);
}
