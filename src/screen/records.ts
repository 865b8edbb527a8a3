import type { AuditView } from "../api/records/audit.js";
import type { ImportReport } from "../api/records/messages.js";
import type { ReceiptReport } from "../api/tasks/receipt.js";
import { asText } from "../base/json.js";
import type { Shell } from "../cli/shell.js";
import type { EventView } from "../view/event.js";
import type { FullMessageView, MessageView } from "../view/message.js";
import { oneLine } from "./escape.js";
import { explained, fields, localTime, paragraphs, section, shortId, table } from "./layout.js";

/** `who` stands where the task's id would. */
export function eventLine(
  { time, taskId, runId, stepId, note, remedy }: EventView,
  who: string = shortId(taskId) || [runId, stepId].join(" ").trim(),
): string {
  return oneLine([localTime(time).slice(11), who, remedy ? `${note} ${remedy}` : note].filter(Boolean).join("  "));
}

export function receiptReport(
  shell: Shell,
  { ok, taskId, title, requester, provider, billed, paid, faults }: ReceiptReport,
): string {
  const party = ({ name, agentId, fingerprint }: ReceiptReport["requester"]): string =>
    `${shell.say("key")} ${fingerprint ?? shell.say("none")}  ${agentId}  ${name ?? ""}`;
  const summary = fields([
    [shell.say("task"), taskId],
    [shell.say("title"), title],
    [shell.word("requester"), party(requester)],
    [shell.word("provider"), party(provider)],
    [shell.say("total"), billed],
    [shell.say("paid"), paid],
  ]);
  return paragraphs(shell.say(ok ? "receiptSound" : "receiptUnsound"), summary, ...faults.map(explained));
}

export function auditList(shell: Shell, entries: AuditView[]): string {
  if (entries.length === 0) return shell.say("noEntries");
  return table([
    (["time", "action", "peer", "task", "channel", "details"] as const).map((key) => shell.say(key)),
    ...entries.map((entry) => [
      localTime(entry.timestamp),
      entry.action,
      shortId(entry.agent_id),
      shortId(entry.task_id),
      entry.channel,
      Object.entries(entry.details)
        .flatMap(([name, value]) => (value === null ? [] : `${name}=${asText(value)}`))
        .join(" "),
    ]),
  ]);
}

export function imported(shell: Shell, { outcome, taskId, reason, messageId }: ImportReport): string {
  return paragraphs(
    fields([
      [shell.say("result"), shell.word(outcome)],
      [shell.say("task"), taskId],
    ]),
    reason && explained(reason),
    messageId && outcome === "needs_attention" && shell.say("mend", { id: shortId(messageId) }),
  );
}

export function messageList(shell: Shell, messages: MessageView[]): string {
  if (messages.length === 0) return shell.say("noMessages");
  return table([
    (["id", "time", "direction", "type", "task", "channel", "proof", "status"] as const).map((key) => shell.say(key)),
    ...messages.map((message) => [
      shortId(message.id),
      localTime(message.time),
      shell.word(message.direction),
      shell.word(message.type),
      shortId(message.taskId),
      message.channel,
      shell.word(message.proof),
      shell.word(message.state),
    ]),
  ]);
}

export function fullMessage(shell: Shell, message: FullMessageView): string {
  const { body, problem } = message;
  const heading = fields([
    [shell.say("id"), message.id],
    [shell.say("time"), localTime(message.time)],
    [shell.say("direction"), shell.word(message.direction)],
    [shell.say("type"), shell.word(message.type)],
    [shell.say("task"), message.taskId],
    [shell.say("peer"), message.peerId],
    [shell.say("channel"), message.channel],
    [shell.say("address"), message.address],
    [shell.say("subject"), message.subject],
    [shell.say("proof"), shell.word(message.proof)],
    [shell.say("sealed"), message.sealed ? shell.say("yes") : null],
    [shell.say("status"), shell.word(message.state)],
    [shell.say("copies"), message.copies],
  ]);
  const text = body === null || typeof body === "string" ? body : JSON.stringify(body, null, 2);
  return paragraphs(
    heading,
    problem && explained(problem),
    section(shell.say("message"), text),
    message.state === "unreadable" && shell.say("mend", { id: shortId(message.id) }),
  );
}
