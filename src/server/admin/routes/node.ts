// The node itself. Whatever names a program or a path of its machine is left to the command line.

import { z } from "zod";
import { sliceOf } from "../../../api/paging.js";
import type { ConfigKey } from "../../../api/setup/config.js";
import { fail } from "../../../base/error.js";
import { capability, explanation, notices, page, runner, status, token } from "../../../view/shapes.js";
import { ALL, document, json, jsonObject, optionalFlag, optionalText, PAGING, text } from "../fields.js";
import { type Route, route } from "../route.js";

const settings = z.looseObject({}) as z.ZodType<object>;

const setUp: Route[] = [
  route("GET /status", { id: "showStatus", summary: "How the node is doing.", gives: status }, (node) => node.status()),
  route(
    "POST /doctor",
    {
      id: "doctor",
      summary: "Try the mailbox link by link, and the runner.",
      isRepeatable: true,
      body: { timeoutSeconds: z.int().min(1).max(600).optional(), tryRunner: optionalFlag },
      gives: z.object({
        ok: z.boolean(),
        checks: z.array(
          z.object({
            name: text,
            status: text,
            detail: text.nullable(),
            durationMs: z.number().nullable(),
            problem: explanation.nullable(),
          }),
        ),
      }),
    },
    (node, { body, signal }) => node.doctor({ ...body, signal }),
  ),
  route("GET /config", { id: "showConfig", summary: "All settings.", gives: settings }, (node) => node.config.all()),
  route(
    "PUT /config/{key}",
    { id: "setConfig", summary: "Change a setting. Gives them all.", body: { value: json }, gives: settings },
    ({ config }, { params, body }) => config.set(params.key as ConfigKey, body.value).then(() => config.all()),
  ),
  route(
    "PUT /mail",
    {
      id: "setMail",
      summary: "Check and save the mailbox.",
      gives: z.object({ address: text }),
      body: {
        address: text,
        password: text,
        provider: optionalText,
        smtp: optionalText,
        imap: optionalText,
        ca: optionalText.describe("PEM text."),
        proxy: optionalText.describe("A proxy's URL, or `none`. By default the environment's is tried first."),
      },
    },
    (node, { body }) => node.setMail(body),
  ),
  route(
    "PUT /runner",
    {
      id: "setRunner",
      summary: "Have a model or the owner do incoming tasks.",
      gives: runner,
      body: {
        kind: z.enum(["manual", "model"]),
        capability: optionalText,
        maxOutputTokens: z.int().optional(),
        baseUrl: optionalText,
        model: optionalText,
        apiKey: optionalText,
        instructions: optionalText.describe("The owner's own words to the model, for every task."),
        pictures: z.boolean().optional().describe("False sends the model none."),
        allowHttp: optionalText,
        sandbox: z.boolean().optional(),
      },
    },
    (node, { body: { kind, capability, baseUrl, model = "", ...rest } }) =>
      node.setRunner(
        kind === "manual"
          ? { kind, capability, sandbox: rest.sandbox }
          : { kind, capability, baseUrl: baseUrl ?? fail("value_missing", { name: "baseUrl" }), model, ...rest },
      ),
  ),
  route(
    "DELETE /runner/{capability}",
    { id: "removeRunner", summary: "Leave a capability to the runner of all the others.", gives: z.array(runner) },
    (node, { params }) => node.removeRunner(params.capability),
  ),
  route("GET /notices", { id: "showNotices", summary: "Where the owner is told.", gives: notices }, (node) =>
    node.notices.show(),
  ),
  route(
    "PATCH /notices",
    {
      id: "setNotices",
      summary: "Change that. An empty value switches a way off.",
      gives: notices.extend({ secret: optionalText }),
      body: { email: optionalText, webhook: optionalText, secret: optionalText },
    },
    (node, { body }) => node.notices.set(body),
  ),
  route(
    "POST /notices/test",
    { id: "testNotices", summary: "Send a notice each way.", gives: notices, isRepeatable: true },
    (node) => node.notices.test(),
  ),
];

const identity: Route[] = [
  route(
    "GET /card",
    { id: "showCard", summary: "The card to share.", query: { dialect: optionalText }, gives: jsonObject },
    (node, { query }) => node.card(query),
  ),
  route(
    "POST /card/rotate",
    { id: "rotateKeys", summary: "Make new keys.", gives: z.object({ fingerprint: text }) },
    (node) => node.rotateKeys(),
  ),
  route(
    "GET /capabilities",
    { id: "listCapabilities", summary: "List what the node offers to hosts.", query: PAGING, gives: page(capability) },
    async (node, { query }) => sliceOf(await node.capabilities.list(), query, (each) => each.capability_id),
  ),
  route(
    "POST /capabilities",
    {
      id: "addCapabilities",
      summary: "Declare one capability or several.",
      body: { source: z.union([document, z.array(jsonObject)]) },
      gives: z.array(capability),
    },
    (node, { body }) => node.capabilities.add(body.source),
  ),
  route(
    "DELETE /capabilities/{id}",
    { id: "removeCapability", summary: "Withdraw one.", gives: z.array(capability) },
    (node, { params }) => node.capabilities.remove(params.id),
  ),
];

const tokens: Route[] = [
  route(
    "GET /tokens",
    {
      id: "listTokens",
      summary: "List tokens and signed-in browsers, oldest first.",
      query: PAGING,
      gives: page(token),
    },
    async (node, { query }) => sliceOf(await node.tokens.list(ALL), query, ({ createdAt, id }) => createdAt + id),
  ),
  route(
    "POST /tokens",
    {
      id: "issueToken",
      summary: "Issue a token. It cannot be shown again.",
      gives: token.extend({ token: text }),
      status: 201,
      body: { name: optionalText, readOnly: optionalFlag, customer: optionalText },
    },
    (node, { body }) => node.tokens.issue(body),
  ),
  route(
    "DELETE /tokens/{id}",
    { id: "revokeToken", summary: "Revoke a token, or sign a browser out.", gives: token },
    (node, { params }) => node.tokens.revoke(params.id),
  ),
];

export const nodeRoutes: Route[] = [...setUp, ...identity, ...tokens];
