// A host that is run as a business: its owner funds customers, prices agents and issues invoices, all in mid-run.
// The simulator keeps its own record of what was in force at each commit, and business-checks.ts goes by that.

import { HOUR, MINUTE } from "../support/post.js";

/** The kinds of link whose agents send no bills. */
const PRICED = ["guest", "a2a"];
const TERMS = {
  markup: [0, 0.1, 0.333, 0.9],
  creditLimit: [0, 0, 1.5, 20],
  monthlyCap: ["none", "none", "none", 0, 1.5, 5],
};
/** A task's usual budget is 1. */
const PRICES = { pricePerTask: [0, 0.03, 0.070001, 0.2, 0.9, 1.1], pricePerKtoken: [0.0033, 0.02, 0.3] };

export const micros = (amount) => Math.round(amount * 1e6);

class Business {
  /** By customer id: the terms in force, and what its owner has put in and taken out. */
  terms = new Map();
  moved = new Map();
  /** By peer id: its `general` price, and its capability's `own`. */
  prices = new Map();
  /** By task key: the markups when it was made, and its agent's prices when that was chosen. */
  pins = new Map();
  /** The journal's rows, each with the terms under which it was booked. */
  journal = [];
  /** Each invoice and statement as it was when it was issued. */
  issued = [];
  /** What to note if the owner's command is committed. */
  #onCommit = null;

  constructor(host, links, customers) {
    Object.assign(this, { host, links, customers, chance: host.network.chance });
    this.parties = [...customers.map(({ id }) => ({ customer: id })), ...links.map(({ peerId }) => ({ peer: peerId }))];
    for (const { id } of customers) {
      this.terms.set(id, { markup: 0, creditLimit: 0, monthlyCap: "none" });
      this.moved.set(id, { deposit: 0, payout: 0 });
    }
    host.business = this;
    host.afterCommit = () => host.network.guarded(() => this.#observe());
  }

  async #observe() {
    this.#onCommit?.();
    this.#onCommit = null;
    const { journal, pins } = this;
    const [rows, tasks] = await this.host.disk.read(async (db) => [
      await db
        .selectFrom("transfers")
        .selectAll()
        .where("seq", ">", journal.at(-1)?.seq ?? 0)
        .orderBy("seq")
        .execute(),
      await db
        .selectFrom("tasks")
        .select(["key", "taskId", "peerId", "customerId"])
        .where("role", "=", "requester")
        .execute(),
    ]);
    for (const { key, taskId, peerId, customerId } of tasks) {
      const pin = pins.get(key) ?? { taskId, markup: this.terms.get(customerId)?.markup ?? 0 };
      if (pin.peerId !== peerId) pins.set(key, { ...pin, peerId, prices: this.prices.get(peerId) });
    }
    for (const row of rows) journal.push({ ...row, terms: this.terms.get(row.customerId) });
  }

  /** A command that dies may have been committed, so it is noted at its commit and not at its answer. */
  async #give(command, note) {
    this.#onCommit = note;
    try {
      return await command(this.host.node);
    } finally {
      this.#onCommit = null;
    }
  }

  move(id, type, amount) {
    return this.#give(
      ({ customers }) => customers[type === "deposit" ? "topup" : "withdraw"](id, amount),
      () => (this.moved.get(id)[type] += micros(amount)),
    );
  }

  setTerms(id, changes) {
    return this.#give(
      ({ customers }) => customers.set(id, changes),
      () => this.terms.set(id, { ...this.terms.get(id), ...changes }),
    );
  }

  setPrice({ peerId, offers }) {
    const { chance } = this;
    const [per, isOwn] = [chance.oneOf(Object.keys(PRICES)), offers && chance.odds(0.3)];
    const amount = chance.oneOf(PRICES[per]);
    return this.#give(
      ({ peers }) => peers.set(peerId, { [per]: amount, ...(isOwn && { capability: "any-work" }) }),
      () => this.prices.set(peerId, { ...this.prices.get(peerId), [isOwn ? "own" : "general"]: { per, amount } }),
    );
  }

  /** A customer's account has refused something. Gives true if the owner has made room, which may be too little. */
  async relieve({ code }, customers = this.customers) {
    const { chance, reached } = this.host.network;
    reached.add(`account refuses with ${code}`);
    if (chance.odds(0.15)) return false;
    for (const { id } of customers) {
      if (code === "customer_funds_short") await this.move(id, "deposit", chance.oneOf([1.3, 5]));
      else await this.setTerms(id, { monthlyCap: chance.oneOf(["none", 4]) });
    }
    return true;
  }

  async issue(id) {
    const invoice = await this.host.node.invoices.issue(id);
    this.issued.push(invoice);
    return invoice;
  }

  /** Charges go on between the draft and its issue, and so may a second draft. */
  planInvoice(party) {
    const { chance, host } = this;
    const { reached } = host.network;
    const credit = ({ invoiceId }) => {
      const amount = chance.oneOf([undefined, 0.004, 0.05]);
      host.command(({ invoices }) => invoices.credit(invoiceId, amount), HOUR, ["credit_too_large"]);
    };
    const issue = async ({ invoiceId }) => {
      const invoice = await this.issue(invoiceId);
      if (party.customer) for (const _ of [1, 2]) if (chance.odds(0.5)) credit(invoice);
      return reached.add(`${invoice.kind} issued in mid-run`);
    };
    const month = chance.odds(0.25) ? "2030-01" : undefined;
    const create = async ({ invoices }) => {
      const draft = await invoices.create({ ...party, month });
      host.command(() => issue(draft), chance.oneOf([MINUTE, HOUR]), ["invoice_empty", "invoice_unknown"]);
      return true;
    };
    host.command(create, chance.oneOf([30 * MINUTE, HOUR, 6 * HOUR]));
  }
}

/** `links` are the host's own. */
export async function openBusiness(host, links, customers) {
  const business = new Business(host, links, customers);
  const { chance } = business;
  const sometimes = (odds, action, refusals) => {
    for (const withinMs of [20 * MINUTE, HOUR]) if (chance.odds(odds)) host.command(action, withinMs, refusals);
  };
  for (const { id } of customers) {
    const draw = (names) => Object.fromEntries(names.map((name) => [name, chance.oneOf(TERMS[name])]));
    await business.setTerms(id, draw(Object.keys(TERMS)));
    if (chance.odds(0.7)) await business.move(id, "deposit", chance.oneOf([0.3, 2.5, 20, 20]));
    sometimes(0.6, () => business.setTerms(id, draw(["markup", chance.oneOf(Object.keys(TERMS))])));
    sometimes(0.2, () => business.move(id, "payout", chance.oneOf([0.2, 2])), ["withdrawal_too_large"]);
  }
  for (const link of links.filter(({ kind }) => PRICED.includes(kind))) {
    if (chance.odds(0.85)) await business.setPrice(link);
    sometimes(0.5, () => business.setPrice(link));
  }
  sometimes(0.2, ({ config }) => config.set("invoiceRate", chance.oneOf([0.37, 7])).then(() => true));
  for (const party of business.parties)
    for (const _ of [1, 2]) if (chance.odds(party.customer ? 0.8 : 0.3)) business.planInvoice(party);
  return business;
}
