// A TCP proxy on loopback that makes each round trip longer, as a network does. It runs in a process of its own.

import { once } from "node:events";
import { connect, createServer } from "node:net";
import { offer } from "./support.mjs";

let held = { count: 0, ms: 0 };

/**
 * Replies bear the whole delay, since a timer is only good to a millisecond and two would double its error. Each chunk
 * has its own timer, so none waits for the one before it, and timers of one length fire in the order they were set.
 */
function join(client, server, delayMs) {
  client.pipe(server);
  server.on("data", (chunk) => {
    const since = performance.now();
    setTimeout(() => {
      client.write(chunk);
      held.count++;
      held.ms += performance.now() - since;
    }, delayMs);
  });
  server.on("close", () => setTimeout(() => client.end(), delayMs));
  for (const socket of [client, server]) socket.on("error", () => server.destroy());
}

offer({
  /** Gives the port that it listens on. */
  async listen(port, delayMs) {
    const proxy = createServer({ noDelay: true }, (client) =>
      join(client, connect({ host: "127.0.0.1", port, noDelay: true }), delayMs),
    ).listen(0, "127.0.0.1");
    await once(proxy, "listening");
    return proxy.address().port;
  },

  /** The mean since the last call. On a busy machine timers are late. */
  heldMs() {
    const { count, ms } = held;
    held = { count: 0, ms: 0 };
    return ms / count;
  },

  cpu: () => process.cpuUsage(),
});
