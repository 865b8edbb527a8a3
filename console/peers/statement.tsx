// Comparing our books with a friend's, mending them, and settling the balance.

import { type ReactNode, useState } from "react";
import type { RatedPeer, StatementView } from "../../src/view/shapes/index.js";
import { send } from "../lib/api.js";
import { taskLink } from "../lib/location.js";
import { useRights } from "../lib/session.js";
import { dateText, figure, say } from "../lib/words.js";
import { Card, Notice, Warnings } from "../parts/basics.js";
import { Action, Button, type Subject } from "../parts/forms.js";

/** A friend who is away answers later, and the next comparison then has that. */
const WAIT = { timeout: 20 };

const owing = (peer: string, net: number): string =>
  say(net === 0 ? "nobodyOwes" : net > 0 ? "peerOwes" : "youOwe", { peer, amount: figure(Math.abs(net)) });

function Differences({ of, onMend }: { of: StatementView; onMend(task: string): Promise<void> }): ReactNode {
  return of.differences.map(({ taskId, role, ours, theirs, pending }) => {
    const figures = `${say("ourBook")}: ${figure(ours)} · ${say("theirBook")}: ${figure(theirs)}`;
    return (
      <div key={`${role} ${taskId}`} className="stack">
        <div>
          {taskId && role ? (
            <a href={taskLink({ taskId, role, counterpartyId: of.agentId })}>{taskId}</a>
          ) : (
            say("total")
          )}
          <p>{figures}</p>
          {(pending || !taskId) && <small>{say(pending ? "differencePending" : "differenceInTotals")}</small>}
        </div>
        {taskId && !pending && (
          <div>
            <Action
              label={say("takeFigure")}
              about={{ key: taskId, title: taskId, note: figures }}
              act={() => onMend(taskId)}
            >
              <p>{say("takeFigureHint")}</p>
            </Action>
          </div>
        )}
      </div>
    );
  });
}

export function Statement({ peer, about }: { peer: RatedPeer; about: Subject }): ReactNode {
  const [compared, setCompared] = useState<StatementView | null>(null);
  const { agentId, name, traits, standing } = peer;
  if (!useRights().mayDecide || (!traits.statements && standing.net === 0)) return null;
  const address = { peer: `@${agentId}` };
  const compare = async (): Promise<void> => setCompared(await send("POST /peers/{peer}/statement", address, WAIT));
  const mend = async (task: string): Promise<void> =>
    setCompared(await send("POST /peers/{peer}/mend", address, { ...WAIT, task }));
  const settle = async (): Promise<ReactNode> => {
    const { settled, amount } = await send("POST /peers/{peer}/settle", address, {
      ...WAIT,
      alone: !traits.statements,
    });
    setCompared(null);
    return (
      <p>{say(settled ? "balanceSettled" : "settlementOffered", { peer: name, amount: figure(Math.abs(amount)) })}</p>
    );
  };
  const verdict = (of: StatementView): string =>
    say(of.agreed ? "booksAgree" : "booksDiffer", {
      peer: name,
      tasks: of.tasks,
      count: of.differences.length,
      time: dateText(of.asOf, { dateStyle: "medium", timeStyle: "short" }),
    });
  return (
    <Card title={say("books")}>
      <p>{owing(name, standing.net)}</p>
      <div className="stack" aria-live="polite">
        {compared && <Notice of={{ message: verdict(compared) }} tone={compared.agreed ? "good" : "warn"} />}
        <Warnings of={compared?.warnings ?? []} />
        {compared && <Differences of={compared} onMend={mend} />}
      </div>
      <div className="row">
        {traits.statements && <Button label={say("compareBooks")} act={compare} />}
        {standing.net !== 0 && (
          <Action label={say("settleUp")} about={about} act={settle}>
            <p>{owing(name, standing.net)}</p>
            <p>{say(traits.statements ? "settleUpHint" : "settleAloneHint")}</p>
          </Action>
        )}
      </div>
    </Card>
  );
}
