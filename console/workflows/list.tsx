import type { ReactNode } from "react";
import type { RunLine } from "../../src/view/shapes/index.js";
import { linkTo, useLocation } from "../lib/location.js";
import { useRights } from "../lib/session.js";
import { figure, say } from "../lib/words.js";
import { Badge, Card, Empty, Heading, stateOf, Time } from "../parts/basics.js";
import { CustomerFilter, DateFilter, Filter, PagedTable, useDates, usePage } from "../parts/table.js";
import { Ask } from "./ask.js";
import { isDone, questionsIn } from "./steps.js";

function summary({ runId, title, customerId, steps }: RunLine): ReactNode {
  const [asking] = questionsIn(steps);
  return (
    <>
      <a href={linkTo(["workflows", runId])}>{title}</a>
      <small>{[runId, customerId].filter(Boolean).join(" · ")}</small>
      {asking && <small className="warn asked">{asking.question.text}</small>}
    </>
  );
}

export function WorkflowsPage(): ReactNode {
  const { status, customer } = useLocation().query;
  const which = status === "unanswered" ? { asking: true } : { status };
  const filters = (
    <>
      <Filter
        name="status"
        label={say("status")}
        of={["running", "unanswered", "completed", "failed", "timeout", "cancelled"]}
      />
      <CustomerFilter />
      <DateFilter />
    </>
  );
  return (
    <>
      <Heading title={say("workflows")} />
      {useRights().mayAct && <Ask />}
      <Card title={say("runs")} tools={filters}>
        <PagedTable
          of={usePage("GET /runs", { ...which, customer, ...useDates() })}
          empty={<Empty title={say("noRuns")} hint={say("noRunsHint")} asksToAct />}
          keyOf={({ runId }) => runId}
          columns={[
            [say("run"), summary, "main"],
            [say("status"), (run) => <Badge value={stateOf(run)} />],
            [say("steps"), ({ steps }) => `${steps.filter(isDone).length} / ${steps.length}`, "wide number"],
            [say("paid"), ({ paid }) => figure(paid), "wide number"],
            [say("made"), ({ createdAt }) => <Time of={createdAt} />, "wide number"],
          ]}
        />
      </Card>
    </>
  );
}
