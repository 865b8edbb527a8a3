// The stored format, as the steps that build it. A released step is never edited: add the next one.

import { type ColumnDefinitionBuilder, type CreateTableBuilder, sql } from "kysely";
import { fail } from "../base/error.js";
import { sealAudit } from "./audit-seal.js";
import { connectionOf, guardByOwner, guardByReader, hasTable, READER } from "./connection.js";
import type { Db } from "./schema.js";

const required = (column: ColumnDefinitionBuilder): ColumnDefinitionBuilder => column.notNull();
const unique = (column: ColumnDefinitionBuilder): ColumnDefinitionBuilder => column.notNull().unique();
const primary = (column: ColumnDefinitionBuilder): ColumnDefinitionBuilder => column.notNull().primaryKey();

/** SQLite would keep 1.5 in a bigint column, and JavaScript rounds past 2^53. */
function exact(name: string): (column: ColumnDefinitionBuilder) => ColumnDefinitionBuilder {
  const value = sql.ref(name);
  return (column) => column.notNull().check(sql`${value} = cast(${value} as bigint) and abs(${value}) < 9e15`);
}

function ordered(db: Db, table: string): CreateTableBuilder<string, "seq"> {
  return db.schema.createTable(table).addColumn("seq", "integer", (column) => column.primaryKey().autoIncrement());
}

async function createFirstFormat(db: Db): Promise<void> {
  const index = (table: string, ...columns: string[]) =>
    db.schema
      .createIndex(`${table}_${columns.join("_")}`)
      .on(table)
      .columns(columns);
  /** Leaves out the rows that lack the value, which are most. */
  const sparse = (table: string, column: string, ...columns: string[]) =>
    index(table, ...columns).where(sql.ref(column), "is not", null);
  const statements = [
    db.schema.createTable("facts").addColumn("name", "text", primary).addColumn("value", "text", required),
    db.schema.createTable("secrets").addColumn("name", "text", primary).addColumn("sealed", "text", required),
    db.schema
      .createTable("jobs")
      .addColumn("kind", "text", required)
      .addColumn("subject", "text", required)
      .addColumn("group", "text", required)
      .addColumn("dueAtMs", "bigint", required)
      .addColumn("revision", "integer", required)
      .addColumn("attempts", "integer", required)
      .addColumn("holder", "text")
      .addColumn("leasedUntilMs", "bigint", required)
      .addPrimaryKeyConstraint("jobs_key", ["kind", "subject"]),
    index("jobs", "kind", "dueAtMs"),
    index("jobs", "kind", "leasedUntilMs"),
    db.schema
      .createTable("leases")
      .addColumn("name", "text", primary)
      .addColumn("holder", "text", required)
      .addColumn("untilMs", "bigint", required),
    db.schema
      .createTable("peers")
      .addColumn("id", "text", primary)
      .addColumn("keyHash", "text")
      .addColumn("addedAtMs", "bigint", required)
      .addColumn("record", "text", required),
    index("peers", "keyHash"),
    db.schema.createTable("customers").addColumn("id", "text", primary).addColumn("addedAtMs", "bigint", required),
    db.schema
      .createTable("bindings")
      .addColumn("customerId", "text", required)
      .addColumn("peerId", "text", required)
      .addPrimaryKeyConstraint("bindings_key", ["customerId", "peerId"]),
    db.schema
      .createTable("collections")
      .addColumn("owner", "text", required)
      .addColumn("collection", "text", required)
      .addColumn("revision", "text", required)
      .addColumn("count", "integer", required)
      .addColumn("updatedAtMs", "bigint", required)
      .addPrimaryKeyConstraint("collections_key", ["owner", "collection"]),
    db.schema
      .createTable("records")
      .addColumn("owner", "text", required)
      .addColumn("collection", "text", required)
      .addColumn("position", "integer", required)
      .addColumn("sizeBytes", "integer", required)
      .addColumn("body", "text", required)
      .addPrimaryKeyConstraint("records_key", ["owner", "collection", "position"]),
    ordered(db, "tasks")
      .addColumn("key", "text", unique)
      .addColumn("taskId", "text", required)
      .addColumn("role", "text", required)
      .addColumn("peerId", "text", required)
      .addColumn("status", "text", required)
      .addColumn("waitingFor", "text")
      .addColumn("customerId", "text")
      .addColumn("slot", "text")
      .addColumn("urgency", "integer", required)
      .addColumn("reservedTokens", "bigint", required)
      .addColumn("owedMicros", "bigint", required)
      .addColumn("keptSinceMs", "bigint")
      .addColumn("madeAtMs", "bigint", required)
      .addColumn("changedAtMs", "bigint", required)
      .addColumn("threadId", "text")
      .addColumn("tookMs", "bigint")
      .addColumn("progress", "text", required)
      .addColumn("result", "text")
      .addColumn("terms", "text", required),
    index("tasks", "taskId", "role", "peerId").unique(),
    index("tasks", "status", "seq"),
    index("tasks", "peerId", "seq"),
    index("tasks", "peerId", "owedMicros").where(sql.ref("owedMicros"), ">", 0),
    sparse("tasks", "customerId", "customerId", "seq"),
    index("tasks", "keptSinceMs"),
    sparse("tasks", "slot", "peerId", "slot", "urgency", "seq"),
    index("tasks", "madeAtMs", "role", "status"),
    db.schema
      .createTable("captions")
      .addColumn("taskSeq", "integer", primary)
      .addColumn("side", "text", required)
      .addColumn("words", "text", required),
    index("captions", "side", "taskSeq"),
    ordered(db, "runs")
      .addColumn("id", "text", unique)
      .addColumn("status", "text", required)
      .addColumn("customerId", "text")
      .addColumn("keptSinceMs", "bigint")
      .addColumn("record", "text", required)
      .addColumn("layout", "text", required),
    index("runs", "status", "seq"),
    index("runs", "customerId", "seq"),
    index("runs", "keptSinceMs"),
    db.schema
      .createTable("steps")
      .addColumn("runId", "text", required)
      .addColumn("id", "text", required)
      .addColumn("position", "integer", required)
      .addColumn("status", "text", required)
      .addColumn("unmet", "integer", required)
      .addColumn("waitingFor", "text")
      .addColumn("holdMicros", "bigint")
      .addColumn("progress", "text", required)
      .addColumn("spec", "text", required)
      .addColumn("supplied", "text")
      .addPrimaryKeyConstraint("steps_key", ["runId", "id"]),
    index("steps", "runId", "status", "waitingFor", "position"),
    ordered(db, "messages")
      .addColumn("id", "text", unique)
      .addColumn("direction", "text", required)
      .addColumn("type", "text")
      .addColumn("state", "text", required)
      .addColumn("peerId", "text")
      .addColumn("taskKey", "text")
      .addColumn("taskId", "text")
      .addColumn("seenId", "text")
      .addColumn("digest", "text")
      .addColumn("channel", "text")
      .addColumn("proof", "text")
      .addColumn("signer", "text")
      .addColumn("sealed", "integer", required)
      .addColumn("address", "text")
      .addColumn("subject", "text")
      .addColumn("transportId", "text")
      .addColumn("problem", "text")
      .addColumn("copies", "integer", required)
      .addColumn("failures", "integer", required)
      .addColumn("atMs", "bigint", required)
      .addColumn("content", "text")
      .addColumn("text", "text")
      .addColumn("raw", "blob"),
    sparse("messages", "seenId", "peerId", "seenId").unique(),
    index("messages", "taskKey", "seq"),
    index("messages", "state", "seq"),
    sparse("messages", "digest", "digest"),
    db.schema
      .createTable("files")
      .addColumn("taskKey", "text", required)
      .addColumn("sha256", "text", required)
      .addColumn("bytes", "blob", required)
      .addPrimaryKeyConstraint("files_key", ["taskKey", "sha256"]),
    db.schema
      .createTable("usage")
      .addColumn("hour", "integer", required)
      .addColumn("peerId", "text", required)
      .addColumn("tokens", "bigint", required)
      .addPrimaryKeyConstraint("usage_key", ["hour", "peerId"]),
    ordered(db, "events")
      .addColumn("atMs", "bigint", required)
      .addColumn("taskKey", "text")
      .addColumn("runId", "text")
      .addColumn("stepId", "text")
      .addColumn("name", "text", required)
      .addColumn("detail", "text", required),
    index("events", "taskKey", "seq"),
    sparse("events", "runId", "runId", "seq"),
    ordered(db, "audit")
      .addColumn("logId", "text", required)
      .addColumn("atMs", "bigint", required)
      .addColumn("action", "text", required)
      .addColumn("agentId", "text")
      .addColumn("taskId", "text")
      .addColumn("customerId", "text")
      .addColumn("details", "text", required)
      .addColumn("ipAddress", "text")
      .addColumn("channel", "text")
      .addColumn("position", "bigint", required)
      .addColumn("hash", "text", required),
    index("audit", "taskId", "seq"),
    index("audit", "action", "seq"),
    sparse("audit", "customerId", "customerId", "seq"),
    ordered(db, "transfers")
      .addColumn("id", "text", required)
      .addColumn("atMs", "bigint", required)
      .addColumn("type", "text", required)
      .addColumn("source", "text", required)
      .addColumn("target", "text", required)
      .addColumn("amountMicros", "bigint", exact("amountMicros"))
      .addColumn("taskKey", "text")
      .addColumn("peerId", "text")
      .addColumn("memo", "text", required),
    index("transfers", "type", "seq"),
    index("transfers", "peerId", "seq"),
    index("transfers", "type", "atMs", "amountMicros"),
    // Whatever the rules decide, no task can be held, released, paid or earned twice.
    index("transfers", "taskKey", "type").unique(),
    db.schema
      .createTable("accounts")
      .addColumn("name", "text", primary)
      .addColumn("balanceMicros", "bigint", exact("balanceMicros")),
    ordered(db, "tokens")
      .addColumn("id", "text", unique)
      .addColumn("name", "text", required)
      .addColumn("hash", "text", unique)
      .addColumn("kind", "text", required)
      .addColumn("readOnly", "integer", required)
      .addColumn("customerId", "text")
      .addColumn("parentId", "text")
      .addColumn("createdAtMs", "bigint", required)
      .addColumn("expiresAtMs", "bigint"),
    db.schema
      .createTable("replies")
      .addColumn("key", "text", primary)
      .addColumn("digest", "text", required)
      .addColumn("atMs", "bigint", required)
      .addColumn("sealed", "text"),
    index("replies", "atMs"),
    ordered(db, "approvals")
      .addColumn("id", "text", unique)
      .addColumn("kind", "text", required)
      .addColumn("status", "text", required)
      .addColumn("taskKey", "text")
      .addColumn("about", "text", required)
      .addColumn("createdAtMs", "bigint", required)
      .addColumn("decidedAtMs", "bigint"),
    index("approvals", "status", "seq"),
    index("approvals", "taskKey"),
    index("approvals", "about"),
  ];
  for (const statement of statements) await statement.execute();
  for (const table of ["collections", "records"]) await guardByOwner(db, table);
}

/** Lets retention erase an audit entry's words, and has it look again at what it emptied only in part. */
async function allowErasure(db: Db): Promise<void> {
  for (const column of ["words", "wordsHash"]) await db.schema.alterTable("audit").addColumn(column, "text").execute();
  await sealAudit(db);
  await db.updateTable("tasks").set({ keptSinceMs: 0 }).where("keptSinceMs", "is", null).execute();
  const emptiedRuns = db.updateTable("runs").where("keptSinceMs", "is", null).where("status", "!=", "running");
  await emptiedRuns.set({ keptSinceMs: 0 }).execute();
}

/** A full-text index takes the place of the captions. It is filled after the upgrade, so that opening stays quick. */
async function addSearch(db: Db): Promise<void> {
  const isPostgres = connectionOf(db).driver === "postgres";
  const textIndex = (name: string) =>
    isPostgres
      ? [
          sql`create table ${sql.table(name)} (id bigint primary key, tokens tsvector not null)`,
          // Every search reads the pending list, and the write that fills it has to empty it.
          sql`create index on ${sql.table(name)} using gin (tokens) with (gin_pending_list_limit = 256)`,
        ]
      : [
          sql`create virtual table ${sql.table(name)} using fts5(tokens, tokenize = ascii, detail = none, content = '', contentless_delete = 1)`,
        ];
  for (const statement of ["words", "longWords"].flatMap(textIndex)) await statement.execute(db);
  if (!isPostgres) await sql`create virtual table words_tokens using fts5vocab(words, instance)`.execute(db);
  const statements = [
    db.schema.dropTable("captions"),
    db.schema
      .createTable("indexed")
      .addColumn("taskSeq", "integer", primary)
      .addColumn("version", "text", required)
      .addColumn("isLong", "integer", required),
    ordered(db, "unindexed").addColumn("taskKey", "text", required),
    db.schema
      .createTable("spans")
      .addColumn("name", "text", required)
      .addColumn("block", "integer", required)
      .addColumn("firstMs", "bigint", required)
      .addColumn("lastMs", "bigint", required)
      .addPrimaryKeyConstraint("spans_key", ["name", "block"]),
    // Each change of a task rewrote all three. One index now serves lists and charts, and retention's is written once.
    ...["status_seq", "madeAtMs_role_status", "keptSinceMs"].map((name) => db.schema.dropIndex(`tasks_${name}`)),
    db.schema.createIndex("tasks_by_status").on("tasks").columns(["status", "role", "seq", "madeAtMs"]),
    db.schema
      .createIndex("tasks_kept")
      .on("tasks")
      .columns(["seq", "keptSinceMs"])
      .where(sql<boolean>`"keptSinceMs" is not null and status not in ('pending', 'dispatched', 'running')`),
    db.schema
      .createIndex("steps_unbilled")
      .on("steps")
      .columns(["runId", "status", "waitingFor", "holdMicros", "position"]),
  ];
  for (const statement of statements) await statement.execute();
  await sql`insert into unindexed ("taskKey") select key from tasks order by seq`.execute(db);
  await sql`insert into facts select 'indexedUpTo', cast(seq as text) from events order by seq desc limit 1`.execute(
    db,
  );
}

/** The owner's one webhook becomes a row. Its secret, its place in the feed and its job stay where they are. */
async function adoptNoticeWebhook(db: Db): Promise<void> {
  const factOf = async (name: string) => {
    const row = await db.selectFrom("facts").select("value").where("name", "=", name).executeTakeFirst();
    return JSON.parse(row?.value ?? "{}");
  };
  const [{ webhookOrigin: origin }, { after }] = [await factOf("noticeTargets"), await factOf("notices:webhook")];
  if (!origin) return;
  const changes = db.selectFrom("audit").select("atMs").where("action", "=", "notices_changed");
  const createdAtMs = (await changes.orderBy("seq", "desc").limit(1).executeTakeFirst())?.atMs ?? 0;
  const events = ["notices"];
  const record = { origin, events, after, createdAtMs, outage: null, restsUntilMs: 0, lossReportedAtMs: null };
  await db
    .insertInto("webhooks")
    .values({ id: "notices", status: "ok", customerId: null, addedBy: "owner", record: JSON.stringify(record) })
    .execute();
  await db
    .insertInto("facts")
    .values({ name: "subscriptions", value: JSON.stringify(events) })
    .execute();
}

async function addSchedulesAndWebhooks(db: Db): Promise<void> {
  await db.schema
    .createTable("schedules")
    .addColumn("name", "text", primary)
    .addColumn("customerId", "text")
    .addColumn("record", "text", required)
    .addColumn("work", "text", required)
    .execute();
  const ofDeliveries = (name: string, ...columns: string[]) =>
    db.schema.createIndex(`deliveries_${name}`).on("deliveries").columns(columns);
  const statements = [
    ordered(db, "webhooks")
      .addColumn("id", "text", unique)
      .addColumn("status", "text", required)
      .addColumn("customerId", "text")
      .addColumn("addedBy", "text", required)
      .addColumn("record", "text", required),
    db.schema.createIndex("webhooks_by_customer").on("webhooks").columns(["customerId", "seq"]),
    ordered(db, "deliveries")
      .addColumn("id", "text", unique)
      .addColumn("webhookId", "text", required)
      .addColumn("messageId", "text", required)
      .addColumn("type", "text", required)
      .addColumn("atMs", "bigint", required)
      .addColumn("body", "text", required)
      .addColumn("bareBody", "text")
      .addColumn("status", "text", required)
      .addColumn("dueAtMs", "bigint")
      .addColumn("attempts", "integer", required)
      .addColumn("queuedAtMs", "bigint", required)
      .addColumn("failures", "integer", required)
      .addColumn("latest", "text"),
    ofDeliveries("log", "webhookId", "seq"),
    ofDeliveries("by_status", "webhookId", "status", "seq"),
    ofDeliveries("due", "webhookId", "dueAtMs", "seq").where(sql.ref("dueAtMs"), "is not", null),
    ofDeliveries("quoting", "atMs").where(sql.ref("bareBody"), "is not", null),
  ];
  for (const statement of statements) await statement.execute();
  await adoptNoticeWebhook(db);
}

/** A task may follow another, and may be another's subtask. Most are neither, so the indexes leave those out. */
async function linkTasks(db: Db): Promise<void> {
  const columns = { parentKey: "text", followsKey: "text", hasProgress: "integer", isHiring: "integer" } as const;
  for (const [name, type] of Object.entries(columns))
    await db.schema.alterTable("tasks").addColumn(name, type).execute();
  for (const name of [...Object.keys(columns), "threadId"]) {
    const index = db.schema.createIndex(`tasks_${name}`).on("tasks").columns([name, "seq"]);
    await index.where(sql.ref(name), "is not", null).execute();
  }
}

/** A customer could spend the node's funds, so each that is there already gets credit for as much, rounded up to hide the figure. */
async function addAccounts(db: Db): Promise<void> {
  await db.schema.alterTable("customers").addColumn("terms", "text").execute();
  const funds = await db.selectFrom("accounts").selectAll().where("name", "in", ["available", "held"]).execute();
  const fundsMicros = funds.reduce((sum, { balanceMicros }) => sum + balanceMicros, 0);
  const creditMicros = fundsMicros && 10 ** Math.min(String(fundsMicros - 1).length, 15);
  await db
    .updateTable("customers")
    .set({ terms: JSON.stringify({ markup: 0, creditMicros, capMicros: null }) })
    .execute();
  await db.schema.alterTable("transfers").addColumn("customerId", "text").execute();
  const byCustomer = db.schema.createIndex("transfers_customerId").on("transfers").columns(["customerId", "seq"]);
  await byCustomer.where(sql.ref("customerId"), "is not", null).execute();
  await ordered(db, "invoices")
    .addColumn("id", "text", unique)
    .addColumn("kind", "text", required)
    .addColumn("party", "text", required)
    .addColumn("number", "text", (column) => column.unique())
    .addColumn("record", "text", required)
    .execute();
  await db.schema.createIndex("invoices_party").on("invoices").columns(["party", "seq"]).execute();
}

/** Gives `each` every row of a query, which has its `seq`. */
async function forEachRow<Row extends { seq: number }>(
  pageAfter: (seq: number) => { execute(): Promise<Row[]> },
  each: (row: Row) => Promise<unknown>,
): Promise<void> {
  for (
    let rows = await pageAfter(0).execute();
    rows.length > 0;
    rows = await pageAfter(rows.at(-1)?.seq ?? 0).execute()
  )
    for (const row of rows) await each(row);
}

/** Each provider starts from its latest tasks. */
async function addOutcomes(db: Db): Promise<void> {
  await ordered(db, "outcomes")
    .addColumn("peerId", "text", required)
    .addColumn("capability", "text", required)
    .addColumn("taskKey", "text", required)
    .addColumn("customerId", "text")
    .addColumn("atMs", "bigint", required)
    .addColumn("isDone", "integer")
    .addColumn("isRouted", "integer", required)
    .addColumn("tookMs", "bigint")
    .addColumn("paidMicros", "bigint")
    .addColumn("stars", "integer")
    .execute();
  await db.schema.createIndex("outcomes_latest").on("outcomes").columns(["peerId", "capability", "seq"]).execute();
  await db.schema.createIndex("outcomes_taskKey").on("outcomes").column("taskKey").execute();
  for (const { id: peerId } of await db.selectFrom("peers").select("id").execute()) {
    const latest = await db
      .selectFrom("tasks")
      .select("seq")
      .where("peerId", "=", peerId)
      .where("role", "=", "requester")
      .where("status", "in", ["completed", "failed", "timeout", "rejected"])
      .orderBy("seq", "desc")
      .limit(500)
      .execute();
    for (const { seq } of latest.reverse()) {
      const task = await db.selectFrom("tasks").selectAll().where("seq", "=", seq).executeTakeFirstOrThrow();
      const [{ key: taskKey, customerId, changedAtMs: atMs }, isDone] = [task, Number(task.status === "completed")];
      const [terms, { bill, error }] = [JSON.parse(task.terms), JSON.parse(task.progress)];
      if (!isDone && ["INVALID_INPUT", "DATA_ACCESS_DENIED", "NOT_STARTED"].includes(error?.code)) continue;
      const whose = {
        peerId,
        capability: terms.brief.capability ?? "",
        taskKey,
        customerId,
        atMs,
        isDone,
        isRouted: 0,
      };
      const figures = isDone
        ? { tookMs: task.tookMs, paidMicros: bill?.paidMicros ?? (terms.budgetMicros === null ? 0 : null) }
        : {};
      await db
        .insertInto("outcomes")
        .values({ ...whose, ...figures })
        .execute();
    }
  }
}

/** Which rows a customer's or a vendor's reads may see. A row of a task or a run follows that. */
async function guardCustomersRows(db: Db): Promise<void> {
  const is = (kind: string, id: string): string => `${READER} = '${kind}:' || ${id}`;
  const [customers, vendors] = [is("customer", '"customerId"'), is("vendor", '"peerId"')];
  const of = (table: string, key: string, column: string): string =>
    `exists (select from ${table} where ${key} = ${column})`;
  const ofTask = (table: string): string => of("tasks", "tasks.key", `${table}."taskKey"`);
  const accountsCustomer = "substring(name from '^(?:deposited|free|reserved|credited|cost|charged:[^:]*):(.*)$')";
  const policies = {
    customers: is("customer", "id"),
    ...Object.fromEntries(
      ["bindings", "runs", "schedules", "webhooks", "audit", "tokens"].map((table) => [table, customers]),
    ),
    ...Object.fromEntries(["tasks", "transfers", "outcomes"].map((table) => [table, `${customers} or ${vendors}`])),
    accounts: `${is("customer", accountsCustomer)} or ${is("vendor", "substring(name from '^spent:(.*)$')")}`,
    invoices: `case kind when 'statement' then ${is("vendor", "party")} else ${is("customer", "party")} end`,
    steps: of("runs", "runs.id", 'steps."runId"'),
    deliveries: of("webhooks", "webhooks.id", 'deliveries."webhookId"'),
    messages: ofTask("messages"),
    approvals: ofTask("approvals"),
    events: `${ofTask("events")} or ${of("runs", "runs.id", 'events."runId"')}`,
    files: `${ofTask("files")} or files."taskKey" like 'run %' and ${of("runs", "runs.id", 'substr(files."taskKey", 5)')}`,
    secrets: "false",
    replies: "false",
  };
  for (const [table, own] of Object.entries(policies)) await guardByReader(db, table, own);
}

/** Vendors' tokens, providers' records, runs by date, customers who have left, and row-level security for all that. */
async function addVendorsAndRatings(db: Db): Promise<void> {
  await db.schema.alterTable("tokens").addColumn("vendorId", "text").execute();
  await db.schema.alterTable("customers").addColumn("removedAtMs", "bigint").execute();
  await db.schema.alterTable("runs").addColumn("madeAtMs", "bigint").execute();
  await forEachRow(
    (after) => db.selectFrom("runs").select(["seq", "record"]).where("seq", ">", after).orderBy("seq").limit(100),
    ({ seq, record }) =>
      db
        .updateTable("runs")
        .set({ madeAtMs: JSON.parse(record).createdAtMs })
        .where("seq", "=", seq)
        .execute(),
  );
  await addOutcomes(db);
  await guardCustomersRows(db);
}

/** The mails and chat messages that wait for an answer, and the people whom bots listen to. */
async function addDesk(db: Db): Promise<void> {
  await ordered(db, "letters")
    .addColumn("id", "text", (column) => column.notNull().unique())
    .addColumn("way", "text", required)
    .addColumn("recipient", "text", required)
    .addColumn("customerId", "text")
    .addColumn("isOpen", "integer", required)
    .addColumn("atMs", "bigint", required)
    .addColumn("record", "text", required)
    .execute();
  await db.schema.createIndex("letters_open").on("letters").columns(["isOpen", "atMs"]).execute();
  await ordered(db, "chatUsers")
    .addColumn("id", "text", (column) => column.notNull().unique())
    .addColumn("customerId", "text")
    .addColumn("record", "text", required)
    .execute();
  for (const table of ["letters", "chatUsers"])
    await guardByReader(db, table, `${READER} = 'customer:' || "customerId"`);
}

export type Migration = (db: Db) => Promise<void>;

export const MIGRATIONS: readonly Migration[] = [
  createFirstFormat,
  allowErasure,
  addSearch,
  addSchedulesAndWebhooks,
  linkTasks,
  addAccounts,
  addVendorsAndRatings,
  addDesk,
];

/** The steps that this database still lacks. Refuses one that a newer version wrote. */
export async function missingSteps(db: Db, steps: readonly Migration[]): Promise<readonly Migration[]> {
  const row = (await hasTable(db, "format"))
    ? await db.selectFrom("format").select("version").executeTakeFirst()
    : undefined;
  const version = row?.version ?? 0;
  if (version > steps.length) fail("store_too_new", { found: version, known: steps.length });
  return steps.slice(version);
}

/** Call it in a transaction: a step that fails must leave nothing behind. */
export async function migrate(tx: Db, steps: readonly Migration[]): Promise<void> {
  const missing = await missingSteps(tx, steps);
  await tx.schema.createTable("format").ifNotExists().addColumn("version", "integer", required).execute();
  for (const step of missing) await step(tx);
  await tx.deleteFrom("format").execute();
  await tx.insertInto("format").values({ version: steps.length }).execute();
}
