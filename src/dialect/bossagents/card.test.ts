import { readFileSync } from "node:fs";
import { Ajv2020 } from "ajv/dist/2020.js";
import { expect, test } from "vitest";
import { z } from "zod";
import { cardOf, SEARCH } from "../../../test/support/guests.js";
import { readCard, readRegistry } from "./card.js";
import { cardSchema, registrySchema } from "./card-schema.js";

const MAIL = { type: "email", address: "Guest@guest.test" };
const HTTP = { type: "http", url: "https://guest.test/api/v1/task", fallback: MAIL };
const registryOf = (...cards) => ({
  registry_version: "1.0",
  agents: cards.map((card) => ({ agent_id: card.agent_id, agent_card: card })),
});
const published = (name) => new Ajv2020().compile(JSON.parse(readFileSync(`schemas/${name}.schema.json`, "utf8")));

test.each([
  ["agent_card", cardSchema],
  ["agent_registry", registrySchema],
])("schemas/%s.schema.json is current; npm run schemas writes it", async (name, schema) => {
  const text = `${JSON.stringify(z.toJSONSchema(schema, { io: "input" }), null, 2)}\n`;
  await expect(text).toMatchFileSnapshot(`../../../schemas/${name}.schema.json`);
});

test.each([
  ["a key, a URL and a fallback", cardOf("a", HTTP), { credential: "key-of-a-0123456789", card: { url: HTTP.url } }],
  [
    "api_key but no key, and a mail endpoint",
    cardOf("a", MAIL, { auth: { method: "api_key" } }),
    { credential: null, card: { url: null } },
  ],
  [
    "an allow-list, and no schemas",
    cardOf("a", MAIL, {
      auth: { method: "email_whitelist", allowed_addresses: ["Bot@guest.test"] },
      capabilities: [{ capability_id: "report-writing" }],
    }),
    { card: { allowedAddresses: ["bot@guest.test"], capabilities: [{ inputSchema: null }] } },
  ],
  ["manual approval", cardOf("a", MAIL, { auth: { method: "manual_approval" } }), { reviewResults: true }],
])("a card with %s loads, and fits the published schemas", (_name, card, read) => {
  expect(readRegistry(registryOf(card))).toMatchObject([read]);
  expect(readCard(card)).toMatchObject({ maySendWork: false, trustsFrom: true, card: { address: "guest@guest.test" } });
  expect([published("agent_card")(card), published("agent_registry")(registryOf(card))]).toEqual([true, true]);
});

test.each([
  [{ name: undefined }, "name", false],
  [{ capabilities: [] }, "capabilities", false],
  [{ capabilities: [SEARCH, { capability_id: "Web Search" }] }, "capabilities.1.capability_id", false],
  [{ capabilities: [SEARCH, SEARCH] }, "capabilities.1.capability_id", true],
  [
    { capabilities: [{ ...SEARCH, input_schema: { type: "object", required: 1 } }] },
    "capabilities.0.input_schema",
    true,
  ],
  [{ endpoint: undefined }, "endpoint", false],
  [{ endpoint: { type: "ftp" } }, "endpoint.type", false],
  [{ endpoint: { type: "http" } }, "endpoint.url", false],
  [{ endpoint: { ...HTTP, url: "https://user:secret@guest.test" } }, "endpoint.url", true],
  [
    { endpoint: { ...HTTP, fallback: { type: "email", address: "a@guest.test\r\nBcc: x" } } },
    "endpoint.fallback.address",
    false,
  ],
  [{ sla: { max_concurrent_tasks: 0 } }, "sla.max_concurrent_tasks", false],
  [{ auth: "secret" }, "auth", false],
  [{ auth: [{ key_value: "secret" }] }, "auth", false],
  [{ auth: { method: "api_key", api_key_field: "Host" } }, "auth.api_key_field", true],
  [{ auth: { method: "api_key", key_value: "secret\r\nX: y" } }, "auth.key_value", true],
  [{ auth: { method: "api_key", key_value: "env:ERRANDRY_MASTER_KEY" } }, "auth.key_value", true],
])("a card with %j is refused, naming the agent and %s and no key", (changes, field, fitsSchema) => {
  const card = JSON.parse(JSON.stringify(cardOf("guest-b", HTTP, changes)));
  for (const load of [() => readCard(card), () => readRegistry(registryOf(cardOf("guest-a", HTTP), card))]) {
    expect(load).toThrow(`Agent guest-b: The field ${field} `);
    expect(load).not.toThrow("secret");
  }
  expect(published("agent_card")(card)).toBe(fitsSchema);
});

test.each([
  [registryOf(cardOf("a", MAIL), cardOf("a", MAIL)), "Agent a: The field agent_id repeats"],
  [{ agents: [{ agent_id: "b", agent_card: cardOf("a", MAIL) }] }, "Agent b: The field agent_card.agent_id"],
  [{ agents: [{ agent_card: cardOf("a", MAIL) }] }, "Agent agents.0: The field agent_id is missing"],
  [{ agents: [{ agent_id: "b", agent_card: {} }] }, "Agent b: The field agent_card.agent_id is missing"],
  [cardOf("a", MAIL), "one card"],
  [{ registry_version: "2.0", agents: [] }, "registry_version"],
])("a registry that is wrong as a whole is refused (%#)", (registry, said) => {
  expect(() => readRegistry(registry)).toThrow(said);
});
