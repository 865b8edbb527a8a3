// `send-mail`: a message that an agent has written becomes the owner's command that means the same. What goes out is
// the node's own message, so it has passed every gate, hold and check, and asking twice sends nothing twice.

import type { Checked } from "../api/input.js";
import { inputOf } from "../api/operation.js";
import { OPERATIONS } from "../api/operations.js";
import { runAsOwner } from "../api/owner.js";
import { delegateTask, type ORDER } from "../api/tasks/delegate.js";
import { fail } from "../base/error.js";
import { isObject, type JsonObject } from "../base/json/json.js";
import { parsePasted } from "../base/json/pasted.js";
import { checkMailAddress } from "../base/names.js";
import { fromMicros, toMicros } from "../billing/amount.js";
import { newBill } from "../billing/bill.js";
import { checkBill } from "../billing/check.js";
import { issued } from "../billing/earning.js";
import { calculateBill } from "../billing/price.js";
import type { BillLines, Usage } from "../billing/types.js";
import { ownPrice } from "../engine/money/allowance.js";
import { disputeByHand, reviseByHand } from "../engine/money/bills.js";
import { introduce } from "../engine/peer/card.js";
import { advance, unchanged, withBill } from "../engine/task/advance.js";
import { acknowledge, finishByHand } from "../engine/task/work.js";
import type { UnitOfWork } from "../engine/unit.js";
import { recipientRole } from "../message/delivery.js";
import type { Inbound } from "../message/envelope.js";
import { findMessage } from "../message/queries.js";
import type { Message, MessageRecord, Request } from "../message/types.js";
import { findPeersAt } from "../peer/queries.js";
import { supports } from "../peer/traits.js";
import type { Peer } from "../peer/types.js";
import { agentNetwork } from "../protocol/agent-network/codec/index.js";
import { PROTOCOL } from "../protocol/agent-network/codec/names.js";
import type { Context } from "../runtime/context.js";
import { mailAccount, readIdentity, readSettings } from "../settings/queries.js";
import { findTask, getTask } from "../task/queries.js";
import { hasEnded } from "../task/task.js";
import type { Task } from "../task/types.js";
import { takeEarlierRequest } from "./inbox.js";

/** `--to` names the peer and the node is the sender, so the body may leave both out. It may not say otherwise. */
async function readOrder(
  { store }: Context,
  to: string,
  subject: string,
  body: string,
): Promise<{ peer: Peer; inbound: Inbound }> {
  const address = checkMailAddress(to);
  const [limits, { agentId }] = [await store.read(readSettings), await store.read(readIdentity)];
  const given = parsePasted(body, limits);
  if (!isObject(given) || given.protocol !== PROTOCOL) fail("protocol_unknown", { protocol: PROTOCOL });
  const peers = (await store.read((db) => findPeersAt(db, address))).filter(
    ({ traits }) => traits.answers === "mailed",
  );
  const peer = peers.find(({ id }) => id === (given.toAgentId ?? id)) ?? fail("recipient_not_a_friend", { address });
  if (peer.trustLevel === "blocked") fail("peer_blocked", { peer: peer.name, id: peer.id });
  if ((given.fromAgentId ?? agentId) !== agentId)
    fail("field_invalid", { field: "fromAgentId", value: JSON.stringify(given.fromAgentId) });
  const document: JsonObject = { ...given, fromAgentId: agentId, toAgentId: peer.id };
  return { peer, inbound: agentNetwork.read({ subject, text: JSON.stringify(document) }, limits) };
}

async function request(
  context: Context,
  peer: Peer,
  id: string,
  { brief, budgetMicros, deadlineMs }: Request,
): Promise<void> {
  const draft = await context.store.read((db) => findTask(db, { taskId: id, role: "requester" }));
  const [budget, deadline] = [budgetMicros ?? draft?.budgetMicros, deadlineMs ?? draft?.deadlineMs];
  const { title, description, requirements, input, outputFormat } = brief;
  const order = {
    id,
    to: peer.id,
    title,
    description,
    requirements,
    input,
    outputFormat,
    budget: budget == null ? undefined : fromMicros(budget),
    deadline: deadline === undefined ? undefined : new Date(deadline),
  };
  await delegateTask(context, inputOf(OPERATIONS.delegate, order) as Checked<typeof ORDER>, true);
}

/** The node bills by its own sums, so a bill whose sums are not those is refused, and not quietly replaced. */
function usageOf(task: Task, lines: BillLines): Usage {
  const fault = checkBill(lines, { budgetMicros: null, price: task.price });
  if (fault) fail("bill_not_sent", { field: fault.disputedField ?? "", expected: fault.expectedValue ?? "" });
  return { tokenCount: lines.tokenCount ?? 0, estimated: lines.estimated };
}

async function sendBill(unit: UnitOfWork, task: Task, lines: BillLines): Promise<void> {
  if (task.bill) {
    if (toMicros(task.bill.lines.totalAmount ?? 0) === toMicros(lines.totalAmount ?? 0)) return;
    const { ratePerKToken, profitMargin } = lines;
    const { tokenCount } = usageOf({ ...task, price: { ratePerKToken, profitMargin } }, lines);
    return reviseByHand(unit, task.key, {
      tokenCount,
      ratePerKToken: ratePerKToken ?? undefined,
      profitMargin: profitMargin ?? undefined,
    });
  }
  if (task.status !== "completed" || !task.result) fail("bill_before_result");
  const bill = newBill(
    { ...calculateBill(usageOf(task, lines), ownPrice(task)), description: lines.description },
    unit.nowMs,
  );
  const decision = withBill(unchanged(task), issued(bill));
  // Only the latest message goes out, so it has to hold the result too if that may have to go again.
  const isResultOut = (await findMessage(unit.db, { taskKey: task.key, type: "result" }))?.copies;
  const both: Message = { type: "result", result: task.result, bill: { number: bill.number, lines: bill.lines } };
  await advance(
    unit,
    task,
    supports(task.traits, "deduplicates") || !isResultOut ? { ...decision, send: both } : decision,
  );
}

/** A bill is paid as it arrives unless it waits for the owner, whose decision no agent may take. */
export function checkPaid({ bill }: Task, amountMicros: number | null): void {
  if (!bill) fail("bill_unknown");
  if (bill.status === "void") fail("bill_decided");
  if (bill.status !== "approved") fail("task_not_ready");
  const paidMicros = bill.paidMicros ?? toMicros(bill.lines.totalAmount ?? 0);
  checkAmount(amountMicros, paidMicros);
}

/** Some round a total to four places. */
const TOLERANCE_MICROS = 100;

export function checkAmount(givenMicros: number | null, dueMicros: number): void {
  if (Math.abs((givenMicros ?? dueMicros) - dueMicros) > TOLERANCE_MICROS)
    fail("amount_not_billed", { total: fromMicros(dueMicros) });
}

async function obey(unit: UnitOfWork, task: Task, message: Exclude<Message, Request>): Promise<void> {
  const { key } = task;
  const isDone = hasEnded(task) && (await findMessage(unit.db, { taskKey: key, type: message.type, direction: "out" }));
  switch (message.type) {
    case "accept": {
      const accepted = (await findMessage(unit.db, { taskKey: key, type: "accept" })) ?? (await acknowledge(unit, key));
      return "refused" in accepted ? fail(accepted.refused) : unit.cancelJob("acknowledge", key);
    }
    case "reject":
      return isDone ? undefined : finishByHand(unit, key, { reject: message.reason });
    case "failure":
      return isDone ? undefined : finishByHand(unit, key, { error: message.error });
    case "result": {
      const { result, bill } = message;
      if (isDone && task.result?.content === result.content) return;
      const usage = bill ? usageOf(task, bill.lines) : { tokenCount: 0, estimated: true };
      return finishByHand(unit, key, { result, files: [], usage }, bill !== null);
    }
    case "bill":
      return sendBill(unit, task, message.bill.lines);
    case "approval":
      return checkPaid(task, message.amountMicros);
    case "dispute":
      return task.bill?.status === "disputed" ? undefined : disputeByHand(unit, key, message.dispute);
    default:
      fail("message_type_unknown", { type: message.type });
  }
}

/** Gives what it takes to find the message that went out. */
export async function say(
  context: Context,
  given: { to: string; subject: string; body: string },
): Promise<{ peerId: string; task: Task | null; type: MessageRecord["type"] }> {
  const { engine, store } = context;
  const { peer, inbound } = await readOrder(context, given.to, given.subject, given.body);
  const peerId = peer.id;
  if (inbound.taskId === null) {
    if (inbound.message.type !== "befriend") fail("message_type_unknown", { type: inbound.message.type });
    const { type, note } = inbound.message;
    await engine.run(introduce, { ...peer, pairing: peer.pairing === "invited" ? "invited" : "asked" }, note);
    return { peerId, task: null, type };
  }
  const { taskId, message } = inbound;
  const role = recipientRole(message.type) === "provider" ? "requester" : "provider";
  if (message.type === "request") await request(context, peer, taskId, message);
  const find = (): Promise<Task | null> => store.read((db) => findTask(db, { taskId, role, peerId }));
  if (role === "provider" && !(await find()) && (await store.read(mailAccount.read)))
    await takeEarlierRequest(context, taskId);
  const found = await find();
  if (!found && (await store.read((db) => findMessage(db, { peerId, taskId, states: ["waiting"] }))))
    fail("waits_for_owner");
  const { key } = found ?? fail("task_unknown", { id: taskId });
  if (message.type !== "request") {
    await runAsOwner(context, "bill revise", async (unit, needsOwner) => {
      const before = await getTask(unit.db, key);
      await obey(unit, before, message);
      if (before.bill && (await getTask(unit.db, key)).bill?.number !== before.bill.number) await needsOwner();
    });
  }
  return { peerId, task: await store.read((db) => getTask(db, key)), type: message.type };
}
