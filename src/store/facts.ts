import type { SelectQueryBuilder } from "kysely";
import { atCommit, lock } from "./concurrent.js";
import { cached, connectionOf, remember } from "./connection.js";
import { prepared } from "./prepared.js";
import type { Db, Tables } from "./schema.js";

/** One entry of the node's key-value table, `facts`, such as its settings or its mailbox cursor. Reads are cached. */
export interface Fact<T> {
  read(db: Db): Promise<T | null>;
  write(tx: Db, value: T): Promise<void>;
}

const select = prepared((db, { name }: { name: string }) =>
  db.selectFrom("facts").select("value").where("name", "=", name),
);

const upsert = prepared((tx, { name, value }: Tables["facts"]) =>
  tx
    .insertInto("facts")
    .values({ name, value })
    .onConflict((conflict) => conflict.column("name").doUpdateSet({ value })),
);

/** Writing one takes an exclusive transaction. */
export function fact<T>(name: string): Fact<T> {
  const key = `fact ${name}`;
  return {
    read: (db) => cached<T>(db, key, async () => (await select(db, { name }))[0]?.value),
    async write(tx, content) {
      const value = JSON.stringify(content);
      await upsert(tx, { name, value });
      remember(connectionOf(tx).cache, key, value);
    },
  };
}

const writes = atCommit<Tables["facts"]>(async (tx, rows) => {
  for (const row of rows) await upsert(tx, row);
});

/**
 * One that changes with tasks, such as a counter. A concurrent transaction locks it as it reads it, and may write it.
 * `peek` reads it without the lock.
 */
export function lockedFact<T>(name: string): Fact<T> & { peek: Fact<T>["read"] } {
  const key = `fact ${name}`;
  return {
    async read(db) {
      const { cache } = connectionOf(db);
      if (cache.has(key)) return cache.get(key) as T | null;
      const [, [row]] = await Promise.all([lock(db, key), select(db, { name })]);
      return remember<T>(cache, key, row?.value);
    },
    peek: async (db) => JSON.parse((await select(db, { name }))[0]?.value ?? "null"),
    async write(tx, content) {
      const value = JSON.stringify(content);
      await lock(tx, key);
      await writes.add(tx, { name, value });
      remember(connectionOf(tx).cache, key, value);
    },
  };
}

/** The rows of the facts whose names start with `prefix`. */
export function namedUnder(db: Db, prefix: string): SelectQueryBuilder<Tables, "facts", Tables["facts"]> {
  return db.selectFrom("facts").selectAll().where("name", ">=", prefix).where("name", "<", `${prefix}\u{10ffff}`);
}

/** By the rest of their names. */
export async function factsUnder<T>(db: Db, prefix: string): Promise<Map<string, T>> {
  const rows = await namedUnder(db, prefix).execute();
  return new Map(rows.map(({ name, value }) => [name.slice(prefix.length), JSON.parse(value) as T]));
}
