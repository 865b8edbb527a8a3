// The box under a delegated task that has ended. What is written in it becomes a task that follows that one.

import type { ReactNode } from "react";
import type { TaskView } from "../../src/view/shapes/index.js";
import { type Body, send } from "../lib/api.js";
import { go, taskLink } from "../lib/location.js";
import { useRights } from "../lib/session.js";
import { say } from "../lib/words.js";
import { Card } from "../parts/basics.js";
import type { Filled } from "../parts/filled.js";
import { DraftScope, Field, Form } from "../parts/forms.js";
import { isOpen } from "./actions.js";
import { AllowSubtasks } from "./delegate.js";

/** `latest` is the last turn of the task's thread. */
export function Reply({ task, latest = task }: { task: TaskView; latest?: TaskView }): ReactNode {
  const { mayAct, isOwner } = useRights();
  if (!mayAct || task.role !== "requester" || isOpen(task)) return null;
  const reply = async (form: Filled): Promise<ReactNode> => {
    const order: Body<"POST /tasks"> = {
      follow: task.taskId,
      description: form.text("reply"),
      files: await form.attachments("files"),
      budget: form.text("budget"),
      allowSubtasks: form.flag("allowSubtasks"),
      outputFormat: task.outputFormat,
    };
    const link = taskLink(await send("POST /tasks", {}, order));
    go(link);
    // It takes the form's place until the page changes, or a second click could send the same text again.
    return <a href={link}>{say("openTask")}</a>;
  };
  return (
    <Card title={say("replyTo", { peer: task.counterpartyName })}>
      {isOwner && task.status === "completed" && <p className="note">{say("noRedoOfFinal")}</p>}
      {latest !== task && (
        <p className="note">
          {say("replyBranches")} <a href={taskLink(latest)}>{say("openLatestTurn")}</a>
        </p>
      )}
      <DraftScope value={taskLink(task)}>
        <Form verb={say("sendReply")} act={reply}>
          <Field
            label={say("yourReply")}
            hint={say("replyHint")}
            name="reply"
            rows={3}
            placeholder={say("replySample")}
            required
          />
          <div className="pair">
            <Field label={say("budgetIn")} name="budget" defaultValue={task.budgetLimit ?? 1} inputMode="decimal" />
            <Field label={say("files")} name="files" type="file" multiple />
          </div>
          <AllowSubtasks isAllowed={task.allowSubtasks} />
        </Form>
      </DraftScope>
    </Card>
  );
}
