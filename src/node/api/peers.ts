import { randomBytes } from "node:crypto";
import { fail } from "../../base/error.js";
import { type JsonObject, parseJson } from "../../base/json.js";
import { checkMailAddress, isHttpUrl } from "../../base/names.js";
import { sha256 } from "../../base/text.js";
import { iso } from "../../base/time.js";
import { type AddOptions, addPeer, changePeer, type PeerChanges, removePeer } from "../../engine/peers.js";
import { fingerprint, skillFields, TRUST_LEVELS } from "../../peer/peer.js";
import { listPeers, resolvePeer } from "../../peer/queries.js";
import type { Peer, Traits, TrustLevel } from "../../peer/types.js";
import { readSettings } from "../../settings/queries.js";
import { headerSecret, type Limited, limitOf, notBlank, oneOf } from "../arguments.js";
import type { Context } from "../context.js";
import { loadDialect } from "../wiring.js";

export interface PeerView {
  agentId: string;
  name: string;
  ownerName: string;
  description: string;
  skills: string[];
  skillDetails: Record<string, string>;
  ratePerKToken: number | null;
  profitMargin: number | null;
  email: string | null;
  gatewayUrl: string | null;
  /** Of its pinned key. Null if its card has none. */
  fingerprint: string | null;
  dialect: string;
  traits: Traits;
  trustLevel: TrustLevel;
  allowUnsigned: boolean;
  notes: string;
  addedAt: string;
}

/** An empty `email`, `gatewayUrl` or `credential` removes it. */
export interface PeerSettings {
  name?: string;
  email?: string;
  gatewayUrl?: string;
  trustLevel?: TrustLevel;
  allowUnsigned?: boolean;
  notes?: string;
  /** The key that this peer issued to us, sent as a bearer token. */
  credential?: string;
}

function viewPeer(peer: Peer): PeerView {
  const { name, ownerName, description, skills, dialect, traits, trustLevel, allowUnsigned, notes } = peer;
  return {
    agentId: peer.id,
    name,
    ownerName,
    description,
    ...skillFields(skills),
    ...peer.price,
    email: peer.address,
    gatewayUrl: peer.url,
    fingerprint: peer.signingKey && fingerprint(peer.signingKey),
    dialect,
    traits,
    trustLevel,
    allowUnsigned,
    notes,
    addedAt: iso(peer.addedAtMs),
  };
}

function changesOf({ name, email, gatewayUrl, trustLevel, allowUnsigned, notes }: PeerSettings): PeerChanges {
  if (gatewayUrl && !isHttpUrl(gatewayUrl)) fail("url_invalid");
  return {
    ...(name !== undefined && { name: notBlank("name", name).trim() }),
    ...(email !== undefined && { address: email ? checkMailAddress(email) : null }),
    ...(gatewayUrl !== undefined && { url: gatewayUrl || null }),
    ...(trustLevel !== undefined && { trustLevel: oneOf("trustLevel", trustLevel, TRUST_LEVELS) }),
    ...(allowUnsigned !== undefined && { allowUnsigned }),
    ...(notes !== undefined && { notes }),
  };
}

/** A peer is named by its id, its name or its address. */
export class Peers {
  readonly #context: Context;

  /** @internal */
  constructor(context: Context) {
    this.#context = context;
  }

  /** Adds the peer on a card, or updates it, and judges its waiting messages again. */
  async add(card: string | JsonObject, options: AddOptions = {}): Promise<PeerView> {
    const { store, engine } = this.#context;
    const document = parseJson(typeof card === "string" ? card : JSON.stringify(card), await store.read(readSettings));
    const dialect = await loadDialect();
    return viewPeer(await engine.run(addPeer, dialect.readCard(document), dialect.name, options));
  }

  async list(options: Limited = {}): Promise<PeerView[]> {
    return (await this.#context.store.read(listPeers)).slice(0, limitOf(options)).map(viewPeer);
  }

  async show(peer: string): Promise<PeerView> {
    return viewPeer(await this.#context.store.read((db) => resolvePeer(db, peer)));
  }

  /** Blocking a peer also ends every unfinished task with it. */
  async set(peer: string, settings: PeerSettings): Promise<PeerView> {
    const credential = settings.credential && headerSecret(settings.credential);
    return viewPeer(await this.#context.engine.run(changePeer, peer, changesOf(settings), credential));
  }

  /** Fails while the peer has open tasks or bills. Its past tasks and payments stay. */
  async remove(peer: string): Promise<PeerView> {
    return viewPeer(await this.#context.engine.run(removePeer, peer));
  }

  /** A new HTTP key for the peer, in place of any earlier one. Only its hash is kept, so it cannot be shown again. */
  async issueKey(peer: string): Promise<{ key: string }> {
    const key = `erk_${randomBytes(32).toString("base64url")}`;
    await this.#context.engine.run(changePeer, peer, { keyHash: sha256(key) });
    return { key };
  }
}
