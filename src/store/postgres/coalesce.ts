// Lets calls share a round trip.

import { setImmediate as nextTurn } from "node:timers/promises";

interface Call<Item, Result> {
  item: Item;
  resolve(result: Result): void;
  reject(error: unknown): void;
}

/**
 * `work` gets the items of all the calls that wait, and gives a result for each. It runs once at a time, and always
 * starts after the calls that it answers, so none gets an answer that is older than itself.
 */
export function coalesced<Item, Result>(work: (items: Item[]) => Promise<Result[]>): (item: Item) => Promise<Result> {
  const waiting: Call<Item, Result>[] = [];
  let isBusy = false;
  const drain = async (): Promise<void> => {
    isBusy = true;
    do {
      await nextTurn();
      const calls = waiting.splice(0);
      try {
        const results = await work(calls.map(({ item }) => item));
        for (const [index, { resolve }] of calls.entries()) resolve(results[index] as Result);
      } catch (error) {
        for (const { reject } of calls) reject(error);
      }
    } while (waiting.length > 0);
    isBusy = false;
  };
  return (item) =>
    new Promise((resolve, reject) => {
      waiting.push({ item, resolve, reject });
      if (!isBusy) void drain();
    });
}
