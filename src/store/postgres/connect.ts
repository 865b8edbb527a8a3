// The first look at a server: whether a node can work through this address, and under which role.

import { fail } from "../../base/error.js";
import { SCHEMA, Server, type Session } from "./connection.js";
import { lesserRole } from "./role.js";

/** Every writer waits for one lock, so an instance that freezes inside a transaction must lose it soon. */
const SETTINGS = { search_path: SCHEMA, idle_in_transaction_session_timeout: "10s", lock_timeout: "30s", jit: "off" };

/** On a busy pooler, other clients' traffic lets up to one look in five pass by chance. */
const LOOKS = 8;

async function backendOf({ query }: Session): Promise<number> {
  return (await query("select pg_backend_pid() as pid")).rows[0].pid;
}

/**
 * Settings, prepared statements and LISTEN belong to a server process, so each connection must keep its own. A pooler in
 * transaction mode takes the processes in turn, or lends the last one that it got back to whoever asks next.
 */
async function keepsItsBackend(server: Server, session: Session): Promise<boolean> {
  const own = await backendOf(session);
  return server.use(async (second) => {
    const other = await backendOf(second);
    for (let look = 0; look < LOOKS && own !== other; look++) {
      // Twice in a row, since two clients that alternate may each keep one of two processes that are taken in turn.
      const [asked, expected] = look % 2 === 0 ? [session, own] : [second, other];
      if ((await backendOf(asked)) !== expected || (await backendOf(asked)) !== expected) return false;
    }
    return own !== other;
  });
}

export async function connect(url: string): Promise<Server> {
  const bare = new Server(url);
  try {
    const role = await bare.use(async (session) =>
      (await keepsItsBackend(bare, session))
        ? lesserRole(session)
        : fail("database_pooler_mode", { server: bare.name }),
    );
    return new Server(url, { ...SETTINGS, ...(role && { role }) });
  } finally {
    await bare.pool.end();
  }
}
