// A chat endpoint that plays what a test writes down.

import { httpServer } from "./scratch.js";

export const RIVALS = "Northwind, Contoso and Fabrikam";
export const USAGE = { prompt_tokens: 90, completion_tokens: 40, total_tokens: 130 };

/** One white pixel. */
export const PNG = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGP4DwABAQEAsTj2FAAAAABJRU5ErkJggg==",
  "base64",
);

export function completionOf(message, finish_reason = "stop", usage = USAGE) {
  const fields = typeof message === "string" ? { content: message } : message;
  return { choices: [{ index: 0, message: { role: "assistant", ...fields }, finish_reason }], usage };
}

export const delta = (content, finish_reason = null) => ({
  choices: [{ index: 0, delta: { content }, finish_reason }],
});
export const events = (...all) =>
  all.map((event) => `data: ${typeof event === "string" ? event : JSON.stringify(event)}\n\n`).join("");

/** The content comes three characters at a time, so that every mark in it is split. */
function streamOf({ choices: [{ message, finish_reason }], usage, ...head }, withUsage) {
  const { content, ...rest } = message;
  const pieces = typeof content === "string" ? (content.match(/.{1,3}/gsu) ?? []) : [content];
  const chunks = [
    { choices: [{ index: 0, delta: rest }] },
    ...pieces.map((piece) => delta(piece)),
    { choices: [{ index: 0, delta: {}, finish_reason }] },
    ...(withUsage ? [{ choices: [], usage }] : []),
  ];
  return events(...chunks.map((chunk) => ({ ...head, object: "chat.completion.chunk", ...chunk })), "[DONE]");
}

/**
 * `replies` are given in turn, and the last one from then on. A reply is a completion, which goes as JSON or as a stream,
 * whichever is asked for; or a `body` to send as it is, with any `status` and `headers`, and `breaks` to lose the
 * connection after it; or a function from the request's body to either.
 */
export async function chatServer(...replies) {
  const server = await httpServer(({ body: asked }, response) => {
    const next = replies[Math.min(server.requests.length, replies.length) - 1];
    const reply = typeof next === "function" ? next(asked) : next;
    if (reply.choices && asked.stream)
      return response
        .setHeader("content-type", "text/event-stream")
        .end(streamOf(reply, asked.stream_options?.include_usage));
    const { status = 200, headers, body = reply, breaks } = reply;
    const text = typeof body === "string" ? body : JSON.stringify(body);
    response.writeHead(status, headers);
    if (breaks) response.write(text, () => response.destroy());
    else response.end(text);
  });
  return { baseUrl: `${server.url}/v1`, requests: server.requests };
}
