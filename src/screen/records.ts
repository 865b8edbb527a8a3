import { asText } from "../base/json.js";
import type {
  AuditView,
  EventView,
  FullMessageView,
  ImportReport,
  MessageView,
  ReceiptReport,
} from "../view/shapes/index.js";
import { oneLine } from "./escape.js";
import { explained, fields, localTime, paragraphs, section, shortId, table } from "./layout.js";
import type { Wording } from "./wording.js";

/** `who` stands where the task's id would. */
export function eventLine(
  { time, taskId, runId, stepId, note, remedy }: EventView,
  who: string = shortId(taskId) || [runId, stepId].join(" ").trim(),
): string {
  return oneLine([localTime(time).slice(11), who, remedy ? `${note} ${remedy}` : note].filter(Boolean).join("  "));
}

export function receiptReport(
  words: Wording,
  { ok, taskId, title, requester, provider, billed, paid, faults }: ReceiptReport,
): string {
  const party = ({ name, agentId, fingerprint }: ReceiptReport["requester"]): string =>
    `${words.say("key")} ${fingerprint ?? words.say("none")}  ${agentId}  ${name ?? ""}`;
  const summary = fields([
    [words.say("task"), taskId],
    [words.say("title"), title],
    [words.word("requester"), party(requester)],
    [words.word("provider"), party(provider)],
    [words.say("total"), billed],
    [words.say("paid"), paid],
  ]);
  return paragraphs(words.say(ok ? "receiptSound" : "receiptUnsound"), summary, ...faults.map(explained));
}

export function auditList(words: Wording, entries: AuditView[]): string {
  if (entries.length === 0) return words.say("noEntries");
  return table([
    (["time", "action", "peer", "task", "channel", "details"] as const).map((key) => words.say(key)),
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

export function imported(words: Wording, { outcome, taskId, reason, messageId }: ImportReport): string {
  return paragraphs(
    fields([
      [words.say("result"), words.word(outcome)],
      [words.say("task"), taskId],
    ]),
    reason && explained(reason),
    messageId && outcome === "needs_attention" && words.say("mend", { id: shortId(messageId) }),
  );
}

export function messageList(words: Wording, messages: MessageView[]): string {
  if (messages.length === 0) return words.say("noMessages");
  return table([
    (["id", "time", "direction", "type", "task", "channel", "proof", "status"] as const).map((key) => words.say(key)),
    ...messages.map((message) => [
      shortId(message.id),
      localTime(message.time),
      words.word(message.direction),
      words.word(message.type),
      shortId(message.taskId),
      message.channel,
      words.word(message.proof),
      words.word(message.state),
    ]),
  ]);
}

export function fullMessage(words: Wording, message: FullMessageView): string {
  const { body, problem } = message;
  const heading = fields([
    [words.say("id"), message.id],
    [words.say("time"), localTime(message.time)],
    [words.say("direction"), words.word(message.direction)],
    [words.say("type"), words.word(message.type)],
    [words.say("task"), message.taskId],
    [words.say("peer"), message.peerId],
    [words.say("channel"), message.channel],
    [words.say("address"), message.address],
    [words.say("subject"), message.subject],
    [words.say("proof"), words.word(message.proof)],
    [words.say("sealed"), message.sealed ? words.say("yes") : null],
    [words.say("status"), words.word(message.state)],
    [words.say("copies"), message.copies],
  ]);
  const text = body === null || typeof body === "string" ? body : JSON.stringify(body, null, 2);
  return paragraphs(
    heading,
    problem && explained(problem),
    section(words.say("message"), text),
    message.state === "unreadable" && words.say("mend", { id: shortId(message.id) }),
  );
}
