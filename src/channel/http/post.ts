// Sends one message by HTTP POST, and says how sure we can be of what became of it.

import { Client, type Dispatcher } from "undici";
import { messageOf, problem } from "../../base/error.js";
import { isObject, tryParseJson } from "../../base/json.js";
import { isLoopback } from "../../base/names.js";
import { SECOND_MS } from "../../base/time.js";
import type { Handoff } from "../../message/types.js";
import { connectionProblem } from "../network.js";

const CONNECT_TIMEOUT_MS = 10 * SECOND_MS;
const TOTAL_TIMEOUT_MS = 30 * SECOND_MS;

/** The server says that it did not act on the request, and may later. */
const TRY_LATER = new Set([408, 425, 429, 503]);

export interface Post {
  url: string;
  text: string;
  credential: string | null;
  maxReplyBytes: number;
  signal: AbortSignal;
}

export type Posted = Exclude<Handoff, { outcome: "sent" }> | { outcome: "sent"; replyText: string };

async function readUpTo(body: Dispatcher.ResponseData["body"], maxBytes: number): Promise<string> {
  const chunks: Buffer[] = [];
  let sizeBytes = 0;
  for await (const chunk of body as AsyncIterable<Buffer>) {
    sizeBytes += chunk.length;
    if (sizeBytes > maxBytes) return "";
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}

function judgeStatus(status: number, replyText: string, server: string): Posted {
  if (status >= 200 && status < 300) return { outcome: "sent", replyText };
  if (status === 401 || status === 403)
    return { outcome: "refused", problem: problem("peer_does_not_know_us", { server }) };
  const reply = tryParseJson(replyText);
  const detail =
    isObject(reply) && isObject(reply.error) && typeof reply.error.message === "string" ? reply.error.message : "";
  const outcome = TRY_LATER.has(status) ? "later" : status >= 500 ? "unknown" : "refused";
  return { outcome, problem: problem("http_status", { server, status, detail }) };
}

export async function post({ url, text, credential, maxReplyBytes, signal }: Post): Promise<Posted> {
  const { origin, protocol, hostname, pathname, search } = new URL(url);
  if (credential && protocol !== "https:" && !isLoopback(hostname)) {
    return { outcome: "refused", problem: problem("credential_needs_tls", { server: origin }) };
  }
  // A connection of its own shows whether a failure came before any byte left. A Client follows no redirect.
  const client = new Client(origin, { connect: { timeout: CONNECT_TIMEOUT_MS } });
  let connected = false;
  client.on("connect", () => {
    connected = true;
  });
  const giveUp = (): void => void client.destroy(new Error("no answer in time"));
  const deadline = setTimeout(giveUp, TOTAL_TIMEOUT_MS);
  signal.addEventListener("abort", giveUp);
  try {
    signal.throwIfAborted();
    const { statusCode, body } = await client.request({
      method: "POST",
      path: pathname + search,
      headers: { "content-type": "application/json", ...(credential && { authorization: `Bearer ${credential}` }) },
      body: text,
    });
    return judgeStatus(statusCode, await readUpTo(body, maxReplyBytes).catch(() => ""), origin);
  } catch (error) {
    if (!connected) return { outcome: "later", problem: connectionProblem(error, origin) };
    return { outcome: "unknown", problem: problem("connection_lost", { server: origin, detail: messageOf(error) }) };
  } finally {
    clearTimeout(deadline);
    signal.removeEventListener("abort", giveUp);
    await client.destroy();
  }
}
