import { recall, remember } from "./connection.js";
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

export function fact<T>(name: string): Fact<T> {
  const key = `fact ${name}`;
  return {
    async read(db) {
      const known = recall<T>(db, key);
      return known === undefined ? remember<T>(db, key, (await select(db, { name }))[0]?.value) : known;
    },
    async write(tx, content) {
      const value = JSON.stringify(content);
      await upsert(tx, { name, value });
      remember(tx, key, value);
    },
  };
}

/** The facts whose names start with `prefix`, by the rest of their names. */
export async function factsUnder<T>(db: Db, prefix: string): Promise<Map<string, T>> {
  const rows = await db
    .selectFrom("facts")
    .selectAll()
    .where("name", ">=", prefix)
    .where("name", "<", `${prefix}\u{10ffff}`)
    .execute();
  return new Map(rows.map(({ name, value }) => [name.slice(prefix.length), JSON.parse(value) as T]));
}
