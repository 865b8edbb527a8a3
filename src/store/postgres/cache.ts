// The cache that a process's transactions share. Only an exclusive transaction changes what it holds, and each gives
// the node a new revision, so an entry is good for as long as the revision stays.

import { randomUUID } from "node:crypto";
import type { Cache } from "../connection.js";
import type { Session } from "./session.js";

/** It has one row. */
export const CREATE_REVISION = "create table if not exists revision (id integer primary key, value text not null)";

export class SharedCache {
  #latest: { revision: unknown; cache: Cache } = { revision: null, cache: new Map() };

  /** The cache for the revision that this connection sees. */
  async at({ query }: Session): Promise<Cache> {
    const revision: unknown = (await query("select value from revision where id = $1", [1])).rows[0]?.value;
    if (revision !== this.#latest.revision) this.#latest = { revision, cache: new Map() };
    return this.#latest.cache;
  }
}

/** It is random, since a count would come round again once a backup is put back. */
export function startRevision({ send }: Session): void {
  send("insert into revision values (1, $1) on conflict (id) do update set value = $1", [randomUUID()]);
}
