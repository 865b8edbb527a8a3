// The dialog in which the owner gives a step its result by hand.

import { type ReactNode, useState } from "react";
import type { RunLine, StepView } from "../../src/view/shapes/index.js";
import { send } from "../lib/api.js";
import { say, term } from "../lib/words.js";
import { Notice, stateOf, warned } from "../parts/basics.js";
import type { Filled } from "../parts/filled.js";
import { Action, type Choice, DraftScope, Field, type Subject } from "../parts/forms.js";

/** The likeliest to be meant first. A result for any of these cancels nothing. */
const STOPPED: StepView["status"][] = ["failed", "cancelled", "ready"];

function Fields({ runId, steps }: { runId: string; steps: StepView[] }): ReactNode {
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
      {step?.status === "running" && (
        <Notice of={{ message: say("supplyCancels", { peer: step.agentName ?? "" }) }} tone="warn" />
      )}
      {step && (
        <DraftScope value={`${runId} ${picked}`}>
          <Field label={say("result")} hint={say("supplyHint")} name="result" rows={8} required />
        </DraftScope>
      )}
    </>
  );
}

export function Supply({ run: { runId, steps }, about }: { run: RunLine; about: Subject }): ReactNode {
  const unfinished = steps.filter(({ status }) => status !== "completed");
  const supply = (form: Filled): Promise<ReactNode> => {
    const step = unfinished.find(({ stepId }) => stepId === form.text("step"));
    const body = { step: step?.stepId, taskId: step?.taskId, result: form.text("result") };
    return send("POST /runs/{id}/complete", { id: runId }, body).then(warned);
  };
  return (
    unfinished.length > 0 && (
      <Action label={say("supply")} about={about} act={supply}>
        <Fields runId={runId} steps={unfinished} />
      </Action>
    )
  );
}
