// An approval, with what exactly would be sent, run, paid or believed.

import { senderOf } from "../approval/queries.js";
import type { Approval, ApprovalKind } from "../approval/types.js";
import { inWords } from "../base/error.js";
import { iso, isoOrNull } from "../base/time.js";
import { fromMicros } from "../billing/amount.js";
import { newBill } from "../billing/bill.js";
import { concession } from "../billing/earning.js";
import { approvalWords } from "../catalogue/approval-words.js";
import { dealingWords } from "../catalogue/dealings.js";
import { questions } from "../catalogue/notes.js";
import { fill, type Lang } from "../catalogue/phrase.js";
import { vendorWords } from "../catalogue/vendors.js";
import { words } from "../catalogue/words.js";
import { ALREADY_CHECKED } from "../engine/inbound/arrival.js";
import { askedIn } from "../engine/money/statements.js";
import { vendorAskedIn } from "../engine/peer/vendors.js";
import type { Translator } from "../engine/unit.js";
import { type CardInbound, type Inbound, isCard, type TaskInbound } from "../message/envelope.js";
import { findMessage, readBody } from "../message/queries.js";
import type { MessageRecord } from "../message/types.js";
import { cardChanges, completed, fingerprint, skillFields } from "../peer/peer.js";
import { findPeer, isVendor } from "../peer/queries.js";
import type { Peer } from "../peer/types.js";
import type { Db } from "../store/schema.js";
import { findTask, getTask } from "../task/queries.js";
import { latestEndMs, redoesLeft } from "../task/task.js";
import type { Result, Task } from "../task/types.js";
import { wordsFor } from "./reader.js";
import type { ApprovalView, VendorCard } from "./shapes/index.js";
import { viewBill } from "./task.js";
import { viewTrial, viewVendorCard } from "./vendor.js";

/** What an approval is about. */
type Matter = Omit<ApprovalView, "id" | "kind" | "status" | "question" | "createdAt" | "decidedAt">;

function shownResult(result: Result | null): Matter["result"] {
  return result && { content: result.content, format: result.format, files: result.files };
}

const NO_MORE = {
  task: null,
  follows: null,
  allowSubtasks: false,
  round: null,
  redo: null,
  deadline: null,
  customerId: null,
  result: null,
  bill: null,
  card: null,
  changes: [],
  note: null,
  amount: null,
};

function amountOf(kind: ApprovalKind, { bill, budgetMicros }: Task): number | null {
  if (kind === "pay" || kind === "dispute") return bill?.lines.totalAmount ?? null;
  if (kind === "revise") return (bill && concession(bill)?.totalAmount) ?? 0;
  const micros = kind === "income" ? (bill?.offeredMicros ?? bill?.paidMicros ?? null) : budgetMicros;
  return micros === null ? null : fromMicros(micros);
}

async function taskMatter(db: Db, { kind, about }: Approval, taskKey: string, lang: Lang): Promise<Matter> {
  const task = await getTask(db, taskKey);
  const { taskId, peerId, peerName, peerAddress, brief, bill, result, status } = task;
  const doubtful = kind === "resend" ? await findMessage(db, { id: about }) : null;
  const reason = doubtful ? doubtful.problem : (kind === "dispute" || kind === "revise") && bill?.dispute?.reason;
  const showsResult = kind === "review" || ((kind === "pay" || kind === "dispute") && status === "completed");
  return {
    ...NO_MORE,
    taskId,
    counterpartyId: peerId,
    counterpartyName: peerName,
    counterpartyEmail: peerAddress,
    task: brief,
    follows: task.follows?.taskId ?? null,
    allowSubtasks: task.allowsSubtasks ?? false,
    round: task.round,
    redo: kind === "review" ? { left: redoesLeft(task), until: isoOrNull(latestEndMs(task)) } : null,
    deadline: iso(task.deadlineMs),
    customerId: task.context.customerId,
    result: showsResult ? shownResult(result) : null,
    bill: bill && viewBill(bill, lang),
    amount: amountOf(kind, task),
    reason: reason ? wordsFor(lang, reason) : null,
    messageId: doubtful?.id ?? null,
  };
}

function aboutTask({ message }: TaskInbound, { atMs }: MessageRecord, lang: Lang): Partial<Matter> {
  const lines = "bill" in message ? message.bill?.lines : undefined;
  const micros =
    message.type === "request" ? message.budgetMicros : message.type === "approval" ? message.amountMicros : null;
  return {
    ...(message.type === "request" && {
      task: message.brief,
      follows: message.follows ?? null,
      allowSubtasks: message.allowsSubtasks ?? false,
    }),
    deadline: message.type === "request" && message.deadlineMs !== null ? iso(message.deadlineMs) : null,
    result: message.type === "result" ? shownResult(message.result) : null,
    bill: lines ? viewBill(newBill(lines, atMs), lang) : null,
    amount: micros === null ? (lines?.totalAmount ?? null) : fromMicros(micros),
  };
}

function aboutCard({ message: { card, note } }: CardInbound, kept: MessageRecord, peer: Peer | null): Partial<Matter> {
  const { id: agentId, name, ownerName, description, skills, price, address, url, signingKey } = card;
  const email = address ?? kept.address;
  return {
    counterpartyName: peer?.name ?? name,
    counterpartyEmail: peer?.address ?? email,
    card: {
      agentId,
      name,
      ownerName,
      description,
      ...skillFields(skills),
      ...price,
      email,
      gatewayUrl: url,
      fingerprint: signingKey && fingerprint(signingKey),
    },
    changes: peer ? cardChanges(peer, completed(card, peer)) : [],
    note: note ?? null,
  };
}

/** The message in quarantine that an approval is about, for as long as its text is kept. */
export async function keptFor(db: Db, { about }: Approval, protocols: Translator): Promise<Inbound | null> {
  const kept = await findMessage(db, { id: about });
  const text = kept && (await readBody(db, about)).text;
  return kept && text !== null ? protocols.read({ subject: kept.subject, text }, ALREADY_CHECKED) : null;
}

/** Once it is decided, the kept message is gone or has become another. Its sender is left, and any task that it made. */
async function messageMatter(db: Db, approval: Approval, lang: Lang, protocols: Translator): Promise<Matter> {
  const [kept, inbound] = [await findMessage(db, { id: approval.about }), await keptFor(db, approval, protocols)];
  const noted = inbound ? null : await senderOf(approval.about).read(db);
  const { peerId = null, taskId = null, address = null } = kept ?? noted ?? {};
  const peer = await findPeer(db, "id", peerId);
  const isTaken = !kept && approval.kind === "stranger" && peerId !== null && taskId !== null;
  const task = isTaken ? await findTask(db, { role: "provider", peerId, taskId }) : null;
  return {
    ...NO_MORE,
    taskId,
    counterpartyId: peerId,
    counterpartyName: peer?.name ?? inbound?.senderName ?? noted?.name ?? null,
    counterpartyEmail: address,
    task: task?.brief ?? null,
    reason: kept?.problem ? inWords(kept.problem, lang) : null,
    messageId: kept?.id ?? null,
    ...(kept &&
      inbound &&
      (isCard(inbound) ? aboutCard(inbound, kept, peer) : inbound.taskId !== null && aboutTask(inbound, kept, lang))),
  };
}

const NO_TASK = { ...NO_MORE, taskId: null, counterpartyEmail: null, reason: null, messageId: null };

function settlementMatter(approval: Approval, lang: Lang): Matter {
  const { peerId, peerName: peer, amountMicros } = askedIn(approval);
  return {
    ...NO_TASK,
    counterpartyId: peerId,
    counterpartyName: peer,
    amount: fromMicros(Math.abs(amountMicros)),
    reason: fill(dealingWords[amountMicros > 0 ? "theyPaidOff" : "wePaidOff"], lang, { peer }),
  };
}

/** Once it is decided, its card is gone or is the peer's own. */
async function vendorMatter(db: Db, approval: Approval, lang: Lang): Promise<Matter> {
  const { peerId, peerName, number } = vendorAskedIn(approval);
  const peer = await findPeer(db, "id", peerId);
  const whose = { ...NO_TASK, counterpartyId: peerId, counterpartyName: peerName };
  if (!isVendor(peer) || peer.vendor.proposal?.number !== number) return whose;
  const { card, client } = peer.vendor.proposal;
  const [trial, isFirst] = [await viewTrial(db, peer, lang), approval.kind === "vendor"];
  const figures = (each: VendorCard | null): Record<string, string | null> => {
    const { capabilities = [], prices = [], ...rest } = each ?? {};
    const priced = prices.map(
      ({ capability, per, amount }) => `${amount}/${per}${capability ? ` (${capability})` : ""}`,
    );
    const all = {
      ...rest,
      capabilities: capabilities.map(({ capability_id }) => capability_id).join(", "),
      prices: priced.join(", "),
    };
    return Object.fromEntries(Object.entries(all).map(([field, value]) => [field, String(value ?? "") || null]));
  };
  const before = figures(isFirst ? null : { ...viewVendorCard(peer, peer.oauthClient), prices: peer.tariffs ?? [] });
  const changes = Object.entries(figures(viewVendorCard(card, client)))
    .map(([field, to]) => ({ field, from: before[field] ?? null, to }))
    .filter(({ from, to }) => from !== to);
  const tried = isFirst && trial;
  const blanks = tried ? { status: fill(words[tried.status], lang), detail: tried.error?.message ?? "" } : null;
  return {
    ...whose,
    changes,
    taskId: tried ? tried.taskId : null,
    result: tried && tried.result !== null ? { content: tried.result, format: "text", files: [] } : null,
    reason: blanks && fill(vendorWords.trial, lang, blanks).trim(),
  };
}

export async function matterOf(db: Db, approval: Approval, lang: Lang, protocols: Translator): Promise<Matter> {
  if (approval.kind === "settle") return settlementMatter(approval, lang);
  if (approval.kind === "vendor" || approval.kind === "proposal") return vendorMatter(db, approval, lang);
  return approval.taskKey === null
    ? messageMatter(db, approval, lang, protocols)
    : taskMatter(db, approval, approval.taskKey, lang);
}

/** Such a card is its peer's own, and waits only for its URL. */
function hasPinnedKey({ card, changes }: Matter): boolean {
  return Boolean(card?.fingerprint) && changes.every(({ field }) => field !== "fingerprint");
}

export function viewApproval(
  { id, kind, status, createdAtMs, decidedAtMs }: Approval,
  matter: Matter,
  lang: Lang,
): ApprovalView {
  const isFree = (kind === "send" || kind === "take") && matter.amount === null;
  const isWaiver = kind === "revise" && matter.amount === 0;
  const special = isWaiver ? "withdraw" : kind === "card" && hasPinnedKey(matter) ? "cardMoved" : kind;
  const { counterpartyName: name, counterpartyId: peerId, counterpartyEmail: address } = matter;
  const asked = questions[isFree ? (`${kind}Unbilled` as const) : special];
  // One that was decided under an earlier release may have no record of its sender.
  const question = fill((name ?? address ?? peerId) === null ? approvalWords.senderGone : asked, lang, {
    peer: name ?? address ?? peerId ?? "",
    address: address ?? fill(approvalWords.noAddress, lang),
    amount: matter.amount ?? "?",
    reason: matter.reason ?? "",
  });
  return {
    id,
    kind,
    status,
    question,
    ...matter,
    createdAt: iso(createdAtMs),
    decidedAt: isoOrNull(decidedAtMs),
  };
}
