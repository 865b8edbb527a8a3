// Exchanging statements with a friend, mending what differs, and settling the balance once both owners agree.

import { closeApproval, countApprovals, listApprovals, openApproval } from "../../approval/queries.js";
import type { Approval } from "../../approval/types.js";
import { fail } from "../../base/error.js";
import { formatMicros, fromMicros } from "../../billing/amount.js";
import { isOpen } from "../../billing/bill.js";
import { book } from "../../billing/ledger.js";
import { receiveRefund, refund } from "../../billing/refund.js";
import {
  type Comparison,
  changeReckoning,
  compare,
  type Difference,
  isBeyond,
  isSameMark,
  MAX_ENTRIES,
  mirrored,
  readBook,
  readReckoning,
  startsAt,
} from "../../billing/statement.js";
import type { Mark, Micros, Statement } from "../../billing/types.js";
import { fitsOnWire } from "../../message/delivery.js";
import { blankMessage, latestOutgoing } from "../../message/queries.js";
import { findPeer } from "../../peer/queries.js";
import type { Peer } from "../../peer/types.js";
import type { Db } from "../../store/schema.js";
import { findTask, unpaidTaskIds } from "../../task/queries.js";
import { closesAtMs, hasEnded, needsHold } from "../../task/task.js";
import type { Task } from "../../task/types.js";
import { expiryOf } from "../outbound/compose.js";
import { enqueue } from "../outbound/outbox.js";
import { advance, unchanged, withBill } from "../task/advance.js";
import type { UnitOfWork } from "../unit.js";

const MAX_OFFERS = 10;
/** What the JSON around an entry's id adds on the wire, at most. */
const ENTRY_BYTES = 120;

/** Puts our account in the outbox: as a request, or as the answer to the one of that time. */
export async function sendStatement(unit: UnitOfWork, peer: Peer, answersMs: number | null = null): Promise<void> {
  const { db, nowMs } = unit;
  const { settled, offers, ask, answer, lastSentMs, theirs } = await readReckoning(db, peer.id);
  // A peer that lacks our last settlement, as after a restore, needs the tasks before it too.
  const known = theirs ? theirs.settled && mirrored(theirs.settled) : settled;
  const since = settled && isBeyond(settled, known) ? known : settled;
  const own = await readBook(db, peer.id, since?.ours ?? 0);
  const entries = Array.from(own.entries.values(), ({ atMs: _atMs, ...entry }) => entry);
  const open = await unpaidTaskIds(db, peer.id, MAX_ENTRIES);
  const texts = [...entries.map(({ taskId }) => taskId + " ".repeat(ENTRY_BYTES)), ...open];
  const fits =
    entries.length <= MAX_ENTRIES && fitsOnWire({ texts, fileBytes: 0, isSealed: true }, await unit.settings());
  const atMs = Math.max(nowMs, lastSentMs + 1);
  const messageId = await enqueue(unit, peer.id, null, {
    type: answersMs === null ? "statement_request" : "statement",
    atMs,
    answersMs,
    count: own.count,
    netMicros: own.netMicros,
    since,
    entries: fits ? entries : null,
    open: fits ? open : [],
    settled,
    offer: offers.at(-1) ?? null,
  });
  const replaced = answersMs === null ? ask : answer;
  if (replaced) await blankMessage(db, replaced.messageId);
  const latest =
    answersMs === null ? { ask: { messageId, atMs, isAnswered: false } } : { answer: { messageId, toMs: answersMs } };
  await changeReckoning(db, peer.id, { ...latest, lastSentMs: atMs });
}

/** What the owner is asked about an offer. Its figures are kept with the question, so that a yes is to those. */
export interface SettlementAsked {
  peerId: string;
  peerName: string;
  mark: Mark;
  amountMicros: Micros;
}

export const askedIn = ({ about }: Approval): SettlementAsked => JSON.parse(about);

/** The open question about a peer's offer. */
export async function openOffer(db: Db, peerId: string): Promise<Approval | undefined> {
  return (await listApprovals(db, { status: "open", kind: "settle" })).find((each) => askedIn(each).peerId === peerId);
}

export async function withdrawOffer(unit: UnitOfWork, peerId: string): Promise<void> {
  const asked = await openOffer(unit.db, peerId);
  if (asked) await closeApproval(unit.db, asked.id, "withdrawn", unit.nowMs);
}

async function bookSettlement(unit: UnitOfWork, { id: peerId, name }: Peer, mark: Mark): Promise<void> {
  const { db, nowMs } = unit;
  const { settled, offers } = await readReckoning(db, peerId);
  const netMicros = mark.netMicros - (settled?.netMicros ?? 0);
  const [amountMicros, memo] = [Math.abs(netMicros), { peerId, peerName: name, wasOwed: netMicros > 0 }];
  await changeReckoning(db, peerId, { settled: mark, offers: offers.filter((each) => isBeyond(each, mark)) });
  await withdrawOffer(unit, peerId);
  if (amountMicros === 0) return;
  await book(db, { id: unit.newId(), atMs: nowMs, type: "settlement", amountMicros, taskKey: null, memo });
  await unit.audit("balance_settled", { agentId: peerId, details: { net: fromMicros(netMicros) } });
  await unit.announce({ name: "balance_settled", peer: name, amount: formatMicros(amountMicros) });
}

/** Our owner is asked only about a settlement that our own book bears out, and only once. */
async function askOwner(unit: UnitOfWork, peer: Peer, mark: Mark): Promise<void> {
  const { db, nowMs } = unit;
  const amountMicros = mark.netMicros - ((await readReckoning(db, peer.id)).settled?.netMicros ?? 0);
  const about = JSON.stringify({ peerId: peer.id, peerName: peer.name, mark, amountMicros } satisfies SettlementAsked);
  if ((await countApprovals(db, { about })) > 0 || !startsAt(await readBook(db, peer.id, mark.ours), mark)) return;
  await withdrawOffer(unit, peer.id);
  const id = unit.newId();
  await openApproval(db, { id, kind: "settle", about, taskKey: null }, nowMs);
  await unit.audit("approval_needed", { agentId: peer.id, details: { kind: "settle", id } });
  await unit.announce({ name: "approval_needed", kind: "settle", id });
}

/** Takes up what the peer's owner has agreed to. Gives true if we have booked something that the peer has yet to. */
export async function weighOffers(unit: UnitOfWork, peer: Peer, theirs: Statement): Promise<boolean> {
  let isNews = false;
  for (const said of [theirs.settled, theirs.offer]) {
    const { settled, offers } = await readReckoning(unit.db, peer.id);
    const mark = said && mirrored(said);
    if (!mark || !isBeyond(mark, settled)) continue;
    if (offers.some((each) => isSameMark(each, mark))) {
      await bookSettlement(unit, peer, mark);
      isNews = said === theirs.offer;
    } else await askOwner(unit, peer, mark);
  }
  return isNews;
}

/** The owner's answer to a friend's offer. */
export async function decideSettlement(unit: UnitOfWork, approval: Approval, approved: boolean): Promise<void> {
  if (!approved) return;
  const { peerId, peerName, mark } = askedIn(approval);
  const peer = (await findPeer(unit.db, "id", peerId)) ?? fail("peer_unknown", { peer: peerName });
  await bookSettlement(unit, peer, mark);
  await sendStatement(unit, peer);
}

/** Whether a message or a decision that is still to come may change what our book says of it. */
async function mayChange(db: Db, task: Task, nowMs: number): Promise<boolean> {
  if (task.isDormant) return false;
  const isAsking = task.bill?.isWithdrawn && nowMs < closesAtMs(task);
  if (!hasEnded(task) || isOpen(task.bill) || needsHold(task, nowMs) || isAsking) return true;
  const message = task.bill?.refund?.isUntold && (await latestOutgoing(db, task.key));
  return message ? nowMs < expiryOf({ message, task }) : false;
}

/** Our book against the peer's latest statement. */
export async function compareBooks(db: Db, peer: Peer, nowMs: number): Promise<Comparison & { theirs: Statement }> {
  const theirs = (await readReckoning(db, peer.id)).theirs ?? fail("statement_unanswered", { peer: peer.name });
  const comparison = await compare(db, peer.id, theirs);
  const differences: Difference[] = [];
  for (const each of comparison.differences) {
    const task = await findTask(db, { taskId: each.taskId, role: each.role, peerId: peer.id });
    differences.push({ ...each, isPending: each.isPending || (task !== null && (await mayChange(db, task, nowMs))) });
  }
  return { ...comparison, differences, theirs };
}

/** Our owner says that the balance was evened. Gives the amount. With `isAlone`, nobody else has to agree. */
export async function offerSettlement(unit: UnitOfWork, peer: Peer, isAlone: boolean): Promise<Micros> {
  const { db, nowMs } = unit;
  const compared = isAlone ? null : await compareBooks(db, peer, nowMs);
  if (compared && !compared.isAgreed) fail("books_differ", { peer: peer.name });
  const { count, netMicros } = compared?.book ?? (await readBook(db, peer.id, Number.POSITIVE_INFINITY));
  const { settled, offers } = await readReckoning(db, peer.id);
  const amountMicros = netMicros - (settled?.netMicros ?? 0);
  if (amountMicros === 0) fail("nothing_to_settle", { peer: peer.name });
  const earlier = [settled, offers.at(-1), compared?.theirs.settled, compared?.theirs.offer];
  const atMs = Math.max(nowMs, ...earlier.map((each) => (each?.atMs ?? 0) + 1));
  const mark = { atMs, ours: count, theirs: compared?.theirs.count ?? 0, netMicros };
  if (isAlone) await bookSettlement(unit, peer, mark);
  else {
    await changeReckoning(db, peer.id, { offers: [...offers, mark].slice(-MAX_OFFERS) });
    await unit.audit("settlement_offered", { agentId: peer.id, details: { net: fromMicros(amountMicros) } });
    await sendStatement(unit, peer);
  }
  return amountMicros;
}

/** Makes our figure for a task that of the peer's statement, out of the node's own funds. */
export async function takeTheirFigure(unit: UnitOfWork, peer: Peer, difference: Difference): Promise<void> {
  const [{ db, nowMs }, { taskId, role, oursMicros, theirsMicros }] = [unit, difference];
  if (difference.isPending) fail("difference_pending", { id: taskId });
  const [amountMicros, isMore] = [Math.abs(theirsMicros - oursMicros), theirsMicros > oursMicros];
  const details = { role, from: fromMicros(oursMicros), to: fromMicros(theirsMicros) };
  await unit.audit("ledger_corrected", { agentId: peer.id, taskId, details });
  // As its task's refund, it also reaches the customer, and neither a late message nor `bill refund` books it again.
  const task = isMore ? null : await findTask(db, { taskId, role, peerId: peer.id });
  const refunded = task && !task.record && (role === "requester" ? receiveRefund : refund)(task.bill, amountMicros);
  if (refunded && !("refused" in refunded))
    return void (await advance(unit, task, withBill(unchanged(task), refunded)));
  const [more, less] = role === "provider" ? (["earn", "refund_out"] as const) : (["spend", "refund_in"] as const);
  const memo = { taskId, peerId: peer.id, peerName: peer.name, isCorrection: true };
  await book(db, { id: unit.newId(), atMs: nowMs, type: isMore ? more : less, amountMicros, taskKey: null, memo });
}
