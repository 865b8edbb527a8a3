// What can be done with a task, as it stands.

import type { ReactNode } from "react";
import type { ApprovalView, TaskView } from "../../src/view/shapes/index.js";
import { send } from "../lib/api.js";
import { taskLink, whichTask } from "../lib/location.js";
import { useRights } from "../lib/session.js";
import { say } from "../lib/words.js";
import { Card, warned } from "../parts/basics.js";
import { Plain } from "../parts/content.js";
import type { Filled } from "../parts/filled.js";
import { Action, DraftScope, Field, Form, type Subject } from "../parts/forms.js";
import { Cancelling } from "./cancelling.js";
import { titleOf, withWhom } from "./table.js";

export const isOpen = ({ status }: TaskView): boolean => ["pending", "dispatched", "running"].includes(status);

export type NamedTask = Pick<
  TaskView,
  "taskId" | "role" | "title" | "capability" | "round" | "counterpartyId" | "counterpartyName"
>;

/** Each act also names the task's round, so that the node refuses it if the task has gone on to another. */
export const addressOf = (task: NamedTask): { id: string; peer?: string } => ({
  id: task.taskId,
  peer: whichTask(task).peer,
});

export function subjectOf(task: NamedTask): Subject {
  return {
    key: `${taskLink(task)} ${task.round}`,
    title: titleOf(task),
    note: [withWhom(task), say("inRound", { round: task.round }), task.taskId].join(" · "),
  };
}

export function TaskActions({ task, approvals }: { task: TaskView; approvals: ApprovalView[] }): ReactNode {
  const { mayAct } = useRights();
  if (!mayAct || !isOpen(task)) return null;
  const [about, address, { round }] = [subjectOf(task), addressOf(task), task];
  const cancel = (form: Filled): Promise<ReactNode> =>
    send("POST /tasks/{id}/cancel", address, { reason: form.text("reason"), round }).then(warned);
  const ask = (form: Filled): Promise<unknown> =>
    send("POST /tasks/{id}/ask", address, { question: form.text("question"), round });
  const end = (verb: "reject" | "fail") => (form: Filled) =>
    send(`POST /tasks/{id}/${verb}`, address, { reason: form.text("reason"), round });
  if (task.role === "requester") {
    return (
      <Action label={say("cancelTask")} tone="danger" about={about} act={cancel}>
        <Cancelling task={task} />
        <Field label={say("reasonIfAny")} name="reason" />
      </Action>
    );
  }
  return (
    approvals.length === 0 && (
      <>
        <Action label={say("askRequester")} verb={say("send")} about={about} act={ask}>
          <Field label={say("question")} name="question" rows={4} required />
        </Action>
        <Action label={say("rejectTask")} tone="danger" about={about} act={end("reject")}>
          <Field label={say("reason")} name="reason" required />
        </Action>
        <Action label={say("failTask")} tone="danger" about={about} act={end("fail")}>
          <Field label={say("reason")} name="reason" required />
        </Action>
      </>
    )
  );
}

function ReportProgress({ task }: { task: TaskView }): ReactNode {
  const report = (form: Filled): Promise<unknown> =>
    send("POST /tasks/{id}/progress", addressOf(task), { text: form.text("progress"), round: task.round });
  return (
    <Action label={say("reportProgress")} verb={say("send")} about={subjectOf(task)} act={report}>
      <Field label={say("howItGoes")} hint={say("progressHint")} name="progress" required />
    </Action>
  );
}

/** The form for whatever the task needs from its reader: an answer, or the work itself. */
export function TaskTurn({ task, isManual }: { task: TaskView; isManual: boolean }): ReactNode {
  const { mayAct } = useRights();
  if (!isOpen(task)) return null;
  const [{ key }, question, { round }] = [subjectOf(task), task.questions.length, task];
  const answer = (form: Filled): Promise<unknown> =>
    send("POST /tasks/{id}/answer", addressOf(task), { answer: form.text("answer"), question, round });
  if (task.role === "requester" && task.waitingFor === "input") {
    return (
      <Card title={say("peerAsks", { peer: task.counterpartyName })}>
        <Plain of={task.questions.at(-1)?.question ?? ""} />
        {mayAct && (
          <DraftScope value={`${key} ${question}`}>
            <Form verb={say("sendAnswer")} act={answer}>
              <Field label={say("answer")} name="answer" rows={3} required />
            </Form>
          </DraftScope>
        )}
      </Card>
    );
  }
  if (!mayAct || task.role !== "provider" || task.waitingFor !== null || !isManual) return null;
  const isJson = task.outputFormat === "json";
  const complete = async (form: Filled): Promise<unknown> => {
    const [count, files] = [form.text("tokens"), await form.attachments("files")];
    const tokens = count === undefined ? undefined : Number(count);
    const result = isJson ? form.json("result") : (form.text("result") ?? "");
    return send("POST /tasks/{id}/complete", addressOf(task), { result, tokens, files, round });
  };
  return (
    <Card title={say("finishByHand")} tools={<ReportProgress task={task} />}>
      <DraftScope value={key}>
        <Form verb={say("sendResult")} act={complete}>
          <Field label={say(isJson ? "resultJson" : "result")} name="result" rows={7} required={isJson} />
          <div className="pair">
            <Field label={say("tokens")} name="tokens" type="number" min={1} hint={say("tokensHint")} />
            <Field label={say("files")} name="files" type="file" multiple />
          </div>
        </Form>
      </DraftScope>
    </Card>
  );
}
