import assert from "node:assert";
import { listApprovals } from "../../approval/queries.js";
import { type Limited, only } from "../../base/arguments.js";
import { fail } from "../../base/error.js";
import { checkId } from "../../base/names.js";
import { decideApproval } from "../../engine/task/approvals.js";
import { ABOUT_A_BILL, checkBillStands } from "../../runtime/collect/bill-news.js";
import type { Context } from "../../runtime/context.js";
import { seqOf } from "../../store/store.js";
import { type ApprovalView, matterOf, viewApproval } from "../../view/approval.js";
import { confirmOwner } from "../owner.js";
import { type Page, type Paged, pageOf } from "../paging.js";
import { resolveTask, type TaskScope } from "./resolve.js";

export class Approvals {
  readonly #context: Context;

  /** @internal */
  constructor(context: Context) {
    this.#context = context;
  }

  /** The open approvals, or with `all` the decided ones too. */
  async list(options: Limited & { all?: boolean } = {}): Promise<ApprovalView[]> {
    return (await this.page(options)).items;
  }

  /** @internal */
  page({ all, task, ...options }: Paged & TaskScope & { all?: boolean; task?: string }): Promise<Page<ApprovalView>> {
    const { store, lang } = this.#context;
    return store.read(async (db) => {
      if (task === undefined && (options.peer ?? options.role) !== undefined) fail("value_missing", { name: "task" });
      const taskKey = task === undefined ? undefined : (await resolveTask(db, task, options)).key;
      return pageOf(
        options,
        (limit, before) => listApprovals(db, { status: all ? undefined : "open", taskKey, before }, limit),
        ({ id }) => seqOf(db, "approvals", id),
        async (approval) => viewApproval(approval, await matterOf(db, approval, lang), lang),
      );
    });
  }

  approve(id: string): Promise<ApprovalView> {
    return this.#decide(id, true);
  }

  deny(id: string): Promise<ApprovalView> {
    return this.#decide(id, false);
  }

  async #decide(prefix: string, approved: boolean): Promise<ApprovalView> {
    const { store, engine, lang } = this.#context;
    const { id, billed, matter } = await store.read(async (db) => {
      const found = only(await listApprovals(db, { idPrefix: checkId(prefix) }, 2), prefix, () =>
        fail("approval_unknown", { id: prefix }),
      );
      const billed = found.status === "open" && ABOUT_A_BILL.includes(found.kind) ? found.taskKey : null;
      return { id: found.id, billed, matter: await matterOf(db, found, lang) };
    });
    if (billed !== null) await checkBillStands(this.#context.collector, billed);
    if (approved) await confirmOwner(this.#context, "approval approve");
    await engine.run(decideApproval, id, approved);
    const [decided] = await store.read((db) => listApprovals(db, { idPrefix: id }, 1));
    assert(decided, "approvals are never deleted");
    return viewApproval(decided, matter, lang);
  }
}
