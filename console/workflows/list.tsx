import { type ReactNode, useRef, useState } from "react";
import type { JsonObject } from "../../src/base/json/json.js";
import type { RunLine } from "../../src/view/shapes/index.js";
import { type Answer, type Body, send } from "../lib/api.js";
import { go, linkTo, useLocation } from "../lib/location.js";
import { useRights } from "../lib/session.js";
import { agentTokens, figure, say } from "../lib/words.js";
import { Badge, Card, Empty, Facts, Heading, stateOf, Time, Warnings } from "../parts/basics.js";
import type { Filled } from "../parts/filled.js";
import { Button, CustomerField, Field, Form } from "../parts/forms.js";
import { CustomerFilter, DateFilter, Filter, PagedTable, useDates, usePage } from "../parts/table.js";
import { PlanSteps } from "./plan.js";
import { isDone, questionsIn } from "./steps.js";

interface Planned {
  plan: Answer<"POST /runs/plan">;
  order: Body<"POST /runs">;
}

/** What starts is the plan that was shown: a model that was asked again could give another. */
function Proposal({ planned: { plan, order }, onDiscard }: { planned: Planned; onDiscard(): void }): ReactNode {
  const start = async (): Promise<void> => {
    const { workflow, parameters } = plan;
    const { runId } = await send("POST /runs", {}, { ...order, workflow, parameters });
    go(linkTo(["workflows", runId]));
  };
  return (
    <Card title={say("plan")}>
      <Facts
        of={[
          [say("title"), plan.title],
          [say("plannedBy"), plan.plannedBy],
          [say("ceiling"), agentTokens(plan.ceiling)],
          [say("files"), order.files?.map(({ name }) => name).join("\n")],
        ]}
      />
      <PlanSteps of={plan.steps} />
      <Warnings of={plan.warnings} />
      <footer className="row">
        <Button label={say("startRun")} look="primary" act={start} />
        <button type="button" onClick={onDiscard}>
          {say("discard")}
        </button>
      </footer>
    </Card>
  );
}

function Ask(): ReactNode {
  const [planned, setPlanned] = useState<Planned | null>(null);
  // A plan is for the form as it was, so any edit ends it, even while it is being made.
  const edits = useRef(0);
  const discard = (): number => {
    setPlanned(null);
    return ++edits.current;
  };
  const plan = async (form: Filled): Promise<void> => {
    const edition = discard();
    const order: Body<"POST /runs/plan"> = {
      instruction: form.text("instruction"),
      workflow: await form.fileText("file"),
      parameters: form.json("parameters") as JsonObject | undefined,
      files: await form.attachments("files"),
      budget: form.text("budget"),
      deadline: form.text("deadline"),
      customer: form.text("customer"),
      manual: form.flag("manual") || undefined,
    };
    const made = await send("POST /runs/plan", {}, order);
    if (edition === edits.current) setPlanned({ order, plan: made });
  };
  return (
    <>
      <div className="card">
        <Form verb={say("makePlan")} act={plan} onEdit={discard}>
          <Field label={say("instruction")} name="instruction" rows={2} placeholder={say("instructionSample")} />
          <details>
            <summary>{say("moreOptions")}</summary>
            <div className="pair">
              <Field label={say("budgetIn")} name="budget" inputMode="decimal" />
              <Field label={say("deadline")} name="deadline" hint={say("deadlineHint")} />
              <Field label={say("workflowFile")} name="file" type="file" />
              <Field label={say("parameters")} name="parameters" placeholder="{ }" />
              <Field label={say("attachFiles")} hint={say("attachFilesHint")} name="files" type="file" multiple />
              <CustomerField />
              <Field label={say("startByHand")} name="manual" type="checkbox" />
            </div>
          </details>
        </Form>
      </div>
      {planned && <Proposal planned={planned} onDiscard={discard} />}
    </>
  );
}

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
