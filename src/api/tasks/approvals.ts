// What waits for the owner's yes or no.

import assert from "node:assert";
import { listApprovals } from "../../approval/queries.js";
import type { Approval } from "../../approval/types.js";
import { only } from "../../base/arguments.js";
import { fail } from "../../base/error.js";
import { checkId } from "../../base/names.js";
import { decideApproval } from "../../engine/task/approvals.js";
import { isCard } from "../../message/envelope.js";
import { ABOUT_A_BILL, checkBillStands } from "../../runtime/collect/bill-news.js";
import type { Context } from "../../runtime/context.js";
import type { Db } from "../../store/schema.js";
import { seqOf } from "../../store/store.js";
import { keptFor, matterOf, viewApproval } from "../../view/approval.js";
import type { ApprovalView } from "../../view/shapes/index.js";
import { flag, PAGING, text, yesOrNo } from "../fields.js";
import { Download, operation } from "../operation.js";
import { confirmOwner } from "../owner.js";
import { pageOf } from "../paging.js";
import { ANY_FILE } from "./files.js";
import { resolveTask, SCOPE } from "./resolve.js";

async function resolveApproval(db: Db, id: string): Promise<Approval> {
  return only(await listApprovals(db, { idPrefix: checkId(id) }, 2), id, () => fail("approval_unknown", { id }));
}

async function keptFile({ store, protocols }: Context, id: string, sha256: string): Promise<Download> {
  const inbound = await store.read(async (db) => keptFor(db, await resolveApproval(db, id), protocols));
  if (!inbound || isCard(inbound) || inbound.taskId === null) return fail("task_file_unknown");
  const { message, blobs } = inbound;
  const files =
    message.type === "request" ? message.brief.files : message.type === "result" ? message.result.files : [];
  const [file, bytes] = [files.find((each) => each.sha256 === sha256), blobs?.get(sha256)];
  return file && bytes ? new Download(file.name, ANY_FILE, bytes) : fail("task_file_unknown");
}

async function decide(context: Context, prefix: string, approved: boolean): Promise<ApprovalView> {
  const { store, engine, lang } = context;
  const { id, billed, matter } = await store.read(async (db) => {
    const found = await resolveApproval(db, prefix);
    const billed = found.status === "open" && ABOUT_A_BILL.includes(found.kind) ? found.taskKey : null;
    return { id: found.id, billed, matter: await matterOf(db, found, lang, context.protocols) };
  });
  if (billed !== null) await checkBillStands(context, billed);
  if (approved) await confirmOwner(context, "approval approve");
  await engine.run(decideApproval, id, approved);
  const [decided] = await store.read((db) => listApprovals(db, { idPrefix: id }, 1));
  assert(decided, "approvals are never deleted");
  return viewApproval(decided, matter, lang);
}

const decision = (verb: "approve" | "deny") =>
  operation({
    help: verb === "approve" ? "approvalApprove" : "approvalDeny",
    input: { id: text },
    args: ["id"],
    run: (context, { id }) => decide(context, id, verb === "approve"),
    output: ({ approval }) => approval,
    http: { route: `POST /approvals/{id}/${verb}`, id: verb },
    cli: { usage: `approval ${verb} <id>`, examples: ["9b4d"], sends: true, show: "approvalLine" },
  });

export const approvalOperations = {
  /** The open approvals, or with `all` the decided ones too. */
  "approvals.list": operation({
    help: "approvalList",
    input: {
      all: flag("--all", "approvalAll", yesOrNo),
      task: flag("--task <id>", "ofTask"),
      peer: SCOPE.peer,
      role: SCOPE.role,
      ...PAGING,
    },
    run: (context, { all, task, ...options }) =>
      context.store.read(async (db) => {
        if (task === undefined && (options.peer ?? options.role) !== undefined) fail("value_missing", { name: "task" });
        const taskKey = task === undefined ? undefined : (await resolveTask(context, db, task, options)).key;
        return pageOf(
          options,
          (limit, before) => listApprovals(db, { status: all ? undefined : "open", taskKey, before }, limit),
          ({ id }) => seqOf(db, "approvals", id),
          async (approval) =>
            viewApproval(approval, await matterOf(db, approval, context.lang, context.protocols), context.lang),
        );
      }),
    output: ({ page, approval }) => page(approval),
    http: { route: "GET /approvals", id: "listApprovals" },
    cli: { usage: "approval list", show: "approvalList" },
  }),
  "approvals.file": operation({
    internal: true,
    input: { id: text, sha256: text },
    run: (context, { id, sha256 }) => keptFile(context, id, sha256),
    http: {
      route: "GET /approvals/{id}/files/{sha256}",
      id: "getWaitingFile",
      summary: "A file of a message in quarantine, which has no task yet.",
      downloads: [ANY_FILE],
    },
  }),
  "approvals.approve": decision("approve"),
  "approvals.deny": decision("deny"),
};
