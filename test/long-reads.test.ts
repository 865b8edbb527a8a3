import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { expect, test, vi } from "vitest";
import { served } from "./support/admin.js";
import { POSTGRES, tamper } from "./support/place.js";
import { scratch } from "./support/scratch.js";

const COUNT = 20_500;

async function large() {
  const host = await served("Host");
  tamper(
    host,
    `with recursive n(i) as (select 1 union all select i + 1 from n where i < ${COUNT})
       insert into transfers (id, "atMs", type, source, target, "amountMicros", memo)
       select 'tx-' || i, i, 'topup', 'owner', 'available', 1, '{}' from n;
     insert into accounts values ('owner', -${COUNT}), ('available', ${COUNT})`,
  );
  return host;
}

test("work goes on while the ledger is verified or exported, and each sees one state of it", async () => {
  const { node } = await large();
  const folder = scratch();
  const outcomes = [];
  for (const read of [() => node.ledger.verify(), () => node.ledger.csv(), () => node.exportWorkspace(folder)]) {
    let isOver = false;
    const reading = read().finally(() => {
      isOver = true;
    });
    for (const _commit of [1, 2, 3]) await node.ledger.topup(1);
    // On SQLite a commit takes a turn or two of the event loop, and each of the twenty pages takes one.
    if (!POSTGRES) expect(isOver).toBe(false);
    outcomes.push(await reading);
  }
  const ids = outcomes[1].match(/tx-\d+/g);
  expect([outcomes[0].ok, ids.length, new Set(ids).size, ids.at(-1)]).toEqual([true, COUNT, COUNT, `tx-${COUNT}`]);
  expect((await node.ledger.csv({ limit: 1010 })).match(/tx-\d+/g)).toEqual(ids.slice(-1001));
});

if (!POSTGRES) {
  test("no statement that reads a whole table runs on the thread that serves", async () => {
    const host = await served("Host", { topup: 1 });
    const owner = await host.as();
    const statement = Object.getPrototypeOf(new Sqlite(":memory:").prepare("select 1"));
    const spies = [vi.spyOn(statement, "all"), vi.spyOn(statement, "run")];
    const lines = ["ledger/export", "ledger/transactions", "audit/export", "audit?since=2020-01-01", "tasks?search=x"];
    for (const line of lines) expect((await owner(`GET /${line}`)).status).toBe(200);
    for (const journal of ["ledger", "audit"])
      expect((await owner(`POST /${journal}/verification`, {})).json.ok).toBe(true);
    await host.node.backup(join(scratch(), "copy.db"));
    const ran = spies.flatMap(({ mock }) => mock.contexts.map(({ source }) => source));
    expect(ran.filter((text) => /from "tokens"/.test(text))).not.toEqual([]);
    // The last row is found by its key.
    const others = ran.filter((text) => !text.includes("(select max(seq) from"));
    expect(others.filter((text) => /from "(transfers|audit)"| match |vacuum/.test(text))).toEqual([]);
  });
}
