// Agent Cards and the registry.

import { z } from "zod";
import { fail, NodeError, problem } from "../../../base/error.js";
import { isObject, type Json, type JsonObject } from "../../../base/json/json.js";
import { readName } from "../../../base/names.js";
import { checkSchema } from "../../../base/schema/capability.js";
import { shaped } from "../../../base/schema/shape.js";
import { fromMicros, toMicros } from "../../../billing/amount.js";
import type { Tariff } from "../../../billing/types.js";
import { checkCredential } from "../../../peer/credential.js";
import { bareCard } from "../../../peer/peer.js";
import type { Capability, Card, OwnCard, Registration } from "../../../peer/types.js";
import { object } from "../../fields.js";
import { capabilitySchema, cardSchema, registrySchema } from "./card-schema.js";
import { AGENT_KEY, NAME, TASK_ROUTE, TRAITS } from "./names.js";

/** What a node offers until its owner declares something. */
const ANY_TASK = "general-task";

function capabilitiesOf(given: z.infer<typeof capabilitySchema>[], root: (index: number) => string): Capability[] {
  return given.map(({ capability_id: id, name, description, input_schema, output_schema }, index) => {
    if (given.findIndex((other) => other.capability_id === id) < index) {
      fail("field_repeated", { field: `${root(index)}capability_id`, value: id });
    }
    const [inputSchema, outputSchema] = [(input_schema ?? null) as Json, (output_schema ?? null) as Json];
    checkSchema(inputSchema, `${root(index)}input_schema`);
    checkSchema(outputSchema, `${root(index)}output_schema`);
    return { id, name: readName(name ?? "") ?? id, description: description ?? "", inputSchema, outputSchema };
  });
}

/** One capability, a list of them, or a card's. */
export function readDeclaration(document: Json): Capability[] {
  const list = isObject(document) && "capabilities" in document ? document.capabilities : document;
  if (!Array.isArray(list)) return capabilitiesOf([shaped(capabilitySchema, list)], () => "");
  return capabilitiesOf(
    shaped(z.array(capabilitySchema).min(1), list, "capabilities"),
    (index) => `capabilities.${index}.`,
  );
}

function tariffsIn(pricing: z.infer<typeof capabilitySchema>["pricing"], capability: string | null): Tariff[] {
  const [per, amount] =
    pricing?.per_task == null ? ["ktoken" as const, pricing?.per_ktoken] : ["task" as const, pricing.per_task];
  return amount == null ? [] : [{ capability, per, amount: fromMicros(toMicros(amount)) }];
}

function readFields(document: Json): Registration {
  const { auth, endpoint, sla, owner, ...card } = shaped(cardSchema, document);
  const address = (endpoint.type === "email" ? endpoint : endpoint.fallback)?.address.toLowerCase() ?? null;
  const [url, tokenUrl] = [endpoint.type === "http" ? endpoint.url : null, auth?.token_url ?? null];
  const read: Card = {
    ...bareCard(card.agent_id, readName(card.name), TRAITS),
    ownerName: owner?.organization ?? "",
    contact: owner?.contact ?? null,
    description: card.description ?? "",
    version: card.version ?? null,
    capabilities: capabilitiesOf(card.capabilities, (index) => `capabilities.${index}.`),
    askedTariffs: [
      ...tariffsIn(card.pricing, null),
      ...card.capabilities.flatMap((each) => tariffsIn(each.pricing, each.capability_id)),
    ],
    status: card.status ?? "active",
    sla: {
      responseTimeoutSeconds: sla?.response_timeout_seconds ?? null,
      maxConcurrentTasks: sla?.max_concurrent_tasks ?? null,
      availability: sla?.availability ?? null,
    },
    address,
    allowedAddresses: (auth?.allowed_addresses ?? []).map((each) => each.toLowerCase()),
    url,
    keyHeader: auth?.api_key_field ?? AGENT_KEY,
    oauth: auth?.method.startsWith("oauth")
      ? {
          tokenUrl,
          scopes: auth.scopes ?? [],
          isVetted: tokenUrl !== null && url !== null && new URL(tokenUrl).hostname === new URL(url).hostname,
        }
      : undefined,
  };
  return {
    card: read,
    dialect: NAME,
    credential: auth?.key_value ? checkCredential(auth.key_value, "auth.key_value") : null,
    maySendWork: false,
    trustsFrom: address !== null,
    reviewResults: auth?.method === "manual_approval",
  };
}

const wrapperSchema = z.looseObject({ agent_id: z.string().nullish(), agent_card: object });

/** A card, bare or as `agent_card`. Its id may stand in it, beside it, or in both places. */
function readEntry(entry: Json): Registration {
  if (!isObject(entry) || !("agent_card" in entry)) return readFields(entry);
  const { agent_id: id, agent_card: card } = shaped(wrapperSchema, entry);
  const registration = readFields(id == null ? card : { ...card, agent_id: card.agent_id ?? id });
  if (id != null && registration.card.id !== id) fail("agent_id_differs", { id: registration.card.id });
  return registration;
}

/** An error names the agent, or failing that its place in the file. */
function ofAgent<T>(entry: Json, place: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof NodeError)) throw error;
    const ids = [entry, isObject(entry) && entry.agent_card].map((each) => isObject(each) && each.agent_id);
    const agent = ids.find((id) => typeof id === "string") ?? place;
    throw new NodeError({ ...error.problem, within: problem("in_card", { agent }) });
  }
}

export function readCard(document: Json): Registration {
  if (isObject(document) && Array.isArray(document.agents)) fail("card_is_registry");
  return ofAgent(document, "?", () => readEntry(document));
}

/** Agents that are keyed by their ids, as entries of the usual list. */
function listed(byId: JsonObject): Json[] {
  return Object.entries(byId).map(([id, entry]) => ({
    agent_id: id,
    agent_card: isObject(entry) && "agent_card" in entry ? (entry.agent_card ?? null) : entry,
  }));
}

/** The whole file, or its list of agents alone. */
export function readRegistry(document: Json): Registration[] {
  if (isObject(document) && "capabilities" in document) fail("registry_is_card");
  const given = Array.isArray(document) ? { agents: document } : document;
  const whole = isObject(given) && isObject(given.agents) ? { ...given, agents: listed(given.agents) } : given;
  const { agents } = shaped(registrySchema.extend({ agents: z.array(z.custom<Json>()) }), whole);
  const ids = new Set<string>();
  return agents.map((entry, index) =>
    ofAgent(entry, `agents.${index}`, () => {
      const registration = readEntry(entry);
      const { id } = registration.card;
      if (ids.has(id)) fail("field_repeated", { field: "agent_id", value: id });
      ids.add(id);
      return registration;
    }),
  );
}

function writeCapability({ id, name, description, inputSchema, outputSchema }: Capability): JsonObject {
  return {
    capability_id: id,
    name,
    description,
    ...(inputSchema !== null && { input_schema: inputSchema }),
    ...(outputSchema !== null && { output_schema: outputSchema }),
  };
}

/** It has no `key_value`: each host gets a key of its own, apart from the card. */
export function writeCard(card: OwnCard): JsonObject {
  const { name, description, address, url, sla } = card;
  if (!url && !address) fail("no_way_back");
  const mail = address === null ? null : { type: "email", address };
  const anyTask = { id: ANY_TASK, name, description, inputSchema: null, outputSchema: null };
  return {
    agent_id: card.id,
    name,
    version: card.version,
    description,
    owner: { organization: card.ownerName, contact: address ?? "" },
    capabilities: (card.capabilities.length > 0 ? card.capabilities : [anyTask]).map(writeCapability),
    auth: url
      ? { method: "api_key", api_key_field: AGENT_KEY }
      : { method: "email_whitelist", allowed_addresses: [address] },
    endpoint: url ? { type: "http", url: url + TASK_ROUTE, ...(mail && { fallback: mail }) } : mail,
    sla: {
      response_timeout_seconds: sla.responseTimeoutSeconds,
      max_concurrent_tasks: sla.maxConcurrentTasks,
      availability: sla.availability,
    },
    status: "active",
  };
}
