// Runs and their steps. What follows one step's end reads a few rows by an index, however many steps the run has.

import type { Selectable } from "kysely";
import type { Json } from "../base/json/json.js";
import { type Fact, fact } from "../store/facts.js";
import type { Db, Tables } from "../store/schema.js";
import { startsWith } from "../store/store.js";
import type { Claims } from "./rules.js";
import type { Layout, Planner, Run, RunStatus, StepSpec, StepState, StepStatus, Template } from "./types.js";

export const templates = fact<Template[]>("templates");
export const planners = fact<Planner[]>("planners");

/** Set while a fault keeps a run from moving on: its code, and the tasks whose changes the run has yet to apply. */
export function stallOf(runId: string): Fact<{ code: string; taskKeys: string[] } | null> {
  return fact(`stall ${runId}`);
}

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

export async function addRun(tx: Db, run: Run, layout: Layout, steps: [StepState, StepSpec][]): Promise<void> {
  await tx
    .insertInto("runs")
    .values({ ...runRow(run), layout: JSON.stringify(layout) })
    .execute();
  for (const [state, spec] of steps)
    await tx
      .insertInto("steps")
      .values({ ...stepRow(state), spec: JSON.stringify(spec), supplied: null })
      .execute();
}

export async function saveRun(tx: Db, run: Run, layout?: Layout): Promise<void> {
  const changes = { ...runRow(run), ...(layout && { layout: JSON.stringify(layout) }) };
  await tx.updateTable("runs").set(changes).where("id", "=", run.id).execute();
}

export interface RunFilter {
  id?: string;
  idPrefix?: string;
  status?: RunStatus;
  customerId?: string;
  /** Those that ended before this and still have their bodies. */
  keptBeforeMs?: number;
  before?: number;
  /** Those with a step that waits for the owner to start it. */
  halted?: boolean;
}

/** Newest first. */
export async function listRuns(
  db: Db,
  { idPrefix, keptBeforeMs, before, halted, ...equal }: RunFilter,
  limit: number,
): Promise<Run[]> {
  let query = db.selectFrom("runs").where((row) => row.and(equal));
  if (idPrefix !== undefined) query = query.where(startsWith("id", idPrefix));
  if (before !== undefined) query = query.where("seq", "<", before);
  if (halted) {
    query = query.where(({ exists, selectFrom }) =>
      exists(
        selectFrom("steps")
          .select("position")
          .whereRef("runId", "=", "runs.id")
          .where("steps.status", "=", "ready")
          .where("waitingFor", "=", "owner"),
      ),
    );
  }
  if (keptBeforeMs !== undefined) query = query.where("keptSinceMs", "<", keptBeforeMs);
  return (await query.select(RUN_COLUMNS).orderBy("seq", "desc").limit(limit).execute()).map(runOf);
}

export async function getRun(db: Db, id: string): Promise<Run> {
  return runOf(await db.selectFrom("runs").select(RUN_COLUMNS).where("id", "=", id).executeTakeFirstOrThrow());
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

/** In the file's order. */
export async function listSteps(db: Db, filter: StepFilter): Promise<StepState[]> {
  return (await matching(db, filter).select(STEP_COLUMNS).orderBy("position").execute()).map(stepOf);
}

/** The first in the file's order, of those that wait for the same. */
export async function findStep(db: Db, filter: StepFilter): Promise<StepState | null> {
  const query = matching(db, filter).select(STEP_COLUMNS);
  const row = await (filter.waitingFor === undefined ? query : query.orderBy("position")).limit(1).executeTakeFirst();
  return row ? stepOf(row) : null;
}

type StepKey = Pick<StepState, "runId" | "id">;

export async function getSpec(db: Db, { runId, id }: StepKey): Promise<StepSpec> {
  return JSON.parse((await matching(db, { runId, id }).select("spec").executeTakeFirstOrThrow()).spec);
}

/** The output that the owner gave, or undefined. */
export async function getSupplied(db: Db, { runId, id }: StepKey): Promise<Json | undefined> {
  const { supplied } = await matching(db, { runId, id }).select("supplied").executeTakeFirstOrThrow();
  return supplied === null ? undefined : JSON.parse(supplied);
}

/** A `supplied` of undefined that is given at all removes what was there. */
export async function saveStep(
  tx: Db,
  state: StepState,
  bodies: { spec?: StepSpec; supplied?: Json } = {},
): Promise<void> {
  const { runId, id, ...columns } = stepRow(state);
  const spec = bodies.spec && { spec: JSON.stringify(bodies.spec) };
  const supplied = "supplied" in bodies && { supplied: JSON.stringify(bodies.supplied) ?? null };
  await tx
    .updateTable("steps")
    .set({ ...columns, ...spec, ...supplied })
    .where((row) => row.and({ runId, id }))
    .execute();
}

export async function claimsOn(db: Db, runId: string): Promise<Claims> {
  const unstarted = matching(db, { runId }).where("status", "in", ["pending", "ready"]);
  const holds = (await unstarted.select("holdMicros").execute()).map(({ holdMicros }) => holdMicros);
  return {
    fixedMicros: holds.reduce<number>((sum, hold) => sum + (hold ?? 0), 0),
    fixed: holds.filter(Boolean).length,
    sharing: holds.filter((hold) => hold === null).length,
  };
}
