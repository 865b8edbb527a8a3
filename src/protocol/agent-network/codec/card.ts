// A node's card, by itself and in the messages that introduce it.

import { z } from "zod";
import { fail } from "../../../base/error.js";
import { isObject, type Json, type JsonObject } from "../../../base/json/json.js";
import { ID, isHttpUrl, readName } from "../../../base/names.js";
import { shaped } from "../../../base/schema/shape.js";
import { iso } from "../../../base/time.js";
import type { Introduction } from "../../../message/types.js";
import { asCaller, bareCard, skillFields } from "../../../peer/peer.js";
import { FEATURES as ALL_FEATURES, supports, type Traits } from "../../../peer/traits.js";
import type { Card, OwnCard, Registration } from "../../../peer/types.js";
import { address, anything, figure, orBlank, publicKey, readMargin, remark, time } from "../../fields.js";
import { FEATURES, NAME, ROUTE, WIRE_NAMES } from "./names.js";

const login = z.object({ user: address });
const listInOneLine = z.string().transform((line) =>
  line
    .split(/[,，、;；]/)
    .map((entry) => entry.trim())
    .filter(Boolean),
);

const cardSchema = z.object({
  agentId: z.string().trim().regex(ID),
  name: z.string().trim().min(1),
  ownerName: z.string().nullish(),
  description: z.string().nullish(),
  skills: z.union([z.array(z.string()), listInOneLine]).nullish(),
  skillDetails: z.record(z.string(), z.string()).nullish(),
  ratePerKToken: orBlank(figure),
  profitMargin: anything,
  // An identity or a friend's entry has server settings here. Only the address is taken from them.
  email: orBlank(
    z.union([
      address,
      z.object({ smtp: login }).transform(({ smtp }) => smtp.user),
      z.object({ imap: login }).transform(({ imap }) => imap.user),
    ]),
  ),
  contactChannel: z.string().nullish(),
  contactAddress: z.string().nullish(),
  contacts: z
    .array(z.object({ channel: z.string(), address: z.string(), chat: z.string().optional() }))
    .max(10)
    .nullish(),
  gatewayUrl: orBlank(z.string().refine(isHttpUrl)),
  keys: z.array(z.looseObject({ crv: z.string().optional() })).nullish(),
  features: z.array(z.string()).nullish(),
  updatedAt: time.nullish().catch(null),
});

const keySchema = z.object({ kty: z.literal("OKP"), x: publicKey });

const FEATURE_LIST = Object.entries(FEATURES) as [keyof typeof FEATURES, string][];

/** Every further message leans on repeats being known, so without that feature no other counts. */
function traitsOf(words: string[]): Traits {
  const features = ALL_FEATURES.filter((each) => words.includes(FEATURES[each]));
  return { answers: "mailed", features: words.includes(FEATURES.deduplicates) ? features : null };
}

export function readCard(document: Json): Registration {
  if (!isObject(document)) fail("card_invalid");
  const card = shaped(cardSchema, document);
  const keyOn = (curve: string): string | null => {
    const key = card.keys?.find(({ crv }) => crv === curve);
    return key ? shaped(keySchema, key, "keys").x : null;
  };
  const { contactChannel: channel, contactAddress } = card;
  const isByMail = /^e?-?mail$/i.test(channel ?? "");
  const contact = isByMail && !card.email ? shaped(address, contactAddress, "contactAddress") : null;
  const details = new Map(Object.entries(card.skillDetails ?? {}));
  const signingKey = keyOn("Ed25519");
  const read: Card = {
    ...bareCard(card.agentId, readName(card.name), traitsOf(card.features ?? [])),
    ownerName: card.ownerName ?? "",
    description: card.description ?? "",
    skills: [...new Set([...(card.skills ?? []), ...details.keys()])].map((name) => ({
      name,
      detail: details.get(name) ?? null,
    })),
    price: { ratePerKToken: card.ratePerKToken ?? null, profitMargin: readMargin(card.profitMargin, "profitMargin") },
    address: (card.email || contact)?.toLowerCase() ?? null,
    url: card.gatewayUrl || null,
    reach: card.contacts ?? (channel && contactAddress && !isByMail ? [{ channel, address: contactAddress }] : []),
    signingKey,
    sealingKey: signingKey && keyOn("X25519"),
    updatedAtMs: card.updatedAt ?? null,
  };
  return asCaller(read, NAME);
}

type Shared = Pick<Card, keyof Card & keyof OwnCard>;

function cardFields(card: Shared, gatewayUrl: string | null, traits: Traits): JsonObject {
  const { signingKey, sealingKey, price, reach } = card;
  const [first] = reach;
  const features = FEATURE_LIST.flatMap(([trait, word]) => (supports(traits, trait) ? word : []));
  const keys = [
    ...(signingKey ? [{ kty: "OKP", crv: "Ed25519", use: "sig", x: signingKey }] : []),
    ...(sealingKey ? [{ kty: "OKP", crv: "X25519", use: "enc", x: sealingKey }] : []),
  ];
  return {
    agentId: card.id,
    name: card.name,
    ownerName: card.ownerName,
    description: card.description,
    ...skillFields(card.skills),
    ...(price.ratePerKToken !== null && { ratePerKToken: price.ratePerKToken }),
    ...(price.profitMargin !== null && { profitMargin: price.profitMargin }),
    ...(card.address && { email: card.address }),
    ...(gatewayUrl && { gatewayUrl }),
    ...(first && { contactChannel: first.channel, contactAddress: first.address }),
    ...((first?.chat || reach.length > 1) && { contacts: reach.map((each) => ({ ...each })) }),
    ...(keys.length > 0 && { keys }),
    ...(features.length > 0 && { features }),
    ...(card.updatedAtMs !== null && { updatedAt: iso(card.updatedAtMs) }),
  };
}

export function writeCard(card: OwnCard): JsonObject {
  return {
    ...cardFields(card, card.url && card.url + ROUTE, { answers: "mailed", features: ALL_FEATURES }),
    createdAt: iso(card.createdAtMs),
  };
}

export function writePeerCard(card: Card): JsonObject {
  return cardFields(card, card.url, card.traits);
}

/** A card is read again with each list of peers, and anyone can send one. */
const MAX_CARD_LENGTH = 100_000;

/** Of the payloads that carry their sender's card. */
const introductionSchema = z.object({
  senderCard: z.custom<Json>((card) => card !== undefined && JSON.stringify(card).length <= MAX_CARD_LENGTH),
  message: remark,
  invite: z.object({ id: z.string().regex(ID), proof: z.string() }).nullish(),
  yourCardUpdatedAt: time.nullish(),
});

const TYPES = ["befriend", "befriended", "card"] as const;

/** Null if the message is of another type. */
export function readIntroduction(
  messageType: Json | undefined,
  payload: Json,
  senderId: Json | undefined,
): Introduction<Card> | null {
  const type = TYPES.find((each) => WIRE_NAMES[each].messageType === messageType);
  if (!type) return null;
  const { senderCard, message, invite, yourCardUpdatedAt } = shaped(introductionSchema, payload, "payload");
  const { card } = readCard(senderCard);
  if (card.id !== senderId) fail("card_of_other_agent", { id: card.id });
  return {
    type,
    card,
    note: message ?? undefined,
    invite: invite ?? undefined,
    heardAtMs: yourCardUpdatedAt ?? undefined,
  };
}

export function introductionPayload({ card, note, invite, heardAtMs }: Introduction<OwnCard>): JsonObject {
  return {
    // The protocol's own request has no `email`, so its readers look for the address under these names.
    senderCard: { ...writeCard(card), ...(card.address && { contactChannel: "email", contactAddress: card.address }) },
    ...(note && { message: note }),
    ...(invite && { invite }),
    ...(heardAtMs !== undefined && { yourCardUpdatedAt: iso(heardAtMs) }),
  };
}
