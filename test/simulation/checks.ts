// What must hold in every run.

import assert from "node:assert/strict";
import { Machine } from "./machine.js";

/** Asks back off to one a day, and a tell answers 32 repeats at most. */
const MAX_MESSAGES_OF_A_TASK = 100;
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
  const { name, node, runs, crashes } = machine;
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
  for (const { taskId, counterpartyId, status, bill, retries, round, questions, timeline } of machine.tasks) {
    assert.ok(!OPEN.includes(status) && !["pending", "disputed"].includes(bill?.status), `${name} has ended ${taskId}`);
    const starts = runs.filter((run) => run.taskId === taskId && run.peerId === counterpartyId).length;
    assert.ok(
      starts <= round + questions.length + retries + Math.min(crashes, 2),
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

function checkFriends({ taskId, isRushed, files = [] }, asked, done) {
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
    assert.equal(asked.result.files.length, files.length, `the files of ${taskId} went both ways`);
  }
  // The provider may have ended it before it heard of the cancel. It must not be left to time out.
  if (asked.status === "cancelled") assert.ok(isRushed || done?.status !== "timeout", `${taskId} was stopped`);
  else if (asked.error?.code === "RESULT_DENIED")
    assert.equal(done.status, "completed", `${taskId} had a result to deny`);
  // With a deadline inside the faults, the requester may have given up on what the provider went on to do.
  else if (!isRushed || asked.status !== "timeout") {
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

export function checkOrder(order, network) {
  const { taskId, from, to, kind } = order;
  // By mail, a guest is given the id with a tail.
  const isOrdered = (each) => each.taskId === taskId || each.taskId?.replace(/-[0-9a-f]{24}$/, "") === taskId;
  const sent = network.sent.filter(isOrdered);
  assert.ok(sent.length <= MAX_MESSAGES_OF_A_TASK, `${taskId} took ${sent.length} messages`);
  const [asked, done] = [from, to].map(({ tasks }) => tasks?.find(isOrdered));
  if (from instanceof Machine) assert.ok(asked, `${taskId} was acknowledged, and is not lost`);
  ({ friend: checkFriends, guest: checkGuest, plain: checkPlain })[kind](order, asked, done, sent);
  // Without faults, silence has no excuse.
  if (asked && order.atMs >= network.calmAtMs + 1_200_000 && !order.isRushed)
    assert.notEqual(asked.status, "timeout", `${taskId} began in calm`);
  return `${kind} ${asked?.status ?? `earns ${done?.bill?.status}`}${asked?.bill ? ` ${asked.bill.status}` : ""}`;
}
