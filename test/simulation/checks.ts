// What must hold in every run.

import assert from "node:assert/strict";
import { HOUR, MINUTE } from "../support/post.js";
import { Machine } from "./machine.js";

/** Asks back off to one a day, and a tell answers 32 repeats at most. */
const MAX_MESSAGES_OF_A_TASK = 100;
/** This long after the deadline, a bill that nobody has decided becomes void. */
const SETTLING_MS = 7 * 24 * HOUR;
const OPEN = ["pending", "dispatched", "running"];

/** At any moment. `ledger verify` also checks each hold and each payment against its task. */
export async function checkBooks({ name, node }) {
  assert.deepEqual((await node.ledger.verify()).faults, [], `${name}'s ledger is sound`);
  const { transactions, available } = await node.ledger.show();
  const payments = transactions
    .filter(({ taskId }) => taskId)
    .map(({ type, counterpartyId, taskId }) => [type, counterpartyId, taskId].join());
  assert.equal(new Set(payments).size, payments.length, `${name} books each task at most once`);
  assert.ok(available >= 0, `${name} is not overdrawn`);
}

/** Once nothing is left to happen. */
export async function checkAtRest(machine) {
  const { name, node, crashes } = machine;
  await checkBooks(machine);
  assert((await node.audit.verify()).ok, `${name}'s audit log is whole`);
  const { held, approvals, unreadable, outbox } = await node.status();
  assert.deepEqual(
    { held, approvals, unreadable, unsent: outbox.waiting },
    { held: 0, approvals: 0, unreadable: 0, unsent: 0 },
    `nothing is left over at ${name}`,
  );
  // A signed message has an id of its own, by which every copy after the first must be known.
  const letters = machine.network.sent.filter(
    ({ to, body }) => to === machine.address && body.sig && body.messageType !== "collect",
  );
  const taken = (await node.audit.list({ action: "message_received", limit: 1e6 })).filter(
    ({ details }) => details.proof === "signature",
  );
  assert.ok(taken.length <= new Set(letters.map(({ body }) => body.messageId)).size, `${name} takes each message once`);
  machine.tasks = await node.tasks.list();
  for (const task of machine.tasks) {
    const { taskId, counterpartyId, status, bill, retries, round, questions, timeline, subtaskCount } = task;
    assert.ok(!OPEN.includes(status) && !["pending", "disputed"].includes(bill?.status), `${name} has ended ${taskId}`);
    const starts = machine.starts.filter((each) => each.taskId === taskId && each.peerId === counterpartyId).length;
    assert.ok(
      starts <= round + questions.length + retries + Math.min(crashes, subtaskCount > 0 ? 19 : 2),
      `${name} ran ${taskId} ${starts} times`,
    );
    const endings = timeline
      .slice(timeline.findLastIndex(({ event }) => event === "redo") + 1)
      .filter(({ event }) => ["completed", "result_ok", "settled"].includes(event))
      .map(({ event }) => event);
    assert.equal(new Set(endings).size, endings.length, `${name} finished ${taskId} once`);
  }
}

/** Whatever was lost on the way, a friend ends up with the card as it stands, and has read nothing in the clear. */
export async function checkCard({ from, to }, { sent }) {
  const [{ fingerprint }, { ratePerKToken }] = [await to.node.status(), await to.node.config.all()];
  const known = await from.node.peers.show(to.id);
  assert.deepEqual(
    [known.fingerprint, known.ratePerKToken, known.pairing],
    [fingerprint, ratePerKToken, "done"],
    `${from.name} has the card of ${to.name}`,
  );
  const letters = sent.filter((each) => each.from === from.address && each.to === to.address);
  assert.ok(
    letters.every(({ text }) => JSON.parse(text).messageType === "sealed"),
    `all from ${from.name} is sealed`,
  );
}

const paidOn = (task) => task?.bill?.paidAmount ?? null;

const isGivenUp = ({ status, error }, isRushed) =>
  isRushed && (status === "timeout" || error?.code === "DATA_ACCESS_DENIED");

function checkFriends({ taskId, isRushed, isUnbound }, asked, done) {
  assert.equal(paidOn(done), paidOn(asked), `both sides book the same for ${taskId}`);
  assert.notEqual(asked.bill?.dispute?.disputedField, "ratePerKToken", `no change of price touched ${taskId}`);
  if (asked.status === "completed") {
    const [ours, theirs] = [asked, done].map(({ round, result, questions }) => [
      round,
      result.content,
      result.files,
      questions,
    ]);
    assert.deepEqual(ours, theirs, `one result of ${taskId}`);
    assert.equal(asked.result.files.length, asked.files.length, `the files of ${taskId} went both ways`);
  }
  // The provider may have ended it before it heard of the cancel. It must not be left to time out.
  if (asked.status === "cancelled") assert.ok(isRushed || done?.status !== "timeout", `${taskId} was stopped`);
  else if (asked.error?.code === "RESULT_DENIED")
    assert.equal(done.status, "completed", `${taskId} had a result to deny`);
  // A call that was refused is final if the mail may not follow it.
  else if (isUnbound && asked.error?.code === "DELIVERY_FAILED") assert.equal(done, undefined, `${taskId} never came`);
  // With a deadline inside the faults, the requester may have given up on what the provider went on to do.
  else if (!isGivenUp(asked, isRushed)) {
    const status = done?.status === "timeout" && isRushed ? "failed" : done?.status;
    assert.equal(status, asked.status, `both sides end ${taskId} alike`);
  }
}

/** Nothing is repeated to a guest but a retry, so a message that is lost can cost the task, but never forge one. */
function checkGuest({ taskId }, asked, done) {
  assert.ok(
    asked.attempt <= 3 && asked.attempt <= asked.retries + 1,
    `${taskId} was dispatched ${asked.attempt} times`,
  );
  if (asked.status === "completed") assert.deepEqual(asked.output, done.output, `one output of ${taskId}`);
}

function checkPlain({ taskId, from, to }, asked, done, sent) {
  const [machine, plain] = from instanceof Machine ? [from, to] : [to, from];
  const types = sent.filter((each) => each.from === machine.address).map(({ body }) => body.messageType);
  assert.equal(new Set(types).size, types.length, `no message of ${taskId} went twice to a peer that would act twice`);
  const approval = sent.find(({ body }) => body.messageType === "bill_approved");
  if (asked && approval) assert.equal(approval.body.payload.approvedAmount, paidOn(asked), `${taskId} is paid as said`);
  if (paidOn(done) !== null)
    assert.equal(paidOn(done), plain.approved.get(taskId), `${taskId} earns what was approved`);
}

/** Between two nodes, A2A promises what friends do, once the requester has learnt the provider's id for the task. */
function checkBilledA2a({ taskId, isRushed, isDueInCalm }, asked, done) {
  assert.equal(paidOn(done), paidOn(asked), `both sides book the same for ${taskId}`);
  assert.notEqual(asked.bill?.dispute?.disputedField, "ratePerKToken", `no change of price touched ${taskId}`);
  checkA2aEnd(taskId, asked, done, isDueInCalm);
  if (asked.bill && done.bill.number > asked.bill.number)
    assert.ok(
      Date.parse(asked.updatedAt) < Date.parse(asked.deadline) + SETTLING_MS,
      `the revised bill of ${taskId} was fetched`,
    );
  if (asked.status === "cancelled") assert.ok(isRushed || done?.status !== "timeout", `${taskId} was stopped`);
  if (asked.status === "timeout") assert.ok(isRushed || done?.status === "timeout", `${taskId} was not given up on`);
}

/** Without the billing extension, no bill travels, and a request that is in doubt is not sent again. */
function checkA2a({ taskId, isDueInCalm, from }, asked, done) {
  assert.equal(done?.bill ?? null, null, `${taskId} has no bill at its provider`);
  if (!from.business) assert.equal(asked.bill, null, `${taskId} has no price, and so no bill`);
  checkA2aEnd(taskId, asked, done, isDueInCalm);
}

function checkA2aEnd(taskId, asked, done, isDueInCalm) {
  if (isDueInCalm && done?.result && done.result.receivedAt < asked.deadline)
    assert.notEqual(asked.status, "timeout", `the result of ${taskId} was fetched`);
  if (asked.status === "completed") {
    const [ours, theirs] = [asked, done].map(({ status, result, questions }) => [
      status,
      JSON.parse(result.content),
      result.files,
      questions,
    ]);
    assert.deepEqual(ours, theirs, `one result of ${taskId}`);
    assert.equal(asked.result.files.length, asked.files.length, `the files of ${taskId} went both ways`);
  } else if (asked.error?.code === "RESULT_DENIED") {
    assert.equal(done.status, "completed", `${taskId} had a result to deny`);
  } else if (done && ["failed", "rejected"].includes(asked.status) && !isGivenUp(asked, true)) {
    assert.equal(done.status.replace("timeout", "failed"), asked.status, `both sides end ${taskId} alike`);
  }
}

const CHECKS = {
  friend: checkFriends,
  guest: checkGuest,
  plain: checkPlain,
  a2a: checkA2a,
  "billed a2a": checkBilledA2a,
};

function checkTask(link, network, taskId, asked) {
  const { from, to, kind } = link;
  // By mail, a guest is given the id with a tail. An A2A agent makes an id of its own.
  const isIt = (each) =>
    [taskId, asked?.remoteTaskId].includes(each.taskId ?? "") || each.taskId?.startsWith(`${taskId}-`);
  const sent = network.sent.filter((each) => isIt(each) && each.type !== "a2a_look");
  assert.ok(sent.length <= MAX_MESSAGES_OF_A_TASK, `${taskId} took ${sent.length} messages`);
  const done = to.tasks?.find((each) => isIt(each) && each.counterpartyId === from.id);
  const [atMs, deadlineMs] = [asked?.createdAt, asked?.deadline].map(Date.parse);
  // The faults, or the hours that owners take, may outlast a near deadline. A lost request is not repeated to a peer
  // that has been unbound, so that task may run out of time too.
  const isUnbound = from.unbound?.has(`${asked.customerId} ${link.peerId}`);
  const isRushed = deadlineMs - atMs < 48 * HOUR || isUnbound;
  if (asked?.error?.code === "DATA_ACCESS_DENIED") assert.ok(isUnbound, `${taskId} was stopped for a reason`);
  // The last machine to die is up again by then.
  const calmAtMs = network.calmAtMs + 20 * MINUTE;
  CHECKS[kind]({ taskId, isRushed, isUnbound, isDueInCalm: deadlineMs > calmAtMs, from, to }, asked, done, sent);
  // Without faults, silence has no excuse, unless an owner never decides on a subtask's bill.
  const isLeftUnpaid = ({ subtaskOf, timeline }) =>
    subtaskOf && /bill_ok,approval_needed,closed/.test(timeline.map(({ event }) => event).join());
  const isHeldUp = done?.subtaskCount > 0 && network.machines.some(({ tasks }) => tasks.some(isLeftUnpaid));
  if (atMs >= calmAtMs && !isRushed && !isHeldUp) assert.notEqual(asked.status, "timeout", `${taskId} began in calm`);
  const { reached } = network;
  reached.add(asked ? `${kind} ${asked.status}` : `${kind} earns ${done?.bill?.status}`);
  if (asked?.bill) reached.add(`${kind} bill ${asked.bill.status}${asked.bill.number > 1 ? " after a revision" : ""}`);
  if (asked?.status === "completed" && asked.questions.length > 0) reached.add(`${kind} question answered`);
  if (asked?.status === "completed" && from.crashes > 0 && to.crashes > 0)
    reached.add(`${kind} with both ends crashed`);
  if (done?.status === "cancelled") reached.add(`${kind} stopped at its provider`);
}

/** An A2A agent's tasks have ids of its own, so one that was made twice shows only in their number. */
function checkA2aRequests({ from, to, kind }, asked, { sent }) {
  const requests = sent.filter(
    (each) => each.from === from.address && each.to === to.address && each.type === "a2a_request",
  );
  const ids = new Set(requests.map(({ body }) => (body.params ?? body).message.messageId));
  const moved = from.tasks.filter(({ timeline }) => timeline.some(({ event }) => event === "moved"));
  assert.ok(ids.size <= asked.length + moved.length, `each task of ${from.name} is one request`);
  if (kind === "a2a") assert.equal(requests.length, ids.size, "no request went twice to an agent that may act twice");
  const done = to.tasks.filter(({ role, counterpartyId }) => role === "provider" && counterpartyId === from.id);
  assert.ok(done.length <= ids.size, `${to.name} makes one task of a request`);
  for (const task of done.filter(({ taskId }) => !asked.some(({ remoteTaskId }) => remoteTaskId === taskId)))
    assert.equal(paidOn(task), null, `${task.taskId} earns nothing from a requester that never heard of it`);
}

/** Every task that went over a link, whoever ordered it, and the steps of workflows too. */
export function checkLink(link, network) {
  const { from, peerId, kind } = link;
  const asked = from.tasks?.filter(({ role, counterpartyId }) => role === "requester" && counterpartyId === peerId);
  for (const task of asked ?? []) checkTask(link, network, task.taskId, task);
  for (const taskId of from.asked ?? []) checkTask(link, network, taskId);
  if (kind.endsWith("a2a")) checkA2aRequests(link, asked, network);
}

export function checkOrder({ from, label, made }) {
  const tasks = from.tasks.filter(({ role, description }) => role === "requester" && description === label);
  assert.deepEqual(
    tasks.map(({ taskId }) => taskId),
    made ? [made.taskId] : [],
    `${label} is one task if it was acknowledged, and none if it was refused`,
  );
}
