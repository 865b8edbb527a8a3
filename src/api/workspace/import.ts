// Takes in a workspace of the agent-network scripts.

import { type Explanation, explain } from "../../base/error.js";
import type { Adopted } from "../../engine/setup/import-workspace.js";
import type { Context } from "../../runtime/context.js";
import type { StatusView } from "../../view/shapes/index.js";
import { runAsOwner } from "../owner.js";
import { viewStatus } from "../setup/status.js";

export interface WorkspaceReport extends Omit<Adopted, "warnings">, Pick<StatusView, "agentId" | "name" | "balance"> {
  warnings: Explanation[];
}

/** `peopleOnly` leaves out the ledger and the tasks. */
export async function importWorkspace(
  context: Context,
  folder: string,
  { allowUnsigned = false, peopleOnly = false }: { allowUnsigned?: boolean; peopleOnly?: boolean },
): Promise<WorkspaceReport> {
  const { lang } = context;
  const [{ readWorkspace }, { adoptWorkspace }] = await Promise.all([
    import("../../protocol/agent-network/workspace/read.js"),
    import("../../engine/setup/import-workspace.js"),
  ]);
  const workspace = await readWorkspace(folder, peopleOnly);
  const { warnings, ...counts } = await runAsOwner(context, "import", async (unit, needsOwner) => {
    const { isNews, ...adopted } = await adoptWorkspace(unit, workspace, allowUnsigned);
    if (isNews || allowUnsigned) await needsOwner();
    return adopted;
  });
  const { agentId, name, balance } = await viewStatus(context);
  return { agentId, name, balance, ...counts, warnings: warnings.map((warning) => explain(warning, lang)) };
}
