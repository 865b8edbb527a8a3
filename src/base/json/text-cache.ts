// A cache of serialised values. Serialising a large one takes a good part of a second, and several parts of one
// transaction may each want its text.

import { letOthersIn } from "../async.js";

type Writer<Value> = (value: Value) => string;

/** A shorter text is quicker to write again than to yield for. */
const MIN_LENGTH = 100_000;

const cache = new Map<unknown, Map<unknown, string>>();

/** `write(value)`, taken from the cache inside `withTextCache`. */
export function cachedText<Value>(write: Writer<Value>, value: Value): string {
  return cache.get(value)?.get(write) ?? write(value);
}

/**
 * Caches each writer's text while `work` runs, and yields after writing each. Nothing may change the value meanwhile.
 */
export async function withTextCache<Value, T>(
  value: Value,
  writers: Writer<Value>[],
  work: () => Promise<T>,
): Promise<T> {
  const texts = new Map<unknown, string>();
  for (const write of writers) {
    const text = write(value);
    if (text.length < MIN_LENGTH) return work();
    texts.set(write, text);
    await letOthersIn();
  }
  cache.set(value, texts);
  return work().finally(() => {
    cache.delete(value);
    return letOthersIn();
  });
}
