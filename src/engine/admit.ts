// A message from a proven sender: has it been seen, and what does it do to its task?

import { problem } from "../base/error.js";
import { receiveApproval, receiveBill, receiveDispute } from "../billing/bill.js";
import { answersRepeat, asks } from "../message/delivery.js";
import { addMessage, findMessage, updateMessage } from "../message/queries.js";
import type { Inbound, Message, Parcel, Proof, Receipt } from "../message/types.js";
import type { Peer } from "../peer/types.js";
import { putJob } from "../store/jobs.js";
import { openAsProvider } from "../task/provider.js";
import { decideAsRequester } from "../task/requester.js";
import { closesAtMs, DEFAULT_DURATION_MS } from "../task/task.js";
import type { Refusal, Task, TaskDecision, Terms } from "../task/types.js";
import { advance, applyAsRequester, catchUp, unchanged, withBill } from "./advance.js";
import type { Step } from "./engine.js";
import { digestOf, envelopeOf } from "./hold.js";
import { record } from "./record.js";

interface Admission {
  parcel: Parcel;
  inbound: Inbound;
  peer: Peer;
  proof: Proof;
  task: Task | null;
  /** The owner has just approved this very message, and need not be asked about its task again. */
  vouched: boolean;
}

type Rejection = Refusal | { refused: "task_closed" };

export async function admit(step: Step, admission: Admission): Promise<Receipt> {
  const { parcel, inbound, peer, proof, task } = admission;
  const { taskId, message } = inbound;
  const seen = await findMessage(step.db, { peerId: peer.id, seenId: inbound.messageId });
  if (seen) await updateMessage(step.db, seen.id, { copies: seen.copies + 1 });
  const taskKey = task?.key ?? step.newId();
  const id = step.newId();
  await step.audit(seen ? "message_repeated" : "message_received", {
    agentId: peer.id,
    taskId,
    details: { type: message.type, proof },
    ipAddress: parcel.caller?.ipAddress ?? null,
    channel: parcel.channel,
  });
  if (seen) return answerRepeat(step, admission);

  // Stored before it takes effect, so that it stands before the answer that it causes.
  const about = { type: message.type, peerId: peer.id, taskKey, taskId, proof, seenId: inbound.messageId };
  // A copy of a message that the owner vouched for is as unproven as the first, so it is known by its digest.
  const digest = admission.vouched ? digestOf(parcel) : null;
  await addMessage(step.db, { ...envelopeOf(parcel), ...about, id, digest, state: "applied" });
  const effect = task ? await applyToTask(step, task, message, parcel.atMs) : await openTask(step, admission, taskKey);
  if (!("refused" in effect)) return { outcome: "applied", taskId, problem: null };

  const why = problem(effect.refused);
  await updateMessage(step.db, id, { state: "ignored", problem: why });
  return effect.refused === "repeat" ? answerRepeat(step, admission) : { outcome: "ignored", taskId, problem: why };
}

async function answerRepeat(step: Step, { inbound, peer, task }: Admission): Promise<Receipt> {
  if (task && asks(inbound.message.type)) {
    const latest = await findMessage(step.db, { taskKey: task.key, direction: "out" });
    if (latest && answersRepeat(latest, peer.traits)) await putJob(step.db, "send", latest.id, step.nowMs);
  }
  return { outcome: "duplicate", taskId: inbound.taskId, problem: null };
}

async function openTask(
  step: Step,
  { parcel, inbound, peer, vouched }: Admission,
  key: string,
): Promise<Task | Rejection> {
  const { message } = inbound;
  if (message.type !== "request") return { refused: "task_not_ready" };
  const { ratePerKToken, profitMargin, confirmBeforeTaking } = await step.settings();
  const terms: Terms = {
    key,
    taskId: inbound.taskId,
    role: "provider",
    peerId: peer.id,
    peerName: peer.name,
    peerAddress: peer.address,
    brief: message.brief,
    budgetMicros: message.budgetMicros,
    price: { ratePerKToken, profitMargin },
    createdAtMs: step.nowMs,
    deadlineMs: message.deadlineMs ?? parcel.atMs + DEFAULT_DURATION_MS,
  };
  const askOwner = !vouched && (confirmBeforeTaking || peer.trustLevel === "ask");
  return catchUp(step, await advance(step, null, openAsProvider(terms, askOwner)), step.nowMs);
}

/** `atMs` is when the message reached us, which may be long before we woke up to read it. */
async function applyToTask(step: Step, stored: Task, message: Message, atMs: number): Promise<Task | Rejection> {
  if (message.type === "request") return { refused: "repeat" };
  if (atMs >= closesAtMs(stored)) return { refused: "task_closed" };
  const task = await catchUp(step, await noteDispatch(step, stored), atMs);
  const decision = decide(task, message, atMs, step.nowMs);
  if (!("refused" in decision)) return advance(step, task, decision);
  if (decision.refused === "task_ended" && message.type !== "accept")
    await record(step, task, { name: "late_outcome" });
  return decision;
}

/** An answer can overtake our own record that the request went out. */
async function noteDispatch(step: Step, task: Task): Promise<Task> {
  if (task.role !== "requester" || task.status !== "pending") return task;
  const request = await findMessage(step.db, { taskKey: task.key, type: "request" });
  const sent = await applyAsRequester(step, task, { type: "sent", channel: request?.channel ?? "hand" });
  return "refused" in sent ? task : sent;
}

function decide(
  task: Task,
  message: Exclude<Message, { type: "request" }>,
  atMs: number,
  nowMs: number,
): TaskDecision | Refusal {
  if (message.type === "accept" || message.type === "reject") return decideAsRequester(task, message, atMs);
  if (message.type === "result" || message.type === "failure") {
    const outcome = decideAsRequester(task, message, atMs);
    const bill = message.bill && receiveBill(task.bill, message.bill, atMs);
    if (!bill || "refused" in bill) return outcome;
    if (!("refused" in outcome)) return withBill(outcome, bill);
    // The outcome is too late or known already, but its bill is new and needs an answer.
    return withBill({ task, notes: outcome.refused === "task_ended" ? [{ name: "late_outcome" }] : [] }, bill);
  }
  const bill =
    message.type === "bill"
      ? receiveBill(task.bill, message.bill, atMs)
      : message.type === "approval"
        ? receiveApproval(task.bill, message, nowMs)
        : receiveDispute(task.bill, message);
  return "refused" in bill ? bill : withBill(unchanged(task), bill);
}
