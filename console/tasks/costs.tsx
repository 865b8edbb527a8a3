// Who did what for how much: a task's provider, the agents that it hired, and theirs.

import type { ReactNode } from "react";
import type { CostTree, TaskView } from "../../src/view/shapes/index.js";
import { useRead } from "../lib/api.js";
import { taskLink, whichTask } from "../lib/location.js";
import { figure, say } from "../lib/words.js";
import { Badge, Card, Notice } from "../parts/basics.js";

const isInDoubt = ({ proven, amount }: CostTree): boolean => !proven && amount > 0;
const hasDoubt = (node: CostTree): boolean => isInDoubt(node) || node.children.some(hasDoubt);

/** Of a task of this node's that is not both done and paid. */
function unsettled({ task }: CostTree): string | null {
  if (task?.status !== "completed") return task?.status ?? null;
  return task.billStatus === "approved" ? null : task.billStatus;
}

function Branch({ of: node, isRoot = false }: { of: CostTree; isRoot?: boolean }): ReactNode {
  const { agentName, amount, tokenCount, fingerprint, task, children } = node;
  const state = unsettled(node);
  const isYetToBill = task?.billStatus === null && task.status !== "completed";
  return (
    <li>
      <div className="cost">
        <div className="row">
          <b>{agentName}</b>
          {state && <Badge value={state} />}
          {isInDoubt(node) && <span className="badge warn">{say("hirersWord")}</span>}
        </div>
        <span className="amount">{figure(isYetToBill ? null : amount)}</span>
        <small className="row">
          {task && !isRoot && (
            <a href={taskLink({ taskId: task.taskId, role: "requester" })}>{task.title || task.taskId}</a>
          )}
          {tokenCount !== null && <span>{say("treeTokens", { count: figure(tokenCount) })}</span>}
          {!task && fingerprint && <span>{say("treeKey", { fingerprint })}</span>}
        </small>
      </div>
      {children.length > 0 && (
        <ul>
          {Object.entries(children).map(([index, child]) => (
            <Branch key={index} of={child} />
          ))}
        </ul>
      )}
    </li>
  );
}

export function Costs({ task }: { task: TaskView }): ReactNode {
  // A requester learns of subtasks from the bill alone, and one that was free adds nothing to its lines.
  const mayHaveChildren = task.role === "requester" ? task.bill !== null : task.subtaskCount > 0;
  const { data: tree, error } = useRead(
    "GET /tasks/{id}/tree",
    { id: task.taskId, ...whichTask(task) },
    mayHaveChildren,
  );
  if (!mayHaveChildren) return null;
  if (!tree) return <Notice of={error?.code === "offline" ? null : error} />;
  return (
    tree.children.length > 0 && (
      <Card title={say("costTree")}>
        <ul className="costs">
          <Branch of={tree} isRoot />
        </ul>
        <small>{say("costTreeHint")}</small>
        {hasDoubt(tree) && <small>{say("hirersWordHint")}</small>}
      </Card>
    )
  );
}
