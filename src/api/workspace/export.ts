// Writes the node out as a workspace of the protocol's own scripts.

import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { type Text, writeAll } from "../../base/atomic-files.js";
import { fail } from "../../base/error.js";
import { isObject, type Json, tryParseJson, writeJson } from "../../base/json/json.js";
import { iso } from "../../base/time.js";
import type { Lang } from "../../catalogue/phrase.js";
import { folderOf } from "../../protocol/agent-network/workspace/read.js";
import type { Context } from "../../runtime/context.js";
import type { Db } from "../../store/schema.js";
import { eachTask } from "../../task/queries.js";
import { friendRecords, identityRecord, ledgerTotals, taskRecord, transactionRecords } from "./records.js";

/** On Windows these name devices, whatever extension follows. */
const WINDOWS_DEVICE = /^(con|prn|aux|nul|com\d|lpt\d)(?=\.|$)/i;

export interface ExportReport {
  folder: string;
  peers: number;
  tasks: number;
}

/** Python reads `1` as an integer and prints it so, where the scripts have always stored and shown `1.0`. */
function textOf(value: Json): string {
  const wholeAmount = /^( *"(balance|total\w+|amount|budgetLimit|ratePerKToken|baseCost|profitAmount)": \d+)(,?)$/gm;
  return `${writeJson(value, 2).replace(wholeAmount, "$1.0$3")}\n`;
}

/** A workspace that is in use has the only copy of its passwords, so only an earlier export is written over. */
async function checkFree(folder: string, agentId: Json | undefined): Promise<void> {
  const taken = ["identity.json", "friends.json", "ledger.json"].find((name) => existsSync(join(folder, name)));
  if (!taken) return;
  const text = await readFile(join(folder, "identity.json"), "utf8").catch(() => "");
  const earlier = tryParseJson(text);
  const isOurExport = isObject(earlier) && "exportedAt" in earlier && earlier.agentId === agentId;
  if (!isOurExport || text.includes('"password"')) fail("file_exists", { path: join(folder, taken) });
}

/** The ledger can be larger than a string, so its list is written a page at a time, as the last field. */
async function* ledgerText(db: Db, lang: Lang): AsyncGenerator<string> {
  yield textOf(await ledgerTotals(db)).replace(/\n}\n$/, ',\n  "transactions": [');
  let separator = "";
  for await (const page of transactionRecords(db, lang)) {
    yield separator + textOf(page).slice("[".length, -"\n]\n".length).replaceAll("\n", "\n  ");
    separator = ",";
  }
  yield separator ? "\n  ]\n}\n" : "]\n}\n";
}

export function writeWorkspace(
  { store, world, lang }: Context,
  workspace: string,
  signal?: AbortSignal,
): Promise<ExportReport> {
  const folder = folderOf(workspace);
  return store.scan(async (db) => {
    const [identity, friends] = [await identityRecord(db), await friendRecords(db)];
    await checkFree(folder, identity.agentId);
    let tasks = 0;
    async function* files(): AsyncGenerator<[string, Text]> {
      yield ["identity.json", textOf({ ...identity, exportedAt: iso(world.nowMs()) })];
      yield ["friends.json", textOf({ friends })];
      yield ["ledger.json", ledgerText(db, lang)];
      const copies = new Map<string, number>();
      for await (const task of eachTask(db)) {
        if (task.traits.answers !== "mailed") continue;
        // Two requesters may have chosen one id.
        const name = task.taskId.replaceAll(":", "_").replace(WINDOWS_DEVICE, "_$&");
        const copy = (copies.get(name.toLowerCase()) ?? 0) + 1;
        copies.set(name.toLowerCase(), copy);
        yield [join("tasks", `${name}${copy > 1 ? `~${copy}` : ""}.json`), textOf(await taskRecord(db, task, lang))];
        tasks += 1;
      }
    }
    await writeAll(folder, ["tasks", "inbox", "outbox"], files(), signal);
    return { folder, peers: friends.length, tasks };
  });
}
