// What an HTTP status says of the request that it answers.

import { complaintIn } from "../../base/complaint.js";
import { problem } from "../../base/error.js";
import { statusProblem } from "../../message/status.js";
import type { Handoff, HttpResponse } from "../../message/transport.js";

/** The server says that it did not act on the request, and may later. */
const TRY_LATER = new Set([408, 425, 429, 503]);

export function judgeStatus(response: HttpResponse): Handoff {
  const { server, status, text } = response;
  if (status >= 200 && status < 300) return { outcome: "sent", transportId: null, response };
  if (status === 401 || status === 403) {
    const unknown = problem("peer_does_not_know_us", { server, detail: complaintIn(text) });
    return { outcome: "refused", problem: unknown, response };
  }
  const outcome = TRY_LATER.has(status) ? "later" : status >= 500 ? "unknown" : "refused";
  return { outcome, problem: statusProblem(response), response };
}
