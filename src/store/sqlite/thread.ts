// A connection on a thread of its own. SQLite's calls block, so work that grows with the database runs here, where the
// event loop does not wait for it.

import { once } from "node:events";
import { createRequire } from "node:module";
import { setImmediate } from "node:timers/promises";
import { Worker } from "node:worker_threads";
import {
  type CompiledQuery,
  DummyDriver,
  Kysely,
  type QueryResult,
  SqliteAdapter,
  SqliteIntrospector,
  SqliteQueryCompiler,
} from "kysely";
import { Queue } from "../../base/async.js";
import { withConnection } from "../connection.js";
import type { Db, Tables } from "../schema.js";

/** A thread takes longer to start than most searches take, so it waits this long for the next. */
const IDLE_MS = 10_000;

type ThreadRequest =
  { open: string; timeout: number } | { text: string; parameters: readonly unknown[] } | { close: true };
type ThreadResponse = { rows: unknown[] } | { error: { code: string; message: string } };

/** It is text so that it is the same in the source, the library and the bundled programs. */
const PROGRAM = `
  const { parentPort, workerData } = require("node:worker_threads");
  const Sqlite = require(workerData);
  let file;
  function answer({ open, timeout, text, parameters, close }) {
    if (open) file = new Sqlite(open, { fileMustExist: true, timeout });
    else if (close) file?.close();
    else {
      const statement = file.prepare(text);
      if (statement.reader) return statement.all(parameters);
      statement.run(parameters);
    }
    return [];
  }
  parentPort.on("message", (request) => {
    try {
      parentPort.postMessage({ rows: answer(request) });
    } catch ({ code, message }) {
      parentPort.postMessage({ error: { code, message } });
    }
  });`;

const idle = new Map<Worker, NodeJS.Timeout>();

function takeWorker(): Worker {
  for (const [worker, retirement] of idle) {
    clearTimeout(retirement);
    idle.delete(worker);
    worker.ref();
    return worker;
  }
  const workerData = createRequire(import.meta.url).resolve("better-sqlite3");
  return new Worker(PROGRAM, { eval: true, execArgv: [], workerData });
}

function park(worker: Worker): void {
  const retire = (): void => {
    idle.delete(worker);
    void worker.terminate();
  };
  worker.unref();
  idle.set(worker, setTimeout(retire, IDLE_MS).unref());
}

function dbOver(rowsOf: (text: string, parameters: readonly unknown[]) => Promise<unknown[]>): Db {
  const driver = new DummyDriver();
  const connection = async () => ({
    executeQuery: async <Row>({ sql, parameters }: CompiledQuery): Promise<QueryResult<Row>> => ({
      rows: (await rowsOf(sql, parameters)) as Row[],
    }),
    streamQuery: () => {
      throw new Error("rows are read a page at a time");
    },
  });
  const db = new Kysely<Tables>({
    dialect: {
      createDriver: () => Object.assign(driver, { acquireConnection: connection }),
      createAdapter: () => new SqliteAdapter(),
      createQueryCompiler: () => new SqliteQueryCompiler(),
      createIntrospector: (each) => new SqliteIntrospector(each),
    },
  });
  return withConnection(db, { driver: "sqlite", cache: new Map(), rowsOf });
}

/** Opens the file for `work`, and closes it afterwards, which ends any transaction. `timeout` is the wait for a lock. */
export async function onThread<T>(path: string, timeout: number, work: (db: Db) => Promise<T>): Promise<T> {
  const worker = takeWorker();
  const requests = new Queue({ yields: false });
  let crash: unknown;
  const exchange = async (request: ThreadRequest): Promise<unknown[]> => {
    if (crash) throw crash;
    worker.postMessage(request);
    const [response] = (await once(worker, "message").catch((error: unknown) => {
      crash = error;
      throw error;
    })) as [ThreadResponse];
    // Node hands over answers that follow each other quickly without going round its loop.
    await setImmediate();
    if ("error" in response) throw Object.assign(new Error(response.error.message), { code: response.error.code });
    return response.rows;
  };
  const ask = (request: ThreadRequest): Promise<unknown[]> => requests.run(() => exchange(request));
  let isOpen = true;
  try {
    await ask({ open: path, timeout });
    // When one of several queries fails, the others' callers go on, and the thread may be another's by then.
    return await work(
      dbOver((text, parameters) => (isOpen ? ask({ text, parameters }) : Promise.reject(new Error("closed")))),
    );
  } finally {
    isOpen = false;
    await ask({ close: true });
    park(worker);
  }
}
