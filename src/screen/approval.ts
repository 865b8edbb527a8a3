import { oneLine } from "../base/escape.js";
import type { ApprovalView } from "../view/shapes/index.js";
import { facts, fields, localTime, paragraphs, percent, section, shortId } from "./layout.js";
import { billLines, fileList, taskBrief } from "./task.js";
import type { Wording } from "./wording.js";

export function approvalLine(words: Wording, { id, kind, status, question }: ApprovalView): string {
  return `${shortId(id)}  ${kind}  ${words.word(status)}  ${oneLine(question)}`;
}

function cardOf(words: Wording, { card, changes }: ApprovalView): string {
  if (changes.length > 0) {
    return section(
      words.say("changes"),
      fields(changes.map(({ field, from, to }) => [field, `${from ?? "-"} -> ${to ?? "-"}`])),
    );
  }
  if (!card) return "";
  return facts(words, {
    id: card.agentId,
    owner: card.ownerName,
    description: card.description,
    skills: card.skills.join(", "),
    price: words.say("priceOf", { rate: card.ratePerKToken ?? "?", margin: percent(card.profitMargin) }),
    url: card.gatewayUrl,
    key: card.fingerprint ?? words.say("none"),
  });
}

export function approvalList(words: Wording, approvals: ApprovalView[]): string {
  if (approvals.length === 0) return words.say("noApprovals");
  const entries = approvals.map((approval) => {
    const { task, taskId, messageId, result, bill, note, amount } = approval;
    const about = facts(words, {
      task: [shortId(taskId), task?.title].join("  ").trim(),
      follows: shortId(approval.follows),
      subtasks: approval.allowSubtasks ? words.say("subtasksAllowed") : null,
      budget: task && !bill ? amount : null,
      amount: task || bill ? null : amount,
      message: shortId(messageId),
      time: localTime(approval.createdAt),
    });
    const matter = paragraphs(
      about,
      cardOf(words, approval),
      section(words.say("notes"), note),
      task && taskBrief(words, task, false),
      section(words.say("result"), result && paragraphs(result.content, fileList(result.files))),
      bill && section(words.say("bill"), billLines(words, bill)),
    );
    return section(approvalLine(words, approval), matter);
  });
  return paragraphs(...entries, approvals.some(({ status }) => status === "open") && words.say("decide"));
}
