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
  const billed = ({ bill }: TaskLine): ReactNode => (
    <>
      {bill && bill.status !== "approved" && <Badge value={bill.status} />} {figure(bill?.totalAmount ?? null)}
    </>
  );
  return (
    <Table
      rows={tasks}
      keyOf={taskLink}
      columns={[
        [say("task"), summary, "main"],
        [say("status"), (task) => <Badge value={stateOf(task)} />],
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
