// What `ask` plans with. Each method gives all of its kind, in the order in which they are tried.

import { headerSecret, notBlank } from "../../base/arguments.js";
import { fail } from "../../base/error.js";
import { checkKeyRoute } from "../../base/model-key.js";
import { checkBaseUrl } from "../../base/names.js";
import { setPlanner, setTemplate } from "../../engine/workflow/setup.js";
import type { Context } from "../../runtime/context.js";
import { readSettings } from "../../settings/queries.js";
import { planners, templates } from "../../workflow/queries.js";
import type { Planner, Template } from "../../workflow/types.js";
import { confirmOwner } from "../owner.js";

export class Templates {
  readonly #context: Context;

  /** @internal */
  constructor(context: Context) {
    this.#context = context;
  }

  /** Keeps a workflow's text, in place of any with the same name. */
  async add(text: string, { file = "workflow" }: { file?: string } = {}): Promise<Template[]> {
    const { engine, store } = this.#context;
    const { loadTemplate } = await import("./reading.js");
    const template = await loadTemplate(text, file, await store.read(readSettings));
    await engine.run(setTemplate, template.name, template);
    return this.list();
  }

  async list(): Promise<Template[]> {
    return (await this.#context.store.read(templates.read)) ?? [];
  }

  async remove(name: string): Promise<Template[]> {
    if (!(await this.list()).some((each) => each.name === name)) fail("template_unknown", { name });
    await this.#context.engine.run(setTemplate, name, null);
    return this.list();
  }
}

export class Planners {
  readonly #context: Context;

  /** @internal */
  constructor(context: Context) {
    this.#context = context;
  }

  /** Its id is `MODEL@HOST`. */
  async add({
    baseUrl: url,
    model: name,
    apiKey,
    allowHttp,
  }: {
    baseUrl: string;
    model: string;
    apiKey?: string;
    /** The one host that the key may go to over plain HTTP. */
    allowHttp?: string;
  }): Promise<Planner[]> {
    const [baseUrl, model] = [checkBaseUrl(url), notBlank("model", name)];
    const [id, key] = [`${model}@${new URL(baseUrl).host}`, apiKey ? headerSecret(apiKey) : null];
    checkKeyRoute(baseUrl, key, allowHttp);
    await confirmOwner(this.#context, "planner add");
    await this.#context.engine.run(setPlanner, id, { id, baseUrl, model, ...(allowHttp && { allowHttp }) }, key);
    return this.list();
  }

  async list(): Promise<Planner[]> {
    return (await this.#context.store.read(planners.read)) ?? [];
  }

  /** By its id, or by its model's name if no other has that. */
  async remove(name: string): Promise<Planner[]> {
    const [found, another] = (await this.list()).filter(({ id, model }) => id === name || model === name);
    if (!found || another) fail("planner_unknown", { name });
    await confirmOwner(this.#context, "planner remove");
    await this.#context.engine.run(setPlanner, found.id, null, null);
    return this.list();
  }
}
