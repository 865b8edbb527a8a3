import { oneLine } from "../base/escape.js";
import { asText } from "../base/json/json.js";
import { signOf } from "../billing/kinds.js";
import type {
  AuditFileReport,
  AuditReport,
  AuditView,
  EventView,
  FullMessageView,
  Funds,
  ImportReport,
  LedgerView,
  MessageView,
  ReceiptReport,
  TaskView,
} from "../view/shapes/index.js";
import { customerAccount } from "./customer.js";
import { explained, facts, fields, list, localTime, paragraphs, section, shortId, table } from "./layout.js";
import { costTree } from "./tree.js";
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
  { ok, taskId, title, requester, provider, billed, paid, tree, faults }: ReceiptReport,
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
  return paragraphs(
    words.say(ok ? "receiptSound" : "receiptUnsound"),
    summary,
    tree.children.length > 0 && section(words.say("costTree"), costTree(words, tree)),
    ...faults.map(explained),
  );
}

export function auditReport(words: Wording, report: AuditReport | AuditFileReport): string {
  const { fault, entries } = report;
  if (fault) return explained(fault);
  if ("head" in report) return words.say("auditSound", { entries, head: report.head });
  const { agentName, agentId, fingerprint, exportedAt, filter } = report;
  const asked = Object.entries(filter ?? {}).map(([name, value]) => `${name}=${asText(value)}`);
  return paragraphs(
    words.say("auditFileSound", { entries }),
    facts(words, {
      auditSigner: `${agentName} (${agentId})`,
      key: fingerprint,
      time: exportedAt && localTime(exportedAt),
      auditCovers: asked.join(" ") || words.say("wholeLog"),
    }),
    words.say("compareFingerprint"),
  );
}

export function auditList(words: Wording, entries: AuditView[]): string {
  const rows = entries.map((entry) => ({
    time: localTime(entry.timestamp),
    action: entry.action,
    peer: shortId(entry.agent_id),
    task: shortId(entry.task_id),
    channel: entry.channel,
    details: Object.entries(entry.details)
      .flatMap(([name, value]) => (value === null ? [] : `${name}=${asText(value)}`))
      .join(" "),
  }));
  return list(words, rows) || words.say("noEntries");
}

export function imported(words: Wording, { outcome, taskId, reason, messageId }: ImportReport): string {
  return paragraphs(
    facts(words, { result: words.word(outcome), task: taskId }),
    explained(reason),
    messageId && outcome === "needs_attention" && words.say("mend", { id: shortId(messageId) }),
  );
}

export function messageList(words: Wording, messages: MessageView[]): string {
  const rows = messages.map((message) => ({
    id: shortId(message.id),
    time: localTime(message.time),
    direction: words.word(message.direction),
    type: words.word(message.type),
    task: shortId(message.taskId),
    channel: message.channel,
    proof: words.word(message.proof),
    status: words.word(message.state),
  }));
  return list(words, rows) || words.say("noMessages");
}

export function fullMessage(words: Wording, message: FullMessageView): string {
  const { body, problem } = message;
  const heading = facts(words, {
    id: message.id,
    time: localTime(message.time),
    direction: words.word(message.direction),
    type: words.word(message.type),
    task: message.taskId,
    peer: message.peerId,
    channel: message.channel,
    address: message.address,
    subject: message.subject,
    proof: words.word(message.proof),
    sealed: message.sealed ? words.say("yes") : null,
    status: words.word(message.state),
    copies: message.copies,
  });
  const text = body === null || typeof body === "string" ? body : JSON.stringify(body, null, 2);
  return paragraphs(
    heading,
    explained(problem),
    section(words.say("message"), text),
    message.state === "unreadable" && words.say("mend", { id: shortId(message.id) }),
  );
}

export function funds(words: Wording, view: Funds): string {
  const { balance, currency, held, available, totalEarned: earned, totalSpent: spent } = view;
  const [spentForCustomers, markupEarned] = [view.spentForCustomers || null, view.markupEarned || null];
  return facts(words, {
    balance: `${balance} ${currency}`,
    held,
    available,
    earned,
    spent,
    spentForCustomers,
    markupEarned,
  });
}

export function ledger(words: Wording, view: LedgerView): string {
  const transactions = view.transactions.map(
    ({ createdAt, type, amount, counterpartyName, customerId, taskId, description }) => ({
      time: localTime(createdAt),
      type: customerId === null ? words.word(type) : `${words.word(type)} (${customerId})`,
      amount: `${["-", "", "+"][signOf(type) + 1]}${amount}`,
      peer: counterpartyName,
      task: shortId(taskId),
      title: description,
    }),
  );
  const peers = view.peers.map(({ counterpartyName, counterpartyId, earned, spent, net }) => ({
    peer: counterpartyName || counterpartyId || "-",
    earned,
    spent,
    net: net > 0 ? `+${net}` : net,
  }));
  const counts = Object.entries(view.taskCounts).map(([status, count]) => [
    words.word(status as TaskView["status"]),
    count,
  ]);
  return paragraphs(
    view.customer ? customerAccount(words, view.customer) : funds(words, view),
    list(words, transactions) ||
      words.say(view.customer || view.balance !== 0 ? "noSuchTransactions" : "noTransactions"),
    !view.customer && section(words.say("netBalances"), list(words, peers)),
    section(words.say("tasks"), table(counts)),
  );
}
