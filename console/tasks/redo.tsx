import type { ReactNode } from "react";
import type { ApprovalView } from "../../src/view/shapes/index.js";
import { send } from "../lib/api.js";
import { say } from "../lib/words.js";
import type { Filled } from "../parts/filled.js";
import { Action, Field } from "../parts/forms.js";
import { addressOf, type NamedTask, subjectOf } from "./actions.js";

/** Sends back a result that waits for review, or says why it cannot be. */
export function Redo({ task, left, until }: { task: NamedTask } & NonNullable<ApprovalView["redo"]>): ReactNode {
  if (left === null) return <small>{say("noRedoByPeer", { peer: task.counterpartyName })}</small>;
  if (left <= 0) return <small>{say("noRedoLeft")}</small>;
  if (until !== null && Date.parse(until) <= Date.now()) return <small>{say("noRedoInTime")}</small>;
  const redo = (form: Filled): Promise<unknown> =>
    send("POST /tasks/{id}/redo", addressOf(task), {
      reason: form.text("reason"),
      deadline: form.text("deadline"),
      round: task.round,
    });
  return (
    <Action label={say("redo")} about={subjectOf(task)} act={redo}>
      <Field label={say("whatToChange")} hint={say("redoesLeft", { count: left })} name="reason" rows={4} required />
      <Field label={say("deadline")} hint={say("redoDeadlineHint")} name="deadline" />
    </Action>
  );
}
