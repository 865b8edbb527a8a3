// Sends one message by HTTP POST, and says how sure we can be of what became of it.

import { Client, type Dispatcher } from "undici";
import { messageOf, NodeError, type Problem, problem } from "../../base/error.js";
import { isConfidential } from "../../base/names.js";
import { withoutSecrets } from "../../base/text.js";
import { SECOND_MS } from "../../base/time.js";
import type { Handoff } from "../../message/types.js";
import type { Patience } from "../channel.js";
import { connectionProblem } from "../network.js";
import { type Callee, connectorFor } from "./connect.js";
import { judgeStatus } from "./status.js";

export interface HttpRequest {
  url: string;
  /** Left out for a URL that is the owner's own choice. */
  callee?: Callee;
  /** Null makes it a GET. */
  text: string | null;
  headers: Record<string, string>;
  contentType?: string;
  /** They need TLS, and are cut out of the response, should the server repeat them. */
  secrets: string[];
  maxReplyBytes: number;
  signal: AbortSignal;
  patience: Patience;
}

async function readUpTo(body: Dispatcher.ResponseData["body"], maxBytes: number): Promise<string | null> {
  const chunks: Buffer[] = [];
  let sizeBytes = 0;
  for await (const chunk of body as AsyncIterable<Buffer>) {
    sizeBytes += chunk.length;
    if (sizeBytes > maxBytes) return null;
    chunks.push(chunk);
  }
  return new TextDecoder().decode(Buffer.concat(chunks));
}

export async function post(request: HttpRequest): Promise<Handoff> {
  const { url, text, headers, secrets, maxReplyBytes, signal, patience, contentType = "application/json" } = request;
  const { origin: server, pathname, search } = new URL(url);
  if (secrets.length > 0 && !isConfidential(url)) {
    return { outcome: "refused", problem: problem("credential_needs_tls", { server }) };
  }
  // A connection of its own shows whether a failure came before any byte left. A Client follows no redirect.
  const client = new Client(server, { connect: connectorFor(request.callee), headersTimeout: 0, bodyTimeout: 0 });
  let connected = false;
  client.on("connect", () => {
    connected = true;
  });
  let cutOff: Problem | null = null;
  const giveUp = (why: Problem): void => {
    cutOff ??= why;
    void client.destroy(new Error("no answer in time"));
  };
  const interrupt = (): void => giveUp(problem("send_interrupted"));
  let waitedMs = 0;
  const watch = setInterval(async () => {
    waitedMs += SECOND_MS;
    if (!(await patience(waitedMs).catch(() => false))) giveUp(problem("no_answer", { server }));
  }, SECOND_MS);
  signal.addEventListener("abort", interrupt);
  try {
    signal.throwIfAborted();
    const { statusCode: status, body } = await client.request({
      method: text === null ? "GET" : "POST",
      path: pathname + search,
      headers: { ...headers, ...(text !== null && { "content-type": contentType }) },
      body: text,
    });
    const answer = await readUpTo(body, maxReplyBytes).catch(() => undefined);
    if (answer === null) return judgeStatus({ server, status, text: null, isOversized: true });
    return judgeStatus({ server, status, text: answer === undefined ? null : withoutSecrets(answer, secrets) });
  } catch (error) {
    if (error instanceof NodeError) return { outcome: "later", problem: error.problem };
    if (!connected) return { outcome: "later", problem: connectionProblem(error, server) };
    return { outcome: "unknown", problem: cutOff ?? problem("connection_lost", { server, detail: messageOf(error) }) };
  } finally {
    clearInterval(watch);
    signal.removeEventListener("abort", interrupt);
    await client.destroy();
  }
}
