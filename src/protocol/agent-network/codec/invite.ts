// An invite as one line: `errandry-invite:FINGERPRINT:DATA`, where DATA is zlib-compressed JSON in base64url.

import { deflateSync, inflateSync } from "node:zlib";
import { z } from "zod";
import { fail } from "../../../base/error.js";
import { DEFAULT_JSON_LIMITS, type Json, tryParseJson } from "../../../base/json/json.js";
import { ID } from "../../../base/names.js";
import { iso } from "../../../base/time.js";
import { fingerprint } from "../../../peer/peer.js";
import type { Invite, OwnCard, Registration } from "../../../peer/types.js";
import { time } from "../../fields.js";
import { readCard, writeCard } from "./card.js";

const INVITE_PREFIX = "errandry-invite:";
const MAX_INVITE_BYTES = 1_000_000;

const inviteSchema = z.object({
  card: z.custom<Json>(),
  id: z.string().regex(ID),
  secret: z.string().min(16),
  expiresAt: time,
});

export function writeInvite(card: OwnCard, { id, secret, expiresAtMs }: Invite): string {
  const data = deflateSync(JSON.stringify({ card: writeCard(card), id, secret, expiresAt: iso(expiresAtMs) }));
  return `${INVITE_PREFIX}${fingerprint(card.signingKey ?? "")}:${data.toString("base64url")}`;
}

function unpack(data: string): Json | undefined {
  try {
    // The stream marks its own end and has a checksum, so words that run on after it do no harm.
    const bytes = inflateSync(Buffer.from(data, "base64url"), { maxOutputLength: MAX_INVITE_BYTES });
    return tryParseJson(bytes.toString(), DEFAULT_JSON_LIMITS);
  } catch {
    return undefined;
  }
}

/** Null if the text holds no invite. The line may be wrapped, and have chat around it. */
export function readInvite(text: string): { registration: Registration; invite: Invite } | null {
  const [, ...lines] = text.replace(/[\s>\u200b]+/g, "").split(INVITE_PREFIX);
  const read = lines.map((line) => {
    const [, shown, data = ""] = /^([\da-f-]{39}):([\w-]+)/.exec(line) ?? [];
    const { card, id, secret, expiresAt } = inviteSchema.safeParse(unpack(data)).data ?? fail("invite_damaged");
    const registration = readCard(card);
    if (fingerprint(registration.card.signingKey ?? "") !== shown) fail("invite_damaged");
    return { registration, invite: { id, secret, expiresAtMs: expiresAt } };
  });
  return new Set(read.map(({ invite }) => invite.id)).size > 1 ? fail("invite_several") : (read[0] ?? null);
}
