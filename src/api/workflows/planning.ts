// What `ask` plans with. Each operation gives all of its kind, in the order in which they are tried.

import { headerSecret } from "../../base/arguments.js";
import { fail } from "../../base/error.js";
import { checkBaseUrl, checkKeyRoute } from "../../base/names.js";
import { setPlanner, setTemplate } from "../../engine/setup/setup.js";
import type { Context } from "../../runtime/context.js";
import type { Wording } from "../../screen/wording.js";
import { readSettings } from "../../settings/queries.js";
import { planners, templates } from "../../workflow/queries.js";
import type { Planner, Template } from "../../workflow/types.js";
import { local, someText, text } from "../fields.js";
import { asField } from "../input.js";
import { operation, type Screens } from "../operation.js";
import { confirmOwner } from "../owner.js";
import { MODEL } from "../setup/runners.js";

const listTemplates = async ({ store }: Context): Promise<Template[]> => (await store.read(templates.read)) ?? [];
const listPlanners = async ({ store }: Context): Promise<Planner[]> => (await store.read(planners.read)) ?? [];

const showTemplates = (all: Template[], screens: Screens, wording: Wording): string =>
  screens.table(all.map(({ name, description, when }) => [name, description || when.join("  ")])) ||
  wording.say("noTemplates");
const showPlanners = (all: Planner[], screens: Screens, wording: Wording): string =>
  screens.table(all.map(({ id, baseUrl }) => [id, baseUrl])) || wording.say("noPlanners");

export const planningOperations = {
  /** Keeps a workflow's text, in place of any with the same name. `file` is what errors call it. */
  "templates.add": operation({
    help: "templateAdd",
    input: { text, file: local(text.default("workflow")) },
    args: ["text"],
    async run(context, { text, file }) {
      const { loadTemplate } = await import("../../workflow/load.js");
      const template = await loadTemplate(text, file, await context.store.read(readSettings));
      await context.engine.run(setTemplate, template.name, template);
      return listTemplates(context);
    },
    output: ({ template }) => template.array(),
    http: { route: "POST /templates", id: "addTemplate" },
    cli: { usage: "template add <file>", examples: ["market.yaml"], reads: { text: "text" }, show: showTemplates },
  }),

  "templates.list": operation({
    help: "templateList",
    run: listTemplates,
    output: ({ page, template }) => page(template),
    http: {
      route: "GET /templates",
      id: "listTemplates",
      summary: "List templates, by name.",
      pagedBy: ({ name }) => name,
    },
    cli: { usage: "template list", show: showTemplates },
  }),

  "templates.remove": operation({
    help: "templateRemove",
    input: { name: text },
    args: ["name"],
    async run(context, { name }) {
      if (!(await listTemplates(context)).some((each) => each.name === name)) fail("template_unknown", { name });
      await context.engine.run(setTemplate, name, null);
      return listTemplates(context);
    },
    output: ({ template }) => template.array(),
    http: { route: "DELETE /templates/{name}", id: "removeTemplate" },
    cli: { usage: "template remove <name>", examples: ["market"], show: showTemplates },
  }),

  /** Its id is `MODEL@HOST`. */
  "planners.add": operation({
    help: "plannerAdd",
    input: {
      ...MODEL,
      baseUrl: { ...MODEL.baseUrl, ...asField(text) },
      model: { ...MODEL.model, ...asField(someText) },
    },
    async run(context, { baseUrl: url, model, apiKey, allowHttp }) {
      const [baseUrl, key] = [checkBaseUrl(url), apiKey ? headerSecret(apiKey) : null];
      const id = `${model}@${new URL(baseUrl).host}`;
      checkKeyRoute(baseUrl, key, allowHttp);
      await confirmOwner(context, "planner add");
      await context.engine.run(setPlanner, id, { id, baseUrl, model, ...(allowHttp && { allowHttp }) }, key);
      return listPlanners(context);
    },
    output: ({ planner }) => planner.array(),
    http: { route: "POST /planners", id: "addPlanner" },
    cli: {
      usage: "planner add",
      examples: ["--base-url http://127.0.0.1:11434/v1 --model qwen3"],
      asks: { baseUrl: "askBaseUrl", model: "askModel" },
      show: showPlanners,
    },
  }),

  "planners.list": operation({
    help: "plannerList",
    run: listPlanners,
    output: ({ page, planner }) => page(planner),
    http: { route: "GET /planners", id: "listPlanners", summary: "List planners, by id.", pagedBy: ({ id }) => id },
    cli: { usage: "planner list", show: showPlanners },
  }),

  /** By its id, or by its model's name if no other has that. */
  "planners.remove": operation({
    help: "plannerRemove",
    input: { name: text },
    args: ["name"],
    async run(context, { name }) {
      const [found, another] = (await listPlanners(context)).filter(({ id, model }) => id === name || model === name);
      if (!found || another) fail("planner_unknown", { name });
      await confirmOwner(context, "planner remove");
      await context.engine.run(setPlanner, found.id, null, null);
      return listPlanners(context);
    },
    output: ({ planner }) => planner.array(),
    http: { route: "DELETE /planners/{name}", id: "removePlanner" },
    cli: { usage: "planner remove <name>", examples: ["qwen3"], show: showPlanners },
  }),
};
