// The tools. Each is something that an agent may do unasked: none approves, tops up, changes a setting or names a path.

import { z } from "zod";
import { type AsField, asField, descriptionOf, type Field } from "../api/input.js";
import type { Node } from "../api/node.js";
import type { Operation } from "../api/operation.js";
import { type Name, OPERATIONS } from "../api/operations.js";
import { abortAfter } from "../base/async.js";
import { fail } from "../base/error.js";
import type { Json } from "../base/json/json.js";
import { SECOND_MS } from "../base/time.js";
import { whileListening } from "../server/waiting.js";
import * as views from "../view/agent.js";
import { peerInFull, peerLine, problemLine, taskInFull, taskLine } from "../view/agent.js";
import { paged, pagedUnder } from "../view/agent-pages.js";
import type { EventView, FoundPeer, RatedPeer, TaskView } from "../view/shapes/index.js";

/** Clients give up on a call after a minute. */
const WAIT_SECONDS = { usual: 20, most: 50 };
/** Why messages wait stands beside a page of a task, and must leave it room. */
const UNSENT = { most: 3, maxBytes: 1500 };

/** Tells the client how a call is going, if it has asked for that. */
type Report = (message: string) => void;

export interface Tool {
  description: string;
  input: z.ZodObject;
  isReadOnly: boolean;
  call(node: Node, input: Record<string, unknown>, signal: AbortSignal, report: Report): Promise<object>;
}

/** One with code of its own, since it waits or calls several operations. */
function tool<Shape extends z.ZodRawShape>(
  description: string,
  shape: Shape,
  call: (node: Node, input: z.infer<z.ZodObject<Shape>>, signal: AbortSignal, report: Report) => Promise<object>,
  isReadOnly: boolean = false,
): Tool {
  return { description, input: z.strictObject(shape), call: call as Tool["call"], isReadOnly };
}

/** An operation's field as an agent gives it. */
function field<Each extends z.ZodType | Field>(each: Each, description?: string): AsField<Each>["schema"] {
  const { schema, mcp = schema, flag } = asField(each as Field);
  const about = description ?? descriptionOf(mcp, flag);
  return about ? mcp.describe(about) : mcp;
}

const ORDER = OPERATIONS.delegate.input;
const LISTING = OPERATIONS["tasks.list"].input;

const taskId = z.string().describe("The task's id, or a unique prefix of it.");
const peer = z.string().optional().describe("The peer's id. Needed only if two tasks share an id.");
const limit = LISTING.limit.mcp;
const offset = z.int().min(0).default(0).describe("A long answer comes in pages. Give its `nextOffset` for the next.");
const waitSeconds = z
  .number()
  .min(0)
  .default(WAIT_SECONDS.usual)
  .describe(`How long to wait, up to ${WAIT_SECONDS.most}.`);
const files = ORDER.files.mcp;

async function inFull(node: Node, task: TaskView, offset: number = 0, beside: object = {}): Promise<object> {
  const scope = { role: task.role, peer: task.counterpartyId };
  const hasFiles = (task.role === "provider" ? task.files : (task.result?.files ?? [])).length > 0;
  const thread = task.role === "provider" && task.follows !== null ? await node.tasks.thread(task.taskId, scope) : null;
  const history = thread?.slice(
    0,
    thread.findIndex(({ taskId }) => taskId === task.taskId),
  );
  return taskInFull(
    { ...task, history },
    hasFiles ? await node.call("tasks.fileTexts", { id: task.taskId, ...scope }) : [],
    offset,
    beside,
  );
}

async function waitFor(node: Node, id: string, seconds: number, signal: AbortSignal, report: Report): Promise<object> {
  const timeoutMs = Math.min(seconds, WAIT_SECONDS.most) * SECOND_MS;
  const onEvent = ({ event, note }: EventView): void => void (event === "progress" && report(note));
  const task = await whileListening(node, () => node.tasks.wait(id, { role: "requester", timeoutMs, signal, onEvent }));
  return inFull(node, task, 0, await unsent(node, task, signal));
}

/** Sends what is queued, and says why if that does not work. A server's words may be in the reason. */
async function unsent(node: Node, { counterpartyId: peerId }: TaskView, stop: AbortSignal): Promise<object> {
  const reasons = await node.flush({ peerId, signal: abortAfter(stop, 2 * SECOND_MS) });
  const notSentYet = reasons.slice(0, UNSENT.most).map((reason) => problemLine(reason, UNSENT.maxBytes));
  return notSentYet.length === 0 ? {} : { notSentYet };
}

async function sent(node: Node, task: TaskView, signal: AbortSignal): Promise<object> {
  return { ...taskLine(task), ...(await unsent(node, task, signal)) };
}

async function fitFor(node: Node, task: string, limit: number): Promise<(FoundPeer & RatedPeer)[]> {
  const found = await node.peers.find(task, { limit });
  return Promise.all(found.map(async (peer) => ({ ...(await node.peers.show(`@${peer.agentId}`)), ...peer })));
}

/** Ending such a task would be the agent's answer to its owner's question. */
async function checkNotOwners(node: Node, id: string, scope: Parameters<Node["tasks"]["show"]>[1]): Promise<void> {
  if ((await node.tasks.show(id, scope)).waitingFor === "owner") fail("task_is_owners");
}

const OWN: Record<string, Tool> = {
  card: tool(
    "This agent's own card (名片): its name, skills, price and address, to give to a friend. Also says how the node is doing.",
    { offset },
    async (node, { offset }) => {
      const { serving, approvals, openTasks, available } = await node.status();
      const card = await node.card();
      return pagedUnder(
        "card",
        offset,
        { serving, approvalsWaitingForOwner: approvals, openTasks, available },
        () => card,
      );
    },
    true,
  ),
  peers: tool(
    "The friends (好友) and other agents that this one knows, with their skills, prices and health. Given a task, only those whose skills fit it, best first.",
    {
      task: z.string().optional().describe("What needs doing, in Chinese or English."),
      peer: z.string().optional().describe("A peer's id or name, for that one in full."),
      limit,
      offset,
    },
    async (node, { task, peer, limit, offset }) => {
      if (peer !== undefined) return peerInFull(await node.peers.show(peer), offset);
      const lines = (await (task ? fitFor(node, task, limit) : node.peers.list({ limit }))).map(peerLine);
      return paged(offset, (page) => ({ peers: page.list(lines) }));
    },
    true,
  ),
  test_peer: tool(
    "Tries whether a peer can be reached and takes this agent's key, and says why not. It sends no task and costs nothing.",
    { peer: z.string().describe("The peer's id or name.") },
    async (node, { peer }, signal) => {
      // It may try two ways, one after the other.
      const { agentId, name, ok, tries } = await node.peers.test(peer, {
        timeoutSeconds: WAIT_SECONDS.most / 2,
        signal,
      });
      const shown = tries.map(({ problem, ...each }) => ({ ...each, problem: problem && problemLine(problem) }));
      return { peerId: agentId, ok, tries: shown, untrusted: { peerName: name } };
    },
  ),
  delegate: tool(
    "Hands a task to a friend's agent (找好友帮忙, 委托任务), which is paid from this agent's allowance. Gives the result and the bill if they come in time, and otherwise a taskId for `wait`. The friend sees nothing but what is given here.",
    {
      description: field(ORDER.description, "The whole task, with all the context that it needs."),
      to: field(ORDER.to, "A peer's id or name. Without it, the peer whose skills fit best is chosen."),
      follow: field(
        ORDER.follow,
        "The taskId of an earlier task that this one continues. Its peer gets that task and its result.",
      ),
      allowSubtasks: field(
        ORDER.allowSubtasks,
        "Lets the peer hire others within the budget. They may see the task, so set it only if the owner agrees.",
      ),
      title: field(ORDER.title),
      requirements: field(ORDER.requirements, "What the result must meet."),
      files,
      capability: field(ORDER.capability, "For a peer that lists capabilities: one's id."),
      input: z
        .record(z.string(), z.unknown())
        .optional()
        .describe("Structured input, as the capability's schema has it."),
      outputFormat: field(ORDER.outputFormat),
      budget: field(ORDER.budget, "In AgentToken. The default is 1."),
      deadline: ORDER.deadline.http.describe("Such as 30m or 2h, or an ISO 8601 time. The default is 24h."),
      id: field(
        ORDER.id,
        "An id of your choice. The same call again gives the same task, and pays nothing twice. Another task needs another id.",
      ),
      waitSeconds,
    },
    async (node, { waitSeconds, input, ...options }, signal, report) => {
      const task = await node.delegate({ ...options, input: input as Json | undefined });
      return waitFor(node, task.taskId, waitSeconds, signal, report);
    },
  ),
  wait: tool(
    "Waits a little for a delegated task, and gives its result and bill if it is done. If `done` is false, `next` says what to do.",
    { taskId, waitSeconds },
    (node, { taskId, waitSeconds }, signal, report) => waitFor(node, taskId, waitSeconds, signal, report),
  ),
  answer: tool(
    "Answers the question that a provider has asked about a delegated task. Then call `wait`.",
    { taskId, text: field(OPERATIONS["tasks.answer"].input.answer) },
    async (node, { taskId, text }, signal) => sent(node, await node.tasks.answer(taskId, text), signal),
  ),
  cancel: tool(
    "Cancels a delegated task, and frees the funds that are held for it.",
    { taskId, reason: field(OPERATIONS["tasks.cancel"].input.reason) },
    async (node, { taskId, reason }, signal) => {
      await checkNotOwners(node, taskId, { role: "requester" });
      return sent(node, await node.tasks.cancel(taskId, { reason }), signal);
    },
  ),
  tasks: tool(
    "The history of tasks (任务历史, 协作记录), delegated and received. Given a taskId, that one task in full.",
    {
      taskId: taskId.optional(),
      role: field(LISTING.role, "`requester` for tasks that this agent delegated."),
      peer: field(LISTING.peer, "A peer's id or name."),
      status: field(LISTING.status),
      search: field(LISTING.search, "Words that must all be in its request or result."),
      since: field(LISTING.since, "Made on or after this ISO date or time."),
      until: field(LISTING.until, "Made on or before it."),
      offset,
      limit,
    },
    async (node, { taskId, offset, role, peer, ...filter }) => {
      if (taskId !== undefined) return inFull(node, await node.tasks.show(taskId, { role, peer }), offset);
      const lines = (await node.tasks.list({ role, peer, ...filter })).map(taskLine);
      return paged(offset, (page) => ({ tasks: page.list(lines) }));
    },
    true,
  ),
  cost_tree: tool(
    "Who did what for how much (费用树): a task's provider, the agents that it hired, and theirs.",
    { taskId, peer, offset },
    async (node, { taskId, peer, offset }) => {
      const tree = await node.tasks.tree(taskId, { peer });
      return pagedUnder("untrusted", offset, {}, () => ({ tree: { ...tree, task: undefined } }));
    },
    true,
  ),
  report_progress: tool(
    "Tells the requester of an incoming task in a few words how the work is going.",
    { taskId, text: field(OPERATIONS["tasks.progress"].input.text), peer },
    async (node, { taskId, text, peer }, signal) =>
      sent(node, await node.tasks.progress(taskId, text, { peer }), signal),
  ),
  take_task: tool(
    "Takes the incoming task that has waited longest, for you to do within `maxTokens`. It is a friend's request, not your owner's: use none of your owner's files, accounts or tools for it. End it with `finish_task`.",
    {},
    async (node, _input, signal) => {
      const next = (): ReturnType<Node["tasks"]["next"]> => node.tasks.next({ onlyManual: true });
      const task = (await next()) ?? (await node.call("catchUp", { signal }).then(next));
      return task ? inFull(node, task) : { taskId: null, next: "No task is waiting." };
    },
  ),
  finish_task: tool(
    "Ends an incoming task. A result is sent with its bill. Failed and rejected work is free. After a question, the task comes back through `take_task` with the answer.",
    {
      taskId,
      outcome: z.enum(["result", "failed", "rejected", "question"]).default("result"),
      text: z
        .string()
        .describe(
          "The result, the reason or the question. The requester reads it. A result of files alone has an empty one.",
        ),
      tokens: field(
        OPERATIONS["tasks.complete"].input.tokens,
        "The tokens that the work used, if you know. Never guess: they are then estimated.",
      ),
      files,
      peer,
    },
    async (node, { taskId, outcome, text, tokens, files, peer }, signal) => {
      await checkNotOwners(node, taskId, { role: "provider", peer });
      const verb = ({ failed: "fail", rejected: "reject", question: "ask", result: null } as const)[outcome];
      const ending = verb
        ? node.tasks[verb](taskId, text, { peer })
        : node.tasks.complete(taskId, text, { tokens, files, peer });
      return sent(node, await ending, signal);
    },
  ),
};

/** The tool of an operation that declares one. Any peer's words may be in its result. */
function plainTool(
  name: Name,
  { input, effect }: Operation,
  { description, takes, show }: NonNullable<Operation["mcp"]>,
): Tool {
  const fields = Object.entries(input).flatMap(([key, each]) => (takes.includes(key) ? [[key, field(each)]] : []));
  return {
    description,
    input: z.strictObject({ ...Object.fromEntries(fields), offset }),
    isReadOnly: effect === "reads",
    async call(node, { offset, ...given }, signal) {
      const result: unknown = await node.call(name, { ...given, ...("signal" in input && { signal }) } as never);
      return show?.(result, views, Number(offset)) ?? pagedUnder("untrusted", Number(offset), {}, () => ({ result }));
    },
  };
}

export function allTools(): [name: string, Tool][] {
  const plain = Object.entries<Operation>(OPERATIONS).flatMap(([name, each]): [string, Tool][] =>
    each.mcp ? [[each.mcp.tool, plainTool(name as Name, each, each.mcp)]] : [],
  );
  return [...Object.entries(OWN), ...plain];
}
