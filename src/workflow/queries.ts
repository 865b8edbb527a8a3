// Runs and their steps. What follows one step's end reads a few rows by an index, however many steps the run has.

import assert from "node:assert";
import type { Selectable, Updateable } from "kysely";
import type { Json } from "../base/json/json.js";
import type { Span } from "../base/time.js";
import { lockRun } from "../store/concurrent.js";
import { type Fact, fact } from "../store/facts.js";
import { atMost, inserter, prepared } from "../store/prepared.js";
import type { Db, Tables } from "../store/schema.js";
import { countRows, startsWith } from "../store/store.js";
import { claimOf, itemId, NO_CLAIMS, withClaim } from "./rules.js";
import type { Claims, Layout, Planner, Run, RunStatus, StepSpec, StepState, StepStatus, Template } from "./types.js";

export const templates = fact<Template[]>("templates");
export const planners = fact<Planner[]>("planners");

/** Set while a fault keeps a run from moving on: its code, and the tasks whose changes the run has yet to apply. */
export function stallOf(runId: string): Fact<{ code: string; taskKeys: string[] } | null> {
  return fact(`stall ${runId}`);
}

const PAGE = 8;
const RUN_COLUMNS = ["id", "status", "customerId", "keptSinceMs", "record"] as const;
const STEP_COLUMNS = ["runId", "id", "position", "status", "unmet", "waitingFor", "holdMicros", "progress"] as const;

function runOf({ keptSinceMs: _kept, record, ...columns }: Pick<Tables["runs"], (typeof RUN_COLUMNS)[number]>): Run {
  return { ...columns, ...JSON.parse(record) };
}

function runRow({ id, status, customerId, ...record }: Run): Pick<Tables["runs"], (typeof RUN_COLUMNS)[number]> {
  const keptSinceMs = record.bodiesDroppedAtMs === null ? record.endedAtMs : null;
  return { id, status, customerId, keptSinceMs, record: JSON.stringify(record) };
}

type StepRow = Pick<Selectable<Tables["steps"]>, (typeof STEP_COLUMNS)[number]>;

function stepOf({ progress, ...columns }: StepRow): StepState {
  return { ...columns, ...JSON.parse(progress) };
}

function stepRow({ runId, id, position, status, unmet, waitingFor, holdMicros, ...progress }: StepState): StepRow {
  return { runId, id, position, status, unmet, waitingFor, holdMicros, progress: JSON.stringify(progress) };
}

const insertStep = inserter("steps");

export async function addRun(tx: Db, run: Run, layout: Layout, steps: [StepState, StepSpec][]): Promise<void> {
  await tx
    .insertInto("runs")
    .values({ ...runRow(run), madeAtMs: run.createdAtMs, layout: JSON.stringify(layout) })
    .execute();
  for (const [state, spec] of steps) await addStep(tx, state, spec);
}

/** It leaves the claims on the run's budget as they are. */
export async function addStep(tx: Db, state: StepState, spec: StepSpec): Promise<void> {
  await insertStep(tx, { ...stepRow(state), spec: JSON.stringify(spec), supplied: null });
}

/** What a run's own files are stored under. No task has such a key. */
export function filesKeyOf(runId: string): string {
  return `run ${runId}`;
}

const updateRun = prepared((tx, { id, ...changes }: Updateable<Tables["runs"]> & { id: string }) =>
  tx.updateTable("runs").set(changes).where("id", "=", id),
);

export async function saveRun(tx: Db, run: Run, layout?: Layout): Promise<void> {
  await updateRun(tx, { ...runRow(run), layout: layout && JSON.stringify(layout) });
}

export interface RunFilter extends Span {
  id?: string;
  idPrefix?: string;
  status?: RunStatus;
  customerId?: string;
  /** Those that ended before this and still have their bodies. */
  keptBeforeMs?: number;
  before?: number;
  /** Those with a step that waits for the owner to start it. */
  halted?: boolean;
  /** Those with a question that waits for its answer. */
  asking?: boolean;
}

/** Newest first. */
export async function listRuns(
  db: Db,
  { idPrefix, keptBeforeMs, before, halted, asking, sinceMs, untilMs, ...equal }: RunFilter,
  limit: number,
): Promise<Run[]> {
  let query = db.selectFrom("runs").where((row) => row.and(equal));
  if (idPrefix !== undefined) query = query.where(startsWith("id", idPrefix));
  if (before !== undefined) query = query.where("seq", "<", before);
  if (sinceMs !== undefined) query = query.where("madeAtMs", ">=", sinceMs);
  if (untilMs !== undefined) query = query.where("madeAtMs", "<=", untilMs);
  const withStep = (status: StepStatus, waitingFor: StepState["waitingFor"]): typeof query =>
    query.where(({ exists, selectFrom }) =>
      exists(
        selectFrom("steps")
          .select("position")
          .whereRef("runId", "=", "runs.id")
          .where("steps.status", "=", status)
          .where("waitingFor", "=", waitingFor),
      ),
    );
  if (halted) query = withStep("ready", "owner");
  if (asking) query = withStep("running", "answer");
  if (keptBeforeMs !== undefined) query = query.where("keptSinceMs", "<", keptBeforeMs);
  return (await query.select(RUN_COLUMNS).orderBy("seq", "desc").limit(limit).execute()).map(runOf);
}

const selectRun = prepared((db, { id }: { id: string }) =>
  db.selectFrom("runs").select(RUN_COLUMNS).where("id", "=", id),
);

/** It takes the run's lock, which also covers its steps and their tasks. */
export async function getRun(db: Db, id: string): Promise<Run> {
  const [, [row]] = await Promise.all([lockRun(db, id), selectRun(db, { id })]);
  return runOf(row ?? assert.fail(`no run has the id ${id}`));
}

export async function getLayout(db: Db, id: string): Promise<Layout> {
  return JSON.parse(
    (await db.selectFrom("runs").select("layout").where("id", "=", id).executeTakeFirstOrThrow()).layout,
  );
}

export interface StepFilter {
  runId: string;
  id?: string;
  status?: StepStatus;
  waitingFor?: StepState["waitingFor"];
  holdMicros?: number;
}

function matching(db: Db, { waitingFor, ...equal }: StepFilter) {
  const query = db.selectFrom("steps").where((row) => row.and(equal));
  return waitingFor === undefined ? query : query.where("waitingFor", waitingFor === null ? "is" : "=", waitingFor);
}

/** In the file's order, and then the items of its lists. */
export async function listSteps(db: Db, filter: StepFilter): Promise<StepState[]> {
  return (await matching(db, filter).select(STEP_COLUMNS).orderBy("position").execute()).map(stepOf);
}

/** In their order. With them come any that an earlier run of the list has left over. */
export async function listItems(db: Db, { runId, id }: StepKey): Promise<StepState[]> {
  const rows = await matching(db, { runId })
    .select(STEP_COLUMNS)
    .where(startsWith("id", `${id}[`))
    .execute();
  return rows.map(stepOf).sort((a, b) => a.position - b.position);
}

/** `rows` are its steps and their items, and `lists` those of the steps that have any. */
export async function countSteps(db: Db, runId: string): Promise<{ rows: number; lists: number }> {
  const all = matching(db, { runId });
  return { rows: await countRows(all), lists: await countRows(all.where("id", "like", `%${itemId("", 0)}`)) };
}

/** Whether some step has a task that has not ended. */
export async function hasTaskUnderWay(db: Db, runId: string): Promise<boolean> {
  for (const waitingFor of [null, "owner", "input"] as const)
    if (await findStep(db, { runId, status: "running", waitingFor })) return true;
  return false;
}

const selectFirst = prepared((db, filter: StepFilter) => {
  const query = matching(db, filter).select(STEP_COLUMNS);
  return (filter.waitingFor === undefined ? query : query.orderBy("position")).limit(atMost(1));
});

/** The first in the file's order, of those that wait for the same. */
export async function findStep(db: Db, filter: StepFilter): Promise<StepState | null> {
  const [row] = await selectFirst(db, filter);
  return row ? stepOf(row) : null;
}

const selectCompleted = prepared((db, { runId, before }: { runId: string; before: number | undefined }) => {
  const query = matching(db, { runId, status: "completed", waitingFor: null }).select(STEP_COLUMNS);
  return (before === undefined ? query : query.where("position", "<", before))
    .orderBy("position", "desc")
    .limit(atMost(PAGE));
});

/** From the end of the file back, a few at a time, for a reader that soon finds what it wants among the latest. */
export async function* eachCompleted(db: Db, runId: string): AsyncGenerator<StepState> {
  let before: number | undefined;
  do {
    const rows = await selectCompleted(db, { runId, before });
    yield* rows.map(stepOf);
    before = rows[PAGE - 1]?.position;
  } while (before !== undefined);
}

type StepKey = Pick<StepState, "runId" | "id">;

export async function getStep(db: Db, { runId, id }: StepKey): Promise<StepState> {
  return (await findStep(db, { runId, id })) ?? assert.fail(`the run ${runId} has no step ${id}`);
}

const selectSpec = prepared((db, key: StepKey) => matching(db, key).select("spec"));

export async function getSpec(db: Db, { runId, id }: StepKey): Promise<StepSpec> {
  const [row] = await selectSpec(db, { runId, id });
  return JSON.parse(row?.spec ?? assert.fail(`the run ${runId} has no step ${id}`));
}

/** The output that the owner gave, or undefined. */
export async function getSupplied(db: Db, { runId, id }: StepKey): Promise<Json | undefined> {
  const { supplied } = await matching(db, { runId, id }).select("supplied").executeTakeFirstOrThrow();
  return supplied === null ? undefined : JSON.parse(supplied);
}

const updateStep = prepared((tx, { runId, id, ...changes }: Updateable<Tables["steps"]> & StepKey) =>
  tx
    .updateTable("steps")
    .set(changes)
    .where((row) => row.and({ runId, id })),
);

/** A `supplied` of undefined that is given at all removes what was there. */
interface Bodies {
  spec?: StepSpec;
  supplied?: Json;
}

/** For a change that leaves the step's status and hold alone. Any other goes through `moveStep`. */
export async function saveStep(tx: Db, state: StepState, bodies: Bodies = {}): Promise<void> {
  const spec = bodies.spec && JSON.stringify(bodies.spec);
  const supplied = "supplied" in bodies ? (JSON.stringify(bodies.supplied) ?? null) : undefined;
  await updateStep(tx, { ...stepRow(state), spec, supplied });
}

export async function claimsOn(db: Db, { id: runId, claims }: Run): Promise<Claims> {
  if (claims) return claims;
  const steps = (await matching(db, { runId }).select(["status", "holdMicros"]).execute()) as StepState[];
  return steps.reduce((sum, step) => withClaim(sum, claimOf(step)), NO_CLAIMS);
}

/** Stores a step that was `before`, and keeps up the claims on its run's budget. */
export async function moveStep(tx: Db, before: StepState, after: StepState, bodies?: Bodies): Promise<void> {
  if (claimOf(before) !== claimOf(after)) {
    const run = await getRun(tx, after.runId);
    const others = withClaim(await claimsOn(tx, run), claimOf(before), -1);
    await saveRun(tx, { ...run, claims: withClaim(others, claimOf(after)) });
  }
  await saveStep(tx, after, bodies);
}
