import { z } from "zod";
import { fail } from "../../base/error.js";
import { isObject, type Json, type JsonObject } from "../../base/json.js";
import { ID, isHttpUrl, MAIL_ADDRESS, readName } from "../../base/names.js";
import { shaped } from "../../base/shape.js";
import { MAX_AMOUNT } from "../../billing/amount.js";
import { asCaller, bareCard, skillFields } from "../../peer/peer.js";
import type { Card, Registration } from "../../peer/types.js";
import type { OwnCard } from "../dialect.js";
import { NAME, ROUTE, TRAITS } from "./names.js";

/** In a card's `features`: this node recognises a repeated message. */
const DEDUPLICATES = "deduplicate";

const address = z.string().trim().regex(MAIL_ADDRESS);
const orBlank = <T extends z.ZodType>(schema: T) => z.union([z.literal(""), schema]).nullish();
const login = z.object({ user: address });

const cardSchema = z.object({
  agentId: z.string().regex(ID),
  name: z.string().trim().min(1),
  ownerName: z.string().nullish(),
  description: z.string().nullish(),
  skills: z.array(z.string()).nullish(),
  skillDetails: z.record(z.string(), z.string()).nullish(),
  ratePerKToken: z.number().min(0).max(MAX_AMOUNT).nullish(),
  profitMargin: z.number().min(0).max(1).nullish(),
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
  gatewayUrl: orBlank(z.string().refine(isHttpUrl)),
  keys: z.array(z.looseObject({ crv: z.string().optional() })).nullish(),
  features: z.array(z.string()).nullish(),
});

const signingKeySchema = z.object({ kty: z.literal("OKP"), x: z.string().regex(/^[\w-]{43}$/) });

export function readCard(document: Json): Registration {
  if (!isObject(document)) fail("card_invalid");
  const card = shaped(cardSchema, document);
  const key = card.keys?.find(({ crv }) => crv === "Ed25519");
  const contact = /^e?mail$/i.test(card.contactChannel ?? "")
    ? shaped(address, card.contactAddress, "contactAddress")
    : null;
  const details = new Map(Object.entries(card.skillDetails ?? {}));
  const traits = { ...TRAITS, deduplicates: card.features?.includes(DEDUPLICATES) ?? false };
  const read: Card = {
    ...bareCard(card.agentId, readName(card.name), traits),
    ownerName: card.ownerName ?? "",
    description: card.description ?? "",
    skills: (card.skills ?? []).map((name) => ({ name, detail: details.get(name) ?? null })),
    price: { ratePerKToken: card.ratePerKToken ?? null, profitMargin: card.profitMargin ?? null },
    address: (card.email || contact)?.toLowerCase() ?? null,
    url: card.gatewayUrl || null,
    signingKey: key ? shaped(signingKeySchema, key, "keys").x : null,
  };
  return asCaller(read, NAME);
}

export function writeCard(card: OwnCard): JsonObject {
  return {
    agentId: card.id,
    name: card.name,
    ownerName: card.ownerName,
    description: card.description,
    ...skillFields(card.skills),
    ...card.price,
    ...(card.address && { email: card.address }),
    ...(card.url && { gatewayUrl: card.url + ROUTE }),
    keys: card.signingKey ? [{ kty: "OKP", crv: "Ed25519", use: "sig", x: card.signingKey }] : [],
    features: [DEDUPLICATES],
  };
}
