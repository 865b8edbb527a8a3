// The form that hands a task to a peer.

import type { ReactNode } from "react";
import { type Body, send, useRead } from "../lib/api.js";
import { go, taskLink } from "../lib/location.js";
import { MOST, useRights } from "../lib/session.js";
import { say, term } from "../lib/words.js";
import { Loaded } from "../parts/basics.js";
import type { Filled } from "../parts/filled.js";
import { Action, type Choice, CustomerField, Field } from "../parts/forms.js";
import { type Work, WorkFields } from "./work.js";

const PRIORITIES = ["urgent", "high", "normal", "low"];

export function AllowSubtasks({ isAllowed = false }: { isAllowed?: boolean }): ReactNode {
  return (
    <Field
      label={say("allowSubtasks")}
      hint={say("allowSubtasksHint")}
      name="allowSubtasks"
      type="checkbox"
      defaultChecked={isAllowed}
    />
  );
}

/** Its texts keep no drafts, which would be sent unseen while it is folded. */
function MoreOptions({ isByInput, hasInput, mayRetry }: Work): ReactNode {
  return (
    <details>
      <summary>{say("furtherOptions")}</summary>
      <div className="stack">
        {isByInput && <Field label={say("noteForGuest")} name="description" rows={2} defaultValue="" />}
        {!isByInput && (
          <Field label={say("requirements")} hint={say("onePerLine")} name="requirements" rows={2} defaultValue="" />
        )}
        {!hasInput && <Field label={say("inputIfAny")} name="json" rows={2} defaultValue="" placeholder="{ }" />}
        <div className="pair">
          <Field label={say("title")} name="title" />
          <Field
            label={say("priority")}
            name="priority"
            defaultValue="normal"
            choices={PRIORITIES.map((each) => [each, term(each)])}
          />
          {mayRetry && <Field label={say("maxRetries")} name="maxRetries" placeholder="2" inputMode="numeric" />}
          {mayRetry && <Field label={say("retryDelay")} name="retryDelay" placeholder="30" inputMode="decimal" />}
          <Field label={say("parentTask")} hint={say("taskIdHint")} name="parent" />
          <Field label={say("relatedTasks")} hint={say("taskIdsHint")} name="related" />
          <Field label={say("ownTaskId")} hint={say("ownTaskIdHint")} name="taskId" />
        </div>
      </div>
    </details>
  );
}

function Terms(work: Work): ReactNode {
  const { isOwner } = useRights();
  const formats: Choice[] = [
    ["markdown", "Markdown"],
    ["text", say("text")],
    ["json", "JSON"],
  ];
  return (
    <>
      <Field
        label={say("files")}
        hint={work.isByInput ? say("filesAsText") : undefined}
        name="files"
        type="file"
        multiple
      />
      <div className="pair">
        {work.mayCost && <Field label={say("budgetIn")} name="budget" defaultValue="1" inputMode="decimal" />}
        <Field label={say("deadline")} name="deadline" defaultValue="24h" hint={say("deadlineHint")} />
        {!work.isByInput && <Field label={say("format")} name="format" choices={formats} />}
        <CustomerField />
      </div>
      <AllowSubtasks />
      {isOwner && <Field label={say("reviewResult")} name="review" type="checkbox" />}
      <MoreOptions {...work} />
    </>
  );
}

function Fields({ to, capability }: Props): ReactNode {
  return (
    <Loaded of={useRead("GET /providers", MOST)}>
      {({ items }) => (
        <WorkFields providers={items} to={to} capability={capability}>
          {(work) => <Terms {...work} />}
        </WorkFields>
      )}
    </Loaded>
  );
}

async function delegate(form: Filled): Promise<void> {
  const order: Body<"POST /tasks"> = {
    to: form.text("to"),
    description: form.text("description"),
    capability: form.text("capability"),
    input: form.json("json"),
    files: await form.attachments("files"),
    outputFormat: form.text("format") ?? "json",
    budget: form.text("budget"),
    deadline: form.text("deadline"),
    customer: form.text("customer"),
    allowSubtasks: form.flag("allowSubtasks"),
    review: form.flag("review"),
    title: form.text("title"),
    requirements: form.lines("requirements"),
    priority: form.text("priority"),
    maxRetries: form.text("maxRetries"),
    retryDelay: form.text("retryDelay"),
    parent: form.text("parent")?.trim(),
    related: form.text("related")?.match(/[^\s,，]+/g) ?? undefined,
    id: form.text("taskId")?.trim(),
  };
  go(taskLink(await send("POST /tasks", {}, order)));
}

type Props = { to?: string; capability?: string | null; look?: string };

export function Delegate({ to, capability = null, look = "primary" }: Props): ReactNode {
  return (
    useRights().mayAct && (
      <Action label={say("delegate")} verb={say("send")} look={look} act={delegate}>
        <Fields to={to} capability={capability} />
      </Action>
    )
  );
}
