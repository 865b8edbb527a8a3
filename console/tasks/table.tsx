import type { ReactNode } from "react";
import type { TaskLine } from "../../src/view/shapes/index.js";
import { useRead } from "../lib/api.js";
import { linkTo, taskLink } from "../lib/location.js";
import { figure, say } from "../lib/words.js";
import { Badge, Card, Empty, Loaded, stateOf, Time } from "../parts/basics.js";
import { Table } from "../parts/table.js";

export const titleOf = ({ title, capability, taskId }: Pick<TaskLine, "title" | "capability" | "taskId">): string =>
  title || capability || taskId;

export function withWhom({ role, counterpartyName: peer }: Pick<TaskLine, "role" | "counterpartyName">): string {
  return say(role === "requester" ? "toPeer" : "fromPeer", { peer });
}

/** What the ledger has for a bill, or will have if it is paid as it stands. */
export function amountOf({
  status,
  totalAmount,
  paidAmount,
  refundedAmount,
}: NonNullable<TaskLine["bill"]>): number | null {
  if (status === "void") return 0;
  return paidAmount === null ? totalAmount : paidAmount - (refundedAmount ?? 0);
}

/** All that an ended task can still wait for is a decision about its bill or its last message. */
export function TaskState({ task }: { task: TaskLine }): ReactNode {
  const state = stateOf(task);
  const isBillOpen = task.bill?.status === "pending" || task.bill?.status === "disputed";
  return (
    <div className="row">
      <Badge value={state} />
      {task.waitingFor === "owner" && state !== "owner" && (
        <Badge value="owner">{isBillOpen ? say("billWaits") : undefined}</Badge>
      )}
    </div>
  );
}

export function TaskTable({ tasks }: { tasks: TaskLine[] }): ReactNode {
  const summary = (task: TaskLine): ReactNode => (
    <>
      <a href={taskLink(task)}>{titleOf(task)}</a>
      <small>
        {[withWhom(task), task.subtaskOf && say("aSubtask"), task.customerId, task.runId].filter(Boolean).join(" · ")}
      </small>
      {task.progress && <small className="busy">{task.progress}</small>}
    </>
  );
  const billed = ({ bill }: TaskLine): ReactNode => {
    if (!bill) return figure(null);
    const amount = amountOf(bill);
    return (
      <>
        {bill.status !== "approved" && <Badge value={bill.status} />} {figure(amount)}
        {amount !== bill.totalAmount && (
          <small className="below">{say("billedAs", { amount: figure(bill.totalAmount) })}</small>
        )}
      </>
    );
  };
  return (
    <Table
      rows={tasks}
      keyOf={taskLink}
      columns={[
        [say("task"), summary, "main"],
        [say("status"), (task) => <TaskState task={task} />],
        [say("bill"), billed, "wide number"],
        [say("made"), ({ createdAt }) => <Time of={createdAt} />, "wide number"],
      ]}
    />
  );
}

export function LatestTasks({ filter }: { filter?: { peer: string } }): ReactNode {
  const empty = <Empty title={say("noTasks")} hint={say("noTasksHint")} asksToAct />;
  return (
    <Card title={say("latestTasks")} tools={<a href={linkTo(["tasks"], filter)}>{say("seeAll")}</a>}>
      <Loaded of={useRead("GET /tasks", { ...filter, limit: 6 })}>
        {({ items }) => (items.length > 0 ? <TaskTable tasks={items} /> : empty)}
      </Loaded>
    </Card>
  );
}
