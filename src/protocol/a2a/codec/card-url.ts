// The URLs on a card, which a server often writes as it sees itself from the inside.

import { isHttpUrl } from "../../../base/names.js";
import { addressIn, isInnerName, isPlainlyPrivate, isThisMachine } from "../../../base/net/address.js";

/** What the card's well-known path was added to, or else the card's own folder. */
function baseOf(servedAt: string): URL {
  return new URL(new URL(servedAt).pathname.replace(/(\.well-known\/)?[^/]*$/, "").replace(/^\/+/, "/"), servedAt);
}

/** Null if it is no HTTP URL, or is relative and nothing served the card. No URL at all means the agent's base. */
export function absolute(written: string, servedAt?: string): string | null {
  // A server that listens on every address may write no host, or IPv6's without its brackets.
  const given = written.trim().replace(/^(https?:\/\/)?(::)?:(?=\d)/i, (_all, scheme = "") => `${scheme}0.0.0.0:`);
  if (isHttpUrl(given) && /^https?:/i.test(given)) return given;
  if (servedAt === undefined) return null;
  const base = baseOf(servedAt);
  const [first = ""] = given.split("/");
  const hasHost = /^[\w.-]+:\d+$/.test(first) || first === "localhost" || first === base.hostname;
  const reference = hasHost ? `//${given}` : given;
  const url = URL.canParse(reference, base.href) ? new URL(reference, base).href : "";
  return isHttpUrl(url) ? url : null;
}

/** The same path on the origin that served the card. A bare root is the agent's base, which a proxy may have moved. */
export function onServingOrigin(url: string, servedAt: string): string {
  const [{ pathname, search }, base] = [new URL(url), baseOf(servedAt)];
  return base.origin + (pathname === "/" ? base.pathname : pathname) + search;
}

/** `url` with its origin replaced, if that is `namedOrigin`. */
export function moved(url: string, namedOrigin: string | undefined, origin: string): string {
  const named = new URL(url);
  return named.origin === namedOrigin ? origin + named.pathname + named.search : url;
}

function isHere(url: string): boolean {
  return isThisMachine(addressIn(url) ?? "");
}

/**
 * Whether `url` is the serving origin under a name that holds only on the inside. `maybe` is for one that could also be
 * another server: a port of the owner's machine, the end of a tunnel, or a neighbour on a private network.
 */
export function isInsideName(url: string, servedAt: string): "yes" | "maybe" | "no" {
  const [named, serving] = [new URL(url), new URL(servedAt)];
  if (named.origin === serving.origin) return "no";
  if (["0.0.0.0", "[::]"].includes(named.hostname)) return "yes";
  if (isHere(url)) return named.port === serving.port || !isHere(servedAt) ? "yes" : "maybe";
  // Behind a proxy that ends TLS, a server believes that it is called in the clear.
  if (named.hostname === serving.hostname && named.protocol === "http:" && serving.protocol === "https:")
    return named.port === serving.port ? "yes" : "maybe";
  return isPlainlyPrivate(url) || isInnerName(named.hostname) ? "maybe" : "no";
}

/** An agent that the owner has found at a private address may name any other on that network, but not our machine. */
export function pointsElsewhere(given: string, onCard: string): boolean {
  if (isHere(onCard)) return !isHere(given);
  return !isPlainlyPrivate(given) && new URL(onCard).hostname !== new URL(given).hostname;
}
