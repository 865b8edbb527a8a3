// Other agents' cards, of A2A 1.0 and 0.3. Those in use leave out much that is required, and mix the two versions.

import { fail } from "../../../base/error.js";
import { isObject, type Json, type JsonObject } from "../../../base/json/json.js";
import { ID, readName } from "../../../base/names.js";
import { sha256 } from "../../../base/text.js";
import { bareCard } from "../../../peer/peer.js";
import type { Traits } from "../../../peer/traits.js";
import type { Binding, Card, Registration } from "../../../peer/types.js";
import { readPrice } from "./billing.js";
import { absolute } from "./card-url.js";
import { fieldOf, listOf, objectOf, textOf, textsOf } from "./loose.js";
import { BILLING, JSON_TYPE, NAME, TEXT, versionOf } from "./names.js";
import { readSecurity } from "./security.js";

const PROTOCOLS = new Map<string, Binding["protocol"]>([
  ["JSONRPC", "JSONRPC"],
  ["HTTPJSON", "HTTP+JSON"],
  ["REST", "HTTP+JSON"],
]);

/** A site may answer any path with some JSON, so one familiar field is not enough. */
export function isCard(document: Json | undefined): document is JsonObject {
  const signs = [["name"], ["url", "supportedInterfaces"], ["skills", "capabilities", "protocolVersion"]];
  return signs.filter((names) => fieldOf(document, ...names) !== undefined).length > 1;
}

/** Beside the interfaces of 1.0, those of 0.3 only repeat them for older clients. */
function interfacesOf(card: JsonObject): { url: string; protocol: string; version: string; tenant: string }[] {
  const listed = listOf(card, "supportedInterfaces");
  const [entries, usual] =
    listed.length > 0 ? [listed, "1.0"] : [[card, ...listOf(card, "additionalInterfaces")], "0.3"];
  return entries.map((entry) => ({
    url: typeof entry === "string" ? entry : textOf(entry, "url") || textOf(card, "url"),
    protocol: textOf(entry, "protocolBinding", "transport", "preferredTransport") || "JSONRPC",
    version: textOf(entry, "protocolVersion") || textOf(card, "protocolVersion") || usual,
    tenant: textOf(entry, "tenant"),
  }));
}

/**
 * The card lists them in its order of preference. Before that comes the newer version. In HTTP+JSON of 0.3 the SDKs
 * disagree on how a file is encoded, so that comes last.
 */
export function chooseInterface(
  card: JsonObject,
  servedAt?: string,
): Pick<Binding, "protocol" | "version" | "tenant"> & { url: string } {
  const offered = interfacesOf(card);
  const usable = offered.flatMap((each) => {
    const protocol = PROTOCOLS.get(each.protocol.toUpperCase().replace(/[^A-Z]/g, ""));
    const [major] = versionOf(each.version.replace(/^v/i, "")).split(".");
    const [version, url] = [
      major === "1" ? "1.0" : major === "0" ? "0.3" : null,
      absolute(each.url, servedAt),
    ] as const;
    return protocol && version && url ? [{ url, protocol, version, tenant: each.tenant }] : [];
  });
  const names = offered.map(
    ({ protocol, version, url }) => `${protocol} ${version} (${url.replace(/\/\/[^/]*@/, "//") || "-"})`,
  );
  return (
    usable.find(({ version }) => version === "1.0") ??
    usable.find(({ protocol }) => protocol === "JSONRPC") ??
    usable[0] ??
    fail("a2a_no_interface", { offered: names.join(", ") })
  );
}

/** A card has no id, so an agent is known by where its card is, or failing that by its own URL. */
export function agentIdOf(url: string): string {
  return `a2a-${sha256(url).slice(0, 12)}`;
}

/** `servedAt` is where any redirects from `foundAt` led. */
export function readCard(card: Json, foundAt?: string, servedAt: string | undefined = foundAt): Registration {
  if (!isObject(card)) return fail("a2a_card_invalid", { detail: JSON.stringify(card) });
  const { url, ...way } = chooseInterface(card, servedAt);
  const extensions = listOf(card.capabilities, "extensions").filter(isObject);
  const billing = way.version === "1.0" && extensions.find(({ uri }) => uri === BILLING);
  const bills = way.protocol === "JSONRPC" && Boolean(billing);
  const unknown = extensions.find((extension) => extension.required === true && !(bills && extension === billing));
  if (unknown) fail("a2a_extension_required", { uri: textOf(unknown, "uri") });
  const { keyHeader, ...security } = readSecurity(card, servedAt);
  const listed = listOf(card, "skills").map((skill) => (typeof skill === "string" ? { id: skill } : skill));
  const skills = new Map(listed.map((skill) => [textOf(skill, "id", "name"), skill]));
  skills.delete("");
  const inputModes = [
    ...new Set([...textsOf(card, "defaultInputModes"), ...listed.flatMap((skill) => textsOf(skill, "inputModes"))]),
  ];
  const takesFiles = inputModes.some((mode) => ![TEXT, JSON_TYPE, "text", "data"].includes(mode));
  const params = billing ? objectOf(billing, "params") : undefined;
  const traits: Traits = bills
    ? { answers: "polled", billing: "declared", takesFiles, keepsHistory: params?.history === true }
    : { answers: "polled", billing: "none", takesFiles };
  const agentId = textOf(params, "agentId");
  const streams = fieldOf(card.capabilities, "streaming") === true;
  const read: Card = {
    ...bareCard(agentIdOf(foundAt ?? url), readName(textOf(card, "name")) ?? new URL(servedAt ?? url).host, traits),
    ownerName: textOf(card.provider, "organization") || textOf(card, "provider"),
    description: textOf(card, "description"),
    version: textOf(card, "version") || null,
    skills: [...new Set(listed.flatMap((skill) => textsOf(skill, "tags")))].map((name) => ({ name, detail: null })),
    capabilities: [...skills].map(([id, skill]) => ({
      id,
      name: readName(textOf(skill, "name")) ?? id,
      description: textOf(skill, "description"),
      inputSchema: null,
      outputSchema: null,
    })),
    price: readPrice(bills ? params : null),
    url,
    keyHeader,
    binding: { ...way, ...security, inputModes, streams, ...(ID.test(agentId) && { agentId }) },
  };
  return { card: read, dialect: NAME, credential: null, maySendWork: false, trustsFrom: false, reviewResults: false };
}
