import { hash } from "node:crypto";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { updateIndex } from "../src/runtime/indexing.js";
import { openPostgres } from "../src/store/postgres/store.js";
import { boundsOf, recordSpans } from "../src/store/spans.js";
import { openSqlite } from "../src/store/sqlite/store.js";
import { served } from "./support/admin.js";
import { user } from "./support/cli.js";
import { connect } from "./support/mcp.js";
import { POSTGRES, storedText, tamper } from "./support/place.js";
import { ANSWER, DAY, postOffice, settle } from "./support/post.js";
import { eventually, scratch } from "./support/scratch.js";
import { hostOf, worker } from "./support/workflow.js";

const idsOf = (tasks) => tasks.map(({ taskId }) => taskId).join();
const found = async ({ node }, search, more) => idsOf(await node.tasks.list({ search, ...more }));

async function expectFinds(agent, expected) {
  const answers = {};
  for (const search of Object.keys(expected)) answers[search] = await found(agent, search);
  expect(answers).toEqual(expected);
}

async function storeOf({ home, databaseUrl }) {
  const store = await (databaseUrl ? openPostgres(databaseUrl) : openSqlite(join(home, "errandry.db")));
  onTestFinished(() => store.close());
  return store;
}

const rowsOf = (store, table) => store.read((db) => db.selectFrom(table).selectAll().execute());

/** Distinct words, each of which starts with `stem`. */
const wordsOf = (stem, count) =>
  Array.from({ length: count }, (_, index) => stem + hash("md5", `${index}`).slice(0, 8));

test("a search covers the request, the result and the names, on both sides", async () => {
  const answer = ({ taskId }) =>
    taskId === "full"
      ? { ...ANSWER, result: "Walrus", notes: "narwhal", files: [{ name: "orca.csv", content: "krill" }] }
      : { ...ANSWER, result: { line: "first\nsecond" } };
  const { alice, bob } = await postOffice().pair({ answer });
  await alice.delegate(bob, { id: "plain" });
  await alice.delegate(bob, {
    id: "full",
    title: "Aardvark",
    description: `${"Padding. ".repeat(2000)}Badger`,
    requirements: ["No cheetah"],
    input: { dingo: ["elk\tferret", 31337] },
    files: [{ name: "gecko-notes.txt", bytes: Buffer.from("heron") }],
  });
  await expectFinds(alice, { badger: "full", walrus: "", bob: "full,plain" });
  await settle(alice, bob);
  const words = "aardvark badger cheetah dingo ferret 31337 gecko-notes.txt walrus narwhal orca".split(" ");
  const expected = { ...Object.fromEntries(words.map((word) => [word, "full"])), "badger walrus": "full" };
  for (const agent of [alice, bob])
    await expectFinds(agent, { ...expected, second: "plain", "badger second": "", heron: "", null: "" });
});

test("words are found in any script, whatever their case, width and accents, and never as syntax", async () => {
  const { alice, bob } = await postOffice().pair();
  const texts = {
    zh: "请分析杭州冷链物流市场的3家𠮷野家SWOT。",
    fr: "Le Cafe\u0301 de la Straße, ΟΔΟΣ, co\u00adoperate",
    ja: "コーヒーを飲む 서울에서 ภาษาไทย",
    code: `C++ isn't "quoted" AND 50% a\\b 🚀 \ud83d ${"x".repeat(5000)}`,
  };
  for (const [id, description] of Object.entries(texts)) await alice.delegate(bob, { id, description });
  await expectFinds(alice, {
    ...{ 冷链: "zh", 链: "zh", 请: "zh", 场的3家: "zh", 𠮷: "zh", 𠮷野: "zh", "物流 杭州": "zh", ｓｗｏｔ: "zh" },
    ...{ 链冷: "", 冷物: "", 杭州物流: "" },
    ...{ cafe: "fr", CAFÉ: "fr", caf: "fr", afe: "", strasse: "fr", οδος: "fr", cooperate: "fr", "“café”,": "fr" },
    ...{ コーヒー: "ja", ｺｰﾋｰ: "ja", コーピー: "", 서울: "ja", ไทย: "ja" },
    ...{ "c++": "code", "isn't": "code", '"quoted': "code", "and 50%": "code", "a\\b": "code", "🚀": "code" },
    ...{ ["x".repeat(200)]: "code", "cafe OR 冷链": "", "NOT cafe": "", "tokens:cafe": "", "cafe & !": "" },
    ...{ "*": "", '"': "", "'": "", "\0": "", "\ud83d": "", "(cafe:*": "fr", " ": "code,ja,fr,zh" },
  });
});

test("a search that grows fourfold when it is folded still finds its task", async () => {
  const { alice, bob } = await postOffice().pair();
  // Each of these is one character for 株式会社.
  await alice.delegate(bob, { id: "firms", description: "㍿㍿" });
  expect(await found(alice, "㍿".repeat(200))).toBe("firms");
});

test("an id is found by its start, and a random one not by chance", async () => {
  const { alice, bob } = await postOffice().pair();
  const [uuid, chosen] = ["42ad86d9-4242-4afc-aae5-6ae65dc9de42", "Order_42.b"];
  for (const id of [uuid, chosen]) await alice.delegate(bob, { id });
  await expectFinds(alice, {
    ...{ 42: chosen, order: chosen, [chosen]: chosen, "order_42.": chosen, 4242: "", aae5: "", "42ad中": "" },
    ...{ [uuid]: uuid, [`"${uuid.toUpperCase()}"`]: uuid, "42ad": uuid, "42ad86d9-42": uuid, "6ae65dc9": uuid },
  });

  const host = await hostOf([await worker("guest", ["web-search"])]);
  const steps = [{ id: "a", capability: "web-search", input: {} }];
  const [{ runId, tasks }] = [await host.run({ steps }), await host.run({ steps })];
  const [{ taskId }] = tasks;
  const searches = [runId, runId.slice(0, 16), taskId, taskId.slice(0, 17), taskId.slice(5, 17), `search ${runId}`];
  await expectFinds(host, { ...Object.fromEntries(searches.map((each) => [each, taskId])), 20: "", "001": "" });
});

test("a result is found only while its task shows it", async () => {
  const answer = ({ taskId, redo }) => ({ ...ANSWER, result: redo ? "second" : `first ${taskId}word` });
  const { alice, bob } = await postOffice().pair({ answer });
  for (const id of ["accepted", "denied", "redone"]) await alice.delegate(bob, { id, review: true });
  await settle(alice, bob);
  expect([await found(alice, "first"), await found(bob, "redoneword")]).toEqual(["", "redone"]);
  const approvalOf = async (id) => (await alice.approvals()).find(({ taskId }) => taskId === id).id;
  await alice.node.approvals.approve(await approvalOf("accepted"));
  await alice.node.approvals.deny(await approvalOf("denied"));
  await alice.node.tasks.redo("redone", "Again");
  await settle(alice, bob);
  await expectFinds(alice, { first: "accepted", second: "" });
  await expectFinds(bob, { redoneword: "", second: "redone" });
});

test("a customer finds its own tasks alone, a page at a time, and a serving node indexes them unasked", async () => {
  const host = await served("Platform");
  const { node } = host;
  const { card } = await worker("guest", ["work"]);
  await node.peers.add(card);
  await node.config.set("confirmBeforeSending", true);
  for (const customer of ["acme", "globex"]) {
    await node.customers.add(customer);
    await node.customers.bind(customer, "guest");
    for (const number of [1, 2, 3])
      await node.delegate({ id: `${customer}-${number}`, customer, capability: "work", description: "Merger" });
  }
  const store = await storeOf(host);
  await eventually(async () => expect(await rowsOf(store, "indexed")).toHaveLength(6));
  const call = await host.as({ customer: "acme" });
  const { items, next } = (await call("GET /tasks?search=merger&limit=2")).json;
  expect(idsOf(items)).toBe("acme-3,acme-2");
  expect((await call(`GET /tasks?search=merger&cursor=${next}`)).json).toMatchObject({
    items: [{ taskId: "acme-1" }],
    next: null,
  });
  expect((await call("GET /tasks?search=globex-1")).json).toEqual({ items: [], next: null });
  const listed = await (await connect(host)).call("tasks", { search: "globex-1 merger", since: "2020-01-01" });
  expect(idsOf(listed.tasks)).toBe("globex-1");
});

test("a task with more words than one row holds is found by any of them, by two processes at once", async () => {
  const { alice, bob } = await postOffice().pair();
  const words = wordsOf("w", 8000);
  await alice.delegate(bob, { id: "before", description: words[0] });
  await alice.delegate(bob, { id: "long", description: `开头 ${words.join(" ")} 结尾` });
  await alice.delegate(bob, { id: "after", description: words[0] });
  const twin = { node: await alice.twin() };
  expect(await Promise.all([found(alice, "开头 结尾"), found(twin, words[5000])])).toEqual(["long", "long"]);
  await settle(alice, bob);
  await expectFinds(alice, { [words[0]]: "after,long,before", "开头 rivals 结尾": "long", "开头 nowhere": "" });
  expect(await found(alice, "结尾", { role: "provider" })).toBe("");
});

test("retention leaves no start of a word in the index, also of a task that was being indexed", async () => {
  const office = postOffice();
  const { alice, bob } = await office.pair();
  await alice.node.config.set("retentionDays", 1);
  for (const count of [2000, 6000]) await alice.delegate(bob, { description: wordsOf("zebra", count).join(" ") });
  await settle(alice, bob);
  expect((await found(alice, "zebra")).split(",")).toHaveLength(2);
  await alice.delegate(bob, { id: "late", description: "zebra" });
  await settle(alice, bob);
  office.advance(2 * DAY);
  await alice.delegate(bob, { id: "young", description: wordsOf("yak", 300).concat(wordsOf("zz", 300)).join(" ") });

  // The sweep comes between the indexer's reading of a task and its writing.
  const store = await storeOf(alice);
  const transaction = async (work) => {
    await alice.round();
    return store.transaction(work);
  };
  await updateIndex({ read: (work) => store.read(work), transaction }, new AbortController().signal);
  expect(storedText(alice)).not.toMatch(/zebra/);
  await expectFinds(alice, { zebra: "", late: "late", yak: "young" });
});

test("an imported task is found, and by its new words once it is imported again", async () => {
  const [folder, taskId] = [scratch(), "7ad86d95-4819-4afc-aae5-6ae65dc9ded0"];
  cpSync("test/fixtures/agent-network/workspace-alice/agent-network", folder, { recursive: true });
  const alice = await postOffice().agent("Alice");
  const path = join(folder, `tasks/${taskId}.json`);
  for (const title of ["Aardvark", "Badger"]) {
    writeFileSync(path, JSON.stringify({ ...JSON.parse(readFileSync(path, "utf8")), title, timeline: [] }));
    await alice.node.importWorkspace(folder);
    expect(await found(alice, title)).toBe(taskId);
  }
  expect(await found(alice, "aardvark")).toBe("");
});

test("among thousands of tasks, searches and dates find the same before and after the spans are recorded", async () => {
  const { alice, bob } = await postOffice().pair();
  await alice.delegate(bob, { id: "t" });
  const [store, startMs] = [await storeOf(alice), Date.parse("2020-01-01T00:00:00Z")];
  // One a day, but for a stray that an import might have brought.
  tamper(
    alice,
    `with recursive each(n) as (select 1 union all select n + 1 from each where n < 1700)
    insert into tasks (key, "taskId", role, "peerId", status, urgency, "reservedTokens", "owedMicros", "madeAtMs", "changedAtMs", progress, terms)
    select 'k' || n, 't-' || n, case when n % 800 = 0 then 'provider' else role end, "peerId", 'failed', 0, 0, 0,
      ${startMs} + cast(case n when 1100 then 600 else n end as bigint) * ${DAY}, 0, progress, terms from each, tasks order by n;
    update tasks set "madeAtMs" = ${startMs + 2 * DAY} where "taskId" = 't';
    insert into unindexed ("taskKey") select key from tasks`,
  );
  const days = (first, last) => ({
    since: new Date(startMs + first * DAY).toISOString(),
    until: new Date(startMs + last * DAY).toISOString(),
  });
  const cases = [
    [days(510, 511), "t-511,t-510"],
    [days(600, 600), "t-1100,t-600"],
    [days(1699, 1800), "t-1700,t-1699"],
    [days(-9, 0), ""],
    [{ until: days(0, 1).until }, "t-1"],
    [{ since: days(1700, 0).since }, "t-1700"],
    [{ ...days(1, 900), role: "provider" }, "t-800"],
    [{ ...days(1, 1200), search: "rivals", limit: 2 }, "t-1200,t-1199"],
    [{ search: "rivals", role: "provider" }, "t-1600,t-800"],
    [{ search: "t-70 rivals" }, "t-709,t-708,t-707,t-706,t-705,t-704,t-703,t-702,t-701,t-700,t-70"],
  ];
  for (const _round of [1, 2]) {
    for (const [filter, ids] of cases) expect(idsOf(await alice.node.tasks.list(filter))).toBe(ids);
    await store.transaction((tx) => recordSpans(tx, "tasks"));
  }
  const span = { sinceMs: startMs + 700 * DAY, untilMs: startMs + 701 * DAY };
  expect(await store.read((db) => boundsOf(db, "tasks", span, {}))).toEqual({ after: 511, before: 1536 });
  expect((await alice.node.tasks.list({ search: "t-7", limit: 500 })).length).toBe(111);
});

if (!POSTGRES) {
  test("the command line searches a backup that was put back", async () => {
    const { alice, bob } = await postOffice().pair();
    for (const id of ["indexed", "waiting"]) {
      await found(alice, "冷链");
      await alice.delegate(bob, { id, description: "分析冷链物流" });
    }
    const home = scratch();
    cpSync(alice.home, home, { recursive: true, filter: (path) => !path.includes("errandry.db") });
    await alice.node.backup(join(home, "errandry.db"));
    const { json } = await user("Carol");
    const args = ["--home", home, "task", "list", "--search", "冷链", "--since", "2026-12-01"];
    expect(idsOf(await json(args))).toBe("waiting,indexed");
  });
}
