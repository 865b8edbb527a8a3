// What a run's work took, try by try. A task's record has only its latest try, so the others come from its timeline.

import { isObject, type Json, tryParseJson } from "../../base/json/json.js";
import { SECOND_MS } from "../../base/time.js";
import { fromMicros, toMicros } from "../../billing/amount.js";
import { readEvents } from "../../feed/queries.js";
import type { FeedEvent, Note } from "../../feed/types.js";
import { listMessages, readBody } from "../../message/queries.js";
import { findPeer } from "../../peer/queries.js";
import type { Db } from "../../store/schema.js";
import { getTask } from "../../task/queries.js";
import { hasEnded } from "../../task/task.js";
import type { Task } from "../../task/types.js";
import { currentTries, itemsByList } from "../../workflow/rules.js";
import type { StepState } from "../../workflow/types.js";
import type { Agent, ChainLink, ChainTry, StepView } from "../shapes/index.js";

const ENDINGS: Note["name"][] = ["attempt_failed", "result_received", "failed", "timeout", "rejected", "cancelled"];

/** A stretch of a task's timeline. */
interface Stretch {
  /** How often the task had moved to another agent. */
  moves: number;
  status: ChainTry["status"];
  sentAtMs?: number;
  endedAtMs?: number;
  tokens: number | null;
}

const countOf = (given: unknown): number | null => (typeof given === "number" && given >= 0 ? given : null);
const reportedIn = (metadata: Json | undefined): number | null =>
  isObject(metadata) ? countOf(metadata.tokens_consumed) : null;

function stretchesOf({ status }: Task, events: FeedEvent[]): Stretch[] {
  let latest: Stretch = { moves: 0, status, tokens: null };
  const stretches = [latest];
  for (const { note, atMs } of events) {
    if (note.name === "sent") latest.sentAtMs ??= atMs;
    if (note.name === "moved") latest.moves += 1;
    if (note.name === "bill_received") latest.tokens = countOf(note.tokens);
    if (ENDINGS.includes(note.name)) latest.endedAtMs ??= atMs;
    if (note.name !== "attempt_failed" && note.name !== "redo") continue;
    latest.status = note.name === "redo" ? "completed" : "failed";
    latest = { moves: latest.moves, status, tokens: null, ...(note.name === "redo" && { sentAtMs: atMs }) };
    stretches.push(latest);
  }
  return stretches;
}

/** In the order in which they had it. */
async function agentsOf(db: Db, { route, peerId, peerName }: Task, moves: number): Promise<Agent[]> {
  const earlier: Agent[] = [];
  // The route starts with those that had an earlier task of the same step.
  for (const id of moves > 0 ? (route?.tried.slice(-moves) ?? []) : [])
    earlier.push({ id, name: (await findPeer(db, "id", id))?.name ?? id });
  return [...earlier, { id: peerId, name: peerName }];
}

/** A guest reports its tokens with each outcome, and the task keeps only the last. The messages have them all. */
async function addReported(db: Db, { key }: Task, stretches: Stretch[], agents: Agent[]): Promise<void> {
  const messages = await listMessages(db, { taskKey: key, direction: "in", states: ["applied"] });
  const unanswered = new Set(stretches);
  for (const { id, type, peerId, atMs } of messages.toReversed()) {
    if (type !== "failure" && type !== "result") continue;
    const own = [...unanswered].filter(({ moves }) => agents[moves]?.id === peerId);
    const stretch = own.find(({ endedAtMs = atMs }) => endedAtMs >= atMs) ?? own.at(-1);
    if (!stretch) continue;
    unanswered.delete(stretch);
    const outcome = tryParseJson((await readBody(db, id)).text ?? "");
    if (isObject(outcome)) stretch.tokens ??= reportedIn(outcome.metadata);
  }
}

async function triesOfTask(
  db: Db,
  task: Task,
  events: FeedEvent[],
  isUsed: boolean,
  nowMs: number,
): Promise<ChainTry[]> {
  const stretches = stretchesOf(task, events);
  const last = stretches.at(-1) as Stretch;
  const agents = await agentsOf(db, task, last.moves);
  // A try that got no answer leaves the metadata of the one before it in place.
  const isOfLast = stretches.length === 1 || task.result !== null;
  last.tokens = countOf(task.bill?.lines.tokenCount) ?? (isOfLast ? reportedIn(task.metadata) : null);
  if (stretches.length > 1) await addReported(db, task, stretches, agents);
  // A retry that was called off in its pause was no try.
  if (stretches.length > 1 && last.status === "cancelled" && last.sentAtMs === undefined && !task.bill) stretches.pop();
  return stretches.map((stretch) => {
    const {
      moves,
      status,
      endedAtMs = hasEnded(task) ? task.updatedAtMs : nowMs,
      sentAtMs = endedAtMs,
      tokens,
    } = stretch;
    return {
      stepId: task.step?.stepId ?? "",
      taskId: task.taskId,
      agent: agents[moves] ?? null,
      status,
      superseded: status === "completed" && !(isUsed && stretch === last),
      seconds: Math.max(endedAtMs - sentAtMs, 0) / SECOND_MS,
      paid: fromMicros(stretch === last ? (task.bill?.paidMicros ?? 0) : 0),
      tokens,
    };
  });
}

/** Whole milliseconds and micros are added, so that the sums are exact. */
export function sumOf(tries: ChainTry[]): Pick<ChainLink, "workSeconds" | "paid" | "tokens"> {
  const sum = (part: (each: ChainTry) => number): number => tries.reduce((total, each) => total + part(each), 0);
  return {
    workSeconds: sum(({ seconds }) => Math.round(seconds * SECOND_MS)) / SECOND_MS,
    paid: fromMicros(sum(({ paid }) => toMicros(paid))),
    tokens: tries.some(({ tokens }) => tokens !== null) ? sum(({ tokens }) => tokens ?? 0) : null,
  };
}

/** Whose result it has, or waits for. */
export function agentOf(state: StepState): Agent | null {
  const latest = state.byHand ? undefined : currentTries(state).at(-1);
  return latest ? { id: latest.peerId, name: latest.peerName } : null;
}

/** Null unless they all have the same. */
export function soleAgentOf(states: StepState[]): Agent | null {
  const agents = states.flatMap((state) => agentOf(state) ?? []);
  return agents.every(({ id }) => id === agents[0]?.id) ? (agents[0] ?? null) : null;
}

async function timelinesOf(db: Db, runId: string): Promise<Map<string | null, FeedEvent[]>> {
  const timelines = new Map<string | null, FeedEvent[]>();
  for (const event of await readEvents(db, { runId, names: [...ENDINGS, "sent", "moved", "redo", "bill_received"] }))
    if (timelines.get(event.taskKey)?.push(event) === undefined) timelines.set(event.taskKey, [event]);
  return timelines;
}

/** A link for each step of the file. A list's has the tries of every item that it has ever had. */
export async function viewChain(
  db: Db,
  runId: string,
  states: StepState[],
  views: StepView[],
  nowMs: number,
): Promise<ChainLink[]> {
  const [timelines, lists] = [await timelinesOf(db, runId), itemsByList(states)];
  const steps = states.filter(({ itemOf }) => !itemOf);
  const workersOf = (step: StepState): StepState[] => (step.byHand ? [] : (lists.get(step.id) ?? [step]));
  const used = new Set(steps.flatMap(workersOf).map((each) => !each.byHand && currentTries(each).at(-1)?.taskKey));
  const triesByStep = new Map(steps.map(({ id }): [string, ChainTry[]] => [id, []]));
  for (const { id, itemOf, tries } of states) {
    for (const { taskKey } of tries) {
      const [task, events = []] = [await getTask(db, taskKey), timelines.get(taskKey)];
      triesByStep.get(itemOf?.listId ?? id)?.push(...(await triesOfTask(db, task, events, used.has(taskKey), nowMs)));
    }
  }
  return steps.map((step, index) => {
    const { id: stepId, status, byHand, startedAtMs, endedAtMs } = step;
    const tries = triesByStep.get(stepId) ?? [];
    return {
      stepId,
      needs: views[index]?.needs ?? [],
      taskId: byHand ? null : (views[index]?.taskId ?? null),
      agent: soleAgentOf(workersOf(step)),
      byHand,
      status,
      seconds: startedAtMs === null || endedAtMs === null ? null : (endedAtMs - startedAtMs) / SECOND_MS,
      ...sumOf(tries),
      tries,
    };
  });
}
