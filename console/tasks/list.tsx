import type { ReactNode } from "react";
import { useLocation } from "../lib/location.js";
import { say } from "../lib/words.js";
import { Empty, Heading } from "../parts/basics.js";
import { CustomerFilter, DateFilter, Filter, Paged, PeerFilter, Search, useDates, usePage } from "../parts/table.js";
import { Delegate } from "./delegate.js";
import { CheckReceipt } from "./receipt.js";
import { TaskTable } from "./table.js";

const STATUSES = ["pending", "dispatched", "running", "completed", "failed", "timeout", "rejected", "cancelled"];

export function TasksPage(): ReactNode {
  const { search, status, role, peer, customer } = useLocation().query;
  const state = status === "input" || status === "owner" ? { waitingFor: status } : { status };
  const tasks = usePage("GET /tasks", { search, role, peer, customer, ...state, ...useDates() });
  return (
    <>
      <Heading title={say("tasks")}>
        <CheckReceipt />
        <Delegate />
      </Heading>
      <search className="filters">
        <Search name="search" label={say("searchTasks")} />
        <Filter name="status" label={say("status")} of={[["open", say("underWay")], "owner", "input", ...STATUSES]} />
        <Filter
          name="role"
          label={say("direction")}
          of={[
            ["requester", say("sent")],
            ["provider", say("received")],
          ]}
        />
        <PeerFilter />
        <CustomerFilter />
        <DateFilter />
      </search>
      <div className="card">
        <Paged of={tasks} empty={<Empty title={say("noTasks")} hint={say("noTasksHint")} asksToAct />}>
          {(rows) => <TaskTable tasks={rows} />}
        </Paged>
      </div>
    </>
  );
}
