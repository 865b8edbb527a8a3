import { type Problem, problem } from "../base/error.js";
import type { Db } from "../store/schema.js";
import { formatMicros } from "./amount.js";
import { accountsOf, type Memo, type TransferType } from "./ledger.js";
import type { Micros } from "./types.js";

const PAGE = 1000;

export interface Replay {
  transfers: number;
  faults: Problem[];
  /** By task key: the holds not yet released, and what was paid or earned. */
  holds: Map<string, Micros>;
  payments: Map<string, Micros>;
}

/** Replays the whole journal, and compares the outcome with the stored balances. */
export async function replayJournal(db: Db): Promise<Replay> {
  const replay: Replay = { transfers: 0, faults: [], holds: new Map(), payments: new Map() };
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
    for (const { seq, id, type, source, target, amountMicros, taskKey, memo } of rows) {
      after = seq;
      replay.transfers += 1;
      computed.set(source, (computed.get(source) ?? 0) - amountMicros);
      computed.set(target, (computed.get(target) ?? 0) + amountMicros);
      const sound =
        amountMicros >= 0 &&
        accountsOf(type as TransferType, JSON.parse(memo) as Memo)?.join() === [source, target].join() &&
        (source !== "available" || (computed.get(source) ?? 0) >= 0) &&
        (type !== "release" || replay.holds.get(taskKey ?? "") === amountMicros);
      if (!sound) replay.faults.push(problem("ledger_entry_wrong", { id }));
      if (taskKey === null) continue;
      if (type === "hold") replay.holds.set(taskKey, amountMicros);
      else if (type === "release") replay.holds.delete(taskKey);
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
