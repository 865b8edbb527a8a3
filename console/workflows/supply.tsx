// The dialogs in which the owner gives a step, or an item of a list, its result by hand.

import { type ReactNode, useState } from "react";
import type { ItemView, RunLine, StepView } from "../../src/view/shapes/index.js";
import { send } from "../lib/api.js";
import { useRights } from "../lib/session.js";
import { say, term } from "../lib/words.js";
import { Notice, stateOf, warned } from "../parts/basics.js";
import type { Filled } from "../parts/filled.js";
import { Action, type Choice, DraftScope, Field } from "../parts/forms.js";
import { subjectOf } from "./retry.js";
import { following, isAsking, isDone } from "./steps.js";

/** The likeliest to be meant first. A result for any of these cancels nothing. */
const STOPPED: StepView["status"][] = ["failed", "cancelled", "ready"];

/** A question that waits takes an answer. */
const takesResult = (step: ItemView): boolean => !isDone(step) && !isAsking(step);

function supply({ runId }: RunLine, step: ItemView | undefined, form: Filled): Promise<ReactNode> {
  const body = { step: step?.stepId, taskId: step?.taskId, result: form.text("result") };
  return send("POST /runs/{id}/complete", { id: runId }, body).then(warned);
}

function Result({ run, step }: { run: RunLine; step: ItemView & Partial<StepView> }): ReactNode {
  const message = step.list ? say("supplyCancelsItems") : say("supplyCancels", { peer: step.agentName ?? "" });
  const hint = say(step.list ? "supplyListHint" : "supplyHint");
  return (
    <>
      {step.status === "running" && (step.list || step.taskId) && <Notice of={{ message }} tone="warn" />}
      <DraftScope value={subjectOf(run, step).key}>
        <Field label={say("result")} hint={hint} name="result" rows={8} required />
      </DraftScope>
    </>
  );
}

function Fields({ run, steps }: { run: RunLine; steps: StepView[] }): ReactNode {
  const [likeliest] = STOPPED.flatMap((status) => steps.filter((step) => step.status === status));
  const [picked, setPicked] = useState(likeliest?.stepId ?? "");
  const step = steps.find(({ stepId }) => stepId === picked);
  const choices = steps.map((each): Choice => [each.stepId, `${each.stepId} (${term(stateOf(each))})`]);
  return (
    <>
      <Field
        label={say("step")}
        name="step"
        defaultValue={picked}
        choices={likeliest ? choices : [["", say("chooseStep")], ...choices]}
        onPick={setPicked}
        required
      />
      {step && <Result run={run} step={step} />}
    </>
  );
}

export function Supply({ run }: { run: RunLine }): ReactNode {
  const steps = run.steps.filter(takesResult);
  const picked = (form: Filled): StepView | undefined => steps.find(({ stepId }) => stepId === form.text("step"));
  return (
    useRights().mayDecide &&
    steps.length > 0 && (
      <Action label={say("supply")} about={subjectOf(run)} act={(form) => supply(run, picked(form), form)}>
        <Fields run={run} steps={steps} />
      </Action>
    )
  );
}

export function SupplyItem({ run, list, item }: { run: RunLine; list: StepView; item: ItemView }): ReactNode {
  const wasUsed = list.status === "completed" && following(run.steps, list.stepId).length > 0;
  return (
    useRights().mayDecide &&
    takesResult(item) &&
    !list.byHand && (
      <Action label={say("supply")} about={subjectOf(run, item)} act={(form) => supply(run, item, form)}>
        {wasUsed && <Notice of={{ message: say("listStaysUsed"), remedy: say("repeatToUse") }} tone="warn" />}
        <Result run={run} step={item} />
      </Action>
    )
  );
}
