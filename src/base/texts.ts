// Writing out a wide value takes a good part of a second, and several parts of one transaction may each want its text.

import { letOthersIn } from "./async.js";

type Writer<Value> = (value: Value) => string;

/** A shorter text is written again in less time than it would take to wait a turn. */
const MIN_LENGTH = 100_000;

const prepared = new Map<unknown, Map<unknown, string>>();

/** What `write` makes of the value. It is not written again within `withTexts`. */
export function textBy<Value>(write: Writer<Value>, value: Value): string {
  return prepared.get(value)?.get(write) ?? write(value);
}

/** Writes each text before `work`, in a turn of its own. Nothing may change the value until `work` has ended. */
export async function withTexts<Value, T>(value: Value, writers: Writer<Value>[], work: () => Promise<T>): Promise<T> {
  const texts = new Map<unknown, string>();
  for (const write of writers) {
    const text = write(value);
    if (text.length < MIN_LENGTH) return work();
    texts.set(write, text);
    await letOthersIn();
  }
  prepared.set(value, texts);
  return work().finally(() => {
    prepared.delete(value);
    return letOthersIn();
  });
}
