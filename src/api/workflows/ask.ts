// From an instruction to a plan: by the owner's templates, then by each model, then by the example that is shipped.

import { readFile } from "node:fs/promises";
import { fail, inWords, NodeError, type Problem, problem } from "../../base/error.js";
import { inPackage } from "../../base/paths.js";
import { checkCustomer } from "../../customer/queries.js";
import { boundTo } from "../../engine/customer/customers.js";
import { listPeers } from "../../peer/queries.js";
import type { Context } from "../../runtime/context.js";
import { readSettings } from "../../settings/queries.js";
import { isCustomer, problemFor } from "../../view/reader.js";
import { loadWorkflow } from "../../workflow/load.js";
import { matchInstruction } from "../../workflow/parameters.js";
import { planners, templates } from "../../workflow/queries.js";
import { readTemplate } from "../../workflow/read.js";
import type { Template } from "../../workflow/types.js";
import type { RunOptions } from "./fields.js";
import { type Draft, draft } from "./launch.js";

const EXAMPLE = inPackage("examples/intelligence/workflow.yaml");

/** Null if the instruction is not one of the template's. */
async function byTemplate(
  context: Context,
  { name, when, text }: Template,
  kind: string,
  instruction: string,
  options: RunOptions,
): Promise<Draft | null> {
  const taken = matchInstruction(when, instruction);
  if (!taken) return null;
  const parameters = { ...taken, ...options.parameters };
  // A plan stops at the first capability that nobody offers, and the owner should hear of them all.
  const { offered, limits } = await context.store.read(async (db) => ({
    offered: (await listPeers(db))
      .filter(await boundTo(db, context.customerId))
      .flatMap(({ capabilities }) => capabilities.map(({ id }) => id)),
    limits: await readSettings(db),
  }));
  const wanted = (await loadWorkflow(text, name, parameters, limits)).steps.flatMap(
    ({ ways: [first] }) => first?.capability ?? [],
  );
  const missing = [...new Set(wanted)].filter((id) => !offered.includes(id));
  if (missing.length > 0) fail("capability_missing", { id: missing.join(", ") });
  return draft(context, text, `${kind}:${name}`, { ...options, file: name, parameters });
}

export async function planInstruction(
  context: Context,
  instruction: string,
  options: RunOptions,
  signal: AbortSignal,
): Promise<Draft> {
  const { store, lang } = context;
  const { own, models, limits, peers } = await store.read(async (db) => {
    const customerId = options.customer === undefined ? null : await checkCustomer(db, options.customer);
    return {
      own: (await templates.read(db)) ?? [],
      models: (await planners.read(db)) ?? [],
      limits: await readSettings(db),
      peers: (await listPeers(db)).filter(await boundTo(db, customerId)),
    };
  });
  const example = readTemplate(await readFile(EXAMPLE, "utf8"), "workflow.yaml", limits);
  const ofTemplate = (kind: string) => (template: Template) => ({
    name: template.name,
    isOwners: kind === "template",
    plan: () => byTemplate(context, template, kind, instruction, options),
  });
  const ways = [
    ...own.map(ofTemplate("template")),
    ...models.map((planner) => ({
      name: planner.id,
      isOwners: false,
      plan: async () =>
        (await import("./model.js")).planByModel(
          context,
          planner,
          instruction,
          options,
          signal,
          planner === models.at(-1),
        ),
    })),
    ...(own.some(({ name }) => name === example.name) ? [] : [example]).map(ofTemplate("example")),
  ];
  const misses: Problem[] = [];
  for (const { name, isOwners, plan } of ways) {
    try {
      const found = await plan();
      const passedOver = (isCustomer(context) ? [] : misses).map((miss) =>
        problem("plan_passed_over", { reason: inWords(miss, lang) }),
      );
      if (found) return { ...found, plan: { ...found.plan, warnings: [...passedOver, ...found.plan.warnings] } };
    } catch (error) {
      if (signal.aborted) fail("cancelled");
      if (!(error instanceof NodeError) || error.code === "store_failed") throw error;
      if (!isCustomer(context)) misses.push({ within: problem("in_plan", { name }), ...error.problem });
      // A template that does not work for this customer may have been written for another, and for its peers.
      else if (!isOwners || error.code === "parameter_missing")
        misses.push({ ...problemFor(context, error.problem), within: undefined });
    }
  }
  const nearest =
    misses.find(({ code }) => code === "capability_missing" || code === "capability_unknown") ?? misses[0];
  if (nearest) throw new NodeError(nearest);
  const offers = peers.flatMap(({ capabilities, skills }) => [
    ...capabilities.map(({ id }) => id),
    ...skills.map(({ name }) => name),
  ]);
  return fail("no_plan", { offered: [...new Set(offers)].join(", ") || "-" });
}
