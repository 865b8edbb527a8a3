import { readFileSync } from "node:fs";
import { Ajv2020 } from "ajv/dist/2020.js";
import { expect, test } from "vitest";
import { z } from "zod";
import { cardOf, SEARCH } from "../../../../test/support/guests.js";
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
  await expect(text).toMatchFileSnapshot(`../../../../schemas/${name}.schema.json`);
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
  [{ sla: { response_timeout_seconds: "1,000" } }, "sla.response_timeout_seconds", false],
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
  [{ agents: [{ agent_card: {} }] }, "Agent agents.0: The field agent_id is missing"],
  [{ agents: [{ agent_card: { agent_id: "b" } }] }, "Agent b: The field name is missing"],
  [[cardOf("a", MAIL), { agent_card: cardOf("a", MAIL) }], "Agent a: The field agent_id repeats"],
  [cardOf("a", MAIL), "one card"],
  [{ registry_version: "2.0", agents: [] }, "registry_version"],
])("a registry that is wrong as a whole is refused (%#)", (registry, said) => {
  expect(() => readRegistry(registry)).toThrow(said);
});

const { agent_id, ...nameless } = cardOf("a", HTTP);

test.each([
  ["its cards directly", cardOf("a", HTTP)],
  ["the id in the card alone", { agent_card: cardOf("a", HTTP) }],
  ["the id beside the card alone", { agent_id, agent_card: nameless }],
])("a registry that gives %s is the same, as a whole file or a bare list", (_name, entry) => {
  const clean = readRegistry(registryOf(cardOf("a", HTTP)));
  expect(readRegistry({ registry_version: 1, agents: [entry] })).toEqual(clean);
  expect(readRegistry([entry])).toEqual(clean);
  expect([readCard(entry)]).toEqual(clean);
  expect(published("agent_registry")({ agents: [entry] })).toBe(true);
});

test("quotes around a card's numbers, and the case of its keywords, make no difference", () => {
  const typed = cardOf(
    "a",
    { ...HTTP, type: " HTTP", fallback: { ...MAIL, type: "Email" } },
    {
      version: 2.1,
      status: "Active",
      auth: { method: "MANUAL_APPROVAL" },
      sla: { response_timeout_seconds: "60", max_concurrent_tasks: "３" },
    },
  );
  expect(readCard(typed)).toMatchObject({
    reviewResults: true,
    card: {
      version: "2.1",
      status: "active",
      url: HTTP.url,
      address: "guest@guest.test",
      sla: { responseTimeoutSeconds: 60, maxConcurrentTasks: 3 },
    },
  });
});

test("a registry may key its agents by their ids, which a card must not contradict", () => {
  const { agent_id: _id, ...bare } = cardOf("a", HTTP);
  const agents = { a: bare, b: cardOf("b", HTTP), c: { agent_card: bare } };
  expect(readRegistry({ agents }).map(({ card }) => card.id)).toEqual(["a", "b", "c"]);
  expect(() => readRegistry({ agents: { a: cardOf("b", HTTP) } })).toThrow(
    expect.objectContaining({ code: "agent_id_differs" }),
  );
});
