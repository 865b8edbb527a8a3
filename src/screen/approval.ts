import type { Shell } from "../cli/shell.js";
import type { ApprovalView } from "../view/approval.js";
import { oneLine } from "./escape.js";
import { fields, localTime, paragraphs, percent, section, shortId } from "./layout.js";
import { billLines, fileList, taskBrief } from "./task.js";

export function approvalLine(shell: Shell, { id, kind, status, question }: ApprovalView): string {
  return `${shortId(id)}  ${kind}  ${shell.word(status)}  ${oneLine(question)}`;
}

function cardOf(shell: Shell, { card, changes }: ApprovalView): string {
  if (changes.length > 0) {
    return section(
      shell.say("changes"),
      fields(changes.map(({ field, from, to }) => [field, `${from ?? "-"} -> ${to ?? "-"}`])),
    );
  }
  if (!card) return "";
  return fields([
    [shell.say("id"), card.agentId],
    [shell.say("owner"), card.ownerName],
    [shell.say("description"), card.description],
    [shell.say("skills"), card.skills.join(", ")],
    [shell.say("price"), shell.say("priceOf", { rate: card.ratePerKToken ?? "?", margin: percent(card.profitMargin) })],
    [shell.say("url"), card.gatewayUrl],
    [shell.say("key"), card.fingerprint ?? shell.say("none")],
  ]);
}

export function approvalList(shell: Shell, approvals: ApprovalView[]): string {
  if (approvals.length === 0) return shell.say("noApprovals");
  const entries = approvals.map((approval) => {
    const { task, taskId, messageId, result, bill, note, amount } = approval;
    const about = fields([
      [shell.say("task"), [shortId(taskId), task?.title].join("  ").trim()],
      [shell.say(task ? "budget" : "amount"), bill ? null : amount],
      [shell.say("message"), shortId(messageId)],
      [shell.say("time"), localTime(approval.createdAt)],
    ]);
    const matter = paragraphs(
      about,
      cardOf(shell, approval),
      section(shell.say("notes"), note),
      task && taskBrief(shell, task, false),
      section(shell.say("result"), result && paragraphs(result.content, fileList(result.files))),
      bill && section(shell.say("bill"), billLines(shell, bill)),
    );
    return section(approvalLine(shell, approval), matter);
  });
  return paragraphs(...entries, approvals.some(({ status }) => status === "open") && shell.say("decide"));
}
