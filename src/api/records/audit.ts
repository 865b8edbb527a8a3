// The audit log.

import assert from "node:assert";
import { z } from "zod";
import { firstUnsound, verifyChain } from "../../audit/chain.js";
import { type AuditEntry, type AuditFilter, listAudit } from "../../audit/log.js";
import { spanOf } from "../../base/arguments.js";
import { explain } from "../../base/error.js";
import type { JsonObject } from "../../base/json/json.js";
import { checkId } from "../../base/names.js";
import { iso } from "../../base/time.js";
import { type Lang, systemLang } from "../../catalogue/phrase.js";
import { checkAccount } from "../../customer/queries.js";
import { type Context, confined } from "../../runtime/context.js";
import { readIdentity, readSettings } from "../../settings/queries.js";
import type { Db } from "../../store/schema.js";
import type { AuditFileReport, AuditReport, AuditView } from "../../view/shapes/index.js";
import { listSteps } from "../../workflow/queries.js";
import { DATES, flag, ofCustomer, PAGING } from "../fields.js";
import type { Checked } from "../input.js";
import { Download, operation } from "../operation.js";
import { pageOf } from "../paging.js";
import { resolveRun, resolveTask } from "../tasks/resolve.js";
import { keepCheck, latestCheck, secretsProblem } from "./checks.js";

const EXPORT_PAGE = 1000;
const MEDIA_TYPES = { jsonl: "application/x-ndjson", csv: "text/csv" };

/** The log also names tasks that were never stored, such as a stranger's, so a whole id is looked for there first. */
async function taskIdOf(context: Context, db: Db, id: string): Promise<string> {
  const customerId = confined(context, undefined);
  const isLogged = (await listAudit(db, { taskId: checkId(id), customerId }, 1)).length > 0;
  return isLogged ? id : (await resolveTask(context, db, id)).taskId;
}

async function idsOfRun(context: Context, db: Db, id: string): Promise<string[]> {
  const { id: runId } = await resolveRun(context, db, id);
  return [runId, ...(await listSteps(db, { runId })).flatMap(({ tries }) => tries.map(({ taskId }) => taskId))];
}

const SCOPE = {
  task: flag("--task <id>", "ofTask"),
  /** A workflow's run, with all its tasks. */
  run: flag("--run <id>", "ofRun"),
  action: flag("--action <action>", "auditAction"),
  customer: ofCustomer,
  ...DATES,
};

async function filterOf(
  db: Db,
  context: Context,
  { task, run, action, ...scope }: Checked<typeof SCOPE>,
): Promise<AuditFilter> {
  const customer = confined(context, scope.customer);
  return {
    ...spanOf(scope),
    action,
    taskIds: run === undefined ? undefined : await idsOfRun(context, db, run),
    taskId: task === undefined ? undefined : await taskIdOf(context, db, task),
    customerId: customer === undefined ? undefined : await checkAccount(db, customer),
  };
}

/** A chosen peer's record counts every customer's tasks. */
const OF_ALL_CUSTOMERS = ["completed", "ended", "score", "rating", "turn"];

/** One customer's share of the log, which the owner may hand to it, names no other. Its own token is shown less still. */
function detailsOf({ details, customerId }: AuditEntry, filter: AuditFilter, isToken: boolean): JsonObject {
  const hidden = [
    // In format 1, the entry of a task that was denied another customer's records says whose they were.
    ...(filter.customerId !== undefined && details.allowed === false && details.scope !== `customers/${customerId}`
      ? ["scope", "collection"]
      : []),
    ...(isToken || filter.customerId !== undefined ? OF_ALL_CUSTOMERS : []),
    ...(isToken && details.actor_role === "operator" ? ["actor"] : []),
  ];
  const shown = Object.fromEntries(Object.entries(details).filter(([name]) => !hidden.includes(name)));
  return customerId === null ? shown : { ...shown, customer_id: customerId };
}

/** @internal */
export function viewEntry(entry: AuditEntry, filter: AuditFilter, { customerId }: Context): AuditView {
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

/** A wrong filter or a missing key fails here, before any piece is asked for. */
async function pieces(
  context: Context,
  scope: Checked<typeof SCOPE>,
  format: "jsonl" | "csv",
): Promise<AsyncIterable<string>> {
  const { store, root, vault, world } = context;
  const filter = await store.read((db) => filterOf(db, context, scope));
  const signer = await root.store.read(async (db) => {
    const [{ agentId, signingKey: key }, { name: agentName }] = [await readIdentity(db), await readSettings(db)];
    return {
      agentId,
      agentName,
      key,
      privateKey: (await vault.read(db, "signingKey")) ?? assert.fail("a node has a key"),
    };
  });
  const { sinceMs, untilMs, customerId: customer, action, taskId: task, taskIds } = filter;
  const [since, until] = [sinceMs, untilMs].map((ms) => (ms === undefined ? undefined : iso(ms)));
  const asked: JsonObject = JSON.parse(JSON.stringify({ customer, since, until, action, task, run: taskIds?.[0] }));
  const file = new (await import("../../view/audit-file.js")).AuditFile(format);
  async function* written(): AsyncGenerator<string> {
    let unsound: string | null = null;
    for (let [after, isLast] = [0, false]; !isLast; ) {
      const read = await store.scan((db) => listAudit(db, filter, EXPORT_PAGE + 1, after));
      const entries = read.slice(0, EXPORT_PAGE);
      [after, isLast] = [entries.at(-1)?.seq ?? after, read.length === entries.length];
      unsound ??= await root.store.scan((db) =>
        firstUnsound(
          db,
          entries.map(({ seq }) => seq),
        ),
      );
      const rows = entries.map((entry) => ({
        ...viewEntry(entry, filter, context),
        // Its gaps would count the entries of others.
        position: context.customerId === null ? entry.position : null,
        hash: entry.hash,
      }));
      yield file.write(
        rows,
        isLast ? { ...signer, exportedAt: iso(world.nowMs()), filter: asked, unsound } : undefined,
      );
    }
  }
  return written();
}

/**
 * Checks the text of an exported audit log by the key in it, with no node and no network. Whose key that is, is for the
 * reader to see: give the `fingerprint` that the node's operator has told you.
 */
export async function verifyAuditExport(
  text: string,
  { fingerprint, lang = systemLang() }: { fingerprint?: string; lang?: Lang } = {},
): Promise<AuditFileReport> {
  const { fault, ...found } = (await import("../../view/audit-file.js")).checkAuditFile(text, fingerprint);
  return { ok: fault === null, ...found, fault: fault && explain(fault, lang) };
}

export const auditOperations = {
  "audit.list": operation({
    help: "auditList",
    input: { ...SCOPE, ...PAGING },
    forCustomers: true,
    run: (context, options) =>
      context.store.scan(async (db) => {
        const filter = await filterOf(db, context, options);
        return pageOf(
          options,
          (limit, before) => listAudit(db, { ...filter, before }, limit),
          ({ seq }) => seq,
          (entry) => viewEntry(entry, filter, context),
        );
      }),
    output: ({ page, auditEntry }) => page(auditEntry),
    http: { route: "GET /audit", id: "listAudit" },
    cli: { usage: "audit list", examples: ["--customer acme"], show: "auditList" },
  }),

  "audit.pieces": operation({
    internal: true,
    input: {
      ...SCOPE,
      format: flag(
        "--format <format>",
        "auditFormat",
        z.enum(["jsonl", "csv"]).default("jsonl").describe("JSON Lines or CSV."),
      ),
    },
    forCustomers: true,
    run: (context, { format, ...scope }) => pieces(context, scope, format),
    http: {
      route: "GET /audit/export",
      id: "exportAudit",
      summary: "The entries, oldest first, with their hashes. The last has the signature.",
      downloads: Object.values(MEDIA_TYPES),
      answer: (content, { format }) => new Download(`audit.${format}`, MEDIA_TYPES[format], content),
    },
  }),

  /** Recomputes the hash chain, and names the first entry that was altered or removed. `head` is an earlier check's. The master key must be right too. */
  "audit.verify": operation({
    help: "auditVerify",
    input: { head: flag("--head <hash>", "auditHead") },
    effect: "reads",
    async run(context, { head: keptHead }): Promise<AuditReport> {
      const { head, fault, warning } = await context.store.scan((db) => verifyChain(db, keptHead?.trim()));
      const first = fault ?? (await secretsProblem(context));
      // A head that was mistyped says nothing about the log.
      if (!fault?.code.startsWith("audit_head_"))
        await keepCheck(context, "audit", head.position, first ? [first] : []);
      return {
        ok: !first,
        entries: head.position,
        head: head.hash,
        fault: first && explain(first, context.lang),
        warning: warning && explain(warning, context.lang),
      };
    },
    output: ({ auditReport }) => auditReport,
    http: { route: "POST /audit/verification", id: "verifyAudit" },
  }),

  "audit.latestCheck": latestCheck("audit", "showAuditCheck"),
};
