// Redirects are followed within one origin. To any other, they would carry a key or a task to a stranger.

import { problem } from "../../../base/error.js";
import { isHttpUrl } from "../../../base/names.js";
import type { Handoff, HttpResponse } from "../../../message/transport.js";

export const MAX_REDIRECTS = 5;

type Head = Pick<HttpResponse, "status" | "location">;

function targetOf(url: string, { status, location }: Head): URL | null {
  if (![301, 302, 303, 307, 308].includes(status) || !location || !URL.canParse(location, url)) return null;
  const [from, target] = [new URL(url), new URL(location, url)];
  if (!isHttpUrl(target.href)) return null;
  // Behind a proxy that ends TLS, a server believes that it is called in the clear.
  if (from.protocol === "https:" && target.host === from.host) target.protocol = "https:";
  return target;
}

function mendsSlash(from: URL, to: URL): boolean {
  const segmentsOf = ({ pathname }: URL): string => pathname.split("/").filter(Boolean).join("/");
  return to.pathname !== from.pathname && segmentsOf(to) === segmentsOf(from) && ["", from.search].includes(to.search);
}

/** Where to make the same request again, or null. */
export function nextUrl(url: string, isGet: boolean, head: Head): string | null {
  const [from, to] = [new URL(url), targetOf(url, head)];
  if (to?.origin !== from.origin) return null;
  // After a POST, a 303 points at the outcome of work that is done. So may a 302, unless it only mends a slash.
  const mayBeDone = !isGet && (head.status === 303 || (head.status === 302 && !mendsSlash(from, to)));
  return mayBeDone ? null : to.href;
}

/** Gives the last exchange, and the URL that it was made with. */
export async function following(
  first: string,
  isGet: boolean,
  ask: (url: string) => Promise<Handoff>,
): Promise<{ url: string; handoff: Handoff }> {
  for (let [url, count] = [first, 0]; ; count++) {
    const handoff = await ask(url);
    const { response } = handoff;
    const target = response && targetOf(url, response);
    if (!target) return { url, handoff };
    const next = count < MAX_REDIRECTS && nextUrl(url, isGet, response);
    if (!next) {
      // The query may have a key in it.
      const why = problem("a2a_redirected", { server: response.server, target: target.origin + target.pathname });
      const mayBeDone = !isGet && target.origin === response.server && count < MAX_REDIRECTS;
      return { url, handoff: { outcome: mayBeDone ? "unknown" : "refused", problem: why, response } };
    }
    url = next;
  }
}
