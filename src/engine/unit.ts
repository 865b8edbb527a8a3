// What a handler is given. It never touches the network: it leaves jobs for whatever must follow the commit.

import { appendAudit } from "../audit/chain.js";
import type { AuditEntry } from "../audit/log.js";
import { type Problem, problemOf } from "../base/error.js";
import type { JsonLimits, JsonObject } from "../base/json/json.js";
import type { World } from "../base/world.js";
import { isMailOpen } from "../feed/desk/queries.js";
import { ENDS_A_WAIT, NOTICE_TYPES, NOTICE_WAYS } from "../feed/notices.js";
import { appendEvent } from "../feed/queries.js";
import type { InRun, Note } from "../feed/types.js";
import { FAN_OUT, subscriptions, wants } from "../feed/webhook/queries.js";
import type { GivenFile } from "../file/types.js";
import type { Friendship, Inbound, Outbound, Push, Wire, Written } from "../message/envelope.js";
import type { ChatForms } from "../peer/reach.js";
import type { Traits } from "../peer/traits.js";
import { noticeTargets, readSettings } from "../settings/queries.js";
import { NO_CUSTOMER, type Token } from "../settings/tokens.js";
import type { Settings } from "../settings/types.js";
import { withSavepoint } from "../store/connection.js";
import type { JobKind, Jobs } from "../store/jobs.js";
import type { Db } from "../store/schema.js";
import type { Store } from "../store/store.js";
import type { Vault } from "../store/vault.js";
import { keepAgain } from "../task/queries.js";
import type { Task } from "../task/types.js";

/** The codecs, as the engine sees them. */
export interface Translator {
  /** Throws a NodeError that says why, if the text is no message that we can read. */
  read(wire: Wire, limits: JsonLimits): Promise<Inbound>;
  write(dialect: string, outbound: Outbound): Promise<Written>;
  writeUpdate(dialect: string, task: Task, files: GivenFile[], push: Push): Promise<Written>;
  friendshipOf(dialect: string): Promise<Friendship>;
  /** What to assume of a speaker of this protocol whose card we do not have. */
  traitsOf(dialect: string): Promise<Traits>;
}

export type AuditFields = Partial<Omit<AuditEntry, "logId" | "atMs" | "action">>;

/** A token, or a person whom a mail or a chat has proved. */
export type Actor = Pick<Token, "id" | "name" | "parentId" | "customerId">;

export interface UnitParts {
  store: Store;
  vault: Vault;
  world: World;
  translator: Translator;
  chats: ChatForms;
  /** For the admin API and the desk: where every event comes from, and whose act it is. */
  source?: UnitOfWork["via"] & { token: Actor | null };
}

/** A workflow's task as this transaction has left it. */
export interface ChangedTask {
  task: Task;
  /** An approval about it is open. */
  isAsking: boolean;
}

/** A token can be revoked, and a session ends, so each entry has the name itself. */
function actorOf({ id, name, parentId, customerId }: Actor): JsonObject {
  const role = customerId === null ? "operator" : customerId === NO_CUSTOMER ? "vendor" : "customer";
  return { token_id: id, actor: name || `token ${(parentId ?? id).slice(0, 8)}`, actor_role: role };
}

/** One event's transaction. */
export class UnitOfWork {
  readonly db: Db;
  readonly nowMs: number;
  readonly vault: Vault;
  readonly translator: Translator;
  readonly chats: ChatForms;
  readonly newId: () => string;
  /** Where the event came from, for each audit entry that it causes. */
  via: Pick<AuditEntry, "channel" | "ipAddress">;
  /** By key. Their runs move on once the handler has returned. */
  changedTasks = new Map<string, ChangedTask>();
  /** By key: every task that it has changed. */
  savedTasks = new Map<string, Task>();
  /** The keys of the tasks that it has given a `run` job. */
  readonly runnable: string[] = [];
  /** The peers for which `lockScarceSlots` has been called. */
  readonly slotsSeen = new Set<string>();
  readonly #jobs: Jobs;
  readonly #token: Actor | null;

  constructor(db: Db, { store, vault, world, translator, chats, source }: UnitParts) {
    this.via = { channel: source?.channel ?? null, ipAddress: source?.ipAddress ?? null };
    this.#token = source?.token ?? null;
    this.#jobs = store.jobs;
    this.db = db;
    this.nowMs = world.nowMs();
    this.vault = vault;
    this.translator = translator;
    this.chats = chats;
    this.newId = () => world.newId();
  }

  /** Keys rise with time, so that the indexes on them grow at one end, and a commit writes few pages. */
  newTaskKey(): string {
    return `${this.nowMs.toString(36)}-${this.newId()}`;
  }

  settings(): Promise<Settings> {
    return readSettings(this.db);
  }

  /** Runs a part that may fail without the whole being undone. Gives the problem, if it did. */
  attempt<T>(work: () => Promise<T>): Promise<T | Problem> {
    const before = { changedTasks: new Map(this.changedTasks), savedTasks: new Map(this.savedTasks) };
    return withSavepoint<T | Problem>(this.db, work, (error) => {
      Object.assign(this, before);
      return problemOf(error);
    });
  }

  putJob(kind: JobKind, subject: string, dueAtMs: number, group: string = ""): Promise<void> {
    return this.#jobs.put(this.db, { kind, subject, dueAtMs, group }, this.nowMs);
  }

  cancelJob(kind: JobKind, subject: string): Promise<void> {
    return this.#jobs.cancel(this.db, { kind, subject });
  }

  hasJob(kind: JobKind, subject: string): Promise<boolean> {
    return this.#jobs.has(this.db, { kind, subject });
  }

  async announce(note: Note, taskKey: string | null = null, inRun?: InRun): Promise<void> {
    await appendEvent(this.db, taskKey, note, this.nowMs, inRun);
    // A bounce or an unreadable mail can come long after retention has emptied its task.
    if (taskKey !== null && "trouble" in note) await keepAgain(this.db, { key: taskKey, keptSinceMs: this.nowMs });
    const targets = note.name in NOTICE_TYPES ? await noticeTargets.read(this.db) : null;
    for (const [way, target] of Object.entries(NOTICE_WAYS)) {
      if (targets?.[target]) await this.putJob("notify", way, this.nowMs, way);
    }
    if (ENDS_A_WAIT.has(note.name) && (await isMailOpen.read(this.db)))
      await this.putJob("notify", "mail", this.nowMs, "mail");
    const filters = await subscriptions.read(this.db);
    if (filters && wants(filters, note.name)) await this.putJob("notify", FAN_OUT, this.nowMs, FAN_OUT);
  }

  async audit(action: string, entry: AuditFields = {}): Promise<void> {
    const { agentId = null, taskId = null, customerId = null, details = {} } = entry;
    const token = this.#token;
    // An outsider's act may free a slot for another customer's task, who must not learn whose act that was.
    const isOthers = token?.customerId != null && customerId !== null && customerId !== token.customerId;
    const via = isOthers ? { channel: null, ipAddress: null } : this.via;
    const { channel = via.channel, ipAddress = via.ipAddress } = entry;
    await appendAudit(this.db, {
      logId: `log-${this.newId()}`,
      atMs: this.nowMs,
      action,
      agentId,
      taskId,
      customerId,
      details: token && !isOthers ? { ...details, ...actorOf(token) } : details,
      ipAddress,
      channel,
    });
  }
}
