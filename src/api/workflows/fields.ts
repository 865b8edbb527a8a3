// What the operations on runs share.

import type { Context } from "../../runtime/context.js";
import { viewRun } from "../../view/run.js";
import type { RunView } from "../../view/shapes/index.js";
import { amount, deadline, files, flag, jsonObject, local, optionalText, words, yesOrNo } from "../fields.js";
import type { Checked } from "../input.js";
import { resolveRun } from "../tasks/resolve.js";

export const instruction = words(4000);

export const LIMITS = {
  /** In AgentToken, for all steps together. */
  budget: flag("--budget <amount>", "runBudget", amount.optional()),
  deadline: flag("--deadline <time>", "runDeadline", deadline),
};

/** `budget`, `deadline` and `manual` take the place of the file's own. */
export const ORDER = {
  ...LIMITS,
  parameters: jsonObject.optional(),
  /** For the steps that have `filesFrom: [run]`. */
  files,
  customer: flag("--customer <customer>", "runCustomer"),
  manual: flag("--manual", "runManual", yesOrNo),
  /** The same request under an id that was used before gives that run again. Any other is refused. */
  id: flag("--id <id>", "runId"),
  /** What errors call the text. */
  file: optionalText.describe("What errors call the workflow's text."),
  /** The instruction that the workflow was planned from. */
  request: local(instruction.optional()),
};

export type RunOptions = Checked<typeof ORDER>;

/** By its id or a unique prefix. */
export function showRun(context: Context, id: string): Promise<RunView> {
  return context.store.read(async (db) => viewRun(db, await resolveRun(context, db, id), context));
}

export async function runIdOf(context: Context, given: string): Promise<string> {
  return (await context.store.read((db) => resolveRun(context, db, given))).id;
}
