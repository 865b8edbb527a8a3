import { verifyChain } from "../../audit/chain.js";
import { listAudit } from "../../audit/log.js";
import { type Explanation, explain } from "../../base/error.js";
import type { JsonObject } from "../../base/json.js";
import { checkId } from "../../base/names.js";
import { iso } from "../../base/time.js";
import type { Db } from "../../store/schema.js";
import { type Limited, limitOf } from "../arguments.js";
import type { Context } from "../context.js";
import { resolveTask } from "./tasks.js";

/** The fields are those of the BossAgents log. */
export interface AuditView {
  log_id: string;
  timestamp: string;
  agent_id: string | null;
  action: string;
  task_id: string | null;
  details: JsonObject;
  ip_address: string | null;
  channel: string | null;
}

export interface AuditReport {
  ok: boolean;
  /** The entries that were found sound. */
  entries: number;
  /** The newest entries, which are linked a moment after they are written. */
  unchained: number;
  /** The hash of the last sound entry. Kept elsewhere, it shows a later rewrite of the whole log. */
  head: string;
  fault: Explanation | null;
}

/** The log also names tasks that were never stored, such as a stranger's, so a whole id is looked for there first. */
async function taskIdOf(db: Db, id: string): Promise<string> {
  return (await listAudit(db, { taskId: checkId(id) }, 1)).length > 0 ? id : (await resolveTask(db, id)).taskId;
}

export class Audit {
  readonly #context: Context;

  /** @internal */
  constructor(context: Context) {
    this.#context = context;
  }

  async list({ task, action, ...limited }: Limited & { task?: string; action?: string } = {}): Promise<AuditView[]> {
    const entries = await this.#context.store.read(async (db) =>
      listAudit(db, { action, taskId: task === undefined ? undefined : await taskIdOf(db, task) }, limitOf(limited)),
    );
    return entries.map((entry) => ({
      log_id: entry.logId,
      timestamp: iso(entry.atMs),
      agent_id: entry.agentId,
      action: entry.action,
      task_id: entry.taskId,
      details: entry.details,
      ip_address: entry.ipAddress,
      channel: entry.channel,
    }));
  }

  /** Recomputes the hash chain, and names the first entry that was altered or removed. */
  async verify(): Promise<AuditReport> {
    const { head, unchained, fault } = await this.#context.store.read(verifyChain);
    return {
      ok: !fault,
      entries: head.position,
      unchained,
      head: head.hash,
      fault: fault && explain(fault, this.#context.lang),
    };
  }
}
