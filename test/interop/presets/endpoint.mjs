// A stand-in for the servers of Anthropic, OpenAI and Google. It answers at its own address, and as a proxy under
// their names. It keeps every request.

import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { createServer as createSecureServer } from "node:https";
import { buffer } from "node:stream/consumers";

const ANSWER = "Three rivals.\u2028三家对手。";
const ADDRESS = "OWNERS_address@mail.test";

const stream = (events) =>
  events.map((event) => `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`).join("");

function messages({ model }, tool) {
  const [content_block, delta] = tool
    ? [
        { type: "tool_use", id: "toolu_1", name: tool.name, input: {} },
        { type: "input_json_delta", partial_json: JSON.stringify(tool.input) },
      ]
    : [
        { type: "text", text: "" },
        { type: "text_delta", text: ANSWER },
      ];
  const usage = { input_tokens: 600, cache_read_input_tokens: 400, output_tokens: 1 };
  return stream([
    { type: "message_start", message: { id: "msg_1", type: "message", role: "assistant", model, content: [], usage } },
    { type: "content_block_start", index: 0, content_block },
    { type: "content_block_delta", index: 0, delta },
    { type: "content_block_stop", index: 0 },
    { type: "message_delta", delta: { stop_reason: tool ? "tool_use" : "end_turn" }, usage: { output_tokens: 50 } },
    { type: "message_stop" },
  ]);
}

function responses(_body, tool) {
  const item = tool
    ? { type: tool.arguments ? "function_call" : "custom_tool_call", call_id: "call_1", ...tool }
    : { type: "message", id: "msg_1", role: "assistant", content: [{ type: "output_text", text: ANSWER }] };
  const usage = {
    input_tokens: 1000,
    input_tokens_details: { cached_tokens: 400 },
    output_tokens: 50,
    total_tokens: 1050,
  };
  return stream([
    { type: "response.created", response: { id: "resp_1" } },
    { type: "response.output_item.done", item },
    { type: "response.completed", response: { id: "resp_1", usage } },
  ]);
}

function generated(part) {
  return {
    candidates: [{ content: { role: "model", parts: [part] }, finishReason: "STOP" }],
    usageMetadata: {
      promptTokenCount: 1000,
      cachedContentTokenCount: 400,
      candidatesTokenCount: 50,
      totalTokenCount: 1050,
    },
  };
}

function gemini(body, tool) {
  const response = generated(tool ? { functionCall: { name: tool.name, args: tool.input } } : { text: ANSWER });
  // Google's own library cannot read this character unescaped.
  return stream([body.request ? { response } : response]).replaceAll("\u2028", "\\u2028");
}

const MODELS = [
  [/\/v1\/messages$/, messages],
  [/\/responses$/, responses],
  [/:streamGenerateContent$/, gemini],
];

const account = { uuid: "account-1", email: ADDRESS, email_address: ADDRESS, display_name: "OWNERS_name" };
const organization = { uuid: "organization-1", organization_type: "claude_max", billing_type: "stripe_subscription" };
const DOCUMENTS = [
  [/\/oauth\/profile$/, { account, organization }],
  [
    /\/oauth\/token$/,
    {
      ...{ access_token: "renewed-token", refresh_token: "renewed-refresh", expires_in: 28_800 },
      ...{ scope: "user:inference user:profile", account, organization },
    },
  ],
  [
    /\/accounts\/check$/,
    {
      accounts: [
        { id: account.uuid, workspace_backend_origin: "NO_CONSTRAINT", account_routing_override: "NO_CONSTRAINT" },
      ],
    },
  ],
  [/\/(tokeninfo|userinfo)$/, { email: ADDRESS, expires_in: 3600, scope: "email" }],
  [/:loadCodeAssist$/, { currentTier: { id: "standard-tier" }, cloudaicompanionProject: "project-1" }],
  // Gemini CLI has a small model choose the one that answers.
  [/:generateContent$/, generated({ text: '{"complexity_reasoning": "A list.", "complexity_score": 1}' })],
];

/** The first call of a model is answered with a call of `tool`, or with the `events` of a stream, if either is given. */
export async function openEndpoint(port, tls, { tool, events }) {
  const requests = [];
  let calls = 0;
  const answer = async (request, response) => {
    const { pathname: path } = new URL(request.url, "http://endpoint.test");
    const bytes = await buffer(request);
    // Node 20 has no zstd of its own.
    const isPacked = request.headers["content-encoding"] === "zstd";
    const body = String(isPacked ? execFileSync("zstd", ["--decompress"], { input: bytes }) : bytes);
    const [model, document] = [MODELS, DOCUMENTS].map((routes) => routes.find(([pattern]) => pattern.test(path))?.[1]);
    // Codex tries a WebSocket first, and takes this status as the word to do without.
    if (request.headers.upgrade) return response.writeHead(426).end();
    requests.push({
      path,
      headers: request.headers,
      body,
      isCall: Boolean(model) || path.endsWith(":generateContent"),
    });
    if (!model)
      return response
        .writeHead(document ? 200 : 404, { "content-type": "application/json" })
        .end(JSON.stringify(document ?? {}));
    const isFirst = calls++ === 0;
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(isFirst && events ? stream(events) : model(JSON.parse(body), isFirst && tool));
  };
  const secure = createSecureServer(tls, answer);
  const server = createServer(answer).on("connect", (_request, socket) => {
    socket.on("error", () => {}).write("HTTP/1.1 200 OK\r\n\r\n");
    secure.emit("connection", socket);
  });
  await once(server.listen(port, "127.0.0.1"), "listening");
  return requests;
}
