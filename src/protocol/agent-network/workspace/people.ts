// Reads a workspace's identity.json and friends.json.

import { z } from "zod";
import { fail } from "../../../base/error.js";
import { isObject, type Json } from "../../../base/json/json.js";
import { MAIL_ADDRESS } from "../../../base/names.js";
import { shaped } from "../../../base/schema/shape.js";
import { MAX_MARGIN, MIN_MARGIN } from "../../../billing/price.js";
import { TRUST_LEVELS } from "../../../peer/peer.js";
import type { MailServer } from "../../../settings/types.js";
import type { Friend, Mailbox, Profile } from "../../../workspace/types.js";
import { address, figure, flag, lowerCase, object, orBlank, remark, time } from "../../fields.js";
import { readCard } from "../codec/card.js";

/** The scripts' `init` writes these in place of a password. */
const PLACEHOLDER = /^YOUR_\w+$/;

const server = z.object({
  host: z.string().trim().nullish(),
  port: orBlank(figure.pipe(z.int().min(1).max(65_535))),
  user: z.string().trim().nullish(),
  // An authorisation code of nothing but digits is easily written without its quotes.
  password: z.union([z.string(), z.int().transform(String)]).nullish(),
});
const logins = z.object({ smtp: server.nullish(), imap: server.nullish() });

function loginOf(given: z.infer<typeof server> | null | undefined, usualPort: number): [MailServer, string] | null {
  const { host, user, password } = given ?? {};
  if (!host || !user || !password || PLACEHOLDER.test(password)) return null;
  const port = given?.port ?? usualPort;
  const isPlainFirst = [25, 143, 587].includes(port);
  return [
    { host, port, user, implicitTls: isPlainFirst ? false : port === usualPort || usualPort === 993 || null },
    password,
  ];
}

function readMailbox(email: Json | undefined): Pick<Profile, "mailbox" | "address"> {
  if (!isObject(email)) return { mailbox: null, address: shaped(orBlank(address), email, "email") ?? null };
  const given = shaped(logins, email, "email");
  const [smtp, imap] = [loginOf(given.smtp, 465), loginOf(given.imap, 993)];
  const user = given.smtp?.user ?? "";
  if (!smtp || !imap) return { mailbox: null, address: MAIL_ADDRESS.test(user) ? user : null };
  const own = shaped(address, user, "email.smtp.user").toLowerCase();
  const mailbox: Mailbox = { address: own, smtp: smtp[0], imap: imap[0], passwords: { smtp: smtp[1], imap: imap[1] } };
  return { mailbox, address: own };
}

export function readProfile(document: Json): Profile {
  const { email, keys: _keys, gatewayUrl: _url, ...fields } = shaped(object, document);
  const { id, name, ownerName, description, skills, price } = readCard(fields).card;
  const more = shaped(z.object({ createdAt: orBlank(time), requireOwnerConfirmation: flag.nullish() }), fields);
  const { ratePerKToken, profitMargin } = price;
  if (profitMargin !== null && (profitMargin < MIN_MARGIN || profitMargin > MAX_MARGIN)) {
    fail("decimal_invalid", { name: "profitMargin", value: profitMargin, least: MIN_MARGIN, most: MAX_MARGIN });
  }
  const confirm = more.requireOwnerConfirmation ?? null;
  const settings = {
    name,
    ownerName,
    description,
    skills,
    ...(ratePerKToken !== null && { ratePerKToken }),
    ...(profitMargin !== null && { profitMargin }),
    ...(confirm !== null && {
      confirmBeforeSending: confirm,
      confirmBeforeTaking: confirm,
      confirmBeforePaying: confirm,
    }),
  };
  return { agentId: id, createdAtMs: more.createdAt ?? null, settings, ...readMailbox(email) };
}

const friendSchema = z.object({
  trustLevel: orBlank(lowerCase(z.enum(TRUST_LEVELS))),
  notes: remark,
  addedAt: orBlank(time),
  lastInteraction: orBlank(time),
});

export function friendEntries(document: Json): Json[] {
  return Array.isArray(document)
    ? document
    : shaped(z.object({ friends: z.array(z.custom<Json>()) }), document).friends;
}

export function readFriend(entry: Json): Friend {
  const { card } = readCard(entry);
  const { trustLevel, notes, addedAt, lastInteraction } = shaped(friendSchema, entry);
  const times = { addedAtMs: addedAt ?? null, lastInteractionAtMs: lastInteraction ?? null };
  return { card, trustLevel: trustLevel ?? "normal", notes: notes ?? "", ...times };
}
