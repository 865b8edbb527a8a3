// This node's Agent Card, and its signatures.

import canonicalize from "canonicalize";
import { FlattenedSign } from "jose";
import { fail } from "../../../base/error.js";
import { type JsonObject, wellFormed } from "../../../base/json/json.js";
import { CURRENCY } from "../../../billing/amount.js";
import { fingerprint } from "../../../peer/peer.js";
import type { OwnCard } from "../../../peer/types.js";
import { BILLING, BYTES, INPUT_MODES, JSON_TYPE, KEYS_PATH, MARKDOWN, ROUTE, TEXT } from "./names.js";

/** What a node offers until its owner names something. */
const ANY_TASK = "general-task";
const ALGORITHM = "EdDSA";
/** A client takes the first that it speaks. */
const INTERFACES = [
  { protocolBinding: "JSONRPC", protocolVersion: "1.0" },
  { protocolBinding: "HTTP+JSON", protocolVersion: "1.0" },
  { protocolBinding: "JSONRPC", protocolVersion: "0.3" },
];

/** The skills on our card that are no capabilities. */
export function plainSkillsOf({ skills, capabilities }: Pick<OwnCard, "skills" | "capabilities">): string[] {
  const names = skills.length + capabilities.length > 0 ? skills.map(({ name }) => name) : [ANY_TASK];
  return names.filter((name) => !capabilities.some(({ id }) => id === name));
}

/** It has no empty value, which the SDK would leave out of what is signed and other readers would not. */
export function writeCard(card: OwnCard): JsonObject {
  const { name, ownerName, capabilities, price } = card;
  const url = card.url ?? fail("a2a_needs_url");
  const description = card.description || name;
  const skills = [
    ...capabilities.map(({ id, name, description, inputSchema }) => ({
      id,
      name,
      tags: [id],
      description: [description || name, inputSchema && `Input: ${JSON.stringify(inputSchema)}`]
        .filter(Boolean)
        .join("\n"),
    })),
    ...plainSkillsOf(card).map((id) => ({
      id,
      name: id,
      tags: [id],
      description: card.skills.find((skill) => skill.name === id)?.detail || description,
    })),
  ];
  const billing = { uri: BILLING, description: "A budget goes with the request, and a metered bill with the result." };
  return {
    name,
    description,
    version: card.version,
    ...(ownerName && { provider: { organization: ownerName, url } }),
    supportedInterfaces: INTERFACES.map((each) => ({ url: url + ROUTE, ...each })),
    capabilities: {
      streaming: true,
      pushNotifications: true,
      extendedAgentCard: false,
      extensions: [{ ...billing, params: { ...price, currency: CURRENCY, agentId: card.id, history: true } }],
    },
    securitySchemes: { bearer: { httpAuthSecurityScheme: { scheme: "Bearer" } } },
    securityRequirements: [{ schemes: { bearer: { list: ["peer"] } } }],
    defaultInputModes: INPUT_MODES,
    defaultOutputModes: [TEXT, MARKDOWN, JSON_TYPE, BYTES],
    skills,
  };
}

export function writeKeys({ signingKey }: OwnCard): JsonObject {
  const x = signingKey ?? "";
  return { keys: [{ kty: "OKP", crv: "Ed25519", use: "sig", alg: ALGORITHM, kid: fingerprint(x), x }] };
}

/**
 * Section 8.4. A client that names no version may be of either, so for it the card also has the fields of 0.3, and a
 * signature for each way of reading it.
 */
export async function signCard(own: OwnCard, privateKey: string, isForBoth: boolean): Promise<JsonObject> {
  const header = { alg: ALGORITHM, typ: "JOSE", kid: fingerprint(own.signingKey ?? ""), jku: own.url + KEYS_PATH };
  const sign = async (card: JsonObject): Promise<JsonObject> => {
    const unsigned = new FlattenedSign(Buffer.from(canonicalize(card) ?? "")).setProtectedHeader(header);
    const jws = await unsigned.sign(JSON.parse(privateKey));
    return { protected: jws.protected ?? "", signature: jws.signature };
  };
  const card = wellFormed(writeCard(own));
  // The SDK's client loses the security schemes before it verifies.
  const { securitySchemes: _lost, ...asTheSdkReads } = card;
  const signatures = [await sign(card), await sign(asTheSdkReads)];
  if (!isForBoth) return { ...card, signatures };
  const both = {
    ...card,

    protocolVersion: "0.3.0",
    url: own.url + ROUTE,
    preferredTransport: "JSONRPC",
    security: [{ bearer: ["peer"] }],
    securitySchemes: { bearer: { type: "http", scheme: "bearer", httpAuthSecurityScheme: { scheme: "Bearer" } } },
  };
  return { ...both, signatures: [await sign(both), ...signatures] };
}
