// Finds the card of the A2A agent at a URL that the owner has given, checks its signature with the keys
// that its signer publishes, and works out where that agent really takes its calls.

import assert from "node:assert";
import { abortAfter } from "../../../base/async.js";
import { fail, NodeError, problem } from "../../../base/error.js";
import { type Json, type JsonObject, tryParseJson } from "../../../base/json/json.js";
import { isConfidential, isHttpUrl, originOf } from "../../../base/names.js";
import { SECOND_MS } from "../../../base/time.js";
import type { Callee } from "../../../channel/http/connect.js";
import { Tokens } from "../../../channel/http/oauth.js";
import { post } from "../../../channel/http/post.js";
import type { KeySettings } from "../../../engine/peer/register.js";
import type { Handoff } from "../../../message/transport.js";
import { resolveCredential } from "../../../peer/credential.js";
import { findPeer } from "../../../peer/queries.js";
import type { Card } from "../../../peer/types.js";
import type { FoundCard } from "../../../runtime/codec.js";
import type { Context as NodeContext } from "../../../runtime/context.js";
import { readSettings, servedAt } from "../../../settings/queries.js";
import { agentIdOf, isCard, readCard } from "../codec/card.js";
import { absolute, isInsideName, moved, onServingOrigin, pointsElsewhere } from "../codec/card-url.js";
import { listOf } from "../codec/loose.js";
import { CARD_PATH, KEYS_PATH } from "../codec/names.js";
import { keysFor, type Signature, signaturesOf, verified } from "../codec/signature.js";
import { A2aClient } from "./calls.js";
import { following } from "./redirect.js";

const PROBE_MS = 10 * SECOND_MS;
const PROBE_LIMITS = { maxReplyBytes: 100_000, maxFileBytes: 0 };
/** Where agents from before 0.3 keep it, and some still do. */
const OLD_CARD_PATH = "/.well-known/agent.json";

const FETCH_MS = 15 * SECOND_MS;
const MAX_DOCUMENT_BYTES = 1_000_000;

/** With `isUnvetted`, no call goes to a private address. */
type Context = NodeContext & { isUnvetted?: boolean };

interface Fetched {
  /** Where any redirects led. */
  url: string;
  handoff: Handoff;
  document: Json | undefined;
}

async function fetchJson(
  { store, lifetime, isUnvetted }: Context,
  first: string,
  { key, callee }: { key?: string; callee?: Callee } = {},
): Promise<Fetched> {
  const { url, handoff } = await lifetime.run((signal) =>
    following(first, true, (url) =>
      post({
        url,
        callee: isUnvetted ? { id: "", url, unvettedUrl: url } : callee,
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
export async function checkSignature(
  context: Context,
  card: JsonObject,
  found: FoundCard,
  home: string,
): Promise<FoundCard> {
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

/** The URL may be the card's own, the agent's base, or the one that it takes calls at. */
function placesOf(given: string): string[] {
  const { origin, pathname, href } = new URL(given);
  if (pathname.endsWith(".json")) return [href];
  const bases = [origin + pathname.replace(/\/+$/, ""), origin];
  const wellKnown = bases.flatMap((base) => [base + CARD_PATH, base + OLD_CARD_PATH]);
  return [...new Set(wellKnown.toSpliced(2, 0, href))];
}

/** Asks, with no key, for a task that cannot exist. */
async function takesCalls(
  { lifetime, world, isUnvetted }: Context,
  { binding, ...card }: Card,
  url: string,
): Promise<boolean> {
  assert(binding, "an A2A card has a binding");
  const client = new A2aClient(
    { ...card, url, binding, ...(isUnvetted && { unvettedUrl: url }) },
    async () => null,
    PROBE_LIMITS,
  );
  const handoff = await lifetime.run((signal) =>
    client.lookUp({ remoteId: world.newId() }, abortAfter(signal, PROBE_MS)),
  );
  return (
    handoff.outcome === "sent" || ["a2a_task_gone", "a2a_refused", "a2a_key_wanted"].includes(handoff.problem.code)
  );
}

/** The card as it would be if its server knew the address that it is reached at. */
async function located(context: Context, card: Card, served: string): Promise<Card> {
  const { url: named, binding } = card;
  assert(named && binding, "an A2A card has an interface");
  const [verdict, url] = [isInsideName(named, served), onServingOrigin(named, served)];
  if (verdict === "no" || (verdict === "maybe" && !(await takesCalls(context, card, url)))) return card;
  const [namedOrigin, { oauth }] = [new URL(named).origin, binding];
  const tokenUrl = oauth?.tokenUrl && moved(oauth.tokenUrl, namedOrigin, new URL(served).origin);
  const grant = tokenUrl && { oauth: { ...oauth, tokenUrl, isVetted: !pointsElsewhere(served, tokenUrl) } };
  return { ...card, url, binding: { ...binding, namedOrigin, ...grant } };
}

async function taken(context: Context, document: JsonObject, foundAt: string, served: string): Promise<FoundCard> {
  const { store } = context;
  const read = readCard(document, foundAt, served);
  const card = await located(context, read.card, served);
  const [server, url] = [new URL(served).origin, card.url ?? served];
  const ours = [(await store.read(readSettings)).url, await store.read(servedAt.read)];
  if (ours.some((base) => [url, read.card.url].some((each) => each?.startsWith(`${base}/`)))) fail("card_is_ours");
  const [elsewhere, { id }] = [new URL(url).origin, card];
  const registration = { ...read, card, pointsElsewhere: pointsElsewhere(served, url) };
  const warnings = elsewhere === server ? [] : [problem("a2a_elsewhere", { server, elsewhere, id })];
  return checkSignature(context, document, { registration, warnings }, served);
}

/** For a card that is not public. A client's secret is no bearer token, and only the owner can say where it may go. */
async function cardKey(context: Context, given: string, keys: KeySettings): Promise<string | undefined> {
  const { store, lifetime, world, isUnvetted } = context;
  // The place that asks for a key need not be the one where the card was found before.
  const peers = await store.read((db) =>
    Promise.all(placesOf(given).map((place) => findPeer(db, "id", agentIdOf(place)))),
  );
  const { id = agentIdOf(given), oauthClient: known } = peers.find((peer) => !isUnvetted && peer?.oauthClient) ?? {};
  const [clientId, tokenUrl] = [keys.clientId ?? known?.clientId, keys.tokenUrl || known?.tokenUrl];
  const secret = keys.credential && resolveCredential(keys.credential, process.env);
  if (!clientId || !secret) return secret;
  if (!tokenUrl || !isHttpUrl(tokenUrl)) return undefined;
  const grant = {
    peerId: id,
    clientId,
    secret,
    tokenUrl,
    scopes: [],
    isVetted: !isUnvetted && Boolean(keys.tokenUrl || known?.isVetted),
  };
  const token = await lifetime.run((signal) => new Tokens(() => world.nowMs()).get(grant, signal));
  if (typeof token !== "string") throw new NodeError(token.problem);
  return token;
}

/** A site that sends its visitors on to HTTPS is the same site. */
async function fetchCard(context: Context, url: string, keyOf: () => Promise<string | undefined>): Promise<Fetched> {
  let fetched = await fetchJson(context, url);
  const { location = "" } = fetched.handoff.response ?? {};
  const isUpgrade = isHttpUrl(location) && originOf(location) === `https://${new URL(url).hostname}`;
  if (isUpgrade && fetched.handoff.outcome !== "sent") fetched = await fetchJson(context, location);
  const key = [401, 403].includes(fetched.handoff.response?.status ?? 0) && (await keyOf());
  return key ? fetchJson(context, fetched.url, { key }) : fetched;
}

export async function discover(context: Context, given: string, keys: KeySettings): Promise<FoundCard> {
  if (!isHttpUrl(given)) fail("url_invalid");
  const misses: Fetched["handoff"][] = [];
  for (const place of placesOf(given)) {
    const { url, handoff, document } = await fetchCard(context, place, () => cardKey(context, given, keys));
    if (handoff.outcome !== "sent" && !handoff.response) throw new NodeError(handoff.problem);
    if (isCard(document)) return taken(context, document, place, url);
    misses.push(handoff);
  }
  const [first] = misses;
  if (first && first.outcome !== "sent" && first.problem.code === "a2a_redirected") throw new NodeError(first.problem);
  return fail("a2a_card_missing", { server: new URL(given).origin, status: first?.response?.status ?? 0 });
}
