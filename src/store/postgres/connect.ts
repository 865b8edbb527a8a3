// The first connection to a server: whether a node can work through this address, and under which role.

import { fail } from "../../base/error.js";
import { READER_SETTING, WHOLE_NODE } from "../connection.js";
import { SCHEMA, Server } from "./server.js";
import type { Session } from "./session.js";

/** An instance that freezes inside a transaction must soon lose its locks, which other writers may be waiting for. */
const SETTINGS = { search_path: SCHEMA, idle_in_transaction_session_timeout: "10s", lock_timeout: "30s", jit: "off" };

/** On a busy pooler, other clients' traffic lets up to one check in five pass by chance. */
const CHECKS = 8;
const UNPRIVILEGED_ROLE = "errandry_node";

async function backendOf({ query }: Session): Promise<unknown> {
  return (await query("select pg_backend_pid() as pid")).rows[0]?.pid;
}

/**
 * Settings, prepared statements and LISTEN belong to a server process, so each connection must keep its own. A pooler in
 * transaction mode takes the processes in turn, or lends the last one that it got back to whoever asks next.
 */
async function keepsItsBackend(server: Server, session: Session): Promise<boolean> {
  const own = await backendOf(session);
  return server.use(async (second) => {
    const other = await backendOf(second);
    for (let check = 0; check < CHECKS && own !== other; check++) {
      // Twice in a row, since two clients that alternate may each keep one of two processes that are taken in turn.
      const [asked, expected] = check % 2 === 0 ? [session, own] : [second, other];
      if ((await backendOf(asked)) !== expected || (await backendOf(asked)) !== expected) return false;
    }
    return own !== other;
  });
}

interface Login {
  me: string;
  isSuper: boolean;
  isExempt: boolean;
  /** Of our schema, if that is an unprivileged role. */
  owner: string | null;
}

/** A superuser is exempt from row-level security, so a node that is given one works under an unprivileged role. */
async function unprivilegedRole({ query }: Session): Promise<string | undefined> {
  const found = await query(
    `select me.rolname as me, me.rolsuper as "isSuper", me.rolsuper or me.rolbypassrls as "isExempt",
            (select rolname from pg_roles, pg_namespace
              where nspname = $1 and nspowner = pg_roles.oid and not (rolsuper or rolbypassrls)) as owner
       from pg_roles me where rolname = current_user`,
    [SCHEMA],
  );
  const { me, isSuper, isExempt, owner } = found.rows[0] as unknown as Login;
  if (!isExempt) return undefined;
  if (!isSuper) fail("database_role_exempt", { role: me });
  if (owner) return owner;
  // Several instances may start at once, and roles belong to the whole server.
  await query(`do $$ begin create role ${UNPRIVILEGED_ROLE} nologin;
               exception when duplicate_object or unique_violation then null; end $$`);
  await query(`do $$ begin perform pg_advisory_xact_lock(hashtext('${SCHEMA}'));
               execute format('grant create on database %I to ${UNPRIVILEGED_ROLE}', current_database()); end $$`);
  return UNPRIVILEGED_ROLE;
}

export async function connect(url: string): Promise<Server> {
  const bare = new Server(url);
  try {
    const role = await bare.use(async (session) =>
      (await keepsItsBackend(bare, session))
        ? unprivilegedRole(session)
        : fail("database_pooler_mode", { server: bare.name }),
    );
    return new Server(url, { ...SETTINGS, [READER_SETTING]: WHOLE_NODE, ...(role && { role }) });
  } finally {
    await bare.pool.end();
  }
}
