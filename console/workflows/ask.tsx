// From an instruction or a file to a plan, and from that to a run.

import { type ReactNode, useRef } from "react";
import type { JsonObject } from "../../src/base/json/json.js";
import { type Answer, type Body, send } from "../lib/api.js";
import { go, linkTo } from "../lib/location.js";
import { Store, useStore } from "../lib/store.js";
import { agentTokens, say } from "../lib/words.js";
import { Card, Facts, Warnings } from "../parts/basics.js";
import type { Filled } from "../parts/filled.js";
import { Button, CustomerField, dropDraft, Field, Form } from "../parts/forms.js";
import { plannerName } from "../records/details.js";
import { PlanSteps } from "./plan.js";

interface Planned {
  plan: Answer<"POST /runs/plan">;
  order: Body<"POST /runs">;
}

/** A model may have been paid for it, so it outlasts the page, as its instruction does. */
const proposed = new Store<Planned | null>(null);

/** What starts is the plan that was shown: a model that was asked again could give another. */
function Proposal({ planned: { plan, order }, onDiscard }: { planned: Planned; onDiscard(): void }): ReactNode {
  const start = async (): Promise<void> => {
    const { workflow, parameters, origin } = plan;
    const { runId } = await send("POST /runs", {}, { ...order, workflow, parameters, origin: origin ?? undefined });
    dropDraft("instruction");
    onDiscard();
    go(linkTo(["workflows", runId]));
  };
  return (
    <Card title={say("plan")}>
      <Facts
        of={[
          [say("title"), plan.title],
          [say("plannedBy"), order.file ?? plannerName(plan.plannedBy)],
          [say("ceiling"), agentTokens(plan.ceiling)],
          [say("deadline"), order.deadline],
          [say("customer"), plan.customerId],
          [say("parameters"), order.parameters && JSON.stringify(order.parameters)],
          [say("startByHand"), order.manual && say("yes")],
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

export function Ask(): ReactNode {
  const planned = useStore(proposed);
  // A plan is for the form as it was, so any edit ends it, even while it is being made.
  const edits = useRef(0);
  const discard = (): number => {
    proposed.set(null);
    return ++edits.current;
  };
  const plan = async (form: Filled): Promise<void> => {
    const edition = discard();
    const order: Body<"POST /runs/plan"> = {
      instruction: form.text("instruction"),
      workflow: await form.fileText("file"),
      file: form.fileName("file"),
      parameters: form.json("parameters") as JsonObject | undefined,
      files: await form.attachments("files"),
      budget: form.text("budget"),
      deadline: form.text("deadline"),
      customer: form.text("customer"),
      manual: form.flag("manual") || undefined,
    };
    const made = await send("POST /runs/plan", {}, order);
    if (edition === edits.current) proposed.set({ order, plan: made });
  };
  return (
    <>
      <div className="card">
        <Form verb={say("makePlan")} act={plan} onEdit={discard} keepsDrafts>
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
