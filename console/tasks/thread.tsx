// The tasks that follow each other, as turns: what was asked in each, and what came back.

import { type ReactNode, useRef, useState } from "react";
import type { TaskView } from "../../src/view/shapes/index.js";
import { useRead } from "../lib/api.js";
import { taskLink, whichTask } from "../lib/location.js";
import { agentTokens, say } from "../lib/words.js";
import { Badge, Card, Facts, stateOf, Time } from "../parts/basics.js";
import { Plain, Readable } from "../parts/content.js";
import { Files } from "../parts/particulars.js";
import { Result } from "./result.js";
import { amountOf } from "./table.js";

const PREVIEW_LENGTH = 600;
const EARLIER_AT_FIRST = 4;

/** Oldest first. The task itself is the one given, so that the page never shows it in two states. */
export function useThread(task: TaskView): TaskView[] {
  const { data = [task] } = useRead("GET /tasks/{id}/thread", { id: task.taskId, ...whichTask(task) });
  return data.map((each) => (each.taskId === task.taskId ? task : each));
}

/** A long one is laid out only once it is opened, since a thread may have many. */
function OtherResult({ text, format }: { text: string; format: string }): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const shown = <Readable text={text} format={format} />;
  if (text.length <= PREVIEW_LENGTH) return shown;
  return (
    <details onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>{say("wholeResult", { count: text.length })}</summary>
      {isOpen && shown}
    </details>
  );
}

function Said({ task, by, children }: { task: TaskView; by: TaskView["role"]; children: ReactNode }): ReactNode {
  const isOurs = task.role === by;
  return (
    <div className={isOurs ? "bubble out" : "bubble in"}>
      <b>{isOurs ? say("thisNode") : task.counterpartyName}</b>
      {children}
    </div>
  );
}

function Exchange({ task, isCurrent }: { task: TaskView; isCurrent: boolean }): ReactNode {
  const { description, requirements, input, questions, result, outputFormat } = task;
  if (task.bodiesDroppedAt) return <p className="note">{say("turnDropped")}</p>;
  const most = isCurrent ? undefined : PREVIEW_LENGTH;
  return (
    <>
      <Said task={task} by="requester">
        {description && <Plain of={description} most={most} />}
        <Facts
          of={[
            [say("capability"), task.capability],
            [say("requirements"), requirements.join("\n")],
          ]}
        />
        {input !== null && <Plain of={input} code most={PREVIEW_LENGTH} />}
        <Files of={task.files} task={task} />
      </Said>
      {Object.entries(questions).map(([index, { question, answer }]) => (
        <div key={index} className="conversation">
          <Said task={task} by="provider">
            <Plain of={question} most={most} />
          </Said>
          {answer !== null && (
            <Said task={task} by="requester">
              <Plain of={answer} most={most} />
            </Said>
          )}
        </div>
      ))}
      {result && (
        <Said task={task} by="provider">
          {isCurrent ? (
            <Result task={task} />
          ) : (
            <OtherResult text={result.content} format={outputFormat === "json" ? "json" : result.format} />
          )}
          <Files of={result.files} task={task} />
        </Said>
      )}
    </>
  );
}

function Turn({ turns, task, isCurrent }: { turns: TaskView[]; task: TaskView; isCurrent: boolean }): ReactNode {
  const [index, followed] = [turns.indexOf(task), turns.findIndex(({ taskId }) => taskId === task.follows)];
  const name = say("turn", { number: index + 1 });
  return (
    <li className="conversation" aria-current={isCurrent || undefined}>
      <header className="row note">
        {isCurrent ? <b>{`${name} · ${say("thisTurn")}`}</b> : <a href={taskLink(task)}>{name}</a>}
        <Badge value={stateOf(task)} />
        {followed >= 0 && followed !== index - 1 && <span>{say("followsTurn", { number: followed + 1 })}</span>}
        <Time of={task.createdAt} />
        {task.bill && <span>{agentTokens(amountOf(task.bill))}</span>}
      </header>
      <Exchange task={task} isCurrent={isCurrent} />
      {!isCurrent && task.error && <Plain of={task.error.message} most={PREVIEW_LENGTH} />}
    </li>
  );
}

export function Thread({ turns, current }: { turns: TaskView[]; current: TaskView }): ReactNode {
  const [[isWhole, setWhole], list] = [useState(false), useRef<HTMLOListElement>(null)];
  const hidden = isWhole ? 0 : Math.max(0, turns.indexOf(current) - EARLIER_AT_FIRST);
  const showAll = (): void => {
    // The button goes, and the keyboard would lose its place with it.
    list.current?.focus();
    setWhole(true);
  };
  const more = hidden > 0 && (
    <button type="button" className="quiet" onClick={showAll}>
      {say("showEarlierTurns", { count: hidden })}
    </button>
  );
  return (
    <Card title={say("thread")} tools={more}>
      <ol ref={list} className="thread" tabIndex={-1}>
        {turns.slice(hidden).map((task) => (
          <Turn key={task.taskId} turns={turns} task={task} isCurrent={task === current} />
        ))}
      </ol>
    </Card>
  );
}
