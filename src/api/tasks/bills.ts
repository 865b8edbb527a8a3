import { oneOf, wholeNumber } from "../../base/arguments.js";
import { fail } from "../../base/error.js";
import { parseAmount } from "../../billing/amount.js";
import type { UnitOfWork } from "../../engine/engine.js";
import { disputeByHand, reviseByHand, settleByHand, withdrawByHand } from "../../engine/money/bills.js";
import { checkBillStands } from "../../runtime/collect/bill-news.js";
import type { Context } from "../../runtime/context.js";
import { getTask } from "../../task/queries.js";
import { type TaskView, viewTask } from "../../view/task.js";
import { confirmOwner } from "../owner.js";
import { parseSettings } from "../setup/config.js";
import { remarkOf, resolveTask, type TaskScope } from "./resolve.js";

const DISPUTABLE = ["totalAmount", "profitMargin", "tokenCount", "ratePerKToken", "baseCost", "profitAmount"];

type Figure = number | string;
type Whose = Pick<TaskScope, "peer">;

export interface RevisionOptions extends Whose {
  tokens?: Figure;
  rate?: Figure;
  margin?: Figure;
  /** Bills as many of the tokens as this pays for. */
  amount?: Figure;
}

/**
 * The owner's own dealings with a task's bill. Each method gives the task as it then stands. It first fetches what
 * the other side has said, and fails with `bill_changed` if that has changed the bill.
 */
export class Bills {
  readonly #context: Context;

  /** @internal */
  constructor(context: Context) {
    this.#context = context;
  }

  /** As requester: objects to a bill that waits to be paid. */
  async dispute(
    id: string,
    reason: string,
    { field, expected, peer }: Whose & { field?: string; expected?: string } = {},
  ): Promise<TaskView> {
    const dispute = {
      reason: remarkOf("reason", reason),
      disputedField:
        field === undefined ? (expected === undefined ? null : "totalAmount") : oneOf("field", field, DISPUTABLE),
      expectedValue: expected === undefined ? null : remarkOf("expected", expected),
    };
    await this.#lookFirst(id, { peer, role: "requester" });
    return this.#change(id, { peer, role: "requester" }, (unit, key) => disputeByHand(unit, key, dispute));
  }

  /** As provider: sends another bill in place of a disputed one, three times at most. */
  async revise(id: string, { tokens, rate, margin, amount, peer }: RevisionOptions): Promise<TaskView> {
    if ([tokens, rate, margin, amount].every((given) => given === undefined)) {
      fail("value_missing", { name: "tokens / rate / margin / amount" });
    }
    const revision = {
      ...parseSettings({ ratePerKToken: rate, profitMargin: margin }),
      tokenCount: tokens === undefined ? undefined : wholeNumber("tokens", tokens, 1, 1e12),
      mostMicros: amount === undefined ? undefined : parseAmount(amount),
    };
    await this.#lookFirst(id, { peer, role: "provider" });
    await confirmOwner(this.#context, "bill revise");
    return this.#change(id, { peer, role: "provider" }, (unit, key) => reviseByHand(unit, key, revision));
  }

  /** As provider: takes a disputed bill back, so that the work is free. */
  async withdraw(id: string, { reason, peer }: Whose & { reason?: string } = {}): Promise<TaskView> {
    const why = reason === undefined ? null : remarkOf("reason", reason);
    await this.#lookFirst(id, { peer, role: "provider" });
    await confirmOwner(this.#context, "bill withdraw");
    return this.#change(id, { peer, role: "provider" }, (unit, key) => withdrawByHand(unit, key, why));
  }

  /** Pays an open bill, or as provider books it as paid: its total, or a smaller `amount` that the owners agree on. */
  async settle(id: string, { amount, ...scope }: TaskScope & { amount?: Figure } = {}): Promise<TaskView> {
    const amountMicros = amount === undefined ? null : parseAmount(amount);
    await this.#lookFirst(id, scope);
    await confirmOwner(this.#context, "bill settle");
    return this.#change(id, scope, (unit, key) => settleByHand(unit, key, amountMicros));
  }

  async #lookFirst(id: string, scope: TaskScope): Promise<void> {
    const { key } = await this.#context.store.read((db) => resolveTask(db, id, scope));
    await checkBillStands(this.#context.collector, key);
  }

  #change(id: string, scope: TaskScope, change: (unit: UnitOfWork, key: string) => Promise<void>): Promise<TaskView> {
    return this.#context.engine.run(async (unit) => {
      const { key } = await resolveTask(unit.db, id, scope);
      await change(unit, key);
      return viewTask(unit.db, await getTask(unit.db, key), this.#context.lang);
    });
  }
}
