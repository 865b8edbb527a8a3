import { type Problem, problem } from "../base/error.js";
import type { Db } from "../store/schema.js";
import { accountsOf, type Memo, post, whyRefused } from "./accounts.js";
import { formatMicros } from "./amount.js";
import type { TransferType } from "./kinds.js";
import type { Micros } from "./types.js";

const PAGE = 1000;

export interface Replay {
  transfers: number;
  faults: Problem[];
  /** By task key: the holds not yet released, what was paid or earned, and what a customer was charged, less refunds. */
  holds: Map<string, Micros>;
  payments: Map<string, Micros>;
  charges: Map<string, [customerId: string | null, Micros]>;
  /** By the id of the credit note. */
  credits: Map<string, Micros>;
}

/** Replays the whole journal, and compares the outcome with the stored balances. */
export async function replayJournal(db: Db): Promise<Replay> {
  const replay: Replay = {
    transfers: 0,
    faults: [],
    holds: new Map(),
    payments: new Map(),
    charges: new Map(),
    credits: new Map(),
  };
  const computed = new Map<string, Micros>();
  for (let after = 0; ; ) {
    const rows = await db
      .selectFrom("transfers")
      .selectAll()
      .where("seq", ">", after)
      .orderBy("seq")
      .limit(PAGE)
      .execute();
    if (rows.length === 0) break;
    for (const { seq, id, type, source, target, amountMicros, taskKey, customerId, memo } of rows) {
      after = seq;
      replay.transfers += 1;
      const movement = { type: type as TransferType, amountMicros, memo: JSON.parse(memo) as Memo };
      const sound =
        amountMicros >= 0 &&
        accountsOf(movement)?.join() === [source, target].join() &&
        customerId === (movement.memo.customerId ?? null) &&
        !whyRefused(movement, (account) => computed.get(account) ?? 0) &&
        (type !== "release" || replay.holds.get(taskKey ?? "") === amountMicros);
      post(computed, [source, target], amountMicros);
      if (type === "credit") replay.credits.set(id, amountMicros);
      if (!sound) replay.faults.push(problem("ledger_entry_wrong", { id }));
      if (taskKey === null) continue;
      if (type === "hold") replay.holds.set(taskKey, amountMicros);
      else if (type === "release") replay.holds.delete(taskKey);
      else if (type === "charge") replay.charges.set(taskKey, [customerId, amountMicros]);
      else if (type === "rebate")
        replay.charges.set(taskKey, [
          customerId,
          (replay.charges.get(taskKey)?.[1] ?? 0) - amountMicros - (movement.memo.creditedMicros ?? 0),
        ]);
      else if (type.startsWith("refund_"))
        replay.payments.set(taskKey, (replay.payments.get(taskKey) ?? 0) - amountMicros);
      else replay.payments.set(taskKey, amountMicros);
    }
  }
  const accounts = await db.selectFrom("accounts").selectAll().execute();
  const stored = new Map(accounts.map((row) => [row.name, row.balanceMicros]));
  for (const account of new Set([...stored.keys(), ...computed.keys()])) {
    const figures = {
      stored: formatMicros(stored.get(account) ?? 0),
      computed: formatMicros(computed.get(account) ?? 0),
    };
    if (figures.stored !== figures.computed)
      replay.faults.push(problem("ledger_balance_wrong", { account, ...figures }));
  }
  return replay;
}
