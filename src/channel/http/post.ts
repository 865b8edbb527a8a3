// Sends one message by HTTP POST, and says how sure we can be of what became of it.

import { readUpTo } from "../../base/async.js";
import { messageOf, NodeError, type Problem, problem, problemOf } from "../../base/error.js";
import { isConfidential } from "../../base/names.js";
import { errorMessageIn } from "../../base/net/error-body.js";
import { routeTo, watching } from "../../base/net/outbound.js";
import { SECOND_MS } from "../../base/time.js";
import { statusProblem } from "../../message/status.js";
import type { Handoff, HttpResponse } from "../../message/transport.js";
import type { KeepWaiting } from "../../runtime/channel.js";
import { connectionProblem } from "../network.js";
import { agentFor, type Callee } from "./connect.js";
import { replyText } from "./reply-text.js";

const OF_PROXIES = new Set([403, 502, 503, 504]);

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
  /** The body of a success comes as `bytes`. */
  asBytes?: boolean;
  signal: AbortSignal;
  keepWaiting: KeepWaiting;
}

/** Most proxies put no mark on an error of their own, so the owner is told that it may be one. */
function judged(response: HttpResponse): Handoff {
  const [handoff, { forwarder }] = [judgeStatus(response), routeTo(new URL(response.server))];
  if (handoff.outcome === "sent" || !forwarder || !OF_PROXIES.has(response.status)) return handoff;
  const advice = problem("proxy_may_have_answered", { proxy: forwarder.name });
  return { ...handoff, problem: { ...handoff.problem, advice } };
}

/** A proxy that hangs up or keeps silent looks just like a server that does. */
function withProxyNamed(failure: Problem, url: string): Problem {
  if (failure.code === "send_interrupted" || failure.code === "certificate_untrusted") return failure;
  try {
    const { proxy } = routeTo(new URL(url));
    return proxy ? { ...failure, advice: problem("proxy_in_the_way", { proxy: proxy.name }) } : failure;
  } catch (error) {
    return problemOf(error);
  }
}

export async function post(request: HttpRequest): Promise<Handoff> {
  const { url, text, headers, secrets, maxReplyBytes, signal, keepWaiting, contentType = "application/json" } = request;
  const { origin: server, pathname, search } = new URL(url);
  if (secrets.length > 0 && !isConfidential(url)) {
    return { outcome: "refused", problem: problem("credential_needs_tls", { server }) };
  }
  const [ended, progress] = [new AbortController(), { hasLeft: false }];
  // A kept connection might die under the request, and leave it in doubt. So each has its own.
  const agent = agentFor(request.callee, ended.signal);
  let cutOff: Problem | null = null;
  const giveUp = (why: Problem): void => {
    cutOff ??= why;
    void agent.destroy(new Error("no answer in time"));
  };
  const interrupt = (): void => giveUp(problem("send_interrupted"));
  let waitedMs = 0;
  const watch = setInterval(async () => {
    waitedMs += SECOND_MS;
    if (!(await keepWaiting(waitedMs).catch(() => false))) giveUp(problem("no_answer", { server }));
  }, SECOND_MS);
  signal.addEventListener("abort", interrupt);
  try {
    signal.throwIfAborted();
    const reply = await watching(progress, agent).request({
      origin: server,
      method: text === null ? "GET" : "POST",
      path: pathname + search,
      headers: { ...headers, ...(text !== null && { "content-type": contentType }) },
      body: text,
    });
    const [status, header] = [reply.statusCode, (name: string) => [reply.headers[name]].flat()[0]];
    const head = { server, status, location: header("location"), contentType: header("content-type"), text: null };
    const bytes = await readUpTo(reply.body, maxReplyBytes).catch(() => undefined);
    if (!bytes) return judged({ ...head, ...(bytes === null && { isOversized: true }) });
    if (request.asBytes && status < 300) return judged({ ...head, bytes });
    return judged({ ...head, text: await replyText(bytes, head, secrets) });
  } catch (error) {
    if (error instanceof NodeError) return { outcome: "later", problem: error.problem };
    if (!progress.hasLeft) return { outcome: "later", problem: withProxyNamed(connectionProblem(error, server), url) };
    const loss = cutOff ?? problem("connection_lost", { server, detail: messageOf(error) });
    return { outcome: "unknown", problem: withProxyNamed(loss, url) };
  } finally {
    clearInterval(watch);
    signal.removeEventListener("abort", interrupt);
    ended.abort();
    await agent.destroy();
  }
}

/** The server says that it did not act on the request, and may later. */
const TRY_LATER = new Set([408, 425, 429, 503]);

function judgeStatus(response: HttpResponse): Handoff {
  const { server, status, text } = response;
  if (status >= 200 && status < 300) return { outcome: "sent", transportId: null, response };
  if (status === 401 || status === 403) {
    const unknown = problem("peer_does_not_know_us", { server, detail: errorMessageIn(text) });
    return { outcome: "refused", problem: unknown, response };
  }
  const outcome = TRY_LATER.has(status) ? "later" : status >= 500 ? "unknown" : "refused";
  return { outcome, problem: statusProblem(response), response };
}
