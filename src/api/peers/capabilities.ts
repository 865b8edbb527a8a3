// The capabilities on our own card.

import { fail } from "../../base/error.js";
import { setCapabilities } from "../../engine/setup/setup.js";
import type { Capability } from "../../peer/types.js";
import type { Context } from "../../runtime/context.js";
import { readCapabilities } from "../../settings/queries.js";
import { type CapabilityView, viewCapability } from "../../view/capability.js";
import { type Document, readDocument } from "../document.js";
import { confirmOwner } from "../owner.js";

/** The kinds of task that this node offers to hosts. Each method gives them all, as they then stand. */
export class Capabilities {
  readonly #context: Context;

  /** @internal */
  constructor(context: Context) {
    this.#context = context;
  }

  /** Declares one capability or a list of them, in place of any with the same id. */
  async add(declaration: Document): Promise<CapabilityView[]> {
    const { readDeclaration } = await import("../../protocol/bossagents/codec/card.js");
    const added = readDeclaration(await readDocument(this.#context, declaration));
    await confirmOwner(this.#context, "capability add");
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
