// The form that adds a schedule.

import { type ReactNode, useState } from "react";
import type { JsonObject } from "../../src/base/json/json.js";
import { type Body, send, useRead } from "../lib/api.js";
import { go, linkTo } from "../lib/location.js";
import { MOST } from "../lib/session.js";
import { say } from "../lib/words.js";
import { Loaded, Warnings } from "../parts/basics.js";
import type { Filled } from "../parts/filled.js";
import { Action, type Choice, CustomerField, Field } from "../parts/forms.js";
import { AllowSubtasks } from "../tasks/delegate.js";
import { WorkFields } from "../tasks/work.js";

const TEMPLATE = "template:";

function Times(): ReactNode {
  const [way, setWay] = useState("cron");
  const ways: Choice[] = [
    ["cron", say("byCron")],
    ["every", say("byInterval")],
  ];
  const zone = new Intl.DateTimeFormat().resolvedOptions().timeZone;
  return (
    <>
      <Field label={say("scheduleTimes")} name="way" choices={ways} onPick={setWay} />
      {way === "cron" ? (
        <div className="pair">
          <Field label={say("cronExpression")} name="cron" hint={say("cronHint")} required />
          <Field label={say("timeZone")} name="tz" defaultValue={zone} list="zones" />
          <datalist id="zones">
            {Intl.supportedValuesOf("timeZone").map((each) => (
              <option key={each} value={each} />
            ))}
          </datalist>
        </div>
      ) : (
        <Field label={say("scheduleInterval")} name="every" hint={say("deadlineHint")} required />
      )}
    </>
  );
}

function TaskFields(): ReactNode {
  return (
    <>
      <Loaded of={useRead("GET /providers", MOST)}>{({ items }) => <WorkFields providers={items} />}</Loaded>
      <AllowSubtasks />
      <Field label={say("reviewResult")} name="review" type="checkbox" />
    </>
  );
}

function Work(): ReactNode {
  const [kind, setKind] = useState("task");
  // The types of a route with no fields of its own leave out those of its pages.
  const templates = useRead("GET /templates", MOST as never).data?.items ?? [];
  const kinds: Choice[] = [
    ["task", say("startsTask")],
    ["file", say("startsFile")],
    ...templates.map(({ name }): Choice => [TEMPLATE + name, say("startsTemplate", { name })]),
  ];
  return (
    <>
      <Field label={say("scheduleStarts")} name="kind" choices={kinds} onPick={setKind} />
      {kind === "file" && (
        <Field label={say("scheduledWorkflow")} name="workflow" type="file" hint={say("scheduleCopyHint")} required />
      )}
      {kind === "task" ? (
        <TaskFields />
      ) : (
        <>
          <Field label={say("parameters")} name="parameters" placeholder="{ }" />
          <Field label={say("startByHand")} name="manual" type="checkbox" />
        </>
      )}
    </>
  );
}

async function add(form: Filled): Promise<ReactNode> {
  const kind = form.text("kind") ?? "";
  const given: Body<"POST /schedules"> = {
    name: form.text("name")?.trim(),
    cron: form.text("cron"),
    tz: form.text("tz"),
    every: form.text("every"),
    workflow: await form.fileText("workflow"),
    file: form.fileName("workflow"),
    template: kind.startsWith(TEMPLATE) ? kind.slice(TEMPLATE.length) : undefined,
    parameters: form.json("parameters") as JsonObject | undefined,
    manual: form.flag("manual") || undefined,
    to: form.text("to"),
    capability: form.text("capability"),
    description: form.text("description"),
    input: form.json("json"),
    allowSubtasks: form.flag("allowSubtasks") || undefined,
    review: form.flag("review"),
    files: await form.attachments("files"),
    budget: form.text("budget"),
    deadline: form.text("deadline"),
    customer: form.text("customer"),
    replace: form.flag("replace"),
  };
  const { name, warnings } = await send("POST /schedules", {}, given);
  const link = linkTo(["schedules", name]);
  if (warnings.length === 0) return void go(link);
  return (
    <>
      <Warnings of={warnings} />
      <a href={link}>{say("scheduleAdded", { name })}</a>
    </>
  );
}

export function AddSchedule(): ReactNode {
  return (
    <Action label={say("addSchedule")} verb={say("add")} look="primary" act={add}>
      <Field label={say("name")} name="name" hint={say("scheduleNameHint")} required />
      <Times />
      <Work />
      <Field label={say("files")} name="files" type="file" multiple />
      <div className="pair">
        <Field label={say("budgetIn")} name="budget" inputMode="decimal" />
        <Field label={say("deadline")} name="deadline" hint={say("deadlineHint")} />
        <CustomerField />
      </div>
      <Field label={say("replaceSchedule")} name="replace" type="checkbox" />
    </Action>
  );
}
