// Reading tasks, and waiting for one.

import { z } from "zod";
import { countApprovals } from "../../approval/queries.js";
import { spanOf } from "../../base/arguments.js";
import { fail } from "../../base/error.js";
import { readEvents } from "../../feed/queries.js";
import { readFiles } from "../../file/queries.js";
import type { GivenFile } from "../../file/types.js";
import { listMessages } from "../../message/queries.js";
import { runUntil } from "../../runtime/background.js";
import type { Context } from "../../runtime/context.js";
import { updateIndex } from "../../runtime/indexing.js";
import { type Browsing, browseTasks } from "../../task/browse.js";
import { getTask } from "../../task/queries.js";
import { RESULT_DENIED } from "../../task/requester.js";
import { queryOf } from "../../task/search/tokens.js";
import { hasEnded, isInReview, OPEN_STATUSES, STATUSES } from "../../task/task.js";
import { viewEvent } from "../../view/event.js";
import { viewFullMessage } from "../../view/message.js";
import type { Conversation } from "../../view/shapes/index.js";
import { viewTask, viewTaskLine } from "../../view/task.js";
import { viewTree } from "../../view/tree.js";
import { DATES, document, flag, limit, PAGING, someText, text, timeoutMsOf, upTo, WAITING } from "../fields.js";
import type { Checked } from "../input.js";
import { Download, operation } from "../operation.js";
import { pageOf } from "../paging.js";
import { ANY_FILE, saveFiles } from "./files.js";
import { receiptOf, verifyReceipt } from "./receipt.js";
import { filterOf, id, readTask, resolveTask, SCOPE, showTask, type TaskScope } from "./resolve.js";
import { threadOf } from "./thread.js";

const MAX_SEARCH_LENGTH = 200;

function filesSent(context: Context, { id, ...scope }: TaskScope & { id: string }): Promise<GivenFile[]> {
  return context.store.read(async (db) => {
    const { key, role, brief, result, error } = await resolveTask(context, db, id, scope);
    const listed = role === "provider" ? brief.files : error?.code !== RESULT_DENIED && result?.files;
    return readFiles(db, key, listed || []);
  });
}

const FINDING = {
  search: flag("--search <words>", "taskSearch", {
    schema: upTo(MAX_SEARCH_LENGTH).meta({ maxLength: MAX_SEARCH_LENGTH }).optional(),
    http: text.max(MAX_SEARCH_LENGTH).optional(),
  }),
  ...DATES,
};

/** A search first brings the index up to date, so that it misses no task, whether or not the node is serving. */
async function findingOf(
  { root: { store, lifetime } }: Context,
  { search, ...dates }: Checked<typeof FINDING>,
): Promise<Browsing> {
  const span = spanOf(dates);
  if (!search?.trim()) return span;
  await lifetime.run((signal) => updateIndex(store, signal));
  return { ...span, query: queryOf(search) };
}

export const taskOperations = {
  "tasks.list": operation({
    help: "taskList",
    input: {
      ...SCOPE,
      status: flag("--status <status>", "taskStatus", z.enum(STATUSES).optional()),
      ...FINDING,
      limit,
    },
    effect: "reads",
    async run(context, { status, limit, ...options }) {
      const finding = await findingOf(context, options);
      // A plain list is short work, and a command would wait longer for a scan's thread to start.
      const isPlain = Object.values(finding).every((value) => value === undefined);
      return context.store[isPlain ? "read" : "scan"](async (db) => {
        const filter = { ...(await filterOf(context, db, options)), ...finding, statuses: status && [status] };
        const rows = await browseTasks(db, filter, limit, "whole");
        return Promise.all(rows.map(({ task }) => viewTask(db, task, context)));
      });
    },
    cli: {
      usage: "task list",
      examples: ["", "--status failed --peer Bob", '--search "cold chain" --since 2030-01-01'],
      show: "taskList",
    },
  }),

  "tasks.page": operation({
    internal: true,
    input: {
      ...PAGING,
      ...SCOPE,
      status: z.enum([...STATUSES, "open"]).optional(),
      waitingFor: z.enum(["input", "owner"]).optional(),
      ...FINDING,
    },
    forCustomers: true,
    async run(context, { status, waitingFor, ...options }) {
      const finding = await findingOf(context, options);
      return context.store.scan(async (db) => {
        const isOpen = status === "open" || (status === undefined && waitingFor === "input");
        const statuses = isOpen ? OPEN_STATUSES : status && [status];
        const filter = { ...(await filterOf(context, db, options)), ...finding, statuses, waitingFor };
        return pageOf(
          options,
          (limit, before) => browseTasks(db, { ...filter, before }, limit, "brief"),
          ({ seq }) => seq,
          ({ task }) => viewTaskLine(db, task),
        );
      });
    },
    output: ({ page, taskLine }) => page(taskLine),
    http: { route: "GET /tasks", id: "listTasks", summary: "List tasks in their short form, newest first." },
  }),

  /** A task and its whole conversation. */
  "tasks.show": operation({
    help: "taskShow",
    input: { id, ...SCOPE },
    args: ["id"],
    forCustomers: true,
    run: (context, { id, ...scope }) =>
      context.store.read(async (db): Promise<Conversation> => {
        const task = await resolveTask(context, db, id, scope);
        const records = (await listMessages(db, { taskKey: task.key })).reverse();
        // A customer is downstream of the owner's review, and so sees no result but the one that was accepted.
        const accepted =
          task.status === "completed" &&
          records.findLast(({ type, state }) => type === "result" && state === "applied");
        const shown = records.filter(
          (each) =>
            context.customerId === null ||
            each.direction === "out" ||
            (each.type === "result" ? each === accepted : each.state === "applied"),
        );
        const view = await viewTask(db, task, context);
        return {
          ...view,
          messages: await Promise.all(shown.map((record) => viewFullMessage(db, record, context, context.protocols))),
        };
      }),
    output: ({ conversation }) => conversation,
    http: { route: "GET /tasks/{id}", id: "showTask" },
    cli: { usage: "task show <task>", examples: ["3f2a"], show: "taskConversation" },
  }),

  /**
   * Returns when the task has ended and any bill that came with it is decided, when it waits for the owner or
   * an answer, or on timeout. Meanwhile it sends and reads mail itself, so nothing else needs to be running.
   */
  "tasks.wait": operation({
    help: "taskWait",
    input: { id, ...SCOPE, ...WAITING },
    args: ["id"],
    forCustomers: true,
    run: (context, { id, onEvent, signal, ...options }) =>
      context.lifetime.run(async (stop) => {
        const { key: taskKey, peerId, route } = await readTask(context, id, options);
        let [after, isOver] = [0, false];
        const look = async (): Promise<boolean> => {
          const events = await context.store.read(async (db) => {
            const fresh = await readEvents(db, { taskKey, after });
            if (fresh.length === 0) return fresh;
            const task = await getTask(db, taskKey);
            isOver =
              (hasEnded(task) && task.bill?.status !== "pending") ||
              (task.role === "requester" && task.waitingFor === "input") ||
              (await countApprovals(db, { taskKey, status: "open" })) > 0;
            return fresh;
          });
          after = events.at(-1)?.seq ?? after;
          for (const event of events) onEvent?.(viewEvent(event, context));
          return isOver;
        };
        // A task that may move needs the sends to whichever agent it moves to.
        await runUntil(context, stop, route ? {} : { peerId }, look, timeoutMsOf(options));
        return showTask(context, taskKey);
      }, signal),
    output: ({ task }) => task,
    http: {
      route: "GET /tasks/{id}/wait",
      id: "waitForTask",
      summary: "A task, once it has ended or needs someone, or after the timeout.",
    },
  }),

  /** The files that the other side sent: the result's for a requester, and the request's for a provider. */
  "tasks.files": operation({ input: { id, ...SCOPE }, args: ["id"], effect: "reads", run: filesSent }),

  /** Saves those files in a folder, under safe names, and over nothing. */
  "tasks.saveFiles": operation({
    input: { id, folder: flag("--out <dir>", "filesOut", someText), ...SCOPE },
    args: ["id", "folder"],
    run: async (context, input) => saveFiles(input.folder, await filesSent(context, input)),
  }),

  "tasks.fileTexts": operation({
    internal: true,
    input: { id, ...SCOPE },
    run: async (context, input) => (await import("../../file/text.js")).textsOf(await filesSent(context, input)),
  }),

  "tasks.file": operation({
    internal: true,
    input: { id, sha256: text, ...SCOPE },
    forCustomers: true,
    run: (context, { id, sha256, ...scope }) =>
      context.store.read(async (db) => {
        const task = await resolveTask(context, db, id, scope);
        const isWithheld = task.error?.code === RESULT_DENIED || (context.customerId !== null && isInReview(task));
        const listed = [...task.brief.files, ...((!isWithheld && task.result?.files) || [])];
        const named = listed.filter((each) => each.sha256 === sha256);
        const [{ name, bytes } = fail("task_file_unknown")] = await readFiles(db, task.key, named);
        return new Download(name, ANY_FILE, bytes);
      }),
    http: {
      route: "GET /tasks/{id}/files/{sha256}",
      id: "getFile",
      summary: "A file of the request or of the result.",
      downloads: [ANY_FILE],
    },
  }),

  /** The tasks of its conversation, oldest first: those that it follows, itself, and those that follow it. */
  "tasks.thread": operation({
    help: "taskThread",
    input: { id, ...SCOPE },
    args: ["id"],
    forCustomers: true,
    run: (context, { id, ...scope }) =>
      context.store.read(async (db) => {
        const thread = await threadOf(db, await resolveTask(context, db, id, scope));
        return Promise.all(thread.map((task) => viewTask(db, task, context)));
      }),
    output: ({ task }) => task.array(),
    http: { route: "GET /tasks/{id}/thread", id: "showThread" },
    cli: { usage: "task thread <task>", examples: ["3f2a"], show: "taskThread" },
  }),

  /** Who did what for how much: the task's provider, the agents that it hired, and theirs. */
  "tasks.tree": operation({
    help: "taskTree",
    input: { id, ...SCOPE },
    args: ["id"],
    forCustomers: true,
    run: (context, { id, ...scope }) =>
      context.store.read(async (db) => viewTree(db, await resolveTask(context, db, id, scope))),
    output: ({ costTree }) => costTree,
    http: { route: "GET /tasks/{id}/tree", id: "showCostTree" },
    cli: { usage: "task tree <task>", examples: ["3f2a"], show: "costTree" },
  }),

  /** The task's messages as they were signed. `verifyReceipt` checks it. */
  "tasks.receipt": operation({
    input: { id, ...SCOPE },
    args: ["id"],
    run: (context, { id, ...scope }) =>
      context.store.read(async (db) => receiptOf(db, await resolveTask(context, db, id, scope))),
    output: ({ jsonObject }) => jsonObject,
    http: { route: "GET /tasks/{id}/receipt", id: "getReceipt", summary: "The task's messages as they were signed." },
  }),

  "receipts.verify": operation({
    internal: true,
    input: { receipt: document.http },
    effect: "reads",
    run: ({ lang }, { receipt }) => verifyReceipt(receipt, { lang }),
    output: ({ receiptCheck }) => receiptCheck,
    http: { route: "POST /receipts/verification", id: "verifyReceipt", summary: "Check a receipt by the keys in it." },
  }),
};
