import { connectionOf } from "./flavour.js";
import type { Db } from "./schema.js";

const MAX_CACHED = 1000;

/** Many readers share the value, so none may change it. */
function frozen<T>(value: T): T {
  if (typeof value === "object" && value !== null) Object.values(Object.freeze(value)).forEach(frozen);
  return value;
}

export function remember<T>(
  db: Db,
  key: string,
  json: string | undefined,
  parse: (json: string) => T = JSON.parse,
): T | null {
  const { cache } = connectionOf(db);
  const value = json === undefined ? null : frozen(parse(json));
  if (cache.size >= MAX_CACHED) cache.clear();
  cache.set(key, value);
  return value;
}

/** Undefined on a cache miss, and null for a row that is known to be absent. */
export function recall<T>(db: Db, key: string): T | null | undefined {
  return connectionOf(db).cache.get(key) as T | null | undefined;
}

export function forgetAll(db: Db): void {
  connectionOf(db).cache.clear();
}
