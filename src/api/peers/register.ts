// Adding peers, and changing what we know of them.

import assert from "node:assert";
import { randomBytes } from "node:crypto";
import { z } from "zod";
import { matching } from "../../base/arguments.js";
import { explain, fail } from "../../base/error.js";
import { isObject } from "../../base/json/json.js";
import { checkId, checkMailAddress, checkOrigin, isHttpUrl } from "../../base/names.js";
import { sha256 } from "../../base/text.js";
import { fromMicros, parseLimit } from "../../billing/amount.js";
import { relayNamed } from "../../channel/index.js";
import { addCaller, addPeer, changePeer, removePeer } from "../../engine/peer/peers.js";
import type { KeySettings } from "../../engine/peer/register.js";
import { warningsOf } from "../../engine/peer/warnings.js";
import type { UnitOfWork } from "../../engine/unit.js";
import { checkCredential, variableOf } from "../../peer/credential.js";
import { TRUST_LEVELS } from "../../peer/peer.js";
import { listPeers, resolvePeer } from "../../peer/queries.js";
import { withTariff } from "../../peer/tariff.js";
import { supports } from "../../peer/traits.js";
import type { Invite, Peer } from "../../peer/types.js";
import type { FoundCard } from "../../runtime/codec.js";
import type { Context } from "../../runtime/context.js";
import { loosensPeer, type PeerChanges } from "../../settings/loosening.js";
import { viewPeer } from "../../view/peer.js";
import type { AddedPeer } from "../../view/shapes/index.js";
import { type Document, readDocument } from "../document.js";
import { document, figure, flag, local, optionalText, remark, someText, text, texts, yesOrNo } from "../fields.js";
import type { Checked } from "../input.js";
import { operation } from "../operation.js";
import { confirmOwner, runAsOwner } from "../owner.js";

/** OpenClaw's names, groups and patterns, such as `read`, `group:web` and `docs__*`. */
const TOOL = /^[\w*][\w:*.-]{0,99}$/;

const BARE_HOST = /^(localhost|[\w-]+(?=:\d)|[\w-]+(\.[\w-]+)+)(:\d+)?(\/\S*)?$/i;

const name = flag("--name <name>", "peerName", someText.optional());
const origins = flag("--origin <url>", "peerOrigin", texts);
const allowUnsigned = flag("--allow-unsigned", "peerAllowUnsigned", yesOrNo);

const ADDING = {
  allowUnsigned,
  /** Take the card even though its key is not the pinned one. */
  replaceKey: flag("--replace-key", "peerReplaceKey", yesOrNo),
  /** Binds it to this customer. */
  customer: flag("--customer <customer>", "peerCustomer"),
  /** A few words for its owner, in the friend request. */
  message: flag("--message <text>", "peerMessage", remark.optional()),
  friendRequest: flag("--no-friend-request", "peerNoRequest", yesOrNo.describe("False sends it no friend request.")),
};

const KEYS = {
  /** The key that this peer issued to us, or `env:NAME`. For an OAuth client, its secret. */
  credential: flag(
    "--credential-stdin",
    "peerCredential",
    optionalText.describe("Its key, or the OAuth client's secret."),
  ),
  /** Makes this node an OAuth 2 client of a guest or an A2A agent. Empty removes the client and its secret. */
  clientId: flag("--client-id <id>", "peerClientId"),
  /** Where the secret goes, in place of the URL on the card. */
  tokenUrl: flag("--token-url <url>", "peerTokenUrl"),
};

const SETTINGS = {
  name,
  email: flag("--address <address>", "peerEmail"),
  gatewayUrl: flag("--url <url>", "peerUrl"),
  /** Its addresses on further channels. An empty one goes, and those not named stay. */
  channels: z.record(text, text).optional(),
  trustLevel: flag("--trust <level>", "peerTrust", z.enum(TRUST_LEVELS).optional()),
  allowUnsigned: flag("--allow-unsigned", "peerAllowUnsigned", yesOrNo, "peerNoAllowUnsigned"),
  requireDkim: flag("--require-dkim", "peerRequireDkim", yesOrNo, "peerNoRequireDkim"),
  /** Where its requests may ask for their outcomes to be posted. */
  origins,
  reviewResults: flag("--review", "peerReview", yesOrNo, "peerNoReview"),
  allowCustomerMail: flag("--allow-customer-mail", "peerAllowCustomerMail", yesOrNo, "peerNoAllowCustomerMail"),
  /** A runner may hire it for a part of a task whose requester allows subtasks. */
  subcontract: flag("--subcontract", "peerSubcontract", yesOrNo, "peerNoSubcontract"),
  /** The tools that the `openclaw` runner may use on its tasks, in place of any earlier list. */
  tools: local(texts),
  notes: flag("--notes <text>", "peerNotes"),
};

const PRICE = {
  /** For a guest or an A2A agent that sends no bills. 0 makes the work free. */
  pricePerTask: flag("--price-per-task <amount>", "peerPricePerTask", figure.optional()),
  pricePerKtoken: flag("--price-per-ktoken <amount>", "peerPricePerKtoken", figure.optional()),
  /** The one that the price is for. Without it, the price is for all that have none of their own. */
  capability: flag("--capability <id>", "peerPriceCapability"),
  /** The prices on its card take the place of all earlier ones. A later card changes nothing. */
  acceptPrice: flag("--accept-price", "peerAcceptPrice", yesOrNo),
};

function pricesOf(
  before: Peer,
  { pricePerTask, pricePerKtoken, capability, acceptPrice }: Checked<typeof PRICE>,
): PeerChanges {
  const { name: peer, traits, capabilities, tariffs = [], askedTariffs = [] } = before;
  const given = [pricePerTask, pricePerKtoken, acceptPrice || undefined].filter((each) => each !== undefined);
  if (given.length === 0 && capability === undefined) return {};
  if (given.length !== 1 || (acceptPrice && capability !== undefined)) fail("price_unclear");
  if (supports(traits, "bills")) fail("peer_sends_bills", { peer });
  if (acceptPrice) return askedTariffs.length > 0 ? { tariffs: askedTariffs } : fail("card_has_no_price", { peer });
  const offered = capabilities.map(({ id }) => id);
  if (capability !== undefined && !offered.includes(capability))
    fail("capability_not_declared", { peer, id: capability, offered: offered.join(", ") || "-" });
  const amount = fromMicros(parseLimit(pricePerTask ?? pricePerKtoken ?? 0));
  const per = pricePerTask === undefined ? "ktoken" : "task";
  return { tariffs: withTariff(tariffs, { capability: capability ?? null, per, amount }) };
}

function changesOf({
  name,
  email,
  gatewayUrl,
  origins,
  tools,
  ...same
}: Omit<Checked<typeof SETTINGS>, "channels">): PeerChanges {
  if (gatewayUrl && !isHttpUrl(gatewayUrl)) fail("url_invalid");
  return {
    ...same,
    ...(name !== undefined && { name: name.trim() }),
    ...(email !== undefined && { address: email ? checkMailAddress(email) : null }),
    ...(gatewayUrl !== undefined && { url: gatewayUrl || null }),
    ...(origins && { origins: origins.filter(Boolean).map(checkOrigin) }),
    ...(tools && { tools: tools.map((tool) => matching(TOOL, "tools", tool)) }),
  };
}

function withAddresses(
  { name: peer, traits, channels: before }: Peer,
  given: Record<string, string>,
): Peer["channels"] {
  if (traits.answers !== "mailed") fail("channel_not_for_dialect", { peer });
  const channels = { ...before };
  for (const [relay, address] of Object.entries(given)) {
    const { name: channel, addressForm } = relayNamed(relay);
    if (address)
      channels[channel] = addressForm(address.trim()) ?? fail("channel_address_invalid", { channel, address });
    else delete channels[channel];
  }
  return channels;
}

/** A variable that is named as a key is sent to the peer's URL. */
function checkKeys({ isRemote }: Context, ...given: { credential?: string | null }[]): void {
  if (isRemote && given.some(({ credential }) => variableOf(credential ?? "") !== null)) fail("variable_not_by_api");
}

/** The owner confirms before anything is fetched. */
async function readCard(
  context: Context,
  source: Document,
  keys: KeySettings,
): Promise<FoundCard & { invite?: Invite }> {
  const { protocols } = context;
  if (typeof source === "string" && /^https?:\/\/\S+$/i.test(source.trim())) {
    await confirmOwner(context, "peer add");
    return (await protocols.client()).discover(source.trim(), keys);
  }
  const invited = typeof source === "string" && (await protocols.friendshipOf()).readInvite(source);
  if (invited) return { ...invited, warnings: [] };
  if (typeof source === "string" && !/[{[]/.test(source)) {
    const url = source.trim();
    if (BARE_HOST.test(url)) fail("url_lacks_scheme", { url });
    fail("source_unreadable");
  }
  const document = await readDocument(context, source);
  const registration = (await protocols.codecFor(document)).readCard(document);
  if (!registration.card.url || !registration.card.binding || !isObject(document))
    return { registration, warnings: [] };
  await confirmOwner(context, "peer add");
  return (await protocols.client(registration.dialect)).verify(document, registration);
}

/** Adds them all, or none. */
async function register(context: Context, ...additions: ((unit: UnitOfWork) => Promise<Peer>)[]): Promise<AddedPeer[]> {
  await confirmOwner(context, "peer add");
  return context.engine.run(async (unit) => {
    const before = new Map((await listPeers(unit.db)).map((peer) => [peer.id, peer]));
    const added: Peer[] = [];
    for (const add of additions) added.push(await add(unit));
    const view = async (peer: Peer): Promise<AddedPeer> => ({
      ...(await viewPeer(unit.db, peer)),
      warnings: (await warningsOf(unit, peer, before.get(peer.id))).map((warning) => explain(warning, context.lang)),
    });
    return Promise.all(added.map(view));
  });
}

export const registerOperations = {
  /**
   * Adds or updates the peer in an invite, on a card of any dialect or at an A2A URL, and judges its waiting messages
   * again. A new friend is sent a friend request, which with an invite is accepted at once.
   */
  "peers.add": operation({
    input: { source: document, ...ADDING, ...KEYS },
    args: ["source"],
    async run(context, { source, credential, ...given }): Promise<AddedPeer> {
      const options = { ...given, credential: credential ? checkCredential(credential, "credential") : undefined };
      checkKeys(context, options);
      const { registration, warnings, invite } = await readCard(context, source, options);
      checkKeys(context, registration);
      const [added] = await register(context, (unit) => addPeer(unit, registration, options, invite));
      assert(added, "one peer was added");
      // It may have turned out to be a peer that has another id.
      const found = warnings.map((each) =>
        explain({ ...each, blanks: { ...each.blanks, id: added.agentId } }, context.lang),
      );
      return { ...added, warnings: [...found, ...added.warnings] };
    },
    output: ({ addedPeer }) => addedPeer,
    http: {
      route: "POST /peers",
      id: "addPeer",
      summary: "Add or update the peer in an invite, on a card or at an A2A URL.",
    },
  }),

  /** Lets a caller with no card, such as a BossAgents host, send us work. By HTTP it needs a key from `issueKey`. */
  "peers.addCaller": operation({
    input: {
      id: flag("--id <id>", "peerId", text),
      dialect: flag("--dialect <dialect>", "peerDialect", text),
      origins,
      address: flag("--address <address>", "peerAddress"),
      name,
      allowUnsigned,
    },
    async run(context, { id, dialect, address: email, name, origins, allowUnsigned }): Promise<AddedPeer> {
      const codec = await context.protocols.codec(dialect);
      const caller = { id: checkId(id), dialect: codec.name, ...changesOf({ name, origins, email }) };
      const [added] = await register(context, (unit) => addCaller(unit, caller, { allowUnsigned }));
      assert(added, "one peer was added");
      return added;
    },
    output: ({ addedPeer }) => addedPeer,
    http: { route: "POST /callers", id: "addCaller", summary: "Register a caller that has no card." },
  }),

  /** Adds or updates every agent of an `agent_registry.json`, or none if one is wrong. Other peers stay. */
  "peers.loadRegistry": operation({
    help: "registryLoad",
    input: {
      source: document,
      customer: flag("--customer <customer>", "registryCustomer"),
      allowUnsigned: yesOrNo,
      replaceKey: yesOrNo,
      message: local(ADDING.message.schema),
      friendRequest: local(yesOrNo),
    },
    args: ["source"],
    async run(context, { source, ...options }) {
      const { readRegistry } = await import("../../protocol/bossagents/codec/card.js");
      const registrations = readRegistry(await readDocument(context, source));
      checkKeys(context, ...registrations);
      return register(context, ...registrations.map((each) => (unit: UnitOfWork) => addPeer(unit, each, options)));
    },
    output: ({ addedPeer }) => addedPeer.array(),
    http: { route: "POST /registry", id: "loadRegistry" },
    cli: {
      usage: "registry load <file>",
      examples: ["agent_registry.json --customer acme"],
      reads: { source: "text" },
      sends: true,
      show: (added, screens, wording) => [
        added.length > 0 && screens.peerList(wording, added),
        wording.say("registryLoaded", { count: added.length }),
      ],
    },
  }),

  /** An empty `email`, `gatewayUrl` or `credential` removes it. Blocking a peer also ends every unfinished task with it. */
  "peers.set": operation({
    input: { peer: text, ...SETTINGS, ...PRICE, ...KEYS },
    args: ["peer"],
    needsOptions: true,
    run: (context, { peer, channels, credential: key, clientId, tokenUrl, ...rest }) =>
      runAsOwner(context, "peer set", async (unit, needsOwner) => {
        const { pricePerTask, pricePerKtoken, capability, acceptPrice, ...settings } = rest;
        const credential = key && checkCredential(key, "credential");
        checkKeys(context, { credential });
        const before = await resolvePeer(unit.db, peer);
        const changes = {
          ...changesOf(settings),
          ...pricesOf(before, { pricePerTask, pricePerKtoken, capability, acceptPrice }),
          ...(channels && { channels: withAddresses(before, channels) }),
        };
        const vetsUrl = Boolean(changes.url) && changes.url === before.unvettedUrl;
        if (credential || clientId || tokenUrl || vetsUrl || loosensPeer(before, changes)) await needsOwner();
        return viewPeer(unit.db, await changePeer(unit, peer, changes, { credential, clientId, tokenUrl }));
      }),
    output: ({ peer }) => peer,
    http: { route: "PATCH /peers/{peer}", id: "setPeer", summary: "Change a peer's settings, or block it." },
  }),

  /** Fails while the peer has open tasks or bills. Its past tasks and payments stay. */
  "peers.remove": operation({
    help: "peerRemove",
    input: { peer: text },
    args: ["peer"],
    run: (context, { peer }) =>
      runAsOwner(context, "peer remove", async (unit, needsOwner) => {
        const removed = await removePeer(unit, peer);
        // It would be a stranger again, who may ask to be let in.
        if (removed.trustLevel === "blocked") await needsOwner();
        return viewPeer(unit.db, removed);
      }),
    output: ({ peer }) => peer,
    http: { route: "DELETE /peers/{peer}", id: "removePeer" },
    cli: {
      usage: "peer remove <peer>",
      examples: ["Bob"],
      show: ({ name }, _screens, wording) => wording.say("removed", { name }),
    },
  }),

  /** A new HTTP key for the peer, in place of any earlier one. Only its hash is kept, so it cannot be shown again. */
  "peers.issueKey": operation({
    help: "peerKey",
    input: { peer: text },
    args: ["peer"],
    passphrase: "peer key",
    async run({ engine }, { peer }) {
      const key = `erk_${randomBytes(32).toString("base64url")}`;
      await engine.run(changePeer, peer, { keyHash: sha256(key) });
      return { key };
    },
    output: ({ peerKey }) => peerKey,
    http: { route: "POST /peers/{peer}/key", id: "issuePeerKey" },
  }),
};
