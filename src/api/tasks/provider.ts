// Doing incoming tasks by hand.

import { fail } from "../../base/error.js";
import { reportByHand } from "../../engine/task/progress.js";
import { checkSeen } from "../../engine/task/steer.js";
import { finishByHand, takeNext } from "../../engine/task/work.js";
import { supports } from "../../peer/traits.js";
import type { Context } from "../../runtime/context.js";
import { fitToPeer } from "../../runtime/jobs/runner-job.js";
import { MAX_EXCHANGE_LENGTH } from "../../task/task.js";
import type { TaskView } from "../../view/shapes/index.js";
import { viewTask } from "../../view/task.js";
import { files, flag, json, local, text, whole, words, yesOrNo } from "../fields.js";
import { operation } from "../operation.js";
import { runAsOwner } from "../owner.js";
import { id, peer, readTask, round, SENT_AND_SHOWN, showTask } from "./resolve.js";
import { tasksBefore } from "./thread.js";

const INCOMING = { id, peer, round };

/** Ends the task's run as a runner's `answer` would. */
async function finish(
  context: Context,
  { id, peer, round }: { id: string; peer?: string; round?: number },
  answer: object,
): Promise<TaskView> {
  const task = await readTask(context, id, { peer, role: "provider" });
  if ("question" in answer && !supports(task.traits, "questions"))
    fail("peer_takes_no_questions", { peer: task.peerName });
  const { outcomeOf } = await import("../../runner/runner.js");
  const outcome = await fitToPeer(task, await outcomeOf(task.brief, answer));
  await context.engine.run((unit) =>
    checkSeen(unit, task.key, { round }).then(() => finishByHand(unit, task.key, outcome)),
  );
  return showTask(context, task.key);
}

export const providerOperations = {
  /** Starts the incoming task that has waited longest, for the owner to do. Null if none waits. */
  "tasks.next": operation({
    help: "taskNext",
    input: { onlyManual: local(yesOrNo) },
    async run(context, { onlyManual }) {
      const taken = await runAsOwner(context, "task next", (unit, needsOwner) =>
        takeNext(unit, onlyManual ? null : needsOwner),
      );
      if (!taken) return null;
      const history = await context.store.read(async (db) =>
        Promise.all((await tasksBefore(db, taken.task)).map((each) => viewTask(db, each, context))),
      );
      return { ...(await showTask(context, taken.task.key)), maxTokens: taken.maxTokens, history };
    },
    output: ({ takenTask }) => takenTask.nullable(),
    http: { route: "POST /tasks/next", id: "takeNextTask", summary: "Start the longest-waiting task, or give null." },
    cli: {
      usage: "task next",
      show: (task, screens, wording) =>
        task
          ? [
              screens.taskHeading(wording, task),
              screens.earlierTasks(wording, task.history),
              screens.taskBrief(wording, task, true),
              wording.say("finish", { id: screens.shortId(task.taskId) }),
            ]
          : wording.say("noIncoming"),
    },
  }),

  /** Finishes an incoming task and bills it. Without `tokens`, the count is estimated and the bill says so. */
  "tasks.complete": operation({
    input: {
      ...INCOMING,
      result: json,
      tokens: flag("--tokens <count>", "taskTokens", whole(1, 1e12).optional()),
      files,
    },
    args: ["id", "result"],
    run: (context, { result, tokens, files = [], ...which }) =>
      finish(context, which, {
        result,
        usage: tokens === undefined ? null : { totalTokens: tokens },
        files: files.map(({ name, bytes }) => ({ name, content: bytes })),
      }),
    output: ({ task }) => task,
    http: {
      route: "POST /tasks/{id}/complete",
      id: "completeTask",
      summary: "Finish an incoming task, and bill it.",
      query: ["peer"],
    },
  }),

  /** Asks an incoming task's requester something. The task waits for the answer, and then for `next` again. */
  "tasks.ask": operation({
    help: "taskAsk",
    input: { ...INCOMING, question: words(MAX_EXCHANGE_LENGTH) },
    args: ["id", "question"],
    run: (context, { question, ...which }) => finish(context, which, { question }),
    output: ({ task }) => task,
    http: { route: "POST /tasks/{id}/ask", id: "askRequester", query: ["peer"] },
    cli: {
      usage: "task ask <task> [question]",
      examples: ['3f2a "Which market?"'],
      asks: { question: "askQuestion" },
      ...SENT_AND_SHOWN,
    },
  }),

  /** Tells the requester of an incoming task how the work is going. It is shown at once where that can be, and never mailed. */
  "tasks.progress": operation({
    help: "taskProgress",
    input: { ...INCOMING, text: words(MAX_EXCHANGE_LENGTH) },
    args: ["id", "text"],
    async run(context, { id, peer, round, text }) {
      const { key } = await readTask(context, id, { peer, role: "provider" });
      const reported = await context.engine.run((unit) =>
        checkSeen(unit, key, { round }).then(() => reportByHand(unit, key, text)),
      );
      if ("refused" in reported && reported.refused !== "repeat") fail(reported.refused);
      return showTask(context, key);
    },
    output: ({ task }) => task,
    http: { route: "POST /tasks/{id}/progress", id: "reportProgress", query: ["peer"] },
    cli: {
      usage: "task progress <task> [text]",
      examples: ['3f2a "Read two of five reports"'],
      asks: { text: "askProgress" },
      ...SENT_AND_SHOWN,
    },
  }),

  /** Gives up on an incoming task. Failed work is free. With `retryable`, a host may dispatch it again. */
  "tasks.fail": operation({
    help: "taskFail",
    input: { ...INCOMING, reason: text, retryable: flag("--retryable", "taskRetryable", yesOrNo) },
    args: ["id", "reason"],
    run: (context, { reason, retryable = false, ...which }) =>
      finish(context, which, { error: { message: reason, retryable } }),
    output: ({ task }) => task,
    http: { route: "POST /tasks/{id}/fail", id: "failTask", query: ["peer"] },
    cli: {
      usage: "task fail <task> [reason]",
      examples: ['3f2a "The source is offline"'],
      defaults: { reason: "noReason" },
      ...SENT_AND_SHOWN,
    },
  }),

  "tasks.reject": operation({
    help: "taskReject",
    input: { ...INCOMING, reason: text },
    args: ["id", "reason"],
    run: (context, { reason, ...which }) => finish(context, which, { reject: reason }),
    output: ({ task }) => task,
    http: { route: "POST /tasks/{id}/reject", id: "rejectTask", query: ["peer"] },
    cli: {
      usage: "task reject <task> [reason]",
      examples: ['3f2a "Not my field"'],
      defaults: { reason: "noReason" },
      ...SENT_AND_SHOWN,
    },
  }),
};
