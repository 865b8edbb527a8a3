// What `ask` plans with: the owner's templates, and models.

import { planners, templates } from "../../workflow/queries.js";
import type { Planner, Template } from "../../workflow/types.js";
import type { UnitOfWork } from "../unit.js";

/** An entry with the same name keeps its place in the order. */
function replaced<T>(all: T[], field: keyof T, name: string, next: T | null): T[] {
  if (!all.some((each) => each[field] === name)) return next ? [...all, next] : all;
  return all.flatMap((each) => (each[field] === name ? (next ?? []) : each));
}

/** Null removes it. */
export async function setTemplate(unit: UnitOfWork, name: string, template: Template | null): Promise<void> {
  const all = (await templates.read(unit.db)) ?? [];
  await templates.write(unit.db, replaced(all, "name", name, template));
  await unit.audit(template ? "template_saved" : "template_removed", { details: { name } });
}

export async function setPlanner(
  unit: UnitOfWork,
  id: string,
  planner: Planner | null,
  key: string | null,
): Promise<void> {
  const all = (await planners.read(unit.db)) ?? [];
  await planners.write(unit.db, replaced(all, "id", id, planner));
  await unit.vault.write(unit.db, `plannerKey:${id}`, key);
  await unit.audit(planner ? "planner_saved" : "planner_removed", { details: { id } });
}
