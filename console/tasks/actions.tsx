// What can be done with a task, as it stands.

import type { ReactNode } from "react";
import { send } from "../lib/api.js";
import { taskLink, whichTask } from "../lib/location.js";
import { useRights } from "../lib/session.js";
import type { Approval, Explanation, Task } from "../lib/types.js";
import { say } from "../lib/words.js";
import { Card, warned } from "../parts/basics.js";
import { Plain } from "../parts/content.js";
import type { Filled } from "../parts/filled.js";
import { Action, DraftScope, Field, Form, type Subject } from "../parts/forms.js";
import { titleOf, withWhom } from "./table.js";

const isOpen = ({ status }: Task): boolean => ["pending", "dispatched", "running"].includes(status);

export type NamedTask = Pick<
  Task,
  "taskId" | "role" | "title" | "capability" | "round" | "counterpartyId" | "counterpartyName"
>;

/** The node refuses it if the task has gone on to another round. */
function post<Answer>(task: NamedTask, verb: string, body: object): Promise<Answer> {
  return send("POST", ["tasks", task.taskId, verb], { ...body, round: task.round }, { peer: whichTask(task).peer });
}

export function subjectOf(task: NamedTask): Subject {
  return {
    key: `${taskLink(task)} ${task.round}`,
    title: titleOf(task),
    note: [withWhom(task), say("inRound", { round: task.round }), task.taskId].join(" · "),
  };
}

export function Redo({ task }: { task: NamedTask }): ReactNode {
  return (
    <Action
      label={say("redo")}
      about={subjectOf(task)}
      act={(form) => post(task, "redo", { reason: form.text("reason") })}
    >
      <Field label={say("whatToChange")} name="reason" rows={4} required />
    </Action>
  );
}

export function TaskActions({ task, approvals }: { task: Task; approvals: Approval[] }): ReactNode {
  const { mayAct } = useRights();
  if (!mayAct || !isOpen(task)) return null;
  const about = subjectOf(task);
  const saying = (verb: string, name: string) => (form: Filled) =>
    post<{ warnings?: Explanation[] }>(task, verb, { [name]: form.text(name) }).then(warned);
  if (task.role === "requester") {
    return (
      <Action label={say("cancelTask")} tone="danger" about={about} act={saying("cancel", "reason")}>
        <Field label={say("reasonIfAny")} name="reason" />
      </Action>
    );
  }
  return (
    approvals.length === 0 && (
      <>
        <Action label={say("askRequester")} verb={say("send")} about={about} act={saying("ask", "question")}>
          <Field label={say("question")} name="question" rows={4} required />
        </Action>
        <Action label={say("rejectTask")} tone="danger" about={about} act={saying("reject", "reason")}>
          <Field label={say("reason")} name="reason" required />
        </Action>
        <Action label={say("failTask")} tone="danger" about={about} act={saying("fail", "reason")}>
          <Field label={say("reason")} name="reason" required />
        </Action>
      </>
    )
  );
}

/** The form for whatever the task needs from its reader: an answer, or the work itself. */
export function TaskTurn({ task, isManual }: { task: Task; isManual: boolean }): ReactNode {
  const { mayAct } = useRights();
  if (!isOpen(task)) return null;
  const [{ key }, question] = [subjectOf(task), task.questions.length];
  if (task.role === "requester" && task.waitingFor === "input") {
    return (
      <Card title={say("peerAsks", { peer: task.counterpartyName })}>
        <Plain of={task.questions.at(-1)?.question ?? ""} />
        {mayAct && (
          <DraftScope value={`${key} ${question}`}>
            <Form
              verb={say("sendAnswer")}
              act={(form) => post(task, "answer", { answer: form.text("answer"), question })}
            >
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
    const tokens = form.text("tokens");
    const result = isJson ? form.json("result") : (form.text("result") ?? "");
    return post(task, "complete", { result, tokens: tokens && Number(tokens), files: await form.attachments("files") });
  };
  return (
    <Card title={say("finishByHand")}>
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
