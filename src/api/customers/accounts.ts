// A customer's funds, and the terms on which it spends them.

import { fail } from "../../base/error.js";
import { parseAmount, parseFigure, parseLimit } from "../../billing/amount.js";
import { type CustomerTerms, checkAccount, checkCustomer, termsOfCustomer } from "../../customer/queries.js";
import { moveCustomerFunds, setCustomerTerms } from "../../engine/customer/customers.js";
import { confined } from "../../runtime/context.js";
import { showCustomer } from "../../view/customer.js";
import { amount, figure, flag, optionalText, text } from "../fields.js";
import { operation } from "../operation.js";
import { runAsOwner } from "../owner.js";

const MAX_MARKUP = 10;

/** A bare 20 could be 20% or twenty times the cost. */
function markupOf(value: string | number): number {
  const markup = parseFigure(value, "fraction");
  const isClear = markup?.lt(1) || /[%％]\s*$/.test(String(value));
  return markup && isClear && markup.lte(MAX_MARKUP) ? markup.toNumber() : fail("markup_invalid", { value });
}

function loosens(before: CustomerTerms, after: CustomerTerms): boolean {
  const capOf = ({ capMicros }: CustomerTerms): number => capMicros ?? Number.POSITIVE_INFINITY;
  return after.markup < before.markup || after.creditMicros > before.creditMicros || capOf(after) > capOf(before);
}

const movement = (type: "deposit" | "payout", verb: "topup" | "withdraw") =>
  operation({
    help: type === "deposit" ? "customerTopup" : "customerWithdraw",
    input: { customer: text, amount, description: optionalText },
    args: ["customer", "amount", "description"],
    passphrase: type === "deposit" ? "customer topup" : undefined,
    run: ({ engine }, { customer, amount, description }) =>
      engine.run(async (unit) => {
        const id = await checkAccount(unit.db, customer);
        await moveCustomerFunds(unit, id, type, parseAmount(amount), description);
        return showCustomer(unit.db, id, unit.nowMs);
      }),
    output: ({ customer }) => customer,
    http: { route: `POST /customers/{customer}/${verb}`, id: `${verb}Customer` },
    cli: { usage: `customer ${verb} <customer> <amount>`, examples: ["acme 100"], show: "customerAccount" },
  });

export const accountOperations = {
  /** Its funds and its terms. */
  "customers.show": operation({
    help: "customerShow",
    input: { customer: text },
    args: ["customer"],
    forCustomers: true,
    run: (context, { customer }) =>
      context.store.read(async (db) =>
        showCustomer(db, await checkAccount(db, confined(context, customer) ?? customer), context.world.nowMs()),
      ),
    output: ({ customer }) => customer,
    http: { route: "GET /customers/{customer}", id: "showCustomer" },
    cli: { usage: "customer show <customer>", examples: ["acme"], show: "customerAccount" },
  }),

  /** Credits a customer, as when it has paid you. */
  "customers.topup": movement("deposit", "topup"),
  /** Takes funds back from a customer. What is held cannot be withdrawn, and nor can credit. */
  "customers.withdraw": movement("payout", "withdraw"),

  /** A task keeps the markup that it was made under. */
  "customers.set": operation({
    help: "customerSet",
    input: {
      customer: text,
      /** A fraction below 1, or a percentage such as `"20%"`. */
      markup: flag("--markup <share>", "customerMarkup", figure.optional()),
      /** How far below zero its balance may go. */
      creditLimit: flag("--credit-limit <amount>", "customerCreditLimit", figure.optional()),
      /** The most that it may be charged in a calendar month. `"none"` lifts it. */
      monthlyCap: flag("--monthly-cap <amount>", "customerMonthlyCap", figure.optional()),
    },
    args: ["customer"],
    needsOptions: true,
    run: (context, { customer, markup, creditLimit, monthlyCap }) =>
      runAsOwner(context, "customer set", async (unit, needsOwner) => {
        const id = await checkCustomer(unit.db, customer);
        const before = await termsOfCustomer(unit.db, id);
        const after: CustomerTerms = {
          ...before,
          ...(markup !== undefined && { markup: markupOf(markup) }),
          ...(creditLimit !== undefined && { creditMicros: parseLimit(creditLimit) }),
          ...(monthlyCap !== undefined && { capMicros: monthlyCap === "none" ? null : parseLimit(monthlyCap) }),
        };
        if (loosens(before, after)) await needsOwner();
        await setCustomerTerms(unit, id, after);
        return showCustomer(unit.db, id, unit.nowMs);
      }),
    output: ({ customer }) => customer,
    http: { route: "PATCH /customers/{customer}", id: "setCustomer" },
    cli: {
      usage: "customer set <customer>",
      examples: ["acme --markup 20%", "acme --credit-limit 50 --monthly-cap 500"],
      show: "customerAccount",
    },
  }),
};
