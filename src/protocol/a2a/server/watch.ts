// Tells each open call when its own task has moved on. The engine tells of this process's commits, at no cost. For those
// of other processes one loop reads the feed: if every call looked after every commit, the node's work would grow with
// the square of their number.

import { Wakeup } from "../../../base/async.js";
import { codeOf } from "../../../base/error.js";
import { SECOND_MS } from "../../../base/time.js";
import { lastEventSeq, tasksInFeed } from "../../../feed/queries.js";
import { type Context, report } from "../../../runtime/context.js";
import type { Db } from "../../../store/schema.js";
import { getTask, stateOf } from "../../../task/queries.js";
import { hasEnded } from "../../../task/task.js";
import type { Task } from "../../../task/types.js";

const RECHECK_MS = 5 * SECOND_MS;
/** Another process seldom ends a task that this one is running, so for those the feed is read no more often than this. */
const UNHURRIED_MS = 200;
/** The feed is not read while only this process writes. Past this many events, it is quicker for every call to look. */
const MAX_EVENTS = 1000;

type State = Pick<Task, "status" | "waitingFor">;
/** The task itself if this process has changed it, and null if anything may have happened. */
type News = Task | State | null;
type Listener = (news: News) => void;

export function isAtRest(task: State): boolean {
  return hasEnded(task) || task.waitingFor === "input";
}

/** Commits on two connections may be told out of order, so a question that has been answered is not believed. */
function isSequel(news: News, { key, exchanges }: Task): news is Task {
  return (
    news !== null && "key" in news && news.key === key && (hasEnded(news) || news.exchanges.length > exchanges.length)
  );
}

function unlessDown(error: unknown): null {
  if (codeOf(error) !== "store_failed") throw error;
  return null;
}

export class TaskWatch {
  readonly #context: Context;
  /** By task id, which a call knows before its task exists. Two peers may use the same one. */
  readonly #listeners = new Map<string, Set<Listener>>();
  /** The listeners whose tasks may well move on in another process. */
  readonly #eager = new Set<Listener>();
  #unhurried: NodeJS.Timeout | undefined;
  #subscriptions: (() => void)[] = [];
  #seen = 0;
  #feed: "idle" | "reading" | "behind" = "idle";

  constructor(context: Context) {
    this.#context = context;
  }

  /**
   * Gives what `look` sees now, and whenever the task has moved on, until `over` resolves.
   * It waits out a database that is down.
   */
  async *looks<T>(taskId: string, look: (db: Db) => Promise<T>, over: Promise<void>): AsyncGenerator<T> {
    const wakeup = new Wakeup();
    let isOver = false;
    void over.then(() => {
      isOver = true;
      wakeup.wake();
    });
    const stop = this.#listen(taskId, wakeup.wake);
    this.#eager.add(wakeup.wake);
    try {
      do {
        const seen = await this.#context.store.read(look).then((value) => [value], unlessDown);
        yield* seen ?? [];
        await wakeup.wait(seen ? RECHECK_MS : SECOND_MS);
      } while (!isOver);
    } finally {
      stop();
    }
  }

  /**
   * Runs `take`, and gives its task once that is at rest, or as it stands when `over` resolves.
   * It waits out a database that is down.
   */
  async rested(taskId: string, take: () => Promise<Task>, over: Promise<void>): Promise<Task> {
    const { store } = this.#context;
    // The answer goes out before the node turns to its next commit.
    const wakeup = new Wakeup({ yields: false });
    let [isOver, news]: [boolean, News] = [false, null];
    void over.then(() => {
      isOver = true;
      wakeup.wake();
    });
    let runningKey: string | undefined;
    const listener: Listener = (told) => {
      if (told && "key" in told && told.status === "running") runningKey = told.key;
      if (told && !isAtRest(told)) return;
      news = told;
      wakeup.wake();
    };
    const stop = this.#listen(taskId, listener);
    try {
      let task = await take();
      const { key } = task;
      if (runningKey !== key && !isAtRest(task)) {
        this.#eager.add(listener);
        if (this.#unhurried) void this.#catchUp();
      }
      const look = async (db: Db, told: News): Promise<Task> =>
        told || isAtRest(await stateOf(db, key)) ? getTask(db, key) : task;
      // What was told meanwhile may be older than the call's own commit, so it is only a reason to look.
      news = null;
      for (let pauseMs = RECHECK_MS; !isAtRest(task); ) {
        await wakeup.wait(pauseMs);
        const told = news as News;
        news = null;
        if (isSequel(told, task)) return told;
        if (isOver) return await store.read((db) => getTask(db, key));
        const seen = await store.read((db) => look(db, told)).catch(unlessDown);
        [task, pauseMs] = seen ? [seen, RECHECK_MS] : [task, SECOND_MS];
      }
      return task;
    } finally {
      stop();
    }
  }

  /** Gives the function that stops it. */
  #listen(taskId: string, listener: Listener): () => void {
    const { engine, store } = this.#context;
    if (this.#listeners.size === 0) {
      this.#subscriptions = [
        engine.onTask((task) => this.#tell(task.taskId, task)),
        store.onChange((isOwn) => isOwn || this.#hearOfCommit()),
      ];
    }
    const listeners = this.#listeners.get(taskId) ?? new Set();
    this.#listeners.set(taskId, listeners.add(listener));
    return () => {
      listeners.delete(listener);
      this.#eager.delete(listener);
      if (listeners.size === 0) this.#listeners.delete(taskId);
      if (this.#listeners.size === 0) for (const unsubscribe of this.#subscriptions) unsubscribe();
    };
  }

  #tell(taskId: string, news: News): void {
    for (const listener of this.#listeners.get(taskId) ?? []) listener(news);
  }

  #hearOfCommit(): void {
    if (this.#eager.size > 0) void this.#catchUp();
    else this.#unhurried ??= setTimeout(() => void this.#catchUp(), UNHURRIED_MS).unref();
  }

  /** One read at a time, which covers all the commits that came during the last. */
  async #catchUp(): Promise<void> {
    clearTimeout(this.#unhurried);
    this.#unhurried = undefined;
    const isReading = this.#feed !== "idle";
    this.#feed = "behind";
    if (isReading) return;
    while (this.#feed === "behind" && this.#listeners.size > 0) {
      this.#feed = "reading";
      await this.#readFeed().catch((error: unknown) => {
        for (const taskId of this.#listeners.keys()) this.#tell(taskId, null);
        if (codeOf(error) !== "store_failed") return report(this.#context, error);
      });
    }
    this.#feed = "idle";
  }

  async #readFeed(): Promise<void> {
    const { store } = this.#context;
    const events = await store.read((db) => tasksInFeed(db, { after: this.#seen, limit: MAX_EVENTS }));
    if (events.length === MAX_EVENTS) {
      this.#seen = await store.read(lastEventSeq);
      for (const taskId of this.#listeners.keys()) this.#tell(taskId, null);
      return;
    }
    this.#seen = events.at(-1)?.seq ?? this.#seen;
    for (const { taskId, status, waitingFor } of events)
      if (taskId !== null) this.#tell(taskId, { status, waitingFor } as State);
  }
}
