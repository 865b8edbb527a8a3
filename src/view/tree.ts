// Who did what for how much. This node's own tasks come from its records, and all below them from signed bills.

import { fromMicros } from "../billing/amount.js";
import { isOpen, totalMicros } from "../billing/bill.js";
import { costsIn, treeFault } from "../billing/tree.js";
import type { CostNode } from "../billing/types.js";
import { fingerprint } from "../peer/peer.js";
import { findPeer } from "../peer/queries.js";
import { readIdentity, readSettings } from "../settings/queries.js";
import type { Db } from "../store/schema.js";
import { subtasksOf } from "../task/queries.js";
import type { Task } from "../task/types.js";
import type { CostTree } from "./shapes/index.js";

export function viewCosts({ agentName, amountMicros, tokenCount, key, children }: CostNode): CostTree {
  return {
    agentName,
    amount: fromMicros(amountMicros),
    tokenCount,
    proven: key !== null,
    fingerprint: key && fingerprint(key),
    task: null,
    children: children.map(viewCosts),
  };
}

export async function viewTree(db: Db, task: Task): Promise<CostTree> {
  const { taskId, status, bill, brief } = task;
  const own = {
    amount: fromMicros(bill?.paidMicros ?? ((isOpen(bill) && totalMicros(bill)) || 0)),
    tokenCount: bill?.lines.tokenCount ?? null,
    proven: true,
  };
  const known = { taskId, title: brief.title, status, billStatus: bill?.status ?? null };
  if (task.role === "provider") {
    const children = await Promise.all((await subtasksOf(db, task)).map((each) => viewTree(db, each)));
    const [{ name }, { signingKey }] = [await readSettings(db), await readIdentity(db)];
    return { agentName: name, ...own, fingerprint: fingerprint(signingKey), task: known, children };
  }
  const key = (await findPeer(db, "id", task.peerId))?.signingKey ?? null;
  const children = bill ? costsIn(bill.signed, treeFault(bill, task.chain) === null).map(viewCosts) : [];
  return { agentName: task.peerName, ...own, fingerprint: key && fingerprint(key), task: known, children };
}
