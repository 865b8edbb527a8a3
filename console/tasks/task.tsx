import type { ReactNode } from "react";
import type { ApprovalView, Conversation, StatusView, TaskView } from "../../src/view/shapes/index.js";
import { ApprovalCards } from "../approvals/card.js";
import { urlOf, useRead } from "../lib/api.js";
import { linkTo, taskLink, useLocation, whichTask } from "../lib/location.js";
import { useRights } from "../lib/session.js";
import { agentTokens, errorName, say, term } from "../lib/words.js";
import { Badge, Card, Facts, Heading, LoadedPage, Notice, Time } from "../parts/basics.js";
import { Content } from "../parts/content.js";
import { Download } from "../parts/forms.js";
import { BillFacts, Files } from "../parts/particulars.js";
import { isOpen, subjectOf, TaskActions, TaskTurn } from "./actions.js";
import { Rate, Refund } from "./afterwards.js";
import { BillActions } from "./bill.js";
import { Timeline } from "./conversation.js";
import { Costs } from "./costs.js";
import { Reply } from "./reply.js";
import { Result } from "./result.js";
import { TaskState, titleOf, withWhom } from "./table.js";
import { Thread, useThread } from "./thread.js";
import "./tasks.css";

/** Whether the owner is who does an incoming task. */
export function isManual(status: StatusView | undefined, capability: string | null): boolean {
  const runners = status ? [...status.capabilityRunners, status.runner] : [];
  return runners.find((runner) => runner.capability === capability || runner.capability === null)?.kind === "manual";
}

function Details({ task, approvals }: { task: TaskView; approvals: ApprovalView[] }): ReactNode {
  const { isOwner } = useRights();
  const { taskId, counterpartyId, counterpartyName, runId, stepId, subtaskOf, customerId, charged, bill, result } =
    task;
  const files = [...task.files, ...(result?.files ?? [])];
  // The id of a list's item is `STEP[INDEX]`.
  const list = stepId?.match(/^(.+)\[\d+\]$/)?.[1];
  const receipt = isOwner && bill?.status === "approved" && !task.bodiesDroppedAt && (
    <Download
      url={urlOf("GET /tasks/{id}/receipt", { id: taskId, ...whichTask(task) })}
      name="receipt.json"
      label={say("receipt")}
      look="link"
    />
  );
  return (
    <div className="stack">
      <Card title={say("details")} tools={<a href={linkTo(["audit"], { task: taskId })}>{say("audit")}</a>}>
        <Facts
          of={[
            [
              say(task.role === "requester" ? "provider" : "requester"),
              isOwner ? <a href={linkTo(["peers", counterpartyId])}>{counterpartyName}</a> : counterpartyName,
            ],
            [say("capability"), task.capability],
            [
              say("customer"),
              customerId && isOwner && task.role === "requester" ? (
                <a href={linkTo(["customers", customerId])}>{customerId}</a>
              ) : (
                customerId
              ),
            ],
            [say("run"), runId && <a href={linkTo(["workflows", runId], { list })}>{`${runId} · ${stepId}`}</a>],
            [
              say("subtaskOf"),
              subtaskOf && <a href={taskLink({ taskId: subtaskOf, role: "provider" })}>{subtaskOf}</a>,
            ],
            [say("subtasks"), task.allowSubtasks && say("subtasksAllowed")],
            [say("budget"), task.budgetLimit !== null && agentTokens(task.budgetLimit)],
            [say(isOwner ? "charged" : "chargedToYou"), charged !== null && agentTokens(charged)],
            [say("rating"), task.rating && say("starsGiven", { stars: task.rating.stars })],
            [say("comment"), task.rating?.comment],
            [say("made"), <Time key="made" of={task.createdAt} />],
            [say("deadline"), <Time key="deadline" of={task.deadline} />],
            [say("priority"), task.priority !== "normal" && term(task.priority)],
            [say("parentTask"), task.parentTaskId],
            [say("relatedTasks"), task.relatedTasks.join("\n")],
            [say("round"), task.round > 1 && task.round],
            [say("attempts"), task.attempt > 1 && task.attempt],
            ["ID", <code key="id">{taskId}</code>],
          ]}
        />
      </Card>
      {bill && (
        <Card
          title={say("bill")}
          tools={
            <>
              <Badge value={bill.status} />
              {receipt}
            </>
          }
        >
          <BillFacts bill={bill} />
          <BillActions task={task} bill={bill} approvals={approvals} />
        </Card>
      )}
      {files.length > 0 && (
        <Card title={say("files")}>
          <Files of={task.files} task={task} />
          <Files of={result?.files ?? []} task={task} />
        </Card>
      )}
    </div>
  );
}

/** The region is there before any report, or a screen reader would not announce the first. */
function Progress({ of }: { of: string | null }): ReactNode {
  return (
    <div className={of === null ? "unseen" : "notice busy"} aria-live="polite" aria-atomic>
      {of !== null && (
        <div>
          <strong>{say("latestProgress")}</strong>
          <p>{of}</p>
        </div>
      )}
    </div>
  );
}

function Shown({ task }: { task: Conversation }): ReactNode {
  const { isOwner } = useRights();
  const waiting = useRead("GET /approvals", { task: task.taskId, ...whichTask(task) }, isOwner);
  const approvals = waiting.data?.items ?? [];
  const status = useRead("GET /status", {}, isOwner).data;
  const turns = useThread(task);
  const isInThread = turns.length > 1;
  const { result, error } = task;
  const note = (
    <>
      {isOpen(task) && task.waitingFor && <Badge value={task.status} />}
      <TaskState task={task} />
      <span>{withWhom(task)}</span>
    </>
  );
  const isBriefShown = task.messages.some(({ type, gist }) => type === "request" && gist) || approvals.length > 0;
  return (
    <>
      <Heading title={titleOf(task)} note={note}>
        <TaskActions task={task} approvals={approvals} />
        <Refund task={task} />
        <Rate task={task} />
      </Heading>
      <Progress of={task.progress} />
      <div className="columns">
        <div className="stack">
          <Notice of={task.bodiesDroppedAt ? { message: say("bodiesDropped") } : null} tone="plain" />
          <Notice
            of={error && { message: error.message, remedy: errorName(error.code) }}
            tone={task.status === "cancelled" ? "plain" : "bad"}
          />
          <ApprovalCards of={approvals} brief />
          {isInThread && <Thread turns={turns} current={task} />}
          {!isInThread && !isBriefShown && task.description && (
            <Card title={say("request")}>
              <Content text={task.description} format="text" start="raw" />
            </Card>
          )}
          {!isInThread && result?.content && (
            <Card title={say("result")}>
              <Result task={task} />
            </Card>
          )}
          <Reply task={task} latest={turns.at(-1)} />
          <Costs task={task} />
          <Card title={say("conversation")}>
            <Timeline task={task} />
          </Card>
          <TaskTurn key={subjectOf(task).key} task={task} isManual={isManual(status, task.capability)} />
        </div>
        <Details task={task} approvals={approvals} />
      </div>
    </>
  );
}

export function TaskPage({ id }: { id: string }): ReactNode {
  const { role, peer } = useLocation().query;
  return <LoadedPage of={useRead("GET /tasks/{id}", { id, role, peer })}>{(task) => <Shown task={task} />}</LoadedPage>;
}
