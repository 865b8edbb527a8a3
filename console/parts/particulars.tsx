// The particulars that an approval shows, as does the page of its task or peer.

import type { ReactNode } from "react";
import type { ApprovalView, BillView, PeerView, TaskView } from "../../src/view/shapes/index.js";
import { urlOf } from "../lib/api.js";
import { type TaskAddress, whichTask } from "../lib/location.js";
import { figure, fileSize, percent, say, term } from "../lib/words.js";
import { Facts } from "./basics.js";
import { Plain } from "./content.js";
import { Download } from "./forms.js";

export function BillFacts({ bill }: { bill: BillView }): ReactNode {
  const { tokenCount, inputTokens, outputTokens, estimated, countedBy, paidAmount, dispute } = bill;
  const count = figure(tokenCount);
  // The bill of a peer that you have priced has none, and has a rate only if it is paid by the token.
  const hasMargin = bill.profitMargin !== 0 || bill.baseCost !== bill.totalAmount;
  return (
    <Facts
      of={[
        [say("tokens"), estimated ? say("estimated", { count }) : count],
        [say("inAndOut"), inputTokens !== null && `${figure(inputTokens)} / ${figure(outputTokens)}`],
        [say("counted"), countedBy && term(`by_${countedBy}`)],
        [say("rate"), (hasMargin || bill.ratePerKToken !== null) && figure(bill.ratePerKToken)],
        [say("baseCost"), hasMargin && figure(bill.baseCost)],
        [say("margin"), hasMargin && `${figure(bill.profitAmount)} (${percent(bill.profitMargin)})`],
        [say("subcontracted"), bill.subcontracted !== 0 && figure(bill.subcontracted)],
        [say("total"), <b key="total">{`${figure(bill.totalAmount)} ${bill.currency}`}</b>],
        [say("paid"), paidAmount !== null && figure(paidAmount)],
        [say("refunded"), bill.refundedAmount !== null && figure(bill.refundedAmount)],
        [say("remark"), bill.description],
        [say("dispute"), dispute?.reason],
      ]}
    />
  );
}

/** Those of a message in quarantine have no task, and are fetched by its approval. With neither they are only named. */
type FilesProps = { of: TaskView["files"]; task: TaskAddress | null; approvalId?: string };

export function Files({ of, task, approvalId }: FilesProps): ReactNode {
  const urlFor = (sha256: string): string =>
    task
      ? urlOf("GET /tasks/{id}/files/{sha256}", { id: task.taskId, sha256, ...whichTask(task) })
      : urlOf("GET /approvals/{id}/files/{sha256}", { id: approvalId, sha256 });
  return (
    <ul className="files">
      {of.map(({ name, sizeBytes, sha256 }) => (
        <li key={name}>
          {task || approvalId ? (
            <Download url={urlFor(sha256)} name={name} label={name} look="link" />
          ) : (
            <bdi>{name}</bdi>
          )}{" "}
          <small>{fileSize(sizeBytes)}</small>
        </li>
      ))}
    </ul>
  );
}

/** What an agent says about itself. */
export function cardFacts(card: NonNullable<ApprovalView["card"]>): [string, ReactNode][] {
  const { skills, skillDetails, ratePerKToken, profitMargin, fingerprint } = card;
  const detailed = skills.map((skill) =>
    Object.hasOwn(skillDetails, skill) ? `${skill}: ${skillDetails[skill]}` : skill,
  );
  return [
    [say("name"), card.name],
    [say("ownerName"), card.ownerName],
    [say("about"), card.description],
    [say("skills"), detailed.join("\n")],
    [say("rate"), ratePerKToken !== null && figure(ratePerKToken)],
    [say("margin"), profitMargin !== null && percent(profitMargin)],
    [say("email"), card.email],
    ["URL", card.gatewayUrl],
    [say("fingerprint"), fingerprint ? <code key="key">{fingerprint}</code> : say("noKey")],
    ["ID", <code key="id">{card.agentId}</code>],
  ];
}

export function CapabilityList({ of }: { of: PeerView["capabilities"] }): ReactNode {
  return of.map(({ capability_id: id, name, description, input_schema, output_schema }) => (
    <details key={id}>
      <summary>
        <b>{name}</b> <code>{id}</code>
      </summary>
      <Facts
        of={[
          [say("about"), description],
          [say("input"), input_schema && <Plain of={input_schema} code />],
          [say("output"), output_schema && <Plain of={output_schema} code />],
        ]}
      />
    </details>
  ));
}
