// HTTP with no socket: a node's real client at one end, and its real routes at the other.

import { EventEmitter } from "node:events";
import { Readable } from "node:stream";
import { Agent } from "undici";

/** An answer comes whole, so there is nothing to pause or to cut off. */
const CONTROLLER = { abort() {}, pause() {}, resume() {} };

/** Hands every request of this process to `network`. Gives the function that undoes that. */
export function carryCalls(network) {
  const { dispatch } = Agent.prototype;
  const carry = async ({ origin, method, path, headers, body }, handler) => {
    const request = { method, path, headers, text: body ?? "" };
    const answer = await network.guarded(() => network.call(String(origin), request));
    if (answer === "unreachable") throw new Error("connect ECONNREFUSED");
    handler.onRequestStart(CONTROLLER, {});
    if (answer === "lost") throw new Error("read ECONNRESET");
    handler.onResponseStart(CONTROLLER, answer.status, answer.headers, "");
    handler.onResponseData(CONTROLLER, Buffer.from(answer.text));
    handler.onResponseEnd(CONTROLLER, {});
  };
  Agent.prototype.dispatch = (options, handler) => {
    carry(options, handler).catch((error) => handler.onResponseError(CONTROLLER, error));
    return true;
  };
  return () => {
    Agent.prototype.dispatch = dispatch;
  };
}

/** Gives a request to a node's app, with as much of Node's own request and response as that uses. */
export async function serve(app, { method = "GET", path, headers, text = "" }) {
  const incoming = Object.assign(Readable.from([Buffer.from(text)]), { socket: { remoteAddress: "127.0.0.1" } });
  const written = { headers: {} };
  const outgoing = Object.assign(new EventEmitter(), {
    setHeader: (name, value) => Object.assign(written.headers, { [name.toLowerCase()]: value }),
    end: (body) => Object.assign(written, { status: outgoing.statusCode, text: body ?? "" }),
  });
  const request = new Request(`http://127.0.0.1${path}`, { method, headers: { host: "127.0.0.1", ...headers } });
  const response = await app.fetch(request, { incoming, outgoing });
  outgoing.emit("close");
  if (written.status) return written;
  return { status: response.status, headers: Object.fromEntries(response.headers), text: await response.text() };
}
