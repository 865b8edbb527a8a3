// Counts that no transaction locks: the calls of a rate limit, and the serial numbers of ids. One statement counts for
// all who are waiting.

import { RateLimiterPostgres } from "rate-limiter-flexible";
import type { SerialName } from "../connection.js";
import { type CallCount, RATE_WINDOW } from "../store.js";
import { coalesced } from "./coalesce.js";
import type { Server } from "./server.js";

const RATES = "rates";

/** The rate limiter's own table. Counts need not outlast a crash of the server. */
export const CREATE_RATES = `create unlogged table if not exists ${RATES} (key text primary key, points integer not null default 0, expire bigint)`;

const DRAW = `insert into facts (name, value) values ($1, json_build_object('day', $2::text, 'serial', $3::integer))
  on conflict (name) do update set value = json_build_object('day', $2, 'serial', $3 +
    case when facts.value::json ->> 'day' = $2 then (facts.value::json ->> 'serial')::integer else 0 end)
  returning (value::json ->> 'serial')::integer as serial`;

/** `add` raises a key's count, and gives the new one. Each caller is told the count as it stood after its own points. */
function counting<Counted extends { count: number }>(
  add: (key: string, points: number) => Promise<Counted>,
): (asked: { key: string; points: number }) => Promise<Counted> {
  return coalesced(async (all) => {
    const later = new Map<string, number>();
    for (const { key, points } of all) later.set(key, (later.get(key) ?? 0) + points);
    const totals = new Map(
      await Promise.all([...later].map(async ([key, sum]) => [key, await add(key, sum)] as const)),
    );
    return all.map(({ key, points }) => {
      const [total, after] = [totals.get(key) as Counted, (later.get(key) ?? 0) - points];
      later.set(key, after);
      return { ...total, count: total.count - after };
    });
  });
}

export function callCounter(server: Server): (key: string, points: number) => Promise<CallCount> {
  const options = { storeClient: server.pool, storeType: "pool", tableName: RATES, tableCreated: true };
  const rates = new RateLimiterPostgres({ ...RATE_WINDOW, ...options });
  const count = counting(async (key, points) => {
    const counted = await rates.penalty(key, points).catch((error: unknown) => Promise.reject(server.translate(error)));
    return { count: counted.consumedPoints, msBeforeNext: counted.msBeforeNext };
  });
  return async (key, points) => {
    const { count: consumedPoints, msBeforeNext } = await count({ key, points });
    return { consumedPoints, msBeforeNext };
  };
}

export function serialCounter(server: Server): (serial: SerialName) => Promise<number> {
  const count = counting(async (key, points) => {
    const { rows } = await server.use(({ query }) => query(DRAW, [...JSON.parse(key), points]));
    return { count: Number(rows[0]?.serial) };
  });
  return async ({ name, day }) => (await count({ key: JSON.stringify([name, day]), points: 1 })).count;
}
