// A read on PostgreSQL. Most need only the cache, so one takes a connection and a snapshot when it first makes a query.

import type { Cache } from "../connection.js";
import type { Db } from "../schema.js";
import type { SharedCache } from "./cache.js";
import { dbOver } from "./dialect.js";
import type { Loan, Server } from "./server.js";
import type { Session } from "./session.js";

/** `current` gives the cache as it is now, for a read that has no snapshot. */
export async function readFrom<T>(
  server: Server,
  caches: { shared: SharedCache; current(): Promise<Cache> },
  work: (db: Db) => Promise<T>,
): Promise<T> {
  let loan: Promise<Loan> | undefined;
  let cache: Promise<Cache> | undefined;
  let isOver = false;
  const begin = async (): Promise<Loan> => {
    const lent = await server.borrow();
    lent.session.send("begin isolation level repeatable read read only");
    cache = undefined;
    return lent;
  };
  const sessionOf = async (): Promise<Session> => {
    loan ??= isOver ? undefined : begin();
    const lent = await loan;
    // When one of several queries fails, the others' callers go on, and the connection may be another's by then.
    if (!lent || isOver) throw new Error("this read has ended");
    return lent.session;
  };
  // What a snapshot shows must never go into the cache of a later revision.
  const cacheOf = async (): Promise<Cache> => {
    const current = loan ? null : await caches.current();
    return current && !loan ? current : caches.shared.at(await sessionOf());
  };
  const sharedCache = (): Promise<Cache> => {
    cache ??= cacheOf();
    return cache;
  };
  try {
    return await work(
      dbOver({ query: async (text, values) => (await sessionOf()).query(text, values) }, { sharedCache }),
    );
  } finally {
    isOver = true;
    void loan?.then(
      (lent) => lent.rollBack(),
      () => {},
    );
  }
}
