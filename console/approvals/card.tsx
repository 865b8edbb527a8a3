// One decision, with exactly what would be sent, run, paid or believed.

import type { ReactNode } from "react";
import type { ApprovalView } from "../../src/view/shapes/index.js";
import { send } from "../lib/api.js";
import { linkTo, type TaskAddress, taskLink } from "../lib/location.js";
import { useRights } from "../lib/session.js";
import { say, term } from "../lib/words.js";
import { Badge, Facts, Time } from "../parts/basics.js";
import { Content, Plain } from "../parts/content.js";
import { announced, Button, showRefusal } from "../parts/forms.js";
import { BillFacts, cardFacts, Files } from "../parts/particulars.js";
import { useSettled } from "../parts/settled.js";
import { Table } from "../parts/table.js";
import type { NamedTask } from "../tasks/actions.js";
import { Redo } from "../tasks/redo.js";

/** These are about a message in quarantine, so there is no task of theirs to open until a stranger is let in. */
const QUARANTINED = ["stranger", "unverified", "friend", "card"];
const OF_VENDORS = ["vendor", "proposal"];
const AS_PROVIDER = ["stranger", "take", "income", "revise"];
const ABOUT_MONEY = ["pay", "income", "revise"];

function taskOf({ kind, task, taskId, messageId, counterpartyId }: ApprovalView): TaskAddress | null {
  const isLetIn = kind === "stranger" && messageId === null && task !== null;
  if (taskId === null || (QUARANTINED.includes(kind) && !isLetIn)) return null;
  const role = kind === "resend" ? undefined : AS_PROVIDER.includes(kind) ? "provider" : "requester";
  return { taskId, counterpartyId, role };
}

function reviewedBy(approval: ApprovalView): NamedTask | null {
  const { kind, task, taskId, round, counterpartyId } = approval;
  if (kind !== "review" || !task || !taskId || !round || !counterpartyId) return null;
  const counterpartyName = approval.counterpartyName ?? counterpartyId;
  return { ...task, taskId, role: "requester", round, counterpartyId, counterpartyName };
}

function Matter({ approval }: { approval: ApprovalView }): ReactNode {
  const { task, result, bill, card, changes, note, counterpartyEmail, deadline, customerId } = approval;
  const isYetToRun = !result && !bill;
  const files = [...(task?.files ?? []), ...(result?.files ?? [])];
  return (
    <>
      <Facts
        of={[
          [say("address"), !card && counterpartyEmail],
          [say("task"), task && !task.description.startsWith(task.title) && task.title],
          [say("capability"), task?.capability],
          [say("request"), task?.description && <Plain of={task.description} />],
          [say("requirements"), task?.requirements.join("\n")],
          [say("input"), task && task.input !== null && <Plain of={task.input} code />],
          [say("format"), isYetToRun && task?.outputFormat],
          [say("deadline"), isYetToRun && deadline && <Time of={deadline} />],
          [say("followsTask"), approval.follows],
          // "Not allowed" would mislead: a forwarder passes a task on either way, as its card says.
          [
            say("subtasks"),
            isYetToRun && approval.allowSubtasks && say(approval.kind === "send" ? "subtasksToSend" : "subtasksToTake"),
          ],
          [say("customer"), customerId],
          [say("result"), result && <Content text={result.content} format={result.format} start="raw" />],
          [say("files"), files.length > 0 && <Files of={files} task={taskOf(approval)} approvalId={approval.id} />],
          [say("theirWords"), note],
          ...(card ? cardFacts(card) : []),
        ]}
      />
      {bill && <BillFacts bill={bill} />}
      {changes.length > 0 && (
        <Table
          rows={changes}
          keyOf={({ field }) => field}
          columns={[
            [say("field"), ({ field }) => field],
            [say("now"), ({ from }) => from ?? "–", "wraps"],
            [say("proposed"), ({ to }) => to ?? "–", "wraps"],
          ]}
        />
      )}
    </>
  );
}

/** A refusal is shown apart from the card, which goes as soon as its approval is no longer open. */
function Decision({ approval: { id, question }, position }: { approval: ApprovalView; position: number }): ReactNode {
  const isSettled = useSettled(position);
  const titleOf = (verb: "approve" | "deny"): string => `${say(verb)} · ${question}`;
  return (["approve", "deny"] as const).map((verb) => (
    <Button
      key={verb}
      label={say(verb)}
      title={titleOf(verb)}
      look={verb === "approve" ? "primary" : undefined}
      disabled={!isSettled}
      act={() =>
        send(`POST /approvals/{id}/${verb}`, { id }).then(
          ({ status }) => announced.set(`${term(status)}: ${question}`),
          (refusal: Error) => showRefusal(`${say("notDone")} ${question}`, refusal),
        )
      }
    />
  ));
}

/** With `brief`, a decision about money has its particulars folded away. */
export function ApprovalCards({ of, brief = false }: { of: ApprovalView[]; brief?: boolean }): ReactNode {
  return of.map((approval, position) => (
    <ApprovalCard
      key={approval.id}
      approval={approval}
      position={position}
      folded={brief && ABOUT_MONEY.includes(approval.kind)}
    />
  ));
}

function ApprovalCard(props: { approval: ApprovalView; position: number; folded: boolean }): ReactNode {
  const { approval, position, folded } = props;
  const { kind, status, question, createdAt, decidedAt, messageId } = approval;
  const [task, reviewed, { mayDecide }] = [taskOf(approval), reviewedBy(approval), useRights()];
  return (
    <article className={status === "open" ? "card approval open" : "card approval"}>
      <div className="row note">
        <Badge value={status}>{term(`ask_${kind}`)}</Badge>
        {status !== "open" && <Badge value={status} />}
        <Time of={decidedAt ?? createdAt} />
        {task && <a href={taskLink(task)}>{say("openTask")}</a>}
        {OF_VENDORS.includes(kind) && (
          <a href={linkTo(["vendors", approval.counterpartyId ?? ""])}>{say("openVendor")}</a>
        )}
        {messageId && <a href={linkTo(["messages", messageId])}>{say("openMessage")}</a>}
      </div>
      <h2>{question}</h2>
      {folded ? (
        <details>
          <summary>{approval.task?.title || say("details")}</summary>
          <div className="stack">
            <Matter approval={approval} />
          </div>
        </details>
      ) : (
        <Matter approval={approval} />
      )}
      {status === "open" && mayDecide && (
        <footer className="row">
          <Decision approval={approval} position={position} />
          {reviewed && approval.redo && <Redo task={reviewed} {...approval.redo} />}
        </footer>
      )}
    </article>
  );
}
