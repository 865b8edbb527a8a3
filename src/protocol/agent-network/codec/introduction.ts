// The payloads that carry their sender's card.

import { z } from "zod";
import { fail } from "../../../base/error.js";
import type { Json, JsonObject } from "../../../base/json.js";
import { ID } from "../../../base/names.js";
import { shaped } from "../../../base/shape.js";
import { iso } from "../../../base/time.js";
import type { Introduction } from "../../../message/types.js";
import type { Card, OwnCard } from "../../../peer/types.js";
import { remark, time } from "../../fields.js";
import { readCard, writeCard } from "./card.js";
import { WIRE_NAMES } from "./names.js";

/** A card is read again with each list of peers, and anyone can send one. */
const MAX_CARD_LENGTH = 100_000;

const payloadSchema = z.object({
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
  const { senderCard, message, invite, yourCardUpdatedAt } = shaped(payloadSchema, payload, "payload");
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
