// Signs one delivery and posts it, as Standard Webhooks specifies. Of the answer, only the status and Retry-After are
// read, so no page of any server can reach the log.

import { Webhook as Signer } from "standardwebhooks";
import { abortAfter } from "../../base/async.js";
import { type Problem, problem } from "../../base/error.js";
import { SECOND_MS } from "../../base/time.js";
import type { World } from "../../base/world.js";
import type { Handoff } from "../../message/transport.js";
import type { WebhookCall } from "../../runtime/channel.js";
import { agentFor } from "../http/connect.js";
import { connectionProblem } from "../network.js";

const CALL_MS = 15 * SECOND_MS;

/** RFC 9110 §10.2.3: seconds, or a date. */
function retryAtMsIn(header: string | string[] | undefined, nowMs: number): number | undefined {
  const [given = ""] = [header ?? []].flat();
  return /^\d{1,10}$/.test(given.trim()) ? nowMs + Number(given) * SECOND_MS : Date.parse(given) || undefined;
}

function refusalOf(status: number): Problem {
  if (status === 410) return problem("webhook_gone");
  return problem(status >= 300 && status < 400 ? "webhook_redirects" : "webhook_refused", { status });
}

/**
 * The remedies of a failed connection are about peers. A customer is told the same of every such failure, or it could
 * learn which inner names exist.
 */
function unreached(cause: Problem, server: string): Problem {
  const isInner = cause.code === "url_not_public" || cause.code === "url_unchecked";
  const what = isInner ? problem("webhook_leads_inside", { server }) : cause;
  return { ...what, advice: problem("webhook_not_reached"), toCustomer: problem("webhook_unreachable") };
}

export async function postWebhook(call: WebhookCall, world: World, stop: AbortSignal): Promise<Handoff> {
  const { url, secret, messageId, body, isPublicOnly } = call;
  const { origin: server, pathname, search } = new URL(url);
  const seconds = Math.floor(world.nowMs() / SECOND_MS);
  const headers = {
    "content-type": "application/json",
    // Many firewalls turn away a request that has none.
    "user-agent": "Errandry",
    "webhook-id": messageId,
    "webhook-timestamp": String(seconds),
    "webhook-signature": new Signer(secret).sign(messageId, new Date(seconds * SECOND_MS), body),
  };
  const signal = abortAfter(stop, CALL_MS);
  const agent = agentFor(isPublicOnly ? { id: "", url: server, unvettedUrl: server } : undefined, signal);
  try {
    const reply = await agent.request({
      origin: server,
      path: pathname + search,
      method: "POST",
      headers,
      body,
      signal,
    });
    reply.body.on("error", () => {});
    const response = { server, status: reply.statusCode, text: null };
    if (response.status >= 200 && response.status < 300) return { outcome: "sent", transportId: null, response };
    const retryAtMs = retryAtMsIn(reply.headers["retry-after"], world.nowMs());
    return { outcome: "refused", problem: refusalOf(response.status), response, retryAtMs };
  } catch (error) {
    const cause = signal.aborted ? problem("no_answer", { server }) : connectionProblem(error, server);
    return { outcome: "unknown", problem: unreached(cause, server) };
  } finally {
    await agent.destroy();
  }
}
