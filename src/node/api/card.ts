// What this node says about itself: its card, and the capabilities on it.

import { fail } from "../../base/error.js";
import type { JsonObject } from "../../base/json.js";
import { version } from "../../base/version.js";
import { setCapabilities } from "../../engine/setup.js";
import type { Capability } from "../../peer/types.js";
import { mailAccount, readCapabilities, readIdentity, readSettings } from "../../settings/queries.js";
import type { Context } from "../context.js";
import { type Document, readDocument } from "../document.js";
import { loadDialect } from "../wiring.js";

export async function ownCard({ store }: Context, dialectName: string): Promise<JsonObject> {
  const dialect = await loadDialect(dialectName);
  return store.read(async (db) => {
    const { agentId: id, signingKey } = await readIdentity(db);
    const settings = await readSettings(db);
    const { name, ownerName, description, skills, ratePerKToken, profitMargin, url } = settings;
    const { responseTimeoutSeconds, maxConcurrentTasks } = settings;
    return dialect.writeCard({
      id,
      name,
      ownerName,
      description,
      version: version(),
      skills,
      capabilities: await readCapabilities(db),
      sla: { responseTimeoutSeconds, maxConcurrentTasks, availability: "best-effort" },
      price: { ratePerKToken, profitMargin },
      address: (await mailAccount.read(db))?.address ?? null,
      url,
      signingKey,
    });
  });
}

/** A capability as an Agent Card has it. */
export interface CapabilityView {
  capability_id: string;
  name: string;
  description: string;
  input_schema: Capability["inputSchema"];
  output_schema: Capability["outputSchema"];
}

export function viewCapability({ id, name, description, inputSchema, outputSchema }: Capability): CapabilityView {
  return { capability_id: id, name, description, input_schema: inputSchema, output_schema: outputSchema };
}

/** The kinds of task that this node offers to hosts. Each method gives them all, as they then stand. */
export class Capabilities {
  readonly #context: Context;

  /** @internal */
  constructor(context: Context) {
    this.#context = context;
  }

  /** Declares one capability or a list of them, in place of any with the same id. */
  async add(declaration: Document): Promise<CapabilityView[]> {
    const { readCapabilities: read } = await import("../../dialect/bossagents/card.js");
    const added = read(await readDocument(this.#context, declaration));
    const others = (now: Capability[]): Capability[] => now.filter(({ id }) => !added.some((each) => each.id === id));
    await this.#context.engine.run(setCapabilities, (now) => [...others(now), ...added]);
    return this.list();
  }

  async list(): Promise<CapabilityView[]> {
    return (await this.#context.store.read(readCapabilities)).map(viewCapability);
  }

  async remove(id: string): Promise<CapabilityView[]> {
    await this.#context.engine.run(setCapabilities, (now) => {
      const offered = now.map((each) => each.id);
      if (!offered.includes(id)) fail("capability_not_offered", { id, offered: offered.join(", ") || "-" });
      return now.filter((each) => each.id !== id);
    });
    return this.list();
  }
}
