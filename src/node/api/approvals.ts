import assert from "node:assert";
import { listApprovals } from "../../approval/queries.js";
import type { Approval, ApprovalKind } from "../../approval/types.js";
import { fail, inWords } from "../../base/error.js";
import { checkId } from "../../base/names.js";
import { iso } from "../../base/time.js";
import { fromMicros } from "../../billing/amount.js";
import { questions } from "../../catalogue/notes.js";
import { fill, type Lang } from "../../catalogue/phrase.js";
import { decideApproval } from "../../engine/approvals.js";
import { ALREADY_CHECKED } from "../../engine/reconsider.js";
import { findMessage, readBody } from "../../message/queries.js";
import { findPeer } from "../../peer/queries.js";
import type { Db } from "../../store/schema.js";
import { getTask } from "../../task/queries.js";
import type { Brief, Result } from "../../task/types.js";
import { type Limited, limitOf, only } from "../arguments.js";
import type { Context } from "../context.js";
import { translator } from "../wiring.js";

/** What an approval is about. */
interface Matter {
  taskId: string | null;
  counterpartyId: string | null;
  counterpartyName: string | null;
  counterpartyEmail: string | null;
  /** The task that would be sent, run or paid for. */
  task: Brief | null;
  /** The result that would be accepted. */
  result: Pick<Result, "content" | "format"> | null;
  /** What would be paid or booked. For a task that has yet to run, its budget. */
  amount: number | null;
  /** Why a bill is disputed, or a message is in doubt. */
  reason: string | null;
  messageId: string | null;
}

export interface ApprovalView extends Matter {
  id: string;
  kind: ApprovalKind;
  status: Approval["status"];
  question: string;
  createdAt: string;
  decidedAt: string | null;
}

function shownResult(result: Result | null): Matter["result"] {
  return result && { content: result.content, format: result.format };
}

async function taskMatter(db: Db, { kind, about }: Approval, taskKey: string, lang: Lang): Promise<Matter> {
  const { taskId, peerId, peerName, peerAddress, brief, budgetMicros, bill, result } = await getTask(db, taskKey);
  const micros = kind === "income" ? (bill?.offeredMicros ?? bill?.paidMicros ?? null) : budgetMicros;
  const doubtful = kind === "resend" ? await findMessage(db, { id: about }) : null;
  const reason = doubtful ? doubtful.problem : kind === "dispute" && bill?.dispute?.reason;
  return {
    taskId,
    counterpartyId: peerId,
    counterpartyName: peerName,
    counterpartyEmail: peerAddress,
    task: brief,
    result: kind === "review" ? shownResult(result) : null,
    amount:
      kind === "pay" || kind === "dispute"
        ? (bill?.lines.totalAmount ?? null)
        : micros === null
          ? null
          : fromMicros(micros),
    reason: reason ? inWords(reason, lang) : null,
    messageId: doubtful?.id ?? null,
  };
}

/** Once it is decided, the kept message is gone or has become another, and little is left to show. */
async function messageMatter(db: Db, { about }: Approval): Promise<Matter> {
  const kept = await findMessage(db, { id: about });
  const text = kept && (await readBody(db, about)).text;
  const inbound =
    kept && text !== null ? await translator.read({ subject: kept.subject, text }, ALREADY_CHECKED) : null;
  const message = inbound?.message;
  const micros =
    message?.type === "request" ? message.budgetMicros : message?.type === "approval" ? message.amountMicros : null;
  const billed = message && "bill" in message ? message.bill?.lines.totalAmount : null;
  return {
    taskId: kept?.taskId ?? null,
    counterpartyId: kept?.peerId ?? null,
    counterpartyName: (await findPeer(db, "id", kept?.peerId ?? null))?.name ?? inbound?.senderName ?? null,
    counterpartyEmail: kept?.address ?? null,
    task: message?.type === "request" ? message.brief : null,
    result: message?.type === "result" ? shownResult(message.result) : null,
    amount: micros === null ? (billed ?? null) : fromMicros(micros),
    reason: null,
    messageId: kept?.id ?? null,
  };
}

function matterOf(db: Db, approval: Approval, lang: Lang): Promise<Matter> {
  return approval.taskKey === null ? messageMatter(db, approval) : taskMatter(db, approval, approval.taskKey, lang);
}

function viewApproval(
  { id, kind, status, createdAtMs, decidedAtMs }: Approval,
  matter: Matter,
  lang: Lang,
): ApprovalView {
  const isFree = (kind === "send" || kind === "take") && matter.amount === null;
  const question = fill(questions[isFree ? (`${kind}Unbilled` as const) : kind], lang, {
    peer: matter.counterpartyName ?? matter.counterpartyId ?? "?",
    address: matter.counterpartyEmail ?? "-",
    amount: matter.amount ?? "?",
    reason: matter.reason ?? "",
  });
  return {
    id,
    kind,
    status,
    question,
    ...matter,
    createdAt: iso(createdAtMs),
    decidedAt: decidedAtMs === null ? null : iso(decidedAtMs),
  };
}

export class Approvals {
  readonly #context: Context;

  /** @internal */
  constructor(context: Context) {
    this.#context = context;
  }

  /** The open approvals, or with `all` the decided ones too. */
  list(options: Limited & { all?: boolean } = {}): Promise<ApprovalView[]> {
    const { store, lang } = this.#context;
    return store.read(async (db) => {
      const approvals = await listApprovals(db, options.all ? {} : { status: "open" }, limitOf(options));
      return Promise.all(
        approvals.map(async (approval) => viewApproval(approval, await matterOf(db, approval, lang), lang)),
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
    const { id, matter } = await store.read(async (db) => {
      const found = only(await listApprovals(db, { idPrefix: checkId(prefix) }, 2), prefix, () =>
        fail("approval_unknown", { id: prefix }),
      );
      return { id: found.id, matter: await matterOf(db, found, lang) };
    });
    await engine.run(decideApproval, id, approved);
    const [decided] = await store.read((db) => listApprovals(db, { idPrefix: id }, 1));
    assert(decided, "approvals are never deleted");
    return viewApproval(decided, matter, lang);
  }
}
