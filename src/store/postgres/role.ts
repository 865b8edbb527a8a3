// A superuser is exempt from row-level security, so a node that is given one works under a lesser role.

import pg from "pg";
import { fail } from "../../base/error.js";
import { SCHEMA, type Session } from "./connection.js";

const LESSER_ROLE = "errandry_node";

export async function lesserRole({ query }: Session): Promise<string | undefined> {
  const facts = await query(
    `select me.rolname as me, me.rolsuper as "isSuper", me.rolsuper or me.rolbypassrls as "isExempt", current_database() as database,
            (select rolname from pg_roles, pg_namespace
              where nspname = $1 and nspowner = pg_roles.oid and not (rolsuper or rolbypassrls)) as owner
       from pg_roles me where rolname = current_user`,
    [SCHEMA],
  );
  const { me, isSuper, isExempt, database, owner } = facts.rows[0];
  if (!isExempt) return undefined;
  if (!isSuper) fail("database_role_exempt", { role: me });
  if (owner) return owner;
  // Several instances may start at once, and roles belong to the whole server.
  await query(`do $$ begin create role ${LESSER_ROLE} nologin;
               exception when duplicate_object or unique_violation then null; end $$`);
  await query(`select pg_advisory_xact_lock(hashtext('${SCHEMA}'));
               grant create on database ${pg.escapeIdentifier(database)} to ${LESSER_ROLE}`);
  return LESSER_ROLE;
}
