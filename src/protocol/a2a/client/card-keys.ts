// Checks a card's signature with the keys that its signer publishes.

import { fail, problem } from "../../../base/error.js";
import type { Json, JsonObject } from "../../../base/json.js";
import { tryParseJson } from "../../../base/json.js";
import { isConfidential, originOf } from "../../../base/names.js";
import { SECOND_MS } from "../../../base/time.js";
import type { Callee } from "../../../channel/http/connect.js";
import { post } from "../../../channel/http/post.js";
import type { Handoff } from "../../../message/types.js";
import type { FoundCard } from "../../../runtime/codec.js";
import type { Context } from "../../../runtime/context.js";
import { readSettings } from "../../../settings/queries.js";
import { absolute, isInsideName, moved, pointsElsewhere } from "../codec/card-url.js";
import { listOf } from "../codec/loose.js";
import { KEYS_PATH } from "../codec/names.js";
import { keysFor, type Signature, signaturesOf, verified } from "../codec/signature.js";
import { following } from "./redirect.js";

export type Found = FoundCard;

const FETCH_MS = 15 * SECOND_MS;
const MAX_DOCUMENT_BYTES = 1_000_000;

export interface Fetched {
  /** Where any redirects led. */
  url: string;
  handoff: Handoff;
  document: Json | undefined;
}

export async function fetchJson(
  { store, lifetime }: Context,
  first: string,
  { key, callee }: { key?: string; callee?: Callee } = {},
): Promise<Fetched> {
  const { url, handoff } = await lifetime.run((signal) =>
    following(first, true, (url) =>
      post({
        url,
        callee,
        text: null,
        signal,
        maxReplyBytes: MAX_DOCUMENT_BYTES,
        secrets: key ? [key] : [],
        headers: { accept: "application/json", "A2A-Version": "1.0", ...(key && { authorization: `Bearer ${key}` }) },
        keepWaiting: async (waitedMs) => waitedMs < FETCH_MS,
      }),
    ),
  );
  const text = handoff.outcome === "sent" && handoff.response?.text;
  return { url, handoff, document: text ? tryParseJson(text, await store.read(readSettings)) : undefined };
}

/** The header's `jku`, or else the usual place. `home` served the card, or for one from a file is the agent's URL. */
function keysUrlOf({ header }: Signature, home: string, namedOrigin?: string): string | null {
  const named = absolute(typeof header?.jku === "string" ? header.jku : KEYS_PATH, home);
  if (!named) return null;
  const { origin } = new URL(home);
  const url = moved(named, isInsideName(named, home) === "yes" ? new URL(named).origin : namedOrigin, origin);
  return originOf(url) === origin || isConfidential(url) ? url : null;
}

/**
 * Fails if a signature is wrong and none is right. One whose key cannot be had proves nothing either way, so the card
 * then counts as unsigned, with a warning.
 */
export async function checkSignature(context: Context, card: JsonObject, found: Found, home: string): Promise<Found> {
  const { registration, warnings } = found;
  const { id, name, binding } = registration.card;
  const signatures = signaturesOf(card);
  if (signatures.length === 0 || !binding) return found;
  const sets = new Map<string, Json[]>();
  const keysAt = async (url: string): Promise<Json[]> => {
    const callee = pointsElsewhere(home, url) ? { id, url, unvettedUrl: url } : undefined;
    if (!sets.has(url)) sets.set(url, listOf((await fetchJson(context, url, { callee })).document, "keys"));
    return sets.get(url) ?? [];
  };
  let isWrong = false;
  for (const signature of signatures) {
    const { header } = signature;
    if (!header?.alg || header.alg === "none") {
      isWrong = true;
      continue;
    }
    const keysUrl = keysUrlOf(signature, home, binding.namedOrigin);
    const published = keysUrl ? await keysAt(keysUrl) : [];
    const keys = await keysFor(header, published);
    const match = await verified(card, signature, keys);
    // The usual place may hold keys for other things, but a set that the signature names must have its key.
    isWrong ||= keys.length > 0 || (published.length > 0 && "jku" in header);
    if (!match || !keysUrl) continue;
    const doubts = [
      ...(originOf(keysUrl) === originOf(home) ? [] : [problem("a2a_keys_elsewhere", { peer: name, url: keysUrl })]),
      ...(match.isPartial ? [problem("a2a_signed_in_part", { peer: name })] : []),
    ];
    const signed = { ...binding, signer: { thumbprint: match.thumbprint, keysUrl } };
    return {
      registration: { ...registration, card: { ...registration.card, binding: signed } },
      warnings: [...warnings, ...doubts],
    };
  }
  if (isWrong) fail("a2a_signature_wrong", { peer: name });
  const [url = signatures[0]?.header?.jku ?? ""] = sets.keys();
  return { registration, warnings: [...warnings, problem("a2a_signature_unchecked", { peer: name, url })] };
}
