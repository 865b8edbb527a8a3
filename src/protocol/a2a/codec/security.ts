// How a card wants its callers to prove themselves.

import { fail } from "../../../base/error.js";
import { isObject, type Json, type JsonObject } from "../../../base/json/json.js";
import { KEY_HEADER } from "../../../base/names.js";
import type { Binding, Card } from "../../../peer/types.js";
import { absolute, pointsElsewhere } from "./card-url.js";
import { fieldOf, listOf, objectOf, textOf, textsOf } from "./loose.js";

/** RFC 6749 §3.3. */
const SCOPE = /^[\x21\x23-\x5b\x5d-\x7e]+$/;
/** By the `type` of 0.3, the field of 1.0. */
const KINDS = {
  apikey: "apiKeySecurityScheme",
  http: "httpAuthSecurityScheme",
  oauth2: "oauth2SecurityScheme",
  openidconnect: "openIdConnectSecurityScheme",
  mutualtls: "mtlsSecurityScheme",
};

/** The JavaScript SDK's server gives a choice of fields out in its inner form. */
function unwrapped(given: Json | undefined, field: string): Json | undefined {
  const inner = objectOf(given, field);
  return typeof inner?.$case === "string" ? { [inner.$case]: inner.value ?? null } : given;
}

function schemeOf(name: string, given: Json): { name: string; kind: string; fields: JsonObject }[] {
  const scheme = unwrapped(given, "scheme");
  for (const [kind, field] of Object.entries(KINDS)) {
    const fields = objectOf(scheme, field);
    if (fields) return [{ name, kind, fields }];
  }
  return isObject(scheme) ? [{ name, kind: textOf(scheme, "type").toLowerCase(), fields: scheme }] : [];
}

/** Each scheme that a card or a skill requires, with its scopes. */
function requirementsOf(holder: Json): [name: string, scopes: string[]][] {
  return listOf(holder, "securityRequirements", "security").flatMap((requirement) => {
    const schemes = objectOf(requirement, "schemes") ?? (isObject(requirement) ? requirement : {});
    return Object.entries(schemes).map(([name, scopes]): [string, string[]] => [
      name,
      textsOf(isObject(scopes) ? scopes : { list: scopes }, "list"),
    ]);
  });
}

function tokenUrlIn({ flows }: JsonObject): string {
  return textOf(fieldOf(unwrapped(flows, "flow"), "clientCredentials"), "tokenUrl");
}

function oauthOf(written: string, scopes: string[], servedAt?: string): Binding["oauth"] {
  const tokenUrl = written ? absolute(written, servedAt) : null;
  const isVetted = !tokenUrl || servedAt === undefined || !pointsElsewhere(servedAt, tokenUrl);
  return { tokenUrl, isVetted, scopes: [...new Set(scopes)].filter((scope) => SCOPE.test(scope)) };
}

type Security = Pick<Card, "keyHeader"> & Pick<Binding, "key" | "needsKey" | "oauth">;

/** Whatever is no API key takes a bearer token. */
export function readSecurity(card: JsonObject, servedAt?: string): Security {
  const required = [card, ...listOf(card, "skills")].flatMap(requirementsOf);
  const declared = new Map(Object.entries(objectOf(card, "securitySchemes") ?? {}));
  const names = new Set([...required.map(([name]) => name), ...declared.keys()]);
  const schemes = [...names].flatMap((name) => schemeOf(name, declared.get(name) ?? null));
  const grants = schemes.filter(({ kind }) => kind === "oauth2" || kind === "openidconnect");
  const grant = grants.find(({ fields }) => tokenUrlIn(fields)) ?? grants[0];
  const scopes = required.flatMap(([name, scopes]) => (name === grant?.name ? scopes : []));
  const oauth = grant && oauthOf(tokenUrlIn(grant.fields), scopes, servedAt);
  const first = schemes.find(({ kind }) => kind !== "mutualtls");
  const bearer = { keyHeader: null, key: null, needsKey: first !== undefined, ...(oauth && { oauth }) };
  if (first?.kind !== "apikey") return bearer;
  const [place, name] = [textOf(first.fields, "location", "in").toLowerCase(), textOf(first.fields, "name")];
  if (!KEY_HEADER.test(name)) fail("field_invalid", { field: "securitySchemes", value: JSON.stringify(name) });
  return place === "query" || place === "cookie" ? { ...bearer, key: { place, name } } : { ...bearer, keyHeader: name };
}
