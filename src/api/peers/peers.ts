import assert from "node:assert";
import { randomBytes } from "node:crypto";
import { type Limited, limitOf, notBlank, oneOf } from "../../base/arguments.js";
import { explain, fail } from "../../base/error.js";
import { isObject } from "../../base/json.js";
import { checkId, checkMailAddress, checkOrigin, isHttpUrl } from "../../base/names.js";
import { sha256 } from "../../base/text.js";
import { notes } from "../../catalogue/notes.js";
import { fill } from "../../catalogue/phrase.js";
import { checkCustomer, mayWorkFor } from "../../customer/queries.js";
import type { UnitOfWork } from "../../engine/engine.js";
import type { KeySettings } from "../../engine/peer/oauth.js";
import { type AddOptions, addCaller, addPeer, changePeer, removePeer } from "../../engine/peer/peers.js";
import { rankPeers } from "../../engine/peer/rank.js";
import { warningsOf } from "../../engine/peer/warnings.js";
import { checkCredential, variableOf } from "../../peer/credential.js";
import { TRUST_LEVELS, takesTasks } from "../../peer/peer.js";
import { listPeers, resolvePeer } from "../../peer/queries.js";
import { checkRelayAddress, RELAYS } from "../../peer/reach.js";
import type { Invite, Peer, TrustLevel } from "../../peer/types.js";
import type { Found } from "../../protocol/a2a/client/card-keys.js";
import { type Context, confined } from "../../runtime/context.js";
import { dialectOf, loadDialect } from "../../runtime/wiring.js";
import { loosensPeer, type PeerChanges } from "../../settings/loosening.js";
import { viewCapability } from "../../view/capability.js";
import { type AddedPeer, type FoundPeer, type PeerView, viewPeer } from "../../view/peer.js";
import { type RatedPeer, ratePeers } from "../../view/standing.js";
import { type Document, readDocument } from "../document.js";
import { confirmOwner, runAsOwner } from "../owner.js";
import { type Page, type Paged, sliceOf } from "../paging.js";
import { remarkOf } from "../tasks/resolve.js";
import type { PeerTest, PeerTestOptions } from "./peer-test.js";

/** An empty `email`, `gatewayUrl` or `credential` removes it. */
export interface PeerSettings extends KeySettings {
  name?: string;
  email?: string;
  gatewayUrl?: string;
  /** Where its requests may ask for their outcomes to be posted. */
  origins?: string[];
  /** Its addresses on `openclaw`, `telegram` and `discord`. An empty one goes, and those not named stay. */
  channels?: Record<string, string>;
  trustLevel?: TrustLevel;
  allowUnsigned?: boolean;
  reviewResults?: boolean;
  allowCustomerMail?: boolean;
  requireDkim?: boolean;
  /** The tools that the `openclaw` runner may use on its tasks, in place of any earlier list. */
  tools?: string[];
  notes?: string;
}

/** Someone who sends us work and has no card. */
export interface Caller extends Pick<PeerSettings, "name" | "origins" | "allowUnsigned"> {
  id: string;
  dialect: string;
  address?: string;
}

export type Offer = Pick<PeerView, "agentId" | "name" | "description" | "skills" | "capabilities"> & { bills: boolean };

/** OpenClaw's names, groups and patterns, such as `read`, `group:web` and `docs__*`. */
function toolOf(name: string): string {
  return /^[\w*][\w:*.-]{0,99}$/.test(name)
    ? name
    : fail("field_invalid", { field: "tools", value: JSON.stringify(name) });
}

function channelsOf({ name: peer, traits, channels: before }: Peer, given: Record<string, string>): Peer["channels"] {
  if (!traits.befriends) fail("channel_not_for_dialect", { peer });
  const channels = { ...before };
  for (const [name, address] of Object.entries(given)) {
    const channel = oneOf("channel", name, RELAYS);
    if (address) channels[channel] = checkRelayAddress(channel, address);
    else delete channels[channel];
  }
  return channels;
}

function changesOf(settings: PeerSettings): PeerChanges {
  const { name, email, gatewayUrl, origins, trustLevel, allowUnsigned, reviewResults, allowCustomerMail, notes } =
    settings;
  if (gatewayUrl && !isHttpUrl(gatewayUrl)) fail("url_invalid");
  const asGiven = Object.entries({
    allowUnsigned,
    reviewResults,
    allowCustomerMail,
    notes,
    requireDkim: settings.requireDkim,
  });
  return {
    ...Object.fromEntries(asGiven.filter(([, value]) => value !== undefined)),
    ...(name !== undefined && { name: notBlank("name", name).trim() }),
    ...(email !== undefined && { address: email ? checkMailAddress(email) : null }),
    ...(gatewayUrl !== undefined && { url: gatewayUrl || null }),
    ...(origins !== undefined && { origins: origins.filter(Boolean).map(checkOrigin) }),
    ...(settings.tools !== undefined && { tools: settings.tools.map(toolOf) }),
    ...(trustLevel !== undefined && { trustLevel: oneOf("trustLevel", trustLevel, TRUST_LEVELS) }),
  };
}

/** A peer is named by its id, its name or its address. */
export class Peers {
  readonly #context: Context;

  /** @internal */
  constructor(context: Context) {
    this.#context = context;
  }

  /**
   * Adds or updates the peer in an invite, on a card of any dialect or at an A2A URL, and judges its waiting messages
   * again. A new friend is sent a friend request, which with an invite is accepted at once.
   */
  async add(
    source: Document,
    { credential: key, ...given }: AddOptions & Pick<PeerSettings, "credential" | "clientId" | "tokenUrl"> = {},
  ): Promise<AddedPeer> {
    if (given.message !== undefined) remarkOf("message", given.message);
    const options = { ...given, credential: key ? checkCredential(key, "credential") : undefined };
    this.#checkKeys(options);
    const { registration, warnings, invite } = await this.#read(source, options);
    this.#checkKeys(registration);
    const added = await this.#registerOne((unit) => addPeer(unit, registration, options, invite));
    return { ...added, warnings: [...warnings.map((each) => explain(each, this.#context.lang)), ...added.warnings] };
  }

  async #read(source: Document, keys: KeySettings): Promise<Found & { invite?: Invite }> {
    const context = this.#context;
    if (typeof source === "string" && /^https?:\/\/\S+$/i.test(source.trim())) {
      await confirmOwner(context, "peer add");
      return (await import("../../protocol/a2a/client/discover.js")).discover(context, source.trim(), keys);
    }
    const { readInvite } = await import("../../protocol/agent-network/codec/invite.js");
    const invited = typeof source === "string" ? readInvite(source) : null;
    if (invited) return { ...invited, warnings: [] };
    const document = await readDocument(context, source);
    const found = { registration: (await dialectOf(document)).readCard(document), warnings: [] };
    const { url, binding } = found.registration.card;
    if (!url || !binding || !isObject(document)) return found;
    await confirmOwner(context, "peer add");
    return (await import("../../protocol/a2a/client/card-keys.js")).checkSignature(context, document, found, url);
  }

  /** The peers whose skills plausibly fit a task: the best fit first, then the cheapest, then the best record. */
  find(task: string, options: Limited = {}): Promise<FoundPeer[]> {
    const { store, lang } = this.#context;
    return store.read(async (db) => {
      const ranked = (await rankPeers(db, [notBlank("task", task)])).slice(0, limitOf(options));
      return Promise.all(
        ranked.map(async ({ peer, score, skills, price, completed, ended }) => {
          const why = fill(notes.chosen, lang, {
            peer: peer.name,
            skills: skills.join(", "),
            price: price ?? "?",
            completed,
            ended,
          });
          return { ...(await viewPeer(db, peer)), score, matchedSkills: skills, record: { completed, ended }, why };
        }),
      );
    });
  }

  /** Adds or updates every agent of an `agent_registry.json`, or none if one is wrong. Other peers stay. */
  async loadRegistry(registry: Document, options: AddOptions = {}): Promise<AddedPeer[]> {
    const { readRegistry } = await import("../../protocol/bossagents/codec/card.js");
    const registrations = readRegistry(await readDocument(this.#context, registry));
    this.#checkKeys(...registrations);
    return this.#register(async (unit) => {
      const added: Peer[] = [];
      for (const registration of registrations) added.push(await addPeer(unit, registration, options));
      return added;
    });
  }

  /** Lets a caller with no card, such as a BossAgents host, send us work. By HTTP it needs a key from `issueKey`. */
  async addCaller({ id, dialect, address, name, origins, allowUnsigned }: Caller): Promise<AddedPeer> {
    const caller = {
      id: checkId(id),
      dialect: (await loadDialect(dialect)).name,
      ...changesOf({ name, origins, email: address }),
    };
    return this.#registerOne((unit) => addCaller(unit, caller, { allowUnsigned }));
  }

  list(options: Limited = {}): Promise<RatedPeer[]> {
    const { store, lang } = this.#context;
    return store.read(async (db) => ratePeers(db, (await listPeers(db)).slice(0, limitOf(options)), lang));
  }

  /** @internal By name. */
  page(options: Paged): Promise<Page<RatedPeer>> {
    const { store, lang } = this.#context;
    return store.read(async (db) => {
      const { items, next } = sliceOf(await listPeers(db), options, ({ name, id }) => `${name.toLowerCase()} ${id}`);
      return { items: await ratePeers(db, items, lang), next };
    });
  }

  /** @internal Those that can be given a task, with no more than it takes to write one. */
  providers(customer?: string): Promise<Offer[]> {
    return this.#context.store.read(async (db) => {
      const named = confined(this.#context, customer);
      const customerId = named === undefined ? null : await checkCustomer(db, named);
      const offers: Offer[] = [];
      for (const { id: agentId, name, description, skills, capabilities, traits } of (await listPeers(db)).filter(
        takesTasks,
      )) {
        if (!(await mayWorkFor(db, agentId, customerId))) continue;
        const offered = { skills: skills.map((skill) => skill.name), capabilities: capabilities.map(viewCapability) };
        offers.push({ agentId, name, description, ...offered, bills: traits.bills });
      }
      return offers;
    });
  }

  show(peer: string): Promise<RatedPeer> {
    const { store, lang } = this.#context;
    return store.read(async (db) => {
      const [rated] = await ratePeers(db, [await resolvePeer(db, peer)], lang);
      assert(rated, "one peer was rated");
      return rated;
    });
  }

  /** Tries a peer without giving it a task. A pass clears its failures. */
  test(peer: string, { signal, ...options }: PeerTestOptions = {}): Promise<PeerTest> {
    const context = this.#context;
    return context.lifetime.run(
      async (stop) => (await import("./peer-test.js")).testPeer(context, peer, options, stop),
      signal,
    );
  }

  /** Blocking a peer also ends every unfinished task with it. */
  set(peer: string, settings: PeerSettings): Promise<PeerView> {
    return runAsOwner(this.#context, "peer set", async (unit, needsOwner) => {
      const credential = settings.credential && checkCredential(settings.credential, "credential");
      this.#checkKeys({ credential });
      const before = await resolvePeer(unit.db, peer);
      const changes = {
        ...changesOf(settings),
        ...(settings.channels && { channels: channelsOf(before, settings.channels) }),
      };
      const vetsUrl = Boolean(changes.url) && changes.url === before.unvettedUrl;
      const { clientId, tokenUrl } = settings;
      if (credential || clientId || tokenUrl || vetsUrl || loosensPeer(before, changes)) await needsOwner();
      return viewPeer(unit.db, await changePeer(unit, peer, changes, { credential, clientId, tokenUrl }));
    });
  }

  /** Fails while the peer has open tasks or bills. Its past tasks and payments stay. */
  remove(peer: string): Promise<PeerView> {
    return runAsOwner(this.#context, "peer remove", async (unit, needsOwner) => {
      const removed = await removePeer(unit, peer);
      // It would be a stranger again, who may ask to be let in.
      if (removed.trustLevel === "blocked") await needsOwner();
      return viewPeer(unit.db, removed);
    });
  }

  /** A new HTTP key for the peer, in place of any earlier one. Only its hash is kept, so it cannot be shown again. */
  async issueKey(peer: string): Promise<{ key: string }> {
    await confirmOwner(this.#context, "peer key");
    const key = `erk_${randomBytes(32).toString("base64url")}`;
    await this.#context.engine.run(changePeer, peer, { keyHash: sha256(key) });
    return { key };
  }

  /** A variable that is named as a key is sent to the peer's URL. */
  #checkKeys(...given: { credential?: string | null }[]): void {
    if (this.#context.isRemote && given.some(({ credential }) => variableOf(credential ?? "") !== null))
      fail("variable_not_by_api");
  }

  async #register(add: (unit: UnitOfWork) => Promise<Peer[]>): Promise<AddedPeer[]> {
    const { engine, lang } = this.#context;
    await confirmOwner(this.#context, "peer add");
    return engine.run(async (unit) => {
      const before = new Map((await listPeers(unit.db)).map((peer) => [peer.id, peer]));
      const view = async (peer: Peer): Promise<AddedPeer> => ({
        ...(await viewPeer(unit.db, peer)),
        warnings: (await warningsOf(unit, peer, before.get(peer.id))).map((warning) => explain(warning, lang)),
      });
      return Promise.all((await add(unit)).map(view));
    });
  }

  async #registerOne(add: (unit: UnitOfWork) => Promise<Peer>): Promise<AddedPeer> {
    const [added] = await this.#register(async (unit) => [await add(unit)]);
    assert(added, "one peer was added");
    return added;
  }
}
