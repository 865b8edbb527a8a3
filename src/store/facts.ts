import type { Db } from "./schema.js";

/** A value of which the node has one, such as its settings or its mailbox cursor. */
export interface Fact<T> {
  read(db: Db): Promise<T | null>;
  write(tx: Db, value: T): Promise<void>;
}

export function fact<T>(name: string): Fact<T> {
  return {
    async read(db) {
      const row = await db.selectFrom("facts").select("value").where("name", "=", name).executeTakeFirst();
      return row ? (JSON.parse(row.value) as T) : null;
    },
    async write(tx, content) {
      const value = JSON.stringify(content);
      await tx
        .insertInto("facts")
        .values({ name, value })
        .onConflict((conflict) => conflict.column("name").doUpdateSet({ value }))
        .execute();
    },
  };
}
