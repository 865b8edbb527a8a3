// A task that names a capability and no peer moves to another agent when its own has certainly failed it.

import { NodeError } from "../../base/error.js";
import type { Note } from "../../feed/types.js";
import { noteOutcome, restsUntilMs } from "../../peer/calls.js";
import { charges } from "../../peer/tariff.js";
import { supports } from "../../peer/traits.js";
import type { Peer } from "../../peer/types.js";
import { requireExclusive } from "../../store/concurrent.js";
import { DEFAULT_RETRY, isRetryable, type TaskDecision } from "../../task/task.js";
import type { Task, TaskError } from "../../task/types.js";
import { holdOf, mostFor } from "../money/hold.js";
import type { UnitOfWork } from "../unit.js";
import { type Choice, choose } from "./choose.js";
import { record } from "./record.js";
import { termsWith } from "./terms.js";

/** These are about the request or the owner's own decision, and say nothing of the agent. */
export const NOT_THE_AGENTS = ["INVALID_INPUT", "DATA_ACCESS_DENIED", "RESULT_DENIED", "NOT_STARTED"];
/** Trying the same agent again would not mend these, but another may not have them. */
const OF_A_BROKEN_AGENT = ["AUTH_FAILED", "DELIVERY_FAILED", "INVALID_OUTPUT"];

type Failure = Extract<Note, { code: string; reason: unknown }>;

export const isFailure = (note: Note): note is Failure =>
  ["attempt_failed", "failed", "rejected", "timeout"].includes(note.name);

/** A guest says whether its failure is worth another try. No other agent can. */
function isAgentsFault({ retry }: Task, error: TaskError | null): boolean {
  if (!error) return true;
  if (NOT_THE_AGENTS.includes(error.code)) return false;
  return !retry || isRetryable(error) || OF_A_BROKEN_AGENT.includes(error.code);
}

/** Its hold is all that it can pay, and its files have been made text only if they had to be. */
function couldTake(task: Task, peer: Peer): boolean {
  const { budgetMicros, brief } = task;
  const isCovered =
    budgetMicros === null
      ? !charges(peer, brief.capability)
      : mostFor(peer, brief.capability, budgetMicros) <= holdOf(task);
  return isCovered && (brief.files.length === 0 || supports(peer.traits, "takesFiles"));
}

/** Null if the task is best left where it is. */
async function chooseAgain(unit: UnitOfWork, task: Task): Promise<Choice | null> {
  const { route, brief, context, peerId, budgetMicros } = task;
  if (!route || task.isInDoubt || task.bill) return null;
  const need = {
    ...brief,
    to: null,
    asking: [],
    customerId: context.customerId,
    tried: [...route.tried, peerId],
    budgetMicros,
    heldMicros: holdOf(task),
  };
  const choice = await choose(unit, need, (peer) => couldTake(task, peer)).catch((error: unknown) =>
    error instanceof NodeError && error.code !== "store_failed" ? null : Promise.reject(error),
  );
  return choice?.peer.id === peerId ? null : choice;
}

/** An agent that has not had the task needs no pause before it. */
export async function freshChoice(unit: UnitOfWork, task: Task): Promise<Choice | null> {
  if (!task.route || task.retries >= task.route.retry.maxRetries) return null;
  const choice = await chooseAgain(unit, task);
  return choice && !task.route.tried.includes(choice.peer.id) ? choice : null;
}

async function move(unit: UnitOfWork, task: Task, choice: Choice): Promise<TaskDecision> {
  const { tried = [], retry = DEFAULT_RETRY, confirms = false } = task.route ?? {};
  const { brief, context, budgetMicros } = task;
  const moved: Task = {
    ...task,
    ...(await termsWith(unit, choice, { brief, context, retry, budgetMicros: budgetMicros ?? 0 })),
    route: { tried: [...tried, task.peerId], retry, confirms, hasMoved: true },
    status: "pending",
    // The owner's yes was for the agent that it names.
    waitingFor: confirms ? "owner" : null,
    slot: confirms ? null : "wanted",
    alarms: {},
    error: null,
    result: null,
    metadata: null,
    quote: null,
    report: undefined,
    sentAtMs: undefined,
    exchanges: [],
    remoteId: null,
    threadId: null,
  };
  return { task: moved, notes: [{ name: "moved", peer: choice.peer.name }] };
}

/** Gives the decision that takes this one's place. It also keeps count of the failures that an agent is rested for. */
export async function failOver(unit: UnitOfWork, before: Task | null, decision: TaskDecision): Promise<TaskDecision> {
  const { task, notes } = decision;
  if (!before || task.role !== "requester" || task.brief.capability === null) return decision;
  if (notes.some(({ name }) => name === "result_ok")) await noteOutcome(unit.db, task.peerId, true, unit.nowMs);
  if (before.alarms.retryAtMs !== undefined && task.slot === "wanted") {
    const choice = await chooseAgain(unit, task);
    return choice ? move(unit, task, choice) : decision;
  }
  const isResting = async (peerId: string): Promise<boolean> => (await restsUntilMs(unit.db, peerId)) > unit.nowMs;
  // Its agent has begun a rest while it stood in the queue.
  if (task.route && before.slot === "wanted" && task.slot === "taken" && (await isResting(task.peerId))) {
    const choice = await chooseAgain(unit, task);
    return choice && !(await isResting(choice.peer.id)) ? move(unit, task, choice) : decision;
  }
  const failure = notes.find(isFailure);
  if (!failure || !isAgentsFault(task, task.error)) return decision;
  const isTimeout = failure.name === "timeout";
  // The slot that this frees is given away in the same transaction, which must see the rest that it may begin.
  if (isTimeout && task.route) requireExclusive(unit.db);
  // Only a task that the agent had can be late through its fault.
  if (!isTimeout || before.status !== "pending") await noteOutcome(unit.db, task.peerId, false, unit.nowMs);
  const choice = isTimeout ? null : await freshChoice(unit, { ...task, retries: before.retries });
  if (!choice) return decision;
  const { reason, code } = failure;
  const failed: Note = { name: "attempt_failed", reason, code, attempt: Math.max(task.attempt, 1) };
  for (const note of [...notes.slice(0, notes.indexOf(failure)), failed]) await record(unit, task, note);
  return move(unit, { ...task, retries: before.retries + 1 }, choice);
}
