// Access tokens by OAuth 2 client credentials (RFC 6749 §4.4). They are kept in memory alone.

import { type Problem, problem } from "../../base/error.js";
import { isObject, type Json, tryParseJson } from "../../base/json/json.js";
import { errorFieldIn, errorMessageIn } from "../../base/net/error-body.js";
import { sha256, withoutSecrets } from "../../base/text.js";
import { MINUTE_MS, SECOND_MS } from "../../base/time.js";
import type { Handoff } from "../../message/transport.js";
import { resolveCredential } from "../../peer/credential.js";
import { oauthOf } from "../../peer/peer.js";
import type { OAuthClient } from "../../peer/types.js";
import type { Addressee } from "../../runtime/channel.js";
import type { Context } from "../../runtime/context.js";
import { post } from "./post.js";

const TOKEN_MS = 20 * SECOND_MS;
const MAX_REPLY_BYTES = 100_000;
/** A token is renewed this long before it expires, or halfway if it is short-lived. */
const MARGIN_MS = MINUTE_MS;

export interface Grant extends OAuthClient {
  peerId: string;
  secret: string;
  scopes: string[];
}

/** The call that the token was for has not been made. */
interface NoToken {
  outcome: "later" | "refused";
  problem: Problem;
}

type Issued = { token: string; renewAtMs: number } | NoToken;

export function formEncoded(text: string): string {
  return new URLSearchParams({ "": text }).toString().slice(1);
}

function basicOf({ clientId, secret }: Grant): string {
  return Buffer.from(`${formEncoded(clientId)}:${formEncoded(secret)}`).toString("base64");
}

function secretsOf(grant: Grant): string[] {
  return [basicOf(grant), grant.secret, formEncoded(grant.secret)];
}

/** §2.3.1: every server must take HTTP Basic, but many take the secret only in the form. */
function ask(grant: Grant, place: "header" | "form", signal: AbortSignal): Promise<Handoff> {
  const { peerId, clientId, secret, scopes, tokenUrl: url, isVetted } = grant;
  const form = new URLSearchParams({
    grant_type: "client_credentials",
    ...(scopes.length > 0 && { scope: scopes.join(" ") }),
    ...(place === "form" && { client_id: clientId, client_secret: secret }),
  });
  return post({
    url,
    signal,
    text: form.toString(),
    contentType: "application/x-www-form-urlencoded",
    callee: isVetted ? undefined : { id: peerId, url, unvettedUrl: url },
    headers: { accept: "application/json", ...(place === "header" && { authorization: `Basic ${basicOf(grant)}` }) },
    // As text, a token that has the secret in it would have that cut out.
    secrets: secretsOf(grant),
    asBytes: true,
    maxReplyBytes: MAX_REPLY_BYTES,
    keepWaiting: async (waitedMs) => waitedMs < TOKEN_MS,
  });
}

/** Some servers write the names in camel case, and a lifetime as text. */
function textOf(reply: Json | undefined, name: string): string {
  const value = isObject(reply)
    ? (reply[name] ?? reply[name.replace(/[A-Z]/, (first) => `_${first.toLowerCase()}`)])
    : null;
  return typeof value === "string" || typeof value === "number" ? String(value).trim() : "";
}

function issuedOf(handoff: Handoff, grant: Grant, askedAtMs: number): Issued {
  const { outcome, response } = handoff;
  const { peerId: id, tokenUrl: url } = grant;
  if (outcome === "later" && /^url_(not_public|unchecked)$/.test(handoff.problem.code))
    return { outcome, problem: problem("oauth_url_private", { url, id }) };
  if (outcome === "later" || outcome === "unknown") return { outcome: "later", problem: handoff.problem };
  const text = response?.text ?? new TextDecoder().decode(response?.bytes);
  const reply = tryParseJson(text);
  const [token, type] = [textOf(reply, "accessToken"), textOf(reply, "tokenType")];
  if (outcome !== "sent" || !/^[\x21-\x7e]+$/.test(token) || !/^(bearer)?$/i.test(type)) {
    // A success that cannot be used may still have a token in it, so only its words about an error are shown.
    const shown = withoutSecrets(text, secretsOf(grant));
    const said =
      outcome === "sent" ? errorFieldIn(tryParseJson(shown)) || (type && `token_type ${type}`) : errorMessageIn(shown);
    const detail = said || `HTTP ${response?.status}`;
    return {
      outcome: "refused",
      problem: response ? problem("oauth_refused", { url, id, detail }) : problem("oauth_needs_tls", { url }),
    };
  }
  const lifeMs = Number(textOf(reply, "expiresIn") || Number.NaN) * SECOND_MS;
  // With no lifetime given, it serves until the agent turns it down.
  const renewAtMs = lifeMs >= 0 ? askedAtMs + Math.max(lifeMs - MARGIN_MS, lifeMs / 2) : Number.POSITIVE_INFINITY;
  return { token, renewAtMs };
}

export class Tokens {
  readonly #nowMs: () => number;
  /** By peer. `mark` tells which grant it came of. */
  readonly #kept = new Map<string, { mark: string; asking: Promise<Issued>; issued?: Issued }>();

  constructor(nowMs: () => number) {
    this.#nowMs = nowMs;
  }

  /** Calls that come together share one request. `rejected` is a token that the agent has just turned down. */
  async get(grant: Grant, signal: AbortSignal, rejected?: string): Promise<string | NoToken> {
    const mark = sha256(JSON.stringify(grant));
    const serves = (issued?: Issued): boolean =>
      !issued || ("token" in issued && issued.token !== rejected && this.#nowMs() < issued.renewAtMs);
    let entry = this.#kept.get(grant.peerId);
    if (entry?.mark !== mark || !serves(entry.issued)) {
      entry = { mark, asking: this.#obtain(grant, signal) };
      this.#kept.set(grant.peerId, entry);
    }
    entry.issued = await entry.asking;
    return "token" in entry.issued ? entry.issued.token : entry.issued;
  }

  async #obtain(grant: Grant, signal: AbortSignal): Promise<Issued> {
    const askedAtMs = this.#nowMs();
    const first = await ask(grant, "header", signal);
    const isAboutClient =
      [400, 401, 403, 422].includes(first.response?.status ?? 0) && !/invalid_scope/.test(first.response?.text ?? "");
    return issuedOf(isAboutClient ? await ask(grant, "form", signal) : first, grant, askedAtMs);
  }
}

/** Gives the key that was issued to us, or an OAuth token. `rejected` is a token that the agent has just turned down. */
export type Access = (signal: AbortSignal, rejected?: string) => Promise<string | NoToken | null>;

export async function accessTo({ store, vault }: Context, tokens: Tokens, peer: Addressee): Promise<Access> {
  const { id, oauthClient } = peer;
  const stored = await store.read((db) => vault.read(db, `${oauthClient ? "clientSecret" : "credential"}:${id}`));
  const secret = stored && resolveCredential(stored, process.env);
  if (!oauthClient || secret === null) return async () => secret;
  const grant = { ...oauthClient, peerId: id, secret, scopes: oauthOf(peer)?.scopes ?? [] };
  return (signal, rejected) => tokens.get(grant, signal, rejected);
}

/** A 401 says that nothing was done, so an OAuth client asks once more, with a new token. */
export async function askWithAccess(
  { oauthClient }: Addressee,
  access: Access,
  signal: AbortSignal,
  ask: (key: string | null) => Promise<Handoff>,
): Promise<Handoff> {
  const askWith = async (key: Awaited<ReturnType<Access>>): Promise<Handoff> =>
    typeof key === "object" && key !== null ? key : ask(key);
  const key = await access(signal);
  const handoff = await askWith(key);
  const mayBeStale = handoff.response?.status === 401 && typeof key === "string" && oauthClient;
  return mayBeStale ? askWith(await access(signal, key)) : handoff;
}
