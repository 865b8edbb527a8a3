// The way to a mail server: through a proxy, or directly.

import type { Socket } from "node:net";
import { NodeError, type Problem, problem, problemOf } from "../../base/error.js";
import { isThisMachine } from "../../base/net/address.js";
import { dial, ProxyError } from "../../base/net/dial.js";
import { type ProxyServer, parseProxy, proxyFor } from "../../base/net/proxy.js";
import { connectionProblem } from "../network.js";
import { type Login, nameOf } from "./server.js";

/** Gives a proxy, or null for none. It fails if a variable names one that cannot be used. */
type Route = () => ProxyServer | null;

/** The server has judged no login, so another way to it may do better. */
export function isConnectionProblem({ code }: Problem): boolean {
  return code.startsWith("proxy_") || ["server_unreachable", "certificate_untrusted", "tls_mode_wrong"].includes(code);
}

/**
 * The variables are mostly set with the web in mind, and many proxies close the mail ports. So only a proxy that the
 * owner named for the mailbox is the only way. A mailbox that came with no choice is known to work directly.
 */
export function routesTo({ server, proxy }: Pick<Login, "server" | "proxy">): Route[] {
  const [direct, byVariables]: [Route, Route] = [() => null, () => proxyFor(server, "mail")];
  if (proxy === "none" || isThisMachine(server.host)) return [direct];
  if (proxy === undefined) return [direct, byVariables];
  return proxy === "auto" ? [byVariables, direct] : [() => parseProxy(proxy, "--proxy")];
}

/** Some proxies agree to every tunnel at once, and then drop it. So whatever follows may be their doing. */
function failureOf(error: unknown, login: Login, proxy: ProxyServer | null): Problem {
  const failure = connectionProblem(error, nameOf(login.server));
  const mayBeProxy = error instanceof ProxyError || ["server_unreachable", "tls_mode_wrong"].includes(failure.code);
  if (!proxy || !mayBeProxy || /^proxy_(login_refused|without_tls)$/.test(failure.code)) return failure;
  return { ...failure, advice: problem("mail_proxy_in_the_way", { proxy: proxy.name }) };
}

/** Runs `logIn` on the first route that leads to the server. `open` makes a connection on that route. */
export async function byAnyRoute<T>(
  login: Login,
  signal: AbortSignal | undefined,
  logIn: (open: () => Promise<Socket>) => Promise<T>,
): Promise<T> {
  const { host, port } = login.server;
  // It needs no TLS, so whatever else answered to that name would get the password unencrypted.
  const to = { host: /^localhost$/i.test(host) ? "127.0.0.1" : host, port };
  const failures = new Map<ProxyServer | null | undefined, Problem>();
  for (const route of routesTo(login)) {
    let proxy: ProxyServer | null | undefined;
    try {
      const chosen = route();
      proxy = chosen;
      if (failures.has(chosen)) continue;
      const session = await logIn(() => dial(to, chosen, { signal }));
      for (const failure of failures.values()) login.onDetour?.(failure);
      return session;
    } catch (error) {
      if (error instanceof NodeError && !isConnectionProblem(problemOf(error))) throw error;
      failures.set(proxy, failureOf(error, login, proxy ?? null));
    }
  }
  // A fault of TLS on a direct connection is the server's own. Any other is no news to someone who needs a proxy.
  const direct = failures.get(null);
  const [byProxy] = [...failures.values()].filter((each) => each !== direct);
  throw new NodeError((direct?.code === "server_unreachable" ? (byProxy ?? direct) : (direct ?? byProxy)) as Problem);
}
