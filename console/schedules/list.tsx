import type { ReactNode } from "react";
import type { ScheduleLine } from "../../src/view/shapes/index.js";
import { linkTo, useLocation } from "../lib/location.js";
import { useRights } from "../lib/session.js";
import { say } from "../lib/words.js";
import { Empty, Heading, Time } from "../parts/basics.js";
import { CustomerFilter, PagedTable, usePage } from "../parts/table.js";
import { AddSchedule } from "./add.js";
import { OutcomeBadge, StatusBadge, timesOf } from "./parts.js";

function summary(schedule: ScheduleLine): ReactNode {
  const { name, title, customerId, problem } = schedule;
  return (
    <>
      <a href={linkTo(["schedules", name])}>{name}</a>
      <small>{[timesOf(schedule), title, customerId].filter(Boolean).join(" · ")}</small>
      {problem && <small>{problem.message}</small>}
    </>
  );
}

export function SchedulesPage(): ReactNode {
  const { customer } = useLocation().query;
  return (
    <>
      <Heading title={say("schedules")}>
        <CustomerFilter />
        {useRights().mayDecide && <AddSchedule />}
      </Heading>
      <div className="card">
        <PagedTable
          of={usePage("GET /schedules", { customer })}
          empty={<Empty title={say("noSchedules")} hint={say("noSchedulesHint")} />}
          keyOf={({ name }) => name}
          columns={[
            [say("name"), summary, "main"],
            [say("status"), (schedule) => <StatusBadge of={schedule} />],
            [say("lastTime"), ({ last }) => (last ? <OutcomeBadge of={last} /> : "–"), "wide"],
            [say("nextTime"), ({ nextAt }) => <Time of={nextAt} />, "wide number"],
          ]}
        />
      </div>
    </>
  );
}
