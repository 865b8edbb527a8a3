// A card's signatures (section 8.4): JWS, each over the card without them.

import { isDeepStrictEqual } from "node:util";
import { type AgentCard, canonicalizeAgentCard } from "@a2a-js/sdk";
import { isLegacyAgentCard, parseLegacyAgentCard } from "@a2a-js/sdk/compat/v0_3/client";
import canonicalize from "canonicalize";
import {
  type CryptoKey,
  calculateJwkThumbprint,
  createLocalJWKSet,
  decodeProtectedHeader,
  exportJWK,
  flattenedVerify,
  type JSONWebKeySet,
  type JWSHeaderParameters,
} from "jose";
import { isObject, type Json, type JsonObject } from "../../../base/json/json.js";
import { chooseInterface } from "./card.js";
import { listOf, objectOf, textOf } from "./loose.js";
import { readSecurity } from "./security.js";

const MAX_SIGNATURES = 8;
const MAX_KEYS = 20;
/** Stands for any place that a card is served at, so that relative URLs can be compared. */
const ANYWHERE = "https://card.invalid/";

export interface Signature {
  jws: { protected: string; signature: string };
  /** Null if it cannot be read. */
  header: JWSHeaderParameters | null;
}

function attempt<T>(work: () => T): T | null {
  try {
    return work();
  } catch {
    return null;
  }
}

export function signaturesOf(card: JsonObject): Signature[] {
  return listOf(card, "signatures")
    .slice(0, MAX_SIGNATURES)
    .map((entry) => {
      const jws = { protected: textOf(entry, "protected"), signature: textOf(entry, "signature") };
      return { jws, header: attempt(() => ({ ...objectOf(entry, "header"), ...decodeProtectedHeader(jws) })) };
    });
}

function withoutEmpty(value: Json): Json {
  if (typeof value !== "object" || value === null) return value === "" ? null : value;
  const entries = Object.entries(value)
    .map(([key, each]) => [key, withoutEmpty(each)] as const)
    .filter(([, each]) => each !== null);
  if (entries.length === 0) return null;
  return Array.isArray(value) ? entries.map(([, each]) => each) : Object.fromEntries(entries);
}

/** The Python SDK of 0.3 leaves out what has its default value, and escapes all that is not ASCII. */
function asOldPythonSigns({ protocolVersion, preferredTransport, securitySchemes, ...card }: JsonObject): string {
  const schemes = Object.entries(isObject(securitySchemes) ? securitySchemes : {});
  const signed = withoutEmpty({
    ...card,
    protocolVersion: protocolVersion === "0.3.0" ? null : (protocolVersion ?? null),
    preferredTransport: preferredTransport === "JSONRPC" ? null : (preferredTransport ?? null),
    securitySchemes: Object.fromEntries(schemes.map(([name, scheme]) => [name, { ...Object(scheme), type: null }])),
  });
  return (canonicalize(signed) ?? "").replace(
    /[\x7f-\uffff]/g,
    (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/**
 * The texts that signers make of a card, the fullest first. The Go SDK signs it as it is served. Those for Python and
 * JavaScript sign the fields of 1.0 that are not empty, even where they serve it as 0.3.
 */
function payloadsOf({ signatures: _signatures, ...card }: JsonObject): { text: string; isWhole: boolean }[] {
  const whole = [() => canonicalize(card), () => canonicalize(withoutEmpty(card)), () => asOldPythonSigns(card)];
  const known = [
    () => canonicalizeAgentCard(card as unknown as AgentCard),
    () => (isLegacyAgentCard(card) ? canonicalizeAgentCard(parseLegacyAgentCard(card)) : null),
  ];
  return [...whole, ...known].flatMap((form, index) => {
    const text = attempt(form);
    return text ? [{ text, isWhole: index < whole.length }] : [];
  });
}

/** A signer's form leaves fields out, and one of those must not be what sends tasks elsewhere. */
function leadsElsewhere(card: JsonObject, signed: JsonObject): boolean {
  const urlOn = (holder: JsonObject): string | null => attempt(() => chooseInterface(holder, ANYWHERE).url);
  return ("supportedInterfaces" in signed || "url" in signed) && urlOn(signed) !== urlOn(card);
}

/** Whether what was signed says where tasks, keys and secrets go. The JavaScript SDK drops its security schemes. */
function coversPlaces(card: JsonObject, signed: JsonObject): boolean {
  const placesOf = (holder: JsonObject, name: string): unknown => {
    const scheme = objectOf(holder, "securitySchemes")?.[name] ?? null;
    const { keyHeader, key, oauth } = readSecurity({ securitySchemes: { scheme } }, ANYWHERE);
    return [keyHeader, key, oauth?.tokenUrl];
  };
  const names = Object.keys(objectOf(card, "securitySchemes") ?? {});
  return (
    "supportedInterfaces" in signed &&
    names.every((name) => isDeepStrictEqual(placesOf(card, name), placesOf(signed, name)))
  );
}

/** The keys of a JWK Set that the header may mean. */
export async function keysFor(header: JWSHeaderParameters, keys: Json[]): Promise<CryptoKey[]> {
  const pick = (key: JsonObject): Promise<CryptoKey | null> =>
    createLocalJWKSet({ keys: [{ kid: header.kid, ...key }] } as JSONWebKeySet)(header).catch(() => null);
  return (await Promise.all(keys.filter(isObject).slice(0, MAX_KEYS).map(pick))).filter((key) => key !== null);
}

/** The key's thumbprint is that of RFC 7638. Null if no form of the card fits the signature. */
export async function verified(
  card: JsonObject,
  { jws }: Signature,
  keys: CryptoKey[],
): Promise<{ isPartial: boolean; thumbprint: string } | null> {
  for (const { text, isWhole } of payloadsOf(card)) {
    const payload = Buffer.from(text).toString("base64url");
    for (const key of keys) {
      if (!(await flattenedVerify({ ...jws, payload }, key).catch(() => null))) continue;
      const signed: JsonObject = JSON.parse(text);
      if (leadsElsewhere(card, signed)) continue;
      const isPartial = !isWhole && !coversPlaces(card, signed);
      return { isPartial, thumbprint: await calculateJwkThumbprint(await exportJWK(key)) };
    }
  }
  return null;
}
