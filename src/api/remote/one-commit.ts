// Makes one commit of all that a request writes, so that its effect and its answer are stored together or not at all.

import { NodeError } from "../../base/error.js";
import { withSavepoint } from "../../store/connection.js";
import type { Db } from "../../store/schema.js";
import { type Store, storeWith } from "../../store/store.js";

interface Held {
  tx: Db;
  commit(): Promise<void>;
  undo(error: unknown): Promise<void>;
}

/** Runs `work` in a transaction, and leaves that open. If `work` fails, none is left open. */
function hold<T>(store: Store, work: (tx: Db) => Promise<T>): Promise<[T, Held]> {
  return new Promise((resolve, reject) => {
    const ended: Promise<void> = store.transaction(async (tx) => {
      const value = await work(tx);
      await new Promise<void>((commit, undo) =>
        resolve([value, { tx, commit: () => ending(commit), undo: (error) => ending(() => undo(error)) }]),
      );
    });
    const ending = (end: () => void): Promise<void> => {
      end();
      return ended;
    };
    ended.catch(reject);
  });
}

/**
 * Gives `work` a store whose transactions are parts of one, which commits when `work` has returned. If `work` fails,
 * they are undone, unless `keeps` says otherwise of its error.
 *
 * The write lock is taken by the first part that succeeds. Before that `work` may wait for the network, and after it
 * for nothing but this store.
 */
export async function inOneCommit<T>(
  store: Store,
  work: (store: Store) => Promise<T>,
  keeps: (error: unknown) => boolean,
): Promise<T> {
  let held: Held | undefined;
  let turn: Promise<unknown> = Promise.resolve();
  // Savepoints nest, so parts take turns. Only a refusal leaves the transaction fit for the next.
  const inTurn = <Value>(part: () => Promise<Value>): Promise<Value> => {
    const done = turn.then(part);
    turn = done.catch((error: unknown) => (held && !(error instanceof NodeError) ? Promise.reject(error) : null));
    turn.catch(() => {});
    return done;
  };
  const toTell: (() => void)[] = [];
  const parts: Pick<Store, "read" | "scan" | "transaction" | "afterCommit"> = {
    afterCommit: (tell) => void toTell.push(tell),
    read: (part) => inTurn(() => (held ? part(held.tx) : store.read(part))),
    scan: (part) => inTurn(() => (held ? part(held.tx) : store.scan(part))),
    transaction: (part) =>
      inTurn(async () => {
        const tx = held?.tx;
        if (tx) return withSavepoint(tx, () => part(tx));
        const [value, opened] = await hold(store, part);
        held = opened;
        return value;
      }),
  };
  const joined = storeWith(store, parts);
  /** Whatever is asked of the store after this stands alone. */
  const release = (): Held | undefined => {
    const last = held;
    held = undefined;
    return last;
  };
  const commit = async (): Promise<void> => {
    await release()?.commit();
    for (const tell of toTell) tell();
  };
  const value = await work(joined)
    .finally(() => turn)
    .catch(async (error: unknown) => {
      // The store gives the error back in its own terms, such as those of a full disk.
      await (keeps(error) ? commit() : release()?.undo(error));
      throw error;
    });
  await commit();
  return value;
}
