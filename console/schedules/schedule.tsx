import type { ReactNode } from "react";
import type { ScheduleEntry, ScheduleView } from "../../src/view/shapes/index.js";
import { send, useRead } from "../lib/api.js";
import { go, linkTo } from "../lib/location.js";
import { useRights } from "../lib/session.js";
import { agentTokens, fileSize, say } from "../lib/words.js";
import { Card, Facts, Heading, LoadedPage, Notice, Warnings } from "../parts/basics.js";
import { Plain } from "../parts/content.js";
import { Action, Button } from "../parts/forms.js";
import { Table } from "../parts/table.js";
import { linkOf, OutcomeBadge, StatusBadge, timesOf, zonedText } from "./parts.js";

function Actions({ of: { name, title, status } }: { of: ScheduleView }): ReactNode {
  const about = { key: name, title: name, note: title };
  const run = async (): Promise<ReactNode> => {
    const started = await send("POST /schedules/{name}/run", { name });
    if (started.warnings.length === 0) return void go(linkOf(started));
    return (
      <>
        <Warnings of={started.warnings} />
        <a href={linkOf(started)}>{started.runId ?? started.taskId}</a>
      </>
    );
  };
  const remove = async (): Promise<void> => {
    await send("DELETE /schedules/{name}", { name });
    go(linkTo(["schedules"]));
  };
  return (
    <>
      <Action label={say("runSchedule")} look="primary" about={about} act={run}>
        <p>{say("runScheduleHint")}</p>
      </Action>
      {status === "paused" ? (
        <Button label={say("resumeSchedule")} act={() => send("POST /schedules/{name}/resume", { name })} />
      ) : (
        <Button label={say("pauseSchedule")} act={() => send("POST /schedules/{name}/pause", { name })} />
      )}
      <Action label={say("remove")} tone="danger" about={about} act={remove}>
        <p>{say("removeScheduleHint")}</p>
      </Action>
    </>
  );
}

function Work({ of: { workflow, task, files, budget, deadline, customerId } }: { of: ScheduleView }): ReactNode {
  const hasParameters = workflow && Object.keys(workflow.parameters).length > 0;
  return (
    <Card title={say("scheduledWork")}>
      <Facts
        of={[
          [say("scheduledWorkflow"), workflow?.file],
          [say("scheduledParameters"), hasParameters && <Plain of={workflow.parameters} most={1500} />],
          [say("to"), task && (task.peerName ?? say("bestFit"))],
          [say("capability"), task?.capability],
          [say("input"), task && task.input !== null && <Plain of={task.input} most={1500} />],
          [say("requirements"), task?.requirements.join("; ")],
          [say("subtasks"), task?.allowSubtasks && say("subtasksAllowed")],
          [say("files"), files.map(({ name, sizeBytes }) => `${name} (${fileSize(sizeBytes)})`).join(", ")],
          [say("customer"), customerId],
          [say("budget"), budget && agentTokens(budget)],
          [say("deadline"), deadline],
        ]}
      />
      {workflow && <Plain of={workflow.text} code most={4000} />}
      {task?.description && <Plain of={task.description} most={4000} />}
    </Card>
  );
}

function History({ of: { history, tz } }: { of: ScheduleView }): ReactNode {
  const summary = (entry: ScheduleEntry): ReactNode => {
    const { outcome, at, dueAt, lastDueAt, count, missed, runId, taskId, problem } = entry;
    const [id, time] = [runId ?? taskId ?? "", zonedText(dueAt ?? at, tz)];
    const notes = [
      outcome === "skipped" ? say("stillUnderWay", { id }) : id,
      dueAt === null && say("startedByHand"),
      count > 1 && lastDueAt && say("timesInARow", { count, time: zonedText(lastDueAt, tz) }),
      missed > 0 && say("timesMissed", { count: missed }),
      problem?.message,
    ];
    return (
      <>
        <div>{id ? <a href={linkOf(entry)}>{time}</a> : time}</div>
        <small>{notes.filter(Boolean).join(" ")}</small>
      </>
    );
  };
  return (
    <Card title={say("scheduleHistory")}>
      {history.length === 0 ? (
        <p className="note">{say("noTimesYet")}</p>
      ) : (
        <Table
          rows={history}
          keyOf={({ at, dueAt, runId, taskId }) => [at, dueAt, runId, taskId].join()}
          columns={[
            [say("time"), summary, "wraps"],
            [say("status"), (entry) => <OutcomeBadge of={entry} />, "number"],
          ]}
        />
      )}
    </Card>
  );
}

function Shown({ schedule }: { schedule: ScheduleView }): ReactNode {
  const { name, title, tz, nextTimes, problem, warnings } = schedule;
  const note = (
    <>
      <StatusBadge of={schedule} />
      <span>{timesOf(schedule)}</span>
      <span>{title}</span>
    </>
  );
  return (
    <>
      <Heading title={name} note={note}>
        {useRights().mayDecide && <Actions of={schedule} />}
      </Heading>
      <Notice of={problem} />
      <Warnings of={warnings} />
      <Card title={say("nextTimes")}>
        {nextTimes.length === 0 ? (
          <p className="note">{say("noTimesPaused")}</p>
        ) : (
          <ol>
            {nextTimes.map((time) => (
              <li key={time}>
                <time dateTime={time}>{zonedText(time, tz)}</time>
              </li>
            ))}
          </ol>
        )}
      </Card>
      <History of={schedule} />
      <Work of={schedule} />
    </>
  );
}

export function SchedulePage({ id }: { id: string }): ReactNode {
  return (
    <LoadedPage of={useRead("GET /schedules/{name}", { name: id })}>{(each) => <Shown schedule={each} />}</LoadedPage>
  );
}
