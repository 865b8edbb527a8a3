// One run of a concurrent transaction, as a member of a group that shares a connection and a commit.
//
// Nothing undoes one member's writes alone. So they are held back until it ends, or until it reads a table that it has
// written to. One that fails before then costs the others nothing.

import {
  type Batch,
  type Cache,
  type Concurrent,
  type Connection,
  type Isolation,
  OWNER_SETTING,
} from "../connection.js";
import type { Db, Tables } from "../schema.js";
import type { TextIndex } from "../text-index.js";
import { dbOver } from "./dialect.js";
import { tryLock } from "./locks.js";
import type { Session } from "./session.js";

/** Each row of these belongs to one task, run, webhook or lease, or to the indexer. Writing to any other table takes an exclusive transaction. */
const OWNED: ReadonlySet<string> = new Set<keyof Tables | TextIndex>([
  "tasks",
  "messages",
  "approvals",
  "outcomes",
  "files",
  "secrets",
  "runs",
  "steps",
  "leases",
  "webhooks",
  "deliveries",
  "words",
  "longWords",
  "indexed",
  "unindexed",
  "spans",
]);

/** Those whose row-level security goes by the owner that `actFor` names. */
const GUARDED = ["collections", "records"];

/** For one group. By default, the server has room for 6,400 in all. */
const MAX_LOCKS = 256;
const MAX_KNOWN_STATEMENTS = 1000;

interface Access {
  reads: string[];
  /** Null for a query, and empty for a statement that we do not know. */
  writes: string | null;
}

const accesses = new Map<string, Access>();

/** The tables that a statement names, as Kysely writes them. */
function accessOf(text: string): Access {
  let access = accesses.get(text);
  if (!access) {
    access = {
      reads: Array.from(text.matchAll(/\b(?:from|join) "(\w+)"/g), ([, table = ""]) => table),
      writes: /^select\s/.test(text) ? null : (/^(?:insert into|update|delete from) "(\w+)"/.exec(text)?.[1] ?? ""),
    };
    if (accesses.size >= MAX_KNOWN_STATEMENTS) accesses.clear();
    accesses.set(text, access);
  }
  return access;
}

/** Thrown through the work of a transaction that is to be run again. It makes no difference who catches it. */
const STOPPED = new Error("this run of the transaction has ended");

/** What a group's members share. */
export interface Group {
  session: Session;
  cache: Cache;
  /** The server would grant a lock to two members, since it knows only their connection. */
  locks: Set<string>;
  isAlone: boolean;
  drawSerial: Connection["drawSerial"];
}

export class Member implements Concurrent {
  readonly db: Db;
  /** Those that it has, or has asked for in vain. */
  readonly locks: Set<string>;
  readonly deferred = new Map<Batch, unknown[]>();
  /** How it must be run again, if it must. */
  again: Isolation | null = null;
  hasWritten = false;
  owner = "";
  readonly #group: Group;
  #held: { text: string; values?: readonly unknown[]; table: string }[] = [];
  #isOver = false;

  /** `locks` are those that its group has taken for it. */
  constructor(group: Group, locks: Iterable<string>) {
    this.#group = group;
    this.locks = new Set(locks);
    const query: Session["query"] = async (text, values) => {
      const { reads, writes } = this.#admit(text);
      if (writes !== null || this.#held.some(({ table }) => reads.includes(table))) this.#write();
      // The setting is the connection's, and another member may have named its own owner since.
      if (reads.some((table) => GUARDED.includes(table)))
        group.session.send("select set_config($1, $2, true)", [OWNER_SETTING, this.owner]);
      return group.session.query(text, values);
    };
    const send: Session["send"] = (text, values) =>
      void this.#held.push({ text, values, table: this.#admit(text).writes ?? "" });
    this.db = dbOver(
      { query, send },
      { concurrent: this, sharedCache: () => group.cache, drawSerial: group.drawSerial },
    );
  }

  /** Gives what `work` gave. Unless it is to be run again, its writes are then on their way. */
  async run<T>(work: (tx: Db) => Promise<T>): Promise<T> {
    try {
      const value = await work(this.db);
      if (!this.again && this.#held.length > 0) this.#write();
      return value;
    } finally {
      this.#isOver = true;
    }
  }

  async lock(name: string, kind?: "alone" | "new"): Promise<void> {
    this.#goOn();
    if (this.locks.has(name)) return;
    const { session, locks, isAlone } = this.#group;
    this.locks.add(name);
    if (Math.max(locks.size, this.locks.size) > MAX_LOCKS) this.runAgain(isAlone ? "exclusive" : "alone");
    if (locks.has(name) || (kind === "alone" && !isAlone)) this.runAgain("alone");
    locks.add(name);
    if (kind !== "new" && !(await tryLock(session, name))) this.runAgain("alone");
  }

  defer(batch: Batch, item: unknown): void {
    this.#goOn();
    const items = this.deferred.get(batch);
    if (items) items.push(item);
    else this.deferred.set(batch, [item]);
  }

  runAgain(isolation: Isolation): never {
    this.again ??= isolation;
    throw STOPPED;
  }

  #goOn(): void {
    if (this.again || this.#isOver) throw STOPPED;
  }

  #admit(text: string): Access {
    this.#goOn();
    const access = accessOf(text);
    if (access.writes !== null && !OWNED.has(access.writes)) this.runAgain("exclusive");
    for (const { hides } of this.deferred.keys()) if (hides && access.reads.includes(hides)) this.runAgain("exclusive");
    return access;
  }

  #write(): void {
    this.hasWritten = true;
    for (const { text, values } of this.#held) this.#group.session.send(text, values);
    this.#held = [];
  }
}
