// A run's second tries: of what has failed, of what was completed, and with other parameters.

import { type ReactNode, useState } from "react";
import type { JsonObject } from "../../src/base/json/json.js";
import type { ItemView, RunLine, StepView } from "../../src/view/shapes/index.js";
import { type Body, send } from "../lib/api.js";
import { useRights } from "../lib/session.js";
import { figure, say } from "../lib/words.js";
import { Notice, warned } from "../parts/basics.js";
import type { Filled } from "../parts/filled.js";
import { Action, type Choice, Field, type Subject } from "../parts/forms.js";
import { following, hasFailed } from "./steps.js";

const MAX_NAMED = 12;

export function subjectOf({ runId, title }: RunLine, step?: ItemView): Subject {
  return step
    ? { key: `${runId} ${step.stepId}`, title: step.stepId, note: title }
    : { key: runId, title, note: runId };
}

function retry({ runId }: RunLine, form: Filled, what: Body<"POST /runs/{id}/retry"> = {}): Promise<ReactNode> {
  const limits = { budget: form.text("budget"), deadline: form.text("deadline") };
  return send("POST /runs/{id}/retry", { id: runId }, { ...what, ...limits }).then(warned);
}

/** A second try may need more than the first has left. */
function Limits({ run }: { run: RunLine }): ReactNode {
  return (
    useRights().mayDecide && (
      <div className="pair">
        <Field label={say("budgetIn")} name="budget" placeholder={String(run.budget)} inputMode="decimal" />
        <Field label={say("deadline")} name="deadline" hint={say("deadlineHint")} />
      </div>
    )
  );
}

function namesOf(steps: StepView[]): string {
  const names = steps.slice(0, MAX_NAMED).map(({ stepId }) => stepId);
  const rest = steps.length - names.length;
  return [...names, ...(rest > 0 ? [say("andMoreSteps", { count: figure(rest) })] : [])].join(", ");
}

/** `name` is what runs again: the step itself, or one of its items. */
function PaidAgain({ run, stepId, name = stepId }: { run: RunLine; stepId: string; name?: string }): ReactNode {
  const later = following(run.steps, stepId);
  const remedy = later.length > 0 ? say("whatFollows", { steps: namesOf(later) }) : say("nothingFollows");
  return <Notice of={{ message: say("paidAgain", { step: name }), remedy }} tone="warn" />;
}

export function RetryRun({ run }: { run: RunLine }): ReactNode {
  return (
    useRights().mayAct &&
    run.steps.some(hasFailed) && (
      <Action label={say("retry")} look="primary" about={subjectOf(run)} act={(form) => retry(run, form)}>
        <p>{say("retryHint")}</p>
        <Limits run={run} />
      </Action>
    )
  );
}

/** A list that tolerated its failures has been used since. What used it runs again only for the owner. */
function AfterList({ run, list }: { run: RunLine; list: StepView }): ReactNode {
  const { isOwner } = useRights();
  const later = list.status === "completed" ? following(run.steps, list.stepId) : [];
  if (later.length === 0) return null;
  const remedy = say("whatFollows", { steps: namesOf(later) });
  return <Notice of={{ message: say(isOwner ? "listWasUsed" : "listStaysUsed"), remedy }} tone="warn" />;
}

/** One failed item of a list, or without `item` all of them. */
export function RetryItems({ run, list, item }: { run: RunLine; list: StepView; item?: ItemView }): ReactNode {
  const count = (item ? [item] : (list.list?.items ?? [])).filter(hasFailed).length;
  const { stepId: step } = item ?? list;
  return (
    useRights().mayAct &&
    count > 0 &&
    !list.byHand && (
      <Action
        label={say(item ? "retry" : "retryItems")}
        verb={say("retry")}
        about={subjectOf(run, item ?? list)}
        act={(form) => retry(run, form, { step })}
      >
        <p>{item ? say("retryItemHint") : say("retryItemsHint", { count: figure(count) })}</p>
        <AfterList run={run} list={list} />
        <Limits run={run} />
      </Action>
    )
  );
}

export function RepeatItem({ run, list, item }: { run: RunLine; list: StepView; item: ItemView }): ReactNode {
  return (
    useRights().mayDecide &&
    item.status === "completed" &&
    !list.byHand && (
      <Action
        label={say("runAgain")}
        about={subjectOf(run, item)}
        act={(form) => retry(run, form, { step: item.stepId })}
      >
        <PaidAgain run={run} stepId={list.stepId} name={item.stepId} />
        <Limits run={run} />
      </Action>
    )
  );
}

function StepToRepeat({ run, steps }: { run: RunLine; steps: StepView[] }): ReactNode {
  const [picked, setPicked] = useState("");
  const choices: Choice[] = [["", say("chooseStep")], ...steps.map(({ stepId }): Choice => [stepId, stepId])];
  return (
    <>
      <Field label={say("step")} name="step" choices={choices} onPick={setPicked} required />
      <div aria-live="polite">{picked ? <PaidAgain run={run} stepId={picked} /> : <p>{say("repeatHint")}</p>}</div>
    </>
  );
}

export function RepeatStep({ run }: { run: RunLine }): ReactNode {
  // To name a list that has failed items is to retry those alone, which its own button offers.
  const steps = run.steps.filter(({ status, byHand, list }) => status === "completed" && (byHand || !list?.failed));
  return (
    useRights().mayDecide &&
    steps.length > 0 && (
      <Action
        label={say("repeatStep")}
        verb={say("runAgain")}
        about={subjectOf(run)}
        act={(form) => retry(run, form, { step: form.text("step") })}
      >
        <StepToRepeat run={run} steps={steps} />
        <Limits run={run} />
      </Action>
    )
  );
}

export function CorrectParameters({ run }: { run: RunLine }): ReactNode {
  return (
    useRights().mayDecide && (
      <Action
        label={say("correctParameters")}
        verb={say("runAgain")}
        about={subjectOf(run)}
        act={(form) => retry(run, form, { parameters: form.json("parameters") as JsonObject })}
      >
        <Field
          label={say("parameters")}
          hint={say("correctionHint")}
          name="parameters"
          rows={4}
          placeholder='{ "topic": "…" }'
          required
        />
        <Notice of={{ message: say("correctionCosts") }} tone="warn" />
        <Limits run={run} />
      </Action>
    )
  );
}
