import { lazy, type ReactNode, Suspense, useState } from "react";
import type { RunLine, StepView } from "../../src/view/shapes/index.js";
import { ApprovalCards } from "../approvals/card.js";
import { send, useRead } from "../lib/api.js";
import { linkTo, taskLink } from "../lib/location.js";
import { lang } from "../lib/preferences.js";
import { MOST, useRights } from "../lib/session.js";
import { figure, say } from "../lib/words.js";
import { Badge, Card, Heading, LoadedPage, Notice, stateOf, Time, warned } from "../parts/basics.js";
import { Action, Button } from "../parts/forms.js";
import { Files } from "../parts/particulars.js";
import { Lists } from "./items.js";
import { OpenList } from "./progress.js";
import { Answers, OpenQuestions } from "./questions.js";
import { Report } from "./report.js";
import { CorrectParameters, RepeatStep, RetryRun, subjectOf } from "./retry.js";
import { withItems } from "./steps.js";
import { Supply } from "./supply.js";
import { Times } from "./times.js";

const Graph = lazy(() => import("./graph.js"));
const MAX_NOTICES = 10;
const MAX_ITEMS_REPORTED = 100;

/** A step that has failed, or that waits for its reader. */
function StepNotice({ runId, step }: { runId: string; step: StepView }): ReactNode {
  const { mayDecide } = useRights();
  const { stepId, taskId, error, list } = step;
  const toItems = list?.count ? <OpenList stepId={stepId}>{say("seeItems")}</OpenList> : null;
  if (error) {
    // Failed items have buttons of their own.
    const remedy = toItems ? null : error.remedy;
    return (
      <Notice of={{ message: say("stepFailed", { step: stepId, reason: error.message }), remedy }}>{toItems}</Notice>
    );
  }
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
        : (toItems ?? (taskId && <a href={taskLink({ taskId, role: "requester" })}>{say("openTask")}</a>))}
    </Notice>
  );
}

function RunActions({ run }: { run: RunLine }): ReactNode {
  const { runId, status } = run;
  const { mayAct } = useRights();
  return (
    <>
      <Supply run={run} />
      <RepeatStep run={run} />
      <CorrectParameters run={run} />
      <RetryRun run={run} />
      {mayAct && status === "running" && (
        <Action
          label={say("cancelRun")}
          tone="danger"
          about={subjectOf(run)}
          act={() => send("POST /runs/{id}/cancel", { id: runId }).then(warned)}
        >
          <p>{say("cancelRunHint")}</p>
        </Action>
      )}
    </>
  );
}

/** A report is read and drawn anew at each change, which with a long list would slow the whole page. */
function FoldedReport({ run: { runId, steps } }: { run: RunLine }): ReactNode {
  const [isWanted, setWanted] = useState(false);
  const items = steps.reduce((sum, { list }) => sum + (list?.count ?? 0), 0);
  if (isWanted || items <= MAX_ITEMS_REPORTED) return <Report runId={runId} />;
  const unfold = (
    <button type="button" onClick={() => setWanted(true)}>
      {say("unfoldReport")}
    </button>
  );
  return (
    <Card title={say("report")} tools={unfold}>
      <p className="note">{say("reportFolded")}</p>
    </Card>
  );
}

function Shown({ run }: { run: RunLine }): ReactNode {
  const { runId, steps, request, title } = run;
  const taskIds = new Set<string | null>(run.tasks.map(({ taskId }) => taskId));
  const peerIds = new Set(withItems(steps).map(({ agentId }) => agentId));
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
      <OpenQuestions run={run} />
      {noteworthy.slice(0, MAX_NOTICES).map((step) => (
        <StepNotice key={step.stepId} runId={runId} step={step} />
      ))}
      <ApprovalCards of={approvals} />
      <Card title={say("steps")}>
        {request && request !== title && <p className="note">{request}</p>}
        <Suspense fallback={<p className="loading">{say("loading")}</p>}>
          <Graph key={lang.value} steps={steps} />
        </Suspense>
        <Times run={run} />
      </Card>
      <Lists run={run} />
      <Answers run={run} />
      {run.files.length > 0 && (
        <Card title={say("givenFiles")}>
          <Files of={run.files} task={null} />
        </Card>
      )}
      <FoldedReport run={run} />
    </>
  );
}

export function RunPage({ id }: { id: string }): ReactNode {
  return <LoadedPage of={useRead("GET /runs/{id}", { id })}>{(run) => <Shown run={run} />}</LoadedPage>;
}
