// From an empty home to a first task. A step is done if the node says so, so the guide keeps no state of its own.

import type { ReactNode } from "react";
import { setupScreens } from "../../src/catalogue/setup.js";
import type { StatusView } from "../../src/view/shapes/index.js";
import { useRead } from "../lib/api.js";
import { go, linkTo, useLocation } from "../lib/location.js";
import { say } from "../lib/words.js";
import { Heading, Loaded, NoPage } from "../parts/basics.js";
import type { Filled } from "../parts/filled.js";
import { Field, Form } from "../parts/forms.js";
import { FirstTask } from "./first-task.js";
import { Friend } from "./friend.js";
import { MailboxForm } from "./mailbox.js";
import { Acting, trimmed, useProof, WithStatus } from "./parts.js";
import { RunnerForm } from "./runner-form.js";
import { saveSetting, useConfig } from "./settings.js";

const STEPS = ["name", "mailbox", "runner", "friend", "task"] as const;
type Step = (typeof STEPS)[number];

const linkOf = (step: Step | undefined): string => (step ? linkTo(["setup", "guide", step]) : linkTo(["overview"]));
const isNamed = (name: string): boolean => !setupScreens.unnamed.some((each) => each === name);

function Name(): ReactNode {
  const save = async (form: Filled): Promise<void> => {
    for (const key of ["name", "ownerName", "description"] as const) await saveSetting(key, trimmed(form, key) ?? "");
    go(linkOf("mailbox"));
  };
  return (
    <Loaded of={useConfig()}>
      {({ name, ownerName, description }) => (
        <Form verb={say("saveAndGoOn")} act={save}>
          <Field label={say("setting_name")} name="name" defaultValue={isNamed(name) ? name : ""} required />
          <Field
            label={say("setting_ownerName")}
            hint={say("mayStayEmpty")}
            name="ownerName"
            defaultValue={ownerName}
          />
          <Field
            label={say("setting_description")}
            hint={say("mayStayEmpty")}
            name="description"
            defaultValue={description}
          />
        </Form>
      )}
    </Loaded>
  );
}

function bodyOf(step: Step, status: StatusView): ReactNode {
  if (step === "friend") return <Friend {...status} />;
  if (step === "task") return <FirstTask {...status} />;
  return (
    <div className="card">
      {step === "name" ? <Name /> : step === "mailbox" ? <MailboxForm /> : <RunnerForm now={status.runner} />}
    </div>
  );
}

function Steps({ step, status }: { step: Step; status: StatusView }): ReactNode {
  const [at, proof] = [STEPS.indexOf(step), useProof()];
  const done: Record<Step, boolean> = {
    name: isNamed(status.name),
    mailbox: status.mail !== null,
    runner: status.runner.kind !== "manual",
    friend: status.peers > 0,
    task: Boolean(useRead("GET /tasks", { role: "requester", limit: 1 }).data?.items.length),
  };
  return (
    <>
      <ol className="guide-steps">
        {STEPS.map((each, index) => (
          <li key={each}>
            <a href={linkOf(each)} aria-current={each === step ? "step" : undefined}>
              <span className={done[each] ? "mark good" : "mark plain"} aria-hidden="true">
                {done[each] ? "✓" : index + 1}
              </span>
              {say(`guide_${each}_short`)}
              {done[each] && <span className="unseen">{say("stepIsDone")}</span>}
            </a>
          </li>
        ))}
      </ol>
      <Heading title={say(`guide_${step}`)} note={say(`guide_${step}_hint`)} />
      <Acting>{bodyOf(step, status)}</Acting>
      <div className="row spread">
        <span>{at > 0 && <a href={linkOf(STEPS[at - 1])}>{say("stepBack")}</a>}</span>
        <a className={done[step] ? "button onward" : "button"} href={linkOf(STEPS[at + 1])}>
          {say(step === "task" ? "leaveGuide" : done[step] ? "stepOn" : "skipStep")}
        </a>
      </div>
      {step === "task" && proof === "link" && (
        <p className="note">
          {say("afterGuide")} <a href={linkTo(["setup", "machine"])}>{say("page_machine")}</a>
        </p>
      )}
    </>
  );
}

export function Guide(): ReactNode {
  const [, , wanted = "name"] = useLocation().path;
  const step = STEPS.find((each) => each === wanted);
  return step ? <WithStatus>{(status) => <Steps step={step} status={status} />}</WithStatus> : <NoPage />;
}
