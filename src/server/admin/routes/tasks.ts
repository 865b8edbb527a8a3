// Tasks, their bills and messages, and approvals.

import { z } from "zod";
import { SECOND_MS } from "../../../base/time.js";
import {
  approval,
  explanation,
  format,
  fullMessage,
  imported,
  message,
  page,
  priority,
  role,
  task,
  taskLine,
  taskStatus,
} from "../../../view/shapes.js";
import {
  amount,
  deadline,
  files,
  json,
  jsonObject,
  optionalFlag,
  optionalText,
  PAGING,
  peerName,
  switchedOn,
  text,
} from "../fields.js";
import { Download, type Route, route } from "../route.js";

/** Two requesters may have chosen the same id. */
const WHICH = { peer: peerName, role: role.optional() };
const WHOSE = { peer: peerName };
const count = z.int().min(0).optional();
const round = z
  .int()
  .min(1)
  .optional()
  .describe("The task's, as it was shown. It is refused if the task is in another.");
export const WAITING = { timeout: z.coerce.number().min(0).max(600).default(30).describe("In seconds.") };

const asRequester: Route[] = [
  route(
    "GET /tasks",
    {
      id: "listTasks",
      summary: "List tasks, newest first.",
      gives: page(taskLine),
      forCustomers: true,
      query: {
        ...PAGING,
        ...WHICH,
        customer: optionalText,
        waitingFor: z.literal("input").optional(),
        status: z.enum([...taskStatus.options, "open"]).optional(),
        search: text
          .max(200)
          .optional()
          .describe("Words in its id, peer, title, or the start of its description and input."),
      },
    },
    (node, { query }) => node.tasks.page(query),
  ),
  route(
    "POST /tasks",
    {
      id: "delegate",
      summary: "Hand a task to a peer.",
      gives: task,
      status: 201,
      forCustomers: true,
      body: {
        to: peerName,
        description: optionalText,
        title: optionalText,
        requirements: z.array(text).optional(),
        capability: optionalText,
        input: json.optional(),
        files,
        outputFormat: format.optional(),

        budget: amount.optional(),
        deadline,
        priority: priority.optional(),
        customer: optionalText,
        review: optionalFlag,

        parent: optionalText,
        related: z.array(text).optional(),
        maxRetries: count,
        retryDelay: z.number().optional(),
        id: optionalText,
      },
    },
    (node, { body }) => node.delegate(body),
  ),
  route(
    "GET /tasks/{id}",
    {
      id: "showTask",
      summary: "A task, with its messages.",
      query: WHICH,
      forCustomers: true,
      gives: task.extend({ messages: z.array(fullMessage) }),
    },
    (node, { params, query }) => node.tasks.show(params.id, query),
  ),
  route(
    "GET /tasks/{id}/wait",
    {
      id: "waitForTask",
      summary: "A task, once it has ended or needs someone, or after the timeout.",
      query: { ...WHICH, ...WAITING },
      gives: task,
      forCustomers: true,
    },
    (node, { params, query: { timeout, ...which }, signal }) =>
      node.tasks.wait(params.id, { ...which, timeoutMs: timeout * SECOND_MS, signal }),
  ),
  route(
    "GET /tasks/{id}/files/{sha256}",
    {
      id: "getFile",
      summary: "A file of the request or of the result.",
      query: WHICH,
      forCustomers: true,
      gives: null,
      downloads: ["application/octet-stream"],
    },
    async (node, { params, query }) => {
      const { name, bytes } = await node.tasks.file(params.id, params.sha256, query);
      return new Download(name, "application/octet-stream", bytes);
    },
  ),
  route(
    "GET /tasks/{id}/receipt",
    { id: "getReceipt", summary: "The task's messages as they were signed.", query: WHICH, gives: jsonObject },
    (node, { params, query }) => node.tasks.receipt(params.id, query),
  ),
  route(
    "POST /tasks/{id}/cancel",
    {
      id: "cancelTask",
      summary: "Cancel a task that we delegated.",
      body: { reason: optionalText, round },
      forCustomers: true,
      gives: task.extend({ warnings: z.array(explanation) }),
    },
    (node, { params, body }) => node.tasks.cancel(params.id, body),
  ),
  route(
    "POST /tasks/{id}/redo",
    {
      id: "redoTask",
      summary: "Send back a result that waits for review.",
      body: { reason: text, deadline, round },
      gives: task,
    },
    (node, { params, body }) => node.tasks.redo(params.id, body.reason, body),
  ),
  route(
    "POST /tasks/{id}/answer",
    {
      id: "answerQuestion",
      summary: "Answer the provider's question.",
      body: {
        answer: text,
        round,
        question: z.int().min(1).optional().describe("Which of its `questions` this answers, from 1."),
      },
      gives: task,
      forCustomers: true,
    },
    (node, { params, body }) => node.tasks.answer(params.id, body.answer, body),
  ),
];

const asProvider: Route[] = [
  route(
    "POST /tasks/next",
    {
      id: "takeNextTask",
      summary: "Start the incoming task that has waited longest. Null if none waits.",
      gives: task.extend({ maxTokens: z.number() }).nullable(),
    },
    (node) => node.tasks.next(),
  ),
  route(
    "POST /tasks/{id}/complete",
    {
      id: "completeTask",
      summary: "Finish an incoming task, and bill it.",
      query: WHOSE,
      body: { result: json, tokens: count, files, round },
      gives: task,
    },
    (node, { params, query, body: { result, ...rest } }) =>
      node.tasks.complete(params.id, result, { ...query, ...rest }),
  ),
  route(
    "POST /tasks/{id}/fail",
    {
      id: "failTask",
      summary: "Give up on an incoming task.",
      query: WHOSE,
      body: { reason: text, retryable: optionalFlag, round },
      gives: task,
    },
    (node, { params, query, body }) => node.tasks.fail(params.id, body.reason, { ...query, ...body }),
  ),
  route(
    "POST /tasks/{id}/reject",
    {
      id: "rejectTask",
      summary: "Turn an incoming task down.",
      query: WHOSE,
      body: { reason: text, round },
      gives: task,
    },
    (node, { params, query, body }) => node.tasks.reject(params.id, body.reason, { ...query, ...body }),
  ),
  route(
    "POST /tasks/{id}/ask",
    {
      id: "askRequester",
      summary: "Ask an incoming task's requester something.",
      query: WHOSE,
      body: { question: text, round },
      gives: task,
    },
    (node, { params, query, body }) => node.tasks.ask(params.id, body.question, { ...query, ...body }),
  ),
];

const bills: Route[] = [
  route(
    "POST /bills/{id}/dispute",
    {
      id: "disputeBill",
      summary: "Object to the bill of a task that we delegated.",
      query: WHOSE,
      gives: task,
      body: { reason: text, field: optionalText, expected: optionalText },
    },
    (node, { params, query, body }) => node.bills.dispute(params.id, body.reason, { ...query, ...body }),
  ),
  route(
    "POST /bills/{id}/revise",
    {
      id: "reviseBill",
      summary: "Send another bill in place of a disputed one.",
      query: WHOSE,
      gives: task,
      body: { tokens: count, rate: amount.optional(), margin: z.number().optional(), amount: amount.optional() },
    },
    (node, { params, query, body }) => node.bills.revise(params.id, { ...query, ...body }),
  ),
  route(
    "POST /bills/{id}/withdraw",
    {
      id: "withdrawBill",
      summary: "Take a disputed bill back.",
      query: WHOSE,
      body: { reason: optionalText },
      gives: task,
    },
    (node, { params, query, body }) => node.bills.withdraw(params.id, { ...query, ...body }),
  ),
  route(
    "POST /bills/{id}/settle",
    {
      id: "settleBill",
      summary: "Pay an open bill, or book it as paid.",
      query: WHICH,
      body: { amount: amount.optional() },
      gives: task,
    },
    (node, { params, query, body }) => node.bills.settle(params.id, { ...query, ...body }),
  ),
];

const approvals: Route[] = [
  route(
    "GET /approvals",
    {
      id: "listApprovals",
      summary: "List what waits for the owner, or with `all` what was decided too.",
      query: { ...PAGING, all: switchedOn, task: optionalText, ...WHICH },
      gives: page(approval),
    },
    (node, { query }) => node.approvals.page(query),
  ),
  route("POST /approvals/{id}/approve", { id: "approve", summary: "Say yes.", gives: approval }, (node, { params }) =>
    node.approvals.approve(params.id),
  ),
  route("POST /approvals/{id}/deny", { id: "deny", summary: "Say no.", gives: approval }, (node, { params }) =>
    node.approvals.deny(params.id),
  ),
];

const messages: Route[] = [
  route(
    "GET /messages",
    {
      id: "listMessages",
      summary: "List messages, newest first.",
      query: { ...PAGING, task: optionalText, unreadable: switchedOn },
      gives: page(message),
    },
    (node, { query }) => node.messages.page(query),
  ),
  route(
    "POST /messages/import",
    {
      id: "importMessages",
      summary: "Take a mail, or the messages in a text, as if a channel had brought them.",
      file: "maxMessageBytes",
      isRepeatable: true,
      gives: imported.extend({ messages: z.array(imported) }),
    },
    (node, { bytes }) => node.messages.import(bytes),
  ),
  route(
    "POST /messages/export",
    {
      id: "exportMessages",
      summary: "Give out messages to carry by hand. They then count as sent.",
      body: { id: optionalText, peer: peerName },
      gives: z.array(
        message.pick({ id: true, type: true, taskId: true, peerId: true }).extend({ peerName: text, text }),
      ),
    },
    (node, { body }) => node.messages.export(body),
  ),
  route(
    "GET /messages/{id}",
    { id: "showMessage", summary: "A message, with its body.", gives: fullMessage },
    (node, { params }) => node.messages.show(params.id),
  ),
  route(
    "POST /messages/{id}/apply",
    { id: "applyMessage", summary: "Apply an unreadable mail, as mended.", body: { text }, gives: imported },
    (node, { params, body }) => node.messages.apply(params.id, body.text),
  ),
  route(
    "POST /messages/{id}/dismiss",
    { id: "dismissMessage", summary: "Drop an unreadable mail.", gives: message },
    (node, { params }) => node.messages.dismiss(params.id),
  ),
];

export const taskRoutes: Route[] = [...asRequester, ...asProvider, ...bills, ...approvals, ...messages];
