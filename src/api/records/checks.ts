// The latest verification of the ledger and of the audit log. Either reads all of its journal, so it is done on demand.

import { explain, type Problem } from "../../base/error.js";
import { iso } from "../../base/time.js";
import type { Context } from "../../runtime/context.js";
import { fact } from "../../store/facts.js";
import type { CheckView } from "../../view/shapes/index.js";
import { operation } from "../operation.js";

interface Check {
  atMs: number;
  entries: number;
  faults: Problem[];
}

type Journal = "ledger" | "audit";

const MAX_FAULTS = 20;

/** Books that add up are no sound node if its secrets do not open. */
export function secretsProblem({ store, vault }: Context): Promise<Problem | null> {
  return store.scan((db) => vault.problem(db, "all"));
}

/** A database that takes no writes is verified all the same. */
export async function keepCheck(
  { store, world }: Context,
  journal: Journal,
  entries: number,
  faults: Problem[],
): Promise<void> {
  const check = { atMs: world.nowMs(), entries, faults: faults.slice(0, MAX_FAULTS) };
  await store.transaction((tx) => fact<Check>(`${journal}Check`).write(tx, check)).catch(() => {});
}

export const latestCheck = (journal: Journal, id: string) =>
  operation({
    internal: true,
    async run({ store, lang }): Promise<CheckView | null> {
      const check = await store.read(fact<Check>(`${journal}Check`).read);
      if (!check) return null;
      const faults = check.faults.map((fault) => explain(fault, lang));
      return { checkedAt: iso(check.atMs), ok: faults.length === 0, entries: check.entries, faults };
    },
    output: ({ check }) => check.nullable(),
    http: { route: `GET /${journal}/verification`, id, summary: "The latest verification, or null." },
  });
