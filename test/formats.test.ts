// Data that any version stored opens whole. scripts/make-format-fixture.mjs writes the fixture of a new format.

import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import Sqlite from "better-sqlite3";
import { Webhook } from "standardwebhooks";
import { expect, onTestFinished, test, vi } from "vitest";
import { createNode, openNode } from "../src/index.js";
import { MIGRATIONS } from "../src/store/migrations.js";
import { Vault } from "../src/store/vault.js";
import { user } from "./support/cli.js";
import { tamper } from "./support/place.js";
import { httpServer, scratch } from "./support/scratch.js";

function tablesOf(home) {
  const db = new Sqlite(join(home, "errandry.db"));
  onTestFinished(() => void db.close());
  return db.prepare("select sql from sqlite_master where sql is not null order by name").pluck().all();
}

test.each(MIGRATIONS.map((_step, index) => index + 1))(
  "a database of format %i opens, and its open task goes on",
  async (format) => {
    vi.stubEnv("ERRANDRY_MASTER_KEY", "the master key of the format fixtures");
    onTestFinished(() => void vi.unstubAllEnvs());
    const [home, fresh, sent] = [scratch(), scratch(), []];
    const read = (name) => readFileSync(`test/fixtures/formats/${format}/${name}`);
    writeFileSync(join(home, "errandry.db"), gunzipSync(read("errandry.db.gz")));
    const send = async (_to, { shown }) => sent.push(JSON.parse(shown)) && { outcome: "sent", transportId: null };
    const node = await openNode({
      home,
      lang: "en",
      channels: [{ name: "mail", destination: async () => "bob@example.test", send, close() {} }],
    });
    onTestFinished(() => node.close());

    const webhooks = await node.webhooks.list();
    const shown = {
      tasks: await node.tasks.list(),
      ledger: await node.ledger.show(),
      peers: await node.peers.list(),
      data: await node.data.list(),
      tokens: await node.tokens.list(),
      runs: await node.workflows.list(),
      templates: await node.templates.list(),
      planners: await node.planners.list(),
      schedules: await node.schedules.list(),
      webhooks,
      deliveries: webhooks[0] && (await node.webhooks.deliveries(webhooks[0].id)),
      invoices: await node.invoices.list(),
      vendors: await node.vendors.list(),
      bots: await node.bots.list(),
      tree: format >= 5 && (await node.tasks.tree("followed-and-hiring")),
    };
    expect(shown).toMatchObject(JSON.parse(read("shown.json")));
    const found = await node.tasks.list({ search: "回声 资料.txt" });
    expect(found.flatMap(({ taskId, runId }) => (runId ? [] : taskId))).toEqual([
      "dispatched-to-guest",
      "paid",
      "earned",
    ]);
    await node.approvals.approve((await node.approvals.list())[0].id);
    expect((await node.workflows.start("manual")).tasks.at(-1).description).toBe("翻译：已核对");
    if (format >= 4) {
      const { tasks } = await node.workflows.answer("asking", "是");
      expect(tasks.find(({ stepId }) => stepId === "last").description).toBe("答复：是");
      const { runId } = await node.schedules.run("weekly");
      expect((await node.workflows.show(runId)).tasks).toMatchObject([{ files: [{ name: "资料.txt" }] }]);
    }
    // A customer from before there were accounts may spend on credit what the node had.
    const account =
      format >= 6 ? { balance: format === 6 ? 4.5 : 4.62, creditLimit: 1 } : { balance: 0, creditLimit: 10 };
    expect(await node.customers.show("acme")).toMatchObject(account);
    expect((await node.peers.show("Bob")).standing.capabilities[0].completed).toBeGreaterThan(0);
    if (format >= 5) {
      expect((await node.tasks.thread("earned")).map(({ taskId }) => taskId)).toEqual([
        "earned",
        "followed-and-hiring",
      ]);
      expect(shown.tree.children).toMatchObject([{ agentName: "Carol", amount: 0.062808 }]);
    }
    await node.sync();
    expect(sent).toContainEqual(
      expect.objectContaining({ taskId: "in-review", messageType: "bill_approved", sig: expect.any(String) }),
    );
    expect([await node.ledger.verify(), await node.audit.verify()]).toMatchObject([{ ok: true }, { ok: true }]);

    // A step that was edited after its fixture was made would leave old and new nodes with different tables.
    await (await createNode({ home: fresh, name: "New" })).close();
    expect(tablesOf(home)).toEqual(tablesOf(fresh));
  },
);

test("the notices' webhook of format 1 keeps its secret, and is sent the notice that was pending", async () => {
  vi.stubEnv("ERRANDRY_MASTER_KEY", "the master key of the format fixtures");
  const [home, hook] = [scratch(), await httpServer((_request, response) => response.end())];
  const secret = `whsec_${Buffer.alloc(32, 7).toString("base64")}`;
  const sealed = new Vault("").seal("webhook", JSON.stringify({ url: `${hook.url}/notices`, secret }));
  writeFileSync(join(home, "errandry.db"), gunzipSync(readFileSync("test/fixtures/formats/1/errandry.db.gz")));
  // As that release left them, when its receiver had been down since just before the review was asked for.
  tamper(
    { home },
    `insert into secrets values ('webhook', '${sealed}');
     insert into facts values ('noticeTargets', '{"email":null,"webhookOrigin":"${hook.url}"}');
     insert into facts select 'notices:webhook', json_object('after', max(seq) - 1, 'sentAtMs', json('[]'), 'problem', null)
       from events where name = 'approval_needed';
     insert into jobs values ('notify', 'webhook', 'webhook', 0, 1, 3, null, 0)`,
  );
  const node = await openNode({ home, lang: "en", channels: [] });
  onTestFinished(() => node.close());
  await node.flush();

  const [{ url, body, headers }] = hook.requests;
  expect([url, new Webhook(secret).verify(JSON.stringify(body), headers)]).toMatchObject([
    "/notices",
    { type: "approval.waiting", data: { kind: "review", taskId: "in-review" } },
  ]);
  expect(await node.notices.show()).toMatchObject({ webhook: hook.url, problems: [] });
  expect(await node.webhooks.deliveries("notices")).toHaveLength(hook.requests.length);
});

test.each(["wal", "delete"])(
  "a database from a newer version, in journal mode %s, is refused and not touched",
  async (mode) => {
    const alice = await user("Alice");
    tamper(alice, `update format set version = version + 1; pragma journal_mode = ${mode}`);
    const files = () => readdirSync(alice.home).map((name) => [name, readFileSync(join(alice.home, name), "hex")]);
    const before = files();
    for (const args of [["status"], ["serve"], ["init", "--name", "Again"]])
      expect(await alice.refusal(args)).toMatchObject({ exit: 1, code: "store_too_new" });
    expect(files()).toEqual(before);
  },
);
