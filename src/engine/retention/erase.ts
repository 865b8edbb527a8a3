// Removes the text of a task or a run. What stays is ids, names of peers, states, times, codes and figures.

import { ERASURE, eraseWords } from "../../audit/log.js";
import { type Problem, problem, type Wording } from "../../base/error.js";
import { eraseMemos } from "../../billing/ledger.js";
import type { Bill, BillLines } from "../../billing/types.js";
import { readEvents, rewriteEvent } from "../../feed/queries.js";
import type { Note } from "../../feed/types.js";
import { deleteBlobs } from "../../file/queries.js";
import { outlastsTask } from "../../message/delivery.js";
import { eraseMessages, listMessages, updateMessage } from "../../message/queries.js";
import type { Message, MessageRecord } from "../../message/types.js";
import { forgetCalls } from "../../peer/calls.js";
import { saveEmptied } from "../../task/queries.js";
import { eraseFromSearch } from "../../task/search/entries.js";
import { isPolledByPeer } from "../../task/task.js";
import type { Task } from "../../task/types.js";
import { filesKeyOf, getLayout, getSpec, listRuns, listSteps, saveRun, saveStep } from "../../workflow/queries.js";
import { dropBody } from "../inbound/quarantine.js";
import { keepCallback, keepPushes } from "../outbound/callbacks.js";
import { about } from "../task/record.js";
import type { UnitOfWork } from "../unit.js";

const FIGURE = /^-?[\d.]+%?$/;

/** Any blank of our own wording may quote the task, as a file's name or a server's reply does, unless it is a figure. */
function emptied(wording: Wording): Problem {
  const isBare = (each: Problem): boolean =>
    !each.within && !each.advice && Object.values(each.blanks).every((blank) => FIGURE.test(String(blank)));
  return typeof wording !== "string" && isBare(wording) ? wording : problem("body_dropped");
}

function emptiedBill(bill: Bill): Bill {
  const bare = (lines: BillLines): BillLines => ({ ...lines, description: null });
  const figure = (text: string | null): string | null => (text !== null && FIGURE.test(text) ? text : null);
  const { dispute } = bill;
  return {
    ...bill,
    lines: bare(bill.lines),
    earlier: bill.earlier.map(bare),
    dispute: dispute && {
      reason: emptied(dispute.reason),
      disputedField: Object.keys(bill.lines).find((name) => name === dispute.disputedField) ?? null,
      expectedValue: figure(dispute.expectedValue),
      actualValue: figure(dispute.actualValue),
    },
  };
}

function emptiedTask(task: Task, nowMs: number): Task {
  const { brief, result, error, bill } = task;
  return {
    ...task,
    brief: { ...brief, title: "", description: "", requirements: [], input: null, files: [] },
    result: result && { ...result, content: "", notes: null, files: [], data: undefined },
    error: error && { ...error, message: emptied(error.message) },
    bill: bill && emptiedBill(bill),
    metadata: null,
    report: undefined,
    rating: task.rating && { ...task.rating, comment: null },
    follows: task.follows && { ...task.follows, text: undefined },
    subtaskOf: task.subtaskOf && { ...task.subtaskOf, label: null },
    exchanges: task.exchanges.map(({ answer }) => ({ question: "", answer: answer && "" })),
    redos: task.redos.map(({ reason, atMs }) => ({ reason: emptied(reason), atMs, result: null })),
    ...(task.record && { record: {} }),
    bodiesDroppedAtMs: task.bodiesDroppedAtMs ?? nowMs,
  };
}

function emptiedNote(note: Note): Note {
  if ("reason" in note) return { ...note, reason: emptied(note.reason) };
  if ("trouble" in note) return { ...note, trouble: emptied(note.trouble) };
  // They are the skills that the task's words matched.
  return note.name === "chosen" ? { ...note, skills: "-" } : note;
}

/** A provider that repeats its result is told again what became of its bill, so these are written anew, with no reason. */
function verdictOf({ direction, type }: MessageRecord, { bill, round }: Task): Message | null {
  if (direction !== "out" || (type !== "void" && type !== "dispute")) return null;
  const head = round > 1 ? { round } : {};
  const reason = problem("body_dropped");
  if (type === "void") return { ...head, type, reason };
  const dispute = bill?.dispute ?? { reason, disputedField: null, expectedValue: null, actualValue: null };
  return { ...head, type, billNumber: bill?.number ?? null, dispute };
}

async function eraseConversation(unit: UnitOfWork, task: Task): Promise<void> {
  const messages = await listMessages(unit.db, { taskKey: task.key });
  // These have only figures.
  const keptIds = messages
    .filter(({ direction, type }) => direction === "out" && (type === "approval" || outlastsTask(type)))
    .map(({ id }) => id);
  await eraseMessages(unit.db, task.key, keptIds);
  for (const message of messages) {
    const [content, trouble] = [verdictOf(message, task), message.problem && emptied(message.problem)];
    if (content || trouble) await updateMessage(unit.db, message.id, { problem: trouble, ...(content && { content }) });
    if (message.state === "unreadable") await dropBody(unit, message.id, "ignored");
  }
}

export async function eraseTask(unit: UnitOfWork, whole: Task): Promise<void> {
  const task = emptiedTask(whole, unit.nowMs);
  const taskKey = task.key;
  await saveEmptied(unit.db, task);
  await eraseFromSearch(unit.db, taskKey);
  await deleteBlobs(unit.db, taskKey);
  await eraseConversation(unit, task);
  await eraseMemos(unit.db, taskKey);
  await forgetCalls(unit.db, task.peerId, taskKey);
  for (const { seq, note } of await readEvents(unit.db, { taskKey })) {
    const bare = emptiedNote(note);
    if (bare !== note) await rewriteEvent(unit.db, seq, bare);
  }
  if (task.role === "provider" && task.traits.answers === "callback") await keepCallback(unit, taskKey, undefined);
  if (isPolledByPeer(task)) await keepPushes(unit, taskKey, []);
  // A peer may give its own task the id of one of ours.
  if (task.role === "requester") await eraseWords(unit.db, task.taskId, "task_dispatched");
  await unit.audit(ERASURE, about(task));
}

/** Drops what one old run asked and was given. Gives false if none is old enough. */
export async function dropRunBodies(unit: UnitOfWork, keptBeforeMs: number, customerId?: string): Promise<boolean> {
  const [run] = await listRuns(unit.db, { keptBeforeMs, customerId }, 1);
  if (!run) return false;
  const { files: _files, source: _source, ...rest } = run;
  const emptiedRun = { ...rest, name: null, request: null, bodiesDroppedAtMs: run.bodiesDroppedAtMs ?? unit.nowMs };
  await saveRun(unit.db, emptiedRun, { ...(await getLayout(unit.db, run.id)), title: null, sections: [], labels: [] });
  await deleteBlobs(unit.db, filesKeyOf(run.id));
  for (const { question: _asked, ...state } of await listSteps(unit.db, { runId: run.id })) {
    const spec = await getSpec(unit.db, state);
    const ask = { ...spec.ask, title: "", description: "", requirements: [], input: null };
    const bodies = {
      list: undefined,
      condition: undefined,
      question: undefined,
      item: undefined,
      fileTexts: undefined,
    };
    const error = state.error && { ...state.error, message: problem("body_dropped") };
    const tries = state.tries.map((each) => ({ ...each, title: "" }));
    await saveStep(
      unit.db,
      { ...state, error, tries, ...(state.itemOf && { itemOf: { ...state.itemOf, label: "" } }) },
      { spec: { ...spec, ...bodies, ask, slots: [] }, supplied: undefined },
    );
  }
  await eraseWords(unit.db, run.id, "workflow_started");
  await unit.audit(ERASURE, { taskId: run.id, customerId: run.customerId });
  return true;
}
