// A report that a mail of ours has failed or is delayed. Anyone can write one, so it must quote what it is about.

import { problem } from "../../base/error.js";
import { sha256 } from "../../base/text.js";
import { addMessage, findMessage, latestOutgoing, listMessages, updateMessage } from "../../message/queries.js";
import type { DeliveryReport, IntakeResult, RawMessage } from "../../message/transport.js";
import type { MessageRecord } from "../../message/types.js";
import { noteCall } from "../../peer/calls.js";
import { isUnguessable } from "../../peer/trust.js";
import { mailIdOf, ownIdOf } from "../../task/numbering.js";
import { getTask } from "../../task/queries.js";
import { applyAsRequester, applyDueAlarms, reassess } from "../task/advance.js";
import { record } from "../task/record.js";
import type { UnitOfWork } from "../unit.js";
import { columnsOf } from "./arrival.js";
import { isWithinRateLimit } from "./rate-limit.js";

const UUID = /[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}/g;
const MAX_IDS = 30;
const WENT_OUT = ["sending", "sent", "unknown", "failed"] as const;

/** `isProven` means that the report quotes something that only our mail held. */
async function findReported(
  unit: UnitOfWork,
  { quoted }: DeliveryReport,
  named: string | undefined,
): Promise<{ message: MessageRecord; isProven: boolean } | null> {
  for (const id of [...new Set(quoted.match(UUID))].slice(0, MAX_IDS)) {
    const message = await findMessage(unit.db, { id, direction: "out" });
    if (message?.channel === "mail") return { message, isProven: true };
  }
  if (named === undefined) return null;
  const taskId = await ownIdOf(unit.db, named);
  const sent = (await listMessages(unit.db, { taskId, direction: "out", states: WENT_OUT })).filter(
    ({ channel, address }) => channel === "mail" && address !== null && quoted.toLowerCase().includes(address),
  );
  const byId = sent.find(({ transportId }) => transportId !== null && quoted.includes(transportId));
  const message = byId ?? sent.find(({ subject }) => subject !== null && quoted.includes(subject)) ?? sent[0];
  if (!message) return null;
  const task = message.taskKey === null ? null : await getTask(unit.db, message.taskKey);
  const isSecret =
    task?.role === "requester" && task.traits.answers === "callback" ? named === mailIdOf(task) : isUnguessable(named);
  return { message, isProven: byId !== undefined || isSecret };
}

/** Null if it is about no mail of ours. A message has failed once every copy of it has bounced. */
export async function receiveDeliveryReport(
  unit: UnitOfWork,
  rawMessage: RawMessage,
  report: DeliveryReport,
): Promise<IntakeResult | null> {
  const { message, isProven } = (await findReported(unit, report, rawMessage.namedTaskId)) ?? {};
  if (!message?.peerId) return null;
  const { id, peerId, taskKey, taskId } = message;
  const seenId = sha256(JSON.stringify([rawMessage.transportId, report]));
  if (await findMessage(unit.db, { peerId, seenId })) return { outcome: "duplicate", taskId, problem: null };

  const isDelay = report.action === "delayed";
  const code = isDelay ? "mail_delayed" : isProven ? "mail_bounced" : "bounce_unproven";
  const trouble = problem(code, { address: message.address ?? "", detail: report.words });
  const intake: IntakeResult = { outcome: isDelay ? "delayed" : "bounce", taskId, problem: trouble };
  if (!isProven && !(await isWithinRateLimit(unit, "bounced", { agentId: peerId, channel: "mail" }))) return intake;
  const marks = { id: unit.newId(), peerId, taskKey, taskId, seenId, problem: trouble };
  await addMessage(unit.db, { ...columnsOf(rawMessage), ...marks, text: null, raw: null, state: "applied" });
  unit.via = { channel: "mail", ipAddress: null };
  const note = { name: isDelay ? "delivery_delayed" : "bounced", trouble } as const;
  const task = taskKey === null ? null : await applyDueAlarms(unit, await getTask(unit.db, taskKey), rawMessage.atMs);
  await (task ? record(unit, task, note) : unit.announce(note));
  if (isDelay || !isProven) return intake;

  const copies = Math.max(message.copies - 1, 0);
  await updateMessage(unit.db, id, copies > 0 ? { copies } : { copies, state: "failed", problem: trouble });
  if (copies === 0) await noteCall(unit.db, peerId, trouble, taskKey);
  if (!task || copies > 0) return intake;
  const isLatest = (await latestOutgoing(unit.db, task.key))?.id === id;
  const error = { code: "DELIVERY_FAILED", message: trouble, retryable: false };
  if (message.type === "request" && isLatest) await applyAsRequester(unit, task, { type: "undeliverable", error });
  else await reassess(unit, task);
  return intake;
}
