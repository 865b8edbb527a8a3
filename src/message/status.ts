// An HTTP status that is no success, as a problem with a remedy that fits it.

import { type Problem, problem } from "../base/error.js";
import { errorMessageIn } from "../base/net/error-body.js";
import type { HttpResponse } from "./transport.js";

function adviceOn({ server, status, location }: HttpResponse): Problem | undefined {
  if (status === 404 || status === 405) return problem("http_wrong_path");
  if (status === 429) return problem("http_too_often");
  if (status >= 400 || location === undefined || !URL.canParse(location, server)) return undefined;
  // Its query may hold a session's key.
  const { origin, pathname } = new URL(location, server);
  return problem("http_moved", { url: origin + pathname });
}

export function statusProblem(response: HttpResponse): Problem {
  const { server, status, text } = response;
  const advice = adviceOn(response);
  return { ...problem("http_status", { server, status, detail: errorMessageIn(text) }), ...(advice && { advice }) };
}
