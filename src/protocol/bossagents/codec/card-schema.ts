// The shape of an Agent Card and of a registry. The files in schemas/ are generated from these.

import { z } from "zod";
import { CAPABILITY_ID, ID, isHttpUrl, KEY_HEADER, MAIL_ADDRESS } from "../../../base/names.js";
import { byType, keyword, orQuoted, orUnquoted } from "../../../base/schema/lenient.js";
import { MAX_AMOUNT } from "../../../billing/amount.js";
import { text } from "../../fields.js";

const MAX_SLA_SECONDS = 30 * 24 * 3600;

const id = z.string().regex(ID);
const address = z.string().regex(MAIL_ADDRESS);
const schema = z.union([z.looseObject({}), z.string()]).nullish();
const price = orQuoted(z.number().min(0).max(MAX_AMOUNT)).nullish().catch(null);
/** Our addition. It is only an offer, so one that cannot be read does not spoil the card. */
const pricing = z.looseObject({ per_task: price, per_ktoken: price }).nullish().catch(null).describe("In AgentToken.");
const mail = z.looseObject({ type: z.literal("email"), address });

export const capabilitySchema = z.looseObject({
  capability_id: z.string().regex(CAPABILITY_ID).describe("Lower case, with hyphens: web-intelligence."),
  name: text,
  description: text,
  input_schema: schema.describe("JSON Schema, or one line of prose for each field. Absent means any object."),
  output_schema: schema.describe("JSON Schema, which is enforced, or prose, which only warns."),
  pricing,
});

export const cardSchema = z
  .looseObject({
    agent_id: id,
    name: z.string().regex(/\S/),
    version: orUnquoted(z.string()).nullish(),
    description: text,
    owner: z.looseObject({ organization: text, contact: text }).nullish(),
    capabilities: z.array(capabilitySchema).min(1),
    pricing,
    auth: z
      .looseObject({
        method: keyword(z.enum(["api_key", "email_whitelist", "manual_approval", "oauth2", "oauth", "none"])),
        api_key_field: z
          .string()
          .refine((name) => KEY_HEADER.test(name))
          .nullish()
          .describe("The header that carries the key. The default is X-Agent-Key."),
        key_value: z.string().nullish().describe("The key, or env:NAME to take it from the host's environment."),
        allowed_addresses: z.array(address).nullish(),
        token_url: z
          .string()
          .refine(isHttpUrl)
          .nullish()
          .catch(null)
          .describe("For oauth2: where a host gets tokens by its client credentials."),
        scopes: z.array(z.string()).nullish().catch(null),
      })
      .nullish(),
    endpoint: byType(
      z.discriminatedUnion("type", [
        z.looseObject({
          type: z.literal("http"),
          url: z
            .string()
            .regex(/^https?:\/\//)
            .refine(isHttpUrl),
          fallback: byType(mail).nullish(),
        }),
        mail.extend({ fallback: z.null().optional() }),
      ]),
    ),
    sla: z
      .looseObject({
        response_timeout_seconds: orQuoted(z.number().positive().max(MAX_SLA_SECONDS)).nullish(),
        max_concurrent_tasks: orQuoted(z.int().min(1)).nullish(),
        availability: text,
      })
      .nullish(),
    status: keyword(z.string().regex(/^[a-z_-]{1,40}$/))
      .nullish()
      .describe("Only an agent that is active, the default, is given tasks."),
    registered_at: text,
  })
  .meta({ title: "BossAgents Agent Card" });

export const registrySchema = z
  .looseObject({
    registry_version: orUnquoted(z.string().regex(/^1(\.\d+)*$/)).nullish(),
    updated_at: text,
    agents: z.array(
      z.union([
        cardSchema,
        z
          .looseObject({ agent_id: id.optional(), agent_card: cardSchema.partial({ agent_id: true }) })
          .describe("The agent_id may be given here, in the card, or in both."),
      ]),
    ),
  })
  .meta({ title: "BossAgents agent_registry.json" });
