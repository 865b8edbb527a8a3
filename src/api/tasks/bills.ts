// The owner's own dealings with a task's bill. Each gives the task as it then stands.

import { fail } from "../../base/error.js";
import { parseAmount } from "../../billing/amount.js";
import { disputeByHand, refundByHand, reviseByHand, settleByHand, withdrawByHand } from "../../engine/money/bills.js";
import type { UnitOfWork } from "../../engine/unit.js";
import { checkBillStands } from "../../runtime/collect/bill-news.js";
import type { Context } from "../../runtime/context.js";
import { getTask } from "../../task/queries.js";
import type { TaskView } from "../../view/shapes/index.js";
import { viewTask } from "../../view/task.js";
import { amount, choice, figure, flag, optionalText, remark, whole } from "../fields.js";
import { operation } from "../operation.js";
import { confirmOwner } from "../owner.js";
import { parseSettings } from "../setup/config.js";
import { id, peer, readTask, SCOPE, SENT_AND_SHOWN, type TaskScope } from "./resolve.js";

const DISPUTABLE = ["totalAmount", "profitMargin", "tokenCount", "ratePerKToken", "baseCost", "profitAmount"];

/**
 * First fetches what the other side has said, and fails with `bill_changed` if that has changed the bill. Only then is
 * the owner asked to confirm `act`.
 */
async function changeBill(
  context: Context,
  { id, ...scope }: TaskScope & { id: string },
  act: string | null,
  change: (unit: UnitOfWork, key: string) => Promise<void>,
): Promise<TaskView> {
  const { key } = await readTask(context, id, scope);
  await checkBillStands(context, key);
  if (act) await confirmOwner(context, act);
  return context.engine.run(async (unit) => {
    await change(unit, key);
    return viewTask(unit.db, await getTask(unit.db, key), context.lang);
  });
}

export const billOperations = {
  /** As requester: objects to a bill that waits to be paid. */
  "bills.dispute": operation({
    help: "billDispute",
    input: {
      id,
      reason: remark,
      peer,
      field: flag("--field <field>", "billField", { schema: choice(DISPUTABLE).optional(), http: optionalText }),
      expected: flag("--expected <value>", "billExpected", remark.optional()),
    },
    args: ["id", "reason"],
    run: (context, { id, peer, reason, expected = null, field = expected && "totalAmount" }) =>
      changeBill(context, { id, peer, role: "requester" }, null, (unit, key) =>
        disputeByHand(unit, key, { reason, disputedField: field, expectedValue: expected }),
      ),
    output: ({ task }) => task,
    http: { route: "POST /bills/{id}/dispute", id: "disputeBill", query: ["peer"] },
    cli: {
      usage: "bill dispute <task> [reason]",
      examples: ['3f2a "Too many tokens for one paragraph"'],
      asks: { reason: "askReason" },
      ...SENT_AND_SHOWN,
    },
  }),

  /** As provider: sends another bill in place of a disputed one, three times at most. */
  "bills.revise": operation({
    help: "billRevise",
    input: {
      id,
      peer,
      /** Bills as many of the tokens as this pays for. */
      amount: flag("--amount <amount>", "billMost", amount.optional()),
      tokens: flag("--tokens <count>", "billTokens", whole(1, 1e12).optional()),
      rate: flag("--rate <rate>", "billRate", figure.optional()),
      margin: flag("--margin <margin>", "billMargin", figure.optional()),
    },
    args: ["id"],
    needsOptions: true,
    run(context, { id, peer, tokens, rate, margin, amount }) {
      if ((tokens ?? rate ?? margin ?? amount) === undefined)
        fail("value_missing", { name: "tokens / rate / margin / amount" });
      const revision = {
        ...parseSettings({ ratePerKToken: rate, profitMargin: margin }),
        tokenCount: tokens,
        mostMicros: amount === undefined ? undefined : parseAmount(amount),
      };
      const which = { id, peer, role: "provider" } as const;
      return changeBill(context, which, "bill revise", (unit, key) => reviseByHand(unit, key, revision));
    },
    output: ({ task }) => task,
    http: { route: "POST /bills/{id}/revise", id: "reviseBill", query: ["peer"] },
    cli: { usage: "bill revise <task>", examples: ["3f2a --tokens 4000"], ...SENT_AND_SHOWN },
  }),

  /** As provider: takes a disputed bill back, so that the work is free. */
  "bills.withdraw": operation({
    help: "billWithdraw",
    input: { id, reason: remark.optional(), peer },
    args: ["id"],
    run: (context, { id, peer, reason = null }) =>
      changeBill(context, { id, peer, role: "provider" }, "bill withdraw", (unit, key) =>
        withdrawByHand(unit, key, reason),
      ),
    output: ({ task }) => task,
    http: { route: "POST /bills/{id}/withdraw", id: "withdrawBill", query: ["peer"] },
    cli: { usage: "bill withdraw <task> [reason]", examples: ["3f2a"], ...SENT_AND_SHOWN },
  }),

  /** Pays an open bill, or as provider books it as paid: its total, or a smaller `amount` that the owners agree on. */
  "bills.settle": operation({
    help: "billSettle",
    input: { id, ...SCOPE, amount: flag("--amount <amount>", "billAmount", amount.optional()) },
    args: ["id"],
    run: (context, { amount, ...which }) =>
      changeBill(context, which, "bill settle", (unit, key) =>
        settleByHand(unit, key, amount === undefined ? null : parseAmount(amount)),
      ),
    output: ({ task }) => task,
    http: { route: "POST /bills/{id}/settle", id: "settleBill", query: ["peer", "role", "customer"] },
    cli: { usage: "bill settle <task>", examples: ["3f2a --amount 0.05"], ...SENT_AND_SHOWN },
  }),

  /**
   * Gives back a part or all of a paid bill, once. The provider does that, and the requester's node books it too. For
   * an agent that sends no bills, the requester does it. A customer gets the markup on it back as well.
   */
  "bills.refund": operation({
    help: "billRefund",
    input: { id, amount: amount.optional(), ...SCOPE },
    args: ["id", "amount"],
    run: (context, { amount, ...which }) =>
      changeBill(context, which, "bill refund", (unit, key) =>
        refundByHand(unit, key, amount === undefined ? null : parseAmount(amount)),
      ),
    output: ({ task }) => task,
    http: { route: "POST /bills/{id}/refund", id: "refundBill", query: ["peer", "role", "customer"] },
    cli: { usage: "bill refund <task> [amount]", examples: ["3f2a", "3f2a 0.05"], ...SENT_AND_SHOWN },
  }),
};
