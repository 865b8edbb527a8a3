import { Agent } from "node:http";
import { Agent as SecureAgent } from "node:https";
import { isIP } from "node:net";
import { connect } from "node:tls";
import { dial } from "../../base/net/dial.js";
import { proxyFor } from "../../base/net/proxy.js";

/** For the WebSockets of a platform whose API is at `url`. They go through the proxy that the environment names. */
export function socketAgent(url: string): Agent {
  const isSecure = url.startsWith("https:");
  const agent = isSecure ? new SecureAgent() : new Agent();
  agent.createConnection = ({ host, port }, done) => {
    const to = { host: String(host), port: Number(port) };
    const open = async () => {
      const socket = await dial(to, proxyFor(to, isSecure ? "https" : "http"));
      return isSecure
        ? connect({ socket, host: to.host, ...(!isIP(to.host) && { servername: to.host }) })
        : socket.resume();
    };
    open().then(
      (socket) => done?.(null, socket),
      (error: Error) => done?.(error, null as never),
    );
    return undefined;
  };
  return agent;
}
