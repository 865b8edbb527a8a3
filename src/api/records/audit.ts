import { verifyChain } from "../../audit/chain.js";
import type { ExportFormat } from "../../audit/export.js";
import { type AuditEntry, type AuditFilter, listAudit } from "../../audit/log.js";
import { type Dated, type Limited, oneOf, spanOf } from "../../base/arguments.js";
import { type Explanation, explain } from "../../base/error.js";
import type { JsonObject } from "../../base/json.js";
import { checkId } from "../../base/names.js";
import { iso } from "../../base/time.js";
import { checkCustomer } from "../../customer/queries.js";
import { type Context, confined } from "../../runtime/context.js";
import type { Db } from "../../store/schema.js";
import { listSteps } from "../../workflow/queries.js";
import { type Page, type Paged, pageOf } from "../paging.js";
import { resolveRun, resolveTask } from "../tasks/resolve.js";
import { type CheckView, keepCheck, latestCheck, secretsProblem } from "./checks.js";

const EXPORT_PAGE = 1000;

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
  /** The hash of the last sound entry. Kept elsewhere, it shows a later rewrite of the whole log. */
  head: string;
  fault: Explanation | null;
  /** That the head which was given vouches for only a part of the log. */
  warning: Explanation | null;
}

/** The log also names tasks that were never stored, such as a stranger's, so a whole id is looked for there first. */
async function taskIdOf(db: Db, id: string, customerId: string | undefined): Promise<string> {
  const isLogged = (await listAudit(db, { taskId: checkId(id), customerId }, 1)).length > 0;
  return isLogged ? id : (await resolveTask(db, id, { customer: customerId })).taskId;
}

async function idsOfRun(db: Db, id: string, customerId: string | undefined): Promise<string[]> {
  const { id: runId } = await resolveRun(db, id, customerId);
  return [runId, ...(await listSteps(db, { runId })).flatMap(({ tries }) => tries.map(({ taskId }) => taskId))];
}

export interface AuditScope extends Dated {
  task?: string;
  /** A workflow's run, with all its tasks. */
  run?: string;
  action?: string;
  customer?: string;
}

async function filterOf(db: Db, context: Context, { task, run, action, ...scope }: AuditScope): Promise<AuditFilter> {
  const [customer, within] = [confined(context, scope.customer), confined(context, undefined)];
  return {
    ...spanOf(scope),
    action,
    taskIds: run === undefined ? undefined : await idsOfRun(db, run, within),
    taskId: task === undefined ? undefined : await taskIdOf(db, task, within),
    customerId: customer === undefined ? undefined : await checkCustomer(db, customer),
  };
}

/** One customer's share of the log, which the owner may hand to it, names no other. Its own token is shown less still. */
function detailsOf({ details, customerId }: AuditEntry, filter: AuditFilter, isToken: boolean): JsonObject {
  const hidden = [
    // In format 1, the entry of a task that was denied another customer's records says whose they were.
    ...(filter.customerId !== undefined && details.allowed === false && details.scope !== `customers/${customerId}`
      ? ["scope", "collection"]
      : []),
    // A chosen peer's record counts every customer's tasks.
    ...(isToken ? ["completed", "ended"] : []),
  ];
  const shown = Object.fromEntries(Object.entries(details).filter(([name]) => !hidden.includes(name)));
  return customerId === null ? shown : { ...shown, customer_id: customerId };
}

function viewEntry(entry: AuditEntry, filter: AuditFilter, { customerId }: Context): AuditView {
  // The guest that was denied this customer's records was at work for another.
  const isOthers = filter.customerId !== undefined && entry.action === "data_access" && entry.taskId === null;
  return {
    log_id: entry.logId,
    timestamp: iso(entry.atMs),
    agent_id: isOthers ? null : entry.agentId,
    action: entry.action,
    task_id: entry.taskId,
    details: detailsOf(entry, filter, customerId !== null),
    ip_address: isOthers ? null : entry.ipAddress,
    channel: entry.channel,
  };
}

export class Audit {
  readonly #context: Context;

  /** @internal */
  constructor(context: Context) {
    this.#context = context;
  }

  async list(options: Limited & AuditScope = {}): Promise<AuditView[]> {
    return (await this.page(options)).items;
  }

  /** @internal */
  page(options: Paged & AuditScope): Promise<Page<AuditView>> {
    return this.#context.store.scan(async (db) => {
      const filter = await filterOf(db, this.#context, options);
      return pageOf(
        options,
        (limit, before) => listAudit(db, { ...filter, before }, limit),
        ({ seq }) => seq,
        (entry) => viewEntry(entry, filter, this.#context),
      );
    });
  }

  /** @internal */
  latestCheck(): Promise<CheckView | null> {
    return latestCheck(this.#context, "audit");
  }

  /** The whole log, oldest first, as pieces of text. Each entry also has its `position` and `hash` in the chain. */
  async *export({ format = "jsonl", ...scope }: AuditScope & { format?: ExportFormat } = {}): AsyncGenerator<string> {
    const { store } = this.#context;
    const { EXPORT_FORMATS, exportText } = await import("../../audit/export.js");
    oneOf("format", format, EXPORT_FORMATS);
    const filter = await store.read((db) => filterOf(db, this.#context, scope));
    for (let after = 0; ; ) {
      const entries = await store.scan((db) => listAudit(db, filter, EXPORT_PAGE, after));
      const rows = entries.map((entry) => ({
        ...viewEntry(entry, filter, this.#context),
        // Its gaps would count the entries of others.
        position: this.#context.customerId === null ? entry.position : null,
        hash: entry.hash,
      }));
      yield exportText(rows, format, after === 0);
      if (entries.length < EXPORT_PAGE) return;
      after = entries.at(-1)?.seq ?? after;
    }
  }

  /** Recomputes the hash chain, and names the first entry that was altered or removed. `head` is an earlier check's. The master key must be right too. */
  async verify({ head: keptHead }: { head?: string } = {}): Promise<AuditReport> {
    const { head, fault, warning } = await this.#context.store.scan((db) => verifyChain(db, keptHead?.trim()));
    const first = fault ?? (await secretsProblem(this.#context));
    // A head that was mistyped says nothing about the log.
    if (!fault?.code.startsWith("audit_head_"))
      await keepCheck(this.#context, "audit", head.position, first ? [first] : []);
    return {
      ok: !first,
      entries: head.position,
      head: head.hash,
      fault: first && explain(first, this.#context.lang),
      warning: warning && explain(warning, this.#context.lang),
    };
  }
}
