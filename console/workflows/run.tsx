import { lazy, type ReactNode, Suspense } from "react";
import type { RunLine, StepView } from "../../src/view/shapes/index.js";
import { ApprovalCards } from "../approvals/card.js";
import { send, useRead } from "../lib/api.js";
import { linkTo, taskLink } from "../lib/location.js";
import { MOST, useRights } from "../lib/session.js";
import { figure, say } from "../lib/words.js";
import { Badge, Card, Heading, LoadedPage, Notice, stateOf, Time, warned } from "../parts/basics.js";
import type { Filled } from "../parts/filled.js";
import { Action, Button, Field } from "../parts/forms.js";
import { Report } from "./report.js";
import { Supply } from "./supply.js";
import { Times } from "./times.js";

const Graph = lazy(() => import("./graph.js"));
const MAX_NOTICES = 10;

/** A step that has failed, or that waits for its reader. */
function StepNotice({ runId, step }: { runId: string; step: StepView }): ReactNode {
  const { mayDecide } = useRights();
  const { stepId, taskId, error } = step;
  if (error)
    return (
      <Notice of={{ message: say("stepFailed", { step: stepId, reason: error.message }), remedy: error.remedy }} />
    );
  return (
    <Notice of={{ message: say(step.status === "ready" ? "stepReady" : "stepAsks", { step: stepId }) }} tone="warn">
      {step.status === "ready"
        ? mayDecide && (
            <Button
              label={say("startStep")}
              look="primary"
              act={() => send("POST /runs/{id}/start", { id: runId }, { step: stepId })}
            />
          )
        : taskId && <a href={taskLink({ taskId, role: "requester" })}>{say("openTask")}</a>}
    </Notice>
  );
}

function RunActions({ run }: { run: RunLine }): ReactNode {
  const { runId, title, status, steps, budget } = run;
  const { mayAct, mayDecide } = useRights();
  const about = { key: runId, title, note: runId };
  const retry = (form: Filled): Promise<unknown> =>
    send("POST /runs/{id}/retry", { id: runId }, { budget: form.text("budget"), deadline: form.text("deadline") });
  return (
    <>
      {mayDecide && <Supply run={run} about={about} />}
      {mayAct && steps.some((step) => step.status === "failed" || step.status === "cancelled") && (
        <Action label={say("retry")} look="primary" about={about} act={retry}>
          <p>{say("retryHint")}</p>
          <div className="pair" hidden={!mayDecide}>
            <Field label={say("budgetIn")} name="budget" placeholder={String(budget)} inputMode="decimal" />
            <Field label={say("deadline")} name="deadline" hint={say("deadlineHint")} />
          </div>
        </Action>
      )}
      {mayAct && status === "running" && (
        <Action
          label={say("cancelRun")}
          tone="danger"
          about={about}
          act={() => send("POST /runs/{id}/cancel", { id: runId }).then(warned)}
        >
          <p>{say("cancelRunHint")}</p>
        </Action>
      )}
    </>
  );
}

function Shown({ run }: { run: RunLine }): ReactNode {
  const { runId, steps, request, title } = run;
  const taskIds = new Set<string | null>(run.tasks.map(({ taskId }) => taskId));
  const peerIds = new Set(steps.map(({ agentId }) => agentId));
  const open = useRead("GET /approvals", MOST, useRights().isOwner).data?.items ?? [];
  const approvals = open.filter(({ taskId, counterpartyId }) => taskIds.has(taskId) && peerIds.has(counterpartyId));
  const noteworthy = steps.filter(
    ({ error, status, waitingFor }) => error || waitingFor === "input" || (status === "ready" && waitingFor),
  );
  const note = (
    <>
      <Badge value={stateOf(run)} />
      <code>{runId}</code>
      {run.customerId && <span>{run.customerId}</span>}
      <Time of={run.createdAt} />
      {run.budget > 0 && (
        <span>{say("spentOf", { paid: figure(run.paid), held: figure(run.held), budget: figure(run.budget) })}</span>
      )}
      <a href={linkTo(["audit"], { run: runId })}>{say("audit")}</a>
    </>
  );
  return (
    <>
      <Heading title={title} note={note}>
        <RunActions run={run} />
      </Heading>
      {noteworthy.slice(0, MAX_NOTICES).map((step) => (
        <StepNotice key={step.stepId} runId={runId} step={step} />
      ))}
      <ApprovalCards of={approvals} />
      <Card title={say("steps")}>
        {request && request !== title && <p className="note">{request}</p>}
        <Suspense fallback={<p className="loading">{say("loading")}</p>}>
          <Graph steps={steps} />
        </Suspense>
        <Times run={run} />
      </Card>
      <Report runId={runId} />
    </>
  );
}

export function RunPage({ id }: { id: string }): ReactNode {
  return <LoadedPage of={useRead("GET /runs/{id}", { id })}>{(run) => <Shown run={run} />}</LoadedPage>;
}
